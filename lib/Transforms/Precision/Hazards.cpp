#include "Hazards.h"

#include "Analysis/Concurrency.h"
#include "Analysis/Formats/RowSource.h"
#include "Backend/Backends.h"
#include "ConstantSizes.h"
#include "Transforms/ConstantBudget.h"

using namespace mlir;
using namespace tbe;
using enum Rounding;

/// float16 has every integer up to this.
static constexpr double kLargestCount = 2048;

StringRef ValueFacts::hazard() const {
  return isCounted ? "a value that derives from integers, positions or dims"
         : isHuge  ? "a mask, or another huge constant"
         : isTiny  ? "a tiny constant, or a value that may be as small"
                   : "";
}

Rounding tbe::roundingOf(KernelOpInterface op) {
  return op.getNumerics(SmallVector<Magnitude>(op->getNumOperands())).rounding;
}

bool tbe::runsInFloat32(KernelOpInterface op, const Target &target) {
  return aiCpuTakesFloat32(op, target) ||
         !rowsOf(op, target, DataType::Float32).empty();
}

Magnitude tbe::withinType(Magnitude size, Value value) {
  // Such as infinity over infinity.
  if (std::isnan(size.bound) || std::isnan(size.least) ||
      std::isnan(size.usual))
    size = {};
  DataType dtype = dataTypeOf(value);
  if (isFloat(dtype))
    return size;
  int64_t bits = dtype == DataType::Bool ? 0 : bitWidth(dtype);
  double bound = std::min(size.bound, std::ldexp(1, static_cast<int>(bits)));
  // Narrow integers, such as pixels and levels, fill their range.
  return {bound, 1, bits <= 16 ? std::max(bound / 4, 1.0) : size.usual};
}

/// Whether the result of `op` is arithmetic on `operand`, and not a choice by
/// it, or a count of such choices.
static bool isComputedFrom(Operation *op, Value operand, Rounding rounding) {
  DataType from = dataTypeOf(operand), to = dataTypeOf(op->getResult(0));
  if (from == DataType::Bool || to == DataType::Bool)
    return false;
  return rounding == Moves ? from == to
                           : rounding == Jumps || isFloat(to) || !isFloat(from);
}

void Hazards::findDemands(Block &block, const Target &target,
                          const Surroundings &surroundings) {
  for (Value argument : block.getArguments())
    facts.try_emplace(argument);
  for (auto [argument, given] :
       llvm::zip(block.getArguments(), surroundings.arguments))
    facts[argument] = {.followsProduct = given.followsProduct,
                       .followsRounding = given.followsRounding};
  auto operators = llvm::to_vector(block.getOps<KernelOpInterface>());
  for (KernelOpInterface op : operators) {
    roundings[op] = tbe::roundingOf(op);
    bool multiplies = isFloatProduct(op),
         rounds = multiplies && !runsInFloat32(op, target);
    for (Value operand : op->getOperands()) {
      multiplies |= facts[operand].followsProduct;
      rounds |= facts[operand].followsRounding;
    }
    for (Value result : op->getResults())
      facts[result] = {.followsProduct = multiplies, .followsRounding = rounds};
  }
  for (auto [result, given] :
       llvm::zip(block.back().getOperands(), surroundings.results)) {
    ValueFacts &own = facts[result];
    own.demand = std::max(own.demand, given.demand);
    own.decidesSize |= given.decidesSize;
  }
  for (KernelOpInterface op : llvm::reverse(operators)) {
    Rounding rounding = roundings[op];
    ValueFacts result = facts[op->getResult(0)];
    Demand demand =
        std::max(result.demand, rounding == Jumps      ? Demand::Exact
                                : rounding == Compares ? Demand::Compared
                                                       : Demand::None);
    // Ties are lost to rounding further up anyway, and so is exactness once
    // the chip must round, which for the sake of a size it need not.
    if (rounding == Multiplies && !result.decidesSize &&
        (demand != Demand::Exact || result.followsRounding))
      demand = Demand::None;
    bool exponential =
        rounding == Exponentiates ||
        (result.feedsExponential && (rounding == Moves || op.isElementwise()));
    for (Value operand : op->getOperands()) {
      ValueFacts &own = facts[operand];
      own.decidesSize |=
          result.decidesSize && isComputedFrom(op, operand, rounding);
      if (!isFloat(dataTypeOf(operand)))
        continue;
      own.demand = std::max(own.demand, demand);
      own.feedsExponential |= exponential;
    }
  }
}

void Hazards::visit(KernelOpInterface op) {
  Numerics numerics = op.getNumerics(llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return facts[operand].size; }));
  roundings[op] = numerics.rounding;
  Value first = op->getResult(0);
  bool givesFloats = isFloat(dataTypeOf(first));
  bool anyVaries = false, allCounted = true, allTiny = true, anyHuge = false,
       tinyConstant = false;
  for (Value operand : op->getOperands()) {
    // Indices and conditions only choose.
    if (numerics.rounding == Moves && dataTypeOf(operand) != dataTypeOf(first))
      continue;
    const ValueFacts &own = facts[operand];
    anyHuge |= own.isHuge;
    if (own.size.isConstant()) {
      tinyConstant |= own.isTiny;
      continue;
    }
    anyVaries = true;
    allCounted &=
        own.isCounted || (!givesFloats && isFloat(dataTypeOf(operand)));
    allTiny &= own.isTiny;
  }
  ValueFacts &result = facts[first];
  result.size = withinType(numerics.result, first);
  if (numerics.rounding == Multiplies)
    return;
  result.isCounted = allCounted && (anyVaries || !givesFloats) &&
                     result.size.bound > kLargestCount;
  result.isHuge = givesFloats && anyHuge && result.size.usual > kHuge;
  result.isTiny = givesFloats && (tinyConstant || (anyVaries && allTiny));
}

Hazards Hazards::ofOperators(func::FuncOp function, const Target &target,
                             const Surroundings &surroundings) {
  Hazards hazards;
  hazards.findDemands(function.front(), target, surroundings);
  return hazards;
}

/// In the order of the block.
static FailureOr<std::vector<Magnitude>> measureConstants(Block &block) {
  SmallVector<Value> constants;
  for (Operation &op : block)
    if (isa<ConstantOp, DeferredOp>(op))
      constants.push_back(op.getResult(0));
  std::vector<Magnitude> sizes(constants.size());
  auto measure = [&](size_t index) -> LogicalResult {
    FailureOr<Magnitude> size = measureConstant(constants[index]);
    sizes[index] = size.value_or(Magnitude());
    return size;
  };
  // A plain constant is read where it lies.
  auto bytes = [&](size_t index) {
    return constants[index].getDefiningOp<DeferredOp>()
               ? storageBytes(constants[index])
               : 0;
  };
  if (failed(runConcurrently(
          block.getParentOp()->getContext(),
          {.count = constants.size(), .run = measure, .bytes = bytes})))
    return failure();
  return sizes;
}

FailureOr<Hazards> Hazards::of(func::FuncOp function, const Target &target,
                               const Surroundings &surroundings) {
  Hazards hazards = ofOperators(function, target, surroundings);
  auto describeUnknown = [&](Value value) {
    ValueFacts &own = hazards.facts[value];
    own.size = withinType({}, value);
    own.isCounted =
        !isFloat(dataTypeOf(value)) && own.size.bound > kLargestCount;
  };
  llvm::for_each(function.getArguments(), describeUnknown);
  // What is past a limit is refused before any of it is computed.
  ConstantBudget budget;
  for (DeferredOp op : function.getOps<DeferredOp>())
    if (failed(budget.charge(op.getResult())))
      return failure();
  FailureOr<std::vector<Magnitude>> sizes = measureConstants(function.front());
  if (failed(sizes))
    return failure();
  const Magnitude *size = sizes->data();
  for (Operation &op : function.front()) {
    llvm::for_each(op.getResults(), describeUnknown);
    if (auto kernel = dyn_cast<KernelOpInterface>(op)) {
      hazards.visit(kernel);
    } else if (isa<ConstantOp, DeferredOp>(op)) {
      ValueFacts &own = hazards.facts[op.getResult(0)];
      own.size = *size;
      own.isHuge = size->bound > kHuge;
      own.isTiny = size->bound > 0 && size->bound < kTiny;
      ++size;
    }
  }
  return hazards;
}

std::string Hazards::reasonToKeep(KernelOpInterface op) const {
  Rounding rounding = roundingOf(op);
  ValueRange operands = op->getOperands();
  if (rounding == Multiplies)
    operands = operands.take_front(2);
  for (Value operand : operands) {
    const ValueFacts &own = facts.at(operand);
    // Beside ordinary values, an epsilon is lost in a product's sum anyway.
    bool isLost = rounding == Multiplies && own.isTiny && !own.isCounted &&
                  !own.isHuge && own.size.usual >= kTiny;
    if (isFloat(dataTypeOf(operand)) && !own.hazard().empty() && !isLost)
      return ("it reads " + own.hazard()).str();
  }
  const ValueFacts &result = facts.at(op->getResult(0));
  if (rounding == Jumps)
    return "the last bits of its operand decide its result";
  if (rounding == Compares)
    return "rounding could decide a tie";
  if (result.decidesSize)
    return "it leads to the size of a tensor, which needs every bit";
  if (result.demand == Demand::Exact &&
      (rounding != Multiplies || !result.followsRounding))
    return "it leads to an angle, an index or a level, which needs every bit";
  bool isFirst = llvm::none_of(operands, [&](Value operand) {
    return facts.at(operand).followsProduct;
  });
  if (result.demand == Demand::Compared && (rounding != Multiplies || isFirst))
    return "it leads to a comparison, where rounding could decide a tie";
  return precisionOf(op) == Precision::Kept ? "it is to keep the model's type"
                                            : "";
}
