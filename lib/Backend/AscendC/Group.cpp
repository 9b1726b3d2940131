// The arguments and the name of a generated kernel.

#include "KernelPlan.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

Value ascendc::innerValueOf(Value value) {
  auto fused = value.getDefiningOp<FusedOp>();
  return fused ? fused.getBody()->back().getOperand(
                     cast<OpResult>(value).getResultNumber())
               : value;
}

bool Group::computes(Value value) const {
  return llvm::is_contained(members,
                            innerValueOf(viewSource(value)).getDefiningOp());
}

namespace {
/// Who reads a result, through views and out of a tbe.fused.
struct Readers {
  Readers(Value result, const Group &group) {
    SmallVector<Value> pending = {result};
    while (!pending.empty())
      for (OpOperand &use : pending.pop_back_val().getUses()) {
        Operation *user = use.getOwner();
        auto kernel = dyn_cast<KernelOpInterface>(user);
        if (isa<YieldOp>(user)) {
          pending.push_back(
              user->getParentOp()->getResult(use.getOperandNumber()));
        } else if (kernel && kernel.isView()) {
          pending.push_back(user->getResult(0));
        } else if (llvm::is_contained(group.members, user)) {
          isInside = true;
        } else {
          isOutside = true;
          isCaller |= !kernel || tiedOperand(user) == &use;
        }
      }
  }

  bool isInside = false, isOutside = false, isCaller = false;
};
} // namespace

static void addSymbols(Operation *op, Sizes &symbols) {
  auto add = [&](ArrayRef<Size> sizes) {
    for (const Size &size : sizes)
      size.forEachSymbol([&](const Size::Atom &atom) {
        auto isAtom = [&](const Size &symbol) {
          const Size::Atom &known = *symbol.asSymbol();
          return known.spelling == atom.spelling && known.range == atom.range;
        };
        if (llvm::none_of(symbols, isAtom))
          symbols.push_back(Size::symbol(atom.spelling, atom.range));
      });
  };
  if (!hasStaticShapes(op))
    for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
      add(sizesOf(value));
  for (StringAttr name : op->getName().getAttributeNames())
    if (auto sizes = dyn_cast_or_null<SizesAttr>(op->getAttr(name)))
      add(sizes.getValues());
}

Group::Group(ArrayRef<Operation *> members) : members(members) {
  for (Operation *member : members) {
    addSymbols(member, symbols);
    for (OpOperand &operand : member->getOpOperands()) {
      Value value = operand.get();
      if (computes(value))
        for (; value != viewSource(value);
             value = value.getDefiningOp()->getOperand(0))
          addSymbols(value.getDefiningOp(), symbols);
      else if (&operand != tiedOperand(member) &&
               !getSplatFloat(viewSource(value)) &&
               !llvm::is_contained(inputs, value))
        inputs.push_back(value);
    }
    // A cast that nothing reads is there to overflow: it checks for underflow.
    for (Value result : member->getResults())
      if (Readers readers(result, *this);
          readers.isOutside || (isa<CastOp>(member) && !readers.isInside)) {
        outputs.push_back(result);
        isExact.push_back(readers.isCaller || tiedOperand(member));
      }
  }
}

Group::Group(FusedOp fused)
    : Group(llvm::to_vector_of<Operation *>(kernelsOf(fused))) {}

uint64_t Group::digest() const {
  SmallVector<uint64_t, 128> words;
  auto add = [&](auto uniqued) {
    words.push_back(reinterpret_cast<uintptr_t>(uniqued.getAsOpaquePointer()));
  };
  SmallVector<Value, 32> values(inputs.begin(), inputs.end());
  auto addOp = [&](Operation *op, auto &self) -> void {
    for (Value operand : op->getOperands()) {
      bool isInside = computes(operand);
      operand = isInside ? innerValueOf(operand) : operand;
      if (isInside && !llvm::is_contained(values, operand))
        self(operand.getDefiningOp(), self);
      add(operand.getType());
      if (std::optional<double> number = getSplatFloat(viewSource(operand)))
        words.push_back(std::bit_cast<uint64_t>(*number));
      words.push_back(llvm::find(values, operand) - values.begin());
    }
    add(op->getName());
    for (StringAttr name : op->getName().getAttributeNames())
      add(op->getAttr(name));
    for (Value result : op->getResults()) {
      values.push_back(result);
      add(result.getType());
      const Value *output = llvm::find(outputs, result);
      words.push_back(
          output == outputs.end() ? 2 : isExact[output - outputs.begin()]);
    }
  };
  for (Operation *member : members)
    addOp(member, addOp);
  return llvm::xxh3_64bits(StringRef(
      reinterpret_cast<const char *>(words.data()), words.size_in_bytes()));
}

std::string Group::stem() const {
  std::string name;
  constexpr size_t kLongest = 40;
  for (Operation *member : members)
    if (name.size() < kLongest)
      name += (name.empty() ? "" : "_") +
              llvm::convertToSnakeFromCamelCase(labelOf(member));
  return name;
}

StringRef ascendc::labelOf(Operation *op) {
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  return elementwise ? stringifyElementwiseKind(elementwise.getKind())
                     : op->getName().stripDialect();
}
