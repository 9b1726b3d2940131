// Opens and closes a session, and keeps its memory.

#include "ModelFolder.h"
#include "Routes.h"
#include "SessionState.h"
#include "Weights.h"

#include <algorithm>
#include <filesystem>

using namespace tbe;
using namespace tbe::runtime;

/// These are the whole process's.
static absl::Status setCompileOptions(const Entry &entry,
                                      const SessionOptions &options) {
  acl::Library &acl = entry.context.acl;
  TBE_RETURN_IF_ERROR(acl.require(acl::Part::Operators));
  // The compiler has chosen every dtype, so CANN must not choose again.
  constexpr int32_t kPrecisionMode = 0, kCacheMode = 7, kCacheFolder = 8,
                    kJitCompile = 10, kAllowHf32 = 14;
  TBE_ACL_CALL(acl, aclSetCompileopt, kPrecisionMode, "must_keep_origin_dtype");
  TBE_ACL_CALL(acl, aclSetCompileopt, kAllowHf32, "false");
  // With ranges, CANN is to prefer its kernels for any shape to new ones. A
  // static model must not turn it back.
  if (!std::ranges::all_of(entry.signature.inputs, isStatic, &ModelPort::shape))
    TBE_ACL_CALL(acl, aclSetCompileopt, kJitCompile, "disable");
  std::error_code ignored;
  if (auto cache = std::filesystem::absolute(options.kernelFolder, ignored) /
                   folder::kOperatorCache;
      !options.kernelFolder.empty() &&
      std::filesystem::is_directory(cache, ignored)) {
    TBE_ACL_CALL(acl, aclSetCompileopt, kCacheMode, "enable");
    TBE_ACL_CALL(acl, aclSetCompileopt, kCacheFolder, cache.c_str());
  }
  return absl::OkStatus();
}

absl::Status Session::State::allocateStates(Entry &entry) {
  const Context &context = entry.context;
  for (const TbeTensorEntry &tensor :
       slice(context.model.tensors, context.header.states)) {
    TBE_ASSIGN_OR_RETURN(
        entry.addresses.emplace_back(),
        reserve(states[context.text(tensor.name)], tensor.bytes));
  }
  return absl::OkStatus();
}

absl::Status Session::State::zeroStates() {
  for (const auto &[name, state] : states)
    TBE_ACL_CALL(resources.acl, aclrtMemsetAsync, state.address, state.bytes, 0,
                 state.bytes, resources.stream);
  return absl::OkStatus();
}

absl::Status Session::State::open(const SessionOptions &options) {
  for (const TbeModel *next = model.get(); next; next = nextEntry(*next)) {
    TBE_ASSIGN_OR_RETURN(ModelSignature own, signature.gears.empty() ? ModelSignature::of(*next) : signature.gears[entries.size()]);
    entries.emplace_back(*next, resources, std::move(own));
  }
  Context &checked =
      std::ranges::max_element(entries, {}, [](const Entry &entry) {
        return entry.context.header.overflowCheck;
      })->context;
  overflow = std::make_unique<OverflowCheck>(checked, device);
  TBE_RETURN_IF_ERROR(device.makeCurrent());
  resources.stream = static_cast<acl::Stream *>(options.stream);
  ownsStream = !resources.stream;
  if (ownsStream)
    TBE_RETURN_IF_ERROR(overflow->createStream());
  TBE_RETURN_IF_ERROR(checked.announceChip());
  TBE_RETURN_IF_ERROR(overflow->open());

  for (Entry &entry : entries) {
    if (usesGe(entry.context))
      TBE_RETURN_IF_ERROR(setCompileOptions(entry, options));
    TBE_RETURN_IF_ERROR(entry.launcher.load(options.kernelFolder, fallbacks));
    entry.staging.resize(entry.signature.inputs.size() +
                         entry.signature.outputs.size());
    entry.addresses.resize(TbeFirstUserBuffer + entry.staging.size());
    TBE_RETURN_IF_ERROR(allocateStates(entry));
    entry.measured.resize(1);
    for (const ModelPort &port : entry.signature.outputs)
      entry.measured.resize(entry.measured.size() +
                            std::ranges::count(port.shape, kUnknownDim));
    const int64_t *bytes = entry.context.header.bufferBytes;
    TBE_RETURN_IF_ERROR(reserve(arena, bytes[TbeArenaBuffer]).status());
    TBE_RETURN_IF_ERROR(reserve(scratch, entry.launcher.needsScratch()
                                             ? bytes[TbeScratchBuffer]
                                             : 0)
                            .status());
  }
  // Callers hold on to these strings, and a failed capture adds one.
  fallbacks.reserve(fallbacks.size() + 1);
  TBE_ASSIGN_OR_RETURN(weights,
                       loadWeights(*model, device, options.weightsPath));
  return zeroStates();
}

absl::Status Session::State::close() {
  if (!std::exchange(isOpen, false))
    return absl::OkStatus();
  absl::Status status = device.makeCurrent();
  // Nothing may be freed while queued work still uses it.
  if (resources.stream)
    status.Update(synchronize());
  queuedInputs.clear();
  std::vector<Buffer> buffers = {arena, scratch};
  for (Entry &entry : entries) {
    status.Update(entry.replays.clear());
    buffers.insert(buffers.end(), entry.staging.begin(), entry.staging.end());
  }
  entries.clear();
  for (const auto &[name, state] : states)
    buffers.push_back(state);
  for (const std::shared_ptr<PooledBuffer> &buffer : pool)
    buffers.push_back({buffer->address});
  for (Buffer buffer : buffers)
    if (buffer.address)
      resources.own(buffer.address, resources.acl.aclrtFree, "aclrtFree");
  status.Update(resources.releaseAll());
  status.Update(releaseWeights(std::move(weights)));
  status.Update(std::move(device).close());
  return status;
}

absl::Status Session::State::synchronize() {
  TBE_ACL_CALL(resources.acl, aclrtSynchronizeStream, resources.stream);
  return absl::OkStatus();
}

absl::StatusOr<void *> Session::State::reserve(Buffer &buffer, int64_t bytes) {
  // AscendCL refuses to allocate nothing.
  bytes = std::max<int64_t>(bytes, 1);
  if (bytes > buffer.bytes) {
    if (buffer.address) {
      TBE_RETURN_IF_ERROR(synchronize());
      TBE_ACL_CALL(resources.acl, aclrtFree, std::exchange(buffer, {}).address);
    }
    void *address = nullptr;
    TBE_ACL_CALL(resources.acl, aclrtMalloc, &address, bytes, 0);
    buffer = {address, bytes};
  }
  return buffer.address;
}
