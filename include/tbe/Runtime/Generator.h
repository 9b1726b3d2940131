// Generates tokens with a decoder that was compiled with `--kv-cache`. See
// docs/language-models.md.

#ifndef TBE_RUNTIME_GENERATOR_H
#define TBE_RUNTIME_GENERATOR_H

#include "tbe/Runtime/Session.h"

namespace tbe {

/// One thread at a time may use it. It shares the cache, and so keeps alive,
/// the session that it is made from.
class Generator {
public:
  static absl::StatusOr<Generator> create(const Session &session);

  int64_t batchSize() const { return logitsTensor.shape()[0]; }
  int64_t vocabularySize() const { return logitsTensor.shape()[1]; }
  /// The places of the cache that are used, padding included, and all of them.
  int64_t length() const { return used; }
  int64_t capacity() const { return decoding.cacheLength(); }

  /// Starts anew, from `batchSize` rows of one length. Shorter prompts are
  /// padded on the left, where `mask` is 0. An empty mask is all ones.
  absl::Status prefill(absl::Span<const int64_t> tokens,
                       absl::Span<const int64_t> mask = {});
  /// Appends one token to each sequence. It fails if the cache is full.
  absl::Status step(absl::Span<const int64_t> tokens);
  /// Empties the cache.
  absl::Status reset();

  /// For each sequence, the score of each token as its next. They hold until
  /// the next call of the three above.
  absl::Span<const float> logits() const;
  /// For each sequence, the first token of the highest score.
  std::vector<int64_t> bestTokens() const;

private:
  Generator(Session prefilling, Session decoding, Tensor logits)
      : prefilling(std::move(prefilling)), decoding(std::move(decoding)),
        logitsTensor(std::move(logits)) {}

  absl::Status run(Session &entry, absl::Span<const int64_t> tokens);
  absl::StatusOr<Tensor> inputFor(const ModelPort &port,
                                  absl::Span<const int64_t> tokens) const;

  Session prefilling, decoding;
  Tensor logitsTensor;
  int64_t used = 0;
  /// For each sequence, how many places at the start are padding.
  std::vector<int64_t> padding;
};

} // namespace tbe

#endif // TBE_RUNTIME_GENERATOR_H
