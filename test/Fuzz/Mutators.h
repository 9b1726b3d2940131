// Changes that keep a file well formed, so that it gets past the first check.

#ifndef TBE_TEST_FUZZ_MUTATORS_H
#define TBE_TEST_FUZZ_MUTATORS_H

#include <random>
#include <string>

namespace tbe::fuzz {

/// Replaces a number or a word, or drops or repeats a line.
std::string mutateText(const std::string &text, std::mt19937 &random);

/// Replaces, drops or repeats a field of a protobuf message, at any depth.
std::string mutateMessage(const std::string &bytes, std::mt19937 &random);

} // namespace tbe::fuzz

#endif // TBE_TEST_FUZZ_MUTATORS_H
