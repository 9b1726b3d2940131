#include "Node.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

static Dims permutationBetween(Format from, Format to) {
  return llvm::map_to_vector<6>(axisNames(to), [&](char axis) {
    return static_cast<int64_t>(axisNames(from).find(axis));
  });
}

TensorType ge::reordered(TensorType type, Format from, Format to) {
  if (from == to)
    return withoutNames(type);
  Dims permutation = permutationBetween(from, to);
  auto old = layoutOf(type);
  RangeAttr range = old ? old.getRange() : nullptr;
  if (range)
    range = RangeAttr::get(type.getContext(),
                           applyPermutation(range.getIntervals(), permutation));
  Layout layout = isBlocked(type) ? statedLayout(type) : Layout{to, to};
  layout.origin = to;
  return withoutNames(RankedTensorType::get(
      applyPermutation(type.getShape(), permutation), type.getElementType(),
      LayoutAttr::get(type.getContext(), layout, range)));
}

Value ViewBuilder::record(KernelOpInterface op) {
  views.insert(op);
  if (planned && hasStaticShapes(op) && op.keepsBytes())
    op.setKernelAttr(builder.getAttr<KernelAttr>(Engine::View, StringAttr()));
  return op->getResult(0);
}

Value ViewBuilder::reshape(Value value, TensorType type, Location loc) {
  if (auto inner = value.getDefiningOp<ReshapeOp>();
      inner && made(inner) && value.getType() != type)
    value = inner.getInput();
  if (value.getType() == type)
    return value;
  return record(ReshapeOp::create(builder, loc, type, value, KernelAttr()));
}

Value ViewBuilder::reorder(Value value, Format from, Format to, Location loc) {
  if (from == to)
    return value;
  if (auto inner = value.getDefiningOp<TransposeOp>();
      inner && made(inner) &&
      inner.getPermutation() == ArrayRef(permutationBetween(to, from)))
    return inner.getInput();
  return record(TransposeOp::create(
      builder, loc, reordered(cast<TensorType>(value.getType()), from, to),
      value, permutationBetween(from, to), KernelAttr()));
}

/// Whether two descriptors list the same stored axes in different orders.
static bool differInOrigin(TensorType a, TensorType b) {
  Layout from = statedLayout(a), to = statedLayout(b);
  std::string_view names = axisNames(from.origin);
  return from.origin != to.origin && from.storage == to.storage &&
         from.c0 == to.c0 && std::ssize(names) == a.getRank() &&
         std::ranges::is_permutation(names, axisNames(to.origin)) &&
         reordered(a, from.origin, to.origin).getShape() == b.getShape();
}

FailureOr<Value> ViewBuilder::adapt(Value value, TensorType wanted,
                                    Location loc, const Twine &port) {
  auto type = cast<TensorType>(value.getType());
  if (!type.hasRank() || !wanted.hasRank())
    return value;
  auto disagree = [&](InFlightDiagnostic diagnostic) {
    return std::move(diagnostic) << port << " is described as " << wanted
                                 << ", but its producer writes " << type;
  };
  if (type.hasStaticShape() && wanted.hasStaticShape() &&
      type.getNumElements() != wanted.getNumElements())
    return disagree(emitError(loc));
  // A dump from before GE inserts its conversions has such edges.
  bool agree = type.getElementType() == wanted.getElementType();
  value = createCast(builder, loc, value, wanted.getElementType());
  if (differInOrigin(type, wanted)) {
    value = reorder(value, statedLayout(type).origin,
                    statedLayout(wanted).origin, loc);
  } else if (type.getShape() != wanted.getShape() ||
             (statedLayout(type) != statedLayout(wanted) &&
              (isBlocked(type) || isBlocked(wanted)))) {
    Value source = value;
    value = reshape(value, withoutNames(wanted), loc);
    agree &= !type.hasStaticShape() || !wanted.hasStaticShape() ||
             (storageBytes(source) == storageBytes(value) &&
              (statedLayout(type).storage == statedLayout(wanted).storage ||
               (!isBlocked(type) && !isBlocked(wanted))));
  }
  if (!agree)
    disagree(emitWarning(loc));
  return value;
}

DenseElementsAttr Node::constant(size_t index) const {
  Value value = input(index);
  if (auto view = value ? value.getDefiningOp<ReshapeOp>() : nullptr)
    value = view.getInput();
  auto source = value ? value.getDefiningOp<ConstantOp>() : nullptr;
  return source ? dyn_cast<DenseElementsAttr>(source.getValue()) : nullptr;
}

std::optional<Dims> Node::ints(StringRef key, size_t index) const {
  if (!input(index)) {
    const AttrDef &value = attr(key);
    if (value.has_i())
      return Dims{value.i()};
    if (value.has_list())
      return Dims(value.list().i().begin(), value.list().i().end());
    if (!value.has_list_list_int())
      return std::nullopt;
    Dims flat;
    for (const auto &row : value.list_list_int().list_list_i())
      llvm::append_range(flat, row.list_i());
    return flat;
  }
  auto elements = dyn_cast_or_null<DenseIntElementsAttr>(constant(index));
  if (!elements)
    return std::nullopt;
  return llvm::map_to_vector<6>(
      elements, [](const APInt &value) { return value.getSExtValue(); });
}
