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

/// For each place in a gear, the range that covers all gears.
static FailureOr<SmallVector<std::string>>
rangesOf(const AtcFlags::Flag &flag, char separator, Location loc) {
  SmallVector<SmallVector<int64_t>> places;
  for (StringRef gear : llvm::split(StringRef(flag).trim(",; "), separator)) {
    auto sizes = llvm::to_vector(llvm::split(gear, ','));
    if (places.empty())
      places.resize(sizes.size());
    for (auto [place, size] : llvm::zip(places, sizes))
      if (size.trim().getAsInteger(10, place.emplace_back()) ||
          place.back() <= 0 || sizes.size() != places.size())
        return emitError(loc) << "--" << flag.ArgStr << " has '" << gear
                              << "', but each gear is " << places.size()
                              << " positive number(s)";
  }
  return llvm::map_to_vector(places, [](ArrayRef<int64_t> place) {
    return std::to_string(*llvm::min_element(place)) + "~" +
           std::to_string(*llvm::max_element(place));
  });
}

LogicalResult AtcFlags::translateGears(CompileFlags &own, Location loc) const {
  auto given = llvm::filter_to_vector(std::array{&batches, &imageSizes, &dims},
                                      std::mem_fn(&Flag::getNumOccurrences));
  if (given.empty())
    return success();
  const Flag &flag = *given[0];
  if (given.size() > 1)
    return emitError(loc) << "--" << flag.ArgStr << " cannot go with --"
                          << given[1]->ArgStr;
  FailureOr<SmallVector<std::string>> ranges =
      rangesOf(flag, &flag == &batches ? ',' : ';', loc);
  if (failed(ranges))
    return failure();
  SmallVector<std::string> entries;
  size_t open = 0;
  std::string shapes = llvm::join(own.inputShape, ";");
  for (StringRef entry : llvm::split(StringRef(shapes).trim("; "), ';')) {
    auto [name, text] = entry.rsplit(':');
    auto sizes = llvm::to_vector(llvm::split(text, ','));
    for (StringRef &size : sizes)
      if (size.trim() == "-1")
        size = (*ranges)[open++ % ranges->size()];
    entries.push_back(name.str() + ":" + llvm::join(sizes, ","));
  }
  // A batch or a picture's size holds for every input.
  if (open == 0 ||
      (&flag == &dims ? open != ranges->size() : open % ranges->size() != 0))
    return emitError(loc)
           << "--" << flag.ArgStr << " gives " << ranges->size()
           << " size(s) for each gear, but --input-shape has -1 in " << open
           << " dim(s)";
  own.inputShape.clear();
  own.inputShape.push_back(llvm::join(entries, ";"));
  emitRemark(loc) << "the gears share one plan, for any shape in "
                  << own.inputShape[0]
                  << "; a compile for one size takes fewer kernels";
  return success();
}

LogicalResult AtcFlags::translate(CompileFlags &own, Location loc) const {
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
}
