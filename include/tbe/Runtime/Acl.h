// AscendCL, from whichever shared library implements it.

#ifndef TBE_RUNTIME_ACL_H
#define TBE_RUNTIME_ACL_H

#include "tbe/Layout/Status.h"

#include <cstdint>
#include <string>
#include <vector>

namespace tbe::acl {

using Error = int;

struct Arguments;
struct Attributes;
struct Binary;
struct Capture;
struct Context;
struct DataBuffer;
struct Executor;
struct Function;
struct NnInts;
struct NnList;
struct NnScalar;
struct NnTensor;
struct Stream;
struct TensorDesc;

struct LaunchAttribute {
  int32_t id;
  uint8_t value[16];
};

struct LaunchConfig {
  LaunchAttribute *attributes;
  size_t count;
};

inline constexpr Error kSuccess = 0;
inline constexpr Error kInvalidParameter = 100000;
inline constexpr Error kAlreadyInitialized = 100002;
inline constexpr Error kInvalidFile = 100003;
inline constexpr Error kRuntimeInvalidParameter = 107000;
inline constexpr Error kNotSupported = 207000;
inline constexpr Error kRuntimeInternalError = 507000;

/// Stands for the type and the format of an absent optional input.
inline constexpr int32_t kUndefined = -1;

inline constexpr int32_t kHostToDevice = 1;
inline constexpr int32_t kDeviceToHost = 2;
inline constexpr int32_t kDeviceToDevice = 3;

/// An operand in host memory, whose value is no part of the compiled kernel.
inline constexpr int32_t kOnHostAtRunTime = 2;

/// What aclrtKernelArgsAppend takes for one kernel.
inline constexpr size_t kMostArguments = 128;

/// The modes of aclrtSetDeviceSatMode.
inline constexpr int32_t kSaturate = 0, kInfNan = 1;
/// What aclrtGetOverflowStatus writes. Its first 32 bits are the flag.
inline constexpr size_t kOverflowStatusBytes = 64;

/// What AscendCL promises for an allocation, and asks of a slice of one.
inline constexpr int64_t kAlignment = 64;

/// The chip name that the host device gives, since it stands in for any chip.
inline constexpr char kAnyChip[] = "TbeHostDevice";

/// The mode of a capture that forbids nothing to other streams and threads.
inline constexpr int32_t kRelaxedCapture = 2;

/// The functions that come from one set of CANN's libraries.
enum class Part : uint8_t { Core, Operators, Aclnn, Capture };

struct Library {
#define TBE_ACL_FUNCTION(part, result, name, ...)                              \
  result (*name)(__VA_ARGS__) = nullptr;
#include "tbe/Runtime/AclFunctions.def"

  /// The host device's tbeHostDeviceSetChip. Null for any other library.
  Error (*setChip)(void *stream, const char *family) = nullptr;

  /// Takes the host device, or CANN's libascendcl.so or libacl_rt.so. Libraries
  /// stay loaded until the process ends.
  static absl::StatusOr<Library> load(const std::string &path);

  /// The functions that the program itself is linked with.
  static absl::StatusOr<Library> linked();

  /// Only the core is sure to be there at first. This takes the rest of `part`
  /// from CANN's other libraries, beside the first.
  absl::Status require(Part part);

  /// Null if none of the libraries so far has it.
  void *find(const char *name) const;
  /// Says that `name` is missing, and which libraries did not load.
  absl::Status lacks(std::string_view name) const;

  /// Turns what `function` returned into a status, with the library's message.
  absl::Status check(Error error, std::string_view function) const {
    return error == kSuccess ? absl::OkStatus() : explain(error, function);
  }

  /// The same for a function that fails by returning null.
  absl::Status check(const void *result, std::string_view function) const {
    return result ? absl::OkStatus() : explain(kSuccess, function);
  }

private:
  absl::Status explain(Error error, std::string_view function) const;
  /// Gives the first function of `part` that is still missing, or null.
  const char *resolve(Part part);
  bool openSibling(const char *name);

  std::string path, failures;
  std::vector<void *> handles;
};

/// The ACL error behind a status of this runtime, or kSuccess if it has none.
Error errorOf(const absl::Status &status);

} // namespace tbe::acl

#endif // TBE_RUNTIME_ACL_H
