#include "tbe/Dialect/IR/Size.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace tbe;
using llvm::ArrayRef;
using Atom = Size::Atom;
using Term = Size::Term;

/// Keeps a chain of products from growing without end.
static constexpr size_t kLongestSpelling = 1024;

struct Size::Formula {
  /// In a monomial order, the highest first.
  std::vector<Term> terms;
  std::string spelling;
};

static const std::string &spellingOf(const std::shared_ptr<const Atom> &atom) {
  return atom->spelling;
}

static bool precedes(const Term &a, const Term &b) {
  if (a.atoms.size() != b.atoms.size())
    return a.atoms.size() > b.atoms.size();
  return std::ranges::lexicographical_compare(a.atoms, b.atoms, {}, spellingOf,
                                              spellingOf);
}

static void appendTerm(std::string &text, const Term &term) {
  if (text.empty())
    text = term.factor < 0 ? "-" : "";
  else
    text += term.factor < 0 ? " - " : " + ";
  llvm::ListSeparator times("*");
  if (std::abs(term.factor) != 1 || term.atoms.empty())
    text +=
        llvm::StringRef(times).str() + std::to_string(std::abs(term.factor));
  for (const auto &atom : term.atoms)
    text += llvm::StringRef(times).str() + atom->spelling;
}

Size Size::sum(std::vector<Term> terms, int64_t constant) {
  llvm::sort(terms, precedes);
  Formula formula;
  for (Term &term : terms) {
    if (!term.atoms.empty() &&
        (formula.terms.empty() || precedes(formula.terms.back(), term))) {
      formula.terms.push_back(std::move(term));
      continue;
    }
    int64_t &total =
        term.atoms.empty() ? constant : formula.terms.back().factor;
    if (llvm::AddOverflow(total, term.factor, total))
      return unknown();
  }
  std::erase_if(formula.terms,
                [](const Term &term) { return term.factor == 0; });
  Size result(constant);
  if (formula.terms.empty() || !result.isKnown())
    return result;
  for (const Term &term : formula.terms) {
    if (term.factor == INT64_MIN)
      return unknown();
    appendTerm(formula.spelling, term);
  }
  if (constant != 0)
    appendTerm(formula.spelling, {constant});
  if (formula.spelling.size() > kLongestSpelling)
    return unknown();
  result.formula = std::make_shared<const Formula>(std::move(formula));
  return result;
}

Size Size::symbol(llvm::StringRef name, Interval range) {
  if (range.max == range.min)
    return range.min;
  return sum(
      {{1,
        {std::make_shared<const Atom>(Atom{Atom::Symbol, name.str(), range})}}},
      0);
}

Size Size::apply(Atom::Kind kind, const Size &a, const Size &b) {
  static constexpr const char *kNames[] = {"", "floordiv(", "min(", "max("};
  if (!a.isKnown() || !b.isKnown())
    return unknown();
  if (kind != Atom::FloorDiv && a.str() < b.str())
    return apply(kind, b, a);
  Atom atom{kind, kNames[kind] + a.str() + ", " + b.str() + ")", {}, {a, b}};
  Size result = sum({{1, {std::make_shared<const Atom>(std::move(atom))}}}, 0);
  Interval range = result.bounds();
  return range.max == range.min ? Size(range.min) : result;
}

ArrayRef<Term> Size::terms() const {
  return formula ? ArrayRef(formula->terms) : ArrayRef<Term>();
}

Size Size::without(const Term &term) const { return *this - sum({term}, 0); }

std::string Size::str() const {
  if (formula)
    return formula->spelling;
  return isKnown() ? std::to_string(constant) : "?";
}

/// The atom of a size that is one atom plus a number.
static const Atom *onlyAtom(const Size &size) {
  ArrayRef<Term> terms = size.terms();
  return terms.size() == 1 && terms[0].factor == 1 && terms[0].atoms.size() == 1
             ? terms[0].atoms[0].get()
             : nullptr;
}

const Atom *Size::asSymbol() const {
  const Atom *atom = onlyAtom(*this);
  return atom && atom->kind == Atom::Symbol && constant == 0 ? atom : nullptr;
}

bool Size::isMultipleOf(int64_t divisor) const {
  return isKnown() && constant % divisor == 0 &&
         llvm::all_of(terms(), [&](const Term &term) {
           return term.factor % divisor == 0;
         });
}

void Size::forEachSymbol(llvm::function_ref<void(const Atom &)> visit) const {
  for (const Term &term : terms())
    for (const auto &atom : term.atoms) {
      if (atom->kind == Atom::Symbol)
        visit(*atom);
      for (const Size &operand : atom->operands)
        operand.forEachSymbol(visit);
    }
}

Size Size::substitute(llvm::function_ref<Size(const Atom &)> valueOf) const {
  static constexpr Size (*kFunctions[])(const Size &, const Size &) = {
      nullptr, floorDiv, minOf, maxOf};
  Size total = constant;
  for (const Term &term : terms()) {
    Size value = term.factor;
    for (const auto &atom : term.atoms)
      value =
          value *
          (atom->kind == Atom::Symbol
               ? valueOf(*atom)
               : kFunctions[atom->kind](atom->operands[0].substitute(valueOf),
                                        atom->operands[1].substitute(valueOf)));
    total = total + value;
  }
  return total;
}

namespace {
/// The latest results of one function of two sizes. Layers repeat their dims,
/// so a model asks for the same few again and again.
class Recent {
public:
  Size get(const Size &a, const Size &b, auto compute) {
    if (Entry &entry = entryFor(a, b); isSame(entry.a, a) && isSame(entry.b, b))
      return entry.result;
    Size result = compute();
    entryFor(a, b) = {a, b, result};
    return result;
  }

private:
  /// It keeps the terms of its operands alive, so their address names them.
  struct Entry {
    Size a = Size::unknown(), b, result;
  };

  static bool isSame(const Size &a, const Size &b) {
    return a.terms().data() == b.terms().data() &&
           a.constantTerm() == b.constantTerm();
  }
  Entry &entryFor(const Size &a, const Size &b) {
    return entries[llvm::hash_combine(a.terms().data(), a.constantTerm(),
                                      b.terms().data(), b.constantTerm()) %
                   kEntries];
  }

  static constexpr size_t kEntries = 1024;
  std::vector<Entry> entries{kEntries};
};
} // namespace

namespace tbe {

bool operator==(const Size &a, const Size &b) {
  if (!a.formula || !b.formula || a.formula == b.formula)
    return a.constant == b.constant && a.formula == b.formula;
  auto sameAtom = [](const auto &x, const auto &y) {
    return x == y || (x->spelling == y->spelling && x->range == y->range &&
                      x->operands == y->operands);
  };
  return a.constant == b.constant &&
         llvm::equal(a.terms(), b.terms(), [&](const Term &x, const Term &y) {
           return x.factor == y.factor &&
                  llvm::equal(x.atoms, y.atoms, sameAtom);
         });
}

/// The terms of a known size, with the constant as the last.
static std::vector<Term> allTerms(const Size &size) {
  std::vector<Term> terms = size.terms();
  if (size.constantTerm() != 0)
    terms.push_back({size.constantTerm()});
  return terms;
}

Size operator+(const Size &a, const Size &b) {
  if (!a.isKnown() || !b.isKnown())
    return Size::unknown();
  if (int64_t sum = 0; !a.formula && !b.formula)
    return llvm::AddOverflow(a.constant, b.constant, sum) ? Size::unknown()
                                                          : sum;
  if (a == 0 || b == 0)
    return a == 0 ? b : a;
  thread_local Recent sums;
  return sums.get(a, b, [&] {
    std::vector<Term> terms = allTerms(a);
    llvm::append_range(terms, b.terms());
    return Size::sum(std::move(terms), b.constant);
  });
}

Size operator*(const Size &a, const Size &b) {
  if (!a.isKnown() || !b.isKnown())
    return Size::unknown();
  if (int64_t product = 0; !a.formula && !b.formula)
    return llvm::MulOverflow(a.constant, b.constant, product) ? Size::unknown()
                                                              : product;
  if (a == 1 || b == 1)
    return a == 1 ? b : a;
  thread_local Recent products;
  return products.get(a, b, [&] {
    std::vector<Term> terms;
    for (const Term &x : allTerms(a))
      for (const Term &y : allTerms(b)) {
        Term &term = terms.emplace_back();
        if (llvm::MulOverflow(x.factor, y.factor, term.factor))
          return Size::unknown();
        std::ranges::merge(x.atoms, y.atoms, std::back_inserter(term.atoms), {},
                           spellingOf, spellingOf);
      }
    return Size::sum(std::move(terms), 0);
  });
}

Size floorDiv(const Size &a, const Size &b) {
  if (!a.isKnown() || !b.isKnown() || b == 0)
    return Size::unknown();
  if (a.isStatic() && b.isStatic())
    return llvm::divideFloorSigned(a.constant, b.constant);
  if (!b.isStatic()) {
    // Long division, which counts only if nothing is left.
    const Term &lead = b.terms().front();
    Size quotient = 0, left = a;
    while (left.formula) {
      const Term &top = left.terms().front();
      if (top.factor % lead.factor != 0 ||
          !std::ranges::includes(top.atoms, lead.atoms, {}, spellingOf,
                                 spellingOf))
        break;
      Term part{top.factor / lead.factor};
      std::ranges::set_difference(top.atoms, lead.atoms,
                                  std::back_inserter(part.atoms), {},
                                  spellingOf, spellingOf);
      Size step = Size::sum({part}, 0);
      quotient = quotient + step;
      left = left - step * b;
    }
    return left == 0 ? quotient : Size::apply(Atom::FloorDiv, a, b);
  }
  int64_t divisor = b.constant, common = divisor;
  if (divisor < 0)
    return floorDiv(a * -1, -divisor);
  std::vector<Term> whole, rest;
  for (const Term &term : a.terms()) {
    common = std::gcd(common, term.factor);
    (term.factor % divisor == 0 ? whole : rest).push_back(term);
  }
  for (Term &term : whole)
    term.factor /= divisor;
  for (Term &term : rest)
    term.factor /= common;
  Size quotient =
      Size::sum(whole, llvm::divideFloorSigned(a.constant, divisor));
  if (rest.empty())
    return quotient;
  Size left = Size::sum(rest, llvm::mod(a.constant, divisor) / common);
  // Strides in a row make one division.
  if (const Atom *inner = onlyAtom(left);
      inner && inner->kind == Atom::FloorDiv && inner->operands[1].isStatic())
    return quotient +
           floorDiv(inner->operands[0] + inner->operands[1] * left.constant,
                    inner->operands[1] * (divisor / common));
  return quotient + Size::apply(Atom::FloorDiv, left, divisor / common);
}

/// Intervals forget that `n` and `floordiv(n, 7)` move together. So this puts
/// the operands of the outermost function in its place, `depth` times at most.
static bool isNeverNegative(const Size &size, int depth) {
  Interval range = size.bounds();
  if (range.min >= 0 || depth == 0 || range.max.value_or(0) < 0)
    return range.min >= 0;
  const Term *outer = nullptr;
  for (const Term &term : size.terms())
    if (term.atoms.size() == 1 && term.atoms[0]->kind != Atom::Symbol &&
        (!outer ||
         term.atoms[0]->spelling.size() > outer->atoms[0]->spelling.size()))
      outer = &term;
  if (!outer)
    return false;
  const Atom &atom = *outer->atoms[0];
  Size rest = size.without(*outer);
  int64_t factor = outer->factor;
  if (atom.kind == Atom::FloorDiv) {
    const Size &divisor = atom.operands[1];
    Size slack = divisor - 1;
    return divisor.isStatic() &&
           isNeverNegative(rest * divisor + slack +
                               (atom.operands[0] - (factor > 0 ? slack : 0)) *
                                   factor,
                           depth - 1);
  }
  auto holds = [&](const Size &operand) {
    return isNeverNegative(rest + operand * factor, depth - 1);
  };
  return (atom.kind == Atom::Min) == (factor > 0)
             ? llvm::all_of(atom.operands, holds)
             : llvm::any_of(atom.operands, holds);
}

/// Whether `a` is never above `b`.
static bool isAtMost(const Size &a, const Size &b) {
  if (isNeverNegative(b - a, /*depth=*/3))
    return true;
  const Atom *low = onlyAtom(a), *high = onlyAtom(b);
  return (low && low->kind == Atom::Min &&
          llvm::is_contained(low->operands, b - a.constantTerm())) ||
         (high && high->kind == Atom::Max &&
          llvm::is_contained(high->operands, a - b.constantTerm()));
}

Size minOf(const Size &a, const Size &b) {
  if (isAtMost(a, b))
    return a;
  return isAtMost(b, a) ? b : Size::apply(Atom::Min, a, b);
}

Size maxOf(const Size &a, const Size &b) {
  if (isAtMost(a, b))
    return b;
  return isAtMost(b, a) ? a : Size::apply(Atom::Max, a, b);
}

} // namespace tbe

Size tbe::product(ArrayRef<Size> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Size(1),
                         std::multiplies());
}

bool tbe::isStatic(ArrayRef<Size> sizes) {
  return llvm::all_of(sizes, [](const Size &size) { return size.isStatic(); });
}

std::string tbe::spell(ArrayRef<Size> sizes) {
  auto spellOne = [](const Size &size) {
    return size.terms().empty() ? size.str() : "(" + size.str() + ")";
  };
  return sizes.empty() ? "scalar"
                       : llvm::join(llvm::map_range(sizes, spellOne), "x");
}

bool Conditions::equal(const Size &a, const Size &b) {
  if (a == b || !a.isKnown() || !b.isKnown())
    return true;
  if ((a.isStatic() && b.isStatic()) || !(a - b).bounds().contains({0, 0}))
    return false;
  open.push_back({a, b, true});
  return true;
}

bool Conditions::equal(ArrayRef<Size> a, ArrayRef<Size> b) {
  return llvm::equal(a, b,
                     [&](const Size &x, const Size &y) { return equal(x, y); });
}

bool Conditions::atMost(const Size &a, const Size &b) {
  if (a.isStatic() && b.isStatic())
    return a.dim() <= b.dim();
  if (!a.isKnown() || !b.isKnown() || isAtMost(a, b))
    return true;
  open.push_back({a, b, false});
  return (b - a).bounds().max.value_or(0) >= 0;
}

bool Conditions::merge(Size &a, const Size &b) {
  if (a == b)
    return true;
  if (!equal(a, b))
    return false;
  auto complexity = [](const Size &size) {
    return std::tuple(!size.isKnown(), !size.isStatic(), size.str().size(),
                      size.str());
  };
  if (complexity(b) < complexity(a))
    a = b;
  return true;
}
