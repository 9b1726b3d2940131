// What convolutions and matrix products share.

#ifndef TBE_LIB_KERNELS_CUBE_H
#define TBE_LIB_KERNELS_CUBE_H

#include "Gemm.h"
#include "Operands.h"

namespace tbe::kernels {

/// Two factors and room for the result, in origin order. Integers are computed
/// as unsigned, so that they wrap as the cube's do.
template <typename T>
struct Product {
  T *a, *b, *y;
};
using AnyProduct = std::variant<Product<float>, Product<double>,
                                Product<uint32_t>, Product<uint64_t>>;

/// Checks the types of the factors, which are the inputs from `first` on, and
/// the bias and offsets after them.
absl::Status checkCubeOperands(const Call &call, size_t first, ShapeRef result,
                               size_t biasAxis);

/// Unpacks the factors, runs `multiply`, adds the bias and packs the result. A
/// right factor without padding may be left for `multiply` to read.
absl::Status runCube(const Call &call, const KernelBuffers &data, size_t first,
                     size_t biasAxis,
                     const std::function<void(AnyProduct)> &multiply,
                     bool unpacksRight = true);

} // namespace tbe::kernels

#endif // TBE_LIB_KERNELS_CUBE_H
