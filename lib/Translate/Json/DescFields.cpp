#include "DescFields.h"

#include "Attributes.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::op_json;

static Shape toShapeOrEmpty(DenseI64ArrayAttr dims) {
  return dims ? Shape(dims.asArrayRef().begin(), dims.asArrayRef().end())
              : Shape();
}

SpelledShapes::SpelledShapes(TensorDescAttr desc)
    : originRange(desc.getOriginBounds()),
      storageRange(desc.getStorageBounds()) {
  Shape unknown = {desc.getPlaceholderShape() ? -3 : -2};
  origin = desc.getOriginShape().value_or(unknown);
  storage = desc.getStorageShape().value_or(unknown);
  if (storage.empty()) {
    storage = {1};
    if (storageRange)
      storageRange = widestRange(storage);
  }
  if (SliceAttr slice = desc.getSlice()) {
    valid = toShapeOrEmpty(slice.getValid());
    offset = toShapeOrEmpty(slice.getOffset());
    thread = toShapeOrEmpty(slice.getThread());
  }
}

json::Array op_json::toJson(ShapeRef shape) { return json::Array(shape); }

json::Array op_json::toJson(ShapeRangeRef range) {
  json::Array pairs;
  for (const Interval &interval : range)
    pairs.push_back(json::Array{interval.min, interval.max.value_or(-1)});
  return pairs;
}

/// An enum's number, with -1 for none.
template <typename Enum>
static int64_t numberOf(std::optional<Enum> value) {
  return value ? static_cast<int64_t>(*value) : -1;
}

/// The keys that JSON and Python share, for inputs and outputs alike.
static json::Object commonFields(TensorDescAttr desc) {
  PlacementAttr place = desc.getPlacement();
  L1Attr l1 = desc.getL1();
  int64_t groups = desc.getLayout().getValue().groups;
  json::Object fields{
      {"format", StringRef(stringifyFormat(desc.getStorageFormat()))},
      {"ori_format", StringRef(stringifyFormat(desc.getOriginFormat()))},
      {"sub_format", groups == 1 ? 0 : groups},
      {"addr_type", place ? static_cast<int64_t>(place.getSpace()) : 0},
      {"ddr_base_prop", place ? static_cast<int64_t>(place.getBase()) - 1 : 0},
      {"L1_addr_offset", place ? place.getOffset() : 0},
      {"split_index", desc.getSlice() ? desc.getSlice().getIndex() : 0},
      {"L1_fusion_type", l1 ? numberOf(l1.getFusion()) : -1},
      {"L1_workspace_size", l1 ? l1.getWorkspaceSize().value_or(-1) : -1}};
  if (l1 && l1.getStaging())
    fields["L1_addr_flag"] = numberOf(l1.getStaging());
  if (l1 && l1.getStagingSize())
    fields["L1_valid_size"] = l1.getStagingSize();
  if (desc.getFirstLayer())
    fields["is_first_layer"] = desc.getFirstLayer();
  if (desc.getNullOutput())
    fields["is_null_output"] = true;
  return fields;
}

/// Such as "add.float32", or empty.
static std::string atomicName(TensorDescAttr desc) {
  std::optional<AtomicKind> kind = desc.getAtomic();
  return kind ? (stringifyAtomicKind(*kind) + "." +
                 stringifyDataType(desc.getDataType()))
                    .str()
              : "";
}

static void writeInputOnlyFields(TensorDescAttr desc,
                                 const SpelledShapes &shapes,
                                 json::Object &fields) {
  auto orWidest = [](const std::optional<ShapeRange> &range, ShapeRef shape) {
    return toJson(range && !range->empty() ? *range : widestRange(shape));
  };
  fields["range"] = orWidest(shapes.storageRange, shapes.storage);
  fields["ori_range"] = orWidest(shapes.originRange, shapes.origin);
  if (RangeAttr range = desc.getValueRange())
    fields["value_range"] = toJson(range.getIntervals());
  ConstAttr constant = desc.getConstant();
  if (constant && constant.getRange())
    fields["const_value_range"] = toJson(constant.getRange().getIntervals());
  if (!desc.hasValue())
    return;
  Encoded encoded = encodeElements(constant.getValue());
  fields["const_value"] = std::move(encoded.value);
  if (encoded.nulls)
    fields["const_value_null_desc"] = std::move(*encoded.nulls);
}

json::Object op_json::writeDesc(TensorDescAttr desc, bool isOutput) {
  SpelledShapes shapes(desc);
  json::Object fields = commonFields(desc);
  DataType dtype = desc.getDataType();
  const Shape &window = shapes.valid.empty() ? shapes.storage : shapes.valid;
  fields["data_type"] = dtype == DataType::Float64
                            ? "float64"
                            : StringRef(stringifyDataType(dtype));
  fields["shape"] = toJson(!shapes.thread.empty() ? shapes.thread
                           : isOutput             ? shapes.storage
                                                  : window);
  fields["total_shape"] = toJson(isOutput ? window : shapes.storage);
  fields["ori_shape"] = toJson(shapes.origin);
  fields["valid_shape"] = toJson(shapes.valid);
  fields["slice_offset"] = toJson(shapes.offset);
  fields["sgt_slice_shape"] = toJson(shapes.thread);
  fields["caxis_values"] = desc.getChannels().value_or(-1);
  if (desc.getAtomic())
    fields["atomic_type"] = atomicName(desc);
  if (!isOutput)
    writeInputOnlyFields(desc, shapes, fields);
  return fields;
}

/// Python spells "unbounded" as None.
static json::Array toPython(ShapeRangeRef range) {
  json::Array pairs;
  for (const Interval &interval : range)
    pairs.push_back(json::Array{interval.min, interval.max});
  return pairs;
}

json::Object op_json::pythonFields(TensorDescAttr desc, bool isOutput) {
  SpelledShapes shapes(desc);
  json::Object fields = commonFields(desc);
  const Shape &window = shapes.valid.empty() ? shapes.storage : shapes.valid;
  fields["dtype"] = StringRef(stringifyDataType(desc.getDataType()));
  fields["shape"] = toJson(isOutput ? shapes.storage : window);
  fields["total_shape"] = toJson(isOutput ? window : shapes.storage);
  fields["ori_shape"] = toJson(shapes.origin);
  fields["valid_shape"] = toJson(shapes.valid);
  fields["slice_offset"] = toJson(shapes.offset);
  fields["atomic_type"] = atomicName(desc);
  fields["input_c_values"] = desc.getChannels().value_or(-1);
  auto addRange = [&](const char *key, const std::optional<ShapeRange> &range,
                      ShapeRef shape) {
    if (range || llvm::any_of(shape, [](int64_t dim) { return dim <= 0; }))
      fields[key] = toPython(range.value_or(widestRange(shape)));
  };
  addRange("range", shapes.storageRange, shapes.storage);
  addRange("ori_range", shapes.originRange, shapes.origin);
  if (RangeAttr range = desc.getValueRange())
    fields["value_range"] = toPython(range.getIntervals());
  if (ConstAttr constant = desc.getConstant(); constant && constant.getRange())
    fields["const_value_range"] = toPython(constant.getRange().getIntervals());
  if (desc.getFromConst())
    fields["is_input_const"] = desc.getFromConst();
  return fields;
}

void op_json::setLayout(TensorDescBuilder &builder, Layout layout,
                        const Shape &origin,
                        const std::optional<Shape> &storage,
                        const OperatorFacts &facts) {
  builder.originShape(origin);
  if (storage)
    builder.storageShape(*storage);
  if (facts.chip)
    builder.chip(*facts.chip);
  if (layout.origin != layout.storage &&
      (layout.storage == Format::FRACTAL_ZN_RNN ||
       layout.storage == Format::ND_RNN_BIAS))
    layout.rnn = facts.rnn.value_or(RnnSizes{});
  builder.layout(layout);
  // Its input has C1 replaced by a stride.
  if (facts.type == "StridedRead")
    builder.allowIrregularStorage();

  std::string_view names = axisNames(layout.origin);
  if (!storage || origin.empty() || origin.size() >= names.size() ||
      builder.fitsStorageShape())
    return;
  for (unsigned kept = 1; kept < 1U << names.size(); ++kept) {
    Layout candidate = layout;
    for (auto [axis, name] : llvm::enumerate(names))
      if (kept >> axis & 1)
        candidate.axes += name;
    if (candidate.axes.size() == origin.size() &&
        builder.layout(candidate).fitsStorageShape())
      return;
  }
  builder.layout(layout);
}

std::optional<ShapeRange>
op_json::completeRange(const std::optional<ShapeRange> &range, ShapeRef shape) {
  if (!range || range->empty())
    return std::nullopt;
  ShapeRange widest = widestRange(shape), complete = *range;
  if (llvm::count(shape, kUnknownDim) == std::ssize(*range)) {
    complete = widest;
    const Interval *next = range->begin();
    for (auto [dim, interval] : llvm::zip_equal(shape, complete))
      if (dim == kUnknownDim)
        interval = *next++;
  }
  // CANN gives a dim of 0 an unbounded range, and a scalar that of [1].
  for (auto [dim, interval] : llvm::zip(shape, complete))
    if (dim == 0 && interval == Interval{})
      interval.max = 0;
  if (complete == widest || (shape.empty() && complete == widestRange({1})))
    return std::nullopt;
  return complete;
}

FailureOr<TensorDescAttr>
op_json::buildChecked(const TensorDescBuilder &builder, Fields &fields,
                      StringRef shapeKey, bool isOutput) {
  if (absl::StatusOr<Shape> expected = builder.computeStorageShape();
      expected.ok() && !builder.fitsStorageShape())
    fields.expect(
        shapeKey,
        llvm::formatv("{0}, which the origin shape and the formats give (D3)",
                      json::Value(toJson(*expected))));
  auto emitError = [&] { return fields.emitError(); };
  FailureOr<TensorDescAttr> desc = builder.build(emitError);
  if (failed(desc) || failed(desc->verifyUse(emitError, isOutput)))
    return failure();
  return desc;
}

/// A window counts as absent if it is empty or has a dim of 0.
static Shape readWindow(Fields &fields, StringRef key) {
  Shape dims = fields.shape(key).value_or(Shape());
  return llvm::is_contained(dims, 0) ? Shape() : dims;
}

/// Reads the slice, and gives the storage shape if the entry states it.
static std::optional<Shape> readSlice(Fields &fields, bool isOutput,
                                      TensorDescBuilder &builder) {
  Shape shown = fields.shape("shape").value_or(Shape()),
        total = fields.shape("total_shape").value_or(Shape());
  Shape valid = readWindow(fields, "valid_shape"),
        thread = readWindow(fields, "sgt_slice_shape");
  Shape offset = fields.shape("slice_offset").value_or(Shape());
  int64_t index = fields.integer("split_index", 0, UINT32_MAX).value_or(0);
  MLIRContext *context = fields.loc.getContext();
  auto attr = [&](const Shape &dims) {
    return dims.empty()
               ? nullptr
               : DenseI64ArrayAttr::get(context, {dims.data(), dims.size()});
  };
  if (!valid.empty() || !thread.empty() || !offset.empty() || index != 0)
    builder.slice(SliceAttr::get(context, attr(valid), attr(offset),
                                 attr(thread), nullptr, index));

  // Each of the two keys shows either a part of the slice, or else the storage
  // shape.
  const Shape &shownPart = !thread.empty() || isOutput ? thread : valid;
  Shape totalPart = isOutput ? valid : Shape();
  auto expect = [&](StringRef key, ShapeRef dims) {
    fields.expect(key, llvm::formatv("{0}", json::Value(toJson(dims))));
  };
  if (!shownPart.empty() && shown != shownPart)
    expect("shape", shownPart);
  if (!totalPart.empty() && !total.empty() && total != totalPart)
    expect("total_shape", totalPart);
  bool totalIsStorage = totalPart.empty() && !total.empty();
  if (!shownPart.empty())
    return totalIsStorage ? std::optional(total) : std::nullopt;
  // CANN gives all members of a variadic input the first one's "shape".
  if (totalIsStorage && fields.find("dyn_index"))
    return total;
  return shown;
}

static void readMemory(Fields &fields, TensorDescBuilder &builder) {
  builder.placement(
      static_cast<MemorySpace>(fields.integer("addr_type", 0, 4).value_or(0)),
      fields.integer("L1_addr_offset", 0).value_or(0),
      static_cast<DdrBase>(fields.integer("ddr_base_prop", -1, 2).value_or(0) +
                           1));
  auto optional = [&]<typename T>(StringRef key, int64_t most,
                                  T) -> std::optional<T> {
    int64_t number = fields.integer(key, -1, most).value_or(-1);
    return number < 0 ? std::nullopt : std::optional(static_cast<T>(number));
  };
  std::optional<L1Fusion> fusion = optional("L1_fusion_type", 1, L1Fusion{});
  std::optional<L1Staging> staging = optional("L1_addr_flag", 1, L1Staging{});
  std::optional<int64_t> size = optional("L1_valid_size", INT64_MAX, int64_t{});
  std::optional<int64_t> workspace =
      optional("L1_workspace_size", INT64_MAX, int64_t{});
  if (fusion || staging || workspace)
    builder.l1(L1Attr::get(fields.loc.getContext(), fusion, staging,
                           staging == L1Staging::Reserved ? size : std::nullopt,
                           false, workspace));
}

static void readValues(Fields &fields, DataType dtype,
                       TensorDescBuilder &builder) {
  MLIRContext *context = fields.loc.getContext();
  builder.valueRange(fields.range("value_range").value_or(ShapeRange()));
  std::optional<ShapeRange> bounds = fields.range("const_value_range");
  if (bounds || fields.hasKey("const_value"))
    builder.constant(ConstAttr::get(
        context,
        fields.find("const_value")
            ? decodeElements(fields, "const_value", dtype)
            : nullptr,
        bounds ? RangeAttr::get(context, {bounds->data(), bounds->size()})
               : nullptr));

  auto [kind, type] = fields.string("atomic_type").value_or("").split('.');
  if (std::optional<AtomicKind> atomic = symbolizeAtomicKind(kind.lower());
      atomic && (type.empty() || parseDataType(type) == dtype))
    builder.atomic(*atomic);
  else if (!kind.empty())
    fields.expect("atomic_type", Twine("add, sub, mul or div, and then .") +
                                     stringifyDataType(dtype));
}

FailureOr<TensorDescAttr> op_json::readDesc(Fields &fields, bool isOutput,
                                            const OperatorFacts &facts) {
  fields.require({"data_type", "shape", "format"});
  DataType dtype = fields.dataType("data_type").value_or(DataType::Undefined);
  Format format = fields.format("format").value_or(Format::ND);
  Layout layout{fields.format("ori_format").value_or(format), format};
  layout.groups =
      std::max<int64_t>(fields.integer("sub_format", 0, 65535).value_or(0), 1);

  TensorDescBuilder builder(fields.loc.getContext());
  builder.dataType(dtype);
  std::optional<Shape> storage = readSlice(fields, isOutput, builder);
  if (!storage || layout.origin != layout.storage)
    fields.require({"ori_shape"});
  Shape origin = fields.shape("ori_shape").value_or(storage.value_or(Shape()));
  setLayout(builder, layout, origin, storage, facts);
  if (std::optional<ShapeRange> range =
          completeRange(fields.range("ori_range"), origin))
    builder.originRange(*range);
  // A range that says nothing must still replace one that the origin range
  // implies.
  if (std::optional<ShapeRange> range = fields.range("range");
      storage && range && !range->empty())
    if (auto complete = completeRange(range, *storage);
        complete || completeRange(fields.range("ori_range"), origin))
      builder.storageRange(complete.value_or(widestRange(*storage)));
  readMemory(fields, builder);
  readValues(fields, dtype, builder);
  if (int64_t channels = fields.integer("caxis_values", -1).value_or(-1);
      channels >= 0)
    builder.channels(channels);
  if (std::optional<bool> first = fields.flag("is_first_layer"))
    builder.firstLayer(*first);
  builder.nullOutput(fields.flag("is_null_output").value_or(false));
  if (fields.failed)
    return failure();

  FailureOr<TensorDescAttr> desc = buildChecked(
      builder, fields,
      fields.shape("shape") == storage ? "shape" : "total_shape", isOutput);
  if (failed(desc))
    return failure();
  SpelledShapes shapes(*desc);
  const Shape &whole =
      isOutput && !shapes.valid.empty() ? shapes.valid : shapes.storage;
  if (Shape total = fields.shape("total_shape").value_or(Shape());
      !total.empty() && total != whole) {
    fields.expect("total_shape",
                  llvm::formatv("{0}", json::Value(toJson(whole))));
    return failure();
  }
  return desc;
}
