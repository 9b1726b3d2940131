#include "HostCode.h"

#include "Analysis/Stages.h"
#include "Dialect/IR/KeptConditions.h"
#include "tbe/Analysis/MemoryPlan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;

Value HostCode::emit(const Size::Atom &atom) {
  if (Value value = known.lookup(atom.spelling))
    return value;
  Value a = emit(atom.operands[0]),
        b = emit(atom.kind == Size::Atom::FloorDiv ? maxOf(atom.operands[1], 1)
                                                   : atom.operands[1]);
  if (atom.kind == Size::Atom::FloorDiv)
    return known[atom.spelling] = arith::FloorDivSIOp::create(builder, a, b);
  if (atom.kind == Size::Atom::Min)
    return known[atom.spelling] = arith::MinSIOp::create(builder, a, b);
  return known[atom.spelling] = arith::MaxSIOp::create(builder, a, b);
}

Value HostCode::emit(const Size &size) {
  if (Value value = known.lookup(size.str()))
    return value;
  if (size.terms().empty())
    return known[size.str()] =
               arith::ConstantIndexOp::create(builder, size.dim());
  Value sum = size.constantTerm() == 0 ? Value() : emit(size.constantTerm());
  for (const Size::Term &term : size.terms()) {
    Value product = term.factor == 1 ? Value() : emit(term.factor);
    for (const auto &atom : term.atoms)
      product = product ? arith::MulIOp::create(builder, product, emit(*atom))
                        : emit(*atom);
    sum = sum ? arith::AddIOp::create(builder, sum, product) : product;
  }
  return known[size.str()] = sum;
}

SmallVector<Value> HostCode::dynamicDims(ArrayRef<Size> sizes) {
  SmallVector<Value> values;
  for (const Size &size : sizes)
    if (!size.isStatic())
      values.push_back(emit(size));
  return values;
}

Value HostCode::hostInts(ArrayRef<Size> values) {
  return HostIntsOp::create(builder, builder.getType<BufferType>(),
                            llvm::map_to_vector(values, [&](const Size &size) {
                              return emit(size);
                            }));
}

Value HostCode::add(Value offset, int64_t bytes) {
  return arith::AddIOp::create(builder, offset, emit(bytes));
}

void HostCode::setDims(Value output, Value tensor) {
  if (SmallVector<Value> dims = dynamicDims(sizesOf(tensor)); !dims.empty())
    SetDimsOp::create(builder, output, dims);
}

void HostCode::bindInputs(func::FuncOp graph, ValueRange buffers) {
  SmallVector<std::tuple<Value, Size, BlockArgument, size_t>> repeats;
  for (auto [input, buffer] : llvm::zip(graph.getArguments(), buffers))
    for (auto [axis, size] : llvm::enumerate(sizesOf(input))) {
      if (size.isStatic())
        continue;
      Value dim = DimOp::create(builder, builder.getIndexType(), buffer, axis);
      if (!size.asSymbol() || !known.try_emplace(size.str(), dim).second)
        repeats.emplace_back(dim, size, input, axis);
    }
  for (const auto &[dim, size, input, axis] : repeats) {
    Location loc = NameLoc::get(
        builder.getStringAttr(inputName(graph, input.getArgNumber())),
        input.getLoc());
    Value expected = emit(size);
    RequireOp::create(builder, loc, dim, expected, false,
                      llvm::formatv("dim {0} of this input is ?, but must be "
                                    "'{1}', which the other dims make ?",
                                    axis, size.str())
                          .str(),
                      ValueRange{dim, expected});
  }
}

void HostCode::require(const Conditions::Condition &condition, Location loc,
                       StringRef subject, SmallVector<Value> dims) {
  const auto &[left, right, isEquality] = condition;
  StringRef relation = isEquality ? "equal" : "be at most";
  if (!required.insert(((right - left).str() + relation).str()).second)
    return;
  auto describe = [&](const Size &size) {
    dims.append(dynamicDims(size));
    // A longer formula would only hide the number.
    constexpr size_t kLongestShown = 32;
    return size.isStatic()                     ? size.str()
           : size.str().size() > kLongestShown ? "?"
                                               : size.str() + " = ?";
  };
  std::string first = describe(left), second = describe(right);
  Value a = emit(left), b = emit(right);
  RequireOp::create(
      builder, loc, a, b, !isEquality,
      llvm::formatv("{0}: {1} must {2} {3}", subject, first, relation, second)
          .str(),
      dims);
}

void HostCode::guard(ShapeRuleOpInterface op) {
  Conditions conditions = conditionsOf(op);
  if (conditions.open.empty())
    return;
  SmallVector<std::string> shapes;
  SmallVector<Value> dims;
  for (Value operand : op->getOperands()) {
    shapes.push_back(stringifyShape(toShape(dimsOf(operand))));
    dims.append(dynamicDims(sizesOf(operand)));
  }
  auto kernel = dyn_cast<KernelOpInterface>(op.getOperation());
  bool broadcasts =
      kernel && kernel.getFusionPattern() == FusionPattern::Broadcast;
  std::string subject = llvm::formatv(
      "{0} cannot take {1}{2}", op->getName().getStringRef(),
      shapes.empty() ? "these dims" : llvm::join(shapes, " and "),
      broadcasts ? ", since only a dim that was compiled as 1 broadcasts" : "");
  for (const Conditions::Condition &condition : conditions.open)
    require(condition, op.getLoc(), subject, dims);
}

void HostCode::guard(func::FuncOp graph) {
  graph.walk([&](ShapeRuleOpInterface op) { guard(op); });
  if (auto kept = readConditions(graph->removeAttr(kConditionsAttr)))
    for (const auto &[node, condition] : *kept)
      require(condition, NameLoc::get(node, graph.getLoc()),
              "the shape of its result was compiled for other dims", {});
}

/// Each dim is padded to a tile, whose length shows as the first step in size.
static Size bytesOf(Value tensor) {
  Sizes sizes = sizesOf(tensor), probe;
  for (const Size &size : sizes)
    probe.push_back(size.isStatic() ? size : 1);
  auto measure = [&] {
    return storageBytes(probe, dataTypeOf(tensor), blockingOf(tensor))
        .value_or(0);
  };
  int64_t least = measure();
  Size bytes = least;
  for (auto [size, place] : llvm::zip_equal(sizes, probe)) {
    if (size.isStatic() || least == 0)
      continue;
    int64_t tile = 1;
    for (place = 2; measure() == least; place = tile + 1)
      tile *= 2;
    place = 1;
    bytes = bytes * ceilDiv(size, tile);
  }
  return bytes;
}

void HostCode::addToBin(int64_t bin, Value tensor) {
  auto [entry, isNew] = bytesByType.try_emplace(tensor.getType());
  if (isNew)
    entry->second = bytesOf(tensor);
  if (const Size &bytes = entry->second; !llvm::is_contained(bins[bin], bytes))
    bins[bin].push_back(bytes);
}

void HostCode::placeBins(ArenaOp arena) {
  if (bins.empty())
    return;
  Value extra = emit(0);
  int64_t alignment = slotEnd(0, 0);
  for (const auto &[bin, contents] : bins) {
    binOffsets[bin] = builder.createOrFold<arith::AddIOp>(
        extra, emit(static_cast<int64_t>(arena.getBytes())));
    Value largest;
    for (const Size &bytes : contents) {
      Value slot =
          emit(ceilDiv(bytes + 2 * reservedSize(0), alignment) * alignment);
      largest = largest ? arith::MaxSIOp::create(builder, largest, slot) : slot;
    }
    extra = builder.createOrFold<arith::AddIOp>(largest, extra);
  }
  arena.getExtraMutable().assign(extra);
}
