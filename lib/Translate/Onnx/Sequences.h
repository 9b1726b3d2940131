// Sequences of tensors. They exist only while a model is imported.

#ifndef TBE_LIB_TRANSLATE_ONNX_SEQUENCES_H
#define TBE_LIB_TRANSLATE_ONNX_SEQUENCES_H

#include "Node.h"

namespace tbe::onnx_import {

/// `value` may be null.
bool isSequence(mlir::Value value);

/// Stands for carried value `index` in a step of a loop that the host repeats.
/// It can only be added to.
Expr openSequence(Node &node, size_t index);
/// What has been added to that one since, stacked.
Expr addedTo(Expr sequence, size_t index);
/// `sequence`, and then the tensors that lie along the first dim of `stacked`.
Expr extendSequence(Expr sequence, Expr stacked);

/// `x`, with its first dim as dim `axis`.
Expr moveFirstDim(Expr x, int64_t axis);

void eraseSequences(mlir::Operation *function);

} // namespace tbe::onnx_import

#endif // TBE_LIB_TRANSLATE_ONNX_SEQUENCES_H
