#include "ModelTables.h"
#include "tbe/Analysis/Stages.h"
#include "tbe/Conversion/Passes.h"
#include "tbe/Runtime/ModelFolder.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <span>

namespace tbe {
#define GEN_PASS_DEF_CONVERTTBETOLLVMPASS
#include "tbe/Conversion/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

std::string tbe::modelSymbol(func::FuncOp function) {
  std::string symbol = folder::kSymbolPrefix + function.getName().str();
  std::ranges::replace_if(
      symbol, [](char c) { return !llvm::isAlnum(c); }, '_');
  return symbol;
}

namespace {
class ModelEmitter {
public:
  ModelEmitter(func::FuncOp function, LLVM::LLVMFuncOp launchFunction)
      : function(function), launchFunction(launchFunction),
        symbol(modelSymbol(function)), builder(function.getLoc(), function),
        pointer(builder.getType<LLVM::LLVMPointerType>()) {}

  LogicalResult run(const Chip &chip);

private:
  /// A buffer, by its place in the runtime's list, and an offset.
  using Address = std::pair<int32_t, int64_t>;

  struct Call {
    Location loc;
    int64_t index;
    SmallVector<Address> addresses;
  };

  LogicalResult readSignature();
  LogicalResult readOperation(Operation &op);
  LogicalResult readAddresses(LaunchOp launch, Call &call);
  Value constant(int64_t value);
  LLVM::LLVMFuncOp emitCode();
  template <typename Entry>
  LLVM::GlobalOp emitTable(StringRef name, ArrayRef<Entry> entries);
  void emitModel();

  func::FuncOp function;
  LLVM::LLVMFuncOp launchFunction;
  std::string symbol;
  ImplicitLocOpBuilder builder;
  Type pointer;
  ModelTables tables;
  DenseMap<Value, int32_t> bufferIndex;
  std::vector<Call> calls;
};
} // namespace

LogicalResult ModelEmitter::readSignature() {
  SmallVector<TensorDescAttr> inputs, outputs;
  for (BlockArgument argument : function.getArguments()) {
    unsigned index = argument.getArgNumber();
    auto input = function.getArgAttrOfType<TensorDescAttr>(
        index, TbeDialect::kInputAttr);
    auto output = function.getArgAttrOfType<TensorDescAttr>(
        index, TbeDialect::kOutputAttr);
    if (!isa<BufferType>(argument.getType()) || !input == !output ||
        (input && !outputs.empty()))
      return emitError(argument.getLoc(),
                       "a model's arguments are buffers with a tbe.input, "
                       "and then buffers with a tbe.output");
    (input ? inputs : outputs).push_back(input ? input : output);
    bufferIndex[argument] = static_cast<int32_t>(TbeFirstUserBuffer + index);
  }
  FailureOr<TbeSpan> inputSpan = tables.addTensors(inputs, function.getLoc());
  FailureOr<TbeSpan> outputSpan = tables.addTensors(outputs, function.getLoc());
  if (failed(inputSpan) || failed(outputSpan))
    return failure();
  tables.header.inputs = *inputSpan;
  tables.header.outputs = *outputSpan;
  return success();
}

LogicalResult ModelEmitter::readAddresses(LaunchOp launch, Call &call) {
  if (!launch.getOffsets().empty())
    return launch.emitOpError("has an offset that is not static");
  for (auto [buffer, offset] :
       llvm::zip_equal(launch.getBuffers(), launch.getStaticOffsets()))
    call.addresses.emplace_back(bufferIndex.at(buffer), offset);
  return success(llvm::all_of(launch.getMemberLaunches(), [&](LaunchOp member) {
    return succeeded(readAddresses(member, call));
  }));
}

LogicalResult ModelEmitter::readOperation(Operation &op) {
  auto addBuffer = [&](auto shared, int32_t index) -> LogicalResult {
    if (llvm::is_contained(llvm::make_second_range(bufferIndex), index))
      return op.emitOpError("may appear only once in a model");
    bufferIndex[shared] = index;
    tables.header.bufferBytes[index] = static_cast<int64_t>(shared.getBytes());
    return success();
  };
  return llvm::TypeSwitch<Operation *, LogicalResult>(&op)
      .Case([&](WeightsOp weights) {
        return addBuffer(weights, TbeWeightsBuffer);
      })
      .Case([&](ArenaOp arena) { return addBuffer(arena, TbeArenaBuffer); })
      .Case([&](ScratchOp scratch) {
        return addBuffer(scratch, TbeScratchBuffer);
      })
      .Case([&](LaunchOp launch) {
        calls.push_back({launch.getLoc(), std::ssize(tables.launches)});
        return success(succeeded(tables.addLaunch(launch)) &&
                       succeeded(readAddresses(launch, calls.back())));
      })
      .Default([](Operation *other) -> LogicalResult {
        if (isa<func::ReturnOp>(other) && other->getNumOperands() == 0)
          return success();
        return other->emitOpError("cannot be part of a list of launches");
      });
}

Value ModelEmitter::constant(int64_t value) {
  return LLVM::ConstantOp::create(builder, builder.getI64Type(), value);
}

LLVM::LLVMFuncOp ModelEmitter::emitCode() {
  auto type = LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(),
                                          {pointer, pointer});
  auto code = LLVM::LLVMFuncOp::create(builder, symbol + ".run", type,
                                       LLVM::Linkage::Internal);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(code.addEntryBlock(builder));
  auto element = [&](Value array, int32_t index) {
    return LLVM::GEPOp::create(builder, pointer, pointer, array,
                               ArrayRef<LLVM::GEPArg>{index});
  };

  SmallVector<Value> buffers;
  for (unsigned index = 0;
       index < TbeFirstUserBuffer + function.getNumArguments(); ++index)
    buffers.push_back(LLVM::LoadOp::create(
        builder, pointer,
        element(code.getArgument(1), static_cast<int32_t>(index))));
  int64_t most = 1;
  for (const Call &call : calls)
    most = std::max(most, std::ssize(call.addresses));
  Value addresses =
      LLVM::AllocaOp::create(builder, pointer, pointer, constant(most));

  for (const Call &call : calls) {
    builder.setLoc(call.loc);
    for (auto [slot, place] : llvm::enumerate(call.addresses)) {
      Value address = LLVM::GEPOp::create(builder, pointer, builder.getI8Type(),
                                          buffers[place.first],
                                          ValueRange(constant(place.second)));
      LLVM::StoreOp::create(builder, address,
                            element(addresses, static_cast<int32_t>(slot)));
    }
    LLVM::CallOp::create(
        builder, launchFunction,
        ValueRange{code.getArgument(0), constant(call.index), addresses});
  }
  builder.setLoc(function.getLoc());
  LLVM::ReturnOp::create(builder, ValueRange());
  return code;
}

template <typename Entry>
LLVM::GlobalOp ModelEmitter::emitTable(StringRef name,
                                       ArrayRef<Entry> entries) {
  static_assert(std::has_unique_object_representations_v<Entry> &&
                alignof(Entry) == 8);
  // LLVM wants at least one element.
  SmallVector<int64_t> words(
      std::max<size_t>(1, entries.size() * sizeof(Entry) / 8));
  std::ranges::copy(std::as_bytes(std::span(entries.data(), entries.size())),
                    reinterpret_cast<std::byte *>(words.data()));
  return LLVM::GlobalOp::create(
      builder, LLVM::LLVMArrayType::get(builder.getI64Type(), words.size()),
      /*isConstant=*/true, LLVM::Linkage::Private, (symbol + "." + name).str(),
      builder.getI64TensorAttr(words));
}

void ModelEmitter::emitModel() {
  // In the order of TbeModel's fields.
  Operation *fields[] = {
      emitTable("header", ArrayRef(tables.header)),
      emitTable("launches", ArrayRef(tables.launches)),
      emitTable("tensors", ArrayRef(tables.tensors)),
      emitTable("attributes", ArrayRef(tables.attributes)),
      emitTable("integers", ArrayRef(tables.integers)),
      LLVM::GlobalOp::create(
          builder,
          LLVM::LLVMArrayType::get(builder.getI8Type(), tables.text.size()),
          /*isConstant=*/true, LLVM::Linkage::Private, symbol + ".text",
          builder.getStringAttr(tables.text)),
      emitCode()};
  static_assert(sizeof(TbeModel) == sizeof fields);
  auto type = LLVM::LLVMStructType::getLiteral(
      builder.getContext(), SmallVector<Type>(std::size(fields), pointer));
  auto model =
      LLVM::GlobalOp::create(builder, type, /*isConstant=*/true,
                             LLVM::Linkage::External, symbol, Attribute());
  builder.createBlock(&model.getInitializerRegion());
  Value value = LLVM::PoisonOp::create(builder, type);
  for (auto [index, field] : llvm::enumerate(fields))
    value = LLVM::InsertValueOp::create(
        builder, value,
        LLVM::AddressOfOp::create(builder, pointer,
                                  SymbolTable::getSymbolName(field)),
        static_cast<int64_t>(index));
  LLVM::ReturnOp::create(builder, value);
}

LogicalResult ModelEmitter::run(const Chip &chip) {
  if (function.isExternal() ||
      (isGraph(function) && function.getNumResults() != 0))
    return emitError(function.getLoc(),
                     "this function is not a list of launches; run "
                     "--tbe-lower-to-launch first");
  tables.header.socVersion = tables.addText(chip.name);
  if (failed(readSignature()))
    return failure();
  for (Operation &op : function.getOps())
    if (failed(readOperation(op)))
      return failure();
  emitModel();
  function.erase();
  return success();
}

namespace {
struct ConvertTbeToLLVMPass
    : tbe::impl::ConvertTbeToLLVMPassBase<ConvertTbeToLLVMPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Chip> chip = lookupChip(module);
    if (failed(chip))
      return signalPassFailure();
    auto builder =
        ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
    Type pointer = builder.getType<LLVM::LLVMPointerType>();
    auto launchFunction = LLVM::LLVMFuncOp::create(
        builder, "tbeLaunch",
        LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(),
                                    {pointer, builder.getI64Type(), pointer}));
    for (auto function :
         llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (failed(ModelEmitter(function, launchFunction).run(*chip)))
        return signalPassFailure();
    module->removeAttr(TbeDialect::kTargetAttr);
  }
};
} // namespace
