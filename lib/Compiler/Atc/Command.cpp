#include "Command.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace tbe;

namespace {
/// A flag that changes nothing here with the values in `accepted`, and is
/// otherwise refused.
struct Checked {
  StringRef name;
  /// Between bars.
  StringRef accepted;
  StringRef why;
};
} // namespace

static constexpr StringRef kPrecisionModesV2 =
    "fp16, origin, cube_fp16in_fp32out, mixed_float16 or mixed_bfloat16";

static constexpr AtcFlag kHonoured[] = {
    {"out-nodes", "names",
     R"(Where an ONNX model ends, as in "node:0;node:1" or "y;z")"},
    {"input-fp16-nodes", "names",
     R"(Inputs that come as float16, as in "x;y")"},
    {"output-type", "type",
     R"(The type of all outputs, as FP16, or of some, as in "y:FP16;node:0:UINT8")"},
    {"insert-op-conf", "file",
     "Static AIPP: an input comes as the bytes of a picture"},
    {"precision-mode-v2", "mode", kPrecisionModesV2},
    {"modify-mixlist", "file",
     "Moves operators between the lists of a mixed precision mode"},
    {"fusion-switch-file", "file", "Switches fusions off"},
    {"input-shape-range", "shapes",
     R"(The older form of --input-shape, as in "x:[1~8,3]")"},
    {"dynamic-batch-size", "sizes", "What -1 stands for in dim 0, as in 1,2,4"},
    {"dynamic-image-size", "sizes",
     R"(What a height and width of -1 stand for, as in "224,224;448,448")"},
    {"dynamic-dims", "sizes",
     R"(What each -1 stands for in turn, as in "1,16;2,32")"}};

static constexpr Checked kChecked[] = {
    {"framework", "5|1",
     "Caffe and TensorFlow models are not read; convert the model to ONNX"},
    {"mode", "0", "only compiling is supported; tbe-translate reads an .om"},
    {"om", "", "give the .om as the model, with --plan-only"},
    {"json", "", "tbe-translate --import-ge prints an .om"},
    {"weight", "", "Caffe models are not read; convert the model to ONNX"},
    {"singleop", "", "use tbe-translate --import-singleop-json"},
    {"host-env-os", "linux", "model.o is for Linux"},
    {"input-format", "NCHW|NCDHW|ND",
     "inputs have the model's own order of axes; --pin-layout changes how one "
     "is stored"},
    {"is-input-adjust-hw-layout", "false",
     "use --input-fp16-nodes and --pin-layout=NAME:NC1HWC0"},
    {"is-output-adjust-hw-layout", "false",
     "use --output-type=FP16 and --pin-layout=NAME:NC1HWC0"},
    {"customize-dtypes", "", "name the nodes to keep with --keep-dtype"},
    {"compression-optimize-conf", "", "quantise the ONNX model instead"},
    {"sparsity", "0", "weights are dense"},
    {"oo-level", "O3",
     "for no fusion, give --fusion-switch-file the line ALL:off"},
    {"optimization-switch", "", "use --fusion-switch-file"},
    {"status-check", "0", "the default precision mode checks for overflow"},
    {"is-weight-clip", "1", "a weight that is too large for float16 saturates"},
    {"deterministic", "0", "nothing here orders the sums of CANN's kernels"},
    {"deterministic-level", "0",
     "nothing here orders the sums of CANN's kernels"},
    {"aicore-num", "", "give the number of cores in --platform-config"},
    {"core-type", "AiCore", "kernels are chosen for the AI Core"},
    {"virtual-type", "0", "describe the virtual chip in --platform-config"},
    {"cluster-config", "", "a model runs on one device"},
    {"hccl-sub-comm-config", "", "a model runs on one device"},
    {"op-name-map", "", "describe custom operators with --op-info"},
    {"raw-ge-options", "", "GE does not run here"}};

/// Every operator is asked for in high precision, which the first four only
/// allow to lower. The rest steer GE's own work, logs and caches.
static constexpr StringRef kWithoutEffect[] = {
    "op-select-implmode",
    "optypelist-for-implmode",
    "op-precision-mode",
    "allow-hf32",
    "ac-parallel-enable",
    "atomic-clean-policy",
    "auto-tune-mode",
    "check-report",
    "debug-dir",
    "disable-reuse-memory",
    "display-model-info",
    "dump-mode",
    "enable-attr-compression",
    "enable-single-stream",
    "enable-small-channel",
    "export-compile-stat",
    "external-weight",
    "h2d-overlapped-with-compute",
    "jit-compile",
    "log",
    "mdl-bank-path",
    "multi-stream-parallel-mode",
    "oo-constant-folding",
    "oo-dead-code-elimination",
    "op-bank-path",
    "op-compiler-cache-dir",
    "op-compiler-cache-mode",
    "op-debug-config",
    "op-debug-level",
    "quant-dumpable",
    "raw-ge-options-ignore-unsupported",
    "shape-generalized-build-mode",
    "static-model-ops-lower-limit",
    "tiling-schedule-optimize",
    "topo-sorting-mode"};

std::vector<AtcFlag> tbe::atcFlags() {
  std::vector<AtcFlag> all(std::begin(kHonoured), std::end(kHonoured));
  for (const Checked &flag : kChecked)
    all.push_back({flag.name});
  for (StringRef name : kWithoutEffect)
    all.push_back({name});
  return all;
}

static absl::Status check(const Checked &rule, StringRef value) {
  if (llvm::any_of(llvm::split(rule.accepted, '|'), [&](StringRef known) {
        return known.equals_insensitive(value);
      }))
    return absl::OkStatus();
  return invalid("--", rule.name.str(), "=", value.str(),
                 " is not supported: ", rule.why.str());
}

static absl::Status setPrecisionV2(PrecisionMode &own, StringRef value) {
  using enum PrecisionMode;
  auto mode = llvm::StringSwitch<std::optional<PrecisionMode>>(value)
                  .CaseLower("fp16", ForceFp16)
                  .CaseLower("origin", MustKeepOriginDtype)
                  .CaseLower("cube_fp16in_fp32out", ForceFp32)
                  .CaseLower("mixed_float16", AllowMixPrecision)
                  .CaseLower("mixed_bfloat16", AllowMixPrecisionBf16)
                  .Default(std::nullopt);
  if (!mode)
    return invalid("--precision-mode-v2=", value.str(),
                   " is not supported; use ", kPrecisionModesV2.str());
  if (std::exchange(own, *mode) != Auto)
    return invalid("--precision-mode-v2 cannot go with --precision-mode");
  return absl::OkStatus();
}

using Gear = SmallVector<int64_t>;

static absl::StatusOr<SmallVector<Gear>> readGears(const Command::Flag &flag,
                                                   char separator) {
  SmallVector<Gear> gears;
  for (StringRef text :
       llvm::split(StringRef(flag.second).trim(",; "), separator)) {
    auto sizes = llvm::to_vector(llvm::split(text, ','));
    size_t count = gears.empty() ? sizes.size() : gears[0].size();
    Gear gear;
    for (StringRef size : sizes)
      if (size.trim().getAsInteger(10, gear.emplace_back()) ||
          gear.back() <= 0 || sizes.size() != count)
        return invalid("--", flag.first, " has '", text.str(),
                       "', but each gear is ", count, " positive number(s)");
    if (!llvm::is_contained(gears, gear))
      gears.push_back(gear);
  }
  return gears;
}

/// `shapes` with `sizeAt(N)` for its Nth -1.
static std::string fillShapes(StringRef shapes,
                              function_ref<std::string(size_t)> sizeAt) {
  SmallVector<std::string> entries;
  size_t open = 0;
  for (StringRef entry : llvm::split(shapes.trim("; "), ';')) {
    auto [name, text] = entry.rsplit(':');
    SmallVector<std::string> sizes;
    for (StringRef size : llvm::split(text, ','))
      sizes.push_back(size.trim() == "-1" ? sizeAt(open++) : size.str());
    entries.push_back(name.str() + ":" + llvm::join(sizes, ","));
  }
  return llvm::join(entries, ";");
}

static absl::Status setGears(Command &command, const Command::Flag &flag) {
  TBE_ASSIGN_OR_RETURN(SmallVector<Gear> gears,
                       readGears(flag, flag.first == "dynamic-batch-size" ? ',' : ';'));
  size_t open = 0, places = gears.front().size();
  std::string ranges = fillShapes(command.inputShape, [&](size_t index) {
    open = index + 1;
    auto all = llvm::map_to_vector(
        gears, [&](const Gear &gear) { return gear[index % places]; });
    return std::to_string(*llvm::min_element(all)) + "~" +
           std::to_string(*llvm::max_element(all));
  });
  // A batch or a picture's size holds for every input.
  if (open == 0 ||
      (flag.first == "dynamic-dims" ? open != places : open % places != 0))
    return invalid("--", flag.first, " gives ", places,
                   " size(s) for each gear, but --input-shape has -1 in ", open,
                   " dim(s)");
  for (const Gear &gear : gears)
    command.options.gears.push_back(
        fillShapes(command.inputShape, [&](size_t index) {
          return std::to_string(gear[index % places]);
        }));
  command.inputShape = ranges;
  return absl::OkStatus();
}

absl::Status Command::add(ArrayRef<Flag> flags) {
  // These two depend on other flags.
  std::optional<Flag> gears, precision;
  for (const auto &[given, value] : flags) {
    std::string name = given;
    std::ranges::replace(name, '_', '-');
    if (const Checked *rule =
            std::ranges::find(kChecked, StringRef(name), &Checked::name);
        rule != std::end(kChecked)) {
      TBE_RETURN_IF_ERROR(check(*rule, StringRef(value).trim()));
    } else if (name == "dynamic-batch-size" || name == "dynamic-image-size" ||
               name == "dynamic-dims") {
      if (gears)
        return invalid("--", gears->first, " cannot go with --", name);
      gears = {name, value};
    } else if (name == "precision-mode-v2") {
      precision = {name, value};
    } else if (name == "out-nodes") {
      outNodes = value;
    } else if (name == "input-shape-range") {
      inputShape += ";" + value;
    } else if (!llvm::is_contained(kWithoutEffect, name)) {
      TBE_RETURN_IF_ERROR(options.set(given, value));
    }
  }
  if (precision)
    TBE_RETURN_IF_ERROR(setPrecisionV2(options.formats.precisionMode,
                                       StringRef(precision->second).trim()));
  return gears ? setGears(*this, *gears) : absl::OkStatus();
}
