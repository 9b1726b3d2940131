// Reductions, which work on the storage shape, and softmax.

#include "Operands.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace tbe;
using namespace tbe::kernels;

namespace {
enum class Reduction : uint8_t { Sum, Mean, Max, Min };
} // namespace

template <typename T>
static T identityOf(Reduction kind) {
  using Limits = std::numeric_limits<T>;
  if (kind == Reduction::Max)
    return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  if (kind == Reduction::Min)
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  return 0;
}

/// `kept` is the input's storage shape with the reduced dims set to 1.
template <typename T>
static void reduce(const Call &call, const KernelBuffers &data, Reduction kind,
                   const Shape &kept) {
  const Shape &shape = call.input().storageShape;
  std::vector<T> x = loadStored<T>(call.input(), data.inputs[0]);
  std::vector<T> y(numElements(kept), identityOf<T>(kind));
  Shape strides = broadcastStrides(kept, kept.size()), index(shape.size());
  for (T value : x) {
    T &total = y[std::inner_product(index.begin(), index.end(), strides.begin(),
                                    int64_t{0})];
    if (kind == Reduction::Sum || kind == Reduction::Mean)
      total += value;
    else if (std::isnan(value) ||
             (kind == Reduction::Max ? value > total : value < total))
      total = value;
    nextIndex(index, shape);
  }
  if (size_t count = x.size() / y.size();
      kind == Reduction::Mean && (count != 0 || std::is_floating_point_v<T>))
    for (T &total : y)
      total /= static_cast<T>(count);
  storeStored(call.output(), y, data.outputs[0]);
}

static absl::StatusOr<Kernel> buildReduce(const Call &call, Reduction kind,
                                          const Ints &axes) {
  const OperandInfo &x = call.input();
  TBE_REQUIRE(!axes.empty(), "the axes are empty");
  Shape shape = x.shape, kept = x.storageShape;
  constexpr int64_t kDropped = -1;
  bool staysBlocked = true;
  for (int64_t given : axes) {
    TBE_ASSIGN_OR_RETURN(size_t axis, normalizeAxis(given, shape.size()));
    TBE_ASSIGN_OR_RETURN(size_t stored, storageAxis(x, axis));
    TBE_REQUIRE(x.layout.storage != Format::FRACTAL_NZ ||
                    axis + 2 < shape.size(),
                "reducing the tiled dims of FRACTAL_NZ is not implemented");
    if (x.layout.storage == Format::NC1HWC0 && stored == 1) {
      kept.back() = 1;
      staysBlocked = false;
    }
    shape[axis] = call.get<bool>("keep_dims") ? 1 : kDropped;
    kept[stored] = 1;
  }
  shape.erase(std::ranges::remove(shape, kDropped).begin(), shape.end());
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));
  if (staysBlocked)
    TBE_RETURN_IF_ERROR(call.expectSameLayout());
  TBE_REQUIRE(numElements(kept) == numElements(call.output().storageShape),
              "the output is not stored as ", stringifyShape(kept));
  return [&call, kind, kept](const KernelBuffers &data) {
    (isFloat(call.input().dtype) ? reduce<double>
                                 : reduce<int64_t>)(call, data, kind, kept);
    return absl::OkStatus();
  };
}

static void softmax(std::vector<double> &values, AxisSplit split) {
  for (int64_t line = 0; line < split.outer * split.inner; ++line) {
    auto at = [&](int64_t i) -> double & {
      return values[(line / split.inner * split.size + i) * split.inner +
                    line % split.inner];
    };
    double largest = at(0), sum = 0;
    for (int64_t i = 1; i < split.size; ++i)
      largest = std::max(largest, at(i));
    for (int64_t i = 0; i < split.size; ++i)
      sum += at(i) = std::exp(at(i) - largest);
    for (int64_t i = 0; i < split.size; ++i)
      at(i) /= sum;
  }
}

static absl::StatusOr<Kernel> buildSoftmax(const Call &call) {
  const OperandInfo &x = call.input();
  const Ints &axes = call.get<Ints>("axes");
  TBE_REQUIRE(axes.size() == 1 && isFloat(x.dtype),
              "only one axis of floats is implemented");
  TBE_ASSIGN_OR_RETURN(size_t axis, normalizeAxis(axes[0], x.shape.size()));
  TBE_RETURN_IF_ERROR(call.expectOutput(x.shape));
  TBE_RETURN_IF_ERROR(call.expectSameLayout());
  return [&, axis](const KernelBuffers &data) -> absl::Status {
    TBE_ASSIGN_OR_RETURN(
        std::vector<double> values,
        toOriginOrder(x, loadStored<double>(x, data.inputs[0])));
    softmax(values, {x.shape, axis});
    return storeOrigin(call.output(), values, data.outputs[0]);
  };
}

/// Adds the form that takes its axes as an input, and its twin that takes them
/// as an attribute.
static void addReduce(Registry &registry, std::string_view type,
                      std::string_view twin, Reduction kind) {
  registry.push_back({type,
                      2,
                      2,
                      {{"keep_dims", false}},
                      {},
                      [=](const Call &call) -> absl::StatusOr<Kernel> {
                        TBE_ASSIGN_OR_RETURN(Ints axes, call.constantInts(1));
                        return buildReduce(call, kind, axes);
                      }});
  registry.push_back({twin,
                      1,
                      1,
                      {{"axes", Ints{}, true}, {"keep_dims", false}},
                      {Format::NC1HWC0, Format::FRACTAL_NZ},
                      [=](const Call &call) {
                        return buildReduce(call, kind, call.get<Ints>("axes"));
                      }});
}

void kernels::addReductionKernels(Registry &registry) {
  addReduce(registry, "ReduceSum", "ReduceSumD", Reduction::Sum);
  addReduce(registry, "ReduceMean", "ReduceMeanD", Reduction::Mean);
  addReduce(registry, "ReduceMax", "ReduceMaxD", Reduction::Max);
  addReduce(registry, "ReduceMin", "ReduceMinD", Reduction::Min);
  registry.push_back({"SoftmaxV2",
                      1,
                      1,
                      {{"axes", Ints{-1}}},
                      {Format::NC1HWC0, Format::FRACTAL_NZ},
                      buildSoftmax});
}
