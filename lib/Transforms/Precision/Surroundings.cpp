// Carries hazards from one segment of a program to the others.

#include "Analysis/Crossings.h"
#include "Hazards.h"

using namespace mlir;
using namespace tbe;

/// Whether that changed `facts`.
static bool addHistory(ValueFacts &facts, const ValueFacts &written) {
  bool isNew = written.followsProduct > facts.followsProduct ||
               written.followsRounding > facts.followsRounding;
  facts.followsProduct |= written.followsProduct;
  facts.followsRounding |= written.followsRounding;
  return isNew;
}

static bool addDemands(ValueFacts &facts, const ValueFacts &read) {
  bool isNew =
      read.demand > facts.demand || read.decidesSize > facts.decidesSize;
  facts.demand = std::max(facts.demand, read.demand);
  facts.decidesSize |= read.decidesSize;
  return isNew;
}

DenseMap<Operation *, Surroundings>
tbe::findSurroundings(const Crossings &crossings, const Target &target) {
  std::vector<ValueFacts> facts;
  facts.reserve(crossings.all.size());
  for (const Crossing &crossing : crossings.all)
    facts.push_back({.decidesSize = crossing.isRead});
  auto factsAt = [&](unsigned index) { return facts[index]; };
  DenseMap<Operation *, Surroundings> all;
  size_t count = crossings.segments.size();
  // Demands stop where a product has rounded, so that is settled first.
  for (bool goesBack : {false, true}) {
    SetVector<unsigned> pending;
    for (unsigned index : llvm::seq<unsigned>(count))
      pending.insert(goesBack ? index : count - 1 - index);
    while (!pending.empty()) {
      unsigned next = pending.pop_back_val();
      const Crossings::Segment &segment = crossings.segments[next];
      Surroundings &own = all[segment.function] = {
          llvm::map_to_vector<0>(segment.arguments, factsAt),
          llvm::map_to_vector<0>(segment.results, factsAt)};
      Hazards hazards = Hazards::ofOperators(segment.function, target, own);
      for (auto [place, index] :
           llvm::enumerate(goesBack ? segment.arguments : segment.results)) {
        Crossing::Port port{next, static_cast<unsigned>(place)};
        const Crossing &crossing = crossings.all[index];
        if (goesBack
                ? addDemands(facts[index], hazards[crossings.argumentAt(port)])
                : addHistory(facts[index], hazards[crossings.resultAt(port)]))
          for (Crossing::Port other :
               goesBack ? crossing.writers : crossing.readers)
            pending.insert(other.segment);
      }
    }
  }
  return all;
}
