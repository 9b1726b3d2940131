// Fits the time model to device profiles. It uses no LLVM, so that it can be
// copied to a device's host.

#include "Files/StagedFile.h"
#include "Target/Profile.h"
#include "Target/TimeFit.h"

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"

#include <fstream>
#include <getopt.h>
#include <iostream>
#include <set>

using namespace tbe;

static constexpr char kUsage[] =
    R"(Usage: tbe-fit-times --soc-version=NAME PROFILE.csv... [-o FIGURES.ini]

Fits the time model to msprof's op_summary.csv or kernel_details.csv files, and
prints the median error of its estimates for each class of kernels.

  --soc-version=NAME    the chip that the profiles come from
  --afresh              start from the chip's data sheet, not from the built-in
                        figures
  -o FIGURES.ini        write the figures, for tbe-compile's --time-figures
)";

namespace {
struct Flags {
  std::string socVersion, output;
  std::vector<std::string> profiles;
  bool isAfresh = false;
};
} // namespace

/// Whether a table's `name`, such as "310P" or "Ascend910B3", is of the family
/// of `chip`.
static bool isOfFamily(std::string name, const Chip &chip) {
  if (!absl::StartsWithIgnoreCase(name, "Ascend"))
    name = "Ascend" + name;
  absl::StatusOr<Chip> named = Chip::find(name + "1");
  if (!named.ok())
    named = Chip::find(name);
  return named.ok() && named->family == chip.family;
}

static absl::StatusOr<std::vector<Measurement>> measure(const Flags &flags,
                                                        const Chip &chip) {
  std::vector<Measurement> measurements;
  for (const std::string &path : flags.profiles) {
    TBE_ASSIGN_OR_RETURN(Profile profile, readProfile(path));
    for (const std::string &warning : profile.warnings)
      std::cerr << "warning: " << warning << "\n";
    size_t before = measurements.size();
    for (const ProfiledKernel &kernel : profile.kernels)
      if (kernel.hasShapes() &&
          (kernel.chip.empty() || isOfFamily(kernel.chip, chip)))
        measurements.push_back({workOf(kernel.outline, chip),
                                kernel.microseconds,
                                kernel.source.empty() ? path : kernel.source});
    if (measurements.size() == before)
      return invalid(path, " has no kernel of ", chip.name,
                     " with its shapes; profile at level 1 or above");
  }
  return measurements;
}

static void printErrors(absl::Span<const Measurement> measurements,
                        const TimeModel &start, const TimeModel &fitted) {
  std::vector<double> before, after, heldOut;
  std::set<std::string> families;
  for (const Measurement &measurement : measurements) {
    before.push_back(measurement.errorOf(start));
    after.push_back(measurement.errorOf(fitted));
    families.insert(measurement.family);
  }
  if (families.size() > 1)
    heldOut = heldOutErrors(start, measurements);
  std::cout << "class        kernels  before  fitted  held out  its 90th\n";
  for (size_t index = 0; index <= kKernelClasses; ++index) {
    auto kind = static_cast<KernelClass>(index);
    bool isAll = index == kKernelClasses;
    auto own = [&](const std::vector<double> &errors) {
      std::vector<double> some;
      for (size_t i = 0; i < errors.size(); ++i)
        if (isAll || measurements[i].work.kind == kind)
          some.push_back(errors[i]);
      return some;
    };
    auto spell = [&](const std::vector<double> &errors, double share = 0.5) {
      return errors.empty() ? "-"
                            : absl::StrFormat(
                                  "%.0f%%", 100 * quantile(own(errors), share));
    };
    if (size_t count = own(before).size())
      std::cout << absl::StrFormat(
          "%-12s%8d%8s%8s%10s%10s\n",
          isAll ? "all" : std::string(stringifyKernelClass(kind)), count,
          spell(before), spell(after), spell(heldOut), spell(heldOut, 0.9));
  }
}

static absl::Status run(const Flags &flags) {
  if (flags.socVersion.empty() || flags.profiles.empty())
    return invalid("give --soc-version and a profile; see --help");
  TBE_ASSIGN_OR_RETURN(Chip chip, Chip::find(flags.socVersion));
  TBE_ASSIGN_OR_RETURN(std::vector<Measurement> measurements,
                       measure(flags, chip));
  TimeModel start =
      flags.isAfresh ? TimeModel::nominal(chip) : TimeModel::builtin(chip);
  TimeModel fitted = fitTimes(start, measurements);
  printErrors(measurements, start, fitted);
  if (flags.output.empty())
    return absl::OkStatus();
  StagedFile staged;
  TBE_RETURN_IF_ERROR(staged.open(flags.output, flags.profiles));
  if (!(std::ofstream(staged.path()) << fitted.print() << std::flush))
    return invalid("cannot write '", flags.output, "'");
  return staged.commit();
}

int main(int argc, char **argv) {
  TemporaryFolder::removeWithProgram();
  static constexpr option kOptions[] = {
      {"soc-version", required_argument, nullptr, 's'},
      {"soc_version", required_argument, nullptr, 's'},
      {"afresh", no_argument, nullptr, 'a'},
      {"help", no_argument, nullptr, 'h'},
      {}};
  Flags flags;
  for (int flag = 0;
       (flag = getopt_long(argc, argv, "ho:", kOptions, nullptr)) != -1;) {
    if (flag == 's') {
      flags.socVersion = optarg;
    } else if (flag == 'o') {
      flags.output = optarg;
    } else if (flag == 'a') {
      flags.isAfresh = true;
    } else {
      (flag == 'h' ? std::cout : std::cerr) << kUsage;
      return flag == 'h' ? 0 : 1;
    }
  }
  flags.profiles.assign(argv + optind, argv + argc);
  absl::Status status = run(flags);
  if (!status.ok())
    std::cerr << "error: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
