// Cuts a graph with control flow, or with dims from data, into plain graphs.

#ifndef TBE_LIB_TRANSFORMS_ENTRYPOINTS_SEGMENTS_H
#define TBE_LIB_TRANSFORMS_ENTRYPOINTS_SEGMENTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// The steps after which an imported loop fails the run.
inline constexpr int64_t kLoopLimit = 100'000;

/// Whether the host has work to do between the operators of `graph`: an op of a
/// program, or a cast that gives a tensor's dims symbols of their own.
bool needsSegments(mlir::func::FuncOp graph);

/// Moves each run of operators into a function of its own, and leaves `graph`
/// as the program that runs those. The first value that has a symbol as a dim
/// defines it.
void splitIntoSegments(mlir::func::FuncOp graph);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_ENTRYPOINTS_SEGMENTS_H
