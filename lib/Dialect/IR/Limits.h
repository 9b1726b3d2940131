// The largest models that the compiler takes. See docs/limits.md.

#ifndef TBE_LIB_DIALECT_IR_LIMITS_H
#define TBE_LIB_DIALECT_IR_LIMITS_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace tbe {

/// More than any chip's memory, and small enough that sums cannot overflow.
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 37;

/// Of a graph, once its functions are inlined.
inline constexpr int64_t kMaxNodes = 1'000'000;

/// Of JSON, protobuf text and ONNX functions.
inline constexpr int kMaxNesting = 64;

/// Of MLIR text, whose parser and printer recurse.
inline constexpr int kMaxMlirNesting = 256;

/// The offset at which MLIR `text` passes that limit, if it does. An alias
/// counts as what it stands for.
std::optional<size_t> findExcessNesting(llvm::StringRef text);

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_LIMITS_H
