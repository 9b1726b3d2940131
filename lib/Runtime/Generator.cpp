#include "tbe/Runtime/Generator.h"

#include "DecoderPorts.h"
#include "tbe/Layout/Cast.h"

#include <algorithm>

using namespace tbe;

absl::StatusOr<Generator> Generator::create(const Session &session) {
  if (session.cacheLength() == 0)
    return invalid(
        "the model keeps no cache; compile it with --kv-cache=LENGTH");
  TBE_ASSIGN_OR_RETURN(Session prefilling, session.entry(decoder::kPrefill));
  TBE_ASSIGN_OR_RETURN(Session decoding, session.entry(decoder::kDecode));
  const std::vector<ModelPort> &outputs = decoding.signature().outputs;
  if (outputs.size() != 1 || outputs[0].dtype != DataType::Float32 ||
      outputs[0].shape.size() != 2 || !isStatic(outputs[0].shape))
    return invalid("a decoder must give one matrix of float32 logits");
  TBE_ASSIGN_OR_RETURN(Tensor logits,
                       outputs[0].builder(outputs[0].shape).zeros());
  return Generator(std::move(prefilling), std::move(decoding),
                   std::move(logits));
}

absl::StatusOr<Tensor>
Generator::inputFor(const ModelPort &port,
                    absl::Span<const int64_t> tokens) const {
  int64_t count = std::ssize(tokens) / batchSize();
  Shape shape = port.shape;
  std::ranges::replace(shape, kUnknownDim, count);
  int64_t width = port.name == decoder::kPosition ? 1 : shape.back();
  std::vector<int64_t> values(numElements(shape));
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    int64_t column = i % width, first = padding[i / width];
    if (port.name == decoder::kTokens)
      values[i] = tokens[i];
    else if (port.name == decoder::kMask || port.name == decoder::kCountedMask)
      values[i] = column >= first && column < used + count;
    else if (port.name == decoder::kPositions)
      values[i] = std::max<int64_t>(used + column - first, 0);
    else
      values[i] = used + column;
  }
  TBE_ASSIGN_OR_RETURN(Tensor input, port.builder(shape).uninitialized());
  castElements(DataType::Int64, values.data(), port.dtype, input.data(),
               std::ssize(values));
  return input;
}

absl::Status Generator::run(Session &entry, absl::Span<const int64_t> tokens) {
  // A device does not check an index.
  for (int64_t token : tokens)
    if (token < 0 || token >= vocabularySize())
      return invalid("the token ", token, " is not among the model's ",
                     vocabularySize());
  std::vector<Tensor> inputs;
  for (const ModelPort &port : entry.signature().inputs) {
    TBE_ASSIGN_OR_RETURN(Tensor input, inputFor(port, tokens));
    inputs.push_back(std::move(input));
  }
  TBE_RETURN_IF_ERROR(entry.runInto(inputs, {&logitsTensor, 1}));
  used += std::ssize(tokens) / batchSize();
  return absl::OkStatus();
}

/// How many zeros each row of `mask` starts with.
static absl::StatusOr<std::vector<int64_t>>
paddingOf(absl::Span<const int64_t> mask, int64_t width) {
  std::vector<int64_t> padding;
  for (; !mask.empty(); mask.remove_prefix(width)) {
    absl::Span<const int64_t> row = mask.first(width);
    if (!std::ranges::is_sorted(row) || row.front() < 0 || row.back() != 1)
      return invalid(
          "row ", padding.size(),
          " of the mask is not zeros and then ones; pad prompts on the left");
    padding.push_back(std::ranges::count(row, 0));
  }
  return padding;
}

absl::Status Generator::prefill(absl::Span<const int64_t> tokens,
                                absl::Span<const int64_t> mask) {
  int64_t width = std::ssize(tokens) / batchSize();
  if (width == 0 || width * batchSize() != std::ssize(tokens))
    return invalid("the model takes ", batchSize(),
                   " prompt(s) of one length above 0, not ", tokens.size(),
                   " tokens");
  if (!mask.empty() && mask.size() != tokens.size())
    return invalid("the mask has ", mask.size(), " entries for ", tokens.size(),
                   " tokens");
  if (width > capacity())
    return invalid("a prompt of ", width,
                   " tokens does not fit in the cache of ", capacity(),
                   "; compile with a larger --kv-cache");
  TBE_ASSIGN_OR_RETURN(std::vector<int64_t> starts, paddingOf(mask, width));
  starts.resize(batchSize());
  if (std::ranges::max(starts) != 0 &&
      std::ranges::count(prefilling.signature().inputs, decoder::kMask,
                         &ModelPort::name) == 0)
    return invalid("the model takes no mask of padding on the left, so its "
                   "prompts must be of one length");
  TBE_RETURN_IF_ERROR(reset());
  padding = std::move(starts);
  return run(prefilling, tokens);
}

absl::Status Generator::step(absl::Span<const int64_t> tokens) {
  if (used == 0)
    return invalid("a step needs a prompt first");
  if (std::ssize(tokens) != batchSize())
    return invalid("a step takes ", batchSize(), " token(s), not ",
                   tokens.size());
  if (used == capacity())
    return absl::OutOfRangeError(
        invalid("the cache is full at ", used,
                " tokens; compile with a larger --kv-cache")
            .message());
  return run(decoding, tokens);
}

absl::Status Generator::reset() {
  used = 0;
  // Even a hidden NaN would spread, as it is multiplied by 0.
  return decoding.resetState();
}

absl::Span<const float> Generator::logits() const {
  return {static_cast<const float *>(logitsTensor.data()),
          static_cast<size_t>(used == 0 ? 0 : batchSize() * vocabularySize())};
}

std::vector<int64_t> Generator::bestTokens() const {
  std::vector<int64_t> best;
  for (absl::Span<const float> rest = logits(); !rest.empty();
       rest.remove_prefix(vocabularySize())) {
    absl::Span<const float> row = rest.first(vocabularySize());
    best.push_back(std::ranges::max_element(row) - row.begin());
  }
  return best;
}
