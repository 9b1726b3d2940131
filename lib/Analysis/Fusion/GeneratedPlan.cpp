#include "GeneratedPlan.h"

#include "Analysis/KernelGraph.h"
#include "Analysis/States.h"
#include "Backend/AscendC/KernelPlan.h"
#include "tbe/Target/TimeModel.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

using Members = SmallVector<Operation *>;

/// As many as leave the source readable, and the tiles large.
static constexpr size_t kMostOperators = 32;

/// Whether the memory plan can put the parts in their places, with no launch.
static bool mayJoinInPlace(Operation *op) {
  SmallVector<int64_t> offsets =
      cast<KernelOpInterface>(op).getOperandOffsets();
  return !offsets.empty() && llvm::all_of(offsets, [](int64_t offset) {
    return offset % kOperandAlignment == 0;
  }) && llvm::all_of(op->getOperands(), [](Value part) {
    return producerOf(part) && !viewOffset(part);
  }) && llvm::none_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>);
}

static bool isCandidate(Operation *op) {
  auto kernel = cast<KernelOpInterface>(op);
  StringRef backend = kernel.getKernelAttr().getBackendName();
  OpOperand *tied = tiedOperand(op);
  return isVectorOp(op) &&
         (kernel.getKernelAttr().getEngine() == Engine::AiCore ||
          isa<CastOp>(op)) &&
         (backend == kGeBackend || backend == kAclnnBackend) &&
         // Anything else may have to be copied first.
         (!tied || (nextValueOf(tied->get()) && tied->get().hasOneUse()));
}

/// Bytes are counted at the bounds of dims, which most runs stay far below.
static int64_t likelyCost(int64_t bytes, bool isStatic,
                          const TimeModel &times) {
  constexpr int64_t kBoundsOverSizes = 8;
  return times.costOf({.bytes = static_cast<double>(
                           isStatic ? bytes : bytes / kBoundsOverSizes)});
}

/// The tensor of which `op` reads only a part, if any.
static Value splitSourceOf(Operation *op, Value operand) {
  return viewOffset(operand) || isa<SliceOp>(op) ? viewSource(operand)
                                                 : Value();
}

namespace {
class GeneratedPlanner {
public:
  GeneratedPlanner(KernelGraph graph, const VectorUnit &unit,
                   const TimeModel &times)
      : graph(std::move(graph)), unit(unit), times(times) {}

  FusionPlan run();

private:
  struct Edge {
    Operation *from, *to;
    /// Else they are siblings, which read parts of one tensor.
    bool carriesData;
    Breach rule = Breach::Gain;
    std::string reason = "it would save no launch";
  };
  struct Verdict {
    int64_t cost;
    std::string refusal;
  };

  ArrayRef<Operation *> groupOf(Operation *op) const {
    return graph.membersOf(graph.nodeOf(op));
  }
  void findEdges();
  const Verdict &judge(ArrayRef<Operation *> members);
  int64_t costNow(ArrayRef<Operation *> members) const;
  bool join(Members members, Edge &edge);
  void joinComponents();

  KernelGraph graph;
  const VectorUnit &unit;
  const TimeModel &times;
  Arithmetic arithmetic;
  /// The operators that may join a kernel of ours.
  DenseSet<Operation *> open;
  std::vector<Edge> edges;
  /// Layers repeat, so most groups have been seen.
  DenseMap<uint64_t, Verdict> verdicts;
  /// By the last member of each kernel of ours.
  DenseMap<Operation *, int64_t> costs;
};
} // namespace

void GeneratedPlanner::findEdges() {
  DenseMap<Value, Operation *> lastSibling;
  for (Operation *op : graph.operators()) {
    if (op == groupOf(op).front() && llvm::all_of(groupOf(op), isCandidate))
      open.insert_range(groupOf(op));
    if (!open.contains(op))
      continue;
    llvm::SmallPtrSet<Operation *, 4> seen;
    for (Value operand : op->getOperands()) {
      if (Operation *producer = producerOf(operand);
          open.contains(producer) && seen.insert(producer).second)
        edges.push_back({producer, op, /*carriesData=*/true});
      if (Value source = splitSourceOf(op, operand);
          source && producerOf(source))
        if (Operation *sibling = std::exchange(lastSibling[source], op))
          edges.push_back({sibling, op, /*carriesData=*/false});
    }
  }
}

const GeneratedPlanner::Verdict &
GeneratedPlanner::judge(ArrayRef<Operation *> members) {
  Group group(members);
  uint64_t digest = group.digest();
  // Real models repeat their layers, and stay far below this.
  constexpr size_t kMostPlans = 4096;
  static const Verdict untried{
      0, "the function has too many different groups to try each"};
  if (verdicts.size() == kMostPlans && !verdicts.contains(digest))
    return untried;
  auto [entry, isNew] = verdicts.try_emplace(digest);
  if (isNew) {
    KernelPlan plan = planKernel(group, unit, arithmetic);
    entry->second = {likelyCost(plan.cost, group.symbols.empty(), times),
                     std::move(plan.refusal)};
  }
  return entry->second;
}

/// Of the kernels that `members` are in so far, with CANN's own groups counted
/// member by member.
int64_t GeneratedPlanner::costNow(ArrayRef<Operation *> members) const {
  int64_t cost = 0;
  for (Operation *member : members) {
    if (auto ours = costs.find(groupOf(member).back()); ours != costs.end()) {
      cost += member == ours->first ? ours->second : 0;
      continue;
    }
    if (mayJoinInPlace(member))
      continue;
    int64_t bytes = 0;
    for (Value value :
         llvm::concat<Value>(member->getOperands(), member->getResults()))
      bytes += storageBytes(value);
    // Like our own figure, this is to include their calls and small copies.
    bytes += isa<TransDataOp, TransposeOp>(member) ? bytes : bytes / 4;
    cost += likelyCost(bytes, hasStaticShapes(member), times);
  }
  return cost;
}

/// `edge` gets the reason if they stay apart.
bool GeneratedPlanner::join(Members members, Edge &edge) {
  auto refuse = [&](Breach rule, const Twine &reason) {
    edge.rule = rule;
    edge.reason = reason.str();
    return false;
  };
  if (members.size() > kMostOperators)
    return refuse(Breach::Size, "it would have more than " +
                                    Twine(kMostOperators) + " members");
  if (!llvm::all_equal(llvm::map_range(members, [](Operation *op) {
        return op->getDiscardableAttr(TbeDialect::kStreamAttr);
      })))
    return refuse(Breach::Stream, "they are on different streams");
  constexpr size_t kEffort = 2048;
  if (KernelGraph::Search found = graph.search(members, kEffort);
      found.detour || found.gaveUp)
    return refuse(Breach::Cycle, "a path may leave it and come back");
  std::ranges::sort(members, {},
                    [&](Operation *op) { return graph.positionOf(op); });
  const Verdict &verdict = judge(members);
  if (!verdict.refusal.empty())
    return refuse(Breach::Pattern, verdict.refusal);
  // A concatenation that is free stays so, rather than join a group of CANN's.
  auto launched = llvm::filter_to_vector(members, std::not_fn(mayJoinInPlace));
  if (launched.size() < 2 || (launched.size() < members.size() &&
                              llvm::equal(launched, groupOf(launched[0])) &&
                              !costs.contains(launched.back())))
    return refuse(Breach::Gain, "it would save no launch");
  if (verdict.cost > costNow(members))
    return refuse(
        Breach::Gain,
        "its small copies or idle cores would cost more than it saves");
  for (Operation *member : members)
    costs.erase(member);
  graph.merge(members);
  costs[members.back()] = verdict.cost;
  return true;
}

/// A whole can be legal although its parts are not, and is found in one step.
void GeneratedPlanner::joinComponents() {
  llvm::EquivalenceClasses<Operation *> components;
  for (const Edge &edge : edges)
    components.unionSets(edge.from, edge.to);
  DenseSet<Operation *> tried;
  for (Edge &edge : edges)
    if (Operation *leader = components.getLeaderValue(edge.from);
        tried.insert(leader).second)
      join(llvm::to_vector(components.members(leader)), edge);
}

FusionPlan GeneratedPlanner::run() {
  findEdges();
  joinComponents();
  // A merge can make an edge legal that was not.
  constexpr int kSweeps = 3;
  std::vector<size_t> sizeWhenTried(edges.size());
  for (int sweep = 0; sweep < kSweeps; ++sweep)
    for (auto [edge, tried] : llvm::zip_equal(edges, sizeWhenTried)) {
      Members members(groupOf(edge.from));
      if (graph.nodeOf(edge.from) != graph.nodeOf(edge.to))
        llvm::append_range(members, groupOf(edge.to));
      else if (members.size() == 1 || costs.contains(members.back()) ||
               edge.to != members.back())
        continue;
      // It costs nothing by itself, and gains only between its parts and a
      // reader.
      if (mayJoinInPlace(edge.to) && groupOf(edge.to).size() == 1)
        continue;
      if (mayJoinInPlace(edge.from))
        for (Value part : edge.from->getOperands())
          if (Operation *producer = producerOf(part);
              open.contains(producer) && !llvm::is_contained(members, producer))
            llvm::append_range(members, groupOf(producer));
      if (std::exchange(tried, members.size()) != members.size())
        join(std::move(members), edge);
    }
  FusionPlan plan;
  for (Operation *op : graph.operators())
    if (costs.contains(op) && groupOf(op).size() > 1)
      plan.groups.push_back({kGeneratedRule, llvm::to_vector(groupOf(op))});
  for (Edge &edge : edges)
    if (edge.carriesData && graph.nodeOf(edge.from) != graph.nodeOf(edge.to))
      plan.refusals.push_back({edge.from->getLoc(), edge.to->getLoc(),
                               edge.rule, std::move(edge.reason)});
  return plan;
}

FailureOr<FusionPlan> tbe::planGeneratedKernels(Block &block,
                                                const Target &target) {
  std::optional<VectorUnit> unit = VectorUnit::of(target.chip());
  if (!unit)
    return FusionPlan();
  FailureOr<KernelGraph> graph = KernelGraph::build(block);
  if (failed(graph))
    return failure();
  return GeneratedPlanner(*std::move(graph), *unit, target.times()).run();
}

std::optional<Violation> tbe::checkGenerated(FusedOp group, const Chip &chip) {
  std::optional<VectorUnit> unit = VectorUnit::of(chip);
  if (!unit)
    return Violation{group, Breach::Pattern,
                     "no kernels are generated for " + chip.name};
  Arithmetic arithmetic;
  KernelPlan plan = planKernel(Group(group), *unit, arithmetic);
  if (plan.refusal.empty())
    return std::nullopt;
  return Violation{group, Breach::Pattern,
                   "it cannot be generated: " + plan.refusal};
}
