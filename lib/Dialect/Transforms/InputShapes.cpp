#include "tbe/Dialect/Transforms/InputShapes.h"

#include "tbe/Analysis/Stages.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;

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
    if (dims.contains('~'))
      return fail() << "has a range; only static shapes are supported";
    absl::StatusOr<Shape> shape = parseShape(dims);
    if (!shape.ok())
      return fail() << "has a bad dim: " << messageOf(shape.status());
    if (!shapes.byName.emplace(name.trim(), *shape).second)
      return fail() << "names an input a second time";
  }
  return shapes;
}

/// `type` with the dims that `choose(own, given)` picks. Null if the ranks
/// differ.
static TensorType merge(TensorType type, const Shape &given,
                        function_ref<int64_t(int64_t, int64_t)> choose) {
  Dims dims = toDims(given);
  if (type.hasRank() && type.getRank() != std::ssize(dims))
    return {};
  if (type.hasRank())
    for (auto [own, dim] : llvm::zip_equal(type.getShape(), dims))
      dim = choose(own, dim);
  return type.clone(dims);
}

static int64_t firstKnown(int64_t a, int64_t b) {
  return ShapedType::isStatic(a) ? a : b;
}

LogicalResult InputShapes::apply(ArrayRef<std::string> names,
                                 MutableArrayRef<Type> types,
                                 Location loc) const {
  for (const auto &[name, shape] : byName)
    if (!llvm::is_contained(names, name))
      return emitError(loc) << "--input-shape names '" << name
                            << "', but the model's inputs are '"
                            << llvm::join(names, "', '") << "'";
  if (!ofData.empty() && ofData.size() != names.size())
    return emitError(loc) << "the model takes " << names.size()
                          << " input(s), but " << ofData.size()
                          << " were given";

  for (auto [index, name, type] : llvm::enumerate(names, types)) {
    auto refine = [&](const Shape &given,
                      function_ref<int64_t(int64_t, int64_t)> choose) {
      auto fail = [&] {
        return emitError(loc) << "input " << index << " ('" << name << "') ";
      };
      auto tensor = dyn_cast<TensorType>(type);
      if (!tensor)
        return LogicalResult(fail() << "is not a tensor");
      TensorType merged = merge(tensor, given, choose);
      if (!merged)
        return LogicalResult(fail()
                             << "has shape " << stringifyShape(given)
                             << ", but the model takes "
                             << stringifyShape(toShape(tensor.getShape())));
      type = merged;
      return verifyTensorType(merged, fail);
    };
    if (auto named = byName.find(name);
        named != byName.end() &&
        failed(refine(named->second, [](int64_t own, int64_t given) {
          return firstKnown(given, own);
        })))
      return failure();
    // Data for a blocked input has the storage shape, so only what is unknown
    // is taken.
    auto known = dyn_cast<TensorType>(type);
    if (!ofData.empty() && !(known && known.hasStaticShape()) &&
        failed(refine(ofData[index], firstKnown)))
      return failure();
  }
  return success();
}

LogicalResult InputShapes::apply(func::FuncOp function) const {
  SmallVector<std::string> names;
  for (unsigned index = 0; index < function.getNumArguments(); ++index)
    names.push_back(inputName(function, index));
  SmallVector<Type> types(function.getArgumentTypes());
  if (failed(apply(names, types, function.getLoc())))
    return failure();
  for (auto [argument, type] : llvm::zip_equal(function.getArguments(), types))
    argument.setType(type);
  function.setType(FunctionType::get(function.getContext(), types,
                                     function.getResultTypes()));
  return success();
}
