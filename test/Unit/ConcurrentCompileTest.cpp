// Whole compiles and runs, side by side in one process.

#include "tbe/Compiler/GraphBuilder.h"
#include "tbe/Execution/CompiledModel.h"

#include "gmock/gmock.h"

#include <barrier>
#include <filesystem>
#include <thread>

using namespace tbe;

/// relu(conv(x)) with ones as the input and `weight` throughout the filter.
static void compileAndRun(int64_t channels, float weight, const char *chip) {
  GraphBuilder builder;
  mlir::Value x = builder.input("x", DataType::Float32, {1, channels, 5, 5});
  mlir::Value filter = builder.constant(
      {7, channels, 3, 3}, std::vector<float>(7 * channels * 9, weight));
  builder.output("y",
                 builder.elementwise("relu", ElementwiseKind::Relu,
                                     builder.conv("conv", x, filter, {}, {})));
  std::string folder =
      testing::TempDir() + "tbe-threads-" + std::to_string(channels);
  CompileOptions options;
  options.target.socVersion = chip;
  Result<Report> report = std::move(builder).finish()->compile(folder, options);
  ASSERT_TRUE(report) << spell(report.messages);
  EXPECT_EQ(report->socVersion, chip);

  absl::StatusOr<Session> session = CompiledModel::load(folder).value().open();
  std::filesystem::remove_all(folder);
  ASSERT_TRUE(session.ok()) << session.status();
  Tensor ones = TensorBuilder()
                    .shape({1, channels, 5, 5})
                    .copy<float>(std::vector<float>(channels * 25, 1))
                    .value();
  Tensor y = session->run({ones}).value()[0];
  ASSERT_THAT(y.shape(), testing::ElementsAre(1, 7, 3, 3));
  EXPECT_THAT(absl::MakeSpan(static_cast<const float *>(y.data()), 63),
              testing::Each(weight * static_cast<float>(channels * 9)));
}

TEST(Threads, EightCompileAndRunAtOnce) {
  constexpr int kThreads = 8;
  const char *chips[] = {"Ascend310P3", "Ascend910B2", "Ascend310B4"};
  std::barrier start(kThreads);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread)
    threads.emplace_back([&, thread] {
      for (int round = 0; round < 3; ++round) {
        start.arrive_and_wait();
        compileAndRun(3 + 5 * thread, 0.25F * static_cast<float>(round + 1),
                      chips[(thread + round) % 3]);
      }
    });
}
