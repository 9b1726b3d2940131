#include "tbe/Layout/Parallel.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <sched.h>
#include <utility>
#include <vector>

/// Starting a thread costs about as much as copying this.
static constexpr int64_t kBytesPerPart = 256 << 10;

/// Set while this thread shares a loop, whose inner loops it then runs alone.
static thread_local bool isSharing = false;

int64_t tbe::threadCount() {
  const char *setting = std::getenv("TBE_NUM_THREADS");
  if (int32_t count = 0;
      setting && absl::SimpleAtoi(setting, &count) && count > 0)
    return count;
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

// No thread outlives the call, so a process may fork, or unload the library.
void tbe::parallelFor(int64_t count, int64_t bytes,
                      const std::function<void(int64_t, int64_t)> &body) {
  int64_t parts = std::min(count, bytes / kBytesPerPart);
  if (parts <= 1) {
    body(0, count);
    return;
  }
  int64_t step = (count + parts - 1) / parts;
  std::atomic<int64_t> next = 0;
  int64_t threads = isSharing ? 1 : std::min(threadCount(), parts);
  auto work = [&] {
    absl::Cleanup restore = [was = std::exchange(isSharing, true)] {
      isSharing = was;
    };
    for (int64_t at = next.fetch_add(step); at < count;
         at = next.fetch_add(step))
      body(at, std::min(at + step, count));
  };
  std::vector<std::future<void>> helpers(threads - 1);
  for (std::future<void> &helper : helpers)
    helper = std::async(work);
  work();
  for (std::future<void> &helper : helpers)
    helper.get();
}
