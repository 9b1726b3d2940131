#include "Analysis/Formats/Conversions.h"
#include "DialectFixture.h"
#include "RandomLayouts.h"
#include "tbe/Transforms/Passes.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace tbe;

/// A few operators on tensors of one shape, each of which reads any earlier
/// one.
static std::string randomGraph(Random &random) {
  int64_t channels = random.pick({3, 16, 24}), size = random.pick({1, 8, 64});
  std::string type = llvm::formatv("tensor<1x{0}x{1}x{1}xf32>", channels, size);
  std::string filter = llvm::formatv("tensor<{0}x{0}x1x1xf32>", channels);
  std::string body = "%w = tbe.constant dense<0.5> : " + filter + "\n";
  int64_t count = random.between(2, 5);
  for (int64_t i = 1; i <= count; ++i) {
    const char *op = random.pick(
        {"tbe.conv {0}, %w : ({2}, {3}) -> {2}",
         "tbe.elementwise <Sigmoid> {0} : {2}",
         "tbe.elementwise <Log> {0} : {2}",
         "tbe.elementwise <Mul> {0}, {1} : {2}",
         "tbe.pool <Max> {0} window [3, 3] pads [1, 1, 1, 1] : {2} -> {2}",
         "tbe.transpose {0} [0, 1, 3, 2] : {2} -> {2}",
         "tbe.softmax {0} axis 1 : {2} -> {2}"});
    auto operand = [&] {
      return "%v" + std::to_string(random.between(0, i - 1));
    };
    std::string first = operand(), second = operand();
    body += "%v" + std::to_string(i) + " = " +
            llvm::formatv(false, op, first, second, type, filter).str() + "\n";
  }
  return llvm::formatv("func.func @f(%v0: {0}) -> ({0}, {0}) {{\n{1}return "
                       "%v{2}, %v{3} : {0}, {0}\n}",
                       type, body, count, random.between(1, count));
}

/// Tries every row of every node, unless that is more than `limit` plans.
static std::optional<Cost> bruteForce(const FormatGraph &graph, int64_t limit) {
  int64_t plans = 1;
  for (const FormatGraph::Node &node : graph.nodes) {
    plans *= std::ssize(node.legal->rows);
    if (plans > limit)
      return std::nullopt;
  }
  Cost best = kImpossible;
  for (int64_t plan = 0; plan < plans; ++plan) {
    std::vector<const Row *> rows;
    Cost cost = 0;
    for (int64_t rest = plan; const FormatGraph::Node &node : graph.nodes) {
      int64_t choice = rest % std::ssize(node.legal->rows);
      rest /= std::ssize(node.legal->rows);
      rows.push_back(&node.legal->rows[choice]);
      cost += node.legal->costs[choice];
    }
    for (const FormatGraph::Tensor &tensor : graph.tensors) {
      const FormatGraph::Node &producer = graph.nodes[tensor.producer.node];
      Source made = sourcesOf(tensor, *producer.legal)[producer.legal->indexOf(
          *rows[tensor.producer.node])];
      auto wanted =
          llvm::map_to_vector(tensor.consumers, [&](FormatGraph::Port port) {
            return rows[port.node]->operands[port.index];
          });
      if (isConstant(tensor.value) || cost >= best)
        continue;
      ConversionRoutes routes(graph.joins, tensor, made, wanted);
      cost = addCosts(cost, routes.cost(made, wanted));
      for (auto [node, index] : tensor.consumers)
        if (const RowSet &legal = *graph.nodes[node].legal; !Joins::joins(
                routes.makerOf(made, rows[node]->operands[index]), *rows[node],
                graph.joins.isEpilogue(producer.op, graph.nodes[node].op)))
          cost = addCosts(cost,
                          legal.costsApart[legal.indexOf(*rows[node])][index]);
    }
    best = std::min(best, cost);
  }
  return best;
}

using FormatPlanTest = DialectFixture;

TEST_F(FormatPlanTest, EqualsBruteForceAndItsOwnIr) {
  Random random(1);
  int compared = 0;
  for (int round = 0; round < 300; ++round) {
    std::string text = randomGraph(random),
                chip = random.pick({"Ascend310P3", "Ascend910B2"});
    FormatOptions options{random.pick({PrecisionMode::ForceFp16,
                                       PrecisionMode::MustKeepOriginDtype,
                                       PrecisionMode::AllowMixPrecision})};
    SCOPED_TRACE(chip);
    SCOPED_TRACE(text);
    OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &context);
    ASSERT_TRUE(module) << errors;
    Block &body = cast<func::FuncOp>(module->getBody()->front()).front();
    Target target = *Target::load({chip});

    FormatPlan plan = planFormats(body, target, options).value();
    ASSERT_EQ(plan.cost, plan.lowerBound);
    for (FormatStrategy baseline : {FormatStrategy::Ge, FormatStrategy::Origin})
      ASSERT_LE(
          plan.cost,
          planFormats(body, target, {options.precisionMode, baseline})->cost);
    if (std::optional<Cost> best =
            bruteForce(*FormatGraph::build(body, target, options), 3000)) {
      ASSERT_EQ(plan.cost, *best);
      ++compared;
    }

    PassManager passes(&context);
    passes.addPass(createInferFormatsPass(
        {.socVersion = chip, .precisionMode = options.precisionMode}));
    ASSERT_TRUE(succeeded(passes.run(*module))) << errors;
    ASSERT_EQ(scoreFormats(body, target), plan.cost);
  }
  EXPECT_GT(compared, 200);
}

TEST_F(FormatPlanTest, StaysBelowGeAndAboveItsBoundOnADenseGraph) {
  Random random(2);
  std::string type = "tensor<1x24x8x8xf32>", body;
  for (int64_t i = 1; i <= 400; ++i) {
    const char *op =
        random.pick({"tbe.elementwise <Add> %v{0}, %v{1} : {2}",
                     "tbe.elementwise <Mul> %v{0}, %v{1} : {2}",
                     "tbe.elementwise <Sub> %v{0}, %v{1} : {2}",
                     "tbe.transpose %v{0} [0, 1, 3, 2] : {2} -> {2}",
                     "tbe.pool <Max> %v{0} window [1, 1] : {2} -> {2}"});
    int64_t first = random.between(0, i - 1), second = random.between(0, i - 1);
    body += "%v" + std::to_string(i) + " = " +
            llvm::formatv(false, op, first, second, type).str() + "\n";
  }
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(
      llvm::formatv(
          "func.func @f(%v0: {0}) -> {0} {{\n{1}return %v400 : {0}\n}", type,
          body)
          .str(),
      &context);
  Block &block = cast<func::FuncOp>(module->getBody()->front()).front();
  Target target = *Target::load({"Ascend310P3"});
  FormatPlan plan = planFormats(block, target, {}).value();
  EXPECT_LT(plan.lowerBound, plan.cost);
  EXPECT_LE(plan.cost,
            planFormats(block, target, {.strategy = FormatStrategy::Ge})->cost);
  EXPECT_EQ(plan.cost, planFormats(block, target, {})->cost);
}
