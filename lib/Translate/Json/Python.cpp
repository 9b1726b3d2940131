// Prints descriptors as the Python literals that TBE operators receive.

#include "Attributes.h"
#include "DescFields.h"
#include "tbe/Translate/OpJson.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace mlir;
using namespace tbe;
using namespace tbe::op_json;

static std::string sequence(ArrayRef<std::string> items, bool asList = false) {
  std::string joined = llvm::join(items, ", ");
  if (asList && !items.empty())
    return "[" + joined + "]";
  return "(" + joined + (items.size() == 1 ? ",)" : ")");
}

/// JSON's numbers and strings are Python's too.
static std::string literal(const json::Value &value) {
  if (std::optional<bool> flag = value.getAsBoolean())
    return *flag ? "True" : "False";
  return value.getAsNull() ? "None" : toText(value);
}

static std::string literal(Attribute value) {
  if (auto list = dyn_cast<ArrayAttr>(value))
    return sequence(llvm::map_to_vector(
        list, [](Attribute entry) { return literal(entry); }));
  Encoded encoded = encode(value);
  if (encoded.nulls)
    return "float(" + literal(*encoded.nulls) + ")";
  return literal(encoded.value);
}

static std::string literal(ShapeRef shape, bool asList) {
  return sequence(llvm::map_to_vector(
                      shape, [](int64_t dim) { return std::to_string(dim); }),
                  asList);
}

static std::string literal(ShapeRangeRef range) {
  return sequence(llvm::map_to_vector(range, [](const Interval &interval) {
    return sequence(
        {std::to_string(interval.min), literal(json::Value(interval.max))});
  }));
}

void tbe::printPythonDict(TensorDescAttr desc, bool isOutput, raw_ostream &os) {
  std::map<std::string, std::string> entries;
  for (const auto &[key, value] : commonFields(desc))
    entries[key.str()] = literal(value);
  SpelledShapes shapes(desc);
  bool lists = desc.getListShapes();
  const Shape &window = shapes.valid.empty() ? shapes.storage : shapes.valid;
  entries["dtype"] = literal(StringRef(stringifyDataType(desc.getDataType())));
  entries["shape"] = literal(isOutput ? shapes.storage : window, lists);
  entries["total_shape"] =
      literal(isOutput ? window : shapes.storage, /*asList=*/true);
  entries["ori_shape"] = literal(shapes.origin, lists);
  entries["valid_shape"] = literal(shapes.valid, lists);
  entries["slice_offset"] = literal(shapes.offset, lists);
  entries["atomic_type"] = literal(json::Value(atomicName(desc)));
  entries["input_c_values"] = std::to_string(desc.getChannels().value_or(-1));

  auto addRange = [&](const char *key, const std::optional<ShapeRange> &range,
                      ShapeRef shape) {
    if (range || llvm::any_of(shape, [](int64_t dim) { return dim <= 0; }))
      entries[key] = literal(range.value_or(widestRange(shape)));
  };
  addRange("range", shapes.storageRange, shapes.storage);
  addRange("ori_range", shapes.originRange, shapes.origin);
  if (RangeAttr range = desc.getValueRange())
    entries["value_range"] = literal(ShapeRangeRef(range.getIntervals()));
  if (ConstAttr constant = desc.getConstant()) {
    entries["const_value"] = "None";
    if (DenseElementsAttr value = constant.getValue())
      entries["const_value"] = sequence(llvm::map_to_vector(
          value.getValues<Attribute>(),
          [](Attribute element) { return literal(element); }));
    if (RangeAttr range = constant.getRange())
      entries["const_value_range"] =
          literal(ShapeRangeRef(range.getIntervals()));
  }
  if (desc.getFromConst())
    entries["is_input_const"] = literal(json::Value(desc.getFromConst()));

  os << "{";
  llvm::interleaveComma(entries, os, [&](const auto &entry) {
    os << '"' << entry.first << "\": " << entry.second;
  });
  os << "}";
}

static void printParams(ArrayRef<LaunchParam> params, bool isOutput,
                        raw_ostream &os) {
  os << "  \"" << (isOutput ? "outputs" : "inputs") << "\": [\n";
  for (const LaunchParam &param : params) {
    bool variadic = param.kind == ParamKind::Variadic;
    os << "    " << (variadic ? "(" : param.tensors.empty() ? "None" : "");
    llvm::interleave(
        param.tensors, os,
        [&](const LaunchTensor &tensor) {
          printPythonDict(tensor.desc, isOutput, os);
        },
        ",\n     ");
    os << (variadic ? ",),\n" : ",\n");
  }
  os << "  ],\n";
}

void tbe::printPythonCall(LaunchOp launch, raw_ostream &os) {
  os << "{\n  \"type\": " << literal(launch.getOpTypeAttr()) << ",\n";
  printParams(launch.getInputParams(), /*isOutput=*/false, os);
  printParams(launch.getOutputParams(), /*isOutput=*/true, os);
  os << "  \"attrs\": " << literal(launch.getAttrValues()) << ",\n}";
}
