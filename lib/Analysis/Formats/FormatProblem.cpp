// States format inference as a cost network.

#include "Conversions.h"
#include "MemoKey.h"

using namespace mlir;
using namespace tbe;

using Tensor = FormatGraph::Tensor;
using Table = std::vector<Cost>;

/// The most sets of forms that a tensor's own variable may range over.
static constexpr size_t kMostKeptSets = 512;

/// A conversion that the chip lacks costs this, so that a plan which cannot do
/// without one has as few as it can, and the error names the right edge.
static constexpr Cost kUnreachable = Cost{1} << 52;

/// All sets of up to `most` of `forms`, with each dtype and layout at most
/// once. Empty if there are too many.
static std::vector<Forms> keptSets(ArrayRef<Form> forms, size_t most) {
  std::vector<Forms> sets(1);
  for (const Form &form : forms) {
    auto repeats = [&](const Form &other) {
      return other.satisfies(form) || form.satisfies(other);
    };
    for (size_t i = 0, end = sets.size(); i < end; ++i) {
      if (sets[i].size() == most || llvm::any_of(sets[i], repeats))
        continue;
      sets.push_back(sets[i]);
      sets.back().push_back(form);
    }
    if (sets.size() > kMostKeptSets)
      return {};
  }
  sets.erase(sets.begin());
  return sets;
}

namespace {

/// The forms in which a node reads a tensor: for each of its rows, and in all.
struct Reading {
  std::vector<Forms> byRow;
  Forms all;
};

/// The tables that tensors share if they are made and wanted in the same forms.
struct Tables {
  /// The values of a variable for the forms in which the tensor is kept, if it
  /// has one, and their costs for each row of the producer.
  std::vector<Forms> kept;
  Table keeping;
  /// Between that variable, or else the producer, and a reader.
  DenseMap<const Reading *, Table> readers;
};

/// A variable for each node, numbered like it, whose values are its rows.
class FormatProblem {
public:
  FormatProblem(const FormatGraph &graph, const RowChoices &choices);

  CostNetwork::Solution solve() &&;

private:
  const Reading &readingOf(ArrayRef<FormatGraph::Port> ports);
  Table conversionCosts(const Tensor &tensor, ArrayRef<Form> wanted,
                        ArrayRef<Forms> sets, int64_t share) const;
  void addCostsApart(const Tensor &tensor, ArrayRef<FormatGraph::Port> ports,
                     const Reading &reading);
  void addTensor(const Tensor &tensor);

  const FormatGraph &graph;
  const RowChoices &choices;
  llvm::StringMap<Table> tablesApart;
  llvm::StringMap<Reading> readings;
  llvm::StringMap<Tables> tables;
  CostNetwork network;
  bool exact = true;
};

} // namespace

FormatProblem::FormatProblem(const FormatGraph &graph,
                             const RowChoices &choices)
    : graph(graph), choices(choices) {
  for (const RowSet *rows : choices)
    network.addCost(network.addVariable(rows->costs.size()), rows->costs);
  for (const Tensor &tensor : graph.tensors)
    if (!isConstant(tensor.value) && !tensor.consumers.empty())
      addTensor(tensor);
}

/// `ports` are operands of one node.
const Reading &FormatProblem::readingOf(ArrayRef<FormatGraph::Port> ports) {
  const RowSet *rows = choices[ports.front().node];
  MemoKey key;
  key << rows;
  for (FormatGraph::Port port : ports)
    key << port.index;
  Reading &reading = readings[key];
  if (!reading.byRow.empty())
    return reading;
  for (const Row &row : rows->rows) {
    Forms &forms = reading.byRow.emplace_back();
    for (FormatGraph::Port port : ports) {
      addOnce(forms, row.operands[port.index]);
      addOnce(reading.all, row.operands[port.index]);
    }
  }
  return reading;
}

/// From each row of the producer to each of `sets`.
Table FormatProblem::conversionCosts(const Tensor &tensor,
                                     ArrayRef<Form> wanted,
                                     ArrayRef<Forms> sets,
                                     int64_t share) const {
  SmallVector<Source> sources =
      sourcesOf(tensor, *choices[tensor.producer.node]);
  ConversionRoutes routes(graph.joins, tensor, sources, wanted);
  Table table;
  for (const Source &source : sources)
    for (const Forms &forms : sets) {
      Cost cost = routes.cost(source, forms);
      table.push_back(cost == kImpossible ? kUnreachable : cost / share);
    }
  return table;
}

/// Rules out the rows of a reader that need a form which is not kept.
static Table needsOf(const Reading &reading, ArrayRef<Forms> kept) {
  Table table;
  for (const Forms &set : kept) {
    auto isKept = [&](const Form &form) {
      return llvm::any_of(
          set, [&](const Form &have) { return have.satisfies(form); });
    };
    for (const Forms &forms : reading.byRow)
      table.push_back(llvm::all_of(forms, isKept) ? 0 : kImpossible);
  }
  return table;
}

/// What a vector kernel pays where it cannot join the maker of its operand.
void FormatProblem::addCostsApart(const Tensor &tensor,
                                  ArrayRef<FormatGraph::Port> ports,
                                  const Reading &reading) {
  unsigned producer = tensor.producer.node, reader = ports.front().node;
  const RowSet &rows = *choices[reader];
  if (!llvm::is_contained(rows.roles, Role::Vector))
    return;
  bool isEpilogue =
      graph.joins.isEpilogue(graph.nodes[producer].op, graph.nodes[reader].op);
  auto [entry, isNew] = tablesApart.try_emplace(
      MemoKey() << choices[producer] << tensor.producer.index << tensor.detour
                << &reading << isEpilogue);
  Table &table = entry->second;
  if (isNew) {
    SmallVector<Source> sources = sourcesOf(tensor, *choices[producer]);
    ConversionRoutes routes(graph.joins, tensor, sources, reading.all);
    for (const Source &source : sources)
      for (auto [row, apart] : llvm::zip_equal(rows.rows, rows.costsApart)) {
        Cost &cost = table.emplace_back();
        for (FormatGraph::Port port : ports)
          if (!Joins::joins(routes.makerOf(source, row.operands[port.index]),
                            row, isEpilogue))
            cost += apart[port.index];
      }
    // A table that is the same for all rows of the producer need not tie it.
    size_t width = rows.rows.size();
    if (std::equal(table.begin() + width, table.end(), table.begin()))
      table.resize(width);
  }
  if (table.size() == rows.rows.size())
    network.addCost(reader, table);
  else
    network.addCost({producer, reader}, table);
}

void FormatProblem::addTensor(const Tensor &tensor) {
  SmallVector<std::pair<unsigned, const Reading *>> readers;
  SmallVector<Form, 16> wanted;
  for (ArrayRef rest = tensor.consumers; !rest.empty();) {
    ArrayRef ports = rest.take_while(
        [&](FormatGraph::Port port) { return port.node == rest[0].node; });
    readers.emplace_back(rest[0].node, &readingOf(ports));
    addCostsApart(tensor, ports, *readers.back().second);
    for (const Form &form : readers.back().second->all)
      addOnce(wanted, form);
    rest = rest.drop_front(ports.size());
  }
  auto [entry, isNew] = tables.try_emplace(
      MemoKey() << choices[tensor.producer.node] << tensor.producer.index
                << tensor.detour << ArrayRef(wanted) << readers.size()
                << tensor.consumers.size());
  Tables &known = entry->second;
  // One conversion serves all readers. A variable for the forms in which the
  // tensor is kept says so without tying the readers to each other.
  if (isNew && readers.size() > 1) {
    known.kept = keptSets(wanted, tensor.consumers.size());
    known.keeping = conversionCosts(tensor, wanted, known.kept, 1);
  }
  CostNetwork::Variable source = tensor.producer.node;
  if (known.kept.empty()) {
    // With several readers each pays a share, which keeps the bound true.
    exact &= readers.size() == 1;
  } else {
    source = network.addVariable(known.kept.size());
    network.addCost({tensor.producer.node, source}, known.keeping);
  }
  for (auto [node, reading] : readers) {
    Table &table = known.readers[reading];
    if (table.empty())
      table = known.kept.empty()
                  ? conversionCosts(tensor, wanted, reading->byRow,
                                    std::ssize(readers))
                  : needsOf(*reading, known.kept);
    network.addCost({source, node}, table);
  }
}

CostNetwork::Solution FormatProblem::solve() && {
  // Real networks never use up what is spare.
  constexpr int64_t kLeast = 1 << 6, kMost = 1 << 20, kSpare = 1 << 24;
  CostNetwork::Solution solution =
      std::move(network).solve({kLeast, kMost, kSpare});
  solution.exact &= exact;
  return solution;
}

CostNetwork::Solution tbe::solveRows(const FormatGraph &graph,
                                     const RowChoices &choices) {
  return FormatProblem(graph, choices).solve();
}
