// For each kind of aclnn function: its refusals, and its operator's arguments.

#ifndef TBE_LIB_HOSTDEVICE_ACLNN_OPERATORS_H
#define TBE_LIB_HOSTDEVICE_ACLNN_OPERATORS_H

#include "Lowering.h"

namespace tbe::acl {

using Lower = absl::Status (*)(Lowering &);

absl::Status lowerActivation(Lowering &call);
absl::Status lowerAddNorm(Lowering &call);
absl::Status lowerAlongAxis(Lowering &call);
absl::Status lowerArithmetic(Lowering &call);
absl::Status lowerAttention(Lowering &call);
absl::Status lowerByInts(Lowering &call);
absl::Status lowerCast(Lowering &call);
absl::Status lowerCat(Lowering &call);
absl::Status lowerConvolution(Lowering &call);
absl::Status lowerCopy(Lowering &call);
absl::Status lowerElementwise(Lowering &call);
absl::Status lowerIndexing(Lowering &call);
absl::Status lowerLayerNorm(Lowering &call);
absl::Status lowerPad(Lowering &call);
absl::Status lowerPool(Lowering &call);
absl::Status lowerProduct(Lowering &call);
absl::Status lowerRange(Lowering &call);
absl::Status lowerReduction(Lowering &call);
absl::Status lowerResize(Lowering &call);
absl::Status lowerRmsNorm(Lowering &call);
absl::Status lowerRotary(Lowering &call);
absl::Status lowerSlice(Lowering &call);
absl::Status lowerSwiGlu(Lowering &call);
absl::Status lowerTopK(Lowering &call);
absl::Status lowerUpdate(Lowering &call);
absl::Status lowerWeightQuant(Lowering &call);

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_ACLNN_OPERATORS_H
