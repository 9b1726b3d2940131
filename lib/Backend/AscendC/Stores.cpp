// The stores of a kernel, with the zeros that pad a blocked layout.

#include "Addressing.h"
#include "Unfolding.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

Value ascendc::writtenPart(Value output) {
  auto update = output.getDefiningOp<UpdateOp>();
  return update ? update.getUpdates() : output;
}

Store Unfolding::store(unsigned position, Index index, Part &part) {
  Value output = group.outputs[position];
  Store store;
  store.argument = group.inputs.size() + position;
  store.stored = dataTypeOf(output);
  NodeId value = elementOf(writtenPart(output), index);
  // The store rounds to bfloat16 itself.
  if (formula[value].type == DataType::BFloat16 &&
      store.stored == DataType::BFloat16 && formula[value].kind == Node::Cast)
    value = formula[value].operands[0];
  store.value = formula.cast(value, carrierOf(store.stored));
  std::optional<Addressing> addressing = Addressing::of(output);
  if (!addressing) {
    refuse(Addressing::kOtherLayout);
    return store;
  }
  store.address = addressing->addressOf(index, domain);
  if (auto update = output.getDefiningOp<UpdateOp>()) {
    Value starts = update.getStarts();
    if (addressing->laneAxis || group.computes(starts))
      refuse("a cache must be row-major, and its position come from outside");
    store.position = {static_cast<unsigned>(llvm::find(group.inputs, starts) -
                                            group.inputs.begin()),
                      dataTypeOf(starts), index[0]};
    store.stride = addressing->strides[update.getAxis()];
    return store;
  }
  Size elements = 1;
  for (LoopId loop : part.loops)
    elements = elements * domain.loops[loop].extent;
  store.hasSpare = !group.isExact[position];
  store.isAll = !addressing->laneAxis && elements == product(addressing->sizes);
  if (!addressing->laneAxis)
    return store;

  // The piece that ends the lanes also writes the zeros after them.
  const Linear &dim = index[*addressing->laneAxis];
  const Size &size = addressing->sizes[*addressing->laneAxis];
  if (size.isMultipleOf(addressing->lanes) ||
      (domain.isBelow(dim,
                      floorDiv(size, addressing->lanes) * addressing->lanes)))
    return store;
  Linear lane = domain.divide(dim, addressing->lanes).second;
  if (domain.endOf(dim) != size && size.isStatic() && dim.offset.isStatic() &&
      domain.endOf(dim).isStatic())
    return store;
  if (domain.endOf(dim) != size || !lane.offset.isStatic() ||
      lane.terms.size() > 1 ||
      (!lane.terms.empty() && lane.terms[0].factor != 1)) {
    refuse("the padding of a blocked result lies in no one tile");
    return store;
  }
  store.lanes = addressing->lanes - lane.offset.dim();
  if (!lane.terms.empty())
    store.padded = lane.terms[0].loop;
  return store;
}

/// FRACTAL_NZ has rows of zeros after its own.
void Unfolding::padRows(unsigned position, std::vector<Part> &parts) {
  Value output = group.outputs[position];
  std::optional<Addressing> addressing = Addressing::of(output);
  if (!addressing || !addressing->rowAxis)
    return;
  size_t axis = *addressing->rowAxis;
  Size rows = addressing->sizes[axis];
  if (rows.isMultipleOf(16))
    return;
  Sizes sizes = addressing->sizes;
  sizes.back() = ceilDiv(sizes.back(), addressing->lanes);
  LoopId run =
             domain.addLoop((ceilDiv(rows, 16) * 16 - rows) * addressing->lanes,
                            15 * addressing->lanes),
         tile = domain.addLoop(product(ArrayRef(sizes).drop_back(2)) *
                               sizes.back());
  Store store;
  store.argument = group.inputs.size() + position;
  store.stored = dataTypeOf(output);
  store.value = formula.cast(formula.constant(0), carrierOf(store.stored));
  store.address = Linear::of(tile) * addressing->strides.back() +
                  Linear::of(run) + rows * addressing->lanes;
  parts.push_back({{tile, run}, {store}});
}

std::vector<Unfolding::Part> Unfolding::unfold(ArrayRef<unsigned> positions) {
  auto sizesAt = [&](unsigned position) {
    return sizesOf(writtenPart(group.outputs[position]));
  };
  Sizes sizes = sizesAt(positions[0]);
  std::vector<Part> parts;
  domain.forEachPiece(
      domain.span(Index(sizes.size()), sizes,
                  llvm::to_vector(llvm::seq<int64_t>(sizes.size()))),
      [&](const Piece &piece) {
        Part part{piece.loops};
        for (unsigned position : positions) {
          Sizes own = sizesAt(position);
          part.stores.push_back(
              store(position,
                    own == sizes ? piece.index
                                 : reshape(piece.index, sizes, own, domain),
                    part));
        }
        if (!domain.isStuck())
          parts.push_back(std::move(part));
      });
  for (unsigned position : positions)
    padRows(position, parts);
  return parts;
}
