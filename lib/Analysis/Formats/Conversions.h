// The cheapest ways to get one tensor from the form it is made in to others.

#ifndef TBE_LIB_ANALYSIS_FORMATS_CONVERSIONS_H
#define TBE_LIB_ANALYSIS_FORMATS_CONVERSIONS_H

#include "CostNetwork.h"
#include "FormatGraph.h"
#include "tbe/Target/Cost.h"

#include <map>

namespace tbe {

using Forms = llvm::SmallVector<Form, 2>;

inline void addOnce(llvm::SmallVectorImpl<Form> &forms, const Form &form) {
  if (!llvm::is_contained(forms, form))
    forms.push_back(form);
}

/// The casts and TransData pairs that a chip has for one tensor, as a graph of
/// forms. Routes to several forms make a Steiner tree, so shared steps count
/// once.
class ConversionRoutes {
public:
  /// The lists have every form that will be asked about.
  ConversionRoutes(const Target &target, const FormatGraph::Tensor &tensor,
                   llvm::ArrayRef<Form> sources, llvm::ArrayRef<Form> wanted);

  /// kImpossible if one of `forms` cannot be reached.
  Cost cost(const Form &source, llvm::ArrayRef<Form> forms);

  /// Adds the steps from `plan.produced` to all `forms`, and for each says
  /// which step gives it. They must be reachable.
  llvm::SmallVector<std::optional<size_t>> addSteps(llvm::ArrayRef<Form> forms,
                                                    TensorPlan &plan);

  struct State {
    Form form;
    /// A second cast could bring back a type, but not its precision.
    bool wasCast = false;
    /// Whether it has been through the layout that the tensor is pinned to.
    bool metPin = true;

    bool operator==(const State &) const = default;
    bool serves(const Form &wanted) const {
      return metPin && form.satisfies(wanted);
    }
  };
  struct Step {
    size_t from, to;
    KernelAttr kernel;
    int64_t bytes;

    Cost cost() const {
      return kernel.getEngine() == Engine::View ? 0 : costOf({bytes});
    }
  };

  llvm::ArrayRef<State> states() const { return allStates; }
  llvm::ArrayRef<Step> steps() const { return allSteps; }
  size_t stateOf(const Form &source) const;

private:
  /// Indices into `wanted`, sorted.
  using Goals = llvm::SmallVector<unsigned, 4>;

  /// How the cheapest tree from one state starts: with a step, by forking into
  /// `part` and the other goals, or by serving a single goal.
  struct Tree {
    Cost cost = kImpossible;
    const Step *step = nullptr;
    Goals part;
  };

  State start(const Form &source) const;
  void addStep(size_t from, Form form, const Row &kernel);
  void tryTransData(size_t from, LayoutAttr layout);
  void tryCast(size_t from, DataType dtype);
  Goals goalsOf(llvm::ArrayRef<Form> forms) const;
  /// One for each state.
  const std::vector<Tree> &trees(const Goals &goals);
  void follow(size_t state, const Goals &goals, std::optional<size_t> step,
              TensorPlan &plan,
              llvm::MutableArrayRef<std::optional<size_t>> stepOfGoal);

  const Target &target;
  mlir::MLIRContext *context;
  Sizes dims;
  /// Then any conversion is possible.
  bool atCompileTime;
  std::optional<LayoutAttr> pin;
  llvm::SmallVector<Form> wanted;
  llvm::SmallVector<State> allStates;
  llvm::SmallVector<Step> allSteps;
  std::map<Goals, std::vector<Tree>> known;
};

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FORMATS_CONVERSIONS_H
