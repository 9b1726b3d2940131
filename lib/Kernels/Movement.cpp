// Kernels that move elements without looking at them.

#include "Layout/StridedCopy.h"
#include "Operands.h"

#include <algorithm>
#include <cstring>

using namespace tbe;
using namespace tbe::kernels;

/// Fills the output from input 0, read from `offset` with `sourceStrides`.
static Kernel stridedKernel(const Call &call, int64_t offset,
                            const Shape &sourceStrides) {
  const Shape &shape = call.output().storageShape;
  Shape strides = rowMajorStrides(shape);
  CopyNest nest;
  for (size_t i = 0; i < shape.size(); ++i)
    nest.push_back({shape[i], sourceStrides[i], strides[i]});
  return [=,
          width = byteWidth(call.output().dtype)](const KernelBuffers &data) {
    stridedCopy(nest, width, data.inputs[0] + offset * width, data.outputs[0]);
    return absl::OkStatus();
  };
}

static absl::StatusOr<Kernel> buildTranspose(const Call &call) {
  const Shape &input = call.input().shape;
  TBE_ASSIGN_OR_RETURN(Ints permutation, call.constantInts(1));
  TBE_REQUIRE(permutation.size() == input.size(), "perm has the wrong length");
  Shape strides = rowMajorStrides(input), shape, sourceStrides;
  for (int64_t axis : permutation) {
    TBE_REQUIRE(axis >= 0 && axis < std::ssize(input) &&
                    std::ranges::count(permutation, axis) == 1,
                "perm is not a permutation");
    shape.push_back(input[axis]);
    sourceStrides.push_back(strides[axis]);
  }
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));
  return stridedKernel(call, 0, sourceStrides);
}

/// Slices the storage shape, so channels come in whole tiles wherever they
/// start.
static absl::StatusOr<Kernel> buildSlice(const Call &call, const Ints &begins,
                                         const Ints &ends, const Ints &steps) {
  const OperandInfo &x = call.input();
  const Shape &input = x.shape;
  TBE_REQUIRE(begins.size() == input.size() && ends.size() == input.size() &&
                  steps.size() == input.size() &&
                  std::ranges::count(steps, 0) == 0,
              "begin, end and strides need an entry for each dim");
  Shape strides = rowMajorStrides(x.storageShape), shape;
  int64_t offset = 0;
  for (size_t i = 0; i < input.size(); ++i) {
    int64_t step = steps[i], lowest = step < 0 ? -1 : 0;
    auto bound = [&](int64_t at) {
      return std::clamp(at < 0 ? at + input[i] : at, lowest, input[i] + lowest);
    };
    int64_t begin = bound(begins[i]), span = bound(ends[i]) - begin;
    bool empty = step < 0 ? span >= 0 : span <= 0;
    shape.push_back(empty ? 0 : (span - (step < 0 ? -1 : 1)) / step + 1);
    TBE_ASSIGN_OR_RETURN(size_t axis, storageAxis(x, i));
    int64_t tile = axis == 1 ? x.layout.c0.value_or(1) : 1;
    TBE_REQUIRE(tile == 1 || step == 1,
                "the channels of NC1HWC0 need a stride of 1");
    offset += begin / tile * strides[axis];
    strides[axis] *= shape.back() > 1 ? step : 1;
  }
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));
  TBE_RETURN_IF_ERROR(call.expectSameLayout());
  return stridedKernel(call, offset, strides);
}

static absl::StatusOr<Kernel> buildSliceByInputs(const Call &call) {
  TBE_ASSIGN_OR_RETURN(Ints begins, call.constantInts(1));
  TBE_ASSIGN_OR_RETURN(Ints ends, call.constantInts(2));
  TBE_ASSIGN_OR_RETURN(Ints steps, call.constantInts(3));
  return buildSlice(call, begins, ends, steps);
}

/// Joins storage shapes, so that channels which end inside a block leave a gap.
static absl::StatusOr<Kernel> buildConcat(const Call &call, size_t count,
                                          int64_t givenAxis) {
  const OperandInfo &y = call.output();
  TBE_REQUIRE(call.get<int64_t>("N") == static_cast<int64_t>(count),
              "N is not the number of inputs, ", count);
  TBE_ASSIGN_OR_RETURN(size_t originAxis,
                       normalizeAxis(givenAxis, y.shape.size()));
  TBE_ASSIGN_OR_RETURN(size_t axis, storageAxis(y, originAxis));
  Shape expected = y.storageShape;
  int64_t total = 0;
  for (size_t i = 0; i < count; ++i) {
    const OperandInfo *x = call.optionalInput(i);
    TBE_REQUIRE(x && x->dtype == y.dtype &&
                    x->storageShape.size() == expected.size(),
                "input ", i, " is not stored like the output");
    total += expected[axis] = x->storageShape[axis];
    TBE_REQUIRE(x->storageShape == expected, "input ", i, " is not stored as ",
                stringifyShape(expected));
  }
  TBE_REQUIRE(total == y.storageShape[axis], "the inputs fill ", total,
              " of the output's ", y.storageShape[axis], " on storage dim ",
              axis);
  return [&, count, axis](const KernelBuffers &data) {
    AxisSplit whole(y.storageShape, axis);
    int64_t width = byteWidth(y.dtype), offset = 0;
    for (size_t i = 0; i < count; ++i) {
      int64_t run = call.input(i).storageShape[axis] * whole.inner;
      stridedCopy({{whole.outer, run, whole.size * whole.inner}, {run, 1, 1}},
                  width, data.inputs[i], data.outputs[0] + offset * width);
      offset += run;
    }
    return absl::OkStatus();
  };
}

static absl::StatusOr<Kernel> buildConcatV2(const Call &call) {
  size_t last = call.numInputs() - 1;
  TBE_REQUIRE(call.optionalInput(last), "concat_dim is absent");
  TBE_ASSIGN_OR_RETURN(int64_t axis, call.constantInt(last));
  return buildConcat(call, last, axis);
}

static absl::StatusOr<Kernel> buildGather(const Call &call) {
  const OperandInfo &x = call.input(0), &indices = call.input(1);
  TBE_ASSIGN_OR_RETURN(Ints given, call.constantInts(2));
  TBE_REQUIRE(given.size() == 1 && !isFloat(indices.dtype),
              "it needs one axis and integer indices");
  TBE_REQUIRE(call.get<int64_t>("batch_dims") == 0,
              "batch_dims is not implemented");
  TBE_ASSIGN_OR_RETURN(size_t axis, normalizeAxis(given[0], x.shape.size()));
  Shape shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(),
               indices.shape.end());
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));
  return [&, axis](const KernelBuffers &data) -> absl::Status {
    AxisSplit split(x.shape, axis);
    Ints rows = loadStored<int64_t>(indices, data.inputs[1]);
    int64_t lowest = call.get<bool>("negative_index_support") ? -split.size : 0;
    for (int64_t &row : rows) {
      TBE_REQUIRE(row >= lowest && row < split.size, "GatherV2: index ", row,
                  " is outside a dim of ", split.size);
      row += row < 0 ? split.size : 0;
    }
    int64_t bytes = split.inner * byteWidth(x.dtype);
    std::byte *out = data.outputs[0];
    for (int64_t outer = 0; outer < split.outer; ++outer)
      for (int64_t row : rows)
        out = std::copy_n(data.inputs[0] + (outer * split.size + row) * bytes,
                          bytes, out);
    return absl::OkStatus();
  };
}

/// Where position `at` of a padded dim reads, if anywhere.
static std::optional<int64_t> padSource(int64_t at, int64_t size,
                                        std::string_view mode) {
  if (at >= 0 && at < size)
    return at;
  if (mode == "edge")
    return std::clamp<int64_t>(at, 0, size - 1);
  if (mode == "reflect")
    return at < 0 ? -at : 2 * size - 2 - at;
  return std::nullopt;
}

static absl::StatusOr<Kernel> buildPad(const Call &call) {
  const OperandInfo &x = call.input(), *value = call.optionalInput(2);
  const auto &mode = call.get<std::string>("mode");
  TBE_ASSIGN_OR_RETURN(Ints pads, call.constantInts(1));
  TBE_REQUIRE(mode == "constant" || mode == "reflect" || mode == "edge",
              "unknown mode '", mode, "'");
  TBE_REQUIRE(call.get<bool>("paddings_contiguous") &&
                  pads.size() == 2 * x.shape.size(),
              "paddings must be a pair for each dim");
  TBE_REQUIRE(!value || (value->dtype == x.dtype && value->bytes() > 0),
              "constant_values must be one ", x.dtype);
  Shape shape = x.shape;
  for (size_t i = 0; i < pads.size(); ++i) {
    int64_t size = x.shape[i / 2];
    TBE_REQUIRE(pads[i] == 0 || (pads[i] > 0 && (mode != "edge" || size > 0) &&
                                 (mode != "reflect" || pads[i] < size)),
                "a dim of ", size, " cannot be padded by ", pads[i]);
    shape[i / 2] += pads[i];
  }
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));
  return [&, value, pads, shape](const KernelBuffers &data) {
    static constexpr std::byte kZero[8] = {};
    const std::byte *fill = value ? data.inputs[2] : kZero;
    int64_t width = byteWidth(x.dtype);
    Shape strides = rowMajorStrides(x.shape), index(shape.size());
    std::byte *out = data.outputs[0];
    do {
      int64_t offset = 0;
      bool inside = true;
      for (size_t i = 0; i < index.size(); ++i) {
        auto at = padSource(index[i] - pads[2 * i], x.shape[i], mode);
        inside = inside && at;
        offset += at.value_or(0) * strides[i];
      }
      out = std::copy_n(inside ? data.inputs[0] + offset * width : fill, width,
                        out);
    } while (nextIndex(index, shape));
    return absl::OkStatus();
  };
}

void kernels::addMovementKernels(Registry &registry) {
  registry.push_back({"Transpose", 2, 2, {}, {}, buildTranspose});
  registry.push_back({"StridedSlice", 4, 4, {}, {}, buildSliceByInputs});
  registry.push_back({"StridedSliceD",
                      1,
                      1,
                      {{"begin", Ints{}, true},
                       {"end", Ints{}, true},
                       {"strides", Ints{}, true}},
                      {Format::NC1HWC0},
                      [](const Call &call) {
                        return buildSlice(call, call.get<Ints>("begin"),
                                          call.get<Ints>("end"),
                                          call.get<Ints>("strides"));
                      }});
  registry.push_back({"ConcatD",
                      1,
                      SIZE_MAX,
                      {{"concat_dim", int64_t{0}, true}, {"N", int64_t{1}}},
                      {Format::NC1HWC0, Format::FRACTAL_NZ},
                      [](const Call &call) {
                        return buildConcat(call, call.numInputs(),
                                           call.get<int64_t>("concat_dim"));
                      }});
  registry.push_back(
      {"ConcatV2", 2, SIZE_MAX, {{"N", int64_t{1}}}, {}, buildConcatV2});
  registry.push_back(
      {"GatherV2",
       3,
       3,
       {{"batch_dims", int64_t{0}}, {"negative_index_support", false}},
       {},
       buildGather});
  registry.push_back({"PadV3",
                      2,
                      3,
                      {{"mode", "constant"}, {"paddings_contiguous", true}},
                      {},
                      buildPad});
}
