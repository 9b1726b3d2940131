// The cheapest ways to get one tensor from the form it is made in to others.

#ifndef TBE_LIB_ANALYSIS_CONVERSIONS_H
#define TBE_LIB_ANALYSIS_CONVERSIONS_H

#include "CostNetwork.h"
#include "tbe/Analysis/FormatPlan.h"

namespace tbe {

/// Shortest paths over the casts and TransData pairs that a chip has. Routes to
/// several forms pay once for the steps that they share.
class ConversionRoutes {
public:
  /// `wanted` lists every form that will be asked for. At compile time, any
  /// conversion is possible.
  ConversionRoutes(const Target &target, llvm::ArrayRef<int64_t> dims,
                   Form source, llvm::ArrayRef<Form> wanted,
                   bool atCompileTime = false);

  /// kImpossible if one of them cannot be reached.
  Cost cost(llvm::ArrayRef<Form> forms) const;

  /// Adds the steps to all `forms` to `plan`, and for each says which step
  /// gives it. They must be reachable.
  llvm::SmallVector<std::optional<size_t>> addSteps(llvm::ArrayRef<Form> forms,
                                                    TensorPlan &plan) const;

private:
  struct Node {
    Form form;
    Cost distance = kImpossible;
    size_t parent = 0;
    Engine engine = Engine::AiCore;
    int64_t bytes = 0;
    bool settled = false;
  };

  void relax(size_t from, Form form, Engine engine, int64_t bytes);
  void tryTransData(size_t from, LayoutAttr layout);
  void tryCast(size_t from, DataType dtype);
  std::optional<size_t> find(llvm::ArrayRef<Form> forms, Form wanted) const;
  int64_t bytesOf(const Form &form) const;

  const Target &target;
  llvm::ArrayRef<int64_t> dims;
  bool atCompileTime;
  /// The source comes first.
  llvm::SmallVector<Node> nodes;
};

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_CONVERSIONS_H
