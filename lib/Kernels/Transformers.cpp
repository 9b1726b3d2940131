// The fused layers of transformers, other than attention.

#include "Gemm.h"
#include "Operands.h"

#include <cmath>

using namespace tbe;
using namespace tbe::kernels;

static absl::StatusOr<Kernel> buildRotary(const Call &call) {
  const OperandInfo &x = call.input(), &cos = call.input(1),
                    &sin = call.input(2);
  int64_t mode = call.get<int64_t>("mode");
  TBE_REQUIRE(mode == 0 || mode == 1, "only the modes 0 and 1 are implemented");
  TBE_ASSIGN_OR_RETURN(Shape common, broadcastShapes(x.shape, cos.shape));
  TBE_REQUIRE(
      isFloat(x.dtype) && cos.dtype == x.dtype && sin.dtype == x.dtype &&
          x.shape.size() == 4 && cos.shape.size() == 4 && common == x.shape &&
          sin.shape == cos.shape && cos.shape[3] == x.shape[3] &&
          x.shape[3] % 2 == 0,
      "it needs floats of rank 4, with an angle for each of an even number");
  TBE_RETURN_IF_ERROR(call.expectOutput(x.shape));
  return [&, mode](const KernelBuffers &data) {
    std::vector<double> values = loadStored<double>(x, data.inputs[0]),
                        cosines = loadStored<double>(cos, data.inputs[1]),
                        sines = loadStored<double>(sin, data.inputs[2]);
    Shape strides = broadcastStrides(cos.shape, 4), index(3);
    int64_t half = x.shape[3] / 2, step = mode == 0 ? 1 : 2,
            apart = mode == 0 ? half : 1;
    double *row = values.data();
    do {
      int64_t at =
          index[0] * strides[0] + index[1] * strides[1] + index[2] * strides[2];
      for (int64_t i = 0; i < half * step; i += step) {
        int64_t j = i + apart;
        double a = row[i], b = row[j];
        row[i] = a * cosines[at + i] - b * sines[at + i];
        row[j] = b * cosines[at + j] + a * sines[at + j];
      }
      row += 2 * half;
    } while (nextIndex(index, ShapeRef(x.shape).first(3)));
    storeStored(call.output(), values, data.outputs[0]);
    return absl::OkStatus();
  };
}

static absl::StatusOr<Kernel> buildSwiGlu(const Call &call) {
  Shape shape = call.input().shape;
  TBE_REQUIRE(isFloat(call.input().dtype) && !shape.empty() &&
                  shape.back() % 2 == 0,
              "it needs floats with an even last dim");
  shape.back() /= 2;
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));
  return [&call, half = shape.back()](const KernelBuffers &data) {
    std::vector<double> x = loadStored<double>(call.input(), data.inputs[0]),
                        y(x.size() / 2);
    for (int64_t i = 0; i < std::ssize(y); ++i) {
      const double *gate = &x[i + i / half * half];
      y[i] = *gate / (1 + std::exp(-*gate)) * gate[half];
    }
    storeStored(call.output(), y, data.outputs[0]);
    return absl::OkStatus();
  };
}

static absl::StatusOr<Kernel> buildUpdate(const Call &call) {
  const OperandInfo &x = call.input(), &starts = call.input(1),
                    &updates = call.input(2);
  TBE_ASSIGN_OR_RETURN(
      size_t axis, normalizeAxis(call.get<int64_t>("axis"), x.shape.size()));
  TBE_REQUIRE(call.get<std::string>("reduce") == "update" && axis != 0,
              "it only updates, and not along axis 0");
  Shape whole = updates.shape;
  whole.resize(x.shape.size());
  whole[axis] = std::max(whole[axis], x.shape[axis]);
  TBE_REQUIRE(updates.dtype == x.dtype &&
                  updates.shape.size() == whole.size() && whole == x.shape,
              "the updates must be a run of the data along axis ", axis);
  TBE_REQUIRE(kindOf(starts.dtype) == DataTypeKind::Signed &&
                  starts.shape == Shape{x.shape[0]},
              "it needs one integer for each batch");
  TBE_RETURN_IF_ERROR(call.expectOutput(x.shape));
  return [&, axis](const KernelBuffers &data) -> absl::Status {
    if (data.outputs[0] != data.inputs[0])
      std::copy_n(data.inputs[0], x.bytes(), data.outputs[0]);
    Ints firsts = loadStored<int64_t>(starts, data.inputs[1]);
    AxisSplit split(x.shape, axis);
    int64_t run = updates.shape[axis], row = split.inner * byteWidth(x.dtype);
    for (int64_t outer = 0; outer < split.outer; ++outer) {
      int64_t first = firsts[outer / (split.outer / x.shape[0])];
      TBE_REQUIRE(first >= 0 && first <= split.size - run, "Scatter: ", run,
                  " entries from ", first, " are outside a dim of ",
                  split.size);
      std::copy_n(data.inputs[2] + outer * run * row, run * row,
                  data.outputs[0] + (outer * split.size + first) * row);
    }
    return absl::OkStatus();
  };
}

/// Rows `first` and on of the weight, as the cube gets them: in x's type.
static void expandRows(const Call &call, const KernelBuffers &data,
                       int64_t first, int64_t count, float *rows) {
  DataType dtype = call.input().dtype;
  int64_t depth = call.input().shape.back(), bytes = call.input(1).shape[1],
          groups = call.input(2).shape[1],
          group = call.get<int64_t>("antiquant_group_size"),
          width = byteWidth(dtype);
  std::vector<float> scales(count * groups), offsets = scales;
  castElements(dtype, data.inputs[2] + first * groups * width,
               DataType::Float32, scales.data(), count * groups);
  if (call.optionalInput(3))
    castElements(dtype, data.inputs[3] + first * groups * width,
                 DataType::Float32, offsets.data(), count * groups);
  for (int64_t row = 0; row < count; ++row) {
    const auto *packed = reinterpret_cast<const int8_t *>(data.inputs[1]) +
                         (first + row) * bytes;
    float *values = rows + row * depth;
    if (bytes == depth)
      std::copy_n(packed, depth, values);
    else
      for (int64_t i = 0; i < bytes; ++i) {
        values[2 * i] = static_cast<float>(((packed[i] & 15) ^ 8) - 8);
        values[2 * i + 1] = static_cast<float>(packed[i] >> 4);
      }
    for (int64_t part = 0; part < groups; ++part)
      for (int64_t i = part * group; i < std::min(depth, (part + 1) * group);
           ++i)
        values[i] = (values[i] + offsets[row * groups + part]) *
                    scales[row * groups + part];
  }
  Scratch narrow(count * depth * width);
  castElements(DataType::Float32, rows, dtype, narrow.data(), count * depth);
  castElements(dtype, narrow.data(), DataType::Float32, rows, count * depth);
}

static void multiplyQuantized(const Call &call, const KernelBuffers &data) {
  constexpr int64_t kBand = 64;
  int64_t depth = call.input().shape.back(), columns = call.input(1).shape[0];
  std::vector<float> x = loadStored<float>(call.input(), data.inputs[0]),
                     y(numElements(call.output().shape));
  Gemm whole{std::ssize(y) / columns, columns, depth, false, true};
  parallelFor((columns + kBand - 1) / kBand, whole.cost(),
              [&](int64_t begin, int64_t end) {
                Scratch<float> band(kBand * depth);
                for (int64_t first = begin * kBand; first < end * kBand;
                     first += kBand) {
                  Gemm part = whole;
                  part.n = std::min(kBand, columns - first);
                  expandRows(call, data, first, part.n, band.data());
                  part(x.data(), band.data(), y.data() + first);
                }
              });
  if (const OperandInfo *info = call.optionalInput(4)) {
    std::vector<float> bias = loadStored<float>(*info, data.inputs[4]);
    for (size_t i = 0; i < y.size(); ++i)
      y[i] += bias[i % columns];
  }
  storeStored(call.output(), y, data.outputs[0]);
}

/// The weight is N rows of bytes, and the scales and offsets are N x groups.
static absl::StatusOr<Kernel> buildWeightQuant(const Call &call) {
  const OperandInfo &x = call.input(), &weight = call.input(1),
                    *bias = call.optionalInput(4);
  int64_t bits = call.get<int64_t>("bits"),
          group = call.get<int64_t>("antiquant_group_size");
  TBE_REQUIRE(
      isFloat(x.dtype) && !x.shape.empty() && x.shape.back() > 0 &&
          (bits == 4 || bits == 8) && group > 0 &&
          byteWidth(weight.dtype) == 1 && weight.shape.size() == 2 &&
          weight.shape[1] * 8 == x.shape.back() * bits,
      "each row of the weight must hold an integer for each of x's last dim");
  Shape groups = {weight.shape[0], (x.shape.back() + group - 1) / group};
  for (size_t i : {2, 3})
    TBE_REQUIRE(!call.optionalInput(i) || (call.input(i).dtype == x.dtype &&
                                           call.input(i).shape == groups),
                "input ", i, " must be ", stringifyShape(groups), " ", x.dtype);
  TBE_REQUIRE(!bias ||
                  (isFloat(bias->dtype) && bias->shape == Shape{groups[0]}),
              "the bias must be ", groups[0], " floats");
  Shape shape = x.shape;
  shape.back() = groups[0];
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));
  return [&call](const KernelBuffers &data) {
    multiplyQuantized(call, data);
    return absl::OkStatus();
  };
}

void kernels::addTransformerKernels(Registry &registry) {
  registry.push_back({"RotaryPositionEmbedding",
                      3,
                      3,
                      {{"mode", int64_t{0}}},
                      {},
                      buildRotary});
  registry.push_back({"SwiGlu", 1, 1, {}, {}, buildSwiGlu});
  registry.push_back({"Scatter",
                      3,
                      3,
                      {{"reduce", "", true}, {"axis", int64_t{0}}},
                      {},
                      buildUpdate,
                      /*worksInPlace=*/true});
  registry.push_back(
      {"WeightQuantBatchMatmulV2",
       3,
       5,
       {{"bits", int64_t{8}}, {"antiquant_group_size", int64_t{0}}},
       {},
       buildWeightQuant});
}
