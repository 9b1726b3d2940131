#include "ConstantSizes.h"

#include "Layout/Summary.h"
#include "Transforms/Constants.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace tbe;

static Magnitude scan(DataType dtype, ArrayRef<std::byte> bytes) {
  int64_t count = std::ssize(bytes) / byteWidth(dtype);
  auto [largest, smallest, squares] =
      summarizeElements(dtype, bytes.data(), count);
  Magnitude size = Magnitude::of(largest);
  size.floor = smallest;
  if (count != 0)
    size.least = std::isfinite(squares)
                     ? std::sqrt(squares / static_cast<double>(count))
                     : 1;
  return size;
}

static bool lacksValues(Value constant) {
  return constant.getDefiningOp()
      ->walk([](ConstantOp op) {
        auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue());
        return resource && std::ssize(resource.getData()) != storageBytes(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// The constant that has the same elements, but in another order or number.
static Value withoutMoves(Value constant) {
  auto deferred = constant.getDefiningOp<DeferredOp>();
  if (!deferred)
    return constant;
  Value source = deferred.getBody()->back().getOperand(0);
  while (isa<ReshapeOp, TransposeOp, ExpandOp, TransDataOp>(
      source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  return source.getDefiningOp<ConstantOp>() ? source : constant;
}

FailureOr<Magnitude> tbe::measureConstant(Value constant) {
  if (lacksValues(constant))
    return Magnitude{.bound = 1, .least = 0x1p-4, .floor = 0x1p-4};
  constant = withoutMoves(constant);
  if (std::optional<double> splat = getSplatFloat(constant))
    return Magnitude::of(*splat);
  if (auto op = constant.getDefiningOp<ConstantOp>()) {
    if (auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue())) {
      ArrayRef<char> data = resource.getData();
      return scan(
          dataTypeOf(op),
          {reinterpret_cast<const std::byte *>(data.data()), data.size()});
    }
    if (auto dense = cast<DenseElementsAttr>(op.getValue()); dense.isSplat())
      return scan(dataTypeOf(op),
                  toBytes(dense.resizeSplat(dense.getType().clone(Dims{1}))));
  }
  FailureOr<ConstantBytes> value = evaluateConstant(constant);
  if (failed(value))
    return failure();
  return scan(dataTypeOf(constant), value->bytes);
}
