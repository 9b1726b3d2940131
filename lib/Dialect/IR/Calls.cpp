#include "tbe/Dialect/IR/Calls.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tbe;

static TensorDescAttr describe(TensorType type, LayoutAttr layout,
                               StringRef name, ConstAttr constant) {
  MLIRContext *context = type.getContext();
  Dims dims(type.getShape());
  if (Layout full = layout.getValue();
      !full.axes.empty() && !layout.getRange()) {
    dims = toDims(expandRank(full, toShape(dims)).value_or(Shape()));
    full.axes.clear();
    layout = LayoutAttr::get(context, full);
  }
  return TensorDescAttr::get(
      context, RankedTensorType::get(dims, type.getElementType()), layout,
      StringAttr::get(context, name), {}, {}, {}, constant, {}, {}, {}, {}, {},
      {}, {}, false, false, false);
}

TensorDescAttr tbe::describeTensor(Value value, StringRef name, Format plain) {
  auto type = cast<RankedTensorType>(value.getType());
  auto layout = cast_or_null<LayoutAttr>(type.getEncoding());
  if (!layout || (plain != Format::ND && !blockingOf(value)))
    layout = LayoutAttr::get(type.getContext(), Layout{plain, plain});
  return describe(type, layout, name, {});
}

TensorDescAttr tbe::inOriginFormat(TensorDescAttr desc) {
  Format origin = desc.getOriginFormat();
  return describe(desc.getTensor(),
                  LayoutAttr::get(desc.getContext(), Layout{origin, origin}),
                  desc.getName(), {});
}

TensorDescAttr tbe::withShape(TensorDescAttr desc, ArrayRef<int64_t> dims) {
  return describe(desc.getTensor().clone(dims), desc.getLayout(),
                  desc.getName(), {});
}

TensorDescAttr tbe::withOrigin(TensorDescAttr desc, Format origin) {
  Layout layout = desc.getLayout().getValue();
  Dims dims;
  for (char axis : axisNames(origin))
    dims.push_back(
        desc.getTensor().getDimSize(axisNames(layout.origin).find(axis)));
  layout.origin = origin;
  return describe(desc.getTensor().clone(dims),
                  LayoutAttr::get(desc.getContext(), layout), desc.getName(),
                  {});
}

OperatorCall &OperatorCall::input(StringRef name, Value value, Format plain) {
  inputs.push_back(
      {ParamKind::Required, {{describeTensor(value, name, plain), value}}});
  return *this;
}

static CallParam describeAs(StringRef name, Value value, const Layout &layout) {
  TensorDescAttr desc =
      describe(cast<TensorType>(value.getType()),
               LayoutAttr::get(value.getContext(), layout), name, {});
  return {ParamKind::Required, {{desc, value}}};
}

OperatorCall &OperatorCall::input(StringRef name, Value value,
                                  const Layout &layout) {
  inputs.push_back(describeAs(name, value, layout));
  return *this;
}

OperatorCall &OperatorCall::output(StringRef name, Value value,
                                   const Layout &layout) {
  outputs.push_back(describeAs(name, value, layout));
  return *this;
}

OperatorCall &OperatorCall::optionalInput(StringRef name, Value value) {
  inputs.push_back({ParamKind::Optional});
  if (value)
    inputs.back().tensors.push_back({describeTensor(value, name), value});
  return *this;
}

OperatorCall &OperatorCall::variadicInput(StringRef name, ValueRange values) {
  inputs.push_back({ParamKind::Variadic});
  for (auto [i, value] : llvm::enumerate(values))
    inputs.back().tensors.push_back(
        {describeTensor(value, (name + Twine(i)).str()), value});
  return *this;
}

OperatorCall &OperatorCall::constantInput(StringRef name,
                                          DenseElementsAttr value) {
  TensorDescAttr desc = describe(cast<TensorType>(value.getType()),
                                 LayoutAttr::get(context, Layout{}), name,
                                 ConstAttr::get(context, value, RangeAttr()));
  inputs.push_back({ParamKind::Required, {{desc, Value()}}});
  return *this;
}

OperatorCall &OperatorCall::intsInput(StringRef name,
                                      ArrayRef<int64_t> values) {
  Builder builder(context);
  if (!llvm::all_of(values, llvm::isInt<32>))
    return constantInput(name, builder.getI64TensorAttr(values));
  return constantInput(
      name, builder.getI32TensorAttr(llvm::to_vector_of<int32_t>(values)));
}

OperatorCall &OperatorCall::output(StringRef name, Value value, Format plain) {
  outputs.push_back(
      {ParamKind::Required, {{describeTensor(value, name, plain), value}}});
  return *this;
}

OperatorCall &OperatorCall::attr(StringRef name, Attribute value) {
  attributes.push_back({StringAttr::get(context, name), value});
  return *this;
}

OperatorCall &OperatorCall::boolAttr(StringRef name, bool value) {
  return attr(name, BoolAttr::get(context, value));
}

OperatorCall &OperatorCall::intAttr(StringRef name, int64_t value) {
  return attr(name, Builder(context).getI64IntegerAttr(value));
}

OperatorCall &OperatorCall::floatAttr(StringRef name, float value) {
  return attr(name, Builder(context).getF32FloatAttr(value));
}

OperatorCall &OperatorCall::stringAttr(StringRef name, StringRef value) {
  return attr(name, StringAttr::get(context, value));
}

OperatorCall &OperatorCall::intsAttr(StringRef name, ArrayRef<int64_t> values) {
  return attr(name, Builder(context).getI64ArrayAttr(values));
}
