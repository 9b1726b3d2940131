// How the libraries that use no LLVM report and pass on errors.

#ifndef TBE_LAYOUT_STATUS_H
#define TBE_LAYOUT_STATUS_H

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#include <sstream>

namespace tbe {

/// An InvalidArgument status whose message is `parts`, streamed in order.
template <typename... Parts>
[[gnu::cold]] absl::Status invalid(const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  return absl::InvalidArgumentError(message.str());
}

} // namespace tbe

#define TBE_RETURN_IF_ERROR(expression)                                        \
  do {                                                                         \
    if (absl::Status tbeStatus = (expression); !tbeStatus.ok())                \
      return tbeStatus;                                                        \
  } while (false)

#define TBE_PASTE_IMPL(a, b) a##b
#define TBE_PASTE(a, b) TBE_PASTE_IMPL(a, b)
#define TBE_ASSIGN_OR_RETURN(declaration, expression)                          \
  auto TBE_PASTE(tbeResult, __LINE__) = (expression);                          \
  if (!TBE_PASTE(tbeResult, __LINE__).ok())                                    \
    return TBE_PASTE(tbeResult, __LINE__).status();                            \
  declaration = *std::move(TBE_PASTE(tbeResult, __LINE__))

#endif // TBE_LAYOUT_STATUS_H
