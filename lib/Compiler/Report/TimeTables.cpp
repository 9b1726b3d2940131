#include "TimeTables.h"

#include "Folding.h"
#include "Names.h"
#include "Table.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;

/// The other kernels are in the graph, and in the sums.
static constexpr size_t kHeaviestKernels = 40;
/// A layer with this share of the time is open at first.
static constexpr double kDominant = 0.5;

namespace {
class TimeTables {
public:
  TimeTables(const Outline &outline, const Layers &layers)
      : outline(outline), layers(layers) {}

  void write(StringRef title, StringRef subject, ArrayRef<TableRow> rows,
             raw_ostream &os) const {
    os << "<section><h2>" << title << "</h2>\n";
    SmallVector<StringRef> headings = {subject, "Kernels", "Estimate", "Share"};
    if (outline.total.measuredKernels != 0)
      headings.insert(headings.end() - 1, "Measured");
    if (rows.empty())
      os << "<p>Nothing.</p>\n";
    else
      writeTable(headings, rows, os);
    os << "</section>\n";
  }

  std::vector<TableRow> byOperator(ArrayRef<size_t> steps) const;
  std::vector<TableRow> byLayer(ArrayRef<size_t> parents) const;
  std::vector<TableRow> byKernel(ArrayRef<size_t> steps, size_t most) const;

private:
  template <typename KeyOf>
  std::vector<Fold<size_t>> foldSteps(ArrayRef<size_t> steps,
                                      KeyOf keyOf) const {
    return foldBy(
        steps, [&](size_t step) { return keyOf(outline.steps[step]); },
        [&](size_t step) { return outline.steps[step].microseconds(); });
  }

  Time timeOf(ArrayRef<size_t> steps) const {
    Time time;
    for (size_t step : steps)
      if (const Report::Kernel *kernel = outline.steps[step].kernel)
        time.add(*kernel);
    return time;
  }

  TableRow row(std::string label, const Time &time) const;
  TableRow layerRow(ArrayRef<size_t> repeats) const;

  const Outline &outline;
  const Layers &layers;
};
} // namespace

TableRow TimeTables::row(std::string label, const Time &time) const {
  TableRow row{std::move(label)};
  row.share =
      time.estimated == 0 ? 0 : time.estimated / outline.total.estimated;
  row.figures = {std::to_string(time.kernels),
                 spellMicroseconds(time.estimated)};
  // A profile may lack some of the kernels.
  if (outline.total.measuredKernels != 0)
    row.figures.push_back(
        time.measuredKernels == 0
            ? "none"
            : (time.measuredKernels < time.kernels ? "≥ " : "") +
                  spellMicroseconds(time.measured));
  row.figures.push_back(spellShare(row.share));
  return row;
}

std::vector<TableRow> TimeTables::byOperator(ArrayRef<size_t> steps) const {
  std::vector<TableRow> rows;
  for (const Fold<size_t> &type :
       foldSteps(steps, [](const Step &step) { return step.lead.type; })) {
    TableRow &whole = rows.emplace_back(row(type.key, timeOf(type.items)));
    for (const Fold<size_t> &kind :
         foldSteps(type.items, std::mem_fn(&Step::operators)))
      if (kind.key != type.key || kind.items.size() != type.items.size())
        whole.children.push_back(row(kind.key, timeOf(kind.items)));
  }
  return rows;
}

/// Such as "layer.0 … 11".
static std::string spellRange(StringRef first, StringRef last) {
  size_t shared = std::ranges::mismatch(first, last).in1 - first.begin();
  while (shared != 0 && llvm::isDigit(first[shared - 1]))
    --shared;
  return (first + " … " + last.drop_front(shared)).str();
}

/// `repeats` are siblings, or the same module in each of its parent's repeats.
TableRow TimeTables::layerRow(ArrayRef<size_t> repeats) const {
  Time time;
  for (size_t layer : repeats)
    time += layers.all[layer].time;
  std::vector<Fold<size_t>> each = foldBy(
      repeats, [&](size_t layer) { return StringRef(layers.all[layer].label); },
      [](size_t) { return 0; });
  TableRow whole = row(each.front().key, time);
  whole.layer = repeats.front();
  whole.children = byLayer(repeats);
  // What is inside repeated layers waits for a click, to keep the table short.
  whole.isOpen =
      whole.share >= kDominant && llvm::all_of(repeats, [&](size_t layer) {
        return layers.all[layer].parent == layers.all[repeats.front()].parent;
      });
  if (each.size() == 1)
    return whole;
  whole.label = spellRange(each.front().key, each.back().key) + " ×" +
                std::to_string(each.size());
  TableRow &list = whole.children.emplace_back(
      TableRow{"Each of the " + std::to_string(each.size())});
  for (const Fold<size_t> &one : each) {
    Time own;
    for (size_t layer : one.items)
      own += layers.all[layer].time;
    list.children.emplace_back(row(one.key, own)).layer = one.items.front();
  }
  return whole;
}

/// The modules in `parents`, and their own kernels by operator.
std::vector<TableRow> TimeTables::byLayer(ArrayRef<size_t> parents) const {
  std::vector<size_t> children, own;
  for (size_t parent : parents) {
    llvm::copy_if(layers.all[parent].children, std::back_inserter(children),
                  [&](size_t child) { return layers.all[child].time.kernels; });
    llvm::copy_if(layers.all[parent].steps, std::back_inserter(own),
                  [&](size_t step) { return outline.steps[step].kernel; });
  }
  std::vector<TableRow> rows;
  for (const Fold<size_t> &family : foldBy(
           children,
           [&](size_t layer) { return StringRef(layers.all[layer].family); },
           [](size_t) { return 0; }))
    rows.push_back(layerRow(family.items));
  for (const Fold<size_t> &type :
       foldSteps(own, [](const Step &step) { return step.lead.type; }))
    rows.emplace_back(row(type.key, timeOf(type.items))).step =
        type.items.front();
  sortHeaviestFirst(rows, &TableRow::share);
  return rows;
}

/// The same kernel in each of the repeated layers is one row.
std::vector<TableRow> TimeTables::byKernel(ArrayRef<size_t> steps,
                                           size_t most) const {
  auto describe = [&](const Step &step) {
    std::string text = step.operators();
    if (step.members.empty())
      return text;
    llvm::ListSeparator comma;
    text += ": ";
    for (Type operand : step.operands)
      (text += comma) += outline.spell(operand);
    return text += " → " + outline.spell(step.result());
  };
  auto identify = [&](const Step &step) {
    return patternOf(step.lead.name) + '\n' + describe(step);
  };
  std::vector<TableRow> rows;
  std::vector<Fold<size_t>> folds = foldSteps(steps, identify);
  for (const Fold<size_t> &fold : ArrayRef(folds).take_front(most)) {
    const Step &first = outline.steps[fold.items.front()];
    bool isOne = fold.items.size() == 1;
    TableRow &whole = rows.emplace_back(
        row(isOne ? first.lead.name.str() : patternOf(first.lead.name),
            timeOf(fold.items)));
    whole.note = describe(first);
    whole.step = fold.items.front();
    if (!isOne)
      for (size_t step : fold.items)
        whole.children
            .emplace_back(
                row(outline.steps[step].lead.name.str(), timeOf(step)))
            .step = step;
  }
  return rows;
}

void tbe::writeTimeTables(const Outline &outline, const Layers &layers,
                          raw_ostream &os) {
  std::vector<size_t> kernels, slow;
  for (auto [index, step] : llvm::enumerate(outline.steps)) {
    if (step.kernel)
      kernels.push_back(index);
    if (step.kernel && step.kernel->engine == Engine::AiCpu)
      slow.push_back(index);
  }
  TimeTables tables(outline, layers);
  os << "<div class=pair><div>\n";
  tables.write("Estimated time by operator",
               "Operator, with what is fused to it", tables.byOperator(kernels),
               os);
  tables.write("On the AI CPU", "Node", tables.byKernel(slow, slow.size()), os);
  if (int64_t members = outline.report.membersOnAiCpu)
    os << "<p>Until the generated kernels are built, also " << members
       << " Cast of theirs.</p>\n";
  os << "</div>\n";
  tables.write("Estimated time by layer", "Layer", tables.byLayer(0), os);
  os << "</div>\n";
  tables.write("Heaviest kernels", "Node",
               tables.byKernel(kernels, kHeaviestKernels), os);
}
