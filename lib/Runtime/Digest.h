// Tells a damaged or mixed-up file from the right one. It is no signature.

#ifndef TBE_LIB_RUNTIME_DIGEST_H
#define TBE_LIB_RUNTIME_DIGEST_H

#include <cstdint>
#include <memory>
#include <string_view>

namespace tbe {

/// XXH3, with 64 bits.
class Digest {
public:
  Digest();
  ~Digest();

  static uint64_t of(std::string_view bytes);

  void add(std::string_view bytes);
  uint64_t value() const;

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace tbe

#endif // TBE_LIB_RUNTIME_DIGEST_H
