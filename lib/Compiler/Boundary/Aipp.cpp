#include "Aipp.h"

#include "tbe/Dialect/IR/TbeOps.h"

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;
using Pixels = AippConfig::Pixels;

namespace {
/// What happens to the picture along its height or its width.
struct Extent {
  Size source, start, kept, before, after;
};

/// Works in float32, which has every integer that the steps make.
class Preprocessor {
public:
  Preprocessor(const AippConfig &config, BlockArgument input)
      : config(config), wanted(sizesOf(input)),
        builder(NameLoc::get(StringAttr::get(input.getContext(), "aipp")),
                input.getOwner(), input.getOwner()->begin()) {}

  FailureOr<Extent> measure(size_t axis) const;
  Value run(BlockArgument input, const Extent &h, const Extent &w);

private:
  template <typename Op, typename... Arguments>
  Value create(ArrayRef<Size> sizes, Value x, const Arguments &...arguments) {
    return Op::create(builder, getTensorType(sizes, getElementTypeOrSelf(x)), x,
                      arguments..., KernelAttr());
  }
  Value apply(ElementwiseKind kind, ValueRange operands) {
    return createElementwise(builder, builder.getLoc(), kind, operands);
  }
  Value reshape(Value x, ArrayRef<Size> sizes) {
    return createReshape(builder, builder.getLoc(), x, sizes);
  }
  Value constant(ArrayRef<int64_t> dims, ArrayRef<float> values) {
    return ConstantOp::create(
        builder,
        DenseElementsAttr::get(
            RankedTensorType::get(dims, builder.getF32Type()), values));
  }
  Value slice(Value x, size_t axis, const Size &offset, const Size &size);
  Value planesOfNv12(Value x);
  Value planesOfPacked(Value x);
  Value mix(Value x, ArrayRef<float> matrix);
  Value convertColours(Value x);

  /// Which of the picture's first three channels comes at `index`.
  int64_t swapped(int64_t index) const {
    if (!config.isOn("rbuv_swap_switch"))
      return index;
    return config.pixels() == Pixels::Nv12 ? (3 - index) % 3 : 2 - index;
  }

  const AippConfig &config;
  Sizes wanted;
  ImplicitLocOpBuilder builder;
};
} // namespace

FailureOr<Extent> Preprocessor::measure(size_t axis) const {
  StringRef side = axis == 2 ? "h" : "w", noun = axis == 2 ? "height" : "width";
  bool crops = config.isOn("crop"), pads = config.isOn("padding");
  std::string sourceField = ("src_image_size_" + side).str(),
              cropField = ("crop_size_" + side).str();
  auto orModels = [&](StringRef field) {
    return config.count(field) != 0 ? config.count(field) : wanted[axis];
  };
  Extent extent{orModels(sourceField),
                crops ? config.count("load_start_pos_" + side) : 0,
                orModels(crops ? cropField : sourceField)};
  if (pads) {
    extent.before =
        config.count(axis == 2 ? "top_padding_size" : "left_padding_size");
    extent.after =
        config.count(axis == 2 ? "bottom_padding_size" : "right_padding_size");
  }
  if (Size made = extent.kept + extent.before + extent.after;
      made != wanted[axis])
    return config.error(crops ? cropField : sourceField)
           << (crops ? cropField : sourceField)
           << (pads ? " and the padding give" : " gives") << " a " << noun
           << " of " << made.str() << ", but the model takes "
           << wanted[axis].str();
  if ((extent.source - extent.start - extent.kept).bounds().min < 0)
    return config.error(cropField)
           << "the crop ends at " << (extent.start + extent.kept).str()
           << ", but " << sourceField << " is " << extent.source.str();
  if (config.pixels() == Pixels::Nv12 && !extent.source.isMultipleOf(2))
    return config.error(sourceField)
           << sourceField << " is " << extent.source.str()
           << ", but YUV420SP needs an even " << noun;
  return extent;
}

Value Preprocessor::slice(Value x, size_t axis, const Size &offset,
                          const Size &size) {
  Sizes sizes = sizesOf(x), offsets(sizes.size());
  if (std::exchange(sizes[axis], size) == size)
    return x;
  offsets[axis] = offset;
  return create<SliceOp>(sizes, x, offsets, sizes, Dims(sizes.size(), 1));
}

/// The rows of Y are followed by half as many of U and V in pairs, each for 2 x
/// 2 pixels.
Value Preprocessor::planesOfNv12(Value x) {
  Size batch = wanted[0], half = floorDiv(sizesOf(x)[1], 3),
       width = sizesOf(x)[2], pairs = floorDiv(width, 2);
  Value luma = reshape(slice(x, 1, 0, half * 2), {batch, 1, half * 2, width});
  Value chroma = create<TransposeOp>(
      {batch, 2, half, pairs},
      reshape(slice(x, 1, half * 2, half), {batch, half, pairs, 2}),
      Dims{0, 3, 1, 2});
  chroma = create<ExpandOp>({batch, 2, half, 2, pairs, 2},
                            reshape(chroma, {batch, 2, half, 1, pairs, 1}));
  return ConcatOp::create(
      builder, getTensorType({batch, 3, half * 2, width}, builder.getF32Type()),
      ValueRange{luma, reshape(chroma, {batch, 2, half * 2, width})}, 1,
      KernelAttr());
}

Value Preprocessor::planesOfPacked(Value x) {
  Sizes sizes = sizesOf(x);
  x = create<TransposeOp>({sizes[0], sizes[3], sizes[1], sizes[2]}, x,
                          Dims{0, 3, 1, 2});
  return config.pixels() == Pixels::Xrgb
             ? slice(x, 1, config.isOn("ax_swap_switch"), 3)
             : x;
}

/// `matrix` has a row of three for each channel of the result.
Value Preprocessor::mix(Value x, ArrayRef<float> matrix) {
  int64_t channels = wanted[1].dim();
  Sizes sizes = sizesOf(x);
  Value terms = apply(Mul, {reshape(x, {sizes[0], 1, 3, sizes[2], sizes[3]}),
                            constant({channels, 3, 1, 1}, matrix)});
  Value sums = ReduceOp::create(
      builder,
      getTensorType({sizes[0], channels, 1, sizes[2], sizes[3]},
                    builder.getF32Type()),
      ReduceKind::Sum, terms, ArrayRef<int64_t>{2}, KernelAttr());
  return reshape(sums, {sizes[0], channels, sizes[2], sizes[3]});
}

/// By a matrix in 256ths, rounded to bytes. The defaults are BT.601's.
Value Preprocessor::convertColours(Value x) {
  static constexpr double kToBgr[3][3] = {{298, 516, 0},
                                          {298, -100, -208},
                                          {298, 0, 409}},
                          kToYuv[3][3] = {{66, 129, 25},
                                          {-38, -74, 112},
                                          {112, -94, -18}},
                          kBiases[] = {16, 128, 128};
  bool fromYuv = config.pixels() == Pixels::Nv12;
  int64_t channels = wanted[1].dim();
  SmallVector<float> matrix(channels * 3), shifts(channels, 0.5F);
  for (int64_t row = 0; row < channels; ++row) {
    for (int64_t column = 0; column < 3; ++column) {
      double factor = config.get("matrix_r" + Twine(row) + "c" + Twine(column),
                                 (fromYuv ? kToBgr : kToYuv)[row][column]) /
                      256;
      matrix[row * 3 + swapped(column)] = static_cast<float>(factor);
      if (fromYuv)
        shifts[row] -= static_cast<float>(
            factor *
            config.get("input_bias_" + Twine(column), kBiases[column]));
    }
    if (!fromYuv)
      shifts[row] += static_cast<float>(
          config.get("output_bias_" + Twine(row), kBiases[row]));
  }
  return apply(Clip,
               {apply(Floor, apply(Add, {mix(x, matrix),
                                         constant({channels, 1, 1}, shifts)})),
                constant({}, 0.0F), constant({}, 255.0F)});
}

Value Preprocessor::run(BlockArgument input, const Extent &h, const Extent &w) {
  Pixels pixels = config.pixels();
  Sizes given = pixels == Pixels::Nv12
                    ? Sizes{wanted[0], floorDiv(h.source, 2) * 3, w.source}
                    : Sizes{wanted[0], h.source, w.source,
                            pixels == Pixels::Grey  ? 1
                            : pixels == Pixels::Rgb ? 3
                                                    : 4};
  Type element = getElementTypeOrSelf(input);
  input.setType(
      getTensorType(given, builder.getIntegerType(8, /*isSigned=*/false)));
  Value x = createCast(builder, builder.getLoc(), input, builder.getF32Type());
  x = pixels == Pixels::Nv12 ? planesOfNv12(x) : planesOfPacked(x);
  x = slice(slice(x, 2, h.start, h.kept), 3, w.start, w.kept);
  int64_t channels = wanted[1].dim();
  if (pixels != Pixels::Grey && config.isOn("csc_switch")) {
    x = convertColours(x);
  } else if (pixels != Pixels::Grey &&
             (config.isOn("rbuv_swap_switch") || channels != 3)) {
    // As a product and no gather, it can be part of a generated kernel.
    SmallVector<float> matrix(channels * 3);
    for (int64_t channel = 0; channel < channels; ++channel)
      matrix[channel * 3 + swapped(channel)] = 1;
    x = mix(x, matrix);
  }
  SmallVector<float> offsets, scales;
  for (int64_t channel = 0; channel < channels; ++channel) {
    offsets.push_back(
        static_cast<float>(config.get("mean_chn_" + Twine(channel)) +
                           config.get("min_chn_" + Twine(channel))));
    scales.push_back(
        static_cast<float>(config.get("var_reci_chn_" + Twine(channel), 1)));
  }
  x = apply(Mul, {apply(Sub, {x, constant({1, channels, 1, 1}, offsets)}),
                  constant({1, channels, 1, 1}, scales)});
  if (sizesOf(x) != wanted)
    x = PadOp::create(builder, getTensorType(wanted, builder.getF32Type()),
                      PadMode::Constant, x, Sizes{0, 0, h.before, w.before},
                      Sizes{0, 0, h.after, w.after},
                      APFloat(config.get("padding_value")), KernelAttr());
  return createCast(builder, builder.getLoc(), x, element);
}

LogicalResult tbe::insertAipp(const AippConfig &config, BlockArgument input) {
  Sizes sizes = hasKnownSizes(input.getType()) ? sizesOf(input) : Sizes();
  if (sizes.size() != 4 || !isFloat(dataTypeOf(input)) || blockingOf(input) ||
      (sizes[1] != 1 && (sizes[1] != 3 || config.pixels() == Pixels::Grey)))
    return config.error("input_format")
           << "this input_format gives NCHW floats with "
           << (config.pixels() == Pixels::Grey ? "1 channel"
                                               : "1 or 3 channels")
           << ", but the model takes " << spell(sizes) << " "
           << StringRef(stringifyDataType(dataTypeOf(input)));
  Preprocessor preprocessor(config, input);
  FailureOr<Extent> h = preprocessor.measure(2);
  if (failed(h))
    return failure();
  FailureOr<Extent> w = preprocessor.measure(3);
  if (failed(w))
    return failure();
  auto uses = llvm::to_vector(llvm::make_pointer_range(input.getUses()));
  Value image = preprocessor.run(input, *h, *w);
  for (OpOperand *use : uses)
    use->set(image);
  return success();
}

LogicalResult tbe::replaceAippNodes(Block &graph) {
  auto isAipp = [](GenericOp op) { return op.getOpType() == "Aipp"; };
  for (GenericOp op :
       llvm::filter_to_vector(graph.getOps<GenericOp>(), isAipp)) {
    DictionaryAttr attributes = op.getCallAttrsAttr();
    auto text =
        attributes ? attributes.getAs<StringAttr>("aipp_config_path") : nullptr;
    if (!text || op.getNumOperands() != 1 || op.getNumResults() != 1)
      return emitError(op.getLoc(), "only a static Aipp node can be compiled");
    FailureOr<AippConfig> config = AippConfig::readJson(text, op.getLoc());
    if (failed(config))
      return failure();
    SmallVector<Operation *> replaced = {op};
    Value input = op.getOperand(0);
    for (; input.hasOneUse() && input.getDefiningOp<ReshapeOp>();
         input = replaced.back()->getOperand(0))
      replaced.push_back(input.getDefiningOp());
    if (!isa<BlockArgument>(input) || !input.hasOneUse() ||
        !hasKnownSizes(op.getType(0)) || blockingOf(op.getResult(0)))
      return emitError(op.getLoc(),
                       "an Aipp node must be the only reader of an input, and "
                       "have a known row-major result");
    input.setType(getTensorType(sizesOf(op.getResult(0)),
                                getElementTypeOrSelf(op.getType(0))));
    op.getResult(0).replaceAllUsesWith(input);
    for (Operation *old : replaced)
      old->erase();
    if (failed(insertAipp(*config, cast<BlockArgument>(input))))
      return failure();
  }
  return success();
}
