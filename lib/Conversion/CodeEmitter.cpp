#include "CodeEmitter.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tbe;

static LLVM::LLVMFunctionType procedureType(MLIRContext *context,
                                            ArrayRef<Type> arguments) {
  return LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(context),
                                     arguments);
}

void tbe::declareRuntime(ModuleOp module) {
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
  Type pointer = builder.getType<LLVM::LLVMPointerType>(),
       i64 = builder.getI64Type();
  LLVM::LLVMFuncOp::create(
      builder, "tbeLaunch",
      procedureType(module.getContext(), {pointer, i64, pointer, pointer}));
  LLVM::LLVMFuncOp::create(
      builder, "tbeRequire",
      procedureType(module.getContext(), {pointer, i64, i64, i64, pointer}));
}

namespace {
class CodeEmitter {
public:
  CodeEmitter(func::FuncOp launches, ModelFunction which, ModelTables &tables)
      : launches(launches), which(which), tables(tables),
        builder(launches.getLoc(), launches),
        pointer(builder.getType<LLVM::LLVMPointerType>()) {
    for (StringRef role : {TbeDialect::kInputAttr, TbeDialect::kOutputAttr}) {
      int64_t place = 0;
      for (BlockArgument buffer : launches.getArguments())
        if (auto desc = launches.getArgAttrOfType<TensorDescAttr>(
                buffer.getArgNumber(), role)) {
          firstPlaces[{buffer, role}] = place;
          place += static_cast<int64_t>(desc.getTensor().getNumDynamicDims());
        }
    }
  }

  FailureOr<LLVM::LLVMFuncOp> run(StringRef name,
                                  const DenseMap<Value, int32_t> &buffers);

private:
  Value constant(int64_t value) {
    return LLVM::ConstantOp::create(builder, builder.getI64Type(), value);
  }
  /// Both integers and pointers take 8 bytes.
  Value element(Value array, int64_t index) {
    return LLVM::GEPOp::create(
        builder, pointer, pointer, array,
        ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(index)});
  }
  void store(ValueRange elements, Value array, int64_t first = 0);
  Value addressIn(Value buffer, OpFoldResult offset);
  SmallVector<Value> lowered(ValueRange originals) {
    return llvm::map_to_vector(originals,
                               [&](Value value) { return values.at(value); });
  }
  Value expandForFastSelection(Operation *op);
  LogicalResult emitArithmetic(Operation *op);
  Value onStack(ValueRange elements, SmallVector<Value> &pool);
  std::optional<int64_t> placeOfDim(Value buffer, StringRef role, int64_t axis);
  void call(StringRef function, ValueRange arguments);
  LogicalResult emitLaunch(LaunchOp launch);
  LogicalResult emitMeasurement(Operation *op);
  LogicalResult emitOperation(Operation *op);

  func::FuncOp launches;
  ModelFunction which;
  ModelTables &tables;
  ImplicitLocOpBuilder builder;
  Type pointer;
  LLVM::LLVMFuncOp code;
  DenseMap<Value, Value> values;
  SmallVector<Operation *> arithmetic;
  /// Arrays that one call after another reuses, by the logarithm of their
  /// length.
  SmallVector<Value> addressArrays, dimArrays;
  DenseSet<Value> measured;
  DenseMap<std::pair<Value, StringRef>, int64_t> firstPlaces;
  /// Launches repeat their addresses and dims, and LLVM's time goes by the
  /// instruction. So these hold each address, and each element's address with
  /// what was last stored there.
  DenseMap<std::tuple<Value, Value, int64_t>, Value> addressesMade;
  DenseMap<std::pair<Value, int64_t>, std::pair<Value, Value>> stored;
};
} // namespace

void CodeEmitter::store(ValueRange elements, Value array, int64_t first) {
  for (Value value : elements) {
    auto &[address, held] = stored[{array, first}];
    if (!address)
      address = element(array, first);
    if (std::exchange(held, value) != value)
      LLVM::StoreOp::create(builder, value, address);
    ++first;
  }
}

Value CodeEmitter::addressIn(Value buffer, OpFoldResult offset) {
  auto dynamic = dyn_cast<Value>(offset);
  int64_t fixed =
      dynamic ? 0 : cast<IntegerAttr>(cast<Attribute>(offset)).getInt();
  Value &address = addressesMade[{buffer, dynamic, fixed}];
  if (!address)
    address = LLVM::GEPOp::create(
        builder, pointer, builder.getI8Type(), values.at(buffer),
        ValueRange(dynamic ? values.at(dynamic) : constant(fixed)));
  return address;
}

Value CodeEmitter::onStack(ValueRange elements, SmallVector<Value> &pool) {
  if (elements.empty())
    return LLVM::ZeroOp::create(builder, pointer);
  size_t order = llvm::Log2_64_Ceil(elements.size());
  pool.resize(std::max(pool.size(), order + 1));
  if (!pool[order])
    pool[order] = LLVM::AllocaOp::create(builder, pointer, pointer,
                                         constant(int64_t{1} << order));
  store(elements, pool[order]);
  return pool[order];
}

/// How many `?` come before `axis` of `buffer`, among the buffers of its role.
/// A negative axis is its first `?`.
std::optional<int64_t> CodeEmitter::placeOfDim(Value buffer, StringRef role,
                                               int64_t axis) {
  auto argument = dyn_cast<BlockArgument>(buffer);
  auto desc = argument ? launches.getArgAttrOfType<TensorDescAttr>(
                             argument.getArgNumber(), role)
                       : nullptr;
  if (!desc)
    return std::nullopt;
  int64_t place = firstPlaces.at({buffer, role});
  for (auto [index, dim] : llvm::enumerate(desc.getTensor().getShape())) {
    if (ShapedType::isDynamic(dim) && (axis < 0 || std::cmp_equal(index, axis)))
      return place;
    place += ShapedType::isDynamic(dim);
  }
  return std::nullopt;
}

void CodeEmitter::call(StringRef function, ValueRange arguments) {
  SmallVector<Value> all = {code.getArgument(0)};
  llvm::append_range(all, arguments);
  LLVM::CallOp::create(
      builder,
      procedureType(builder.getContext(),
                    llvm::to_vector(ValueRange(all).getTypes())),
      function, all);
}

/// Null unless upstream lowers `op` to something that LLVM's fast instruction
/// selector lacks. One such division sends the whole function to the slow one.
Value CodeEmitter::expandForFastSelection(Operation *op) {
  if (!isa<arith::MinSIOp, arith::MaxSIOp, arith::FloorDivSIOp>(op))
    return nullptr;
  auto compare = [&](LLVM::ICmpPredicate predicate, Value x, Value y) {
    return LLVM::ICmpOp::create(builder, predicate, x, y);
  };
  using enum LLVM::ICmpPredicate;
  Value a = values.at(op->getOperand(0)), b = values.at(op->getOperand(1));
  if (!isa<arith::FloorDivSIOp>(op))
    return LLVM::SelectOp::create(
        builder, compare(isa<arith::MinSIOp>(op) ? slt : sgt, a, b), a, b);
  Value zero = constant(0), quotient = LLVM::SDivOp::create(builder, a, b),
        isInexact = compare(ne, LLVM::MulOp::create(builder, quotient, b), a),
        isNegative = compare(slt, LLVM::XOrOp::create(builder, a, b), zero),
        roundedUp = LLVM::AndOp::create(builder, isInexact, isNegative);
  return LLVM::SubOp::create(
      builder, quotient,
      LLVM::ZExtOp::create(builder, builder.getI64Type(), roundedUp));
}

/// Copies `op` with 64 bits for an index. Upstream's patterns lower the copy.
LogicalResult CodeEmitter::emitArithmetic(Operation *op) {
  if (auto number = dyn_cast<arith::ConstantIndexOp>(op)) {
    values[number] = constant(number.value());
    return success();
  }
  if (Value expanded = expandForFastSelection(op)) {
    values[op->getResult(0)] = expanded;
    return success();
  }
  Operation *copy = builder.clone(*op);
  copy->setOperands(lowered(op->getOperands()));
  for (auto [result, own] :
       llvm::zip_equal(op->getResults(), copy->getResults())) {
    own.setType(builder.getI64Type());
    values[result] = own;
  }
  arithmetic.push_back(copy);
  return success();
}

static LogicalResult lowerArithmetic(ArrayRef<Operation *> ops) {
  if (ops.empty())
    return success();
  MLIRContext *context = ops.front()->getContext();
  LLVMTypeConverter types(context);
  RewritePatternSet patterns(context);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  return applyFullConversion(ops, LLVMConversionTarget(*context),
                             std::move(patterns));
}

LogicalResult CodeEmitter::emitLaunch(LaunchOp launch) {
  Value index = constant(std::ssize(tables.launches));
  if (failed(tables.addLaunch(launch)))
    return failure();
  SmallVector<Value> addresses, dims;
  SmallVector<LaunchOp> parts = {launch};
  llvm::append_range(parts, launch.getMemberLaunches());
  for (LaunchOp part : parts) {
    dims.append(lowered(part.getDims()));
    for (const LaunchTensor &tensor : llvm::concat<LaunchTensor>(
             part.getKernelInputs(), part.getOutputTensors()))
      if (tensor.buffer)
        addresses.push_back(addressIn(tensor.buffer, tensor.offset));
  }
  call("tbeLaunch",
       {index, onStack(addresses, addressArrays), onStack(dims, dimArrays)});
  return success();
}

LogicalResult CodeEmitter::emitMeasurement(Operation *op) {
  if (auto arena = dyn_cast<ArenaOp>(op); arena && arena.getExtra())
    store(values.at(arena.getExtra()), code.getArgument(2));
  if (auto set = dyn_cast<SetDimsOp>(op)) {
    std::optional<int64_t> place =
        placeOfDim(set.getOutput(), TbeDialect::kOutputAttr, -1);
    if (!place ||
        launches.getArgAttrOfType<TensorDescAttr>(
                    cast<BlockArgument>(set.getOutput()).getArgNumber(),
                    TbeDialect::kOutputAttr)
                .getTensor()
                .getNumDynamicDims() != set.getDims().size())
      return set.emitOpError("needs an output, and a dim for each of its `?`");
    store(lowered(set.getDims()), code.getArgument(2), 1 + *place);
    measured.insert(set.getOutput());
  }
  if (auto require = dyn_cast<RequireOp>(op)) {
    Value holds = LLVM::ICmpOp::create(
        builder,
        require.getOrLess() ? LLVM::ICmpPredicate::sle
                            : LLVM::ICmpPredicate::eq,
        values.at(require.getLeft()), values.at(require.getRight()));
    call("tbeRequire",
         {LLVM::ZExtOp::create(builder, builder.getI64Type(), holds),
          constant(tables.addText(sourceName(op->getLoc())).first),
          constant(tables.addText(require.getMessage()).first),
          onStack(lowered(require.getDims()), dimArrays)});
  }
  return success();
}

LogicalResult CodeEmitter::emitOperation(Operation *op) {
  bool runs = which == ModelFunction::Run;
  auto refuse = [&] {
    return op->emitOpError("cannot be part of a list of launches");
  };
  if (!llvm::all_of(op->getResultTypes(), llvm::IsaPred<IndexType, BufferType>))
    return refuse();
  if (isa_and_present<arith::ArithDialect>(op->getDialect()))
    return emitArithmetic(op);
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](DimOp dim) -> LogicalResult {
        std::optional<int64_t> place = placeOfDim(
            dim.getInput(), TbeDialect::kInputAttr, dim.getAxisAttr().getInt());
        if (!place)
          return dim.emitOpError("needs a `?` of an input");
        values[dim] =
            LLVM::LoadOp::create(builder, builder.getI64Type(),
                                 element(code.getArgument(1), *place));
        return success();
      })
      .Case([&](HostIntsOp ints) {
        SmallVector<Value> own;
        values[ints] = runs ? onStack(lowered(ints.getValues()), own) : Value();
        return success();
      })
      .Case([&](LaunchOp launch) {
        return runs ? emitLaunch(launch) : success();
      })
      .Case<WeightsOp, ArenaOp, ScratchOp, SetDimsOp, RequireOp>(
          [&](auto) { return runs ? success() : emitMeasurement(op); })
      .Default([&](Operation *) -> LogicalResult {
        return isa<func::ReturnOp>(op) && op->getNumOperands() == 0 ? success()
                                                                    : refuse();
      });
}

FailureOr<LLVM::LLVMFuncOp>
CodeEmitter::run(StringRef name, const DenseMap<Value, int32_t> &buffers) {
  code = LLVM::LLVMFuncOp::create(
      builder, name,
      procedureType(builder.getContext(), {pointer, pointer, pointer}),
      LLVM::Linkage::Internal);
  builder.setInsertionPointToStart(code.addEntryBlock(builder));
  auto ordered = llvm::to_vector_of<std::pair<Value, int32_t>>(buffers);
  llvm::sort(ordered, llvm::less_second());
  for (auto [buffer, index] : ordered)
    if (which == ModelFunction::Run)
      values[buffer] = LLVM::LoadOp::create(
          builder, pointer, element(code.getArgument(2), index));
  for (Operation &op : launches.getOps()) {
    builder.setLoc(op.getLoc());
    if (failed(emitOperation(&op)))
      return failure();
  }
  for (BlockArgument buffer : launches.getArguments())
    if (which == ModelFunction::Measure && tables.header.program.count == 0 &&
        !measured.contains(buffer) &&
        placeOfDim(buffer, TbeDialect::kOutputAttr, -1))
      return emitError(buffer.getLoc(),
                       "this output has a `?`, but no tbe.set_dims");
  LLVM::ReturnOp::create(builder, ValueRange());
  if (failed(lowerArithmetic(arithmetic)))
    return failure();
  return code;
}

FailureOr<LLVM::LLVMFuncOp>
tbe::emitFunction(func::FuncOp launches, ModelFunction which, StringRef name,
                  const DenseMap<Value, int32_t> &buffers,
                  ModelTables &tables) {
  return CodeEmitter(launches, which, tables).run(name, buffers);
}
