#include "MemberLimits.h"

#include "Operators.h"
#include "tbe/Target/FusionRules.h"

using namespace mlir;
using namespace tbe;

static bool hasStaticCompute(Operation *op) {
  using enum DataType;
  if (!isa<CastOp>(op))
    return !llvm::is_contained(
        {"SelectV2", "BitwiseOr"},
        ge::chosenOperatorOf(cast<KernelOpInterface>(op)));
  DataType from = dataTypeOf(op->getOperand(0)),
           to = dataTypeOf(op->getResult(0));
  if (from == Float32)
    return to == Float16 || to == Int32;
  return from != Int64 && from != BFloat16 && to != Int64 && to != BFloat16;
}

static constexpr StringRef kNoStaticCompute =
    "has no static compute function that a fused kernel can call";

StringRef tbe::whyNoMember(Operation *op, const Chip &chip) {
  if (llvm::is_contained({"IsInf", "IsNan", "TensorMove"},
                         ge::chosenOperatorOf(cast<KernelOpInterface>(op))))
    return "has no compute function for fused kernels";
  if (isa<ConvOp>(op) &&
      chip.retilesConvolutions(dataTypeOf(op->getOperand(0))))
    return "needs float32 in tiles of 8, which CANN makes only for a single "
           "operator";
  return !chip.hasDynamicKernels() && !hasStaticCompute(op) ? kNoStaticCompute
                                                            : "";
}

StringRef tbe::whyNoStaticMember(Operation *op) {
  return hasStaticCompute(op) && !hasOnlyDynamicImpl(ge::chosenOperatorOf(
                                     cast<KernelOpInterface>(op)))
             ? ""
             : kNoStaticCompute;
}

StringRef tbe::whyNotInFixPipe(Operation *op) {
  if (isa<MatMulOp>(op) && !blockingOf(op->getResult(0)))
    return "writes row-major, but FixPipe reads tiles";
  if (isa<AscendDequantOp>(op) && dimsOf(op->getOperand(1))[1] == 1)
    return "has one scale, which FixPipe takes only as a packed constant";
  return "";
}
