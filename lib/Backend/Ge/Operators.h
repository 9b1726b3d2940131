// The GE operator of each op. The kernels on the CPU have GE's prototypes too,
// so constants are folded through these calls whatever the back end.

#ifndef TBE_LIB_BACKEND_GE_OPERATORS_H
#define TBE_LIB_BACKEND_GE_OPERATORS_H

#include "tbe/Backend/Backend.h"

namespace tbe::ge {

/// The one that takes row-major operands. Empty for a reshape.
llvm::StringRef operatorOf(mlir::Operation *op);

/// The same, unless `op` has a kernel of GE's, which may be a blocked twin.
llvm::StringRef chosenOperatorOf(KernelOpInterface op);

/// How to call `type`, which is one of those.
OperatorCall callOf(mlir::Operation *op, llvm::StringRef type);

/// Whether CANN may clear 32 bytes past `result`, before a kernel adds into it.
bool mayAccumulate(mlir::Value result);

class Registry {
public:
  struct Entry {
    std::function<llvm::StringRef(mlir::Operation *)> type;
    /// Empty for an op that only aclnn runs.
    std::function<Rows(mlir::Operation *, const Target &, DataType)> rows;
    std::function<OperatorCall(mlir::Operation *, llvm::StringRef)> call;
  };

  template <typename Op>
  void add(llvm::StringRef (*type)(Op),
           Rows (*rows)(Op, const Target &, DataType),
           OperatorCall (*call)(Op, llvm::StringRef)) {
    add<Op>(type, call);
    entries[mlir::TypeID::get<Op>()].rows =
        [=](mlir::Operation *op, const Target &target, DataType dtype) {
          return rows(llvm::cast<Op>(op), target, dtype);
        };
  }

  template <typename Op>
  void add(llvm::StringRef (*type)(Op),
           OperatorCall (*call)(Op, llvm::StringRef)) {
    entries[mlir::TypeID::get<Op>()] = {
        .type = [=](mlir::Operation *op) { return type(llvm::cast<Op>(op)); },
        .call =
            [=](mlir::Operation *op, llvm::StringRef name) {
              return call(llvm::cast<Op>(op), name);
            }};
  }

  static const Entry &of(mlir::Operation *op);

private:
  llvm::DenseMap<mlir::TypeID, Entry> entries;
};

void addElementwise(Registry &registry);
void addGeneric(Registry &registry);
void addImages(Registry &registry);
void addIndexing(Registry &registry);
void addProducts(Registry &registry);
void addQuantization(Registry &registry);
void addReductions(Registry &registry);
void addShapes(Registry &registry);
void addSlicing(Registry &registry);
void addTransformers(Registry &registry);

/// An axis as the input of a GE operator. The AI CPU takes only a scalar.
mlir::DenseElementsAttr axisValue(mlir::IntegerAttr axis);

/// A pair for H and W as GE wants it: with a 1 for N and for C.
inline Dims withUnitNC(llvm::ArrayRef<int64_t> pair) {
  return {1, 1, pair[0], pair[1]};
}

/// GE orders pads as top, bottom, left, right.
inline Dims toGePads(llvm::ArrayRef<int64_t> pads) {
  return {pads[0], pads[2], pads[1], pads[3]};
}

} // namespace tbe::ge

#endif // TBE_LIB_BACKEND_GE_OPERATORS_H
