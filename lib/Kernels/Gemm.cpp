// The result is cut into tiles that depend on its shape alone, and one thread
// computes each. oneDNN's own threads would split the sums by their number.

#include "Gemm.h"

#include "Layout/Parallel.h"

#include "oneapi/dnnl/dnnl.hpp"

#include <algorithm>

// Clang does not find the header of the OpenMP runtime that oneDNN uses.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" int omp_get_max_threads();
extern "C" void omp_set_num_threads(int);
// NOLINTEND(readability-identifier-naming)

using namespace tbe;
using namespace tbe::kernels;

static constexpr int64_t kTileRows = 128, kTileColumns = 512;

/// Multiplies `rows` by `columns` of the matrices that `gemm` describes.
static void multiplyTile(const Gemm &gemm, int64_t rows, int64_t columns,
                         const float *a, const float *b, float *y) {
  int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  dnnl_status_t status =
      dnnl_sgemm(gemm.transposeA ? 'T' : 'N', gemm.transposeB ? 'T' : 'N', rows,
                 columns, gemm.k, 1, a, gemm.transposeA ? gemm.m : gemm.k, b,
                 gemm.transposeB ? gemm.k : gemm.n, 0, y, gemm.resultStride);
  omp_set_num_threads(threads);
  dnnl::error::wrap_c_api(status, "could not multiply");
}

/// oneDNN has no double product, and its int8 one saturates on some CPUs.
template <typename T>
static void multiplyTile(const Gemm &gemm, int64_t rows, int64_t columns,
                         const T *a, const T *b, T *y) {
  std::vector<T> line(columns);
  for (int64_t row = 0; row < rows; ++row)
    std::fill_n(y + row * gemm.resultStride, columns, 0);
  for (int64_t inner = 0; inner < gemm.k; ++inner) {
    for (int64_t i = 0; i < columns; ++i)
      line[i] = b[gemm.transposeB ? i * gemm.k + inner : inner * gemm.n + i];
    for (int64_t row = 0; row < rows; ++row) {
      T factor =
          a[gemm.transposeA ? inner * gemm.m + row : row * gemm.k + inner];
      T *sums = y + row * gemm.resultStride;
      for (int64_t i = 0; i < columns; ++i)
        sums[i] += factor * line[i];
    }
  }
}

template <typename T>
void Gemm::operator()(const T *a, const T *b, T *y) const {
  int64_t down = (m + kTileRows - 1) / kTileRows,
          across = (n + kTileColumns - 1) / kTileColumns;
  parallelFor(down * across, cost(), [&](int64_t begin, int64_t end) {
    for (int64_t tile = begin; tile < end; ++tile) {
      int64_t i = tile % down, j = tile / down;
      int64_t top = m * i / down, left = n * j / across;
      multiplyTile(*this, m * (i + 1) / down - top, n * (j + 1) / across - left,
                   a + (transposeA ? top : top * k),
                   b + (transposeB ? left * k : left),
                   y + top * resultStride + left);
    }
  });
}

template void Gemm::operator()(const float *, const float *, float *) const;
template void Gemm::operator()(const double *, const double *, double *) const;
template void Gemm::operator()(const uint32_t *, const uint32_t *,
                               uint32_t *) const;
template void Gemm::operator()(const uint64_t *, const uint64_t *,
                               uint64_t *) const;
