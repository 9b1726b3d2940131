#include "Advice.h"

#include "Folding.h"
#include "Table.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tbe;

/// A smaller share of the time is lost in the estimate's error.
static constexpr double kLeastGain = 0.01;

static bool isFloat32(Type tensor) {
  return getElementTypeOrSelf(tensor).isF32();
}

/// Whether a pin can give the row-major `outer` the layout of `inner`. Padding
/// would have to be cleared, or cast, which takes the gain.
static bool canPin(Type outer, Type inner) {
  Sizes sizes = sizesOf(outer);
  return formatOf(outer) == Format::ND && formatOf(inner) != Format::ND &&
         isStatic(sizes) && sizes == sizesOf(inner) &&
         !hasPadding(sizes, layoutOf(inner)) &&
         layoutOf(inner).getValue().c0 ==
             Chip::usualC0(*toDataType(getElementTypeOrSelf(outer)));
}

static bool onlyConverts(const Step &step) {
  return step.kernel && isConversion(step.lead.role);
}

/// As one word of a shell's command line.
static std::string quote(StringRef text) {
  return "'" + llvm::join(llvm::split(text, '\''), "'\\''") + "'";
}

namespace {
class Adviser {
public:
  Adviser(const Outline &outline, const PipelineOptions &options)
      : steps(outline.steps), report(outline.report), options(options),
        total(outline.total.estimated) {}

  std::vector<Advice> run() && {
    buildKernels();
    narrow();
    fixShapes();
    keepCache();
    pinBorders(Role::Input);
    pinBorders(Role::Output);
    leaveAiCpu();
    removeMovements();
    batch();
    llvm::erase_if(all, [](const Advice &advice) {
      return advice.gain <= kLeastGain * advice.baseline;
    });
    sortHeaviestFirst(all, &Advice::gain);
    return std::move(all);
  }

private:
  void add(std::string title, const Twine &detail, const Twine &command,
           double gain) {
    all.push_back({std::move(title), detail.str(), command.str(), gain, total});
  }

  /// Those that the caller passes or gets.
  auto borders(Role role) const {
    return llvm::make_filter_range(steps, [=](const Step &step) {
      return step.lead.role == role && !step.lead.isState;
    });
  }

  /// Whether the flags that speak of one graph's inputs and outputs apply.
  bool isOneGraph() const {
    return report.segments == 0 && !options.kvCache &&
           (report.entryName.empty() || !options.gears.empty());
  }

  void buildKernels();
  void narrow();
  void fixShapes();
  void keepCache();
  void pinBorders(Role role);
  void leaveAiCpu();
  void removeMovements();
  void batch();

  ArrayRef<Step> steps;
  const Report &report;
  const PipelineOptions &options;
  double total;
  std::vector<Advice> all;
};
} // namespace

void Adviser::buildKernels() {
  if (report.launchesWithoutBinaries == std::ssize(report.kernels))
    return;
  add("Build the fused and generated kernels",
      "This page counts them as built. Until then, the model takes " +
          Twine(report.launchesWithoutBinaries) +
          " launches and an estimated " +
          spellMicroseconds(report.estimatedWithoutBinaries) + ".",
      "tbe-build-kernels FOLDER", report.estimatedWithoutBinaries - total);
  all.back().baseline = report.estimatedWithoutBinaries;
}

/// Any other mode, and a calibration, has settled the types already.
void Adviser::narrow() {
  if (options.formats.precisionMode != PrecisionMode::Auto ||
      report.precisions.isCalibrated)
    return;
  auto isOuter = [&](size_t step) { return isBorder(steps[step].lead.role); };
  Time wide;
  for (const Step &step : steps) {
    // Inputs and outputs keep their types.
    bool stays = onlyConverts(step) && (llvm::any_of(step.producers, isOuter) ||
                                        llvm::any_of(step.consumers, isOuter));
    if (step.kernel && !stays &&
        (llvm::any_of(step.operands, isFloat32) ||
         llvm::any_of(step.members, [](const Diagram::Node &member) {
           return isFloat32(member.result);
         })))
      wide.add(*step.kernel);
  }
  std::string found = "Float32 is in " + spellCount(wide.kernels, "kernel");
  double gain = std::min(total - report.estimatedIn16Bits, wide.estimated);
  if (isOneGraph())
    add("Calibrate for float16",
        found + ". With a sample of each input, the compiler narrows all that "
                "stays right.",
        "--calibration-input=FILE.npy", gain);
  else
    add("Export the model in float16",
        found + ", and a model of this kind cannot be calibrated.", "", gain);
}

/// With static shapes, an epilogue that stands alone would join its product.
void Adviser::fixShapes() {
  llvm::StringSet<> apart;
  for (const Report::RefusedFusion &refusal : report.refusals)
    if (refusal.rule == stringifyBreach(Breach::DynamicShape))
      apart.insert(StringRef(refusal.consumer).split(", ").first);
  Time time;
  for (const Step &step : steps)
    if (step.kernel && step.lead.role == Role::Elementwise &&
        step.members.size() == 1 && apart.contains(step.lead.name))
      time.add(*step.kernel);
  SmallVector<std::string> shapes;
  for (const Step &input : borders(Role::Input)) {
    Sizes sizes = sizesOf(input.result());
    auto spellDim = [](const Size &size) {
      return size.isStatic() ? size.str() : "N";
    };
    if (!isStatic(sizes))
      shapes.push_back(input.lead.name.str() + ":" +
                       llvm::join(llvm::map_range(sizes, spellDim), ","));
  }
  if (isOneGraph() && !shapes.empty())
    add("Fix the dynamic shapes",
        "CANN fuses only static shapes, which leaves " +
            spellCount(time.kernels, "kernel") +
            " apart. Put a number for each N, or give gears for a few sizes.",
        "--input-shape=" + quote(llvm::join(shapes, ";")), time.estimated);
}

void Adviser::keepCache() {
  auto has = [&](StringRef prefix) {
    return llvm::any_of(borders(Role::Input), [&](const Step &input) {
      return input.lead.name.starts_with(prefix);
    });
  };
  if (!isOneGraph() || !has("input_ids") || !has("past_key_values."))
    return;
  DenseSet<size_t> copies;
  Time time;
  for (const Step &output : borders(Role::Output))
    if (output.lead.name.starts_with("present."))
      for (size_t producer : output.producers)
        if (const Step &step = steps[producer];
            step.kernel && step.lead.role <= Role::Movement &&
            copies.insert(producer).second)
          time.add(*step.kernel);
  add("Keep the cache on the device",
      "Each run copies the past to the present, in " +
          spellCount(time.kernels, "kernel") +
          ". A cache is updated in place, but is read to its full length.",
      "--kv-cache=LENGTH", time.estimated);
}

/// Finds the TransData that only pack an input, or unpack an output.
void Adviser::pinBorders(Role role) {
  if (!isOneGraph() || !options.gears.empty())
    return;
  bool isInput = role == Role::Input;
  SmallVector<std::string> pins;
  Time time;
  for (const Step &border : borders(role)) {
    Type outer = border.result(), inner = outer;
    Time saved;
    for (const Step *step = &border;;) {
      ArrayRef<size_t> next = isInput ? step->consumers : step->producers;
      if (next.size() != 1)
        break;
      step = &steps[next.front()];
      if (!onlyConverts(*step) || step->producers.size() != 1 ||
          (!isInput && step->consumers.size() != 1))
        break;
      inner = isInput ? step->result() : step->operands.front();
      // A kernel that also casts would stay.
      if (std::ranges::count(step->members, Role::Cast, &Diagram::Node::role) ==
          0)
        saved.add(*step->kernel);
    }
    if (saved.kernels == 0 || !canPin(outer, inner))
      continue;
    const Layout &layout = layoutOf(inner).getValue();
    pins.push_back((border.lead.name + ":" + stringifyFormat(layout.origin) +
                    "/" + stringifyFormat(layout.storage))
                       .str());
    time += saved;
  }
  add(isInput ? "Pass inputs as the device reads them"
              : "Take outputs as the device writes them",
      "Converting their layout takes " + spellCount(time.kernels, "kernel") +
          ". Your own code then has that work, unless it can " +
          (isInput ? "produce" : "use") + " this layout.",
      "--pin-layout=" + quote(llvm::join(pins, ";")), time.estimated);
}

void Adviser::leaveAiCpu() {
  auto isSlow = [](const Step *step) {
    return step->kernel && step->kernel->engine == Engine::AiCpu;
  };
  auto identify = [](const Step *step) {
    std::string text = step->lead.type.str();
    if (Type tensor =
            step->operands.empty() ? step->result() : step->operands[0])
      if (auto dtype = toDataType(getElementTypeOrSelf(tensor)))
        (text += " of ") += stringifyDataType(*dtype);
    return text;
  };
  for (const auto &fold :
       foldBy(llvm::make_filter_range(llvm::make_pointer_range(steps), isSlow),
              identify, std::mem_fn(&Step::microseconds)))
    add("Replace " + fold.key,
        "It runs on the AI CPU, in " + spellCount(fold.items.size(), "kernel") +
            ", first at '" + fold.items.front()->lead.name +
            "'. Export the model with " +
            (fold.key.ends_with("int64") ? "int32 there"
                                         : "another type or operator there") +
            ", or cut it off if it is at the end.",
        "", fold.weight);
}

/// An operator that only moves an image's data can often be folded into
/// weights, and the conversions around it then go too. Attention needs its own.
void Adviser::removeMovements() {
  // The operator that a conversion to or from row-major is for.
  auto culpritOf = [&](const Step *step) -> const Step * {
    if (!step->kernel || step->lead.role != Role::TransData ||
        formatOf(step->lead.result) == Format::FRACTAL_NZ ||
        formatOf(step->lead.operands.front().tensor) == Format::FRACTAL_NZ)
      return nullptr;
    ArrayRef<size_t> plain = formatOf(step->result()) == Format::ND
                                 ? step->consumers
                                 : step->producers;
    auto moves = [&](size_t other) {
      return steps[other].lead.role == Role::Movement &&
             formatOf(steps[other].lead.result) == Format::ND;
    };
    return !plain.empty() && llvm::all_of(plain, moves) ? &steps[plain.front()]
                                                        : nullptr;
  };
  for (const auto &fold : foldBy(
           llvm::make_filter_range(llvm::make_pointer_range(steps), culpritOf),
           [&](const Step *step) { return culpritOf(step)->lead.type; },
           std::mem_fn(&Step::microseconds)))
    add("Avoid the conversions around " + fold.key,
        "It only moves data, but does so row-major, which takes " +
            spellCount(fold.items.size(), "kernel") +
            " of TransData, first at '" +
            culpritOf(fold.items.front())->lead.name +
            "'. If it reorders channels, the weights beside it can do that. "
            "If it cuts or joins them, use multiples of 16.",
        "", fold.weight);
}

/// Twice the samples share the same launches.
void Adviser::batch() {
  constexpr double kLeastOverhead = 0.25;
  auto isOneSample = [](const Step &input) {
    Sizes sizes = sizesOf(input.result());
    return sizes.size() >= 2 && sizes.front() == 1;
  };
  // A product with one row may be a convolution of one pixel, and then needs no
  // TransData. With two rows it would.
  double onePixel = 0;
  for (const Step &step : steps)
    if (step.lead.role == Role::Product && step.result() &&
        formatOf(step.result()) == Format::NC1HWC0 &&
        product(sizesOf(step.result())) == sizesOf(step.result())[1])
      onePixel += step.microseconds();
  if (!isOneGraph() || !options.gears.empty() ||
      onePixel > kLeastOverhead * total ||
      report.launchMicroseconds < kLeastOverhead * total ||
      borders(Role::Input).empty() ||
      !llvm::all_of(borders(Role::Input), isOneSample))
    return;
  add("Run two samples at once",
      "Launches alone take an estimated " +
          spellShare(report.launchMicroseconds / total) +
          " of the time. If throughput is what counts, export the model with a "
          "larger batch; the gain is for each sample.",
      "", report.launchMicroseconds / 2);
}

std::vector<Advice> tbe::advise(const Outline &outline,
                                const PipelineOptions &options) {
  return Adviser(outline, options).run();
}
