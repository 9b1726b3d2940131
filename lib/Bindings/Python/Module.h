// What the parts of the extension module share.

#ifndef TBE_LIB_BINDINGS_PYTHON_MODULE_H
#define TBE_LIB_BINDINGS_PYTHON_MODULE_H

#include "tbe/Runtime/Tensor.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace tbe::python {

namespace nb = nanobind;

/// Becomes `tbe_mlir.Error`.
struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};

inline void check(const absl::Status &status) {
  if (!status.ok())
    throw Error(std::string(status.message()));
}

template <typename T>
T check(absl::StatusOr<T> result) {
  check(result.status());
  return *std::move(result);
}

/// Releases the GIL while it lives.
class Unlocked {
public:
  Unlocked() = default;
  Unlocked(const Unlocked &) = delete;
  ~Unlocked();

private:
  PyThreadState *state = PyEval_SaveThread();
};

/// Names in a model need not be UTF-8.
nb::str toText(std::string_view bytes);

nb::tuple toTuple(ShapeRef shape);
nb::tuple toTuple(ShapeRangeRef range);

using DimList = std::vector<int64_t>;
using Bounds = std::vector<std::pair<int64_t, std::optional<int64_t>>>;
ShapeRange toRange(const Bounds &bounds);

/// Takes CANN's names and NumPy's.
DataType toDataType(std::string_view name);

/// `layout` is a `tbe_mlir.Layout`.
Layout toLayout(nb::handle layout, DataType dtype);

void bindDescriptors(nb::module_ &module);
void bindLayouts(nb::module_ &module);
void bindModels(nb::module_ &module);
void bindTensors(nb::module_ &module);

} // namespace tbe::python

#endif // TBE_LIB_BINDINGS_PYTHON_MODULE_H
