#include "CostNetwork.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <cmath>
#include <queue>

using namespace tbe;
using llvm::ArrayRef;
using llvm::SmallVector;

CostNetwork::Variable CostNetwork::addVariable(unsigned size) {
  sizes.push_back(size);
  return sizes.size() - 1;
}

void CostNetwork::addCost(ArrayRef<Variable> scope, ArrayRef<Cost> table) {
  // A variable with one value connects nothing.
  auto open = llvm::filter_to_vector(
      scope, [&](Variable variable) { return sizes[variable] > 1; });
  factors.push_back({ArrayRef(open).copy(storage), table});
}

class CostNetwork::Eliminator {
public:
  Eliminator(CostNetwork &network, Effort effort)
      : sizes(network.sizes), factors(network.factors),
        storage(network.storage), effort(effort), nodes(sizes.size()) {
    for (unsigned size : sizes)
      logSizes.push_back(static_cast<int>(std::lround(64 * std::log2(size))));
  }

  Solution run();

private:
  struct Node {
    /// Factors that mention it; once it is eliminated, those it was in then.
    SmallVector<unsigned, 4> bucket;
    /// How many live factors it shares with each other variable.
    llvm::SmallDenseMap<Variable, int> neighbours;
    /// The logarithm of the table that eliminating it would make.
    int64_t weight = 0;
    /// The weight with which it was last queued.
    int64_t queued = -1;
    bool eliminated = false;
  };

  /// Factors that are summed together, and the other variables they mention.
  struct Part {
    SmallVector<size_t> factors;
    SmallVector<Variable> scope;
    int64_t entries;
  };

  void link(size_t factor, int change);
  void enqueue(Variable variable);
  void activate(size_t factor);
  SmallVector<Part> partition(Variable variable) const;
  Factor minimise(Variable variable, const Part &part) const;
  void eliminate(Variable variable);
  void choose(Variable variable);

  const std::vector<unsigned> &sizes;
  std::vector<Factor> &factors;
  llvm::BumpPtrAllocator &storage;
  Effort effort;
  std::vector<int> logSizes;
  std::vector<Node> nodes;
  std::vector<bool> consumed;
  using Entry = std::pair<int64_t, Variable>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> lightest;
  Solution solution;
};

void CostNetwork::Eliminator::link(size_t factor, int change) {
  for (Variable variable : factors[factor].scope) {
    Node &node = nodes[variable];
    if (node.eliminated)
      continue;
    for (Variable other : factors[factor].scope) {
      int shared = other == variable ? -1 : node.neighbours[other] += change;
      if (shared == (change > 0 ? 1 : 0))
        node.weight += int64_t{change} * logSizes[other];
    }
  }
}

void CostNetwork::Eliminator::enqueue(Variable variable) {
  Node &node = nodes[variable];
  if (std::exchange(node.queued, node.weight) != node.weight)
    lightest.emplace(node.weight, variable);
}

void CostNetwork::Eliminator::activate(size_t factor) {
  consumed.push_back(false);
  if (factors[factor].scope.empty())
    solution.lowerBound =
        addCosts(solution.lowerBound, factors[factor].table[0]);
  for (Variable variable : factors[factor].scope)
    nodes[variable].bucket.push_back(factor);
  link(factor, 1);
}

SmallVector<CostNetwork::Eliminator::Part>
CostNetwork::Eliminator::partition(Variable variable) const {
  int64_t most = std::clamp(effort.spare, effort.least, effort.most);
  SmallVector<Part> parts = {{{}, {}, sizes[variable]}};
  for (size_t factor : nodes[variable].bucket) {
    auto join = [&](Part &part) {
      SmallVector<Variable> added;
      int64_t entries = part.entries;
      for (Variable other : factors[factor].scope) {
        if (other == variable || llvm::is_contained(part.scope, other))
          continue;
        added.push_back(other);
        entries *= sizes[other];
      }
      if (entries > std::max(most, part.entries) && !part.factors.empty())
        return false;
      part.factors.push_back(factor);
      part.scope.append(added);
      part.entries = entries;
      return true;
    };
    if (!join(parts.back()))
      join(parts.emplace_back(Part{{}, {}, sizes[variable]}));
  }
  return parts;
}

CostNetwork::Factor CostNetwork::Eliminator::minimise(Variable variable,
                                                      const Part &part) const {
  // For each factor: its stride for each variable of the part, then for
  // `variable`.
  struct Cursor {
    const Cost *at;
    SmallVector<int64_t> strides;
  };
  SmallVector<Cursor> cursors;
  for (size_t factor : part.factors) {
    Cursor cursor{factors[factor].table.data(),
                  SmallVector<int64_t>(part.scope.size() + 1)};
    int64_t stride = 1;
    for (Variable other : llvm::reverse(factors[factor].scope)) {
      cursor.strides[llvm::find(part.scope, other) - part.scope.begin()] =
          stride;
      stride *= sizes[other];
    }
    cursors.push_back(std::move(cursor));
  }

  size_t count = part.entries / sizes[variable];
  llvm::MutableArrayRef<Cost> table(storage.Allocate<Cost>(count), count);
  SmallVector<unsigned> index(part.scope.size());
  for (Cost &least : table) {
    least = kImpossible;
    for (unsigned value = 0; value < sizes[variable]; ++value) {
      Cost sum = 0;
      for (const Cursor &cursor : cursors)
        sum = addCosts(sum, cursor.at[value * cursor.strides.back()]);
      least = std::min(least, sum);
    }
    for (size_t i = index.size(); i-- > 0;) {
      bool wraps = ++index[i] == sizes[part.scope[i]];
      for (Cursor &cursor : cursors)
        cursor.at += cursor.strides[i] * (wraps ? 1 - int64_t{index[i]} : 1);
      if (!wraps)
        break;
      index[i] = 0;
    }
  }
  return {ArrayRef(part.scope).copy(storage), table};
}

void CostNetwork::Eliminator::eliminate(Variable variable) {
  Node &node = nodes[variable];
  node.eliminated = true;
  llvm::erase_if(node.bucket, [&](size_t factor) { return consumed[factor]; });
  for (size_t factor : node.bucket) {
    consumed[factor] = true;
    link(factor, -1);
  }
  SmallVector<Part> parts = partition(variable);
  solution.exact &= parts.size() == 1;
  for (const Part &part : parts) {
    factors.push_back(minimise(variable, part));
    activate(factors.size() - 1);
    effort.spare -= std::max<int64_t>(part.entries - effort.least, 0);
  }
  for (const Part &part : parts)
    for (Variable other : part.scope)
      enqueue(other);
}

/// The other variables in its bucket were eliminated later, so they have
/// values.
void CostNetwork::Eliminator::choose(Variable variable) {
  SmallVector<Cost, 32> sums(sizes[variable]);
  for (auto [value, sum] : llvm::enumerate(sums)) {
    solution.choices[variable] = value;
    for (size_t factor : nodes[variable].bucket) {
      size_t at = 0;
      for (Variable other : factors[factor].scope)
        at = at * sizes[other] + solution.choices[other];
      sum = addCosts(sum, factors[factor].table[at]);
    }
  }
  solution.choices[variable] = llvm::min_element(sums) - sums.begin();
}

CostNetwork::Solution CostNetwork::Eliminator::run() {
  for (size_t factor = 0; factor < factors.size(); ++factor)
    activate(factor);
  for (Variable variable = 0; variable < sizes.size(); ++variable)
    if (sizes[variable] > 1)
      enqueue(variable);
  std::vector<Variable> order;
  while (!lightest.empty()) {
    auto [weight, variable] = lightest.top();
    lightest.pop();
    if (nodes[variable].eliminated || nodes[variable].weight != weight)
      continue;
    order.push_back(variable);
    eliminate(variable);
  }
  solution.choices.resize(sizes.size());
  for (Variable variable : llvm::reverse(order))
    choose(variable);
  return std::move(solution);
}

CostNetwork::Solution CostNetwork::solve(Effort effort) && {
  return Eliminator(*this, effort).run();
}
