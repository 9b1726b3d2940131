// One GE node on its way to becoming ops.

#ifndef TBE_LIB_TRANSLATE_GE_NODE_H
#define TBE_LIB_TRANSLATE_GE_NODE_H

#include "Descriptor.h"

namespace tbe::ge {

/// Builds the reshapes and transposes that no node stands for: GE leaves them
/// implicit in an edge, or in the origin format of an operator.
class ViewBuilder {
public:
  explicit ViewBuilder(mlir::OpBuilder &builder) : builder(builder) {}

  mlir::Value reshape(mlir::Value value, mlir::TensorType type,
                      mlir::Location loc);

  /// The image or filter `value`, whose axes are `from`, with them as `to`.
  mlir::Value reorder(mlir::Value value, Format from, Format to,
                      mlir::Location loc);

  /// `value` as a consumer that describes it as `wanted` reads it.
  mlir::FailureOr<mlir::Value> adapt(mlir::Value value, mlir::TensorType wanted,
                                     mlir::Location loc,
                                     const llvm::Twine &port);

  bool made(mlir::Operation *op) const { return views.contains(op); }
  void forget(mlir::Operation *op) { views.erase(op); }

  /// Whether the graph has kernels, so that a view should say it is one.
  bool planned = false;

private:
  mlir::Value record(KernelOpInterface op);

  mlir::OpBuilder &builder;
  llvm::DenseSet<mlir::Operation *> views;
};

/// The image or filter `type`, whose axes are `from`, with them as `to`.
mlir::TensorType reordered(mlir::TensorType type, Format from, Format to);

struct Node {
  const OpDef &def;
  mlir::Location loc;
  mlir::OpBuilder &builder;
  ViewBuilder &views;
  /// Null where nothing is connected.
  llvm::SmallVector<mlir::Value> inputs;
  /// As the descriptors have them, with the names of their axes.
  llvm::SmallVector<mlir::TensorType> inputTypes, outputTypes;
  /// The op that stands for its kernel.
  mlir::Operation *op = nullptr;

  const AttrDef &attr(llvm::StringRef key) const {
    return lookup(def.attr(), key);
  }
  int64_t intOr(llvm::StringRef key, int64_t fallback) const {
    return attr(key).has_i() ? attr(key).i() : fallback;
  }
  float floatOr(llvm::StringRef key, float fallback) const {
    return attr(key).has_f() ? attr(key).f() : fallback;
  }

  /// Null if there is none.
  mlir::Value input(size_t index) const {
    return index < inputs.size() ? inputs[index] : mlir::Value();
  }
  mlir::TensorType resultType() const { return withoutNames(outputTypes[0]); }

  /// The value of an input, if it is a constant that the file has.
  mlir::DenseElementsAttr constant(size_t index) const;

  /// A list of integers, which twin operators take as the attribute `key` or as
  /// input `index`.
  std::optional<Dims> ints(llvm::StringRef key, size_t index = SIZE_MAX) const;

  template <typename Op, typename... Arguments>
  Op create(mlir::Type result, Arguments &&...arguments) {
    Op created =
        Op::create(builder, loc, result, std::forward<Arguments>(arguments)...,
                   KernelAttr());
    op = created;
    return created;
  }
};

/// Builds the dialect's op for `node`, and gives the value of its first output.
/// Any others are the further results of `node.op`.
/// Null if there is no such op, or the attributes do not allow it.
mlir::Value buildOperator(Node &node);

/// `weights` is the partition of an .om, if there is one.
mlir::FailureOr<mlir::Value> buildConstant(Node &node, llvm::StringRef weights);

/// Whether `type` imports as an op that calls another GE operator.
bool isAlias(llvm::StringRef type);

} // namespace tbe::ge

#endif // TBE_LIB_TRANSLATE_GE_NODE_H
