// Reductions, which work on the storage shape, and running sums.

#include "Arithmetic.h"
#include "Operands.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace tbe;
using namespace tbe::kernels;

namespace {
enum class Reduction : uint8_t { Sum, Mean, Prod, Max, Min };
} // namespace

template <typename T>
static T identityOf(Reduction kind, DataType dtype) {
  if (kind != Reduction::Max && kind != Reduction::Min)
    return kind == Reduction::Prod ? 1 : 0;
  if constexpr (std::is_floating_point_v<T>) {
    return kind == Reduction::Max ? -INFINITY : INFINITY;
  } else {
    bool isSigned = kindOf(dtype) == DataTypeKind::Signed;
    uint64_t highest = UINT64_MAX >> (64 - bitWidth(dtype) + isSigned);
    return kind == Reduction::Min ? highest : isSigned ? ~highest : 0;
  }
}

/// `kept` is the input's storage shape with the reduced dims set to 1.
template <typename T>
static void reduce(const Call &call, const KernelBuffers &data, Reduction kind,
                   const Shape &kept) {
  const Shape &shape = call.input().storageShape;
  std::vector<T> x = loadStored<T>(call.input(), data.inputs[0]);
  std::vector<T> y(numElements(kept), identityOf<T>(kind, call.input().dtype));
  // The last dims that are all reduced make one run.
  size_t outer = kept.size();
  while (outer != 0 && kept[outer - 1] == 1)
    --outer;
  int64_t run = numElements(ShapeRef(shape).subspan(outer));
  Shape strides = broadcastStrides(kept, kept.size()), index(outer);
  auto fold = [&](auto combine) {
    for (auto first = x.begin(); first != x.end(); first += run) {
      T &total = y[std::inner_product(index.begin(), index.end(),
                                      strides.begin(), int64_t{0})];
      total = std::accumulate(first, first + run, total, combine);
      nextIndex(index, ShapeRef(shape).first(outer));
    }
  };
  if (kind == Reduction::Max)
    fold([](T a, T b) { return larger(a, b); });
  else if (kind == Reduction::Min)
    fold([](T a, T b) { return smaller(a, b); });
  else if (kind == Reduction::Prod)
    fold([](T a, T b) -> T { return wrapping(a) * wrapping(b); });
  else
    fold([](T a, T b) -> T { return wrapping(a) + wrapping(b); });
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
    withWideType(call.input().dtype,
                 [&]<typename T>(T) { reduce<T>(call, data, kind, kept); });
    return absl::OkStatus();
  };
}

template <typename T>
static void accumulate(const Call &call, const KernelBuffers &data,
                       AxisSplit split) {
  bool exclusive = call.get<bool>("exclusive"),
       reverse = call.get<bool>("reverse");
  std::vector<T> values = loadStored<T>(call.input(), data.inputs[0]);
  for (int64_t line = 0; line < split.lines(); ++line) {
    T total = 0;
    for (int64_t i = 0; i < split.size; ++i) {
      T &value = values[split.at(line, reverse ? split.size - 1 - i : i)];
      T before = total;
      total += value;
      value = exclusive ? before : total;
    }
  }
  storeStored(call.output(), values, data.outputs[0]);
}

static absl::StatusOr<Kernel> buildCumsum(const Call &call) {
  const OperandInfo &x = call.input();
  TBE_ASSIGN_OR_RETURN(int64_t given, call.constantInt(1));
  TBE_ASSIGN_OR_RETURN(size_t axis, normalizeAxis(given, x.shape.size()));
  TBE_RETURN_IF_ERROR(call.expectOutput(x.shape));
  return [&, axis](const KernelBuffers &data) {
    (isFloat(x.dtype) ? accumulate<double>
                      : accumulate<uint64_t>)(call, data, {x.shape, axis});
    return absl::OkStatus();
  };
}

static Prototype reduceByInput(std::string_view type, Reduction kind) {
  return {type,
          2,
          2,
          {{"keep_dims", false}},
          {},
          [=](const Call &call) -> absl::StatusOr<Kernel> {
            TBE_ASSIGN_OR_RETURN(Ints axes, call.constantInts(1));
            return buildReduce(call, kind, axes);
          }};
}

/// Adds the form that takes its axes as an input, and its twin that takes them
/// as an attribute.
static void addReduce(Registry &registry, std::string_view type,
                      std::string_view twin, Reduction kind) {
  registry.push_back(reduceByInput(type, kind));
  std::vector<AttributeSpec> attributes = {{"axes", Ints{}, true},
                                           {"keep_dims", false}};
  if (kind == Reduction::Mean)
    attributes.push_back({"noop_with_empty_axes", false});
  registry.push_back({twin,
                      1,
                      1,
                      attributes,
                      {Format::NC1HWC0, Format::FRACTAL_NZ},
                      [=](const Call &call) -> absl::StatusOr<Kernel> {
                        TBE_REQUIRE(
                            kind != Reduction::Mean ||
                                !call.get<bool>("noop_with_empty_axes") ||
                                !call.get<Ints>("axes").empty(),
                            "noop_with_empty_axes is not implemented");
                        return buildReduce(call, kind, call.get<Ints>("axes"));
                      }});
}

void kernels::addReductionKernels(Registry &registry) {
  addReduce(registry, "ReduceSum", "ReduceSumD", Reduction::Sum);
  addReduce(registry, "ReduceMean", "ReduceMeanD", Reduction::Mean);
  addReduce(registry, "ReduceMax", "ReduceMaxD", Reduction::Max);
  addReduce(registry, "ReduceMin", "ReduceMinD", Reduction::Min);
  registry.push_back(reduceByInput("ReduceProd", Reduction::Prod));
  registry.push_back({"Cumsum",
                      2,
                      2,
                      {{"exclusive", false}, {"reverse", false}},
                      {},
                      buildCumsum});
}
