#include "ControlFlow.h"

#include "Dialect/IR/Expr.h"
#include "Dialect/IR/Limits.h"
#include "Roles.h"
#include "Transforms/EntryPoints/Segments.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

namespace {
struct Converter {
  explicit Converter(GenericOp op) : op(op), builder(op.getLoc(), op) {}

  SmallVector<Value> copyBody(func::FuncOp subgraph, ValueRange arguments);
  Value asLastDim(int64_t size);
  Value truthOf(Value condition);
  ValueRange branch(Value condition, func::FuncOp first,
                    function_ref<SmallVector<Value>()> otherwise);
  SmallVector<Value> choose(ArrayRef<func::FuncOp> cases, int64_t index);
  ValueRange loop(func::FuncOp test, func::FuncOp body);

  GenericOp op;
  ImplicitLocOpBuilder builder;
  ExprBuilder expr{builder};
};
} // namespace

SmallVector<Value> Converter::copyBody(func::FuncOp subgraph,
                                       ValueRange arguments) {
  IRMapping copies;
  copies.map(subgraph.getArguments(), arguments);
  for (Operation &inner : subgraph.front().without_terminator())
    builder.clone(inner, copies);
  return llvm::map_to_vector(subgraph.front().back().getOperands(),
                             [&](Value value) { return copies.lookup(value); });
}

Value Converter::asLastDim(int64_t size) {
  return expr.constant(DenseElementsAttr::get(
      RankedTensorType::get({0, size}, builder.getI8Type()),
      ArrayRef<Attribute>()));
}

/// To GE, a scalar is true unless it is 0, and any other tensor unless it is
/// empty.
Value Converter::truthOf(Value condition) {
  Expr x = expr(condition);
  if (x.rank() != 0)
    return asLastDim(product(x.sizes()) != 0);
  if (dataTypeOf(x) != DataType::Bool)
    x = x.apply(ElementwiseKind::NotEqual, x.like(0));
  return ReadDimsOp::create(
      builder,
      RankedTensorType::get({0, ShapedType::kDynamic}, builder.getI8Type()), x,
      1);
}

ValueRange Converter::branch(Value condition, func::FuncOp first,
                             function_ref<SmallVector<Value>()> otherwise) {
  auto choice = IfOp::create(builder, op.getResultTypes(), truthOf(condition));
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&choice.getThenArm());
  NextOp::create(builder, copyBody(first, op.getInputs().drop_front()));
  builder.createBlock(&choice.getElseArm());
  NextOp::create(builder, otherwise());
  return choice.getResults();
}

/// The last case also takes every index that has none.
SmallVector<Value> Converter::choose(ArrayRef<func::FuncOp> cases,
                                     int64_t index) {
  if (cases.size() == 1)
    return copyBody(cases[0], op.getInputs().drop_front());
  Expr given = expr(op.getInputs()[0]).reshape({});
  return branch(given.apply(ElementwiseKind::Equal,
                            given.like(static_cast<double>(index))),
                cases[0],
                [&] { return choose(cases.drop_front(), index + 1); });
}

ValueRange Converter::loop(func::FuncOp test, func::FuncOp body) {
  Value count = asLastDim(kLoopLimit + 1),
        first = truthOf(copyBody(test, op.getInputs())[0]);
  auto repeated = LoopOp::create(builder, op.getResultTypes(), count, first,
                                 op.getInputs(), kLoopLimit);
  OpBuilder::InsertionGuard guard(builder);
  Block *step = builder.createBlock(&repeated.getStep());
  step->addArgument(first.getType(), builder.getLoc());
  for (Type type : op.getResultTypes())
    step->addArgument(type, builder.getLoc());
  SmallVector<Value> next = copyBody(body, step->getArguments().drop_front());
  next.insert(next.begin(), truthOf(copyBody(test, next)[0]));
  NextOp::create(builder, next);
  return repeated.getResults();
}

static LogicalResult convert(GenericOp op, ArrayRef<func::FuncOp> graphs) {
  StringRef type = op.getOpType();
  if (!type.consume_front("Stateless"))
    type.consume_front("_");
  bool loops = type == "While";
  if (type == "Case" ? graphs.empty() || graphs.size() > kMaxNesting
                     : (type != "If" && !loops) || graphs.size() != 2)
    return emitError(op.getLoc())
           << op.getOpType() << " runs subgraphs, but is no If or While with "
           << "two, nor a Case with at most " << kMaxNesting;
  TypeRange passed = op.getInputs().drop_front(!loops).getTypes();
  auto fits = [&](func::FuncOp graph) {
    return graph && llvm::equal(graph.getArgumentTypes(), passed) &&
           (loops && graph == graphs[0]
                ? graph.getNumResults() == 1 &&
                      hasStaticShapes(&graph.front().back())
                : llvm::equal(graph.getResultTypes(), op.getResultTypes()));
  };
  if (!hasStaticShapes(op) || !llvm::all_of(graphs, fits) ||
      (loops && !llvm::equal(passed, op.getResultTypes())))
    return emitError(op.getLoc())
           << op.getOpType() << " needs static shapes, and subgraphs that take "
           << "and give its own types";
  Converter converter(op);
  SmallVector<Value> results;
  if (loops)
    results = converter.loop(graphs[0], graphs[1]);
  else if (type == "Case")
    results = converter.choose(graphs, 0);
  else
    results = converter.branch(op.getInputs()[0], graphs[0], [&] {
      return converter.copyBody(graphs[1], op.getInputs().drop_front());
    });
  op.replaceAllUsesWith(results);
  op.erase();
  return failure(converter.expr.hasFailed());
}

LogicalResult ge::convertControlFlow(func::FuncOp function,
                                     SymbolTable &subgraphs) {
  for (GenericOp op :
       llvm::make_early_inc_range(function.getOps<GenericOp>())) {
    DictionaryAttr attributes = op.getCallAttrsAttr();
    auto names =
        attributes ? attributes.getAs<ArrayAttr>(kSubgraphsAttr) : nullptr;
    if (!names)
      continue;
    SmallVector<func::FuncOp> graphs;
    for (Attribute name : names) {
      auto symbol = dyn_cast<FlatSymbolRefAttr>(name);
      graphs.push_back(symbol ? subgraphs.lookup<func::FuncOp>(symbol.getAttr())
                              : nullptr);
    }
    if (failed(convert(op, graphs)))
      return failure();
  }
  // Each level may copy the one below twice, and the host recurses on them.
  size_t count = 0;
  int depth = 0;
  function.walk([&](Operation *op, const WalkStage &stage) {
    count += stage.isBeforeAllRegions();
    if (isa<IfOp, LoopOp>(op))
      depth += stage.isBeforeAllRegions() - stage.isAfterAllRegions();
    return depth > 2 * kMaxNesting ? WalkResult::interrupt()
                                   : WalkResult::advance();
  });
  if (depth != 0 || count > kMaxNodes)
    return emitError(function.getLoc())
           << "its control flow nests more than " << 2 * kMaxNesting
           << " deep, or passes the limit of " << kMaxNodes << " nodes";
  return success();
}
