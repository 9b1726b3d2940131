// Builds the loops of a nest, with each node in the outermost that it can be.

#ifndef TBE_LIB_CONVERSION_ASCENDC_NESTBUILDER_H
#define TBE_LIB_CONVERSION_ASCENDC_NESTBUILDER_H

#include "AscendCOps.h"
#include "Backend/AscendC/Transfers.h"
#include "Scalars.h"

namespace tbe::ascendc {

mlir::Type elementTypeOf(DataType type, mlir::MLIRContext *context);

class NestBuilder {
public:
  NestBuilder(const Nest &nest, const VectorUnit &unit,
              mlir::ValueRange arguments, Scalars scalars);

  /// Its first tile goes to the core `firstCore`.
  void build(mlir::Value cores, int64_t firstCore);

private:
  /// The loops that a tile has.
  struct Shape {
    std::optional<LoopId> row, column;
    auto operator<=>(const Shape &) const = default;
  };
  /// What one tile covers of a loop.
  struct Range {
    mlir::Value start, count;
  };
  struct Scope {
    Scope *parent;
    /// The loop inside it that is being built.
    mlir::Operation *open = nullptr;
    std::map<LoopId, Range> ranges;
    std::map<std::pair<NodeId, Shape>, mlir::Value> tiles;
  };
  /// Has what is built go into `target` while it lives.
  class Enter {
  public:
    Enter(NestBuilder &owner, Scope *target);
    ~Enter() { owner.scope = previous; }

  private:
    mlir::OpBuilder::InsertionGuard guard;
    NestBuilder &owner;
    Scope *previous;
  };

  // NestLoops.cpp
  mlir::Value tilesOf(LoopId loop);
  Range rangeAt(LoopId loop, mlir::Value tile);
  void inLoop(mlir::Value first, mlir::Value end, mlir::Value step,
              llvm::StringRef name, llvm::function_ref<void(mlir::Value)> body);
  void inLoops(llvm::ArrayRef<LoopId> loops, llvm::function_ref<void()> body);
  Scope *scopeOf(llvm::ArrayRef<LoopId> loops) const;
  Range rangeOf(std::optional<LoopId> loop) const;
  mlir::Value offsetOf(const Linear &address) const;

  // NestCalls.cpp
  Shape shapeOf(llvm::ArrayRef<LoopId> loops) const;
  int64_t capacityOf(Shape shape) const;
  mlir::Value countOf(Shape shape) const;
  mlir::Value alloc(int64_t elements, DataType type);
  mlir::Value call(Routine routine, mlir::ValueRange outs, mlir::ValueRange ins,
                   llvm::StringRef mode = "");
  mlir::Value fill(float value, Shape shape, DataType type);
  mlir::Value convert(mlir::Value tile, DataType type, mlir::Value count);
  mlir::Value copy(mlir::Value tile, mlir::Value count);
  mlir::Value tileOf(NodeId id, Shape shape);
  mlir::Value spread(NodeId id, Shape shape);
  mlir::Value compute(const Node &node, Shape shape);
  mlir::Value reduce(const Node &node, Shape shape);

  // NestCopies.cpp
  mlir::Value gather(mlir::Value source, int64_t capacity, int64_t columns,
                     int64_t rowDistance, int64_t columnDistance,
                     mlir::Value count);
  void clearTail(mlir::Value tile, Shape shape);
  mlir::Value load(NodeId id, Shape shape);
  void store(const Store &store);

  const Nest &nest;
  const VectorUnit &unit;
  mlir::ValueRange arguments;
  Scalars scalars;
  mlir::ImplicitLocOpBuilder &builder;
  Scope root{nullptr}, *scope = &root;
  llvm::SmallVector<mlir::Value> extents;
  /// How many nodes and stores take each node.
  llvm::SmallVector<int> uses;
  /// The loaded tiles that stay in their queue's buffer.
  int64_t held = 0;
  std::map<std::array<int64_t, 4>, mlir::Value> offsetTables;
  llvm::DenseSet<mlir::Value> cleared;
  llvm::StringRef label;
};

} // namespace tbe::ascendc

#endif // TBE_LIB_CONVERSION_ASCENDC_NESTBUILDER_H
