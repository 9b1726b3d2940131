// Operators on images, without the pads and grids that a back end may lack.

#include "Dialect/IR/Expr.h"

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

static bool isUnpadded(ArrayRef<int64_t> pads) {
  return pads == ArrayRef(tbe::detail::kNoPads);
}

Decomposition ConvTransposeOp::decompose(ExprBuilder &b) {
  if (isUnpadded(getPads()))
    return failure();
  Expr whole = b.create<ConvTransposeOp>(getType().getElementType(), getInput(),
                                         getFilter(), getBias(),
                                         getStridesAttr(), DenseI64ArrayAttr(),
                                         getDilationsAttr(), getGroupsAttr());
  Sizes sizes = sizesOf(getResult());
  return {{whole.slice(2, getPads()[0], sizes[2])
               .slice(3, getPads()[1], sizes[3])}};
}

Decomposition PoolOp::decompose(ExprBuilder &b) {
  ArrayRef<int64_t> pads = getPads();
  if (isUnpadded(pads))
    return failure();
  bool isMax = getKind() == PoolKind::Max;
  auto pool = [&](Expr x) {
    double fill = isMax ? x.lowest() : 0;
    return b.create<PoolOp>(
        x.element(), getKindAttr(),
        x.pad(2, pads[0], pads[2], fill).pad(3, pads[1], pads[3], fill),
        getWindowAttr(), getStridesAttr(), DenseI64ArrayAttr(), UnitAttr());
  };
  Expr x = b(getInput());
  if (isMax || getCountPads())
    return {{pool(x)}};
  return {{pool(x) / pool(x.like(1).expand({1, 1, x.size(2), x.size(3)}))}};
}

Decomposition ResizeOp::decompose(ExprBuilder &b) {
  Expr x = b(getInput());
  bool isNearest = getKind() == ResizeKind::Nearest;
  if (!isNearest && !isFloat(dataTypeOf(x)))
    return failure();
  for (int64_t axis : {2, 3}) {
    Size from = x.size(axis), to = getSizes()[axis - 2];
    // Pixel i lies at (i * step + start) / parts, exactly.
    auto [step, start, parts] =
        getGrid() == PixelGrid::Asymmetric ? std::tuple(from, Size(0), to)
        : getGrid() == PixelGrid::HalfPixel
            ? std::tuple(from * 2, from - to, to * 2)
            : std::tuple(from - 1, Size(0), maxOf(to - 1, 1));
    Expr places = b.range(0, to) * b.number(step) + b.number(start),
         whole = b.number(parts), last = b.number(from - 1);
    if (isNearest && getGrid() != PixelGrid::Asymmetric)
      places = places + b.number(floorDiv(parts, 2));
    places = places.apply(Maximum, places.like(0));
    auto pick = [&](Expr indices) {
      return x.gather(indices.apply(Minimum, last).apply(Abs), axis);
    };
    Expr below = places / whole, first = pick(below);
    if (isNearest) {
      x = first;
      continue;
    }
    Type wide = x.like(0).atLeastFloat32().element();
    Expr share = ((places - below * whole).cast(wide) / whole.cast(wide))
                     .cast(x.element());
    if (axis == 2)
      share = share.flatten(1, 1);
    x = first * (share.like(1) - share) + pick(below + 1) * share;
  }
  return {{x}};
}

Decomposition LrnOp::decompose(ExprBuilder &b) {
  Expr x = b(getInput()).atLeastFloat32();
  int64_t radius = std::min<int64_t>(
      getRadius(), x.size(1).bounds().max.value_or(INT64_MAX));
  Expr squares = (x * x).pad(1, radius, radius),
       sums = squares.slice(1, 0, x.size(1));
  for (int64_t first = 1; first <= 2 * radius; ++first)
    sums = sums + squares.slice(1, first, x.size(1));
  Expr base = sums * getAlpha().convertToDouble() + getBias().convertToDouble();
  return {{(x / base.apply(Pow, x.like(getBeta().convertToDouble())))
               .cast(getType().getElementType())}};
}
