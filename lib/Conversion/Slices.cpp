#include "Slices.h"

#include "Backend/Ge/Operators.h"

#include "Analysis/Fusion/L1Chain.h"
#include "tbe/Dialect/IR/TensorDescBuilder.h"

using namespace mlir;
using namespace tbe;

/// H, in both NCHW and NC1HWC0.
static constexpr size_t kRowDim = 2;

namespace {
/// Rewrites the descriptor of a whole tensor as that of one slice's operand.
class Part {
public:
  explicit Part(TensorDescAttr whole)
      : whole(whole), builder(whole.getContext()) {
    builder.name(whole.getName())
        .dataType(whole.getDataType())
        .layout(whole.getLayout().getValue())
        .originShape(*whole.getOriginShape());
    if (whole.hasValue())
      builder.constant(whole.getConstant());
  }

  /// It exists only as `range` of `dim`, in `space`.
  Part &onChip(size_t dim, RowRange range, MemorySpace space,
               int64_t offset = 0) {
    builder.originShape(narrowed(*whole.getOriginShape(), dim, range))
        .placement(space, offset);
    return *this;
  }

  /// Only `range` of `dim` is read or written in DDR.
  Part &window(size_t dim, RowRange range, int64_t index, bool isOutput) {
    Shape storage = *whole.getStorageShape(), offset(storage.size());
    offset[dim] = range.begin;
    if (isOutput)
      builder.originShape(narrowed(*whole.getOriginShape(), dim, range));
    builder.slice(SliceAttr::get(
        whole.getContext(),
        attribute(isOutput ? storage : narrowed(storage, dim, range)),
        attribute(offset), nullptr, isOutput ? nullptr : attribute(storage),
        index));
    return *this;
  }

  Part &l1(L1Fusion kind, std::optional<int64_t> workspace = {},
           std::optional<int64_t> staged = {}) {
    builder.l1(
        L1Attr::get(whole.getContext(), kind,
                    staged ? std::optional(L1Staging::Reserved) : std::nullopt,
                    staged, workspace.value_or(0) != 0, workspace));
    return *this;
  }

  Part &accumulating() {
    builder.atomic(AtomicKind::Add);
    return *this;
  }

  TensorDescAttr build() const {
    return *builder.build(UnknownLoc::get(whole.getContext()));
  }

private:
  static Shape narrowed(Shape shape, size_t dim, RowRange range) {
    shape[dim] = range.size();
    return shape;
  }
  DenseI64ArrayAttr attribute(const Shape &dims) const {
    return DenseI64ArrayAttr::get(whole.getContext(), toDims(dims));
  }

  TensorDescAttr whole;
  TensorDescBuilder builder;
};
} // namespace

TensorDescAttr tbe::accumulating(TensorDescAttr desc) {
  return Part(desc).accumulating().build();
}

/// The call of `member`, with each descriptor as `edit` leaves it. That is
/// given the tensor, and the operand unless it is the result.
static Slice slice(KernelOpInterface member,
                   function_ref<void(Part &, Value, OpOperand *)> edit) {
  Slice result{member, ge::callOf(member, ge::chosenOperatorOf(member))};
  OpOperand *next = member->getOpOperands().begin();
  for (SmallVectorImpl<CallParam> *params :
       {&result.call.inputs, &result.call.outputs}) {
    for (CallParam &param : *params) {
      for (CallTensor &tensor : param.tensors) {
        if (!tensor.value)
          continue;
        Part part(tensor.desc);
        edit(part, tensor.value,
             params == &result.call.inputs ? next++ : nullptr);
        tensor.desc = part.build();
      }
    }
  }
  return result;
}

static bool isMadeBy(ArrayRef<KernelOpInterface> members, Value value) {
  return llvm::any_of(members, [&](Operation *member) {
    return member == value.getDefiningOp();
  });
}

/// Only the slices at the image's own border have padding.
static void setPads(OperatorCall &call, RowWindow window, RowRange read,
                    RowRange made) {
  for (CallAttribute &attribute : call.attributes) {
    if (attribute.name != "pads")
      continue;
    Builder builder(attribute.name.getContext());
    SmallVector<Attribute> pads(cast<ArrayAttr>(attribute.value).getValue());
    pads[0] = builder.getI64IntegerAttr(
        read.begin - (made.begin * window.stride - window.padTop));
    pads[1] = builder.getI64IntegerAttr((made.end - 1) * window.stride -
                                        window.padTop + window.size - read.end);
    attribute.value = builder.getArrayAttr(pads);
  }
}

static std::vector<Slice> cutDepth(ArrayRef<L1Stage> stages, int64_t rows) {
  L1Chain chain(stages, rows);
  std::vector<Slice> slices;
  for (auto [number, ranges] : llvm::enumerate(chain.slices)) {
    auto index = static_cast<int64_t>(number);
    for (auto [position, stage] : llvm::enumerate(stages)) {
      RowRange read = ranges[position], made = ranges[position + 1];
      auto edit = [&](Part &part, Value value, OpOperand *operand) {
        part.l1(L1Fusion::Depth);
        if (operand == &stage.members.front()->getOpOperand(0)) {
          part.l1(L1Fusion::Depth,
                  stage.workspaceBytes(/*inputInL1=*/position != 0));
          position == 0 ? part.window(kRowDim, read, index, /*isOutput=*/false)
                        : part.onChip(kRowDim, read, MemorySpace::L1,
                                      chain.offsets[position - 1]);
        } else if (value == stages.back().result()) {
          part.window(kRowDim, made, index, /*isOutput=*/true);
        } else if (value == stage.result()) {
          part.onChip(kRowDim, made, MemorySpace::L1, chain.offsets[position]);
        } else if (isMadeBy(stage.members, value)) {
          part.onChip(kRowDim, made, MemorySpace::UB);
        } else if (stage.isSliced(*operand)) {
          part.window(kRowDim, made, index, /*isOutput=*/false);
        }
      };
      for (KernelOpInterface member : stage.members)
        slices.push_back(slice(member, edit));
      setPads(slices[slices.size() - stage.members.size()].call, stage.window(),
              read, made);
    }
  }
  return slices;
}

/// The first stage loads the shared input into L1, where the others find it.
static std::vector<Slice> cutBreadth(ArrayRef<L1Stage> stages) {
  std::vector<Slice> slices;
  for (const L1Stage &stage : stages) {
    auto edit = [&](Part &part, Value value, OpOperand *operand) {
      part.l1(L1Fusion::Breadth);
      if (operand == &stage.members.front()->getOpOperand(0)) {
        bool loads = &stage == stages.begin();
        part.l1(L1Fusion::Breadth, stage.workspaceBytes(/*inputInL1=*/true),
                loads ? std::optional(storageBytes(value)) : std::nullopt);
        if (!loads)
          part.onChip(kRowDim, {0, dimsOf(value)[kRowDim]}, MemorySpace::L1);
      } else if (value != stage.result() && isMadeBy(stage.members, value)) {
        part.onChip(kRowDim, {0, dimsOf(value)[kRowDim]}, MemorySpace::UB);
      }
    };
    for (KernelOpInterface member : stage.members)
      slices.push_back(slice(member, edit));
  }
  return slices;
}

/// The members before the sum are elementwise, on tensors of its input's shape.
static std::vector<Slice> cutSum(ArrayRef<KernelOpInterface> members,
                                 int64_t axis, int64_t parts) {
  Value sum = members.back()->getResult(0);
  int64_t size = dimsOf(members.back()->getOperand(0))[axis];
  std::vector<Slice> slices;
  for (int64_t index = 0; index < parts; ++index) {
    RowRange range{size * index / parts, size * (index + 1) / parts};
    for (KernelOpInterface member : members)
      slices.push_back(slice(member, [&](Part &part, Value value, OpOperand *) {
        value == sum ? part.accumulating()
        : isMadeBy(members, value)
            ? part.onChip(axis, range, MemorySpace::UB)
            : part.window(axis, range, index, /*isOutput=*/false);
      }));
  }
  return slices;
}

std::vector<Slice> tbe::cutIntoSlices(Operation *op) {
  SmallVector<KernelOpInterface> members = kernelsOf(op);
  if (auto split = members.back().getAtomicSplit())
    return cutSum(members, split->first, split->second);
  auto group = dyn_cast<FusedOp>(op);
  if (!group || !group.getL1())
    return {};
  std::vector<L1Stage> stages = L1Stage::split(members);
  return group.getRows() ? cutDepth(stages, group.getRowsAttr().getInt())
                         : cutBreadth(stages);
}
