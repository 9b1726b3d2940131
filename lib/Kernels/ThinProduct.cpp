#include "ThinProduct.h"

#include "Operands.h"

#include <numeric>

using namespace tbe;
using namespace tbe::kernels;

static constexpr int64_t kLanes = 16;
using Lanes = float
    __attribute__((vector_size(kLanes * sizeof(float)), aligned(4), may_alias));

bool kernels::isThin(const Gemm &gemm, const OperandInfo &b) {
  return gemm.m <= 4 && !gemm.transposeA && gemm.n * gemm.k >= 1 << 16 &&
         gemm.n % kLanes == 0 && gemm.k % kLanes == 0 && b.shape.size() == 2 &&
         isFloat(b.dtype) && bitWidth(b.dtype) <= 32 &&
         b.layout.c0.value_or(kLanes) == kLanes;
}

namespace {
/// Row-major or in tiles, a matrix is panels of some columns, one after
/// another.
struct Panels {
  /// `count` elements from that row and column on, as floats.
  const float *read(int64_t row, int64_t column, int64_t count) const {
    const std::byte *source =
        data + ((column / width * rows + row) * width + column % width) *
                   byteWidth(dtype);
    if (dtype == DataType::Float32)
      return reinterpret_cast<const float *>(source);
    castElements(dtype, source, DataType::Float32, widened.data(), count);
    return widened.data();
  }

  const std::byte *data;
  DataType dtype;
  int64_t rows, width;
  Scratch<float> widened;
};
} // namespace

static Lanes &lanesAt(float *at) { return *reinterpret_cast<Lanes *>(at); }

static const Lanes &lanesAt(const float *at) {
  return *reinterpret_cast<const Lanes *>(at);
}

/// Columns `first` to `last` of y, which are those of `b`.
static void sumRows(const Gemm &g, const float *a, const Panels &b,
                    int64_t first, int64_t last, float *y) {
  for (int64_t row = 0; row < g.m; ++row)
    std::fill(y + row * g.n + first, y + row * g.n + last, 0);
  if (b.width != kLanes) {
    for (int64_t inner = 0; inner < g.k; ++inner) {
      const float *line = b.read(inner, first, last - first);
      for (int64_t row = 0; row < g.m; ++row)
        for (int64_t i = first; i < last; i += kLanes)
          lanesAt(y + row * g.n + i) +=
              a[row * g.k + inner] * lanesAt(line + i - first);
    }
    return;
  }
  for (int64_t column = first; column < last; column += kLanes) {
    const float *panel = b.read(0, column, g.k * kLanes);
    for (int64_t row = 0; row < g.m; ++row) {
      Lanes sums = {};
      for (int64_t inner = 0; inner < g.k; ++inner)
        sums += a[row * g.k + inner] * lanesAt(panel + inner * kLanes);
      lanesAt(y + row * g.n + column) = sums;
    }
  }
}

/// Columns `first` to `last` of y, which are rows of `b`.
static void dotRows(const Gemm &g, const float *a, const Panels &b,
                    int64_t first, int64_t last, float *y) {
  int64_t count = last - first, run = b.width == kLanes ? count : 1;
  std::vector<float> sums(g.m * count * kLanes);
  for (int64_t top = 0; top < count; top += run)
    for (int64_t left = 0; left < g.k; left += b.width) {
      const float *block = b.read(first + top, left, run * b.width);
      for (int64_t row = 0; row < g.m; ++row)
        for (int64_t i = 0; i < run; ++i) {
          Lanes sum = {};
          for (int64_t inner = 0; inner < b.width; inner += kLanes)
            sum += lanesAt(a + row * g.k + left + inner) *
                   lanesAt(block + i * b.width + inner);
          lanesAt(&sums[(row * count + top + i) * kLanes]) += sum;
        }
    }
  for (int64_t i = 0; i < g.m * count; ++i)
    y[i / count * g.n + first + i % count] = std::accumulate(
        sums.data() + i * kLanes, sums.data() + (i + 1) * kLanes, 0.0F);
}

void kernels::multiplyThin(const Gemm &gemm, const float *a,
                           const OperandInfo &b, const std::byte *stored,
                           float *y) {
  constexpr int64_t kBand = 512;
  int64_t tiles = gemm.n / kLanes,
          bands = (gemm.n + 2 * kBand - 1) / (2 * kBand) * 2;
  parallelFor(bands, gemm.cost(), [&](int64_t begin, int64_t end) {
    Panels panels{stored, b.dtype, b.shape[0],
                  isOriginFormat(b.layout.storage) ? b.shape[1] : kLanes,
                  Scratch<float>(std::max(kBand, gemm.k) * kLanes)};
    for (int64_t band = begin; band < end; ++band)
      (gemm.transposeB ? dotRows : sumRows)(
          gemm, a, panels, tiles * band / bands * kLanes,
          tiles * (band + 1) / bands * kLanes, y);
  });
}
