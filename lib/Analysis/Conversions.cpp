#include "Conversions.h"

#include "tbe/Layout/Pack.h"

#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace tbe;

std::string tbe::describe(const Form &form) {
  std::string text = std::string(stringifyDataType(form.dtype)) + " ";
  if (!form.layout)
    return text + "row-major";
  const Layout &layout = form.layout.getValue();
  text += stringifyFormat(layout.storage);
  if (layout.c0 && layout.c0 != 16)
    text += " (C0 = " + std::to_string(*layout.c0) + ")";
  return text;
}

ConversionRoutes::ConversionRoutes(const Target &target, ArrayRef<int64_t> dims,
                                   Form source, ArrayRef<Form> wanted,
                                   bool atCompileTime)
    : target(target), dims(dims), atCompileTime(atCompileTime),
      nodes({{source, 0}}) {
  while (true) {
    Node *next = nullptr;
    for (Node &node : nodes)
      if (!node.settled && (!next || node.distance < next->distance))
        next = &node;
    if (!next)
      return;
    next->settled = true;
    size_t from = next - nodes.begin();
    // Every change of layout goes through the row-major form.
    if (nodes[from].form.layout)
      tryTransData(from, {});
    for (const Form &form : wanted) {
      if (form.layout && !nodes[from].form.layout)
        tryTransData(from, form.layout);
      if (form.dtype != nodes[from].form.dtype)
        tryCast(from, form.dtype);
    }
  }
}

int64_t ConversionRoutes::bytesOf(const Form &form) const {
  return storageBytes(dims, form.dtype, form.layout).value_or(kImpossible / 4);
}

void ConversionRoutes::relax(size_t from, Form form, Engine engine,
                             int64_t bytes) {
  Cost step = engine == Engine::View ? 0 : bytes + kLaunchCost;
  Node reached{form, addCosts(nodes[from].distance, step), from, engine, bytes};
  Node *known =
      llvm::find_if(nodes, [&](const Node &node) { return node.form == form; });
  if (known == nodes.end())
    nodes.push_back(reached);
  else if (reached.distance < known->distance)
    *known = reached;
}

void ConversionRoutes::tryTransData(size_t from, LayoutAttr layout) {
  Form source = nodes[from].form, result{source.dtype, layout};
  const Layout &blocked = (layout ? layout : source.layout).getValue();
  if (packingIsIdentity(blocked, toShape(dims)))
    return relax(from, result, Engine::View, 0);

  const Chip &chip = target.chip();
  // FRACTAL_NZ ignores the names of the axes.
  PortInfo plain{source.dtype, blocked.storage == Format::FRACTAL_NZ
                                   ? Format::ND
                                   : blocked.origin};
  PortInfo packed{source.dtype, blocked.storage};
  bool exists =
      blocked.groups == 1 && blocked.axes.empty() &&
      (!blocked.c0 || blocked.c0 == chip.c0(source.dtype) ||
       blocked.c0 == chip.cubeC0(source.dtype)) &&
      target.op("TransData")
          .hasAiCoreKernel(layout ? plain : packed, layout ? packed : plain);
  if (exists || atCompileTime)
    relax(from, result, Engine::AiCore, bytesOf(source) + bytesOf(result));
}

void ConversionRoutes::tryCast(size_t from, DataType dtype) {
  Form source = nodes[from].form, result{dtype, source.layout, source.padding};
  bool onCore = target.op("Cast").hasAiCoreKernel({source.dtype}, {dtype});
  if (source.layout) {
    std::optional<int64_t> c0 = source.layout.getValue().c0;
    if (!onCore || atCompileTime || c0 != target.chip().c0(source.dtype) ||
        c0 != target.chip().c0(dtype))
      return;
    // Finite junk may be too large for a narrower type.
    if (source.padding == Padding::Finite &&
        bitWidth(dtype) <= bitWidth(source.dtype))
      result.padding = Padding::Anything;
  }
  relax(from, result, onCore ? Engine::AiCore : Engine::AiCpu,
        bytesOf(source) + bytesOf(result));
}

/// The nearest node that serves `wanted`, and every other of `forms` that
/// differs from it only in padding.
std::optional<size_t> ConversionRoutes::find(ArrayRef<Form> forms,
                                             Form wanted) const {
  for (const Form &form : forms)
    if (form.satisfies(wanted))
      wanted = form;
  std::optional<size_t> best;
  for (auto [index, node] : llvm::enumerate(nodes))
    if (node.form.satisfies(wanted) &&
        (!best || node.distance < nodes[*best].distance))
      best = index;
  return best;
}

Cost ConversionRoutes::cost(ArrayRef<Form> forms) const {
  llvm::SmallBitVector paid(nodes.size());
  Cost total = 0;
  for (const Form &form : forms) {
    std::optional<size_t> end = find(forms, form);
    if (!end)
      return kImpossible;
    for (size_t at = *end; at != 0 && !paid[at]; at = nodes[at].parent) {
      paid.set(at);
      total = addCosts(total,
                       nodes[at].distance - nodes[nodes[at].parent].distance);
    }
  }
  return total;
}

SmallVector<std::optional<size_t>>
ConversionRoutes::addSteps(ArrayRef<Form> forms, TensorPlan &plan) const {
  SmallVector<std::optional<size_t>> stepOf(nodes.size());
  return llvm::map_to_vector(forms, [&](const Form &form) {
    size_t end = find(forms, form).value_or(0);
    SmallVector<size_t> missing;
    for (size_t at = end; at != 0 && !stepOf[at]; at = nodes[at].parent)
      missing.push_back(at);
    for (size_t at : llvm::reverse(missing)) {
      const Node &node = nodes[at];
      stepOf[at] = plan.steps.size();
      plan.steps.push_back({stepOf[node.parent], node.form, node.engine,
                            atCompileTime ? 0 : node.bytes});
    }
    return stepOf[end];
  });
}
