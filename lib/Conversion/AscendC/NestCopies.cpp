// The loads and stores of a nest.

#include "NestBuilder.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

static DataType typeOf(Value tile) {
  return *toDataType(getElementTypeOrSelf(tile));
}

/// Element i of the result is the one that is `i / columns` rows and
/// `i % columns` columns into `source`.
Value NestBuilder::gather(Value source, int64_t capacity, int64_t columns,
                          int64_t rowDistance, int64_t columnDistance,
                          Value count) {
  int64_t bytes = byteWidth(typeOf(source));
  // Huawei's check of the arguments asks this much of the source, however
  // little is read.
  auto type = cast<MemRefType>(source.getType());
  source.setType(type.clone(std::max(
      type.getNumElements(), roundUp((capacity / 2 + 256) / bytes + 1, 64))));
  std::array key{roundUp(capacity, 8), columns, rowDistance * bytes,
                 columnDistance * bytes};
  Value &offsets = offsetTables[key];
  if (!offsets) {
    Enter once(*this, &root);
    offsets = call(Routine::FillOffsets, alloc(capacity, DataType::UInt32),
                   llvm::map_to_vector(key, [&](int64_t value) {
                     return scalars.number(value);
                   }));
  }
  return call(Routine::Gather, alloc(capacity, typeOf(source)),
              {source, offsets, scalars.number(0), count});
}

/// Puts zeros between the rows.
void NestBuilder::clearTail(Value tile, Shape shape) {
  if (!shape.row || !shape.column)
    return;
  int64_t pitch = nest.pitchOf(*shape.column);
  const Loop &loop = nest.loops[*shape.column];
  if (loop.step == pitch && loop.extent.isMultipleOf(pitch))
    return;
  if (cleared.insert(tile).second)
    call(Routine::ClearTail, tile,
         {rangeOf(shape.row).count, rangeOf(shape.column).count,
          scalars.number(pitch)});
}

Value NestBuilder::load(NodeId id, Shape shape) {
  const Node &node = nest.formula[id];
  const Access &access = node.access;
  LoadPlan plan = *LoadPlan::of(node, nest, unit);
  int64_t block = elementsInBlock(access.stored);
  int64_t columns = shape.row && shape.column ? nest.pitchOf(*shape.column) : 1,
          capacity = capacityOf(shape);
  std::optional<LoopId> slow = shape.row ? shape.row : shape.column;
  int64_t rowDistance = plan.distanceAlong(slow),
          columnDistance = shape.row ? plan.distanceAlong(shape.column) : 0;
  // The gaps between the rows are gathered too, and must lie in the buffer.
  int64_t staged = plan.gathers ? (capacity / columns - 1) * rowDistance +
                                      (columns - 1) * columnDistance + block
                                : capacity;

  auto lastOf = [&](std::optional<LoopId> loop, int64_t distance) {
    return scalars.times(scalars.add(rangeOf(loop).count, scalars.number(-1)),
                         distance);
  };
  Value rows = rangeOf(plan.across).count,
        length = plan.spacing == 1
                     ? rangeOf(plan.along).count
                     : scalars.add(lastOf(plan.along, plan.spacing),
                                   scalars.number(1));
  if (plan.isOneRun) {
    length = scalars.add(lastOf(plan.across, plan.pitch), length);
    rows = scalars.number(1);
  }
  bool hasLines = plan.across && !plan.isOneRun;
  if (hasLines)
    staged =
        std::max(staged, nest.loops[*plan.across].longestTile() * plan.pitch);
  bool isWhole = plan.along && plan.spacing == 1 && !plan.isOneRun &&
                 nest.loops[*plan.along].extent.isMultipleOf(block) &&
                 (nest.loops[*plan.along].isWhole() ||
                  nest.loops[*plan.along].step % block == 0);
  Value offset = offsetOf(access.address),
        stride =
            scalars.of(hasLines ? access.address.factorOf(*plan.across) : 0);
  Value loaded = alloc(staged, access.stored), tile = loaded;
  LoadOp::create(builder, tile, arguments[access.argument], offset, rows,
                 length, stride, hasLines ? plan.pitch : 0, isWhole);

  if (typeOf(tile) != node.type)
    tile = convert(tile, node.type,
                   hasLines ? scalars.times(rows, plan.pitch) : length);
  if (plan.gathers)
    return gather(tile, capacity, columns, rowDistance, columnDistance,
                  countOf(shape));
  // A tile keeps its queue's buffer while it is used, and one queue stays free.
  bool isWidenedAtOnce =
      uses[id] == 1 && llvm::any_of(nest.formula.all(), [&](const Node &user) {
        return user.kind == Node::Cast && user.operands[0] == id;
      });
  if (tile != loaded || isWidenedAtOnce || ++held < unit.queues)
    return tile;
  return copy(tile, countOf(shape));
}

/// Whether the last call made `tile`, so that it can write a queue's buffer.
static bool isFresh(Value tile, Block *block) {
  auto alloc = tile.getDefiningOp<AllocOp>();
  return alloc->getBlock() == block &&
         llvm::all_of(tile.getUsers(), [&](Operation *user) {
           auto call = dyn_cast<ComputeOp>(user);
           return call && call->getBlock() == block &&
                  call.getOuts()[0] == tile;
         });
}

void NestBuilder::store(const Store &store) {
  StorePlan plan = *StorePlan::of(store, nest, unit);
  Shape shape = shapeOf(nest.own);
  int64_t block = elementsInBlock(store.stored),
          pitch = plan.across ? nest.pitchOf(plan.along) : 0;
  Value tile = tileOf(store.value, shape);
  llvm::SaveAndRestore own(label, nest.formula[store.value].label);
  Value rows = rangeOf(plan.across).count,
        length = scalars.times(rangeOf(plan.along).count, plan.width);
  if (plan.compacts)
    tile = gather(tile, capacityOf({shape.row}) * plan.width, plan.width,
                  nest.pitchOf(*shape.column), 1, length);
  Value count = plan.across ? countOf(shape) : length;
  bool isShared = !plan.compacts && uses[store.value] > 1;
  bool isFilled = store.lanes != 0 || plan.ending == StorePlan::RoundedUp;
  if ((typeOf(tile) == store.stored || isFilled || plan.overruns) &&
      (isShared || !isFresh(tile, builder.getBlock()))) {
    bool wasCleared = cleared.contains(tile);
    tile = copy(tile, count);
    if (wasCleared)
      cleared.insert(tile);
  }
  if (isFilled) {
    Value filled = store.lanes != 0 ? scalars.number(store.lanes)
                                    : scalars.roundUp(length, block);
    if (plan.across)
      clearTail(tile, shape);
    else
      call(Routine::ClearTail, tile,
           {rows, length,
            count = scalars.roundUp(filled, elementsInBlock(typeOf(tile)))});
    length = filled;
  }
  if (plan.overruns)
    clearTail(tile, shape);
  if (typeOf(tile) != typeOf(arguments[store.argument]))
    tile = convert(tile, store.stored, count);

  Value offset = offsetOf(store.address);
  if (store.position) {
    Value position = GetValueOp::create(builder, builder.getIndexType(),
                                        arguments[store.position->argument],
                                        offsetOf(store.position->address));
    offset =
        scalars.add(offset, scalars.times(scalars.named(position, "position"),
                                          scalars.of(store.stride)));
  }
  bool isWhole = plan.ending != StorePlan::Exact;
  Value stride =
      scalars.of(plan.across ? store.address.factorOf(*plan.across) : 0);
  Value tail =
      isWhole || unit.hasPaddedCopy ? Value() : alloc(block, store.stored);
  StoreOp::create(builder, tile, arguments[store.argument], offset, rows,
                  length, stride, pitch, isWhole, tail,
                  plan.mayBeShort.has_value());
}
