#include "Concurrency.h"

#include "Layout/Parallel.h"

#include "llvm/Support/ThreadPool.h"

using namespace mlir;
using namespace tbe;

namespace {
struct CallingThread : llvm::ThreadPoolInterface {
  void asyncEnqueue(llvm::unique_function<void()> task,
                    llvm::ThreadPoolTaskGroup *) override {
    task();
  }
  void wait() override {}
  void wait(llvm::ThreadPoolTaskGroup &) override {}
  unsigned getMaxConcurrency() const override { return 1; }
};

/// The steps from `first` up to `end`, which may all be under way at once.
class Batch {
public:
  Batch(const Steps &steps, size_t first, size_t end)
      : steps(steps), first(first), outcomes(end - first) {}

  LogicalResult run(MLIRContext *context);

private:
  struct Outcome {
    bool succeeded = false;
    std::vector<Diagnostic> diagnostics;
  };

  void work();
  void finishInOrder(Outcome &done);

  /// What this thread is working on.
  static thread_local std::pair<const Batch *, Outcome *> current;

  const Steps &steps;
  size_t first;
  std::vector<Outcome> outcomes;
  std::atomic<size_t> started = 0;
  std::mutex mutex;
  size_t finished = 0;
  bool isFinishing = false;
};

thread_local std::pair<const Batch *, Batch::Outcome *> Batch::current;
} // namespace

void tbe::allowThreads(MLIRContext &context) {
  static CallingThread pool;
  if (threadCount() > 1)
    context.setThreadPool(pool);
}

Silence::Silence(MLIRContext *context)
    : ScopedDiagnosticHandler(
          context, [owner = std::this_thread::get_id()](Diagnostic &) {
            return success(std::this_thread::get_id() == owner);
          }) {}

/// No thread waits for its turn: the one that is at it takes on the others'.
void Batch::finishInOrder(Outcome &done) {
  std::unique_lock lock(mutex);
  done.succeeded = true;
  if (!steps.finish || std::exchange(isFinishing, true))
    return;
  for (; finished < outcomes.size() && outcomes[finished].succeeded;
       ++finished) {
    lock.unlock();
    steps.finish(first + finished);
    lock.lock();
  }
  isFinishing = false;
}

void Batch::work() {
  for (size_t index = started++; index < outcomes.size(); index = started++) {
    auto outer = std::exchange(current, {this, &outcomes[index]});
    LogicalResult result = steps.run(first + index);
    current = outer;
    if (succeeded(result))
      finishInOrder(outcomes[index]);
    else
      started = outcomes.size();
  }
}

LogicalResult Batch::run(MLIRContext *context) {
  {
    ScopedDiagnosticHandler keep(context, [&](Diagnostic &diagnostic) {
      if (current.first == this)
        current.second->diagnostics.push_back(std::move(diagnostic));
      return success(current.first == this);
    });
    onThreads(std::ssize(outcomes), [&] { work(); });
  }
  for (Outcome &outcome : outcomes) {
    for (Diagnostic &diagnostic : outcome.diagnostics)
      context->getDiagEngine().emit(std::move(diagnostic));
    if (!outcome.succeeded)
      return failure();
  }
  return success();
}

LogicalResult tbe::runConcurrently(MLIRContext *context, const Steps &steps) {
  // Bounds the memory. A larger tensor goes alone, and its kernels have the
  // threads.
  constexpr int64_t kMostBytes = 64 << 20;
  auto bytesOf = [&](size_t step) {
    return steps.bytes ? steps.bytes(step) : 0;
  };
  for (size_t first = 0, end = 0; first < steps.count; first = end) {
    int64_t room = kMostBytes - bytesOf(end++);
    while (context->isMultithreadingEnabled() && end < steps.count &&
           bytesOf(end) <= room)
      room -= bytesOf(end++);
    if (failed(Batch(steps, first, end).run(context)))
      return failure();
  }
  return success();
}

std::future<void> tbe::runInBackground(MLIRContext *context,
                                       llvm::unique_function<void()> work) {
  // The second policy is also for when no thread can be started.
  std::launch policy = context->isMultithreadingEnabled()
                           ? std::launch::async | std::launch::deferred
                           : std::launch::deferred;
  auto shared = std::make_shared<decltype(work)>(std::move(work));
  return std::async(policy, [shared] { (*shared)(); });
}
