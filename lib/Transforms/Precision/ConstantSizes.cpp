#include "ConstantSizes.h"

#include "Transforms/Constants.h"
#include "tbe/Layout/Cast.h"

#include "mlir/IR/DialectResourceBlobManager.h"

#include <bit>

using namespace mlir;
using namespace tbe;

static Magnitude scan(DataType dtype, ArrayRef<std::byte> bytes) {
  constexpr int64_t kChunk = 4096, kLanes = 16;
  int64_t width = byteWidth(dtype), count = std::ssize(bytes) / width;
  // Without their sign, floats order as their bits do, which vectorises.
  int32_t largest = 0, smallest = INT32_MAX;
  double squares = 0;
  std::array<float, kChunk> chunk;
  for (int64_t start = 0; start < count; start += kChunk) {
    int64_t length = std::min(kChunk, count - start);
    // A weight that is mapped from a file starts anywhere.
    std::array<double, kChunk> aligned;
    std::memcpy(aligned.data(), &bytes[start * width], length * width);
    castElements(dtype, aligned.data(), DataType::Float32, chunk.data(),
                 length);
    for (float value : ArrayRef(chunk).take_front(length)) {
      int32_t bits = std::bit_cast<int32_t>(value) & INT32_MAX;
      largest = std::max(largest, bits);
      smallest = std::min(smallest, bits);
    }
    int64_t padded = (length + kLanes - 1) / kLanes * kLanes;
    std::fill(chunk.begin() + length, chunk.begin() + padded, 0.0F);
    std::array<double, kLanes> sums = {};
    for (int64_t i = 0; i < padded; i += kLanes)
      for (int64_t lane = 0; lane < kLanes; ++lane)
        sums[lane] += double{chunk[i + lane]} * chunk[i + lane];
    squares += llvm::sum_of(sums);
  }
  Magnitude size = Magnitude::of(std::bit_cast<float>(largest));
  size.floor = std::bit_cast<float>(std::min(smallest, largest));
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
