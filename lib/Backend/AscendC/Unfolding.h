// Follows each element of a group's outputs back to its inputs.

#ifndef TBE_LIB_BACKEND_ASCENDC_UNFOLDING_H
#define TBE_LIB_BACKEND_ASCENDC_UNFOLDING_H

#include "Addressing.h"
#include "KernelPlan.h"

namespace tbe::ascendc {

/// What a kernel writes of `output`: all of it, unless it is an update.
mlir::Value writtenPart(mlir::Value output);

class Unfolding {
public:
  Unfolding(const Group &group, Arithmetic &arithmetic)
      : group(group), arithmetic(arithmetic) {}

  /// Loops, and the stores in them, that write the outputs at `positions`
  /// together. These have as many elements each.
  struct Part {
    llvm::SmallVector<LoopId> loops;
    llvm::SmallVector<Store, 1> stores;
  };
  std::vector<Part> unfold(llvm::ArrayRef<unsigned> positions);

  /// Has the reason if there is no such loop.
  Domain domain;
  Formula formula;

private:
  using Element = llvm::function_ref<Term(const Index &)>;

  Store store(unsigned position, Index index, Part &part);
  void padRows(unsigned position, std::vector<Part> &parts);

  std::optional<Linear> addressOf(mlir::Value tensor, const Index &index);
  NodeId elementOf(mlir::Value value, const Index &index);
  /// In float32, of an operand that broadcasts to `index`.
  Term operandAt(mlir::Value value, const Index &index);
  Term constant(double value) { return {&formula, formula.constant(value)}; }
  Term reduce(ReduceKind kind, mlir::Value value, const Index &index,
              llvm::ArrayRef<int64_t> axes, Element element);
  Term statistic(ReduceKind kind, llvm::StringRef name, mlir::Value owner,
                 Index index, llvm::ArrayRef<int64_t> axes, Element element);
  Term normalize(mlir::Value result, mlir::Value scale, mlir::Value shift,
                 float epsilon, const Index &index, Element element);

  NodeId compute(mlir::OpResult result, const Index &index);
  NodeId compute(ElementwiseOp op, const Index &index);
  NodeId compute(CastOp op, const Index &index);
  NodeId compute(ConcatOp op, Index index);
  NodeId compute(SliceOp op, Index index);
  NodeId compute(PadOp op, Index index);
  NodeId compute(SoftmaxOp op, const Index &index);
  NodeId compute(RotaryOp op, const Index &index);
  NodeId compute(SwiGluOp op, Index index);
  NodeId refuse(const llvm::Twine &reason);

  const Group &group;
  Arithmetic &arithmetic;
  /// By value and index. A reduction that is built twice has other loops, so
  /// only this makes its uses share it.
  llvm::StringMap<NodeId, llvm::BumpPtrAllocator> known;
  llvm::SmallDenseMap<mlir::Type, std::optional<Addressing>> addressings;
};

} // namespace tbe::ascendc

#endif // TBE_LIB_BACKEND_ASCENDC_UNFOLDING_H
