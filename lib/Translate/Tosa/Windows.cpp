// Convolutions, pools, resizes and matrix products. TOSA's images are NHWC, and
// the dialect's NCHW.

#include "Converters.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::tosa_import;
using enum ElementwiseKind;

static Expr channelsFirst(Expr x) { return x.transpose({0, 3, 1, 2}); }
static Expr channelsLast(Expr x) { return x.transpose({0, 2, 3, 1}); }

/// Null, and so left out of the IR, if all values are `usual`.
static DenseI64ArrayAttr unlessAll(Step &s, ArrayRef<int64_t> values,
                                   int64_t usual) {
  s.require(llvm::all_of(values, llvm::isInt<32>),
            "a stride, pad or window is too large");
  return llvm::count(values, usual) == std::ssize(values)
             ? nullptr
             : s.builder.getDenseI64ArrayAttr(values);
}

namespace {
struct Window {
  /// TOSA's are top, bottom, left, right.
  DenseI64ArrayAttr padsAttr(Step &s) const {
    return unlessAll(s, {pads[0], pads[2], pads[1], pads[3]}, 0);
  }

  Dims pads = {0, 0, 0, 0}, strides = {1, 1}, dilations = {1, 1};
  int64_t groups = 1;
};

/// It stands for `values - zero`.
struct Factor {
  Factor(Expr values, double zero) : values(values), zero(zero) {}
  /// Operand `index`, whose zero point is operand `zeroIndex`.
  Factor(Step &s, unsigned index, unsigned zeroIndex)
      : Factor(s[index], s.number(zeroIndex, "a zero point")) {
    s.require(holdsFloats(values) || values.element().isSignlessInteger(8),
              "its factors must be floats or int8");
  }

  Expr centered() const {
    Expr wide = values.cast(values.owner->builder.getI32Type());
    return zero == 0 ? wide : wide - zero;
  }

  Expr values;
  double zero;
};
} // namespace

/// The product of int8 `x` and `weights`, whose channels are on `axis`.
/// `multiply` takes weights and a bias, and knows no zero points.
static Expr multiplyIntegers(const Factor &x, const Factor &weights,
                             int64_t axis, Value bias,
                             function_ref<Expr(Expr, Value)> multiply) {
  Expr w = weights.values;
  if (x.zero != 0) {
    Dims others = llvm::to_vector(llvm::seq(w.rank()));
    others.erase(others.begin() + axis);
    Expr correction = weights.centered()
                          .reduce(ReduceKind::Sum, others)
                          .reshape(w.size(axis)) *
                      -x.zero;
    bias = bias ? correction.apply(Add, bias) : correction;
  }
  Expr sums = multiply(w, bias);
  return weights.zero == 0
             ? sums
             : sums - multiply(w.like(weights.zero).expand(w.sizes()), {});
}

/// Null if it is all zeros.
static Value readBias(Step &s, const Size &channels) {
  if (matchPattern(s[2], m_AnyZeroFloat()) || matchPattern(s[2], m_Zero()))
    return {};
  return s[2].expand(channels);
}

/// `x` is NHWC, and `filter` has the dialect's order.
static Expr convolve(const Factor &x, const Factor &filter, Value bias,
                     const Window &window) {
  auto &s = static_cast<Step &>(*x.values.owner);
  Expr image = channelsFirst(x.values);
  auto unless = [&](int64_t value, int64_t usual) {
    return value == usual ? nullptr : s.builder.getI64IntegerAttr(value);
  };
  auto multiply = [&](Expr weights, Value addend) {
    return s.create<ConvOp>(
        holdsFloats(image) ? image.element() : s.builder.getI32Type(), image,
        weights, addend, unlessAll(s, window.strides, 1), window.padsAttr(s),
        unlessAll(s, window.dilations, 1), unless(window.groups, 1),
        unless(static_cast<int64_t>(x.zero), 0));
  };
  return channelsLast(holdsFloats(image)
                          ? multiply(filter.values, bias)
                          : multiplyIntegers(x, filter, 0, bias, multiply));
}

/// Of the last two dims of the window.
template <typename Op>
static Window windowOf(Op op) {
  return {Dims(op.getPad().take_back(4)), Dims(op.getStride().take_back(2)),
          Dims(op.getDilation().take_back(2))};
}

static Expr convertConv2D(tosa::Conv2DOp op, Step &s) {
  Factor x(s, 0, 3), filter(s, 1, 4);
  filter.values = channelsFirst(filter.values);
  return convolve(x, filter, readBias(s, s[1].size(0)), windowOf(op));
}

static Expr convertDepthwise(tosa::DepthwiseConv2DOp op, Step &s) {
  Factor x(s, 0, 3), filter(s, 1, 4);
  s.require(s[1].size(2).isStatic(), "the number of channels must be static");
  Window window = windowOf(op);
  window.groups = s[1].size(2).dim();
  filter.values =
      filter.values.transpose({2, 3, 0, 1}).flatten(0, 2).flatten(1, 1);
  return convolve(x, filter, readBias(s, filter.values.size(0)), window);
}

/// Each slice of the result is an image, with the channels of all its taps.
static Expr convertConv3D(tosa::Conv3DOp op, Step &s) {
  constexpr int64_t kMostTaps = 256;
  Factor x(s, 0, 3), filter(s, 1, 4);
  int64_t taps = s[1].size(1).dim(), stride = op.getStride()[0],
          dilation = op.getDilation()[0];
  s.require(taps > 0 && taps <= kMostTaps,
            "its filter's depth must be static, and at most " +
                Twine(kMostTaps));
  Expr padded = x.values.pad(1, op.getPad()[0], op.getPad()[1], x.zero);
  Size depth =
      floorDiv(padded.size(1) - Size(taps - 1) * dilation - 1, stride) + 1;
  SmallVector<Expr> slices;
  for (int64_t tap : llvm::seq(taps))
    slices.push_back(padded.slice(1, Size(tap) * dilation, depth, stride));
  x.values = stack(slices, 4).flatten(4, 6).flatten(0, 2);
  filter.values = filter.values.transpose({0, 1, 4, 2, 3}).flatten(1, 3);
  return convolve(x, filter, readBias(s, s[1].size(0)), windowOf(op))
      .unflatten(0, {s[0].size(0), depth});
}

/// Pads `axis` or, by a negative amount, cuts it.
static Expr moveEdges(Expr x, int64_t axis, const Size &low, const Size &high,
                      double value) {
  Size size = x.size(axis) + low + high;
  return x.pad(axis, maxOf(low, 0), maxOf(high, 0), value)
      .slice(axis, maxOf(0 - low, 0), size);
}

/// The cube transposes no convolution of int8, so this spreads the pixels out.
static Expr convolveSpread(tosa::TransposeConv2DOp op, Step &s) {
  Factor x(s, 0, 3), filter(s, 1, 4);
  for (int64_t axis : {1, 2}) {
    Size taps = s[1].size(axis), gap = op.getStride()[axis - 1] - 1;
    x.values = moveEdges(x.values.flatten(axis + 1, axis + 1)
                             .pad(axis + 1, 0, gap, x.zero)
                             .flatten(axis, axis + 2),
                         axis, taps - 1 + op.getOutPad()[2 * axis - 2],
                         taps - 1 - gap + op.getOutPad()[2 * axis - 1], x.zero);
    filter.values = filter.values.slice(axis, taps - 1, taps, -1);
  }
  filter.values = channelsFirst(filter.values);
  return convolve(x, filter, readBias(s, s[1].size(0)), {});
}

static Expr convertTransposeConv(tosa::TransposeConv2DOp op, Step &s) {
  if (!holdsFloats(s[0]))
    return convolveSpread(op, s);
  // The operator can only cut, so zeros are added after it.
  Window window;
  Dims added(op.getOutPad());
  for (auto [cut, pad] : llvm::zip_equal(window.pads, added))
    cut = pad < 0 ? -std::exchange(pad, 0) : 0;
  bool grows = added != Dims(4);
  Value bias = readBias(s, s[1].size(0));
  Expr result = s.create<ConvTransposeOp>(
      s[0].element(), channelsFirst(s[0]), s[1].transpose({3, 0, 1, 2}),
      grows ? Value() : bias, unlessAll(s, op.getStride(), 1),
      window.padsAttr(s), nullptr, nullptr);
  result = channelsLast(
      result.pad(2, added[0], added[1]).pad(3, added[2], added[3]));
  return grows && bias ? result + s(bias) : result;
}

template <typename Op>
static Expr pool(Op op, Step &s, PoolKind kind, Expr x) {
  return channelsLast(s.create<PoolOp>(
      x.element(), PoolKindAttr::get(op.getContext(), kind), channelsFirst(x),
      op.getKernelAttr(), unlessAll(s, op.getStride(), 1),
      Window{Dims(op.getPad())}.padsAttr(s), nullptr));
}

static Expr convertMaxPool(tosa::MaxPool2dOp op, Step &s) {
  auto largest = [&](Expr x) { return pool(op, s, PoolKind::Max, x); };
  return holdsFloats(s[0]) &&
                 op.getNanMode() == tosa::NanPropagationMode::IGNORE
             ? ignoringNan(s[0], /*smallest=*/false, largest)
             : largest(s[0]);
}

static Expr convertAveragePool(tosa::AvgPool2dOp op, Step &s) {
  if (holdsFloats(s[0]))
    return pool(op, s, PoolKind::Average, s[0]);
  s.require(s[0].size(3).isStatic(), "the number of channels must be static");
  auto sum = [&](const Factor &x) {
    Size channels = x.values.size(3);
    Expr ones = x.values.like(1).expand(
        {channels, 1, op.getKernel()[0], op.getKernel()[1]});
    return convolve(x, {ones, 0}, {},
                    {.pads = Dims(op.getPad()),
                     .strides = Dims(op.getStride()),
                     .groups = channels.dim()});
  };
  Expr sums = sum({s, 0, 1}),
       counts =
           sum({s[0].like(1).expand({1, s[0].size(1), s[0].size(2), 1}), 0});
  // Halves round away from zero.
  Expr mean = (sums * 2 + sums.apply(Sign) * counts) / (counts * 2) +
              s.number(2, "a zero point");
  return mean.apply(Clip, {mean.like(-128), mean.like(127)})
      .cast(s.resultElement());
}

namespace {
/// Along one axis, pixel i of `to` lies at (i * step + start) / parts of
/// `from`.
struct Sampling {
  static Sampling on(PixelGrid grid, int64_t from, int64_t to) {
    if (grid == PixelGrid::Asymmetric)
      return {from, to, from, 0, to};
    if (grid == PixelGrid::HalfPixel)
      return {from, to, from * 2, from - to, to * 2};
    return {from, to, from - 1, 0, std::max<int64_t>(to - 1, 1)};
  }

  int64_t place(int64_t i) const {
    return std::clamp<int64_t>(i * step + start, 0, (from.dim() - 1) * parts);
  }

  /// Whether tbe.resize takes the same pixels on `grid`.
  bool fits(PixelGrid grid, bool isNearest) const {
    constexpr int64_t kLongest = 1 << 14;
    if (!isStatic({from, to}) || std::max(from.dim(), to.dim()) > kLongest ||
        std::min(from.dim(), to.dim()) < 1)
      return false;
    Sampling other = on(grid, from.dim(), to.dim());
    int64_t half = grid == PixelGrid::Asymmetric ? 0 : other.parts / 2;
    return llvm::all_of(llvm::seq(to.dim()), [&](int64_t i) {
      return isNearest ? (place(i) + parts / 2) / parts ==
                             (other.place(i) + half) / other.parts
                       : place(i) * other.parts == other.place(i) * parts;
    });
  }

  /// Integers come out multiplied by `parts`.
  Expr gather(Expr x, int64_t axis, bool isNearest) const {
    ExprBuilder &b = *x.owner;
    Expr places = b.range(start, to, step), whole = b.number(parts);
    places = places.apply(Clip, {places.like(0), b.number((from - 1) * parts)});
    if (isNearest)
      return x.gather((places + b.number(parts / 2)) / whole, axis);
    Expr below = places / whole, rest = places - below * whole;
    auto term = [&](Expr indices, Expr share) {
      if (holdsFloats(x))
        share = share.cast(b.builder.getF32Type()) / static_cast<double>(parts);
      Sizes sizes(4 - axis, 1);
      sizes[0] = to;
      return x.gather(indices, axis) * share.cast(x.element()).reshape(sizes);
    };
    return term(below, whole - rest) +
           term((below + 1).apply(Minimum, b.number(from - 1)), rest);
  }

  Size from, to;
  int64_t step, start, parts;
};
} // namespace

static Expr convertResize(tosa::ResizeOp op, Step &s) {
  Sizes scale = s.shape(1), offset = s.shape(2), border = s.shape(3);
  s.require(
      llvm::all_of(
          llvm::concat<Size>(scale, offset, border),
          [](const Size &size) { return llvm::isInt<24>(size.dim()); }) &&
          llvm::all_of(scale, [](const Size &size) { return size.dim() > 0; }),
      "its scale, offset and border must be small constants");
  auto along = [&](int64_t i) {
    Size from = s[0].size(1 + i);
    return Sampling{from,
                    floorDiv((from - 1) * scale[2 * i] - offset[i] + border[i],
                             scale[2 * i + 1]) +
                        1,
                    scale[2 * i + 1].dim(), offset[i].dim(),
                    scale[2 * i].dim()};
  };
  Sampling h = along(0), w = along(1);
  bool isNearest = op.getMode() == tosa::ResizeMode::NEAREST_NEIGHBOR;
  Expr x = s[0].cast(s.resultElement());
  for (PixelGrid grid :
       {PixelGrid::Asymmetric, PixelGrid::HalfPixel, PixelGrid::AlignCorners})
    if (holdsFloats(x) && h.fits(grid, isNearest) && w.fits(grid, isNearest))
      return channelsLast(s.create<ResizeOp>(
          x.element(), isNearest ? ResizeKind::Nearest : ResizeKind::Bilinear,
          channelsFirst(x), Sizes{h.to, w.to}, grid));
  return w.gather(h.gather(x, 1, isNearest), 2, isNearest);
}

static Expr convertMatMul(Step &s) {
  Factor a(s, 0, 2), b(s, 1, 3);
  Type element = s.resultElement();
  // TOSA does not broadcast a batch, so its producers tile the weights.
  if (auto tiled = b.values.getDefiningOp<ExpandOp>();
      tiled &&
      sizesOf(tiled.getInput()) == Sizes{1, b.values.size(1), b.values.size(2)})
    b.values = s(tiled.getInput());
  bool isShared = b.values.size(0) == 1;
  if (holdsFloats(a.values) && !isShared)
    return a.values.cast(element).matmul(b.values.cast(element));
  if (!holdsFloats(a.values) && !(isShared && isConstant(b.values)))
    return a.centered().matmul(b.centered());
  b.values = b.values.unflatten(0, {});
  Expr rows = a.values.size(0) == 1 || !holdsFloats(a.values)
                  ? a.values.flatten(0, 2)
                  : a.values;
  auto multiply = [&](Expr weights, Value bias) {
    return s.create<MatMulOp>(element, rows, weights, bias, false, false);
  };
  return (holdsFloats(rows) ? rows.cast(element).matmul(b.values.cast(element))
                            : multiplyIntegers(a, b, 1, {}, multiply))
      .reshape({s[0].size(0), s[0].size(1), s[1].size(2)});
}

void tosa_import::addWindows(Converters &all) {
  all.add<tosa::AvgPool2dOp>(convertAveragePool);
  all.add<tosa::Conv2DOp>(convertConv2D);
  all.add<tosa::Conv3DOp>(convertConv3D);
  all.add<tosa::DepthwiseConv2DOp>(convertDepthwise);
  all.add<tosa::MatMulOp>(convertMatMul);
  all.add<tosa::MaxPool2dOp>(convertMaxPool);
  all.add<tosa::ResizeOp>(convertResize);
  all.add<tosa::TransposeConv2DOp>(convertTransposeConv);
}
