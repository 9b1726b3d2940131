#include "Digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

using namespace tbe;

struct Digest::State : XXH3_state_t {};

Digest::Digest() : state(std::make_unique<State>()) {
  XXH3_64bits_reset(state.get());
}

Digest::~Digest() = default;

uint64_t Digest::of(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

void Digest::add(std::string_view bytes) {
  XXH3_64bits_update(state.get(), bytes.data(), bytes.size());
}

uint64_t Digest::value() const { return XXH3_64bits_digest(state.get()); }
