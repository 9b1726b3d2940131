#include "Addressing.h"

#include "Dialect/IR/Heads.h"

#include <numeric>

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

/// The dim of a tensor of `rank` that is axis C of its origin format.
static std::optional<size_t> channelAxisOf(const Layout &layout, size_t rank) {
  // Each dim is told apart by its size.
  Shape probe(rank);
  std::iota(probe.begin(), probe.end(), 2);
  absl::StatusOr<Shape> expanded = expandRank(layout, probe);
  if (!expanded.ok() ||
      (layout.origin != Format::NCHW && layout.origin != Format::NHWC))
    return std::nullopt;
  int64_t channels = (*expanded)[axisNames(layout.origin).find('C')];
  // Without N, the tiles would not come right after the first dim.
  bool hasBatch = expanded->front() == 2;
  if (channels == 1 || (!hasBatch && channels != 2))
    return std::nullopt;
  return channels - 2;
}

std::optional<Addressing> Addressing::of(Value tensor) {
  Addressing result{sizesOf(tensor)};
  size_t rank = result.sizes.size();
  auto order = llvm::to_vector(llvm::seq(rank));
  Sizes stored = result.sizes;
  if (LayoutAttr blocking = blockingOf(tensor)) {
    const Layout &layout = blocking.getValue();
    size_t place = 0;
    if (layout.storage == Format::FRACTAL_NZ && rank >= 2 &&
        !hasHeads(blocking)) {
      result.laneAxis = rank - 1;
      result.rowAxis = place = rank - 2;
      stored[place] = ceilDiv(stored[place], 16) * 16;
    } else if (layout.storage == Format::NC1HWC0) {
      result.laneAxis = channelAxisOf(layout, rank);
      place = result.laneAxis != 0;
    }
    if (!result.laneAxis)
      return std::nullopt;
    size_t axis = *result.laneAxis;
    result.lanes = *layout.c0;
    stored[axis] = ceilDiv(stored[axis], result.lanes);
    order.erase(order.begin() + axis);
    order.insert(order.begin() + place, axis);
  }
  result.strides.resize(rank);
  Size stride = result.lanes;
  for (size_t axis : llvm::reverse(order))
    result.strides[axis] = std::exchange(stride, stride * stored[axis]);
  if (!stride.isKnown())
    return std::nullopt;
  return result;
}

Linear Addressing::addressOf(const Index &index, Domain &domain) const {
  Linear address;
  for (auto [axis, dim] : llvm::enumerate(index)) {
    if (axis != laneAxis) {
      address.add(dim, strides[axis]);
      continue;
    }
    auto [run, lane] = domain.divide(dim, lanes);
    address.add(run, strides[axis]);
    address.add(lane, 1);
  }
  return address;
}

Index ascendc::reshape(const Index &index, ArrayRef<Size> from,
                       ArrayRef<Size> to, Domain &domain) {
  Linear flat;
  for (auto [dim, size] : llvm::zip_equal(index, from))
    flat = flat * size + dim;
  Index result(to.size());
  size_t first = llvm::find_if(to, [](const Size &size) { return size != 1; }) -
                 to.begin();
  for (size_t axis = to.size(); axis-- > first;)
    if (axis == first)
      result[axis] = flat;
    else
      std::tie(flat, result[axis]) = domain.divide(flat, to[axis]);
  return result;
}
