// Reads the numbers of MLIR bytecode, and believes none of them.

#ifndef TBE_LIB_TRANSLATE_BYTECODE_CURSOR_H
#define TBE_LIB_TRANSLATE_BYTECODE_CURSOR_H

#include "llvm/ADT/StringRef.h"

#include <bit>

namespace tbe::bytecode {

/// Thrown only across the checker's own code, which spares each read a test.
struct Damage {
  const char *at;
  const char *what;
};

class Cursor {
public:
  explicit Cursor(llvm::StringRef bytes = {}) : rest(bytes) {}

  void require(bool holds, const char *what) const {
    if (!holds)
      throw Damage{rest.begin(), what};
  }

  llvm::StringRef bytes(uint64_t size) {
    require(size <= rest.size(), "a size runs past the end of its section");
    return std::exchange(rest, rest.drop_front(size)).take_front(size);
  }

  uint8_t byte() { return bytes(1).front(); }

  /// The trailing zeros of its first byte say how many more it has.
  uint64_t number() {
    uint8_t first = byte();
    int more = std::countr_zero(first);
    uint64_t value = 0;
    for (int i = 0; i < more; ++i)
      value |= uint64_t{byte()} << (8 * i);
    return first == 0 ? value : value << (7 - more) | first >> (more + 1);
  }

  /// A number whose lowest bit is a flag.
  std::pair<uint64_t, bool> flagged() {
    uint64_t value = number();
    return {value >> 1, value & 1};
  }

  /// Of things that each take a byte or more of what is left.
  uint64_t checkCount(uint64_t count) const {
    require(count <= rest.size(), "a count is larger than its section");
    return count;
  }
  uint64_t count() { return checkCount(number()); }

  uint64_t checkIndex(uint64_t index, size_t size) const {
    require(index < size, "an index lies outside its table");
    return index;
  }
  uint64_t index(size_t size) { return checkIndex(number(), size); }

  llvm::StringRef rest;
};

} // namespace tbe::bytecode

#endif // TBE_LIB_TRANSLATE_BYTECODE_CURSOR_H
