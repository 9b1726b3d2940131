#include "Domain.h"

#include <bit>

using namespace llvm;
using namespace tbe;
using namespace tbe::ascendc;

static constexpr char kNoLoops[] =
    "no few nests of loops follow its reshapes, slices and layouts";

static int64_t typical(const Size &size) {
  return size.bounds(Size::Assume::Typical).max.value_or(INT32_MAX);
}

static bool isAtMost(const Size &a, const Size &b) {
  return (b - a).bounds().min >= 0;
}

static std::optional<Size> divideExactly(const Size &a, const Size &b) {
  Size quotient = floorDiv(a, b);
  return quotient.isKnown() && quotient * b == a ? std::optional(quotient)
                                                 : std::nullopt;
}

int64_t Loop::typicalExtent() const {
  return std::max<int64_t>(1, std::min(most, typical(extent)));
}

Linear Linear::of(LoopId loop) {
  Linear result;
  result.terms.push_back({loop, 1});
  return result;
}

Size Linear::factorOf(LoopId loop) const {
  const Term *term = std::ranges::find(terms, loop, &Term::loop);
  return term == terms.end() ? 0 : term->factor;
}

Linear Linear::substitute(LoopId loop, const Linear &value) const {
  Linear rest = *this;
  erase_if(rest.terms, [&](const Term &term) { return term.loop == loop; });
  return rest + value * factorOf(loop);
}

void Linear::addToKey(SmallVectorImpl<char> &key) const {
  auto addNumber = [&](auto number) {
    append_range(key, std::bit_cast<std::array<char, sizeof number>>(number));
  };
  auto addSize = [&](const Size &size) {
    addNumber(size.dim());
    if (!size.isStatic())
      append_range(key, size.str() + ";");
  };
  addNumber(static_cast<LoopId>(terms.size()));
  addSize(offset);
  for (const Term &term : terms) {
    addNumber(term.loop);
    addSize(term.factor);
  }
}

void Linear::add(LoopId loop, const Size &factor) {
  Term *place = std::ranges::lower_bound(terms, loop, {}, &Term::loop);
  if (place != terms.end() && place->loop == loop)
    place->factor = place->factor + factor;
  else
    terms.insert(place, {loop, factor});
}

void Linear::add(const Linear &other, const Size &factor) {
  offset = offset + other.offset * factor;
  if (factor != 0)
    for (const Term &term : other.terms)
      add(term.loop, term.factor * factor);
}

Linear ascendc::operator+(const Linear &a, const Linear &b) {
  Linear sum = a;
  sum.add(b, 1);
  return sum;
}

Linear ascendc::operator*(const Linear &a, const Size &factor) {
  Linear product;
  product.add(a, factor);
  return product;
}

LoopId Domain::addLoop(const Size &extent, int64_t most) {
  loops.push_back({extent, std::min(most, extent.bounds().max.value_or(most))});
  return loops.size() - 1;
}

Piece Domain::span(Index index, ArrayRef<Size> sizes, ArrayRef<int64_t> axes) {
  Piece piece{{}, std::move(index)};
  for (int64_t axis : axes)
    piece.index[axis] =
        sizes[axis] == 1
            ? Linear()
            : Linear::of(piece.loops.emplace_back(addLoop(sizes[axis])));
  return piece;
}

Piece Domain::replace(const Piece &piece, LoopId loop, const Size &start,
                      ArrayRef<Size> extents, int64_t most) {
  Piece result = piece;
  auto *place = result.loops.erase(find(result.loops, loop));
  Linear value;
  for (const Size &extent : extents) {
    value = value * extent;
    if (extent == 1)
      continue;
    place = result.loops.insert(place, addLoop(extent, most));
    value = value + Linear::of(*place++);
  }
  for (Linear &dim : result.index)
    dim = dim.substitute(loop, value + start);
  return result;
}

void Domain::forEachPiece(Piece whole,
                          function_ref<void(const Piece &)> visit) {
  constexpr int64_t kMostSplits = 96;
  SmallVector<Piece, 2> pending = {std::move(whole)};
  while (!pending.empty() && !isStuck()) {
    Piece piece = pending.pop_back_val();
    visit(piece);
    if (!split || !is_contained(piece.loops, split->loop))
      continue;
    auto [id, at, nests, mostAfter] = *std::exchange(split, std::nullopt);
    Loop loop = loops[id];
    if (++splits > kMostSplits)
      return refuse(kNoLoops);
    if (nests) {
      pending.push_back(
          replace(piece, id, 0, {floorDiv(loop.extent, at), at}, loop.most));
      continue;
    }
    pending.push_back(replace(piece, id, at, loop.extent - at,
                              std::min(loop.most, mostAfter)));
    pending.push_back(replace(piece, id, 0, at, loop.most));
  }
}

Size Domain::endOf(const Linear &x) const {
  Size end = x.offset + 1;
  for (const Linear::Term &term : x.terms)
    end = end + term.factor * (loops[term.loop].extent - 1);
  return end;
}

bool Domain::fits(const Linear &x, const Size &bound) const {
  Size end = x.offset + 1;
  for (const Linear::Term &term : x.terms)
    end = end + term.factor * (loops[term.loop].most - 1);
  return isAtMost(end, bound) || isAtMost(endOf(x), bound);
}

void Domain::cut(LoopId loop, const Size &at, int64_t mostAfter) {
  const Size &extent = loops[loop].extent;
  if (at == 0 || at == extent || !isAtMost(0, at) ||
      (mostAfter == INT64_MAX && !isAtMost(at, extent)))
    return refuse(kNoLoops);
  split = {loop, at, /*nests=*/false, mostAfter};
}

static const Linear::Term &slowestTerm(const Linear &x) {
  return *std::ranges::max_element(x.terms, {}, [](const Linear::Term &term) {
    return typical(term.factor);
  });
}

/// Asks for the split that brings `rest` nearer to staying below `divisor`.
void Domain::align(const Linear &rest, const Size &divisor) {
  if (rest.terms.empty())
    return refuse(kNoLoops);
  auto [loop, factor] = slowestTerm(rest);
  Size extent = loops[loop].extent;
  std::optional<Size> period = divideExactly(divisor, factor);
  if (!period)
    return cut(loop, 1);
  if (Size passed = floorDiv(rest.offset, factor); passed != 0)
    return cut(loop, *period - passed == extent ? 1 : *period - passed);
  if (extent != *period && divideExactly(extent, *period)) {
    split = {loop, *period, /*nests=*/true};
    return;
  }
  if (!period->isStatic() || extent == *period)
    return cut(loop, 1);
  cut(loop, floorDiv(extent, *period) * *period, period->dim() - 1);
}

std::pair<Linear, Linear> Domain::divide(const Linear &x, const Size &divisor) {
  Linear quotient(divisor.isStatic()
                      ? floorDiv(x.offset, divisor)
                      : divideExactly(x.offset, divisor).value_or(0));
  Linear rest(x.offset - quotient.offset * divisor);
  for (const Linear::Term &term : x.terms)
    if (std::optional<Size> factor = divideExactly(term.factor, divisor))
      quotient.terms.push_back({term.loop, *factor});
    else
      rest.terms.push_back(term);
  if (!isStuck() && !fits(rest, divisor))
    align(rest, divisor);
  return {quotient, rest};
}

bool Domain::isBelow(const Linear &x, const Size &bound) {
  if (isStuck() || fits(x, bound))
    return true;
  if (isAtMost(bound, x.offset))
    return false;
  if (x.terms.empty()) {
    refuse(kNoLoops);
    return true;
  }
  auto [loop, factor] = slowestTerm(x);
  Size at = floorDiv(bound - x.offset, factor);
  cut(loop, at == 0 ? 1 : at);
  return true;
}

void Domain::refuse(const Twine &reason) {
  if (!isStuck())
    refusal = reason.str();
}
