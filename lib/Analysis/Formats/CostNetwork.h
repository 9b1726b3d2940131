// Minimises a sum of cost tables over discrete variables.

#ifndef TBE_LIB_ANALYSIS_FORMATS_COSTNETWORK_H
#define TBE_LIB_ANALYSIS_FORMATS_COSTNETWORK_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Allocator.h"

namespace tbe {

using Cost = int64_t;

inline constexpr Cost kImpossible = Cost{1} << 61;

inline Cost addCosts(Cost a, Cost b) { return std::min(a + b, kImpossible); }

/// Eliminates one variable at a time, which is exact and fast where the network
/// is narrow. Where a table would grow too large it is split ("mini-buckets"),
/// so that the choices may be worse than the best, but the bound stays true.
class CostNetwork {
public:
  using Variable = unsigned;

  struct Solution {
    /// A value for each variable.
    std::vector<unsigned> choices;
    Cost lowerBound = 0;
    /// Whether the choices are known to cost just the bound.
    bool exact = true;
  };

  /// Its values are 0 to `size` - 1.
  Variable addVariable(unsigned size);

  /// `table` is row-major over `scope`, whose variables are distinct. It is not
  /// copied, so that many costs can share one.
  void addCost(llvm::ArrayRef<Variable> scope, llvm::ArrayRef<Cost> table);

  /// Counts the table entries that eliminations visit.
  struct Effort {
    /// What each may visit.
    int64_t least;
    /// What each may visit while `spare`, which all share, pays for it.
    int64_t most = least, spare = 0;
  };

  Solution solve(Effort effort) &&;

private:
  struct Factor {
    llvm::ArrayRef<Variable> scope;
    llvm::ArrayRef<Cost> table;
  };
  class Eliminator;

  std::vector<unsigned> sizes;
  std::vector<Factor> factors;
  llvm::BumpPtrAllocator storage;
};

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FORMATS_COSTNETWORK_H
