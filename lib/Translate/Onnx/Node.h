// One ONNX node, as a converter sees it.

#ifndef TBE_LIB_TRANSLATE_ONNX_NODE_H
#define TBE_LIB_TRANSLATE_ONNX_NODE_H

#include "Dialect/IR/Expr.h"
#include "Tensor.h"
#include "tbe/Layout/Array.h"

#include "llvm/ADT/StringSet.h"

#include <map>

namespace onnx {
class AttributeProto;
class GraphProto;
class NodeProto;
} // namespace onnx

namespace tbe::onnx_import {

/// Ends a converter once its error is reported. It is thrown only across the
/// importer's own code, and spares each step of a decomposition a check.
struct Refused {};

/// How often a loop or a recurrent layer is unrolled at most. The host repeats
/// a longer one.
inline constexpr int64_t kMostSteps = 4096;

/// Imports a graph on arguments, and gives its outputs. Throws after an error.
using GraphInliner = llvm::function_ref<llvm::SmallVector<mlir::Value>(
    onnx::GraphProto &, mlir::ValueRange)>;

/// The symbols of dims that no input has.
struct Symbols {
  Size create(Interval range);
  /// Whether `size` has none but the first `count`, and those of the inputs.
  bool predates(const Size &size, size_t count) const;

  /// The place of each in the order of creation, and 0 for an input's.
  llvm::StringMap<size_t> serials;
};

class Node final : public ExprBuilder {
public:
  /// `data` has the value of each argument of the function, or nothing.
  Node(onnx::NodeProto &proto, int64_t opset,
       llvm::ArrayRef<mlir::Value> inputs, llvm::ArrayRef<Array> data,
       mlir::ImplicitLocOpBuilder &builder, GraphInliner inliner,
       Symbols &symbols)
      : ExprBuilder(builder), opset(opset), inputs(inputs), symbols(symbols),
        proto(proto), data(data), inliner(inliner) {}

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
  /// The same from an input, which must be a constant.
  int64_t axisInput(size_t index);
  /// A positive count that fits 32 bits.
  int64_t countAttr(llvm::StringRef name, int64_t fallback = 0);

  /// The elements of an input that must be a constant. None if it is absent.
  Dims constantInts(size_t index);
  llvm::SmallVector<double> constantFloats(size_t index);
  /// The same for any value, which an error calls `what`.
  Dims constantInts(mlir::Value value, const llvm::Twine &what);
  /// Whether those would succeed.
  bool isKnown(mlir::Value value);
  /// The same for an input that may also be computed from shapes. What follows
  /// from data is read back, and must not be negative.
  Sizes constantSizes(size_t index);
  /// The same without reading: such elements are unknown.
  Sizes knownSizes(size_t index);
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

  /// Also folds what follows from constants and shapes.
  Expr finish(mlir::Operation *op) override;

  Expr ints(llvm::ArrayRef<Size> values, llvm::ArrayRef<int64_t> dims);

  [[noreturn]] void refuse(const llvm::Twine &message) override;
  /// Refuses the attributes and the inputs that the converter did not ask for.
  void checkAllAttributesRead();

  const int64_t opset;
  const llvm::ArrayRef<mlir::Value> inputs;
  Symbols &symbols;
  /// A converter with several results puts those after the first here. Null
  /// stands for one that it does not give.
  llvm::SmallVector<mlir::Value, 0> moreResults;

private:
  void abandon() override { throw Refused(); }
  onnx::AttributeProto *find(llvm::StringRef name, int type);
  template <typename T>
  llvm::SmallVector<T> constantAs(mlir::Value value, DataType dtype,
                                  const llvm::Twine &what);
  /// The ops that compute `value` from constants and `data`, in no order.
  std::optional<llvm::SmallVector<mlir::Operation *, 0>>
  stepsTo(mlir::Value value);
  Sizes sizesIn(mlir::Value value, bool reads, int depth);
  std::string nameOfInput(size_t index) const;

  onnx::NodeProto &proto;
  llvm::ArrayRef<Array> data;
  GraphInliner inliner;
  llvm::StringSet<> read;
  llvm::SmallDenseSet<size_t, 16> readInputs;
};

/// Every value of a converter comes from its node.
inline Node &nodeOf(const Expr &value) {
  return static_cast<Node &>(*value.owner);
}

struct Converter {
  /// Gives the first result.
  std::function<mlir::Value(Node &)> convert;
  /// What it refuses, for the docs.
  llvm::StringRef limits;
  bool takesSequences = false;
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
void addRandomConverters(Converters &converters);
void addRecurrentConverters(Converters &converters);
void addReduceConverters(Converters &converters);
void addResizeConverters(Converters &converters);
void addSamplingConverters(Converters &converters);
void addSelectionConverters(Converters &converters);
void addSequenceConverters(Converters &converters);
void addShapeConverters(Converters &converters);
void addSignalConverters(Converters &converters);

/// The first `k` along the last dim once it is sorted, and their places.
std::pair<Expr, Expr> topK(Expr x, const Size &k, bool smallest);
/// Input `first`, with the scale and the zero point that follow it, as floats.
Expr dequantizeInputs(Node &node, size_t first, int64_t axis);
/// `x` quantised by the scale and the zero point from input `first` on.
Expr quantizeWithInputs(Expr x, size_t first);
/// Applies the `activation` attribute of onnxruntime's fused operators.
Expr applyFusedActivation(Expr x, llvm::ArrayRef<float> params);

} // namespace tbe::onnx_import

#endif // TBE_LIB_TRANSLATE_ONNX_NODE_H
