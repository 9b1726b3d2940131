// Shapes that a user gives for a model's inputs.

#ifndef TBE_DIALECT_TRANSFORMS_INPUTSHAPES_H
#define TBE_DIALECT_TRANSFORMS_INPUTSHAPES_H

#include "tbe/Dialect/IR/Tensors.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace tbe {

struct InputShapes {
  /// These replace the model's own shapes. An unknown dim keeps the model's.
  std::map<std::string, Shape> byName;
  /// The shapes of the data that will be run, which fill what is still unknown.
  std::vector<Shape> ofData;

  /// Reads ATC's `x:1,3,224,224;y:1,16`.
  static mlir::FailureOr<InputShapes> parse(llvm::StringRef text,
                                            mlir::Location loc);

  /// Refines the types of all inputs, which have these names.
  llvm::LogicalResult apply(llvm::ArrayRef<std::string> names,
                            llvm::MutableArrayRef<mlir::Type> types,
                            mlir::Location loc) const;

  /// The same for the arguments of a graph.
  llvm::LogicalResult apply(mlir::func::FuncOp function) const;
};

} // namespace tbe

#endif // TBE_DIALECT_TRANSFORMS_INPUTSHAPES_H
