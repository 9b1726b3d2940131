#include "Analysis/Concurrency.h"
#include "ThreadLimit.h"

#include "gmock/gmock.h"

#include <thread>

using namespace mlir;
using namespace tbe;
using testing::ElementsAre;

namespace {
struct Concurrency : testing::Test {
  Concurrency() {
    allowThreads(context);
    context.getDiagEngine().registerHandler(
        [&](Diagnostic &diagnostic) { heard.push_back(diagnostic.str()); });
  }

  void say(size_t number) { emitWarning(UnknownLoc::get(&context)) << number; }

  ThreadLimit threads{4};
  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::vector<std::string> heard;
};
} // namespace

TEST_F(Concurrency, StepsThatEndOutOfOrderLookLikeALoop) {
  std::promise<void> later;
  std::vector<size_t> finished;
  auto run = [&](size_t step) {
    if (step == 0)
      later.get_future().wait();
    say(step);
    if (step == 3)
      later.set_value();
    return success(step < 3);
  };
  auto finish = [&](size_t step) { finished.push_back(step); };
  EXPECT_TRUE(failed(runConcurrently(&context, {8, run, finish})));
  EXPECT_THAT(heard, ElementsAre("0", "1", "2", "3"));
  EXPECT_THAT(finished, ElementsAre(0, 1, 2));
}

TEST_F(Concurrency, LargeTensorsAreHeldOneAtATime) {
  std::vector<size_t> events;
  auto finish = [&](size_t step) { events.push_back(step); };
  auto run = [&, caller = std::this_thread::get_id()](size_t step) {
    finish(step);
    return success(std::this_thread::get_id() == caller);
  };
  auto bytes = [](size_t) { return int64_t{1} << 30; };
  EXPECT_TRUE(succeeded(runConcurrently(&context, {3, run, finish, bytes})));
  EXPECT_THAT(events, ElementsAre(0, 0, 1, 1, 2, 2));
}

TEST_F(Concurrency, SilenceSparesOtherThreads) {
  Silence silence(&context);
  say(1);
  runInBackground(&context, [&] { say(2); }).get();
  EXPECT_THAT(heard, ElementsAre("2"));
}
