// Prints a model's format problem as JSON, with all legal rows and single
// conversion steps, so that another solver can check ours.

#include "Analysis/Formats/Conversions.h"
#include "Compiler/PipelineParts.h"
#include "tbe/Compiler/Compiler.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace tbe;
namespace json = llvm::json;

static json::Object describeTensor(const FormatGraph &graph,
                                   const FormatGraph::Tensor &tensor) {
  const FormatGraph::Node &producer = graph.nodes[tensor.producer.node];
  SmallVector<Source> sources = sourcesOf(tensor, *producer.legal);
  SmallVector<Form> wanted;
  for (auto [node, index] : tensor.consumers)
    for (const Row &row : graph.nodes[node].legal->rows)
      wanted.push_back(row.operands[index]);
  ConversionRoutes routes(graph.joins, tensor, sources, wanted);

  json::Array starts, steps, readers;
  for (const Source &source : sources)
    starts.push_back(routes.stateOf(source));
  for (const ConversionRoutes::Step &step : routes.steps())
    steps.push_back(json::Array{step.from, step.to, step.cost});
  for (auto [node, index] : tensor.consumers) {
    json::Array accepted;
    const RowSet &legal = *graph.nodes[node].legal;
    bool isEpilogue = graph.joins.isEpilogue(producer.op, graph.nodes[node].op);
    for (auto [row, apart] : llvm::zip_equal(legal.rows, legal.costsApart)) {
      json::Array states;
      for (auto [number, state] : llvm::enumerate(routes.states()))
        if (state.serves(row.operands[index]))
          states.push_back(json::Array{
              number,
              Joins::joins(state.maker, row, isEpilogue) ? 0 : apart[index]});
      accepted.push_back(std::move(states));
    }
    readers.push_back(
        json::Object{{"node", node}, {"accepts", std::move(accepted)}});
  }
  return json::Object{{"producer", tensor.producer.node},
                      {"states", routes.states().size()},
                      {"starts", std::move(starts)},
                      {"steps", std::move(steps)},
                      {"readers", std::move(readers)}};
}

int main(int argc, char **argv) {
  if (argc != 4) {
    llvm::errs() << "Usage: tbe-dump-format-problem MODEL CHIP INPUT-SHAPES\n";
    return 1;
  }
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  FailureOr<InputShapes> shapes =
      InputShapes::parse(argv[3], UnknownLoc::get(&context));
  OwningOpRef<ModuleOp> module =
      succeeded(shapes) ? loadModel(argv[1], context, *shapes) : nullptr;
  absl::StatusOr<Target> target = Target::load({argv[2]});
  PassManager passes(&context);
  addSimplifyingPasses(passes, {{argv[2]}}, nullptr);
  if (!module || !target.ok() || failed(passes.run(*module)))
    return 1;

  FormatGraph graph = *FormatGraph::build(
      cast<func::FuncOp>(module->getBody()->front()).front(), *target, {});
  json::Array nodes, tensors;
  for (const FormatGraph::Node &node : graph.nodes)
    nodes.push_back(json::Array(node.legal->costs));
  for (const FormatGraph::Tensor &tensor : graph.tensors)
    if (!isConstant(tensor.value))
      tensors.push_back(describeTensor(graph, tensor));
  llvm::outs() << json::Object{{"nodes", std::move(nodes)},
                               {"tensors", std::move(tensors)}}
               << "\n";
}
