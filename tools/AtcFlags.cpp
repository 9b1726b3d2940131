#include "AtcFlags.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace tbe;
namespace cl = llvm::cl;

namespace {
/// A flag of ATC's that changes nothing here with the values in `accepted`, and
/// is otherwise refused.
struct Checked {
  StringRef name;
  /// Between bars. A star stands for any.
  StringRef accepted = "*";
  StringRef why;
};
} // namespace

static constexpr Checked kChecked[] = {
    {"framework", "5|1",
     "Caffe and TensorFlow models are not read; convert the model to ONNX"},
    {"mode", "0", "only compiling is supported; tbe-translate reads an .om"},
    {"host-env-os", "linux", "model.o is for Linux"},
    {"input-format", "NCHW|NCDHW|ND",
     "inputs have the model's own order of axes; --pin-layout changes how one "
     "is stored"},
    {"is-input-adjust-hw-layout", "false",
     "use --input-fp16-nodes and --pin-layout=NAME:NC1HWC0"},
    {"is-output-adjust-hw-layout", "false",
     "use --output-type=FP16 and --pin-layout=NAME:NC1HWC0"},
    {"input-shape-range", "", "give ranges such as 1~8 to --input-shape"},
    {"modify-mixlist", "",
     "name the nodes to keep with --keep-dtype, or let --calibration-input "
     "find them"},
    {"customize-dtypes", "", "name the nodes to keep with --keep-dtype"},
    {"fusion-switch-file", "",
     "GE's passes do not run here; tbe-run --launch-route=single-op runs "
     "without fused kernels"},
    {"compression-optimize-conf", "", "quantise the ONNX model instead"},
    {"sparsity", "0", "weights are dense"},
    // Every operator is asked for in high precision.
    {"op-select-implmode"},
    {"optypelist-for-implmode"},
    {"op-precision-mode"},
    // These steer GE's own work, logs and caches.
    {"atomic-clean-policy"},
    {"auto-tune-mode"},
    {"debug-dir"},
    {"disable-reuse-memory"},
    {"display-model-info"},
    {"enable-single-stream"},
    {"enable-small-channel"},
    {"external-weight"},
    {"log"},
    {"mdl-bank-path"},
    {"op-bank-path"},
    {"op-compiler-cache-dir"},
    {"op-compiler-cache-mode"},
    {"op-debug-level"}};

#define TBE_FLAG(member, name, value, help)                                    \
  member(name, cl::value_desc(value), cl::desc(help), cl::cat(flagCategory()))

AtcFlags::AtcFlags()
    : TBE_FLAG(model, "model", "file", "As for ATC: the model"),
      TBE_FLAG(output, "output", "folder", "As for ATC: the same as -o"),
      TBE_FLAG(outNodes, "out-nodes", "names",
               "Where an ONNX model ends, as in \"node:0;node:1\" or \"y;z\""),
      TBE_FLAG(float16Inputs, "input-fp16-nodes", "names",
               "Inputs that come as float16, as in \"x;y\""),
      TBE_FLAG(outputType, "output-type", "type",
               "The type of all outputs, as FP16, or of some, as in "
               "\"y:FP16;node:0:UINT8\""),
      TBE_FLAG(aippConfig, "insert-op-conf", "file",
               "Static AIPP: an input comes as the bytes of a picture"),
      TBE_FLAG(precisionV2, "precision-mode-v2", "mode",
               "fp16, origin, cube_fp16in_fp32out or mixed_float16"),
      TBE_FLAG(batches, "dynamic-batch-size", "sizes",
               "What -1 stands for in dim 0, as in 1,2,4"),
      TBE_FLAG(
          imageSizes, "dynamic-image-size", "sizes",
          "What a height and width of -1 stand for, as in \"224,224;448,448\""),
      TBE_FLAG(dims, "dynamic-dims", "sizes",
               "What each -1 stands for in turn, as in \"1,16;2,32\"") {
  for (const Checked &flag : kChecked)
    checked.emplace_back(flag.name, cl::Hidden, cl::cat(flagCategory()));
}

#undef TBE_FLAG

using Gear = SmallVector<int64_t>;

static FailureOr<SmallVector<Gear>> readGears(const AtcFlags::Flag &flag,
                                              char separator, Location loc) {
  SmallVector<Gear> gears;
  for (StringRef text : llvm::split(StringRef(flag).trim(",; "), separator)) {
    auto sizes = llvm::to_vector(llvm::split(text, ','));
    size_t count = gears.empty() ? sizes.size() : gears[0].size();
    Gear gear;
    for (StringRef size : sizes)
      if (size.trim().getAsInteger(10, gear.emplace_back()) ||
          gear.back() <= 0 || sizes.size() != count)
        return emitError(loc)
               << "--" << flag.ArgStr << " has '" << text
               << "', but each gear is " << count << " positive number(s)";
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

LogicalResult AtcFlags::translateGears(CompileFlags &own, Location loc) {
  auto given = llvm::filter_to_vector(std::array{&batches, &imageSizes, &dims},
                                      std::mem_fn(&Flag::getNumOccurrences));
  if (given.empty())
    return success();
  const Flag &flag = *given[0];
  if (given.size() > 1)
    return emitError(loc) << "--" << flag.ArgStr << " cannot go with --"
                          << given[1]->ArgStr;
  FailureOr<SmallVector<Gear>> sizes =
      readGears(flag, &flag == &batches ? ',' : ';', loc);
  if (failed(sizes))
    return failure();

  size_t open = 0, places = sizes->front().size();
  std::string shapes = llvm::join(own.inputShape, ";");
  std::string ranges = fillShapes(shapes, [&](size_t index) {
    open = index + 1;
    auto all = llvm::map_to_vector(
        *sizes, [&](const Gear &gear) { return gear[index % places]; });
    return std::to_string(*llvm::min_element(all)) + "~" +
           std::to_string(*llvm::max_element(all));
  });
  // A batch or a picture's size holds for every input.
  if (open == 0 || (&flag == &dims ? open != places : open % places != 0))
    return emitError(loc)
           << "--" << flag.ArgStr << " gives " << places
           << " size(s) for each gear, but --input-shape has -1 in " << open
           << " dim(s)";
  own.inputShape.clear();
  own.inputShape.push_back(ranges);
  for (const Gear &gear : *sizes)
    gears.push_back(fillShapes(shapes, [&](size_t index) {
      return std::to_string(gear[index % places]);
    }));
  return success();
}

LogicalResult AtcFlags::translate(CompileFlags &own, Location loc) {
  for (auto [rule, flag] : llvm::zip_equal(kChecked, checked)) {
    StringRef value = StringRef(flag).trim();
    if (flag.getNumOccurrences() &&
        llvm::none_of(llvm::split(rule.accepted, '|'), [&](StringRef known) {
          return known == "*" || known.equals_insensitive(value);
        }))
      return emitError(loc) << "--" << rule.name << "=" << value
                            << " is not supported: " << rule.why;
  }
  if (precisionV2.getNumOccurrences()) {
    using enum PrecisionMode;
    auto mode = llvm::StringSwitch<std::optional<PrecisionMode>>(
                    StringRef(precisionV2).trim())
                    .CaseLower("fp16", ForceFp16)
                    .CaseLower("origin", MustKeepOriginDtype)
                    .CaseLower("cube_fp16in_fp32out", ForceFp32)
                    .CaseLower("mixed_float16", AllowMixPrecision)
                    .Default(std::nullopt);
    if (!mode)
      return emitError(loc) << "--precision-mode-v2=" << StringRef(precisionV2)
                            << " is not supported; use " << precisionV2.HelpStr;
    if (own.precisionMode.getNumOccurrences())
      return emitError(loc,
                       "--precision-mode-v2 cannot go with --precision-mode");
    own.precisionMode = *mode;
  }
  return translateGears(own, loc);
}

void AtcFlags::addTo(CompileOptions &options) const {
  options.float16Inputs = float16Inputs;
  options.outputType = outputType;
  options.aippConfig = aippConfig;
  options.gears = gears;
}
