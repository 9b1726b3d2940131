#include "tbe/Runtime/Session.h"

#include "SessionState.h"
#include "UnderflowCheck.h"
#include "Weights.h"

#include <algorithm>
#include <utility>

using namespace tbe;
using namespace tbe::runtime;

static absl::Status checkChip(const Device &device, std::string_view wanted) {
  TBE_ASSIGN_OR_RETURN(std::string chip, device.chip());
  if (chip != wanted && chip != acl::kAnyChip)
    return invalid("the model was compiled for ", wanted, ", but device ",
                   device.id(), " is an ", chip,
                   "; compile it with --soc-version=", chip);
  return absl::OkStatus();
}

Session::Session(std::shared_ptr<State> state, size_t index)
    : state(std::move(state)), index(index) {}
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
  auto state = std::make_shared<State>(std::move(model), std::move(device),
                                       std::move(signature));
  TBE_RETURN_IF_ERROR(state->open(options));
  return Session(std::move(state), 0);
}

absl::Status Session::close() && {
  std::shared_ptr<State> last = std::move(state);
  return last.use_count() == 1 ? last->close() : absl::OkStatus();
}

const ModelSignature &Session::signature() const {
  return index == 0 ? state->signature : state->entries[index].signature;
}

const Device &Session::device() const { return state->device; }

void *Session::stream() const { return state->resources.stream; }

absl::Span<const std::string> Session::fallbacks() const {
  std::scoped_lock lock(state->mutex);
  return state->fallbacks;
}

absl::StatusOr<Session> Session::entry(std::string_view name) const {
  std::string known;
  for (size_t i = 0; i < state->entries.size(); ++i) {
    const std::string &own = state->entries[i].signature.entry;
    if (own == name)
      return Session(state, i);
    known += (i == 0 ? "'" : ", '") + own + "'";
  }
  return invalid("the model has no entry point '", name, "', but ", known);
}

int64_t Session::cacheLength() const {
  return state->entries[index].context.header.cacheLength;
}

absl::Status Session::resetState() {
  std::scoped_lock lock(state->mutex);
  TBE_RETURN_IF_ERROR(device().makeCurrent());
  return state->zeroStates();
}

absl::Status Session::prepare(Tensors inputs, Tensors outputs) {
  if (state->entries[index].isProgram())
    return signature().checkInputs(inputs);
  std::scoped_lock lock(state->mutex);
  TBE_ASSIGN_OR_RETURN(Entry *entry, state->bind(index, inputs, outputs));
  return state->captureOf(*entry, true).status();
}

void Session::observe(LaunchObserver observer) {
  std::scoped_lock lock(state->mutex);
  state->observer = std::move(observer);
}

static absl::StatusOr<Tensor> allocate(TensorBuilder builder,
                                       TensorPlacement placement,
                                       const Device &device) {
  if (placement == TensorPlacement::Device)
    builder.onDevice(device);
  if (placement == TensorPlacement::Inline)
    builder.inlined();
  return builder.uninitialized();
}

absl::StatusOr<std::vector<Tensor>>
Session::allocateOutputs(Tensors inputs, TensorPlacement placement) {
  std::scoped_lock lock(state->mutex);
  TBE_ASSIGN_OR_RETURN(Entry *entry, state->measure(index, inputs));
  std::vector<Tensor> outputs;
  const int64_t *next = entry->measured.data() + 1;
  for (const ModelPort &port : entry->signature.outputs) {
    if (entry->isProgram() && !isStatic(port.shape))
      return invalid("only a run tells the shape of the output '", port.name,
                     "', so let it allocate the outputs");
    TBE_ASSIGN_OR_RETURN(Tensor output,
                         allocate(port.builder(fillDims(port.shape, next)),
                                  placement, device()));
    outputs.push_back(std::move(output));
  }
  return outputs;
}

absl::StatusOr<std::vector<Tensor>> Session::run(Tensors inputs,
                                                 TensorPlacement placement) {
  if (state->entries[index].isProgram()) {
    std::scoped_lock lock(state->mutex);
    TBE_ASSIGN_OR_RETURN(std::vector<Tensor> results,
                         state->runProgram(inputs, {}));
    std::vector<Tensor> outputs;
    for (size_t i = 0; i < results.size(); ++i) {
      TBE_ASSIGN_OR_RETURN(
          Tensor output,
          allocate(signature().outputs[i].builder(results[i].storageShape()),
                   placement, device()));
      outputs.push_back(std::move(output));
    }
    TBE_RETURN_IF_ERROR(state->deliver(results, outputs));
    return outputs;
  }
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
  if (state->entries[index].isProgram()) {
    TBE_ASSIGN_OR_RETURN(std::vector<Tensor> results,
                         state->runProgram(inputs, outputs));
    return state->deliver(results, outputs);
  }
  TBE_ASSIGN_OR_RETURN(Entry *entry, state->bind(index, inputs, outputs));
  TBE_RETURN_IF_ERROR(state->enqueue(*entry, inputs));
  TBE_RETURN_IF_ERROR(state->finish());
  TBE_RETURN_IF_ERROR(checkUnderflow(entry->context, inputs));
  void *const *address =
      entry->addresses.data() + TbeFirstUserBuffer + inputs.size();
  for (size_t i = 0; i < outputs.size(); ++i)
    if (size_t bytes = outputs[i].device() ? 0 : outputs[i].byteSize())
      TBE_ACL_CALL(entry->context.acl, aclrtMemcpy, outputs[i].data(), bytes,
                   address[i], bytes, acl::kDeviceToHost);
  return absl::OkStatus();
}

absl::Status Session::enqueue(Tensors inputs, Tensors outputs) {
  for (Tensors tensors : {inputs, outputs})
    for (const Tensor &tensor : tensors)
      if (!tensor.device())
        return invalid("a run that is only queued cannot use the tensor '",
                       tensor.name(), "', which is on the host");
  if (state->entries[index].isProgram())
    return runInto(inputs, outputs);
  std::scoped_lock lock(state->mutex);
  TBE_ASSIGN_OR_RETURN(Entry *entry, state->bind(index, inputs, outputs));
  TBE_RETURN_IF_ERROR(state->enqueue(*entry, inputs));
  if (entry->context.header.underflowChecks.count != 0)
    state->queuedInputs.emplace_back(entry,
                                     std::vector(inputs.begin(), inputs.end()));
  return absl::OkStatus();
}

absl::Status Session::synchronize() {
  std::scoped_lock lock(state->mutex);
  TBE_RETURN_IF_ERROR(device().makeCurrent());
  absl::Status status = state->finish();
  for (const auto &[entry, inputs] : std::exchange(state->queuedInputs, {}))
    status.Update(checkUnderflow(entry->context, inputs));
  return status;
}
