// Dims that broadcast only if a run makes them 1. See docs/shapes.md.

#ifndef TBE_LIB_TRANSLATE_ONNX_BROADCASTING_H
#define TBE_LIB_TRANSLATE_ONNX_BROADCASTING_H

#include "Dialect/IR/Expr.h"

namespace tbe::onnx_import {

/// What two dims broadcast to, if a run may make just one of them 1.
std::optional<Size> broadcastAtRunTime(const Size &a, const Size &b);
/// Stretches all such dims, counted from the back, but the last `spared`.
void stretchToMeet(llvm::MutableArrayRef<Expr> operands, int64_t spared = 0);
/// An elementwise operator, on operands that are stretched so.
Expr applyBroadcasting(ElementwiseKind kind, llvm::SmallVector<Expr> operands);

} // namespace tbe::onnx_import

#endif // TBE_LIB_TRANSLATE_ONNX_BROADCASTING_H
