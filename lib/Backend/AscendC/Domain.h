// The loops of a kernel, and indices that are linear in them.
//
// An index stays linear through a reshape, a blocked layout or a concatenation
// only if the loops fit it. Where they do not, the operation asks for a loop to
// be split, and its caller starts again on each piece.

#ifndef TBE_LIB_BACKEND_ASCENDC_DOMAIN_H
#define TBE_LIB_BACKEND_ASCENDC_DOMAIN_H

#include "tbe/Dialect/IR/Size.h"

#include "llvm/ADT/Twine.h"

namespace tbe::ascendc {

using LoopId = unsigned;

struct Loop {
  /// A tile has one loop as its rows and one as its columns, or neither.
  enum Role : uint8_t { Outer, Row, Column };

  Size extent;
  /// Tighter than the bounds of `extent`, for what a division leaves.
  int64_t most;
  Role role = Outer;
  /// How much of it one tile covers: a multiple of `quantum`, unless that is
  /// all of it. The last tile takes in a rest of less than `least`.
  int64_t step = 1, quantum = 1, least = 1;
  /// Whether one tile must cover it.
  bool staysWhole = false;

  /// Whether it is never empty, and one tile always covers it.
  bool isWhole() const {
    return most < step + least && extent.bounds().min > 0;
  }
  int64_t longestTile() const { return std::min(most, step + least - 1); }
  int64_t typicalExtent() const;
};

struct Linear {
  struct Term {
    LoopId loop;
    Size factor;
  };

  Linear(Size offset = 0) : offset(std::move(offset)) {}
  static Linear of(LoopId loop);

  /// Adds `loop` times `factor`.
  void add(LoopId loop, const Size &factor);
  /// Adds `other` times `factor`.
  void add(const Linear &other, const Size &factor);

  Size factorOf(LoopId loop) const;
  Linear substitute(LoopId loop, const Linear &value) const;
  /// Appends bytes that are equal only for equal indices.
  void addToKey(llvm::SmallVectorImpl<char> &key) const;

  Size offset;
  /// In the order of their loops. No factor is zero, or ever negative.
  llvm::SmallVector<Term, 3> terms;
};

Linear operator+(const Linear &a, const Linear &b);
Linear operator*(const Linear &a, const Size &factor);

/// One for each dim of a tensor.
using Index = llvm::SmallVector<Linear, 4>;

/// A part of a tensor: the values of `index` over `loops`.
struct Piece {
  llvm::SmallVector<LoopId> loops;
  Index index;
};

class Domain {
public:
  LoopId addLoop(const Size &extent, int64_t most = INT64_MAX);
  /// `index` with a new loop over each of `axes`.
  Piece span(Index index, llvm::ArrayRef<Size> sizes,
             llvm::ArrayRef<int64_t> axes);

  /// Calls `visit` on pieces that cover `whole`. A call after which `isStuck`
  /// must have had no effect.
  void forEachPiece(Piece whole, llvm::function_ref<void(const Piece &)> visit);

  /// The results of these mean nothing if it `isStuck` after them.
  std::pair<Linear, Linear> divide(const Linear &x, const Size &divisor);
  bool isBelow(const Linear &x, const Size &bound);

  /// One past the largest value of `x`.
  Size endOf(const Linear &x) const;

  /// The first reason stays.
  void refuse(const llvm::Twine &reason);
  bool isStuck() const { return split || !refusal.empty(); }

  std::vector<Loop> loops;
  std::string refusal;

private:
  struct Split {
    LoopId loop;
    Size at;
    /// Whether it becomes two nested loops, the inner of `at` steps, or else
    /// two in a row.
    bool nests = false;
    int64_t mostAfter = INT64_MAX;
  };

  bool fits(const Linear &x, const Size &bound) const;
  void cut(LoopId loop, const Size &at, int64_t mostAfter = INT64_MAX);
  void align(const Linear &rest, const Size &divisor);
  Piece replace(const Piece &piece, LoopId loop, const Size &start,
                llvm::ArrayRef<Size> extents, int64_t most);

  std::optional<Split> split;
  int64_t splits = 0;
};

} // namespace tbe::ascendc

#endif // TBE_LIB_BACKEND_ASCENDC_DOMAIN_H
