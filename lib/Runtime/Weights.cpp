#include "Weights.h"

#include "AclCall.h"
#include "Digest.h"

#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

using namespace tbe;
using namespace tbe::runtime;

static std::mutex sharing;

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

static absl::Status upload(const TbeModelHeader &header,
                           const acl::Library &acl, const std::string &path,
                           void *target) {
  int64_t bytes = header.bufferBytes[TbeWeightsBuffer];
  std::ifstream file(path, std::ios::binary);
  std::vector<char> chunk(std::min<int64_t>(bytes, 4 << 20));
  Digest digest;
  for (int64_t done = 0; done < bytes; done += file.gcount()) {
    if (!file.read(chunk.data(), std::min(std::ssize(chunk), bytes - done)))
      return invalid("cannot read the weights '", path, "'");
    digest.add({chunk.data(), static_cast<size_t>(file.gcount())});
    TBE_ACL_CALL(acl, aclrtMemcpy, static_cast<char *>(target) + done,
                 bytes - done, chunk.data(), file.gcount(), acl::kHostToDevice);
  }
  if (header.weightsDigest != 0 && header.weightsDigest != digest.value())
    return invalid("'", path,
                   "' is damaged, or holds the weights of another model");
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<DeviceMemory>>
runtime::loadWeights(const TbeModel &model, const Device &device,
                     const std::string &path) {
  const acl::Library &acl = device.acl();
  const TbeModelHeader &header = *model.header;
  int64_t bytes = header.bufferBytes[TbeWeightsBuffer];
  acl::Context *context = nullptr;
  TBE_ACL_CALL(acl, aclrtGetCurrentContext, &context);

  // Never destroyed, since the caller's static objects may open a session.
  static auto &loaded =
      *new std::map<std::tuple<acl::Context *, uint64_t, int64_t>,
                    std::weak_ptr<DeviceMemory>>;
  std::scoped_lock lock(sharing);
  std::erase_if(loaded,
                [](const auto &entry) { return entry.second.expired(); });
  std::weak_ptr<DeviceMemory> &known =
      loaded[{context, header.weightsDigest, bytes}];
  if (std::shared_ptr<DeviceMemory> shared = known.lock())
    return shared;
  auto memory = std::make_shared<DeviceMemory>(device);
  // AscendCL refuses to allocate nothing.
  TBE_ACL_CALL(acl, aclrtMalloc, &memory->address, std::max<int64_t>(bytes, 1),
               0);
  TBE_RETURN_IF_ERROR(upload(header, acl, path, memory->address));
  // Without a digest, two models cannot be told apart.
  if (header.weightsDigest != 0)
    known = memory;
  return memory;
}

absl::Status runtime::releaseWeights(std::shared_ptr<DeviceMemory> weights) {
  std::scoped_lock lock(sharing);
  absl::Status status =
      weights.use_count() == 1 ? weights->free() : absl::OkStatus();
  weights.reset();
  return status;
}
