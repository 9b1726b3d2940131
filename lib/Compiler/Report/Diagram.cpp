#include "Diagram.h"

#include "Analysis/Stages.h"
#include "Analysis/States.h"
#include "Dialect/IR/KernelSource.h"
#include "tbe/Analysis/MemoryPlan.h"

#include "llvm/ADT/SetVector.h"

#include <map>

using namespace mlir;
using namespace tbe;

static Role roleOf(KernelOpInterface op) {
  if (isa<CastOp>(op))
    return Role::Cast;
  if (isa<TransDataOp>(op))
    return Role::TransData;
  if (op.isProduct())
    return Role::Product;
  if (llvm::is_contained({FusionPattern::ElemWise, FusionPattern::Broadcast,
                          FusionPattern::BroadcastNz},
                         op.getFusionPattern()))
    return Role::Elementwise;
  SmallVector<Magnitude> anything(op->getNumOperands());
  return op.getNumerics(anything).rounding == Rounding::Moves ? Role::Movement
                                                              : Role::Other;
}

namespace {
class Tracer {
public:
  explicit Tracer(func::FuncOp function) : function(function) {}

  Diagram run() && {
    for (BlockArgument input : function.getArguments()) {
      nodeOf[input] = diagram.nodes.size();
      add(Role::Input, "input", keep(inputName(function, input.getArgNumber())),
          input, {})
          .isState = static_cast<bool>(stateOf(input));
    }
    for (Operation &op : function.getOps())
      addMembers(&op);
    for (OpOperand &result : function.front().back().getOpOperands())
      add(Role::Output, "output",
          keep(outputName(function, result.getOperandNumber())), result.get(),
          result.get())
          .isState = static_cast<bool>(stateOf(result));
    placeBins();
    return std::move(diagram);
  }

private:
  StringRef keep(const std::string &text) {
    return StringAttr::get(function.getContext(), text);
  }

  StringRef firstName(Location loc) {
    if (auto named = loc->findInstanceOf<NameLoc>())
      return named.getName();
    return keep(sourceName(loc));
  }

  Diagram::Node &add(Role role, StringRef type, StringRef name, Value result,
                     ValueRange operands) {
    Diagram::Node node{role, type, name, result.getType()};
    for (Value operand : operands) {
      node.operands.push_back({operand.getType()});
      Value stored = viewSource(operand);
      if (auto producer = nodeOf.find(stored); producer != nodeOf.end())
        node.operands.back().producer = producer->second;
      if (auto block = blockOf.find(stored); block != blockOf.end())
        diagram.blocks[block->second].lastReader = diagram.nodes.size();
    }
    return diagram.nodes.emplace_back(std::move(node));
  }

  void addMembers(Operation *op) {
    SmallVector<KernelOpInterface> members = kernelsOf(op);
    if (members.empty())
      return;
    auto group = dyn_cast<FusedOp>(op);
    bool isEmpty = llvm::all_of(op->getResults(), [](Value result) {
      return storageBytes(result) == 0;
    });
    for (KernelOpInterface member : members) {
      add(roleOf(member), member.getKernelAttr().getOpType(),
          firstName(member.getLoc()), member->getResult(0),
          member->getOperands())
          .launches =
          !isEmpty && ((group && !isGenerated(op)) || !isJoinedInPlace(member));
      for (Value result : member->getResults())
        nodeOf[result] = diagram.nodes.size() - 1;
    }
    for (OpResult result : op->getResults()) {
      size_t writer =
          nodeOf.lookup(group ? viewSource(group.getBody()->back().getOperand(
                                    result.getResultNumber()))
                              : result);
      nodeOf[result] = writer;
      if (SlotAttr slot = slotOf(result);
          slot && (slot.getKind() == SlotKind::Arena ||
                   slot.getKind() == SlotKind::Bin)) {
        if (slot.getKind() == SlotKind::Bin)
          bins[slot.getPosition()].push_back(diagram.blocks.size());
        else
          fixedEnd = std::max(
              fixedEnd, slotEnd(slot.getPosition(), storageBytes(result)));
        blockOf[result] = diagram.blocks.size();
        diagram.blocks.push_back({result.getType(), slot.getPosition(),
                                  storageBytes(result), writer, writer});
      }
    }
  }

  /// The runtime puts them behind the fixed part, in order.
  void placeBins() {
    int64_t start = fixedEnd;
    for (const auto &[number, blocks] : bins) {
      int64_t end = start;
      for (size_t block : blocks) {
        diagram.blocks[block].offset = start;
        end = std::max(end, slotEnd(start, diagram.blocks[block].bytes));
      }
      start = end;
    }
  }

  func::FuncOp function;
  Diagram diagram;
  /// The blocks of each bin.
  std::map<int64_t, SmallVector<size_t>> bins;
  int64_t fixedEnd = 0;
  DenseMap<Value, size_t> nodeOf, blockOf;
};

/// Where among the nodes a segment's inputs and results start, and their
/// counts.
struct Ports {
  size_t firstInput, inputs, firstResult, results;
};
} // namespace

Diagram Diagram::of(func::FuncOp function) { return Tracer(function).run(); }

/// The results of segments that `value` may be, through the host's own steps.
static SmallVector<size_t> sourcesOf(Value value,
                                     const llvm::StringMap<Ports> &ports) {
  SmallVector<size_t> sources;
  llvm::SmallSetVector<Value, 8> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    auto result = dyn_cast<OpResult>(reached[next]);
    if (!result) {
      // A loop's first argument is the number of its step.
      auto argument = cast<BlockArgument>(reached[next]);
      if (auto loop = dyn_cast<LoopOp>(argument.getOwner()->getParentOp());
          loop && argument.getArgNumber() != 0)
        reached.insert(loop.getInits()[argument.getArgNumber() - 1]);
      continue;
    }
    Operation *op = result.getOwner();
    if (auto run = dyn_cast<RunOp>(op)) {
      if (auto found = ports.find(run.getSegment());
          found != ports.end() &&
          result.getResultNumber() < found->second.results)
        sources.push_back(found->second.firstResult + result.getResultNumber());
    } else if (op->getNumRegions() == 0) {
      reached.insert_range(op->getOperands());
    }
    for (Region &region : op->getRegions())
      reached.insert(region.front().back().getOperands().take_back(
          op->getNumResults())[result.getResultNumber()]);
  }
  return sources;
}

Diagram Diagram::ofProgram(func::FuncOp program,
                           const DenseMap<Operation *, Diagram> &segments) {
  Diagram whole;
  llvm::StringMap<Ports> ports;
  for (Operation &function : *program->getBlock()) {
    auto found = segments.find(&function);
    auto name = function.getAttrOfType<StringAttr>(TbeDialect::kEntryAttr);
    if (found == segments.end() || !name)
      continue;
    size_t base = whole.nodes.size(), inputs = 0, results = 0;
    for (Node node : found->second.nodes) {
      node.segment = name;
      inputs += node.role == Role::Input;
      results += node.role == Role::Output;
      for (Operand &operand : node.operands)
        if (operand.producer)
          *operand.producer += base;
      whole.nodes.push_back(std::move(node));
    }
    for (Block block : found->second.blocks) {
      block.writer += base;
      block.lastReader += base;
      whole.blocks.push_back(block);
    }
    ports[name] = {base, inputs, whole.nodes.size() - results, results};
  }
  program.walk([&](RunOp run) {
    if (auto found = ports.find(run.getSegment()); found != ports.end())
      for (auto [index, input] :
           llvm::enumerate(run.getInputs().take_front(found->second.inputs)))
        for (size_t source : sourcesOf(input, ports))
          whole.nodes[found->second.firstInput + index].operands.push_back(
              {whole.nodes[source].result, source});
  });
  return whole;
}
