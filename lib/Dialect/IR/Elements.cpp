#include "tbe/Dialect/IR/Elements.h"

#include "Layout/StridedCopy.h"
#include "tbe/Layout/Cast.h"

using namespace mlir;
using namespace tbe;

std::vector<std::byte> tbe::toBytes(DenseElementsAttr elements) {
  std::vector<std::byte> bytes;
  // MLIR keeps eight bools in a byte.
  if (elements.getElementType().isInteger(1)) {
    for (bool value : elements.getValues<bool>())
      bytes.push_back(static_cast<std::byte>(value));
    return bytes;
  }
  int64_t width = elements.getElementType().getIntOrFloatBitWidth() / 8;
  bytes.resize(elements.size() * width);
  stridedCopy({{elements.size(), elements.isSplat() ? 0 : 1, 1}}, width,
              reinterpret_cast<const std::byte *>(elements.getRawData().data()),
              bytes.data());
  return bytes;
}

DenseElementsAttr tbe::toElements(RankedTensorType type,
                                  ArrayRef<std::byte> bytes) {
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(
        type, ArrayRef<bool>(llvm::map_to_vector(
                  bytes, [](std::byte b) { return b != std::byte{0}; })));
  return DenseElementsAttr::getFromRawBuffer(
      type, {reinterpret_cast<const char *>(bytes.data()), bytes.size()});
}

DenseElementsAttr tbe::getSplat(RankedTensorType type, double value) {
  DataType dtype =
      toDataType(type.getElementType()).value_or(DataType::Float64);
  if (dtype == DataType::Float16 && std::isfinite(value))
    value = std::clamp(value, -kLargestFloat16, kLargestFloat16);
  alignas(double) std::byte element[sizeof(double)];
  castElements(DataType::Float64, &value, dtype, element, 1);
  return toElements(type, ArrayRef(element, byteWidth(dtype)));
}
