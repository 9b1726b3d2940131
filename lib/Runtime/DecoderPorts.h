// The names by which the compiler and the generator know a decoder.

#ifndef TBE_LIB_RUNTIME_DECODERPORTS_H
#define TBE_LIB_RUNTIME_DECODERPORTS_H

namespace tbe::decoder {

inline constexpr char kPrefill[] = "prefill", kDecode[] = "decode";

inline constexpr char kTokens[] = "input_ids", kMask[] = "attention_mask",
                      kPositions[] = "position_ids",
                      kCachePosition[] = "cache_position";
inline constexpr const char *kInputs[] = {kTokens, kMask, kPositions,
                                          kCachePosition};

/// The input that we add: for each sequence, its place in the cache.
inline constexpr char kPosition[] = "tbe.position";

/// The name of a mask that the model only counts, so that it cannot hide
/// padding on the left.
inline constexpr char kCountedMask[] = "tbe.counted_mask";

} // namespace tbe::decoder

#endif // TBE_LIB_RUNTIME_DECODERPORTS_H
