// Builders for convolutions and the other operators on images.

#include "Builders.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

std::optional<Format> ge::imageFormat(const Node &node, size_t index) {
  if (!node.input(index) || rankOf(node.input(index)) != 4)
    return std::nullopt;
  Format origin = statedLayout(node.inputTypes[index]).origin;
  if (origin != Format::ND)
    return std::ranges::is_permutation(axisNames(origin),
                                       std::string_view("NCHW"))
               ? std::optional(origin)
               : std::nullopt;
  if (node.attr("data_format").s() != "NHWC")
    return Format::NCHW;
  return index == 0 ? Format::NHWC : Format::HWCN;
}

namespace {
/// The dialect's image ops are NCHW, so others go between two transposes.
struct Image {
  static std::optional<Image> of(Node &node) {
    std::optional<Format> format = imageFormat(node, 0);
    if (!format || node.outputTypes[0].getRank() != 4)
      return std::nullopt;
    return Image{
        node, *format,
        node.views.reorder(node.input(0), *format, Format::NCHW, node.loc),
        reordered(node.outputTypes[0], *format, Format::NCHW)};
  }

  /// The H and W entries of an attribute that has two or four.
  std::optional<Dims> pair(StringRef key) const {
    Dims values = node.ints(key).value_or(Dims{1, 1});
    std::string_view axes = axisNames(format);
    if (values.size() == 4)
      values = {values[axes.find('H')], values[axes.find('W')]};
    return values.size() == 2 && isModest(values) ? std::optional(values)
                                                  : std::nullopt;
  }

  /// Top, left, bottom and right. SAME and rounding up are both read off the
  /// result's shape.
  std::optional<Dims> pads(StringRef key, ArrayRef<int64_t> window,
                           ArrayRef<int64_t> strides) const {
    StringRef mode = node.attr("padding").s().empty()
                         ? node.attr("padding_mode").s()
                         : node.attr("padding").s();
    Dims given = mode == "VALID" ? Dims(4) : node.ints(key).value_or(Dims(4));
    if (given.size() != 4 || !isModest(given))
      return std::nullopt;
    Dims pads = {given[0], given[2], given[1], given[3]};
    for (size_t i : {0, 1}) {
      int64_t in = dimsOf(input)[2 + i], out = result.getDimSize(2 + i);
      if (!isModest({in, out, window[i]}))
        return mode == "SAME" ? std::nullopt : std::optional(pads);
      int64_t needed =
          std::max<int64_t>((out - 1) * strides[i] + window[i] - in, 0);
      if (mode == "SAME")
        pads[i] = needed / 2;
      if (mode == "SAME" || node.attr("ceil_mode").b() ||
          (node.def.type() == "Pooling" && node.intOr("ceil_mode", 0) == 0))
        pads[2 + i] =
            std::max(mode == "SAME" ? 0 : pads[2 + i], needed - pads[i]);
    }
    return pads;
  }

  Value finish(Value value) const {
    return node.views.reorder(value, Format::NCHW, format, node.loc);
  }

  Node &node;
  Format format;
  Value input;
  TensorType result;
};
} // namespace

Value ge::buildConv(Node &node) {
  std::optional<Image> image = Image::of(node);
  std::optional<Format> filterFormat = imageFormat(node, 1);
  if (!image || !filterFormat || node.input(3))
    return {};
  Value filter =
      node.views.reorder(node.input(1), *filterFormat, Format::NCHW, node.loc);
  std::optional<Dims> strides = image->pair("strides"),
                      dilations = image->pair("dilations");
  ArrayRef<int64_t> taps = dimsOf(filter).take_back(2);
  if (!strides || !dilations || !isModest(taps))
    return {};
  std::optional<Dims> pads = image->pads("pads",
                                         {(taps[0] - 1) * (*dilations)[0] + 1,
                                          (taps[1] - 1) * (*dilations)[1] + 1},
                                         *strides);
  if (!pads)
    return {};
  return image->finish(node.create<ConvOp>(
      image->result, image->input, filter, node.input(2), *strides, *pads,
      *dilations, node.intOr("groups", 1), node.intOr("offset_x", 0)));
}

/// Its first input is the shape of its result.
Value ge::buildConvTranspose(Node &node) {
  Dims strides = node.ints("strides").value_or(Dims()),
       dilations = node.ints("dilations").value_or(Dims(4, 1)),
       pads = node.ints("pads").value_or(Dims());
  if (imageFormat(node, 1) != Format::NCHW ||
      imageFormat(node, 2) != Format::NCHW ||
      node.attr("data_format").s() == "NHWC" || node.input(4) ||
      node.intOr("offset_x", 0) ||
      node.ints("output_padding").value_or(Dims(4)) != Dims(4) ||
      llvm::any_of(ArrayRef{strides, dilations, pads}, [](const Dims &values) {
        return values.size() != 4 || !isModest(values);
      }))
    return {};
  return node.create<ConvTransposeOp>(
      node.resultType(), node.input(1), node.input(2), node.input(3),
      ArrayRef(strides).take_back(2), Dims{pads[0], pads[2], pads[1], pads[3]},
      ArrayRef(dilations).take_back(2), node.intOr("groups", 1));
}

Value ge::buildPool(Node &node) {
  std::optional<Image> image = Image::of(node);
  if (!image)
    return {};
  bool isCaffe = node.def.type() == "Pooling";
  bool isMax = isCaffe ? node.intOr("mode", 0) == 0
                       : StringRef(node.def.type()).starts_with("Max");
  std::optional<Dims> window = image->pair(isCaffe ? "window" : "ksize"),
                      strides = image->pair(isCaffe ? "stride" : "strides");
  bool isGlobal = node.attr("global_pooling").b();
  if (isGlobal)
    window = Dims(dimsOf(image->input).take_back(2));
  if (!window || !strides || image->pair("dilation") != Dims{1, 1} ||
      node.intOr("divisor_override", 0) != 0)
    return {};
  std::optional<Dims> pads =
      isGlobal ? Dims(4)
               : image->pads(isCaffe ? "pad" : "pads", *window, *strides);
  if (!pads)
    return {};
  bool countsPads = !isMax && (isCaffe || (node.attr("exclusive").has_b() &&
                                           !node.attr("exclusive").b()));
  // What rounding up adds is never counted, which the op cannot say.
  if (countsPads && (isCaffe || node.attr("ceil_mode").b()) &&
      ((*pads)[0] != (*pads)[2] || (*pads)[1] != (*pads)[3]))
    return {};
  return image->finish(node.create<PoolOp>(
      image->result, isMax ? PoolKind::Max : PoolKind::Average, image->input,
      *window, *strides, *pads, countsPads));
}

Value ge::buildResize(Node &node) {
  std::optional<Image> image = Image::of(node);
  if (!image || !image->result.hasStaticShape())
    return {};
  PixelGrid grid = node.attr("align_corners").b() ? PixelGrid::AlignCorners
                   : node.attr("half_pixel_centers").b()
                       ? PixelGrid::HalfPixel
                       : PixelGrid::Asymmetric;
  Value resized = node.create<ResizeOp>(
      image->result.clone(getElementTypeOrSelf(image->input)),
      StringRef(node.def.type()).contains("Bilinear") ? ResizeKind::Bilinear
                                                      : ResizeKind::Nearest,
      image->input, Sizes(image->result.getShape().take_back(2)), grid);
  // TensorFlow's bilinear resize gives float32, whatever it reads.
  return image->finish(createCast(node.builder, node.loc, resized,
                                  image->result.getElementType()));
}

Value ge::buildLrn(Node &node) {
  std::optional<Image> image = Image::of(node);
  if (!image || node.attr("norm_region").s() == "WITHIN_CHANNEL" ||
      !isModest(node.intOr("depth_radius", 5)))
    return {};
  return image->finish(node.create<LrnOp>(
      image->result, image->input, node.intOr("depth_radius", 5),
      APFloat(node.floatOr("bias", 1)), APFloat(node.floatOr("alpha", 1)),
      APFloat(node.floatOr("beta", 0.5))));
}

/// On images it is a convolution whose filter covers them.
Value ge::buildFullyConnection(Node &node) {
  if (!node.input(1) || node.input(3) || node.intOr("axis", 1) != 1 ||
      node.attr("transpose").b())
    return {};
  if (rankOf(node.input(0)) == 2)
    return node.create<MatMulOp>(
        node.resultType(), node.input(0), node.input(1), node.input(2), false,
        statedLayout(node.inputTypes[1]).origin != Format::HWCN);
  if (imageFormat(node, 0) != Format::NCHW ||
      imageFormat(node, 1) != Format::NCHW)
    return {};
  return node.create<ConvOp>(node.resultType(), node.input(0), node.input(1),
                             node.input(2), Dims{1, 1}, Dims(4), Dims{1, 1}, 1,
                             0);
}
