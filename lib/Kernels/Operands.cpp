#include "Operands.h"

#include "Layout/StridedCopy.h"

using namespace tbe;
using namespace tbe::kernels;

absl::StatusOr<size_t> kernels::normalizeAxis(int64_t axis, size_t rank) {
  auto dims = static_cast<int64_t>(rank);
  TBE_REQUIRE(axis >= -dims && axis < dims, "axis ", axis, " is outside rank ",
              rank);
  return axis < 0 ? axis + dims : axis;
}

absl::StatusOr<size_t> kernels::storageAxis(const OperandInfo &info,
                                            size_t axis) {
  size_t rank = info.shape.size();
  if (isOriginFormat(info.layout.storage))
    return axis;
  if (info.layout.storage == Format::FRACTAL_NZ && rank >= 2)
    return axis + 2 < rank ? axis : 2 * rank - 3 - axis;
  std::string_view names = axisNames(info.layout.origin);
  TBE_REQUIRE(info.layout.storage == Format::NC1HWC0 && rank == names.size(),
              "axis ", axis, " is no single dim of ", info.layout.storage);
  return axisNames(Format::NCHW).find(names[axis]);
}

AxisSplit::AxisSplit(ShapeRef shape, size_t axis)
    : outer(numElements(shape.first(axis))), size(shape[axis]),
      inner(numElements(shape.subspan(axis + 1))) {}

absl::StatusOr<Shape> kernels::broadcastShapes(ShapeRef a, ShapeRef b) {
  if (a.size() < b.size())
    std::swap(a, b);
  Shape result(a.begin(), a.end());
  for (size_t i = 0; i < b.size(); ++i) {
    int64_t &dim = result[a.size() - b.size() + i];
    TBE_REQUIRE(dim == b[i] || dim == 1 || b[i] == 1, stringifyShape(a),
                " and ", stringifyShape(b), " do not broadcast");
    dim = dim == 1 ? b[i] : dim;
  }
  return result;
}

Shape kernels::broadcastStrides(ShapeRef shape, size_t rank) {
  Shape strides = rowMajorStrides(shape);
  for (size_t i = 0; i < shape.size(); ++i)
    if (shape[i] == 1)
      strides[i] = 0;
  strides.insert(strides.begin(), rank - shape.size(), 0);
  return strides;
}

void kernels::broadcastBytes(ShapeRef from, ShapeRef to, int64_t width,
                             const std::byte *source, std::byte *target) {
  Shape sourceStrides = broadcastStrides(from, to.size());
  Shape targetStrides = rowMajorStrides(to);
  CopyNest nest;
  for (size_t i = 0; i < to.size(); ++i)
    nest.push_back({to[i], sourceStrides[i], targetStrides[i]});
  stridedCopy(nest, width, source, target);
}

bool kernels::nextIndex(Shape &index, ShapeRef shape) {
  for (size_t i = shape.size(); i-- > 0;) {
    if (++index[i] < shape[i])
      return true;
    index[i] = 0;
  }
  return false;
}
