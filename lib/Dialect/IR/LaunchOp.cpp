// What tbe.launch holds and checks. Its syntax is in LaunchSyntax.cpp.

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

/// Pairs `params` with the buffers and offsets from `next` on.
static SmallVector<LaunchParam> withAddresses(LaunchOp op, ArrayAttr params,
                                              size_t next) {
  SmallVector<OpFoldResult> offsets =
      getMixedValues(op.getStaticOffsets(), op.getOffsets(), op.getContext());
  SmallVector<LaunchParam> result;
  for (ParamAttr param : params.getAsRange<ParamAttr>()) {
    result.push_back({param.getKind()});
    for (TensorDescAttr desc : param.getTensors()) {
      LaunchTensor &tensor =
          result.back().tensors.emplace_back(LaunchTensor{desc});
      if (desc.hasValue())
        continue;
      tensor.buffer = op.getBuffers()[next];
      tensor.offset = offsets[next++];
    }
  }
  return result;
}

static SmallVector<LaunchTensor> flatten(ArrayRef<LaunchParam> params) {
  SmallVector<LaunchTensor> tensors;
  for (const LaunchParam &param : params)
    llvm::append_range(tensors, param.tensors);
  return tensors;
}

SmallVector<LaunchParam> LaunchOp::getInputParams() {
  return withAddresses(*this, getInputs(), 0);
}

SmallVector<LaunchParam> LaunchOp::getOutputParams() {
  return withAddresses(*this, getOutputs(), countBuffers(getInputs()));
}

SmallVector<LaunchTensor> LaunchOp::getInputTensors() {
  return flatten(getInputParams());
}

SmallVector<LaunchTensor> LaunchOp::getOutputTensors() {
  return flatten(getOutputParams());
}

SmallVector<CallAttribute> LaunchOp::getCallAttributes() {
  SmallVector<CallAttribute> attributes;
  for (auto [name, value] : llvm::zip_equal(getAttrNames(), getAttrValues()))
    attributes.push_back({cast<StringAttr>(name), value});
  return attributes;
}

SmallVector<std::optional<MemberOutput>> LaunchOp::traceInputs(Region &region) {
  SmallVector<std::pair<LaunchTensor, MemberOutput>> written;
  SmallVector<std::optional<MemberOutput>> sources;
  for (auto [index, member] : llvm::enumerate(region.getOps<LaunchOp>())) {
    for (const LaunchTensor &input : member.getInputTensors()) {
      std::optional<MemberOutput> &source = sources.emplace_back();
      for (const auto &[tensor, output] : written)
        if (tensor.hasAddressOf(input))
          source = output;
    }
    for (auto [position, tensor] : llvm::enumerate(member.getOutputTensors()))
      written.push_back({tensor, {index, position}});
  }
  return sources;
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
  for (const LaunchTensor &tensor :
       llvm::concat<LaunchTensor>(op.getInputTensors(), op.getOutputTensors()))
    if (L1Attr l1 = tensor.desc.getL1(); l1 && l1.getFusion())
      kinds.push_back(*l1.getFusion());
  if (!llvm::all_equal(kinds))
    return op.emitOpError("D18: its operands mix depth and breadth L1 fusion; "
                          "use one of them");
  return success();
}

static LogicalResult verifyParams(LaunchOp op, bool isOutput,
                                  int64_t &unknownDims) {
  ArrayAttr params = isOutput ? op.getOutputs() : op.getInputs();
  for (auto [index, param] : llvm::enumerate(params.getAsRange<ParamAttr>())) {
    auto emitError = [&] {
      return op.emitOpError(isOutput ? "output " : "input ") << index << ": ";
    };
    if (failed(
            ParamAttr::verify(emitError, param.getKind(), param.getTensors())))
      return failure();
    for (TensorDescAttr desc : param.getTensors()) {
      if (failed(desc.verifyUse(emitError, isOutput)))
        return failure();
      if (desc.getTensor().hasRank())
        unknownDims +=
            static_cast<int64_t>(desc.getTensor().getNumDynamicDims());
    }
  }
  return success();
}

LogicalResult LaunchOp::verify() {
  if (getOpType().empty() && !isGroup())
    return emitOpError("needs the type of a GE operator");
  if (getEngine() == Engine::View)
    return emitOpError("cannot be on <view>, which runs no kernel");
  int64_t unknownDims = 0;
  if (failed(verifyParams(*this, /*isOutput=*/false, unknownDims)) ||
      failed(verifyParams(*this, /*isOutput=*/true, unknownDims)))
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
  if (std::ssize(getDims()) != unknownDims)
    return emitOpError("has ")
           << getDims().size() << " dims for " << unknownDims
           << " unknown sizes in its origin shapes";
  // Each member of a group has its own kind of L1 fusion.
  return failure(failed(verifyAttributes(*this)) ||
                 (!isGroup() && failed(verifyL1Fusion(*this))));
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
  SmallVector<LaunchTensor> arguments = group.getInputTensors();
  SmallVector<std::optional<MemberOutput>> sources =
      LaunchOp::traceInputs(group.getSlices());
  const std::optional<MemberOutput> *source = sources.begin();
  for (LaunchOp slice : group.getSliceLaunches())
    for (const LaunchTensor &input : slice.getInputTensors())
      if (!*source++ && input.buffer &&
          llvm::none_of(arguments, [&](const LaunchTensor &argument) {
            return argument.hasAddressOf(input);
          }))
        return slice.emitOpError("reads a tensor that neither an earlier slice "
                                 "nor the group's inputs have");
  return success();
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

  SmallVector<LaunchTensor> reads, writes;
  for (LaunchOp member : getMemberLaunches()) {
    reads.append(member.getInputTensors());
    writes.append(member.getOutputTensors());
  }
  SmallVector<TensorDescAttr> outside;
  for (auto [read, source] : llvm::zip_equal(reads, traceInputs(getMembers())))
    if (!source)
      outside.push_back(read.desc);
  if (getInputTensors().size() != outside.size())
    return emitOpError("has ")
           << getInputTensors().size() << " inputs, but its members read "
           << outside.size() << " tensors from outside";
  for (auto [index, input] : llvm::enumerate(getInputTensors()))
    if (failed(verifyStandsFor(*this, "input " + Twine(index), input.desc,
                               outside[index])))
      return failure();
  for (auto [index, output] : llvm::enumerate(getOutputTensors())) {
    auto last =
        llvm::find_if(llvm::reverse(writes), [&](const LaunchTensor &write) {
          return write.hasAddressOf(output);
        });
    if (last == writes.rend())
      return emitOpError("has an output that no member writes");
    if (failed(verifyStandsFor(*this, "output " + Twine(index), output.desc,
                               last->desc)))
      return failure();
  }
  return success();
}
