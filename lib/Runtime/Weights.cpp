#include "Weights.h"

#include "Digest.h"

#include <filesystem>
#include <fstream>
#include <utility>

using namespace tbe;

absl::Status runtime::checkWeightsSize(const TbeModel &model,
                                       const std::string &path) {
  int64_t bytes = model.header->bufferBytes[TbeWeightsBuffer];
  if (path.empty())
    return bytes == 0
               ? absl::OkStatus()
               : invalid("the model has weights, but their path is not given");
  std::error_code error;
  uintmax_t size = std::filesystem::file_size(path, error);
  if (error)
    return invalid("cannot read the weights '", path, "': ", error.message());
  if (std::cmp_not_equal(size, bytes))
    return invalid("'", path, "' has ", size,
                   " bytes, but this model's weights have ", bytes);
  return absl::OkStatus();
}

absl::Status runtime::uploadWeights(Context &context, const std::string &path,
                                    void *target) {
  const TbeModelHeader &header = *context.model.header;
  int64_t bytes = header.bufferBytes[TbeWeightsBuffer];
  std::ifstream file(path, std::ios::binary);
  std::vector<char> chunk(std::min<int64_t>(bytes, 4 << 20));
  Digest digest;
  for (int64_t done = 0; done < bytes; done += file.gcount()) {
    if (!file.read(chunk.data(), std::min(std::ssize(chunk), bytes - done)))
      return invalid("cannot read the weights '", path, "'");
    digest.add({chunk.data(), static_cast<size_t>(file.gcount())});
    TBE_ACL_CALL(context.acl, aclrtMemcpy, static_cast<char *>(target) + done,
                 bytes - done, chunk.data(), file.gcount(), acl::kHostToDevice);
  }
  if (header.weightsDigest != 0 && header.weightsDigest != digest.value())
    return invalid("'", path,
                   "' is damaged, or holds the weights of another model");
  return absl::OkStatus();
}
