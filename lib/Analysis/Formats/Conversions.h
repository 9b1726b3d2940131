// The cheapest ways to get one tensor from the form it is made in to others.

#ifndef TBE_LIB_ANALYSIS_FORMATS_CONVERSIONS_H
#define TBE_LIB_ANALYSIS_FORMATS_CONVERSIONS_H

#include "CostNetwork.h"
#include "FormatGraph.h"

#include <map>

namespace tbe {

using Forms = llvm::SmallVector<Form, 2>;

inline void addOnce(llvm::SmallVectorImpl<Form> &forms, const Form &form) {
  if (!llvm::is_contained(forms, form))
    forms.push_back(form);
}

/// A form, and the kernel that has written the tensor in it.
struct Source {
  Form form;
  Role maker;

  bool operator==(const Source &) const = default;
};

/// For each of the `rows` of the tensor's producer.
llvm::SmallVector<Source> sourcesOf(const FormatGraph::Tensor &tensor,
                                    const RowSet &rows);

/// The casts and TransData pairs that a chip has for one tensor, as a graph of
/// forms. Routes to several forms make a Steiner tree, so shared steps count
/// once.
class ConversionRoutes {
public:
  /// The lists have every form that will be asked about.
  ConversionRoutes(const Joins &joins, const FormatGraph::Tensor &tensor,
                   llvm::ArrayRef<Source> sources, llvm::ArrayRef<Form> wanted);

  /// kImpossible if one of `forms` cannot be reached.
  Cost cost(const Source &source, llvm::ArrayRef<Form> forms);

  /// What a reader of `form` finds before it.
  Role makerOf(const Source &source, const Form &form);

  /// Adds the steps from `source` to all `forms`, and for each says which step
  /// gives it. They must be reachable.
  llvm::SmallVector<std::optional<size_t>>
  addSteps(const Source &source, llvm::ArrayRef<Form> forms, TensorPlan &plan);

  struct State {
    Form form;
    Role maker;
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
    int64_t bytes = 0;
    /// As a kernel of its own, and after the kernel that it may join.
    double microseconds = 0;
    Cost cost = 0;
  };

  llvm::ArrayRef<State> states() const { return allStates; }
  llvm::ArrayRef<Step> steps() const { return allSteps; }
  size_t stateOf(const Source &source) const;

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

  State start(const Source &source) const;
  void addStep(size_t from, Form form, Row kernel);
  void tryTransData(size_t from, LayoutAttr layout);
  void tryCast(size_t from, DataType dtype);
  Goals goalsOf(llvm::ArrayRef<Form> forms) const;
  /// One for each state.
  const std::vector<Tree> &trees(const Goals &goals);
  void follow(size_t state, const Goals &goals, std::optional<size_t> step,
              TensorPlan &plan,
              llvm::MutableArrayRef<std::optional<size_t>> stepOfGoal);

  const Joins &joins;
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
