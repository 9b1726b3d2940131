#include "Node.h"

#include "HostSteps.h"
#include "Transforms/Constants.h"
#include "tbe/Layout/Cast.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "onnx/onnx_pb.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using onnx::AttributeProto;

Size Symbols::create(Interval range) {
  std::string name = "dim" + std::to_string(serials.size());
  while (!serials.try_emplace(name, serials.size() + 1).second)
    name += "_";
  return Size::symbol(name, range);
}

bool Symbols::predates(const Size &size, size_t count) const {
  bool isOlder = true;
  size.forEachSymbol([&](const Size::Atom &symbol) {
    isOlder &= serials.lookup(symbol.spelling) <= count;
  });
  return isOlder;
}

size_t Node::numOutputs() const { return proto.output_size(); }

bool Node::hasOutput(size_t index) const {
  return index < numOutputs() && !proto.output(static_cast<int>(index)).empty();
}

void Node::refuse(const Twine &message) {
  builder.emitError() << proto.op_type() << " (domain "
                      << (proto.domain().empty() ? "ai.onnx" : proto.domain())
                      << ", opset " << opset << "): " << message;
  throw Refused();
}

Expr Node::input(size_t index, std::optional<int64_t> rank) {
  require(hasInput(index), "input " + Twine(index) + " is missing");
  require(isa<TensorType>(inputs[index].getType()),
          "input " + Twine(index) + " must be a tensor");
  Expr value(*this, inputs[index]);
  if (rank && value.rank() != *rank)
    refuse("input " + Twine(index) + " must have rank " + Twine(*rank) +
           ", not the shape " + spell(value.sizes()));
  return value;
}

AttributeProto *Node::find(StringRef name, int type) {
  read.insert(name);
  for (AttributeProto &attribute : *proto.mutable_attribute()) {
    if (attribute.name() != name)
      continue;
    if (type == AttributeProto::UNDEFINED || attribute.type() == type)
      return &attribute;
    refuse("attribute '" + name + "' has the wrong type");
  }
  return nullptr;
}

void Node::checkAllAttributesRead() {
  for (const AttributeProto &attribute : proto.attribute())
    if (!read.contains(attribute.name()))
      refuse("attribute '" + attribute.name() + "' is not supported");
  for (auto [index, value] : llvm::enumerate(inputs))
    if (value && !readInputs.contains(index))
      refuse("input " + Twine(index) +
             " is not supported in this opset, or beside the other inputs");
}

bool Node::has(StringRef name) { return find(name, AttributeProto::UNDEFINED); }

int64_t Node::intAttr(StringRef name, int64_t fallback) {
  AttributeProto *attribute = find(name, AttributeProto::INT);
  return attribute ? attribute->i() : fallback;
}

float Node::floatAttr(StringRef name, float fallback) {
  AttributeProto *attribute = find(name, AttributeProto::FLOAT);
  return attribute ? attribute->f() : fallback;
}

std::string Node::stringAttr(StringRef name, StringRef fallback) {
  AttributeProto *attribute = find(name, AttributeProto::STRING);
  return attribute ? attribute->s() : fallback.str();
}

Dims Node::intsAttr(StringRef name, Dims fallback) {
  AttributeProto *attribute = find(name, AttributeProto::INTS);
  return attribute ? llvm::to_vector(attribute->ints()) : std::move(fallback);
}

SmallVector<float> Node::floatsAttr(StringRef name) {
  AttributeProto *attribute = find(name, AttributeProto::FLOATS);
  return attribute ? llvm::to_vector(attribute->floats())
                   : SmallVector<float>();
}

SmallVector<std::string> Node::stringsAttr(StringRef name) {
  AttributeProto *attribute = find(name, AttributeProto::STRINGS);
  return attribute ? SmallVector<std::string>(attribute->strings().begin(),
                                              attribute->strings().end())
                   : SmallVector<std::string>();
}

SmallVector<Expr> Node::inlineGraph(StringRef name, ArrayRef<Expr> arguments) {
  AttributeProto *attribute = find(name, AttributeProto::GRAPH);
  if (!attribute ||
      std::cmp_not_equal(attribute->g().input_size(), arguments.size()))
    refuse("attribute '" + name + "' must be a graph with " +
           Twine(arguments.size()) + " inputs");
  SmallVector<Expr> results;
  for (Value result :
       inliner(*attribute->mutable_g(),
               SmallVector<Value>(arguments.begin(), arguments.end())))
    results.emplace_back(*this, result);
  return results;
}

Value Node::giveAll(ArrayRef<Expr> results) {
  require(!results.empty(), "it has no outputs");
  moreResults.assign(results.begin() + 1, results.end());
  return results.front();
}

ElementsAttr Node::tensorAttr(StringRef name) {
  AttributeProto *attribute = find(name, AttributeProto::TENSOR);
  if (!attribute)
    return {};
  ElementsAttr value = convertTensor(*attribute->mutable_t(), builder.getLoc());
  if (!value)
    throw Refused();
  return value;
}

Type Node::typeAttr(StringRef name, Type fallback) {
  int64_t number = intAttr(name, 0);
  Type element =
      number == 0 ? fallback : convertElementType(builder.getContext(), number);
  require(element != nullptr,
          "the element type " + elementTypeName(number) + " is not supported");
  return element;
}

int64_t Node::countAttr(StringRef name, int64_t fallback) {
  int64_t count = intAttr(name, fallback);
  require(count > 0 && count <= INT32_MAX,
          "attribute '" + name + "' must be a positive count");
  return count;
}

std::optional<SmallVector<Operation *, 0>> Node::stepsTo(Value value) {
  if (!isStatic(sizesOf(value)) ||
      product(sizesOf(value)).dim() > kSmallConstantElements)
    return std::nullopt;
  llvm::SetVector<Operation *> steps;
  for (SmallVector<Value> pending = {value}; !pending.empty();) {
    Value next = pending.pop_back_val();
    Operation *op = next.getDefiningOp();
    auto kernel = dyn_cast_or_null<KernelOpInterface>(op);
    if (!op && !data.empty() &&
        isa<func::FuncOp>(next.getParentBlock()->getParentOp()))
      continue;
    if (!isConstant(next) && (!kernel || !kernel.hasHostKernel() ||
                              !hasStaticShapes(op) || op->getNumResults() != 1))
      return std::nullopt;
    if (steps.insert(op))
      llvm::append_range(pending, op->getOperands());
  }
  return steps.takeVector();
}

bool Node::isKnown(Value value) { return stepsTo(value).has_value(); }

template <typename T>
SmallVector<T> Node::constantAs(Value value, DataType dtype,
                                const Twine &what) {
  std::optional<SmallVector<Operation *, 0>> steps = stepsTo(value);
  if (!steps)
    refuse(what + " must be a small constant");
  SmallVector<Operation *, 0> &ordered = *steps;
  DenseMap<Value, ConstantBytes> given;
  auto give = [&](Value operand) {
    auto input = dyn_cast<BlockArgument>(operand);
    if (!input)
      return;
    const Array &array = data[input.getArgNumber()];
    if (array.dtype != dataTypeOf(input) ||
        array.shape != toShape(dimsOf(input)))
      refuse("it needs the value of an input, whose data is not of the "
             "model's type and shape");
    given[input] = {array.bytes};
  };
  give(value);
  for (Operation *op : ordered)
    llvm::for_each(op->getOperands(), give);
  llvm::sort(ordered, [](Operation *a, Operation *b) {
    return a->getBlock() == b->getBlock()
               ? a->isBeforeInBlock(b)
               : a->getParentRegion()->isAncestor(b->getParentRegion());
  });
  FailureOr<ConstantBytes> stored =
      ordered.empty() ? given[value] : evaluateSteps(ordered, given);
  if (failed(stored))
    throw Refused();
  SmallVector<T> values(product(sizesOf(value)).dim());
  castElements(dataTypeOf(value), stored->bytes.data(), dtype, values.data(),
               std::ssize(values));
  return values;
}

std::string Node::nameOfInput(size_t index) const {
  return ("input " + Twine(index) + " ('" +
          proto.input(static_cast<int>(index)) + "')")
      .str();
}

Dims Node::constantInts(Value value, const Twine &what) {
  return constantAs<int64_t>(value, DataType::Int64, what);
}

Dims Node::constantInts(size_t index) {
  return hasInput(index) ? constantInts(inputs[index], nameOfInput(index))
                         : Dims();
}

SmallVector<double> Node::constantFloats(size_t index) {
  if (!hasInput(index))
    return {};
  return constantAs<double>(inputs[index], DataType::Float64,
                            nameOfInput(index));
}

Sizes Node::sizesIn(Value value, bool reads, int depth) {
  if (std::optional<Sizes> sizes = readSizes(value))
    return *sizes;
  Size count = product(sizesOf(value));
  if (isKnown(value) || !count.isStatic() || count.dim() > kMostDimsRead) {
    Dims numbers = constantInts(value, "a list of this many sizes");
    llvm::replace(numbers, INT64_MIN, -INT64_MAX);
    return Sizes(ArrayRef(numbers));
  }
  // Only those parts of a list are read that nothing else tells.
  Operation *op = value.getDefiningOp();
  bool widens = isa_and_present<CastOp>(op) &&
                dataTypeOf(value) == DataType::Int64 &&
                !isFloat(dataTypeOf(op->getOperand(0)));
  constexpr int kDeepest = 16;
  if (depth < kDeepest &&
      (widens || isa_and_present<ReshapeOp>(op) ||
       (isa_and_present<ConcatOp>(op) && dimsOf(value).size() == 1))) {
    Sizes sizes;
    for (Value part : op->getOperands())
      sizes.append(sizesIn(part, reads, depth + 1));
    return sizes;
  }
  return reads ? readDims({*this, value}) : Sizes(count.dim(), Size::unknown());
}

Sizes Node::constantSizes(size_t index) {
  return hasInput(index) ? sizesIn(input(index), /*reads=*/true, 0) : Sizes();
}

Sizes Node::knownSizes(size_t index) {
  return hasInput(index) ? sizesIn(input(index), /*reads=*/false, 0) : Sizes();
}

Size Node::constantSize(size_t index) {
  Sizes sizes = constantSizes(index);
  require(sizes.size() == 1, "input " + Twine(index) + " must be one number");
  return sizes[0];
}

int64_t Node::axisInput(size_t index) {
  Dims axes = constantInts(index);
  require(axes.size() == 1, "input " + Twine(index) + " must be one number");
  return normalize(axes[0], input().rank());
}

int64_t Node::normalize(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank,
          "axis " + Twine(axis) + " is outside rank " + Twine(rank));
  return axis < 0 ? axis + rank : axis;
}

Dims Node::sortedAxes(Dims axes, int64_t rank) {
  for (int64_t &axis : axes)
    axis = normalize(axis, rank);
  llvm::sort(axes);
  require(std::ranges::adjacent_find(axes) == axes.end(),
          "an axis is given twice");
  return axes;
}

Expr Node::finish(Operation *op) {
  ExprBuilder::finish(op);
  FailureOr<DenseElementsAttr> value = evaluateIfSmall(op);
  if (failed(value))
    throw Refused();
  Value folded = *value ? constant(*value) : foldShapeArithmetic(op);
  if (!folded)
    return {*this, op->getResult(0)};
  op->erase();
  return {*this, folded};
}

Expr Node::ints(ArrayRef<Size> values, ArrayRef<int64_t> dims) {
  return {*this,
          createSizes(builder, builder.getLoc(), values,
                      RankedTensorType::get(dims, builder.getI64Type()))};
}
