#include "Analysis/Crossings.h"
#include "Analysis/Stages.h"
#include "CodeEmitter.h"
#include "Dialect/IR/KernelSource.h"
#include "Dialect/IR/UnderflowChecks.h"
#include "ProgramSteps.h"
#include "Runtime/ModelFolder.h"
#include "tbe/Conversion/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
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

static bool callsAclnn(LaunchOp launch) {
  return launch.getBackendName() == kAclnnBackend;
}

bool tbe::isCapturable(func::FuncOp function, const Chip &chip) {
  auto launches = function.getOps<LaunchOp>();
  return chip.canCapture() && !launches.empty() &&
         llvm::all_of(launches, [](LaunchOp launch) {
           return isGenerated(launch)
                      ? llvm::all_of(launch.getMemberLaunches(), callsAclnn)
                      : callsAclnn(launch);
         });
}

namespace {
class ModelEmitter {
public:
  /// `next` is the symbol of the next entry point, or empty.
  ModelEmitter(func::FuncOp function, std::string symbol, std::string next,
               bool isInProgram)
      : function(function), symbol(std::move(symbol)), next(std::move(next)),
        isInProgram(isInProgram), builder(function.getLoc(), function),
        pointer(builder.getType<LLVM::LLVMPointerType>()) {}

  LogicalResult run(const Chip &chip);

private:
  LogicalResult readSignature();
  LogicalResult readChecks(const Chip &chip);
  LogicalResult readBuffer(Operation &op);
  void describeEntry(const Chip &chip);
  template <typename Entry>
  LLVM::GlobalOp emitTable(StringRef name, ArrayRef<Entry> entries);
  void emitModel(LLVM::LLVMFuncOp measure, LLVM::LLVMFuncOp code);

  func::FuncOp function;
  std::string symbol, next;
  bool isInProgram;
  ImplicitLocOpBuilder builder;
  Type pointer;
  ModelTables tables;
  DenseMap<Value, int32_t> bufferIndex;
};
} // namespace

/// A blocked tensor as segments pass it on: the plain one of its storage. Null
/// if that would not tell its dims.
static TensorDescAttr asStorage(TensorDescAttr desc) {
  std::optional<Shape> origin = desc.getOriginShape(),
                       stored = desc.getStorageShape();
  if (!origin || !stored ||
      !storesUnknownDims(desc.getLayout().getValue(), *origin))
    return {};
  Sizes sizes;
  for (Interval range : desc.getStorageBounds().value_or(widestRange(*stored)))
    sizes.push_back(Size::symbol("dim" + std::to_string(sizes.size()), range));
  if (toShape(llvm::map_to_vector(sizes, std::mem_fn(&Size::dim))) != *stored)
    return {};
  Block scope;
  return withRange(describeTensor(
      scope.addArgument(getTensorType(sizes, desc.getTensor().getElementType()),
                        UnknownLoc::get(desc.getContext())),
      desc.getName() ? desc.getName().getValue() : ""));
}

LogicalResult ModelEmitter::readSignature() {
  SmallVector<TensorDescAttr> inputs, outputs, states;
  for (BlockArgument argument : function.getArguments()) {
    unsigned index = argument.getArgNumber();
    auto input = function.getArgAttrOfType<TensorDescAttr>(
        index, TbeDialect::kInputAttr);
    auto output = function.getArgAttrOfType<TensorDescAttr>(
        index, TbeDialect::kOutputAttr);
    bufferIndex[argument] = static_cast<int32_t>(TbeFirstUserBuffer + index);
    if (auto state = function.getArgAttrOfType<TensorDescAttr>(
            index, TbeDialect::kStateAttr);
        state && state.getTensor().hasStaticShape() &&
        isa<BufferType>(argument.getType())) {
      states.push_back(state);
      continue;
    }
    if (!isa<BufferType>(argument.getType()) || !input == !output ||
        (input && !outputs.empty()) || !states.empty())
      return emitError(argument.getLoc(),
                       "a model's arguments are buffers with a tbe.input, "
                       "and then buffers with a tbe.output, and then static "
                       "ones with a tbe.state");
    TensorDescAttr desc = input ? input : output;
    if (!desc.getTensor().hasStaticShape() &&
        !keepsOrder(desc.getLayout().getValue()))
      desc = isInProgram ? asStorage(desc) : nullptr;
    if (!desc)
      return emitError(
          argument.getLoc(),
          "an input or output whose shape is not static must be row-major");
    (input ? inputs : outputs).push_back(desc);
  }
  FailureOr<TbeSpan> inputSpan = tables.addTensors(inputs, function.getLoc());
  FailureOr<TbeSpan> outputSpan = tables.addTensors(outputs, function.getLoc());
  FailureOr<TbeSpan> stateSpan = tables.addTensors(states, function.getLoc());
  if (failed(inputSpan) || failed(outputSpan) || failed(stateSpan))
    return failure();
  tables.header.states = *stateSpan;
  tables.header.inputs = *inputSpan;
  tables.header.outputs = *outputSpan;
  return success();
}

LogicalResult ModelEmitter::readBuffer(Operation &op) {
  auto addBuffer = [&](auto shared, int32_t index) -> LogicalResult {
    if (llvm::is_contained(llvm::make_second_range(bufferIndex), index))
      return op.emitOpError("may appear only once in a model");
    bufferIndex[shared] = index;
    tables.header.bufferBytes[index] = static_cast<int64_t>(shared.getBytes());
    return success();
  };
  return llvm::TypeSwitch<Operation *, LogicalResult>(&op)
      .Case([&](WeightsOp weights) {
        if (auto digest = op.getAttrOfType<IntegerAttr>(kWeightsDigestAttr))
          tables.header.weightsDigest = digest.getValue().getLimitedValue();
        return addBuffer(weights, TbeWeightsBuffer);
      })
      .Case([&](ArenaOp arena) { return addBuffer(arena, TbeArenaBuffer); })
      .Case([&](ScratchOp scratch) {
        return addBuffer(scratch, TbeScratchBuffer);
      })
      .Default([](Operation *) { return success(); });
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

void ModelEmitter::emitModel(LLVM::LLVMFuncOp measure, LLVM::LLVMFuncOp code) {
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
      measure,
      code};
  static_assert(offsetof(TbeModel, next) == sizeof fields);
  auto type = LLVM::LLVMStructType::getLiteral(
      builder.getContext(), SmallVector<Type>(std::size(fields) + 1, pointer));
  auto model = LLVM::GlobalOp::create(builder, type, /*isConstant=*/true,
                                      StringRef(symbol).contains('.')
                                          ? LLVM::Linkage::Private
                                          : LLVM::Linkage::External,
                                      symbol, Attribute());
  builder.createBlock(&model.getInitializerRegion());
  Value value = LLVM::PoisonOp::create(builder, type);
  for (auto [index, field] : llvm::enumerate(fields))
    value = LLVM::InsertValueOp::create(
        builder, value,
        LLVM::AddressOfOp::create(builder, pointer,
                                  SymbolTable::getSymbolName(field)),
        static_cast<int64_t>(index));
  Value following = next.empty()
                        ? Value(LLVM::ZeroOp::create(builder, pointer))
                        : LLVM::AddressOfOp::create(builder, pointer, next);
  value = LLVM::InsertValueOp::create(builder, value, following,
                                      std::ssize(fields));
  LLVM::ReturnOp::create(builder, value);
}

static TbeOverflowCheck checkFor(OverflowStatus status) {
  switch (status) {
  case OverflowStatus::ByCall:
    return TbeOverflowByCall;
  case OverflowStatus::ByOperator:
    return TbeOverflowByOperator;
  case OverflowStatus::OnRequest:
    return TbeOverflowOnRequest;
  }
  llvm_unreachable("unknown overflow status");
}

LogicalResult ModelEmitter::readChecks(const Chip &chip) {
  if (function->hasAttr(TbeDialect::kCheckOverflowAttr))
    tables.header.overflowCheck = checkFor(chip.overflowStatus());
  Attribute list = function->getAttr(kCheckUnderflowAttr);
  if (!list)
    return success();
  Shape words;
  for (const UnderflowCheck &check :
       readUnderflowChecks(list).value_or(std::vector<UnderflowCheck>())) {
    TbeSpan inputs = tables.header.inputs;
    if (check.input >= inputs.count ||
        tables.tensors[inputs.first + check.input].dataType !=
            static_cast<int64_t>(DataType::Float32))
      return emitError(function.getLoc())
             << kCheckUnderflowAttr << " names input " << check.input
             << ", which is no float32 input";
    words.insert(words.end(),
                 {check.input, std::bit_cast<uint32_t>(check.least),
                  tables.addText(check.node).first});
  }
  tables.header.underflowChecks = tables.addIntegers(words);
  return success();
}

void ModelEmitter::describeEntry(const Chip &chip) {
  TbeModelHeader &header = tables.header;
  header.backends = tables.addIntegers(tables.backends);
  auto name = function->getAttrOfType<StringAttr>(TbeDialect::kEntryAttr);
  header.entryName = tables.addText(name ? name.getValue() : "");
  header.isGear = function->hasAttr(TbeDialect::kGearAttr);
  header.isCapturable = isCapturable(function, chip);
  if (auto length =
          function->getAttrOfType<IntegerAttr>(TbeDialect::kCacheLengthAttr))
    header.cacheLength =
        static_cast<int64_t>(length.getValue().getLimitedValue(INT32_MAX));
}

LogicalResult ModelEmitter::run(const Chip &chip) {
  if (function.isExternal() ||
      (isGraph(function) && function.getNumResults() != 0))
    return emitError(function.getLoc(),
                     "this function is not a list of launches; run "
                     "--tbe-lower-to-launch first");
  tables.header.socVersion = tables.addText(chip.name);
  tables.header.chipFamily = tables.addText(chip.storeName);
  if (failed(readSignature()) ||
      (isProgram(function) && failed(encodeProgram(function, tables))) ||
      failed(readChecks(chip)))
    return failure();
  for (Operation &op : function.getOps())
    if (failed(readBuffer(op)))
      return failure();
  FailureOr<LLVM::LLVMFuncOp> measure =
      emitFunction(function, ModelFunction::Measure, symbol + ".measure",
                   bufferIndex, tables);
  if (failed(measure))
    return failure();
  FailureOr<LLVM::LLVMFuncOp> code = emitFunction(
      function, ModelFunction::Run, symbol + ".run", bufferIndex, tables);
  if (failed(code))
    return failure();
  describeEntry(chip);
  emitModel(*measure, *code);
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
    auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
    // While the program still comes first.
    auto areSegments = llvm::map_to_vector(functions, isSegment);
    declareRuntime(module);
    auto followsAnother = [&](size_t index) {
      return index != 0 && index < functions.size() &&
             functions[index]->hasAttr(TbeDialect::kEntryAttr) &&
             functions[index - 1]->hasAttr(TbeDialect::kEntryAttr);
    };
    // Only the first entry point has a public symbol.
    SmallVector<std::string> symbols, nexts;
    for (size_t index = 0; index < functions.size(); ++index) {
      symbols.push_back(followsAnother(index) ? nexts.back()
                                              : modelSymbol(functions[index]));
      nexts.push_back(followsAnother(index + 1)
                          ? modelSymbol(functions[0]) + ".entry" +
                                std::to_string(index + 1)
                          : "");
    }
    for (auto [function, symbol, next, isInProgram] :
         llvm::zip_equal(functions, symbols, nexts, areSegments))
      if (failed(ModelEmitter(function, symbol, next, isInProgram).run(*chip)))
        return signalPassFailure();
    module->removeAttr(TbeDialect::kTargetAttr);
  }
};
} // namespace
