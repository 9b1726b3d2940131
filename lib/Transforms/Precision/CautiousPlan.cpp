// The plan for a chip whose cube has only float16, when no sample is given.

#include "Analysis/Formats/MemoKey.h"
#include "Analysis/Formats/RowSource.h"
#include "Backend/Backends.h"
#include "Backend/Ge/Operators.h"
#include "PrecisionPlan.h"

using namespace mlir;
using namespace tbe;
using enum Rounding;

/// A tensor of this size still has 8 good bits in float16.
static constexpr double kLeastPrecise = 0x1p-16;

static bool isFarFromOne(const Magnitude &size) {
  return size.usual > kHuge || (size.usual > 0 && size.usual < 0x1p-10);
}

static int exponentToUndo(double size) {
  return -std::clamp(std::ilogb(size), -120, 120);
}

/// Whether `op` is a convolution with few enough taps to slice them one by one.
static bool canUnfold(Operation *op) {
  constexpr int64_t kLongestWindow = 32;
  auto conv = dyn_cast<ConvOp>(op);
  return conv &&
         llvm::all_of(dimsOf(conv.getFilter()).take_back(2), [](int64_t taps) {
           return taps > 0 && taps <= kLongestWindow;
         });
}

Choice tbe::mostPrecise(KernelOpInterface op, const Target &target,
                        std::string reason) {
  Choice choice{.reason = std::move(reason)};
  if (runsInFloat32(op, target))
    return choice;
  if (isa<PoolOp>(op))
    choice.form = Choice::Form::Slices;
  else if (isFloatProduct(op) && !mixedRows(op, target).empty())
    choice = {Precision::Mixed, Choice::Form::Split, {}, {}, choice.reason};
  else if (canUnfold(op))
    choice.form = Choice::Form::Unfolded;
  else
    choice.precision = Precision::Float16;
  return choice;
}

namespace {
class Planner {
public:
  Planner(const Target &target, const Hazards &hazards)
      : target(target), hazards(hazards) {}

  void goForward(KernelOpInterface op);
  void goBack(Operation *op);

  PrecisionPlan plan;

private:
  /// What the readers of a value want of it.
  struct Wishes {
    bool narrow = false, wide = false, neither = false;
  };

  Magnitude sizeOf(Value value) const {
    auto found = sizes.find(value);
    return found == sizes.end() ? hazards[value].size : found->second;
  }
  bool fits(Value value) const {
    Magnitude size = sizeOf(value);
    return !isFarFromOne(size) && size.least >= kLeastPrecise;
  }
  Choice chooseForProduct(KernelOpInterface op,
                          MutableArrayRef<Magnitude> operands);
  bool isHarmless(KernelOpInterface op) const;
  bool hasFloat16(KernelOpInterface op);
  bool lacksFloat32(KernelOpInterface op);
  Wishes chooseForOther(KernelOpInterface op, Wishes wishes);

  const Target &target;
  const Hazards &hazards;
  /// Unlike those of `hazards`, these know what the guards let through.
  DenseMap<Value, Magnitude> sizes;
  /// Values that the cube rounds anyway, or that could stay as it wrote them.
  DenseSet<Value> rounded;
  /// Values that depend on a product whose factors are rounded.
  DenseSet<Value> afterCube;
  DenseSet<Operation *> mayNarrow;
  DenseMap<Value, Wishes> wishes;
  llvm::StringMap<bool> elementwiseHasFloat16;
};
} // namespace

/// Whether a bias outweighs all that factor `index` can lose by being small
/// once it is multiplied by `scale`.
static bool isAnchored(KernelOpInterface op, ArrayRef<Magnitude> operands,
                       size_t index, double scale) {
  if (operands.size() < 3 || !operands[1 - index].isConstant())
    return false;
  SmallVector<Magnitude> atLimit(operands);
  atLimit[index].least = kLeastPrecise / scale;
  return op.getNumerics(atLimit).result.least <= operands[2].least;
}

Choice Planner::chooseForProduct(KernelOpInterface op,
                                 MutableArrayRef<Magnitude> operands) {
  bool isKept = precisionOf(op) == Precision::Kept,
       writesFloat32 = !mixedRows(op, target).empty();
  std::string reason = hazards.reasonToKeep(op);
  bool needsAllBits = isKept || hazards[op->getResult(0)].decidesSize ||
                      (hazards[op->getResult(0)].demand == Demand::Exact &&
                       hazards[op->getOperand(0)].isCounted);
  Choice choice{writesFloat32 ? Precision::Mixed : Precision::Float16};
  SmallVector<Magnitude> guarded(operands);
  for (size_t i : {0, 1}) {
    Magnitude &size = guarded[i];
    // Beside a bias, small weights need not have all their bits.
    bool isOutweighed = size.isConstant() && size.usual >= kLeastPrecise &&
                        operands.size() > 2 && size.usual < operands[2].least;
    if (isFarFromOne(size) && (size.usual > 1 || !isOutweighed)) {
      choice.scales[i] = exponentToUndo(size.usual);
      choice.reason = "a factor is too far from 1 for float16";
    }
    double scale = std::ldexp(1, choice.scales[i]);
    // An estimate that is too large would otherwise scale a factor to nothing.
    choice.guards[i] = !size.isConstant() && size.bound != 0 &&
                       (scale < 1 || size.least * scale < kLeastPrecise) &&
                       !isAnchored(op, operands, i, scale);
    if (choice.guards[i])
      size.least = kGuarded / scale;
  }
  if (double least = op.getNumerics(guarded).result.least;
      !writesFloat32 && least > 0 && least < kLeastPrecise &&
      !choice.isScaled()) {
    choice.reason = "its result may be too small for float16";
    if (operands[1].isConstant())
      choice.scales[1] =
          std::min(exponentToUndo(least / kGuarded),
                   exponentToUndo(operands[1].bound / kHuge) - 1);
  }
  if (reason.empty())
    reason = choice.reason;
  if (!reason.empty() && runsInFloat32(op, target))
    return {.reason = reason};
  if (needsAllBits && !writesFloat32 && canUnfold(op))
    return mostPrecise(op, target, reason);

  llvm::copy(guarded, operands.begin());
  if (needsAllBits && writesFloat32) {
    choice.form = Choice::Form::Split;
    choice.reason = reason;
  } else if (isKept) {
    warnOfLostDtype(op, target);
  }
  if (!writesFloat32 && operands.size() > 2 && operands[2].usual > 32)
    choice.form = Choice::Form::LateBias;
  if (choice.reason.empty() && (choice.guards[0] || choice.guards[1]))
    choice.reason = "nothing keeps a factor from being too small for float16";
  return choice;
}

bool Planner::isHarmless(KernelOpInterface op) const {
  return hazards.reasonToKeep(op).empty() &&
         !isFarFromOne(sizeOf(op->getResult(0))) &&
         llvm::none_of(op->getOperands(), [&](Value operand) {
           return isFloat(dataTypeOf(operand)) && sizeOf(operand).usual > kHuge;
         });
}

/// On the AI Core.
bool Planner::hasFloat16(KernelOpInterface op) {
  auto ask = [&] { return !rowsOf(op, target, DataType::Float16).empty(); };
  if (!isa<ElementwiseOp>(op))
    return ask();
  auto [entry, isNew] = elementwiseHasFloat16.try_emplace(keyOfElementwise(op));
  if (isNew)
    entry->second = ask();
  return entry->second;
}

/// Whether the AI Core has `op` in float16, but not in float32.
bool Planner::lacksFloat32(KernelOpInterface op) {
  // Asking for rows is slow, and the store answers for most operators.
  return !op.isOnlyView() &&
         llvm::none_of(target.op(ge::operatorOf(op)).aiCoreKernels,
                       [](const KernelInfo &kernel) {
                         return kernel.outputs[0].dtype == DataType::Float32;
                       }) &&
         hasFloat16(op);
}

void Planner::goForward(KernelOpInterface op) {
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return sizeOf(operand); });
  Value result = op->getResult(0);
  Rounding rounding = hazards.roundingOf(op);
  bool isOpen = !op.getKernelAttr() && dataTypeOf(result) == DataType::Float32;
  bool onCube = isOpen && rounding == Multiplies &&
                dataTypeOf(op->getOperand(0)) == DataType::Float32;
  if (onCube)
    plan[op] = chooseForProduct(op, operands);
  sizes[result] = withinType(op.getNumerics(operands).result, result);
  bool isExact = onCube && (plan[op].precision == Precision::Kept ||
                            plan[op].form == Choice::Form::Split);
  if ((isFloatProduct(op) && !isExact) ||
      llvm::any_of(op->getOperands(),
                   [&](Value operand) { return afterCube.contains(operand); }))
    afterCube.insert_range(op->getResults());
  if (!isOpen)
    return;

  bool narrows = fits(result) && hazards[result].demand == Demand::None;
  if (onCube) {
    const Choice &choice = plan[op];
    if (choice.precision == Precision::Kept || choice.isScaled() ||
        choice.form != Choice::Form::AsItIs)
      return;
    rounded.insert_range(op->getOperands().take_front(2));
    narrows &= operands.size() < 3 || operands[2].usual <= kHuge;
  } else if (rounding > Adds) {
    if (narrows && lacksFloat32(op) && !runsInFloat32(op, target))
      rounded.insert(result);
    return;
  } else {
    narrows &= isHarmless(op) && afterCube.contains(result) &&
               llvm::all_of(op->getOperands(), [&](Value operand) {
                 return !isFloat(dataTypeOf(operand)) || isConstant(operand) ||
                        rounded.contains(operand);
               });
  }
  if (narrows) {
    mayNarrow.insert(op);
    rounded.insert(result);
  }
}

/// Gives what `op` wishes of its operands.
Planner::Wishes Planner::chooseForOther(KernelOpInterface op, Wishes wishes) {
  Value result = op->getResult(0);
  Rounding rounding = hazards.roundingOf(op);
  bool allNarrow = wishes.narrow && !wishes.wide && !wishes.neither;
  auto narrow = [&](Precision precision) {
    plan[op] = {precision};
    return Wishes{.narrow = true};
  };
  if (mayNarrow.contains(op) && wishes.narrow && !wishes.wide && hasFloat16(op))
    return narrow(Precision::Float16);
  if (rounding == Moves && allNarrow && isHarmless(op))
    return narrow(Precision::Either);

  if (lacksFloat32(op)) {
    if (rounding <= Adds && isHarmless(op) &&
        (allNarrow || (afterCube.contains(result) && fits(result))))
      return narrow(Precision::Float16);
    if (!runsInFloat32(op, target)) {
      Choice &choice = plan[op] =
          mostPrecise(op, target, "the chip has it only in float16");
      if (choice.precision == Precision::Float16) {
        choice.guards[0] = sizeOf(op->getOperand(0)).least < kLeastPrecise;
        return {.narrow = true, .wide = choice.guards[0]};
      }
    }
  }
  if (rounding > Adds || wishes.wide || !isHarmless(op))
    return {.wide = true};
  return {.neither = true};
}

void Planner::goBack(Operation *op) {
  auto wish = [&](Value operand, Wishes given) {
    Wishes &all = wishes[operand];
    all = {all.narrow || given.narrow, all.wide || given.wide,
           all.neither || given.neither};
  };
  auto kernel = dyn_cast<KernelOpInterface>(op);
  Wishes own = {.wide = !isa<func::ReturnOp>(op), .neither = true};
  if (auto *product = plan.find(op); product != plan.end()) {
    Choice &choice = product->second;
    if (Wishes readers = wishes.lookup(op->getResult(0));
        mayNarrow.contains(op) && readers.narrow && !readers.wide)
      choice.precision = Precision::Float16;
    if (choice.precision != Precision::Kept && !choice.isScaled() &&
        choice.form != Choice::Form::Split) {
      for (auto [factor, guard] : llvm::zip(op->getOperands(), choice.guards))
        wish(factor, {.narrow = true, .wide = guard});
      for (Value bias : op->getOperands().drop_front(2))
        wish(bias, {.wide = true});
      return;
    }
  } else if (kernel && !kernel.getKernelAttr() &&
             dataTypeOf(op->getResult(0)) == DataType::Float32) {
    own = chooseForOther(kernel, wishes.lookup(op->getResult(0)));
  }
  for (OpOperand *operand : outsideOperands(op))
    wish(operand->get(), own);
}

PrecisionPlan tbe::planCautiously(func::FuncOp function, const Target &target,
                                  const Hazards &hazards) {
  Planner planner(target, hazards);
  for (KernelOpInterface op : function.getOps<KernelOpInterface>())
    planner.goForward(op);
  for (Operation &op : llvm::reverse(function.front()))
    planner.goBack(&op);
  return std::move(planner.plan);
}
