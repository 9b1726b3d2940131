#include "tbe/Runtime/Signature.h"

#include "Context.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::runtime;

TensorBuilder ModelPort::builder(ShapeRef storageShape) const {
  return TensorBuilder()
      .name(name)
      .dtype(dtype)
      .layout({originFormat, storageFormat})
      .shape(isStatic(shape) ? ShapeRef(originShape) : storageShape)
      .storageShape(storageShape);
}

static std::vector<ModelPort> portsOf(const TbeModel &model, TbeSpan tensors) {
  std::vector<ModelPort> ports;
  for (const TbeTensorEntry &tensor : slice(model.tensors, tensors)) {
    ShapeRef shape = slice(model.integers, tensor.storageShape);
    ShapeRef origin = slice(model.integers, tensor.originShape);
    ports.push_back({model.text + tensor.name.first,
                     static_cast<DataType>(tensor.dataType),
                     Shape(shape.begin(), shape.end()), widestRange(shape),
                     static_cast<Format>(tensor.originFormat),
                     static_cast<Format>(tensor.storageFormat),
                     Shape(origin.begin(), origin.end())});
    ShapeRef bounds = slice(model.integers, tensor.range);
    for (size_t i = 0; i < bounds.size() / 2; ++i)
      ports.back().range[i] = {
          bounds[2 * i], widestRange(bounds.subspan(2 * i + 1, 1))[0].max};
  }
  return ports;
}

static ModelSignature signatureOf(const TbeModel &model) {
  TbeModelHeader header = readHeader(model);
  return {
      model.text + header.socVersion.first, portsOf(model, header.inputs),
      portsOf(model, header.outputs),
      std::string(model.text + header.entryName.first, header.entryName.count)};
}

static void widen(std::vector<ModelPort> &ports,
                  const std::vector<ModelPort> &others) {
  for (size_t i = 0; i < ports.size(); ++i)
    for (size_t axis = 0; axis < ports[i].shape.size(); ++axis) {
      if (ports[i].shape[axis] == others[i].shape[axis])
        continue;
      ports[i].shape[axis] = kUnknownDim;
      Interval &own = ports[i].range[axis], other = others[i].range[axis];
      own = {std::min(own.min, other.min), own.max && other.max
                                               ? std::max(own.max, other.max)
                                               : std::nullopt};
      if (isOriginFormat(ports[i].storageFormat))
        ports[i].originShape = ports[i].shape;
    }
}

absl::StatusOr<ModelSignature> ModelSignature::of(const TbeModel &model) {
  const TbeModelHeader &header = *model.header;
  if (header.version < 1 || header.version > TbeModelVersion)
    return invalid("the model has format version ", header.version,
                   ", but this runtime reads versions 1 to ",
                   int{TbeModelVersion});
  ModelSignature signature = signatureOf(model);
  for (const TbeModel *gear = &model; gear && readHeader(*gear).isGear;
       gear = gear->next) {
    const ModelSignature &own =
        signature.gears.emplace_back(signatureOf(*gear));
    widen(signature.inputs, own.inputs);
    widen(signature.outputs, own.outputs);
  }
  return signature;
}

static bool hasShape(const ModelPort &port, ShapeRef shape) {
  return std::ranges::equal(shape, port.shape, [](int64_t dim, int64_t own) {
    return dim == own || own == kUnknownDim;
  });
}

static absl::Status checkPort(const ModelPort &port, const Tensor &tensor) {
  if (tensor.dtype() != port.dtype)
    return invalid("has dtype ", tensor.dtype(), ", but the model takes ",
                   port.dtype);
  ShapeRef shape = tensor.storageShape();
  if (!hasShape(port, shape))
    return invalid("has shape ", stringifyShape(shape),
                   ", but the model takes ", stringifyShape(port.shape));
  if (Format format = tensor.layout().storage;
      format != Format::ND && format != port.storageFormat &&
      (port.storageFormat != Format::ND || !keepsOrder(tensor.layout()) ||
       !isOriginFormat(format)))
    return invalid("is stored as ", format, ", but the model takes ",
                   port.storageFormat);
  for (size_t axis = 0; axis < port.range.size(); ++axis)
    if (int64_t dim = shape[axis];
        !port.range[axis].contains({dim, dim}) ||
        (port.shape[axis] == kUnknownDim && dim > INT32_MAX))
      return invalid("has ", dim, " on dim ", axis,
                     ", but the model was compiled for the range ",
                     port.range[axis].min, "~",
                     port.range[axis].max.value_or(INT32_MAX));
  return absl::OkStatus();
}

static absl::Status checkPorts(std::string_view role,
                               absl::Span<const ModelPort> ports,
                               absl::Span<const Tensor> given) {
  if (given.size() != ports.size())
    return invalid("the model takes ", ports.size(), " ", role, "(s), but ",
                   given.size(), " were given");
  for (size_t i = 0; i < given.size(); ++i)
    if (absl::Status status = checkPort(ports[i], given[i]); !status.ok())
      return invalid(role, " ", i, " ('", ports[i].name, "') ",
                     status.message());
  return absl::OkStatus();
}

absl::Status ModelSignature::checkInputs(absl::Span<const Tensor> given) const {
  return gears.empty() ? checkPorts("input", inputs, given)
                       : gearFor(given).status();
}

absl::StatusOr<size_t>
ModelSignature::gearFor(absl::Span<const Tensor> given) const {
  for (size_t i = 0; i < gears.size(); ++i)
    if (std::ranges::equal(gears[i].inputs, given,
                           [](const ModelPort &port, const Tensor &tensor) {
                             return hasShape(port, tensor.storageShape());
                           })) {
      TBE_RETURN_IF_ERROR(gears[i].checkInputs(given));
      return i;
    }
  std::string shapes, known;
  for (const Tensor &tensor : given)
    shapes +=
        (shapes.empty() ? "" : " and ") + stringifyShape(tensor.storageShape());
  for (const ModelSignature &gear : gears)
    known += (known.empty() ? "" : " or ") + gear.entry;
  return invalid("no gear takes inputs of ", shapes,
                 "; the model was compiled for ", known);
}

absl::Status
ModelSignature::checkOutputs(absl::Span<const Tensor> given) const {
  return checkPorts("output", outputs, given);
}
