// What tbe.launch holds and checks. Its syntax is in LaunchSyntax.cpp.

#include "KernelSource.h"
#include "LaunchOperands.h"
#include "Memo.h"
#include "tbe/Dialect/IR/TbeOps.h"
#include "tbe/Layout/Cast.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace tbe;

void LaunchOp::build(OpBuilder &builder, OperationState &state, StringRef type,
                     ArrayRef<LaunchParam> inputs,
                     ArrayRef<LaunchParam> outputs,
                     ArrayRef<CallAttribute> attributes, ValueRange dims) {
  SmallVector<Value> buffers, offsets;
  SmallVector<int64_t> staticOffsets;
  auto collect = [&](ArrayRef<LaunchParam> params) {
    SmallVector<Attribute> entries;
    for (const LaunchParam &param : params) {
      SmallVector<TensorDescAttr> descs;
      for (const LaunchTensor &tensor : param.tensors) {
        descs.push_back(tensor.desc);
        if (!tensor.buffer)
          continue;
        buffers.push_back(tensor.buffer);
        dispatchIndexOpFoldResult(tensor.offset, offsets, staticOffsets);
      }
      entries.push_back(
          ParamAttr::get(builder.getContext(), param.kind, descs));
    }
    return builder.getArrayAttr(entries);
  };

  Properties &properties = state.getOrAddProperties<Properties>();
  properties.op_type = builder.getStringAttr(type);
  properties.inputs = collect(inputs);
  properties.outputs = collect(outputs);
  properties.static_offsets = builder.getDenseI64ArrayAttr(staticOffsets);
  SmallVector<Attribute> names, values;
  for (auto [name, value] : attributes) {
    names.push_back(name);
    values.push_back(value);
  }
  properties.attr_names = builder.getArrayAttr(names);
  properties.attr_values = builder.getArrayAttr(values);
  ValueRange segments[] = {buffers, offsets, dims};
  for (auto [size, operands] :
       llvm::zip_equal(properties.operandSegmentSizes, segments)) {
    size = static_cast<int32_t>(operands.size());
    state.addOperands(operands);
  }
  state.addRegion();
  state.addRegion();
}

static size_t countBuffers(ArrayAttr params) {
  size_t count = 0;
  for (ParamAttr param : params.getAsRange<ParamAttr>())
    count += llvm::count_if(param.getTensors(), [](TensorDescAttr desc) {
      return !desc.hasValue();
    });
  return count;
}

LaunchOperands::LaunchOperands(LaunchOp op) {
  auto buffer = op.getBuffers().begin(), dynamic = op.getOffsets().begin();
  const int64_t *offset = op.getStaticOffsets().begin();
  auto read = [&](ArrayAttr params, SmallVectorImpl<LaunchOperand> &operands) {
    for (ParamAttr param : params.getAsRange<ParamAttr>())
      for (TensorDescAttr desc : param.getTensors()) {
        LaunchOperand &operand = operands.emplace_back(LaunchOperand{desc});
        if (desc.hasValue())
          continue;
        operand.buffer = *buffer++;
        operand.offset = *offset++;
        if (ShapedType::isDynamic(operand.offset))
          operand.dynamicOffset = *dynamic++;
      }
  };
  read(op.getInputs(), inputs);
  read(op.getOutputs(), outputs);
}

static LaunchTensor toTensor(const LaunchOperand &operand) {
  if (!operand.buffer)
    return {operand.desc};
  if (operand.dynamicOffset)
    return {operand.desc, operand.buffer, operand.dynamicOffset};
  return {operand.desc, operand.buffer,
          Builder(operand.desc.getContext()).getIndexAttr(operand.offset)};
}

static SmallVector<LaunchParam> groupBy(ArrayAttr params,
                                        ArrayRef<LaunchTensor> tensors) {
  SmallVector<LaunchParam> result;
  for (ParamAttr param : params.getAsRange<ParamAttr>()) {
    result.push_back({param.getKind()});
    llvm::append_range(result.back().tensors,
                       tensors.take_front(param.getTensors().size()));
    tensors = tensors.drop_front(param.getTensors().size());
  }
  return result;
}

SmallVector<LaunchTensor> LaunchOp::getInputTensors() {
  return llvm::map_to_vector(LaunchOperands(*this).inputs, toTensor);
}

SmallVector<LaunchTensor> LaunchOp::getOutputTensors() {
  return llvm::map_to_vector(LaunchOperands(*this).outputs, toTensor);
}

SmallVector<LaunchParam> LaunchOp::getInputParams() {
  return groupBy(getInputs(), getInputTensors());
}

SmallVector<LaunchParam> LaunchOp::getOutputParams() {
  return groupBy(getOutputs(), getOutputTensors());
}

StringRef LaunchOp::getBackendName() {
  auto name = (*this)->getAttrOfType<StringAttr>(TbeDialect::kBackendAttr);
  return name ? name.getValue() : kGeBackend;
}

SmallVector<CallAttribute> LaunchOp::getCallAttributes() {
  SmallVector<CallAttribute> attributes;
  for (auto [name, value] : llvm::zip_equal(getAttrNames(), getAttrValues()))
    attributes.push_back({cast<StringAttr>(name), value});
  return attributes;
}

namespace {
/// What the launches of a region read and write, in order.
struct Trace {
  explicit Trace(Region &region) {
    for (auto [index, member] : llvm::enumerate(region.getOps<LaunchOp>())) {
      LaunchOperands operands(member);
      for (const LaunchOperand &input : operands.inputs) {
        const Write *source = lastWriteTo(input);
        reads.push_back(
            {input, member,
             source ? std::optional(source->second) : std::nullopt});
      }
      for (auto [position, output] : llvm::enumerate(operands.outputs))
        writes.push_back({output, {index, position}});
    }
  }

  struct Read {
    LaunchOperand operand;
    LaunchOp launch;
    std::optional<MemberOutput> source;
  };
  using Write = std::pair<LaunchOperand, MemberOutput>;

  const Write *lastWriteTo(const LaunchOperand &operand) const {
    for (const Write &write : llvm::reverse(writes))
      if (write.first.hasAddressOf(operand))
        return &write;
    return nullptr;
  }

  SmallVector<Read, 16> reads;
  SmallVector<Write, 8> writes;
};
} // namespace

SmallVector<std::optional<MemberOutput>> LaunchOp::traceInputs(Region &region) {
  return llvm::map_to_vector(
      Trace(region).reads, [](const Trace::Read &read) { return read.source; });
}

void LaunchOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  size_t numInputs = countBuffers(getInputs());
  for (auto [index, buffer] : llvm::enumerate(getBuffersMutable())) {
    if (index < numInputs)
      effects.emplace_back(MemoryEffects::Read::get(), &buffer);
    else
      effects.emplace_back(MemoryEffects::Write::get(), &buffer);
  }
  for (LaunchOp member : getMemberLaunches())
    member.getEffects(effects);
}

/// Whether `value` is a number, flag, string or data type that GE has.
static bool isCallScalar(Attribute value) {
  if (auto type = dyn_cast<TypeAttr>(value))
    return toDataType(type.getValue()).has_value();
  if (auto number = dyn_cast<FloatAttr>(value))
    return number.getType().isF32() || number.getType().isF64();
  if (auto number = dyn_cast<IntegerAttr>(value))
    return isCastable(
        toDataType(number.getType()).value_or(DataType::Undefined));
  return isa<StringAttr>(value);
}

/// Whether `value` is of a type that GE's attributes have: a scalar, a list of
/// one type of them, or a list of such lists. Unit is "any value".
static bool isCallValue(Attribute value) {
  auto list = dyn_cast<ArrayAttr>(value);
  if (!list)
    return isa<UnitAttr>(value) || isCallScalar(value);
  SmallVector<Attribute> scalars(list.getValue());
  if (llvm::all_of(list, llvm::IsaPred<ArrayAttr>)) {
    scalars.clear();
    for (ArrayAttr row : list.getAsRange<ArrayAttr>())
      llvm::append_range(scalars, row);
  }
  auto typeOf = [](Attribute scalar) {
    auto typed = dyn_cast<TypedAttr>(scalar);
    return typed ? typed.getType() : Type();
  };
  return llvm::all_of(scalars, isCallScalar) &&
         llvm::all_equal(llvm::map_to_vector(scalars, typeOf));
}

static LogicalResult verifyAttributes(LaunchOp op) {
  if (op.getAttrNames().size() != op.getAttrValues().size())
    return op.emitOpError("needs a name for each attribute value");
  DenseSet<StringAttr> names;
  for (auto [name, value] : op.getCallAttributes()) {
    if (!name.empty() && !names.insert(name).second)
      return op.emitOpError("has two attributes named ") << name;
    if (!isCallValue(value))
      return op.emitOpError("has an attribute that GE cannot hold: ") << value;
  }
  return success();
}

static LogicalResult verifyL1Fusion(LaunchOp op) {
  SmallVector<L1Fusion> kinds;
  for (ArrayAttr params : {op.getInputs(), op.getOutputs()})
    for (ParamAttr param : params.getAsRange<ParamAttr>())
      for (TensorDescAttr desc : param.getTensors())
        if (L1Attr l1 = desc.getL1(); l1 && l1.getFusion())
          kinds.push_back(*l1.getFusion());
  if (!llvm::all_equal(kinds))
    return op.emitOpError("D18: its operands mix depth and breadth L1 fusion; "
                          "use one of them");
  return success();
}

static LogicalResult verifyParams(LaunchOp op, bool isOutput) {
  ArrayAttr params = isOutput ? op.getOutputs() : op.getInputs();
  for (auto [index, param] : llvm::enumerate(params.getAsRange<ParamAttr>())) {
    auto emitError = [&] {
      return op.emitOpError(isOutput ? "output " : "input ") << index << ": ";
    };
    if (failed(
            ParamAttr::verify(emitError, param.getKind(), param.getTensors())))
      return failure();
    for (TensorDescAttr desc : param.getTensors())
      if (failed(desc.verifyUse(emitError, isOutput)))
        return failure();
  }
  return success();
}

static size_t countUnknownDims(ArrayAttr params) {
  size_t count = 0;
  for (ParamAttr param : params.getAsRange<ParamAttr>())
    for (TensorDescAttr desc : param.getTensors())
      if (auto ranked = dyn_cast<RankedTensorType>(desc.getTensor()))
        count += llvm::count(ranked.getShape(), ShapedType::kDynamic);
  return count;
}

LogicalResult LaunchOp::verify() {
  if (getOpType().empty() && !isGroup())
    return emitOpError("needs the type of a GE operator");
  if (getEngine() == Engine::View)
    return emitOpError("cannot be on <view>, which runs no kernel");
  auto verifyCall = [&] {
    return failure(failed(verifyParams(*this, /*isOutput=*/false)) ||
                   failed(verifyParams(*this, /*isOutput=*/true)) ||
                   failed(verifyAttributes(*this)));
  };
  if (failed(verifyOnce(
          Memo::of(*this).validCalls,
          {getInputs(), getOutputs(), getAttrNames(), getAttrValues()},
          verifyCall)))
    return failure();
  size_t count = countBuffers(getInputs()) + countBuffers(getOutputs());
  if (getBuffers().size() != count || getStaticOffsets().size() != count ||
      llvm::count(getStaticOffsets(), ShapedType::kDynamic) !=
          std::ssize(getOffsets()))
    return emitOpError("needs a buffer and an offset for each of its ")
           << count << " operands whose value is not given";
  for (int64_t offset : getStaticOffsets())
    if (offset < 0 && ShapedType::isStatic(offset))
      return emitOpError("has the negative offset ") << offset;
  size_t unknownDims =
      countUnknownDims(getInputs()) + countUnknownDims(getOutputs());
  if (getDims().size() != unknownDims)
    return emitOpError("has ")
           << getDims().size() << " dims for " << unknownDims
           << " unknown sizes in its origin shapes";
  // Each member of a group has its own kind of L1 fusion.
  return isGroup() ? success() : verifyL1Fusion(*this);
}

/// A group may store a tensor in another layout than its member does, so only
/// the data type and the origin shape are compared.
static LogicalResult verifyStandsFor(LaunchOp group, const Twine &operand,
                                     TensorDescAttr own,
                                     TensorDescAttr member) {
  if (own.getTensor() != member.getTensor())
    return group.emitOpError(operand)
           << " is " << own.getTensor() << ", but stands for a member's "
           << member.getTensor();
  return success();
}

static bool holdsSingleOperators(Region &region) {
  Block &block = region.front();
  return !block.empty() && block.getNumArguments() == 0 &&
         llvm::all_of(block, [](Operation &op) {
           auto launch = dyn_cast<LaunchOp>(op);
           return launch && !launch.isGroup();
         });
}

static LogicalResult verifySlices(LaunchOp group) {
  if (!holdsSingleOperators(group.getSlices()))
    return group.emitOpError(
        "needs slices that are launches of single operators");
  LaunchOperands arguments(group);
  Trace trace(group.getSlices());
  for (Trace::Read &read : trace.reads)
    if (!read.source && read.operand.buffer &&
        llvm::none_of(arguments.inputs, [&](const LaunchOperand &argument) {
          return argument.hasAddressOf(read.operand);
        }))
      return read.launch.emitOpError(
          "reads a tensor that neither an earlier slice "
          "nor the group's inputs have");
  return success();
}

SmallVector<LaunchTensor> LaunchOp::getKernelInputs() {
  SmallVector<LaunchTensor> own = getInputTensors(), taken;
  if (getSlices().empty())
    return own;
  SmallVector<std::optional<MemberOutput>> sources = traceInputs(getSlices());
  const auto *source = sources.begin();
  for (LaunchOp slice : getSliceLaunches())
    for (const LaunchTensor &read : slice.getInputTensors())
      if (!*source++)
        taken.push_back(read.buffer
                            ? *llvm::find_if(own,
                                             [&](const LaunchTensor &whole) {
                                               return whole.hasAddressOf(read);
                                             })
                            : read);
  return taken;
}

LogicalResult RequireOp::verify() {
  if (getMessage().count('?') != getDims().size())
    return emitOpError("needs one of its dims for each `?` in the message");
  return success();
}

LogicalResult LaunchOp::verifyRegions() {
  if (!isGroup())
    return getSlices().empty() ? success()
                               : emitOpError("has slices, but no members");
  if (!holdsSingleOperators(getMembers()))
    return emitOpError("needs members that are launches of single operators");
  if (!getSlices().empty() && failed(verifySlices(*this)))
    return failure();

  LaunchOperands own(*this);
  Trace trace(getMembers());
  llvm::erase_if(trace.reads, [](const Trace::Read &read) {
    return read.source.has_value();
  });
  // A kernel of ours takes each tensor once, in the shape that the graph has.
  if (isGenerated(*this)) {
    if (llvm::all_of(own.outputs, [&](const LaunchOperand &output) {
          return trace.lastWriteTo(output);
        }))
      return success();
    return emitOpError("has an output that no member writes");
  }
  if (own.inputs.size() != trace.reads.size())
    return emitOpError("has ")
           << own.inputs.size() << " inputs, but its members read "
           << trace.reads.size() << " tensors from outside";
  for (auto [index, input] : llvm::enumerate(own.inputs))
    if (failed(verifyStandsFor(*this, "input " + Twine(index), input.desc,
                               trace.reads[index].operand.desc)))
      return failure();
  for (auto [index, output] : llvm::enumerate(own.outputs)) {
    const Trace::Write *last = trace.lastWriteTo(output);
    if (!last)
      return emitOpError("has an output that no member writes");
    if (failed(verifyStandsFor(*this, "output " + Twine(index), output.desc,
                               last->first.desc)))
      return failure();
  }
  return success();
}
