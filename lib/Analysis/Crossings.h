// How the segments of a program are connected. See docs/control-flow.md.

#ifndef TBE_LIB_ANALYSIS_CROSSINGS_H
#define TBE_LIB_ANALYSIS_CROSSINGS_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// Values of a program that take each other's place, as a carried value and its
/// next do, and so are stored alike.
struct Crossing {
  /// A result or an argument of a segment.
  struct Port {
    unsigned segment, index;
  };

  llvm::SmallVector<Port, 2> writers, readers;
  /// The caller or the host has it, row-major and in the model's type.
  bool isFixed = false;
  /// The host makes dims of it.
  bool isRead = false;
  /// A loop adds rows to it.
  bool isCollected = false;
};

struct Crossings {
  struct Segment {
    mlir::func::FuncOp function;
    /// How many loops it is in.
    unsigned depth = 0;
    /// Indices into `all`.
    llvm::SmallVector<unsigned> arguments, results;
  };

  /// Empty unless the program runs each other function of its module once, and
  /// each is a graph with the ports for that.
  static std::optional<Crossings> of(mlir::func::FuncOp program);

  mlir::Value argumentAt(Crossing::Port port) const;
  mlir::Value resultAt(Crossing::Port port) const;

  /// In the order of the program.
  std::vector<Segment> segments;
  std::vector<Crossing> all;
  /// For each value of the program, an index into `all`.
  llvm::DenseMap<mlir::Value, unsigned> indices;
};

/// Whether a program runs `function`.
bool isSegment(mlir::func::FuncOp function);

/// Whether the unknown dims of `shape` are also, in order, those of its
/// storage. Only then does a storage shape tell a segment its symbols.
bool storesUnknownDims(const Layout &layout, ShapeRef shape);

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_CROSSINGS_H
