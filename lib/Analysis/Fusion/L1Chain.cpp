#include "L1Chain.h"

#include "tbe/Analysis/FusionChecker.h"
#include "tbe/Target/FusionRules.h"

using namespace mlir;
using namespace tbe;

static bool isImage(Value value) {
  LayoutAttr layout = blockingOf(value);
  return layout && layout.getValue().origin == Format::NCHW &&
         layout.getValue().storage == Format::NC1HWC0 &&
         dimsOf(value).size() == 4 && isStatic(sizesOf(value)) &&
         storageBytes(value) != 0;
}

int64_t tbe::rowBytes(Value image, int64_t rows) {
  return storageBytes(image) / dimsOf(image)[2] * rows;
}

static bool startsStage(KernelOpInterface op) {
  auto sliding = dyn_cast<SlidingWindowOpInterface>(*op);
  if (!sliding || op.getFusionPattern() == FusionPattern::Opaque ||
      !isImage(op->getOperand(0)) ||
      dataTypeOf(op->getOperand(0)) == DataType::Int8 ||
      !isImage(op->getResult(0)))
    return false;
  // As a member, AvgPoolV2 takes no pads.
  if (auto pool = dyn_cast<PoolOp>(*op);
      pool && pool.getKind() == PoolKind::Average &&
      pool.getPads() != ArrayRef(tbe::detail::kNoPads))
    return false;
  // Every slice must hold a row that is not padding.
  RowWindow window = sliding.getRowWindow();
  return std::max(window.padTop, window.padBottom) < window.size;
}

std::vector<L1Stage> L1Stage::split(ArrayRef<KernelOpInterface> kernels) {
  std::vector<L1Stage> stages;
  for (KernelOpInterface op : kernels) {
    if (startsStage(op))
      stages.emplace_back();
    else if (stages.empty() || !op.isElementwise() ||
             op->getNumResults() != 1 ||
             op->getResult(0).getType() != stages.back().result().getType() ||
             !llvm::is_contained(op->getOperands(), stages.back().result()))
      return {};
    if (op.getKernelAttr().getEngine() != Engine::AiCore)
      return {};
    stages.back().members.push_back(op);
  }
  for (const L1Stage &stage : stages)
    for (KernelOpInterface op : llvm::drop_end(stage.members))
      for (Operation *user : op->getUsers())
        if (llvm::none_of(stage.members,
                          [&](Operation *member) { return member == user; }))
          return {};
  return stages;
}

RowWindow L1Stage::window() const {
  return cast<SlidingWindowOpInterface>(*members.front()).getRowWindow();
}

bool L1Stage::isSliced(OpOperand &operand) const {
  return operand.getOwner() != members.front() && isImage(operand.get()) &&
         dimsOf(operand.get())[2] == dimsOf(result())[2];
}

int64_t L1Stage::workspaceBytes(bool inputInL1) const {
  int64_t bytes =
      inputInL1 ? 0 : rowBytes(input(), window().size) / dimsOf(input())[0];
  if (auto cube = dyn_cast<WeightedOpInterface>(*members.front()))
    bytes += storageBytes(cube.getWeightOperand().get()) /
             llvm::divideCeilSigned(dimsOf(result())[1], 16);
  return bytes;
}

/// What one slice of `stage` reads from DDR, other than its input.
static int64_t sideBytes(const L1Stage &stage, int64_t rows) {
  int64_t bytes = 0;
  for (KernelOpInterface op : stage.members) {
    for (OpOperand &operand :
         op->getOpOperands().drop_front(op == stage.members.front())) {
      Operation *source = operand.get().getDefiningOp();
      if (llvm::none_of(stage.members,
                        [&](Operation *member) { return member == source; }))
        bytes += stage.isSliced(operand) ? rowBytes(operand.get(), rows)
                                         : storageBytes(operand.get());
    }
  }
  return bytes;
}

int64_t tbe::mostSlices(ArrayRef<L1Stage> stages) {
  int64_t reads = 1;
  for (const L1Stage &stage : stages)
    for (KernelOpInterface op : stage.members)
      reads += op->getNumOperands() - 1;
  // One more argument is the result.
  constexpr int64_t kMostArguments = 128, kMostSlices = 64;
  return std::clamp<int64_t>((kMostArguments - 1) / reads, 1, kMostSlices);
}

L1Chain::L1Chain(ArrayRef<L1Stage> stages, int64_t rows) {
  int64_t height = dimsOf(stages.back().result())[2], areas[2] = {};
  for (int64_t begin = 0; begin < height; begin += rows) {
    SmallVector<RowRange> &slice = slices.emplace_back(stages.size() + 1);
    slice.back() = {begin, begin + std::min(rows, height - begin)};
    for (size_t index = stages.size(); index-- > 0;) {
      const L1Stage &stage = stages[index];
      RowWindow window = stage.window();
      RowRange made = slice[index + 1];
      slice[index] = {
          std::max<int64_t>(made.begin * window.stride - window.padTop, 0),
          std::min((made.end - 1) * window.stride - window.padTop + window.size,
                   dimsOf(stage.input())[2])};
      ddrBytes += sideBytes(stage, made.size());
      if (index + 1 < stages.size())
        areas[index % 2] =
            std::max(areas[index % 2], rowBytes(stage.result(), made.size()));
    }
    ddrBytes += rowBytes(stages.front().input(), slice.front().size()) +
                rowBytes(stages.back().result(), slice.back().size());
  }
  for (auto [index, stage] : llvm::enumerate(stages)) {
    offsets.push_back(index % 2 == 0 ? 0 : areas[0]);
    l1Bytes =
        std::max(l1Bytes, areas[0] + areas[1] +
                              stage.workspaceBytes(/*inputInL1=*/index != 0));
  }
  offsets.pop_back();
}

SmallVector<Violation, 1> tbe::checkL1Group(FusedOp group, const Chip &chip) {
  if (!chip.hasL1Fusion())
    return {{group, Breach::L1Pattern, chip.name + " has no L1 fusion"}};
  SmallVector<KernelOpInterface> kernels = kernelsOf(group);
  std::vector<L1Stage> stages;
  if (llvm::all_of(kernels,
                   [](KernelOpInterface op) {
                     return op.getKernelAttr() && hasStaticShapes(op);
                   }) &&
      kernels.size() + 1 == group.getBody()->getOperations().size())
    stages = L1Stage::split(kernels);
  bool depth = group.getL1() == L1Fusion::Depth;
  auto fits = [&](auto pair) {
    auto &[before, stage] = pair;
    return before.result().hasOneUse() &&
           (depth ? stage.input() == before.result()
                  : stage.input() == before.input() &&
                        isa<YieldOp>(*before.result().user_begin()));
  };
  if (stages.size() < 2 ||
      !llvm::all_of(llvm::zip(stages, llvm::drop_begin(stages)), fits))
    return {{group, Breach::L1Pattern,
             llvm::formatv("it needs convolutions and pools on NC1HWC0, with "
                           "their epilogues, that {0}",
                           depth ? "each read only the one before"
                                 : "all read one input, and not each other")}};
  if (int64_t height = dimsOf(stages.back().result())[2];
      depth &&
      height > mostSlices(stages) *
                   std::min<int64_t>(group.getRowsAttr().getInt(), height))
    return {{group, Breach::L1Pattern,
             llvm::formatv("it has more than {0} slices", mostSlices(stages))}};

  int64_t needed =
      depth ? L1Chain(stages, group.getRowsAttr().getInt()).l1Bytes : 0;
  for (const L1Stage &stage : depth ? ArrayRef<L1Stage>() : ArrayRef(stages))
    needed = std::max(needed, storageBytes(stage.input()) +
                                  stage.workspaceBytes(/*inputInL1=*/true));
  if (needed > chip.l1Bytes)
    return {{group, Breach::L1Capacity,
             llvm::formatv("it needs {0} bytes, but the L1 of {1} has {2}",
                           needed, chip.name, chip.l1Bytes)}};
  return {};
}
