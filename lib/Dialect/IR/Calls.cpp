#include "tbe/Dialect/IR/Calls.h"

#include "Memo.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tbe;

Sizes tbe::expandSizes(const Layout &layout, ArrayRef<Size> sizes) {
  // Each dim stands for its own place, counted from 2.
  auto places = llvm::to_vector(llvm::seq<int64_t>(2, std::ssize(sizes) + 2));
  Sizes result;
  for (int64_t place : expandRank(layout, toShape(places)).value_or(Shape()))
    result.push_back(place == 1 ? 1 : sizes[place - 2]);
  return result;
}

static TensorDescAttr assemble(Type tensor, LayoutAttr layout, StringRef name,
                               ConstAttr constant) {
  MLIRContext *context = tensor.getContext();
  return TensorDescAttr::get(
      context, cast<RankedTensorType>(tensor).dropEncoding(), layout,
      StringAttr::get(context, name), {}, {}, {}, constant, {}, {}, {}, {}, {},
      {}, {}, false, false, false);
}

static TensorDescAttr describe(Sizes sizes, Type element, Layout layout,
                               StringRef name, ConstAttr constant = {}) {
  if (!layout.axes.empty())
    sizes = expandSizes(layout, sizes);
  layout.axes.clear();
  RankedTensorType type = getTensorType(
      sizes, element, LayoutAttr::get(element.getContext(), layout));
  return assemble(type, cast<LayoutAttr>(type.getEncoding()), name, constant);
}

TensorDescAttr tbe::describeTensor(Value value, StringRef name, Format plain) {
  auto key = std::tuple(value.getType(),
                        StringAttr::get(value.getContext(), name), plain);
  return remember(Memo::of(value.getContext()).descs, key, [&] {
    LayoutAttr layout = layoutOf(value.getType());
    bool isPlain = !layout || (plain != Format::ND && !blockingOf(value));
    return describe(sizesOf(value), getElementTypeOrSelf(value),
                    isPlain ? Layout{plain, plain} : layout.getValue(), name);
  });
}

Sizes tbe::sizesOf(TensorDescAttr desc) {
  SizesAttr formulas = desc.getLayout().getSizes();
  return formulas ? Sizes(formulas.getValues()) : sizesOf(desc.getTensor());
}

TensorDescAttr tbe::withRange(TensorDescAttr desc) {
  if (!desc.getLayout().getSizes())
    return desc;
  return remember(Memo::of(desc.getContext()).descsWithRange, desc, [&] {
    ShapeRange range = rangeOf(sizesOf(desc));
    MLIRContext *context = desc.getContext();
    return assemble(
        desc.getTensor(),
        LayoutAttr::get(
            context, desc.getLayout().getValue(),
            RangeAttr::get(context, ArrayRef(range.data(), range.size()))),
        desc.getName(), {});
  });
}

TensorDescAttr tbe::inOriginFormat(TensorDescAttr desc) {
  Format origin = desc.getOriginFormat();
  return describe(sizesOf(desc), desc.getTensor().getElementType(),
                  Layout{origin, origin}, desc.getName());
}

TensorDescAttr tbe::withShape(TensorDescAttr desc, ArrayRef<Size> sizes) {
  return describe(Sizes(sizes), desc.getTensor().getElementType(),
                  desc.getLayout().getValue(), desc.getName());
}

TensorDescAttr tbe::withOrigin(TensorDescAttr desc, Format origin) {
  Layout layout = desc.getLayout().getValue();
  Sizes sizes;
  for (char axis : axisNames(origin))
    sizes.push_back(sizesOf(desc)[axisNames(layout.origin).find(axis)]);
  layout.origin = origin;
  return describe(sizes, desc.getTensor().getElementType(), layout,
                  desc.getName());
}

OperatorCall &OperatorCall::input(StringRef name, Value value, Format plain) {
  inputs.push_back(
      {ParamKind::Required, {{describeTensor(value, name, plain), value}}});
  return *this;
}

static CallParam describeAs(StringRef name, Value value, const Layout &layout) {
  TensorDescAttr desc =
      describe(sizesOf(value), getElementTypeOrSelf(value), layout, name);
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
  DenseElementsAttr list = value.reshape(value.getType().clone({value.size()}));
  TensorDescAttr desc =
      describe(sizesOf(value.getType()), value.getElementType(), {}, name,
               ConstAttr::get(context, list, RangeAttr()));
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

static Dims numbersOf(ArrayRef<Size> sizes) {
  return llvm::map_to_vector(sizes,
                             [](const Size &size) { return size.dim(); });
}

OperatorCall &OperatorCall::sizesInput(StringRef name, ArrayRef<Size> values) {
  return isStatic(values) ? intsInput(name, numbersOf(values))
                          : hostInput(name, values, std::ssize(values));
}

OperatorCall &OperatorCall::hostInput(StringRef name, ArrayRef<Size> values,
                                      ArrayRef<int64_t> dims) {
  Builder builder(context);
  auto range = llvm::map_to_vector(
      values, [](const Size &size) { return size.bounds(); });
  ConstAttr constant =
      isStatic(values)
          ? ConstAttr::get(context, builder.getI64TensorAttr(numbersOf(values)),
                           {})
          : ConstAttr::get(context, {}, RangeAttr::get(context, range));
  CallTensor tensor{
      describe(Sizes(dims), builder.getI64Type(), {}, name, constant)};
  if (!isStatic(values))
    tensor.computed = SizesAttr::get(context, values);
  inputs.push_back({ParamKind::Required, {tensor}});
  return *this;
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

OperatorCall &OperatorCall::typeAttr(StringRef name, Type value) {
  return attr(name, TypeAttr::get(value));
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
