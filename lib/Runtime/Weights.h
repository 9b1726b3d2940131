// Takes a model's weights from their file to the device.

#ifndef TBE_LIB_RUNTIME_WEIGHTS_H
#define TBE_LIB_RUNTIME_WEIGHTS_H

#include "DeviceMemory.h"
#include "tbe/Runtime/Model.h"

namespace tbe::runtime {

/// Tells a file of the wrong size before any device memory is spent on it.
absl::Status checkWeightsSize(const TbeModel &model, const std::string &path);

/// The weights on `device`, which must be current. Sessions of one model share
/// them. Fails if the file turns out not to be this model's.
absl::StatusOr<std::shared_ptr<DeviceMemory>>
loadWeights(const TbeModel &model, const Device &device,
            const std::string &path);

/// Frees them, unless they are null or another session has them too.
absl::Status releaseWeights(std::shared_ptr<DeviceMemory> weights);

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_WEIGHTS_H
