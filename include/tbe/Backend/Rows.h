// The legal (dtype, layout) choices of an operator.

#ifndef TBE_BACKEND_ROWS_H
#define TBE_BACKEND_ROWS_H

#include "tbe/Dialect/IR/Tensors.h"
#include "tbe/Target/Target.h"

namespace tbe {

/// One form in which a tensor can be stored.
struct Form {
  DataType dtype;
  /// Null if row-major.
  LayoutAttr layout;
  /// For an operand the worst that it may hold, for a result the worst it will.
  Padding padding = Padding::Zero;

  /// Whether a tensor in this form can be read where `wanted` is asked for.
  bool satisfies(const Form &wanted) const {
    return dtype == wanted.dtype && layout == wanted.layout &&
           padding <= wanted.padding;
  }
  bool operator==(const Form &) const = default;
};

/// Such as "float16 NC1HWC0" or "float32 row-major".
std::string describe(const Form &form);

/// One legal way to run an operator.
struct Row {
  Engine engine = Engine::AiCore;
  /// The kernel, as its back end names it. A view has none.
  llvm::StringRef type;
  llvm::SmallVector<Form, 3> operands;
  llvm::SmallVector<Form, 1> results;
  /// Those that the device runs beside the one asked for.
  int64_t hiddenKernels = 0;
  /// A back end need not fill this in.
  llvm::StringRef backend;

  bool operator==(const Row &) const = default;
};

using Rows = llvm::SmallVector<Row, 0>;

/// The row in which `op` keeps the types and layouts that it has now, with
/// zeros as padding.
Row currentRow(mlir::Operation *op, Engine engine, llvm::StringRef type);

} // namespace tbe

#endif // TBE_BACKEND_ROWS_H
