// The nodes that `--keep-dtype` names.

#ifndef TBE_LIB_ANALYSIS_FORMATS_KEPTNODES_H
#define TBE_LIB_ANALYSIS_FORMATS_KEPTNODES_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/GlobPattern.h"

namespace tbe {

class KeptNodes {
public:
  explicit KeptNodes(llvm::ArrayRef<std::string> entries);

  /// Whether an entry names `op`, or its `tbe.precision` is `kept`.
  bool contains(KernelOpInterface op) const;

  /// Emits an error for an entry that names no node of `function`, and none
  /// that the metadata of its location lists as folded.
  llvm::LogicalResult checkNames(mlir::func::FuncOp function) const;

  /// Sets `tbe.precision` to `kept` on the operators that are named.
  void mark(mlir::func::FuncOp function) const;

private:
  bool matches(llvm::StringRef name) const;

  llvm::ArrayRef<std::string> entries;
  llvm::StringSet<> plain;
  /// The texts that the patterns point into.
  llvm::StringSet<> escaped;
  llvm::StringMap<llvm::GlobPattern> patterns;
};

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FORMATS_KEPTNODES_H
