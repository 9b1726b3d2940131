#include "Broadcasting.h"

#include "Dialect/IR/Memo.h"

#include <deque>
#include <map>

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

/// A range for each symbol.
using Box = std::map<std::string, Interval>;

static Box boxOf(const Size &size) {
  Box box;
  size.forEachSymbol(
      [&](const Size::Atom &symbol) { box[symbol.spelling] = symbol.range; });
  return box;
}

static Interval boundsIn(const Size &size, const Box &box) {
  return size
      .substitute([&](const Size::Atom &symbol) {
        return Size::symbol(symbol.spelling, box.at(symbol.spelling));
      })
      .bounds();
}

/// Whether some run makes `size` 1, and `other` not. Bounds alone would say so
/// of `n` and `min(n, 512)`, so this halves the ranges until it has an example.
static bool mayStretch(const Size &size, const Size &other) {
  constexpr Interval kOne{1, 1};
  if (size == other || other == 1 || !size.isKnown() || !other.isKnown() ||
      !size.bounds().contains(kOne))
    return false;
  Box own = boxOf(size), others = boxOf(other), all = own, shared = others;
  all.merge(shared);
  constexpr int kMostBoxes = 256;
  std::deque<Box> boxes = {all};
  for (int tried = 0; tried < kMostBoxes && !boxes.empty(); ++tried) {
    Box box = std::move(boxes.front());
    boxes.pop_front();
    Interval ours = boundsIn(size, box), theirs = boundsIn(other, box);
    // Related dims are 1 and 0 where one runs out, which no model means to use.
    if (!ours.contains(kOne) || theirs == kOne ||
        (!shared.empty() && theirs.max.value_or(2) < 2))
      continue;
    if (ours == kOne && !theirs.contains(kOne))
      return true;
    // Of the symbols that leave it open, the one with the smallest values.
    Interval *next = nullptr;
    for (const auto &[name, whole] : ours == kOne ? others : own)
      if (Interval &range = box.at(name);
          range.max != range.min && range.min >= 0 && range.min <= INT32_MAX &&
          (!next || range.min < next->min))
        next = &range;
    if (!next)
      continue;
    auto [least, most] = *next;
    int64_t middle =
        least + std::min(least, (most.value_or(INT64_MAX) - least) / 2);
    for (Interval half :
         {Interval{least, middle}, Interval{middle + 1, most}}) {
      *next = half;
      boxes.push_back(box);
    }
  }
  return !boxes.empty() && shared.empty();
}

/// The same, which every layer of a model asks again.
static bool mayStretch(const Size &size, const Size &other,
                       MLIRContext *context) {
  return size != other && size.isKnown() && other.isKnown() &&
         remember(Memo::of(context).stretches,
                  SizesAttr::get(context, Sizes{size, other}),
                  [&] { return mayStretch(size, other); });
}

/// The length of `sizes` together, of which those in `stretched` may be 1.
static Size broadcastOf(ArrayRef<Size> sizes, ArrayRef<bool> stretched) {
  Size most = sizes[0], least = sizes[0];
  for (auto [size, stretches] : llvm::zip_equal(sizes, stretched)) {
    if (!stretches)
      return size;
    most = maxOf(most, size);
    least = minOf(least, size);
  }
  return most * minOf(least, 1);
}

std::optional<Size> onnx_import::broadcastAtRunTime(const Size &a,
                                                    const Size &b) {
  std::array stretched = {mayStretch(a, b), mayStretch(b, a)};
  if (a == 1 || b == 1 || (!stretched[0] && !stretched[1]))
    return std::nullopt;
  return broadcastOf({a, b}, stretched);
}

/// Whether `x` has the scores of attention over a cache. Its values are as many
/// as its keys, so a longer mask would fail at the next product anyway.
static bool scoresCache(Value x) {
  while (auto scaled = x.getDefiningOp<ElementwiseOp>()) {
    auto operands = scaled->getOperands();
    auto same = llvm::find_if(operands, [&](Value operand) {
      return operand.getType() == x.getType();
    });
    if (same == operands.end())
      return false;
    x = *same;
  }
  auto product = x.getDefiningOp<MatMulOp>();
  return product && dimsOf(x).size() > 2 && !sizesOf(x).back().asSymbol() &&
         !isConstant(product.getRhs());
}

void onnx_import::stretchToMeet(MutableArrayRef<Expr> operands,
                                int64_t spared) {
  int64_t rank = 0;
  for (Expr operand : operands)
    rank = std::max(rank, operand.rank());
  SmallVector<Sizes> shapes =
      llvm::map_to_vector(operands, std::mem_fn(&Expr::sizes));
  for (int64_t back = spared + 1; back <= rank; ++back) {
    SmallVector<size_t> meeting;
    Sizes sizes;
    for (auto [index, x] : llvm::enumerate(operands))
      if (x.rank() >= back && x.size(-back) != 1) {
        meeting.push_back(index);
        sizes.push_back(x.size(-back));
      }
    SmallVector<bool> stretched;
    for (auto [index, size] : llvm::zip_equal(meeting, sizes))
      stretched.push_back(llvm::any_of(sizes,
                                       [&](const Size &other) {
                                         return mayStretch(
                                             size, other,
                                             Value(operands[0]).getContext());
                                       }) &&
                          (back != 1 || !scoresCache(operands[index])));
    for (auto [index, stretches] : llvm::zip_equal(meeting, stretched))
      if (stretches)
        shapes[index].end()[-back] = broadcastOf(sizes, stretched);
  }
  for (auto [x, shape] : llvm::zip_equal(operands, shapes))
    x = x.expand(shape);
}

Expr onnx_import::applyBroadcasting(ElementwiseKind kind,
                                    SmallVector<Expr> operands) {
  stretchToMeet(operands);
  return operands[0].apply(
      kind, SmallVector<Value>(operands.begin() + 1, operands.end()));
}
