#include "Measured.h"

#include "tbe/Target/TimeModel.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;

namespace {
/// Finds the runs of our kernels in a profile: of this model, as we or ATC
/// compiled it.
class Matcher {
public:
  explicit Matcher(ArrayRef<ProfiledKernel> profile);
  const ProfiledKernel *find(const Report::Kernel &kernel) const;

private:
  std::multimap<StringRef, const ProfiledKernel *> byName;
  std::multimap<Shape, const ProfiledKernel *> byOutput;
};
} // namespace

Matcher::Matcher(ArrayRef<ProfiledKernel> profile) {
  for (const ProfiledKernel &kernel : profile) {
    for (const std::string &name : kernel.names)
      byName.emplace(name, &kernel);
    if (kernel.hasShapes())
      byOutput.emplace(kernel.outline.outputs[0].shape, &kernel);
  }
}

/// Only one of the two may list sizes and axes, or operands that are absent.
static bool haveSameData(ArrayRef<KernelOutline::Tensor> ours,
                         ArrayRef<KernelOutline::Tensor> theirs) {
  auto dataOf = [](ArrayRef<KernelOutline::Tensor> tensors) {
    SmallVector<std::pair<Shape, DataType>> data;
    for (const KernelOutline::Tensor &tensor : tensors)
      if (&tensor == tensors.data() || tensor.shape.size() > 1 ||
          (isFloat(tensor.dtype) && tensor.elements() > 1))
        data.emplace_back(tensor.shape, tensor.dtype);
    return data;
  };
  return dataOf(ours) == dataOf(theirs);
}

/// ReduceSumD is ReduceSum, and MatMulV2 is MatMul.
static StringRef stemOf(StringRef type) {
  if (type.ends_with("D") && type.size() > 2 && llvm::isLower(type.end()[-2]))
    return type.drop_back();
  StringRef stem = type.rtrim("0123456789");
  return stem.size() < type.size() && stem.ends_with("V") ? stem.drop_back()
                                                          : type;
}

const ProfiledKernel *Matcher::find(const Report::Kernel &kernel) const {
  // Many kernels are named after one node: its casts and TransData too.
  auto isAlike = [&](const ProfiledKernel *theirs) {
    const std::string &type = theirs->outline.type;
    return llvm::is_contained(kernel.operators, type) ||
           (classOf(type) != KernelClass::Elementwise &&
            classOf(type) == classOf(kernel.operators[0]));
  };
  // A binary of a group has our name for it.
  if (auto own = byName.find(kernel.name);
      own != byName.end() && kernel.operators.size() > 1)
    return own->second;
  // ATC strings the names of a group's nodes together.
  SmallVector<StringRef> nodes;
  StringRef(kernel.source).split(nodes, ", ");
  for (const std::string &name :
       {kernel.source, llvm::join(nodes, ""), nodes[0].str()})
    for (const auto &[_, theirs] : llvm::make_range(byName.equal_range(name)))
      if (!name.empty() && isAlike(theirs))
        return theirs;
  // A single operator has no name of ours. That of an aclnn kernel starts with
  // its function's.
  if (kernel.operators.size() != 1 || kernel.outputs.empty())
    return nullptr;
  for (const auto &[_, theirs] :
       llvm::make_range(byOutput.equal_range(kernel.outputs[0].shape)))
    if ((stemOf(theirs->outline.type) == stemOf(kernel.name) ||
         StringRef(theirs->names[0]).starts_with(kernel.name + "_")) &&
        theirs->outline.outputs[0].dtype == kernel.outputs[0].dtype &&
        haveSameData(kernel.inputs, theirs->outline.inputs))
      return theirs;
  return nullptr;
}

void tbe::addProfile(Report &report, ArrayRef<ProfiledKernel> profile,
                     const Target &target) {
  Matcher matcher(profile);
  auto measure = [&](Report &entry) {
    for (Report::Kernel &kernel : entry.kernels)
      if (const ProfiledKernel *found = matcher.find(kernel))
        kernel.measuredMicroseconds = found->microseconds;
  };
  measure(report);
  llvm::for_each(report.entries, measure);

  Report::Profile &summary = report.profile.emplace();
  std::vector<double> errors;
  for (const ProfiledKernel &kernel : profile) {
    Report::Profile::Entry &entry = summary.entries.emplace_back(
        Report::Profile::Entry{kernel.names[0], kernel.outline.type,
                               kernel.runs, kernel.microseconds});
    if (!kernel.hasShapes())
      continue;
    entry.estimated =
        target.times().microseconds(workOf(kernel.outline, target.chip()));
    errors.push_back(std::abs(*entry.estimated / entry.measured - 1));
  }
  std::ranges::sort(
      summary.entries, {}, [](const Report::Profile::Entry &entry) {
        return std::pair(-entry.measured * static_cast<double>(entry.runs),
                         StringRef(entry.name));
      });
  if (!errors.empty())
    summary.medianError = quantile(std::move(errors));
}
