#include "Conversions.h"

#include "Backend/Backends.h"
#include "Dialect/IR/Heads.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tbe;

/// What stands for the kernel of a step that the compiler itself takes.
static Row onHost() { return {.type = "TransData", .backend = kGeBackend}; }

SmallVector<Source> tbe::sourcesOf(const FormatGraph::Tensor &tensor,
                                   const RowSet &rows) {
  SmallVector<Source> sources;
  for (auto [row, role] : llvm::zip_equal(rows.rows, rows.roles))
    sources.push_back({row.results[tensor.producer.index], role});
  return sources;
}

ConversionRoutes::ConversionRoutes(const Joins &joins,
                                   const FormatGraph::Tensor &tensor,
                                   ArrayRef<Source> sources,
                                   ArrayRef<Form> wanted)
    : joins(joins), target(joins.target), context(tensor.value.getContext()),
      dims(sizesOf(tensor.value)), atCompileTime(isConstant(tensor.value)),
      pin(tensor.detour), wanted(wanted) {
  llvm::SmallSetVector<LayoutAttr, 4> layouts;
  SmallVector<DataType> dtypes;
  if (pin)
    layouts.insert(*pin);
  for (const Form &form : wanted) {
    layouts.insert(form.layout);
    if (!llvm::is_contained(dtypes, form.dtype))
      dtypes.push_back(form.dtype);
  }
  layouts.remove(LayoutAttr());
  layouts.remove_if(hasHeads);
  for (const Source &source : sources)
    if (!llvm::is_contained(allStates, start(source)))
      allStates.push_back(start(source));

  for (size_t from = 0; from < allStates.size(); ++from) {
    if (hasHeads(allStates[from].form.layout))
      continue;
    // Every change of layout goes through the row-major form.
    if (allStates[from].form.layout)
      tryTransData(from, {});
    else
      for (LayoutAttr layout : layouts)
        tryTransData(from, layout);
    for (DataType dtype : dtypes)
      if (dtype != allStates[from].form.dtype && !allStates[from].wasCast)
        tryCast(from, dtype);
  }
}

ConversionRoutes::State ConversionRoutes::start(const Source &source) const {
  LayoutAttr layout = source.form.layout;
  return {source.form, source.maker, false, pin.value_or(layout) == layout};
}

size_t ConversionRoutes::stateOf(const Source &source) const {
  return llvm::find(allStates, start(source)) - allStates.begin();
}

void ConversionRoutes::addStep(size_t from, Form form, Row kernel) {
  State before = allStates[from];
  std::optional<int64_t> read = storageBytes(dims, before.form.dtype,
                                             before.form.layout),
                         written = storageBytes(dims, form.dtype, form.layout);
  if (!read || !written)
    return;
  bool isView = kernel.engine == Engine::View;
  Role maker = !isView ? joins.roleOfConversion(before.form, form)
               : before.maker == Role::Vector ? Role::Vector
                                              : Role::Alone;
  State after{form, maker, before.wasCast || form.dtype != before.form.dtype,
              before.metPin || pin == form.layout};
  size_t to = llvm::find(allStates, after) - allStates.begin();
  if (to == allStates.size())
    allStates.push_back(after);
  Step &step = allSteps.emplace_back(Step{from, to, kernelOf(context, kernel)});
  if (isView)
    return;
  kernel.operands = {before.form};
  kernel.results = {form};
  const TimeModel &times = target.times();
  Work work = workOf(kernel, {dims, dims}, target.chip());
  step.bytes = *read + *written;
  step.microseconds = times.microseconds(work);
  step.cost = times.costOf(work);
  if (before.maker == Role::Vector && maker == Role::Vector)
    step.cost -= times.savingOfJoining(*read, 1);
}

void ConversionRoutes::tryTransData(size_t from, LayoutAttr layout) {
  Form source = allStates[from].form, result{source.dtype, layout};
  const Layout &blocked = (layout ? layout : source.layout).getValue();
  if (packingKeepsBytes(dims, blocked))
    return addStep(from, result, {Engine::View});
  if (std::optional<Row> kernel =
          atCompileTime ? onHost()
                        : conversionOf(context, target, source, result))
    addStep(from, result, *kernel);
}

void ConversionRoutes::tryCast(size_t from, DataType dtype) {
  Form source = allStates[from].form,
       result{dtype, source.layout, source.padding};
  std::optional<Row> kernel =
      atCompileTime ? onHost() : conversionOf(context, target, source, result);
  if (!kernel)
    return;
  if (source.layout) {
    std::optional<int64_t> c0 = source.layout.getValue().c0;
    if (atCompileTime || c0 != target.chip().c0(source.dtype) ||
        c0 != target.chip().c0(dtype))
      return;
    // Finite junk may be too large for a narrower type.
    if (source.padding == Padding::Finite &&
        bitWidth(dtype) <= bitWidth(source.dtype))
      result.padding = Padding::Anything;
  }
  addStep(from, result, *kernel);
}

ConversionRoutes::Goals ConversionRoutes::goalsOf(ArrayRef<Form> forms) const {
  Goals goals;
  for (auto [index, form] : llvm::enumerate(wanted))
    if (llvm::is_contained(forms, form))
      goals.push_back(index);
  return goals;
}

template <typename Goals>
static Goals without(Goals goals, const Goals &part) {
  llvm::erase_if(goals,
                 [&](unsigned goal) { return llvm::is_contained(part, goal); });
  return goals;
}

/// The Dreyfus-Wagner recurrence.
const std::vector<ConversionRoutes::Tree> &
ConversionRoutes::trees(const Goals &goals) {
  auto [entry, isNew] = known.try_emplace(goals, allStates.size());
  std::vector<Tree> &best = entry->second;
  if (!isNew)
    return best;
  if (goals.size() == 1)
    for (auto [tree, state] : llvm::zip_equal(best, allStates))
      tree.cost = state.serves(wanted[goals[0]]) ? 0 : kImpossible;

  // The forks double with each goal, so very many are split off one by one.
  constexpr size_t kMostGoalsToFork = 9;
  size_t forks =
      goals.size() > kMostGoalsToFork ? 2 : size_t{1} << (goals.size() - 1);
  for (size_t chosen = 1; chosen < forks; ++chosen) {
    Goals part;
    for (size_t i = 0; chosen >> i != 0; ++i)
      if (chosen >> i & 1)
        part.push_back(goals[i]);
    for (auto [tree, a, b] :
         llvm::zip_equal(best, trees(part), trees(without(goals, part))))
      if (Cost cost = addCosts(a.cost, b.cost); cost < tree.cost)
        tree = {cost, nullptr, part};
  }
  for (bool changed = true; std::exchange(changed, false);)
    for (const Step &step : llvm::reverse(allSteps))
      if (Cost cost = addCosts(step.cost, best[step.to].cost);
          cost < best[step.from].cost) {
        best[step.from] = {cost, &step};
        changed = true;
      }
  return best;
}

Role ConversionRoutes::makerOf(const Source &source, const Form &form) {
  const std::vector<Tree> &best = trees(goalsOf(form));
  size_t state = stateOf(source);
  while (best[state].step)
    state = best[state].step->to;
  return allStates[state].maker;
}

Cost ConversionRoutes::cost(const Source &source, ArrayRef<Form> forms) {
  return forms.empty() ? 0 : trees(goalsOf(forms))[stateOf(source)].cost;
}

void ConversionRoutes::follow(
    size_t state, const Goals &goals, std::optional<size_t> step,
    TensorPlan &plan, MutableArrayRef<std::optional<size_t>> stepOfGoal) {
  const Tree &tree = trees(goals)[state];
  if (tree.step) {
    plan.steps.push_back(
        {step, allStates[tree.step->to].form, tree.step->kernel,
         atCompileTime ? 0 : tree.step->bytes, tree.step->microseconds});
    follow(tree.step->to, goals, plan.steps.size() - 1, plan, stepOfGoal);
  } else if (!tree.part.empty()) {
    follow(state, tree.part, step, plan, stepOfGoal);
    follow(state, without(goals, tree.part), step, plan, stepOfGoal);
  } else {
    stepOfGoal[goals[0]] = step;
  }
}

SmallVector<std::optional<size_t>>
ConversionRoutes::addSteps(const Source &source, ArrayRef<Form> forms,
                           TensorPlan &plan) {
  SmallVector<std::optional<size_t>> stepOfGoal(wanted.size());
  if (!forms.empty())
    follow(stateOf(source), goalsOf(forms), std::nullopt, plan, stepOfGoal);
  return llvm::map_to_vector(
      forms, [&](const Form &form) { return stepOfGoal[goalsOf(form)[0]]; });
}
