// One ONNX node, as a converter sees it.

#ifndef TBE_LIB_TRANSLATE_ONNX_NODE_H
#define TBE_LIB_TRANSLATE_ONNX_NODE_H

#include "Tensor.h"
#include "tbe/Dialect/IR/TbeOps.h"
#include "tbe/Layout/Array.h"

#include "llvm/ADT/StringSet.h"

#include <map>

namespace onnx {
class AttributeProto;
class GraphProto;
class NodeProto;
} // namespace onnx

namespace tbe::onnx_import {

class Node;

/// Ends a converter once its error is reported. It is thrown only across the
/// importer's own code, and spares each step of a decomposition a check.
struct Refused {};

/// A value that arithmetic operators build on.
struct Expr : mlir::Value {
  Expr(Node &node, mlir::Value value) : Value(value), node(&node) {}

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

  Node *node;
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

/// How often a loop or a recurrent layer is unrolled at most.
inline constexpr int64_t kMostSteps = 4096;

/// Imports a graph on arguments, and gives its outputs. Throws after an error.
using GraphInliner = llvm::function_ref<llvm::SmallVector<mlir::Value>(
    onnx::GraphProto &, mlir::ValueRange)>;

class Node {
public:
  /// `data` has the value of each argument of the function, or nothing.
  Node(onnx::NodeProto &proto, int64_t opset,
       llvm::ArrayRef<mlir::Value> inputs, llvm::ArrayRef<Array> data,
       mlir::ImplicitLocOpBuilder &builder, GraphInliner inliner)
      : opset(opset), inputs(inputs), builder(builder), proto(proto),
        data(data), inliner(inliner) {}

  bool hasInput(size_t index) {
    readInputs.insert(index);
    return index < inputs.size() && inputs[index];
  }
  /// Refuses the node if it is absent or, given a `rank`, has another.
  Expr input(size_t index = 0, std::optional<int64_t> rank = {});
  /// Null if it is absent.
  mlir::Value optionalInput(size_t index) {
    return hasInput(index) ? inputs[index] : mlir::Value();
  }
  size_t numOutputs() const;
  bool hasOutput(size_t index) const;

  bool has(llvm::StringRef name);
  int64_t intAttr(llvm::StringRef name, int64_t fallback);
  float floatAttr(llvm::StringRef name, float fallback);
  std::string stringAttr(llvm::StringRef name, llvm::StringRef fallback);
  Dims intsAttr(llvm::StringRef name, Dims fallback = {});
  llvm::SmallVector<float> floatsAttr(llvm::StringRef name);
  llvm::SmallVector<std::string> stringsAttr(llvm::StringRef name);
  mlir::ElementsAttr tensorAttr(llvm::StringRef name);
  /// The element type that an attribute names, or `fallback` without it.
  mlir::Type typeAttr(llvm::StringRef name, mlir::Type fallback);
  /// An axis of input 0, counted from the front.
  int64_t axisAttr(int64_t fallback) {
    return normalize(intAttr("axis", fallback), input().rank());
  }
  /// A positive count that fits 32 bits.
  int64_t countAttr(llvm::StringRef name, int64_t fallback = 0);

  /// The elements of an input that must be a constant. None if it is absent.
  Dims constantInts(size_t index);
  llvm::SmallVector<double> constantFloats(size_t index);
  /// The same for any value, which an error calls `what`.
  Dims constantInts(mlir::Value value, const llvm::Twine &what);
  /// The same for an input that may also be computed from shapes.
  Sizes constantSizes(size_t index);
  /// The same for an input with one element.
  Size constantSize(size_t index);
  /// Integers that were an attribute until they became an input in `since`.
  Dims intsOperand(llvm::StringRef name, size_t index, int64_t since) {
    return opset < since ? intsAttr(name) : constantInts(index);
  }
  Sizes sizesOperand(llvm::StringRef name, size_t index, int64_t since) {
    return opset < since ? Sizes(llvm::ArrayRef(intsAttr(name)))
                         : constantSizes(index);
  }

  /// The outputs of the graph in the attribute `name`, on `arguments`.
  llvm::SmallVector<Expr> inlineGraph(llvm::StringRef name,
                                      llvm::ArrayRef<Expr> arguments);
  /// For a converter to return.
  mlir::Value giveAll(llvm::ArrayRef<Expr> results);

  /// `axis` counted from the front.
  int64_t normalize(int64_t axis, int64_t rank);
  Dims sortedAxes(Dims axes, int64_t rank);

  /// Builds an operator whose result has elements of `element` and the shape
  /// that its rule gives, or that result as a constant.
  template <typename Op, typename... Arguments>
  Expr create(mlir::Type element, Arguments &&...arguments) {
    return finish(Op::create(builder, mlir::UnrankedTensorType::get(element),
                             std::forward<Arguments>(arguments)...,
                             KernelAttr()));
  }
  /// The same for an operator that is already built.
  Expr finish(mlir::Operation *op);
  Expr constant(mlir::ElementsAttr value);
  Expr ints(llvm::ArrayRef<Size> values, llvm::ArrayRef<int64_t> dims);
  Expr range(const Size &start, const Size &count, int64_t step = 1);
  /// The type of that shape, which must have one that a tensor can.
  mlir::RankedTensorType typeOf(llvm::ArrayRef<Size> sizes, mlir::Type element);

  [[noreturn]] void refuse(const llvm::Twine &message);
  void require(bool holds, const llvm::Twine &message) {
    if (!holds)
      refuse(message);
  }
  /// Refuses the attributes and the inputs that the converter did not ask for.
  void checkAllAttributesRead();

  const int64_t opset;
  const llvm::ArrayRef<mlir::Value> inputs;
  mlir::ImplicitLocOpBuilder &builder;
  /// A converter with several results puts those after the first here. Null
  /// stands for one that it does not give.
  llvm::SmallVector<mlir::Value, 0> moreResults;

private:
  onnx::AttributeProto *find(llvm::StringRef name, int type);
  template <typename T>
  llvm::SmallVector<T> constantAs(mlir::Value value, DataType dtype,
                                  const llvm::Twine &what);
  std::string nameOfInput(size_t index) const;

  onnx::NodeProto &proto;
  llvm::ArrayRef<Array> data;
  GraphInliner inliner;
  llvm::StringSet<> read;
  llvm::SmallDenseSet<size_t, 16> readInputs;
};

struct Converter {
  /// Gives the first result.
  std::function<mlir::Value(Node &)> convert;
  /// What it refuses, for the docs.
  llvm::StringRef limits;
};

/// By the operator's type, with its domain and a dot in front unless that is
/// ONNX's.
using Converters = std::map<std::string, Converter, std::less<>>;

void addAttentionConverters(Converters &converters);
void addControlFlowConverters(Converters &converters);
void addConvConverters(Converters &converters);
void addIndexConverters(Converters &converters);
void addLossConverters(Converters &converters);
void addMathConverters(Converters &converters);
void addMatrixConverters(Converters &converters);
void addNormConverters(Converters &converters);
void addPoolConverters(Converters &converters);
void addQuantConverters(Converters &converters);
void addRecurrentConverters(Converters &converters);
void addReduceConverters(Converters &converters);
void addResizeConverters(Converters &converters);
void addSamplingConverters(Converters &converters);
void addShapeConverters(Converters &converters);
void addSignalConverters(Converters &converters);

/// Input `first`, with the scale and the zero point that follow it, as floats.
Expr dequantizeInputs(Node &node, size_t first, int64_t axis);
/// `x` quantised by the scale and the zero point from input `first` on.
Expr quantizeWithInputs(Expr x, size_t first);
/// Applies the `activation` attribute of onnxruntime's fused operators.
Expr applyFusedActivation(Expr x, llvm::ArrayRef<float> params);

} // namespace tbe::onnx_import

#endif // TBE_LIB_TRANSLATE_ONNX_NODE_H
