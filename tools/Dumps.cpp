#include "Dumps.h"

#include "tbe/Layout/Cast.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace tbe;

static std::string stemOf(int64_t launch, size_t output) {
  return llvm::formatv("launch_{0}_{1}", launch, output);
}

/// NumPy has no bfloat16.
static absl::StatusOr<Array> storable(const Array &array) {
  if (array.dtype != DataType::BFloat16)
    return array;
  TBE_ASSIGN_OR_RETURN(Array wide,
                       Array::zeros(DataType::Float32, array.shape));
  castElements(array.dtype, array.bytes.data(), wide.dtype, wide.bytes.data(),
               numElements(array.shape));
  return wide;
}

absl::Status Dump::add(const LaunchResult &launch) {
  for (auto [index, output] : llvm::enumerate(launch.outputs)) {
    TBE_ASSIGN_OR_RETURN(Array array, storable(output));
    if (failed(files.add(stemOf(launches, index), array)))
      return invalid("its outputs cannot be saved");
  }
  ++launches;
  return absl::OkStatus();
}

LogicalResult Dump::commit(ArrayRef<std::string> inputs) {
  return files.commit("launch_[0-9]+_[0-9]+", inputs);
}

static std::vector<double> valuesOf(const Array &array) {
  std::vector<double> values(numElements(array.shape));
  castElements(array.dtype, array.bytes.data(), DataType::Float64,
               values.data(), std::ssize(values));
  return values;
}

/// The norm of the difference as a share of that of `own`. Integers must match.
static double errorOf(const Array &own, const Array &saved) {
  if (!isFloat(own.dtype))
    return own.bytes == saved.bytes ? 0 : INFINITY;
  double difference = 0, norm = 0;
  for (auto [a, b] : llvm::zip_equal(valuesOf(own), valuesOf(saved))) {
    if (std::isfinite(a) && std::isfinite(b)) {
      difference += (a - b) * (a - b);
      norm += a * a;
    } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
      return INFINITY;
    }
  }
  return difference == 0 ? 0 : std::sqrt(difference / norm);
}

absl::Status DumpComparison::add(const LaunchResult &launch) {
  for (auto [index, output] : llvm::enumerate(launch.outputs)) {
    std::string path = folder + "/" + stemOf(launches, index) + ".npy";
    TBE_ASSIGN_OR_RETURN(Array own, storable(output));
    TBE_ASSIGN_OR_RETURN(Array saved, readNpy(path));
    if (saved.dtype != own.dtype || saved.shape != own.shape)
      return invalid("'", path, "' is not ", stringifyShape(own.shape), " ",
                     own.dtype,
                     ", so it is from another model or other inputs");
    if (double error = errorOf(own, saved);
        firstDifference.empty() && error > tolerance)
      firstDifference = llvm::formatv(
          "launch {0} is the first that differs: output {1} of {2} at '{3}' "
          "{4} '{5}'",
          launches, index, launch.type, launch.source,
          std::isinf(error) ? "has other values than"
                            : llvm::formatv("is {0:p2} off", error).str(),
          path);
  }
  ++launches;
  return absl::OkStatus();
}

absl::Status DumpComparison::finish(raw_ostream &os) const {
  if (llvm::sys::fs::exists(folder + "/" + stemOf(launches, 0) + ".npy"))
    return invalid("'", folder, "' has more than this run's ", launches,
                   " launches");
  if (!firstDifference.empty())
    return invalid(firstDifference);
  os << llvm::formatv(
      "None of {0} launches differs from the dump by more than {1:p2}.\n",
      launches, tolerance);
  return absl::OkStatus();
}
