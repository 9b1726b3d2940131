// AscendCL, from whichever shared library implements it.

#ifndef TBE_RUNTIME_ACL_H
#define TBE_RUNTIME_ACL_H

#include "tbe/Layout/Status.h"

#include <cstdint>
#include <string>

namespace tbe::acl {

using Error = int;

struct Arguments;
struct Attributes;
struct Binary;
struct Context;
struct DataBuffer;
struct Function;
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

struct Library {
#define TBE_ACL_FUNCTION(result, name, ...)                                    \
  result (*name)(__VA_ARGS__) = nullptr;
#include "tbe/Runtime/AclFunctions.def"

  /// The host device's tbeHostDeviceSetChip. Null for any other library.
  Error (*setChip)(void *stream, const char *family) = nullptr;

  /// Takes the host device, or CANN's libascendcl.so or libacl_rt.so. What that
  /// lacks comes from CANN's other libraries beside it. They stay loaded until
  /// the process ends.
  static absl::StatusOr<Library> load(const std::string &path);

  /// The functions that the program itself is linked with.
  static absl::StatusOr<Library> linked();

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
};

/// The ACL error behind a status of this runtime, or kSuccess if it has none.
Error errorOf(const absl::Status &status);

} // namespace tbe::acl

#endif // TBE_RUNTIME_ACL_H
