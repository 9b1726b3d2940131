#include "HostSteps.h"

#include "Transforms/Constants.h"
#include "Transforms/EntryPoints/Segments.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

/// A tensor without elements, for the sake of its dims.
static Expr emptyTensor(Node &node, ArrayRef<Size> rest, Type element) {
  Sizes sizes = {0}, fixed = {0};
  for (const Size &size : rest) {
    sizes.push_back(size);
    fixed.push_back(size.isStatic() ? size : 1);
  }
  return node
      .constant(DenseElementsAttr::get(node.typeOf(fixed, element),
                                       ArrayRef<Attribute>()))
      .expand(sizes);
}

static Expr asLastDim(Node &node, const Size &size) {
  return emptyTensor(node, size, node.builder.getI8Type());
}

/// No precision mode may round the few floats that a size is computed from.
static void keepExact(Value value) {
  DenseSet<Operation *> seen;
  for (SmallVector<Value> pending = {value}; !pending.empty();) {
    auto op = pending.pop_back_val().getDefiningOp<KernelOpInterface>();
    if (!op || !isa<CastOp, ElementwiseOp, ReshapeOp, ConcatOp>(op) ||
        !hasStaticShapes(op) ||
        product(sizesOf(op->getResult(0))).dim() > kMostDimsRead ||
        !seen.insert(op).second)
      continue;
    if (isa<ElementwiseOp>(op) && isFloat(dataTypeOf(op->getResult(0))))
      setPrecision(op, Precision::Kept);
    llvm::append_range(pending, op->getOperands());
  }
}

/// What a `Min` or a `Clip` leaves of any number.
static std::optional<int64_t> clippedTo(Value numbers) {
  auto op = numbers.getDefiningOp<ElementwiseOp>();
  if (!op || (op.getKind() != Minimum && op.getKind() != Clip))
    return std::nullopt;
  for (Value limit : op->getOperands().take_back(op.getKind() == Clip ? 1 : 2))
    if (std::optional<Sizes> sizes = readSizes(limit);
        sizes && sizes->size() == 1)
      return sizes->front().bounds().max;
  return std::nullopt;
}

Sizes onnx_import::readDims(Expr numbers, const Size &most) {
  Node &node = nodeOf(numbers);
  Region *here = node.builder.getBlock()->getParent();
  for (Operation *user : numbers.getUsers())
    if (isa<ReadDimsOp>(user) && user->getParentRegion()->isAncestor(here))
      return Sizes(ArrayRef(sizesOf(user->getResult(0))).drop_front());
  int64_t bound =
      std::clamp<int64_t>(std::min(most.bounds().max.value_or(INT32_MAX),
                                   clippedTo(numbers).value_or(INT32_MAX)),
                          0, INT32_MAX);
  Sizes sizes = {0};
  for (int64_t left = product(numbers.sizes()).dim(); left > 0; --left)
    sizes.push_back(node.symbols.create(
        {0, bound == INT32_MAX ? std::nullopt : std::optional(bound)}));
  keepExact(numbers);
  ReadDimsOp::create(node.builder,
                     getTensorType(sizes, node.builder.getI8Type()), numbers,
                     bound);
  return Sizes(ArrayRef(sizes).drop_front());
}

Size onnx_import::readCount(Node &node, size_t index) {
  Sizes sizes = node.knownSizes(index);
  node.require(sizes.size() == 1,
               "input " + Twine(index) + " must be one number");
  if (sizes[0].isKnown())
    return sizes[0].dim() >= INT32_MAX ? Size::unknown() : maxOf(sizes[0], 0);
  Expr count = node.input(index).cast(node.builder.getI64Type());
  return readDims(count.apply(Clip, {count.like(0), count.like(INT32_MAX)}))[0];
}

/// Unknown unless `value`, which has one element, follows from dims.
static Size formulaOf(Value value, int depth) {
  if (std::optional<Sizes> sizes = readSizes(value))
    return sizes->front();
  Operation *op = value.getDefiningOp();
  if (depth == 0 || dataTypeOf(value) != DataType::Bool ||
      !isa_and_present<CastOp, ElementwiseOp, ReshapeOp>(op))
    return Size::unknown();
  Sizes x;
  for (Value operand : op->getOperands())
    x.push_back(formulaOf(operand, depth - 1));
  auto less = [](const Size &a, const Size &b) {
    return minOf(maxOf(b - a, 0), 1);
  };
  auto differ = [&](const Size &a, const Size &b) {
    return less(a, b) + less(b, a);
  };
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  if (!elementwise)
    return isa<CastOp>(op) ? differ(x[0], 0) : x[0];
  // clang-format off
  switch (elementwise.getKind()) {
  case Less:         return less(x[0], x[1]);
  case Greater:      return less(x[1], x[0]);
  case LessEqual:    return 1 - less(x[1], x[0]);
  case GreaterEqual: return 1 - less(x[0], x[1]);
  case Equal:        return 1 - differ(x[0], x[1]);
  case NotEqual:     return differ(x[0], x[1]);
  case Not:          return 1 - x[0];
  case And:          return minOf(x[0], x[1]);
  case Or:           return maxOf(x[0], x[1]);
  default:           return Size::unknown();
  }
  // clang-format on
}

Size onnx_import::truthOf(Expr condition) {
  Node &node = nodeOf(condition);
  node.require(dataTypeOf(condition) == DataType::Bool,
               "its condition must be a bool");
  if (product(condition.sizes()) != 1)
    condition = condition.reshape({});
  if (isConstant(condition))
    return node.constantInts(condition, "its condition")[0];
  Size formula = formulaOf(condition, /*depth=*/8);
  return formula.isKnown() ? formula : readDims(condition, 1)[0];
}

static Interval asDim(Interval range) {
  return {std::max<int64_t>(range.min, 0), range.max};
}

Expr onnx_import::nameLongDims(Expr x) {
  // The next operator may name it several times over.
  constexpr size_t kLongest = 200;
  Node &node = nodeOf(x);
  Sizes sizes = x.sizes();
  for (Size &size : sizes)
    if (!size.isStatic() && size.str().size() > kLongest)
      size = node.symbols.create(asDim(size.bounds()));
  if (sizes == x.sizes())
    return x;
  return node(UnrealizedConversionCastOp::create(
                  node.builder, getTensorType(sizes, x.element()), x)
                  .getResult(0));
}

static SmallVector<Value> asValues(ArrayRef<Expr> all) {
  return {all.begin(), all.end()};
}

static SmallVector<Expr> asExprs(Node &node, ValueRange all) {
  return llvm::map_to_vector(all, [&](Value value) { return node(value); });
}

static void requireAlike(Expr a, Expr b, const Twine &what) {
  nodeOf(a).require(a.element() == b.element() && a.rank() == b.rank(),
                    what +
                        " must agree in type and rank, but have the shapes " +
                        spell(a.sizes()) + " and " + spell(b.sizes()));
}

SmallVector<Expr>
onnx_import::branch(Node &node, const Size &holds, size_t numResults,
                    function_ref<SmallVector<Expr>(bool)> arm) {
  ImplicitLocOpBuilder &builder = node.builder;
  Expr condition = asLastDim(node, holds);
  auto op = IfOp::create(
      builder, SmallVector<Type>(numResults, condition.getType()), condition);
  size_t outer = node.symbols.serials.size();
  SmallVector<Expr> arms[2];
  for (auto [region, results] : llvm::zip_equal(op.getRegions(), arms)) {
    OpBuilder::InsertionGuard guard(builder);
    builder.createBlock(region);
    results = arm(region == &op.getThenArm());
    node.require(results.size() == numResults,
                 "each arm must give each output");
    NextOp::create(builder, asValues(results));
  }
  for (auto [result, a, b] :
       llvm::zip_equal(op.getResults(), arms[0], arms[1])) {
    requireAlike(a, b, "its condition is not constant, so its arms");
    Sizes sizes = a.sizes();
    for (auto [size, other] : llvm::zip_equal(sizes, b.sizes())) {
      if (size == other && node.symbols.predates(size, outer))
        continue;
      Interval x = size.bounds(), y = other.bounds();
      size = node.symbols.create(
          asDim({std::min(x.min, y.min),
                 x.max && y.max ? std::max(x.max, y.max) : std::nullopt}));
    }
    result.setType(getTensorType(sizes, a.element()));
  }
  return asExprs(node, op.getResults());
}

namespace {
/// Builds a loop, whose block waits in `draft` until its types are known.
struct LoopBuilder {
  /// Fails if a carried dim changes, which is a symbol from then on.
  bool buildBody(LoopBody body);
  /// Makes each row that is a batch of images that many rows, which can stay
  /// blocked. Gives the length of each such batch.
  SmallVector<std::optional<Size>> collectAsImages(bool isCounted);
  Type collectedType(Expr rows, bool runsAll);

  Node &node;
  Size count;
  SmallVector<Expr> inits;
  SmallVector<Sizes> shapes;
  size_t outer;
  IfOp draft;
  LoopStep last;
};
} // namespace

bool LoopBuilder::buildBody(LoopBody body) {
  ImplicitLocOpBuilder &builder = node.builder;
  OpBuilder::InsertionGuard guard(builder);
  draft.getThenArm().dropAllReferences();
  draft.getThenArm().getBlocks().clear();
  Block *block = builder.createBlock(&draft.getThenArm());
  std::optional<int64_t> most = count.bounds().max;
  Size step = node.symbols.create(
      {0, most ? std::optional(std::max<int64_t>(*most - 1, 0)) : most});
  block->addArgument(getTensorType({0, step}, builder.getI8Type()),
                     builder.getLoc());
  for (auto [init, sizes] : llvm::zip_equal(inits, shapes))
    block->addArgument(getTensorType(sizes, init.element()), builder.getLoc());
  last = body(step, asExprs(node, block->getArguments().drop_front()));
  bool isStable = true;
  for (auto [init, sizes, next] :
       llvm::zip_equal(inits, shapes, last.carried)) {
    requireAlike(init, next, "a carried value and its next");
    for (auto [size, after] : llvm::zip_equal(sizes, next.sizes()))
      if (size != after && node.symbols.predates(size, outer)) {
        size = node.symbols.create({0, std::nullopt});
        isStable = false;
      }
  }
  return isStable;
}

SmallVector<std::optional<Size>> LoopBuilder::collectAsImages(bool isCounted) {
  OpBuilder::InsertionGuard guard(node.builder);
  node.builder.setInsertionPointToEnd(&draft.getThenArm().front());
  SmallVector<std::optional<Size>> batches(last.rows.size());
  for (auto [rows, batch] : llvm::zip_equal(last.rows, batches))
    // Empty batches would not tell how many steps there were.
    if (rows.rank() == 5 && rows.size(0) == 1 &&
        node.symbols.predates(rows.size(1), outer) &&
        (isCounted || rows.size(1).bounds().min > 0)) {
      batch = rows.size(1);
      rows = node(rows).flatten(0, 2);
    }
  return batches;
}

Type LoopBuilder::collectedType(Expr rows, bool runsAll) {
  Sizes sizes = rows.sizes();
  Size total = count * sizes[0];
  sizes[0] = runsAll && total.isKnown() && node.symbols.predates(total, outer)
                 ? total
                 : node.symbols.create({0, total.bounds().max});
  for (Size &size : llvm::drop_begin(sizes))
    if (!node.symbols.predates(size, outer))
      size = node.symbols.create({0, size.bounds().max});
  return getTensorType(sizes, rows.element());
}

SmallVector<Expr> onnx_import::repeat(Node &node, const Size &count,
                                      const Size &goesOn, ArrayRef<Expr> inits,
                                      LoopBody body) {
  ImplicitLocOpBuilder &builder = node.builder;
  Expr most = asLastDim(node, count.isKnown() ? count : kLoopLimit + 1),
       first = asLastDim(node, goesOn);
  LoopBuilder loop{node,
                   count,
                   SmallVector<Expr>(inits),
                   llvm::map_to_vector(inits, std::mem_fn(&Expr::sizes)),
                   node.symbols.serials.size(),
                   IfOp::create(builder, TypeRange(), first)};
  while (!loop.buildBody(body))
    continue;

  SmallVector<Type> types;
  for (auto [init, sizes] : llvm::zip_equal(inits, loop.shapes)) {
    for (Size &size : sizes)
      if (!node.symbols.predates(size, loop.outer))
        size = node.symbols.create({0, std::nullopt});
    types.push_back(getTensorType(sizes, init.element()));
  }
  bool runsAll = goesOn == 1 && loop.last.goesOn == 1;
  Size steps = runsAll ? count : Size::unknown();
  auto batches = loop.collectAsImages(steps.isKnown());
  for (Expr rows : loop.last.rows) {
    Sizes rest(ArrayRef(rows.sizes()).drop_front());
    for (Size &size : rest)
      size = node.symbols.predates(size, loop.outer) ? size : 0;
    loop.inits.push_back(emptyTensor(node, rest, rows.element()));
    types.push_back(loop.collectedType(rows, runsAll));
  }
  auto op = LoopOp::create(builder, types, most, first, asValues(loop.inits),
                           kLoopLimit);
  op.getStep().takeBody(loop.draft.getThenArm());
  loop.draft.erase();

  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(op.getBody());
  SmallVector<Value> next = {asLastDim(node, loop.last.goesOn)};
  llvm::append_range(next, loop.last.carried);
  for (auto [rows, none] : llvm::zip_equal(
           loop.last.rows, llvm::drop_begin(loop.inits, inits.size())))
    next.push_back(AppendOp::create(
        builder, none.getType(),
        op.getBody()->addArgument(none.getType(), builder.getLoc()), rows));
  NextOp::create(builder, next);
  builder.setInsertionPointAfter(op);
  SmallVector<Expr> results = asExprs(node, op.getResults());
  for (auto [all, batch] :
       llvm::zip_equal(llvm::drop_begin(results, inits.size()), batches))
    if (batch)
      all = all.unflatten(0, {steps, *batch});
  return results;
}
