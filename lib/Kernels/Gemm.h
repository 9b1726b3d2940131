// The matrix product that convolutions and MatMul come down to.

#ifndef TBE_LIB_KERNELS_GEMM_H
#define TBE_LIB_KERNELS_GEMM_H

#include <cstdint>

namespace tbe::kernels {

struct Gemm {
  int64_t m, n, k;
  bool transposeA = false, transposeB = false;
  /// How far the rows of the result lie apart.
  int64_t resultStride = n;

  /// Overwrites `y`, with the same bits on any number of threads. Instantiated
  /// for float, double, uint32_t and uint64_t.
  template <typename T>
  void operator()(const T *a, const T *b, T *y) const;

  /// How many bytes could be copied in the time that it takes.
  int64_t cost() const { return m * n * k / 8 + 4 * (m * k + k * n + m * n); }
};

} // namespace tbe::kernels

#endif // TBE_LIB_KERNELS_GEMM_H
