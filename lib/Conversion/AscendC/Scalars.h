// The sizes and offsets of a kernel, in `arith`.

#ifndef TBE_LIB_CONVERSION_ASCENDC_SCALARS_H
#define TBE_LIB_CONVERSION_ASCENDC_SCALARS_H

#include "tbe/Dialect/IR/Size.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace tbe::ascendc {

/// Folds what is static. What is left unused goes at the end.
struct Scalars {
  mlir::Value number(int64_t value) const {
    return mlir::arith::ConstantIndexOp::create(builder, value);
  }
  template <typename Op>
  mlir::Value apply(mlir::Value a, mlir::Value b) const {
    return builder.createOrFold<Op>(a, b);
  }
  mlir::Value add(mlir::Value a, mlir::Value b) const;
  mlir::Value times(mlir::Value a, mlir::Value b) const;
  mlir::Value times(mlir::Value a, int64_t b) const {
    return times(a, number(b));
  }
  /// Of what is not negative.
  mlir::Value divide(mlir::Value a, int64_t b) const {
    return apply<mlir::arith::DivSIOp>(a, number(b));
  }
  mlir::Value roundUp(mlir::Value a, int64_t unit) const {
    return times(divide(add(a, number(unit - 1)), unit), unit);
  }
  mlir::Value less(mlir::Value a, mlir::Value b) const {
    return builder.createOrFold<mlir::arith::CmpIOp>(
        mlir::arith::CmpIPredicate::slt, a, b);
  }
  mlir::Value of(const Size &size) const;
  /// Has `value` be a variable of the source, unless it is a number or has a
  /// name.
  mlir::Value named(mlir::Value value, const llvm::Twine &name) const;

  mlir::ImplicitLocOpBuilder &builder;
  const llvm::StringMap<mlir::Value> &symbols;
};

} // namespace tbe::ascendc

#endif // TBE_LIB_CONVERSION_ASCENDC_SCALARS_H
