#include "Parallel.h"

#include "ThreadPool.h"

#include "absl/strings/numbers.h"

#include <algorithm>
#include <cstdlib>
#include <sched.h>

/// Copying this takes about as long as waking a thread.
static constexpr int64_t kSmallestPart = 128 << 10;
/// A part starts with nothing prefetched, so a large job takes larger ones.
static constexpr int64_t kLargestPart = 512 << 10, kEnoughParts = 32;

int64_t tbe::threadCount() {
  const char *setting = std::getenv("TBE_NUM_THREADS");
  if (int32_t count = 0;
      setting && absl::SimpleAtoi(setting, &count) && count > 0)
    return count;
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

void tbe::onThreads(int64_t most, const std::function<void()> &work) {
  detail::ThreadPool::get().share(
      most > 1 ? std::min(threadCount(), most) - 1 : 0, work);
}

void tbe::parallelFor(int64_t count, int64_t bytes,
                      const std::function<void(int64_t, int64_t)> &body) {
  int64_t partBytes =
      std::clamp(bytes / kEnoughParts, kSmallestPart, kLargestPart);
  int64_t parts = std::min(count, bytes / partBytes);
  if (parts <= 1) {
    body(0, count);
    return;
  }
  int64_t step = (count + parts - 1) / parts;
  std::atomic<int64_t> next = 0;
  onThreads(parts, [&] {
    for (int64_t at = next.fetch_add(step); at < count;
         at = next.fetch_add(step))
      body(at, std::min(at + step, count));
  });
}
