#include "Analysis/Stages.h"
#include "tbe/Analysis/MemoryPlan.h"
#include "tbe/Conversion/Passes.h"

namespace tbe {
#define GEN_PASS_DEF_SHAREWEIGHTSPASS
#include "tbe/Conversion/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

namespace {
/// The weights of the first entry point, to which the others add theirs.
class SharedWeights {
public:
  explicit SharedWeights(WeightsOp all) : all(all) {
    for (WeightOp weight : all.getOps<WeightOp>())
      offsets.try_emplace(numberOf(weight.getValue()),
                          weight.getOffsetAttr().getInt());
  }

  /// Leaves `own` empty, and its launches reading the shared weights.
  void absorb(WeightsOp own);

private:
  size_t numberOf(Value constant);
  int64_t place(WeightOp weight);

  WeightsOp all;
  /// By an op, one of its results, and the numbers of its operands.
  std::map<std::vector<uintptr_t>, size_t> numbers;
  DenseMap<size_t, int64_t> offsets;
};
} // namespace

/// The same for constants that the same steps compute, in whichever order.
size_t SharedWeights::numberOf(Value constant) {
  DenseMap<Value, size_t> own;
  constant.getDefiningOp()->walk([&](Operation *op) {
    if (isa<YieldOp>(op))
      own[op->getParentOp()->getResult(0)] = own.lookup(op->getOperand(0));
    for (OpResult result : op->getResults()) {
      std::vector<uintptr_t> key = {result.getResultNumber()};
      for (const void *part :
           {static_cast<const void *>(op->getName().getAsOpaquePointer()),
            op->getAttrDictionary().getAsOpaquePointer(),
            result.getType().getAsOpaquePointer()})
        key.push_back(reinterpret_cast<uintptr_t>(part));
      for (Value operand : op->getOperands())
        key.push_back(own.lookup(operand));
      own.try_emplace(
          result,
          numbers.try_emplace(std::move(key), numbers.size()).first->second);
    }
  });
  return own.lookup(constant);
}

int64_t SharedWeights::place(WeightOp weight) {
  int64_t end = all.getBytesAttr().getInt();
  auto [known, isNew] = offsets.try_emplace(numberOf(weight.getValue()), end);
  if (isNew) {
    auto builder = OpBuilder::atBlockEnd(all.getBody());
    Value value =
        builder.clone(*weight.getValue().getDefiningOp())->getResult(0);
    WeightOp::create(builder, weight.getLoc(), value, end);
    all.setBytes(slotEnd(end, storageBytes(value)));
  }
  return known->second;
}

void SharedWeights::absorb(WeightsOp own) {
  // How far what lies from each offset on has moved.
  std::map<int64_t, int64_t, std::greater<>> shifts;
  for (WeightOp weight : own.getOps<WeightOp>())
    shifts[weight.getOffsetAttr().getInt()] =
        place(weight) - weight.getOffsetAttr().getInt();
  own->getParentOp()->walk([&](LaunchOp launch) {
    Dims moved(launch.getStaticOffsets());
    for (auto [buffer, offset] : llvm::zip_equal(launch.getBuffers(), moved))
      if (auto shift = shifts.lower_bound(offset);
          buffer == own.getBuffer() && shift != shifts.end())
        offset += shift->second;
    launch.setStaticOffsets(moved);
  });
  own.getBody()->clear();
}

static WeightsOp weightsOf(func::FuncOp function) {
  auto found = function.getOps<WeightsOp>();
  if (!found.empty())
    return *found.begin();
  auto builder = OpBuilder::atBlockBegin(&function.front());
  auto weights = WeightsOp::create(builder, function.getLoc(),
                                   builder.getType<BufferType>(), 0);
  weights.getContents().emplaceBlock();
  return weights;
}

static LogicalResult checkStates(ArrayRef<func::FuncOp> entries) {
  DenseMap<StringAttr, Type> types;
  for (func::FuncOp entry : entries)
    for (BlockArgument buffer : entry.getArguments())
      if (auto desc = entry.getArgAttrOfType<TensorDescAttr>(
              buffer.getArgNumber(), TbeDialect::kStateAttr))
        if (Type first = types.try_emplace(desc.getName(), desc.getTensor())
                             .first->second;
            first != desc.getTensor())
          return emitError(buffer.getLoc())
                 << "the state " << desc.getName() << " is " << desc.getTensor()
                 << " here, but " << first << " in an earlier entry point";
  return success();
}

namespace {
struct ShareWeightsPass : tbe::impl::ShareWeightsPassBase<ShareWeightsPass> {
  void runOnOperation() override {
    auto entries = llvm::to_vector(getOperation().getOps<func::FuncOp>());
    if (entries.size() < 2)
      return markAllAnalysesPreserved();
    for (func::FuncOp entry : entries)
      if (entry.isExternal() ||
          (isGraph(entry) && entry.getNumResults() != 0)) {
        emitError(entry.getLoc(), "this function is not a list of launches; "
                                  "run --tbe-lower-to-launch first");
        return signalPassFailure();
      }
    if (failed(checkStates(entries)))
      return signalPassFailure();
    WeightsOp all = weightsOf(entries[0]);
    SharedWeights shared(all);
    for (func::FuncOp entry : llvm::drop_begin(entries))
      shared.absorb(weightsOf(entry));
    // They run on one stream, which is made for the check or not.
    bool checksOverflow = llvm::any_of(entries, [](func::FuncOp entry) {
      return entry->hasAttr(TbeDialect::kCheckOverflowAttr);
    });
    for (func::FuncOp entry : entries) {
      weightsOf(entry).setBytes(all.getBytes());
      if (checksOverflow)
        entry->setAttr(TbeDialect::kCheckOverflowAttr,
                       UnitAttr::get(&getContext()));
      if (!entry->hasAttr(TbeDialect::kEntryAttr))
        entry->setAttr(TbeDialect::kEntryAttr, entry.getNameAttr());
    }
  }
};
} // namespace
