#include "Cube.h"

#include "oneapi/dnnl/dnnl.hpp"

#include <algorithm>
#include <cmath>
#include <span>

using namespace tbe;
using namespace tbe::kernels;

namespace {
enum class Padding : uint8_t { Zero, Finite, Junk };
} // namespace

/// What is stored at `data` besides `values`, the elements.
template <typename T>
static Padding paddingOf(const OperandInfo &info, const std::byte *data,
                         const T *values) {
  int64_t count = numElements(info.shape);
  if (count == numElements(info.storageShape))
    return Padding::Zero;
  std::vector<T> stored = loadStored<T>(info, data);
  auto onlyOutsidePadding = [&](auto predicate) {
    return std::ranges::count_if(stored, predicate) ==
           std::count_if(values, values + count, predicate);
  };
  if (onlyOutsidePadding([](T x) { return x != 0; }))
    return Padding::Zero;
  return onlyOutsidePadding([](T x) { return !std::isfinite(x); })
             ? Padding::Finite
             : Padding::Junk;
}

template <typename T>
static void addBias(const std::vector<T> &bias, AxisSplit split, T *result) {
  parallelFor(split.outer * split.size, split.lines() * split.size * sizeof(T),
              [&](int64_t begin, int64_t end) {
                for (int64_t row = begin; row < end; ++row) {
                  T term = bias[row % split.size];
                  for (T &sum :
                       std::span(result + row * split.inner, split.inner))
                    sum += term;
                }
              });
}

/// The cube multiplies padding by padding, so a product that is not zero spoils
/// the result.
template <typename T>
static absl::Status
run(const Call &call, const KernelBuffers &data, size_t first, size_t biasAxis,
    const std::function<void(AnyProduct)> &multiply, bool unpacksRight) {
  const OperandInfo &left = call.input(first), &right = call.input(first + 1);
  int64_t count = numElements(call.output().shape);
  Scratch<T> a(numElements(left.shape)),
      b(unpacksRight ? numElements(right.shape) : 0), y(count);
  TBE_RETURN_IF_ERROR(loadOrigin(left, data.inputs[first], a.data()));
  if (unpacksRight)
    TBE_RETURN_IF_ERROR(loadOrigin(right, data.inputs[first + 1], b.data()));
  auto [better, worse] = std::pair<Padding, Padding>(
      std::minmax(paddingOf(left, data.inputs[first], a.data()),
                  paddingOf(right, data.inputs[first + 1], b.data())));
  if (better != Padding::Zero || worse == Padding::Junk) {
    using Limits = std::numeric_limits<T>;
    std::fill_n(y.data(), count,
                Limits::has_quiet_NaN ? Limits::quiet_NaN()
                                      : Limits::max() / 2);
  } else if (numElements(left.shape) == 0 || numElements(right.shape) == 0) {
    std::fill_n(y.data(), count, 0);
  } else {
    try {
      multiply(Product<T>{a.data(), b.data(), y.data()});
    } catch (const dnnl::error &error) {
      return invalid("oneDNN: ", error.what());
    }
  }
  if (const OperandInfo *info = call.optionalInput(first + 2))
    addBias(loadStored<T>(*info, data.inputs[first + 2]),
            {call.output().shape, biasAxis}, y.data());
  return storeOrigin(call.output(), y.data(), data.outputs[0]);
}

absl::Status kernels::runCube(const Call &call, const KernelBuffers &data,
                              size_t first, size_t biasAxis,
                              const std::function<void(AnyProduct)> &multiply,
                              bool unpacksRight) {
  DataType dtype = call.input(first).dtype;
  bool wide = bitWidth(dtype) == 64;
  auto *typed = isFloat(dtype) ? (wide ? run<double> : run<float>)
                               : (wide ? run<uint64_t> : run<uint32_t>);
  return typed(call, data, first, biasAxis, multiply, unpacksRight);
}

absl::Status kernels::checkCubeOperands(const Call &call, size_t first,
                                        ShapeRef result, size_t biasAxis) {
  DataType dtype = call.input(first).dtype, other = call.input(first + 1).dtype;
  bool quantized = dtype == DataType::Int8;
  TBE_REQUIRE(other == dtype &&
                  (isFloat(dtype) || quantized || bitWidth(dtype) >= 32),
              "it does not multiply ", dtype, " by ", other);
  int64_t offset = call.get<int64_t>("offset_x");
  TBE_REQUIRE(!call.optionalInput(first + 3), "offset_w is not implemented");
  TBE_REQUIRE(offset == 0 ||
                  (quantized && offset >= INT8_MIN && offset <= INT8_MAX),
              "offset_x is for int8, and must fit it");
  bool widens =
      dtype == DataType::Float16 && call.output().dtype == DataType::Float32;
  DataType sum = quantized ? DataType::Int32
                 : widens  ? DataType::Float32
                           : dtype;
  if (const OperandInfo *bias = call.optionalInput(first + 2)) {
    TBE_REQUIRE(bias->storageShape == Shape{result[biasAxis]},
                "the bias must have the shape ", result[biasAxis]);
    TBE_REQUIRE(isFloat(sum) ? isFloat(bias->dtype) : bias->dtype == sum,
                "a bias of ", bias->dtype, " cannot be added to ", sum);
  }
  return call.expectOutput(0, result, sum);
}
