// Softmax and the normalisations. They compute in double, in origin order.

#include "Operands.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace tbe;
using namespace tbe::kernels;

static void softmax(std::vector<double> &values, AxisSplit split,
                    bool logarithm) {
  for (int64_t line = 0; line < split.lines(); ++line) {
    auto at = [&](int64_t i) -> double & { return values[split.at(line, i)]; };
    double largest = at(0), sum = 0;
    for (int64_t i = 1; i < split.size; ++i)
      largest = std::max(largest, at(i));
    for (int64_t i = 0; i < split.size; ++i) {
      double weight = std::exp(at(i) - largest);
      sum += weight;
      at(i) = logarithm ? at(i) - largest : weight;
    }
    double logSum = std::log(sum);
    for (int64_t i = 0; i < split.size; ++i)
      at(i) = logarithm ? at(i) - logSum : at(i) / sum;
  }
}

static absl::StatusOr<Kernel> buildSoftmax(const Call &call, bool logarithm) {
  const OperandInfo &x = call.input();
  const Ints &axes = call.get<Ints>("axes");
  TBE_REQUIRE(axes.size() == 1 && isFloat(x.dtype),
              "only one axis of floats is implemented");
  TBE_ASSIGN_OR_RETURN(size_t axis, normalizeAxis(axes[0], x.shape.size()));
  TBE_RETURN_IF_ERROR(call.expectOutput(x.shape));
  TBE_RETURN_IF_ERROR(call.expectSameLayout());
  return [&, axis, logarithm](const KernelBuffers &data) -> absl::Status {
    TBE_ASSIGN_OR_RETURN(std::vector<double> values,
                         loadOrigin<double>(x, data.inputs[0]));
    softmax(values, {x.shape, axis}, logarithm);
    return storeOrigin(call.output(), values.data(), data.outputs[0]);
  };
}

/// Checks y, and that the other inputs cover x's dims from `axis` on.
static absl::Status checkNorm(const Call &call, size_t axis) {
  const OperandInfo &x = call.input();
  TBE_REQUIRE(isFloat(x.dtype), "it does not take ", x.dtype);
  ShapeRef trailing = ShapeRef(x.shape).subspan(axis);
  for (size_t i = 1; i < call.numInputs(); ++i)
    TBE_REQUIRE(isFloat(call.input(i).dtype) &&
                    call.input(i).shape == trailing &&
                    isOriginFormat(call.input(i).layout.storage),
                "input ", i, " must be row-major floats of the shape ",
                stringifyShape(trailing));
  TBE_RETURN_IF_ERROR(call.expectOutput(x.shape));
  return call.expectSameLayout();
}

/// Checks an output that has one value for each group that is normalised.
static absl::Status checkStatistic(const Call &call, size_t index, size_t axis,
                                   DataType dtype) {
  Shape shape = call.input().shape;
  std::fill(shape.begin() + axis, shape.end(), 1);
  TBE_REQUIRE(isOriginFormat(call.output(index).layout.storage), "output ",
              index, " must be row-major");
  return call.expectOutput(index, shape, dtype);
}

static double meanSquare(absl::Span<const double> values, double centre) {
  double sum = 0;
  for (double value : values)
    sum += (value - centre) * (value - centre);
  return sum / static_cast<double>(values.size());
}

static absl::Status layerNorm(const Call &call, const KernelBuffers &data,
                              size_t size) {
  TBE_ASSIGN_OR_RETURN(std::vector<double> x,
                       loadOrigin<double>(call.input(), data.inputs[0]));
  std::vector<double> gamma = loadStored<double>(call.input(1), data.inputs[1]),
                      beta = loadStored<double>(call.input(2), data.inputs[2]);
  std::vector<double> mean(numElements(call.output(1).shape)), variance = mean;
  for (size_t row = 0; row < mean.size(); ++row) {
    absl::Span<double> values(x.data() + row * size, size);
    for (double value : values)
      mean[row] += value;
    mean[row] /= static_cast<double>(size);
    variance[row] = meanSquare(values, mean[row]);
    double deviation = std::sqrt(variance[row] + call.get<float>("epsilon"));
    for (double &value : values)
      value = (value - mean[row]) / deviation;
  }
  for (size_t i = 0; i < x.size(); ++i)
    x[i] = x[i] * gamma[i % gamma.size()] + beta[i % beta.size()];
  storeStored(call.output(1), mean, data.outputs[1]);
  storeStored(call.output(2), variance, data.outputs[2]);
  return storeOrigin(call.output(), x.data(), data.outputs[0]);
}

static absl::StatusOr<Kernel> buildLayerNorm(const Call &call) {
  ShapeRef shape = call.input().shape;
  TBE_ASSIGN_OR_RETURN(
      size_t axis,
      normalizeAxis(call.get<int64_t>("begin_norm_axis"), shape.size()));
  TBE_ASSIGN_OR_RETURN(
      size_t parameterAxis,
      normalizeAxis(call.get<int64_t>("begin_params_axis"), shape.size()));
  TBE_RETURN_IF_ERROR(checkNorm(call, parameterAxis));
  for (size_t index : {1, 2})
    TBE_RETURN_IF_ERROR(checkStatistic(call, index, axis, call.input().dtype));
  return [&call, size = numElements(shape.subspan(axis))](
             const KernelBuffers &data) { return layerNorm(call, data, size); };
}

static absl::StatusOr<Kernel> buildRmsNorm(const Call &call) {
  size_t rank = call.input().shape.size(), dims = call.input(1).shape.size();
  TBE_REQUIRE(dims <= rank, "gamma has more dims than x");
  TBE_RETURN_IF_ERROR(checkNorm(call, rank - dims));
  TBE_RETURN_IF_ERROR(checkStatistic(call, 1, rank - dims, DataType::Float32));
  return [&call](const KernelBuffers &data) {
    std::vector<double> x = loadStored<double>(call.input(), data.inputs[0]),
                        gamma =
                            loadStored<double>(call.input(1), data.inputs[1]);
    std::vector<double> rstd(numElements(call.output(1).shape));
    for (size_t row = 0; row < rstd.size(); ++row) {
      absl::Span<double> values(x.data() + row * gamma.size(), gamma.size());
      rstd[row] =
          1 / std::sqrt(meanSquare(values, 0) + call.get<float>("epsilon"));
      for (size_t i = 0; i < gamma.size(); ++i)
        values[i] *= rstd[row] * gamma[i];
    }
    storeStored(call.output(), x, data.outputs[0]);
    storeStored(call.output(1), rstd, data.outputs[1]);
    return absl::OkStatus();
  };
}

/// The outputs are y, the mean if it `centres`, 1 / deviation, and the sum.
static void addAndNormalize(const Call &call, const KernelBuffers &data,
                            bool centres) {
  size_t last = centres ? 3 : 2;
  std::vector<double> x = loadStored<double>(call.input(), data.inputs[0]),
                      other = loadStored<double>(call.input(1), data.inputs[1]),
                      gamma = loadStored<double>(call.input(2), data.inputs[2]),
                      beta = centres ? loadStored<double>(call.input(3),
                                                          data.inputs[3])
                                     : std::vector<double>(gamma.size());
  std::ranges::transform(x, other, x.begin(), std::plus());
  storeStored(call.output(last), x, data.outputs[last]);
  std::vector<double> mean(numElements(call.output(1).shape)), rstd = mean;
  for (size_t row = 0; row < mean.size(); ++row) {
    absl::Span<double> values(x.data() + row * gamma.size(), gamma.size());
    if (centres)
      mean[row] = std::reduce(values.begin(), values.end()) /
                  static_cast<double>(values.size());
    rstd[row] = 1 / std::sqrt(meanSquare(values, mean[row]) +
                              call.get<float>("epsilon"));
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = (values[i] - mean[row]) * rstd[row] * gamma[i] + beta[i];
  }
  storeStored(call.output(), x, data.outputs[0]);
  if (centres)
    storeStored(call.output(1), mean, data.outputs[1]);
  storeStored(call.output(last - 1), rstd, data.outputs[last - 1]);
}

static absl::StatusOr<Kernel> buildAddNorm(const Call &call) {
  const OperandInfo &x = call.input();
  size_t count = call.numInputs(), dims = call.input(2).shape.size();
  TBE_REQUIRE(isFloat(x.dtype) && dims <= x.shape.size(),
              "it needs floats, with no more dims in gamma than in x");
  for (size_t i = 1; i < count; ++i)
    TBE_REQUIRE(call.input(i).dtype == x.dtype &&
                    call.input(i).shape ==
                        ShapeRef(x.shape).last(i == 1 ? x.shape.size() : dims),
                "input ", i, " does not fit x");
  for (size_t i = 0; i < count; ++i)
    TBE_RETURN_IF_ERROR(i == 0 || i == count - 1
                            ? call.expectOutput(i, x.shape, x.dtype)
                            : checkStatistic(call, i, x.shape.size() - dims,
                                             DataType::Float32));
  return [&call, count](const KernelBuffers &data) {
    addAndNormalize(call, data, /*centres=*/count == 4);
    return absl::OkStatus();
  };
}

void kernels::addNormalizationKernels(Registry &registry) {
  for (size_t operands : {3, 4})
    registry.push_back({operands == 3 ? "AddRmsNorm" : "AddLayerNorm",
                        operands,
                        operands,
                        {{"epsilon", operands == 3 ? 1e-6F : 1e-5F}},
                        {},
                        buildAddNorm,
                        /*worksInPlace=*/false,
                        /*outputs=*/operands});
  for (bool logarithm : {false, true})
    registry.push_back(
        {logarithm ? "LogSoftmaxV2" : "SoftmaxV2",
         1,
         1,
         {{"axes", Ints{-1}}},
         {Format::NC1HWC0, Format::FRACTAL_NZ},
         [=](const Call &call) { return buildSoftmax(call, logarithm); }});
  registry.push_back({"LayerNorm",
                      3,
                      3,
                      {{"begin_norm_axis", int64_t{0}},
                       {"begin_params_axis", int64_t{0}},
                       {"epsilon", 1e-7F}},
                      {Format::FRACTAL_NZ},
                      buildLayerNorm,
                      /*worksInPlace=*/false,
                      /*outputs=*/3});
  registry.push_back({"RmsNorm",
                      2,
                      2,
                      {{"epsilon", 1e-6F}},
                      {},
                      buildRmsNorm,
                      /*worksInPlace=*/false,
                      /*outputs=*/2});
}
