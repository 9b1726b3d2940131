// Splits a memory-bound loop between threads.

#ifndef TBE_LIB_LAYOUT_PARALLEL_H
#define TBE_LIB_LAYOUT_PARALLEL_H

#include "absl/functional/function_ref.h"

#include <algorithm>
#include <thread>
#include <vector>

namespace tbe::detail {

/// Calls `body(begin, end)` on parts of [0, count), which together move
/// `bytes`.
inline void parallelFor(int64_t count, int64_t bytes,
                        absl::FunctionRef<void(int64_t, int64_t)> body) {
  // Starting a thread costs about as much as copying this.
  constexpr int64_t kBytesPerThread = 1 << 20;
  static const int64_t cores = std::thread::hardware_concurrency();
  int64_t parts =
      std::max<int64_t>(1, std::min({cores, count, bytes / kBytesPerThread}));
  std::vector<std::jthread> threads;
  for (int64_t part = 1; part < parts; ++part)
    threads.emplace_back(body, count * part / parts,
                         count * (part + 1) / parts);
  body(0, count / parts);
}

} // namespace tbe::detail

#endif // TBE_LIB_LAYOUT_PARALLEL_H
