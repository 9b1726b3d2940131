// The shapes, types and ranges of the layers of transformers.

#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;

/// Checks that `values`, of which some may be null, have the result's elements.
static LogicalResult checkElements(Operation *op, ArrayRef<Value> values) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  for (Value value : values)
    if (value && getElementTypeOrSelf(value) != element)
      return op->emitOpError("needs one float type, not ")
             << element << " and " << getElementTypeOrSelf(value);
  return success();
}

static bool broadcastsTo(Value value, ArrayRef<Size> sizes,
                         Conditions &conditions) {
  return !value ||
         llvm::equal(sizesOf(value), sizes, [&](const Size &a, const Size &b) {
           return a == 1 || conditions.equal(a, b);
         });
}

LogicalResult AttentionOp::verify() {
  return checkElements(*this, {getQuery(), getKey(), getValue(), getBias()});
}

Sizes AttentionOp::getScoreSizes() {
  Sizes query = sizesOf(getQuery());
  return {query[0], query[getHeadAxis()], query[3 - getHeadAxis()],
          sizesOf(getKey())[3 - getHeadAxis()]};
}

bool AttentionOp::hasWholeMasks() {
  Sizes scores = getScoreSizes();
  return !getCausal() && (!getBias() || sizesOf(getBias()) == scores) &&
         (!getHidden() ||
          sizesOf(getHidden()) == Sizes{scores[0], 1, scores[2], scores[3]});
}

FailureOr<Sizes> AttentionOp::inferResultShape(unsigned,
                                               Conditions &conditions) {
  Sizes query = sizesOf(getQuery()), key = sizesOf(getKey()),
        value = sizesOf(getValue());
  int64_t heads = getHeadAxis();
  if (query.size() != 4 || key.size() != 4 || value.size() != 4 ||
      !conditions.equal(ArrayRef(key).drop_back(),
                        ArrayRef(value).drop_back()) ||
      !conditions.equal(query[0], key[0]) ||
      !conditions.equal(query[3], key[3]) ||
      !conditions.atMost(1, key[heads]) ||
      !conditions.equal(floorDiv(query[heads], key[heads]) * key[heads],
                        query[heads]))
    return emitOpError("cannot attend with the queries ")
           << spell(query) << " to the keys " << spell(key)
           << " and the values " << spell(value);
  for (Value mask : std::initializer_list<Value>{getHidden(), getBias()})
    if (!broadcastsTo(mask, getScoreSizes(), conditions))
      return emitOpError("cannot broadcast ")
             << spell(mask) << " to the scores " << spell(getScoreSizes());
  query[3] = value[3];
  return query;
}

Numerics AttentionOp::getNumerics(ArrayRef<Magnitude> operands) {
  return {Rounding::Exponentiates, Magnitude::among(operands[2])};
}

FailureOr<Sizes> RotaryOp::inferResultShape(unsigned, Conditions &conditions) {
  Sizes sizes = sizesOf(getInput()), angles = sizesOf(getCos());
  if (sizes.size() != 4 || !broadcastsTo(getCos(), sizes, conditions) ||
      !conditions.equal(angles, sizesOf(getSin())) ||
      !conditions.equal(angles[3], floorDiv(sizes[3], 2) * 2) ||
      !conditions.equal(angles[3], sizes[3]))
    return emitOpError("cannot turn ")
           << spell(sizes) << " by " << spell(angles) << " and "
           << spell(getSin());
  return sizes;
}

Numerics RotaryOp::getNumerics(ArrayRef<Magnitude> operands) {
  return {Rounding::Amplifies,
          {.least = operands[0].least, .usual = operands[0].usual}};
}

FailureOr<Sizes> SwiGluOp::inferResultShape(unsigned, Conditions &conditions) {
  Sizes sizes = sizesOf(getInput());
  if (sizes.empty() ||
      !conditions.equal(floorDiv(sizes.back(), 2) * 2, sizes.back()))
    return emitOpError("cannot halve the last dim of ") << spell(sizes);
  sizes.back() = floorDiv(sizes.back(), 2);
  return sizes;
}

Numerics SwiGluOp::getNumerics(ArrayRef<Magnitude> operands) {
  const Magnitude &x = operands[0];
  return {Rounding::Amplifies,
          {x.bound * x.bound, x.least * x.least / 2, x.usual * x.usual}};
}

LogicalResult AddNormOp::verify() {
  if (getStatistics().size() != (getShift() ? 2 : 1))
    return emitOpError("has two statistics with a shift, and one without");
  return checkElements(*this,
                       {getLhs(), getRhs(), getScale(), getShift(), getSum()});
}

FailureOr<Sizes> AddNormOp::inferResultShape(unsigned index,
                                             Conditions &conditions) {
  Sizes sizes = sizesOf(getLhs());
  if (sizes.empty() || !conditions.equal(sizes, sizesOf(getRhs())))
    return emitOpError("cannot add ")
           << spell(sizes) << " and " << spell(getRhs());
  for (Value parameter : getOperands().drop_front(2))
    if (!conditions.equal(sizesOf(parameter), ArrayRef(sizes.back())))
      return emitOpError("has a parameter of shape ")
             << spell(parameter) << " for the input " << spell(sizes);
  if (index >= 2)
    sizes.back() = 1;
  return sizes;
}

Numerics AddNormOp::getNumerics(ArrayRef<Magnitude> operands) {
  Magnitude sum = Magnitude::among(operands.take_front(2));
  return normalize(sum, operands.drop_front(2), product(sizesOf(getScale())),
                   getEpsilon().convertToDouble());
}

FailureOr<Sizes> UpdateOp::inferResultShape(unsigned, Conditions &conditions) {
  int64_t axis = getAxisAttr().getInt();
  FailureOr<Sizes> sizes = sizesWithAxis(*this, getDest(), axis);
  if (failed(sizes))
    return failure();
  Sizes updates = sizesOf(getUpdates());
  bool fits = axis != 0 && updates.size() == sizes->size() &&
              conditions.equal(sizesOf(getStarts()), ArrayRef(updates[0]));
  for (int64_t i = 0; fits && i < std::ssize(updates); ++i)
    fits = i == axis ? conditions.atMost(updates[i], (*sizes)[i])
                     : conditions.equal(updates[i], (*sizes)[i]);
  if (!fits)
    return emitOpError("cannot write ")
           << spell(updates) << " into " << spell(*sizes) << " along axis "
           << axis << ", from starts of shape " << spell(getStarts());
  return sizes;
}

Numerics UpdateOp::getNumerics(ArrayRef<Magnitude> operands) {
  return {Rounding::Moves, Magnitude::among(operands.take_front(2))};
}

LogicalResult DequantMatMulOp::verify() {
  if (getBits() != 4 && getBits() != 8)
    return emitOpError("takes weights of 4 or 8 bits");
  // The cube has no bfloat16 bias.
  bool hasWideBias = getBias() && getType().getElementType().isBF16() &&
                     getElementTypeOrSelf(getBias()).isF32();
  return checkElements(*this, {getInput(), getScales(), getOffsets(),
                               hasWideBias ? Value() : getBias()});
}

FailureOr<Sizes> DequantMatMulOp::inferResultShape(unsigned,
                                                   Conditions &conditions) {
  Sizes sizes = sizesOf(getInput()), weight = sizesOf(getWeight());
  auto has = [&](Value value, ArrayRef<Size> wanted) {
    return !value || conditions.equal(sizesOf(value), wanted);
  };
  if (sizes.empty() || weight.size() != 2 || !isStatic(weight) ||
      !conditions.equal(sizes.back() * getBitsAttr().getInt(), weight[1] * 8))
    return emitOpError("cannot multiply ")
           << spell(sizes) << " by " << spell(weight) << " bytes";
  Sizes groups = {weight[0], ceilDiv(sizes.back(), getGroupAttr().getInt())};
  if (!has(getScales(), groups) || !has(getOffsets(), groups) ||
      !has(getBias(), weight[0]))
    return emitOpError("needs scales and offsets of shape ")
           << spell(groups) << ", and a bias for each row";
  sizes.back() = weight[0];
  return sizes;
}

Numerics DequantMatMulOp::getNumerics(ArrayRef<Magnitude>) { return {}; }
