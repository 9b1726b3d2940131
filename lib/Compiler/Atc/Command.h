// ATC's flags, for the tools, C and Python alike. See docs/atc.md.

#ifndef TBE_LIB_COMPILER_ATC_COMMAND_H
#define TBE_LIB_COMPILER_ATC_COMMAND_H

#include "tbe/Compiler/Compiler.h"

namespace tbe {

/// One of ATC's flags that is not ours too, spelled with hyphens.
struct AtcFlag {
  llvm::StringRef name;
  /// Empty for one that changes nothing, and is only checked.
  llvm::StringRef value, help;
};

std::vector<AtcFlag> atcFlags();

/// How to read a model, and how to compile it.
struct Command {
  /// A name, with hyphens or underscores, and its value.
  using Flag = std::pair<std::string, std::string>;

  /// Takes those of `atcFlags` and of CompileOptions::set, and refuses what
  /// cannot be honoured.
  absl::Status add(llvm::ArrayRef<Flag> flags);

  std::string inputShape;
  CompileOptions options;
  std::string outNodes;
};

} // namespace tbe

#endif // TBE_LIB_COMPILER_ATC_COMMAND_H
