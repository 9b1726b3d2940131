// What the converter of one TOSA op works with.

#ifndef TBE_LIB_TRANSLATE_TOSA_CONVERTERS_H
#define TBE_LIB_TRANSLATE_TOSA_CONVERTERS_H

#include "Dialect/IR/Expr.h"

namespace tbe::tosa_import {

/// Ends a converter once its error is reported. It crosses no frame of MLIR's.
struct Refused {};

/// Builds what stands for `op`, on its converted operands.
class Step : public ExprBuilder {
public:
  Step(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *op,
       mlir::ValueRange operands)
      : ExprBuilder(builder), operands(operands), op(op) {}

  Expr operator[](unsigned index) { return {*this, operands[index]}; }

  /// An operand of the type !tosa.shape.
  Sizes shape(unsigned index);
  /// An operand that must be a constant of one element.
  double number(unsigned index, llvm::StringRef what);

  mlir::Type resultElement() const {
    return mlir::getElementTypeOrSelf(op->getResult(0));
  }

  void refuse(const llvm::Twine &message) override;

  mlir::ValueRange operands;

private:
  void abandon() override { throw Refused(); }

  mlir::Operation *op;
};

struct Converters {
  using Function = std::function<mlir::Value(mlir::Operation *, Step &)>;

  /// `convert` takes a Step, or the op and a Step.
  template <typename Op, typename Convert>
  void add(Convert convert) {
    byName[Op::getOperationName()] = [=](mlir::Operation *op,
                                         Step &step) -> mlir::Value {
      if constexpr (std::is_invocable_v<Convert, Step &>)
        return convert(step);
      else
        return convert(llvm::cast<Op>(op), step);
    };
  }

  llvm::StringMap<Function> byName;
};

void addArithmetic(Converters &converters);
void addMovement(Converters &converters);
void addWindows(Converters &converters);

inline bool holdsFloats(mlir::Value x) { return isFloat(dataTypeOf(x)); }

/// `extreme`, which propagates NaN, as if those elements were not there. It
/// takes the largest or, with `smallest`, the least.
Expr ignoringNan(Expr x, bool smallest, llvm::function_ref<Expr(Expr)> extreme);

} // namespace tbe::tosa_import

#endif // TBE_LIB_TRANSLATE_TOSA_CONVERTERS_H
