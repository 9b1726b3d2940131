// The epilogue of a cube operator, as the one operator that CANN has for it.

#ifndef TBE_LIB_TRANSLATE_JSON_FIXPIPE_H
#define TBE_LIB_TRANSLATE_JSON_FIXPIPE_H

#include "Attributes.h"

namespace tbe::op_json {

/// Whether `members` are a cube operator, and then only what FixPipe does.
bool fitsFixPipe(llvm::ArrayRef<LaunchOp> members);

/// Replaces all of `ops` but the first. `data` gets its absent inputs.
void mergeIntoFixPipe(llvm::SmallVectorImpl<json::Object> &ops,
                      json::Array &data);

} // namespace tbe::op_json

#endif // TBE_LIB_TRANSLATE_JSON_FIXPIPE_H
