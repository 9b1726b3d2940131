#include "Diagram.h"

#include "Analysis/Stages.h"
#include "tbe/Analysis/MemoryPlan.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace tbe;

/// No picture helps with a concatenation of thousands.
static constexpr size_t kMostEdges = 32;

static Format formatOf(Value value) {
  LayoutAttr layout = blockingOf(value);
  return layout ? layout.getValue().storage : Format::ND;
}

static std::string spell(Value value) {
  return stringifyShape(toShape(dimsOf(value))) + " " +
         std::string(stringifyDataType(dataTypeOf(value)));
}

namespace {
class Tracer {
public:
  explicit Tracer(func::FuncOp function) : function(function) {}

  Diagram run() && {
    for (OpOperand &result : function.front().back().getOpOperands())
      outputs[viewSource(result.get())].push_back(&result);
    for (BlockArgument input : function.getArguments())
      if (outputs.contains(input))
        addInput(input);
    for (Operation &op : function.getOps())
      addStep(&op);
    diagram.steps = std::max<size_t>(diagram.steps, 1);
    for (Value result : function.front().back().getOperands())
      if (auto block = blockOf.find(viewSource(result)); block != blockOf.end())
        diagram.blocks[block->second].lastStep = diagram.steps;
    return std::move(diagram);
  }

private:
  size_t add(Diagram::Kind kind, StringRef title, std::string source,
             Value result, ValueRange operands) {
    Diagram::Node node{kind,          title.str(),      std::move(source),
                       spell(result), formatOf(result), diagram.steps};
    for (auto [index, operand] : llvm::enumerate(operands)) {
      Value stored = viewSource(operand);
      if (auto producer = nodeOf.find(stored);
          producer != nodeOf.end() && index < kMostEdges)
        node.producers.push_back(producer->second);
      if (auto block = blockOf.find(stored); block != blockOf.end())
        diagram.blocks[block->second].lastStep = diagram.steps;
    }
    if (operands.size() > kMostEdges)
      node.title += " of " + std::to_string(operands.size());
    diagram.nodes.push_back(std::move(node));
    return diagram.nodes.size() - 1;
  }

  /// Inputs and outputs stand beside their kernels, so that no part of the
  /// drawing gets them all.
  void addInput(BlockArgument input) {
    nodeOf[input] = add(Diagram::Kind::Border, "input",
                        inputName(function, input.getArgNumber()), input, {});
    addOutputs(input);
  }

  void addOutputs(Value stored) {
    for (OpOperand *result : outputs.lookup(stored))
      add(Diagram::Kind::Border, "output",
          outputName(function, result->getOperandNumber()), result->get(),
          result->get());
  }

  void addStep(Operation *op) {
    SmallVector<KernelOpInterface> kernels = kernelsOf(op);
    if (kernels.empty())
      return;
    for (KernelOpInterface kernel : kernels)
      for (Value operand : kernel->getOperands().take_front(kMostEdges))
        if (auto input = dyn_cast<BlockArgument>(viewSource(operand));
            input && !nodeOf.contains(input))
          addInput(input);
    for (KernelOpInterface kernel : kernels) {
      size_t node =
          add(isa<TransDataOp>(kernel) ? Diagram::Kind::Conversion
                                       : Diagram::Kind::Operator,
              kernel.getKernelAttr().getOpType(), sourceName(kernel.getLoc()),
              kernel->getResult(0), kernel->getOperands());
      for (Value result : kernel->getResults())
        nodeOf[result] = node;
    }
    for (OpResult result : op->getResults()) {
      if (auto group = dyn_cast<FusedOp>(op)) {
        size_t node = nodeOf.lookup(
            group.getBody()->back().getOperand(result.getResultNumber()));
        nodeOf[result] = node;
      }
      if (SlotAttr slot = slotOf(result);
          slot && slot.getKind() == SlotKind::Arena) {
        blockOf[result] = diagram.blocks.size();
        diagram.blocks.push_back({diagram.nodes[nodeOf[result]].source,
                                  formatOf(result), slot.getPosition(),
                                  storageBytes(result), diagram.steps,
                                  diagram.steps});
      }
      addOutputs(result);
    }
    ++diagram.steps;
  }

  func::FuncOp function;
  Diagram diagram;
  DenseMap<Value, SmallVector<OpOperand *, 1>> outputs;
  DenseMap<Value, size_t> nodeOf, blockOf;
};
} // namespace

Diagram Diagram::of(func::FuncOp function) { return Tracer(function).run(); }

StringRef tbe::colourOf(Format format) {
  switch (format) {
  case Format::ND:
    return "#e4e4e0";
  case Format::NC1HWC0:
    return "#a9d1f5";
  case Format::FRACTAL_NZ:
    return "#f8d488";
  case Format::FRACTAL_Z:
    return "#aee0c0";
  default:
    return "#dcc3ee";
  }
}

std::string tbe::escapeMarkup(StringRef text) {
  std::string escaped;
  for (char c :
       llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text))
    if (StringRef("<>&\"'\\").contains(c))
      escaped += "&#" + std::to_string(c) + ";";
    else
      escaped += llvm::isASCII(c) && !llvm::isPrint(c) ? '?' : c;
  return escaped;
}
