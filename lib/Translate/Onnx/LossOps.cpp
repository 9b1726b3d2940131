// The losses, which a model that scores a text or a label ends in.

#include "Node.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

static Expr negativeLikelihood(Expr logs) {
  Node &node = nodeOf(logs);
  std::string reduction = node.stringAttr("reduction", "mean");
  node.require(llvm::is_contained({"none", "sum", "mean"}, reduction),
               "reduction '" + reduction + "' is unknown");
  Expr labels = node.input(1, logs.rank() - 1),
       counts = labels.apply(Equal, labels);
  if (node.has("ignore_index")) {
    counts = labels.apply(
        NotEqual,
        node.ints(Size(std::max(node.intAttr("ignore_index", 0), -INT64_MAX)),
                  {})
            .cast(labels.element()));
    labels = counts.apply(Select, {labels, labels.like(0)});
  }
  Expr weights =
      node.hasInput(2) ? node.input(2, 1).gather(labels, 0) : logs.like(1);
  Expr picked = node.create<GatherElementsOp>(logs.element(), logs,
                                              labels.flatten(1, 1), 1)
                    .unflatten(1, {});
  Expr losses =
      counts.apply(Select, {picked.apply(Neg) * weights, logs.like(0)});
  if (reduction == "none")
    return losses;
  // The sum of many losses passes float16's range.
  auto total = [&](Expr x) {
    return x.cast(x.element().isF64() ? x.element() : node.builder.getF32Type())
        .flatten(0, x.rank())
        .reduce(ReduceKind::Sum, 0)
        .reshape({});
  };
  return (reduction == "sum"
              ? total(losses)
              : total(losses) /
                    total(counts.apply(Select, {weights, logs.like(0)})))
      .cast(logs.element());
}

static Expr scores(Node &node) {
  node.require(isFloat(dataTypeOf(node.input())) && node.input().rank() >= 2,
               "it needs floats with a batch and classes");
  return node.input();
}

void onnx_import::addLossConverters(Converters &converters) {
  converters["NegativeLogLikelihoodLoss"] = {
      [](Node &node) { return negativeLikelihood(scores(node)); }};
  converters["SoftmaxCrossEntropyLoss"] = {[](Node &node) {
    Expr logs =
        node.create<SoftmaxOp>(scores(node).element(), scores(node), 1, true);
    node.moreResults = {logs};
    return negativeLikelihood(logs);
  }};
}
