// If, Loop and Scan. What the compiler can resolve costs the host nothing.

#include "HostSteps.h"
#include "Sequences.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

static void requireTensors(Node &node, ArrayRef<Expr> values) {
  node.require(llvm::none_of(values, isSequence),
               "here it can give only tensors, and no sequence");
}

static Value convertIf(Node &node) {
  Size holds = truthOf(node.input());
  node.has("then_branch");
  node.has("else_branch");
  auto arm = [&](bool first) {
    return node.inlineGraph(first ? "then_branch" : "else_branch", {});
  };
  if (holds.isStatic())
    return node.giveAll(arm(holds != 0));
  return node.giveAll(branch(node, holds, node.numOutputs(), [&](bool first) {
    SmallVector<Expr> results = arm(first);
    requireTensors(node, results);
    return results;
  }));
}

/// Empty, having left nothing behind, unless every condition is a constant and
/// the steps are few. The results are as those of `repeat`.
static std::optional<SmallVector<Expr>> unroll(Node &node, const Size &count,
                                               Size goesOn,
                                               ArrayRef<Expr> inits,
                                               LoopBody body) {
  if (count.isKnown() && (!count.isStatic() || count.dim() > kMostSteps))
    return std::nullopt;
  Operation *start = node.number(0).getDefiningOp();
  SmallVector<Expr> carried(inits);
  SmallVector<SmallVector<Expr>> scans;
  int64_t step = 0;
  for (; count != step && goesOn == 1 && step < kMostSteps; ++step) {
    LoopStep next = body(step, carried);
    goesOn = next.goesOn;
    carried = next.carried;
    scans.resize(next.rows.size());
    for (auto [scan, rows] : llvm::zip_equal(scans, next.rows))
      scan.push_back(rows.unflatten(0, {}));
  }
  // Without a step, only the body could tell the shapes of the scans.
  if ((count == step || goesOn == 0) &&
      (step != 0 || node.numOutputs() == inits.size())) {
    for (ArrayRef<Expr> scan : scans)
      carried.push_back(stack(scan, 0));
    return carried;
  }
  while (start->getNextNode())
    start->getBlock()->back().erase();
  return std::nullopt;
}

/// `repeat`, for a body that may also add to the end of sequences.
static SmallVector<Expr> repeatWithSequences(Node &node, const Size &count,
                                             const Size &goesOn,
                                             ArrayRef<Expr> inits,
                                             LoopBody body) {
  SmallVector<Expr> results =
      repeat(node, count, goesOn,
             llvm::filter_to_vector(inits, std::not_fn(isSequence)),
             [&](const Size &step, ArrayRef<Expr> tensors) {
               SmallVector<Expr> carried;
               for (auto [index, init] : llvm::enumerate(inits))
                 carried.push_back(isSequence(init) ? openSequence(node, index)
                                                    : tensors.consume_front());
               LoopStep next = body(step, carried);
               for (auto [index, value] :
                    llvm::enumerate(std::exchange(next.carried, {})))
                 (isSequence(inits[index]) ? next.rows : next.carried)
                     .push_back(isSequence(inits[index]) ? addedTo(value, index)
                                                         : value);
               requireTensors(node, next.carried);
               return next;
             });
  size_t numSequences = llvm::count_if(inits, isSequence);
  ArrayRef<Expr> tensors = ArrayRef(results).drop_back(numSequences),
                 added = ArrayRef(results).take_back(numSequences);
  SmallVector<Expr> all;
  for (Expr init : inits)
    all.push_back(isSequence(init) ? extendSequence(init, added.consume_front())
                                   : tensors.consume_front());
  llvm::append_range(all, tensors);
  return all;
}

static SmallVector<Expr> iterate(Node &node, const Size &count,
                                 const Size &goesOn, ArrayRef<Expr> inits,
                                 LoopBody body) {
  std::optional<SmallVector<Expr>> unrolled =
      unroll(node, count, goesOn, inits, body);
  return unrolled ? *unrolled
                  : repeatWithSequences(node, count, goesOn, inits, body);
}

/// The carried values and the rows among the `results` of a body.
static LoopStep divide(Node &node, const Size &goesOn, ArrayRef<Expr> results,
                       size_t numCarried) {
  requireTensors(node, results.drop_front(numCarried));
  return {goesOn, SmallVector<Expr>(results.take_front(numCarried)),
          llvm::map_to_vector(results.drop_front(numCarried),
                              [](Expr row) { return row.flatten(0, 0); })};
}

static Value convertLoop(Node &node) {
  Size count = node.hasInput(0) ? readCount(node, 0) : Size::unknown();
  bool isConditional = node.hasInput(1);
  SmallVector<Expr> inits;
  for (size_t index = 2; index < node.inputs.size(); ++index)
    inits.push_back(isSequence(node.optionalInput(index))
                        ? node(node.inputs[index])
                        : node.input(index));
  node.require(node.has("body") && node.numOutputs() >= inits.size(),
               "it needs a body, and an output for each carried value");
  node.require(isConditional || node.hasInput(0),
               "with neither a count nor a condition, it never ends");
  Expr always = node.constant(
      getSplat(RankedTensorType::get({}, node.builder.getI1Type()), 1));
  return node.giveAll(iterate(
      node, count, isConditional ? truthOf(node.input(1)) : 1, inits,
      [&](const Size &step, ArrayRef<Expr> carried) {
        SmallVector<Expr> arguments = {node.ints(step, {}), always};
        llvm::append_range(arguments, carried);
        SmallVector<Expr> results = node.inlineGraph("body", arguments);
        node.require(results.size() == 1 + node.numOutputs() &&
                         !isSequence(results[0]),
                     "its body must give the condition, and then each output");
        return divide(node, isConditional ? truthOf(results[0]) : 1,
                      ArrayRef(results).drop_front(), inits.size());
      }));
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
    node.require(Conditions().equal(x.size(axis), scanned[0].size(axes[0])),
                 "its inputs differ in length");
    x = x.unflatten(axis, scanned[0].size(axes[0]));
  }
  Size length = scanned[0].size(axes[0]);
  SmallVector<Expr> results = iterate(
      node, length, 1, states, [&](const Size &step, ArrayRef<Expr> carried) {
        SmallVector<Expr> arguments(carried);
        for (auto [x, axis, backwards] :
             llvm::zip_equal(scanned, axes, reversed))
          arguments.push_back(
              x.slice(axis, backwards ? length - 1 - step : step, 1)
                  .unflatten(axis, {}));
        SmallVector<Expr> given = node.inlineGraph("body", arguments);
        node.require(given.size() == node.numOutputs(),
                     "its body must give each output");
        return divide(node, 1, given, numStates);
      });
  for (auto [scan, axis, backwards] : llvm::zip_equal(
           llvm::drop_begin(results, numStates), outputAxes, outputsReversed)) {
    if (backwards)
      scan = scan.gather(node.range(length - 1, length, -1), 0);
    scan = moveFirstDim(scan, node.normalize(axis, scan.rank()));
  }
  return node.giveAll(results);
}

void onnx_import::addControlFlowConverters(Converters &converters) {
  converters["If"] = {convertIf,
                      "arms of one rank, unless the condition is constant"};
  converters["Loop"] = {convertLoop,
                        "unless it is unrolled, carried values keep their "
                        "rank, and sequences only grow",
                        /*takesSequences=*/true};
  converters["Scan"] = {convertScan, "from opset 9 on"};
}
