// Descriptors, as the literals of the dictionaries that TBE operators receive.

#include "Answers.h"
#include "tbe/Dialect/IR/Elements.h"
#include "tbe/Dialect/IR/TensorDescBuilder.h"
#include "tbe/Layout/Cast.h"
#include "tbe/Translate/Mlir.h"
#include "tbe/Translate/OpJson.h"

#include "mlir/AsmParser/AsmParser.h"

using namespace tbe;
using namespace tbe::python;
using namespace nb::literals;
using mlir::FailureOr;
using mlir::Location;

static std::string
literalOf(bool isOutput,
          llvm::function_ref<FailureOr<TensorDescAttr>(Location)> make) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<TbeDialect>();
  TensorDescAttr desc = check(collectMessages<TensorDescAttr>(
      context, [&] { return make(mlir::UnknownLoc::get(&context)); }));
  std::string literal;
  llvm::raw_string_ostream os(literal);
  printPythonDict(desc, isOutput, os);
  return literal;
}

static mlir::DenseElementsAttr elementsOf(const Tensor &values, DataType dtype,
                                          mlir::MLIRContext *context) {
  if (!isCastable(values.dtype()) || !isCastable(dtype))
    check(invalid("D7: ", values.dtype(), " cannot be the value of a ", dtype,
                  " constant; both must be bool, an integer or a float"));
  int64_t count = numElements(values.shape());
  std::vector<std::byte> bytes(count * byteWidth(dtype));
  castElements(values.dtype(), values.data(), dtype, bytes.data(), count);
  if (!isFloat(dtype)) {
    std::vector<double> given(count), kept(count);
    castElements(values.dtype(), values.data(), DataType::Float64, given.data(),
                 count);
    castElements(dtype, bytes.data(), DataType::Float64, kept.data(), count);
    if (auto lost = std::ranges::mismatch(given, kept).in1; lost != given.end())
      check(invalid("D7: a constant of ", dtype, " cannot hold ", *lost));
  }
  return toElements(
      mlir::RankedTensorType::get({count}, toElementType(context, dtype)),
      bytes);
}

static std::string descriptorJson(nb::handle layout, const DimList &shape,
                                  std::string_view dtypeName,
                                  const std::optional<Bounds> &range,
                                  const std::optional<Bounds> &valueRange,
                                  const Tensor *constant, bool isOutput) {
  DataType dtype = toDataType(dtypeName);
  return literalOf(isOutput, [&](Location loc) {
    TensorDescBuilder builder(loc.getContext());
    builder.dataType(dtype).originShape(shape).layout(toLayout(layout, dtype));
    if (range)
      builder.originRange(toRange(*range));
    if (valueRange)
      builder.valueRange(toRange(*valueRange));
    if (constant)
      builder.value(elementsOf(*constant, dtype, loc.getContext()));
    return builder.build(loc);
  });
}

static std::string parse(std::string_view text, bool isOutput) {
  return literalOf(isOutput, [&](Location loc) -> FailureOr<TensorDescAttr> {
    if (failed(checkNesting({text, "descriptor"}, *loc.getContext())))
      return mlir::failure();
    mlir::Attribute parsed = mlir::parseAttribute(text, loc.getContext());
    if (!parsed)
      return mlir::failure();
    if (auto desc = llvm::dyn_cast<TensorDescAttr>(parsed))
      return desc;
    return mlir::emitError(loc) << parsed << " is no #tbe.tensor_desc";
  });
}

void python::bindDescriptors(nb::module_ &module) {
  module
      .def("describe", descriptorJson, "layout"_a, "shape"_a, "dtype"_a,
           "range"_a.none(), "value_range"_a.none(), "constant"_a.none(),
           "is_output"_a)
      .def("parse_descriptor", parse);
}
