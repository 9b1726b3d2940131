// Kernels that find the largest or smallest elements along an axis.

#include "Operands.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace tbe;
using namespace tbe::kernels;

/// The positions of the first `k` elements of each line, laid out like x with
/// `k` as the size of the axis. NaN counts as the largest value or, without
/// `nanIsLargest`, as the smallest.
template <typename T>
static Ints rankLines(const std::vector<T> &x, AxisSplit split, int64_t k,
                      bool largest, bool nanIsLargest) {
  auto less = [=](T a, T b) {
    if (std::isnan(a) == std::isnan(b))
      return a < b;
    return std::isnan(b) == nanIsLargest;
  };
  AxisSplit kept = split;
  kept.size = k;
  Ints positions(split.lines() * k), order(split.size);
  for (int64_t line = 0; line < split.lines(); ++line) {
    const T *first = x.data() + split.at(line, 0);
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + k, order.end(),
                      [&](int64_t i, int64_t j) {
                        T a = first[i * split.inner],
                          b = first[j * split.inner];
                        if (largest)
                          std::swap(a, b);
                        return less(a, b) || (!less(b, a) && i < j);
                      });
    for (int64_t i = 0; i < k; ++i)
      positions[kept.at(line, i)] = order[i];
  }
  return positions;
}

static Ints rankInput(const Call &call, const KernelBuffers &data, size_t axis,
                      int64_t k, bool largest, bool nanIsLargest) {
  const OperandInfo &x = call.input();
  return withWideType(x.dtype, [&]<typename T>(T) {
    return rankLines(loadStored<T>(x, data.inputs[0]), {x.shape, axis}, k,
                     largest, nanIsLargest);
  });
}

static absl::StatusOr<Kernel> buildArg(const Call &call, bool largest) {
  Shape shape = call.input().shape;
  TBE_ASSIGN_OR_RETURN(int64_t given, call.constantInt(1));
  TBE_ASSIGN_OR_RETURN(size_t axis, normalizeAxis(given, shape.size()));
  bool hasCandidates = shape[axis] > 0;
  shape.erase(shape.begin() + axis);
  TBE_REQUIRE(hasCandidates || numElements(shape) == 0, "axis ", given,
              " has no elements");
  TBE_RETURN_IF_ERROR(call.expectOutput(0, shape, DataType::Int64));
  return [&call, axis, largest](const KernelBuffers &data) {
    // A NaN wins either way, as it does in ReduceMax and ReduceMin.
    storeStored(
        call.output(),
        rankInput(call, data, axis, 1, largest, /*nanIsLargest=*/largest),
        data.outputs[0]);
    return absl::OkStatus();
  };
}

static absl::StatusOr<Kernel> buildTopK(const Call &call) {
  const OperandInfo &x = call.input();
  TBE_ASSIGN_OR_RETURN(int64_t k, call.constantInt(1));
  TBE_ASSIGN_OR_RETURN(size_t axis,
                       normalizeAxis(call.get<int64_t>("dim"), x.shape.size()));
  TBE_REQUIRE(k >= 0 && k <= x.shape[axis], "k is ", k, ", but the dim has ",
              x.shape[axis], " elements");
  Shape shape = x.shape;
  shape[axis] = k;
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));
  TBE_RETURN_IF_ERROR(call.expectOutput(1, shape, DataType::Int32));
  return [&, axis, k](const KernelBuffers &data) {
    Ints positions = rankInput(call, data, axis, k, call.get<bool>("largest"),
                               /*nanIsLargest=*/true);
    AxisSplit from(x.shape, axis), to(call.output().shape, axis);
    int64_t width = byteWidth(x.dtype);
    for (int64_t line = 0; line < to.lines(); ++line)
      for (int64_t i = 0; i < k; ++i)
        std::copy_n(data.inputs[0] +
                        from.at(line, positions[to.at(line, i)]) * width,
                    width, data.outputs[0] + to.at(line, i) * width);
    storeStored(call.output(1), positions, data.outputs[1]);
    return absl::OkStatus();
  };
}

void kernels::addOrderingKernels(Registry &registry) {
  for (bool largest : {true, false})
    registry.push_back(
        {largest ? "ArgMaxV2" : "ArgMin", 2, 2, {}, {}, [=](const Call &call) {
           return buildArg(call, largest);
         }});
  registry.push_back(
      {"TopKV2",
       2,
       2,
       {{"sorted", true}, {"dim", int64_t{-1}}, {"largest", true}},
       {},
       buildTopK,
       /*worksInPlace=*/false,
       /*outputs=*/2});
}
