// The API that a host compiler uses.

#include "tbe/Analysis/FusionChecker.h"
#include "tbe/Compiler/GraphBuilder.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "gmock/gmock.h"

using namespace mlir;
using namespace tbe;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

static CustomOperator mish() {
  PortInfo blocked{DataType::Float16, Format::NC1HWC0};
  return {.type = "HostMish",
          .inputs = {{"x"}},
          .outputs = {{"y"}},
          .rows = {{{blocked}, {blocked}}},
          .padding = Padding::Zero};
}

/// conv, mish, relu, head.
static Result<Graph> build(const Size &batch = 1) {
  GraphBuilder builder;
  Value x = builder.input("x", DataType::Float32, {batch, 3, 8, 8});
  Value filter = builder.constant({20, 3, 1, 1}, std::vector<float>(60, 0.5F));
  x = builder.conv("conv", x, filter, {}, {});
  x = builder.generic("mish", "HostMish", x, DataType::Float32, sizesOf(x));
  x = builder.elementwise("relu", ElementwiseKind::Relu, x);
  filter = builder.constant({3, 20, 1, 1}, std::vector<float>(60, 0.5F));
  builder.output("y", builder.conv("head", x, filter, {}, {}));
  return std::move(builder).finish();
}

static Graph graphWith(const CustomOperator &custom) {
  Graph graph = build().value();
  EXPECT_EQ(spell(graph.registerOperator(custom).messages), "");
  return graph;
}

static std::vector<std::string> kernelsOf(const Report &report) {
  std::vector<std::string> kernels;
  for (const Report::Kernel &kernel : report.kernels)
    if (kernel.operators[0] != "Cast" && kernel.operators[0] != "TransData")
      kernels.push_back(llvm::join(kernel.operators, "+"));
  return kernels;
}

TEST(Graph, FormatsComeFromRegisteredRows) {
  std::vector<KernelFormats> kernels = graphWith(mish()).inferFormats().value();
  auto custom = std::ranges::find(kernels, "HostMish", &KernelFormats::type);
  ASSERT_NE(custom, kernels.end());
  EXPECT_EQ(custom->node, "mish");
  EXPECT_EQ(custom->engine, Engine::AiCore);
  EXPECT_EQ(custom->inputs[0].dtype, DataType::Float16);
  EXPECT_EQ(custom->inputs[0].layout.storage, Format::NC1HWC0);
  EXPECT_THAT(custom->outputs[0].storageShape, ElementsAre(1, 2, 8, 8, 16));
}

TEST(Graph, UnknownPaddingIsKeptFromAConvolution) {
  CustomOperator custom = mish();
  EXPECT_EQ(graphWith(custom).plan()->transData, 2);
  custom.padding = Padding::Anything;
  EXPECT_EQ(graphWith(custom).plan()->transData, 4);
}

TEST(Graph, RegistrationStaysInItsGraph) {
  Graph registered = graphWith(mish());
  Result<Report> report = build()->plan();
  ASSERT_TRUE(report);
  ASSERT_EQ(report.messages.size(), 1U);
  EXPECT_THAT(
      report.messages[0].str(),
      HasSubstr("remark: at 'mish': Ascend310P3 has no AI Core kernel"));
}

TEST(Graph, OpaqueOperatorFusesWithNothing) {
  Graph graph = graphWith(mish());
  EXPECT_THAT(kernelsOf(graph.plan().value()),
              ElementsAre("Conv2D", "HostMish", "Relu", "Conv2D"));
  FusionAnswer answer = graph.checkFusion({"mish", "relu"}).value();
  ASSERT_FALSE(answer.isLegal());
  EXPECT_EQ(answer.broken[0].rule, "pattern");
  EXPECT_EQ(answer.broken[0].node, "relu");
}

TEST(Graph, ElementwisePatternJoinsAutomaticGroups) {
  CustomOperator custom = mish();
  custom.pattern = FusionPattern::ElemWise;
  Graph graph = graphWith(custom);
  FusionAnswer answer = graph.checkFusion({"mish", "relu"}).value();
  EXPECT_TRUE(answer.isLegal());
  EXPECT_EQ(answer.pattern, "AutomaticUbFusion");
  EXPECT_THAT(kernelsOf(graph.plan().value()),
              ElementsAre("Conv2D", "HostMish+Relu", "Conv2D"));
}

TEST(Graph, RegisteredChainIsFormed) {
  CustomOperator custom = mish();
  custom.chains = {{"ConvMish", {{{"Conv2D"}}, {{"HostMish"}}}}};
  Graph graph = graphWith(custom);
  EXPECT_EQ(graph.checkFusion({"conv", "mish"})->pattern, "ConvMish");
  EXPECT_THAT(kernelsOf(graph.plan().value()),
              ElementsAre("Conv2D+HostMish", "Relu", "Conv2D"));
}

TEST(Graph, ConversionBetweenNodesIsInTheVerdict) {
  CustomOperator custom = mish();
  custom.rows = {{{{DataType::Float16}}, {{DataType::Float16}}}};
  FusionAnswer answer = graphWith(custom).checkFusion({"conv", "mish"}).value();
  ASSERT_FALSE(answer.isLegal());
  EXPECT_THAT(answer.broken[0].reason,
              HasSubstr("Conv2D + TransData + HostMish"));
}

TEST(Graph, MalformedOperatorsAreRefused) {
  auto refusal = [](auto change) {
    CustomOperator custom = mish();
    change(custom);
    Result<> result = build()->registerOperator(custom);
    EXPECT_FALSE(result);
    return spell(result.messages);
  };
  EXPECT_THAT(refusal([](CustomOperator &op) { op.type = "Relu"; }),
              HasSubstr("is built in"));
  EXPECT_THAT(refusal([](CustomOperator &op) { op.rows.clear(); }),
              HasSubstr("and a row"));
  EXPECT_THAT(refusal([](CustomOperator &op) { op.rows[0].inputs.clear(); }),
              HasSubstr("row 0 has 0 and 1"));
  EXPECT_THAT(refusal([](CustomOperator &op) {
                op.chains = {{"Alone", {{{"HostMish"}}}}};
              }),
              HasSubstr("two steps"));
  EXPECT_THAT(spell(graphWith(mish()).registerOperator(mish()).messages),
              HasSubstr("already registered"));
}

TEST(Graph, QuestionsChangeNothingAndPrintNothing) {
  Graph graph = build(Size::symbol("batch", {1, 4})).value();
  auto text = [&] {
    std::string printed;
    llvm::raw_string_ostream(printed) << graph.module();
    return printed;
  };
  std::string before = text();
  testing::internal::CaptureStderr();
  EXPECT_EQ(graph.plan({{"Ascend910B2"}})->socVersion, "Ascend910B2");
  EXPECT_EQ(graph.plan({{"Ascend310B4"}})->socVersion, "Ascend310B4");
  EXPECT_THAT(spell(graph.plan({{"Ascend1"}}).messages), HasSubstr("Ascend1"));
  EXPECT_THAT(spell(graph.checkFusion({"conv", "nope"}).messages),
              HasSubstr("a node 'nope'"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(text(), before);
}

TEST(Graph, ReportOutlivesItsGraph) {
  Report report = graphWith(mish()).plan().value();
  EXPECT_THAT(report.refusals, testing::Contains(Field(
                                   &Report::RefusedFusion::consumer, "mish")));
}

TEST(Graph, ParseErrorsHaveTheirPlace) {
  Result<Graph> graph = Graph::parse("\n  tbe.nothing", "model.mlir");
  ASSERT_FALSE(graph);
  EXPECT_EQ(graph.messages[0].severity, DiagnosticSeverity::Error);
  EXPECT_EQ(graph.messages[0].place(), "model.mlir:2:3");
}

TEST(Graph, TakesTheModuleOfAHost) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  int heard = 0;
  context.getDiagEngine().registerHandler([&](Diagnostic &) { ++heard; });
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(R"(
    func.func @f(%x: tensor<4xf16>) -> tensor<4xf16> {
      %y = tbe.generic "Unknown"(%x) : (tensor<4xf16>) -> tensor<4xf16>
      return %y : tensor<4xf16>
    })",
                                                             &context);
  Result<Report> report = Graph::copyOf(*module)->plan();
  EXPECT_THAT(kernelsOf(report.value()), ElementsAre("Unknown"));
  EXPECT_EQ(report.messages.size(), 1U);
  EXPECT_EQ(heard, 0);
  EXPECT_FALSE((*module)->hasAttr(TbeDialect::kTargetAttr));
}

TEST(GraphBuilder, AddsAnyOpWithItsShape) {
  GraphBuilder builder;
  Value x = builder.input("x", DataType::Float32, {2, 100});
  Value weight = builder.constant({100, 50}, std::vector<float>(5000, 1));
  Value y = builder.add<MatMulOp>("linear", DataType::Float32, x, weight,
                                  Value(), false, false);
  EXPECT_THAT(dimsOf(y), ElementsAre(2, 50));
  builder.output("y", y);
  EXPECT_THAT(kernelsOf(std::move(builder).finish()->plan().value()),
              ElementsAre("MatMulV2"));
}

TEST(GraphBuilder, FirstMistakeIsTheError) {
  auto errorOf = [](auto make) {
    GraphBuilder builder;
    Value value = make(builder, builder.input("x", DataType::Float32, {4}));
    EXPECT_FALSE(value);
    builder.output("y",
                   builder.elementwise("next", ElementwiseKind::Relu, value));
    Result<Graph> graph = std::move(builder).finish();
    EXPECT_FALSE(graph);
    return spell(graph.messages);
  };
  EXPECT_THAT(errorOf([](GraphBuilder &builder, Value x) {
                return builder.elementwise(
                    "add", ElementwiseKind::Add,
                    {x, builder.input("z", DataType::Float32, {3})});
              }),
              HasSubstr("error: at 'add'"));
  EXPECT_THAT(errorOf([](GraphBuilder &builder, Value) {
                return builder.constant({3}, {1.0F, 2.0F});
              }),
              HasSubstr("8 bytes cannot be a constant"));
  EXPECT_THAT(errorOf([](GraphBuilder &builder, Value) {
                return builder.input("z", DataType::Float32, {-1});
              }),
              HasSubstr("Size::symbol"));
  EXPECT_THAT(errorOf([](GraphBuilder &builder, Value x) {
                return builder.conv("conv", x, Value(), Value(), {});
              }),
              HasSubstr("operand 1 is no value of this graph"));
}

TEST(CompileOptions, AreSetByTheNamesOfFlags) {
  CompileOptions options;
  EXPECT_TRUE(options.set("format_strategy", "GE").ok());
  EXPECT_EQ(options.formats.strategy, FormatStrategy::Ge);
  EXPECT_THAT(messageOf(options.set("format-strategy", "best")),
              HasSubstr("use one of optimal, ge, origin"));
  EXPECT_THAT(messageOf(options.set("speed", "1")), HasSubstr("'speed'"));
}

TEST(FusionChecker, WorksAsTheManualShows) {
  Graph graph = build().value();
  auto function = *graph.module().getOps<func::FuncOp>().begin();
  FailureOr<FusionChecker> checker =
      FusionChecker::create(function, *Target::load({"Ascend310P3"}));
  std::string text;
  for (const Violation &violation :
       checker->check({*function.getOps<ConvOp>().begin()}).violations)
    llvm::raw_string_ostream(text)
        << violation.rule << ": " << violation.reason << "\n";
  EXPECT_THAT(text, HasSubstr("size: one operator"));
}
