// Builds ops as formulas, for every front end and decomposition.

#ifndef TBE_LIB_DIALECT_IR_EXPR_H
#define TBE_LIB_DIALECT_IR_EXPR_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

/// A value that arithmetic operators build on.
struct Expr : mlir::Value {
  Expr(ExprBuilder &owner, mlir::Value value) : Value(value), owner(&owner) {}

  Sizes sizes() const { return sizesOf(*this); }
  Size size(int64_t axis) const {
    return sizes()[axis < 0 ? axis + rank() : axis];
  }
  int64_t rank() const { return std::ssize(dimsOf(*this)); }
  mlir::Type element() const { return mlir::getElementTypeOrSelf(*this); }

  /// A scalar with this element type.
  Expr like(double value) const;
  Expr apply(ElementwiseKind kind, llvm::ArrayRef<mlir::Value> others = {},
             llvm::ArrayRef<float> params = {}) const;
  Expr cast(mlir::Type element) const;
  /// Squares and epsilons need more than 16 bits.
  Expr atLeastFloat32() const;
  /// One size may be unknown.
  Expr reshape(llvm::ArrayRef<Size> sizes) const;
  /// Joins the dims from `first` up to `end` into one, or adds a 1 if they are
  /// none.
  Expr flatten(int64_t first, int64_t end) const;
  /// Puts `parts` in the place of dim `axis`, or drops it if they are none.
  Expr unflatten(int64_t axis, llvm::ArrayRef<Size> parts) const;
  Expr expand(llvm::ArrayRef<Size> sizes) const;
  Expr transpose(llvm::ArrayRef<int64_t> permutation) const;
  Expr slice(int64_t axis, const Size &offset, const Size &size,
             int64_t step = 1) const;
  Expr pad(int64_t axis, const Size &low, const Size &high,
           double value = 0) const;
  Expr concat(mlir::Value other, int64_t axis) const;
  Expr gather(mlir::Value indices, int64_t axis) const;
  Expr reduce(ReduceKind kind, llvm::ArrayRef<int64_t> axes) const;
  /// The root of the sum, or the mean, of the squares.
  Expr rootOfSquares(ReduceKind kind, llvm::ArrayRef<int64_t> axes) const;
  /// The value that no other of this element type is below.
  double lowest() const;
  Expr matmul(mlir::Value other, bool transposeOther = false) const;

  ExprBuilder *owner;
};

#define TBE_EXPR_OPERATOR(symbol, kind)                                        \
  inline Expr operator symbol(const Expr &a, const Expr &b) {                  \
    return a.apply(ElementwiseKind::kind, b);                                  \
  }                                                                            \
  inline Expr operator symbol(const Expr &a, double b) {                       \
    return a symbol a.like(b);                                                 \
  }
TBE_EXPR_OPERATOR(+, Add)
TBE_EXPR_OPERATOR(-, Sub)
TBE_EXPR_OPERATOR(*, Mul)
TBE_EXPR_OPERATOR(/, Div)
#undef TBE_EXPR_OPERATOR

/// Joins `parts` along a new dim at `axis`.
Expr stack(llvm::ArrayRef<Expr> parts, int64_t axis);

/// Verifies a new op, and gives it the result shapes of its rule.
llvm::LogicalResult completeOp(mlir::Operation *op);

/// After an error it goes on with unknown shapes, so that only the last step of
/// a formula needs a check.
class ExprBuilder {
public:
  explicit ExprBuilder(mlir::ImplicitLocOpBuilder &builder)
      : builder(builder) {}
  ExprBuilder(const ExprBuilder &) = delete;
  virtual ~ExprBuilder() = default;

  Expr operator()(mlir::Value value) { return {*this, value}; }

  /// Builds an operator whose result has elements of `element` and the shape
  /// that its rule gives.
  template <typename Op, typename... Arguments>
  Expr create(mlir::Type element, Arguments &&...arguments) {
    return finish(Op::create(builder, mlir::UnrankedTensorType::get(element),
                             std::forward<Arguments>(arguments)...,
                             KernelAttr()));
  }
  /// The same for an operator that is already built.
  virtual Expr finish(mlir::Operation *op);

  Expr constant(mlir::ElementsAttr value);
  Expr range(const Size &start, const Size &count, int64_t step = 1);
  /// A scalar of int64.
  Expr number(const Size &value);
  /// The type of that shape, which must have one that a tensor can.
  mlir::RankedTensorType typeOf(llvm::ArrayRef<Size> sizes, mlir::Type element);

  /// Emits an error.
  virtual void refuse(const llvm::Twine &message);
  void require(bool holds, const llvm::Twine &message) {
    if (!holds)
      refuse(message);
  }
  bool hasFailed() const { return isAbandoned; }

  mlir::ImplicitLocOpBuilder &builder;

protected:
  /// Called once an error has been emitted.
  virtual void abandon() { isAbandoned = true; }

private:
  bool isAbandoned = false;
};

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_EXPR_H
