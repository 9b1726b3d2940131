// The code that the host runs on a model's dims, before it launches anything.

#ifndef TBE_LIB_CONVERSION_HOSTCODE_H
#define TBE_LIB_CONVERSION_HOSTCODE_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"

#include <map>

namespace tbe {

/// Builds each formula once, before one op of the lowered function.
class HostCode {
public:
  explicit HostCode(mlir::Operation *before)
      : builder(before->getLoc(), before) {}

  /// Reads the symbols off `buffers`, which hold the arguments of `graph`.
  void bindInputs(mlir::func::FuncOp graph, mlir::ValueRange buffers);
  /// Checks what the shape rules in `graph` could not prove.
  void guard(mlir::func::FuncOp graph);

  /// Those of `sizes` that are not static.
  llvm::SmallVector<mlir::Value> dynamicDims(llvm::ArrayRef<Size> sizes);
  mlir::Value hostInts(llvm::ArrayRef<Size> values);
  mlir::Value add(mlir::Value offset, int64_t bytes);
  void setDims(mlir::Value output, mlir::Value tensor);

  /// Makes room for `tensor` in a bin.
  void addToBin(int64_t bin, mlir::Value tensor);
  /// Lays the bins out after the fixed bytes of `arena`.
  void placeBins(ArenaOp arena);
  mlir::Value offsetOfBin(int64_t bin) const { return binOffsets.at(bin); }

private:
  /// The message starts with `subject`, whose each `?` is one of `dims`.
  void require(const Conditions::Condition &condition, mlir::Location loc,
               llvm::StringRef subject, llvm::SmallVector<mlir::Value> dims);
  void guard(ShapeRuleOpInterface op);
  mlir::Value emit(const Size &size);
  mlir::Value emit(const Size::Atom &atom);

  mlir::ImplicitLocOpBuilder builder;
  llvm::StringMap<mlir::Value> known;
  llvm::StringSet<> required;
  /// The byte sizes of the tensors in each bin.
  std::map<int64_t, Sizes> bins;
  std::map<int64_t, mlir::Value> binOffsets;
  llvm::DenseMap<mlir::Type, Size> bytesByType;
};

} // namespace tbe

#endif // TBE_LIB_CONVERSION_HOSTCODE_H
