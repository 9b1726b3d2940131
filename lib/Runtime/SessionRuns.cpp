// Binds the tensors of a run, and queues it.

#include "SessionState.h"
#include "UnderflowCheck.h"

#include "absl/strings/str_cat.h"

using namespace tbe;
using namespace tbe::runtime;

absl::StatusOr<Entry *> Session::State::measure(size_t index, Tensors inputs) {
  if (!signature.gears.empty()) {
    TBE_ASSIGN_OR_RETURN(index, signature.gearFor(inputs));
  }
  Entry &entry = entries[index];
  TBE_RETURN_IF_ERROR(entry.signature.checkInputs(inputs));
  entry.dims.clear();
  for (size_t i = 0; i < inputs.size(); ++i)
    for (size_t axis = 0; axis < inputs[i].storageShape().size(); ++axis)
      if (entry.signature.inputs[i].shape[axis] == kUnknownDim)
        entry.dims.push_back(inputs[i].storageShape()[axis]);
  TBE_RETURN_IF_ERROR(
      entry.launcher.measure(entry.dims.data(), entry.measured.data()));
  return &entry;
}

static bool isResident(const Tensor &tensor) {
  return tensor.device() && tensor.byteSize() != 0;
}

static absl::Status checkMemory(const Device &device, Tensors inputs,
                                Tensors outputs) {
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

static absl::Status checkOutputs(const Entry &entry, Tensors outputs) {
  TBE_RETURN_IF_ERROR(entry.signature.checkOutputs(outputs));
  const int64_t *next = entry.measured.data() + 1;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const ModelPort &port = entry.signature.outputs[i];
    if (isStatic(port.shape))
      continue;
    if (Shape shape = fillDims(port.shape, next);
        shape != outputs[i].storageShape())
      return invalid("output ", i, " ('", port.name, "') has shape ",
                     stringifyShape(outputs[i].storageShape()),
                     ", but these inputs lead to ", stringifyShape(shape));
  }
  return absl::OkStatus();
}

absl::StatusOr<Entry *> Session::State::bind(size_t index, Tensors inputs,
                                             Tensors outputs) {
  TBE_ASSIGN_OR_RETURN(Entry *entry, measure(index, inputs));
  TBE_RETURN_IF_ERROR(checkOutputs(*entry, outputs));
  TBE_RETURN_IF_ERROR(checkMemory(device, inputs, outputs));

  TBE_RETURN_IF_ERROR(device.makeCurrent());
  std::vector<void *> &addresses = entry->addresses;
  addresses[TbeWeightsBuffer] = weights->address;
  addresses[TbeScratchBuffer] = scratch.address;
  TBE_ASSIGN_OR_RETURN(
      addresses[TbeArenaBuffer],
      reserve(arena, entry->context.header.bufferBytes[TbeArenaBuffer] +
                         entry->measured[0]));
  size_t port = 0;
  for (Tensors tensors : {inputs, outputs})
    for (const Tensor &tensor : tensors) {
      TBE_ASSIGN_OR_RETURN(addresses[TbeFirstUserBuffer + port],
          isResident(tensor) ? tensor.data() : reserve(entry->staging[port], tensor.byteSize()));
      ++port;
    }
  // Another model may share the stream.
  TBE_RETURN_IF_ERROR(entry->context.announceChip());
  return entry;
}

absl::StatusOr<acl::Capture *> Session::State::captureOf(Entry &entry,
                                                         bool now) {
  if (!mayCapture || !entry.context.header.isCapturable || observer)
    return nullptr;
  TBE_ASSIGN_OR_RETURN(Replays::Run *run,
                       entry.replays.meet(entry.dims, entry.addresses));
  // On the caller's stream, a capture could take in the work of others.
  bool isWanted = now || (ownsStream && run->meetings > 1);
  if (run->capture || !isWanted)
    return run->capture;
  absl::Status status = entry.replays.capture(*run, [&] {
    return entry.launcher.run(entry.dims.data(), entry.addresses.data());
  });
  if (!status.ok()) {
    mayCapture = false;
    fallbacks.push_back(absl::StrCat(
        "kernels are launched one by one, since their capture failed: ",
        status.message()));
  }
  return run->capture;
}

absl::Status Session::State::enqueue(Entry &entry, Tensors inputs) {
  for (size_t i = 0; i < inputs.size(); ++i)
    if (size_t bytes = inputs[i].device() ? 0 : inputs[i].byteSize())
      TBE_ACL_CALL(resources.acl, aclrtMemcpy,
                   entry.addresses[TbeFirstUserBuffer + i], bytes,
                   inputs[i].data(), bytes, acl::kHostToDevice);
  TBE_ASSIGN_OR_RETURN(acl::Capture *capture, captureOf(entry, false));
  lastRun = &entry;
  entry.runDims = entry.dims;
  entry.runAddresses = entry.addresses;
  absl::Status status = overflow->watch([&]() -> absl::Status {
    if (!capture)
      return entry.launcher.run(entry.dims.data(), entry.addresses.data(),
                                observer);
    TBE_ACL_CALL(resources.acl, aclmdlRIExecuteAsync, capture,
                 resources.stream);
    return absl::OkStatus();
  });
  // The part that was queued must not outlast the caller's tensors.
  if (!status.ok())
    status.Update(synchronize());
  return status;
}

absl::Status Session::State::finish() {
  return overflow->finish([&](auto hasFault)
                              -> absl::StatusOr<std::optional<std::string>> {
    const TbeModelHeader &header = lastRun->context.header;
    // A decoder's step only writes the same place of its cache again.
    if (header.states.count != 0 && header.cacheLength == 0)
      return absl::OutOfRangeError(
          "float16 overflow on the device during a run that changed a state, "
          "and so cannot be repeated to name the node");
    std::vector<void *> &addresses = lastRun->runAddresses;
    addresses[TbeArenaBuffer] = arena.address;
    TBE_ASSIGN_OR_RETURN(
        addresses[TbeScratchBuffer],
        reserve(scratch, header.bufferBytes[TbeScratchBuffer]));
    return lastRun->launcher.findFault(lastRun->runDims.data(),
                                       addresses.data(), std::move(hasFault));
  });
}

absl::Status Session::State::runSegment(size_t index, Tensors inputs,
                                        Allocate allocate) {
  TBE_ASSIGN_OR_RETURN(Entry *entry, measure(index, inputs));
  std::vector<Tensor> outputs;
  const int64_t *next = entry->measured.data() + 1;
  for (const ModelPort &port : entry->signature.outputs) {
    TBE_ASSIGN_OR_RETURN(Tensor output,
                         allocate(port.dtype, fillDims(port.shape, next)));
    outputs.push_back(std::move(output));
  }
  TBE_RETURN_IF_ERROR(bind(index, inputs, outputs).status());
  TBE_RETURN_IF_ERROR(enqueue(*entry, inputs));
  return checksEachSegment ? finish() : absl::OkStatus();
}

absl::Status Session::State::wait() {
  TBE_ASSIGN_OR_RETURN(bool isSuspect, overflow->wait());
  return isSuspect ? absl::AbortedError("float16 may have overflowed")
                   : absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>>
Session::State::runProgram(Tensors inputs, Tensors outputs) {
  Entry &entry = entries.front();
  TBE_RETURN_IF_ERROR(entry.signature.checkInputs(inputs));
  TBE_RETURN_IF_ERROR(checkMemory(device, inputs, outputs));
  TBE_RETURN_IF_ERROR(device.makeCurrent());
  auto attempt = [&](bool isCareful) -> absl::StatusOr<std::vector<Tensor>> {
    checksEachSegment = isCareful;
    absl::StatusOr<std::vector<Tensor>> results =
        Program(entry.context, device, *this, pool).run(inputs);
    // An overflow may be the cause of another failure.
    absl::Status waited = wait();
    if (absl::IsAborted(waited) || (results.ok() && !waited.ok()))
      return waited;
    return results;
  };
  absl::StatusOr<std::vector<Tensor>> results = attempt(/*isCareful=*/false);
  // Later segments have reused the memory that the faulty one read.
  if (absl::IsAborted(results.status()))
    results = attempt(/*isCareful=*/true);
  TBE_RETURN_IF_ERROR(results.status());
  TBE_RETURN_IF_ERROR(checkUnderflow(entry.context, inputs));
  TBE_RETURN_IF_ERROR(entry.signature.checkOutputs(*results));
  return results;
}

absl::Status Session::State::deliver(Tensors results, Tensors outputs) {
  TBE_RETURN_IF_ERROR(signature.checkOutputs(outputs));
  for (size_t i = 0; i < outputs.size(); ++i)
    if (results[i].storageShape() != outputs[i].storageShape())
      return invalid("output ", i, " ('", signature.outputs[i].name,
                     "') has shape ", stringifyShape(outputs[i].storageShape()),
                     ", but these inputs lead to ",
                     stringifyShape(results[i].storageShape()));
  for (size_t i = 0; i < outputs.size(); ++i)
    if (size_t bytes = outputs[i].byteSize())
      TBE_ACL_CALL(resources.acl, aclrtMemcpy, outputs[i].data(), bytes,
                   results[i].data(), bytes,
                   outputs[i].device() ? acl::kDeviceToDevice
                                       : acl::kDeviceToHost);
  return absl::OkStatus();
}
