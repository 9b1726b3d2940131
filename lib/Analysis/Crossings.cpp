#include "Crossings.h"

#include "Stages.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;
using namespace tbe;

bool tbe::isSegment(func::FuncOp function) {
  auto first = dyn_cast<func::FuncOp>(function->getBlock()->front());
  return first && first != function && isProgram(first);
}

bool tbe::storesUnknownDims(const Layout &layout, ShapeRef shape) {
  // No tile leaves such lengths as they are.
  Shape probe(shape.begin(), shape.end()), given, found;
  for (int64_t &dim : probe)
    if (dim == kUnknownDim)
      dim = given.emplace_back(2 * std::ssize(given) + 3);
  absl::StatusOr<Shape> open = storageShape(layout, shape),
                        filled = storageShape(layout, probe);
  if (!open.ok() || !filled.ok())
    return false;
  for (auto [dim, length] : llvm::zip_equal(*open, *filled))
    if (dim == kUnknownDim)
      found.push_back(length);
  return found == given;
}

Value Crossings::argumentAt(Crossing::Port port) const {
  func::FuncOp function = segments[port.segment].function;
  return function.getArgument(port.index);
}

Value Crossings::resultAt(Crossing::Port port) const {
  func::FuncOp function = segments[port.segment].function;
  return function.front().back().getOperand(port.index);
}

/// Numbers the values, with one number for those that take each other's place.
static void joinValues(func::FuncOp program, Crossings &crossings) {
  DenseMap<Value, unsigned> &indices = crossings.indices;
  auto add = [&](Value value) { indices.try_emplace(value, indices.size()); };
  program.walk([&](Block *block) {
    llvm::for_each(block->getArguments(), add);
    for (Operation &op : *block)
      llvm::for_each(op.getResults(), add);
  });
  llvm::IntEqClasses classes(indices.size());
  auto join = [&](ValueRange some, ValueRange others) {
    for (auto [a, b] : llvm::zip(some, others))
      classes.join(indices.at(a), indices.at(b));
  };
  program.walk([&](Operation *op) {
    if (auto loop = dyn_cast<LoopOp>(op)) {
      join(loop.getResults(), loop.getInits());
      join(loop.getResults(), loop.getBody()->getArguments().drop_front());
    } else if (isa<NextOp>(op)) {
      ValueRange results = op->getParentOp()->getResults();
      join(results, op->getOperands().take_back(results.size()));
    } else if (isa<AppendOp>(op)) {
      for (Value operand : op->getOperands())
        join(op->getResults(), operand);
    }
  });
  classes.compress();
  for (auto &[value, index] : indices)
    index = classes[index];
  crossings.all.resize(classes.getNumClasses());
}

/// Notes what the caller and the host need of the values.
static void noteHostUses(func::FuncOp program, Crossings &crossings) {
  auto of = [&](Value value) -> Crossing & {
    return crossings.all[crossings.indices.at(value)];
  };
  auto fix = [&](ValueRange values) {
    for (Value value : values)
      of(value).isFixed = true;
  };
  fix(program.getArguments());
  program.walk([&](Operation *op) {
    if (auto loop = dyn_cast<LoopOp>(op)) {
      fix({loop.getCount(), loop.getCondition(), loop.getBody()->getArgument(0),
           loop.getBody()->back().getOperand(0)});
    } else if (isa<AppendOp>(op)) {
      of(op->getResult(0)).isCollected = true;
    } else if (auto read = dyn_cast<ReadDimsOp>(op)) {
      fix({read.getInput(), read.getResult()});
      of(read.getInput()).isRead = true;
    } else if (isa<GiveOp, IfOp>(op)) {
      fix(op->getOperands());
    }
  });
}

std::optional<Crossings> Crossings::of(func::FuncOp program) {
  DenseMap<Attribute, func::FuncOp> waiting;
  for (func::FuncOp function : program->getBlock()->getOps<func::FuncOp>())
    if (function != program &&
        (!isGraph(function) || !function.getBody().hasOneBlock() ||
         !waiting.insert({function->getAttr(TbeDialect::kEntryAttr), function})
              .second))
      return std::nullopt;
  Crossings crossings;
  joinValues(program, crossings);
  noteHostUses(program, crossings);
  WalkResult walked = program.walk([&](RunOp run) {
    Segment segment{waiting.lookup(run.getSegmentAttr())};
    if (!waiting.erase(run.getSegmentAttr()) ||
        segment.function.getNumArguments() != run.getNumOperands() ||
        segment.function.getNumResults() != run.getNumResults())
      return WalkResult::interrupt();
    for (Operation *op = run; op != program; op = op->getParentOp())
      segment.depth += isa<LoopOp>(op);
    auto connect = [&](ValueRange values, SmallVector<unsigned> &ports,
                       auto side) {
      for (Value value : values) {
        unsigned index = crossings.indices.at(value);
        (crossings.all[index].*side)
            .push_back({static_cast<unsigned>(crossings.segments.size()),
                        static_cast<unsigned>(ports.size())});
        ports.push_back(index);
      }
    };
    connect(run.getInputs(), segment.arguments, &Crossing::readers);
    connect(run.getOutputs(), segment.results, &Crossing::writers);
    crossings.segments.push_back(std::move(segment));
    return WalkResult::advance();
  });
  if (walked.wasInterrupted() || !waiting.empty())
    return std::nullopt;
  return crossings;
}
