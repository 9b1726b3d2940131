// `tbe_mlir.Tensor`, and its ways in from and out to other array libraries.

#include "Module.h"

#include <algorithm>
#include <nanobind/ndarray.h>

using namespace tbe;
using namespace tbe::python;
using namespace nb::literals;
using Code = nb::dlpack::dtype_code;

namespace {
/// What other libraries call one of CANN's types.
struct Foreign {
  nb::dlpack::dtype dlpack() const {
    return {static_cast<uint8_t>(code), static_cast<uint8_t>(bitWidth(dtype)),
            1};
  }

  DataType dtype;
  const char *numpy;
  Code code;
  /// The buffer protocol can say only the types that NumPy has itself.
  bool isNumPys = true;
};
} // namespace

static constexpr Foreign kForeign[] = {
    {DataType::Bool, "bool", Code::Bool},
    {DataType::Int8, "int8", Code::Int},
    {DataType::Int16, "int16", Code::Int},
    {DataType::Int32, "int32", Code::Int},
    {DataType::Int64, "int64", Code::Int},
    {DataType::UInt8, "uint8", Code::UInt},
    {DataType::UInt16, "uint16", Code::UInt},
    {DataType::UInt32, "uint32", Code::UInt},
    {DataType::UInt64, "uint64", Code::UInt},
    {DataType::Float16, "float16", Code::Float},
    {DataType::Float32, "float32", Code::Float},
    {DataType::Float64, "float64", Code::Float},
    {DataType::Complex64, "complex64", Code::Complex},
    {DataType::Complex128, "complex128", Code::Complex},
    {DataType::BFloat16, "bfloat16", Code::Bfloat, false},
    {DataType::Float8E5M2, "float8_e5m2", Code::Float8_E5M2, false},
    {DataType::Float8E4M3FN, "float8_e4m3fn", Code::Float8_E4M3FN, false},
    {DataType::Float8E8M0, "float8_e8m0fnu", Code::Float8_E8M0FNU, false},
};

template <typename Key, typename Projection>
static const Foreign *findForeign(Key key, Projection projection) {
  const Foreign *found = std::ranges::find(kForeign, key, projection);
  return found == std::end(kForeign) ? nullptr : found;
}

DataType python::toDataType(std::string_view name) {
  if (const Foreign *foreign = findForeign(name, &Foreign::numpy))
    return foreign->dtype;
  if (std::optional<DataType> dtype = parseDataType(name))
    return *dtype;
  throw Error("CANN has no data type '" + std::string(name) + "'");
}

using Contiguous = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

static Tensor fromDlPack(const Contiguous &array, TensorBuilder builder) {
  const Foreign *foreign = findForeign(array.dtype(), &Foreign::dlpack);
  if (!foreign)
    throw Error("CANN lacks the data type of this DLPack tensor");
  return check(builder.dtype(foreign->dtype)
                   .shape({array.shape_ptr(), array.ndim()})
                   .copyBytes(array.data(), array.nbytes()));
}

static Tensor fromStrings(nb::handle flat, const TensorBuilder &builder) {
  std::vector<std::string> values;
  for (nb::handle value : flat.attr("tolist")()) {
    if (nb::bytes raw; nb::try_cast(value, raw))
      values.emplace_back(raw.c_str(), raw.size());
    else if (!nb::try_cast(value, values.emplace_back()))
      throw Error("an array of objects must hold only str and bytes");
  }
  return check(builder.strings(
      std::vector<std::string_view>(values.begin(), values.end())));
}

static Tensor fromObject(nb::object source, std::string name) {
  TensorBuilder builder;
  builder.name(std::move(name));
  nb::module_ numpy = nb::module_::import_("numpy");
  // NumPy's own DLPack lacks bfloat16 and strings.
  if (nb::hasattr(source, "__dlpack__") && !nb::isinstance<Tensor>(source) &&
      !nb::isinstance(source, numpy.attr("ndarray"))) {
    if (Contiguous array; nb::try_cast(source, array, /*convert=*/false))
      return fromDlPack(array, builder);
    source = numpy.attr("from_dlpack")(source);
  }
  nb::object array = numpy.attr("asarray")(source, "order"_a = "C");
  nb::object dtype = array.attr("dtype"), flat = array.attr("reshape")(-1);
  builder.shape(nb::cast<DimList>(array.attr("shape")));
  if (std::string_view("OSTU").find(nb::cast<char>(dtype.attr("kind"))) !=
      std::string_view::npos)
    return fromStrings(flat, builder);
  auto type = nb::cast<std::string>(dtype.attr("name"));
  const Foreign *foreign = findForeign(std::string_view(type), &Foreign::numpy);
  if (!foreign)
    throw Error("CANN has no data type that is stored as NumPy's " + type);
  builder.dtype(foreign->dtype);
  if (!nb::cast<bool>(dtype.attr("isnative")))
    flat = flat.attr("byteswap")();
  auto bytes = nb::cast<Contiguous>(flat.attr("view")("uint8"));
  return check(builder.copyBytes(bytes.data(), bytes.nbytes()));
}

static const Tensor &tensorOf(nb::handle self) {
  return nb::cast<const Tensor &>(self);
}

static nb::object toNumPy(nb::handle self) {
  const Tensor &tensor = tensorOf(self);
  nb::object flat;
  if (tensor.dtype() == DataType::String) {
    nb::list values;
    for (std::string_view value : check(tensor.strings()))
      values.append(nb::bytes(value.data(), value.size()));
    flat = nb::module_::import_("numpy").attr("array")(values, "object");
  } else if (const Foreign *type =
                 findForeign(tensor.dtype(), &Foreign::dtype)) {
    absl::Span<std::byte> bytes = check(tensor.hostBytes());
    flat = nb::cast(nb::ndarray<nb::numpy, uint8_t>(bytes.data(),
                                                    {bytes.size()}, self))
               .attr("view")(type->numpy);
  } else {
    throw Error("NumPy has no type " +
                std::string(stringifyDataType(tensor.dtype())));
  }
  return flat.attr("reshape")(toTuple(tensor.storageShape()));
}

static nb::object toDlPack(nb::handle self, const nb::kwargs &options) {
  if (options.attr("pop")("copy", nb::none()).is(nb::bool_(true)))
    return toDlPack(self.attr("clone")(), options);
  const Tensor &tensor = tensorOf(self);
  const Foreign *type = findForeign(tensor.dtype(), &Foreign::dtype);
  if (!type)
    throw nb::buffer_error("DLPack has no such data type");
  ShapeRef shape = tensor.storageShape();
  std::vector<size_t> dims(shape.begin(), shape.end());
  return nb::cast(nb::ndarray<nb::array_api>(check(tensor.hostBytes()).data(),
                                             dims.size(), dims.data(), self,
                                             nullptr, type->dlpack()))
      .attr("__dlpack__")(**options);
}

/// NumPy's array has the shape and strides, and holds the tensor.
static int getBuffer(PyObject *self, Py_buffer *view, int flags) noexcept {
  try {
    const Foreign *type = findForeign(tensorOf(self).dtype(), &Foreign::dtype);
    if (type && type->isNumPys)
      return PyObject_GetBuffer(toNumPy(self).ptr(), view, flags);
    PyErr_SetString(PyExc_BufferError, "the buffer protocol has no such data "
                                       "type; use numpy() or DLPack");
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_BufferError, error.what());
  }
  view->obj = nullptr;
  return -1;
}

void python::bindTensors(nb::module_ &module) {
  // It adds bfloat16 and the 8-bit floats to NumPy.
  nb::module_::import_("ml_dtypes");
  static const PyType_Slot slots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void *>(getBuffer)}, {0, nullptr}};
  nb::class_<Tensor>(
      module, "Tensor", nb::type_slots(slots), nb::is_weak_referenceable(),
      "A named array in host memory, which its views keep alive.")
      .def(
          "__init__",
          [](Tensor *self, nb::object source, std::string name) {
            new (self) Tensor(fromObject(std::move(source), std::move(name)));
          },
          "source"_a, "name"_a = "")
      .def_prop_ro("name",
                   [](const Tensor &self) { return toText(self.name()); })
      .def_prop_ro(
          "dtype",
          [](const Tensor &self) { return stringifyDataType(self.dtype()); })
      .def_prop_ro(
          "shape",
          [](const Tensor &self) { return toTuple(self.storageShape()); })
      .def_prop_ro("nbytes", &Tensor::byteSize)
      .def("clone", [](const Tensor &self) { return check(self.clone()); })
      .def(
          "truncate",
          [](const Tensor &self, int64_t axis, int64_t count) {
            return check(self.truncate(axis, count));
          },
          "axis"_a, "count"_a)
      .def("numpy", toNumPy)
      .def(
          "__array__",
          [](nb::handle self, nb::handle dtype, nb::handle copy) {
            return toNumPy(self).attr("__array__")(dtype, "copy"_a = copy);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", toDlPack)
      .def("__dlpack_device__",
           [](const Tensor &) { return std::pair(nb::device::cpu::value, 0); })
      .def("__repr__", [](const Tensor &self) {
        return nb::str("<tbe_mlir.Tensor {!r} {} {}>")
            .format(toText(self.name()), stringifyDataType(self.dtype()),
                    stringifyShape(self.shape()));
      });
}
