#include "Layout/Parallel.h"
#include "RandomLayouts.h"
#include "ThreadLimit.h"
#include "tbe/Kernels/Kernel.h"
#include "tbe/Layout/Pack.h"

#include "gmock/gmock.h"

#include <atomic>
#include <latch>
#include <mutex>
#include <set>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace tbe;
using enum Format;
using Bytes = std::vector<std::byte>;
using Ints = std::vector<int64_t>;

static constexpr int64_t kMuchWork = int64_t{1} << 40;

/// Hangs unless three parts run at the same time.
static size_t countThreeThreads() {
  ThreadLimit limit(3);
  std::mutex mutex;
  std::set<std::thread::id> threads;
  std::latch allStarted(3);
  parallelFor(3, kMuchWork, [&](int64_t, int64_t) {
    allStarted.arrive_and_wait();
    std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
  });
  return threads.size();
}

TEST(ParallelFor, UsesAsManyThreadsAsAskedAlsoAfterAFork) {
  EXPECT_EQ(countThreeThreads(), 3U);
  pid_t child = fork();
  if (child == 0)
    _exit(static_cast<int>(countThreeThreads()));
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 3);
}

TEST(ParallelFor, ServesSeveralCallersAtOnce) {
  ThreadLimit limit(3);
  std::atomic<int64_t> sum = 0;
  auto call = [&] {
    for (int round = 0; round < 200; ++round)
      parallelFor(10, kMuchWork,
                  [&](int64_t begin, int64_t end) { sum += end - begin; });
  };
  std::thread other(call);
  call();
  other.join();
  EXPECT_EQ(sum, 4000);
}

TEST(ParallelFor, VisitsEachIndexOnceAlsoWhenNested) {
  ThreadLimit limit(4);
  std::vector<int> visits(size_t{37} * 41);
  parallelFor(37, kMuchWork, [&](int64_t top, int64_t bottom) {
    for (int64_t row = top; row < bottom; ++row)
      parallelFor(41, 3 << 20, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i)
          ++visits[row * 41 + i];
      });
  });
  EXPECT_THAT(visits, testing::Each(1));
}

TEST(ParallelFor, PassesOnAnException) {
  ThreadLimit limit(4);
  EXPECT_THROW(parallelFor(100, kMuchWork,
                           [](int64_t, int64_t) { throw std::bad_alloc(); }),
               std::bad_alloc);
}

/// In float32, whose low bits show any change in the order of a sum.
static OperandInfo tensor(const Shape &shape, Format storage) {
  Layout layout{storage == FRACTAL_NZ || storage == ND ? ND : NCHW, storage};
  if (takesC0(storage))
    layout.c0 = 16;
  return {DataType::Float32, layout, shape, *storageShape(layout, shape)};
}

static Bytes runOnRandomData(const KernelCall &call, int threads) {
  ThreadLimit limit(threads);
  Random random(1);
  std::vector<Bytes> inputs;
  KernelBuffers buffers;
  for (const std::optional<OperandInfo> &info : call.inputs) {
    std::vector<float> values(numElements(info->shape));
    for (float &value : values)
      value = static_cast<float>(random.between(-9999, 9999)) / 7777;
    std::byte *stored = inputs.emplace_back(info->bytes()).data();
    EXPECT_TRUE(pack(info->layout, info->shape, info->dtype,
                     reinterpret_cast<std::byte *>(values.data()), stored)
                    .ok());
    buffers.inputs.push_back(stored);
  }
  Bytes output(call.outputs[0].bytes());
  buffers.outputs = {output.data()};
  absl::StatusOr<Kernel> kernel = buildKernel(call);
  absl::Status status = kernel.ok() ? (*kernel)(buffers) : kernel.status();
  EXPECT_TRUE(status.ok()) << status;
  return output;
}

TEST(Threads, DoNotChangeABitOfAKernelsResult) {
  OperandInfo image = tensor({2, 70, 45, 45}, NC1HWC0);
  const KernelCall calls[] = {
      {"Conv2D",
       {image, tensor({70, 70, 3, 3}, FRACTAL_Z), tensor({70}, ND)},
       {image},
       {{"strides", Ints{1, 1, 1, 1}},
        {"pads", Ints{1, 1, 1, 1}},
        {"data_format", "NCHW"}}},
      {"MatMulV2",
       {tensor({300, 700}, FRACTAL_NZ), tensor({700, 600}, FRACTAL_NZ)},
       {tensor({300, 600}, FRACTAL_NZ)}},
      // A library would split this long sum between its threads.
      {"MatMulV2",
       {tensor({3, 50000}, ND), tensor({50000, 5}, ND)},
       {tensor({3, 5}, ND)}},
      {"Add", {image, tensor({1, 70, 1, 1}, NC1HWC0)}, {image}},
      {"MaxPoolV3",
       {image},
       {tensor({2, 70, 43, 43}, NC1HWC0)},
       {{"ksize", Ints{1, 1, 3, 3}}, {"strides", Ints{1, 1, 1, 1}}}}};
  for (const KernelCall &call : calls) {
    Bytes alone = runOnRandomData(call, 1);
    for (int threads : {2, 7})
      EXPECT_TRUE(runOnRandomData(call, threads) == alone)
          << call.type << " on " << threads << " threads";
  }
}
