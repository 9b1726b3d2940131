// Convolutions and their transposes.

#include "Cube.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::kernels;

namespace {
/// A convolution from `image` to `windows`, which a transposed one runs
/// backwards.
struct Geometry {
  Shape image, windows;
  /// Groups, the channels of `windows` and of `image` in each, height, width.
  Ints filter;
  Ints strides, dilations, padBefore, padAfter;

  int64_t span(size_t axis) const {
    return (filter[3 + axis] - 1) * dilations[axis] + 1;
  }
  int64_t taps() const { return filter[2] * filter[3] * filter[4]; }
  int64_t positions() const { return windows[2] * windows[3]; }
  int64_t groupImageSize() const { return filter[2] * image[2] * image[3]; }
};
} // namespace

/// Calls `visit(entry, offset, count)` for each run of windows, in rows `top`
/// to `bottom`, whose `tap` lies within the group's image. The run starts
/// `entry` positions after the first, and reads from `offset` on, a stride
/// apart.
static void forEachRun(const Geometry &g, int64_t tap, int64_t top,
                       int64_t bottom, auto visit) {
  int64_t channel = tap / (g.filter[3] * g.filter[4]), stride = g.strides[1];
  int64_t up =
      tap / g.filter[4] % g.filter[3] * g.dilations[0] - g.padBefore[0];
  int64_t left = tap % g.filter[4] * g.dilations[1] - g.padBefore[1];
  auto windowsBefore = [&](int64_t column) {
    return std::clamp<int64_t>((column - left + stride - 1) / stride, 0,
                               g.windows[3]);
  };
  int64_t first = windowsBefore(0), count = windowsBefore(g.image[3]) - first;
  for (int64_t row = top; row < bottom && count > 0; ++row)
    if (int64_t h = up + row * g.strides[0]; h >= 0 && h < g.image[2])
      visit((row - top) * g.windows[3] + first,
            (channel * g.image[2] + h) * g.image[3] + left + first * stride,
            count);
}

/// One group's matrix of taps by positions, for some rows of windows.
template <typename T>
static Scratch<T> gatherTaps(const Geometry &g, const T *x, int64_t top,
                             int64_t bottom, T padding) {
  int64_t positions = (bottom - top) * g.windows[3], stride = g.strides[1];
  Scratch<T> taps(g.taps() * positions);
  parallelFor(g.taps(), g.taps() * positions * sizeof(T),
              [&](int64_t begin, int64_t end) {
                for (int64_t tap = begin; tap < end; ++tap) {
                  T *line = taps.data() + tap * positions;
                  std::fill_n(line, positions, padding);
                  forEachRun(g, tap, top, bottom,
                             [&](int64_t entry, int64_t offset, int64_t count) {
                               if (stride == 1)
                                 std::copy_n(x + offset, count, line + entry);
                               else
                                 for (int64_t i = 0; i < count; ++i)
                                   line[entry + i] = x[offset + i * stride];
                             });
                }
              });
  return taps;
}

/// Works in bands of rows, so that the taps stay in the cache.
template <typename T>
static void convolve(const Geometry &g, Product<T> product, int64_t padding) {
  constexpr int64_t kBandPositions = 400;
  Gemm whole{g.filter[1], g.positions(), g.taps()};
  bool readsImageAsIs = g.filter[3] * g.filter[4] == 1 &&
                        g.strides == Ints{1, 1} &&
                        g.positions() == g.image[2] * g.image[3];
  int64_t parts = g.image[0] * g.filter[0], rows = g.windows[2];
  int64_t bands =
      readsImageAsIs ? 1 : std::min(rows, (whole.n - 1) / kBandPositions + 1);
  parallelFor(
      parts * bands, parts * whole.cost(), [&](int64_t begin, int64_t end) {
        for (int64_t task = begin; task < end; ++task) {
          int64_t part = task / bands, band = task % bands;
          int64_t top = rows * band / bands, bottom = rows * (band + 1) / bands;
          const T *x = product.a + part * g.groupImageSize(),
                  *filter = product.b + part % g.filter[0] * whole.m * whole.k;
          T *y = product.y + part * whole.m * whole.n + top * g.windows[3];
          Gemm gemm = whole;
          gemm.n = (bottom - top) * g.windows[3];
          if (readsImageAsIs)
            gemm(filter, x, y);
          else
            gemm(filter, gatherTaps<T>(g, x, top, bottom, padding).data(), y);
        }
      });
}

template <typename T>
static void convolveBackwards(const Geometry &g, Product<T> product) {
  Gemm gemm{g.taps(), g.positions(), g.filter[1], /*transposeA=*/true};
  Scratch<T> taps(gemm.m * gemm.n);
  std::fill_n(product.y, numElements(g.image), 0);
  for (int64_t part = 0; part < g.image[0] * g.filter[0]; ++part) {
    gemm(product.b + part % g.filter[0] * gemm.m * gemm.k,
         product.a + part * gemm.k * gemm.n, taps.data());
    T *y = product.y + part * g.groupImageSize();
    for (int64_t tap = 0; tap < gemm.m; ++tap)
      forEachRun(g, tap, 0, g.windows[2],
                 [&](int64_t entry, int64_t offset, int64_t count) {
                   for (int64_t i = 0; i < count; ++i)
                     y[offset + i * g.strides[1]] +=
                         taps.data()[tap * gemm.n + entry + i];
                 });
  }
}

/// All but the two shapes. x is input `first`, and the filter follows it.
static absl::StatusOr<Geometry> readGeometry(const Call &call, size_t first) {
  const OperandInfo &x = call.input(first), &filter = call.input(first + 1);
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
  const Layout &tiled =
      x.dtype == DataType::Int8 ? x.layout : call.output().layout;
  TBE_REQUIRE(!filter.layout.c0 || (filter.layout.c0 == tiled.c0 &&
                                    filter.layout.groups == groups),
              "the filter is packed for another C0 or group count");
  TBE_REQUIRE(strides.size() == 4 && pads.size() == 4 &&
                  dilations.size() == 4 && std::ranges::min(strides) > 0 &&
                  std::ranges::min(dilations) > 0 &&
                  std::ranges::min(pads) >= 0,
              "strides, pads and dilations need four valid entries");
  TBE_REQUIRE(groups > 0 && filter.shape[0] % groups == 0,
              "the filter does not split into ", groups, " groups");
  return Geometry{.filter = {groups, filter.shape[0] / groups, filter.shape[1],
                             filter.shape[2], filter.shape[3]},
                  .strides = {strides[2], strides[3]},
                  .dilations = {dilations[2], dilations[3]},
                  .padBefore = {pads[0], pads[2]},
                  .padAfter = {pads[1], pads[3]}};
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
  TBE_ASSIGN_OR_RETURN(Geometry g, readGeometry(call, 0));
  const OperandInfo &x = call.input();
  TBE_REQUIRE(x.shape[1] == g.filter[0] * g.filter[2],
              "the filter does not fit ", x.shape[1], " channels in ",
              g.filter[0], " groups");
  g.image = x.shape;
  g.windows = {x.shape[0], g.filter[0] * g.filter[1]};
  for (size_t i : {0, 1})
    g.windows.push_back(
        (x.shape[2 + i] + g.padBefore[i] + g.padAfter[i] - g.span(i)) /
            g.strides[i] +
        1);
  TBE_RETURN_IF_ERROR(checkCubeOperands(call, 0, g.windows, 1));
  if (x.dtype == DataType::Int8)
    TBE_RETURN_IF_ERROR(call.expectRetiled(32, 16));
  else if (x.layout.storage != Format::NHWC)
    TBE_RETURN_IF_ERROR(call.expectSameLayout());
  return [&call, g](const KernelBuffers &data) {
    return runCube(call, data, 0, 1, [&](AnyProduct any) {
      std::visit(
          [&](auto product) {
            convolve(g, product, call.get<int64_t>("offset_x"));
          },
          any);
    });
  };
}

static absl::StatusOr<Kernel> buildConvTranspose(const Call &call) {
  TBE_ASSIGN_OR_RETURN(Geometry g, readGeometry(call, 1));
  TBE_ASSIGN_OR_RETURN(Ints size, call.constantInts(0));
  const OperandInfo &x = call.input(1), &y = call.output();
  const Ints &extra = call.get<Ints>("output_padding");
  TBE_REQUIRE(isFloat(x.dtype), "only floats are implemented");
  TBE_REQUIRE(extra.size() == 4 && std::ranges::min(extra) >= 0,
              "output_padding needs four valid entries");
  TBE_REQUIRE(x.shape[1] == g.filter[0] * g.filter[1],
              "the filter does not fit ", x.shape[1], " channels");
  TBE_REQUIRE(x.layout == y.layout || (isOriginFormat(x.layout.storage) &&
                                       isOriginFormat(y.layout.storage)),
              "x and y must be stored alike");
  g.windows = x.shape;
  g.image = {x.shape[0], g.filter[0] * g.filter[2]};
  for (size_t i : {0, 1})
    g.image.push_back((x.shape[2 + i] - 1) * g.strides[i] + g.span(i) -
                      g.padBefore[i] - g.padAfter[i] + extra[2 + i]);
  TBE_REQUIRE(ShapeRef(size) == ShapeRef(g.image), "input_size is ",
              stringifyShape(size), ", but the inputs give ",
              stringifyShape(g.image));
  TBE_RETURN_IF_ERROR(checkCubeOperands(call, 1, g.image, 1));
  return [&call, g](const KernelBuffers &data) {
    return runCube(call, data, 1, 1, [&](AnyProduct any) {
      std::visit([&](auto product) { convolveBackwards(g, product); }, any);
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

void kernels::addConvolutionKernels(Registry &registry) {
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
  registry.push_back({"Conv2DTranspose",
                      3,
                      5,
                      {{"strides", Ints{}, true},
                       {"pads", Ints{}, true},
                       {"dilations", Ints{1, 1, 1, 1}},
                       {"groups", int64_t{1}},
                       {"data_format", "NHWC"},
                       {"output_padding", Ints{0, 0, 0, 0}},
                       {"offset_x", int64_t{0}}},
                      {Format::NC1HWC0, Format::FRACTAL_Z},
                      buildConvTranspose});
}
