#include "Diagram.h"

#include "Analysis/Stages.h"
#include "tbe/Analysis/MemoryPlan.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace tbe;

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
  Diagram run(func::FuncOp function) && {
    for (BlockArgument input : function.getArguments())
      nodeOf[input] = add(Diagram::Kind::Border, "input",
                          inputName(function, input.getArgNumber()), input, {});
    for (Operation &op : function.getOps())
      addStep(&op);
    diagram.steps = std::max<size_t>(diagram.steps, 1);
    for (auto [index, result] :
         llvm::enumerate(function.front().back().getOperands())) {
      add(Diagram::Kind::Border, "output", outputName(function, index), result,
          result);
      diagram.nodes.back().step = diagram.steps - 1;
    }
    return std::move(diagram);
  }

private:
  size_t add(Diagram::Kind kind, StringRef title, std::string source,
             Value result, ValueRange operands) {
    Diagram::Node node{kind,          title.str(),      std::move(source),
                       spell(result), formatOf(result), diagram.steps};
    for (Value operand : operands) {
      Value stored = viewSource(operand);
      if (auto producer = nodeOf.find(stored); producer != nodeOf.end())
        node.producers.push_back(producer->second);
      if (auto block = blockOf.find(stored); block != blockOf.end())
        diagram.blocks[block->second].lastStep = diagram.steps;
    }
    diagram.nodes.push_back(std::move(node));
    return diagram.nodes.size() - 1;
  }

  void addStep(Operation *op) {
    SmallVector<KernelOpInterface> kernels = kernelsOf(op);
    if (kernels.empty())
      return;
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
    }
    ++diagram.steps;
  }

  Diagram diagram;
  DenseMap<Value, size_t> nodeOf, blockOf;
};
} // namespace

Diagram Diagram::of(func::FuncOp function) { return Tracer().run(function); }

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
