#include "Layers.h"

#include "Blocks.h"
#include "Names.h"

#include <map>
#include <numeric>

using namespace mlir;
using namespace tbe;

/// With more kernels of its own, a layer's names count as flat.
static constexpr size_t kMostLooseKernels = 40;
static constexpr size_t kMostLooseBorders = 4;

/// The conversion of an input is named after it, but belongs with its reader.
static StringRef placeOf(const Outline &outline, const Step *step) {
  constexpr int kLongestConversion = 3;
  if (step->producers.size() == 1) {
    const Step *source = step;
    for (int i = 0; i < kLongestConversion && source->producers.size() == 1 &&
                    isConversion(source->lead.role);
         ++i)
      source = &outline.steps[source->producers.front()];
    if (source->lead.role == Role::Input)
      for (int i = 0; i < kLongestConversion && !step->consumers.empty() &&
                      isConversion(step->lead.role);
           ++i)
        step = &outline.steps[step->consumers.front()];
  }
  return isBorder(step->lead.role) ? "" : step->lead.name;
}

/// For each step, how many earlier ones are read by it or later.
static std::vector<int> countCrossings(const Outline &outline) {
  std::vector<int> crossing(outline.steps.size() + 1);
  for (auto [index, step] : llvm::enumerate(outline.steps))
    if (!step.consumers.empty() && step.consumers.back() > index &&
        !isBorder(step.lead.role)) {
      ++crossing[index + 1];
      --crossing[step.consumers.back() + 1];
    }
  std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());
  return crossing;
}

namespace {
/// A tree with a layer for each scope of each name.
class Scopes {
public:
  explicit Scopes(const Outline &outline)
      : outline(outline), crossing(countCrossings(outline)), all(1) {
    DenseMap<std::pair<size_t, StringRef>, size_t> known;
    for (auto [index, step] : llvm::enumerate(outline.steps)) {
      size_t layer = 0;
      auto enter = [&](StringRef label) {
        auto [found, isNew] = known.try_emplace({layer, label}, all.size());
        if (isNew)
          add(layer, label.str(), familyOf(label));
        layer = found->second;
      };
      if (!step.lead.segment.empty())
        enter(step.lead.segment);
      llvm::for_each(scopesOf(placeOf(outline, &step)), enter);
      all[layer].steps.push_back(index);
    }
    for (size_t layer : llvm::seq(all.size())) {
      groupBorders(layer, Role::Input, "inputs");
      groupBorders(layer, Role::Output, "outputs");
      groupKernels(layer);
    }
  }

  /// Moves `layer` and all below it to `result`, as a child of `parent`.
  void moveTo(Layers &result, size_t layer, size_t parent) {
    Layer own = std::move(all[layer]);
    while (layer != 0 && own.steps.empty() && own.children.size() == 1) {
      Layer &only = all[own.children.front()];
      own.label += "/" + only.label;
      own.family += "/" + only.family;
      own.steps = std::move(only.steps);
      own.children = std::move(only.children);
    }
    size_t position = result.all.size();
    own.parent = parent;
    for (size_t step : own.steps) {
      result.layerOf[step] = position;
      if (const Report::Kernel *kernel = outline.steps[step].kernel)
        own.time.add(*kernel);
    }
    std::vector<size_t> children = std::exchange(own.children, {});
    result.all.push_back(std::move(own));
    for (size_t child : children) {
      size_t next = result.all.size();
      moveTo(result, child, position);
      result.all[position].children.push_back(next);
      result.all[position].time += result.all[next].time;
    }
  }

private:
  Layer &add(size_t parent, std::string label, std::string family) {
    all[parent].children.push_back(all.size());
    return all.emplace_back(std::move(label), std::move(family));
  }

  /// Removes from the layer, and returns, its steps with such a role.
  std::vector<size_t> takeIfMoreThan(size_t most, size_t layer,
                                     function_ref<bool(Role)> matches) {
    auto isTaken = [&](size_t step) {
      return matches(outline.steps[step].lead.role);
    };
    std::vector<size_t> taken, &steps = all[layer].steps;
    if (steps.size() > most)
      llvm::copy_if(steps, std::back_inserter(taken), isTaken);
    if (taken.size() <= most)
      return {};
    llvm::erase_if(steps, isTaken);
    return taken;
  }

  void groupBorders(size_t layer, Role role, const char *label) {
    std::vector<size_t> borders = takeIfMoreThan(
        kMostLooseBorders, layer, [&](Role other) { return other == role; });
    if (!borders.empty())
      add(layer, label, label).steps = std::move(borders);
  }

  void groupKernels(size_t layer) {
    std::vector<size_t> steps =
        takeIfMoreThan(kMostLooseKernels, layer, std::not_fn(isBorder));
    std::map<std::pair<const void *, std::string>, unsigned> numbers;
    std::vector<unsigned> kinds;
    std::vector<int> widths;
    for (size_t step : steps) {
      kinds.push_back(
          numbers
              .try_emplace({outline.steps[step].result().getAsOpaquePointer(),
                            outline.steps[step].operators()},
                           numbers.size())
              .first->second);
      widths.push_back(crossing[step]);
    }
    auto keepLoose = [&](size_t begin, size_t end) {
      llvm::append_range(all[layer].steps,
                         ArrayRef(steps).slice(begin, end - begin));
    };
    auto nameAt = [&](size_t position) {
      StringRef name = outline.steps[steps[position]].lead.name;
      return name.substr(name.rfind('/') + 1);
    };
    size_t done = 0, blocks = 0;
    for (auto [begin, end, repeat] : findRuns(kinds, widths)) {
      keepLoose(std::exchange(done, end), begin);
      std::string label =
          repeat ? "block " + std::to_string(blocks++)
                 : (nameAt(begin) + " to " + nameAt(end - 1)).str();
      // No name has a family with a slash at its start.
      add(layer, std::move(label),
          repeat ? "/repeat " + std::to_string(*repeat)
                 : "/part " + std::to_string(begin))
          .steps.assign(steps.begin() + begin, steps.begin() + end);
    }
    keepLoose(done, steps.size());
  }

  const Outline &outline;
  std::vector<int> crossing;
  std::vector<Layer> all;
};
} // namespace

Layers::Layers(const Outline &outline) : layerOf(outline.steps.size()) {
  Scopes(outline).moveTo(*this, 0, 0);
}
