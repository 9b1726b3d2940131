// Places the tiles of a kernel in the Unified Buffer, and orders the pipes.

#include "Stages.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

int64_t ascendc::bytesOf(Value tile) {
  auto type = cast<MemRefType>(tile.getType());
  return llvm::alignTo(
      type.getNumElements() * type.getElementTypeBitWidth() / 8, kBlockBytes);
}

template <typename Copy>
static Copy copyOf(Value tile) {
  for (Operation *user : tile.getUsers())
    if (auto copy = dyn_cast<Copy>(user); copy && copy.getTile() == tile)
      return copy;
  return nullptr;
}

static Operation *lastUseOf(AllocOp alloc) {
  Operation *last = alloc;
  for (Operation *user : alloc->getUsers())
    if (user = alloc->getBlock()->findAncestorOpInBlock(*user);
        last->isBeforeInBlock(user))
      last = user;
  return last;
}

namespace {
/// One nest. The next starts with all of the buffer free.
class Allocator {
public:
  Allocator(BufferPlan &plan, int64_t queues)
      : plan(plan), inputs(queues), outputs(queues) {}

  LogicalResult visit(Operation *op);

private:
  struct Slot {
    Type type;
    int64_t offset;
    Value tile;
  };

  LogicalResult takeQueue(Value tile, MutableArrayRef<Value> holders,
                          size_t &turn, BufferPlan::Queues &queues);
  void takeSlot(Value tile);

  BufferPlan &plan;
  /// The tile that each queue holds.
  SmallVector<Value> inputs, outputs;
  size_t nextInput = 0, nextOutput = 0;
  SmallVector<Slot> slots;
  int64_t end = 0;
};
} // namespace

/// They take turns, so that each copy can start as early as possible.
LogicalResult Allocator::takeQueue(Value tile, MutableArrayRef<Value> holders,
                                   size_t &turn, BufferPlan::Queues &queues) {
  if (!llvm::is_contained(holders, Value()))
    return failure();
  while (holders[turn % holders.size()])
    ++turn;
  size_t queue = queues.ofTile[tile] = turn++ % holders.size();
  holders[queue] = tile;
  queues.bytes.resize(std::max(queues.bytes.size(), queue + 1));
  queues.bytes[queue] = std::max(queues.bytes[queue], bytesOf(tile));
  return success();
}

void Allocator::takeSlot(Value tile) {
  auto writer = dyn_cast_or_null<ComputeOp>(
      tile.use_empty()
          ? nullptr
          : *llvm::min_element(
                tile.getUsers(), [&](Operation *a, Operation *b) {
                  Block *block = tile.getParentBlock();
                  return block->findAncestorOpInBlock(*a)->isBeforeInBlock(
                      block->findAncestorOpInBlock(*b));
                }));
  Slot *slot = llvm::find_if(slots, [&](const Slot &other) {
    return other.tile && other.type == tile.getType() && writer &&
           writer.worksInPlace() && plan.lastUses.at(other.tile) == writer;
  });
  if (slot == slots.end())
    slot = llvm::find_if(slots, [&](const Slot &other) {
      return !other.tile && other.type == tile.getType();
    });
  if (slot == slots.end())
    slot = &slots.emplace_back(
        Slot{tile.getType(), std::exchange(end, end + bytesOf(tile))});
  slot->tile = tile;
  plan.offsets[tile] = slot->offset;
  plan.workBytes = std::max(plan.workBytes, end);
}

LogicalResult Allocator::visit(Operation *op) {
  if (auto alloc = dyn_cast<AllocOp>(op)) {
    plan.lastUses[alloc] = lastUseOf(alloc);
    if (copyOf<LoadOp>(alloc))
      return takeQueue(alloc, inputs, nextInput, plan.inputs);
    if (copyOf<StoreOp>(alloc))
      return takeQueue(alloc, outputs, nextOutput, plan.outputs);
    takeSlot(alloc);
  }
  auto release = [&](Value &tile) {
    if (tile && plan.lastUses.at(tile) == op)
      tile = nullptr;
  };
  for (Value &tile : llvm::concat<Value>(inputs, outputs))
    release(tile);
  for (Slot &slot : slots)
    release(slot.tile);
  return success();
}

std::optional<BufferPlan> BufferPlan::of(func::FuncOp kernel,
                                         const VectorUnit &unit) {
  BufferPlan plan;
  std::optional<Allocator> allocator(std::in_place, plan, unit.queues);
  for (Operation &top : kernel.front()) {
    if (top.walk(
               [&](Operation *op) { return WalkResult(allocator->visit(op)); })
            .wasInterrupted())
      return std::nullopt;
    if (isa<scf::IfOp>(top) && kernel.getOps<AllocOp>().empty())
      allocator.emplace(plan, unit.queues);
  }
  return plan;
}

int64_t BufferPlan::bytes() const {
  return 2 * (llvm::sum_of(inputs.bytes) + llvm::sum_of(outputs.bytes)) +
         workBytes;
}

/// The tile is written, passes through `queue`, and is then read.
static void passThrough(AllocOp alloc, Value queue, Operation *lastWrite,
                        Operation *lastUse) {
  ImplicitLocOpBuilder builder(alloc.getLoc(), alloc);
  Value written = AllocTensorOp::create(builder, alloc.getType(), queue);
  alloc.replaceAllUsesWith(written);
  builder.setInsertionPointAfter(lastUse);
  auto free = FreeTensorOp::create(builder, queue, written);
  builder.setInsertionPointAfter(lastWrite);
  EnQueOp::create(builder, queue, written);
  auto ready = DeQueOp::create(builder, alloc.getType(), queue);
  written.replaceUsesWithIf(ready, [&](OpOperand &use) {
    return ready->isBeforeInBlock(
        free->getBlock()->findAncestorOpInBlock(*use.getOwner()));
  });
  alloc.erase();
}

static bool overlap(Value a, Value b) {
  auto first = a.getDefiningOp<AllocOp>(), second = b.getDefiningOp<AllocOp>();
  if (!first || !second)
    return a == b;
  auto start = static_cast<int64_t>(*first.getOffset()),
       other = static_cast<int64_t>(*second.getOffset());
  return start < other + bytesOf(b) && other < start + bytesOf(a);
}

namespace {
/// What the vector calls since the last barrier touch.
struct Pending {
  bool conflictsWith(ComputeOp call) const {
    auto meets = [](ValueRange some, ArrayRef<Value> others) {
      return llvm::any_of(some, [&](Value a) {
        return isa<MemRefType>(a.getType()) &&
               llvm::any_of(others, [&](Value b) { return overlap(a, b); });
      });
    };
    return meets(call.getOperands(), written) || meets(call.getOuts(), read);
  }
  void add(ComputeOp call) {
    llvm::append_range(written, call.getOuts());
    llvm::append_range(read, call.getIns());
  }

  SmallVector<Value> read, written;
};
} // namespace

/// The queues order the other pipes.
static void addBarriers(Block &block, Pending &pending) {
  for (Operation &op : block) {
    if (auto call = dyn_cast<ComputeOp>(op)) {
      if (pending.conflictsWith(call)) {
        OpBuilder builder(call);
        BarrierOp::create(builder, builder.getUnknownLoc());
        pending = {};
      }
      pending.add(call);
    }
    if (op.getNumRegions() == 0)
      continue;
    // A body may not run at all, or after itself.
    Pending inside = pending;
    if (isa<scf::ForOp>(op))
      op.walk([&](ComputeOp call) { inside.add(call); });
    // What it takes from a queue is another buffer each time.
    for (SmallVector<Value> *touched : {&inside.read, &inside.written})
      llvm::erase_if(*touched, [&](Value value) {
        return op.isAncestor(value.getParentBlock()->getParentOp()) &&
               !value.getDefiningOp<AllocOp>();
      });
    addBarriers(op.getRegion(0).front(), inside);
    pending.read.append(inside.read);
    pending.written.append(inside.written);
  }
}

void ascendc::assignBuffers(func::FuncOp kernel, const BufferPlan &plan) {
  auto builder = ImplicitLocOpBuilder::atBlockBegin(
      UnknownLoc::get(kernel.getContext()), &kernel.front());
  auto create = [&](const BufferPlan::Queues &queues, bool isOutput) {
    return llvm::map_to_vector(queues.bytes, [&](int64_t bytes) -> Value {
      return QueueOp::create(builder, builder.getType<QueueType>(), bytes,
                             isOutput);
    });
  };
  SmallVector<Value> inputs = create(plan.inputs, false),
                     outputs = create(plan.outputs, true);
  SmallVector<AllocOp> allocs;
  kernel.walk([&](AllocOp alloc) { allocs.push_back(alloc); });
  DenseMap<std::tuple<Block *, Type, int64_t>, AllocOp> declared;
  DenseMap<Block *, Operation *> starts;
  for (AllocOp alloc : allocs) {
    Operation *last = plan.lastUses.at(alloc);
    if (plan.inputs.ofTile.contains(alloc)) {
      passThrough(alloc, inputs[plan.inputs.ofTile.at(alloc)],
                  copyOf<LoadOp>(alloc), last);
    } else if (plan.outputs.ofTile.contains(alloc)) {
      passThrough(alloc, outputs[plan.outputs.ofTile.at(alloc)],
                  last->getPrevNode(), last);
    } else {
      // Each place is declared once, at the top of its nest.
      auto nest = alloc->getParentOfType<scf::IfOp>();
      Block *top = nest ? nest.thenBlock() : &kernel.front();
      int64_t offset = plan.offsets.at(alloc);
      AllocOp &first = declared[{top, alloc.getType(), offset}];
      if (first) {
        alloc.replaceAllUsesWith(first.getResult());
        alloc.erase();
        continue;
      }
      (first = alloc).setOffset(offset);
      if (Operation *previous = std::exchange(starts[top], alloc))
        alloc->moveAfter(previous);
      else
        alloc->moveBefore(top, top->begin());
    }
  }
  Pending pending;
  addBarriers(kernel.front(), pending);
}
