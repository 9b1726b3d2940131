// The instruction sets that Highway compiles for. Include this first.

#ifndef TBE_LIB_LAYOUT_SIMDTARGETS_H
#define TBE_LIB_LAYOUT_SIMDTARGETS_H

// SVE's vectors cannot form arrays, and the other two gain nothing here.
#define HWY_DISABLED_TARGETS                                                   \
  (HWY_AVX3_DL | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

#endif // TBE_LIB_LAYOUT_SIMDTARGETS_H
