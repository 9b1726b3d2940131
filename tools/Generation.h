// The loop of `tbe-run --prompt --generate`.

#ifndef TBE_TOOLS_GENERATION_H
#define TBE_TOOLS_GENERATION_H

#include "tbe/Runtime/Session.h"

namespace tbe {

/// Takes the best token `count` times. Gives those, and the logits of each.
absl::StatusOr<std::vector<Array>> generate(const Session &session,
                                            const Array &prompt, int64_t count);

} // namespace tbe

#endif // TBE_TOOLS_GENERATION_H
