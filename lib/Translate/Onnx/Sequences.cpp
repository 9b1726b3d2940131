// A sequence is a cast of its parts, each of which stacks some of its tensors.

#include "Sequences.h"

#include <numeric>

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

static constexpr StringRef kOpenAttr = "open";

bool onnx_import::isSequence(Value value) {
  return value && isa<TupleType>(value.getType());
}

static Expr sequenceOf(Node &node, ArrayRef<Expr> parts, Attribute open = {}) {
  auto op = UnrealizedConversionCastOp::create(
      node.builder, node.builder.getTupleType({}),
      SmallVector<Value>(parts.begin(), parts.end()));
  if (open)
    op->setAttr(kOpenAttr, open);
  return node(op.getResult(0));
}

static SmallVector<Expr> partsOf(Expr sequence) {
  return llvm::map_to_vector(
      sequence.getDefiningOp()->getOperands(),
      [&](Value part) { return nodeOf(sequence)(part); });
}

static Attribute openMark(Value sequence) {
  return sequence.getDefiningOp()->getAttr(kOpenAttr);
}

static Expr concatenate(Node &node, ArrayRef<Expr> parts, int64_t axis) {
  node.require(!parts.empty(), "the sequence is empty");
  // A kernel takes few arguments.
  constexpr size_t kMostOperands = 32;
  if (parts.size() > kMostOperands)
    return concatenate(node, parts.take_front(parts.size() / 2), axis)
        .concat(concatenate(node, parts.drop_front(parts.size() / 2), axis),
                axis);
  return node.create<ConcatOp>(
      parts[0].element(), SmallVector<Value>(parts.begin(), parts.end()), axis);
}

Expr onnx_import::openSequence(Node &node, size_t index) {
  return sequenceOf(node, {},
                    node.builder.getIndexAttr(static_cast<int64_t>(index)));
}

Expr onnx_import::addedTo(Expr sequence, size_t index) {
  Node &node = nodeOf(sequence);
  node.require(isSequence(sequence) &&
                   openMark(sequence) ==
                       node.builder.getIndexAttr(static_cast<int64_t>(index)) &&
                   !partsOf(sequence).empty(),
               "it is not unrolled, so each step must add to the end of each "
               "sequence that it carries");
  return concatenate(node, partsOf(sequence), 0);
}

Expr onnx_import::extendSequence(Expr sequence, Expr stacked) {
  SmallVector<Expr> parts = partsOf(sequence);
  parts.push_back(stacked);
  return sequenceOf(nodeOf(stacked), parts, openMark(sequence));
}

Expr onnx_import::moveFirstDim(Expr x, int64_t axis) {
  Dims order = llvm::to_vector(llvm::seq<int64_t>(1, x.rank()));
  order.insert(order.begin() + axis, 0);
  return x.transpose(order);
}

void onnx_import::eraseSequences(Operation *function) {
  function->walk([](UnrealizedConversionCastOp op) {
    if (isSequence(op.getResult(0)))
      op.erase();
  });
}

static Expr inputSequence(Node &node) {
  node.require(isSequence(node.optionalInput(0)), "input 0 must be a sequence");
  return node(node.inputs[0]);
}

/// All parts of input 0.
static SmallVector<Expr> inputParts(Node &node) {
  Expr sequence = inputSequence(node);
  node.require(!openMark(sequence), "a loop that is not unrolled can only add "
                                    "to the end of a sequence that it carries");
  return partsOf(sequence);
}

static bool isSingle(const Expr &part) { return part.size(0) == 1; }

/// The part that input `index` names, or else `fallback`. `spare` is 1 if the
/// end is a place too.
static int64_t placeAmong(Node &node, ArrayRef<Expr> parts, size_t index,
                          int64_t fallback, int64_t spare = 0) {
  Dims given = node.hasInput(index)
                   ? node.constantInts(node.input(index), "the position")
                   : Dims{fallback};
  int64_t length = std::ssize(parts);
  node.require(llvm::all_of(parts, isSingle),
               "the length of the sequence must be static");
  node.require(given.size() == 1 && given[0] >= -length &&
                   given[0] < length + spare,
               "the position is outside a sequence of " + Twine(length));
  return given[0] < 0 ? given[0] + length : given[0];
}

static Value convertInsert(Node &node) {
  Expr added = node.input(1).flatten(0, 0);
  if (!node.hasInput(2))
    return extendSequence(inputSequence(node), added);
  SmallVector<Expr> parts = inputParts(node);
  parts.insert(parts.begin() + placeAmong(node, parts, 2, 0, /*spare=*/1),
               added);
  return sequenceOf(node, parts);
}

static Value convertErase(Node &node) {
  SmallVector<Expr> parts = inputParts(node);
  parts.erase(parts.begin() + placeAmong(node, parts, 1, -1));
  return sequenceOf(node, parts);
}

static Value convertAt(Node &node) {
  SmallVector<Expr> parts = inputParts(node);
  if (node.isKnown(node.input(1)) && llvm::all_of(parts, isSingle))
    return parts[placeAmong(node, parts, 1, 0)].unflatten(0, {});
  return concatenate(node, parts, 0).gather(node.input(1).reshape({}), 0);
}

static Value convertLength(Node &node) {
  Size length = 0;
  for (Expr part : inputParts(node))
    length = length + part.size(0);
  return node.ints(length, {});
}

static Value convertConcatFrom(Node &node) {
  SmallVector<Expr> parts = inputParts(node);
  bool stacks = node.intAttr("new_axis", 0);
  int64_t axis = node.intAttr("axis", 0);
  for (Expr &part : parts) {
    axis = node.normalize(axis, part.rank() - !stacks);
    part = moveFirstDim(part, axis);
    if (!stacks)
      part = part.flatten(axis, axis + 2);
  }
  return concatenate(node, parts, axis);
}

static Value convertSplitTo(Node &node) {
  Expr x = node.input();
  int64_t axis = node.axisAttr(0);
  bool drops = node.intAttr("keepdims", 1) == 0 && !node.hasInput(1);
  Sizes sizes = node.hasInput(1) ? node.constantSizes(1) : Sizes{1};
  Size total = x.size(axis);
  if (!node.hasInput(1) || node.input(1).rank() == 0) {
    Size each = sizes[0];
    node.require(each.isStatic() && each.dim() > 0,
                 "the size of a part must be a positive constant");
    if (!total.isStatic() || total.dim() > kMostSteps) {
      node.require(each == 1,
                   "it splits a long or a dynamic dim only into parts of 1");
      Dims order = llvm::to_vector(llvm::seq(x.rank()));
      std::rotate(order.begin(), order.begin() + axis,
                  order.begin() + axis + 1);
      x = x.transpose(order);
      return sequenceOf(node, drops ? x : x.flatten(axis + 1, axis + 1));
    }
    sizes.assign(total.dim() / each.dim(), each);
    if (int64_t rest = total.dim() % each.dim())
      sizes.push_back(rest);
  }
  x = x.unflatten(axis, std::accumulate(sizes.begin(), sizes.end(), Size(0)));
  SmallVector<Expr> parts;
  Size offset = 0;
  for (const Size &size : sizes) {
    Expr part = x.slice(axis, std::exchange(offset, offset + size), size);
    parts.push_back((drops ? part.unflatten(axis, {}) : part).flatten(0, 0));
  }
  return sequenceOf(node, parts);
}

void onnx_import::addSequenceConverters(Converters &converters) {
  converters["SequenceEmpty"] = {[](Node &node) {
    // The tensors bring their own type.
    node.has("dtype");
    return sequenceOf(node, {});
  }};
  converters["SequenceConstruct"] = {[](Node &node) {
    SmallVector<Expr> parts;
    for (size_t index = 0; index < node.inputs.size(); ++index)
      parts.push_back(node.input(index).flatten(0, 0));
    return sequenceOf(node, parts);
  }};
  converters["SplitToSequence"] = {convertSplitTo,
                                   "a dynamic dim only into parts of 1"};
  auto add = [&](const char *name, Value (*convert)(Node &),
                 StringRef limits = "") {
    converters[name] = {convert, limits, /*takesSequences=*/true};
  };
  add("ConcatFromSequence", convertConcatFrom);
  add("SequenceAt", convertAt, "a constant position, or tensors of one shape");
  add("SequenceErase", convertErase, "a constant position");
  add("SequenceInsert", convertInsert, "a constant position, or none");
  add("SequenceLength", convertLength);
}
