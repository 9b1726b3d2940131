#include "ModelTables.h"

using namespace mlir;
using namespace tbe;

TbeSpan ModelTables::addText(StringRef value) {
  auto [entry, isNew] = knownText.try_emplace(
      value, TbeSpan{std::ssize(text), std::ssize(value)});
  if (isNew)
    text.append(value).push_back('\0');
  return entry->second;
}

TbeSpan ModelTables::addIntegers(ShapeRef values) {
  TbeSpan span{std::ssize(integers), std::ssize(values)};
  llvm::append_range(integers, values);
  return span;
}

/// What `desc` says that AscendCL's descriptors cannot, if anything.
static StringRef findUnlaunchable(TensorDescAttr desc) {
  if (!desc.getTensor().hasRank() || bitWidth(desc.getDataType()) == 0)
    return "a rank or size that is not static";
  if (const Layout &layout = desc.getLayout().getValue();
      !desc.getTensor().hasStaticShape() &&
      (desc.getIrregularStorage() || layout.groups != 1 || layout.rnn ||
       !layout.axes.empty()))
    return "a storage shape that its formats alone do not give";
  if (desc.getPlacement() && desc.getPlacement().getSpace() != MemorySpace::DDR)
    return "a placement outside DDR";
  if (desc.getSlice() || desc.getL1())
    return "a slice or L1 fusion, outside the slices of a group";
  return "";
}

static TbePreset presetOf(TensorDescAttr desc) {
  std::optional<AtomicKind> kind = desc.getAtomic();
  if (!kind)
    return TbePresetNone;
  return kind == AtomicKind::Add || kind == AtomicKind::Sub ? TbePresetZero
                                                            : TbePresetOne;
}

FailureOr<TbeSpan> ModelTables::addTensors(ArrayRef<TensorDescAttr> descs,
                                           Location loc) {
  TbeSpan span{std::ssize(tensors), std::ssize(descs)};
  for (TensorDescAttr desc : descs) {
    if (!desc) {
      tensors.push_back({.kind = TbeTensorAbsent});
      continue;
    }
    if (auto known = knownTensors.find(desc); known != knownTensors.end()) {
      tensors.push_back(known->second);
      continue;
    }
    if (StringRef what = findUnlaunchable(desc); !what.empty())
      return emitError(loc, "the runtime cannot launch an operand with ")
             << what << ": " << desc;
    Shape bounds;
    if (!desc.getTensor().hasStaticShape())
      for (Interval dim : desc.getOriginBounds().value_or(
               widestRange(toShape(desc.getTensor().getShape()))))
        bounds.insert(bounds.end(), {dim.min, dim.max.value_or(kUnknownDim)});
    std::vector<std::byte> value;
    if (desc.hasValue())
      value = toBytes(desc.getConstant().getValue());
    tensors.push_back(
        {.kind = desc.hasValue() ? TbeTensorConstant : TbeTensorInBuffer,
         .name = addText(desc.getName() ? desc.getName().getValue() : ""),
         .dataType = static_cast<int64_t>(desc.getDataType()),
         .originFormat = static_cast<int64_t>(desc.getOriginFormat()),
         .storageFormat = static_cast<int64_t>(desc.getStorageFormat()),
         .originShape = addIntegers(desc.getOriginShape().value_or(Shape())),
         .storageShape = addIntegers(desc.getStorageShape().value_or(Shape())),
         .range = addIntegers(bounds),
         .bytes = desc.getByteSize().value_or(0),
         .preset = presetOf(desc),
         .value = addText(
             {reinterpret_cast<const char *>(value.data()), value.size()})});
    knownTensors[desc] = tensors.back();
  }
  return span;
}

static bool isInt(Attribute value) {
  auto number = dyn_cast<IntegerAttr>(value);
  return number && number.getType().isSignlessInteger() &&
         !isa<BoolAttr>(value);
}

static bool isIntList(Attribute value) {
  auto list = dyn_cast<ArrayAttr>(value);
  return list && llvm::all_of(list, isInt);
}

void ModelTables::flatten(Attribute value, Shape &numbers) {
  if (auto flag = dyn_cast<BoolAttr>(value)) {
    numbers.push_back(flag.getValue());
  } else if (auto integer = dyn_cast<IntegerAttr>(value)) {
    numbers.push_back(integer.getInt());
  } else if (auto real = dyn_cast<FloatAttr>(value)) {
    numbers.push_back(
        std::bit_cast<uint32_t>(static_cast<float>(real.getValueAsDouble())));
  } else if (auto string = dyn_cast<StringAttr>(value)) {
    numbers.push_back(addText(string).first);
  } else if (auto type = dyn_cast<TypeAttr>(value)) {
    numbers.push_back(static_cast<int64_t>(*toDataType(type.getValue())));
  } else {
    for (Attribute entry : cast<ArrayAttr>(value)) {
      if (auto row = dyn_cast<ArrayAttr>(entry))
        numbers.push_back(std::ssize(row));
      flatten(entry, numbers);
    }
  }
}

static std::optional<TbeAttributeKind> kindOfAttribute(Attribute value) {
  auto list = dyn_cast<ArrayAttr>(value);
  auto type = dyn_cast<TypeAttr>(value);
  auto listOf = [&](auto test) { return list && llvm::all_of(list, test); };
  // An empty list has no type, and is taken as one of integers.
  std::pair<bool, TbeAttributeKind> kinds[] = {
      {isa<BoolAttr>(value), TbeAttributeBool},
      {isInt(value), TbeAttributeInt},
      {isa<FloatAttr>(value), TbeAttributeFloat},
      {isa<StringAttr>(value), TbeAttributeString},
      {type && toDataType(type.getValue()), TbeAttributeDataType},
      {isIntList(value), TbeAttributeIntList},
      {listOf(llvm::IsaPred<BoolAttr>), TbeAttributeBoolList},
      {listOf(llvm::IsaPred<FloatAttr>), TbeAttributeFloatList},
      {listOf(llvm::IsaPred<StringAttr>), TbeAttributeStringList},
      {listOf(isIntList), TbeAttributeIntListList}};
  for (auto [fits, kind] : kinds)
    if (fits)
      return kind;
  return std::nullopt;
}

FailureOr<TbeAttributeEntry> ModelTables::encode(CallAttribute attribute,
                                                 Location loc) {
  std::optional<TbeAttributeKind> kind = kindOfAttribute(attribute.value);
  if (!kind)
    return emitError(loc, "the runtime cannot pass the attribute ")
           << attribute.name << " = " << attribute.value;
  TbeSpan name = addText(attribute.name);
  if (auto string = dyn_cast<StringAttr>(attribute.value))
    return TbeAttributeEntry{*kind, name, addText(string)};
  Shape numbers;
  flatten(attribute.value, numbers);
  return TbeAttributeEntry{*kind, name, addIntegers(numbers)};
}

/// As real clients do, leaves off the absent tensors at the end.
static SmallVector<TensorDescAttr> descsOf(ArrayAttr params) {
  SmallVector<TensorDescAttr> descs;
  for (ParamAttr param : params.getAsRange<ParamAttr>()) {
    llvm::append_range(descs, param.getTensors());
    if (param.getTensors().empty())
      descs.emplace_back();
  }
  while (!descs.empty() && !descs.back())
    descs.pop_back();
  return descs;
}

static TbeTensorKind kindOfInput(LaunchOp launch, const LaunchTensor &input) {
  if (!input.buffer)
    return TbeTensorConstant;
  if (input.buffer.getDefiningOp<HostIntsOp>())
    return TbeTensorOnHost;
  // AscendCL cannot describe a grouped filter that is packed already.
  bool awaitsPacking = launch.getOpType().starts_with("Conv2D") &&
                       input.desc.getName() &&
                       input.desc.getName().getValue() == "filter" &&
                       isOriginFormat(input.desc.getStorageFormat());
  return awaitsPacking && input.buffer.getDefiningOp<WeightsOp>()
             ? TbeTensorWeightAsConstant
             : TbeTensorInBuffer;
}

LogicalResult ModelTables::addLaunch(LaunchOp launch) {
  Location loc = launch.getLoc();
  for (const LaunchTensor &output : launch.getOutputTensors())
    if (output.desc.getAtomic() && !launch.isGroup())
      return emitError(loc, "a single operator cannot have an atomic output; "
                            "put it in the slices of a group");
  SmallVector<LaunchTensor> reads = launch.getKernelInputs();
  FailureOr<TbeSpan> inputs = addTensors(
      launch.getSlices().empty()
          ? descsOf(launch.getInputs())
          : llvm::map_to_vector(reads, std::mem_fn(&LaunchTensor::desc)),
      loc);
  FailureOr<TbeSpan> outputs = addTensors(descsOf(launch.getOutputs()), loc);
  if (failed(inputs) || failed(outputs))
    return failure();
  const LaunchTensor *read = reads.begin();
  for (TbeTensorEntry &tensor :
       MutableArrayRef(tensors).slice(inputs->first, inputs->count))
    if (tensor.kind != TbeTensorAbsent)
      tensor.kind = kindOfInput(launch, *read++);
  TbeSpan attributeSpan{std::ssize(attributes),
                        std::ssize(launch.getAttrValues())};
  for (CallAttribute attribute : launch.getCallAttributes()) {
    FailureOr<TbeAttributeEntry> entry = encode(attribute, loc);
    if (failed(entry))
      return failure();
    attributes.push_back(*entry);
  }
  launches.push_back(
      {addText(launch.getOpType()), addText(sourceName(loc)), *inputs, *outputs,
       attributeSpan,
       static_cast<int64_t>(llvm::range_size(launch.getMemberLaunches()))});
  backends.push_back(addText(launch.getBackendName()).first);
  header.numLaunches = std::ssize(launches);
  return success(llvm::all_of(launch.getMemberLaunches(), [&](LaunchOp member) {
    return succeeded(addLaunch(member));
  }));
}
