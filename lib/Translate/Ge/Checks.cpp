#include "Checks.h"

#include "Dialect/IR/UnderflowChecks.h"

using namespace mlir;
using namespace tbe;

static constexpr char kOverflowKey[] = "_tbe_check_overflow",
                      kInputsKey[] = "_tbe_underflow_inputs",
                      kSizesKey[] = "_tbe_underflow_sizes",
                      kNodesKey[] = "_tbe_underflow_nodes";

void ge::exportChecks(func::FuncOp function, GraphDef &graph) {
  auto &attributes = *graph.mutable_attr();
  if (function->hasAttr(TbeDialect::kCheckOverflowAttr))
    attributes[kOverflowKey].set_b(true);
  Attribute list = function->getAttr(kCheckUnderflowAttr);
  if (!list)
    return;
  for (const UnderflowCheck &check :
       readUnderflowChecks(list).value_or(std::vector<UnderflowCheck>())) {
    attributes[kInputsKey].mutable_list()->add_i(check.input);
    attributes[kSizesKey].mutable_list()->add_f(check.least);
    attributes[kNodesKey].mutable_list()->add_s(check.node);
  }
}

void ge::importChecks(const GraphDef &graph, func::FuncOp function) {
  MLIRContext *context = function.getContext();
  if (lookup(graph.attr(), kOverflowKey).b())
    function->setAttr(TbeDialect::kCheckOverflowAttr, UnitAttr::get(context));
  SmallVector<Attribute> checks;
  for (auto [input, least, node] :
       llvm::zip(lookup(graph.attr(), kInputsKey).list().i(),
                 lookup(graph.attr(), kSizesKey).list().f(),
                 lookup(graph.attr(), kNodesKey).list().s()))
    checks.push_back(
        UnderflowCheck{static_cast<unsigned>(input), least, node}.toAttribute(
            context));
  if (!checks.empty())
    function->setAttr(kCheckUnderflowAttr, ArrayAttr::get(context, checks));
}
