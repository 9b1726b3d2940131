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
static std::string literal(const json::Value &value, bool asList = false) {
  if (const json::Array *list = value.getAsArray())
    return sequence(
        llvm::map_to_vector(
            *list, [](const json::Value &entry) { return literal(entry); }),
        asList);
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

void tbe::printPythonDict(TensorDescAttr desc, bool isOutput, raw_ostream &os) {
  std::map<std::string, std::string> entries;
  for (const auto &[key, value] : pythonFields(desc, isOutput))
    entries[key.str()] = literal(
        value, key == "total_shape" || (desc.getListShapes() &&
                                        !StringRef(key).ends_with("range")));
  if (ConstAttr constant = desc.getConstant()) {
    entries["const_value"] = "None";
    if (DenseElementsAttr value = constant.getValue())
      entries["const_value"] = sequence(llvm::map_to_vector(
          value.getValues<Attribute>(),
          [](Attribute element) { return literal(element); }));
  }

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
  printParams(pythonInputs(launch), /*isOutput=*/false, os);
  printParams(launch.getOutputParams(), /*isOutput=*/true, os);
  os << "  \"attrs\": " << literal(pythonAttributes(launch)) << ",\n}";
}
