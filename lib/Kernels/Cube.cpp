// Convolution and matrix product, on oneDNN.

#include "Operands.h"

#include "oneapi/dnnl/dnnl.hpp"

#include <algorithm>
#include <cmath>

using namespace tbe;
using namespace tbe::kernels;

namespace {

/// An operand in origin order, and what its padding held.
struct Factor {
  std::vector<float> values;
  bool paddingIsFinite = true;
  bool paddingIsZero = true;
};

struct ConvGeometry {
  dnnl::memory::dims filter, strides, dilations, padBefore, padAfter;
};

} // namespace

static absl::StatusOr<Factor> loadFactor(const OperandInfo &info,
                                         const std::byte *data) {
  std::vector<float> stored = loadStored<float>(info, data);
  Factor factor;
  TBE_ASSIGN_OR_RETURN(factor.values, toOriginOrder(info, stored));
  auto onlyOutsidePadding = [&](auto predicate) {
    return stored.size() == factor.values.size() ||
           std::ranges::count_if(stored, predicate) ==
               std::ranges::count_if(factor.values, predicate);
  };
  factor.paddingIsFinite =
      onlyOutsidePadding([](float x) { return !std::isfinite(x); });
  factor.paddingIsZero = onlyOutsidePadding([](float x) { return x != 0; });
  return factor;
}

/// Runs `multiply(a, b, result)` and adds the bias along `biasAxis`. The cube
/// multiplies padding by padding, so a product that is not zero spoils the
/// result.
static absl::Status
runCube(const Call &call, const KernelBuffers &data, size_t biasAxis,
        const std::function<void(float *, float *, float *)> &multiply) {
  TBE_ASSIGN_OR_RETURN(Factor a, loadFactor(call.input(0), data.inputs[0]));
  TBE_ASSIGN_OR_RETURN(Factor b, loadFactor(call.input(1), data.inputs[1]));
  std::vector<float> result(numElements(call.output().shape));
  if (!(a.paddingIsZero && b.paddingIsFinite) &&
      !(b.paddingIsZero && a.paddingIsFinite)) {
    std::ranges::fill(result, NAN);
  } else if (!a.values.empty() && !b.values.empty()) {
    try {
      multiply(a.values.data(), b.values.data(), result.data());
    } catch (const dnnl::error &error) {
      return invalid("oneDNN: ", error.what());
    }
  }
  if (const OperandInfo *info = call.optionalInput(2)) {
    std::vector<float> bias = loadStored<float>(*info, data.inputs[2]);
    AxisSplit split(call.output().shape, biasAxis);
    for (int64_t row = 0; row < split.outer * split.size; ++row)
      for (int64_t i = 0; i < split.inner; ++i)
        result[row * split.inner + i] += bias[row % split.size];
  }
  return storeOrigin(call.output(), result, data.outputs[0]);
}

static absl::Status checkCubeOperands(const Call &call, int64_t biasSize) {
  DataType dtype = call.input().dtype;
  TBE_REQUIRE(isFloat(dtype) && dtype != DataType::Float64 &&
                  call.input(1).dtype == dtype,
              "it does not multiply ", dtype, " by ", call.input(1).dtype);
  TBE_REQUIRE(!call.optionalInput(3) && call.get<int64_t>("offset_x") == 0,
              "offset_w and offset_x are for int8");
  const OperandInfo *bias = call.optionalInput(2);
  TBE_REQUIRE(!bias || bias->storageShape == Shape{biasSize},
              "the bias must have the shape ", biasSize);
  return absl::OkStatus();
}

static void convolve(const Call &call, const ConvGeometry &geometry, float *x,
                     float *filter, float *y) {
  using dnnl::memory;
  using Tag = memory::format_tag;
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  auto describe = [](ShapeRef shape, Tag tag) {
    return memory::desc({shape.begin(), shape.end()}, memory::data_type::f32,
                        tag);
  };
  const Shape &xShape = call.input().shape, &yShape = call.output().shape;
  dnnl::convolution_forward::primitive_desc plan(
      {dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
       describe(xShape, Tag::any), describe(geometry.filter, Tag::any),
       describe(yShape, Tag::any), geometry.strides, geometry.dilations,
       geometry.padBefore, geometry.padAfter},
      engine);

  memory source(plan.src_desc(), engine), weights(plan.weights_desc(), engine),
      result(plan.dst_desc(), engine);
  auto reorder = [&](memory from, memory to) {
    dnnl::reorder(from, to).execute(stream, from, to);
  };
  reorder({describe(xShape, Tag::nchw), engine, x}, source);
  reorder({describe(geometry.filter, Tag::goihw), engine, filter}, weights);
  dnnl::convolution_forward(plan).execute(stream, {{DNNL_ARG_SRC, source},
                                                   {DNNL_ARG_WEIGHTS, weights},
                                                   {DNNL_ARG_DST, result}});
  reorder(result, {describe(yShape, Tag::nchw), engine, y});
  stream.wait();
}

/// Restates an NHWC convolution with its dims in the order NCHW.
static absl::StatusOr<Kernel> buildNhwcConv(const Call &call) {
  KernelCall restated = call.copy();
  auto reorder = [](auto &values, Format from) {
    auto before = values;
    for (size_t i = 0; i < 4; ++i)
      values[i] = before[axisNames(from).find("NCHW"[i])];
  };
  for (auto [info, origin] : {std::pair{&*restated.inputs[0], Format::NHWC},
                              {&*restated.inputs[1], Format::HWCN},
                              {&restated.outputs[0], Format::NHWC}}) {
    TBE_REQUIRE(
        info->layout.origin == origin && info->shape.size() == 4,
        "with data_format NHWC, x and y must be NHWC and the filter HWCN");
    reorder(info->shape, origin);
    info->layout.origin = Format::NCHW;
  }
  for (const char *name : {"strides", "dilations"}) {
    Ints &values = std::get<Ints>(restated.attributes[name]);
    TBE_REQUIRE(values.size() == 4, name, " needs four entries");
    reorder(values, Format::NHWC);
  }
  restated.attributes["data_format"] = "NCHW";
  return buildKernel(std::move(restated));
}

static absl::StatusOr<Kernel> buildConv(const Call &call) {
  if (call.get<std::string>("data_format") == "NHWC")
    return buildNhwcConv(call);
  const OperandInfo &x = call.input(0), &filter = call.input(1);
  const Ints &strides = call.get<Ints>("strides"),
             &pads = call.get<Ints>("pads"),
             &dilations = call.get<Ints>("dilations");
  int64_t groups = call.get<int64_t>("groups");
  TBE_REQUIRE(call.get<std::string>("data_format") == "NCHW" &&
                  x.layout.origin == Format::NCHW && x.shape.size() == 4 &&
                  filter.layout.origin == Format::NCHW &&
                  filter.shape.size() == 4,
              "x, the filter and data_format must be NCHW");
  TBE_REQUIRE(x.layout.storage != Format::FRACTAL_Z &&
                  filter.layout.storage != Format::NC1HWC0,
              "x takes NC1HWC0 and the filter FRACTAL_Z, not the reverse");
  TBE_REQUIRE(!filter.layout.c0 ||
                  (filter.layout.c0 == call.output().layout.c0 &&
                   filter.layout.groups == groups),
              "the filter is packed for another C0 or group count");
  TBE_REQUIRE(strides.size() == 4 && pads.size() == 4 &&
                  dilations.size() == 4 && std::ranges::min(strides) > 0 &&
                  std::ranges::min(dilations) > 0 &&
                  std::ranges::min(pads) >= 0,
              "strides, pads and dilations need four valid entries");
  TBE_REQUIRE(groups > 0 && filter.shape[0] % groups == 0 &&
                  x.shape[1] == filter.shape[1] * groups,
              "the filter does not fit ", x.shape[1], " channels in ", groups,
              " groups");
  TBE_RETURN_IF_ERROR(checkCubeOperands(call, filter.shape[0]));
  if (x.layout.storage != Format::NHWC)
    TBE_RETURN_IF_ERROR(call.expectSameLayout());

  Shape shape = {x.shape[0], filter.shape[0]};
  ConvGeometry geometry{{groups, filter.shape[0] / groups, filter.shape[1]}};
  for (size_t axis : {2, 3}) {
    int64_t before = pads[2 * axis - 4], after = pads[2 * axis - 3];
    int64_t window = (filter.shape[axis] - 1) * dilations[axis] + 1;
    shape.push_back((x.shape[axis] + before + after - window) / strides[axis] +
                    1);
    geometry.filter.push_back(filter.shape[axis]);
    geometry.strides.push_back(strides[axis]);
    // oneDNN counts the gaps between taps.
    geometry.dilations.push_back(dilations[axis] - 1);
    geometry.padBefore.push_back(before);
    geometry.padAfter.push_back(after);
  }
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));
  return [&call, geometry](const KernelBuffers &data) {
    return runCube(call, data, 1, [&](float *a, float *b, float *y) {
      convolve(call, geometry, a, b, y);
    });
  };
}

/// A convolution whose window is the whole image.
static absl::StatusOr<Kernel> buildFullyConnection(const Call &call) {
  int64_t outputs = call.get<int64_t>("num_output");
  TBE_REQUIRE(!call.get<bool>("transpose") && call.get<int64_t>("axis") == 1,
              "only axis 1, without transpose, is implemented");
  TBE_REQUIRE(call.output().shape.size() == 4 &&
                  call.output().shape[1] == outputs &&
                  call.output().shape[2] * call.output().shape[3] == 1,
              "y must be N x num_output x 1 x 1");
  KernelCall restated = call.copy();
  restated.type = "Conv2D";
  restated.attributes = {{"strides", Ints{1, 1, 1, 1}},
                         {"pads", Ints{0, 0, 0, 0}},
                         {"data_format", "NCHW"},
                         {"offset_x", call.get<int64_t>("offset_x")}};
  if (const OperandInfo *bias = call.optionalInput(2)) {
    TBE_REQUIRE(bias->shape == (Shape{1, outputs, 1, 1}),
                "b must be 1 x num_output x 1 x 1");
    restated.inputs[2] = {bias->dtype, {}, {outputs}, {outputs}};
  }
  return buildKernel(std::move(restated));
}

static absl::StatusOr<Kernel> buildMatMul(const Call &call, bool transposeA,
                                          bool transposeB) {
  ShapeRef a = call.input(0).shape, b = call.input(1).shape;
  TBE_REQUIRE(a.size() >= 2 && b.size() >= 2, "operands need rank 2 or more");
  int64_t m = a.end()[transposeA ? -1 : -2], k = a.end()[transposeA ? -2 : -1];
  int64_t n = b.end()[transposeB ? -2 : -1];
  TBE_REQUIRE(k == b.end()[transposeB ? -1 : -2], stringifyShape(a), " and ",
              stringifyShape(b), " disagree on the inner dim");
  ShapeRef batchA = a.first(a.size() - 2), batchB = b.first(b.size() - 2);
  TBE_ASSIGN_OR_RETURN(Shape batch, broadcastShapes(batchA, batchB));
  Shape shape = batch;
  shape.insert(shape.end(), {m, n});
  TBE_RETURN_IF_ERROR(checkCubeOperands(call, n));
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));
  TBE_RETURN_IF_ERROR(call.expectSameLayout());

  auto multiply = [=](float *x1, float *x2, float *y) {
    Shape stridesA = broadcastStrides(batchA, batch.size());
    Shape stridesB = broadcastStrides(batchB, batch.size());
    Shape index(batch.size());
    do {
      int64_t atA = 0, atB = 0;
      for (size_t i = 0; i < index.size(); ++i) {
        atA += index[i] * stridesA[i] * m * k;
        atB += index[i] * stridesB[i] * k * n;
      }
      dnnl::error::wrap_c_api(
          dnnl_sgemm(transposeA ? 'T' : 'N', transposeB ? 'T' : 'N', m, n, k, 1,
                     x1 + atA, a.back(), x2 + atB, b.back(), 0, y, n),
          "could not multiply");
      y += m * n;
    } while (nextIndex(index, batch));
  };
  return [&call, multiply, last = shape.size() - 1](const KernelBuffers &data) {
    return runCube(call, data, last, multiply);
  };
}

static Prototype matMul(std::string_view type, std::string_view transposeA,
                        std::string_view transposeB) {
  return {type,
          2,
          4,
          {{transposeA, false}, {transposeB, false}, {"offset_x", int64_t{0}}},
          {Format::FRACTAL_NZ},
          [=](const Call &call) {
            return buildMatMul(call, call.get<bool>(transposeA),
                               call.get<bool>(transposeB));
          }};
}

void kernels::addCubeKernels(Registry &registry) {
  registry.push_back({"Conv2D",
                      2,
                      4,
                      {{"strides", Ints{}, true},
                       {"pads", Ints{}, true},
                       {"dilations", Ints{1, 1, 1, 1}},
                       {"groups", int64_t{1}},
                       {"data_format", "NHWC"},
                       {"offset_x", int64_t{0}}},
                      {Format::NC1HWC0, Format::FRACTAL_Z, Format::NHWC},
                      buildConv});
  registry.push_back({"FullyConnection",
                      2,
                      4,
                      {{"num_output", int64_t{0}, true},
                       {"transpose", false},
                       {"axis", int64_t{1}},
                       {"offset_x", int64_t{0}}},
                      {Format::NC1HWC0, Format::FRACTAL_Z},
                      buildFullyConnection});
  registry.push_back(matMul("MatMulV2", "transpose_x1", "transpose_x2"));
  registry.push_back(matMul("BatchMatMulV2", "adj_x1", "adj_x2"));
}
