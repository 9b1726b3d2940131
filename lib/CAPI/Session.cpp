#include "Handles.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::capi;

static std::string orEmpty(const char *text) { return text ? text : ""; }

TbeStatus tbeDeviceOpen(const char *aclLibrary, const TbeDeviceOptions *options,
                        TbeDevice *device) {
  return guard({device}, [&] {
    TBE_ASSIGN_OR_RETURN(acl::Library acl, aclLibrary
                                               ? acl::Library::load(aclLibrary)
                                               : acl::Library::linked());
    TbeDeviceOptions given = options ? *options : TbeDeviceOptions{};
    TBE_ASSIGN_OR_RETURN(
        Device opened,
        Device::open(acl, {given.id, orEmpty(given.configPath), given.context}));
    *device = devices().add(std::move(opened));
    return absl::OkStatus();
  });
}

TbeStatus tbeDeviceDestroy(TbeDevice device) {
  return guard({}, [&] {
    TBE_ASSIGN_OR_RETURN(Device own, devices().take(device));
    return std::move(own).close();
  });
}

TbeStatus tbeFinalize(void) { return guard({}, Device::finalize); }

TbeStatus tbeSessionCreate(const TbeModel *model, TbeDevice device,
                           const TbeSessionOptions *options,
                           TbeSession *session) {
  return guard({model, options, session}, [&] {
    TBE_ASSIGN_OR_RETURN(Device own, devices().find(device));
    TBE_ASSIGN_OR_RETURN(Session created,
                         Session::create(*model, std::move(own),
                                         {orEmpty(options->weightsPath),
                                          orEmpty(options->kernelFolder),
                                          options->stream, !options->anyChip}));
    *session = sessions().add(std::make_shared<Session>(std::move(created)));
    return absl::OkStatus();
  });
}

TbeStatus tbeSessionDestroy(TbeSession session) {
  return guard({}, [&] {
    TBE_ASSIGN_OR_RETURN(std::shared_ptr<Session> own, sessions().take(session));
    // A thread that is still using it closes it when it has finished.
    return own.use_count() == 1 ? std::move(*own).close() : absl::OkStatus();
  });
}

static TbeStatus withSession(TbeSession handle,
                             std::initializer_list<const void *> needed,
                             absl::FunctionRef<absl::Status(Session &)> work) {
  return guard(needed, [&] {
    TBE_ASSIGN_OR_RETURN(std::shared_ptr<Session> own, sessions().find(handle));
    return work(*own);
  });
}

TbeStatus tbeSessionDescribe(TbeSession session, TbeSessionInfo *info) {
  return withSession(session, {info}, [&](Session &own) {
    *info = {own.signature().inputs.size(), own.signature().outputs.size(),
             own.fallbacks().size(), own.stream()};
    return absl::OkStatus();
  });
}

static absl::Status describePort(absl::Span<const ModelPort> ports,
                                 size_t index, TbePort &result) {
  if (index >= ports.size())
    return invalid("there is no port ", index, " among ", ports.size());
  const ModelPort &port = ports[index];
  if (std::max(port.shape.size(), port.originShape.size()) > kMaxRank)
    return invalid("'", port.name, "' has more than ", kMaxRank, " dims");
  // An open shape is row-major, so the caller need only fill in `shape`.
  bool fixed = isStatic(port.shape);
  ShapeRef shape = fixed ? port.originShape : port.shape;
  result = {tbeDescribe(static_cast<int32_t>(port.dtype), shape.size(),
                        shape.data())};
  result.desc.name = port.name.c_str();
  result.desc.originFormat = static_cast<int32_t>(port.originFormat);
  result.desc.storageFormat = static_cast<int32_t>(port.storageFormat);
  result.desc.hasStorageShape = fixed;
  result.desc.storageRank = port.shape.size();
  for (size_t axis = 0; axis < port.shape.size(); ++axis) {
    result.desc.storageShape[axis] = port.shape[axis];
    result.least[axis] = port.range[axis].min;
    result.most[axis] = port.range[axis].max.value_or(kUnknownDim);
  }
  return absl::OkStatus();
}

TbeStatus tbeSessionInput(TbeSession session, size_t index, TbePort *port) {
  return withSession(session, {port}, [&](Session &own) {
    return describePort(own.signature().inputs, index, *port);
  });
}

TbeStatus tbeSessionOutput(TbeSession session, size_t index, TbePort *port) {
  return withSession(session, {port}, [&](Session &own) {
    return describePort(own.signature().outputs, index, *port);
  });
}

TbeStatus tbeSessionFallback(TbeSession session, size_t index,
                             const char **reason) {
  return withSession(session, {static_cast<void *>(reason)}, [&](Session &own) {
    if (index >= own.fallbacks().size())
      return invalid("there is no fallback ", index, " among ",
                     own.fallbacks().size());
    *reason = own.fallbacks()[index].c_str();
    return absl::OkStatus();
  });
}

using TensorList = absl::InlinedVector<Tensor, 16>;

static absl::StatusOr<TensorList> findAll(const TbeTensor *handles,
                                          size_t count) {
  TensorList list;
  for (size_t i = 0; i < count; ++i) {
    TBE_ASSIGN_OR_RETURN(Tensor tensor, tensors().find(handles[i]));
    list.push_back(std::move(tensor));
  }
  return list;
}

/// Calls `Session::run` or `Session::allocateOutputs`.
static TbeStatus giveOutputs(decltype(&Session::run) method, TbeSession session,
                             const TbeTensor *inputs, size_t numInputs,
                             int32_t placement, TbeTensor *outputs,
                             size_t numOutputs) {
  return withSession(
      session, {array(inputs, numInputs), array(outputs, numOutputs)},
      [&](Session &own) {
        if (numOutputs != own.signature().outputs.size())
          return invalid("the model gives ", own.signature().outputs.size(),
                         " output(s), not ", numOutputs);
        TBE_ASSIGN_OR_RETURN(TensorPlacement place, toPlacement(placement));
        TBE_ASSIGN_OR_RETURN(TensorList given, findAll(inputs, numInputs));
        TBE_ASSIGN_OR_RETURN(auto made, (own.*method)(given, place));
        for (size_t i = 0; i < numOutputs; ++i)
          outputs[i] = tensors().add(made[i]);
        return absl::OkStatus();
      });
}

TbeStatus tbeSessionRun(TbeSession session, const TbeTensor *inputs,
                        size_t numInputs, TbeTensor *outputs,
                        size_t numOutputs) {
  return giveOutputs(&Session::run, session, inputs, numInputs,
                     TbePlacementHost, outputs, numOutputs);
}

TbeStatus tbeSessionAllocateOutputs(TbeSession session, const TbeTensor *inputs,
                                    size_t numInputs, int32_t placement,
                                    TbeTensor *outputs, size_t numOutputs) {
  return giveOutputs(&Session::allocateOutputs, session, inputs, numInputs,
                     placement, outputs, numOutputs);
}

/// Calls `Session::runInto`, `Session::enqueue` or `Session::prepare`.
static TbeStatus fillOutputs(decltype(&Session::runInto) method,
                             TbeSession session, const TbeTensor *inputs,
                             size_t numInputs, const TbeTensor *outputs,
                             size_t numOutputs) {
  return withSession(session,
                     {array(inputs, numInputs), array(outputs, numOutputs)},
                     [&](Session &own) {
        TBE_ASSIGN_OR_RETURN(TensorList read, findAll(inputs, numInputs));
        TBE_ASSIGN_OR_RETURN(TensorList written, findAll(outputs, numOutputs));
                       return (own.*method)(read, written);
                     });
}

TbeStatus tbeSessionRunInto(TbeSession session, const TbeTensor *inputs,
                            size_t numInputs, const TbeTensor *outputs,
                            size_t numOutputs) {
  return fillOutputs(&Session::runInto, session, inputs, numInputs, outputs,
                     numOutputs);
}

TbeStatus tbeSessionEnqueue(TbeSession session, const TbeTensor *inputs,
                            size_t numInputs, const TbeTensor *outputs,
                            size_t numOutputs) {
  return fillOutputs(&Session::enqueue, session, inputs, numInputs, outputs,
                     numOutputs);
}

TbeStatus tbeSessionSynchronize(TbeSession session) {
  return withSession(session, {},
                     [](Session &own) { return own.synchronize(); });
}

TbeStatus tbeSessionPrepare(TbeSession session, const TbeTensor *inputs,
                            size_t numInputs, const TbeTensor *outputs,
                            size_t numOutputs) {
  return fillOutputs(&Session::prepare, session, inputs, numInputs, outputs,
                     numOutputs);
}

TbeStatus tbeSessionEntry(TbeSession session, const char *name,
                          TbeSession *entry) {
  return withSession(session, {name, entry}, [&](Session &own) {
    TBE_ASSIGN_OR_RETURN(Session other, own.entry(name));
    *entry = sessions().add(std::make_shared<Session>(std::move(other)));
    return absl::OkStatus();
  });
}

TbeStatus tbeSessionResetState(TbeSession session) {
  return withSession(session, {},
                     [](Session &own) { return own.resetState(); });
}
