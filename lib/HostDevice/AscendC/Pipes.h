// What each pipe of a core knows to be finished.
//
// The model runs every call at once, in the order of the source. A device does
// not, so a call may touch only what the waits before it have made safe.

#ifndef TBE_LIB_HOSTDEVICE_ASCENDC_PIPES_H
#define TBE_LIB_HOSTDEVICE_ASCENDC_PIPES_H

#include "Instructions.h"
#include "tbe/Layout/Status.h"

#include <array>
#include <stdexcept>
#include <vector>

namespace tbe::model {

inline constexpr int64_t kBlock = 32;

/// An exception, since it has to pass through the kernel's own code.
struct Fault : std::runtime_error {
  using runtime_error::runtime_error;
};

template <typename... Parts>
[[noreturn]] void fault(const Parts &...parts) {
  throw Fault(std::string(invalid(parts...).message()));
}

/// For each pipe, the number of its last call that is known to be finished.
using Clock = std::array<uint32_t, NumPipes>;

class Pipes {
public:
  /// If `ordersVectors`, a vector call never needs a barrier.
  Pipes(int64_t bytes, bool ordersVectors)
      : blocks(bytes / kBlock), ordersVectors(ordersVectors) {}

  /// The accesses that follow are those of a new call on `pipe`.
  void issue(Pipe pipe);
  /// Of bytes of the Unified Buffer.
  void read(int64_t start, int64_t end);
  void write(int64_t start, int64_t end);

  /// What a flag that `pipe` sets now tells the pipe that waits for it.
  Clock signal(Pipe pipe) const;
  void wait(Pipe pipe, const Clock &clock);

  uint32_t now() const { return calls; }
  /// The last call on `other` that the current one is known to follow.
  uint32_t finished(Pipe other) const { return known[current][other]; }

private:
  struct Block {
    Clock written = {}, read = {};
  };

  void check(const Clock &touched, const char *doing, const char *done) const;

  std::vector<Block> blocks;
  std::array<Clock, NumPipes> known = {};
  uint32_t calls = 0;
  Pipe current = S;
  bool ordersVectors;
};

const char *nameOf(Pipe pipe);

} // namespace tbe::model

#endif // TBE_LIB_HOSTDEVICE_ASCENDC_PIPES_H
