// Const nodes, which may be packed and may lack their values.

#include "Node.h"
#include "Transforms/Constants.h"
#include "tbe/Layout/Pack.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

static ElementsAttr makeWeight(RankedTensorType type, StringRef name,
                               ArrayRef<std::byte> bytes) {
  ArrayRef data(reinterpret_cast<const char *>(bytes.data()), bytes.size());
  // An export has a Const for each use of a weight.
  MLIRContext *context = type.getContext();
  if (auto *known = DenseResourceElementsHandle::getManagerInterface(context)
                        .getBlobManager()
                        .lookup(resourceKey(name));
      known && known->getBlob() && known->getBlob()->getData() == data)
    return DenseResourceElementsAttr::get(
        type, DenseResourceElementsHandle(
                  known, context->getLoadedDialect<BuiltinDialect>()));
  return DenseResourceElementsAttr::get(
      type, resourceKey(name),
      HeapAsmResourceBlob::allocateAndCopyWithAlign(
          data, bytes.size() / type.getNumElements()));
}

FailureOr<Value> ge::buildConstant(Node &node, StringRef weights) {
  OpBuilder &builder = node.builder;
  TensorType type = node.resultType(), plain = rowMajor(type);
  DataType dtype = toDataType(type.getElementType()).value_or(DataType::String);
  if (!type.hasStaticShape() || !type.getElementType().isIntOrFloat() ||
      byteWidth(dtype) == 0 || node.outputTypes.size() != 1)
    return emitError(node.loc) << "a constant cannot be " << type;
  // The name of the attribute may be compressed.
  const TensorDef *tensor = &TensorDef::default_instance();
  for (const auto &[key, attribute] : node.def.attr())
    if (attribute.has_t())
      tensor = &attribute.t();
  StringRef bytes = tensor->data();
  if (bytes.empty())
    bytes = weights.substr(tensor->desc().data_offset(),
                           tensor->desc().weight_size());
  // Our own export says whether the value was a resource, and which.
  const AttrDef &resource = node.attr(kResourceKey);
  StringRef name = resource.s().empty() ? node.def.name() : resource.s();
  bool isWeight = resource.has_s()
                      ? !resource.s().empty()
                      : type.getNumElements() > kSmallConstantElements;

  Layout layout = statedLayout(type);
  Shape shape = toShape(type.getShape());
  ElementsAttr value;
  if (type.getNumElements() == 0) {
    value = DenseElementsAttr::get(plain, ArrayRef<Attribute>());
  } else if (bytes.empty()) {
    value = missingWeight(plain, name);
  } else {
    if (int64_t needed = storageBytes(layout, shape, dtype).value_or(0);
        std::ssize(bytes) < needed)
      return emitError(node.loc) << "this constant has " << bytes.size()
                                 << " bytes, but needs " << needed;
    std::vector<std::byte> origin(type.getNumElements() * byteWidth(dtype));
    if (absl::Status status = unpack(
            layout, shape, dtype,
            reinterpret_cast<const std::byte *>(bytes.data()), origin.data());
        !status.ok())
      return emitError(node.loc) << messageOf(status);
    auto ranked = cast<RankedTensorType>(plain);
    value = isWeight ? makeWeight(ranked, name, origin)
                     : ElementsAttr(toElements(ranked, origin));
  }
  if (!isBlocked(type))
    return ConstantOp::create(builder, node.loc, value).getResult();
  auto packed = DeferredOp::create(builder, node.loc, type);
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&packed.getSteps());
  YieldOp::create(
      builder, node.loc,
      TransDataOp::create(builder, node.loc, type,
                          ConstantOp::create(builder, node.loc, value),
                          KernelAttr())
          .getResult());
  return packed.getResult();
}
