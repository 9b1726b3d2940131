#include "Node.h"

#include "tbe/Dialect/Transforms/Constants.h"
#include "tbe/Layout/Cast.h"

#include "mlir/IR/Verifier.h"
#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using onnx::AttributeProto;

size_t Node::numOutputs() const { return proto.output_size(); }

Value Node::refuse(const Twine &message) {
  if (!std::exchange(failed, true))
    builder.emitError() << proto.op_type() << " (domain ai.onnx, opset "
                        << opset << "): " << message;
  return {};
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

ElementsAttr Node::tensorAttr(StringRef name) {
  AttributeProto *attribute = find(name, AttributeProto::TENSOR);
  if (!attribute)
    return {};
  ElementsAttr value = convertTensor(*attribute->mutable_t(), builder.getLoc());
  failed |= !value;
  return value;
}

template <typename T>
SmallVector<T> Node::constantAs(size_t index, DataType dtype) {
  Value value = input(index);
  if (!value)
    return {};
  auto op = value.getDefiningOp<ConstantOp>();
  auto dense =
      dyn_cast_or_null<DenseElementsAttr>(op ? op.getValue() : nullptr);
  if (!dense || dense.size() > kSmallConstantElements) {
    refuse("input " + Twine(index) + " ('" +
           proto.input(static_cast<int>(index)) +
           "') must be a small constant");
    return {};
  }
  SmallVector<T> values(dense.size());
  castElements(dataTypeOf(value), toBytes(dense).data(), dtype, values.data(),
               dense.size());
  return values;
}

Dims Node::constantInts(size_t index) {
  return constantAs<int64_t>(index, DataType::Int64);
}

SmallVector<double> Node::constantFloats(size_t index) {
  return constantAs<double>(index, DataType::Float64);
}

int64_t Node::normalize(int64_t axis, int64_t rank) {
  if (axis >= -rank && axis < rank)
    return axis < 0 ? axis + rank : axis;
  refuse("axis " + Twine(axis) + " is outside rank " + Twine(rank));
  return 0;
}

Value Node::finish(Operation *op) {
  FailureOr<DenseElementsAttr> value = failure();
  if (succeeded(verify(op)) &&
      succeeded(refineResultTypes(cast<ShapeRuleOpInterface>(op))))
    value = evaluateIfSmall(op);
  if (succeeded(value) && !*value)
    return op->getResult(0);
  op->erase();
  failed |= llvm::failed(value);
  return failed ? Value() : constant(*value);
}

Value Node::apply(ElementwiseKind kind, ArrayRef<Value> operands,
                  ArrayRef<float> params) {
  if (failed)
    return {};
  return create<ElementwiseOp>(
      getElementTypeOrSelf(operands.front()), kind, operands,
      params.empty() ? nullptr : builder.getDenseF32ArrayAttr(params));
}

Value Node::reshape(Value value, ArrayRef<int64_t> dims) {
  if (failed || dimsOf(value) == dims)
    return value;
  return finish(ReshapeOp::create(
      builder, RankedTensorType::get(dims, getElementTypeOrSelf(value)), value,
      KernelAttr()));
}

Value Node::constant(ElementsAttr value) {
  return failed ? Value() : ConstantOp::create(builder, value);
}

Value Node::scalar(double value) {
  return constant(getSplat(RankedTensorType::get({}, elementType()), value));
}
