// Whether an op will find a kernel, asked before its types are chosen.

#ifndef TBE_LIB_TRANSFORMS_RUNNABLE_H
#define TBE_LIB_TRANSFORMS_RUNNABLE_H

#include "Backend/Backends.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"

namespace tbe {

/// Whether a function is worth having in aclnn alone even at a price: a step on
/// a state is repeated, and only those calls can be captured.
bool prefersCapture(mlir::func::FuncOp function, const Target &target);

class Runnable {
public:
  /// `narrows` says that the precision mode turns float32 into float16.
  Runnable(Target target, bool narrows)
      : target(std::move(target)), narrows(narrows) {}

  bool operator()(KernelOpInterface op) const;

  /// Says which limit keeps `op` from being one launch, once for each limit.
  void explain(KernelOpInterface op);

  const Target target;

private:
  bool narrows;
  llvm::StringSet<> said;
};

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_RUNNABLE_H
