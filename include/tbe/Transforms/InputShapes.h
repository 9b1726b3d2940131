// Shapes that a user gives for a model's inputs.

#ifndef TBE_TRANSFORMS_INPUTSHAPES_H
#define TBE_TRANSFORMS_INPUTSHAPES_H

#include "tbe/Dialect/IR/Tensors.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include "tbe/Layout/Array.h"
#include <map>

namespace tbe {

struct InputShapes {
  /// These replace the model's own shapes. A dim of 0 or more keeps the range
  /// that the model gives it, if that is one.
  std::map<std::string, ShapeRange> byName;
  /// The data that will be run, which fixes the dims that are still open. An
  /// importer may take an input as a constant, where it needs one.
  llvm::ArrayRef<Array> data;

  /// Reads ATC's `x:1~8,3,224,-1;y:1,16`.
  static mlir::FailureOr<InputShapes> parse(llvm::StringRef text,
                                            mlir::Location loc);

  struct Input {
    std::string name;
    mlir::Type type;
    /// What the model calls each dim, if anything. Those of one name are equal.
    llvm::SmallVector<std::string> dimNames;
  };

  /// Refines the types of all inputs, and gives each `?` a symbol.
  llvm::LogicalResult apply(llvm::MutableArrayRef<Input> inputs,
                            mlir::Location loc) const;
  /// The same for the arguments of a graph.
  llvm::LogicalResult apply(mlir::func::FuncOp function) const;
};

} // namespace tbe

#endif // TBE_TRANSFORMS_INPUTSHAPES_H
