// If, Loop and Scan, as far as they can be resolved while compiling.

#include "Node.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

/// Where only the run knows the condition, both arms are computed.
static Value convertIf(Node &node) {
  Expr condition = node.input().reshape({});
  if (isConstant(condition)) {
    node.has("then_branch");
    node.has("else_branch");
    return node.giveAll(node.inlineGraph(
        node.constantInts(0)[0] ? "then_branch" : "else_branch", {}));
  }
  SmallVector<Expr> results = node.inlineGraph("then_branch", {}),
                    others = node.inlineGraph("else_branch", {});
  node.require(results.size() == others.size(),
               "its arms differ in their number of outputs");
  for (auto [result, other] : llvm::zip_equal(results, others)) {
    node.require(result.getType() == other.getType(),
                 "its condition is not constant, so both arms must give one "
                 "type and shape, not " +
                     spell(result.sizes()) + " and " + spell(other.sizes()));
    result = condition.apply(ElementwiseKind::Select, {result, other});
  }
  return node.giveAll(results);
}

static Expr stackSteps(Node &node, ArrayRef<Expr> steps, int64_t axis) {
  node.require(!steps.empty(),
               "it takes no step, so its scan outputs have no shape");
  return stack(steps, node.normalize(axis, steps.front().rank() + 1));
}

static Value convertLoop(Node &node) {
  int64_t most = node.hasInput(0) ? node.constantSize(0).dim() : INT64_MAX;
  node.require(most != ShapedType::kDynamic,
               "it is unrolled, so its trip count must be constant");
  auto holds = [&](Value condition) {
    Dims values =
        node.constantInts(condition, "it is unrolled, so its condition");
    node.require(values.size() == 1, "its condition must be one value");
    return values[0] != 0;
  };
  bool isConditional = node.hasInput(1),
       goesOn = !isConditional || holds(node.input(1));
  auto checkLimit = [&](int64_t steps) {
    node.require(steps <= kMostSteps,
                 "it is unrolled, and passes the limit of " +
                     Twine(kMostSteps) + " steps");
  };
  checkLimit(isConditional ? 0 : most);
  SmallVector<Expr> carried;
  for (size_t index = 2; index < node.inputs.size(); ++index)
    carried.push_back(node.input(index));
  node.require(node.has("body") && node.numOutputs() >= carried.size(),
               "it needs a body, and an output for each carried value");
  SmallVector<SmallVector<Expr>> scans(node.numOutputs() - carried.size());
  Expr always = node.constant(
      getSplat(RankedTensorType::get({}, node.builder.getI1Type()), 1));
  for (int64_t step = 0; step < most && goesOn; ++step) {
    checkLimit(step + 1);
    SmallVector<Expr> arguments = {node.ints(Size(step), {}), always};
    arguments.append(carried);
    SmallVector<Expr> results = node.inlineGraph("body", arguments);
    node.require(results.size() == 1 + node.numOutputs(),
                 "its body must give the condition, and then each output");
    goesOn = !isConditional || holds(results[0]);
    llvm::copy(ArrayRef(results).slice(1, carried.size()), carried.begin());
    for (auto [scan, result] :
         llvm::zip(scans, ArrayRef(results).take_back(scans.size())))
      scan.push_back(result);
  }
  for (ArrayRef<Expr> scan : scans)
    carried.push_back(stackSteps(node, scan, 0));
  return node.giveAll(carried);
}

static Value convertScan(Node &node) {
  node.require(node.opset >= 9, "its form with a batch axis is not supported");
  auto numScanned = static_cast<size_t>(node.countAttr("num_scan_inputs"));
  node.require(node.has("body") && numScanned <= node.inputs.size() &&
                   node.inputs.size() - numScanned <= node.numOutputs(),
               "num_scan_inputs does not fit its inputs and outputs");
  size_t numStates = node.inputs.size() - numScanned,
         numScans = node.numOutputs() - numStates;
  auto read = [&](StringRef name, size_t count) {
    Dims values = node.intsAttr(name, Dims(count));
    node.require(values.size() == count, name + " is invalid");
    return values;
  };
  Dims axes = read("scan_input_axes", numScanned),
       reversed = read("scan_input_directions", numScanned),
       outputAxes = read("scan_output_axes", numScans),
       outputsReversed = read("scan_output_directions", numScans);
  SmallVector<Expr> states, scanned;
  for (size_t index = 0; index < node.inputs.size(); ++index)
    (index < numStates ? states : scanned).push_back(node.input(index));
  for (auto [axis, x] : llvm::zip_equal(axes, scanned)) {
    axis = node.normalize(axis, x.rank());
    node.require(
        x.size(axis).isStatic() && x.size(axis).dim() <= kMostSteps &&
            x.size(axis) == scanned[0].size(axes[0]),
        "it is unrolled, so its inputs need one static length of at most " +
            Twine(kMostSteps));
  }
  int64_t length = scanned[0].size(axes[0]).dim();
  SmallVector<SmallVector<Expr>> scans(numScans);
  for (int64_t step = 0; step < length; ++step) {
    SmallVector<Expr> arguments = states;
    for (auto [x, axis, backwards] : llvm::zip_equal(scanned, axes, reversed))
      arguments.push_back(x.slice(axis, backwards ? length - 1 - step : step, 1)
                              .unflatten(axis, {}));
    SmallVector<Expr> results = node.inlineGraph("body", arguments);
    node.require(results.size() == node.numOutputs(),
                 "its body must give each output");
    llvm::copy(ArrayRef(results).take_front(numStates), states.begin());
    for (auto [scan, result] :
         llvm::zip(scans, ArrayRef(results).take_back(numScans)))
      scan.push_back(result);
  }
  for (auto [scan, axis, backwards] :
       llvm::zip_equal(scans, outputAxes, outputsReversed)) {
    if (backwards)
      std::ranges::reverse(scan);
    states.push_back(stackSteps(node, scan, axis));
  }
  return node.giveAll(states);
}

void onnx_import::addControlFlowConverters(Converters &converters) {
  converters["If"] = {
      convertIf,
      "a constant condition, or arms of one shape, which are both computed"};
  converters["Loop"] = {convertLoop, "unrolled, so its count and conditions "
                                     "follow from constants and static shapes"};
  converters["Scan"] = {convertScan, "unrolled, so its length is static"};
}
