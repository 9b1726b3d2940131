#include "Causes.h"

#include "Folding.h"
#include "Names.h"

using namespace mlir;
using namespace tbe;

using Conversions = ArrayRef<const Decisions::Conversion *>;
using Refusals = ArrayRef<const Report::RefusedFusion *>;

static StringRef firstOf(StringRef names) { return names.split(", ").first; }

static void remember(SmallVectorImpl<std::string> &causes,
                     const std::string &cause) {
  constexpr size_t kMost = 4;
  if (causes.size() < kMost && !llvm::is_contained(causes, cause))
    causes.push_back(cause);
}

/// A row for each item, with those of repeated layers folded into one.
template <typename Item, typename NameOf, typename WeightOf, typename Sum,
          typename Detail>
static std::vector<TableRow> foldRepeats(ArrayRef<Item> items, NameOf nameOf,
                                         WeightOf weightOf, Sum sum,
                                         Detail detail) {
  std::vector<TableRow> rows;
  for (const Fold<Item> &fold : foldBy(
           items, [&](Item item) { return patternOf(nameOf(item)); },
           weightOf)) {
    std::vector<TableRow> &list =
        fold.items.size() == 1
            ? rows
            : rows.emplace_back(sum(fold.key, fold.items)).children;
    for (Item item : fold.items)
      detail(list.emplace_back(sum(nameOf(item), item)), *item);
  }
  return rows;
}

Causes::Causes(const Outline &outline) {
  // A conversion has the name of the node whose result it converts.
  llvm::StringMap<size_t> converting, computing;
  for (auto [index, step] : llvm::enumerate(outline.steps))
    for (const Diagram::Node &member : step.members)
      if (member.role >= Role::TransData)
        (member.role == Role::TransData ? converting : computing)
            .try_emplace(member.name, index);
  auto find = [](const llvm::StringMap<size_t> &steps, StringRef names) {
    auto found = steps.find(firstOf(names));
    return found == steps.end() ? std::nullopt : std::optional(found->second);
  };

  auto timeOf = [](const Decisions::Conversion *one) {
    return one->microseconds;
  };
  auto sumConversions = [&](std::string label, Conversions all) {
    int64_t bytes = 0;
    for (const Decisions::Conversion *one : all)
      bytes += one->bytes;
    return TableRow{
        std::move(label),
        "",
        {std::to_string(all.size()), spellBytes(bytes),
         spellMicroseconds(llvm::sum_of(llvm::map_range(all, timeOf)))}};
  };
  for (const auto &cause : foldBy(
           llvm::make_pointer_range(outline.report.conversions),
           [](const auto *one) { return causeOf(one->reason); }, timeOf))
    conversions.emplace_back(sumConversions(cause.key, cause.items)).children =
        foldRepeats(
            Conversions(cause.items),
            [](const auto *one) { return abbreviate(one->tensor); }, timeOf,
            sumConversions,
            [&](TableRow &row, const Decisions::Conversion &one) {
              row.note = abbreviateQuoted(one.reason);
              row.step = find(converting, one.tensor);
              remember(ofConversions[firstOf(one.tensor)], cause.key);
            });

  auto count = [](const Report::RefusedFusion *) { return 1; };
  auto sumRefusals = [](std::string label, Refusals all) {
    return TableRow{std::move(label), "", {std::to_string(all.size())}};
  };
  for (const auto &rule : foldBy(
           llvm::make_pointer_range(outline.report.refusals),
           [](const auto *one) { return StringRef(one->rule); }, count)) {
    TableRow &whole = refusals.emplace_back(sumRefusals(rule.key, rule.items));
    whole.isOpen = refusals.size() == 1;
    for (const auto &cause : foldBy(
             rule.items, [](const auto *one) { return causeOf(one->reason); },
             count))
      whole.children.emplace_back(sumRefusals(cause.key, cause.items))
          .children = foldRepeats(
          Refusals(cause.items),
          [](const auto *one) {
            return abbreviate(one->producer) + " → " +
                   abbreviate(one->consumer);
          },
          count, sumRefusals,
          [&](TableRow &row, const Report::RefusedFusion &one) {
            if (one.reason != cause.key)
              row.note = abbreviateQuoted(one.reason);
            row.step = find(computing, one.consumer);
            remember(ofRefusals[firstOf(one.consumer)], cause.key);
          });
  }
}

void Causes::writeConversions(raw_ostream &os) const {
  os << "<section><h2>Conversions, by cause</h2>\n";
  if (conversions.empty())
    os << "<p>None.</p>\n";
  else
    writeTable({"Cause", "TransData", "Bytes", "Estimate"}, conversions,
               os << "<p>Each is estimated as a kernel of its own. Inside a "
                     "generated kernel it costs less.</p>\n");
  os << "</section>\n";
}

void Causes::writeRefusals(raw_ostream &os) const {
  os << "<section><h2>Refused fusions, by rule</h2>\n";
  if (refusals.empty())
    os << "<p>None.</p>\n";
  else
    writeTable({"Rule, cause, and producer → consumer", "Pairs"}, refusals, os);
  os << "</section>\n";
}
