#include "ConstantSizes.h"

#include "Layout/Summary.h"
#include "Transforms/Constants.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace tbe;

static Magnitude toMagnitude(const ElementSummary &summary, int64_t count) {
  auto [largest, smallest, squares] = summary;
  Magnitude size = Magnitude::of(largest);
  size.floor = smallest;
  if (count != 0)
    size.least = std::isfinite(squares)
                     ? std::sqrt(squares / static_cast<double>(count))
                     : 1;
  return size;
}

static Magnitude scan(DataType dtype, ArrayRef<std::byte> bytes) {
  int64_t count = std::ssize(bytes) / byteWidth(dtype);
  return toMagnitude(summarizeElements(dtype, bytes.data(), count), count);
}

/// A filter with a folded norm is a stored one, with a factor for each index of
/// its first dim. That need not be computed to be measured. Empty for any other
/// constant, and for one that is not finite.
static std::optional<Magnitude> scanScaledRows(Value constant) {
  auto deferred = constant.getDefiningOp<DeferredOp>();
  auto product = deferred ? deferred.getBody()
                                ->back()
                                .getOperand(0)
                                .getDefiningOp<ElementwiseOp>()
                          : nullptr;
  if (!scalesRows(product))
    return std::nullopt;
  auto filter = product.getOperand(0).getDefiningOp<ConstantOp>(),
       scale = product.getOperand(1).getDefiningOp<ConstantOp>();
  auto stored = dyn_cast_or_null<DenseResourceElementsAttr>(
      filter ? filter.getValue() : nullptr);
  auto factors =
      dyn_cast_or_null<DenseElementsAttr>(scale ? scale.getValue() : nullptr);
  if (!stored || !factors)
    return std::nullopt;
  int64_t count = filter.getType().getNumElements(),
          length = count / factors.size();
  const char *row = stored.getData().data();
  ElementSummary all{0, INFINITY, 0};
  for (float factor : factors.getValues<float>()) {
    ElementSummary own = summarizeElements(DataType::Float32, row, length);
    row += length * sizeof(float);
    float largest = own.largest * std::abs(factor);
    if (!std::isfinite(largest))
      return std::nullopt;
    all = {std::max(all.largest, largest),
           std::min(all.smallest, own.smallest * std::abs(factor)),
           all.sumOfSquares + own.sumOfSquares * factor * factor};
  }
  return toMagnitude(all, count);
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
  if (std::optional<Magnitude> size = scanScaledRows(constant))
    return *size;
  FailureOr<ConstantBytes> value = evaluateConstant(constant);
  if (failed(value))
    return failure();
  return scan(dataTypeOf(constant), value->bytes);
}
