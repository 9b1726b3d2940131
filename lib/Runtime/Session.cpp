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

  absl::Status openDevice();
  absl::Status allocate(int64_t bytes);
  absl::Status allocateBuffers();
  absl::Status uploadWeights(const std::string &path);

  Context context;
  TbeLauncher launcher;
  ModelSignature signature;
  std::vector<void *> buffers;
};

static std::vector<ModelPort> portsOf(const TbeModel &model, TbeSpan tensors) {
  std::vector<ModelPort> ports;
  for (const TbeTensorEntry &tensor : slice(model.tensors, tensors)) {
    ShapeRef shape = slice(model.integers, tensor.storageShape);
    ports.push_back({model.text + tensor.name.first,
                     static_cast<DataType>(tensor.dataType),
                     Shape(shape.begin(), shape.end())});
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
    if (given[i].shape != port.shape)
      return invalid("input ", i, " ('", port.name, "') has shape ",
                     stringifyShape(given[i].shape), ", but the model takes ",
                     stringifyShape(port.shape));
    if (std::ssize(given[i].bytes) !=
        numElements(port.shape) * byteWidth(port.dtype))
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

absl::Status Session::State::allocate(int64_t bytes) {
  void *buffer = nullptr;
  // AscendCL refuses to allocate nothing.
  TBE_ACL_CALL(context, aclrtMalloc, &buffer, std::max<int64_t>(bytes, 1), 0);
  buffers.push_back(context.own(buffer, context.acl.aclrtFree));
  return absl::OkStatus();
}

absl::Status Session::State::allocateBuffers() {
  const TbeModelHeader &header = *context.model.header;
  for (int buffer = 0; buffer < TbeFirstUserBuffer; ++buffer) {
    bool unused = buffer == TbeScratchBuffer && !launcher.needsScratch();
    TBE_RETURN_IF_ERROR(allocate(unused ? 0 : header.bufferBytes[buffer]));
  }
  for (TbeSpan tensors : {header.inputs, header.outputs})
    for (const TbeTensorEntry &tensor : slice(context.model.tensors, tensors))
      TBE_RETURN_IF_ERROR(allocate(tensor.bytes));
  return absl::OkStatus();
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
  void *const *buffer = state->buffers.data() + TbeFirstUserBuffer;
  for (const Array &input : inputs) {
    if (size_t bytes = input.bytes.size())
      TBE_ACL_CALL(context, aclrtMemcpy, *buffer, bytes, input.bytes.data(),
                   bytes, acl::kHostToDevice);
    ++buffer;
  }

  // Even after a failure, what was queued must not outlast this call.
  absl::Status status = state->launcher.run(state->buffers.data());
  status.Update(
      context.acl.check(context.acl.aclrtSynchronizeStream(context.stream),
                        "aclrtSynchronizeStream"));
  TBE_RETURN_IF_ERROR(status);

  std::vector<Array> outputs;
  for (const ModelPort &port : state->signature.outputs) {
    TBE_ASSIGN_OR_RETURN(Array output, Array::zeros(port.dtype, port.shape));
    if (size_t bytes = output.bytes.size())
      TBE_ACL_CALL(context, aclrtMemcpy, output.bytes.data(), bytes, *buffer,
                   bytes, acl::kDeviceToHost);
    ++buffer;
    outputs.push_back(std::move(output));
  }
  return outputs;
}
