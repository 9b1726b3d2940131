// Proves a memory plan by replaying its writes and reads.

#include "Analysis/Stages.h"
#include "Analysis/States.h"
#include "tbe/Analysis/MemoryPlan.h"

#include <map>

using namespace mlir;
using namespace tbe;

SlotAttr tbe::slotOf(Value value) {
  if (OpOperand *next = nextValueOf(viewSource(value)))
    return SlotAttr::get(value.getContext(), SlotKind::Output,
                         next->getOperandNumber());
  auto result = dyn_cast<OpResult>(viewSource(value));
  auto slots = dyn_cast_or_null<ArrayAttr>(
      result ? result.getOwner()->getDiscardableAttr(TbeDialect::kSlotsAttr)
             : nullptr);
  return slots ? cast<SlotAttr>(slots[result.getResultNumber()]) : SlotAttr();
}

bool tbe::isJoinedInPlace(KernelOpInterface op) {
  SmallVector<int64_t> offsets = op.getOperandOffsets();
  SlotAttr whole = offsets.empty() ? nullptr : slotOf(op->getResult(0));
  return whole &&
         (whole.getKind() == SlotKind::Arena ||
          whole.getKind() == SlotKind::Scratch) &&
         llvm::equal(
             op->getOperands(), offsets, [&](Value operand, int64_t offset) {
               SlotAttr part = slotOf(operand);
               return part && !viewOffset(operand) &&
                      part.getKind() == whole.getKind() &&
                      part.getPosition() - whole.getPosition() == offset;
             });
}

/// Whether the slot's position is the number of a buffer, not an offset.
static bool isWholeBuffer(SlotAttr slot) {
  return slot.getKind() == SlotKind::Output || slot.getKind() == SlotKind::Bin;
}

static bool isMemoryOf(Value storage, OpOperand &returned) {
  return storage == storageOf(returned.get()) ||
         nextValueOf(storage) == &returned;
}

namespace {
class Replay {
public:
  explicit Replay(Block &block) : exit(block.back()) {
    for (Value argument : block.getArguments())
      write(argument, /*keepsBytes=*/false);
  }
  LogicalResult run(Operation *op);

private:
  /// A buffer, and an offset in it.
  using Address = std::tuple<SlotKind, int64_t, int64_t>;

  struct Extent {
    Address begin, end;

    bool overlaps(const Extent &other) const {
      return std::max(begin, other.begin) < std::min(end, other.end);
    }
  };

  /// Empty for an input or a constant.
  static Extent extentOf(Value value) {
    SlotAttr slot = slotOf(value);
    if (!slot)
      return {};
    int64_t buffer = isWholeBuffer(slot) ? slot.getPosition() : 0,
            offset = slot.getPosition() - buffer;
    // The formulas of a view may have looser bounds than those of its source.
    return {{slot.getKind(), buffer, offset},
            {slot.getKind(), buffer, offset + storageBytes(viewSource(value))}};
  }

  LogicalResult checkPlaces(Operation *op) const;
  LogicalResult read(Operation *op, Value value);
  void write(Value value, bool keepsBytes);

  Operation &exit;
  /// The tensor that was last written at each address. None overlap.
  std::map<Address, std::pair<Value, Extent>> contents;
  /// A tensor whose bytes now count as those of another.
  DenseMap<Value, Value> partOf;
  DenseMap<Value, Value> overwrittenBy;
};
} // namespace

LogicalResult Replay::checkPlaces(Operation *op) const {
  if (!op->getDiscardableAttr(TbeDialect::kSlotsAttr))
    return op->emitOpError(
        "has no place in memory yet; run --tbe-plan-memory first");
  auto isElementwise = [&] {
    return op->getNumResults() == 1 &&
           llvm::all_of(kernelsOf(op), [](KernelOpInterface kernel) {
             return kernel.isElementwise();
           });
  };
  for (OpResult result : op->getResults()) {
    SlotAttr slot = slotOf(result);
    constexpr int64_t kLargestOffset = int64_t{1} << 60;
    if (!isWholeBuffer(slot) && !isBounded(result))
      return op->emitOpError(
                 "has a result of unbounded size, which needs a bin, not ")
             << slot;
    if (slot.getKind() == SlotKind::Output &&
        !isa<FusedOp>(op->getParentOp()) &&
        (slot.getPosition() >= exit.getNumOperands() ||
         !isMemoryOf(storageOf(result), exit.getOpOperand(slot.getPosition()))))
      return op->emitOpError("is placed in output ")
             << slot.getPosition()
             << ", but is not that result of the function";
    if (!isWholeBuffer(slot) && (slot.getPosition() % kOperandAlignment != 0 ||
                                 slot.getPosition() > kLargestOffset))
      return op->emitOpError("is placed at ")
             << slot.getPosition() << ", which is no multiple of "
             << kOperandAlignment << " within any memory";
    if (slot.getKind() == SlotKind::Scratch && !isa<FusedOp>(op->getParentOp()))
      return op->emitOpError("is placed in the scratch buffer, which only the "
                             "members of a group have");
    Extent extent = extentOf(result);
    for (Value other : op->getResults().take_front(result.getResultNumber()))
      if (extent.overlaps(extentOf(other)))
        return op->emitOpError("has two results that overlap");
    if (auto kernel = dyn_cast<KernelOpInterface>(op);
        kernel && isJoinedInPlace(kernel))
      continue;
    OpOperand *tied = overwrittenFor(result);
    if (tied && (slotOf(tied->get()) != slot || viewOffset(tied->get())))
      return op->emitOpError(
          "works in place, but is not placed where its operand is");
    for (OpOperand *operand : outsideOperands(op))
      if (Value input = operand->get();
          operand != tied && extent.overlaps(extentOf(input)) &&
          (viewOffset(input) || input.getType() != result.getType() ||
           slotOf(input) != slot || !isElementwise()))
        return op->emitOpError("writes its result over its operand '")
               << sourceName(input.getLoc()) << "', but cannot work in place";
  }
  return success();
}

LogicalResult Replay::read(Operation *op, Value value) {
  Value whole = value = viewSource(value);
  while (Value next = partOf.lookup(whole))
    whole = next;
  if (whole != value)
    partOf[value] = whole;
  Value culprit = overwrittenBy.lookup(whole);
  if (!culprit)
    return success();
  InFlightDiagnostic error = op->emitOpError("reads '")
                             << sourceName(value.getLoc()) << "' at "
                             << slotOf(value)
                             << ", which was overwritten while it was live";
  error.attachNote(culprit.getLoc())
      << "by '" << sourceName(culprit.getLoc()) << "', "
      << storageBytes(culprit) << " bytes at " << slotOf(culprit);
  return error;
}

void Replay::write(Value value, bool keepsBytes) {
  Extent extent = extentOf(value);
  if (extent.begin == extent.end)
    return;
  auto old = contents.lower_bound(extent.begin);
  if (old != contents.begin() && extent.overlaps(std::prev(old)->second.second))
    --old;
  for (; old != contents.end() && extent.overlaps(old->second.second);
       old = contents.erase(old))
    (keepsBytes ? partOf : overwrittenBy)[old->second.first] = value;
  contents.try_emplace(old, extent.begin, value, extent);
}

LogicalResult Replay::run(Operation *op) {
  bool launches = !kernelsOf(op).empty();
  if (!launches && !isa<func::ReturnOp>(op))
    return success();
  if (launches && failed(checkPlaces(op)))
    return failure();
  for (OpOperand *operand : outsideOperands(op))
    if (failed(read(op, operand->get())))
      return failure();
  for (OpOperand &result :
       launches ? MutableArrayRef<OpOperand>() : op->getOpOperands())
    if (viewOffset(result.get()) ||
        slotOf(result.get()) != SlotAttr::get(op->getContext(),
                                              SlotKind::Output,
                                              result.getOperandNumber()))
      return op->emitOpError("result ")
             << result.getOperandNumber()
             << " is not placed in its output; run --tbe-plan-memory first";
  // The route without a binary runs the members, and must be sound too.
  auto group = dyn_cast<FusedOp>(op);
  if (group) {
    for (KernelOpInterface member : kernelsOf(group))
      if (failed(run(member)))
        return failure();
    for (auto [inner, outer] : llvm::zip_equal(
             group.getBody()->back().getOperands(), group.getResults()))
      if (slotOf(inner) != slotOf(outer) || overwrittenBy.contains(inner))
        return group.emitOpError(
                   "has a result that its members do not leave at ")
               << slotOf(outer);
  }
  for (Value result : op->getResults())
    write(result, group || isJoinedInPlace(cast<KernelOpInterface>(op)));
  return success();
}

LogicalResult tbe::verifyMemoryPlan(Block &block) {
  if (failed(verifyPlannedGraph(functionOf(block))))
    return failure();
  Replay replay(block);
  return success(llvm::all_of(
      block, [&](Operation &op) { return succeeded(replay.run(&op)); }));
}
