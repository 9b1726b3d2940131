// What only a run can settle: dims from data, branches and loops. See
// docs/control-flow.md.

#ifndef TBE_LIB_TRANSLATE_ONNX_HOSTSTEPS_H
#define TBE_LIB_TRANSLATE_ONNX_HOSTSTEPS_H

#include "Node.h"

namespace tbe::onnx_import {

/// How many integers one read takes, within the limit on ranks.
inline constexpr int64_t kMostDimsRead = 24;

/// A symbol for each of a few `numbers`, which the host waits for, once. One
/// that is negative, or above the bound of `most`, fails the run.
Sizes readDims(Expr numbers, const Size &most = Size::unknown());

/// Input `index` as a count, of which a negative one is 0. Unknown for the huge
/// constants that stand for no limit.
Size readCount(Node &node, size_t index);

/// 1 or 0. It is read back only if it does not follow from dims.
Size truthOf(Expr condition);

/// `x`, with a symbol in the place of each formula that has grown long.
Expr nameLongDims(Expr x);

/// The results of `arm(true)` unless `holds` is 0, and else of `arm(false)`.
llvm::SmallVector<Expr>
branch(Node &node, const Size &holds, size_t numResults,
       llvm::function_ref<llvm::SmallVector<Expr>(bool)> arm);

struct LoopStep {
  Size goesOn;
  llvm::SmallVector<Expr> carried;
  /// Those of all steps are concatenated.
  llvm::SmallVector<Expr> rows;
};
using LoopBody =
    llvm::function_ref<LoopStep(const Size &step, llvm::ArrayRef<Expr>)>;

/// The last carried values, and then the rows. `count` may be unknown. The body
/// is built again whenever a carried dim turns out to change.
llvm::SmallVector<Expr> repeat(Node &node, const Size &count,
                               const Size &goesOn, llvm::ArrayRef<Expr> inits,
                               LoopBody body);

} // namespace tbe::onnx_import

#endif // TBE_LIB_TRANSLATE_ONNX_HOSTSTEPS_H
