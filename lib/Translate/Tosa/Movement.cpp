// Constants, shapes, and the ops that move elements.

#include "Converters.h"
#include "Transforms/Constants.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::tosa_import;

/// Passes look only into the small constants that are dense.
static Value convertConstant(Attribute given, Step &s) {
  s.require(isa<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(given),
            "it needs a dense or dense_resource value");
  auto value = cast<ElementsAttr>(given);
  auto type = cast<RankedTensorType>(value.getType());
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(given);
      resource && type.getNumElements() <= kSmallConstantElements) {
    ArrayRef<char> data = resource.getData();
    if (std::ssize(data) ==
        type.getNumElements() *
            byteWidth(
                toDataType(type.getElementType()).value_or(DataType::Int8)))
      value =
          toElements(type, {reinterpret_cast<const std::byte *>(data.data()),
                            data.size()});
  }
  return s.finish(ConstantOp::create(s.builder, value));
}

static Value createShape(Step &s, ArrayRef<Size> values) {
  s.require(llvm::all_of(values, std::mem_fn(&Size::isKnown)),
            "a dim overflows");
  return ShapeOp::create(
      s.builder,
      RankedTensorType::get(std::ssize(values), s.builder.getI64Type()), values,
      KernelAttr());
}

template <typename Op>
static void addShapeFunction(Converters &converters,
                             Size (*function)(const Size &, const Size &)) {
  converters.add<Op>([=](Step &s) {
    Sizes values;
    for (auto [a, b] : llvm::zip(s.shape(0), s.shape(1)))
      values.push_back(function(a, b));
    return createShape(s, values);
  });
}

static void addShapes(Converters &all) {
  all.add<tosa::ConstShapeOp>([](tosa::ConstShapeOp op, Step &s) {
    Sizes values;
    for (const APInt &value : op.getValues())
      values.push_back(value.getSExtValue());
    // The shape of rank 0 may have one value.
    values.truncate(std::min<size_t>(
        values.size(), cast<tosa::shapeType>(op.getType()).getRank()));
    return createShape(s, values);
  });
  all.add<tosa::DimOp>([](tosa::DimOp op, Step &s) {
    return createShape(s, s[0].size(op.getAxis()));
  });
  all.add<tosa::ConcatShapeOp>([](Step &s) {
    Sizes values;
    for (unsigned index : llvm::seq(s.operands.size()))
      values.append(s.shape(index));
    return createShape(s, values);
  });
  all.add<tosa::SliceShapeOp>([](Step &s) {
    Sizes values = s.shape(0);
    auto start = static_cast<int64_t>(s.number(1, "the start")),
         count = static_cast<int64_t>(s.number(2, "the size"));
    s.require(start >= 0 && count >= 0 && start + count <= std::ssize(values),
              "the slice does not fit the shape");
    return createShape(s, ArrayRef(values).slice(start, count));
  });
  using S = const Size &;
  addShapeFunction<tosa::AddShapeOp>(all, [](S a, S b) { return a + b; });
  addShapeFunction<tosa::SubShapeOp>(all, [](S a, S b) { return a - b; });
  addShapeFunction<tosa::MulShapeOp>(all, [](S a, S b) { return a * b; });
  addShapeFunction<tosa::DivFloorShapeOp>(all, floorDiv);
  addShapeFunction<tosa::DivCeilShapeOp>(
      all, [](S a, S b) { return floorDiv(a + b - 1, b); });
  addShapeFunction<tosa::ModShapeOp>(
      all, [](S a, S b) { return a - floorDiv(a, b) * b; });
  addShapeFunction<tosa::MaxShapeOp>(all, maxOf);
  addShapeFunction<tosa::MinShapeOp>(all, minOf);
}

/// Operand `index`, which is a shape of `count` values for each dim of the
/// first.
static Sizes forEachDim(Step &s, unsigned index, int64_t count = 1) {
  Sizes values = s.shape(index);
  s.require(std::ssize(values) == count * s[0].rank(),
            "the shape " + spell(values) + " does not fit the input's rank");
  return values;
}

static Expr convertReshape(Step &s) {
  Sizes sizes = s.shape(1);
  s.require(llvm::count(sizes, Size(-1)) <= 1, "only one dim may be -1");
  llvm::replace(sizes, Size(-1), Size::unknown());
  return s[0].reshape(sizes);
}

static Expr convertPad(Step &s) {
  Sizes pads = forEachDim(s, 1, 2), low, high;
  for (int64_t axis : llvm::seq(s[0].rank())) {
    low.push_back(pads[2 * axis]);
    high.push_back(pads[2 * axis + 1]);
  }
  return s.create<PadOp>(s[0].element(), PadMode::Constant, s[0], low, high,
                         APFloat(s.number(2, "the value to pad with")));
}

static Expr convertSlice(Step &s) {
  Sizes starts = forEachDim(s, 1), sizes = forEachDim(s, 2);
  for (auto [start, size, whole] : llvm::zip_equal(starts, sizes, s[0].sizes()))
    if (size == -1)
      size = whole - start;
  return s.create<SliceOp>(s[0].element(), s[0], starts, sizes,
                           Dims(sizes.size(), 1));
}

static Expr convertTile(Step &s) {
  Sizes counts = forEachDim(s, 1), own = s[0].sizes(), source, repeated, result;
  s.require(!llvm::is_contained(counts, Size(-1)),
            "its multiples must be known");
  for (auto [count, size] : llvm::zip_equal(counts, own)) {
    if (count != 1 && size != 1) {
      source.push_back(1);
      repeated.push_back(count);
    }
    source.push_back(size);
    repeated.push_back(size == 1 ? count : size);
    result.push_back(size * count);
  }
  return s[0].reshape(source).expand(repeated).reshape(result);
}

/// N x W indices, for each of the channels of N x K x C values.
static Expr forEachChannel(Expr indices, Expr values) {
  return indices.flatten(2, 2).expand(
      {indices.size(0), indices.size(1), values.size(2)});
}

static Expr convertGather(Step &s) {
  if (s[0].size(0) == 1 && s[1].size(0) == 1)
    return s[0].unflatten(0, {}).gather(s[1], 0);
  return s.create<GatherElementsOp>(s[0].element(), s[0],
                                    forEachChannel(s[1], s[0]), 1);
}

void tosa_import::addMovement(Converters &all) {
  addShapes(all);
  all.add<tosa::ConstOp>([](tosa::ConstOp op, Step &s) {
    return convertConstant(op.getValues(), s);
  });
  all.add<tosa::ConcatOp>([](tosa::ConcatOp op, Step &s) {
    return s.create<ConcatOp>(s[0].element(), s.operands, op.getAxis());
  });
  all.add<tosa::GatherOp>(convertGather);
  all.add<tosa::IdentityOp>([](Step &s) { return s[0]; });
  all.add<tosa::PadOp>(convertPad);
  all.add<tosa::ReshapeOp>(convertReshape);
  all.add<tosa::ReverseOp>([](tosa::ReverseOp op, Step &s) {
    Size size = s[0].size(op.getAxis());
    return s[0].slice(op.getAxis(), size - 1, size, -1);
  });
  all.add<tosa::ScatterOp>([](Step &s) {
    return s.create<ScatterOp>(s[0].element(), ScatterKind::Replace, s[0],
                               forEachChannel(s[1], s[0]), s[2], 1);
  });
  all.add<tosa::SliceOp>(convertSlice);
  all.add<tosa::TileOp>(convertTile);
  all.add<tosa::TransposeOp>([](tosa::TransposeOp op, Step &s) {
    return s[0].transpose(Dims(op.getPerms()));
  });
  // torch-mlir leaves these two among TOSA's.
  all.byName["arith.constant"] = [](Operation *op, Step &s) {
    return convertConstant(op->getAttr("value"), s);
  };
  all.byName["tensor.cast"] = [](Operation *, Step &s) -> Value {
    return s[0];
  };
}
