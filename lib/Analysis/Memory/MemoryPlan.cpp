#include "tbe/Analysis/MemoryPlan.h"

#include "Analysis/States.h"
#include "ArenaPacking.h"
#include "Backend/Ge/Operators.h"
#include "Dialect/IR/KernelSource.h"

using namespace mlir;
using namespace tbe;

static MutableArrayRef<OpOperand> returnedBy(Block &block) {
  return block.getTerminator()->getOpOperands();
}

SmallVector<OpOperand *> tbe::findOperandsToCopy(Block &block) {
  SmallVector<OpOperand *> operands;
  for (Operation &op : block) {
    OpOperand *tied = tiedOperand(&op);
    if (!tied)
      continue;
    Value value = tied->get(), source = viewSource(value);
    bool isOwn = !viewOffset(value) && !isConstant(source) &&
                 (!isa<BlockArgument>(source) || nextValueOf(source));
    for (; isOwn && value != source;
         value = value.getDefiningOp()->getOperand(0))
      isOwn = value.hasOneUse();
    if (!isOwn || !source.hasOneUse())
      operands.push_back(tied);
  }
  return operands;
}

SmallVector<OpOperand *> tbe::findResultsToCopy(Block &block) {
  SmallVector<OpOperand *> results;
  DenseSet<Value> claimed;
  for (OpOperand &result : returnedBy(block)) {
    Value source = storageOf(result.get());
    StringAttr state = stateOf(result);
    if (viewOffset(result.get()) ||
        (state ? stateOf(source) != state
               : isa<BlockArgument>(source) || isConstant(source) ||
                     !claimed.insert(source).second))
      results.push_back(&result);
  }
  return results;
}

/// Gives a result's slot to all that is written into its memory.
static void placeResults(Block &block, MemoryPlan &plan) {
  auto slotFor = [](OpOperand &result) {
    return SlotAttr::get(result.get().getContext(), SlotKind::Output,
                         result.getOperandNumber());
  };
  for (OpOperand &result : returnedBy(block))
    for (Value value : {viewSource(result.get()), storageOf(result.get())})
      plan.slots[value] = slotFor(result);
  for (Operation &op : block)
    for (Value result : op.getResults()) {
      if (!overwrittenFor(result))
        continue;
      Value storage = storageOf(result);
      if (OpOperand *next = nextValueOf(storage))
        plan.slots[result] = slotFor(*next);
      else if (SlotAttr slot = plan.slots.lookup(storage))
        plan.slots[result] = slot;
    }
}

/// The launches that copy the next value of a state over the old one.
static DenseSet<Operation *> findReplacers(Block &block) {
  DenseSet<Operation *> replacers;
  for (OpOperand &result : returnedBy(block))
    if (stateOf(result) && !overwrittenFor(result.get()))
      replacers.insert(result.get().getDefiningOp());
  return replacers;
}

static bool mayAccumulate(Value result) {
  if (auto group = result.getDefiningOp<FusedOp>())
    result = group.getBody()->back().getOperand(
        cast<OpResult>(result).getResultNumber());
  return ge::mayAccumulate(result);
}

/// Has the members that make the parts of `member` write them where it wants
/// them, if all are free to be placed.
static void placeParts(KernelOpInterface member, MemoryPlan &plan) {
  SmallVector<int64_t> offsets = member.getOperandOffsets();
  SlotAttr whole = plan.slots.at(member->getResult(0));
  llvm::SmallDenseMap<Value, SlotAttr> slots;
  for (auto [operand, offset] : llvm::zip(member->getOperands(), offsets)) {
    Value part = viewSource(operand);
    if (!llvm::is_contained({SlotKind::Arena, SlotKind::Scratch},
                            whole.getKind()) ||
        part.getParentBlock() != member->getBlock() ||
        plan.slots.contains(part) || slots.contains(part) ||
        viewOffset(operand) || offset % kOperandAlignment != 0 ||
        mayAccumulate(part))
      return;
    slots[part] = SlotAttr::get(member.getContext(), whole.getKind(),
                                whole.getPosition() + offset);
  }
  plan.slots.insert_range(slots);
}

/// All groups reuse the scratch buffer, and the bins from `bin` on. A member's
/// result that the group yields goes where the group's result does.
static void placeMembers(FusedOp group, int64_t bin, MemoryPlan &plan) {
  for (auto [inner, outer] : llvm::zip_equal(
           group.getBody()->back().getOperands(), group.getResults())) {
    SlotAttr slot = plan.slots.at(outer);
    plan.slots[inner] = slot;
  }
  int64_t offset = 0;
  auto place = [&](Value result) {
    if (plan.slots.contains(result))
      return;
    plan.slots[result] =
        isBounded(result)
            ? SlotAttr::get(
                  group.getContext(), SlotKind::Scratch,
                  std::exchange(offset, slotEnd(offset, storageBytes(result))))
            : SlotAttr::get(group.getContext(), SlotKind::Bin, bin++);
  };
  SmallVector<KernelOpInterface> members = kernelsOf(group);
  for (KernelOpInterface member : llvm::reverse(members))
    if (!member.getOperandOffsets().empty()) {
      place(member->getResult(0));
      placeParts(member, plan);
    }
  for (KernelOpInterface member : members)
    llvm::for_each(member->getResults(), place);
}

namespace {
/// Gathers the tensors of one launch order into blocks. Tensors share one if a
/// kernel works in place, or if they are the parts of a concatenation.
class BlockBuilder {
public:
  BlockBuilder(const LaunchOrder &order,
               const DenseMap<Value, SlotAttr> &outputs);

  /// The blocks that are no part of another, in the order of their first write.
  std::vector<Lifetime> lifetimes() const;

  /// Gives each tensor its slot, from an offset for each of `lifetimes`, and
  /// says how many bins the unbounded ones take.
  int64_t place(ArrayRef<int64_t> offsets, MemoryPlan &plan) const;

private:
  /// `bytes` is exact here.
  struct Block : Lifetime {
    /// The later block that it has become a part of, and its offset there.
    std::optional<size_t> parent;
    int64_t offset = 0;
    bool isBounded = true;
    /// Whether CANN may clear the bytes that follow it.
    bool spills = false;
  };

  Block *wholeBlockOf(Value operand);
  bool reuseOperand(Operation *op, int64_t time);
  void joinOperands(KernelOpInterface op);

  DenseMap<Value, int64_t> lastRead;
  DenseMap<Value, size_t> blockOf;
  std::vector<Block> blocks;
  std::vector<size_t> roots;
};
} // namespace

/// Null unless the operand fills a block of the arena.
BlockBuilder::Block *BlockBuilder::wholeBlockOf(Value operand) {
  auto found = blockOf.find(viewSource(operand));
  return found == blockOf.end() || blocks[found->second].parent ||
                 viewOffset(operand)
             ? nullptr
             : &blocks[found->second];
}

/// Through a view, a member of `op` may read other elements than its own.
static bool hasViews(Operation *op) {
  return isGenerated(op) &&
         llvm::any_of(op->getRegion(0).getOps<KernelOpInterface>(),
                      [](KernelOpInterface member) { return member.isView(); });
}

bool BlockBuilder::reuseOperand(Operation *op, int64_t time) {
  if (op->getNumResults() != 1 || hasViews(op) ||
      !llvm::all_of(kernelsOf(op), [](KernelOpInterface kernel) {
        return kernel.isElementwise() && kernel.hasHostKernel();
      }))
    return false;
  Value result = op->getResult(0);
  auto operands = llvm::map_to_vector(
      outsideOperands(op), [](OpOperand *operand) { return operand->get(); });
  // An operand that is part of a block may lie inside the one that is
  // overwritten.
  if (llvm::any_of(operands, [&](Value operand) {
        return blockOf.contains(viewSource(operand)) && !wholeBlockOf(operand);
      }))
    return false;
  for (Value operand : operands) {
    Block *block = wholeBlockOf(operand);
    auto readsElementByElement = [&](Value other) {
      return wholeBlockOf(other) != block ||
             other.getType() == result.getType();
    };
    // The formulas of a view may have other bounds than those of its source.
    if (!block || block->last > time || block->isBounded != isBounded(result) ||
        (block->isBounded && block->bytes < storageBytes(result)) ||
        !llvm::all_of(operands, readsElementByElement))
      continue;
    block->last = std::max(time, lastRead.lookup(result));
    blockOf[result] = block - blocks.data();
    return true;
  }
  return false;
}

/// The block of the result must be the last one.
void BlockBuilder::joinOperands(KernelOpInterface op) {
  SmallVector<int64_t> offsets = op.getOperandOffsets();
  llvm::SmallPtrSet<Block *, 8> parts;
  for (auto [operand, offset] : llvm::zip(op->getOperands(), offsets))
    if (Block *part = wholeBlockOf(operand);
        !part || part->bytes == 0 || offset % kOperandAlignment != 0 ||
        (part->spills && offset != offsets.back()) ||
        !parts.insert(part).second)
      return;
  Block &whole = blocks.back();
  for (auto [operand, offset] : llvm::zip(op->getOperands(), offsets)) {
    Block &part = *wholeBlockOf(operand);
    whole.first = std::min(whole.first, part.first);
    whole.last = std::max(whole.last, part.last);
    whole.spills |= part.spills;
    part.parent = blocks.size() - 1;
    part.offset = offset;
  }
}

BlockBuilder::BlockBuilder(const LaunchOrder &order,
                           const DenseMap<Value, SlotAttr> &outputs) {
  lastRead.reserve(order.size());
  blockOf.reserve(order.size());
  for (auto [time, op] : llvm::enumerate(order))
    for (OpOperand *operand : outsideOperands(op))
      lastRead[viewSource(operand->get())] = static_cast<int64_t>(time);
  for (auto [index, op] : llvm::enumerate(order)) {
    auto time = static_cast<int64_t>(index);
    for (Value result : op->getResults()) {
      if (outputs.contains(result) || reuseOperand(op, time))
        continue;
      if (OpOperand *tied = tiedOperand(op)) {
        size_t taken = blockOf.at(viewSource(tied->get()));
        blockOf[result] = taken;
        blocks[taken].last = std::max(time, lastRead.lookup(result));
        continue;
      }
      blockOf[result] = blocks.size();
      blocks.push_back({{time, std::max(time, lastRead.lookup(result)),
                         storageBytes(result)}});
      blocks.back().isBounded = isBounded(result);
      blocks.back().spills = mayAccumulate(result);
      if (auto kernel = dyn_cast<KernelOpInterface>(op))
        joinOperands(kernel);
    }
  }
  for (auto [index, block] : llvm::enumerate(blocks))
    if (!block.parent && block.isBounded)
      roots.push_back(index);
  llvm::sort(roots, [&](size_t a, size_t b) {
    return std::pair(blocks[a].first, a) < std::pair(blocks[b].first, b);
  });
}

std::vector<Lifetime> BlockBuilder::lifetimes() const {
  std::vector<Lifetime> result;
  result.reserve(roots.size());
  for (size_t root : roots)
    result.push_back({blocks[root].first, blocks[root].last,
                      slotEnd(0, blocks[root].bytes)});
  return result;
}

int64_t BlockBuilder::place(ArrayRef<int64_t> offsets, MemoryPlan &plan) const {
  std::vector<int64_t> addresses(blocks.size());
  for (auto [root, offset] : llvm::zip_equal(roots, offsets))
    addresses[root] = offset;
  for (size_t index = blocks.size(); index-- > 0;)
    if (std::optional<size_t> parent = blocks[index].parent)
      addresses[index] = addresses[*parent] + blocks[index].offset;
  // A bin is as large as its largest tensor, so the nearest in size share one.
  std::vector<Lifetime> bins;
  for (auto [block, address] : llvm::zip_equal(blocks, addresses)) {
    if (block.isBounded)
      continue;
    auto misfit = [&](const Lifetime &bin) {
      return std::pair(bin.last >= block.first,
                       std::abs(bin.bytes - block.bytes));
    };
    address = std::ranges::min_element(bins, {}, misfit) - bins.begin();
    if (bins.empty() || misfit(bins[address]).first) {
      address = std::ssize(bins);
      bins.emplace_back();
    }
    bins[address] = {0, block.last, std::max(bins[address].bytes, block.bytes)};
  }
  for (auto [value, block] : blockOf)
    plan.slots[value] =
        SlotAttr::get(value.getContext(),
                      blocks[block].isBounded ? SlotKind::Arena : SlotKind::Bin,
                      addresses[block]);
  return std::ssize(bins);
}

FailureOr<MemoryPlan> tbe::planMemory(Block &block) {
  FailureOr<std::vector<LaunchOrder>> orders = candidateOrders(block);
  if (failed(orders))
    return failure();
  MemoryPlan plan;
  placeResults(block, plan);

  auto replacesState = [replacers = findReplacers(block)](Operation *op) {
    return replacers.contains(op);
  };
  std::optional<BlockBuilder> blocks;
  Packing best;
  for (LaunchOrder &order : *orders) {
    // Only once nothing is left to read the old values.
    auto last = llvm::filter_to_vector(order, replacesState);
    llvm::erase_if(order, replacesState);
    llvm::append_range(order, last);
    BlockBuilder candidate(order, plan.slots);
    std::vector<Lifetime> lifetimes = candidate.lifetimes();
    if (blocks && peakLiveBytes(lifetimes) >= best.bytes)
      continue;
    if (Packing packing = packArena(lifetimes);
        !blocks || packing.bytes < best.bytes) {
      best = std::move(packing);
      blocks = std::move(candidate);
      plan.order = std::move(order);
    }
  }
  plan.arenaBytes = best.bytes;
  plan.lowerBound = best.lowerBound;
  int64_t bins = blocks->place(best.offsets, plan);
  for (FusedOp group : block.getOps<FusedOp>())
    placeMembers(group, bins, plan);
  return plan;
}
