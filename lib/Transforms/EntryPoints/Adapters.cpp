#include "Adapters.h"

#include "Dialect/IR/UnderflowChecks.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tbe;

/// With a symbol for each unknown dim. Null unless it could be blocked.
static Type typeOfPort(TensorDescAttr port) {
  std::optional<Shape> shape = port ? port.getOriginShape() : std::nullopt;
  if (!shape || shape->size() < 2 || !isFloat(port.getDataType()) ||
      port.getLayout().getValue() != Layout())
    return {};
  Sizes sizes;
  for (Interval range : port.getOriginBounds().value_or(widestRange(*shape)))
    sizes.push_back(Size::symbol("dim" + std::to_string(sizes.size()), range));
  return getTensorType(sizes, port.getTensor().getElementType());
}

static std::string freeName(Block &module) {
  llvm::StringSet<> taken;
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    taken.insert(function.getName());
    if (auto entry =
            function->getAttrOfType<StringAttr>(TbeDialect::kEntryAttr))
      taken.insert(entry);
  }
  for (size_t number = module.getOperations().size();; ++number)
    if (std::string name = "segment" + std::to_string(number);
        !taken.contains(name))
      return name;
}

static Adapter createAdapter(Value value, Type type, Operation *next) {
  auto program = next->getParentOfType<func::FuncOp>();
  Block &module = *program->getBlock();
  OpBuilder builder = OpBuilder::atBlockEnd(&module);
  StringAttr name = builder.getStringAttr(freeName(module));
  auto function = func::FuncOp::create(builder, program.getLoc(), name,
                                       builder.getFunctionType(type, type));
  function->setAttr(TbeDialect::kEntryAttr, name);
  Block *body =
      builder.createBlock(&function.getBody(), {}, type, value.getLoc());
  func::ReturnOp::create(builder, value.getLoc(), body->getArguments());
  builder.setInsertionPoint(next);
  return {function,
          RunOp::create(builder, value.getLoc(), value.getType(), name, value)};
}

static LoopOp outermostLoop(Operation *op) {
  LoopOp found;
  for (; op; op = op->getParentOp())
    if (auto loop = dyn_cast<LoopOp>(op))
      found = loop;
  return found;
}

SmallVector<Adapter> tbe::addAdapters(func::FuncOp program,
                                      const Crossings &crossings) {
  SmallVector<Adapter> adapters;
  SmallVector<Type> outputs;
  for (BlockArgument port : program.getArguments()) {
    auto described = [&](StringRef role) {
      return program.getArgAttrOfType<TensorDescAttr>(port.getArgNumber(),
                                                      role);
    };
    if (TensorDescAttr output = described(TbeDialect::kOutputAttr))
      outputs.push_back(typeOfPort(output));
    Type type = typeOfPort(described(TbeDialect::kInputAttr));
    if (!type)
      continue;
    DenseMap<Operation *, Value> converted;
    for (OpOperand *use :
         llvm::to_vector(llvm::make_pointer_range(port.getUses()))) {
      LoopOp loop = outermostLoop(use->getOwner());
      if (!loop)
        continue;
      Value &value = converted[loop];
      if (!value)
        value = adapters.emplace_back(createAdapter(port, type, loop))
                    .run.getResult(0);
      use->set(value);
    }
  }
  auto isRepeated = [&](Crossing::Port port) {
    return crossings.segments[port.segment].depth != 0;
  };
  Operation *give = program.front().back().getPrevNode();
  for (auto [output, type] : llvm::zip(give->getOpOperands(), outputs))
    if (const Crossing &own = crossings.all[crossings.indices.at(output.get())];
        type && (llvm::any_of(own.writers, isRepeated) ||
                 llvm::any_of(own.readers, isRepeated)))
      output.set(adapters.emplace_back(createAdapter(output.get(), type, give))
                     .run.getResult(0));
  return adapters;
}

void Adapter::keep(const Crossings &crossings) {
  SetVector<Attribute> checks;
  for (Crossing::Port reader :
       crossings.all[crossings.indices.at(run.getResult(0))].readers)
    for (UnderflowCheck &check :
         readUnderflowChecks(
             crossings.segments[reader.segment].function->getAttr(
                 kCheckUnderflowAttr))
             .value_or(std::vector<UnderflowCheck>()))
      if (std::exchange(check.input, 0) == reader.index)
        checks.insert(check.toAttribute(run.getContext()));
  if (!checks.empty())
    function->setAttr(kCheckUnderflowAttr,
                      ArrayAttr::get(run.getContext(), checks.getArrayRef()));
}

void Adapter::erase() {
  run.replaceAllUsesWith(run.getInputs());
  run.erase();
  function.erase();
}
