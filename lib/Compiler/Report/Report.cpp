#include "tbe/Compiler/Report.h"

#include "Dialect/IR/KernelSource.h"
#include "LaunchWork.h"
#include "tbe/Analysis/MemoryPlan.h"
#include "tbe/Conversion/Passes.h"
#include "tbe/Target/TimeModel.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tbe;

static bool isUnbounded(TensorDescAttr desc) {
  return llvm::any_of(desc.getOriginBounds().value_or(ShapeRange()),
                      [](Interval dim) { return !dim.max; });
}

static Report::Kernel describeKernel(LaunchOp launch) {
  Report::Kernel kernel{sourceName(launch.getLoc()),
                        {},
                        launch.getEngine(),
                        0,
                        launch.getBackendName().str()};
  for (LaunchOp member : launch.getMemberLaunches())
    kernel.operators.push_back(member.getOpType().str());
  if (!launch.isGroup())
    kernel.operators.push_back(launch.getOpType().str());
  return kernel;
}

Report::Report(func::FuncOp function, const Target &target, Decisions decisions)
    : socVersion(target.chip().name),
      precisions(std::move(decisions.precisions)),
      conversions(std::move(decisions.conversions)),
      formatCost(decisions.formatCost),
      formatCostLowerBound(decisions.formatCostLowerBound),
      arenaLowerBound(decisions.arenaLowerBound),
      isCapturable(tbe::isCapturable(function, target.chip())) {
  if (auto name = function->getAttrOfType<StringAttr>(TbeDialect::kEntryAttr))
    entryName = name.str();
  for (Refusal &refusal : decisions.refusals)
    refusals.push_back(
        {sourceName(refusal.producer), sourceName(refusal.consumer),
         stringifyBreach(refusal.rule).str(), std::move(refusal.reason)});
  LaunchSizer sizer(function);
  DenseMap<Value, int64_t> bins;
  auto noteUnbounded = [&](const SizedLaunch &launch) {
    for (const SizedTensor &tensor :
         llvm::concat<const SizedTensor>(launch.inputs, launch.outputs))
      if (isUnbounded(tensor.desc))
        assumedDim = Size::kTypical;
    // An input may be a view that starts inside a bin.
    for (const SizedTensor &tensor : launch.outputs)
      if (auto bin = dyn_cast_if_present<Value>(tensor.offset))
        bins[bin] = std::max(bins[bin], slotEnd(0, tensor.bytes));
  };
  for (Operation &op : function.getOps())
    llvm::TypeSwitch<Operation *>(&op)
        .Case([&](WeightsOp weights) {
          weightsBytes = weights.getBytesAttr().getInt();
        })
        .Case([&](ArenaOp arena) {
          arenaBytes = arena.getBytesAttr().getInt();
          arenaGrows = static_cast<bool>(arena.getExtra());
        })
        .Case([&](ScratchOp scratch) {
          scratchBytes = scratch.getBytesAttr().getInt();
        })
        .Case([&](LaunchOp launch) {
          SizedLaunch sized = sizer(launch);
          noteUnbounded(sized);
          llvm::for_each(sized.members, noteUnbounded);
          // A binary of CANN's has static shapes.
          if (launch.isGroup() && !isGenerated(launch) &&
              !launch.getDims().empty())
            for (const SizedLaunch &member : sized.members)
              add(member, target);
          else
            add(sized, target);
        });
  arenaBytes += llvm::sum_of(llvm::make_second_range(bins));
}

void Report::add(const SizedLaunch &sized, const Target &target) {
  LaunchOp launch = sized.op;
  Kernel &kernel = kernels.emplace_back(describeKernel(launch));
  kernel.ddrBytes = sized.ddrBytes();
  const Chip &chip = target.chip();
  const TimeModel &times = target.times();
  SmallVector<KernelOutline, 1> members;
  for (const SizedLaunch &single :
       launch.isGroup() ? ArrayRef(sized.members) : ArrayRef(sized)) {
    members.push_back(single.outline(chip));
    estimatedWithoutBinaries += timeOfGroup(
        members.back(), static_cast<double>(single.ddrBytes()), times);
  }
  Work work = workOfGroup(members, static_cast<double>(kernel.ddrBytes), chip);
  hiddenKernels += kernel.hiddenKernels = work.hiddenKernels;
  estimatedMicroseconds += kernel.microseconds =
      timeOfGroup(members, static_cast<double>(kernel.ddrBytes), times);
  launchMicroseconds += times.launchMicroseconds(work);
  kernel.name = launch.getOpType().str();
  kernel.inputs = members[0].inputs;
  kernel.outputs = members.back().outputs;

  double before = 0, after = 0;
  for (KernelOutline &member : members) {
    before += workOf(member, chip).bytes;
    member = narrowed(std::move(member));
    after += workOf(member, chip).bytes;
  }
  estimatedIn16Bits +=
      after == before
          ? kernel.microseconds
          : timeOfGroup(members,
                        static_cast<double>(kernel.ddrBytes) * after / before,
                        times);

  launchesWithoutBinaries += std::ssize(kernel.operators);
  ddrBytes += kernel.ddrBytes;
  launchesWithGenerated +=
      isGenerated(launch) ? 1 : std::ssize(kernel.operators);
  auto count = [&](const SizedLaunch &single) {
    membersOnAiCpu +=
        single.op != launch && single.op.getEngine() == Engine::AiCpu;
    if (single.op.getOpType() != "TransData")
      return;
    ++transData;
    conversionBytes += single.ddrBytes();
  };
  count(sized);
  llvm::for_each(sized.members, count);
}

void Report::addSegment(const Report &segment) {
  ++segments;
  llvm::append_range(kernels, segment.kernels);
  llvm::append_range(conversions, segment.conversions);
  llvm::append_range(refusals, segment.refusals);
  for (int64_t Report::*sum :
       {&Report::formatCost, &Report::formatCostLowerBound,
        &Report::launchesWithoutBinaries, &Report::launchesWithGenerated,
        &Report::hiddenKernels, &Report::transData, &Report::conversionBytes,
        &Report::ddrBytes})
    this->*sum += segment.*sum;
  for (double Report::*sum :
       {&Report::estimatedMicroseconds, &Report::estimatedWithoutBinaries,
        &Report::estimatedIn16Bits, &Report::launchMicroseconds})
    this->*sum += segment.*sum;
  // Segments take turns in these buffers.
  for (int64_t Report::*most :
       {&Report::arenaBytes, &Report::arenaLowerBound, &Report::scratchBytes})
    this->*most = std::max(this->*most, segment.*most);
  arenaGrows |= segment.arenaGrows;
  assumedDim = std::max(assumedDim, segment.assumedDim);
  precisions.mode = segment.precisions.mode;
  precisions.products += segment.precisions.products;
  precisions.narrowProducts += segment.precisions.narrowProducts;
  precisions.checksOverflow |= segment.precisions.checksOverflow;
  llvm::append_range(precisions.precautions, segment.precisions.precautions);
}

Report::Totals Report::totals() const {
  return {std::ssize(kernels), transData, conversionBytes, arenaBytes,
          estimatedMicroseconds};
}

std::array<std::string, 4> Report::Totals::spell() const {
  return {std::to_string(kernels), std::to_string(transData),
          spellBytes(conversionBytes),
          memoryBytes ? spellBytes(*memoryBytes) : "unassigned"};
}

Report::Totals Report::Audit::totals() const {
  return {plan.kernels, plan.transData, plan.conversionBytes,
          plan.memoryBytes > 0 ? std::optional(plan.memoryBytes) : std::nullopt,
          microseconds};
}

std::string Report::Audit::describe() const {
  std::string text = llvm::formatv("{0} group(s) checked, {1} broken rule(s)",
                                   groups, findings.size());
  if (plan.mergedKernels != 0)
    text += llvm::formatv("; {0} merged kernel(s) kept as they are, unchecked",
                          plan.mergedKernels);
  if (isKept)
    text += "; its layouts stay, as ours would be no faster";
  return text;
}
