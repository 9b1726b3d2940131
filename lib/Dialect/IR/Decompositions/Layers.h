// Builds the layers of transformers, for importers and for passes.

#ifndef TBE_LIB_DIALECT_IR_DECOMPOSITIONS_LAYERS_H
#define TBE_LIB_DIALECT_IR_DECOMPOSITIONS_LAYERS_H

#include "Dialect/IR/Expr.h"

namespace tbe {

/// As tbe.attention has them. The masks may be null, and of any rank.
struct AttentionOptions {
  mlir::Value hidden, bias;
  float scale = 1;
  bool headsFirst = true, causal = false, zeroRows = false;
};

/// A tbe.attention whose masks are whole, with `causal` as a part of them.
Expr attend(Expr query, Expr key, Expr value, AttentionOptions options);

/// The products of queries and keys with heads first. Heads that share their
/// keys are rows of one product, so that no key is copied.
Expr scoreHeads(Expr query, Expr key);
/// The sums of values by those `weights`, likewise.
Expr weighHeads(Expr weights, Expr value);

/// The softmax along the last dim of the `scores` that are not `hidden`. With
/// `zeroRows`, a row that is all hidden gives zeros, and not NaN.
Expr softmaxOfVisible(Expr scores, mlir::Value hidden, bool zeroRows);

/// True where a key comes more than `past` places after its query.
Expr laterKeys(ExprBuilder &builder, const Size &queries, const Size &keys,
               const Size &past);

/// A tbe.update.
Expr update(Expr dest, Expr updates, Expr starts, int64_t axis);

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_DECOMPOSITIONS_LAYERS_H
