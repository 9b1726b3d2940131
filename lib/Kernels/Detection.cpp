// The suppression of boxes that overlap a better one.

#include "Operands.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::kernels;

/// Each box is two opposite corners. One without area overlaps nothing.
static float overlapOf(const float *a, const float *b) {
  float areaA = 1, areaB = 1, shared = 1;
  for (int axis : {0, 1}) {
    auto [lowA, highA] = std::minmax(a[axis], a[axis + 2]);
    auto [lowB, highB] = std::minmax(b[axis], b[axis + 2]);
    areaA *= highA - lowA;
    areaB *= highB - lowB;
    shared *= std::max(std::min(highA, highB) - std::max(lowA, lowB), 0.0F);
  }
  return areaA > 0 && areaB > 0 ? shared / (areaA + areaB - shared) : 0;
}

static absl::Status suppress(const Call &call, const KernelBuffers &data) {
  auto load = [&](size_t index) {
    return loadStored<float>(call.input(index), data.inputs[index]);
  };
  std::vector<float> boxes = load(0), scores = load(1);
  float overlap = load(3)[0], least = load(4)[0];
  int64_t most = loadStored<int64_t>(call.input(2), data.inputs[2])[0];
  TBE_REQUIRE(overlap >= 0 && overlap <= 1, "iou_threshold is ", overlap,
              ", which is not from 0 to 1");
  TBE_REQUIRE(most == call.output().shape[0], "max_output_size is ", most,
              ", but the output has ", call.output().shape[0], " elements");
  Ints order, kept;
  for (int64_t box = 0; box < std::ssize(scores); ++box)
    if (scores[box] > least)
      order.push_back(box);
  std::ranges::sort(order, {},
                    [&](int64_t box) { return std::pair(-scores[box], box); });
  for (int64_t box : order)
    if (std::ssize(kept) < most &&
        std::ranges::none_of(kept, [&](int64_t better) {
          return overlapOf(&boxes[4 * box], &boxes[4 * better]) > overlap;
        }))
      kept.push_back(box);
  storeStored(call.output(1), Ints{std::ssize(kept)}, data.outputs[1]);
  kept.resize(most);
  storeStored(call.output(), kept, data.outputs[0]);
  return absl::OkStatus();
}

static absl::StatusOr<Kernel> buildSuppression(const Call &call) {
  const OperandInfo &boxes = call.input(), &scores = call.input(1);
  TBE_REQUIRE(scores.shape.size() == 1 &&
                  boxes.shape == Shape({scores.shape[0], 4}),
              "it needs boxes of Nx4, and N scores");
  for (size_t index : {0, 1, 3, 4})
    TBE_REQUIRE(call.input(index).dtype == DataType::Float16 ||
                    call.input(index).dtype == DataType::Float32,
                "input ", index, " must be float16 or float32");
  for (size_t index : {2, 3, 4})
    TBE_REQUIRE(call.input(index).shape.empty(), "input ", index,
                " must be a scalar");
  TBE_REQUIRE(call.input(2).dtype == DataType::Int32,
              "max_output_size must be int32");
  TBE_REQUIRE(call.get<bool>("pad_to_max_output_size"),
              "without pad_to_max_output_size, no launch can state the shape "
              "of its output");
  TBE_RETURN_IF_ERROR(call.expectOutput(0, {numElements(call.output().shape)},
                                        DataType::Int32));
  TBE_RETURN_IF_ERROR(call.expectOutput(1, {}, DataType::Int32));
  return [&call](const KernelBuffers &data) { return suppress(call, data); };
}

void kernels::addDetectionKernels(Registry &registry) {
  registry.push_back({"NonMaxSuppressionV4",
                      5,
                      5,
                      {{"pad_to_max_output_size", false}},
                      {},
                      buildSuppression,
                      /*worksInPlace=*/false,
                      /*outputs=*/2});
}
