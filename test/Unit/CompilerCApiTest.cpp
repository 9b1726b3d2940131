#include "tbe/CAPI/Compiler.h"

#include "gmock/gmock.h"
#include <nlohmann/json.hpp>

#include <filesystem>

using nlohmann::json;
using testing::HasSubstr;
using Answer = std::unique_ptr<TbeAnswer, decltype(&tbeAnswerDestroy)>;

static Answer own(TbeAnswer *answer) { return {answer, tbeAnswerDestroy}; }

static json valueOf(TbeAnswer *given) {
  Answer answer = own(given);
  const char *text = tbeAnswerJson(given);
  return text ? json::parse(text) : json(tbeAnswerMessage(given, 0)->formatted);
}

static std::string errorOf(TbeAnswer *given) {
  Answer answer = own(given);
  return tbeAnswerJson(given) ? "no error" : tbeAnswerMessage(given, 0)->text;
}

namespace {
struct CompilerCApi : testing::Test {
  void SetUp() override {
    ASSERT_EQ(valueOf(tbeGraphLoad(TBE_EXAMPLES "/tiny.mlir", nullptr, &graph)),
              json::object());
  }
  void TearDown() override { tbeGraphDestroy(graph); }

  TbeGraph *graph = nullptr;
};
} // namespace

TEST_F(CompilerCApi, GivesFormats) {
  json conv = valueOf(tbeGraphInferFormats(graph, nullptr)).at(2);
  EXPECT_EQ(conv["node"], "conv");
  EXPECT_EQ(conv["inputs"][1]["storage_format"], "FRACTAL_Z");
  EXPECT_EQ(conv["outputs"][0]["storage_shape"], json({1, 2, 8, 8, 16}));
}

TEST_F(CompilerCApi, JudgesFusions) {
  const char *legal[] = {"conv", "relu", nullptr};
  EXPECT_EQ(valueOf(tbeGraphCheckFusion(graph, legal, nullptr))["legal"], true);
  const char *illegal[] = {"relu", "pool", nullptr};
  json verdict = valueOf(tbeGraphCheckFusion(graph, illegal, nullptr));
  EXPECT_EQ(verdict["legal"], false);
  EXPECT_EQ(verdict["broken"][0]["rule"], "pattern");
}

TEST_F(CompilerCApi, CompilesWhatItPlans) {
  const char *options[] = {"soc-version=Ascend910B2", nullptr};
  std::filesystem::path folder = testing::TempDir() + "tbe-c-api";
  json planned = valueOf(tbeGraphPlan(graph, options));
  EXPECT_EQ(planned["soc_version"], "Ascend910B2");
  EXPECT_EQ(valueOf(tbeGraphCompile(graph, folder.c_str(), options)), planned);
  EXPECT_TRUE(exists(folder / "model.o"));
  remove_all(folder);
}

TEST_F(CompilerCApi, TakesAtcFlags) {
  TbeGraph *cut = nullptr;
  EXPECT_THAT(errorOf(tbeGraphLoadCut(TBE_MODEL, "x:-1,4,8", "absent:0", &cut)),
              HasSubstr("neither node:port nor"));
  ASSERT_EQ(valueOf(tbeGraphLoad(TBE_MODEL, "x:-1,4,8", &cut)), json::object());
  const char *options[] = {"framework=5", "log=error",
                           "precision_mode_v2=origin", "dynamic_batch_size=1,2",
                           nullptr};
  EXPECT_EQ(valueOf(tbeGraphPlan(cut, options))["entries"].size(), 2U);
  const char *late[] = {"out_nodes=y", nullptr};
  EXPECT_THAT(errorOf(tbeGraphPlan(cut, late)), HasSubstr("tbeGraphLoadCut"));
  tbeGraphDestroy(cut);
}

TEST_F(CompilerCApi, MistakesAreErrors) {
  const char *options[] = {"precision-mode=exact", nullptr};
  EXPECT_THAT(errorOf(tbeGraphPlan(graph, options)), HasSubstr("use one of"));
  EXPECT_THAT(errorOf(tbeGraphPlan(nullptr, nullptr)), HasSubstr("null"));
  EXPECT_THAT(errorOf(tbeGraphCompile(graph, nullptr, nullptr)),
              HasSubstr("null"));
  EXPECT_THAT(errorOf(tbeGraphCheckFusion(graph, nullptr, nullptr)),
              HasSubstr("name the nodes"));
}

TEST_F(CompilerCApi, MessagesHaveTheirPlace) {
  std::string_view text = "\n  tbe.nothing";
  TbeGraph *bad = graph;
  Answer answer =
      own(tbeGraphParse(text.data(), text.size(), "m.mlir", nullptr, &bad));
  EXPECT_EQ(bad, nullptr);
  EXPECT_EQ(tbeAnswerJson(answer.get()), nullptr);
  const TbeMessage *message = tbeAnswerMessage(answer.get(), 0);
  EXPECT_EQ(message->severity, TbeSeverityError);
  EXPECT_STREQ(message->file, "m.mlir");
  EXPECT_EQ(message->line, 2U);
  EXPECT_THAT(message->formatted, testing::StartsWith("m.mlir:2:3: error: "));
  EXPECT_EQ(tbeAnswerMessage(answer.get(), 1), nullptr);
}
