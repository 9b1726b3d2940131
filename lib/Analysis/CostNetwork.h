// Minimises a sum of cost tables over discrete variables.

#ifndef TBE_LIB_ANALYSIS_COSTNETWORK_H
#define TBE_LIB_ANALYSIS_COSTNETWORK_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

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

  /// `table` is row-major over `scope`, whose variables are distinct.
  void addCost(llvm::ArrayRef<Variable> scope, std::vector<Cost> table);

  /// Visits about `effort` table entries for each elimination, at most.
  Solution solve(int64_t effort) &&;

  size_t numVariables() const { return sizes.size(); }

private:
  struct Factor {
    llvm::SmallVector<Variable, 2> scope;
    std::vector<Cost> table;
  };
  class Eliminator;

  std::vector<unsigned> sizes;
  std::vector<Factor> factors;
};

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_COSTNETWORK_H
