#include "KernelPlan.h"

#include "Tiling.h"
#include "Transfers.h"
#include "tbe/Runtime/Acl.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

std::optional<LoopId> Nest::loopAs(Loop::Role role,
                                   ArrayRef<LoopId> among) const {
  for (LoopId loop : among)
    if (loops[loop].role == role)
      return loop;
  return std::nullopt;
}

int64_t Nest::pitchOf(LoopId column) const {
  int64_t length = std::max<int64_t>(loops[column].longestTile(), 1);
  if (llvm::is_contained(own, column))
    for (const Store &store : stores)
      length = std::max(length, store.lanes);
  return roundUp(length, alignment);
}

bool Nest::isShared(LoopId loop) const {
  return llvm::all_of(formula.all(), [&](const Node &node) {
    return !node.reduces() || llvm::is_contained(node.free, loop);
  });
}

static bool fitsTile(Value value, const VectorUnit &unit) {
  using enum DataType;
  DataType type = dataTypeOf(value);
  return llvm::is_contained({Float32, Float16, Bool, Int8, UInt8}, type) ||
         (type == BFloat16 && unit.hasBFloat16);
}

static std::string checkMember(Operation *member, const VectorUnit &unit) {
  if (!isVectorOp(member))
    return llvm::formatv("{0} is not among its operators",
                         member->getName().getStringRef());
  auto kernel = cast<KernelOpInterface>(member);
  if (kernel.getAtomicSplit())
    return "a member runs in parts";
  auto update = dyn_cast<UpdateOp>(member);
  for (Value value :
       llvm::concat<Value>(member->getOperands(), member->getResults())) {
    if (!fitsTile(value, unit) && (!update || value != update.getStarts()))
      return llvm::formatv("it has no tiles of {0}",
                           stringifyDataType(dataTypeOf(value)));
    if (llvm::is_contained(dimsOf(value), 0))
      return "a tensor is empty";
  }
  return "";
}

static StringRef checkCalls(const Nest &nest, const VectorUnit &unit) {
  const Formula &formula = nest.formula;
  for (const Node &node : formula.all()) {
    if (node.kind == Node::Select && !unit.hasSelect)
      return "it chooses between elements, and the chip's Select cannot";
    if (node.kind != Node::Cast || node.type != DataType::Float16)
      continue;
    if (const Node &wide = formula[node.operands[0]];
        wide.kind == Node::Select &&
        llvm::any_of(llvm::drop_begin(wide.operands, 2), [&](NodeId arm) {
          return std::isinf(formula.constantOf(arm).value_or(0));
        }))
      return "narrowing the infinity of a mask would count as an overflow";
  }
  return "";
}

static KernelPlan planTogether(ArrayRef<unsigned> outputs, const Group &group,
                               const VectorUnit &unit, Arithmetic &arithmetic) {
  Unfolding unfolding(group, arithmetic);
  std::vector<Unfolding::Part> parts = unfolding.unfold(outputs);
  KernelPlan plan{.refusal = unfolding.domain.refusal};
  for (const Unfolding::Part &part : parts)
    if (plan.refusal.empty())
      tile(part, unfolding, unit, plan);
  for (const Nest &nest : plan.nests)
    if (plan.refusal.empty())
      plan.refusal = checkCalls(nest, unit);
  return plan;
}

static void append(KernelPlan &plan, KernelPlan more) {
  std::ranges::move(more.nests, std::back_inserter(plan.nests));
  plan.cost += more.cost;
  if (plan.refusal.empty())
    plan.refusal = std::move(more.refusal);
}

/// CANN's own kernel for large elementwise work moves each byte once.
static bool wastesTraffic(const KernelPlan &plan, const Group &group,
                          const VectorUnit &unit) {
  if (!group.symbols.empty() ||
      !llvm::all_of(group.members, llvm::IsaPred<ElementwiseOp, CastOp>))
    return false;
  double needed = 0, moved = 0;
  int64_t largest = 0;
  for (Value tensor : llvm::concat<const Value>(group.inputs, group.outputs)) {
    needed += static_cast<double>(storageBytes(tensor));
    largest = std::max(largest, storageBytes(tensor));
  }
  for (const Nest &nest : plan.nests)
    moved += trafficOf(nest, unit);
  constexpr double kMostTraffic = 1.045;
  return largest >= 1 << 20 && moved > kMostTraffic * needed;
}

KernelPlan ascendc::planKernel(const Group &group, const VectorUnit &unit,
                               Arithmetic &arithmetic) {
  for (Operation *member : group.members)
    if (std::string reason = checkMember(member, unit); !reason.empty())
      return {.refusal = reason};
  if (group.outputs.empty())
    return {.refusal = "nothing reads its results"};
  if (group.inputs.size() + group.outputs.size() + group.symbols.size() >
      acl::kMostArguments)
    return {.refusal = "it would have too many arguments"};

  // Outputs of one size share their loads, if they can share their tiles.
  KernelPlan plan;
  auto pending = llvm::to_vector(llvm::seq<unsigned>(group.outputs.size()));
  auto countOf = [&](unsigned output) {
    return product(sizesOf(writtenPart(group.outputs[output])));
  };
  while (!pending.empty() && plan.refusal.empty()) {
    Size count = countOf(pending[0]);
    auto isAlike = [&](unsigned output) { return countOf(output) == count; };
    SmallVector<unsigned> alike = llvm::filter_to_vector(pending, isAlike);
    llvm::erase_if(pending, isAlike);
    KernelPlan together = planTogether(alike, group, unit, arithmetic), apart;
    auto isBetterApart = [&] {
      return alike.size() > 1 &&
             (!together.refusal.empty() ||
              (apart.refusal.empty() && apart.cost < together.cost));
    };
    for (unsigned output : alike)
      if (apart.refusal.empty() && isBetterApart())
        append(apart, planTogether(output, group, unit, arithmetic));
    append(plan, std::move(isBetterApart() ? apart : together));
  }
  if (plan.refusal.empty() && wastesTraffic(plan, group, unit))
    plan.refusal = "it would move more bytes than its tensors have";
  constexpr size_t kMostNests = 24;
  if (plan.nests.size() > kMostNests && plan.refusal.empty())
    plan.refusal = "its results would be computed in too many pieces";
  return plan;
}
