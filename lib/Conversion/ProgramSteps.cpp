#include "ProgramSteps.h"

#include "Analysis/Stages.h"
#include "Dialect/IR/UnderflowChecks.h"

using namespace mlir;
using namespace tbe;

static size_t countPorts(func::FuncOp function, StringRef role) {
  return llvm::count_if(llvm::seq(function.getNumArguments()), [&](unsigned i) {
    return function.getArgAttr(i, role);
  });
}

namespace {
struct Encoder {
  Encoder(func::FuncOp program, ModelTables &tables)
      : program(program), tables(tables) {}

  LogicalResult encode(Block &block, Shape &words);
  FailureOr<int64_t> findSegment(RunOp run);

  func::FuncOp program;
  ModelTables &tables;
  DenseMap<Attribute, std::pair<func::FuncOp, int64_t>> segments;
  DenseMap<Value, int64_t> numbers;
  int64_t numValues = 0;
  SetVector<Attribute> underflowChecks;
};
} // namespace

FailureOr<int64_t> Encoder::findSegment(RunOp run) {
  auto [segment, place] = segments.lookup(run.getSegmentAttr());
  if (!segment ||
      countPorts(segment, TbeDialect::kInputAttr) != run.getNumOperands() ||
      countPorts(segment, TbeDialect::kOutputAttr) != run.getNumResults())
    return run.emitOpError("needs a list of launches with that tbe.entry, and "
                           "as many inputs and outputs");
  for (UnderflowCheck &check :
       readUnderflowChecks(segment->getAttr(kCheckUnderflowAttr))
           .value_or(std::vector<UnderflowCheck>()))
    if (auto input = dyn_cast_or_null<BlockArgument>(
            check.input < run.getNumOperands() ? run.getOperand(check.input)
                                               : Value());
        input && input.getOwner() == &program.front()) {
      check.input = input.getArgNumber();
      underflowChecks.insert(check.toAttribute(run.getContext()));
    }
  return place;
}

LogicalResult Encoder::encode(Block &block, Shape &words) {
  for (Operation &op : block) {
    if (isa<WeightsOp, func::ReturnOp>(op))
      continue;
    Shape reads, defines, blocks[2];
    for (Value operand : op.getOperands()) {
      if (!numbers.contains(operand))
        return op.emitOpError(
            "can read only inputs, and the results of other steps");
      reads.push_back(numbers[operand]);
    }
    auto loop = dyn_cast<LoopOp>(op);
    for (Value value : loop ? ValueRange(loop.getBody()->getArguments())
                            : ValueRange(op.getResults()))
      defines.push_back(numbers[value] = numValues++);
    TbeStepKind kind = TbeStepNext;
    FailureOr<int64_t> argument = 0;
    if (auto run = dyn_cast<RunOp>(op)) {
      kind = TbeStepRun;
      argument = findSegment(run);
    } else if (auto read = dyn_cast<ReadDimsOp>(op)) {
      kind = TbeStepReadDims;
      argument = read.getMostAttr().getInt();
    } else if (loop) {
      kind = TbeStepLoop;
      argument = loop.getLimitAttr().getInt();
      for (OpResult result : loop.getResults())
        numbers[result] = defines[1 + result.getResultNumber()];
    } else if (isa<AppendOp, IfOp>(op)) {
      kind = isa<IfOp>(op) ? TbeStepIf : TbeStepAppend;
    } else if (!isa<NextOp>(op) &&
               !(isa<GiveOp>(op) && isa<func::ReturnOp>(op.getNextNode()))) {
      return op.emitOpError("cannot be a step of a program");
    }
    if (failed(argument))
      return failure();
    for (auto [region, inner] : llvm::zip(op.getRegions(), blocks))
      if (failed(encode(region.front(), inner)))
        return failure();
    words.insert(words.end(),
                 {kind, tables.addText(sourceName(op.getLoc())).first,
                  argument.value_or(0)});
    for (const Shape *list : {&reads, &defines, &blocks[0], &blocks[1]}) {
      words.push_back(std::ssize(*list));
      llvm::append_range(words, *list);
    }
  }
  return success();
}

LogicalResult tbe::encodeProgram(func::FuncOp program, ModelTables &tables) {
  Encoder encoder(program, tables);
  auto functions = program->getBlock()->getOps<func::FuncOp>();
  for (auto [place, function] : llvm::enumerate(functions)) {
    Attribute name = function->getAttr(TbeDialect::kEntryAttr);
    if ((place == 0) != isProgram(function) ||
        (!name && !llvm::hasSingleElement(functions)))
      return emitError(function.getLoc(),
                       "a program comes first, and it and each of its "
                       "segments need a tbe.entry");
    if (place != 0)
      encoder.segments[name] = {function, place};
  }
  Block &body = program.front();
  if (Operation *give = body.back().getPrevNode();
      give->getNumOperands() != countPorts(program, TbeDialect::kOutputAttr))
    return give->emitOpError("needs a value for each output");
  for (Value input : body.getArguments().take_front(
           countPorts(program, TbeDialect::kInputAttr)))
    encoder.numbers[input] = encoder.numValues++;
  Shape words;
  if (failed(encoder.encode(body, words)))
    return failure();
  tables.header.program = tables.addIntegers(words);

  for (func::FuncOp function : functions)
    function->removeAttr(kCheckUnderflowAttr);
  program->setAttr(kCheckUnderflowAttr,
                   ArrayAttr::get(program.getContext(),
                                  encoder.underflowChecks.getArrayRef()));
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (!isa<WeightsOp, func::ReturnOp>(op))
      op.erase();
  return success();
}
