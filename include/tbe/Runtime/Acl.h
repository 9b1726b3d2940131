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
struct DataBuffer;
struct Function;
struct Stream;
struct TensorDesc;

inline constexpr Error kSuccess = 0;
inline constexpr Error kAlreadyInitialized = 100002;

/// Stands for the type and the format of an absent optional input.
inline constexpr int32_t kUndefined = -1;

inline constexpr int32_t kHostToDevice = 1;
inline constexpr int32_t kDeviceToHost = 2;
inline constexpr int32_t kDeviceToDevice = 3;

struct Library {
#define TBE_ACL_FUNCTION(result, name, ...)                                    \
  result (*name)(__VA_ARGS__) = nullptr;
#include "tbe/Runtime/AclFunctions.def"

  /// The library then stays loaded until the process ends.
  static absl::StatusOr<Library> load(const std::string &path);

  /// Turns what `function` returned into a status, with the library's message.
  absl::Status check(Error error, std::string_view function) const;
};

} // namespace tbe::acl

#endif // TBE_RUNTIME_ACL_H
