#include "Descriptor.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

const AttrDef &ge::lookup(const Attributes &attributes, StringRef key) {
  auto found = attributes.find(key.str());
  return found == attributes.end() ? AttrDef::default_instance()
                                   : found->second;
}

template <typename T>
static SmallVector<T> toVector(const auto &field) {
  return SmallVector<T>(field.begin(), field.end());
}

static Attribute readList(const AttrDef::ListValue &list, Builder builder) {
  if (!list.s().empty())
    return builder.getStrArrayAttr(toVector<StringRef>(list.s()));
  if (!list.f().empty())
    return builder.getF32ArrayAttr(toVector<float>(list.f()));
  if (!list.b().empty())
    return builder.getBoolArrayAttr(toVector<bool>(list.b()));
  return builder.getI64ArrayAttr(
      toVector<int64_t>(list.dt().empty() ? list.i() : list.dt()));
}

Attribute ge::readAttribute(const AttrDef &attribute, Builder builder) {
  switch (attribute.value_case()) {
  case AttrDef::kS:
    return builder.getStringAttr(attribute.s());
  case AttrDef::kI:
    return builder.getI64IntegerAttr(attribute.i());
  case AttrDef::kDt:
    return builder.getI64IntegerAttr(attribute.dt());
  case AttrDef::kF:
    return builder.getF32FloatAttr(attribute.f());
  case AttrDef::kB:
    return builder.getBoolAttr(attribute.b());
  case AttrDef::kList:
    return readList(attribute.list(), builder);
  case AttrDef::kListListInt:
    return builder.getArrayAttr(llvm::map_to_vector(
        attribute.list_list_int().list_list_i(),
        [&](const auto &row) -> Attribute {
          return builder.getI64ArrayAttr(toVector<int64_t>(row.list_i()));
        }));
  default:
    return {};
  }
}

static LogicalResult writeList(ArrayAttr values, AttrDef &attribute) {
  using List = AttrDef::ListValue;
  List list;
  list.set_val_type(List::VT_LIST_INT);
  for (Attribute value : values) {
    if (auto row = dyn_cast<ArrayAttr>(value)) {
      auto *entry = attribute.mutable_list_list_int()->add_list_list_i();
      for (Attribute number : row) {
        if (!isa<IntegerAttr>(number))
          return failure();
        entry->add_list_i(cast<IntegerAttr>(number).getValue().getSExtValue());
      }
      continue;
    }
    AttrDef one;
    if (failed(writeAttribute(value, one)))
      return failure();
    if (one.has_s()) {
      list.add_s(one.s());
      list.set_val_type(List::VT_LIST_STRING);
    } else if (one.has_f()) {
      list.add_f(one.f());
      list.set_val_type(List::VT_LIST_FLOAT);
    } else if (one.has_b()) {
      list.add_b(one.b());
      list.set_val_type(List::VT_LIST_BOOL);
    } else {
      list.add_i(one.i());
    }
  }
  if (!attribute.has_list_list_int())
    *attribute.mutable_list() = list;
  return success();
}

LogicalResult ge::writeAttribute(Attribute value, AttrDef &attribute) {
  if (auto list = dyn_cast<ArrayAttr>(value))
    return writeList(list, attribute);
  if (auto type = dyn_cast<TypeAttr>(value)) {
    std::optional<DataType> dtype = toDataType(type.getValue());
    if (dtype)
      attribute.set_dt(static_cast<int64_t>(*dtype));
    return success(dtype.has_value());
  }
  if (auto flag = dyn_cast<BoolAttr>(value))
    attribute.set_b(flag.getValue());
  else if (auto integer = dyn_cast<IntegerAttr>(value))
    attribute.set_i(integer.getValue().getSExtValue());
  else if (auto number = dyn_cast<FloatAttr>(value))
    attribute.set_f(static_cast<float>(number.getValueAsDouble()));
  else if (auto text = dyn_cast<StringAttr>(value))
    attribute.set_s(text.str());
  else
    return failure();
  return success();
}

std::optional<DataType> ge::elementsOf(const TensorDescriptor &desc) {
  return desc.dtype() == DT_BF16
             ? DataType::BFloat16
             : parseDataType(DescriptorType_Name(desc.dtype()));
}

bool ge::isUnset(const TensorDescriptor &desc) {
  return desc.dtype() == DT_UNDEFINED ||
         (desc.dtype() == DT_FLOAT && desc.shape().dim().empty() &&
          !desc.attr().contains("origin_shape"));
}

/// The number in `numberKey` wins over `text`, such as `FRACTAL_Z:32`.
static std::optional<PackedFormat>
readFormat(const TensorDescriptor &desc, StringRef numberKey, StringRef text) {
  if (const AttrDef &number = lookup(desc.attr(), numberKey); number.has_i()) {
    absl::StatusOr<PackedFormat> packed = PackedFormat::decode(number.i());
    return packed.ok() ? std::optional(*packed) : std::nullopt;
  }
  auto [name, suffix] = text.split(':');
  PackedFormat packed;
  std::optional<Format> format = name.empty() || name.ends_with("RESERVED")
                                     ? Format::ND
                                     : parseFormat(name);
  if (!format || (!suffix.empty() && suffix.getAsInteger(10, packed.subFormat)))
    return std::nullopt;
  packed.primary = *format;
  return packed;
}

/// `stated` and its variants in what older files leave out: the axes of a
/// low-rank tensor, and the groups of a filter.
static SmallVector<Layout> candidates(const Layout &stated, ShapeRef origin) {
  SmallVector<Layout> layouts = {stated};
  std::string_view names = axisNames(stated.origin);
  if (stated.axes.empty() && origin.size() < names.size())
    for (unsigned mask = 1; mask < 1U << names.size(); ++mask) {
      Layout layout = stated;
      for (auto [bit, name] : llvm::enumerate(names))
        if (mask >> bit & 1)
          layout.axes += name;
      if (layout.axes.size() == origin.size())
        layouts.push_back(layout);
    }
  if (size_t filters = names.find('N'); stated.storage == Format::FRACTAL_Z &&
                                        stated.groups == 1 &&
                                        filters < origin.size())
    for (int64_t groups = std::min<int64_t>(origin[filters], UINT16_MAX);
         groups > 1; --groups)
      if (origin[filters] % groups == 0)
        layouts.emplace_back(stated).groups = groups;
  return layouts;
}

static RangeAttr readRange(const TensorDescriptor &desc, ShapeRef shape,
                           MLIRContext *context) {
  if (isStatic(shape))
    return {};
  // Some files keep the origin's rows in `shape_range`.
  for (StringRef key : {"origin_shape_range", "shape_range"}) {
    SmallVector<Interval> range;
    for (const auto &row :
         lookup(desc.attr(), key).list_list_int().list_list_i())
      if (row.list_i_size() == 2)
        range.push_back({row.list_i(0), row.list_i(1) < 0
                                            ? std::nullopt
                                            : std::optional(row.list_i(1))});
    if (range.size() == shape.size())
      return RangeAttr::get(context, range);
  }
  return {};
}

FailureOr<TensorType> ge::readDescriptor(const TensorDescriptor &desc,
                                         Location loc, const Twine &port) {
  MLIRContext *context = loc.getContext();
  auto refuse = [&] { return emitError(loc) << port << ": "; };
  std::optional<DataType> dtype = elementsOf(desc);
  if (!dtype)
    return refuse() << "data type " << static_cast<int>(desc.dtype())
                    << " is unknown";
  Type element = toElementType(context, *dtype);
  const std::string &originName = lookup(desc.attr(), "origin_format").s();
  std::optional<PackedFormat> storage = readFormat(desc, "format_for_int",
                                                   desc.layout()),
                              origin = readFormat(desc, "origin_format_for_int",
                                                  originName);
  if (!storage || !origin)
    return refuse() << "CANN has no format '"
                    << (storage ? originName : desc.layout()) << "'";

  Shape stored(desc.shape().dim().begin(), desc.shape().dim().end());
  const auto &originDims = lookup(desc.attr(), "origin_shape").list().i();
  Shape shape(originDims.begin(), originDims.end());
  if (stored == Shape{-2} || shape == Shape{-2})
    return TensorType(UnrankedTensorType::get(element));

  Layout layout{origin->primary, storage->primary};
  bool reorders = !keepsOrder(layout) && !shape.empty() &&
                  hasShapeRule(layout) &&
                  (!isOriginFormat(layout.storage) ||
                   shape.size() == axisNames(layout.storage).size());
  if (!reorders) {
    // The stored shape is all there is to know. Its label may not fit its rank.
    Format label =
        layout.storage == Format::ND ? layout.origin : layout.storage;
    if (stored.size() != axisNames(label).size())
      label = Format::ND;
    layout = {label, label};
    shape = stored;
  } else {
    if (layout.storage == Format::FRACTAL_NZ)
      layout.origin = Format::ND;
    if (takesC0(layout.storage))
      layout.c0 = storage->c0.value_or(stored.empty() ? 0 : stored.back());
    layout.groups = std::max<int64_t>(storage->subFormat, 1);
    if (shape.size() < axisNames(layout.origin).size())
      layout.axes = lookup(desc.attr(), "_reshape_type").s();
  }
  auto fits = [&](const Layout &candidate) {
    absl::StatusOr<Shape> computed = storageShape(candidate, shape);
    return computed.ok() && *computed == stored;
  };
  if (!fits(layout)) {
    SmallVector<Layout> layouts = candidates(layout, shape);
    const Layout *found = llvm::find_if(layouts, fits);
    absl::StatusOr<Shape> computed = storageShape(layout, shape);
    if (found == layouts.end() && !computed.ok())
      return refuse() << messageOf(computed.status());
    if (found == layouts.end())
      return refuse() << stringifyShape(shape) << " is stored in "
                      << StringRef(stringifyFormat(layout.storage)) << " as "
                      << stringifyShape(*computed)
                      << ", but the descriptor says " << stringifyShape(stored);
    layout = *found;
  }
  auto type = RankedTensorType::get(
      toDims(shape), element,
      LayoutAttr::get(context, layout, readRange(desc, shape, context)));
  if (failed(verifyTensorType(type, refuse)))
    return failure();
  return TensorType(type);
}

static void writeRange(ShapeRangeRef range, AttrDef &attribute) {
  for (const Interval &dim : range) {
    auto *row = attribute.mutable_list_list_int()->add_list_list_i();
    row->add_list_i(dim.min);
    row->add_list_i(dim.max.value_or(-1));
  }
}

LogicalResult ge::writeDescriptor(TensorType type, Format plain,
                                  TensorDescriptor &desc, Location loc) {
  if (hasKnownSizes(type) && !type.hasStaticShape())
    return emitError(loc) << "a GE graph cannot hold the formulas of "
                          << spell(sizesOf(type))
                          << "; give static shapes with --input-shape";
  std::optional<DataType> dtype = toDataType(type.getElementType());
  for (int number = DescriptorType_MAX; number >= DT_UNDEFINED; --number) {
    desc.set_dtype(static_cast<DescriptorType>(number));
    if (dtype && elementsOf(desc) == dtype)
      break;
  }
  LayoutAttr encoding = layoutOf(type);
  Layout layout = encoding ? encoding.getValue() : Layout{plain, plain};
  Shape shape = type.hasRank() ? toShape(type.getShape()) : Shape{-2};
  absl::StatusOr<Shape> stored = encoding ? storageShape(layout, shape) : shape;
  absl::StatusOr<int32_t> bits =
      PackedFormat{layout.storage, layout.groups == 1 ? 0 : layout.groups,
                   layout.c0}
          .encode();
  if (desc.dtype() == DT_UNDEFINED || !stored.ok() || !bits.ok() || layout.rnn)
    return emitError(loc) << "a GE descriptor cannot hold " << type;

  Attributes &attributes = *desc.mutable_attr();
  desc.set_has_out_attr(true);
  desc.mutable_shape()->mutable_dim()->Add(stored->begin(), stored->end());
  desc.set_layout(
      std::string(stringifyFormat(layout.storage)) +
      (layout.groups == 1 ? "" : ":" + std::to_string(layout.groups)));
  attributes["format_for_int"].set_i(*bits);
  attributes["origin_format"].set_s(
      std::string(stringifyFormat(layout.origin)));
  attributes["origin_format_for_int"].set_i(
      static_cast<int64_t>(layout.origin));
  attributes["origin_shape_initialized"].set_b(true);
  AttrDef::ListValue &origin = *attributes["origin_shape"].mutable_list();
  origin.set_val_type(AttrDef::ListValue::VT_LIST_INT);
  origin.mutable_i()->Add(shape.begin(), shape.end());
  if (!layout.axes.empty())
    attributes["_reshape_type"].set_s(layout.axes);
  if (RangeAttr range = encoding ? encoding.getRange() : nullptr) {
    writeRange(range.getIntervals(), attributes["origin_shape_range"]);
    writeRange(
        storageRange(layout, range.getIntervals()).value_or(ShapeRange()),
        attributes["shape_range"]);
  }
  return success();
}

Layout ge::statedLayout(Type type) {
  LayoutAttr encoding = layoutOf(type);
  return encoding ? encoding.getValue() : Layout{};
}

TensorType ge::rowMajor(Type type) {
  auto tensor = cast<TensorType>(type);
  if (!tensor.hasRank())
    return tensor;
  return RankedTensorType::get(tensor.getShape(), tensor.getElementType());
}

TensorType ge::withoutNames(TensorType type) {
  LayoutAttr encoding = layoutOf(type);
  return !encoding || isBlocked(type) || encoding.getRange() ? type
                                                             : rowMajor(type);
}

TensorType ge::withoutDefaultNames(TensorType type) {
  Format origin = statedLayout(type).origin;
  return origin == Format::ND || origin == Format::NCHW ? withoutNames(type)
                                                        : type;
}

std::string ge::resourceKey(StringRef name) {
  std::string key = name.starts_with("w_") ? name.str() : "w_" + name.str();
  std::ranges::replace_if(key, [](char c) { return !llvm::isAlnum(c); }, '_');
  return key;
}

ElementsAttr ge::missingWeight(TensorType type, StringRef name) {
  return DenseResourceElementsAttr::get(
      type, DenseResourceElementsHandle::getManagerInterface(type.getContext())
                .insert(resourceKey(name)));
}
