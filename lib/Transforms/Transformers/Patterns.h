// Finds the layers of transformers as exporters spell them.

#ifndef TBE_LIB_TRANSFORMS_TRANSFORMERS_PATTERNS_H
#define TBE_LIB_TRANSFORMS_TRANSFORMERS_PATTERNS_H

#include "Dialect/IR/Expr.h"
#include "Transforms/Runnable.h"

namespace tbe {

/// The op of this type that gives `value`, if a rewrite may replace it.
template <typename Op>
Op undecided(mlir::Value value) {
  auto op = value ? value.getDefiningOp<Op>() : nullptr;
  return op && isUndecided(op) ? op : nullptr;
}

inline ElementwiseOp undecided(mlir::Value value, ElementwiseKind kind) {
  auto op = undecided<ElementwiseOp>(value);
  return op && op.getKind() == kind ? op : nullptr;
}

/// Rewrites one block. What it replaces stays until `tidy`, and what it builds
/// may come before its operands until then.
class LayerRewriter {
public:
  LayerRewriter(mlir::func::FuncOp function, Runnable &runs)
      : function(function), runs(runs) {}

  /// Calls `build` with a builder before `anchor`. If the last op that it
  /// builds with a kernel of its own can run, its values take the place of
  /// `replaced`. Otherwise nothing changes.
  bool attempt(
      mlir::Location loc, llvm::ArrayRef<mlir::Value> replaced,
      llvm::function_ref<llvm::SmallVector<mlir::Value>(ExprBuilder &)> build);

  /// For a change in place.
  void noteChange() { changedAnything = isUntidy = true; }

  /// Puts the block in order, and folds what is left over.
  llvm::LogicalResult tidy();

  template <typename Op>
  llvm::SmallVector<Op> all() {
    return llvm::filter_to_vector(function.getOps<Op>(),
                                  [](Op op) { return isUndecided(op); });
  }

  mlir::func::FuncOp function;
  bool changedAnything = false;

private:
  Runnable &runs;
  bool isUntidy = false;
};

void formUpdates(LayerRewriter &rewriter);
void formAttention(LayerRewriter &rewriter);
void formRotaries(LayerRewriter &rewriter);
/// Turns the queries and the keys of one token in one launch.
void mergeRotaries(LayerRewriter &rewriter);
void formGates(LayerRewriter &rewriter);
void formAddNorms(LayerRewriter &rewriter);
/// Makes one product of those that share their input.
void mergeProducts(LayerRewriter &rewriter);
/// Has a product read a transposed factor where it lies.
void absorbTransposes(LayerRewriter &rewriter);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_TRANSFORMERS_PATTERNS_H
