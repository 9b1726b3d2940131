// What the names of nodes say of a model's structure.

#ifndef TBE_LIB_COMPILER_REPORT_NAMES_H
#define TBE_LIB_COMPILER_REPORT_NAMES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace tbe {

/// The modules that a node is in, outermost first. Both "/a/b.0/Add" and
/// "a.b.0.add" give "a" and "b.0".
llvm::SmallVector<llvm::StringRef, 8> scopesOf(llvm::StringRef name);

/// `scope` with a star for its index, which "layer.3" has and "fc1" has not.
std::string familyOf(llvm::StringRef scope);

/// The same for each scope of a name. In a flat one, every number is an index.
std::string patternOf(llvm::StringRef name);

/// Of names that commas join, the first, and how many follow.
std::string abbreviate(llvm::StringRef names);

/// A reason without the nodes that it quotes, so that equal causes read alike.
std::string causeOf(llvm::StringRef reason);

/// A reason with each list of nodes abbreviated.
std::string abbreviateQuoted(llvm::StringRef reason);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_NAMES_H
