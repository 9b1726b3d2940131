#include "Segments.h"

#include "Analysis/Stages.h"
#include "Dialect/IR/KeptConditions.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tbe;

static bool isHostStep(Operation &op) {
  return isa<AppendOp, IfOp, LoopOp, ReadDimsOp, UnrealizedConversionCastOp>(
      op);
}

bool tbe::needsSegments(func::FuncOp graph) {
  return llvm::any_of(graph.front(), isHostStep);
}

namespace {
class Splitter {
public:
  explicit Splitter(func::FuncOp graph) : graph(graph) {}

  void run();

private:
  void survey(Block &block);
  void noteSymbols(ValueRange values);
  SmallVector<Operation *> withRepeatable(ArrayRef<Operation *> ops);
  void addSymbols(func::FuncOp segment, SmallVectorImpl<Value> &inputs);
  void outline(ArrayRef<Operation *> ops, Operation *next);
  void split(Block &block);
  void becomeProgram();

  func::FuncOp graph;
  DenseMap<Operation *, size_t> order;
  /// What follows from constants and dims alone. Each segment computes it for
  /// itself, so that weights stay weights.
  SetVector<Operation *> repeatable;
  llvm::StringMap<Value> definers;
  SmallVector<RunOp> runs;
};
} // namespace

void Splitter::noteSymbols(ValueRange values) {
  for (Value value : values)
    for (const Size &size : sizesOf(value))
      if (size.asSymbol())
        definers.try_emplace(size.str(), value);
}

void Splitter::survey(Block &block) {
  noteSymbols(block.getArguments());
  for (Operation &op : block) {
    order.try_emplace(&op, order.size());
    for (Region &region : op.getRegions())
      survey(region.front());
    if (isHostStep(op))
      noteSymbols(op.getResults());
    else if (op.getNumResults() != 0 && isPure(&op) &&
             llvm::all_of(op.getOperands(), [&](Value operand) {
               return repeatable.contains(operand.getDefiningOp());
             }))
      repeatable.insert(&op);
  }
}

SmallVector<Operation *> Splitter::withRepeatable(ArrayRef<Operation *> ops) {
  SetVector<Operation *> all(ops.begin(), ops.end());
  for (size_t i = 0; i < all.size(); ++i)
    for (Value operand : all[i]->getOperands())
      if (repeatable.contains(operand.getDefiningOp()))
        all.insert(operand.getDefiningOp());
  SmallVector<Operation *> sorted = llvm::to_vector(all);
  std::ranges::sort(sorted, {}, [&](Operation *op) { return order.at(op); });
  return sorted;
}

/// Adds an input for each symbol that none has as a dim.
void Splitter::addSymbols(func::FuncOp segment,
                          SmallVectorImpl<Value> &inputs) {
  SmallVector<std::string> used;
  AttrTypeWalker walker;
  walker.addWalk([&](SizesAttr sizes) {
    for (const Size &size : sizes.getValues())
      size.forEachSymbol(
          [&](const Size::Atom &symbol) { used.push_back(symbol.spelling); });
  });
  segment.walk([&](Operation *op) {
    if (!isa<ConstantOp>(op))
      walker.walk(op->getAttrDictionary());
    for (Type type : op->getResultTypes())
      walker.walk(type);
  });
  llvm::StringSet<> given;
  auto note = [&](Value input) {
    walker.walk(input.getType());
    for (const Size &size : sizesOf(input))
      given.insert(size.str());
  };
  llvm::for_each(inputs, note);
  while (!used.empty())
    if (std::string symbol = used.pop_back_val(); !given.contains(symbol)) {
      Value definer = inputs.emplace_back(definers.at(symbol));
      segment.front().addArgument(definer.getType(), definer.getLoc());
      note(definer);
    }
}

/// `ops` come right before `next`.
void Splitter::outline(ArrayRef<Operation *> ops, Operation *next) {
  DenseSet<Operation *> own(ops.begin(), ops.end());
  llvm::MapVector<Value, SmallVector<OpOperand *>> outputs;
  for (Operation *op : ops)
    if (!repeatable.contains(op))
      for (OpOperand &use : op->getUses())
        if (!own.contains(use.getOwner()))
          outputs[use.get()].push_back(&use);
  SmallVector<Operation *> roots(ops);
  for (OpOperand &use : next->getOpOperands())
    if (repeatable.contains(use.get().getDefiningOp())) {
      outputs[use.get()].push_back(&use);
      roots.push_back(use.get().getDefiningOp());
    }

  ImplicitLocOpBuilder builder(graph.getLoc(), graph.getContext());
  builder.setInsertionPointAfter(graph);
  auto segment =
      func::FuncOp::create(builder, "", builder.getFunctionType({}, {}));
  Block *body = segment.addEntryBlock();
  builder.setInsertionPointToEnd(body);
  IRMapping copies;
  SmallVector<Value> inputs, results;
  for (Operation *op : withRepeatable(roots)) {
    for (Value operand : op->getOperands())
      if (!copies.contains(operand))
        copies.map(inputs.emplace_back(operand),
                   body->addArgument(operand.getType(), operand.getLoc()));
    builder.clone(*op, copies);
  }
  for (Value output : outputs.keys())
    results.push_back(copies.lookup(output));
  auto end = func::ReturnOp::create(builder, results);
  eraseKeepingConditions(segment);
  for (unsigned index = inputs.size(); index-- > 0;)
    if (body->getArgument(index).use_empty()) {
      body->eraseArgument(index);
      inputs.erase(inputs.begin() + index);
    }
  // A graph needs a result, even if it only checks dims.
  if (results.empty() && segment->hasAttr(kConditionsAttr)) {
    builder.setInsertionPoint(end);
    Value nothing = ConstantOp::create(
        builder, getSplat(RankedTensorType::get({0}, builder.getI8Type()), 0));
    end.getOperandsMutable().append(nothing);
  }
  if (end.getNumOperands() == 0) {
    segment.erase();
  } else {
    addSymbols(segment, inputs);
    retypeFunction(segment);
    builder.setInsertionPoint(next);
    RunOp run = runs.emplace_back(
        RunOp::create(builder, next->getLoc(), segment.getResultTypes(),
                      builder.getStringAttr(""), inputs));
    for (auto [output, result] : llvm::zip(outputs, run.getResults()))
      for (OpOperand *use : output.second)
        use->set(result);
  }
  for (Operation *op : llvm::reverse(ops))
    if (!repeatable.contains(op))
      op->erase();
}

/// From the end, so that a segment gives only what is really read.
void Splitter::split(Block &block) {
  SmallVector<std::pair<SmallVector<Operation *>, Operation *>> cuts(1);
  for (Operation &op : block)
    if (isHostStep(op) || &op == &block.back()) {
      cuts.back().second = &op;
      cuts.emplace_back();
    } else {
      cuts.back().first.push_back(&op);
    }
  for (auto &[ops, next] : llvm::reverse(llvm::drop_end(cuts))) {
    for (Region &region : llvm::reverse(next->getRegions()))
      split(region.front());
    outline(ops, next);
  }
}

void Splitter::becomeProgram() {
  OpBuilder builder(graph.getContext());
  Block &body = graph.front();
  Operation *end = body.getTerminator();
  SmallVector<DictionaryAttr> ports;
  auto describe = [&](StringRef role, Value tensor, const std::string &name) {
    ports.push_back(builder.getDictionaryAttr(
        NamedAttribute(role, withRange(describeTensor(tensor, name)))));
  };
  for (BlockArgument input : body.getArguments())
    describe(TbeDialect::kInputAttr, input,
             inputName(graph, input.getArgNumber()));
  Type buffer = builder.getType<BufferType>();
  for (OpOperand &output : end->getOpOperands()) {
    describe(TbeDialect::kOutputAttr, output.get(),
             outputName(graph, output.getOperandNumber()));
    body.addArgument(buffer, output.get().getLoc());
  }
  graph.walk([&](Operation *op) {
    for (Region &region : op->getRegions())
      for (Value argument : region.getArguments())
        argument.setType(buffer);
    for (Value result : op->getResults())
      result.setType(buffer);
    if (isa<UnrealizedConversionCastOp>(op)) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
  builder.setInsertionPoint(end);
  GiveOp::create(builder, end->getLoc(), end->getOperands());
  end->setOperands({});
  graph.removeResAttrsAttr();
  retypeFunction(graph);
  graph.setAllArgAttrs(ports);
}

void Splitter::run() {
  survey(graph.front());
  split(graph.front());
  for (Operation *op : llvm::reverse(repeatable))
    op->erase();
  Operation *segment = graph;
  for (auto [index, run] : llvm::enumerate(llvm::reverse(runs))) {
    segment = segment->getNextNode();
    run.setSegment("segment" + std::to_string(index + 1));
    segment->setAttr(TbeDialect::kEntryAttr, run.getSegmentAttr());
    SymbolTable::setSymbolName(segment, run.getSegmentAttr());
  }
  graph->setAttr(TbeDialect::kEntryAttr, graph.getNameAttr());
  becomeProgram();
}

void tbe::splitIntoSegments(func::FuncOp graph) { Splitter(graph).run(); }
