#include "Simulation.h"

#include "Analysis/Stages.h"
#include "Hazards.h"
#include "Transforms/ConstantBudget.h"
#include "tbe/Layout/Cast.h"
#include "tbe/Layout/Pack.h"

#include "mlir/IR/IRMapping.h"

#include <bit>

using namespace mlir;
using namespace tbe;

template <typename T>
static ArrayRef<T> as(ArrayRef<std::byte> bytes) {
  return {reinterpret_cast<const T *>(bytes.data()), bytes.size() / sizeof(T)};
}

static bool isFloat32(Value value) {
  return dataTypeOf(value) == DataType::Float32;
}

static ConstantBytes converted(ConstantBytes value, DataType from,
                               DataType to) {
  if (from == to)
    return value;
  int64_t count = std::ssize(value.bytes) / byteWidth(from);
  std::vector<std::byte> bytes(count * byteWidth(to));
  castElements(from, value.bytes.data(), to, bytes.data(), count);
  return ConstantBytes::own(std::move(bytes));
}

/// The bytes of `source`, as `copy` has them.
static ConstantBytes adapted(ConstantBytes value, Value source, Value copy) {
  DataType own = dataTypeOf(source);
  if (LayoutAttr blocking = blockingOf(source)) {
    Shape shape = toShape(dimsOf(copy));
    std::vector<std::byte> unpacked(numElements(shape) * byteWidth(own));
    // A layout that cannot be unpacked fails the plan.
    unpack(blocking.getValue(), shape, own, value.bytes.data(), unpacked.data())
        .IgnoreError();
    value = ConstantBytes::own(std::move(unpacked));
  }
  return converted(std::move(value), own, dataTypeOf(copy));
}

static ConstantBytes rounded(const ConstantBytes &value, int exponent,
                             bool saturates) {
  constexpr size_t kChunk = 4096;
  ArrayRef<float> rest = as<float>(value.bytes);
  std::shared_ptr<float[]> owner =
      std::make_unique_for_overwrite<float[]>(rest.size());
  float up = std::ldexp(1.0F, exponent), down = 1 / up,
        limit = saturates ? static_cast<float>(kLargestFloat16) : INFINITY;
  std::array<uint16_t, kChunk> halves;
  for (float *next = owner.get(); !rest.empty();) {
    MutableArrayRef chunk(next, std::min(kChunk, rest.size()));
    for (size_t i = 0; i < chunk.size(); ++i)
      chunk[i] = std::min(std::max(rest[i] * up, -limit), limit);
    castElements(DataType::Float32, next, DataType::Float16, halves.data(),
                 std::ssize(chunk));
    castElements(DataType::Float16, halves.data(), DataType::Float32, next,
                 std::ssize(chunk));
    for (float &element : chunk)
      element *= down;
    next = chunk.end();
    rest = rest.drop_front(chunk.size());
  }
  return {
      {reinterpret_cast<const std::byte *>(owner.get()), value.bytes.size()},
      std::shared_ptr<const void>(owner, owner.get())};
}

template <typename T>
static double relativeError(ArrayRef<T> actuals, ArrayRef<T> expecteds) {
  double difference = 0, norm = 0;
  for (auto [actual, expected] : llvm::zip_equal(actuals, expecteds)) {
    // A mask beyond float16's range still masks, whether it saturates or
    // overflows.
    constexpr double kMask = -1e30;
    if ((expected <= kMask && actual <= -kLargestFloat16 / 2) ||
        (!std::isfinite(actual) && !std::isfinite(expected)))
      continue;
    if (!std::isfinite(actual) || !std::isfinite(expected))
      return INFINITY;
    double off = double{actual} - expected;
    difference += off * off;
    norm += double{expected} * expected;
  }
  return difference == 0 ? 0 : std::sqrt(difference / std::max(norm, 1e-300));
}

static double errorOfBytes(const ConstantBytes &actual,
                           const ConstantBytes &expected, DataType dtype) {
  if (dtype == DataType::Float32)
    return relativeError(as<float>(actual.bytes), as<float>(expected.bytes));
  if (dtype == DataType::Float64)
    return relativeError(as<double>(actual.bytes), as<double>(expected.bytes));
  double differing = 0, count = 0;
  for (size_t at = 0, width = byteWidth(dtype); at < actual.bytes.size();
       at += width, ++count)
    differing +=
        actual.bytes.slice(at, width) != expected.bytes.slice(at, width);
  return differing == 0 ? 0 : std::sqrt(differing / count);
}

double tbe::errorBetween(const Array &actual, const Array &expected) {
  DataType own = expected.dtype, wide = isFloat(own) ? DataType::Float64 : own;
  return actual.shape != expected.shape || actual.dtype != own
             ? INFINITY
             : errorOfBytes(converted({actual.bytes}, own, wide),
                            converted({expected.bytes}, own, wide), wide);
}

static double peakOf(Value value, const ConstantBytes &bytes) {
  int32_t largest = 0;
  for (int32_t bits :
       isFloat32(value) ? as<int32_t>(bytes.bytes) : ArrayRef<int32_t>())
    largest = std::max(largest, bits & INT32_MAX);
  return Magnitude::of(std::bit_cast<float>(largest)).bound;
}

/// The value of each symbol.
static FailureOr<llvm::StringMap<int64_t>> bindDims(func::FuncOp function,
                                                    ArrayRef<Array> inputs) {
  llvm::StringMap<int64_t> dims;
  for (auto [argument, input] :
       llvm::zip_equal(function.getArguments(), inputs))
    for (auto [size, dim] : llvm::zip(sizesOf(argument), input.shape))
      if (const Size::Atom *symbol = size.asSymbol())
        dims.try_emplace(symbol->spelling, dim);
  for (auto [argument, input] :
       llvm::zip_equal(function.getArguments(), inputs)) {
    Sizes sizes = sizesOf(argument);
    auto matches = [&](const Size &size, int64_t dim) {
      return size.bounds().contains({dim, dim}) &&
             size.substitute([&](const Size::Atom &symbol) {
               return dims.lookup(symbol.spelling);
             }) == dim;
    };
    if (input.dtype != dataTypeOf(argument) ||
        (blockingOf(argument)
             ? std::ssize(input.bytes) != storageBytes(argument)
             : !llvm::equal(sizes, input.shape, matches)))
      return emitError(function.getLoc())
             << "the sample for input '"
             << inputName(function, argument.getArgNumber()) << "' is "
             << StringRef(stringifyDataType(input.dtype)) << " "
             << stringifyShape(input.shape) << ", but the model takes "
             << StringRef(stringifyDataType(dataTypeOf(argument))) << " "
             << spell(sizes) << (isStatic(sizes) ? "" : ", within its ranges");
  }
  return dims;
}

FailureOr<Simulation> Simulation::create(func::FuncOp function,
                                         ArrayRef<Array> inputs,
                                         bool saturates) {
  FailureOr<llvm::StringMap<int64_t>> dims = bindDims(function, inputs);
  if (failed(dims))
    return failure();
  auto fixed = [&](ArrayRef<Size> sizes) {
    return llvm::map_to_vector<4>(sizes, [&](const Size &size) {
      return size.substitute([&](const Size::Atom &symbol) {
        return dims->lookup(symbol.spelling);
      });
    });
  };
  OpBuilder builder(function.getContext());
  auto typeOf = [&](Value value) {
    Type element = getElementTypeOrSelf(value);
    return getTensorType(
        fixed(sizesOf(value)),
        element.isF16() || element.isBF16() ? builder.getF32Type() : element);
  };
  Simulation result;
  result.function = function;
  result.saturates = saturates;
  result.inputs = inputs;
  result.block = std::make_unique<Block>();
  builder.setInsertionPointToEnd(result.block.get());
  IRMapping copies;
  auto addSource = [&](Value value) {
    result.sources.push_back(value);
    copies.map(value, result.block->addArgument(typeOf(value), value.getLoc()));
  };
  llvm::for_each(function.getArguments(), addSource);
  for (Operation &op : function.front().without_terminator()) {
    if (isa<ConstantOp, DeferredOp>(op)) {
      addSource(op.getResult(0));
      continue;
    }
    if (isa<TransDataOp>(op)) {
      copies.map(op.getResult(0), copies.lookup(op.getOperand(0)));
      continue;
    }
    if (!isa<KernelOpInterface>(op))
      return op.emitOpError("cannot be run on a sample; give the model as a "
                            "graph without fused groups");
    Operation *copy = builder.clone(op, copies);
    cast<KernelOpInterface>(copy).setKernelAttr({});
    for (Value value : copy->getResults())
      value.setType(typeOf(value));
    for (StringAttr name : copy->getName().getAttributeNames())
      if (auto sizes = copy->getAttrOfType<SizesAttr>(name))
        copy->setAttr(
            name, SizesAttr::get(op.getContext(), fixed(sizes.getValues())));
    if (failed(copy->getName().verifyRegionInvariants(copy)))
      return failure();
    result.originals.push_back(&op);
  }
  for (Value output : function.front().back().getOperands())
    result.outputs.push_back(copies.lookup(output));
  return result;
}

FailureOr<Simulation::Results> Simulation::run(Step step) const {
  Values values;
  DenseMap<Value, unsigned> unread;
  for (Value output : outputs)
    unread[output] = output.getNumUses() + 1;
  // A constant is computed when it is first read, and dropped after the last.
  auto read = [&](Value value) -> FailureOr<ConstantBytes> {
    unsigned &left =
        unread.try_emplace(value, value.getNumUses()).first->second;
    if (auto argument = dyn_cast<BlockArgument>(value);
        argument && !values.contains(value)) {
      size_t index = argument.getArgNumber();
      FailureOr<ConstantBytes> stored = index < inputs.size()
                                            ? ConstantBytes{inputs[index].bytes}
                                            : evaluateConstant(sources[index]);
      if (failed(stored))
        return failure();
      values[value] = adapted(*stored, sources[index], value);
    }
    ConstantBytes bytes = values.at(value);
    if (--left == 0 && !llvm::is_contained(outputs, value))
      values.erase(value);
    return bytes;
  };
  for (auto [original, copy] : llvm::zip_equal(originals, *block)) {
    Values operands;
    for (Value operand : copy.getOperands()) {
      FailureOr<ConstantBytes> bytes = read(operand);
      if (failed(bytes))
        return failure();
      operands[operand] = *bytes;
    }
    FailureOr<Results> results =
        step(original, cast<KernelOpInterface>(copy), operands);
    if (failed(results))
      return failure();
    // The model's own cast rounds, in the reference too.
    if (DataType to = dataTypeOf(original->getResult(0));
        isa<CastOp>(original) && to != dataTypeOf(copy.getResult(0)))
      results->front() =
          converted(converted(results->front(), DataType::Float32, to), to,
                    DataType::Float32);
    for (auto [value, bytes] : llvm::zip_equal(copy.getResults(), *results))
      values[value] = std::move(bytes);
  }
  Results results;
  for (Value output : outputs) {
    FailureOr<ConstantBytes> bytes = read(output);
    if (failed(bytes))
      return failure();
    results.push_back(*bytes);
  }
  return results;
}

Simulation::Values Simulation::roundOperands(KernelOpInterface copy,
                                             const Values &operands,
                                             const Narrowing &narrowing) const {
  Values result = operands;
  for (auto [index, operand] : llvm::enumerate(copy->getOperands())) {
    auto argument = dyn_cast<BlockArgument>(operand);
    bool isWeight = argument && argument.getArgNumber() >= inputs.size();
    if (isFloat32(operand) && (index < 2 || narrowing.results))
      result[operand] =
          rounded(operands.at(operand), index < 2 ? narrowing.scales[index] : 0,
                  saturates || isWeight);
  }
  return result;
}

FailureOr<Simulation::Results>
Simulation::runWith(const Narrowings &narrowings) const {
  return run([&](Operation *op, KernelOpInterface copy,
                 const Values &operands) {
    Narrowing narrowing = narrowings.lookup(op);
    // Rounding a move's result is the same, and cheaper for a large table.
    FailureOr<Results> results =
        narrowing.operands && roundingOf(copy) != Rounding::Moves
            ? evaluateOperator(copy, roundOperands(copy, operands, narrowing))
            : evaluateOperator(copy, operands);
    if (succeeded(results) && narrowing.results)
      for (auto [value, bytes] : llvm::zip_equal(copy->getResults(), *results))
        if (isFloat32(value))
          bytes = rounded(bytes, narrowing.scales[0] + narrowing.scales[1],
                          saturates || roundingOf(copy) == Rounding::Moves);
    return results;
  });
}

FailureOr<std::vector<Array>>
Simulation::outputsWith(const Narrowings &narrowings) const {
  FailureOr<Results> results = runWith(narrowings);
  if (failed(results))
    return failure();
  std::vector<Array> arrays;
  for (auto [original, copy, bytes] :
       llvm::zip_equal(func::FuncOp(function).front().back().getOperands(),
                       outputs, *results))
    arrays.push_back(
        {dataTypeOf(original), toShape(dimsOf(copy)),
         converted(bytes, dataTypeOf(copy), dataTypeOf(original)).bytes.vec()});
  return arrays;
}

FailureOr<double> Simulation::errorWith(const Narrowings &narrowings) const {
  FailureOr<Results> actual = runWith(narrowings);
  if (failed(actual))
    return failure();
  double worst = 0;
  for (auto [output, got, expected] :
       llvm::zip_equal(outputs, *actual, reference))
    worst = std::max(worst, errorOfBytes(got, expected, dataTypeOf(output)));
  return worst;
}

LogicalResult
Simulation::observe(DenseMap<Operation *, Observation> &observations) {
  FailureOr<Results> results =
      run([&](Operation *op, KernelOpInterface copy, const Values &operands) {
        FailureOr<Results> exact = evaluateOperator(copy, operands);
        if (failed(exact))
          return exact;
        SmallVector<double> peaks;
        for (Value operand : copy->getOperands())
          peaks.push_back(peakOf(operand, operands.at(operand)));
        for (auto [value, bytes] : llvm::zip_equal(copy->getResults(), *exact))
          peaks.push_back(peakOf(value, bytes));
        Observation &seen = observations[op];
        seen.peaks.resize(peaks.size());
        for (auto [all, peak] : llvm::zip_equal(seen.peaks, peaks))
          all = std::max(all, peak);

        FailureOr<Results> narrow = exact;
        if (roundingOf(copy) != Rounding::Moves &&
            llvm::any_of(copy->getOperands(), isFloat32))
          narrow = evaluateOperator(
              copy, roundOperands(copy, operands, {true, true}));
        if (failed(narrow))
          return narrow;
        Value first = copy->getResult(0);
        auto errorOf = [&](const ConstantBytes &bytes) {
          return errorOfBytes(bytes, exact->front(), dataTypeOf(first));
        };
        constexpr double kUsualError = 0x1p-11;
        double error = errorOf(narrow->front());
        seen.gain = std::max(seen.gain, std::min(error, 1.0) / kUsualError);
        if (isFloat32(first))
          error = errorOf(rounded(narrow->front(), 0, saturates));
        seen.error = std::max(seen.error, error);
        return exact;
      });
  if (failed(results))
    return failure();
  reference = *std::move(results);
  return success();
}

double Simulation::errorOf(unsigned index, const Array &output) const {
  Value original = func::FuncOp(function).front().back().getOperand(index);
  return errorOfBytes(adapted({output.bytes}, original, outputs[index]),
                      reference[index], dataTypeOf(outputs[index]));
}

double Simulation::work() const {
  constexpr double kPerOperator = 1e6, kPerElement = 20;
  auto count = [](Value value) {
    return static_cast<double>(ShapedType::getNumElements(dimsOf(value)));
  };
  double total = kPerOperator;
  for (Operation &op : *block) {
    total += kPerOperator + arithmeticOf(&op);
    for (Value value : llvm::concat<Value>(op.getOperands(), op.getResults()))
      total += kPerElement * count(value);
  }
  return total;
}
