// Options by name, for callers in other languages.

#include "tbe/Compiler/Compiler.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;
namespace cl = llvm::cl;

cl::ValuesClass tbe::hostCpuValues() {
  return cl::values(
      clEnumValN(HostCpu::X86, "x86_64", "Intel and AMD"),
      clEnumValN(HostCpu::AArch64, "aarch64", "Kunpeng and other Arm"));
}

namespace {
/// Takes the place of a flag, to learn the spellings that it would take.
struct Spellings {
  Spellings &getParser() { return *this; }
  void addLiteralOption(StringRef name, int value, StringRef) {
    names.push_back(name);
    values.push_back(value);
  }

  SmallVector<StringRef> names;
  SmallVector<int> values;
};
} // namespace

template <typename T>
static absl::Status choose(T &field, const cl::ValuesClass &values,
                           StringRef name, StringRef value) {
  Spellings known;
  values.apply(known);
  for (auto [spelling, number] : llvm::zip_equal(known.names, known.values))
    if (value.trim().equals_insensitive(spelling)) {
      field = static_cast<T>(number);
      return absl::OkStatus();
    }
  return invalid(name.str(), " is '", value.str(), "'; use one of ",
                 llvm::join(known.names, ", "));
}

absl::Status CompileOptions::set(StringRef name, StringRef value) {
  std::string flag = name.str();
  std::ranges::replace(flag, '_', '-');
  cl::ValuesClass truth =
      cl::values(clEnumValN(1, "true", ""), clEnumValN(0, "false", ""));
  if (flag == "precision-mode")
    return choose(formats.precisionMode, precisionModeValues(), name, value);
  if (flag == "format-strategy")
    return choose(formats.strategy, formatStrategyValues(), name, value);
  if (flag == "buffer-optimize")
    return choose(bufferOptimize, bufferOptimizeValues(), name, value);
  if (flag == "host-env-cpu")
    return choose(hostCpu, hostCpuValues(), name, value);
  if (flag == "plan-only")
    return choose(planOnly, truth, name, value);
  if (flag == "html-report")
    return choose(htmlReport, truth, name, value);
  if (flag == "calibration-tolerance")
    return value.trim().getAsDouble(calibration.tolerance)
               ? invalid(name.str(), " is '", value.str(), "', not a number")
               : absl::OkStatus();
  if (flag == "kv-cache")
    return value.trim().getAsInteger(10, kvCache.emplace())
               ? invalid(name.str(), " is '", value.str(),
                         "', not a number of tokens")
               : absl::OkStatus();

  if (flag == "backend")
    target.backend = value.trim().lower();
  else if (flag == "gear")
    gears.push_back(value.str());
  else if (flag == "soc-version")
    target.socVersion = value.str();
  else if (flag == "platform-config")
    target.platformConfig = value.str();
  else if (flag == "time-figures")
    target.timeFigures = value.str();
  else if (flag == "profile")
    profile = value.str();
  else if (flag == "op-info")
    target.opInfo.push_back(value.str());
  else if (flag == "keep-dtype")
    formats.keepDtype.push_back(value.str());
  else if (flag == "model-name")
    modelName = value.str();
  else if (flag == "input-fp16-nodes")
    float16Inputs = value.str();
  else if (flag == "output-type")
    outputType = value.str();
  else if (flag == "insert-op-conf")
    aippConfig = value.str();
  else if (flag == "modify-mixlist")
    mixlist = value.str();
  else if (flag == "fusion-switch-file")
    fusionSwitches = value.str();
  else if (flag == "pin-layout")
    pins = value.str();
  else if (flag == "calibration-input")
    calibration.inputs.push_back(value.str());
  else
    return invalid("there is no option '", name.str(), "'");
  return absl::OkStatus();
}
