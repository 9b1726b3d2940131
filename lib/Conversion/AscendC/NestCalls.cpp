// The vector calls that compute a node's tile.

#include "NestBuilder.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

/// Compare works on whole repeats of floats, so every tile has room for those.
static constexpr int64_t kRepeat = 64;

NestBuilder::Shape NestBuilder::shapeOf(ArrayRef<LoopId> loops) const {
  return {nest.loopAs(Loop::Row, loops), nest.loopAs(Loop::Column, loops)};
}

int64_t NestBuilder::capacityOf(Shape shape) const {
  return (shape.row ? std::max<int64_t>(nest.loops[*shape.row].longestTile(), 1)
                    : 1) *
         (shape.column ? nest.pitchOf(*shape.column) : 1);
}

/// With rows and columns, it includes the gaps between the rows.
Value NestBuilder::countOf(Shape shape) const {
  if (shape.row && shape.column)
    return scalars.times(rangeOf(shape.row).count, nest.pitchOf(*shape.column));
  return rangeOf(shape.row ? shape.row : shape.column).count;
}

Value NestBuilder::alloc(int64_t elements, DataType type) {
  return AllocOp::create(
      builder,
      MemRefType::get(roundUp(elements, kRepeat),
                      elementTypeOf(type, builder.getContext())),
      nullptr);
}

Value NestBuilder::call(Routine routine, ValueRange outs, ValueRange ins,
                        StringRef mode) {
  ComputeOp::create(builder,
                    label.empty() ? builder.getLoc()
                                  : NameLoc::get(builder.getStringAttr(label)),
                    routine, outs, ins,
                    mode.empty() ? nullptr : builder.getStringAttr(mode));
  return outs[0];
}

static Value scalarOf(ImplicitLocOpBuilder &builder, float value) {
  return arith::ConstantOp::create(builder, builder.getF32FloatAttr(value));
}

Value NestBuilder::fill(float value, Shape shape, DataType type) {
  Value tile = alloc(capacityOf(shape), type);
  return call(Routine::Duplicate, tile,
              {scalarOf(builder, value), countOf(shape)});
}

static int64_t sizeOf(Value tile) {
  return cast<MemRefType>(tile.getType()).getNumElements();
}

Value NestBuilder::convert(Value tile, DataType type, Value count) {
  return call(Routine::Cast, alloc(sizeOf(tile), type), {tile, count},
              type == DataType::BFloat16 ? "RoundMode::CAST_RINT"
                                         : "RoundMode::CAST_NONE");
}

Value NestBuilder::copy(Value tile, Value count) {
  return call(Routine::CopyTile,
              alloc(sizeOf(tile), *toDataType(getElementTypeOrSelf(tile))),
              {tile, count});
}

Value NestBuilder::tileOf(NodeId id, Shape shape) {
  const Node &node = nest.formula[id];
  if (node.kind == Node::Constant)
    return fill(node.value, shape, node.type);
  Enter outermost(*this, scopeOf(node.free));
  if (Value known = scope->tiles[{id, shape}])
    return known;
  llvm::SaveAndRestore own(label, node.label);
  Value tile = shape != shapeOf(node.free) ? spread(id, shape)
               : node.kind == Node::Load   ? load(id, shape)
               : node.reduces()            ? reduce(node, shape)
                                           : compute(node, shape);
  return scope->tiles[{id, shape}] = tile;
}

/// It fills all of the tile along a loop that the node does not vary with, and
/// so can stay outside that loop.
Value NestBuilder::spread(NodeId id, Shape shape) {
  const Node &node = nest.formula[id];
  Shape own = shapeOf(node.free);
  Value source = tileOf(id, own);
  int64_t capacity = capacityOf(shape);
  if (own == Shape())
    return call(Routine::Splat, alloc(capacity, node.type),
                {source, scalars.number(capacity)});
  int64_t pitch = nest.pitchOf(*shape.column), rows = capacity / pitch;
  if (own.column)
    return rows == 1
               ? source
               : call(Routine::RepeatRow, alloc(capacity, node.type),
                      {source, scalars.number(rows), scalars.number(pitch)});
  if (unit.hasGather && pitch <= kNarrowRow)
    return gather(source, capacity, pitch, 1, 0, countOf(shape));
  return call(Routine::SpreadRows, alloc(capacity, node.type),
              {source, rangeOf(shape.row).count, scalars.number(pitch)});
}

static Routine routineOf(Node::Kind kind) {
  static_assert(Node::Min - Node::Abs == static_cast<int>(Routine::Min));
  return static_cast<Routine>(kind - Node::Abs);
}

static std::optional<Routine> withScalar(Node::Kind kind,
                                         const VectorUnit &unit) {
  if (kind == Node::Add || kind == Node::Mul)
    return kind == Node::Add ? Routine::Adds : Routine::Muls;
  if (unit.hasAllFloatCalls && (kind == Node::Max || kind == Node::Min))
    return kind == Node::Max ? Routine::Maxs : Routine::Mins;
  return std::nullopt;
}

Value NestBuilder::compute(const Node &node, Shape shape) {
  auto result = [&] { return alloc(capacityOf(shape), node.type); };
  if (node.kind == Node::Count) {
    Value size = arith::IndexCastOp::create(builder, builder.getI32Type(),
                                            scalars.of(node.size));
    Value real = arith::SIToFPOp::create(builder, builder.getF32Type(), size);
    return call(Routine::Duplicate, result(), {real, countOf(shape)});
  }
  std::optional<float> scalar = nest.formula.constantOf(node.operands.back());
  if (std::optional<Routine> routine = withScalar(node.kind, unit);
      routine && scalar) {
    Value x = tileOf(node.operands[0], shape);
    if (routine == Routine::Maxs && scalar == 0)
      return call(Routine::Relu, result(), {x, countOf(shape)});
    return call(*routine, result(),
                {x, scalarOf(builder, *scalar), countOf(shape)});
  }
  // Constants come last, so that they take room only for this call.
  SmallVector<Value> x(node.operands.size());
  for (bool constants : {false, true})
    for (auto [tile, operand] : llvm::zip_equal(x, node.operands))
      if (nest.formula.constantOf(operand).has_value() == constants)
        tile = tileOf(operand, shape);
  Value count = countOf(shape);
  if (node.kind == Node::Cast) {
    // Junk between the rows could count as an overflow.
    if (node.type == DataType::Float16)
      clearTail(x[0], shape);
    Value tile = convert(x[0], node.type, count);
    if (cleared.contains(x[0]))
      cleared.insert(tile);
    return tile;
  }
  if (node.kind != Node::Select) {
    x.push_back(count);
    return call(routineOf(node.kind), result(), x);
  }
  static constexpr StringRef kModes[] = {"CMPMODE::LT", "CMPMODE::LE",
                                         "CMPMODE::GT", "CMPMODE::GE",
                                         "CMPMODE::EQ", "CMPMODE::NE"};
  Value mask =
      call(Routine::Compare,
           alloc(roundUp(capacityOf(shape), kRepeat) / 8, DataType::UInt8),
           {x[0], x[1], scalars.roundUp(count, kRepeat)},
           kModes[static_cast<size_t>(node.comparison)]);
  return call(Routine::Select, result(), {mask, x[2], x[3], count},
              "SELMODE::VSEL_TENSOR_TENSOR_MODE");
}

Value NestBuilder::reduce(const Node &node, Shape shape) {
  bool adds = node.kind == Node::Sum;
  Shape along = shapeOf(node.bound),
        whole{along.row ? along.row : shape.row,
              along.column ? along.column : shape.column};
  auto ofOneTile = [&] {
    Value x = tileOf(node.operands[0], whole);
    if (whole == shape)
      return x;
    Value rows = rangeOf(whole.row).count;
    int64_t pitch = whole.column ? nest.pitchOf(*whole.column) : 1,
            mostRows = capacityOf(whole) / pitch;
    Value result = alloc(capacityOf(shape), node.type);
    if (along.row)
      return call(adds ? Routine::ColumnSums : Routine::ColumnMaxima,
                  {result, alloc((mostRows + 1) / 2 * pitch, node.type)},
                  {x, rows, scalars.number(pitch)});
    int64_t work = unit.hasAllFloatCalls ? mostRows * 8 + pitch / 16 + kRepeat
                                         : mostRows * kRepeat;
    return call(adds ? Routine::RowSums : Routine::RowMaxima,
                {result, alloc(work, node.type)},
                {x, rows, rangeOf(whole.column).count, scalars.number(pitch)});
  };
  if (llvm::all_of(node.bound,
                   [&](LoopId id) { return nest.loops[id].isWhole(); }))
    return ofOneTile();
  Value total = fill(adds ? 0 : -INFINITY, shape, node.type);
  inLoops(node.bound, [&] {
    Value part = ofOneTile();
    call(adds ? Routine::Add : Routine::Max, total,
         {total, part, countOf(shape)});
  });
  return total;
}
