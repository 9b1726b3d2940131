// AscendCL's single-operator launch.

#include "Device.h"
#include "InstalledKernels.h"
#include "OpJson.h"
#include "OverflowApi.h"
#include "Padding.h"
#include "Refusals.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::acl;

struct acl::TensorDesc {
  int32_t dtype;
  int32_t originFormat;
  Shape originShape;
  int32_t storageFormat;
  Shape storageShape;
  std::string name;
  std::optional<std::vector<std::byte>> constant;
  bool onHost = false;
  Counted counted;
};

struct acl::DataBuffer {
  void *data;
  size_t bytes;
  Counted counted;
};

struct acl::Attributes {
  decltype(KernelCall::attributes) values;
  Counted counted;
};

TensorDesc *acl::aclCreateTensorDesc(int32_t dtype, int rank,
                                     const int64_t *dims, int32_t format) {
  if (injectedFault() || rank < 0 || (rank > 0 && !dims))
    return nullptr;
  Shape shape(dims, dims + rank);
  return new TensorDesc{dtype, format, shape, format, shape};
}

void acl::aclDestroyTensorDesc(const TensorDesc *desc) { delete desc; }

void acl::aclSetTensorDescName(TensorDesc *desc, const char *name) {
  desc->name = name;
}

Error acl::aclSetTensorFormat(TensorDesc *desc, int32_t format) {
  TBE_FAIL_IF_TOLD();
  desc->storageFormat = format;
  return kSuccess;
}

Error acl::aclSetTensorShape(TensorDesc *desc, int rank, const int64_t *dims) {
  TBE_FAIL_IF_TOLD();
  desc->storageShape.assign(dims, dims + rank);
  return kSuccess;
}

Error acl::aclSetTensorConst(TensorDesc *desc, void *data, size_t bytes) {
  TBE_FAIL_IF_TOLD();
  if (!data || bytes == 0)
    return fail(kInvalidParameter, "a constant cannot be empty");
  const auto *begin = static_cast<const std::byte *>(data);
  desc->constant.emplace(begin, begin + bytes);
  return kSuccess;
}

Error acl::aclSetTensorPlaceMent(TensorDesc *desc, int32_t place) {
  TBE_FAIL_IF_TOLD();
  desc->onHost = place != 0;
  return kSuccess;
}

DataBuffer *acl::aclCreateDataBuffer(void *data, size_t bytes) {
  return injectedFault() ? nullptr : new DataBuffer{data, bytes};
}

Error acl::aclUpdateDataBuffer(DataBuffer *buffer, void *data, size_t bytes) {
  TBE_FAIL_IF_TOLD();
  *buffer = {data, bytes};
  return kSuccess;
}

Error acl::aclDestroyDataBuffer(const DataBuffer *buffer) {
  delete buffer;
  return injectedFault();
}

Attributes *acl::aclopCreateAttr() {
  return injectedFault() ? nullptr : new Attributes;
}

void acl::aclopDestroyAttr(const Attributes *attributes) { delete attributes; }

static Error set(Attributes *attributes, const char *name,
                 KernelAttribute value) {
  TBE_FAIL_IF_TOLD();
  attributes->values[name] = std::move(value);
  return kSuccess;
}

Error acl::aclopSetAttrBool(Attributes *to, const char *name, uint8_t value) {
  return set(to, name, value != 0);
}

Error acl::aclopSetAttrInt(Attributes *to, const char *name, int64_t value) {
  return set(to, name, value);
}

Error acl::aclopSetAttrFloat(Attributes *to, const char *name, float value) {
  return set(to, name, value);
}

Error acl::aclopSetAttrString(Attributes *to, const char *name,
                              const char *value) {
  return set(to, name, value);
}

Error acl::aclopSetAttrListInt(Attributes *to, const char *name, int count,
                               const int64_t *values) {
  return set(to, name, std::vector(values, values + count));
}

// A kernel here gets types and lists of bools as integers.
Error acl::aclopSetAttrDataType(Attributes *to, const char *name,
                                int32_t value) {
  return set(to, name, int64_t{value});
}

Error acl::aclopSetAttrListBool(Attributes *to, const char *name, int count,
                                const uint8_t *values) {
  return set(to, name, std::vector<int64_t>(values, values + count));
}

static Error refuseList(const char *name, const char *entries) {
  return fail(kNotSupported, "'", name, "' is a list of ", entries,
              ", which no kernel of the host device takes");
}

Error acl::aclopSetAttrListFloat(Attributes *, const char *name, int,
                                 const float *) {
  return refuseList(name, "floats");
}

Error acl::aclopSetAttrListString(Attributes *, const char *name, int,
                                  const char **) {
  return refuseList(name, "strings");
}

Error acl::aclopSetAttrListListInt(Attributes *, const char *name, int,
                                   const int *, const int64_t *const *) {
  return refuseList(name, "lists");
}

// The kernels always compute in the types that they are given.
Error acl::aclSetCompileopt(int32_t option, const char *value) {
  TBE_FAIL_IF_TOLD();
  if (option < 0 || option > 16 || !value)
    return fail(kInvalidParameter, "no compile option has the number ", option);
  return kSuccess;
}

/// aclFormat has only some of GE's formats, and no group count.
static std::optional<Format> declaredFormat(int32_t number) {
  using enum Format;
  for (Format format :
       {NCHW, NHWC, ND, NC1HWC0, FRACTAL_Z, NC1HWC0_C04, HWCN, NDHWC,
        FRACTAL_NZ, NCDHW, NDC1HWC0, FRACTAL_Z_3D, NC, NCL})
    if (number == static_cast<int32_t>(format))
      return format;
  return std::nullopt;
}

static absl::StatusOr<OperandInfo> describe(const TensorDesc &desc,
                                            const DataBuffer &buffer) {
  TBE_ASSIGN_OR_RETURN(
      OperandInfo info,
      describeOperand(dataTypeFromNumber(desc.dtype),
                      declaredFormat(desc.originFormat), desc.originShape,
                      declaredFormat(desc.storageFormat), desc.storageShape));
  info.constant = desc.constant;
  if (const auto *data = static_cast<const std::byte *>(buffer.data);
      desc.onHost && !info.constant)
    info.constant.emplace(data, data + buffer.bytes);
  return info;
}

static absl::StatusOr<Extent> extentOf(const std::optional<OperandInfo> &info,
                                       const DataBuffer &buffer) {
  if (!info || info->constant)
    return Extent{};
  if (std::cmp_less(buffer.bytes, info->bytes()))
    return invalid("a buffer has ", buffer.bytes, " bytes, but ",
                   stringifyShape(info->storageShape), " ", info->dtype,
                   " needs ", info->bytes());
  return Extent{static_cast<std::byte *>(buffer.data), info->bytes()};
}

static absl::StatusOr<Task>
buildTask(KernelCall call, absl::Span<const TensorDesc *const> descs,
          absl::Span<const DataBuffer *const> buffers, size_t numInputs,
          const std::optional<Chip> &chip) {
  std::vector<std::string> names;
  for (size_t i = 0; i < descs.size(); ++i) {
    // GE would take the second for a new description of the first.
    const std::string &name = descs[i]->name;
    if (!name.empty() &&
        std::count(names.begin() + (i < numInputs ? 0 : numInputs), names.end(),
                   name) != 0)
      return invalid("two operands have the name '", name, "'");
    names.push_back(name);
    if (i >= numInputs) {
      TBE_ASSIGN_OR_RETURN(call.outputs.emplace_back(),
                           describe(*descs[i], *buffers[i]));
    } else if (descs[i]->dtype == kUndefined) {
      call.inputs.emplace_back();
    } else {
      TBE_ASSIGN_OR_RETURN(call.inputs.emplace_back(),
                           describe(*descs[i], *buffers[i]));
    }
  }
  if (chip)
    TBE_RETURN_IF_ERROR(checkSingleOperator(call, *chip));
  Task task{.name = call.type, .route = "single-op"};
  TBE_ASSIGN_OR_RETURN(task.kernel, installedKernel(call.type).build(call));
  for (size_t i = 0; i < descs.size(); ++i) {
    bool isInput = i < numInputs;
    TBE_ASSIGN_OR_RETURN(
        Extent extent,
        extentOf(isInput ? call.inputs[i] : call.outputs[i - numInputs], *buffers[i]));
    (isInput ? task.inputs : task.outputs).push_back(extent);
  }
  if (int64_t bytes = chip ? clearedBytes(call) : 0; bytes != 0) {
    task.kernel = [bytes,
                   kernel = std::move(task.kernel)](const KernelBuffers &data) {
      std::fill_n(data.outputs[0], bytes, std::byte{0});
      return kernel(data);
    };
  }
  std::vector<std::string> placements;
  for (const TensorDesc *desc : descs)
    placements.emplace_back(desc->constant ? "constant"
                            : desc->onHost ? "host"
                                           : "");
  task.traceLine = traceLineOf(call, names, placements);
  task.worksInPlace = installedKernel(call.type).worksInPlace;
  return task;
}

Error acl::aclopCompileAndExecute(const char *type, int numInputs,
                                  const TensorDesc *const *inputDescs,
                                  const DataBuffer *const *inputs,
                                  int numOutputs,
                                  const TensorDesc *const *outputDescs,
                                  DataBuffer *const *outputs,
                                  const Attributes *attributes, int32_t,
                                  int32_t, const char *, Stream *stream) {
  TBE_FAIL_IF_TOLD();
  std::vector descs(inputDescs, inputDescs + numInputs);
  descs.insert(descs.end(), outputDescs, outputDescs + numOutputs);
  std::vector buffers(inputs, inputs + numInputs);
  buffers.insert(buffers.end(), outputs, outputs + numOutputs);
  if (!type || std::ranges::count(descs, nullptr) != 0 ||
      std::ranges::count(buffers, nullptr) != 0)
    return fail(kInvalidParameter,
                "the type, a descriptor or a buffer is null");

  if (isStatusOperator(type))
    return launchStatusOperator(
        type,
        numOutputs == 1 ? Extent{static_cast<std::byte *>(outputs[0]->data),
                                 static_cast<int64_t>(outputs[0]->bytes)}
                        : Extent{},
        stream);
  KernelCall call{type};
  if (attributes)
    call.attributes = attributes->values;
  std::optional<Chip> chip;
  if (Error error = Device::get().withStream(stream, [&](const Stream &own) {
        chip = own.chip;
        if (own.capture)
          return fail(kStreamCaptured,
                      "an operator that may be compiled cannot be captured");
        return chip && chip->family == ChipFamily::Ascend950
                   ? fail(kNotSupported, chip->storeName,
                          " lacks aclopCompileAndExecute")
                   : kSuccess;
      }))
    return error;
  absl::StatusOr<Task> task =
      buildTask(std::move(call), descs, buffers, numInputs, chip);
  if (!task.ok())
    return fail(absl::IsNotFound(task.status()) ? kOperatorNotFound
                                                : kInvalidParameter,
                task.status().message());
  if (std::ranges::all_of(task->outputs, [](Extent e) { return e.bytes == 0; }))
    return kSuccess;
  return Device::get().enqueue(stream, *std::move(task));
}
