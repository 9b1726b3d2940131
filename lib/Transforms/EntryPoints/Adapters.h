// Segments that only convert an input or an output of a program, so that its
// loops need not.

#ifndef TBE_LIB_TRANSFORMS_ENTRYPOINTS_ADAPTERS_H
#define TBE_LIB_TRANSFORMS_ENTRYPOINTS_ADAPTERS_H

#include "Analysis/Crossings.h"

namespace tbe {

/// A segment that gives its one argument, and the step that runs it.
struct Adapter {
  /// Has it check its input for underflow as its readers would have.
  void keep(const Crossings &crossings);
  void erase();

  mlir::func::FuncOp function;
  RunOp run;
};

/// Puts one between each loop and the inputs and outputs that it touches.
/// `crossings` is stale afterwards.
llvm::SmallVector<Adapter> addAdapters(mlir::func::FuncOp program,
                                       const Crossings &crossings);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_ENTRYPOINTS_ADAPTERS_H
