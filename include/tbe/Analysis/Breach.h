// The rules that a group can break. docs/fusion.md explains each.

#ifndef TBE_ANALYSIS_BREACH_H
#define TBE_ANALYSIS_BREACH_H

#include "llvm/Support/raw_ostream.h"

namespace tbe {

enum class Breach : uint8_t {
  AlreadyFused,
  Atomic,
  Cycle,
  Dtype,
  DynamicShape,
  Engine,
  Gain,
  Halo,
  L1Capacity,
  L1Gain,
  L1Overlap,
  L1Pattern,
  Layout,
  OpCompiler,
  Pattern,
  Shape,
  Size,
  Stream,
  UnifiedBuffer,
  Users,
  View,
  Window,
};

inline llvm::StringRef stringifyBreach(Breach breach) {
  static constexpr llvm::StringRef kNames[] = {
      "already-fused", "atomic",      "cycle",          "dtype",
      "dynamic-shape", "engine",      "gain",           "halo",
      "l1-capacity",   "l1-gain",     "l1-overlap",     "l1-pattern",
      "layout",        "op-compiler", "pattern",        "shape",
      "size",          "stream",      "unified-buffer", "users",
      "view",          "window"};
  return kNames[static_cast<size_t>(breach)];
}

inline llvm::raw_ostream &operator<<(llvm::raw_ostream &os, Breach breach) {
  return os << stringifyBreach(breach);
}

} // namespace tbe

#endif // TBE_ANALYSIS_BREACH_H
