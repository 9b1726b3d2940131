#include "Attributes.h"

#include "ReducedAxes.h"
#include "tbe/Layout/Cast.h"

#include "mlir/IR/Builders.h"

#include <cmath>

using namespace mlir;
using namespace tbe;
using namespace tbe::op_json;

template <typename Range>
static Encoded encodeAll(const Range &entries) {
  json::Array values, nulls;
  bool anyNull = false;
  for (Attribute entry : entries) {
    Encoded encoded = encode(entry);
    anyNull |= encoded.nulls.has_value();
    values.push_back(std::move(encoded.value));
    nulls.push_back(encoded.nulls.value_or(nullptr));
  }
  return {std::move(values), anyNull
                                 ? std::optional<json::Value>(std::move(nulls))
                                 : std::nullopt};
}

Encoded op_json::encode(Attribute value) {
  if (auto list = dyn_cast<ArrayAttr>(value))
    return encodeAll(list);
  if (auto flag = dyn_cast<BoolAttr>(value))
    return {flag.getValue()};
  if (auto number = dyn_cast<IntegerAttr>(value))
    return {number.getType().isUnsignedInteger() ? json::Value(number.getUInt())
                                                 : number.getInt()};
  if (auto string = dyn_cast<StringAttr>(value))
    return {text(string)};
  if (auto type = dyn_cast<TypeAttr>(value))
    return {static_cast<int64_t>(
        toDataType(type.getValue()).value_or(DataType::Undefined))};
  auto number = dyn_cast<FloatAttr>(value);
  if (!number)
    return {nullptr};
  double real = number.getValueAsDouble();
  if (std::isfinite(real))
    return {fromFloat(real)};
  return {nullptr, std::isnan(real) ? "nan" : real > 0 ? "inf" : "-inf"};
}

Encoded op_json::encodeElements(DenseElementsAttr elements) {
  return encodeAll(elements.getValues<Attribute>());
}

std::string op_json::attributeTypeName(Attribute value) {
  if (auto list = dyn_cast<ArrayAttr>(value)) {
    // An empty list does not know its type, so the first other one speaks for
    // it.
    const auto *typed = llvm::find_if(list, [](Attribute entry) {
      return !isa<ArrayAttr>(entry) || !cast<ArrayAttr>(entry).empty();
    });
    std::string name =
        "list_" +
        (list.empty()
             ? "int64"
             : attributeTypeName(typed == list.end() ? list[0] : *typed));
    return name == "list_list_float32" ? "list_list_float" : name;
  }
  if (isa<StringAttr>(value))
    return "str";
  if (!isa<IntegerAttr, FloatAttr>(value))
    return "int64";
  return std::string(
      stringifyDataType(toDataType(cast<TypedAttr>(value).getType())
                            .value_or(DataType::Undefined)));
}

static Attribute decodeFloat(Type type, const json::Value &value,
                             const json::Value *nulls) {
  StringRef special = nulls ? nulls->getAsString().value_or("") : "";
  if (special == "nan" || special == "inf" || special == "-inf")
    return FloatAttr::get(type, special == "nan"   ? NAN
                                : special == "inf" ? INFINITY
                                                   : -INFINITY);
  std::optional<double> number = value.getAsNumber();
  // A number that is too large for the type rounds to infinity.
  FloatAttr rounded = number ? FloatAttr::get(type, *number) : FloatAttr();
  return rounded && rounded.getValue().isFinite() ? rounded : FloatAttr();
}

static Attribute decodeInteger(Type type, const json::Value &value) {
  unsigned bits = type.getIntOrFloatBitWidth();
  if (std::optional<bool> flag = value.getAsBoolean(); flag && bits == 1)
    return BoolAttr::get(type.getContext(), *flag);
  if (type.isUnsignedInteger() || bits == 1) {
    std::optional<uint64_t> number = value.getAsUINT64();
    return number && llvm::isUIntN(bits, *number)
               ? IntegerAttr::get(type, APInt(bits, *number))
               : Attribute();
  }
  std::optional<int64_t> number = value.getAsInteger();
  return number && llvm::isIntN(bits, *number) ? IntegerAttr::get(type, *number)
                                               : Attribute();
}

Attribute op_json::decode(MLIRContext *context, StringRef typeName,
                          const json::Value &value, const json::Value *nulls) {
  if (typeName.consume_front("list_")) {
    const json::Array *list = value.getAsArray(),
                      *nullList = nulls ? nulls->getAsArray() : nullptr;
    if (!list)
      return {};
    SmallVector<Attribute> entries;
    for (auto [i, entry] : llvm::enumerate(*list))
      entries.push_back(
          decode(context, typeName, entry,
                 nullList && i < nullList->size() ? &(*nullList)[i] : nullptr));
    return llvm::is_contained(entries, Attribute())
               ? Attribute()
               : ArrayAttr::get(context, entries);
  }
  if (std::optional<StringRef> string = value.getAsString();
      string && typeName == "str")
    return StringAttr::get(context, *string);
  std::optional<DataType> dtype = parseDataType(typeName);
  if (!dtype || !isCastable(*dtype))
    return {};
  Type type = toElementType(context, *dtype);
  std::optional<double> real = asFloat(value);
  json::Value number = real ? json::Value(*real) : value;
  return isFloat(*dtype) ? decodeFloat(type, number, nulls)
                         : decodeInteger(type, number);
}

std::string op_json::guessTypeName(const json::Value &value) {
  if (const json::Array *list = value.getAsArray()) {
    // One float makes them all floats.
    std::string name = "int64";
    for (const json::Value &entry : *list)
      if (!name.ends_with("float32"))
        name = guessTypeName(entry);
    return "list_" + name;
  }
  if (value.getAsBoolean())
    return "bool";
  if (value.getAsString())
    return "str";
  // Null stands for a NaN or an infinity.
  return asFloat(value) || value.getAsNull() ? "float32" : "int64";
}

DenseElementsAttr op_json::decodeElements(Fields &fields, StringRef key,
                                          DataType dtype) {
  MLIRContext *context = fields.loc.getContext();
  StringRef typeName = stringifyDataType(dtype);
  const json::Value *value = fields.find(key);
  auto list = cast_or_null<ArrayAttr>(
      value ? decode(context, ("list_" + typeName).str(), *value,
                     fields.find((key + "_null_desc").str()))
            : Attribute());
  if (!list || !isCastable(dtype)) {
    fields.expect(key,
                  isCastable(dtype)
                      ? "a flat list of " + typeName + " within its range"
                      : "no value, which CANN cannot hold for " + typeName);
    return {};
  }
  return DenseElementsAttr::get(
      RankedTensorType::get({std::ssize(list)}, toElementType(context, dtype)),
      list.getValue());
}

SmallVector<LaunchParam> op_json::pythonInputs(LaunchOp launch) {
  SmallVector<LaunchParam> params = launch.getInputParams();
  // It also takes a filter and a bias, which the prototype lacks.
  if (launch.getOpType() == "AvgPoolV2" && params.size() == 1)
    params.resize(3, {ParamKind::Optional});
  return params;
}

ArrayAttr op_json::pythonAttributes(LaunchOp launch) {
  SmallVector<Attribute> values;
  // Only GE needs these, to build the node and to infer its type.
  StringRef type = launch.getOpType();
  StringRef unused = type.starts_with("Concat")   ? "N"
                     : type == "ResizeBilinearV2" ? "dtype"
                                                  : "";
  for (auto [name, value] : storageAttributes(launch))
    if (unused.empty() || name != unused)
      values.push_back(value);
  return ArrayAttr::get(launch.getContext(), values);
}
