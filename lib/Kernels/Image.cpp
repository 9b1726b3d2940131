// Kernels on images. Pooling and resizing treat each lane of NC1HWC0 as one,
// padding included.

#include "Arithmetic.h"
#include "Operands.h"

#include <algorithm>
#include <cmath>
#include <utility>

using namespace tbe;
using namespace tbe::kernels;

namespace {

/// A source row or column, and its weight in one output row or column.
struct Tap {
  int64_t index;
  double weight;
};

/// For each output row or column, what it reads.
using Taps = std::vector<std::vector<Tap>>;

enum class Combine : uint8_t { Max, WeightedSum, Copy };

} // namespace

/// Computes one pixel of `lanes`, whose sums start as zeros.
template <typename T>
static void samplePixel(const T *image, int64_t width, int64_t lanes,
                        const std::vector<Tap> &row,
                        const std::vector<Tap> &column, Combine combine,
                        T *out) {
  bool first = true;
  for (auto [h, hWeight] : row) {
    for (auto [w, wWeight] : column) {
      const T *in = image + (h * width + w) * lanes;
      if (combine == Combine::WeightedSum)
        for (int64_t i = 0; i < lanes; ++i)
          out[i] += static_cast<T>(hWeight * wWeight * in[i]);
      else if (std::exchange(first, false))
        std::copy_n(in, lanes, out);
      else
        std::transform(out, out + lanes, in, out, larger<T>);
    }
  }
}

template <typename T>
static void sample(const Call &call, const KernelBuffers &data,
                   const Taps &rows, const Taps &columns, Combine combine) {
  const Shape &shape = call.input().storageShape;
  int64_t lanes = shape.size() == 5 ? shape[4] : 1;
  std::vector<T> x = loadStored<T>(call.input(), data.inputs[0]);
  std::vector<T> y(numElements(call.output().storageShape));
  parallelFor(
      shape[0] * shape[1], (x.size() + y.size()) * sizeof(T),
      [&](int64_t begin, int64_t end) {
        T *out = y.data() + begin * rows.size() * columns.size() * lanes;
        for (int64_t image = begin; image < end; ++image)
          for (const std::vector<Tap> &row : rows)
            for (const std::vector<Tap> &column : columns)
              samplePixel(x.data() + image * shape[2] * shape[3] * lanes,
                          shape[3], lanes, row, column, combine,
                          std::exchange(out, out + lanes));
      });
  storeStored(call.output(), y, data.outputs[0]);
}

static absl::StatusOr<Kernel> buildSampler(const Call &call, const Taps &rows,
                                           const Taps &columns,
                                           Combine combine) {
  return [=, &call](const KernelBuffers &data) {
    withComputeType(call.input().dtype, [&]<typename T>(T) {
      sample<T>(call, data, rows, columns, combine);
    });
    return absl::OkStatus();
  };
}

static absl::Status checkImage(const Call &call) {
  TBE_REQUIRE(call.input().layout.origin == Format::NCHW &&
                  call.input().shape.size() == 4,
              "the input must be NCHW");
  return call.expectSameLayout();
}

static absl::StatusOr<Kernel> buildPool(const Call &call, Combine combine) {
  const Ints &window = call.get<Ints>("ksize"), &pads = call.get<Ints>("pads"),
             &strides = call.get<Ints>("strides");
  TBE_RETURN_IF_ERROR(checkImage(call));
  TBE_REQUIRE(call.get<std::string>("padding_mode") == "CALCULATED" &&
                  call.get<std::string>("data_format") == "NCHW" &&
                  !call.get<bool>("global_pooling") &&
                  !call.get<bool>("ceil_mode"),
              "only NCHW with a stated window and pads is implemented");
  TBE_REQUIRE(window.size() == 4 && strides.size() == 4 && pads.size() == 4 &&
                  std::ranges::min(window) > 0 &&
                  std::ranges::min(strides) > 0 && std::ranges::min(pads) >= 0,
              "ksize, strides and pads need four valid entries");
  const Shape &input = call.input().shape;
  Shape shape = input;
  for (size_t axis : {2, 3})
    shape[axis] =
        (input[axis] + pads[2 * axis - 4] + pads[2 * axis - 3] - window[axis]) /
            strides[axis] +
        1;
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));

  bool exclusive = combine == Combine::Max || call.get<bool>("exclusive");
  auto tapsOn = [&](size_t axis) {
    Taps taps(shape[axis]);
    for (int64_t i = 0; i < shape[axis]; ++i) {
      int64_t start = i * strides[axis] - pads[2 * axis - 4];
      int64_t begin = std::max<int64_t>(start, 0);
      int64_t end = std::min(start + window[axis], input[axis]);
      auto divisor =
          static_cast<double>(exclusive ? end - begin : window[axis]);
      for (int64_t at = begin; at < end; ++at)
        taps[i].push_back({at, 1 / divisor});
    }
    return taps;
  };
  return buildSampler(call, tapsOn(2), tapsOn(3), combine);
}

/// TensorFlow's sampling, which the V2 resize operators follow.
static std::vector<Tap> resizeTaps(const Call &call, int64_t index,
                                   int64_t from, int64_t to, Combine combine) {
  bool corners = call.get<bool>("align_corners") && to > 1;
  bool centers = call.get<bool>("half_pixel_centers");
  // The division comes last, so that whole positions are exact.
  double position = (static_cast<double>(index) + (centers ? 0.5 : 0)) *
                    static_cast<double>(corners ? from - 1 : from) /
                    static_cast<double>(corners ? to - 1 : to);
  auto clamp = [&](double at) {
    return std::clamp<int64_t>(static_cast<int64_t>(at), 0, from - 1);
  };
  if (combine == Combine::Copy)
    return {{clamp(corners ? std::round(position) : position), 1}};
  position -= centers ? 0.5 : 0;
  double below = std::floor(position), fraction = position - below;
  if (fraction == 0)
    return {{clamp(below), 1}};
  return {{clamp(below), 1 - fraction}, {clamp(below + 1), fraction}};
}

static absl::StatusOr<Kernel> buildResize(const Call &call, Combine combine) {
  TBE_RETURN_IF_ERROR(checkImage(call));
  TBE_ASSIGN_OR_RETURN(Ints size, call.constantInts(1));
  const Shape &input = call.input().shape;
  TBE_REQUIRE(size.size() == 2 && input[2] > 0 && input[3] > 0,
              "it resizes an image that is not empty to [H, W]");
  TBE_RETURN_IF_ERROR(
      call.expectOutput({input[0], input[1], size[0], size[1]}));
  auto tapsOn = [&](size_t axis) {
    Taps taps;
    for (int64_t i = 0; i < size[axis - 2]; ++i)
      taps.push_back(resizeTaps(call, i, input[axis], size[axis - 2], combine));
    return taps;
  };
  return buildSampler(call, tapsOn(2), tapsOn(3), combine);
}

static absl::StatusOr<Kernel> buildLrn(const Call &call) {
  TBE_RETURN_IF_ERROR(checkImage(call));
  TBE_RETURN_IF_ERROR(call.expectOutput(call.input().shape));
  int64_t radius = call.get<int64_t>("depth_radius");
  TBE_REQUIRE(radius >= 0 &&
                  call.get<std::string>("norm_region") == "ACROSS_CHANNELS",
              "only a radius across channels is implemented");
  return [&, radius, bias = call.get<float>("bias"),
          alpha = call.get<float>("alpha"),
          beta = call.get<float>("beta")](const KernelBuffers &data) {
    AxisSplit split(call.input().shape, 1);
    std::vector<double> x = loadStored<double>(call.input(), data.inputs[0]),
                        y(x.size());
    for (int64_t i = 0; i < std::ssize(x); ++i) {
      int64_t channel = i / split.inner % split.size;
      double sum = 0;
      for (int64_t step = -std::min(radius, channel);
           step <= std::min(radius, split.size - 1 - channel); ++step)
        sum += x[i + step * split.inner] * x[i + step * split.inner];
      y[i] = x[i] / std::pow(bias + alpha * sum, beta);
    }
    storeStored(call.output(), y, data.outputs[0]);
    return absl::OkStatus();
  };
}

static Prototype pool(std::string_view type, Combine combine) {
  std::vector<AttributeSpec> attributes = {{"ksize", Ints{}, true},
                                           {"strides", Ints{}, true},
                                           {"padding_mode", "CALCULATED"},
                                           {"pads", Ints{0, 0, 0, 0}},
                                           {"data_format", "NCHW"},
                                           {"global_pooling", false},
                                           {"ceil_mode", false}};
  if (combine == Combine::WeightedSum)
    attributes.push_back({"exclusive", true});
  return {type, 1, 1, attributes, {Format::NC1HWC0}, [=](const Call &call) {
            return buildPool(call, combine);
          }};
}

static Prototype resize(std::string_view type, Combine combine) {
  std::vector<AttributeSpec> attributes = {{"align_corners", false},
                                           {"half_pixel_centers", false}};
  if (combine != Combine::Copy)
    attributes.push_back({"dtype", int64_t{0}});
  return {type, 2, 2, attributes, {Format::NC1HWC0}, [=](const Call &call) {
            return buildResize(call, combine);
          }};
}

void kernels::addImageKernels(Registry &registry) {
  registry.push_back({"LRN",
                      1,
                      1,
                      {{"depth_radius", int64_t{5}},
                       {"bias", 1.0F},
                       {"alpha", 1.0F},
                       {"beta", 0.5F},
                       {"norm_region", "ACROSS_CHANNELS"}},
                      {},
                      buildLrn});
  registry.insert(registry.end(),
                  {pool("MaxPoolV3", Combine::Max),
                   pool("AvgPoolV2", Combine::WeightedSum),
                   resize("ResizeNearestNeighborV2", Combine::Copy),
                   resize("ResizeBilinearV2", Combine::WeightedSum)});
}
