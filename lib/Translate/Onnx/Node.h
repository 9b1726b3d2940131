// One ONNX node, as a converter sees it.

#ifndef TBE_LIB_TRANSLATE_ONNX_NODE_H
#define TBE_LIB_TRANSLATE_ONNX_NODE_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "llvm/ADT/StringSet.h"

namespace onnx {
class AttributeProto;
class NodeProto;
class TensorProto;
} // namespace onnx

namespace tbe::onnx_import {

/// Null for a type that no operator takes.
mlir::Type convertElementType(mlir::MLIRContext *context, int64_t onnxType);
std::string elementTypeName(int64_t onnxType);

/// Takes the data out of `tensor`. Null after an error.
mlir::ElementsAttr convertTensor(onnx::TensorProto &tensor, mlir::Location loc);

/// The first error sticks: from then on values are null and nothing is built,
/// so a converter checks `failed` only before it looks into a value.
class Node {
public:
  Node(onnx::NodeProto &proto, int64_t opset,
       llvm::ArrayRef<mlir::Value> inputs, mlir::ImplicitLocOpBuilder &builder)
      : opset(opset), inputs(inputs), builder(builder), proto(proto) {}

  /// Null if it is absent.
  mlir::Value input(size_t index = 0) const {
    return index < inputs.size() ? inputs[index] : mlir::Value();
  }
  llvm::ArrayRef<int64_t> dims(size_t index = 0) const {
    return dimsOf(input(index));
  }
  int64_t rank(size_t index = 0) const { return std::ssize(dims(index)); }
  mlir::Type elementType(size_t index = 0) const {
    return mlir::getElementTypeOrSelf(input(index));
  }
  size_t numOutputs() const;

  bool has(llvm::StringRef name);
  int64_t intAttr(llvm::StringRef name, int64_t fallback);
  float floatAttr(llvm::StringRef name, float fallback);
  std::string stringAttr(llvm::StringRef name, llvm::StringRef fallback);
  Dims intsAttr(llvm::StringRef name, Dims fallback = {});
  llvm::SmallVector<float> floatsAttr(llvm::StringRef name);
  mlir::ElementsAttr tensorAttr(llvm::StringRef name);

  /// The elements of an input that must be a constant. None if it is absent.
  Dims constantInts(size_t index);
  llvm::SmallVector<double> constantFloats(size_t index);

  /// Integers that were an attribute until they became an input in `since`.
  Dims intsOperand(llvm::StringRef name, size_t index, int64_t since) {
    return opset < since ? intsAttr(name) : constantInts(index);
  }

  /// `axis` counted from the front; 0 after an error.
  int64_t normalize(int64_t axis, int64_t rank);

  /// Builds an operator whose result has elements of `element` and the shape
  /// that its rule gives, or that result as a constant.
  template <typename Op, typename... Arguments>
  mlir::Value create(mlir::Type element, Arguments &&...arguments) {
    if (failed)
      return {};
    return finish(Op::create(builder, mlir::UnrankedTensorType::get(element),
                             std::forward<Arguments>(arguments)...,
                             KernelAttr()));
  }

  /// The same for an operator that is already built.
  mlir::Value finish(mlir::Operation *op);

  mlir::Value apply(ElementwiseKind kind, llvm::ArrayRef<mlir::Value> operands,
                    llvm::ArrayRef<float> params = {});
  mlir::Value reshape(mlir::Value value, llvm::ArrayRef<int64_t> dims);
  mlir::Value constant(mlir::ElementsAttr value);
  mlir::Value scalar(double value);

  /// Reports an error, unless there has been one. Gives null.
  mlir::Value refuse(const llvm::Twine &message);

  /// Refuses the attributes that the converter did not ask for.
  void checkAllAttributesRead();

  const int64_t opset;
  const llvm::ArrayRef<mlir::Value> inputs;
  mlir::ImplicitLocOpBuilder &builder;
  /// A converter with several results puts those after the first here.
  llvm::SmallVector<mlir::Value, 0> moreResults;
  bool failed = false;

private:
  onnx::AttributeProto *find(llvm::StringRef name, int type);
  template <typename T>
  llvm::SmallVector<T> constantAs(size_t index, DataType dtype);

  onnx::NodeProto &proto;
  llvm::StringSet<> read;
};

struct Converter {
  /// That many inputs must be present.
  size_t requiredInputs;
  /// Gives the first result.
  std::function<mlir::Value(Node &)> convert;
};

using Converters = llvm::StringMap<Converter>;

void addImageConverters(Converters &converters);
void addMathConverters(Converters &converters);
void addResizeConverters(Converters &converters);
void addShapeConverters(Converters &converters);

} // namespace tbe::onnx_import

#endif // TBE_LIB_TRANSLATE_ONNX_NODE_H
