// The state of the one device that the library pretends to drive.

#ifndef TBE_LIB_HOSTDEVICE_DEVICE_H
#define TBE_LIB_HOSTDEVICE_DEVICE_H

#include "Faults.h"
#include "tbe/Kernels/Kernel.h"
#include "tbe/Target/Chip.h"

#include <atomic>
#include <fstream>
#include <memory>
#include <mutex>
#include <thread>

namespace tbe::acl {

#pragma GCC visibility push(default)
extern "C" {
#define TBE_ACL_FUNCTION(part, result, name, ...) result name(__VA_ARGS__);
#include "tbe/Runtime/AclFunctions.def"
}
#pragma GCC visibility pop

inline constexpr Error kOperatorNotFound = 100024;
inline constexpr Error kAlreadyFinalized = 100037;
inline constexpr Error kInvalidDevice = 107001;
inline constexpr Error kNoContext = 107002;
inline constexpr Error kUnalignedAddress = 107008;
inline constexpr Error kInvalidHandle = 107017;
inline constexpr Error kStreamCaptured = 107027;
inline constexpr Error kNotCapturing = 107029;
inline constexpr Error kCaptureMode = 107030;
inline constexpr Error kDefaultStreamCaptured = 107031;
inline constexpr Error kOtherThread = 107038;
inline constexpr Error kNullArgument = 161001;
inline constexpr Error kInvalidArgument = 161002;
inline constexpr Error kOutOfMemory = 207001;
inline constexpr Error kWrongChip = 361001;
inline constexpr Error kKernelFault = 507015;

/// Keeps `message` for this thread's next aclGetRecentErrMsg.
Error fail(Error error, std::string message);

template <typename... Parts>
Error fail(Error error, const Parts &...parts) {
  return fail(error, std::string(invalid(parts...).message()));
}

/// The bytes of one operand. Absent and constant inputs have none.
struct Extent {
  std::byte *data = nullptr;
  int64_t bytes = 0;
};

/// What a kernel in Ascend C was seen to do.
struct Traffic {
  int64_t bytesRead = 0, bytesWritten = 0, cores = 0;
};

/// A kernel and what it runs on.
struct Task {
  std::string name;
  Kernel kernel;
  std::vector<Extent> inputs;
  std::vector<Extent> outputs;
  /// Empty for a copy or a fill, which is no kernel.
  std::string traceLine;
  bool worksInPlace = false;
  /// These two join the line of the trace.
  std::string_view route, call;
  int64_t alignment = kAlignment;
  /// If set, the kernel fills it in for the trace.
  std::shared_ptr<Traffic> traffic;
  /// Whether its operators are traced with those of the next.
  bool joinsNext = false;
};

/// Tasks with all of their addresses and host arguments.
struct Capture {
  std::vector<Task> tasks;
  int32_t mode;
  std::thread::id thread = std::this_thread::get_id();
  /// A queued replay needs it as it needs memory.
  std::shared_ptr<std::byte> lifetime = std::make_shared<std::byte>();
  Counted counted;
};

/// The chip of the last tbeHostDeviceSetChip on this thread. An aclnn call is
/// checked before it has a stream.
std::optional<Chip> &threadChip();

struct Stream {
  struct Queued {
    Task task;
    /// These expire if the memory is freed before the task runs.
    std::vector<std::weak_ptr<std::byte>> memory;
    bool saturates = false, reportsOverflow = false;
  };
  std::vector<Queued> queue;
  /// While there is one, it takes the tasks.
  std::unique_ptr<Capture> capture;
  std::optional<Chip> chip;
  /// What a chip that saturates only on request was asked for.
  bool madeToSaturate = false, overflowSwitch = false;
  bool joinsKernels = false;
  /// Held while work that was taken off the queue runs.
  std::mutex running;
  Counted counted;
};

struct Context {};

/// Every function returns an ACL error. As with CANN, a thread needs a current
/// context to work on the device. Streams run side by side.
class Device {
public:
  static Device &get();

  Error initialize(const char *configPath);
  Error finalize();
  Error open(int32_t id);
  Error close(int32_t id);
  Error getContext(Context **context);
  Error setContext(Context *context);

  Error allocate(void **address, size_t bytes);
  Error free(void *address);
  Error copy(void *target, const void *source, size_t bytes, int32_t kind);

  /// Empty if `address` lies in none.
  Extent restOfAllocation(std::byte *address);

  Error createStream(Stream **stream);
  Error destroyStream(Stream *stream);
  /// A task that is replayed names its capture.
  Error enqueue(Stream *stream, Task task, const Capture *source = nullptr);
  Error synchronize(Stream *stream);
  /// Calls `use` with the stream, while nothing else touches it.
  Error withStream(Stream *stream, const std::function<Error(Stream &)> &use);

  Error traceTo(const char *path);

  /// For the streams that are yet to be created.
  std::atomic<int32_t> saturationMode = kInfNan;
  /// One for all streams.
  std::atomic<bool> overflowed = false;

private:
  struct Allocation {
    std::shared_ptr<std::byte> memory;
    size_t bytes;
    Counted counted;
  };

  Error checkContext() const;
  /// `joined` has the lines of the trace that wait for a later one.
  Error run(const Stream::Queued &queued, std::vector<std::string> &joined);

  /// The allocation that holds all of these bytes, or null.
  const Allocation *find(const void *address, size_t bytes) const;

  std::mutex mutex;
  bool initialized = false;
  std::vector<Counted> users;
  Context defaultContext;
  size_t allocatedBytes = 0;
  std::map<uintptr_t, Allocation> allocations;
  /// The default stream is under null, while the device is in use.
  std::map<Stream *, std::shared_ptr<Stream>> streams;
  std::ofstream trace;
};

/// An operand as AscendCL and the op-compiler JSON describe it. Neither states
/// C0, which shows only as the last storage dim.
absl::StatusOr<OperandInfo> describeOperand(std::optional<DataType> dtype,
                                            std::optional<Format> origin,
                                            const Shape &shape,
                                            std::optional<Format> storage,
                                            const Shape &storageShape);

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_DEVICE_H
