#include "ReducedAxes.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace tbe;

/// For each storage dim of a blocked reduction's input, its origin dim.
static Dims originsOf(StringRef type, ArrayRef<LaunchParam> inputs) {
  if (!type.starts_with("Reduce") || !type.ends_with("D") || inputs.empty() ||
      inputs[0].tensors.empty())
    return {};
  TensorDescAttr x = inputs[0].tensors[0].desc;
  int64_t rank = std::ssize(x.getOriginShape().value_or(Shape()));
  if (x.getStorageFormat() == Format::NC1HWC0 && rank == 4)
    return x.getOriginFormat() == Format::NHWC ? Dims{0, 3, 1, 2, 3}
                                               : Dims{0, 1, 2, 3, 1};
  if (x.getStorageFormat() != Format::FRACTAL_NZ || rank < 2)
    return {};
  Dims origins = llvm::to_vector(llvm::seq(rank - 2));
  origins.append({rank - 1, rank - 2, rank - 2, rank - 1});
  return origins;
}

/// Gives `map` the axes, which come first, counted from the front of `rank`.
static void mapAxes(MutableArrayRef<CallAttribute> attributes, int64_t rank,
                    function_ref<Dims(const Dims &)> map) {
  auto list =
      attributes.empty() ? nullptr : dyn_cast<ArrayAttr>(attributes[0].value);
  if (!list)
    return;
  Dims axes;
  for (Attribute entry : list) {
    auto axis = dyn_cast<IntegerAttr>(entry);
    int64_t given = axis ? axis.getValue().getSExtValue() : rank;
    if (given < -rank || given >= rank)
      return;
    axes.push_back((given + rank) % rank);
  }
  attributes[0].value = Builder(list.getContext()).getI64ArrayAttr(map(axes));
}

SmallVector<CallAttribute> op_json::storageAttributes(LaunchOp launch) {
  SmallVector<CallAttribute> attributes = launch.getCallAttributes();
  if (Dims origins = originsOf(launch.getOpType(), launch.getInputParams());
      !origins.empty())
    mapAxes(attributes, *llvm::max_element(origins) + 1, [&](const Dims &axes) {
      Dims stored;
      for (auto [dim, origin] : llvm::enumerate(origins))
        if (llvm::is_contained(axes, origin))
          stored.push_back(static_cast<int64_t>(dim));
      return stored;
    });
  return attributes;
}

void op_json::restoreOriginAxes(StringRef type, ArrayRef<LaunchParam> inputs,
                                MutableArrayRef<CallAttribute> attributes) {
  if (Dims origins = originsOf(type, inputs); !origins.empty())
    mapAxes(attributes, std::ssize(origins), [&](const Dims &stored) {
      Dims axes;
      for (int64_t dim : stored)
        axes.push_back(origins[dim]);
      llvm::sort(axes);
      axes.erase(llvm::unique(axes), axes.end());
      return axes;
    });
}
