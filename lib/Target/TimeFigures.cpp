// The figures of a time model, as a file.

#include "ConfigFile.h"
#include "tbe/Target/TimeModel.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"

#include <algorithm>
#include <cmath>

using namespace tbe;

/// A file has rates, where a model has prices.
static constexpr const char *kKeys[TimeModel::NumTerms] = {
    "launch_us",    "core_us",         "cache_gb_per_s",
    "ddr_gb_per_s", "cube_gmac_per_s", "vector_gb_per_s"};
static constexpr char kKernelsKey[] = "kernels";

/// In either direction.
static double convert(size_t term, double figure) {
  return term < TimeModel::Cache ? figure : 1e-3 / figure;
}

static absl::Status readClass(const Section &section,
                              TimeModel::Class &figures) {
  constexpr double kLeast = 1e-6, kMost = 1e9;
  for (const auto &[key, text] : section) {
    size_t term = std::ranges::find(kKeys, key) - std::begin(kKeys);
    if (key == kKernelsKey) {
      if (!absl::SimpleAtoi(text, &figures.kernels))
        return invalid(key, " is '", text, "', not a count");
      continue;
    }
    if (term == TimeModel::NumTerms)
      return invalid("has the unknown key '", key, "'");
    double figure = 0;
    if (!absl::SimpleAtod(text, &figure) || std::isnan(figure) ||
        figure < kLeast || figure > kMost)
      return invalid(key, " is '", text, "', not a number from ", kLeast,
                     " to ", kMost);
    figures.prices[term] = convert(term, figure);
  }
  return absl::OkStatus();
}

static absl::Status readClasses(const Sections &file, TimeModel &model) {
  for (const auto &[title, section] : file) {
    std::string name = absl::AsciiStrToLower(title);
    size_t index = 0;
    while (index < kKernelClasses &&
           stringifyKernelClass(static_cast<KernelClass>(index)) != name)
      ++index;
    if (name == "chip") {
      for (const auto &[key, text] : section)
        if (key != "soc_version")
          return invalid("[", title, "] has the unknown key '", key, "'");
      continue;
    }
    if (index == kKernelClasses)
      return invalid("[", title, "] is no class of kernels");
    if (absl::Status status =
            readClass(section, model[static_cast<KernelClass>(index)]);
        !status.ok())
      return invalid("[", title, "] ", status.message());
  }
  return absl::OkStatus();
}

/// The two families without a profile borrow those of the nearest.
static const char *builtinFigures(ChipFamily family) {
  switch (family) {
  case ChipFamily::Ascend310:
  case ChipFamily::Ascend310B:
    return
#include "Times/ascend310b.inc"
        ;
  case ChipFamily::Ascend310P:
    return
#include "Times/ascend310p.inc"
        ;
  case ChipFamily::Ascend910A:
    return
#include "Times/ascend910.inc"
        ;
  case ChipFamily::Ascend910B:
  case ChipFamily::Ascend950:
    break;
  }
  return
#include "Times/ascend910b.inc"
      ;
}

TimeModel TimeModel::builtin(const Chip &chip) {
  TimeModel model = nominal(chip);
  // A test holds that they are well formed.
  readClasses(*parseIni(builtinFigures(chip.family), ""), model).IgnoreError();
  return model;
}

absl::StatusOr<TimeModel> TimeModel::read(const std::string &path,
                                          const Chip &chip) {
  TBE_ASSIGN_OR_RETURN(Sections file, readIni(path));
  const std::string *name = lookup(file, "chip", "soc_version");
  if (!name)
    return invalid(path, ": [chip] has no soc_version; use a file that "
                         "tbe-fit-times wrote");
  if (absl::StatusOr<Chip> fitted = Chip::find(*name);
      !fitted.ok() || fitted->family != chip.family)
    return invalid(path, " has figures for ", *name,
                   ", which is not of the family of ", chip.name);
  TimeModel model = builtin(chip);
  if (absl::Status status = readClasses(file, model); !status.ok())
    return invalid(path, ": ", status.message());
  return model;
}

std::string TimeModel::print() const {
  std::string text = "# Figures of tbe-mlir's time model. Rates are those of "
                     "one core, but for DDR's.\n[chip]\nsoc_version=" +
                     chipInfo.name + "\n";
  for (size_t index = 0; index < kKernelClasses; ++index) {
    auto kind = static_cast<KernelClass>(index);
    absl::StrAppendFormat(&text, "\n[%s]\n%s=%d\n",
                          std::string(stringifyKernelClass(kind)), kKernelsKey,
                          classes[index].kernels);
    for (size_t term = 0; term < NumTerms; ++term)
      if (term != Cube || kind <= KernelClass::MatMul)
        absl::StrAppendFormat(&text, "%s=%.4g\n", kKeys[term],
                              convert(term, classes[index].prices[term]));
  }
  return text;
}
