// What Windows' editors and shells put at the start of a text file.

#ifndef TBE_LIB_TRANSLATE_BYTEORDERMARK_H
#define TBE_LIB_TRANSLATE_BYTEORDERMARK_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/ConvertUTF.h"

namespace tbe {

inline constexpr llvm::StringRef kUtf8Mark = "\xEF\xBB\xBF";

inline bool isUtf16(llvm::StringRef text) {
  return llvm::hasUTF16ByteOrderMark({text.data(), text.size()});
}

/// Drops UTF-8's mark, and refuses UTF-16's.
inline mlir::LogicalResult skipByteOrderMark(llvm::StringRef &text,
                                             mlir::Location file) {
  if (isUtf16(text))
    return mlir::emitError(file, "this file is in UTF-16; save it as UTF-8");
  text.consume_front(kUtf8Mark);
  return mlir::success();
}

} // namespace tbe

#endif // TBE_LIB_TRANSLATE_BYTEORDERMARK_H
