// Fails a run whose input float16 would flush. See docs/precision.md.

#ifndef TBE_LIB_RUNTIME_UNDERFLOWCHECK_H
#define TBE_LIB_RUNTIME_UNDERFLOWCHECK_H

#include "Context.h"
#include "tbe/Runtime/Tensor.h"

namespace tbe::runtime {

/// Reads each input that the model lists up to its first ordinary element,
/// which is mostly the very first. Those on the device must be ready.
absl::Status checkUnderflow(const Context &context,
                            absl::Span<const Tensor> inputs);

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_UNDERFLOWCHECK_H
