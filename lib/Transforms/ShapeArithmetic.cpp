// Folds arithmetic on dims into their formulas, so that it launches no kernel.

#include "Analysis/Concurrency.h"
#include "Constants.h"
#include "tbe/Layout/Cast.h"

#include <numeric>

using namespace mlir;
using namespace tbe;

/// More than any list of dims or pads has.
static constexpr int64_t kMostSizes = 64;

static bool isShort(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.hasStaticShape() && !type.getEncoding() &&
         type.getNumElements() <= kMostSizes;
}

/// Whether every dim that a device can hold fits `type`.
static bool holdsDims(Type type) {
  return type.isSignlessIntOrFloat() && type.getIntOrFloatBitWidth() >= 32;
}

std::optional<Sizes> tbe::readSizes(Value value) {
  if (!isShort(value))
    return std::nullopt;
  auto cast = value.getDefiningOp<CastOp>();
  if (auto shape =
          (cast && holdsDims(cast.getType().getElementType()) ? cast.getInput()
                                                              : value)
              .getDefiningOp<ShapeOp>())
    return Sizes(shape.getValues());
  auto constant = value.getDefiningOp<ConstantOp>();
  auto dense = dyn_cast_or_null<DenseElementsAttr>(
      constant ? constant.getValue() : nullptr);
  if (!dense ||
      (isa<DenseFPElementsAttr>(dense) &&
       !llvm::all_of(dense.getValues<APFloat>(), [](const APFloat &x) {
         return x.isInteger() && ilogb(x) < 53;
       })))
    return std::nullopt;
  Dims numbers(dense.size());
  castElements(dataTypeOf(value), toBytes(dense).data(), DataType::Int64,
               numbers.data(), dense.size());
  // Exporters write the least integer for "from the start".
  llvm::replace(numbers, INT64_MIN, -INT64_MAX);
  return Sizes(ArrayRef(numbers));
}

Value tbe::createSizes(OpBuilder &builder, Location loc, ArrayRef<Size> values,
                       RankedTensorType type) {
  if (!isStatic(values))
    return createCast(builder, loc,
                      ShapeOp::create(builder, loc,
                                      type.clone(builder.getI64Type()), values,
                                      KernelAttr()),
                      type.getElementType());
  DataType dtype = toDataType(type.getElementType()).value_or(DataType::Int64);
  Dims numbers =
      llvm::map_to_vector(values, [](const Size &size) { return size.dim(); });
  std::vector<std::byte> bytes(numbers.size() * byteWidth(dtype));
  castElements(DataType::Int64, numbers.data(), dtype, bytes.data(),
               std::ssize(numbers));
  return ConstantOp::create(builder, loc, toElements(type, bytes));
}

/// 1 or 0 if the ranges settle whether `a` is below `b`.
static Size isLess(const Size &a, const Size &b) {
  Interval gap = (b - a).bounds();
  if (gap.min > 0)
    return 1;
  return gap.max.value_or(1) <= 0 ? 0 : Size::unknown();
}

static Size divide(const Size &a, const Size &b, bool isInteger) {
  if (b.bounds().min < 0 || b == 0)
    return Size::unknown();
  if (isInteger)
    return floorDiv(maxOf(a, 0), b) - floorDiv(maxOf(0 - a, 0), b);
  return floorDiv(a, b) * b == a ? floorDiv(a, b) : Size::unknown();
}

static Size combine(ElementwiseKind kind, ArrayRef<Size> x, bool isInteger) {
  using enum ElementwiseKind;
  auto differ = [&] {
    return isLess(x[0], x[1]) == 1 || isLess(x[1], x[0]) == 1 ? 1
           : x[0] == x[1]                                     ? 0
                                                              : Size::unknown();
  };
  // clang-format off
  switch (kind) {
  case Floor: case Ceil: case Round: return x[0];
  case Neg:          return 0 - x[0];
  case Abs:          return maxOf(x[0], 0 - x[0]);
  case Add:          return x[0] + x[1];
  case Sub:          return x[0] - x[1];
  case Mul:          return x[0] * x[1];
  case Div:          return divide(x[0], x[1], isInteger);
  case Mod:          return x[0] - divide(x[0], x[1], true) * x[1];
  case FloorMod:     return x[1].bounds().min < 0 ? Size::unknown() : x[0] - floorDiv(x[0], x[1]) * x[1];
  case Maximum:      return maxOf(x[0], x[1]);
  case Minimum:      return minOf(x[0], x[1]);
  case Clip:         return maxOf(minOf(x[0], x[2]), x[1]);
  case Less:         return isLess(x[0], x[1]);
  case Greater:      return isLess(x[1], x[0]);
  case LessEqual:    return 1 - isLess(x[1], x[0]);
  case GreaterEqual: return 1 - isLess(x[0], x[1]);
  case Equal:        return 1 - differ();
  case NotEqual:     return differ();
  case Select:       return x[0] == 0 ? x[2] : x[1];
  default:           return Size::unknown();
  }
  // clang-format on
}

/// Runs an operator that only moves its first `count` operands on the numbers
/// of their elements.
static std::optional<Sizes> move(Operation *op, ArrayRef<Sizes> operands,
                                 size_t count) {
  Block scratch;
  OpBuilder builder(op->getContext());
  builder.setInsertionPointToEnd(&scratch);
  auto numbered = [&](Value value) {
    return RankedTensorType::get(dimsOf(value), builder.getI64Type());
  };
  Sizes all;
  SmallVector<Value> numbers(op->getOperands());
  for (auto [value, sizes] : llvm::zip(numbers, operands.take_front(count))) {
    value =
        createSizes(builder, op->getLoc(),
                    llvm::to_vector_of<Size>(llvm::seq<int64_t>(
                        std::ssize(all), std::ssize(all) + std::ssize(sizes))),
                    numbered(value));
    all.append(sizes);
  }
  Operation *copy = builder.clone(*op);
  copy->setOperands(numbers);
  copy->getResult(0).setType(numbered(op->getResult(0)));
  // The operator that stays reports the same error when it runs.
  Silence quiet(op->getContext());
  DenseElementsAttr picks = evaluateIfSmall(copy).value_or(nullptr);
  if (!picks)
    return std::nullopt;
  return llvm::map_to_vector<4>(picks.getValues<int64_t>(),
                                [&](int64_t pick) { return all[pick]; });
}

static std::optional<Sizes> compute(Operation *op, ArrayRef<Sizes> operands) {
  Value result = op->getResult(0);
  auto count = static_cast<size_t>(ShapedType::getNumElements(dimsOf(result)));
  if (size_t moved = cast<KernelOpInterface>(op).getMovedOperands().size())
    return move(op, operands, moved);
  if (isa<CastOp>(op) && holdsDims(getElementTypeOrSelf(result)) &&
      !readSizes(result))
    return operands[0];
  if (auto reduce = dyn_cast<ReduceOp>(op); reduce && count == 1) {
    if (reduce.getKind() == ReduceKind::Prod)
      return Sizes{product(operands[0])};
    if (reduce.getKind() == ReduceKind::Sum)
      return Sizes{
          std::accumulate(operands[0].begin(), operands[0].end(), Size(0))};
    if (reduce.getKind() == ReduceKind::Min ||
        reduce.getKind() == ReduceKind::Max)
      return Sizes{std::accumulate(
          operands[0].begin(), operands[0].end(), operands[0][0],
          reduce.getKind() == ReduceKind::Min ? minOf : maxOf)};
  }
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  if (!elementwise || llvm::any_of(operands, [&](const Sizes &x) {
        return x.size() != 1 && x.size() != count;
      }))
    return std::nullopt;
  Sizes values;
  for (size_t i = 0; i < count; ++i)
    values.push_back(
        combine(elementwise.getKind(),
                llvm::map_to_vector(
                    operands, [&](const Sizes &x) { return x[i % x.size()]; }),
                !isFloat(dataTypeOf(result))));
  return values;
}

/// Exporters round a dim that they have divided, or scaled, as a float.
static std::optional<Sizes> roundQuotient(Operation *op) {
  using enum ElementwiseKind;
  auto rounding = dyn_cast<ElementwiseOp>(op);
  bool up = rounding && rounding.getKind() == Ceil,
       down = rounding && rounding.getKind() == Floor;
  if (!up && !down &&
      (!isa<CastOp>(op) ||
       kindOf(dataTypeOf(op->getResult(0))) != DataTypeKind::Signed))
    return std::nullopt;
  auto scaling = op->getOperand(0).getDefiningOp<ElementwiseOp>();
  if (!scaling || (scaling.getKind() != Div && scaling.getKind() != Mul))
    return std::nullopt;
  // A multiple of 1/64 is exact as a float.
  constexpr int64_t kSteps = 64;
  double steps = getSplatFloat(scaling.getOperand(1)).value_or(0) * kSteps;
  std::optional<Sizes> sizes = readSizes(scaling.getOperand(0));
  if (!sizes || isStatic(*sizes) ||
      dimsOf(scaling) != dimsOf(scaling.getOperand(0)) || steps < 1 ||
      steps > INT32_MAX || std::floor(steps) != steps)
    return std::nullopt;
  int64_t times = static_cast<int64_t>(steps), by = kSteps;
  if (scaling.getKind() == Div)
    std::swap(times, by);
  for (Size &size : *sizes)
    size = up     ? ceilDiv(size * times, by)
           : down ? floorDiv(size * times, by)
                  : divide(size * times, by, true);
  return sizes;
}

static std::optional<Sizes> computeFromShapes(Operation *op) {
  SmallVector<Sizes, 3> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Sizes> sizes = readSizes(operand);
    if (!sizes)
      return roundQuotient(op);
    operands.push_back(*std::move(sizes));
  }
  if (llvm::all_of(operands,
                   [](const Sizes &sizes) { return isStatic(sizes); }))
    return std::nullopt;
  return compute(op, operands);
}

Value tbe::foldShapeArithmetic(Operation *op) {
  auto kernel = dyn_cast<KernelOpInterface>(op);
  if (!kernel || op->getNumResults() != 1 || !isShort(op->getResult(0)) ||
      !isUndecided(kernel))
    return {};
  std::optional<Sizes> values = computeFromShapes(op);
  if (!values || llvm::is_contained(*values, Size::unknown()))
    return {};
  OpBuilder builder(op);
  return createSizes(builder, op->getLoc(), *values,
                     cast<RankedTensorType>(op->getResult(0).getType()));
}
