// Shares a loop between threads.

#ifndef TBE_LIB_LAYOUT_PARALLEL_H
#define TBE_LIB_LAYOUT_PARALLEL_H

#include <cstdint>
#include <functional>

namespace tbe {

/// TBE_NUM_THREADS if that is a positive number, or else how many CPUs the
/// process may use.
int64_t threadCount();

/// Calls `work` on up to `most` threads at once, this one among them. Loops
/// inside it get no further threads, unless `most` is 1.
void onThreads(int64_t most, const std::function<void()> &work);

/// Calls `body(begin, end)` on parts of [0, count), which together take as long
/// as copying `bytes`. The parts do not depend on the number of threads.
void parallelFor(int64_t count, int64_t bytes,
                 const std::function<void(int64_t, int64_t)> &body);

} // namespace tbe

#endif // TBE_LIB_LAYOUT_PARALLEL_H
