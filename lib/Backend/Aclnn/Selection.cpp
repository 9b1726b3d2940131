// Which function runs an op, and the limits of each.

#include "Dialect/IR/Decompositions/Indices.h"
#include "Functions.h"

using namespace mlir;
using namespace tbe;
using aclnn::Selection;

namespace {
/// The first limit that is broken.
struct Limits : Selection {
  explicit Limits(StringRef function) : Selection{function} {}

  Limits &need(bool holds, StringRef what) {
    if (!holds && limit.empty())
      limit = what;
    return *this;
  }
};
} // namespace

/// An unbounded dim is left for the call itself to refuse.
static bool isAtMost(const Size &size, int64_t most) {
  return size.bounds().max.value_or(0) <= most;
}

static Selection selectFor(ElementwiseOp op) {
  using enum ElementwiseKind;
  // clang-format off
  static constexpr std::pair<ElementwiseKind, StringRef> kFunctions[] = {
      {Identity, "aclnnInplaceCopy"}, {Abs, "aclnnAbs"}, {Acos, "aclnnAcos"}, {Acosh, "aclnnAcosh"},
      {Asin, "aclnnAsin"}, {Asinh, "aclnnAsinh"}, {Atan, "aclnnAtan"}, {Atanh, "aclnnAtanh"},
      {Ceil, "aclnnCeil"}, {Cos, "aclnnCos"}, {Cosh, "aclnnCosh"}, {Elu, "aclnnElu"}, {Erf, "aclnnErf"},
      {Exp, "aclnnExp"}, {Floor, "aclnnFloor"}, {Gelu, "aclnnGeluV2"}, {GeluTanh, "aclnnGeluV2"},
      {HardSigmoid, "aclnnHardsigmoid"}, {HardSwish, "aclnnHardswish"}, {LeakyRelu, "aclnnLeakyRelu"},
      {Log, "aclnnLog"}, {Mish, "aclnnMish"}, {Neg, "aclnnNeg"}, {Reciprocal, "aclnnReciprocal"},
      {Relu, "aclnnRelu"}, {Relu6, "aclnnHardtanh"}, {Round, "aclnnRound"}, {Sigmoid, "aclnnSigmoid"},
      {Sign, "aclnnSign"}, {Sin, "aclnnSin"}, {Sinh, "aclnnSinh"}, {Softplus, "aclnnSoftplus"},
      {Sqrt, "aclnnSqrt"}, {Swish, "aclnnSwish"}, {Tan, "aclnnTan"}, {Tanh, "aclnnTanh"},
      {Add, "aclnnAdd"}, {Sub, "aclnnSub"}, {Mul, "aclnnMul"}, {Div, "aclnnDiv"},
      {Mod, "aclnnFmodTensor"}, {FloorMod, "aclnnRemainderTensorTensor"}, {Maximum, "aclnnMaximum"},
      {Minimum, "aclnnMinimum"}, {Pow, "aclnnPowTensorTensor"}, {Clip, "aclnnClampTensor"},
      {Invert, "aclnnBitwiseNot"}, {BitwiseAnd, "aclnnBitwiseAndTensor"},
      {BitwiseOr, "aclnnBitwiseOrTensor"}, {BitwiseXor, "aclnnBitwiseXorTensor"},
      {Not, "aclnnLogicalNot"}, {And, "aclnnLogicalAnd"}, {Or, "aclnnLogicalOr"},
      {Equal, "aclnnEqTensor"}, {NotEqual, "aclnnNeTensor"}, {Less, "aclnnLtTensor"},
      {LessEqual, "aclnnLeTensor"}, {Greater, "aclnnGtTensor"}, {GreaterEqual, "aclnnGeTensor"},
      {Select, "aclnnSWhere"}};
  // clang-format on
  if (op.getKind() == Div && !isFloat(dataTypeOf(op)))
    return {"aclnnDivMod"};
  for (auto [kind, function] : kFunctions)
    if (kind == op.getKind())
      return Limits(function).need(kind != HardSigmoid ||
                                       op.getParamsAttr().asArrayRef() ==
                                           ArrayRef{1.0F / 6, 0.5F},
                                   "has only the slope 1/6 and the offset 1/2");
  return {};
}

static bool hasOneType(Operation *op) {
  return dataTypeOf(op->getOperand(0)) == dataTypeOf(op->getResult(0));
}

static bool isSymmetric(ArrayRef<int64_t> pads) {
  return pads.take_front(2) == pads.take_back(2);
}

/// Whether all batches of the left operand are rows of one matrix.
static bool isOneProduct(MatMulOp op) {
  return dimsOf(op.getRhs()).size() == 2 &&
         (!op.getTransposeLhs() || dimsOf(op.getLhs()).size() == 2);
}

static Selection selectFor(MatMulOp op) {
  return Limits(op.getBias() ? "aclnnAddmm" : "aclnnMatmul")
      .need(hasOneType(op), "writes the type of its factors")
      .need(!op.getBias() || isOneProduct(op), "takes no batch")
      .need(dimsOf(op).size() <= 6 || isOneProduct(op), "takes at most 6 dims");
}

StringRef aclnn::packedTwin(Operation *op, StringRef function) {
  auto product = dyn_cast<MatMulOp>(op);
  if (!product || !isOneProduct(product) || !isConstant(product.getRhs()) ||
      *llvm::min_element(dimsOf(product.getRhs())) <= 1)
    return "";
  return function == "aclnnAddmm" ? "aclnnAddmmWeightNz"
                                  : "aclnnMatmulWeightNz";
}

static Selection selectFor(PoolOp op) {
  ArrayRef<int64_t> pads = op.getPads(), window = op.getWindow();
  bool fits = pads[0] + pads[2] <= window[0] && pads[1] + pads[3] <= window[1];
  bool isMax = op.getKind() == PoolKind::Max;
  return Limits(isMax ? "aclnnMaxPool" : "aclnnAvgPool2d")
      .need(fits, "takes pads of at most the window on both sides together")
      .need(isMax || isSymmetric(pads), "takes equal pads on both sides");
}

static Selection selectFor(ResizeOp op) {
  PixelGrid grid = op.getGrid();
  if (op.getKind() == ResizeKind::Bilinear)
    return Limits("aclnnUpsampleBilinear2d")
        .need(grid != PixelGrid::Asymmetric, "has no asymmetric grid");
  return Limits(grid == PixelGrid::HalfPixel ? "aclnnUpsampleNearestExact2d"
                                             : "aclnnUpsampleNearest2d")
      .need(grid != PixelGrid::AlignCorners, "cannot align corners");
}

static Selection selectFor(ReduceOp op) {
  static constexpr StringRef kFunctions[] = {
      "aclnnReduceSum", "aclnnMean", "aclnnAmax", "aclnnAmin", "aclnnProdDim"};
  return Limits(kFunctions[static_cast<size_t>(op.getKind())])
      .need(!op.getParts(), "has no parts")
      .need(op.getKind() != ReduceKind::Prod || op.getAxes().size() == 1,
            "takes one axis");
}

/// 310P's kernels move whole blocks.
static bool fillsBlocks(Value x, const Chip &chip, DataType dtype,
                        int64_t block) {
  return chip.cubeReadsRowMajor() ||
         (sizesOf(x).back() * byteWidth(dtype)).isMultipleOf(block);
}

static Selection selectFor(NormOp op, const Chip &chip, DataType dtype) {
  if (op.getKind() == NormKind::Rms)
    return Limits("aclnnRmsNorm")
        .need(fillsBlocks(op.getInput(), chip, dtype, 32),
              "needs rows of whole 32 bytes on this chip");
  return Limits("aclnnLayerNorm")
      .need(llvm::all_of(op.getStatistics(), std::mem_fn(&Value::use_empty)),
            "gives no variance");
}

static Selection selectFor(AttentionOp op, const Chip &chip) {
  Sizes scores = op.getScoreSizes();
  Size size = sizesOf(op.getQuery())[3],
       keyHeads = sizesOf(op.getKey())[op.getHeadAxis()];
  bool decodes = scores[2] == 1, isOld = !chip.cubeReadsRowMajor();
  return Limits(isOld                   ? "aclnnIncreFlashAttentionV4"
                : chip.hasGeOperators() ? "aclnnFusedInferAttentionScoreV3"
                                        : "aclnnFusedInferAttentionScoreV5")
      .need(isStatic({scores[1], keyHeads, size}), "needs static heads")
      .need(op.hasWholeMasks(), "takes one whole mask for all heads")
      .need(sizesOf(op.getValue())[3] == size, "needs values as wide as keys")
      .need(isAtMost(scores[1], 256), "takes at most 256 heads")
      .need(isAtMost(floorDiv(scores[1], keyHeads), 64),
            "shares a key between at most 64 heads")
      .need(isAtMost(size, 512), "takes heads of at most 512 elements")
      .need(size.isMultipleOf(16) || (decodes && !isOld),
            "takes heads of a multiple of 16 elements")
      .need(!isOld || decodes, "takes one query")
      .need(!isOld || !op.getBias(), "takes no bias on this chip")
      .need(!isOld || (isAtMost(scores[0], 256) && isAtMost(scores[3], 65536)),
            "takes at most 256 sequences of 65,536 keys");
}

static Selection selectFor(RotaryOp op, const Chip &chip) {
  Sizes sizes = sizesOf(op.getInput()), angles = sizesOf(op.getCos());
  bool isOld = !chip.cubeReadsRowMajor(), interleaved = op.getInterleaved();
  return Limits("aclnnRotaryPositionEmbedding")
      .need(sizes[3].isStatic() && isAtMost(sizes[3], isOld ? 128 : 895),
            isOld ? "takes heads of at most 128 elements on this chip"
                  : "takes heads of fewer than 896 elements")
      .need(!isOld || (sizes[3].isMultipleOf(32) && !interleaved),
            "takes only halves of a multiple of 16 elements on this chip")
      .need(angles[2] == 1 && angles[1] == sizes[1],
            "needs the sequence before the heads, with angles for each token")
      .need(isAtMost(sizes[0], 999) && isAtMost(sizes[2], 999) &&
                (!interleaved || isAtMost(sizes[0] * sizes[2], 999)),
            "takes fewer than 1,000 sequences and heads")
      .need(!interleaved || angles[0] == 1,
            "takes the same interleaved angles for all sequences");
}

static Selection selectFor(DequantMatMulOp op, const Chip &chip) {
  Size depth = sizesOf(op.getInput()).back();
  int64_t group = op.getGroupAttr().getInt();
  return Limits("aclnnWeightQuantBatchMatmulV2")
      .need(chip.cubeReadsRowMajor(), "takes no groups on this chip")
      .need(isAtMost(depth, UINT16_MAX) &&
                dimsOf(op.getWeight())[0] <= UINT16_MAX,
            "takes at most 65,535 rows and columns")
      .need(depth.isStatic() && (group >= depth.dim() || group % 32 == 0),
            "takes groups of a multiple of 32");
}

Selection aclnn::select(Operation *op, const Chip &chip, DataType dtype) {
  auto always = [](StringRef function) { return Selection{function}; };
  constexpr StringRef kFromFront = "takes no index from the end";
  return llvm::TypeSwitch<Operation *, Selection>(op)
      .Case<ElementwiseOp, MatMulOp, PoolOp, ResizeOp, ReduceOp>(
          [](auto typed) { return selectFor(typed); })
      .Case<AttentionOp, RotaryOp, DequantMatMulOp>(
          [&](auto typed) { return selectFor(typed, chip); })
      .Case([&](NormOp norm) { return selectFor(norm, chip, dtype); })
      .Case([&](ConvOp) {
        return Limits("aclnnConvolution")
            .need(hasOneType(op), "writes the type of its factors");
      })
      .Case([](ConvTransposeOp conv) {
        return Limits("aclnnConvolution")
            .need(isSymmetric(conv.getPads()),
                  "takes equal pads on both sides when transposed");
      })
      .Case([&](AddNormOp norm) {
        return Limits(norm.getShift() ? "aclnnAddLayerNorm" : "aclnnAddRmsNorm")
            .need(fillsBlocks(norm.getLhs(), chip, dtype, 32),
                  "needs rows of whole 32 bytes on this chip");
      })
      .Case([&](SwiGluOp gated) {
        return Limits("aclnnSwiGlu")
            .need(fillsBlocks(gated.getInput(), chip, dtype, 64),
                  "needs rows of whole 64 bytes on this chip");
      })
      .Case([](UpdateOp update) {
        return Limits("aclnnInplaceScatterUpdate")
            .need(product(sizesOf(update.getUpdates())).bounds().min > 0,
                  "takes no empty tensor");
      })
      .Case([](SliceOp slice) {
        return Limits("aclnnSliceV2")
            .need(llvm::all_of(slice.getStrides(),
                               [](int64_t stride) { return stride > 0; }),
                  "steps only forwards");
      })
      .Case([](PadOp pad) {
        return Limits("aclnnConstantPadNd")
            .need(pad.getMode() == PadMode::Constant, "pads with a constant");
      })
      .Case([&](GatherOp gather) {
        return Limits("aclnnGatherV2")
            .need(countsFromFront(gather.getIndices()), kFromFront);
      })
      .Case([&](ScatterOp scatter) {
        return Limits("aclnnScatter")
            .need(countsFromFront(scatter.getIndices()), kFromFront)
            .need(scatter.getKind() <= ScatterKind::Mul,
                  "replaces, adds or multiplies");
      })
      .Case([&](SoftmaxOp softmax) {
        return always(softmax.getLog() ? "aclnnLogSoftmax" : "aclnnSoftmax");
      })
      .Case([&](ArgExtremeOp extreme) {
        return always(extreme.getSmallest() ? "aclnnArgMin" : "aclnnArgMax");
      })
      .Case([&](CastOp) { return always("aclnnCast"); })
      .Case([&](TopKOp) { return always("aclnnTopk"); })
      .Case([&](CumSumOp) { return always("aclnnCumsumV2"); })
      .Case([&](TransposeOp) { return always("aclnnPermute"); })
      .Case([&](ConcatOp) { return always("aclnnCat"); })
      .Case([&](GatherElementsOp) { return always("aclnnGather"); })
      .Case([&](ExpandOp) { return always("aclnnExpand"); })
      .Case([&](RangeOp) { return always("aclnnArange"); })
      .Default(Selection());
}
