// A kernel's function, and its loops over tiles.

#include "Backend/AscendC/Tiling.h"
#include "NestBuilder.h"
#include "Stages.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Iterators.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

Type ascendc::elementTypeOf(DataType type, MLIRContext *context) {
  return toElementType(context,
                       type == DataType::Bool ? DataType::UInt8 : type);
}

NestBuilder::NestBuilder(const Nest &nest, const VectorUnit &unit,
                         ValueRange arguments, Scalars scalars)
    : nest(nest), unit(unit), arguments(arguments), scalars(scalars),
      builder(scalars.builder), uses(nest.formula.all().size()) {
  for (const Node &node : nest.formula.all())
    for (NodeId operand : node.operands)
      ++uses[operand];
  for (const Store &store : nest.stores)
    ++uses[store.value];
}

NestBuilder::Enter::Enter(NestBuilder &owner, Scope *target)
    : guard(owner.builder), owner(owner),
      previous(std::exchange(owner.scope, target)) {
  if (target != previous)
    owner.builder.setInsertionPoint(target->open);
}

static StringRef nameOf(Loop::Role role) {
  return role == Loop::Row ? "row" : role == Loop::Column ? "col" : "index";
}

Value NestBuilder::tilesOf(LoopId id) {
  const Loop &loop = nest.loops[id];
  Value count = scalars.divide(
      scalars.add(extents[id], scalars.number(loop.step - loop.least)),
      loop.step);
  if (loop.extent.bounds().min < loop.least && loop.least > 1)
    count = scalars.apply<arith::MaxSIOp>(count, scalars.number(1));
  return scalars.named(count, nameOf(loop.role) + "Tiles");
}

NestBuilder::Range NestBuilder::rangeAt(LoopId id, Value tile) {
  const Loop &loop = nest.loops[id];
  Value step = scalars.number(loop.step),
        start = scalars.named(scalars.times(tile, step), nameOf(loop.role));
  if (loop.step == 1 && loop.least == 1)
    return {start, step};
  if (loop.extent.isMultipleOf(loop.step))
    return {start, step};
  Value rest = scalars.apply<arith::SubIOp>(extents[id], start);
  Value count =
      loop.least == 1
          ? scalars.apply<arith::MinSIOp>(rest, step)
          : arith::SelectOp::create(
                builder,
                scalars.less(rest, scalars.number(loop.step + loop.least)),
                rest, step);
  return {start, scalars.named(count, nameOf(loop.role) + "s")};
}

void NestBuilder::inLoop(Value first, Value end, Value step, StringRef name,
                         function_ref<void(Value)> body) {
  auto loop = scf::ForOp::create(builder, first, end, step);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  Scope inner{scope};
  llvm::SaveAndRestore<Operation *> open(scope->open, loop);
  llvm::SaveAndRestore current(scope, &inner);
  body(scalars.named(loop.getInductionVar(), name));
}

void NestBuilder::inLoops(ArrayRef<LoopId> loops, function_ref<void()> body) {
  if (loops.empty())
    return body();
  const Loop &loop = nest.loops[loops[0]];
  if (loop.isWhole())
    return inLoops(loops.drop_front(), body);
  inLoop(scalars.number(0), tilesOf(loops[0]), scalars.number(1),
         loop.role == Loop::Outer ? "index" : "part", [&](Value tile) {
           scope->ranges[loops[0]] = rangeAt(loops[0], tile);
           inLoops(loops.drop_front(), body);
         });
}

NestBuilder::Scope *NestBuilder::scopeOf(ArrayRef<LoopId> loops) const {
  Scope *found = scope;
  while (found->parent && llvm::none_of(loops, [&](LoopId loop) {
           return found->ranges.contains(loop);
         }))
    found = found->parent;
  return found;
}

NestBuilder::Range NestBuilder::rangeOf(std::optional<LoopId> loop) const {
  return loop ? scopeOf(*loop)->ranges.at(*loop)
              : Range{scalars.number(0), scalars.number(1)};
}

Value NestBuilder::offsetOf(const Linear &address) const {
  Value sum = scalars.number(0);
  for (const Linear::Term &term : address.terms)
    sum = scalars.add(
        sum, scalars.times(rangeOf(term.loop).start, scalars.of(term.factor)));
  return scalars.add(sum, scalars.of(address.offset));
}

static std::string describe(const Nest &nest, ValueRange arguments) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleave(
      nest.stores, os,
      [&](const Store &store) {
        os << cast<NameLoc>(arguments[store.argument].getLoc())
                  .getName()
                  .getValue();
      },
      " and ");
  if (const Size &offset = nest.stores[0].address.offset;
      offset.isStatic() && offset != 0)
    os << " from element " << offset.dim() << " on";
  os << ", in tiles of ";
  for (Loop::Role role : {Loop::Row, Loop::Column})
    if (std::optional<LoopId> loop = nest.loopAs(role, nest.own))
      os << (role == Loop::Column && nest.loopAs(Loop::Row, nest.own) ? " x "
                                                                      : "")
         << nest.loops[*loop].step;
  return text + ".";
}

void NestBuilder::build(Value cores, int64_t firstCore) {
  for (auto [id, loop] : llvm::enumerate(nest.loops)) {
    extents.push_back(
        scalars.named(scalars.of(loop.extent), nameOf(loop.role) + "Count"));
    if (loop.isWhole())
      root.ranges[id] = {scalars.number(0), extents.back()};
  }
  // The columns come last, so that neighbouring tiles are neighbours in memory.
  SmallVector<LoopId> order = nest.own, serial;
  std::ranges::sort(
      order, {}, [&](LoopId id) { return std::pair(nest.loops[id].role, id); });
  SmallVector<std::pair<LoopId, Value>> shared;
  Value tiles = scalars.number(1);
  for (LoopId id : order) {
    if (nest.loops[id].isWhole())
      continue;
    if (nest.isShared(id))
      tiles = scalars.times(tiles, shared.emplace_back(id, tilesOf(id)).second);
    else
      serial.push_back(id);
  }
  scalars.named(tiles, "tiles");
  Value first = BlockIdxOp::create(builder, builder.getIndexType());
  std::optional<int64_t> allCores = getConstantIntValue(cores);
  if (allCores && firstCore != 0)
    first = scalars.named(
        scalars.apply<arith::RemSIOp>(
            scalars.add(first, scalars.number(*allCores - firstCore)), cores),
        "first");
  Value hasWork = scalars.less(
      first, allCores ? tiles : scalars.apply<arith::MinSIOp>(tiles, cores));
  for (LoopId id : nest.own)
    if (nest.loops[id].extent.bounds().min <= 0)
      hasWork = scalars.apply<arith::AndIOp>(
          hasWork, scalars.less(scalars.number(0), extents[id]));
  auto guard = scf::IfOp::create(builder, hasWork);
  guard->setAttr(AscendCDialect::kCommentAttr,
                 builder.getStringAttr(describe(nest, arguments)));
  OpBuilder::InsertionGuard outside(builder);
  builder.setInsertionPointToStart(guard.thenBlock());

  auto stores = [&] {
    inLoops(serial, [&] {
      for (const Store &each : nest.stores)
        store(each);
    });
  };
  if (shared.empty())
    return stores();
  inLoop(first, tiles, cores, "tile", [&](Value tile) {
    for (auto [id, count] : llvm::reverse(shared)) {
      scope->ranges[id] =
          rangeAt(id, id == shared[0].first
                          ? tile
                          : scalars.apply<arith::RemSIOp>(tile, count));
      tile = scalars.apply<arith::DivSIOp>(tile, count);
    }
    stores();
  });
}

/// The most tiles that cores can share out.
static int64_t sharedTiles(const Nest &nest, int64_t limit) {
  int64_t tiles = 1;
  for (LoopId id : nest.own)
    if (const Loop &loop = nest.loops[id]; nest.isShared(id) && !loop.isWhole())
      tiles = std::min(limit, tiles * (loop.extent.isStatic()
                                           ? std::min(limit, typicalTiles(loop))
                                           : limit));
  return tiles;
}

/// `cores`, or one if a store is too short to leave its neighbours alone.
static Value workingCores(const KernelPlan &plan, const VectorUnit &unit,
                          int64_t cores, Scalars scalars) {
  Value working = scalars.number(cores);
  Sizes seen;
  for (const Nest &nest : plan.nests)
    for (const Store &store : nest.stores) {
      std::optional<Size> length = StorePlan::of(store, nest, unit)->mayBeShort;
      if (!length ||
          llvm::is_contained(seen, *length * byteWidth(store.stored)))
        continue;
      seen.push_back(*length * byteWidth(store.stored));
      working = scalars.builder.createOrFold<arith::SelectOp>(
          scalars.less(scalars.of(*length),
                       scalars.number(elementsInBlock(store.stored))),
          scalars.number(1), working);
    }
  return scalars.named(working, "cores");
}

/// The model's own names stay out of it, since layers share a kernel.
static std::string describe(const Group &group, func::FuncOp kernel) {
  std::string text = "Computes ";
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(llvm::map_range(group.members, labelOf), os);
  os << ".";
  auto nameOfSymbol = [&](const Size::Atom &atom) {
    const Size *symbol =
        llvm::find(group.symbols, Size::symbol(atom.spelling, atom.range));
    return Size::symbol("dim" + std::to_string(symbol - group.symbols.begin()),
                        atom.range);
  };
  for (auto [tensor, argument] :
       llvm::zip(llvm::concat<const Value>(group.inputs, group.outputs),
                 kernel.getArguments())) {
    Sizes sizes = sizesOf(tensor);
    for (Size &size : sizes)
      size = size.substitute(nameOfSymbol);
    LayoutAttr blocking = blockingOf(tensor);
    os << "\n  " << cast<NameLoc>(argument.getLoc()).getName().getValue()
       << ": " << stringifyDataType(dataTypeOf(tensor)) << " " << spell(sizes);
    if (blocking)
      os << " as " << stringifyFormat(blocking.getValue().storage);
  }
  return text;
}

OwningOpRef<func::FuncOp> ascendc::buildKernel(const Group &group,
                                               const KernelPlan &plan,
                                               const VectorUnit &unit,
                                               StringRef name) {
  MLIRContext *context = group.members[0]->getContext();
  ImplicitLocOpBuilder builder(UnknownLoc::get(context), context);
  auto kernel = func::FuncOp::create(builder.getLoc(), name,
                                     builder.getFunctionType({}, {}));
  Block *body = kernel.addEntryBlock();
  auto addArgument = [&](Type type, const Twine &own) {
    return body->addArgument(type, NameLoc::get(builder.getStringAttr(own)));
  };
  auto addTensors = [&](ArrayRef<Value> tensors, StringRef role) {
    for (auto [index, tensor] : llvm::enumerate(tensors))
      addArgument(MemRefType::get(ShapedType::kDynamic,
                                  elementTypeOf(dataTypeOf(tensor), context)),
                  role + Twine(index));
  };
  addTensors(group.inputs, "in");
  addTensors(group.outputs, "out");
  llvm::StringMap<Value> symbols;
  for (auto [index, symbol] : llvm::enumerate(group.symbols))
    symbols[symbol.str()] =
        addArgument(builder.getIndexType(), "dim" + Twine(index));
  kernel.setType(builder.getFunctionType(body->getArgumentTypes(), {}));

  auto tiles = llvm::map_to_vector(plan.nests, [&](const Nest &nest) {
    return sharedTiles(nest, unit.cores);
  });
  int64_t cores = std::min(unit.cores, llvm::sum_of(tiles)), used = 0;
  builder.setInsertionPointToEnd(body);
  Scalars scalars{builder, symbols};
  Value working = workingCores(plan, unit, cores, scalars);
  cores = getConstantIntValue(working).value_or(cores);
  for (auto [nest, count] : llvm::zip_equal(plan.nests, tiles)) {
    NestBuilder(nest, unit, body->getArguments(), scalars)
        .build(working, used % cores);
    used += count;
  }
  func::ReturnOp::create(builder);
  kernel->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() == 1 && op->use_empty())
      op->erase();
  });
  kernel->setAttr(AscendCDialect::kBlockDimAttr,
                  builder.getI64IntegerAttr(cores));
  kernel->setAttr(AscendCDialect::kCommentAttr,
                  builder.getStringAttr(describe(group, kernel)));
  return kernel;
}
