// Checks the slices of a launch from their descriptors and GE attributes alone,
// and so shares nothing with the code that made them.

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tbe/Analysis/FusionChecker.h"

using namespace mlir;
using namespace tbe;

/// H, in NC1HWC0.
static constexpr size_t kRowDim = 2;

namespace {
struct Box {
  Shape begin, size;
};

/// What the on-chip memories hold of one tensor.
struct Held {
  LaunchTensor tensor;
  int64_t firstRow;
  /// Its place, if it is in L1.
  std::optional<int64_t> offset;
  int64_t bytes;

  bool overlaps(const Held &other) const {
    return offset && other.offset && *offset < *other.offset + other.bytes &&
           *other.offset < *offset + bytes;
  }
};

class SliceChecker {
public:
  SliceChecker(LaunchOp group, const Chip &chip) : group(group), chip(chip) {}
  SmallVector<Violation> run();

private:
  template <typename... Parts>
  void refuse(Operation *op, Breach rule, const char *format,
              Parts &&...parts) {
    violations.push_back(
        {op, rule, llvm::formatv(format, std::forward<Parts>(parts)...)});
  }
  void hold(LaunchOp slice, const Held &next, ArrayRef<Held> inputs);
  Held read(LaunchOp slice, const LaunchTensor &input);
  int64_t checkHalo(LaunchOp slice, LaunchOp member, const Held &input);
  void checkSlice(LaunchOp slice, LaunchOp member);
  void checkCover(const Twine &what, ArrayRef<Box> boxes, const Shape &whole);
  void checkOutput(size_t index, const LaunchTensor &output);

  LaunchOp group;
  const Chip &chip;
  SmallVector<Held> held;
  SmallVector<Violation> violations;
};
} // namespace

static MemorySpace spaceOf(TensorDescAttr desc) {
  return desc.getPlacement() ? desc.getPlacement().getSpace()
                             : MemorySpace::DDR;
}

static Shape toShape(DenseI64ArrayAttr dims) {
  return {dims.asArrayRef().begin(), dims.asArrayRef().end()};
}

/// The part of the whole tensor that an operand touches.
static Box boxOf(TensorDescAttr desc, bool isOutput) {
  Box box{{}, *desc.getStorageShape()};
  box.begin.resize(box.size.size());
  SliceAttr slice = desc.getSlice();
  if (slice && slice.getOffset() && !box.size.empty())
    box.begin = toShape(slice.getOffset());
  if (slice && slice.getValid() && !isOutput)
    box.size = toShape(slice.getValid());
  return box;
}

static bool hasRows(TensorDescAttr desc) {
  return desc.getStorageFormat() == Format::NC1HWC0;
}

static int64_t rowsOf(TensorDescAttr desc) {
  return boxOf(desc, /*isOutput=*/false).size[kRowDim];
}

/// Empty unless the attribute is four integers.
static Dims attribute(LaunchOp launch, StringRef name) {
  Dims values;
  for (auto [own, value] : launch.getCallAttributes())
    if (auto list = dyn_cast<ArrayAttr>(value);
        own == name && list && list.size() == 4 && isa<IntegerAttr>(list[0]))
      for (IntegerAttr number : list.getAsRange<IntegerAttr>())
        values.push_back(number.getValue().getSExtValue());
  return values;
}

void SliceChecker::hold(LaunchOp slice, const Held &next,
                        ArrayRef<Held> inputs) {
  for (const Held &input : inputs)
    if (input.overlaps(next))
      refuse(slice, Breach::L1Overlap,
             "it writes {0} bytes at {1} of L1, over its own input at {2}",
             next.bytes, *next.offset, *input.offset);
  llvm::erase_if(held, [&](const Held &old) {
    return old.overlaps(next) || old.tensor.hasAddressOf(next.tensor);
  });
  held.push_back(next);
}

Held SliceChecker::read(LaunchOp slice, const LaunchTensor &input) {
  TensorDescAttr desc = input.desc;
  Box box = boxOf(desc, /*isOutput=*/false);
  Held own{input, hasRows(desc) ? box.begin[kRowDim] : 0, std::nullopt,
           byteSize(box.size, desc.getDataType()).value_or(0)};
  bool staged =
      desc.getL1() && desc.getL1().getStaging() == L1Staging::Reserved;
  if (staged || spaceOf(desc) == MemorySpace::L1)
    own.offset = desc.getPlacement() ? desc.getPlacement().getOffset() : 0;
  if (staged && *desc.getL1().getStagingSize() < own.bytes)
    refuse(slice, Breach::L1Capacity, "it stages {0} bytes in an area of {1}",
           own.bytes, *desc.getL1().getStagingSize());
  if (staged)
    hold(slice, own, {});
  if (spaceOf(desc) == MemorySpace::DDR)
    return own;
  const Held *source = llvm::find_if(
      held, [&](const Held &old) { return old.tensor.hasAddressOf(input); });
  if (source == held.end() || source->offset != own.offset ||
      source->tensor.desc.getStorageShape() != desc.getStorageShape())
    refuse(slice, Breach::L1Overlap,
           "it reads {0} bytes on the chip that no slice has written there, or "
           "that one has overwritten",
           own.bytes);
  else
    own.firstRow += source->firstRow;
  return own;
}

/// The first row that a sliding window makes of `input`.
int64_t SliceChecker::checkHalo(LaunchOp slice, LaunchOp member,
                                const Held &input) {
  Dims pads = attribute(slice, "pads"), wholePads = attribute(member, "pads"),
       strides = attribute(member, "strides");
  Dims window = attribute(member, "ksize"),
       dilations = attribute(member, "dilations");
  SmallVector<LaunchTensor> operands = member.getInputTensors();
  if (window.empty() && operands.size() > 1)
    window = toDims(*operands[1].desc.getOriginShape());
  if (pads.empty() || window.size() != 4 || strides[kRowDim] < 1) {
    refuse(slice, Breach::Halo, "it needs a window, strides and pads");
    return 0;
  }
  int64_t size = (window[kRowDim] - 1) *
                     (dilations.empty() ? 1 : dilations[kRowDim]) +
                 1,
          stride = strides[kRowDim];
  int64_t height = rowsOf(operands[0].desc), rows = rowsOf(input.tensor.desc),
          end = input.firstRow + rows;
  int64_t start = input.firstRow - pads[0] + wholePads[0];
  int64_t made = (rows + pads[0] + pads[1] - size) / stride + 1;
  int64_t claimed =
      (*slice.getOutputTensors()[0].desc.getStorageShape())[kRowDim];
  if ((pads[0] > 0 && input.firstRow > 0) || (pads[1] > 0 && end < height))
    refuse(
        slice, Breach::Halo,
        "it pads rows {0} to {1} of {2}, where it needs the rows beside them",
        input.firstRow, end, height);
  else if (start < 0 || start % stride != 0)
    refuse(slice, Breach::Halo,
           "its rows start at {0}, where no window with a stride of {1} does",
           input.firstRow, stride);
  else if (made != claimed)
    refuse(slice, Breach::Halo, "its {0} rows give {1}, not {2}", rows, made,
           claimed);
  return start / stride;
}

void SliceChecker::checkSlice(LaunchOp slice, LaunchOp member) {
  SmallVector<LaunchTensor> wholes = member.getInputTensors();
  SmallVector<Held> inputs;
  for (const LaunchTensor &input : slice.getInputTensors())
    inputs.push_back(read(slice, input));
  LaunchTensor output = slice.getOutputTensors()[0];
  std::optional<int64_t> firstRow;
  if (hasRows(output.desc) && hasRows(wholes[0].desc) &&
      !attribute(member, "strides").empty() &&
      !attribute(member, "pads").empty()) {
    firstRow = checkHalo(slice, member, inputs[0]);
  } else if (hasRows(output.desc)) {
    for (auto [input, whole] : llvm::zip_equal(inputs, wholes)) {
      if (!hasRows(whole.desc) ||
          rowsOf(whole.desc) != rowsOf(member.getOutputTensors()[0].desc))
        continue;
      if (firstRow.value_or(input.firstRow) != input.firstRow)
        refuse(slice, Breach::Window,
               "it combines rows from {0} with rows from {1}", *firstRow,
               input.firstRow);
      firstRow = firstRow.value_or(input.firstRow);
    }
  }

  MemorySpace space = spaceOf(output.desc);
  if (space != MemorySpace::DDR)
    hold(slice,
         {output, firstRow.value_or(0),
          space == MemorySpace::L1
              ? std::optional(output.desc.getPlacement().getOffset())
              : std::nullopt,
          output.desc.getByteSize().value_or(0)},
         inputs);
  else if (Box box = boxOf(output.desc, /*isOutput=*/true);
           firstRow && box.begin[kRowDim] != firstRow)
    refuse(slice, Breach::Window,
           "it makes the rows from {0}, but writes them from {1}", *firstRow,
           box.begin[kRowDim]);

  int64_t top = 0, workspace = 0;
  for (const Held &tensor : held)
    top = std::max(top, tensor.offset ? *tensor.offset + tensor.bytes : 0);
  for (const Held &input : inputs)
    if (L1Attr l1 = input.tensor.desc.getL1())
      workspace = std::max(workspace, l1.getWorkspaceSize().value_or(0));
  if (top + workspace > chip.l1Bytes)
    refuse(slice, Breach::L1Capacity,
           "it needs {0} bytes, but the L1 of {1} has {2}", top + workspace,
           chip.name, chip.l1Bytes);
}

void SliceChecker::checkCover(const Twine &what, ArrayRef<Box> boxes,
                              const Shape &whole) {
  int64_t covered = 0;
  for (auto [index, box] : llvm::enumerate(boxes)) {
    covered += numElements(box.size);
    for (const Box &other : boxes.take_front(index))
      if (llvm::all_of(llvm::zip(box.begin, box.size, other.begin, other.size),
                       [](auto dim) {
                         auto [a, aSize, b, bSize] = dim;
                         return a < b + bSize && b < a + aSize;
                       }))
        return refuse(group, Breach::Window, "two slices overlap in {0}",
                      what.str());
  }
  if (covered != numElements(whole))
    refuse(group, Breach::Window,
           "the slices cover {0} of the {1} elements of {2}", covered,
           numElements(whole), what.str());
}

/// Slices share out the output or, if they accumulate, the input.
void SliceChecker::checkOutput(size_t index, const LaunchTensor &output) {
  SmallVector<Box> written, consumed;
  LaunchTensor source = group.getInputTensors()[0];
  for (LaunchOp slice : group.getSliceLaunches()) {
    if (LaunchTensor own = slice.getOutputTensors()[0];
        own.hasAddressOf(output)) {
      written.push_back(boxOf(own.desc, /*isOutput=*/true));
      if (own.desc.getAtomic() != output.desc.getAtomic())
        refuse(slice, Breach::Atomic,
               "it does not combine into output {0} in the way that the group "
               "presets it for",
               index);
    }
    if (LaunchTensor own = slice.getInputTensors()[0]; own.hasAddressOf(source))
      consumed.push_back(boxOf(own.desc, /*isOutput=*/false));
  }
  if (!output.desc.getAtomic())
    return checkCover("output " + Twine(index), written,
                      *output.desc.getStorageShape());
  checkCover("input 0", consumed, *source.desc.getStorageShape());
  for (const LaunchTensor &input : group.getInputTensors())
    if (input.buffer == output.buffer)
      if (std::optional<int64_t> a = getConstantIntValue(input.offset),
          b = getConstantIntValue(output.offset);
          a && b && *a < *b + *output.desc.getByteSize() &&
          *b < *a + *input.desc.getByteSize())
        return refuse(group, Breach::Atomic,
                      "output {0} is preset, which would overwrite an input",
                      index);
}

static bool isStatic(LaunchOp launch) {
  return !launch.getInputTensors().empty() &&
         llvm::all_of(llvm::concat<LaunchTensor>(launch.getInputTensors(),
                                                 launch.getOutputTensors()),
                      [](const LaunchTensor &tensor) {
                        return tensor.desc.getByteSize() &&
                               !tensor.desc.getIrregularStorage();
                      });
}

static bool isSliceOf(LaunchOp slice, LaunchOp member) {
  auto formats = [](LaunchOp launch) {
    return llvm::map_to_vector(
        llvm::concat<LaunchTensor>(launch.getInputTensors(),
                                   launch.getOutputTensors()),
        [](const LaunchTensor &tensor) { return hasRows(tensor.desc); });
  };
  return slice.getOpType() == member.getOpType() && isStatic(slice) &&
         isStatic(member) && slice.getOutputTensors().size() == 1 &&
         member.getOutputTensors().size() == 1 &&
         formats(slice) == formats(member);
}

SmallVector<Violation> SliceChecker::run() {
  auto members = llvm::to_vector(group.getMemberLaunches());
  for (auto [index, slice] : llvm::enumerate(group.getSliceLaunches())) {
    LaunchOp member = members[index % members.size()];
    if (!isStatic(group) || !isSliceOf(slice, member))
      return {{slice, Breach::Window,
               llvm::formatv("it is no static slice of member {0}, {1}",
                             index % members.size(), member.getOpType())}};
    checkSlice(slice, member);
  }
  for (auto [index, output] : llvm::enumerate(group.getOutputTensors()))
    checkOutput(index, output);
  return std::move(violations);
}

SmallVector<Violation> tbe::checkSlices(LaunchOp group, const Chip &chip) {
  return group.getSlices().empty() ? SmallVector<Violation>()
                                   : SliceChecker(group, chip).run();
}
