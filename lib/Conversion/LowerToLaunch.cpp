#include "Analysis/Stages.h"
#include "Analysis/States.h"
#include "Backend/AscendC/KernelPlan.h"
#include "Backend/Backends.h"
#include "Backend/Ge/Operators.h"
#include "HostCode.h"
#include "Runtime/Digest.h"
#include "Slices.h"
#include "tbe/Analysis/FusionChecker.h"
#include "tbe/Analysis/MemoryPlan.h"
#include "tbe/Conversion/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"

namespace tbe {
#define GEN_PASS_DEF_LOWERTOLAUNCHPASS
#include "tbe/Conversion/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

/// aclFormat has no group count.
static bool fitsSingleOperatorCall(TensorDescAttr desc) {
  return desc.getLayout().getValue().groups == 1;
}

static bool isAtomic(KernelOpInterface op) {
  return op.getAtomicSplit() &&
         op.getKernelAttr().getEngine() == Engine::AiCore;
}

namespace {
class Lowering {
public:
  explicit Lowering(func::FuncOp function)
      : function(function), builder(function.getContext()) {}

  LogicalResult run();

private:
  struct Address {
    Value buffer;
    OpFoldResult offset;
  };

  static LaunchTensor at(Address address, TensorDescAttr desc) {
    return {desc, address.buffer, address.offset};
  }
  LaunchOp createLaunch(Location loc, StringRef type,
                        SmallVector<LaunchParam> inputs,
                        SmallVector<LaunchParam> outputs,
                        ArrayRef<CallAttribute> attributes);

  SmallVector<DictionaryAttr> addArguments();
  Address addWeight(Value constant, bool unpacked);
  void placeResults();
  LaunchTensor locate(const CallTensor &tensor);
  FailureOr<SmallVector<LaunchParam>> locateForCall(ArrayRef<CallParam> params);
  void createLaunch(KernelOpInterface op, ArrayRef<LaunchParam> inputs,
                    ArrayRef<LaunchParam> outputs,
                    ArrayRef<CallAttribute> attributes);
  LogicalResult lowerOperator(KernelOpInterface op, const OperatorCall &call);
  void lowerSlice(const Slice &slice);
  LogicalResult checkSliced(Operation *op);
  std::string nameKernel(LaunchOp group, ArrayAttr contents);
  std::string kernelName(LaunchOp group);
  LogicalResult lowerGroup(Operation *group);
  LogicalResult lowerGenerated(FusedOp fused);

  func::FuncOp function;
  OpBuilder builder;
  std::unique_ptr<Block> body = std::make_unique<Block>();
  WeightsOp weights;
  ArenaOp arena;
  ScratchOp scratch;
  DenseMap<Value, Address> addresses, unpackedAddresses;
  /// The buffer of each result of the function.
  SmallVector<Value> resultBuffers;
  /// By the contents of a kernel: its name, and how many groups have had it.
  DenseMap<ArrayAttr, std::pair<std::string, int>> kernelNames;
  /// The parts of those contents, as printed.
  DenseMap<Attribute, std::string> texts;
  std::optional<FusionChecker> checker;
  std::optional<HostCode> host;
};
} // namespace

SmallVector<DictionaryAttr> Lowering::addArguments() {
  SmallVector<DictionaryAttr> attributes;
  auto add = [&](StringRef role, Value tensor, const std::string &name) {
    attributes.push_back(builder.getDictionaryAttr(
        NamedAttribute(role, withRange(describeTensor(tensor, name)))));
    return body->addArgument(builder.getType<BufferType>(), tensor.getLoc());
  };
  for (BlockArgument input : function.getArguments())
    if (!stateOf(input))
      addresses[input] = {add(TbeDialect::kInputAttr, input,
                              inputName(function, input.getArgNumber())),
                          builder.getIndexAttr(0)};
  for (OpOperand &result : function.front().back().getOpOperands())
    resultBuffers.push_back(
        stateOf(result) ? Value()
                        : add(TbeDialect::kOutputAttr, result.get(),
                              outputName(function, result.getOperandNumber())));
  for (BlockArgument state : function.getArguments()) {
    if (!stateOf(state))
      continue;
    addresses[state] = {
        add(TbeDialect::kStateAttr, state, stateOf(state).str()),
        builder.getIndexAttr(0)};
    if (OpOperand *next = nextValueOf(state))
      resultBuffers[next->getOperandNumber()] = addresses[state].buffer;
  }
  return attributes;
}

Lowering::Address Lowering::addWeight(Value constant, bool unpacked) {
  auto [known, isNew] =
      (unpacked ? unpackedAddresses : addresses).try_emplace(constant);
  if (!isNew)
    return known->second;
  OpBuilder inside = OpBuilder::atBlockEnd(weights.getBody());
  Value value = inside.clone(*constant.getDefiningOp())->getResult(0);
  if (unpacked) {
    // Only a tbe.deferred is blocked, and its last step packs it.
    Operation *yield = &value.getDefiningOp<DeferredOp>().getBody()->back();
    Value packed = yield->getOperand(0);
    value.setType(cast<RankedTensorType>(value.getType()).dropEncoding());
    yield->setOperand(
        0, OpBuilder(yield).createOrFold<TransDataOp>(
               value.getLoc(), value.getType(), packed, KernelAttr()));
    if (packed.use_empty())
      packed.getDefiningOp()->erase();
  }
  auto offset = static_cast<int64_t>(weights.getBytes());
  WeightOp::create(inside, value.getLoc(), value, offset);
  weights.setBytes(slotEnd(offset, storageBytes(value)));
  return known->second = {weights, builder.getIndexAttr(offset)};
}

void Lowering::placeResults() {
  SmallVector<Value> binned;
  function.walk([&](Operation *op) {
    if (kernelsOf(op).empty() || isa<DeferredOp>(op->getParentOp()))
      return;
    for (Value result : op->getResults()) {
      SlotAttr slot = slotOf(result);
      int64_t position = slot.getPosition();
      auto inShared = [&](auto buffer) {
        buffer.setBytes(std::max<uint64_t>(
            buffer.getBytes(), slotEnd(position, storageBytes(result))));
        return Address{buffer, builder.getIndexAttr(position)};
      };
      if (slot.getKind() == SlotKind::Bin) {
        host->addToBin(position, result);
        binned.push_back(result);
      } else if (slot.getKind() != SlotKind::Output) {
        addresses[result] = slot.getKind() == SlotKind::Arena
                                ? inShared(arena)
                                : inShared(scratch);
      } else {
        addresses[result] = {resultBuffers[position], builder.getIndexAttr(0)};
      }
    }
  });
  host->placeBins(arena);
  for (Value result : binned)
    addresses[result] = {arena,
                         host->offsetOfBin(slotOf(result).getPosition())};
}

LaunchOp Lowering::createLaunch(Location loc, StringRef type,
                                SmallVector<LaunchParam> inputs,
                                SmallVector<LaunchParam> outputs,
                                ArrayRef<CallAttribute> attributes) {
  SmallVector<Value> dims;
  for (LaunchParam &param : llvm::concat<LaunchParam>(inputs, outputs))
    for (LaunchTensor &tensor : param.tensors) {
      if (!tensor.desc.getLayout().getSizes())
        continue;
      dims.append(host->dynamicDims(sizesOf(tensor.desc)));
      tensor.desc = withRange(tensor.desc);
    }
  return LaunchOp::create(builder, loc, type, inputs, outputs, attributes,
                          dims);
}

LaunchTensor Lowering::locate(const CallTensor &tensor) {
  if (tensor.computed)
    return at(
        {host->hostInts(tensor.computed.getValues()), builder.getIndexAttr(0)},
        tensor.desc);
  if (!tensor.value)
    return {tensor.desc};
  Value source = viewSource(tensor.value);
  Address address = isConstant(source) ? addWeight(source, /*unpacked=*/false)
                                       : addresses.at(source);
  if (int64_t offset = viewOffset(tensor.value).value_or(0)) {
    auto bin = dyn_cast<Value>(address.offset);
    address.offset =
        bin ? OpFoldResult(host->add(bin, offset))
            : builder.getIndexAttr(
                  cast<IntegerAttr>(cast<Attribute>(address.offset)).getInt() +
                  offset);
  }
  return at(address, tensor.desc);
}

FailureOr<SmallVector<LaunchParam>>
Lowering::locateForCall(ArrayRef<CallParam> params) {
  SmallVector<LaunchParam> result;
  for (const CallParam &param : params) {
    result.push_back({param.kind});
    for (const CallTensor &tensor : param.tensors) {
      if (fitsSingleOperatorCall(tensor.desc)) {
        result.back().tensors.push_back(locate(tensor));
        continue;
      }
      if (!isConstant(tensor.value))
        return emitError(
            tensor.value.getLoc(),
            "AscendCL cannot describe a grouped filter that is packed at run "
            "time; pass it in its origin format");
      result.back().tensors.push_back(
          at(addWeight(tensor.value, /*unpacked=*/true),
             inOriginFormat(tensor.desc)));
    }
  }
  return result;
}

void Lowering::createLaunch(KernelOpInterface op, ArrayRef<LaunchParam> inputs,
                            ArrayRef<LaunchParam> outputs,
                            ArrayRef<CallAttribute> attributes) {
  KernelAttr kernel = op.getKernelAttr();
  auto launch =
      createLaunch(op.getLoc(), kernel.getOpType(), llvm::to_vector(inputs),
                   llvm::to_vector(outputs), attributes);
  if (kernel.getBackend())
    launch->setAttr(TbeDialect::kBackendAttr, kernel.getBackend());
  if (tiedOperand(op))
    launch->setAttr(TbeDialect::kInPlaceAttr, builder.getUnitAttr());
  if (kernel.getEngine() != Engine::AiCore)
    launch.setEngine(kernel.getEngine());
  else if (!kernel.getBackend() &&
           op.getFusionPattern() != FusionPattern::Opaque)
    launch.setPattern(op.getFusionPattern());
}

LogicalResult Lowering::lowerOperator(KernelOpInterface op,
                                      const OperatorCall &call) {
  FailureOr<SmallVector<LaunchParam>> inputs = locateForCall(call.inputs);
  FailureOr<SmallVector<LaunchParam>> outputs = locateForCall(call.outputs);
  if (failed(inputs) || failed(outputs))
    return failure();
  createLaunch(op, *inputs, *outputs, call.attributes);
  return success();
}

void Lowering::lowerSlice(const Slice &slice) {
  auto locateAll = [&](const CallParam &param) {
    LaunchParam result{param.kind};
    for (const CallTensor &tensor : param.tensors)
      result.tensors.push_back(locate(tensor));
    return result;
  };
  createLaunch(slice.member, llvm::map_to_vector(slice.call.inputs, locateAll),
               llvm::map_to_vector(slice.call.outputs, locateAll),
               slice.call.attributes);
}

/// All that decides what the kernel of `group` computes.
static ArrayAttr contentsOf(LaunchOp group, StringAttr chip) {
  SmallVector<Attribute, 16> parts = {chip, group.getInputs(),
                                      group.getOutputs()};
  for (LaunchOp member : group.getMemberLaunches())
    parts.append({member.getOpTypeAttr(), member.getInputs(),
                  member.getOutputs(), member.getAttrValues()});
  for (LaunchOp slice : group.getSliceLaunches())
    parts.append({slice.getInputs(), slice.getOutputs()});
  SmallVector<int64_t> sources;
  for (std::optional<MemberOutput> source :
       LaunchOp::traceInputs(group.getMembers()))
    sources.push_back(source ? static_cast<int64_t>(source->member) : -1);
  parts.push_back(DenseI64ArrayAttr::get(group.getContext(), sources));
  return ArrayAttr::get(group.getContext(), parts);
}

/// As in CANN, a digest of what the kernel computes ends its name, so that a
/// binary built for another model is never taken for it.
std::string Lowering::nameKernel(LaunchOp group, ArrayAttr contents) {
  std::string name = "te_fused_op";
  constexpr size_t kLongestPrefix = 64;
  for (LaunchOp member : group.getMemberLaunches())
    if (name.size() < kLongestPrefix)
      name += "_" + member.getOpType().lower();
  llvm::erase_if(name, [](char c) { return !llvm::isAlnum(c) && c != '_'; });
  Digest whole;
  for (Attribute part : contents) {
    std::string &text = texts[part];
    if (text.empty())
      llvm::raw_string_ostream(text) << part << ";";
    whole.add(text);
  }
  return name + "_" +
         llvm::utohexstr(whole.value(), /*LowerCase=*/true, /*Width=*/16);
}

std::string Lowering::kernelName(LaunchOp group) {
  auto target = function->getParentOp()->getAttrOfType<TargetAttr>(
      TbeDialect::kTargetAttr);
  ArrayAttr contents = contentsOf(
      group, builder.getStringAttr(target ? target.getSocVersion() : ""));
  auto &[name, uses] = kernelNames[contents];
  if (uses++ == 0)
    return name = nameKernel(group, contents);
  return name + "_" + std::to_string(uses - 1);
}

/// Slices can be cut only from a legal group.
LogicalResult Lowering::checkSliced(Operation *op) {
  auto group = dyn_cast<FusedOp>(op);
  if (!group || (!group.getL1() && llvm::none_of(kernelsOf(op), &isAtomic)))
    return success();
  FailureOr<Target> target = lookupTarget(function);
  if (succeeded(target) && !checker)
    if (FailureOr<FusionChecker> created =
            FusionChecker::create(function.front(), *target);
        succeeded(created))
      checker.emplace(*std::move(created));
  if (!checker)
    return failure();
  SmallVector<Violation, 1> violations = checker->check(group);
  if (!violations.empty())
    return emitError(violations[0].op->getLoc())
           << "fusion rule '" << stringifyBreach(violations[0].rule)
           << "': " << violations[0].reason;
  return success();
}

/// `group` may also be one operator that runs in parts.
LogicalResult Lowering::lowerGroup(Operation *group) {
  if (failed(checkSliced(group)))
    return failure();
  SmallVector<LaunchParam> inputs, outputs;
  SmallVector<KernelOpInterface> members = kernelsOf(group);
  SmallVector<OperatorCall, 0> calls;
  for (KernelOpInterface member : members) {
    if (member.getKernelAttr().getBackend())
      return member->emitOpError("needs a kernel of GE's to be in a group");
    calls.push_back(ge::callOf(member, ge::chosenOperatorOf(member)));
  }
  for (auto [member, call] : llvm::zip_equal(members, calls)) {
    for (const CallParam &param : call.inputs)
      for (const CallTensor &tensor : param.tensors)
        if (!tensor.value ||
            viewSource(tensor.value).getParentBlock() == &function.front())
          inputs.push_back({ParamKind::Required, {locate(tensor)}});
    for (const CallParam &param : call.outputs)
      for (auto [desc, value, computed] : param.tensors)
        if (member == group ||
            llvm::any_of(value.getUsers(), llvm::IsaPred<YieldOp>))
          outputs.push_back(
              {ParamKind::Required,
               {locate(
                   {isAtomic(member) ? accumulating(desc) : desc, value})}});
  }
  auto launch = createLaunch(group->getLoc(), "", inputs, outputs, {});
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&launch.getMembers());
  for (auto [member, call] : llvm::zip_equal(members, calls))
    if (failed(lowerOperator(member, call)))
      return failure();
  if (std::vector<Slice> slices = cutIntoSlices(group); !slices.empty()) {
    builder.createBlock(&launch.getSlices());
    for (const Slice &slice : slices)
      lowerSlice(slice);
  }
  launch.setOpType(kernelName(launch));
  return success();
}

LogicalResult Lowering::lowerGenerated(FusedOp fused) {
  ascendc::Group group(fused);
  auto params = [&](ArrayRef<Value> tensors) {
    return llvm::map_to_vector(tensors, [&](Value tensor) {
      return LaunchParam{ParamKind::Required,
                         {locate({describeTensor(tensor, ""), tensor})}};
    });
  };
  SmallVector<LaunchParam> inputs = llvm::to_vector(params(group.inputs));
  if (!group.symbols.empty())
    inputs.push_back({ParamKind::Required,
                      {locate(OperatorCall(fused.getContext())
                                  .sizesInput("dims", group.symbols)
                                  .inputs[0]
                                  .tensors[0])}});
  std::optional<KernelSource> source =
      KernelSource::read(fused->getAttr(kSourceAttr));
  std::string name = source ? source->name.str() : group.stem();
  auto launch = createLaunch(fused.getLoc(), name, inputs,
                             llvm::to_vector(params(group.outputs)), {});
  launch->setAttr(TbeDialect::kBackendAttr,
                  builder.getStringAttr(kGeneratedBackend));
  if (source)
    launch->setAttr(kSourceAttr, source->write());
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&launch.getMembers());
  for (KernelOpInterface member : kernelsOf(fused)) {
    if (isJoinedInPlace(member))
      continue;
    if (FailureOr<OperatorCall> call = callOf(member);
        failed(call) || failed(lowerOperator(member, *call)))
      return failure();
  }
  return success();
}

LogicalResult Lowering::run() {
  if (failed(verifyMemoryPlan(function.front())))
    return failure();
  SmallVector<DictionaryAttr> argumentAttributes = addArguments();
  Location loc = function.getLoc();
  builder.setInsertionPointToEnd(body.get());
  Type buffer = builder.getType<BufferType>();
  weights = WeightsOp::create(builder, loc, buffer, 0);
  weights.getContents().emplaceBlock();
  arena = ArenaOp::create(builder, loc, buffer, 0, Value());
  scratch = ScratchOp::create(builder, loc, buffer, 0);

  host.emplace(weights);
  host->bindInputs(function, body->getArguments());
  host->guard(function);
  for (auto [result, output] :
       llvm::zip_equal(function.front().back().getOperands(), resultBuffers))
    host->setDims(output, result);
  placeResults();

  for (Operation &op : function.front().without_terminator()) {
    auto kernel = dyn_cast<KernelOpInterface>(op);
    if (isa<ConstantOp, DeferredOp>(op) || (kernel && kernel.isView()))
      continue;

    if (llvm::all_of(op.getResults(),
                     [](Value result) { return storageBytes(result) == 0; }) ||
        (kernel && isJoinedInPlace(kernel)))
      continue;
    if (isGenerated(&op)) {
      if (failed(lowerGenerated(cast<FusedOp>(op))))
        return failure();
    } else if (!kernel || isAtomic(kernel)) {
      if (failed(lowerGroup(&op)))
        return failure();
    } else if (FailureOr<OperatorCall> call = callOf(kernel);
               failed(call) || failed(lowerOperator(kernel, *call))) {
      return failure();
    }
  }
  func::ReturnOp::create(builder, function.front().back().getLoc());
  for (Operation *shared :
       std::initializer_list<Operation *>{weights, arena, scratch})
    if (shared->use_empty())
      shared->erase();

  function.eraseBody();
  function.setType(builder.getFunctionType(body->getArgumentTypes(), {}));
  function.getBody().push_back(body.release());
  function.setAllArgAttrs(argumentAttributes);
  function.removeResAttrsAttr();
  return success();
}

namespace {
struct LowerToLaunchPass : tbe::impl::LowerToLaunchPassBase<LowerToLaunchPass> {
  void runOnOperation() override {
    if (isGraph(getOperation()) && failed(Lowering(getOperation()).run()))
      signalPassFailure();
  }
};
} // namespace
