#include "tbe/Target/Target.h"
#include "ChipStore.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "tbe/Target/TimeModel.h"
#include <algorithm>

using namespace tbe;

absl::StatusOr<Chip> TargetSpec::findChip() const {
  if (platformConfig.empty())
    return Chip::find(socVersion);
  TBE_ASSIGN_OR_RETURN(Chip chip, Chip::read(platformConfig));
  if (!socVersion.empty() &&
      !absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(socVersion),
                              chip.name))
    return invalid(platformConfig, " describes ", chip.name, ", not ",
                   socVersion);
  return chip;
}

/// CANN's stores list these kernels, but their own checks decline them.
static void dropDeclinedKernels(OpStore &store, ChipFamily family) {
  using enum DataType;
  auto drop = [&](const char *type, auto isDeclined) {
    std::erase_if(store[type].aiCoreKernels, [&](const KernelInfo &kernel) {
      return !kernel.inputs.empty() && !kernel.outputs.empty() &&
             isDeclined(kernel.inputs[0], kernel.outputs[0]);
    });
  };
  drop("Cast", [](PortInfo from, PortInfo to) {
    return (from.dtype == Float32 && (to.dtype == Int8 || to.dtype == Int16)) ||
           (from.dtype == Int16 && to.dtype != Float16);
  });
  // In high precision, which AscendCL asks for.
  drop("FloorMod", [](PortInfo x, PortInfo) { return x.dtype == Float32; });
  drop("TransData", [&](PortInfo from, PortInfo to) {
    return family == ChipFamily::Ascend310B && isOriginFormat(from.format) &&
           isOriginFormat(to.format);
  });
}

absl::StatusOr<Target> Target::load(const TargetSpec &spec,
                                    const Repertoire &added) {
  TBE_ASSIGN_OR_RETURN(Chip chip, spec.findChip());
  const OpStore &builtin = builtinOpStore(chip.family);
  OpStore store = builtin;
  for (const std::string &path : spec.opInfo) {
    TBE_ASSIGN_OR_RETURN(OpStore file, readOpStoreFor(chip, path));
    for (auto &[type, info] : file)
      store[type].update(std::move(info));
  }
  // Files that cover most operators are the chip's whole store, so it lacks the
  // rest.
  auto isListed = [&](const auto &entry) {
    return store[entry.first].hasPrototype();
  };
  if (2 * std::ranges::count_if(builtin, isListed) > std::ssize(builtin))
    for (auto &[type, info] : store)
      if (!info.hasPrototype())
        info.aiCoreKernels.clear();
  dropDeclinedKernels(store, chip.family);
  for (const auto &[type, info] : added.operators)
    store[type].update(info);
  std::vector<FusionRule> rules = builtinFusionRules(chip.family);
  rules.insert(rules.end(), added.fusionRules.begin(), added.fusionRules.end());
  TBE_ASSIGN_OR_RETURN(TimeModel times, spec.timeFigures.empty() ? TimeModel::builtin(chip) : TimeModel::read(spec.timeFigures, chip));
  return Target(std::move(chip),
                std::make_shared<const TimeModel>(std::move(times)),
                {std::move(store), std::move(rules)})
      .only(spec.backend == kAnyBackend ? "" : spec.backend);
}

Target Target::only(std::string_view name) const {
  Target target = *this;
  target.onlyBackend = name;
  return target;
}

const OpInfo &Target::op(std::string_view type) const {
  static const OpInfo missing;
  auto found = repertoire->operators.find(type);
  return found == repertoire->operators.end() ? missing : found->second;
}
