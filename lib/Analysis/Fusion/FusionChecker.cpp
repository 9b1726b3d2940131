#include "tbe/Analysis/FusionChecker.h"

#include "Analysis/KernelGraph.h"
#include "Backend/Ge/MemberLimits.h"
#include "Dialect/IR/KernelSource.h"
#include "Dialect/IR/Tuning.h"
#include "FusionPatterns.h"
#include "GeneratedPlan.h"
#include "MemberFacts.h"
#include "tbe/Backend/Rows.h"

#include "L1Chain.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;

/// One repeat of the vector unit, and one fractal of the cube.
static constexpr int64_t kVectorTile = 128, kCubeTile = 256;

static std::string name(Operation *op) {
  std::string source = sourceName(op->getLoc());
  return source.empty() ? operatorOf(op).str()
                        : llvm::formatv("'{0}' ({1})", source, operatorOf(op));
}

static Size countElements(Value value) { return product(sizesOf(value)); }

namespace {
/// The rules, for one set of members in the function's order.
class Judge {
public:
  Judge(ArrayRef<unsigned> positions, const KernelGraph &graph,
        ArrayRef<MemberFacts> allFacts, const Target &target, bool quick);
  FusionVerdict run() &&;
  /// By the rules that look at one member at a time.
  bool isUnfit() &&;

private:
  template <typename... Parts>
  void refuse(Operation *op, Breach rule, const char *format,
              Parts &&...parts) {
    verdict.violations.push_back(
        {op, rule, llvm::formatv(format, std::forward<Parts>(parts)...)});
  }
  bool isInside(Operation *op) const { return llvm::is_contained(members, op); }
  bool isReadInside(Operation *op) const;
  bool isReadOutside(const MemberFacts &member) const;
  bool isCube() const {
    return chain && cast<KernelOpInterface>(members.front()).isProduct();
  }
  bool knowsSizes() const { return !(traits & MemberFacts::UnknownSizes); }
  bool isConnected() const;

  void checkEngines();
  void checkMembers();
  void checkEpilogue();
  void checkPattern();
  void checkSwitches();
  void checkOtherGroups();
  void checkSize();
  void checkUsers();
  void checkStreams();
  void checkAtomics();
  void checkDynamicShapes();
  void checkLayouts();
  void checkChainTypes();
  void checkShapes();
  void checkViews();
  void checkUnifiedBuffer();
  void checkCycle();

  ArrayRef<unsigned> positions;
  SmallVector<Operation *, 32> ops;
  ArrayRef<Operation *> members;
  SmallVector<const MemberFacts *, 32> facts;
  /// Those that any member has.
  unsigned traits = 0;
  const KernelGraph &graph;
  const Target &target;
  bool quick;
  std::optional<ChainMatch> chain;
  FusionVerdict verdict;
};
} // namespace

Judge::Judge(ArrayRef<unsigned> positions, const KernelGraph &graph,
             ArrayRef<MemberFacts> allFacts, const Target &target, bool quick)
    : positions(positions), graph(graph), target(target), quick(quick) {
  for (unsigned position : positions) {
    ops.push_back(graph.operators()[position]);
    traits |= facts.emplace_back(&allFacts[position])->traits;
  }
  members = ops;
}

bool Judge::isReadInside(Operation *op) const {
  return llvm::any_of(facts, [&](const MemberFacts *member) {
    return llvm::is_contained(member->producers, op);
  });
}

bool Judge::isReadOutside(const MemberFacts &member) const {
  return !llvm::all_of(member.readers,
                       [&](Operation *reader) { return isInside(reader); });
}

bool Judge::isConnected() const {
  llvm::IntEqClasses parts(members.size());
  for (auto [index, member] : llvm::enumerate(facts))
    for (Operation *producer : member->producers)
      if (const auto *source = llvm::find(members, producer);
          source != members.end())
        parts.join(index, source - members.begin());
  parts.compress();
  return parts.getNumClasses() == 1;
}

void Judge::checkEngines() {
  for (Operation *op : members) {
    KernelAttr kernel = cast<KernelOpInterface>(op).getKernelAttr();
    const std::vector<KernelInfo> &known =
        target.op(operatorOf(op)).aiCoreKernels;
    DataType dtype = dataTypeOf(op->getNumOperands() == 0 ? op->getResult(0)
                                                          : op->getOperand(0));
    if (kernel && kernel.getBackend())
      refuse(op, Breach::Engine, "{0} is a call of {1}, which joins no group",
             name(op), kernel.getBackendName());
    else if (kernel && kernel.getEngine() == Engine::AiCpu)
      refuse(op, Breach::Engine, "{0} runs on the AI CPU", name(op));
    // The store says nothing of an operator that is not built in, unless it is
    // loaded.
    else if (!known.empty() && llvm::none_of(known, [&](const KernelInfo &row) {
               return std::ranges::count(row.inputs, dtype, &PortInfo::dtype) !=
                      0;
             }))
      refuse(op, Breach::Engine, "{0} has no AI Core kernel for {1} in {2}",
             target.chip().name, name(op), stringifyDataType(dtype));
  }
}

void Judge::checkMembers() {
  for (Operation *op : members)
    if (StringRef why = whyNoMember(op, target.chip()); !why.empty())
      refuse(op, Breach::OpCompiler, "{0} {1}", name(op), why);
}

void Judge::checkEpilogue() {
  for (Operation *op : isCube() ? members : members.take_front(0))
    if (StringRef why = verdict.pattern == kFixPipe ? whyNotInFixPipe(op)
                                                    : whyNoStaticMember(op);
        !why.empty())
      refuse(op, Breach::OpCompiler, "{0} {1}", name(op), why);
}

void Judge::checkPattern() {
  if (!(traits & MemberFacts::NotElementwise)) {
    verdict.pattern = "AutomaticUbFusion";
    if (!isConnected())
      refuse(members.back(), Breach::Pattern,
             "the members are not connected by their results");
    return;
  }
  chain = matchChain(members, target);
  if (chain)
    verdict.pattern = chain->rule->name;
  else
    refuse(members.back(), Breach::Pattern, "{0} has no fusion of {1}",
           target.chip().name,
           llvm::join(llvm::map_range(members, operatorOf), " + "));
}

void Judge::checkSwitches() {
  if (!verdict.pattern.empty() &&
      isSwitchedOff(members.front(), verdict.pattern))
    refuse(members.back(), Breach::Pattern, "{0} is switched off",
           verdict.pattern);
}

void Judge::checkOtherGroups() {
  llvm::SmallDenseSet<KernelGraph::Node, 8> seen;
  for (auto [op, position] : llvm::zip_equal(members, positions)) {
    KernelGraph::Node node = graph.nodeAtPosition(position);
    if (!seen.insert(node).second)
      continue;
    ArrayRef<Operation *> group = graph.membersOf(node);
    const auto *other = llvm::find_if(
        group, [&](Operation *member) { return !isInside(member); });
    if (other != group.end())
      return refuse(op, Breach::AlreadyFused,
                    "{0} is already in a group with {1}", name(op),
                    name(*other));
  }
}

void Judge::checkSize() {
  if (members.size() > kMostMembers)
    refuse(members.back(), Breach::Size,
           "the group would have {0} members, but the limit is {1}",
           members.size(), kMostMembers);
  else if (members.size() == 1)
    refuse(members.back(), Breach::Size, "one operator is no fusion");
}

void Judge::checkUsers() {
  for (auto [op, member] : llvm::zip(members.drop_back(), facts)) {
    bool escapes = isReadOutside(*member),
         isPopular = member->readers.size() > kMostUsers;
    if ((!escapes && !isPopular) || !isReadInside(op))
      continue;
    if (escapes && chain) {
      refuse(op, Breach::Users,
             "the result of {0} is also used outside, but {1} writes only its "
             "last result",
             name(op), chain->rule->name);
      continue;
    }
    if (escapes && !verdict.pattern.empty())
      verdict.pattern = "TbeMultiOutputFusionPass";
    if (isPopular)
      refuse(op, Breach::Users, "the result of {0} has more than {1} users",
             name(op), kMostUsers);
  }
}

void Judge::checkStreams() {
  auto label = [](Operation *op) {
    auto stream = op->getAttrOfType<StringAttr>(TbeDialect::kStreamAttr);
    return stream ? "the stream '" + stream.str() + "'" : "no stream label";
  };
  for (Operation *op : members.drop_front())
    if (op->getDiscardableAttr(TbeDialect::kStreamAttr) !=
        members[0]->getDiscardableAttr(TbeDialect::kStreamAttr))
      return refuse(op, Breach::Stream, "{0} has {1}, but {2} has {3}",
                    name(op), label(op), name(members[0]), label(members[0]));
}

void Judge::checkAtomics() {
  for (Operation *op : members)
    if (cast<KernelOpInterface>(op).getAtomicSplit() && isReadInside(op))
      refuse(op, Breach::Atomic,
             "the result of {0} is whole only once all its parts have added to "
             "it, so nothing can follow it",
             name(op));
}

void Judge::checkDynamicShapes() {
  const auto *dynamic = llvm::find_if_not(members, hasStaticShapes),
             *fixed = llvm::find_if(members, hasStaticShapes);
  if (dynamic == members.end())
    return;
  if (fixed != members.end())
    refuse(*dynamic, Breach::DynamicShape,
           "{0} has dynamic shapes, but {1} has static ones", name(*dynamic),
           name(*fixed));
  else if (chain && !chain->rule->takesDynamicShapes)
    refuse(*dynamic, Breach::DynamicShape, "{0} takes only static shapes",
           chain->rule->name);
}

static std::string storageOf(Value value) {
  return describe({dataTypeOf(value), blockingOf(value)});
}

void Judge::checkLayouts() {
  for (Operation *op : members) {
    Value result = op->getResult(0);
    LayoutAttr layout = blockingOf(result);
    if (auto cube = cast<KernelOpInterface>(op);
        cube.isProduct() && cube.getFusionPattern() == FusionPattern::Opaque)
      refuse(op, Breach::Layout, "{0} fuses only once its weights are blocked",
             name(op));
    if (!isElementwise(op))
      continue;
    for (Value operand : op->getOperands()) {
      ArrayRef<int64_t> dims = dimsOf(operand);
      // A scalar stays row-major, and so may one row beside FRACTAL_NZ.
      bool mayBePlain =
          dims.empty() || dims == ArrayRef<int64_t>{1} ||
          (layout && layout.getValue().storage == Format::FRACTAL_NZ &&
           llvm::all_of(dims.drop_back(),
                        [](int64_t dim) { return dim == 1; }));
      if (blockingOf(operand) != layout &&
          !(mayBePlain && !blockingOf(operand)))
        refuse(op, Breach::Layout, "{0} reads {1}, but writes {2}", name(op),
               storageOf(operand), storageOf(result));
    }
  }
}

/// An epilogue works on the cube's own tiles.
void Judge::checkChainTypes() {
  if (!isCube())
    return;
  for (auto [previous, op, step] : llvm::zip(members, members.drop_front(),
                                             llvm::drop_begin(chain->steps))) {
    Value before = previous->getResult(0), after = op->getResult(0);
    if (!step->converts && dataTypeOf(before) != dataTypeOf(after))
      refuse(op, Breach::Dtype, "{0} turns {1} into {2}, which {3} cannot",
             name(op), stringifyDataType(dataTypeOf(before)),
             stringifyDataType(dataTypeOf(after)), chain->rule->name);
    else if (step->converts && isElementwise(op) &&
             dataTypeOf(before) != DataType::Float32)
      refuse(op, Breach::Dtype, "{0} casts only from float32",
             chain->rule->name);
    if (cast<KernelOpInterface>(op).getFusionPattern() ==
            FusionPattern::Transdata &&
        (!blockingOf(before) ||
         blockingOf(before).getValue().storage != Format::FRACTAL_NZ))
      refuse(op, Breach::Layout,
             "{0} converts only from FRACTAL_NZ to row-major",
             chain->rule->name);
  }
}

void Judge::checkShapes() {
  auto spell = [](Operation *op) {
    return tbe::spell(sizesOf(op->getResult(0)));
  };
  Operation *head = members.front();
  if (isCube()) {
    for (auto [previous, op] : llvm::zip(members, members.drop_front()))
      if (!isa<SlidingWindowOpInterface>(op) &&
          sizesOf(op->getResult(0)) != sizesOf(previous->getResult(0)) &&
          llvm::is_contained(op->getOperands(), previous->getResult(0)))
        refuse(op, Breach::Shape,
               "{0} makes {1} of {2}, so it cannot work on the cube's tiles",
               name(op), spell(op), spell(previous));
    if (int64_t channels = dimsOf(head->getResult(0))[1];
        chain->rule->needsWholeChannelTiles && channels % 16 != 0)
      refuse(head, Breach::Shape,
             "{0} needs a multiple of 16 channels, not {1}", chain->rule->name,
             channels);
  }
  if (chain || verdict.pattern.empty() || !knowsSizes() ||
      (!(traits & (MemberFacts::ChangesType | MemberFacts::ReadsView)) &&
       verdict.isLegal()))
    return;
  // One loop writes all outputs.
  for (auto [op, member] : llvm::zip(members.drop_back(), facts))
    if (countElements(op->getResult(0)) !=
            countElements(members.back()->getResult(0)) &&
        (isReadOutside(*member) || !isReadInside(op)))
      return refuse(op, Breach::Shape, "the group would write both {0} and {1}",
                    spell(op), spell(members.back()));
}

/// A reshape inside a kernel is free only if that is one flat loop in a single
/// shape.
void Judge::checkViews() {
  auto readsView = [&](Operation *op) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return viewSource(operand) != operand && isInside(producerOf(operand));
    });
  };
  const auto *reader = llvm::find_if(members, readsView);
  if (reader == members.end() || verdict.pattern.empty() || !knowsSizes())
    return;
  for (Operation *op : members)
    for (Value operand : op->getOperands())
      if (viewOffset(operand) && isInside(producerOf(operand)))
        return refuse(op, Breach::View,
                      "{0} reads only a part of what the group computes",
                      name(op));
  if (chain)
    return refuse(*reader, Breach::View,
                  "{0} cannot hold the change of shape before {1}",
                  chain->rule->name, name(*reader));
  std::optional<Sizes> broadcastShape;
  for (Operation *op : members) {
    Value result = op->getResult(0);
    bool broadcasts = llvm::any_of(op->getOperands(), [&](Value operand) {
      return countElements(operand) != 1 &&
             countElements(operand) != countElements(result);
    });
    if (countElements(result) != countElements(members.back()->getResult(0)) ||
        (broadcasts && std::exchange(broadcastShape, sizesOf(result))
                               .value_or(sizesOf(result)) != sizesOf(result)))
      return refuse(
          *reader, Breach::View,
          "operands broadcast on both sides of the change of shape before {0}",
          name(*reader));
  }
}

void Judge::checkUnifiedBuffer() {
  if (verdict.pattern.empty() || verdict.pattern == kFixPipe || !knowsSizes())
    return;
  // Up to a reduction, a tile is all that one lane of its result combines.
  int64_t tile = isCube() ? kCubeTile : kVectorTile, needed = 0;
  auto reduces = [](Operation *op) {
    return cast<KernelOpInterface>(op).getFusionPattern() ==
           FusionPattern::CommReduce;
  };
  const auto *reduction = traits & MemberFacts::NotElementwise
                              ? llvm::find_if(members, reduces)
                              : members.end();
  // Mostly all tiles fit at once.
  int64_t allTiles = 0;
  for (const MemberFacts *member : facts)
    allTiles += 2 * tile * member->elementBytes;
  if (reduction == members.end() &&
      allTiles <= target.chip().unifiedBufferBytes)
    return;
  int64_t reducedTile = tile;
  if (reduction != members.end()) {
    Value input = (*reduction)->getOperand(0),
          result = (*reduction)->getResult(0);
    for (auto [before, after] : llvm::zip(sizesOf(input), sizesOf(result)))
      if (before != after && !before.bounds().max)
        return refuse(*reduction, Breach::UnifiedBuffer,
                      "{0} reduces {1}, which has no upper bound",
                      name(*reduction), before.str());
    int64_t lanes =
        blockingOf(result) ? blockingOf(result).getValue().c0.value_or(1) : 1;
    int64_t parts = cast<KernelOpInterface>(*reduction)
                        .getAtomicSplit()
                        .value_or(std::pair(0, 1))
                        .second;
    reducedTile =
        std::max(tile, lanes * storageBytes(input) /
                           std::max<int64_t>(storageBytes(result), 1) / parts);
  }
  llvm::SmallDenseMap<Value, int64_t, 16> live;
  llvm::SmallDenseMap<Value, Operation *, 16> lastReader;
  for (Operation *op : members)
    for (Value operand : op->getOperands())
      lastReader[viewSource(operand)] = op;
  for (const auto *op = members.begin(); op != members.end(); ++op) {
    auto hold = [&](Value value, bool unreduced) {
      live.try_emplace(value, std::min(storageBytes(value),
                                       (unreduced ? reducedTile : tile) *
                                           byteWidth(dataTypeOf(value))));
    };
    // The cube has buffers of its own for its operands.
    for (Value operand : cast<KernelOpInterface>(*op).isProduct()
                             ? ValueRange()
                             : ValueRange((*op)->getOperands()))
      hold(viewSource(operand), op <= reduction);
    hold((*op)->getResult(0), op < reduction);
    // Each tile is double-buffered.
    needed = std::max(needed, 2 * llvm::sum_of(llvm::make_second_range(live)));
    for (Value operand : (*op)->getOperands())
      if (lastReader[viewSource(operand)] == *op)
        live.erase(viewSource(operand));
  }
  if (needed > target.chip().unifiedBufferBytes)
    refuse(members.back(), Breach::UnifiedBuffer,
           "the smallest tile needs {0} bytes, but the Unified Buffer of {1} "
           "has {2}",
           needed, target.chip().name, target.chip().unifiedBufferBytes);
}

void Judge::checkCycle() {
  // The searches of a very large graph share a budget.
  size_t effort = std::clamp<size_t>((1 << 23) / graph.size(), 64, 2048);
  KernelGraph::Search found = graph.search(members, quick ? effort : SIZE_MAX);
  if (found.detour)
    refuse(found.detour, Breach::Cycle,
           "{0} would have to run both after the group and before it",
           name(found.detour));
  else if (found.gaveUp)
    refuse(members.back(), Breach::Cycle,
           "more than {0} edges lie between the members, too many to rule out "
           "a cycle",
           effort);
}

FusionVerdict Judge::run() && {
  using enum MemberFacts::Trait;
  // Each rule, and the trait without which it cannot be broken.
  static constexpr std::pair<void (Judge::*)(), unsigned> kRules[] = {
      {&Judge::checkEngines, Unfit},
      {&Judge::checkPattern, 0},
      {&Judge::checkOtherGroups, 0},
      {&Judge::checkSize, 0},
      {&Judge::checkStreams, OnStream},
      {&Judge::checkAtomics, Atomic},
      {&Judge::checkDynamicShapes, Dynamic},
      {&Judge::checkUsers, 0},
      {&Judge::checkLayouts, Unfit},
      {&Judge::checkChainTypes, 0},
      {&Judge::checkViews, ReadsView},
      {&Judge::checkShapes, 0},
      {&Judge::checkMembers, Unfit},
      {&Judge::checkEpilogue, 0},
      {&Judge::checkUnifiedBuffer, 0},
      {&Judge::checkCycle, 0},
      {&Judge::checkSwitches, 0}};
  for (auto [rule, trait] : kRules)
    if ((traits & trait) == trait && (!quick || verdict.isLegal()))
      (this->*rule)();
  return std::move(verdict);
}

bool Judge::isUnfit() && {
  checkEngines();
  checkMembers();
  checkLayouts();
  return !verdict.isLegal();
}

FusionChecker::FusionChecker(std::unique_ptr<KernelGraph> built, Target chip)
    : graph(std::move(built)), target(std::move(chip)) {
  facts.reserve(graph->size());
  for (Operation *op : graph->operators()) {
    unsigned position = facts.size();
    unsigned &traits = facts.emplace_back(MemberFacts::of(op)).traits;
    if (!(traits & MemberFacts::Unranked) &&
        Judge(position, *graph, facts, target, /*quick=*/true).isUnfit())
      traits |= MemberFacts::Unfit;
  }
}
FusionChecker::FusionChecker(FusionChecker &&) noexcept = default;
FusionChecker::~FusionChecker() = default;

FailureOr<FusionChecker> FusionChecker::create(Block &block,
                                               const Target &target) {
  FailureOr<KernelGraph> graph = KernelGraph::build(block);
  if (failed(graph))
    return failure();
  return FusionChecker(std::make_unique<KernelGraph>(*std::move(graph)),
                       target);
}

FusionVerdict FusionChecker::check(ArrayRef<Operation *> members,
                                   bool quick) const {
  SmallVector<unsigned, 32> positions;
  for (Operation *op : members) {
    std::optional<unsigned> position = graph->positionOf(op);
    if (!position) {
      if (auto kernel = dyn_cast<KernelOpInterface>(op);
          kernel && kernel.isView())
        continue;
      return {"",
              {{op, Breach::Engine,
                op->getName().getStringRef().str() +
                    " is no kernel of this function"}}};
    }
    if (facts[*position].traits & MemberFacts::Unranked)
      return {"",
              {{op, Breach::DynamicShape,
                "an operator of unknown rank fuses with nothing"}}};
    positions.push_back(*position);
  }
  if (positions.empty())
    return {"",
            {{members.empty() ? nullptr : members[0], Breach::Size,
              "the group has no kernel"}}};
  std::ranges::sort(positions);
  positions.erase(llvm::unique(positions), positions.end());
  return Judge(positions, *graph, facts, target, quick).run();
}

SmallVector<Violation, 1> FusionChecker::check(FusedOp group) const {
  auto members = llvm::to_vector_of<Operation *>(kernelsOf(group));
  if (isGenerated(group)) {
    std::optional<Violation> violation = checkGenerated(group, target.chip());
    if (!violation && graph->search(members).detour)
      violation = {group, Breach::Cycle, "a path leaves it and comes back"};
    return violation ? SmallVector<Violation, 1>{*violation}
                     : SmallVector<Violation, 1>();
  }
  if (!group.getL1())
    return check(members).violations;
  SmallVector<Violation, 1> violations = checkL1Group(group, target.chip());
  if (!violations.empty())
    return violations;
  // Each stage is a kernel of its own kind, inside a group that the whole must
  // not cycle through.
  for (const L1Stage &stage : L1Stage::split(kernelsOf(group)))
    if (stage.members.size() > 1)
      violations.append(
          check(llvm::to_vector_of<Operation *>(stage.members)).violations);
  llvm::erase_if(violations, [](const Violation &violation) {
    return violation.rule == Breach::AlreadyFused;
  });
  for (const Violation &violation : check(members).violations)
    if (violation.rule == Breach::Cycle || violation.rule == Breach::Stream)
      violations.push_back(violation);
  return violations;
}

void FusionChecker::commit(ArrayRef<Operation *> members) {
  graph->merge(llvm::filter_to_vector<32>(members, [&](Operation *op) {
    return graph->positionOf(op).has_value();
  }));
}

ArrayRef<Operation *> FusionChecker::groupOf(Operation *op) const {
  return graph->membersOf(graph->nodeOf(op));
}
