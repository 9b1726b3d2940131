#include "Analysis/Stages.h"
#include "Constants.h"
#include "tbe/Transforms/Passes.h"

namespace tbe {
#define GEN_PASS_DEF_FOLDBATCHNORMPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

static Value apply(ImplicitLocOpBuilder &builder, ElementwiseKind kind,
                   ValueRange operands) {
  return createElementwise(builder, builder.getLoc(), kind, operands);
}

/// A vector, reshaped so that it broadcasts along `axis` of `like`.
static Value along(ImplicitLocOpBuilder &builder, Value vector, Value like,
                   int64_t axis) {
  Sizes dims(dimsOf(like).size(), 1);
  dims[axis] = sizesOf(vector)[0];
  return createReshape(builder, builder.getLoc(), vector, dims);
}

static void expand(BatchNormOp op) {
  using enum ElementwiseKind;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  // A variance near zero needs more than 16 bits.
  Type element = op.getType().getElementType();
  Type wide = element.isF64() ? element : builder.getF32Type();
  auto widen = [&](Value value) {
    return createCast(builder, op.getLoc(), value, wide);
  };
  auto perChannel = [&](Value vector) {
    return along(builder, createCast(builder, op.getLoc(), vector, element),
                 op.getInput(), 1);
  };
  Value epsilon = createScalar(builder, op.getLoc(), wide,
                               op.getEpsilon().convertToDouble());
  Value deviation = apply(
      builder, Sqrt, apply(builder, Add, {widen(op.getVariance()), epsilon}));
  Value scale = apply(builder, Div, {widen(op.getScale()), deviation});
  Value offset = apply(builder, Mul, {widen(op.getMean()), scale});
  Value shift = apply(builder, Sub, {widen(op.getShift()), offset});
  Value scaled = apply(builder, Mul, {op.getInput(), perChannel(scale)});
  Value result = apply(builder, Add, {scaled, perChannel(shift)});
  result.setType(op.getType());
  op.replaceAllUsesWith(result);
  op.erase();
}

namespace {
/// Folds one step at a time, so that a chain of them ends up in one operator.
class Folder {
public:
  void visit(ElementwiseOp op);
  bool hasFolded() const { return !computed.empty(); }

private:
  bool isKnown(Value value) const {
    return isConstant(value) || computed.contains(value);
  }
  bool canAbsorb(WeightedOpInterface host, ElementwiseOp op,
                 Value constant) const;
  void absorb(WeightedOpInterface host, ElementwiseOp op, Value constant);

  /// New weights and biases, which are folded only at the end.
  DenseSet<Value> computed;
};
} // namespace

bool Folder::canAbsorb(WeightedOpInterface host, ElementwiseOp op,
                       Value constant) const {
  if (!host || !host->hasOneUse() || !isKnown(constant) ||
      !hasKnownSizes(host) || cast<KernelOpInterface>(*host).getKernelAttr() ||
      host->getResult(0).getType() != op.getType() || !isFloat(dataTypeOf(op)))
    return false;
  if (!llvm::all_of(host->getOperands().drop_front(), [&](Value weight) {
        return isKnown(weight) && !blockingOf(weight);
      }))
    return false;
  // The constant must have one element for each channel, and no other dim.
  ArrayRef<int64_t> result = dimsOf(op.getResult()), dims = dimsOf(constant);
  int64_t channels = result[host.getChannelAxis()];
  int64_t axis =
      host.getChannelAxis() - (std::ssize(result) - std::ssize(dims));
  return !blockingOf(constant) &&
         ShapedType::getNumElements(dims) == channels &&
         (channels == 1 || (axis >= 0 && dims[axis] == channels));
}

void Folder::absorb(WeightedOpInterface host, ElementwiseOp op,
                    Value constant) {
  // The constant may be defined after the host.
  host->moveBefore(op);
  ImplicitLocOpBuilder builder(op.getLoc(), host);
  Value vector = createReshape(builder, op.getLoc(), constant,
                               sizesOf(op.getResult())[host.getChannelAxis()]);
  bool scales = op.getKind() == ElementwiseKind::Mul;
  if (OpOperand &weight = host.getWeightOperand(); scales)
    weight.set(apply(builder, ElementwiseKind::Mul,
                     {weight.get(), along(builder, vector, weight.get(),
                                          host.getWeightChannelAxis())}));
  if (MutableOperandRange bias = host.getBiasMutable(); !bias.empty())
    bias.assign(apply(builder, op.getKind(), {bias[0].get(), vector}));
  else if (!scales)
    bias.assign(vector);
  computed.insert_range(host->getOperands().drop_front());
  host->setLoc(builder.getFusedLoc({host->getLoc(), op.getLoc()}));
  op->replaceAllUsesWith(host);
  op.erase();
}

void Folder::visit(ElementwiseOp op) {
  if (op.getKernelAttr() || !op->getDiscardableAttrs().empty() ||
      !hasKnownSizes(op) ||
      (op.getKind() != ElementwiseKind::Mul &&
       op.getKind() != ElementwiseKind::Add))
    return;
  for (unsigned side : {0, 1}) {
    auto host = op.getOperand(side).getDefiningOp<WeightedOpInterface>();
    if (Value constant = op.getOperand(1 - side); canAbsorb(host, op, constant))
      return absorb(host, op, constant);
  }
}

namespace {
struct FoldBatchNormPass : tbe::impl::FoldBatchNormPassBase<FoldBatchNormPass> {
  void runOnOperation() override {
    if (!isGraph(getOperation()))
      return;
    Block &block = getOperation().front();
    auto norms =
        llvm::filter_to_vector(block.getOps<BatchNormOp>(), [](BatchNormOp op) {
          return hasKnownSizes(op);
        });
    llvm::for_each(norms, expand);
    FailureOr<bool> changed = foldConstants(block);
    if (failed(changed))
      return signalPassFailure();
    Folder folder;
    for (ElementwiseOp op : llvm::to_vector(block.getOps<ElementwiseOp>()))
      folder.visit(op);
    if (folder.hasFolded() && failed(foldConstants(block)))
      return signalPassFailure();
    if (norms.empty() && !*changed && !folder.hasFolded())
      markAllAnalysesPreserved();
  }
};
} // namespace
