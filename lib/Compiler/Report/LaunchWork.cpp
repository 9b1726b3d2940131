#include "LaunchWork.h"

#include "Backend/Backends.h"

using namespace mlir;
using namespace tbe;

static KernelOutline::Tensor largestOf(TensorDescAttr desc) {
  std::optional<Shape> stored = desc.getStorageShape();
  if (std::optional<ShapeRange> range = desc.getOriginBounds();
      range && !desc.getByteSize()) {
    Shape shape;
    for (Interval dim : *range)
      shape.push_back(dim.max.value_or(std::max(dim.min, Size::kTypical)));
    stored =
        storageShape(desc.getLayout().getValue(), shape).value_or(Shape{0});
  }
  return {stored && isStatic(*stored) ? *stored : Shape{0}, desc.getDataType(),
          desc.getStorageFormat()};
}

int64_t tbe::largestBytes(TensorDescAttr desc) {
  if (std::optional<int64_t> bytes = desc.getByteSize())
    return *bytes;
  return byteSize(largestOf(desc).shape, desc.getDataType()).value_or(0);
}

/// The member of `group` that overwrites only a part of `output`, or null.
static LaunchOp updateOf(LaunchOp group, const LaunchTensor &output) {
  for (LaunchOp member : group.getMemberLaunches())
    if (member->hasAttr(TbeDialect::kInPlaceAttr) &&
        member.getOutputTensors()[0].hasAddressOf(output))
      return member;
  return nullptr;
}

int64_t tbe::ddrBytesOf(LaunchOp launch) {
  int64_t bytes = 0;
  auto add = [&](const LaunchTensor &tensor, bool isOutput) {
    TensorDescAttr desc = tensor.desc;
    if (!tensor.buffer || (desc.getPlacement() &&
                           desc.getPlacement().getSpace() != MemorySpace::DDR))
      return;
    DenseI64ArrayAttr window =
        desc.getSlice() && !isOutput ? desc.getSlice().getValid() : nullptr;
    bytes += window ? byteSize(toShape(window), desc.getDataType()).value_or(0)
                    : largestBytes(desc);
  };
  // It writes no more than it reads from elsewhere.
  if (launch->hasAttr(TbeDialect::kInPlaceAttr)) {
    for (const LaunchTensor &input : launch.getInputTensors())
      if (llvm::none_of(launch.getOutputTensors(),
                        [&](const LaunchTensor &output) {
                          return output.hasAddressOf(input);
                        }))
        add(input, /*isOutput=*/false);
    return 2 * bytes;
  }
  for (const LaunchTensor &input : launch.getInputTensors())
    add(input, /*isOutput=*/false);
  int64_t read = std::exchange(bytes, 0);
  for (const LaunchTensor &output : launch.getOutputTensors())
    if (LaunchOp update = updateOf(launch, output))
      bytes += ddrBytesOf(update) / 2;
    else
      add(output, /*isOutput=*/true);
  // A gather reads only the rows that it writes.
  if (launch.getOpType().ends_with("GatherV2"))
    read = std::min(read, 2 * bytes);
  return read + bytes;
}

KernelOutline tbe::outlineOf(LaunchOp launch, const Chip &chip) {
  KernelOutline kernel{.type = launch.getOpType().str(),
                       .isOnAiCpu = launch.getEngine() == Engine::AiCpu};
  for (const LaunchTensor &input : launch.getInputTensors())
    kernel.inputs.push_back(largestOf(input.desc));
  for (const LaunchTensor &output : launch.getOutputTensors())
    kernel.outputs.push_back(largestOf(output.desc));
  if (const Backend *backend =
          findBackend(launch.getContext(), launch.getBackendName()))
    kernel.hiddenKernels = backend->hiddenKernels(launch, chip);
  return kernel;
}

KernelOutline tbe::narrowed(KernelOutline kernel) {
  for (KernelOutline::Tensor &tensor :
       llvm::concat<KernelOutline::Tensor>(kernel.inputs, kernel.outputs))
    if (tensor.dtype == DataType::Float32)
      tensor.dtype = DataType::Float16;
  return kernel;
}
