#include "tbe/Transforms/InputShapes.h"

#include "Analysis/Stages.h"

#include "tbe/Layout/Status.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;

/// Reads `3`, `-1`, `1~8` or `1~-1`.
static absl::StatusOr<ShapeRange> parseDims(StringRef text) {
  ShapeRange range;
  // ATC takes a shape with ranges in brackets too.
  if (StringRef inner = text.trim();
      inner.consume_front("[") && inner.consume_back("]"))
    text = inner;
  text = text.rtrim(", \t\r\n");
  for (StringRef dim : llvm::split(text, ',')) {
    if (dim.trim().empty() && !text.empty())
      return invalid("a dim is missing before a comma");
    auto [first, second] = dim.split('~');
    TBE_ASSIGN_OR_RETURN(Shape low, parseShape(first));
    if (!dim.contains('~')) {
      llvm::append_range(range, widestRange(low));
      continue;
    }
    TBE_ASSIGN_OR_RETURN(Shape high, parseShape(second));
    if (low.size() != 1 || high.size() != 1 || low[0] < 0 ||
        (high[0] != kUnknownDim && high[0] < low[0]))
      return invalid("'", dim.trim().str(),
                     "' is not a range low~high with 0 <= low <= high");
    range.push_back({low[0], widestRange(high)[0].max});
  }
  return range;
}

FailureOr<InputShapes> InputShapes::parse(StringRef text, Location loc) {
  InputShapes shapes;
  for (StringRef entry : llvm::split(text, ';')) {
    if (entry.trim().empty())
      continue;
    auto fail = [&] {
      return emitError(loc) << "--input-shape entry '" << entry << "' ";
    };
    // Names such as TensorFlow's "x:0" hold colons too.
    auto [name, dims] = entry.rsplit(':');
    if (!entry.contains(':'))
      return fail() << "is not of the form name:1,3,224,224";
    absl::StatusOr<ShapeRange> range = parseDims(dims);
    if (!range.ok())
      return fail() << "has a bad dim: " << messageOf(range.status());
    if (!shapes.byName.emplace(name.trim(), *range).second)
      return fail() << "names an input a second time";
  }
  return shapes;
}

static ShapeRange ownRange(Type type) {
  LayoutAttr layout = layoutOf(type);
  if (!layout || !layout.getRange())
    return rangeOf(sizesOf(type));
  ArrayRef<Interval> intervals = layout.getRange().getIntervals();
  return {intervals.begin(), intervals.end()};
}

namespace {
/// Gives dims of one name and range one symbol.
class Symbols {
public:
  Size get(const InputShapes::Input &input, size_t axis, Interval range) {
    std::string name = axis < input.dimNames.size() ? input.dimNames[axis] : "";
    bool isShared = !name.empty();
    if (!isShared)
      name = input.name + "_" + std::to_string(axis);
    std::ranges::replace_if(
        name, [](char c) { return !llvm::isAlnum(c); }, '_');
    if (llvm::isDigit(name[0]))
      name.insert(0, "_");
    for (;; name += "_")
      if (auto [entry, isNew] = ranges.try_emplace(name, range, isShared);
          isNew || (isShared && entry->second == std::pair(range, true)))
        return Size::symbol(name, range);
  }

private:
  llvm::StringMap<std::pair<Interval, bool>> ranges;
};
} // namespace

LogicalResult InputShapes::apply(MutableArrayRef<Input> inputs,
                                 Location loc) const {
  auto names = llvm::map_to_vector(
      inputs, [](const Input &input) { return input.name; });
  for (const auto &[name, range] : byName)
    if (!llvm::is_contained(names, name))
      return emitError(loc) << "--input-shape names '" << name
                            << "', but the model's inputs are '"
                            << llvm::join(names, "', '") << "'";
  if (!data.empty() && data.size() != inputs.size())
    return emitError(loc) << "the model takes " << inputs.size()
                          << " input(s), but " << data.size() << " were given";

  llvm::StringMap<Interval> ofDimName;
  for (const Input &input : inputs)
    if (auto given = byName.find(input.name); given != byName.end())
      for (auto [name, range] : llvm::zip(input.dimNames, given->second))
        if (!name.empty())
          ofDimName.try_emplace(name, range);

  Symbols symbols;
  for (auto [index, input] : llvm::enumerate(inputs)) {
    auto fail = [&] {
      return emitError(loc)
             << "input " << index << " ('" << input.name << "') ";
    };
    auto given = byName.find(input.name);
    bool isNamed = given != byName.end();
    auto tensor = dyn_cast<TensorType>(input.type);
    if (!tensor && (isNamed || !data.empty()))
      return fail() << "is not a tensor";
    // Data for a blocked input has the storage shape.
    if (!tensor || (!isNamed && (tensor.hasStaticShape() ||
                                 (!tensor.hasRank() && data.empty()))))
      continue;
    ShapeRange own = tensor.hasRank() ? ownRange(tensor) : ShapeRange(),
               range = own;
    if (isNamed || !data.empty())
      range = isNamed ? given->second : widestRange(data[index].shape);
    if (tensor.hasRank() && own.size() != range.size())
      return fail() << "has shape "
                    << spell(llvm::map_to_vector(range,
                                                 [](Interval dim) {
                                                   return dim.max == dim.min
                                                              ? dim.min
                                                              : Size::unknown();
                                                 }))
                    << ", but the model takes "
                    << stringifyShape(toShape(tensor.getShape()));
    own.resize(range.size());
    input.dimNames.resize(range.size());
    Sizes sizes;
    for (auto [axis, dim, limit, name] :
         llvm::enumerate(range, own, input.dimNames)) {
      bool isOpen = limit.max != limit.min;
      if (!isNamed && isOpen && ofDimName.contains(name))
        dim = ofDimName[name];
      // Data that does not fit is for the runtime to refuse.
      if ((isOpen && dim == Interval{}) || (!isNamed && !limit.contains(dim)))
        dim = limit;
      if (isOpen && !limit.contains(dim))
        return fail() << "takes " << stringifyRange({limit}) << " on dim "
                      << axis << ", which does not hold "
                      << stringifyRange({dim});
      sizes.push_back(symbols.get(input, axis, dim));
    }
    LayoutAttr layout = layoutOf(tensor);
    RankedTensorType type = getTensorType(
        sizes, tensor.getElementType(),
        layout ? LayoutAttr::get(layout.getContext(), layout.getValue())
               : layout);
    if (failed(verifyTensorType(type, fail)))
      return failure();
    input.type = type;
  }
  return success();
}

static void substitute(func::FuncOp function,
                       const llvm::StringMap<Size> &values) {
  auto apply = [&](ArrayRef<Size> sizes) {
    return llvm::map_to_vector<4>(sizes, [&](const Size &size) {
      return size.substitute([&](const Size::Atom &symbol) {
        auto value = values.find(symbol.spelling);
        return value == values.end()
                   ? Size::symbol(symbol.spelling, symbol.range)
                   : value->second;
      });
    });
  };
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](SizesAttr sizes) -> Attribute {
    return SizesAttr::get(sizes.getContext(), apply(sizes.getValues()));
  });
  replacer.addReplacement([&](RankedTensorType type) {
    return std::pair<Type, WalkResult>(getTensorType(apply(sizesOf(type)),
                                                     type.getElementType(),
                                                     layoutOf(type)),
                                       WalkResult::skip());
  });
  replacer.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

LogicalResult InputShapes::apply(func::FuncOp function) const {
  SmallVector<Input> inputs;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {

    Input &input = inputs.emplace_back(Input{inputName(function, index), type});
    for (const Size &size : hasKnownSizes(type) ? sizesOf(type) : Sizes())
      input.dimNames.push_back(size.asSymbol() ? size.str() : "");
  }
  if (byName.empty() && data.empty() &&
      llvm::all_of(
          inputs, [](const Input &input) { return hasKnownSizes(input.type); }))
    return success();
  if (failed(apply(inputs, function.getLoc())))
    return failure();

  // What was built on the old symbols follows them.
  llvm::StringMap<Size> values;
  for (const Input &input : inputs)
    for (auto [axis, name] : llvm::enumerate(input.dimNames))
      if (Size size = sizesOf(input.type)[axis];
          !name.empty() && values.try_emplace(name, size).first->second != size)
        return emitError(function.getLoc())
               << "dim " << axis << " of '" << input.name << "' is "
               << size.str()
               << ", but the model needs it to equal the other dims called '"
               << name << "', which are " << values[name].str();
  if (!values.empty())
    substitute(function, values);
  for (auto [argument, input] :
       llvm::zip_equal(function.getArguments(), inputs))
    argument.setType(input.type);
  function.setType(FunctionType::get(function.getContext(),
                                     function.front().getArgumentTypes(),
                                     function.getResultTypes()));
  return success();
}
