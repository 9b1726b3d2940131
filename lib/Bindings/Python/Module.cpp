#include "Module.h"

#include <unistd.h>

using namespace tbe;
using namespace tbe::python;

Unlocked::~Unlocked() {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // At exit, Python unwinds a daemon thread here, which would abort.
    while (true)
      pause();
  }
}

nb::str python::toText(std::string_view bytes) {
  return nb::str(
      nb::bytes(bytes.data(), bytes.size()).attr("decode")("utf-8", "replace"));
}

nb::tuple python::toTuple(ShapeRef shape) {
  return nb::tuple(nb::cast(DimList(shape.begin(), shape.end())));
}

nb::tuple python::toTuple(ShapeRangeRef range) {
  nb::list bounds;
  for (Interval dim : range)
    bounds.append(std::pair(dim.min, dim.max));
  return nb::tuple(bounds);
}

ShapeRange python::toRange(const Bounds &bounds) {
  ShapeRange range;
  for (auto [min, max] : bounds)
    range.push_back({min, max});
  return range;
}

NB_MODULE(_tbe, module) {
  nb::object error = nb::steal(PyErr_NewExceptionWithDoc(
      "tbe_mlir.Error", "Bad input, with the text of its diagnostics.", nullptr,
      nullptr));
  module.attr("Error") = error;
  module.attr("__version__") = TBE_VERSION;
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error &error) {
          PyErr_SetObject(static_cast<PyObject *>(type),
                          toText(error.what()).ptr());
        }
      },
      error.release().ptr());

  bindTensors(module);
  bindLayouts(module);
  bindDescriptors(module);
  bindModels(module);
}
