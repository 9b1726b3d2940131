#include "ReplacedDims.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tbe;
using namespace tbe::onnx_import;

bool onnx_import::takesShape(StringRef opType) {
  return is_contained({"Reshape", "Resize", "Slice"}, opType);
}

/// Whether output dim `end` starts where one of the input's does. Dims of 1
/// make several start in one place, so `among` says which count.
static bool sharesBorder(const Reshaping &shapes, size_t end,
                         SmallVectorImpl<size_t> &among) {
  Size before = product(ArrayRef(shapes.output).take_front(end));
  erase_if(among, [&](size_t border) {
    return product(ArrayRef(shapes.input).take_front(border)) != before;
  });
  return !among.empty();
}

std::optional<size_t> onnx_import::findStuckDim(StringRef opType,
                                                const Reshaping &own,
                                                const Reshaping &given) {
  if (own.input.size() != given.input.size() ||
      own.output.size() != given.output.size() || own.input.empty())
    return std::nullopt;
  for (size_t axis = 0; axis < own.output.size(); ++axis) {
    if (opType != "Reshape") {
      if (own.output[axis] == own.input[axis] &&
          given.output[axis] == own.output[axis] &&
          given.input[axis] != own.input[axis])
        return axis;
      continue;
    }
    auto borders = to_vector(seq<size_t>(1, own.input.size()));
    if (axis + 1 < own.output.size() && sharesBorder(own, axis + 1, borders) &&
        !sharesBorder(given, axis + 1, borders))
      return axis;
  }
  return std::nullopt;
}
