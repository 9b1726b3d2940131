// Foresees which kernels will fuse, from a producer and a reader alone, so that
// rows can be chosen with their groups in view. See docs/formats.md.

#ifndef TBE_LIB_ANALYSIS_FORMATS_JOINS_H
#define TBE_LIB_ANALYSIS_FORMATS_JOINS_H

#include "Backend/RowWork.h"
#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

/// What a kernel is to fusion.
enum class Role : uint8_t {
  Alone,
  /// It takes in an elementwise reader that one of CANN's rules names.
  Product,
  /// It joins others of its kind.
  Vector,
};

class Joins {
public:
  Joins(mlir::Block &block, const Target &target);

  /// `op` may be null.
  Role roleOf(mlir::Operation *op, const Row &row) const;
  /// Of a cast or a TransData.
  Role roleOfConversion(const Form &from, const Form &to) const;

  /// Whether a rule fuses the two, if GE runs both and nothing lies between.
  bool isEpilogue(mlir::Operation *product, mlir::Operation *reader) const;

  /// Whether a vector kernel in `row` joins the maker of an operand.
  static bool joins(Role maker, const Row &row, bool isEpilogue) {
    return maker == Role::Vector ||
           (maker == Role::Product && isEpilogue && row.backend == kGeBackend);
  }

  const Target &target;

private:
  /// Whether we will generate kernels.
  bool generates;
  /// Whether those can move the channels of an image past its pixels.
  bool gathers;
};

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FORMATS_JOINS_H
