// The model's hierarchy, from the names of its nodes.

#ifndef TBE_LIB_COMPILER_REPORT_LAYERS_H
#define TBE_LIB_COMPILER_REPORT_LAYERS_H

#include "Outline.h"

namespace tbe {

struct Layer {
  /// Such as "layer.3". Modules that hold only each other share one.
  std::string label;
  /// Equal for siblings that repeat each other.
  std::string family;
  size_t parent = 0;
  /// `steps` are those that are in none of the children.
  std::vector<size_t> children, steps;
  /// With its children.
  Time time;
};

struct Layers {
  explicit Layers(const Outline &outline);

  /// The first is the whole model, and each comes after its parent.
  std::vector<Layer> all;
  /// For each step.
  std::vector<size_t> layerOf;
};

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_LAYERS_H
