// A plan as the page tells it: the report's kernels, joined to the diagram.

#ifndef TBE_LIB_COMPILER_REPORT_OUTLINE_H
#define TBE_LIB_COMPILER_REPORT_OUTLINE_H

#include "Diagram.h"
#include "tbe/Compiler/Report.h"

#include <unordered_map>

namespace tbe {

/// The sum over some kernels.
struct Time {
  void add(const Report::Kernel &kernel);
  Time &operator+=(const Time &other);

  /// In microseconds.
  double estimated = 0, measured = 0;
  size_t kernels = 0, measuredKernels = 0;
};

/// A kernel, an input or result, or an operator that needs no launch.
struct Step {
  double microseconds() const { return kernel ? kernel->microseconds : 0; }
  /// Such as "Conv2D + Relu".
  std::string operators() const;
  /// Null if the model came as a list of launches.
  mlir::Type result() const {
    return members.empty() ? nullptr : members.back().result;
  }

  /// Null unless it launches.
  const Report::Kernel *kernel;
  llvm::ArrayRef<Diagram::Node> members;
  /// The member that says most about it, by which it is named and counted.
  Diagram::Node lead;
  /// The first few tensors that it reads from outside.
  llvm::SmallVector<mlir::Type, 4> operands;
  llvm::SmallVector<size_t, 2> producers, consumers;
};

/// It refers to the report and to the diagram.
struct Outline {
  Outline(const Report &report, const Diagram &diagram);

  /// Such as "(batch)x12x64 float16 FRACTAL_NZ". Empty for null.
  const std::string &spell(mlir::Type tensor) const;

  const Report &report;
  const Diagram &diagram;
  std::vector<Step> steps;
  /// For each node of the diagram.
  std::vector<size_t> stepOf;
  Time total;

private:
  mutable std::unordered_map<const void *, std::string> spellings;
};

/// ND stands for any row-major format.
Format formatOf(mlir::Type tensor);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_OUTLINE_H
