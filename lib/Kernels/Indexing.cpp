// Kernels that make indices, or address single elements by them.

#include "Arithmetic.h"
#include "Operands.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::kernels;

namespace {
/// In the order of `kCombinerNames`.
enum class Combiner : uint8_t { None, Add, Mul };
constexpr std::string_view kCombinerNames[] = {"none", "add", "mul"};
} // namespace

static absl::StatusOr<Kernel> buildBroadcastTo(const Call &call) {
  const OperandInfo &x = call.input(), &y = call.output();
  TBE_ASSIGN_OR_RETURN(Ints shape, call.constantInts(1));
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));
  TBE_ASSIGN_OR_RETURN(Shape common, broadcastShapes(x.shape, shape));
  TBE_REQUIRE(common == y.shape, stringifyShape(x.shape),
              " does not broadcast to ", stringifyShape(shape));
  return [&](const KernelBuffers &data) {
    broadcastBytes(x.shape, y.shape, byteWidth(x.dtype), data.inputs[0],
                   data.outputs[0]);
    return absl::OkStatus();
  };
}

static absl::StatusOr<Kernel> buildRange(const Call &call) {
  const OperandInfo &y = call.output();
  TBE_ASSIGN_OR_RETURN(int64_t start, call.constantInt(0));
  TBE_ASSIGN_OR_RETURN(int64_t limit, call.constantInt(1));
  TBE_ASSIGN_OR_RETURN(int64_t delta, call.constantInt(2));
  TBE_REQUIRE(delta != 0, "delta is zero");
  TBE_REQUIRE(!isFloat(y.dtype), "only integers are implemented");
  auto [low, high] =
      delta > 0 ? std::pair{start, limit} : std::pair{limit, start};
  uint64_t step = delta > 0 ? wrapping(delta) : -wrapping(delta);
  uint64_t count =
      low < high ? (wrapping(high) - wrapping(low) - 1) / step + 1 : 0;
  TBE_RETURN_IF_ERROR(
      call.expectOutput(0, {static_cast<int64_t>(count)}, y.dtype));
  return [&y, start, delta, count](const KernelBuffers &data) {
    std::vector<uint64_t> values(count);
    for (uint64_t i = 0; i < count; ++i)
      values[i] = wrapping(start) + i * wrapping(delta);
    storeStored(y, values, data.outputs[0]);
    return absl::OkStatus();
  };
}

/// Checks that input 1 can index input 0, and gives the axis that it indexes.
static absl::StatusOr<size_t> indexedAxis(const Call &call, int64_t given) {
  const Shape &x = call.input().shape, &index = call.input(1).shape;
  TBE_ASSIGN_OR_RETURN(size_t axis, normalizeAxis(given, x.size()));
  TBE_REQUIRE(kindOf(call.input(1).dtype) == DataTypeKind::Signed &&
                  index.size() == x.size(),
              "the indices must be signed integers of rank ", x.size());
  for (size_t i = 0; i < x.size(); ++i)
    TBE_REQUIRE(i == axis || index[i] <= x[i], "the indices, ",
                stringifyShape(index), ", exceed ", stringifyShape(x),
                " on dim ", i);
  return axis;
}

/// For each index, the offset in input 0 of the element that it names.
static absl::StatusOr<Ints> locate(std::string_view type, const Call &call,
                                   const KernelBuffers &data, size_t axis) {
  const Shape &shape = call.input().shape;
  Ints offsets = loadStored<int64_t>(call.input(1), data.inputs[1]);
  Shape strides = rowMajorStrides(shape), position(shape.size());
  for (int64_t &offset : offsets) {
    int64_t index = offset, size = shape[axis];
    TBE_REQUIRE(index >= -size && index < size, type, ": index ", index,
                " is outside a dim of ", size);
    index += index < 0 ? size : 0;
    offset = 0;
    for (size_t i = 0; i < shape.size(); ++i)
      offset += (i == axis ? index : position[i]) * strides[i];
    nextIndex(position, call.input(1).shape);
  }
  return offsets;
}

static absl::StatusOr<Kernel> buildGatherElements(const Call &call) {
  TBE_ASSIGN_OR_RETURN(size_t axis,
                       indexedAxis(call, call.get<int64_t>("dim")));
  TBE_RETURN_IF_ERROR(call.expectOutput(call.input(1).shape));
  return [&call, axis](const KernelBuffers &data) -> absl::Status {
    TBE_ASSIGN_OR_RETURN(Ints offsets,
                         locate("GatherElements", call, data, axis));
    int64_t width = byteWidth(call.input().dtype);
    std::byte *out = data.outputs[0];
    for (int64_t offset : offsets)
      out = std::copy_n(data.inputs[0] + offset * width, width, out);
    return absl::OkStatus();
  };
}

template <typename T>
static T combine(Combiner combiner, T old, T update) {
  switch (combiner) {
  case Combiner::Add:
    return wrapping(old) + wrapping(update);
  case Combiner::Mul:
    return wrapping(old) * wrapping(update);
  case Combiner::None:
    break;
  }
  return update;
}

static absl::StatusOr<Kernel> buildScatterElements(const Call &call) {
  const OperandInfo &x = call.input(), &updates = call.input(2);
  TBE_ASSIGN_OR_RETURN(size_t axis,
                       indexedAxis(call, call.get<int64_t>("axis")));
  TBE_REQUIRE(updates.dtype == x.dtype && updates.shape == call.input(1).shape,
              "the updates need the data's type and the indices' shape");
  TBE_RETURN_IF_ERROR(call.expectOutput(x.shape));
  std::string_view name = call.get<std::string>("reduction");
  const auto *found = std::ranges::find(kCombinerNames, name);
  TBE_REQUIRE(found != std::end(kCombinerNames), "reduction is '", name,
              "'; use none, add or mul");
  auto combiner = static_cast<Combiner>(found - kCombinerNames);
  return [&, axis, combiner](const KernelBuffers &data) -> absl::Status {
    TBE_ASSIGN_OR_RETURN(Ints offsets,
                         locate("ScatterElements", call, data, axis));
    withWideType(x.dtype, [&]<typename T>(T) {
      std::vector<T> y = loadStored<T>(x, data.inputs[0]),
                     values = loadStored<T>(updates, data.inputs[2]);
      for (size_t i = 0; i < offsets.size(); ++i)
        y[offsets[i]] = combine(combiner, y[offsets[i]], values[i]);
      storeStored(call.output(), y, data.outputs[0]);
    });
    return absl::OkStatus();
  };
}

void kernels::addIndexingKernels(Registry &registry) {
  registry.push_back({"BroadcastTo", 2, 2, {}, {}, buildBroadcastTo});
  registry.push_back({"Range", 3, 3, {}, {}, buildRange});
  registry.push_back(
      {"GatherElements", 2, 2, {{"dim", int64_t{0}}}, {}, buildGatherElements});
  registry.push_back({"ScatterElements",
                      3,
                      3,
                      {{"axis", int64_t{0}}, {"reduction", "none"}},
                      {},
                      buildScatterElements});
}
