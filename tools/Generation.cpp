#include "Generation.h"

#include "tbe/Layout/Cast.h"
#include "tbe/Runtime/Generator.h"

#include <cstring>

using namespace tbe;

absl::StatusOr<std::vector<Array>>
tbe::generate(const Session &session, const Array &prompt, int64_t count) {
  TBE_ASSIGN_OR_RETURN(Generator generator, Generator::create(session));
  if (kindOf(prompt.dtype) != DataTypeKind::Signed || prompt.shape.empty() ||
      numElements(prompt.shape) != prompt.shape.back())
    return invalid("--prompt must hold integers of the shape 1 x length, not ",
                   stringifyShape(prompt.shape), " ", prompt.dtype);
  if (generator.batchSize() != 1)
    return invalid("--prompt is one sequence, but the model was compiled for ",
                   generator.batchSize());
  std::vector<int64_t> next(prompt.shape.back());
  castElements(prompt.dtype, prompt.bytes.data(), DataType::Int64, next.data(),
               std::ssize(next));
  // The last token is not fed back.
  if (count - 1 > generator.capacity() - std::ssize(next))
    return invalid("the cache of ", generator.capacity(),
                   " tokens would be full: the prompt has ", next.size(),
                   ", and ", count,
                   " are to follow; compile with a larger --kv-cache");
  TBE_ASSIGN_OR_RETURN(Array tokens, Array::zeros(DataType::Int64, {count}));
  TBE_ASSIGN_OR_RETURN(
      Array logits,
      Array::zeros(DataType::Float32, {count, generator.vocabularySize()}));
  for (int64_t i = 0; i < count; ++i) {
    TBE_RETURN_IF_ERROR(i == 0 ? generator.prefill(next)
                               : generator.step(next));
    next = generator.bestTokens();
    size_t bytes = generator.logits().size() * sizeof(float);
    std::memcpy(&tokens.bytes[i * sizeof(int64_t)], next.data(),
                sizeof(int64_t));
    std::memcpy(&logits.bytes[i * bytes], generator.logits().data(), bytes);
  }
  return std::vector{std::move(tokens), std::move(logits)};
}
