// What `tbe_mlir.Layout` computes.

#include "Module.h"
#include "tbe/Layout/Pack.h"
#include "tbe/Target/Chip.h"

#include "absl/strings/ascii.h"

using namespace tbe;
using namespace tbe::python;

template <typename T>
static T field(nb::handle layout, const char *name) {
  if (T value{}; nb::try_cast(layout.attr(name), value))
    return value;
  throw Error(std::string("the layout's ") + name + " cannot be " +
              nb::repr(layout.attr(name)).c_str());
}

static Format toFormat(const std::string &name) {
  if (std::optional<Format> format = parseFormat(name))
    return *format;
  throw Error("CANN has no format '" + name + "'");
}

Layout python::toLayout(nb::handle given, DataType dtype) {
  using Number = std::optional<int64_t>;
  auto origin = field<std::string>(given, "origin");
  Layout layout{
      toFormat(origin),
      toFormat(
          field<std::optional<std::string>>(given, "storage").value_or(origin)),
      field<Number>(given, "c0"), field<int64_t>(given, "groups"),
      absl::AsciiStrToUpper(field<std::string>(given, "axes"))};
  Chip chip = check(Chip::find(field<std::string>(given, "soc_version")));
  if (!layout.c0 && takesC0(layout.storage) && layout.origin != layout.storage)
    layout.c0 = chip.c0(dtype);
  auto input = field<Number>(given, "input_size"),
       hidden = field<Number>(given, "hidden_size"),
       state = field<Number>(given, "state_size");
  if (input || hidden || state)
    layout.rnn = RnnSizes{input.value_or(1), hidden.value_or(1), state};
  return layout;
}

static nb::tuple shapeOf(nb::handle layout, const DimList &shape,
                         std::string_view dtype) {
  return toTuple(
      check(storageShape(toLayout(layout, toDataType(dtype)), shape)));
}

static nb::tuple rangeOf(nb::handle layout, const Bounds &range,
                         std::string_view dtype) {
  return toTuple(
      check(storageRange(toLayout(layout, toDataType(dtype)), toRange(range))));
}

static Tensor packTensor(nb::handle given, const Tensor &origin) {
  Layout layout = toLayout(given, origin.dtype());
  Unlocked unlocked;
  Tensor storage = check(TensorBuilder()
                             .dtype(origin.dtype())
                             .shape(origin.shape())
                             .layout(layout)
                             .uninitialized());
  check(pack(layout, origin.shape(), origin.dtype(),
             check(origin.hostBytes()).data(),
             check(storage.hostBytes()).data()));
  return storage;
}

static Tensor unpackTensor(nb::handle given, const Tensor &storage,
                           const DimList &shape) {
  Layout layout = toLayout(given, storage.dtype());
  Shape expected = check(storageShape(layout, shape));
  // A dump may be flat.
  if (storage.byteSize() != check(byteSize(expected, storage.dtype())) ||
      (storage.shape().size() != 1 && storage.shape() != ShapeRef(expected)))
    check(invalid("the array has the shape ", stringifyShape(storage.shape()),
                  ", but ", stringifyShape(shape), " as ", layout.storage,
                  " is ", stringifyShape(expected)));
  Unlocked unlocked;
  Tensor origin = check(
      TensorBuilder().dtype(storage.dtype()).shape(shape).uninitialized());
  check(unpack(layout, shape, storage.dtype(),
               check(storage.hostBytes()).data(),
               check(origin.hostBytes()).data()));
  return origin;
}

void python::bindLayouts(nb::module_ &module) {
  module.def("storage_shape", shapeOf)
      .def("storage_range", rangeOf)
      .def("pack", packTensor)
      .def("unpack", unpackTensor);
}
