#include "Unfolding.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

bool ascendc::isVectorOp(Operation *op) {
  return isa<AddNormOp, AscendQuantOp, CastOp, ConcatOp, ElementwiseOp,
             ExpandOp, NormOp, PadOp, ReduceOp, RotaryOp, SliceOp, SoftmaxOp,
             SwiGluOp, TransDataOp, TransposeOp, UpdateOp>(op);
}

static SmallString<256> keyOf(Value value, const Index &index,
                              StringRef name = "") {
  SmallString<256> key(name);
  key.push_back(';');
  llvm::append_range(key, std::bit_cast<std::array<char, sizeof value>>(
                              value.getAsOpaquePointer()));
  for (const Linear &dim : index)
    dim.addToKey(key);
  return key;
}

static SmallVector<int64_t> lastAxes(size_t rank, size_t count) {
  return llvm::to_vector(llvm::seq<int64_t>(rank - count, rank));
}

NodeId Unfolding::refuse(const Twine &reason) {
  domain.refuse(reason);
  return formula.constant(0);
}

std::optional<Linear> Unfolding::addressOf(Value tensor, const Index &index) {
  auto [entry, isNew] = addressings.try_emplace(tensor.getType());
  if (isNew)
    entry->second = Addressing::of(tensor);
  if (!entry->second)
    return std::nullopt;
  return entry->second->addressOf(index, domain);
}

NodeId Unfolding::elementOf(Value value, const Index &index) {
  if (domain.isStuck())
    return formula.constant(0);
  if (std::optional<double> number = getSplatFloat(viewSource(value)))
    return formula.constant(*number);
  bool isInside = group.computes(value);
  value = isInside ? innerValueOf(value) : value;
  SmallString<256> key = keyOf(value, index);
  if (auto found = known.find(key); found != known.end())
    return found->second;
  NodeId node;
  if (isInside) {
    llvm::SaveAndRestore label(formula.label, labelOf(value.getDefiningOp()));
    node = compute(cast<OpResult>(value), index);
  } else if (std::optional<Linear> address = addressOf(value, index)) {
    unsigned argument = llvm::find(group.inputs, value) - group.inputs.begin();
    node = formula.add(
        {.kind = Node::Load,
         .type = carrierOf(dataTypeOf(value)),
         .access = {argument, dataTypeOf(value), *std::move(address)}});
  } else {
    return refuse(Addressing::kOtherLayout);
  }
  if (!domain.isStuck())
    known[key] = node;
  return node;
}

static Index broadcast(const Index &index, Value operand) {
  ArrayRef<int64_t> dims = dimsOf(operand);
  Index own(ArrayRef(index).take_back(dims.size()));
  for (auto [place, dim] : llvm::zip_equal(own, dims))
    if (dim == 1)
      place = {};
  return own;
}

Term Unfolding::operandAt(Value value, const Index &index) {
  // Most operands have every dim of their result, and need no copy of the
  // index.
  ArrayRef<int64_t> dims = dimsOf(value);
  bool isSame = llvm::equal(dims, index, [](int64_t dim, const Linear &place) {
    return dim != 1 || (place.terms.empty() && place.offset == 0);
  });
  return {&formula,
          formula.widen(isSame ? elementOf(value, index)
                               : elementOf(value, broadcast(index, value)))};
}

/// Combines `element` over `axes` of the shape of `value`.
Term Unfolding::reduce(ReduceKind kind, Value value, const Index &index,
                       ArrayRef<int64_t> axes, Element element) {
  if (kind == ReduceKind::Prod)
    return {&formula, refuse("a product of elements is no vector call")};
  if (kind == ReduceKind::Min)
    return reduce(ReduceKind::Max, value, index, axes,
                  [&](const Index &at) { return element(at) * -1; }) *
           -1;
  Sizes sizes = sizesOf(value);
  Size count = 1;
  for (int64_t axis : axes)
    count = count * sizes[axis];
  Node::Kind step = kind == ReduceKind::Max ? Node::Max : Node::Add;
  std::optional<Term> total;
  auto add = [&](Term part) {
    total = total ? total->apply(step, part) : part;
  };
  // So few planes are cheaper one by one, and leave the tile its shape.
  constexpr int64_t kFew = 4;
  if (axes.size() == 1 && count.isStatic() && count.dim() <= kFew &&
      product(ArrayRef(sizes).drop_front(axes[0] + 1)) != 1) {
    for (Index at = index; int64_t place : llvm::seq(count.dim())) {
      at[axes[0]] = Size(place);
      add(element(at));
    }
  } else {
    domain.forEachPiece(
        domain.span(index, sizes, axes), [&](const Piece &piece) {
          Term part = element(piece.index);
          if (!piece.loops.empty())
            part.id = formula.add(
                {.kind = step == Node::Max ? Node::Greatest : Node::Sum,
                 .operands = {part.id},
                 .bound = {piece.loops.begin(), piece.loops.end()}});
          if (!domain.isStuck())
            add(part);
        });
  }
  Term result = total.value_or(constant(0));
  if (kind != ReduceKind::Mean)
    return result;
  if (count.isStatic())
    return result / static_cast<double>(count.dim());
  return result /
         Term{&formula, formula.add({.kind = Node::Count, .size = count})};
}

/// A reduction inside `owner`, which all elements along `axes` share.
Term Unfolding::statistic(ReduceKind kind, StringRef name, Value owner,
                          Index index, ArrayRef<int64_t> axes,
                          Element element) {
  for (int64_t axis : axes)
    index[axis] = {};
  SmallString<256> key = keyOf(owner, index, name);
  if (auto found = known.find(key); found != known.end())
    return {&formula, found->second};
  Term result = reduce(kind, owner, index, axes, element);
  if (!domain.isStuck())
    known[key] = result.id;
  return result;
}

Term Unfolding::normalize(Value result, Value scale, Value shift, float epsilon,
                          const Index &index, Element element) {
  SmallVector<int64_t> axes = lastAxes(index.size(), dimsOf(scale).size());
  auto mean = [&](StringRef name, Element of) {
    return statistic(ReduceKind::Mean, name, result, index, axes, of);
  };
  auto centred = [&](const Index &at) {
    return shift ? element(at) - mean("mean", element) : element(at);
  };
  Term variance = mean(
      "variance", [&](const Index &at) { return centred(at) * centred(at); });
  Term scaled = centred(index) / (variance + epsilon).apply(Node::Sqrt) *
                operandAt(scale, index);
  return shift ? scaled + operandAt(shift, index) : scaled;
}

NodeId Unfolding::compute(SoftmaxOp op, const Index &index) {
  int64_t axis = op.getAxisAttr().getInt();
  auto over = [&](ReduceKind kind, Element of) {
    return statistic(kind, stringifyReduceKind(kind), op, index, axis, of);
  };
  auto input = [&](const Index &at) { return operandAt(op.getInput(), at); };
  Term largest = over(ReduceKind::Max, input);
  auto power = [&](const Index &at) {
    return (input(at) - largest).apply(Node::Exp);
  };
  Term sum = over(ReduceKind::Sum, power);
  return (op.getLog() ? input(index) - largest - sum.apply(Node::Ln)
                      : power(index) / sum)
      .id;
}

NodeId Unfolding::compute(ElementwiseOp op, const Index &index) {
  if (op.getKind() == ElementwiseKind::Identity)
    return elementOf(op.getOperand(0), index);
  SmallVector<NodeId> operands;
  for (Value input : op.getInputs()) {
    if (!isFloat(dataTypeOf(input)) && dataTypeOf(input) != DataType::Bool)
      return refuse("it would compute with integers in float32");
    operands.push_back(operandAt(input, index).id);
  }
  std::optional<NodeId> result = arithmetic.apply(op, operands, formula);
  return result ? *result
                : refuse("the basic API has no calls that make this " +
                         stringifyElementwiseKind(op.getKind()));
}

NodeId Unfolding::compute(CastOp op, const Index &index) {
  DataType from = dataTypeOf(op.getInput()), to = dataTypeOf(op);
  NodeId input = elementOf(op.getInput(), index);
  if (to == DataType::Bool)
    return formula.select(formula.widen(input), formula.constant(1),
                          formula.constant(0));
  if (!isFloat(to) && from != DataType::Bool)
    return truncateToByte({&formula, formula.widen(input)},
                          to == DataType::Int8 ? INT8_MIN : 0)
        .id;
  // The rounding is the model's, or the plan's, so it stays.
  return isFloat(from) && to != DataType::Float32 ? formula.cast(input, to)
                                                  : input;
}

NodeId Unfolding::compute(ConcatOp op, Index index) {
  Linear &place = index[op.getAxis()];
  for (Value input : op.getInputs().drop_back()) {
    Size size = sizesOf(input)[op.getAxis()];
    if (domain.isBelow(place, size))
      return elementOf(input, index);
    place.offset = place.offset - size;
  }
  return elementOf(op.getInputs().back(), index);
}

NodeId Unfolding::compute(SliceOp op, Index index) {
  for (auto [place, offset, stride] :
       llvm::zip_equal(index, op.getOffsets(), op.getStrides())) {
    if (stride < 0)
      return refuse("a copy cannot run backwards");
    place = place * stride + offset;
  }
  return elementOf(op.getInput(), index);
}

NodeId Unfolding::compute(PadOp op, Index index) {
  if (op.getMode() != PadMode::Constant)
    return refuse("it pads only with a constant");
  for (auto [place, size, low, high] : llvm::zip_equal(
           index, sizesOf(op.getInput()), op.getLow(), op.getHigh())) {
    if ((low != 0 && domain.isBelow(place, low)) ||
        (high != 0 && !domain.isBelow(place, low + size)))
      return formula.constant(op.getValue().convertToDouble());
    place.offset = place.offset - low;
  }
  return elementOf(op.getInput(), index);
}

NodeId Unfolding::compute(RotaryOp op, const Index &index) {
  if (op.getInterleaved())
    return refuse("neighbours do not change places in whole blocks");
  Size half = floorDiv(sizesOf(op).back(), 2);
  bool isFirst = domain.isBelow(index.back(), half);
  Index partner = index;
  partner.back().offset = partner.back().offset + half * (isFirst ? 1 : -1);
  Term straight =
           operandAt(op.getInput(), index) * operandAt(op.getCos(), index),
       turned =
           operandAt(op.getInput(), partner) * operandAt(op.getSin(), index);
  return (isFirst ? straight - turned : straight + turned).id;
}

NodeId Unfolding::compute(SwiGluOp op, Index index) {
  Term gate = operandAt(op.getInput(), index);
  index.back().offset = index.back().offset + sizesOf(op).back();
  return (gate / ((gate * -1).apply(Node::Exp) + 1) *
          operandAt(op.getInput(), index))
      .id;
}

NodeId Unfolding::compute(OpResult result, const Index &index) {
  Operation *op = result.getOwner();
  Value first = op->getOperand(0);
  auto ofFirst = [&](const Index &at) { return operandAt(first, at); };
  if (result.getResultNumber() > isa<AddNormOp>(op))
    return refuse("something reads the statistics of a norm");
  return llvm::TypeSwitch<Operation *, NodeId>(op)
      .Case<CastOp, ConcatOp, ElementwiseOp, PadOp, RotaryOp, SliceOp,
            SoftmaxOp, SwiGluOp>([&](auto own) { return compute(own, index); })
      .Case<ExpandOp, TransDataOp>(
          [&](auto) { return elementOf(first, broadcast(index, first)); })
      .Case([&](ReshapeOp) {
        return elementOf(
            first, reshape(index, sizesOf(result), sizesOf(first), domain));
      })
      .Case([&](TransposeOp transpose) {
        Index source(index.size());
        for (auto [place, axis] :
             llvm::zip_equal(index, transpose.getPermutation()))
          source[axis] = place;
        return elementOf(first, source);
      })
      .Case([&](ReduceOp own) {
        if (!isFloat(dataTypeOf(first)))
          return refuse("it would compute with integers in float32");
        return reduce(own.getKind(), first, index, own.getAxes(), ofFirst).id;
      })
      .Case([&](NormOp norm) {
        return normalize(result, norm.getScale(), norm.getShift(),
                         norm.getEpsilon().convertToFloat(), index, ofFirst)
            .id;
      })
      .Case([&](AddNormOp norm) {
        auto sum = [&](const Index &at) {
          return ofFirst(at) + operandAt(norm.getRhs(), at);
        };
        return result == norm.getSum()
                   ? sum(index).id
                   : normalize(result, norm.getScale(), norm.getShift(),
                               norm.getEpsilon().convertToFloat(), index, sum)
                         .id;
      })
      .Case([&](AscendQuantOp quant) {
        Term scaled = ofFirst(index) * quant.getScale().convertToDouble();
        return (roundSmall(scaled.clamp(-0x1p20, 0x1p20)) +
                quant.getOffset().convertToDouble())
            .clamp(INT8_MIN, INT8_MAX)
            .id;
      })
      .Default([&](Operation *) {
        return refuse("it would read a cache while it writes it");
      });
}
