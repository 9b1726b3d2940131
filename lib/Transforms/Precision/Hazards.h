// What is known of each value of a graph that bears on rounding it.

#ifndef TBE_LIB_TRANSFORMS_PRECISION_HAZARDS_H
#define TBE_LIB_TRANSFORMS_PRECISION_HAZARDS_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// How much of a value's precision its readers need.
enum class Demand : uint8_t { None, Compared, Exact };

struct ValueFacts {
  Magnitude size;
  Demand demand = Demand::None;
  /// It is computed into a dim, with no comparison on the way.
  bool decidesSize = false;
  /// Elementwise steps and moves lead from it to an exponential.
  bool feedsExponential = false;
  /// It depends on a product of floats, or on one that the chip must round.
  bool followsProduct = false, followsRounding = false;
  /// It derives from integers alone, and may be one that float16 lacks.
  bool isCounted = false;
  /// It derives from a constant of such a size, and may have that size.
  bool isHuge = false, isTiny = false;

  /// Why it must not be rounded, as in "it reads ...". Empty if it may be.
  llvm::StringRef hazard() const;
};

/// What the other segments of a program mean for the ports of one: what its
/// arguments follow, and the demands on its results. Empty for a whole model.
struct Surroundings {
  llvm::SmallVector<ValueFacts, 0> arguments, results;
};

struct Crossings;
/// For the function of each segment.
llvm::DenseMap<mlir::Operation *, Surroundings>
findSurroundings(const Crossings &crossings, const Target &target);

class Hazards {
public:
  /// Reads the constants, so it fails if one cannot be computed.
  static mlir::FailureOr<Hazards> of(mlir::func::FuncOp function,
                                     const Target &target,
                                     const Surroundings &surroundings);

  /// Only what follows from the operators: demands, and what a value follows.
  static Hazards ofOperators(mlir::func::FuncOp function, const Target &target,
                             const Surroundings &surroundings);

  const ValueFacts &operator[](mlir::Value value) const {
    return facts.at(value);
  }
  Rounding roundingOf(mlir::Operation *op) const { return roundings.at(op); }

  /// Why `op` must not read its operands, or a product its factors, in float16,
  /// whatever values a sample shows. Empty if it may.
  std::string reasonToKeep(KernelOpInterface op) const;

private:
  void findDemands(mlir::Block &block, const Target &target,
                   const Surroundings &surroundings);
  void visit(KernelOpInterface op);

  llvm::DenseMap<mlir::Value, ValueFacts> facts;
  llvm::DenseMap<mlir::Operation *, Rounding> roundings;
};

/// What `op` does with operands of which nothing is known.
Rounding roundingOf(KernelOpInterface op);

inline bool isFloatProduct(KernelOpInterface op) {
  return isFloat(dataTypeOf(op->getResult(0))) &&
         roundingOf(op) == Rounding::Multiplies;
}

/// Whether the AI Core or the AI CPU can run `op` in float32.
bool runsInFloat32(KernelOpInterface op, const Target &target);

/// `size`, as far as the type of `value` allows it.
Magnitude withinType(Magnitude size, mlir::Value value);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_PRECISION_HAZARDS_H
