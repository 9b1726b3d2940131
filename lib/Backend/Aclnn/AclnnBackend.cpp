// aclnn's functions, on row-major tensors. See docs/backends.md.

#include "Backend/Backends.h"
#include "Backend/Ge/Operators.h"
#include "Functions.h"

using namespace mlir;
using namespace tbe;

/// Ports with the element type of the result take `dtype`.
static Row plainRow(Operation *op, DataType dtype) {
  Row row;
  DataType computed = dataTypeOf(op->getResult(0));
  // The model asked for the types of a cast.
  auto formOf = [&](Value value) {
    DataType own = dataTypeOf(value);
    return Form{own == computed && !isa<CastOp>(op) ? dtype : own};
  };
  llvm::append_range(row.operands, llvm::map_range(op->getOperands(), formOf));
  llvm::append_range(row.results, llvm::map_range(op->getResults(), formOf));
  if (isa<TopKOp>(op))
    row.results[1].dtype = DataType::Int64;
  if (auto norm = dyn_cast<NormOp>(op); norm && !norm.getShift())
    row.results[1].dtype = DataType::Float32;
  if (isa<AddNormOp>(op))
    for (Form &statistic : llvm::drop_begin(row.results, 2))
      statistic.dtype = DataType::Float32;
  if (auto product = dyn_cast<DequantMatMulOp>(op);
      product && product.getBias())
    row.operands.back().dtype =
        dtype == DataType::BFloat16 ? DataType::Float32 : dtype;
  return row;
}

/// The type that a function is documented by: that of its values, and not of a
/// condition, an index or a verdict.
static DataType valueType(Operation *op, const Row &row) {
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  return (row.operands.empty() ? row.results[0]
          : elementwise        ? row.operands.back()
                               : row.operands[0])
      .dtype;
}

/// Whether the call is expected to find an AI Core kernel. It runs GE's.
static bool runsOnCore(KernelOpInterface op, const Target &target,
                       const Row &row) {
  DataType dtype = valueType(op, row);
  if (isa<CastOp>(op))
    return target.op("Cast").hasAiCoreKernel({{dtype}}, {row.results[0].dtype});
  if (op.isComposite() || (target.chip().hasFloat32Cube() && isFloat(dtype) &&
                           bitWidth(dtype) <= 32))
    return true;
  return llvm::any_of(
      target.op(isa<ConcatOp>(op) ? "ConcatD" : ge::operatorOf(op))
          .aiCoreKernels,
      [&](const KernelInfo &kernel) {
        return std::ranges::count(kernel.inputs, dtype, &PortInfo::dtype) != 0;
      });
}

static void useFunction(Row &row, StringRef function, const Chip &chip) {
  row.type = function;
  row.hiddenKernels = aclnn::hiddenKernelsOf(function, chip);
}

/// Empty if it has filled in `row`.
static std::string findRow(KernelOpInterface op, const Target &target,
                           DataType dtype, Row &row) {
  const Chip &chip = target.chip();
  aclnn::Selection selection = aclnn::select(op, chip, dtype);
  if (selection.function.empty())
    return llvm::formatv("aclnn has no function for {0}", ge::operatorOf(op));
  row = plainRow(op, dtype);
  for (DataType used : {valueType(op, row), row.results[0].dtype})
    if (std::string why = aclnn::whyNotCallable(selection.function, chip, used);
        !why.empty() && (used == valueType(op, row) || isa<CastOp>(op)))
      return why;
  constexpr size_t kMostDims = 8;
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
    if (dimsOf(value).size() > kMostDims)
      selection.limit = "takes at most 8 dims";
  if (!selection.limit.empty())
    return (selection.function + " " + selection.limit).str();
  useFunction(row, selection.function, chip);
  row.engine = runsOnCore(op, target, row) ? Engine::AiCore : Engine::AiCpu;
  return "";
}

namespace {
struct AclnnBackend : Backend {
  StringRef name() const override { return kAclnnBackend; }

  Rows rows(KernelOpInterface op, const Target &target,
            DataType dtype) const override {
    Row row;
    if (op.isOnlyView() || !findRow(op, target, dtype, row).empty() ||
        row.engine != Engine::AiCore)
      return {};
    const Chip &chip = target.chip();
    StringRef twin = aclnn::packedTwin(op, row.type);
    if (twin.empty() || !aclnn::whyNotCallable(twin, chip, dtype).empty())
      return {row};
    Row packed = row;
    useFunction(packed, twin, chip);
    packed.operands[1].layout =
        LayoutAttr::get(op->getContext(),
                        Layout{Format::ND, Format::FRACTAL_NZ, chip.c0(dtype)});
    return {packed, row};
  }

  OperatorCall call(KernelOpInterface op, StringRef type) const override {
    return aclnn::callOf(op, type);
  }

  std::optional<Row> lastResort(KernelOpInterface op,
                                const Target &target) const override {
    Row row;
    return findRow(op, target, dataTypeOf(op->getResult(0)), row).empty()
               ? std::optional(row)
               : std::nullopt;
  }

  std::optional<Row> conversion(const Target &target, const Form &from,
                                const Form &to) const override {
    constexpr StringRef kCast = "aclnnCast";
    if (from.layout || to.layout ||
        !aclnn::whyNotCallable(kCast, target.chip(), from.dtype).empty() ||
        !aclnn::whyNotCallable(kCast, target.chip(), to.dtype).empty())
      return std::nullopt;
    return Row{target.op("Cast").hasAiCoreKernel({{from.dtype}}, {to.dtype})
                   ? Engine::AiCore
                   : Engine::AiCpu,
               kCast};
  }

  std::string whyNoRow(KernelOpInterface op,
                       const Target &target) const override {
    Row unused;
    return findRow(op, target, dataTypeOf(op->getResult(0)), unused);
  }

  int64_t hiddenKernels(LaunchOp launch, const Chip &chip) const override {
    return aclnn::hiddenKernelsOf(launch.getOpType(), chip);
  }
};
} // namespace

const Backend &tbe::aclnnBackend() {
  static const AclnnBackend backend;
  return backend;
}
