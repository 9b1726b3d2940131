// Lets one step of decoding, with fixed shapes, stand at any position.

#ifndef TBE_LIB_TRANSFORMS_ENTRYPOINTS_POSITIONS_H
#define TBE_LIB_TRANSFORMS_ENTRYPOINTS_POSITIONS_H

#include "Specialize.h"

namespace tbe {

/// The symbol that stands for the number of tokens before this one.
inline constexpr char kPositionSymbol[] = "tbe.position";

/// Wherever an op uses a length of the past as a number, and not as a dim, has
/// it read `position` instead. `values` gives the symbols in terms of
/// `kPositionSymbol`. The keys then keep their places in a cache of any size,
/// and the model's own masks hide the places that are not yet written.
llvm::LogicalResult readPositionAtRunTime(mlir::func::FuncOp function,
                                          const SymbolValues &values,
                                          mlir::Value position);

/// Emits an error unless `joined`, a concatenation or a pad that was placed by
/// the length of the past, is a constant whose elements are all equal.
llvm::LogicalResult checkIsUniform(mlir::Operation *joined);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_ENTRYPOINTS_POSITIONS_H
