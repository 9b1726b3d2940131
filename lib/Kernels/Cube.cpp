#include "Cube.h"

#include "oneapi/dnnl/dnnl.hpp"

#include <algorithm>
#include <cmath>

using namespace tbe;
using namespace tbe::kernels;

namespace {
/// An operand in origin order, and what its padding held.
template <typename T>
struct Factor {
  std::vector<T> values;
  bool paddingIsFinite = true;
  bool paddingIsZero = true;
};
} // namespace

template <typename T>
static absl::StatusOr<Factor<T>> loadFactor(const OperandInfo &info,
                                            const std::byte *data) {
  std::vector<T> stored = loadStored<T>(info, data);
  Factor<T> factor;
  TBE_ASSIGN_OR_RETURN(factor.values, toOriginOrder(info, stored));
  auto onlyOutsidePadding = [&](auto predicate) {
    return stored.size() == factor.values.size() ||
           std::ranges::count_if(stored, predicate) ==
               std::ranges::count_if(factor.values, predicate);
  };
  factor.paddingIsFinite =
      onlyOutsidePadding([](T x) { return !std::isfinite(x); });
  factor.paddingIsZero = onlyOutsidePadding([](T x) { return x != 0; });
  return factor;
}

/// The cube multiplies padding by padding, so a product that is not zero spoils
/// the result.
template <typename T>
static absl::Status run(const Call &call, const KernelBuffers &data,
                        size_t first, size_t biasAxis,
                        const std::function<void(AnyProduct)> &multiply) {
  TBE_ASSIGN_OR_RETURN(Factor<T> a,
                       loadFactor<T>(call.input(first), data.inputs[first]));
  TBE_ASSIGN_OR_RETURN(Factor<T> b, loadFactor<T>(call.input(first + 1),
                                                  data.inputs[first + 1]));
  std::vector<T> result(numElements(call.output().shape));
  if (!(a.paddingIsZero && b.paddingIsFinite) &&
      !(b.paddingIsZero && a.paddingIsFinite)) {
    using Limits = std::numeric_limits<T>;
    std::ranges::fill(result, Limits::has_quiet_NaN ? Limits::quiet_NaN()
                                                    : Limits::max() / 2);
  } else if (!a.values.empty() && !b.values.empty()) {
    try {
      multiply(Product<T>{a.values.data(), b.values.data(), result.data()});
    } catch (const dnnl::error &error) {
      return invalid("oneDNN: ", error.what());
    }
  }
  if (const OperandInfo *info = call.optionalInput(first + 2)) {
    std::vector<T> bias = loadStored<T>(*info, data.inputs[first + 2]);
    AxisSplit split(call.output().shape, biasAxis);
    for (int64_t row = 0; row < split.outer * split.size; ++row)
      for (int64_t i = 0; i < split.inner; ++i)
        result[row * split.inner + i] += bias[row % split.size];
  }
  return storeOrigin(call.output(), result, data.outputs[0]);
}

absl::Status kernels::runCube(const Call &call, const KernelBuffers &data,
                              size_t first, size_t biasAxis,
                              const std::function<void(AnyProduct)> &multiply) {
  DataType dtype = call.input(first).dtype;
  bool wide = bitWidth(dtype) == 64;
  auto *typed = isFloat(dtype) ? (wide ? run<double> : run<float>)
                               : (wide ? run<uint64_t> : run<uint32_t>);
  return typed(call, data, first, biasAxis, multiply);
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
  DataType sum = quantized ? DataType::Int32 : dtype;
  if (const OperandInfo *bias = call.optionalInput(first + 2)) {
    TBE_REQUIRE(bias->storageShape == Shape{result[biasAxis]},
                "the bias must have the shape ", result[biasAxis]);
    TBE_REQUIRE(isFloat(sum) ? isFloat(bias->dtype) : bias->dtype == sum,
                "a bias of ", bias->dtype, " cannot be added to ", sum);
  }
  return call.expectOutput(0, result, sum);
}

template <typename T>
void Gemm::operator()(const T *a, const T *b, T *y) const {
  if constexpr (std::is_same_v<T, float>) {
    dnnl::error::wrap_c_api(
        dnnl_sgemm(transposeA ? 'T' : 'N', transposeB ? 'T' : 'N', m, n, k, 1,
                   a, transposeA ? m : k, b, transposeB ? k : n, 0, y, n),
        "could not multiply");
  } else {
    // oneDNN has no double product, and its int8 one saturates on some CPUs.
    std::vector<T> rows;
    if (transposeB) {
      rows.resize(k * n);
      for (int64_t i = 0; i < k * n; ++i)
        rows[i] = b[i % n * k + i / n];
      b = rows.data();
    }
    std::fill_n(y, m * n, 0);
    for (int64_t row = 0; row < m; ++row) {
      for (int64_t inner = 0; inner < k; ++inner) {
        T factor = a[transposeA ? inner * m + row : row * k + inner];
        std::transform(b + inner * n, b + (inner + 1) * n, y + row * n,
                       y + row * n,
                       [=](T x, T sum) { return sum + factor * x; });
      }
    }
  }
}

template void Gemm::operator()(const float *, const float *, float *) const;
template void Gemm::operator()(const double *, const double *, double *) const;
template void Gemm::operator()(const uint32_t *, const uint32_t *,
                               uint32_t *) const;
template void Gemm::operator()(const uint64_t *, const uint64_t *,
                               uint64_t *) const;
