// Takes a model's weights from their file to the device.

#ifndef TBE_LIB_RUNTIME_WEIGHTS_H
#define TBE_LIB_RUNTIME_WEIGHTS_H

#include "Context.h"

namespace tbe::runtime {

/// Tells a file of the wrong size before any device memory is spent on it.
absl::Status checkWeightsSize(const TbeModel &model, const std::string &path);

/// Fails if the file turns out not to be this model's.
absl::Status uploadWeights(Context &context, const std::string &path,
                           void *target);

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_WEIGHTS_H
