// Builds a #tbe.tensor_desc one fact at a time.

#ifndef TBE_DIALECT_IR_TENSORDESCBUILDER_H
#define TBE_DIALECT_IR_TENSORDESCBUILDER_H

#include "tbe/Dialect/IR/TbeAttributes.h"
#include "tbe/Target/Chip.h"

namespace tbe {

/// Starts as a float32 ND scalar in DDR. Shapes are spelled as in CANN: -1 is
/// an unknown dim, {-2} an unknown rank and {-3} a placeholder.
///
///     FailureOr<TensorDescAttr> desc = TensorDescBuilder(context)
///         .dataType(DataType::Float16)
///         .originShape({1, 3, 224, 224})
///         .originFormat(Format::NCHW)
///         .storageFormat(Format::NC1HWC0)
///         .build(loc);
class TensorDescBuilder {
public:
  using Self = TensorDescBuilder &;

  explicit TensorDescBuilder(mlir::MLIRContext *context) : context(context) {}

  Self name(llvm::StringRef value) { return set(operandName, value.str()); }
  Self dataType(DataType value) { return set(dtype, value); }

  /// Sets both the origin and the storage shape.
  Self shape(ShapeRef dims) { return originShape(dims).storageShape(dims); }
  Self originShape(ShapeRef dims) { return set(origin, copy<Shape>(dims)); }
  /// Optional: `build` computes it, and checks this against the result.
  Self storageShape(ShapeRef dims) { return set(storage, copy<Shape>(dims)); }
  /// Accepts a storage shape that differs from the formula's.
  Self allowIrregularStorage() { return set(irregular, true); }

  /// Sets both the origin and the storage format.
  Self format(Format value) { return originFormat(value).storageFormat(value); }
  Self originFormat(Format value) { return set(arrangement.origin, value); }
  Self storageFormat(Format value) { return set(arrangement.storage, value); }
  /// Sets the formats, C0, groups, axes and RNN sizes at once.
  Self layout(const Layout &value) { return set(arrangement, value); }
  /// Gives C0 if neither the layout nor the storage shape does.
  Self chip(const Chip &value) { return set(tiles, value); }

  Self originRange(ShapeRangeRef value) {
    return set(originBounds, copy<ShapeRange>(value));
  }
  Self storageRange(ShapeRangeRef value) {
    return set(storageBounds, copy<ShapeRange>(value));
  }
  Self valueRange(ShapeRangeRef value) {
    return set(valueBounds, copy<ShapeRange>(value));
  }
  Self channels(int64_t value) { return set(cAxis, value); }

  /// Makes the operand a constant with these elements, of any shape.
  Self value(mlir::DenseElementsAttr elements);
  Self constant(ConstAttr value) { return set(constantInfo, value); }

  Self placement(MemorySpace space, int64_t offset = 0,
                 DdrBase base = DdrBase::Workspace) {
    return set(place, Place{space, base, offset});
  }
  Self slice(SliceAttr value) { return set(window, value); }
  Self l1(L1Attr value) { return set(l1Info, value); }
  Self atomic(AtomicKind value) { return set(atomicKind, value); }
  Self fromConst(bool value) { return set(isFromConst, value); }
  Self firstLayer(bool value) { return set(isFirstLayer, value); }
  Self nullOutput(bool value = true) { return set(isNullOutput, value); }
  Self listShapes(bool value = true) { return set(shapesAreLists, value); }

  /// The storage shape that the formula gives for what is set so far.
  absl::StatusOr<Shape> computeStorageShape() const;

  /// Whether `build` would accept the storage shape.
  bool fitsStorageShape() const;

  /// Fails with a diagnostic that names the broken rule.
  mlir::FailureOr<TensorDescAttr> build(EmitErrorFn emitError) const;
  mlir::FailureOr<TensorDescAttr> build(mlir::Location loc) const;

private:
  struct Place {
    MemorySpace space = MemorySpace::DDR;
    DdrBase base = DdrBase::Workspace;
    int64_t offset = 0;

    bool operator==(const Place &) const = default;
  };

  template <typename Field, typename Value>
  Self set(Field &field, Value value) {
    field = std::move(value);
    return *this;
  }

  template <typename Vector, typename Span>
  static Vector copy(Span span) {
    return Vector(span.begin(), span.end());
  }

  Layout completeLayout() const;
  bool storageIsRegular() const;

  mlir::MLIRContext *context;
  std::string operandName;
  DataType dtype = DataType::Float32;
  Shape origin;
  std::optional<Shape> storage;
  Layout arrangement;
  Chip tiles = Chip::withUsualTiles();
  std::optional<ShapeRange> originBounds, storageBounds;
  ShapeRange valueBounds;
  std::optional<int64_t> cAxis;
  ConstAttr constantInfo;
  Place place;
  SliceAttr window;
  L1Attr l1Info;
  std::optional<AtomicKind> atomicKind;
  std::optional<bool> isFromConst, isFirstLayer;
  bool irregular = false, isNullOutput = false, shapesAreLists = false;
};

} // namespace tbe

#endif // TBE_DIALECT_IR_TENSORDESCBUILDER_H
