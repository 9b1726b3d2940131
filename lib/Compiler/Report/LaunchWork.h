// What the launches of a function have to do, at the upper bounds of its
// inputs, or at a typical size where there is none.

#ifndef TBE_LIB_COMPILER_REPORT_LAUNCHWORK_H
#define TBE_LIB_COMPILER_REPORT_LAUNCHWORK_H

#include "tbe/Dialect/IR/TbeOps.h"
#include "tbe/Target/Work.h"

namespace tbe {

struct SizedTensor : LaunchTensor {
  KernelOutline::Tensor stored;
  int64_t bytes;
};

struct SizedLaunch {
  /// What it reads and writes in DDR, each operand once.
  int64_t ddrBytes() const;
  /// It is no group.
  KernelOutline outline(const Chip &chip) const;

  mutable LaunchOp op;
  llvm::SmallVector<SizedTensor, 3> inputs;
  llvm::SmallVector<SizedTensor, 1> outputs;
  /// Of a group, and those again for each part that it works in.
  std::vector<SizedLaunch> members, slices;
};

class LaunchSizer {
public:
  /// Follows the host's arithmetic on the dims of `function`.
  explicit LaunchSizer(mlir::Operation *function);

  SizedLaunch operator()(LaunchOp launch) const;

private:
  SizedTensor size(const LaunchTensor &tensor, mlir::ValueRange &dims) const;

  llvm::DenseMap<mlir::Value, int64_t> known;
};

/// The same with float16 for float32.
KernelOutline narrowed(KernelOutline kernel);

/// Both are of the kernel that `members` make, which moves `ddrBytes`.
Work workOfGroup(llvm::ArrayRef<KernelOutline> members, double ddrBytes,
                 const Chip &chip);
double timeOfGroup(llvm::ArrayRef<KernelOutline> members, double ddrBytes,
                   const TimeModel &times);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_LAUNCHWORK_H
