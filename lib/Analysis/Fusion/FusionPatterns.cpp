#include "FusionPatterns.h"

#include "Analysis/KernelGraph.h"
#include "Backend/Ge/Operators.h"
#include "Dialect/IR/Tuning.h"

using namespace mlir;
using namespace tbe;

StringRef tbe::operatorOf(Operation *op) {
  auto kernel = cast<KernelOpInterface>(op);
  return kernel.getKernelAttr() ? kernel.getKernelAttr().getOpType().getValue()
                                : ge::operatorOf(op);
}

namespace {
/// Tries rules on a row of operators, which it looks at only once.
class Matcher {
public:
  explicit Matcher(ArrayRef<Operation *> members) : members(members) {}

  bool match(ArrayRef<FusionStep> steps, ChainMatch &found);

  /// The most members that any attempt has taken.
  size_t reach = 0;

private:
  bool takesNext(const FusionStep &step, const ChainMatch &found);

  ArrayRef<Operation *> members;
  SmallVector<std::pair<StringRef, FusionPattern>, 4> seen;
};
} // namespace

bool Matcher::takesNext(const FusionStep &step, const ChainMatch &found) {
  size_t index = found.steps.size();
  if (index == members.size())
    return false;
  Operation *op = members[index];
  if (index == seen.size())
    seen.emplace_back(operatorOf(op),
                      cast<KernelOpInterface>(op).getFusionPattern());
  auto [type, pattern] = seen[index];
  bool broadcasts = pattern == FusionPattern::Broadcast;
  return (step.types.empty() ? broadcasts || pattern == FusionPattern::ElemWise
                             : llvm::is_contained(step.types, type)) &&
         (found.rule->takesBroadcasts || !broadcasts) &&
         (!step.operands || step.operands == op->getNumOperands()) &&
         (!step.dtype || step.dtype == dataTypeOf(op->getResult(0)));
}

bool Matcher::match(ArrayRef<FusionStep> steps, ChainMatch &found) {
  size_t before = found.steps.size();
  if (steps.empty())
    return before == members.size();
  for (int count = 0;; ++count) {
    if (count >= steps[0].least && match(steps.drop_front(), found))
      return true;
    if (count == steps[0].most || !takesNext(steps[0], found))
      break;
    found.steps.push_back(&steps[0]);
    reach = std::max(reach, found.steps.size());
  }
  found.steps.truncate(before);
  return false;
}

std::optional<ChainMatch> tbe::matchChain(ArrayRef<Operation *> members,
                                          const Target &target) {
  for (auto [previous, member] : llvm::zip(members, members.drop_front()))
    if (!llvm::is_contained(llvm::map_range(member->getOperands(), producerOf),
                            previous))
      return std::nullopt;
  Matcher matcher(members);
  // A rule that is switched off matches last, to be named in the refusal.
  std::optional<ChainMatch> off;
  for (const FusionRule &rule : target.fusionRules())
    if (ChainMatch found{&rule}; matcher.match(rule.steps, found)) {
      if (!isSwitchedOff(members.front(), rule.name))
        return found;
      off = found;
    }
  return off;
}

size_t tbe::longestPrefix(ArrayRef<Operation *> members, const Target &target) {
  Matcher matcher(members);
  for (const FusionRule &rule : target.fusionRules())
    if (ChainMatch found{&rule}; matcher.match(rule.steps, found))
      break;
  return matcher.reach;
}
