#include "tbe/Runtime/Session.h"

#include "Launcher.h"

#include <filesystem>
#include <fstream>

using namespace tbe;
using namespace tbe::runtime;

struct Session::State {
  State(const TbeModel &model, const acl::Library &acl,
        ModelSignature signature)
      : context(model, acl), launcher(context),
        signature(std::move(signature)) {}
  State(const State &) = delete;
  ~State() {
    for (void *buffer : buffers)
      if (buffer)
        context.acl.aclrtFree(buffer);
  }

  absl::Status openDevice();
  absl::Status reserve(size_t buffer, int64_t bytes);
  absl::Status allocateBuffers();
  absl::Status uploadWeights(const std::string &path);
  /// Makes room for one run, and gives its outputs their shapes.
  absl::StatusOr<std::vector<Array>> prepare(absl::Span<const Array> inputs,
                                             const int64_t *dims);

  Context context;
  TbeLauncher launcher;
  ModelSignature signature;
  std::vector<void *> buffers;
  std::vector<int64_t> capacities;
};

static std::vector<ModelPort> portsOf(const TbeModel &model, TbeSpan tensors) {
  std::vector<ModelPort> ports;
  for (const TbeTensorEntry &tensor : slice(model.tensors, tensors)) {
    ShapeRef shape = slice(model.integers, tensor.storageShape);
    ports.push_back({model.text + tensor.name.first,
                     static_cast<DataType>(tensor.dataType),
                     Shape(shape.begin(), shape.end()), widestRange(shape)});
    ShapeRef bounds = slice(model.integers, tensor.range);
    for (size_t i = 0; i < bounds.size() / 2; ++i)
      ports.back().range[i] = {
          bounds[2 * i], widestRange(bounds.subspan(2 * i + 1, 1))[0].max};
  }
  return ports;
}

absl::StatusOr<ModelSignature> ModelSignature::of(const TbeModel &model) {
  const TbeModelHeader &header = *model.header;
  if (header.version != TbeModelVersion)
    return invalid("the model has format version ", header.version,
                   ", but this runtime reads version ", int{TbeModelVersion});
  return ModelSignature{model.text + header.socVersion.first,
                        portsOf(model, header.inputs),
                        portsOf(model, header.outputs)};
}

absl::Status ModelSignature::checkInputs(absl::Span<const Array> given) const {
  if (given.size() != inputs.size())
    return invalid("the model takes ", inputs.size(), " input(s), but ",
                   given.size(), " were given");
  for (size_t i = 0; i < given.size(); ++i) {
    const ModelPort &port = inputs[i];
    if (given[i].dtype != port.dtype)
      return invalid("input ", i, " ('", port.name, "') has dtype ",
                     given[i].dtype, ", but the model takes ", port.dtype);
    if (!std::ranges::equal(given[i].shape, port.shape,
                            [](int64_t dim, int64_t own) {
                              return dim == own || own == kUnknownDim;
                            }))
      return invalid("input ", i, " ('", port.name, "') has shape ",
                     stringifyShape(given[i].shape), ", but the model takes ",
                     stringifyShape(port.shape));
    for (size_t axis = 0; axis < port.range.size(); ++axis)
      if (int64_t dim = given[i].shape[axis];
          !port.range[axis].contains({dim, dim}) ||
          (port.shape[axis] == kUnknownDim && dim > INT32_MAX))
        return invalid(
            "input ", i, " ('", port.name, "') has ", dim, " on dim ", axis,
            ", but the model was compiled for the range ", port.range[axis].min,
            "~", port.range[axis].max.value_or(INT32_MAX));
    if (std::ssize(given[i].bytes) !=
        byteSize(given[i].shape, port.dtype).value_or(-1))
      return invalid("input ", i, " ('", port.name, "') has ",
                     given[i].bytes.size(),
                     " bytes, which is not its shape's size");
  }
  return absl::OkStatus();
}

absl::Status Session::State::openDevice() {
  const acl::Library &acl = context.acl;
  // The process may have other sessions, so AscendCL is never finalized.
  if (acl::Error error = acl.aclInit(nullptr);
      error != acl::kAlreadyInitialized)
    TBE_RETURN_IF_ERROR(acl.check(error, "aclInit"));
  TBE_ACL_CALL(context, aclrtSetDevice, 0);
  context.own(0, acl.aclrtResetDevice);
  TBE_ACL_CALL(context, aclrtCreateStream, &context.stream);
  context.own(context.stream, acl.aclrtDestroyStream);

  // The compiler has chosen every dtype, so CANN must not choose again.
  constexpr int32_t kPrecisionMode = 0, kJitCompile = 10, kAllowHf32 = 14;
  TBE_ACL_CALL(context, aclSetCompileopt, kPrecisionMode,
               "must_keep_origin_dtype");
  TBE_ACL_CALL(context, aclSetCompileopt, kAllowHf32, "false");
  TBE_ACL_CALL(context, aclSetCompileopt, kJitCompile, "enable");
  return absl::OkStatus();
}

/// Buffers only grow, so a run at an earlier shape allocates nothing.
absl::Status Session::State::reserve(size_t buffer, int64_t bytes) {
  // AscendCL refuses to allocate nothing.
  bytes = std::max<int64_t>(bytes, 1);
  if (bytes <= capacities[buffer])
    return absl::OkStatus();
  capacities[buffer] = 0;
  if (buffers[buffer])
    TBE_ACL_CALL(context, aclrtFree, std::exchange(buffers[buffer], nullptr));
  TBE_ACL_CALL(context, aclrtMalloc, &buffers[buffer], bytes, 0);
  capacities[buffer] = bytes;
  return absl::OkStatus();
}

absl::Status Session::State::allocateBuffers() {
  const TbeModelHeader &header = *context.model.header;
  buffers.resize(TbeFirstUserBuffer + header.inputs.count +
                 header.outputs.count);
  capacities.resize(buffers.size());
  for (int buffer = 0; buffer < TbeFirstUserBuffer; ++buffer) {
    bool unused = buffer == TbeScratchBuffer && !launcher.needsScratch();
    TBE_RETURN_IF_ERROR(
        reserve(buffer, unused ? 0 : header.bufferBytes[buffer]));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Array>>
Session::State::prepare(absl::Span<const Array> inputs, const int64_t *dims) {
  std::vector<int64_t> measured(1);
  for (const ModelPort &port : signature.outputs)
    measured.resize(measured.size() +
                    std::ranges::count(port.shape, kUnknownDim));
  TBE_RETURN_IF_ERROR(launcher.measure(dims, measured.data()));
  TBE_RETURN_IF_ERROR(
      reserve(TbeArenaBuffer,
              context.model.header->bufferBytes[TbeArenaBuffer] + measured[0]));

  size_t buffer = TbeFirstUserBuffer;
  for (const Array &input : inputs)
    TBE_RETURN_IF_ERROR(reserve(buffer++, std::ssize(input.bytes)));
  std::vector<Array> outputs;
  const int64_t *next = measured.data() + 1;
  for (const ModelPort &port : signature.outputs) {
    Shape shape = fillDims(port.shape, next);
    TBE_ASSIGN_OR_RETURN(int64_t bytes, byteSize(shape, port.dtype));
    TBE_RETURN_IF_ERROR(reserve(buffer++, bytes));
    TBE_ASSIGN_OR_RETURN(outputs.emplace_back(),
                         Array::zeros(port.dtype, shape));
  }
  return outputs;
}

absl::Status Session::State::uploadWeights(const std::string &path) {
  int64_t bytes = context.model.header->bufferBytes[TbeWeightsBuffer];
  std::error_code error;
  uintmax_t size = std::filesystem::file_size(path, error);
  if (error)
    return invalid("cannot read '", path, "': ", error.message());
  if (std::cmp_not_equal(size, bytes))
    return invalid("'", path, "' has ", size,
                   " bytes, but this model's weights have ", bytes);

  std::ifstream file(path, std::ios::binary);
  std::vector<char> chunk(std::min<int64_t>(bytes, 16 << 20));
  for (int64_t done = 0; done < bytes; done += file.gcount()) {
    if (!file.read(chunk.data(), std::min(std::ssize(chunk), bytes - done)))
      return invalid("cannot read '", path, "'");
    TBE_ACL_CALL(context, aclrtMemcpy,
                 static_cast<char *>(buffers[TbeWeightsBuffer]) + done,
                 bytes - done, chunk.data(), file.gcount(), acl::kHostToDevice);
  }
  return absl::OkStatus();
}

Session::Session(std::unique_ptr<State> state) : state(std::move(state)) {}
Session::Session(Session &&) noexcept = default;
Session::~Session() = default;

absl::StatusOr<Session> Session::create(const TbeModel &model,
                                        const acl::Library &acl,
                                        const SessionOptions &options) {
  TBE_ASSIGN_OR_RETURN(ModelSignature signature, ModelSignature::of(model));
  auto state = std::make_unique<State>(model, acl, std::move(signature));
  TBE_RETURN_IF_ERROR(state->openDevice());
  TBE_RETURN_IF_ERROR(state->launcher.load(options.kernelFolder));
  TBE_RETURN_IF_ERROR(state->allocateBuffers());
  TBE_RETURN_IF_ERROR(state->uploadWeights(options.weightsPath));
  return Session(std::move(state));
}

absl::StatusOr<std::vector<Array>>
Session::run(absl::Span<const Array> inputs) {
  Context &context = state->context;
  TBE_RETURN_IF_ERROR(state->signature.checkInputs(inputs));
  std::vector<int64_t> dims;
  for (size_t i = 0; i < inputs.size(); ++i)
    for (size_t axis = 0; axis < inputs[i].shape.size(); ++axis)
      if (state->signature.inputs[i].shape[axis] == kUnknownDim)
        dims.push_back(inputs[i].shape[axis]);
  TBE_ASSIGN_OR_RETURN(std::vector<Array> outputs,
                       state->prepare(inputs, dims.data()));

  void *const *buffer = state->buffers.data() + TbeFirstUserBuffer;
  for (const Array &input : inputs) {
    if (size_t bytes = input.bytes.size())
      TBE_ACL_CALL(context, aclrtMemcpy, *buffer, bytes, input.bytes.data(),
                   bytes, acl::kHostToDevice);
    ++buffer;
  }

  // Even after a failure, what was queued must not outlast this call.
  absl::Status status = state->launcher.run(dims.data(), state->buffers.data());
  status.Update(
      context.acl.check(context.acl.aclrtSynchronizeStream(context.stream),
                        "aclrtSynchronizeStream"));
  TBE_RETURN_IF_ERROR(status);

  for (Array &output : outputs) {
    if (size_t bytes = output.bytes.size())
      TBE_ACL_CALL(context, aclrtMemcpy, output.bytes.data(), bytes, *buffer,
                   bytes, acl::kDeviceToHost);
    ++buffer;
  }
  return outputs;
}
