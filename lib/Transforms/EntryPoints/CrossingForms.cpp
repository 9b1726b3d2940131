#include "CrossingForms.h"

#include "Adapters.h"
#include "Analysis/Concurrency.h"
#include "Backend/Backends.h"

#include <deque>

using namespace mlir;
using namespace tbe;
using Port = Crossing::Port;

/// What a loop is taken to repeat: more than any dim is taken to be, so that a
/// conversion in each step outweighs one of all that the steps collect.
static constexpr double kSteps = 8 * Size::kTypical;
/// Deeper loops count no more, so that no plan costs as much as none.
static constexpr unsigned kDeepest = 3;
/// The cost of a segment without a plan. Fewer of those still count as better.
static constexpr double kUnplanned = 1e30;

static Form formOf(Value value) {
  return {dataTypeOf(value), blockingOf(value)};
}

namespace {
/// The plans of one segment, for the boundaries that were tried.
struct Trials {
  std::deque<std::pair<Boundary, std::optional<FormatPlan>>> plans;
  /// Of the first, whose ports are as the model has them.
  DenseMap<Value, const TensorPlan *> tensors;
  /// Its operators that have their layouts converted inside their calls.
  DenseSet<Operation *> converting;
  bool isAdapter = false;
};

/// Starts with every value that may be blocked so, since a loop gains only once
/// all of its values are, and then changes one at a time.
class Search {
public:
  Search(const Crossings &crossings, const Target &target,
         SegmentPlanner planner)
      : crossings(crossings), target(target), planner(planner) {}

  LogicalResult planAsGiven(ArrayRef<Adapter> adapters);
  void run();

  Boundary boundaryOf(size_t segment) const;
  /// Null if there is none, or no time is left to look for it.
  FormatPlan *planOf(size_t segment);

private:
  SmallVector<Value> valuesOf(const Crossing &crossing) const;
  void findLayouts(Value port, const Trials &own,
                   SetVector<LayoutAttr> &layouts) const;
  bool mayBeHalf(const Crossing &crossing) const;
  SmallVector<Form> alternativesFor(const Crossing &crossing) const;
  double costOf(ArrayRef<size_t> segments);

  const Crossings &crossings;
  const Target &target;
  SegmentPlanner planner;
  std::vector<Trials> trials;
  /// For each crossing. Without one, its ports keep their own.
  std::vector<std::optional<Form>> chosen;
  /// How many more operators may be planned.
  int64_t budget = 1 << 14;
};
} // namespace

Boundary Search::boundaryOf(size_t segment) const {
  func::FuncOp function = crossings.segments[segment].function;
  Boundary boundary;
  for (auto [value, index] : llvm::zip_equal(
           function.getArguments(), crossings.segments[segment].arguments))
    boundary.arguments.push_back(chosen[index].value_or(formOf(value)));
  for (auto [value, index] :
       llvm::zip_equal(function.front().back().getOperands(),
                       crossings.segments[segment].results))
    boundary.results.push_back(chosen[index].value_or(formOf(value)));
  return boundary;
}

LogicalResult Search::planAsGiven(ArrayRef<Adapter> adapters) {
  chosen.resize(crossings.all.size());
  trials.resize(crossings.segments.size());
  for (auto [index, segment, own] :
       llvm::enumerate(crossings.segments, trials)) {
    Boundary boundary = boundaryOf(index);
    FailureOr<FormatPlan> plan = planner(segment.function, boundary);
    if (failed(plan))
      return failure();
    budget += 4 * std::ssize(plan->tensors);
    for (auto &[op, row] : plan->rows)
      if (op.isProduct() && row.hiddenKernels != 0)
        own.converting.insert(op);
    own.isAdapter =
        std::ranges::count(adapters, segment.function, &Adapter::function) != 0;
    for (const TensorPlan &tensor :
         own.plans.emplace_back(boundary, std::move(plan)).second->tensors)
      own.tensors[tensor.value] = &tensor;
  }
  return success();
}

FormatPlan *Search::planOf(size_t segment) {
  auto &plans = trials[segment].plans;
  Boundary boundary = boundaryOf(segment);
  for (auto &[tried, plan] : plans)
    if (tried == boundary)
      return plan ? &*plan : nullptr;
  if (budget <= 0)
    return nullptr;
  budget -= trials[segment].tensors.size();
  func::FuncOp function = crossings.segments[segment].function;
  Silence quiet(function.getContext());
  std::optional<FormatPlan> &plan =
      plans.emplace_back(boundary, planner(function, boundary)).second;
  return plan ? &*plan : nullptr;
}

SmallVector<Value> Search::valuesOf(const Crossing &crossing) const {
  SmallVector<Value> values;
  for (Port port : crossing.writers)
    values.push_back(crossings.resultAt(port));
  for (Port port : crossing.readers)
    values.push_back(crossings.argumentAt(port));
  return values;
}

/// Adds those of the nearest blocked tensors that are like `port`.
void Search::findLayouts(Value port, const Trials &own,
                         SetVector<LayoutAttr> &layouts) const {
  SetVector<Value> met;
  auto meet = [&](ValueRange values) {
    for (Value value : values)
      if (!isConstant(value) && own.tensors.contains(value) &&
          dimsOf(value).size() == dimsOf(port).size())
        met.insert(value);
  };
  meet(port);
  for (size_t next = 0; next < met.size();) {
    Value value = met[next++];
    const TensorPlan &tensor = *own.tensors.at(value);
    SmallVector<LayoutAttr> blocked = {tensor.produced.layout};
    for (const ConversionStep &step : tensor.steps)
      blocked.push_back(step.form.layout);
    for (OpOperand &use : value.getUses())
      if (own.converting.contains(use.getOwner()))
        for (const Row &row : rowsOf(cast<KernelOpInterface>(use.getOwner()),
                                     target, tensor.produced.dtype))
          blocked.push_back(row.operands[use.getOperandNumber()].layout);
    if (auto producer = value.getDefiningOp<KernelOpInterface>();
        own.converting.contains(producer))
      for (const Row &row : rowsOf(producer, target, tensor.produced.dtype))
        blocked.push_back(row.results[0].layout);
    llvm::erase(blocked, LayoutAttr());
    layouts.insert_range(blocked);
    if (!blocked.empty())
      continue;
    if (Operation *producer = value.getDefiningOp())
      meet(producer->getOperands());
    for (Operation *user : value.getUsers())
      meet(user->getResults());
  }
}

/// Whether one side has float16 anyway, so that nothing new is rounded.
bool Search::mayBeHalf(const Crossing &crossing) const {
  auto writesHalf = [&](Port port) {
    Value value = crossings.resultAt(port);
    const TensorPlan *tensor = trials[port.segment].tensors.lookup(value);
    return getSplatFloat(value) == 0 ||
           (!isConstant(value) && tensor &&
            tensor->produced.dtype == DataType::Float16);
  };
  auto readsHalf = [&](Port port) {
    const TensorPlan &tensor =
        *trials[port.segment].tensors.at(crossings.argumentAt(port));
    return llvm::all_of(tensor.uses, [&](const TensorPlan::Use &use) {
      return use.step &&
             tensor.steps[*use.step].form.dtype == DataType::Float16;
    });
  };
  auto orAdapts = [&](auto holds) {
    return [this, holds](Port port) {
      return trials[port.segment].isAdapter || holds(port);
    };
  };
  // A constant would saturate in silence.
  auto isComputed = [&](Port port) {
    return !isConstant(crossings.resultAt(port)) || writesHalf(port);
  };
  return llvm::all_of(crossing.writers, writesHalf) ||
         (llvm::all_of(crossing.readers, readsHalf) &&
          llvm::all_of(crossing.writers, isComputed)) ||
         (llvm::all_of(crossing.readers, orAdapts(readsHalf)) &&
          llvm::all_of(crossing.writers, orAdapts(writesHalf)));
}

/// Whether more rows only add to the end of the storage.
static bool growsAtEnd(const Layout &layout, Shape shape) {
  shape.front() = kUnknownDim;
  absl::StatusOr<Shape> stored = storageShape(layout, shape);
  return stored.ok() && stored->front() == kUnknownDim &&
         storesUnknownDims(layout, shape);
}

/// The likeliest comes first.
SmallVector<Form> Search::alternativesFor(const Crossing &crossing) const {
  SmallVector<Value> values = valuesOf(crossing);
  if (crossing.isFixed || crossing.writers.empty() ||
      llvm::any_of(values, [&](Value value) {
        return layoutOf(value.getType()) ||
               dataTypeOf(value) != dataTypeOf(values[0]);
      }))
    return {};
  SetVector<LayoutAttr> layouts;
  for (auto [port, value] :
       llvm::zip(llvm::concat<const Port>(crossing.writers, crossing.readers),
                 values))
    findLayouts(value, trials[port.segment], layouts);
  layouts.remove_if([&](LayoutAttr layout) {
    return llvm::any_of(values, [&](Value value) {
      Shape shape = toShape(dimsOf(value));
      return shape.empty() || !storesUnknownDims(layout.getValue(), shape) ||
             (crossing.isCollected && !growsAtEnd(layout.getValue(), shape));
    });
  });
  layouts.insert(LayoutAttr());
  Form own = formOf(values[0]);
  SmallVector<DataType, 2> dtypes = {own.dtype};
  if (own.dtype == DataType::Float32 && mayBeHalf(crossing))
    dtypes.insert(dtypes.begin(), DataType::Float16);
  SmallVector<Form> forms;
  for (LayoutAttr layout : layouts)
    for (DataType dtype : dtypes) {
      forms.push_back({dtype, layout});
      if (hasPadding(sizesOf(values[0]), layout))
        forms.push_back({dtype, layout, Padding::Finite});
    }
  llvm::erase(forms, own);
  return forms;
}

double Search::costOf(ArrayRef<size_t> segments) {
  double cost = 0;
  for (size_t segment : segments) {
    const FormatPlan *plan = planOf(segment);
    cost +=
        plan ? static_cast<double>(plan->cost) *
                   std::pow(kSteps, std::min(crossings.segments[segment].depth,
                                             kDeepest))
             : kUnplanned;
  }
  return cost;
}

void Search::run() {
  auto all = llvm::to_vector(llvm::seq(crossings.segments.size()));
  double asGiven = costOf(all);
  std::vector<SmallVector<Form>> alternatives;
  for (auto [crossing, form] : llvm::zip_equal(crossings.all, chosen))
    if (ArrayRef<Form> forms =
            alternatives.emplace_back(alternativesFor(crossing));
        !forms.empty())
      form = forms.front();
  // Before any detour can use up the budget.
  costOf(all);
  constexpr int kRounds = 3;
  for (int round = 0; round < kRounds; ++round)
    for (auto [crossing, form, others] :
         llvm::zip_equal(crossings.all, chosen, alternatives)) {
      if (others.empty())
        continue;
      SetVector<size_t> touched;
      for (Port port :
           llvm::concat<const Port>(crossing.writers, crossing.readers))
        touched.insert(port.segment);
      // The model's own form wins a tie.
      std::optional<Form> best = form = std::nullopt;
      double least = costOf(touched.getArrayRef());
      for (const Form &other : others) {
        form = other;
        if (double cost = costOf(touched.getArrayRef()); cost < least) {
          least = cost;
          best = other;
        }
      }
      form = best;
    }
  if (costOf(all) >= asGiven)
    llvm::fill(chosen, std::nullopt);
}

FailureOr<std::vector<SegmentPlan>> tbe::planSegments(func::FuncOp program,
                                                      const Target &target,
                                                      SegmentPlanner planner) {
  SmallVector<Adapter> adapters =
      addAdapters(program, Crossings::of(program).value_or(Crossings()));
  Crossings crossings = Crossings::of(program).value_or(Crossings());
  Search search(crossings, target, planner);
  if (failed(search.planAsGiven(adapters)))
    return failure();
  search.run();
  std::vector<SegmentPlan> plans;
  SmallVector<Adapter> idle;
  for (auto [index, segment] : llvm::enumerate(crossings.segments)) {
    if (Adapter *adapter =
            std::ranges::find(adapters, segment.function, &Adapter::function);
        adapter != adapters.end()) {
      if (Boundary boundary = search.boundaryOf(index);
          boundary.arguments == boundary.results) {
        idle.push_back(*adapter);
        continue;
      }
      adapter->keep(crossings);
    }
    plans.push_back({segment.function, std::move(*search.planOf(index))});
  }
  for (Adapter adapter : idle)
    adapter.erase();
  return plans;
}
