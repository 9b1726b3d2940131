// GE's operators, launched singly or in groups that CANN's op compiler builds.

#include "Backend/Backends.h"
#include "Operators.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

const Registry::Entry &Registry::of(Operation *op) {
  static const Registry registry = [] {
    Registry all;
    for (auto *add : {addElementwise, addGeneric, addImages, addIndexing,
                      addProducts, addQuantization, addReductions, addShapes,
                      addSlicing, addTransformers})
      add(all);
    return all;
  }();
  return registry.entries.find(op->getName().getTypeID())->second;
}

StringRef ge::operatorOf(Operation *op) { return Registry::of(op).type(op); }

StringRef ge::chosenOperatorOf(KernelOpInterface op) {
  KernelAttr kernel = op.getKernelAttr();
  return kernel && kernel.getOpType() && !kernel.getBackend()
             ? kernel.getOpType().getValue()
             : operatorOf(op);
}

OperatorCall ge::callOf(Operation *op, StringRef type) {
  return Registry::of(op).call(op, type);
}

bool ge::mayAccumulate(Value result) {
  if (auto reduce = result.getDefiningOp<ReduceOp>())
    return dataTypeOf(result) == DataType::Float32 &&
           (reduce.getKind() == ReduceKind::Sum ||
            reduce.getKind() == ReduceKind::Mean);
  LayoutAttr layout = blockingOf(result);
  return result.getDefiningOp<TransDataOp>() && layout &&
         layout.getValue().storage == Format::FRACTAL_Z;
}

DenseElementsAttr ge::axisValue(IntegerAttr axis) {
  return DenseElementsAttr::get(
      RankedTensorType::get({}, IntegerType::get(axis.getContext(), 32)),
      static_cast<int32_t>(axis.getInt()));
}

static bool hasTransData(const Target &target, DataType dtype,
                         const Layout &blocked, bool packs) {
  // FRACTAL_NZ ignores the names of the axes.
  PortInfo plain{dtype, blocked.storage == Format::FRACTAL_NZ ? Format::ND
                                                              : blocked.origin};
  PortInfo packed{dtype, blocked.storage};
  return blocked.groups == 1 &&
         (!blocked.c0 || blocked.c0 == target.chip().c0(dtype)) &&
         target.op("TransData")
             .hasAiCoreKernel({packs ? plain : packed}, packs ? packed : plain);
}

namespace {
struct GeBackend : Backend {
  StringRef name() const override { return kGeBackend; }

  Rows rows(KernelOpInterface op, const Target &target,
            DataType dtype) const override {
    const Registry::Entry &entry = Registry::of(op);
    return entry.rows ? entry.rows(op, target, dtype) : Rows();
  }

  OperatorCall call(KernelOpInterface op, StringRef type) const override {
    return ge::callOf(op, type);
  }

  std::optional<Row> lastResort(KernelOpInterface op,
                                const Target &) const override {
    if (op.isComposite())
      return std::nullopt;
    Row row = currentRow(op, Engine::AiCpu, operatorOf(op));
    // Only a TransData cannot do without its layouts.
    if (!isa<TransDataOp>(op))
      for (Form &form : llvm::concat<Form>(row.operands, row.results))
        form.layout = {};
    return row;
  }

  std::optional<Row> conversion(const Target &target, const Form &from,
                                const Form &to) const override {
    LayoutAttr blocked = to.layout ? to.layout : from.layout;
    if (from.dtype == to.dtype)
      return hasTransData(target, to.dtype, blocked.getValue(), !!to.layout)
                 ? std::optional(Row{Engine::AiCore, "TransData"})
                 : std::nullopt;
    Format format = blocked ? blocked.getValue().storage : Format::ND;
    if (target.op("Cast").hasAiCoreKernel({{from.dtype, format}},
                                          {to.dtype, format}))
      return Row{Engine::AiCore, "Cast"};
    return blocked ? std::nullopt : std::optional(Row{Engine::AiCpu, "Cast"});
  }

  /// Each tiled operand goes through a TransData to the cube's own tiles.
  int64_t hiddenKernels(LaunchOp launch, const Chip &chip) const override {
    if (!launch.getOpType().starts_with("Conv2D"))
      return 0;
    SmallVector<LaunchTensor> tensors = launch.getInputTensors();
    if (tensors.size() < 2 ||
        !chip.retilesConvolutions(tensors[1].desc.getDataType()))
      return 0;
    tensors.append(launch.getOutputTensors());
    return llvm::count_if(tensors, [&](const LaunchTensor &tensor) {
      return takesC0(tensor.desc.getStorageFormat()) &&
             chip.retilesConvolutions(tensor.desc.getDataType());
    });
  }
};
} // namespace

const Backend &tbe::geBackend() {
  static const GeBackend backend;
  return backend;
}
