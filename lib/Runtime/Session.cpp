#include "tbe/Runtime/Session.h"

#include "Launcher.h"
#include "ModelFolder.h"
#include "OverflowCheck.h"
#include "UnderflowCheck.h"
#include "Weights.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <utility>

using namespace tbe;
using namespace tbe::runtime;

using Tensors = absl::Span<const Tensor>;

struct Session::State {
  State(std::shared_ptr<const TbeModel> model, Device device,
        ModelSignature signature)
      : model(std::move(model)), device(std::move(device)),
        context(*this->model, this->device.acl()), launcher(context),
        overflow(context, this->device), signature(std::move(signature)) {}
  State(const State &) = delete;
  ~State() { close().IgnoreError(); }

  absl::Status open(const SessionOptions &options);
  absl::Status close();
  absl::Status synchronize();
  /// Waits for the runs that are queued, and fails if one overflowed.
  absl::Status finish();
  absl::Status reserve(size_t buffer, int64_t bytes);
  /// Sets `dims` and `measured`.
  absl::Status measure(Tensors inputs);
  absl::Status checkMemory(Tensors inputs, Tensors outputs) const;
  absl::Status enqueue(Tensors inputs, Tensors outputs);

  /// Device memory of the session's own.
  struct Buffer {
    void *address = nullptr;
    int64_t bytes = 0;
  };

  std::mutex mutex;
  std::shared_ptr<const TbeModel> model;
  Device device;
  Context context;
  TbeLauncher launcher;
  OverflowCheck overflow;
  ModelSignature signature;
  bool isOpen = true;
  /// In the model's order. Inputs and outputs that are on the host use theirs.
  std::vector<Buffer> buffers;
  /// What the model's two functions take and give. They are kept to be reused.
  std::vector<void *> addresses;
  std::vector<int64_t> dims, measured;
  /// Those of the last run, which an overflow makes run again.
  std::vector<int64_t> runDims;
  /// The inputs of the queued runs, which are checked once they are ready.
  std::vector<std::vector<Tensor>> queuedInputs;
};

static absl::Status checkChip(const Device &device, std::string_view wanted) {
  TBE_ASSIGN_OR_RETURN(std::string chip, device.chip());
  if (chip != wanted && chip != acl::kAnyChip)
    return invalid("the model was compiled for ", wanted, ", but device ",
                   device.id(), " is an ", chip,
                   "; compile it with --soc-version=", chip);
  return absl::OkStatus();
}

absl::Status Session::State::open(const SessionOptions &options) {
  const acl::Library &acl = context.acl;
  TBE_RETURN_IF_ERROR(device.makeCurrent());
  context.stream = static_cast<acl::Stream *>(options.stream);
  if (!context.stream)
    TBE_RETURN_IF_ERROR(overflow.createStream());
  TBE_RETURN_IF_ERROR(context.announceChip());
  TBE_RETURN_IF_ERROR(overflow.open());

  // The compiler has chosen every dtype, so CANN must not choose again.
  constexpr int32_t kPrecisionMode = 0, kCacheMode = 7, kCacheFolder = 8,
                    kJitCompile = 10, kAllowHf32 = 14;
  TBE_ACL_CALL(acl, aclSetCompileopt, kPrecisionMode, "must_keep_origin_dtype");
  TBE_ACL_CALL(acl, aclSetCompileopt, kAllowHf32, "false");
  // With ranges, CANN is to prefer its kernels for any shape to new ones. The
  // option is the whole process's, so a static model must not turn it back.
  if (!std::ranges::all_of(signature.inputs, isStatic, &ModelPort::shape))
    TBE_ACL_CALL(acl, aclSetCompileopt, kJitCompile, "disable");
  std::error_code ignored;
  if (auto cache = std::filesystem::absolute(options.kernelFolder, ignored) /
                   folder::kOperatorCache;
      !options.kernelFolder.empty() &&
      std::filesystem::is_directory(cache, ignored)) {
    TBE_ACL_CALL(acl, aclSetCompileopt, kCacheMode, "enable");
    TBE_ACL_CALL(acl, aclSetCompileopt, kCacheFolder, cache.c_str());
  }
  TBE_RETURN_IF_ERROR(launcher.load(options.kernelFolder));

  buffers.resize(TbeFirstUserBuffer + signature.inputs.size() +
                 signature.outputs.size());
  addresses.resize(buffers.size());
  measured.resize(1);
  for (const ModelPort &port : signature.outputs)
    measured.resize(measured.size() +
                    std::ranges::count(port.shape, kUnknownDim));
  for (int buffer = 0; buffer < TbeFirstUserBuffer; ++buffer) {
    bool unused = buffer == TbeScratchBuffer && !launcher.needsScratch();
    TBE_RETURN_IF_ERROR(
        reserve(buffer, unused ? 0 : model->header->bufferBytes[buffer]));
  }
  return uploadWeights(context, options.weightsPath,
                       addresses[TbeWeightsBuffer]);
}

absl::Status Session::State::close() {
  if (!std::exchange(isOpen, false))
    return absl::OkStatus();
  absl::Status status = device.makeCurrent();
  // Nothing may be freed while queued work still uses it.
  if (context.stream)
    status.Update(synchronize());
  queuedInputs.clear();
  for (Buffer buffer : buffers)
    if (buffer.address)
      TBE_ACL_OWN(context, buffer.address, aclrtFree);
  status.Update(context.releaseAll());
  status.Update(std::move(device).close());
  return status;
}

absl::Status Session::State::synchronize() {
  TBE_ACL_CALL(context.acl, aclrtSynchronizeStream, context.stream);
  return absl::OkStatus();
}

absl::Status Session::State::finish() {
  return overflow.finish(
      [&](auto hasFault) -> absl::StatusOr<std::optional<std::string>> {
        TBE_RETURN_IF_ERROR(reserve(
            TbeScratchBuffer, model->header->bufferBytes[TbeScratchBuffer]));
        return launcher.findFault(runDims.data(), addresses.data(),
                                  std::move(hasFault));
      });
}

/// Buffers only grow, so a run at an earlier shape allocates nothing.
absl::Status Session::State::reserve(size_t buffer, int64_t bytes) {
  // AscendCL refuses to allocate nothing.
  bytes = std::max<int64_t>(bytes, 1);
  if (Buffer &own = buffers[buffer]; bytes > own.bytes) {
    if (own.address) {
      TBE_RETURN_IF_ERROR(synchronize());
      TBE_ACL_CALL(context.acl, aclrtFree, std::exchange(own, {}).address);
    }
    void *address = nullptr;
    TBE_ACL_CALL(context.acl, aclrtMalloc, &address, bytes, 0);
    own = {address, bytes};
  }
  addresses[buffer] = buffers[buffer].address;
  return absl::OkStatus();
}

absl::Status Session::State::measure(Tensors inputs) {
  TBE_RETURN_IF_ERROR(signature.checkInputs(inputs));
  dims.clear();
  for (size_t i = 0; i < inputs.size(); ++i)
    for (size_t axis = 0; axis < signature.inputs[i].shape.size(); ++axis)
      if (signature.inputs[i].shape[axis] == kUnknownDim)
        dims.push_back(inputs[i].storageShape()[axis]);
  return launcher.measure(dims.data(), measured.data());
}

static bool isResident(const Tensor &tensor) {
  return tensor.device() && tensor.byteSize() != 0;
}

absl::Status Session::State::checkMemory(Tensors inputs,
                                         Tensors outputs) const {
  auto start = [](const Tensor &tensor) {
    return reinterpret_cast<uintptr_t>(tensor.data());
  };
  for (Tensors tensors : {inputs, outputs})
    for (const Tensor &tensor : tensors) {
      if (!isResident(tensor))
        continue;
      if (*tensor.device() != device)
        return invalid("the tensor '", tensor.name(),
                       "' is on another device than the session");
      if (start(tensor) % acl::kAlignment != 0)
        return invalid("the tensor '", tensor.name(),
                       "' does not start at a multiple of ", acl::kAlignment,
                       " bytes");
    }
  for (size_t i = 0; i < outputs.size(); ++i)
    for (Tensors others : {inputs, outputs.first(i)})
      for (const Tensor &other : others)
        if (isResident(outputs[i]) && isResident(other) &&
            start(outputs[i]) < start(other) + other.byteSize() &&
            start(other) < start(outputs[i]) + outputs[i].byteSize())
          return invalid(
              "output ", i,
              " shares device memory with another tensor of the run");
  return absl::OkStatus();
}

absl::Status Session::State::enqueue(Tensors inputs, Tensors outputs) {
  TBE_RETURN_IF_ERROR(measure(inputs));
  TBE_RETURN_IF_ERROR(signature.checkOutputs(outputs));
  const int64_t *next = measured.data() + 1;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const ModelPort &port = signature.outputs[i];
    if (isStatic(port.shape))
      continue;
    if (Shape shape = fillDims(port.shape, next);
        shape != outputs[i].storageShape())
      return invalid("output ", i, " ('", port.name, "') has shape ",
                     stringifyShape(outputs[i].storageShape()),
                     ", but these inputs lead to ", stringifyShape(shape));
  }
  TBE_RETURN_IF_ERROR(checkMemory(inputs, outputs));

  TBE_RETURN_IF_ERROR(device.makeCurrent());
  TBE_RETURN_IF_ERROR(
      reserve(TbeArenaBuffer,
              model->header->bufferBytes[TbeArenaBuffer] + measured[0]));
  size_t buffer = TbeFirstUserBuffer;
  for (Tensors tensors : {inputs, outputs})
    for (const Tensor &tensor : tensors) {
      if (isResident(tensor))
        addresses[buffer++] = tensor.data();
      else
        TBE_RETURN_IF_ERROR(reserve(buffer++, tensor.byteSize()));
    }
  for (size_t i = 0; i < inputs.size(); ++i)
    if (size_t bytes = inputs[i].device() ? 0 : inputs[i].byteSize())
      TBE_ACL_CALL(context.acl, aclrtMemcpy, addresses[TbeFirstUserBuffer + i],
                   bytes, inputs[i].data(), bytes, acl::kHostToDevice);

  runDims = dims;
  // Another model may share the stream.
  TBE_RETURN_IF_ERROR(context.announceChip());
  absl::Status status = overflow.watch(
      [&] { return launcher.run(dims.data(), addresses.data()); });
  // The part that was queued must not outlast the caller's tensors.
  if (!status.ok())
    status.Update(synchronize());
  return status;
}

Session::Session(std::unique_ptr<State> state) : state(std::move(state)) {}
Session::Session(Session &&) noexcept = default;
Session &Session::operator=(Session &&) noexcept = default;
Session::~Session() = default;

absl::StatusOr<Session> Session::create(const TbeModel &model, Device device,
                                        const SessionOptions &options) {
  return create({std::shared_ptr<void>(), &model}, std::move(device), options);
}

absl::StatusOr<Session> Session::create(std::shared_ptr<const TbeModel> model,
                                        Device device,
                                        const SessionOptions &options) {
  TBE_ASSIGN_OR_RETURN(ModelSignature signature, ModelSignature::of(*model));
  TBE_RETURN_IF_ERROR(checkWeightsSize(*model, options.weightsPath));
  if (options.checkChip)
    TBE_RETURN_IF_ERROR(checkChip(device, signature.socVersion));
  auto state = std::make_unique<State>(std::move(model), std::move(device),
                                       std::move(signature));
  TBE_RETURN_IF_ERROR(state->open(options));
  return Session(std::move(state));
}

absl::Status Session::close() && { return std::exchange(state, {})->close(); }

const ModelSignature &Session::signature() const { return state->signature; }

const Device &Session::device() const { return state->device; }

void *Session::stream() const { return state->context.stream; }

absl::Span<const std::string> Session::fallbacks() const {
  return state->launcher.fallbacks();
}

absl::StatusOr<std::vector<Tensor>>
Session::allocateOutputs(Tensors inputs, TensorPlacement placement) {
  std::scoped_lock lock(state->mutex);
  TBE_RETURN_IF_ERROR(state->measure(inputs));
  std::vector<Tensor> outputs;
  const int64_t *next = state->measured.data() + 1;
  for (const ModelPort &port : signature().outputs) {
    TensorBuilder builder = port.builder(fillDims(port.shape, next));
    if (placement == TensorPlacement::Device)
      builder.onDevice(device());
    if (placement == TensorPlacement::Inline)
      builder.inlined();
    TBE_ASSIGN_OR_RETURN(Tensor output, builder.uninitialized());
    outputs.push_back(std::move(output));
  }
  return outputs;
}

absl::StatusOr<std::vector<Tensor>> Session::run(Tensors inputs,
                                                 TensorPlacement placement) {
  TBE_ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                       allocateOutputs(inputs, placement));
  TBE_RETURN_IF_ERROR(runInto(inputs, outputs));
  return outputs;
}

absl::StatusOr<TensorMap> Session::runByName(const TensorMap &inputs,
                                             TensorPlacement placement) {
  const std::vector<ModelPort> &ports = signature().inputs;
  for (const auto &[name, tensor] : inputs)
    if (std::ranges::count(ports, name, &ModelPort::name) != 1)
      return invalid("'", name, "' does not name one input of the model");
  std::vector<Tensor> ordered;
  for (const ModelPort &port : ports) {
    auto found = inputs.find(port.name);
    if (found == inputs.end())
      return invalid("the input '", port.name, "' is not given");
    ordered.push_back(found->second);
  }
  TBE_ASSIGN_OR_RETURN(std::vector<Tensor> outputs, run(ordered, placement));
  return mapByName(outputs);
}

absl::Status Session::runInto(Tensors inputs, Tensors outputs) {
  std::scoped_lock lock(state->mutex);
  TBE_RETURN_IF_ERROR(state->enqueue(inputs, outputs));
  TBE_RETURN_IF_ERROR(state->finish());
  TBE_RETURN_IF_ERROR(checkUnderflow(state->context, inputs));
  void *const *address =
      state->addresses.data() + TbeFirstUserBuffer + inputs.size();
  for (size_t i = 0; i < outputs.size(); ++i)
    if (size_t bytes = outputs[i].device() ? 0 : outputs[i].byteSize())
      TBE_ACL_CALL(state->context.acl, aclrtMemcpy, outputs[i].data(), bytes,
                   address[i], bytes, acl::kDeviceToHost);
  return absl::OkStatus();
}

absl::Status Session::enqueue(Tensors inputs, Tensors outputs) {
  for (Tensors tensors : {inputs, outputs})
    for (const Tensor &tensor : tensors)
      if (!tensor.device())
        return invalid("a run that is only queued cannot use the tensor '",
                       tensor.name(), "', which is on the host");
  std::scoped_lock lock(state->mutex);
  TBE_RETURN_IF_ERROR(state->enqueue(inputs, outputs));
  if (state->context.header.underflowChecks.count != 0)
    state->queuedInputs.emplace_back(inputs.begin(), inputs.end());
  return absl::OkStatus();
}

absl::Status Session::synchronize() {
  std::scoped_lock lock(state->mutex);
  TBE_RETURN_IF_ERROR(device().makeCurrent());
  absl::Status status = state->finish();
  for (const std::vector<Tensor> &inputs :
       std::exchange(state->queuedInputs, {}))
    status.Update(checkUnderflow(state->context, inputs));
  return status;
}
