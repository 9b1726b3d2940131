// Dims that are known only at run time, as formulas. See docs/shapes.md.

#ifndef TBE_DIALECT_IR_SIZE_H
#define TBE_DIALECT_IR_SIZE_H

#include "tbe/Layout/Shape.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <memory>

namespace tbe {

/// An integer polynomial in a model's symbols, such as `batch * (past + 1)`.
/// It is kept in a normal form, so `==` finds dims that are always equal.
class Size {
public:
  /// What a polynomial cannot express: a symbol, or a function of two sizes.
  struct Atom {
    enum Kind : uint8_t { Symbol, FloorDiv, Min, Max };

    Kind kind;
    std::string spelling;
    /// Only for a symbol.
    Interval range;
    std::vector<Size> operands;
  };

  struct Term {
    int64_t factor;
    std::vector<std::shared_ptr<const Atom>> atoms;
  };

  /// What to take for granted about the symbols when bounding a size.
  enum class Assume : uint8_t {
    Nothing,
    /// None is 0.
    NotEmpty,
    /// An unbounded one is at most `kTypical`.
    Typical,
  };
  static constexpr int64_t kTypical = 128;

  /// MLIR's dynamic dim gives an unknown size, of which every function is
  /// unknown too. So is one that overflows, or whose formula grows too long.
  Size(int64_t value = 0) : constant(value) {}
  static Size unknown() { return INT64_MIN; }
  static Size symbol(llvm::StringRef name, Interval range);

  bool isKnown() const { return constant != INT64_MIN; }
  bool isStatic() const { return isKnown() && !formula; }
  /// As MLIR spells it in a shape.
  int64_t dim() const { return formula ? INT64_MIN : constant; }
  /// Null unless the size is one symbol and nothing more.
  const Atom *asSymbol() const;
  /// A known size is the sum of these two.
  llvm::ArrayRef<Term> terms() const;
  int64_t constantTerm() const { return constant; }
  /// This size less one of its terms.
  Size without(const Term &term) const;

  /// May be wider than the true range. No lower bound is INT64_MIN.
  Interval bounds(Assume assume = Assume::Nothing) const;
  bool isMultipleOf(int64_t divisor) const;
  void forEachSymbol(llvm::function_ref<void(const Atom &)> visit) const;
  Size substitute(llvm::function_ref<Size(const Atom &)> valueOf) const;
  /// Such as `2*n + floordiv(h + 1, 2)`, or `?`.
  std::string str() const;

  friend Size operator+(const Size &a, const Size &b);
  friend Size operator*(const Size &a, const Size &b);
  friend Size operator-(const Size &a, const Size &b) { return a + b * -1; }
  friend bool operator==(const Size &a, const Size &b);
  /// A divisor that is not static counts as at least 1.
  friend Size floorDiv(const Size &a, const Size &b);
  friend Size minOf(const Size &a, const Size &b);
  friend Size maxOf(const Size &a, const Size &b);

private:
  struct Formula;

  static Size sum(std::vector<Term> terms, int64_t constant);
  static Size apply(Atom::Kind kind, const Size &a, const Size &b);

  int64_t constant;
  /// Null if there are no terms.
  std::shared_ptr<const Formula> formula;
};

using Sizes = llvm::SmallVector<Size, 4>;

Size floorDiv(const Size &a, const Size &b);
Size minOf(const Size &a, const Size &b);
Size maxOf(const Size &a, const Size &b);
inline Size ceilDiv(const Size &a, int64_t b) {
  return floorDiv(a + (b - 1), b);
}
Size product(llvm::ArrayRef<Size> sizes);
bool isStatic(llvm::ArrayRef<Size> sizes);
/// As `1x3x224x224`, or as `(n)x3x(h + 1)`.
std::string spell(llvm::ArrayRef<Size> sizes);

/// What a shape rule needs of its operands. A condition that the formulas do
/// not settle is kept, and checked when the model runs.
class Conditions {
public:
  struct Condition {
    Size left, right;
    /// Else `left` is at most `right`.
    bool isEquality;
  };

  /// These are false only if the condition can never hold.
  bool equal(const Size &a, const Size &b);
  bool equal(llvm::ArrayRef<Size> a, llvm::ArrayRef<Size> b);
  bool atMost(const Size &a, const Size &b);
  /// Like `equal`, and leaves the simpler of the two in `a`.
  bool merge(Size &a, const Size &b);

  llvm::SmallVector<Condition, 0> open;
};

} // namespace tbe

#endif // TBE_DIALECT_IR_SIZE_H
