// The operations of the tbe dialect and their interfaces.

#ifndef TBE_DIALECT_IR_TBEOPS_H
#define TBE_DIALECT_IR_TBEOPS_H

#include "tbe/Dialect/IR/Calls.h"
#include "tbe/Dialect/IR/Elements.h"
#include "tbe/Dialect/IR/Numerics.h"
#include "tbe/Target/Target.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace tbe {
/// Output row i reads `size` rows from `i * stride - padTop` on.
struct RowWindow {
  int64_t size, stride, padTop, padBottom;
};

class ExprBuilder;

/// What stands for each result of an op.
using Decomposition = mlir::FailureOr<llvm::SmallVector<mlir::Value>>;

/// What AscendCL asks of the address of an operand.
inline constexpr int64_t kOperandAlignment = 64;
} // namespace tbe

namespace tbe::detail {

inline constexpr int64_t kUnitSteps[] = {1, 1};
inline constexpr int64_t kNoPads[] = {0, 0, 0, 0};

llvm::LogicalResult verifyShapeRule(mlir::Operation *op);
llvm::LogicalResult verifyKernel(mlir::Operation *op);

} // namespace tbe::detail

#include "tbe/Dialect/IR/TbeInterfaces.h.inc"

#define GET_OP_CLASSES
#include "tbe/Dialect/IR/TbeOps.h.inc"

namespace tbe {

/// Whether `value` is a tbe.constant or a tbe.deferred.
bool isConstant(mlir::Value value);

/// The operands of `op` or, for a tbe.fused, those of its members that come
/// from outside it.
llvm::SmallVector<mlir::OpOperand *> outsideOperands(mlir::Operation *op);

/// `op` or, for a tbe.fused, its members, without the views.
llvm::SmallVector<KernelOpInterface> kernelsOf(mlir::Operation *op);

/// The value whose bytes `value` has, through any views.
mlir::Value viewSource(mlir::Value value);
/// Where in those bytes it starts, if it is only a part of them.
std::optional<int64_t> viewOffset(mlir::Value value);

/// The operand whose memory the result of `op` takes, or null.
mlir::OpOperand *tiedOperand(mlir::Operation *op);

/// Whether all operands and results are tensors of static shape.
bool hasStaticShapes(mlir::Operation *op);
/// Whether they have a number or a formula for every dim.
bool hasKnownSizes(mlir::Operation *op);
/// Whether nothing has been decided for `op` yet, so that a rewrite may replace
/// it: it has known sizes, and no kernel, layout, stream or token.
bool isUndecided(KernelOpInterface op);

/// The `tbe.precision` of `op`, if it has one.
std::optional<Precision> precisionOf(mlir::Operation *op);
void setPrecision(mlir::Operation *op, Precision precision);

/// What must be checked at run time for the shapes of a verified `op` to hold.
Conditions conditionsOf(ShapeRuleOpInterface op);

/// Makes the result types of `op` as precise as its shape rule allows. Emits an
/// error if they contradict it.
llvm::LogicalResult refineResultTypes(ShapeRuleOpInterface op);

/// `value` with the shape `sizes`, through a tbe.reshape if it needs one.
mlir::Value createReshape(mlir::OpBuilder &builder, mlir::Location loc,
                          mlir::Value value, llvm::ArrayRef<Size> sizes);

/// `kind` of operands that broadcast.
mlir::Value createElementwise(mlir::OpBuilder &builder, mlir::Location loc,
                              ElementwiseKind kind, mlir::ValueRange operands,
                              llvm::ArrayRef<float> params = {});

/// `value` with elements of `type`, through a tbe.cast if it needs one.
mlir::Value createCast(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::Value value, mlir::Type type);

/// A constant of rank 0. An integer type takes the value truncated.
mlir::Value createScalar(mlir::OpBuilder &builder, mlir::Location loc,
                         mlir::Type type, double value);

/// The one number that every element of a tbe.constant of floats has.
std::optional<double> getSplatFloat(mlir::Value value);

/// What the `tbe.target` of the module around `op` names. Both emit an error if
/// there is none.
mlir::FailureOr<Chip> lookupChip(mlir::Operation *op);
mlir::FailureOr<Target> lookupTarget(mlir::Operation *op);

/// Sets that attribute, with the files of a CANN install if `spec` names none.
/// If `spec` names no chip, it adds to the target that the module has.
llvm::LogicalResult setTarget(mlir::ModuleOp module, TargetSpec spec);

} // namespace tbe

#endif // TBE_DIALECT_IR_TBEOPS_H
