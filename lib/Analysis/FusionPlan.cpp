#include "tbe/Analysis/FusionPlan.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tbe;

static constexpr llvm::StringLiteral kAutomaticRule = "AutomaticUbFusion";

/// CANN's limit for automatic fusion.
static constexpr size_t kMostMembers = 29;

/// The GE operator, or nothing for a view and for what is not an operator.
static StringRef typeOf(Operation *op) {
  auto kernel = dyn_cast_or_null<KernelOpInterface>(op);
  if (!kernel || !kernel.getKernelAttr() || kernel.isView())
    return "";
  return kernel.getKernelAttr().getOpType();
}

static bool canBeMember(Operation *op) {
  return !typeOf(op).empty() && !isa<FusedOp>(op->getParentOp()) &&
         cast<KernelOpInterface>(op).getKernelAttr().getEngine() ==
             Engine::AiCore &&
         cast<KernelOpInterface>(op).getFusionPattern() !=
             FusionPattern::Opaque;
}

static bool isElementwise(Operation *op) {
  return canBeMember(op) &&
         llvm::is_contained({FusionPattern::ElemWise, FusionPattern::Broadcast},
                            cast<KernelOpInterface>(op).getFusionPattern());
}

static bool isOneOf(Operation *op, ArrayRef<std::string_view> types) {
  return canBeMember(op) &&
         llvm::is_contained(types, std::string_view(typeOf(op)));
}

/// An epilogue works on the cube's tiles, so it cannot broadcast them.
static bool canFollow(Operation *head, Operation *op,
                      ArrayRef<std::string_view> types) {
  return isOneOf(op, types) &&
         op->getResult(0).getType() == head->getResult(0).getType();
}

namespace {
class FusionPlanner {
public:
  FusionPlanner(func::FuncOp function, const Target &target)
      : function(function), target(target) {}

  FusionPlan run();

private:
  SmallVector<Operation *> matchEpilogue(Operation *head,
                                         const EpilogueRule &rule) const;
  void formEpilogue(Operation *head);
  void formAutomatic(Operation *op);
  void addGroup(FusionGroup group);
  const FusionGroup *groupOf(Operation *op) const;
  bool chipFuses(Operation *producer, Operation *consumer) const;
  Refusal explain(Operation *producer, Operation *consumer,
                  bool throughView) const;

  func::FuncOp function;
  const Target &target;
  FusionPlan plan;
  DenseMap<Operation *, size_t> groupIndex;
};
} // namespace

const FusionGroup *FusionPlanner::groupOf(Operation *op) const {
  auto found = groupIndex.find(op);
  return found == groupIndex.end() ? nullptr : &plan.groups[found->second];
}

void FusionPlanner::addGroup(FusionGroup group) {
  for (Operation *member : group.members)
    groupIndex[member] = plan.groups.size();
  plan.groups.push_back(std::move(group));
}

/// The longest prefix of `rule` whose intermediate results nothing else needs.
SmallVector<Operation *>
FusionPlanner::matchEpilogue(Operation *head, const EpilogueRule &rule) const {
  SmallVector<Operation *> chain = {head}, longest;
  for (const std::vector<std::string_view> &types : rule.steps) {
    Operation *next = nullptr;
    for (Operation *user : chain.back()->getUsers())
      if (canFollow(head, user, types) && !groupOf(user) &&
          (!next || user->isBeforeInBlock(next)))
        next = user;
    if (!next)
      break;
    chain.push_back(next);
    auto staysInside = [&](Operation *member) {
      return llvm::all_of(member->getUsers(), [&](Operation *user) {
        return llvm::is_contained(chain, user);
      });
    };
    if (llvm::all_of(ArrayRef(chain).drop_back(), staysInside))
      longest = chain;
  }
  return longest;
}

void FusionPlanner::formEpilogue(Operation *head) {
  FusionGroup best;
  for (const EpilogueRule &rule : target.epilogues()) {
    if (!isOneOf(head, rule.heads))
      continue;
    if (SmallVector<Operation *> members = matchEpilogue(head, rule);
        members.size() > best.members.size())
      best = {rule.name, std::move(members)};
  }
  if (!best.members.empty())
    addGroup(std::move(best));
}

/// Visits users first, and joins their group if they all share one.
void FusionPlanner::formAutomatic(Operation *op) {
  if (!isElementwise(op) || groupOf(op))
    return;
  const FusionGroup *shared =
      op->use_empty() ? nullptr : groupOf(*op->user_begin());
  if (!shared || shared->rule != kAutomaticRule ||
      shared->members.size() == kMostMembers ||
      llvm::any_of(op->getUsers(),
                   [&](Operation *user) { return groupOf(user) != shared; }))
    return addGroup({kAutomaticRule, {op}});
  size_t index = shared - plan.groups.data();
  groupIndex[op] = index;
  plan.groups[index].members.insert(plan.groups[index].members.begin(), op);
}

/// Whether some rule would let `consumer` extend the kernel that `producer`
/// ends.
bool FusionPlanner::chipFuses(Operation *producer, Operation *consumer) const {
  const FusionGroup *group = groupOf(producer);
  if (group && group->rule == kAutomaticRule)
    return isElementwise(consumer);
  ArrayRef<Operation *> chain =
      group ? ArrayRef(group->members) : ArrayRef(producer);
  return llvm::any_of(target.epilogues(), [&](const EpilogueRule &rule) {
    return isOneOf(chain.front(), rule.heads) &&
           chain.size() <= rule.steps.size() &&
           isOneOf(consumer, rule.steps[chain.size() - 1]) &&
           llvm::all_of(llvm::zip(chain.drop_front(), rule.steps),
                        [](auto step) { return std::apply(isOneOf, step); });
  });
}

Refusal FusionPlanner::explain(Operation *producer, Operation *consumer,
                               bool throughView) const {
  auto refuse = [&](StringRef rule, std::string reason) {
    return Refusal{producer->getLoc(), consumer->getLoc(), rule,
                   std::move(reason)};
  };
  for (Operation *op : {producer, consumer})
    if (cast<KernelOpInterface>(op).getKernelAttr().getEngine() ==
        Engine::AiCpu)
      return refuse("engine",
                    llvm::formatv("{0} runs on the AI CPU", typeOf(op)));

  const FusionGroup *own = groupOf(producer), *other = groupOf(consumer);
  bool ownIsEpilogue = own && own->rule != kAutomaticRule;
  if (!chipFuses(producer, consumer)) {
    std::string kernel = typeOf(producer).str();
    if (ownIsEpilogue)
      kernel = llvm::join(llvm::map_range(own->members, typeOf), " + ");
    return refuse("pattern",
                  llvm::formatv("{0} has no fusion of {1} with a following {2}",
                                target.chip().name, kernel, typeOf(consumer)));
  }
  if (throughView)
    return refuse("view", "the tensor changes its shape between them");
  if (other && other->rule != kAutomaticRule)
    return refuse("already-fused",
                  llvm::formatv("{0} is already in the epilogue of '{1}'",
                                typeOf(consumer),
                                sourceName(other->members.front()->getLoc())));
  if (!producer->hasOneUse() && !llvm::all_equal(producer->getUsers()))
    return refuse("other-users",
                  "the result has other users, and a fused kernel writes "
                  "only its last result to memory");
  if (own && !ownIsEpilogue)
    return refuse("size", llvm::formatv("the group already has {0} members",
                                        kMostMembers));
  return refuse("broadcast",
                llvm::formatv("{0} enlarges the result, so it cannot work on "
                              "the cube's tiles",
                              typeOf(consumer)));
}

FusionPlan FusionPlanner::run() {
  for (Operation &op : function.front())
    formEpilogue(&op);
  for (Operation &op : llvm::reverse(function.front()))
    formAutomatic(&op);

  for (Operation &consumer : function.front()) {
    llvm::SmallPtrSet<Operation *, 4> seen;
    for (Value operand : consumer.getOperands()) {
      Operation *producer = viewSource(operand).getDefiningOp();
      if (typeOf(producer).empty() || typeOf(&consumer).empty() ||
          !seen.insert(producer).second ||
          (groupOf(producer) && groupOf(producer) == groupOf(&consumer)))
        continue;
      plan.refusals.push_back(
          explain(producer, &consumer, producer != operand.getDefiningOp()));
    }
  }
  llvm::erase_if(plan.groups, [](const FusionGroup &group) {
    return group.members.size() == 1;
  });
  return std::move(plan);
}

FusionPlan tbe::planFusion(func::FuncOp function, const Target &target) {
  return FusionPlanner(function, target).run();
}
