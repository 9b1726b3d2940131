#include "ProgramWalk.h"

#include "tbe/Dialect/IR/TbeOps.h"
#include "tbe/Layout/Cast.h"

using namespace mlir;
using namespace tbe;

/// What a count or a condition says.
static int64_t lastDim(const Array &array) {
  return array.shape.empty() ? 1 : array.shape.back();
}

static FailureOr<Arrays> readDims(ReadDimsOp op, const Array &integers) {
  Shape shape(1 + numElements(integers.shape));
  castElements(integers.dtype, integers.bytes.data(), DataType::Int64,
               shape.data() + 1, std::ssize(shape) - 1);
  int64_t most = op.getMostAttr().getInt();
  for (int64_t dim : shape)
    if (dim < 0 || dim > most)
      return emitError(op.getLoc()) << "a sample gives a size of " << dim
                                    << ", which is not from 0 to " << most;
  return Arrays{{DataType::Int8, std::move(shape)}};
}

static FailureOr<Arrays> append(AppendOp op, Array all, const Array &rows) {
  if (all.shape.empty() || all.shape.size() != rows.shape.size() ||
      all.dtype != rows.dtype ||
      (all.shape[0] != 0 &&
       !llvm::equal(llvm::drop_begin(all.shape), llvm::drop_begin(rows.shape))))
    return emitError(op.getLoc())
           << "a sample adds " << stringifyShape(rows.shape) << " to the "
           << stringifyShape(all.shape) << " of the steps before";
  int64_t before = std::exchange(all.shape, rows.shape)[0];
  all.shape[0] += before;
  llvm::append_range(all.bytes, rows.bytes);
  return Arrays{std::move(all)};
}

namespace {
struct Walker {
  explicit Walker(SegmentRunner runner) : runner(runner) {}

  FailureOr<Arrays> runBlock(Block &block, Arrays arguments);
  FailureOr<Arrays> repeat(LoopOp op, Arrays carried);
  FailureOr<Arrays> take(Operation *op, Arrays read);

  SegmentRunner runner;
  DenseMap<Attribute, func::FuncOp> segments;
  DenseMap<Value, Array> values;
};
} // namespace

/// `carried` starts with the count and the condition.
FailureOr<Arrays> Walker::repeat(LoopOp op, Arrays carried) {
  int64_t count = lastDim(carried[0]);
  carried.erase(carried.begin());
  for (int64_t done = 0; done < count && lastDim(carried[0]) != 0; ++done) {
    if (done == op.getLimitAttr().getInt())
      return emitError(op.getLoc())
             << "on a sample, the loop passes the limit of " << done
             << " steps";
    carried[0] = {DataType::Int8, {0, done}};
    std::optional<Arrays> next = runBlock(*op.getBody(), std::move(carried));
    if (!next)
      return failure();
    carried = *std::move(next);
  }
  carried.erase(carried.begin());
  return carried;
}

FailureOr<Arrays> Walker::take(Operation *op, Arrays read) {
  if (auto run = dyn_cast<RunOp>(op))
    return runner(segments.at(run.getSegmentAttr()), std::move(read));
  if (auto dims = dyn_cast<ReadDimsOp>(op))
    return readDims(dims, read[0]);
  if (auto more = dyn_cast<AppendOp>(op))
    return append(more, std::move(read[0]), read[1]);
  if (isa<IfOp>(op))
    return runBlock(op->getRegion(lastDim(read[0]) != 0 ? 0 : 1).front(), {});
  if (auto loop = dyn_cast<LoopOp>(op))
    return repeat(loop, std::move(read));
  return op->emitOpError("cannot be a step of a program");
}

FailureOr<Arrays> Walker::runBlock(Block &block, Arrays arguments) {
  for (auto [value, array] : llvm::zip(block.getArguments(), arguments))
    values[value] = std::move(array);
  for (Operation &op : block) {
    Arrays read;
    for (Value operand : op.getOperands())
      read.push_back(values.lookup(operand));
    if (isa<NextOp, GiveOp>(op))
      return read;
    std::optional<Arrays> results = take(&op, std::move(read));
    if (!results)
      break;
    for (auto [value, array] : llvm::zip_equal(op.getResults(), *results))
      values[value] = std::move(array);
  }
  return failure();
}

static LogicalResult checkSample(TensorDescAttr port, const Array &sample,
                                 Location loc) {
  Shape shape = port.getOriginShape().value_or(Shape());
  if (sample.dtype == port.getDataType() &&
      llvm::equal(port.getOriginBounds().value_or(widestRange(shape)),
                  sample.shape, [](Interval range, int64_t dim) {
                    return range.contains({dim, dim});
                  }))
    return success();
  return emitError(loc) << "this sample is "
                        << StringRef(stringifyDataType(sample.dtype)) << " "
                        << stringifyShape(sample.shape)
                        << ", but the model takes "
                        << StringRef(stringifyDataType(port.getDataType()))
                        << " " << stringifyShape(shape)
                        << (isStatic(shape) ? "" : ", within its ranges");
}

FailureOr<Arrays> tbe::walkProgram(func::FuncOp program, const Arrays &inputs,
                                   SegmentRunner runner) {
  for (auto [input, sample] : llvm::zip(program.getArguments(), inputs))
    if (auto port = program.getArgAttrOfType<TensorDescAttr>(
            input.getArgNumber(), TbeDialect::kInputAttr);
        port && failed(checkSample(port, sample, input.getLoc())))
      return failure();
  Walker walker(runner);
  for (func::FuncOp function : program->getBlock()->getOps<func::FuncOp>())
    walker.segments[function->getAttr(TbeDialect::kEntryAttr)] = function;
  return walker.runBlock(program.front(), inputs);
}
