#include "UnderflowCheck.h"

#include "absl/strings/str_cat.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

using namespace tbe;
using namespace tbe::runtime;

static absl::StatusOr<bool> isTooSmall(const Context &context,
                                       const Tensor &input, float least) {
  std::array<float, 4096> chunk;
  bool isZero = true;
  for (size_t at = 0, bytes = input.byteSize(); at < bytes;
       at += sizeof chunk) {
    const char *source = static_cast<const char *>(input.data()) + at;
    size_t length = std::min(bytes - at, sizeof chunk);
    if (input.device())
      TBE_ACL_CALL(context.acl, aclrtMemcpy, chunk.data(), sizeof chunk, source,
                   length, acl::kDeviceToHost);
    else
      std::memcpy(chunk.data(), source, length);
    for (float value : absl::MakeSpan(chunk).first(length / sizeof(float))) {
      if (std::abs(value) >= least)
        return false;
      isZero &= value == 0;
    }
  }
  return !isZero;
}

absl::Status runtime::checkUnderflow(const Context &context,
                                     absl::Span<const Tensor> inputs) {
  for (ShapeRef words =
           slice(context.model.integers, context.header.underflowChecks);
       !words.empty(); words.remove_prefix(3)) {
    auto least = std::bit_cast<float>(static_cast<uint32_t>(words[1]));
    TBE_ASSIGN_OR_RETURN(bool fails,
                         isTooSmall(context, inputs[words[0]], least));
    if (fails)
      return absl::OutOfRangeError(
          absl::StrCat("float16 underflow at '", context.model.text + words[2],
                       "': all of input ", words[0], " is below ", least,
                       "; as for an overflow, ", kRemedy));
  }
  return absl::OkStatus();
}
