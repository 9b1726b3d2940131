#include "Lowering.h"

#include "HostDevice/OpJson.h"
#include "HostDevice/Saturation.h"
#include "Layout/StridedCopy.h"
#include "tbe/Layout/Cast.h"

using namespace tbe;
using namespace tbe::acl;

float Lowering::real(size_t index) const {
  const auto *scalar = std::get_if<NnScalar>(&arguments[index]);
  if (!scalar)
    return static_cast<float>(get<double>(index));
  float value = 0;
  castElements(scalar->dtype, scalar->bytes.data(), DataType::Float32, &value,
               1);
  return value;
}

static OperandInfo infoOf(const View &view) {
  auto format = static_cast<Format>(view.format);
  if (view.isTiled())
    return {
        view.dtype(),
        {Format::ND, format, view.storage.empty() ? 1 : view.storage.back()},
        view.shape,
        view.storage};
  return {view.dtype(), {format, format}, view.shape, view.shape};
}

Lowering &Lowering::input(const View &given) {
  call.inputs.emplace_back(infoOf(given));
  read.emplace_back(given);
  return *this;
}

Lowering &Lowering::inputs(std::initializer_list<size_t> indices) {
  for (size_t index : indices)
    if (has(index)) {
      input(view(index));
    } else {
      call.inputs.emplace_back();
      read.emplace_back();
    }
  return *this;
}

Lowering &Lowering::constant(const Ints &values) {
  const auto *bytes = reinterpret_cast<const std::byte *>(values.data());
  Shape shape = {std::ssize(values)};
  call.inputs.emplace_back(
      OperandInfo{DataType::Int64,
                  {},
                  shape,
                  shape,
                  std::vector(bytes, bytes + values.size() * sizeof(int64_t))});
  read.emplace_back();
  return *this;
}

Lowering &Lowering::constant(const NnScalar &scalar, DataType dtype) {
  std::vector<std::byte> bytes(byteWidth(dtype));
  castElements(scalar.dtype, scalar.bytes.data(), dtype, bytes.data(), 1);
  call.inputs.emplace_back(OperandInfo{.dtype = dtype, .constant = bytes});
  read.emplace_back();
  return *this;
}

Lowering &Lowering::output(const View &given) {
  return castOutput(given, given.dtype());
}

Lowering &Lowering::outputs(std::initializer_list<size_t> indices) {
  for (size_t index : indices)
    output(view(index));
  return *this;
}

Lowering &Lowering::discard(ShapeRef shape, DataType dtype) {
  Shape dims(shape.begin(), shape.end());
  call.outputs.push_back({dtype, {}, dims, dims});
  written.emplace_back();
  return *this;
}

Lowering &Lowering::castOutput(const View &given, DataType dtype) {
  call.outputs.emplace_back(infoOf(given)).dtype = dtype;
  written.emplace_back(given);
  return *this;
}

Lowering &Lowering::set(const char *name, KernelAttribute value) {
  call.attributes[name] = std::move(value);
  return *this;
}

/// Between a view and row-major memory.
static void copy(const View &view, bool intoView, const std::byte *source,
                 std::byte *target) {
  Shape plain = rowMajorStrides(view.shape);
  CopyNest nest;
  for (size_t i = 0; i < plain.size(); ++i)
    nest.push_back({view.shape[i], intoView ? plain[i] : view.strides[i],
                    intoView ? view.strides[i] : plain[i]});
  stridedCopy(nest, byteWidth(view.dtype()), source, target);
}

/// Copies and casts around `kernel` what it cannot use where it is.
static Kernel withCopies(Kernel kernel, std::vector<std::optional<View>> read,
                         std::vector<std::optional<View>> written,
                         std::vector<OperandInfo> results) {
  return [kernel = std::move(kernel), read = std::move(read),
          written = std::move(written), results = std::move(results)](
             const KernelBuffers &given) -> absl::Status {
    KernelBuffers data = given;
    data.outputs.resize(results.size());
    std::vector<std::vector<std::byte>> held;
    auto hold = [&](const Shape &shape, DataType dtype) {
      return held.emplace_back(numElements(shape) * byteWidth(dtype)).data();
    };
    for (size_t i = 0; i < read.size(); ++i)
      if (const std::optional<View> &view = read[i];
          view && !view->isContiguous()) {
        std::byte *plain = hold(view->shape, view->dtype());
        copy(*view, false, std::exchange(data.inputs[i], plain), plain);
      }
    for (size_t i = 0; i < written.size(); ++i)
      if (const std::optional<View> &view = written[i];
          !view || !view->isContiguous() || view->dtype() != results[i].dtype)
        data.outputs[i] = hold(results[i].shape, results[i].dtype);
    TBE_RETURN_IF_ERROR(kernel(data));
    for (size_t i = 0; i < written.size(); ++i)
      if (const std::optional<View> &view = written[i];
          view && data.outputs[i] != given.outputs[i]) {
        std::byte *cast = hold(view->shape, view->dtype());
        castElements(results[i].dtype, data.outputs[i], view->dtype(), cast,
                     numElements(view->shape));
        copy(*view, true, cast, given.outputs[i]);
      }
    return absl::OkStatus();
  };
}

absl::StatusOr<Task> Lowering::build() {
  TBE_ASSIGN_OR_RETURN(Kernel kernel, buildSaturatingKernel(call));
  Task task{.name = std::string(function),
            .kernel =
                withCopies(std::move(kernel), read, written, call.outputs),
            .worksInPlace = worksInPlace(call.type),
            .route = "aclnn",
            .call = function,
            .alignment = 32};
  std::vector<std::string> names, placements;
  for (const std::optional<View> &view : read) {
    const std::optional<OperandInfo> &info = call.inputs[names.size()];
    placements.emplace_back(info && info->constant ? "host" : "");
    names.push_back("x" + std::to_string(names.size()));
    task.inputs.push_back(view ? view->extent() : Extent());
  }
  for (const std::optional<View> &view : written) {
    names.push_back("y" + std::to_string(task.outputs.size()));
    task.outputs.push_back(view ? view->extent() : Extent());
  }
  task.traceLine = traceLineOf(call, names, placements);
  return task;
}
