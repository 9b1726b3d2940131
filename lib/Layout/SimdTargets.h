// The instruction sets that Highway compiles for, and the choice among them.
// Include this first.

#ifndef TBE_LIB_LAYOUT_SIMDTARGETS_H
#define TBE_LIB_LAYOUT_SIMDTARGETS_H

// SVE's vectors cannot form arrays, and the other two gain nothing here.
#define HWY_DISABLED_TARGETS                                                   \
  (HWY_AVX3_DL | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

#include "hwy/targets.h"

#include <type_traits>

namespace tbe::detail {

/// Those that the CPU has, as Highway's bits. Highway's own dispatch needs its
/// library, which times the clock for 5 ms whenever a program starts.
inline int64_t findSimdTargets() {
  int64_t targets = HWY_STATIC_TARGET;
#if HWY_ARCH_X86_64
  __builtin_cpu_init();
  targets |= (__builtin_cpu_supports("ssse3") ? HWY_SSSE3 : 0) |
             (__builtin_cpu_supports("x86-64-v3") ? HWY_AVX2 : 0) |
             (__builtin_cpu_supports("x86-64-v4") ? HWY_AVX3 : 0);
#endif
  return targets & HWY_TARGETS;
}

/// Tests narrow them.
inline int64_t simdTargets = findSimdTargets();

template <typename Function>
Function *chooseForCpu(Function *baseline,
                       std::type_identity_t<Function> *ssse3,
                       std::type_identity_t<Function> *avx2,
                       std::type_identity_t<Function> *avx3) {
  return avx3 && (simdTargets & HWY_AVX3)     ? avx3
         : avx2 && (simdTargets & HWY_AVX2)   ? avx2
         : ssse3 && (simdTargets & HWY_SSSE3) ? ssse3
                                              : baseline;
}

} // namespace tbe::detail

/// The best version of a function in HWY_NAMESPACE.
#define TBE_FOR_CPU(name)                                                      \
  ::tbe::detail::chooseForCpu(&HWY_STATIC_DISPATCH(name),                      \
                              HWY_CHOOSE_SSSE3(name), HWY_CHOOSE_AVX2(name),   \
                              HWY_CHOOSE_AVX3(name))

#endif // TBE_LIB_LAYOUT_SIMDTARGETS_H
