// The unknowns are the logarithms of factors on the prices: one for each class
// and term, and one for each term that all classes of the AI Core share.

#include "TimeFit.h"

#include <algorithm>
#include <cmath>
#include <map>

using namespace tbe;

static constexpr size_t kTerms = TimeModel::NumTerms,
                        kShared = kKernelClasses * kTerms,
                        kUnknowns = kShared + kTerms;
using Vector = std::array<double, kUnknowns>;
using Matrix = std::vector<Vector>;

/// `matrix` is positive definite, so no pivot need be looked for.
static Vector solve(Matrix matrix, Vector right) {
  for (size_t pivot = 0; pivot < kUnknowns; ++pivot)
    for (size_t row = 0; row < kUnknowns; ++row) {
      if (row == pivot)
        continue;
      double factor = matrix[row][pivot] / matrix[pivot][pivot];
      for (size_t column = pivot; column < kUnknowns; ++column)
        matrix[row][column] -= factor * matrix[pivot][column];
      right[row] -= factor * right[pivot];
    }
  for (size_t row = 0; row < kUnknowns; ++row)
    right[row] /= matrix[row][row];
  return right;
}

static TimeModel scaled(TimeModel model, const Vector &factors) {
  for (size_t index = 0; index < kShared; ++index) {
    auto kind = static_cast<KernelClass>(index / kTerms);
    size_t term = index % kTerms;
    model[kind].prices[term] *=
        std::exp(factors[index] +
                 (kind == KernelClass::AiCpu ? 0 : factors[kShared + term]));
  }
  return model;
}

/// Gauss-Newton steps on the absolute error of the logarithm, which an outlier
/// cannot pull far.
TimeModel tbe::fitTimes(const TimeModel &start,
                        absl::Span<const Measurement> measurements) {
  constexpr int kSteps = 40;
  constexpr double kPullToStart = 2, kNoise = 0.1, kLongestStep = 0.5;
  // A large profile counts for no more than one of so many kernels.
  constexpr double kMostOfFamily = 100;
  std::map<std::string, double> sizes;
  for (const Measurement &measurement : measurements)
    ++sizes[measurement.family];

  Vector factors{};
  for (int step = 0; step < kSteps; ++step) {
    TimeModel model = scaled(start, factors);
    Matrix normal(kUnknowns);
    Vector gradient;
    for (size_t i = 0; i < kUnknowns; ++i) {
      normal[i][i] = kPullToStart;
      gradient[i] = kPullToStart * factors[i];
    }
    for (const auto &[work, measured, family] : measurements) {
      TimeModel::Terms amounts = model.amountsOf(work);
      double time = model.microseconds(work), error = std::log(time / measured);
      double weight = std::min(1.0, kMostOfFamily / sizes[family]) /
                      std::hypot(error, kNoise);
      std::vector<std::pair<size_t, double>> slopes;
      for (size_t term = 0; term < kTerms; ++term) {
        double share = amounts[term] * model[work.kind].prices[term] / time;
        slopes.emplace_back(static_cast<size_t>(work.kind) * kTerms + term,
                            share);
        if (work.kind != KernelClass::AiCpu)
          slopes.emplace_back(kShared + term, share);
      }
      for (auto [row, slope] : slopes) {
        gradient[row] += weight * error * slope;
        for (auto [column, other] : slopes)
          normal[row][column] += weight * slope * other;
      }
    }
    Vector move = solve(std::move(normal), gradient);
    for (size_t i = 0; i < kUnknowns; ++i)
      factors[i] -= std::clamp(move[i], -kLongestStep, kLongestStep);
  }
  TimeModel model = scaled(start, factors);
  for (const Measurement &measurement : measurements)
    ++model[measurement.work.kind].kernels;
  return model;
}

std::vector<double>
tbe::heldOutErrors(const TimeModel &start,
                   absl::Span<const Measurement> measurements) {
  std::map<std::string, TimeModel> without;
  std::vector<double> errors;
  for (const Measurement &measurement : measurements) {
    if (!without.contains(measurement.family)) {
      std::vector<Measurement> others(measurements.begin(), measurements.end());
      std::erase_if(others, [&](const Measurement &other) {
        return other.family == measurement.family;
      });
      without.emplace(measurement.family, fitTimes(start, others));
    }
    errors.push_back(measurement.errorOf(without.at(measurement.family)));
  }
  return errors;
}
