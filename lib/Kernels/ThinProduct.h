// The product of a few rows and a large weight, as in a decoder's step.

#ifndef TBE_LIB_KERNELS_THINPRODUCT_H
#define TBE_LIB_KERNELS_THINPRODUCT_H

#include "Gemm.h"
#include "tbe/Kernels/Kernel.h"

namespace tbe::kernels {

/// Whether unpacking `b` would take much longer than `gemm`, and can be spared.
bool isThin(const Gemm &gemm, const OperandInfo &b);

/// Reads `b` once, as it is stored. The bits are the same on any number of
/// threads.
void multiplyThin(const Gemm &gemm, const float *a, const OperandInfo &b,
                  const std::byte *stored, float *y);

} // namespace tbe::kernels

#endif // TBE_LIB_KERNELS_THINPRODUCT_H
