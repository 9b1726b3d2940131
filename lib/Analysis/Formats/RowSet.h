// The rows of a node, which all nodes with the same rows and types share. What
// follows from them is then worked out once, however large the graph is.

#ifndef TBE_LIB_ANALYSIS_FORMATS_ROWSET_H
#define TBE_LIB_ANALYSIS_FORMATS_ROWSET_H

#include "CostNetwork.h"
#include "Joins.h"

#include "llvm/ADT/SmallBitVector.h"

namespace tbe {

class RowSet {
public:
  /// `op` is any such node, and `ports` its operands and then its results.
  RowSet(Rows all, mlir::Operation *op, llvm::ArrayRef<mlir::Value> ports,
         const Joins &joins);

  /// The same set each time for the same rows.
  const RowSet *subset(llvm::function_ref<bool(const Row &)> keep) const;

  size_t indexOf(const Row &row) const { return &row - rows.data(); }

  /// The layouts that some rows give the ports. A constant counts as row-major.
  struct Blocking {
    llvm::SmallVector<LayoutAttr, 4> layouts;
    /// Whether one of those rows beats every row-major row of its types.
    bool gains = false;
  };

  Rows rows;
  /// What running in each row costs, without any conversion, if it joins the
  /// makers of all its operands.
  std::vector<Cost> costs;
  /// For each row and operand, what it costs more if it does not.
  std::vector<llvm::SmallVector<Cost, 2>> costsApart;
  std::vector<Role> roles;
  llvm::SmallVector<Blocking, 0> blockings;
  llvm::SmallVector<size_t, 0> blockingOfRow;

private:
  RowSet() = default;
  void findBlockings();

  llvm::SmallVector<mlir::Value, 4> ports;
  mutable llvm::DenseMap<llvm::SmallBitVector, std::unique_ptr<RowSet>> subsets;
};

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FORMATS_ROWSET_H
