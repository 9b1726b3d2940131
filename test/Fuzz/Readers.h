// Each reader of users' files, and what a tool goes on to do with its result.

#ifndef TBE_TEST_FUZZ_READERS_H
#define TBE_TEST_FUZZ_READERS_H

#include "Checks.h"

namespace tbe::fuzz {

struct Reader {
  enum Encoding : uint8_t { Text, Protobuf, Bytes };

  llvm::StringRef name;
  Encoding encoding;
  void (*read)(llvm::StringRef contents, Checker &checker);
};

/// They write their scratch files to the working directory.
llvm::ArrayRef<Reader> allReaders();

} // namespace tbe::fuzz

#endif // TBE_TEST_FUZZ_READERS_H
