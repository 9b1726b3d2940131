#include "LaunchWork.h"

#include "Backend/Backends.h"
#include "tbe/Target/TimeModel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace tbe;

static int64_t largestOf(Interval dim) {
  return dim.max.value_or(std::max(dim.min, Size::kTypical));
}

static std::optional<int64_t> largestOf(DimOp op) {
  auto input = dyn_cast<BlockArgument>(op.getInput());
  auto desc = input ? cast<func::FuncOp>(input.getOwner()->getParentOp())
                          .getArgAttrOfType<TensorDescAttr>(
                              input.getArgNumber(), TbeDialect::kInputAttr)
                    : nullptr;
  std::optional<ShapeRange> range =
      desc ? desc.getOriginBounds() : std::nullopt;
  return range && op.getAxis() < range->size()
             ? std::optional(largestOf((*range)[op.getAxis()]))
             : std::nullopt;
}

static std::optional<int64_t> evaluate(Operation *op, ArrayRef<int64_t> x) {
  using Number = std::optional<int64_t>;
  if (x.size() == 2)
    return llvm::TypeSwitch<Operation *, Number>(op)
        .Case([&](arith::AddIOp) { return llvm::checkedAdd(x[0], x[1]); })
        .Case([&](arith::MulIOp) { return llvm::checkedMul(x[0], x[1]); })
        .Case([&](arith::MinSIOp) { return std::min(x[0], x[1]); })
        .Case([&](arith::MaxSIOp) { return std::max(x[0], x[1]); })
        .Case([&](arith::FloorDivSIOp) {
          return x[1] > 0 ? Number(llvm::divideFloorSigned(x[0], x[1]))
                          : Number();
        })
        .Default(Number());
  if (auto number = dyn_cast<arith::ConstantIndexOp>(op))
    return number.value();
  auto dim = dyn_cast<DimOp>(op);
  return dim ? largestOf(dim) : Number();
}

LaunchSizer::LaunchSizer(Operation *function) {
  for (Operation &op : function->getRegion(0).getOps())
    if (op.getNumResults() == 1) {
      SmallVector<int64_t, 2> operands;
      for (Value operand : op.getOperands())
        if (auto found = known.find(operand); found != known.end())
          operands.push_back(found->second);
      if (std::optional<int64_t> value = evaluate(&op, operands))
        known[op.getResult(0)] = *value;
    }
}

/// Takes those that it needs from `dims`.
SizedTensor LaunchSizer::size(const LaunchTensor &tensor,
                              ValueRange &dims) const {
  TensorDescAttr desc = tensor.desc;
  std::optional<Shape> stored = desc.getStorageShape();
  if (std::optional<ShapeRange> range = desc.getTensor().hasStaticShape()
                                            ? std::nullopt
                                            : desc.getOriginBounds()) {
    Shape shape;
    for (auto [stated, dim] : llvm::zip(desc.getTensor().getShape(), *range)) {
      shape.push_back(largestOf(dim));
      if (ShapedType::isStatic(stated) || dims.empty())
        continue;
      if (auto found = known.find(dims[0]); found != known.end() && !dim.max)
        shape.back() = std::max<int64_t>({found->second, dim.min, 1});
      dims = dims.drop_front();
    }
    stored =
        storageShape(desc.getLayout().getValue(), shape).value_or(Shape{0});
  }
  Shape shape = stored && isStatic(*stored) ? *stored : Shape{0};
  return {tensor,
          {shape, desc.getDataType(), desc.getStorageFormat()},
          desc.getByteSize().value_or(
              byteSize(shape, desc.getDataType()).value_or(0))};
}

SizedLaunch LaunchSizer::operator()(LaunchOp launch) const {
  SizedLaunch sized{launch};
  ValueRange dims = launch.getDims();
  for (const LaunchTensor &input : launch.getInputTensors())
    sized.inputs.push_back(size(input, dims));
  for (const LaunchTensor &output : launch.getOutputTensors())
    sized.outputs.push_back(size(output, dims));
  for (LaunchOp member : launch.getMemberLaunches())
    sized.members.push_back((*this)(member));
  for (LaunchOp slice : launch.getSliceLaunches())
    sized.slices.push_back((*this)(slice));
  return sized;
}

static int64_t ddrBytesOf(const SizedTensor &tensor, bool isOutput) {
  TensorDescAttr desc = tensor.desc;
  if (!tensor.buffer || (desc.getPlacement() &&
                         desc.getPlacement().getSpace() != MemorySpace::DDR))
    return 0;
  DenseI64ArrayAttr window =
      desc.getSlice() && !isOutput ? desc.getSlice().getValid() : nullptr;
  return window ? byteSize(toShape(window), desc.getDataType()).value_or(0)
                : tensor.bytes;
}

int64_t SizedLaunch::ddrBytes() const {
  if (!slices.empty())
    return llvm::sum_of(
        llvm::map_range(slices, std::mem_fn(&SizedLaunch::ddrBytes)));
  bool isInPlace = op->hasAttr(TbeDialect::kInPlaceAttr);
  int64_t read = 0, written = 0;
  for (const SizedTensor &input : inputs)
    if (!isInPlace || llvm::none_of(outputs, [&](const SizedTensor &output) {
          return output.hasAddressOf(input);
        }))
      read += ddrBytesOf(input, /*isOutput=*/false);
  // It writes no more than it reads from elsewhere.
  if (isInPlace)
    return 2 * read;
  for (const SizedTensor &output : outputs) {
    auto update = llvm::find_if(members, [&](const SizedLaunch &member) {
      return member.op->hasAttr(TbeDialect::kInPlaceAttr) &&
             member.outputs[0].hasAddressOf(output);
    });
    written += update == members.end() ? ddrBytesOf(output, /*isOutput=*/true)
                                       : update->ddrBytes() / 2;
  }
  // A gather reads only the rows that it writes.
  return written + (op.getOpType().ends_with("GatherV2")
                        ? std::min(read, 2 * written)
                        : read);
}

KernelOutline SizedLaunch::outline(const Chip &chip) const {
  KernelOutline kernel{.type = op.getOpType().str(),
                       .isOnAiCpu = op.getEngine() == Engine::AiCpu};
  for (const SizedTensor &input : inputs)
    kernel.inputs.push_back(input.stored);
  for (const SizedTensor &output : outputs)
    kernel.outputs.push_back(output.stored);
  if (const Backend *backend =
          findBackend(op.getContext(), op.getBackendName()))
    kernel.hiddenKernels = backend->hiddenKernels(op, chip);
  return kernel;
}

KernelOutline tbe::narrowed(KernelOutline kernel) {
  for (KernelOutline::Tensor &tensor :
       llvm::concat<KernelOutline::Tensor>(kernel.inputs, kernel.outputs))
    if (tensor.dtype == DataType::Float32)
      tensor.dtype = DataType::Float16;
  return kernel;
}

Work tbe::workOfGroup(ArrayRef<KernelOutline> members, double ddrBytes,
                      const Chip &chip) {
  Work group;
  for (KernelOutline member : members) {
    // A cast that would need the AI CPU alone does not in a kernel of ours.
    member.isOnAiCpu &= members.size() == 1;
    Work own = workOf(member, chip);
    // A kernel may read tiles again, or only the part that a cache holds.
    if (members.size() == 1 &&
        (own.kind <= KernelClass::MatMul || own.hiddenKernels != 0))
      return own;
    group.join(own);
  }
  group.bytes = ddrBytes;
  return group;
}

double tbe::timeOfGroup(ArrayRef<KernelOutline> members, double ddrBytes,
                        const TimeModel &times) {
  Work group = workOfGroup(members, ddrBytes, times.chip());
  if (members.size() == 1 || group.kind <= KernelClass::MatMul)
    return times.microseconds(group);
  // Vector members keep the prices of their own classes, each for its share.
  SmallVector<Work> works;
  double bytes = 0, time = 0;
  for (KernelOutline member : members) {
    member.isOnAiCpu = false;
    Work &own = works.emplace_back(workOf(member, times.chip()));
    bytes += own.bytes = std::max(own.bytes, 1.0);
  }
  for (const Work &own : works) {
    double share = own.bytes / bytes;
    group.kind = own.kind;
    group.vectorBytes = own.vectorBytes / share;
    time += share * times.microseconds(group);
  }
  return time;
}
