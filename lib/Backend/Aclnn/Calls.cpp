// The arguments of each aclnn call. A function takes its inputs, its outputs
// and its attributes each in order.

#include "Functions.h"

#include "tbe/Runtime/Model.h"

using namespace mlir;
using namespace tbe;

/// The precision mode has already chosen the types, so the cube keeps them.
static constexpr int64_t kKeepDtype = 0;

static int64_t typeNumber(Value value) {
  return static_cast<int64_t>(dataTypeOf(value));
}

static void reshapeLast(SmallVectorImpl<CallParam> &params,
                        ArrayRef<Size> sizes) {
  TensorDescAttr &desc = params.back().tensors[0].desc;
  desc = withShape(desc, sizes);
}

/// With all dims before the last as rows.
static Sizes asMatrix(Value value) {
  Sizes sizes = sizesOf(value);
  return {product(ArrayRef(sizes).drop_back()), sizes.back()};
}

static void addArguments(ElementwiseOp op, OperatorCall &call) {
  using enum ElementwiseKind;
  for (auto [name, input] :
       llvm::zip(std::array{"self", "other", "third"}, op.getInputs()))
    call.input(name, input);
  ElementwiseKind kind = op.getKind();
  if (kind == Elu || kind == LeakyRelu || kind == Swish)
    call.floatAttr("factor", op.getParamsAttr()[0]);
  if (kind == Elu)
    call.floatAttr("scale", 1).floatAttr("inputScale", 1);
  if (kind == Add || kind == Sub)
    call.intAttr("alpha", 1);
  if (kind == Gelu || kind == GeluTanh)
    call.intAttr("approximate", kind == GeluTanh);
  if (kind == Relu6)
    call.intAttr("min", 0).intAttr("max", 6);
  if (kind == Softplus)
    call.floatAttr("beta", 1).floatAttr("threshold", 20);
  if (kind == Div && !isFloat(dataTypeOf(op)))
    call.intAttr("mode", /*towards zero*/ 1);
}

template <typename Conv>
static void addConvArguments(Conv op, OperatorCall &call) {
  constexpr bool kTransposed = std::is_same_v<Conv, ConvTransposeOp>;
  ArrayRef<int64_t> pads = op.getPads();
  call.input("input", op.getInput(), Format::NCHW)
      .input("weight", op.getFilter(), Format::NCHW)
      .optionalInput("bias", op.getBias())
      .intsAttr("stride", op.getStrides())
      .intsAttr("padding", pads.take_front(2) == pads.take_back(2)
                               ? Dims{pads[0], pads[1]}
                               : Dims{pads[0], pads[2], pads[1], pads[3]})
      .intsAttr("dilation", op.getDilations())
      .boolAttr("transposed", kTransposed)
      .intsAttr("outputPadding", {0, 0})
      .intAttr("groups", static_cast<int64_t>(op.getGroups()))
      .intAttr("cubeMathType", kKeepDtype)
      .output("output", op.getResult(), Format::NCHW);
}

static void addArguments(MatMulOp op, OperatorCall &call) {
  bool joinsRows = dimsOf(op.getRhs()).size() == 2 && !op.getTransposeLhs();
  if (op.getBias())
    call.input("self", op.getBias());
  call.input("mat1", op.getLhs()).output("out", op.getResult());
  if (joinsRows) {
    reshapeLast(call.inputs, asMatrix(op.getLhs()));
    reshapeLast(call.outputs, asMatrix(op.getResult()));
  }
  call.input("mat2", op.getRhs())
      .intAttr("mat1View", op.getTransposeLhs() ? TbeViewTransposed : 0)
      .intAttr("mat2View", op.getTransposeRhs() ? TbeViewTransposed : 0);
  if (op.getBias())
    call.intAttr("beta", 1).intAttr("alpha", 1);
  call.intAttr("cubeMathType", kKeepDtype);
}

static void addArguments(DequantMatMulOp op, OperatorCall &call) {
  call.input("x", op.getInput()).output("y", op.getResult());
  reshapeLast(call.inputs, asMatrix(op.getInput()));
  reshapeLast(call.outputs, asMatrix(op.getResult()));
  call.input("weight", op.getWeight())
      .input("antiquantScale", op.getScales())
      .optionalInput("antiquantOffset", op.getOffsets())
      .optionalInput("bias", op.getBias())
      .intAttr("weightView",
               TbeViewTransposed |
                   (op.getBits() == 4 ? TbeViewAsInt4 : TbeViewAsInt8))
      .intAttr("scaleView", TbeViewTransposed)
      .intAttr("offsetView", TbeViewTransposed)
      .intAttr("antiquantGroupSize",
               dimsOf(op.getScales())[1] == 1 ? 0 : op.getGroupAttr().getInt());
}

static void addArguments(PoolOp op, OperatorCall &call) {
  call.input("self", op.getInput(), Format::NCHW)
      .output("out", op.getResult(), Format::NCHW)
      .intsAttr("kernel", op.getWindow())
      .intsAttr("strides", op.getStrides());
  if (op.getKind() == PoolKind::Max)
    call.intAttr("autoPad", 0)
        .intsAttr("pads", op.getPads())
        .intsAttr("dilations", {1, 1})
        .intAttr("ceilMode", 0);
  else
    call.intsAttr("paddings", op.getPads().take_front(2))
        .boolAttr("ceilMode", false)
        .boolAttr("countIncludePad", op.getCountPads())
        .intAttr("divisorOverride", 0)
        .intAttr("cubeMathType", kKeepDtype);
}

static void addArguments(ResizeOp op, OperatorCall &call) {
  call.input("self", op.getInput(), Format::NCHW)
      .sizesInput("outputSize", op.getSizes())
      .output("out", op.getResult(), Format::NCHW);
  bool isLinear = op.getKind() == ResizeKind::Bilinear;
  if (isLinear)
    call.boolAttr("alignCorners", op.getGrid() == PixelGrid::AlignCorners);
  // Without scales, they follow from the sizes.
  if (isLinear || op.getGrid() == PixelGrid::HalfPixel)
    call.floatAttr("scalesH", 0).floatAttr("scalesW", 0);
}

static void addArguments(ReduceOp op, OperatorCall &call) {
  call.input("self", op.getInput());
  if (op.getKind() == ReduceKind::Prod)
    call.intAttr("dim", op.getAxes()[0]);
  else
    call.intsAttr("dims", op.getAxes());
  call.boolAttr("keepDims", true);
  if (op.getKind() != ReduceKind::Max && op.getKind() != ReduceKind::Min)
    call.intAttr("dtype", typeNumber(op));
}

static void addArguments(NormOp op, OperatorCall &call) {
  call.input("input", op.getInput())
      .output("out", op.getOutput())
      .floatAttr("epsilon", op.getEpsilon().convertToFloat());
  if (op.getKind() == NormKind::Rms)
    call.input("gamma", op.getScale()).output("rstd", op.getStatistics()[0]);
  else
    call.sizesInput("normalizedShape", sizesOf(op.getScale()))
        .input("weight", op.getScale())
        .input("bias", op.getShift());
}

static void addArguments(AddNormOp op, OperatorCall &call) {
  call.input("x1", op.getLhs())
      .input("x2", op.getRhs())
      .input("gamma", op.getScale())
      .floatAttr("epsilon", op.getEpsilon().convertToFloat())
      .output("y", op.getOutput());
  if (op.getShift())
    call.input("beta", op.getShift())
        .boolAttr("additionalOutput", true)
        .output("mean", op.getStatistics()[0]);
  call.output("rstd", op.getStatistics().back()).output("x", op.getSum());
}

static void addArguments(SliceOp op, OperatorCall &call) {
  Sizes ends;
  for (auto [offset, size, stride] :
       llvm::zip_equal(op.getOffsets(), op.getSizes(), op.getStrides()))
    ends.push_back(maxOf(offset + (size - 1) * stride + 1, offset));
  call.input("self", op.getInput())
      .sizesInput("starts", op.getOffsets())
      .sizesInput("ends", ends)
      .intsAttr("axes", llvm::to_vector(llvm::seq(std::ssize(ends))))
      .intsAttr("steps", op.getStrides());
}

static void addArguments(PadOp op, OperatorCall &call) {
  Sizes pads;
  for (auto [low, high] :
       llvm::zip_equal(llvm::reverse(op.getLow()), llvm::reverse(op.getHigh())))
    pads.append({low, high});
  call.input("self", op.getInput())
      .sizesInput("pad", pads)
      .constantInput("value", getSplat(RankedTensorType::get(
                                           {}, op.getType().getElementType()),
                                       op.getValue().convertToDouble()));
}

static void addArguments(GatherOp op, OperatorCall &call) {
  call.input("self", op.getInput())
      .input("index", op.getIndices())
      .output("out", op.getResult())
      .intAttr("dim", op.getAxisAttr().getInt());
  if (!dimsOf(op.getIndices()).empty())
    return;
  // An index has at least one dim.
  Sizes sizes = sizesOf(op.getInput());
  sizes[op.getAxis()] = 1;
  reshapeLast(call.inputs, Size(1));
  reshapeLast(call.outputs, sizes);
}

static void addArguments(AttentionOp op, StringRef function,
                         OperatorCall &call) {
  bool isFused = function.contains("Fused");
  call.input("query", op.getQuery())
      .input("key", op.getKey())
      .input("value", op.getValue())
      .optionalInput("pseShift", op.getBias())
      .optionalInput("attenMask", op.getHidden())
      .intAttr("numHeads", dimsOf(op.getQuery())[op.getHeadAxis()])
      .floatAttr("scaleValue", op.getScale().convertToFloat());
  if (isFused)
    call.intAttr("preTokens", INT32_MAX).intAttr("nextTokens", INT32_MAX);
  // Its second bit corrects the rows that are all hidden.
  call.stringAttr("inputLayout", op.getHeadsFirst() ? "BNSD" : "BSND")
      .intAttr("numKeyValueHeads", dimsOf(op.getKey())[op.getHeadAxis()])
      .intAttr("innerPrecise", isFused && op.getZeroRows() ? 2 : 0);
}

OperatorCall aclnn::callOf(Operation *op, StringRef function) {
  OperatorCall call(op->getContext());
  auto alongAxis = [&](auto typed) -> OperatorCall & {
    return call.input("self", typed.getInput())
        .intAttr("dim", typed.getAxisAttr().getInt());
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case<ElementwiseOp, MatMulOp, DequantMatMulOp, PoolOp, ResizeOp,
            ReduceOp, NormOp, AddNormOp, SliceOp, PadOp, GatherOp>(
          [&](auto typed) { addArguments(typed, call); })
      .Case<ConvOp, ConvTransposeOp>(
          [&](auto conv) { addConvArguments(conv, call); })
      .Case([&](AttentionOp attention) {
        addArguments(attention, function, call);
      })
      .Case([&](CastOp cast) {
        call.input("self", cast.getInput()).intAttr("dtype", typeNumber(cast));
      })
      .Case([&](SoftmaxOp softmax) { alongAxis(softmax); })
      .Case([&](ArgExtremeOp extreme) {
        alongAxis(extreme).boolAttr("keepdim", false);
      })
      .Case([&](TopKOp top) {
        alongAxis(top)
            .sizesInput("k", top.getK())
            .boolAttr("largest", !top.getSmallest())
            .boolAttr("sorted", true)
            .output("values", top.getValues())
            .output("indices", top.getIndices());
      })
      .Case([&](CumSumOp sums) {
        alongAxis(sums)
            .boolAttr("exclusive", sums.getExclusive())
            .boolAttr("reverse", sums.getReverse());
      })
      .Case([&](GatherElementsOp gather) {
        alongAxis(gather).input("index", gather.getIndices());
      })
      .Case([&](ScatterOp scatter) {
        alongAxis(scatter)
            .input("index", scatter.getIndices())
            .input("src", scatter.getUpdates())
            .intAttr("reduce", static_cast<int64_t>(scatter.getKind()));
      })
      .Case([&](UpdateOp update) {
        call.input("indices", update.getStarts())
            .input("updates", update.getUpdates())
            .intAttr("axis", update.getAxisAttr().getInt());
      })
      .Case([&](TransposeOp transpose) {
        call.input("self", transpose.getInput())
            .intsAttr("dims", transpose.getPermutation());
      })
      .Case([&](ConcatOp concat) {
        call.variadicInput("tensor", concat.getInputs())
            .intAttr("dim", concat.getAxisAttr().getInt());
      })
      .Case([&](ExpandOp expand) {
        call.input("self", expand.getInput())
            .sizesInput("size", sizesOf(expand));
      })
      .Case([&](RangeOp range) {
        call.hostInput("start", range.getStart(), {})
            .hostInput("end", range.getLimit(), {})
            .intAttr("step", range.getStepAttr().getInt());
      })
      .Case([&](RotaryOp rotary) {
        call.input("x", rotary.getInput())
            .input("cos", rotary.getCos())
            .input("sin", rotary.getSin())
            .intAttr("mode", rotary.getInterleaved());
      })
      .Case([&](SwiGluOp gated) {
        call.input("x", gated.getInput()).intAttr("dim", -1);
      });
  if (call.outputs.empty())
    call.output("out", op->getResult(0));
  return call;
}
