#include "Tiling.h"

#include "Transfers.h"

using namespace llvm;
using namespace tbe;
using namespace tbe::ascendc;

/// The loop that takes the place of each, or nothing if it goes.
using Renaming = function_ref<std::optional<LoopId>(LoopId)>;

static Linear renamed(const Linear &x, Renaming rename) {
  Linear result(x.offset);
  for (const Linear::Term &term : x.terms)
    if (std::optional<LoopId> loop = rename(term.loop))
      result.add(*loop, term.factor);
  return result;
}

static void renameAll(SmallVectorImpl<LoopId> &loops, Renaming rename) {
  SmallVector<LoopId> kept;
  for (LoopId loop : loops)
    if (std::optional<LoopId> name = rename(loop))
      kept.push_back(*name);
  loops = kept;
}

/// Gives `nest` the nodes of `from` that its stores need.
static void rebuild(Nest &nest, const Formula &from, Renaming rename) {
  Formula formula;
  SmallDenseMap<NodeId, NodeId, 32> copies;
  auto copy = [&](NodeId id, auto &self) -> NodeId {
    if (auto found = copies.find(id); found != copies.end())
      return found->second;
    Node node = from[id];
    for (NodeId &operand : node.operands)
      operand = self(operand, self);
    if (node.kind == Node::Load)
      node.access.address = renamed(node.access.address, rename);
    renameAll(node.bound, rename);
    return copies[id] = formula.add(std::move(node));
  };
  renameAll(nest.own, rename);
  for (Store &store : nest.stores) {
    store.value = copy(store.value, copy);
    store.address = renamed(store.address, rename);
    if (store.padded)
      store.padded = rename(*store.padded);
    if (store.position)
      store.position->address = renamed(store.position->address, rename);
  }
  formula.close();
  nest.formula = std::move(formula);
}

/// Makes one loop of each two that every access steps through as one.
static void coalesce(Nest &nest) {
  SmallVector<const Linear *> addresses;
  SmallVector<ArrayRef<LoopId>> binders = {nest.own};
  for (const Node &node : nest.formula.all())
    if (node.kind == Node::Load)
      addresses.push_back(&node.access.address);
    else if (node.reduces())
      binders.push_back(node.bound);
  for (const Store &store : nest.stores) {
    addresses.push_back(&store.address);
    if (store.position)
      addresses.push_back(&store.position->address);
  }
  auto follows = [&](LoopId outer, LoopId inner) {
    return none_of(nest.stores,
                   [&](const Store &store) {
                     return store.padded == inner || store.padded == outer;
                   }) &&
           all_of(binders,
                  [&](ArrayRef<LoopId> loops) {
                    return is_contained(loops, outer) ==
                           is_contained(loops, inner);
                  }) &&
           all_of(addresses, [&](const Linear *address) {
             return address->factorOf(outer) ==
                    address->factorOf(inner) * nest.loops[inner].extent;
           });
  };
  std::vector<bool> isGone(nest.loops.size());
  for (bool merged = true; std::exchange(merged, false);)
    for (ArrayRef<LoopId> loops : binders)
      for (LoopId inner : reverse(loops))
        for (LoopId outer : reverse(loops)) {
          if (outer == inner || isGone[outer] || isGone[inner] ||
              !follows(outer, inner))
            continue;
          Loop &loop = nest.loops[inner];
          loop.extent = loop.extent * nest.loops[outer].extent;
          if (MulOverflow(loop.most, nest.loops[outer].most, loop.most))
            loop.most = INT64_MAX;
          merged = isGone[outer] = true;
        }
  if (is_contained(isGone, true))
    rebuild(nest, nest.formula, [&](LoopId loop) {
      return isGone[loop] ? std::nullopt : std::optional(loop);
    });
}

/// The shortest step that `loop` makes in any load.
static int64_t leastStride(const Nest &nest, LoopId loop) {
  int64_t least = INT64_MAX;
  for (const Node &node : nest.formula.all())
    if (Size stride = node.access.address.factorOf(loop);
        stride.isStatic() && stride != 0)
      least = std::min(least, stride.dim());
  return least;
}

/// Has each reduction run along the side of the tile that its result lacks.
static void placeReductions(Nest &nest) {
  bool hasAny = false;
  for (const Node &node : reverse(nest.formula.all())) {
    hasAny |= node.reduces();
    if (!node.reduces() || nest.loopAs(Loop::Row, node.bound) ||
        nest.loopAs(Loop::Column, node.bound))
      continue;
    bool hasRow = nest.loopAs(Loop::Row, node.free).has_value();
    LoopId nearest = *std::ranges::min_element(
        node.bound, {}, [&](LoopId loop) { return leastStride(nest, loop); });
    LoopId longest =
        *std::ranges::max_element(node.bound, {}, [&](LoopId loop) {
          return nest.loops[loop].typicalExtent();
        });
    if (!nest.loopAs(Loop::Column, node.free))
      nest.loops[nearest].role = Loop::Column;
    else if (!hasRow)
      nest.loops[longest].role = Loop::Row;
  }
  // Under one name, a row that fits a tile is loaded once for all its passes.
  if (hasAny)
    rebuild(nest, nest.formula, [&](LoopId id) -> LoopId {
      const Loop &loop = nest.loops[id];
      return loop.role == Loop::Outer
                 ? id
                 : find_if(nest.loops, [&](const Loop &other) {
                     return other.role == loop.role &&
                            other.extent == loop.extent;
                   }) - nest.loops.begin();
    });
}

static bool isTwoDimensional(const Nest &nest) {
  return all_of(nest.formula.all(), [&](const Node &node) {
    return all_of(std::array{Loop::Row, Loop::Column}, [&](Loop::Role role) {
      return count_if(concat<const LoopId>(node.free, node.bound),
                      [&](LoopId loop) {
                        return nest.loops[loop].role == role;
                      }) < 2;
    });
  });
}

/// More than its tiles take at their present size.
static int64_t leastBytes(const Nest &nest) {
  int64_t rows = 1, pitch = kNarrowRow;
  for (auto [id, loop] : enumerate(nest.loops))
    if (loop.role == Loop::Row)
      rows = std::max(rows, loop.longestTile());
    else if (loop.role == Loop::Column)
      pitch = std::max(pitch, nest.pitchOf(id));
  // The nodes are in the order of their calls.
  ArrayRef<Node> nodes = nest.formula.all();
  std::vector<size_t> lastUses(nodes.size());
  for (auto [id, node] : enumerate(nodes))
    for (NodeId operand : node.operands)
      lastUses[operand] = id;
  int64_t live = 0, mostLive = 0, fixed = 4 * std::ssize(nest.stores);
  for (auto [id, node] : enumerate(nodes)) {
    // Two buffers, and a table of offsets or a copy that stays outside the
    // loop.
    fixed += node.kind == Node::Load || node.reduces() ? 3 : 0;
    mostLive = std::max(mostLive, ++live);
    for (auto [place, operand] : enumerate(node.operands))
      live -= lastUses[operand] == id &&
              !is_contained(ArrayRef(node.operands).take_front(place), operand);
  }
  return rows * pitch * 4 * (2 * mostLive + fixed);
}

/// Gives why `nest` cannot have the tile that it was given, or nothing.
static StringRef complete(Nest &nest, const VectorUnit &unit) {
  placeReductions(nest);
  if (!isTwoDimensional(nest))
    return "its reductions need more than rows and columns";
  for (const Store &store : nest.stores) {
    std::optional<StorePlan> plan = StorePlan::of(store, nest, unit);
    if (!plan)
      return "it may store less than 32 bytes into a caller's buffer, and the "
             "chip has no DataCopyPad";
    Loop &loop = nest.loops[plan->along];
    loop.quantum = std::max(loop.quantum, plan->quantum);
    loop.least = std::max(loop.least, plan->least);
    if (plan->compacts)
      nest.loops[*nest.loopAs(Loop::Column, nest.own)].staysWhole = true;
    nest.alignment = std::max(nest.alignment, elementsInBlock(store.stored));
  }
  for (const Node &node : nest.formula.all()) {
    nest.alignment = std::max(nest.alignment, elementsInBlock(node.type));
    if (std::optional<LoopId> column = nest.loopAs(Loop::Column, node.free);
        column && node.access.address.factorOf(*column) == 1)
      nest.alignment =
          std::max(nest.alignment, elementsInBlock(node.access.stored));
  }
  resize(nest, 0, unit);
  if (leastBytes(nest) > unit.bufferBytes)
    return "its smallest tiles may not fit the Unified Buffer";
  resize(nest, kLargestTile, unit);
  for (const Node &node : nest.formula.all())
    if (node.kind == Node::Load && !LoadPlan::of(node, nest, unit))
      return unit.hasGather ? "the elements of a tile lie too far apart"
                            : "it changes the order of elements, and the chip "
                              "has no Gather";
  return "";
}

void ascendc::tile(const Unfolding::Part &part, const Unfolding &unfolding,
                   const VectorUnit &unit, KernelPlan &plan) {
  Nest base{{}, part.loops, {}, part.stores};
  SmallDenseMap<LoopId, LoopId, 8> names;
  rebuild(base, unfolding.formula, [&](LoopId loop) {
    auto [entry, isNew] = names.try_emplace(loop, base.loops.size());
    if (isNew)
      base.loops.push_back(unfolding.domain.loops[loop]);
    return entry->second;
  });
  coalesce(base);

  std::optional<Nest> best;
  int64_t leastCost = INT64_MAX;
  StringRef reason;
  auto consider = [&](std::optional<LoopId> row, std::optional<LoopId> column) {
    if (any_of(base.stores, [&](const Store &store) {
          return store.position && any_of(store.position->address.terms,
                                          [&](const Linear::Term &term) {
                                            return term.loop == row ||
                                                   term.loop == column;
                                          });
        }))
      return;
    Nest nest = base;
    if (column == base.loops.size()) {
      nest.loops.push_back({1, 1});
      nest.own.push_back(*column);
    }
    if (row)
      nest.loops[*row].role = Loop::Row;
    if (column)
      nest.loops[*column].role = Loop::Column;
    if (StringRef refusal = complete(nest, unit); !refusal.empty()) {
      reason = reason.empty() ? refusal : reason;
    } else if (int64_t cost = costOf(nest, unit); cost < leastCost) {
      leastCost = cost;
      best = std::move(nest);
    }
  };

  // The columns are what all stores have side by side, or else one element.
  const LoopId *adjacent = find_if(base.own, [&](LoopId loop) {
    return all_of(base.stores, [&](const Store &store) {
      return store.address.factorOf(loop) == 1 &&
             (store.lanes == 0 || store.padded == loop);
    });
  });
  bool hasColumns = adjacent != base.own.end();
  LoopId column = hasColumns ? *adjacent : base.loops.size();
  if (hasColumns || none_of(base.stores, [](const Store &store) {
        return store.padded.has_value();
      })) {
    consider(std::nullopt, column);
    for (LoopId row : reverse(base.own))
      if (row != column)
        consider(row, column);
  }
  if (hasColumns && any_of(base.formula.all(), std::mem_fn(&Node::reduces)) &&
      none_of(base.stores, std::mem_fn(&Store::lanes)))
    consider(column, std::nullopt);
  if (!best) {
    plan.refusal =
        reason.empty() ? "its results have no tile in common" : reason;
    return;
  }
  plan.cost += leastCost;
  plan.nests.push_back(*std::move(best));
}
