#include "tbe/Analysis/FusionPlan.h"

#include "Analysis/KernelGraph.h"
#include "FusionPatterns.h"
#include "tbe/Analysis/FusionChecker.h"
#include "tbe/Target/TimeModel.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tbe;

namespace {
struct Edge {
  Operation *producer, *consumer;
  /// A launch, and the tensor's way to DDR and back.
  int64_t saving;

  bool isAutomatic;
};

struct Chain {
  SmallVector<Operation *> members;
  int64_t gain = 0;
};

class FusionPlanner {
public:
  FusionPlanner(Block &block, const Target &target, FusionChecker checker);
  FusionPlan run(bool explains);

private:
  std::vector<Chain> findChains() const;
  void weigh(MutableArrayRef<Chain> chains) const;
  void formChains();
  void formAutomatic();
  SmallVector<Operation *, 32> joined(const Edge &edge) const;
  bool isFused(const Edge &edge) const {
    return checker.groupOf(edge.producer).data() ==
           checker.groupOf(edge.consumer).data();
  }
  Refusal explain(const Edge &edge) const;

  const Target &target;
  FusionChecker checker;
  std::vector<Operation *> kernels;
  std::vector<Edge> edges;
  DenseMap<Operation *, SmallVector<size_t, 2>> edgesAt;
};
} // namespace

static bool isInGroup(Operation *op) { return isa<FusedOp>(op->getParentOp()); }

FusionPlanner::FusionPlanner(Block &block, const Target &target,
                             FusionChecker checker)
    : target(target), checker(std::move(checker)) {
  for (Operation &op : block) {
    for (KernelOpInterface consumer : kernelsOf(&op)) {
      if (consumer == &op)
        kernels.push_back(consumer);
      llvm::SmallPtrSet<Operation *, 4> seen = {nullptr};
      for (Value operand : consumer->getOperands()) {
        Operation *producer = producerOf(operand);
        if (!seen.insert(producer).second)
          continue;
        edgesAt[producer].push_back(edges.size());
        edgesAt[consumer].push_back(edges.size());
        edges.push_back(
            {producer, consumer,
             target.times().costOf(
                 {.bytes = 2 * static_cast<double>(storageBytes(operand))}),
             isElementwise(producer) && consumer.isElementwise()});
      }
    }
  }
}

/// Every legal chain. An inner member is read only by the next two, so a chain
/// goes on with the first reader.
std::vector<Chain> FusionPlanner::findChains() const {
  constexpr size_t kLongestChain = 12;
  DenseMap<Operation *, Operation *> firstReader(kernels.size());
  for (const Edge &edge : edges)
    firstReader.try_emplace(edge.producer,
                            isInGroup(edge.consumer) ? nullptr : edge.consumer);
  std::vector<Chain> chains;
  for (Operation *head : kernels) {
    SmallVector<Operation *, kLongestChain> path = {head};
    for (Operation *next = firstReader.lookup(head);
         next && path.size() < kLongestChain; next = firstReader.lookup(next))
      path.push_back(next);
    for (size_t length = 2, most = longestPrefix(path, target); length <= most;
         ++length)
      if (ArrayRef members = ArrayRef(path).take_front(length);
          !llvm::all_of(members, isElementwise) &&
          matchChain(members, target) &&
          checker.check(members, /*quick=*/true).isLegal())
        chains.push_back({llvm::to_vector(members)});
  }
  return chains;
}

/// A chain gains the edges that automatic fusion could not have had, and loses
/// those that it cuts off from it.
void FusionPlanner::weigh(MutableArrayRef<Chain> chains) const {
  DenseMap<Operation *, SmallVector<const Chain *, 2>> chainsWith;
  for (const Chain &chain : chains)
    for (Operation *member : chain.members)
      chainsWith[member].push_back(&chain);
  for (Chain &chain : chains) {
    // Its edges are lost anyway if a chain that can exist beside this one takes
    // it.
    auto isTakenElsewhere = [&](Operation *op) {
      return llvm::any_of(chainsWith.lookup(op), [&](const Chain *other) {
        return std::ranges::find_first_of(other->members, chain.members) ==
               other->members.end();
      });
    };
    for (Operation *member : chain.members) {
      // Of its readers, only one was likely to fuse with it.
      int64_t lostReader = 0;
      for (size_t index : edgesAt.at(member)) {
        const Edge &edge = edges[index];
        Operation *other =
            edge.producer == member ? edge.consumer : edge.producer;
        if (llvm::is_contained(chain.members, other))
          chain.gain +=
              edge.consumer == member && !edge.isAutomatic ? edge.saving : 0;
        else if (!edge.isAutomatic || isTakenElsewhere(other))
          continue;
        else if (edge.consumer == member)
          chain.gain -= edge.saving;
        else
          lostReader = std::max(lostReader, edge.saving);
      }
      chain.gain -= lostReader;
    }
  }
}

void FusionPlanner::formChains() {
  std::vector<Chain> chains = findChains();
  weigh(chains);
  auto order = llvm::to_vector(llvm::seq(chains.size()));
  auto merit = [&](size_t index) {
    return std::tuple(chains[index].gain, chains[index].members.size(), index);
  };
  llvm::sort(order, [&](size_t a, size_t b) { return merit(a) > merit(b); });
  for (size_t index : order) {
    const Chain &chain = chains[index];
    if (chain.gain >= 0 &&
        llvm::all_of(
            chain.members,
            [&](Operation *op) { return checker.groupOf(op).size() == 1; }) &&
        checker.check(chain.members, /*quick=*/true).isLegal())
      checker.commit(chain.members);
  }
}

SmallVector<Operation *, 32> FusionPlanner::joined(const Edge &edge) const {
  SmallVector<Operation *, 32> members(checker.groupOf(edge.producer));
  llvm::append_range(members, checker.groupOf(edge.consumer));
  return members;
}

void FusionPlanner::formAutomatic() {
  SmallVector<size_t> open;
  for (auto [index, edge] : llvm::enumerate(edges))
    if (edge.isAutomatic && !isInGroup(edge.producer) &&
        !isInGroup(edge.consumer))
      open.push_back(index);
  llvm::sort(open, [&](size_t a, size_t b) {
    return std::pair(edges[a].saving, a) > std::pair(edges[b].saving, b);
  });
  // A merge can make an edge legal that was not, by taking in the way around
  // it.
  constexpr int kSweeps = 3;
  std::vector<size_t> sizeWhenTried(edges.size());
  for (int sweep = 0; sweep < kSweeps; ++sweep)
    llvm::erase_if(open, [&](size_t index) {
      if (isFused(edges[index]))
        return true;
      SmallVector<Operation *, 32> members = joined(edges[index]);
      // Most refusals are of these kinds, and need no reason yet.
      if (members.size() > kMostMembers ||
          ((!isElementwise(members.front()) ||
            !isElementwise(checker.groupOf(edges[index].consumer).front())) &&
           !matchChain(members, target)))
        return true;
      if (std::exchange(sizeWhenTried[index], members.size()) == members.size())
        return false;
      FusionVerdict verdict = checker.check(members, /*quick=*/true);
      if (verdict.isLegal())
        checker.commit(members);
      return verdict.isLegal() ||
             !llvm::is_contained({Breach::Cycle, Breach::Shape},
                                 verdict.violations[0].rule);
    });
}

Refusal FusionPlanner::explain(const Edge &edge) const {
  auto refuse = [&](Breach rule, std::string reason) {
    return Refusal{edge.producer->getLoc(), edge.consumer->getLoc(), rule,
                   std::move(reason)};
  };
  FusionVerdict verdict = checker.check(joined(edge), /*quick=*/true);
  if (verdict.isLegal())
    return isInGroup(edge.producer) || isInGroup(edge.consumer)
               ? refuse(Breach::AlreadyFused,
                        "one of them is in a group that the input already had")
               : refuse(Breach::Gain,
                        "other groups of these operators save more");
  if (verdict.violations[0].rule == Breach::Pattern &&
      joined(edge).size() > 2) {
    // The pair alone may match, and then has a better reason.
    FusionVerdict pair =
        checker.check({edge.producer, edge.consumer}, /*quick=*/true);
    if (!pair.isLegal() && pair.violations[0].rule == Breach::AlreadyFused)
      return refuse(Breach::AlreadyFused, pair.violations[0].reason + ", and " +
                                              verdict.violations[0].reason);
  }
  return refuse(verdict.violations[0].rule,
                std::move(verdict.violations[0].reason));
}

FusionPlan FusionPlanner::run(bool explains) {
  formChains();
  formAutomatic();
  FusionPlan plan;
  for (Operation *op : kernels)
    if (ArrayRef<Operation *> members = checker.groupOf(op);
        members.size() > 1 && members.back() == op)
      plan.groups.push_back(
          {checker.check(members).pattern, llvm::to_vector(members)});
  for (const Edge &edge : edges)
    if (explains && !isFused(edge))
      plan.refusals.push_back(explain(edge));
  return plan;
}

FailureOr<FusionPlan> tbe::planFusion(Block &block, const Target &target,
                                      bool explain) {
  FailureOr<FusionChecker> checker = FusionChecker::create(block, target);
  if (failed(checker))
    return failure();
  return FusionPlanner(block, target, *std::move(checker)).run(explain);
}
