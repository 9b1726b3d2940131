#include "Bytecode.h"
#include "KeptConditions.h"
#include "KernelSource.h"
#include "Memo.h"
#include "TargetCache.h"
#include "Tuning.h"
#include "UnderflowChecks.h"

#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace tbe;

#include "tbe/Dialect/IR/TbeDialect.cpp.inc"

namespace {
/// Layouts, descriptors and sources are long and repeat, so they print as
/// aliases.
struct AliasInterface : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &os) const override {
    if (auto layout = dyn_cast<LayoutAttr>(attribute))
      os << StringRef(stringifyFormat(layout.getValue().storage)).lower();
    else if (isa<SizesAttr>(attribute))
      os << "sizes";
    else if (isa<TensorDescAttr>(attribute))
      os << "desc";
    else if (KernelSource::read(attribute))
      os << "source";
    else
      return AliasResult::NoAlias;
    return AliasResult::OverridableAlias;
  }
};
} // namespace

void TbeDialect::initialize() {
  registerAttributesAndTypes();
  addOperations<
#define GET_OP_LIST
#include "tbe/Dialect/IR/TbeOps.cpp.inc"
      >();
  addInterfaces<AliasInterface, BytecodeInterface, MemoOwner>();
  targets = std::make_shared<Targets>();
}

Operation *TbeDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                           Type type, Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  return ConstantOp::create(builder, loc, elements);
}

static LogicalResult verifySlots(Operation *op, Attribute value) {
  auto slots = dyn_cast<ArrayAttr>(value);
  auto isSlot = [](Attribute entry) {
    auto slot = dyn_cast<SlotAttr>(entry);
    return slot && slot.getPosition() >= 0;
  };
  if (!slots || slots.size() != op->getNumResults() ||
      !llvm::all_of(slots, isSlot))
    return op->emitOpError(
               "needs a #tbe.slot at 0 or above for each result in ")
           << TbeDialect::kSlotsAttr;
  return success();
}

static LogicalResult refuse(Operation *op, NamedAttribute attribute) {
  return op->emitOpError("cannot have ")
         << attribute.getName().getValue() << " = " << attribute.getValue();
}

LogicalResult TbeDialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attribute) {
  Attribute value = attribute.getValue();
  StringRef name = attribute.getName();
  if (name == kSlotsAttr)
    return verifySlots(op, value);
  if ((name == kTargetAttr && isa<ModuleOp>(op) && isa<TargetAttr>(value)) ||
      (isa<ModuleOp>(op) && isTuning(attribute)) ||
      (isa<LaunchOp>(op) &&
       ((name == kImplAttr && isa<DictionaryAttr>(value)) ||
        (name == kBackendAttr && isa<StringAttr>(value)) ||
        (name == kInPlaceAttr && isa<UnitAttr>(value)))))
    return success();
  if (isa<FusedOp, LaunchOp>(op) && name == kSourceAttr &&
      KernelSource::read(value))
    return success();
  if (isa<func::FuncOp>(op) &&
      ((name == kConditionsAttr && readConditions(value)) ||
       (name == kPrecisionAttr && isa<PrecisionAttr>(value)) ||
       (name == kCheckUnderflowAttr && readUnderflowChecks(value)) ||
       (name == kEntryAttr && isa<StringAttr>(value)) ||
       (name == kCacheLengthAttr && isa<IntegerAttr>(value)) ||
       ((name == kCheckOverflowAttr || name == kGearAttr) &&
        isa<UnitAttr>(value))))
    return success();
  auto list = dyn_cast<ArrayAttr>(value);
  if (isa<KernelOpInterface>(op) &&
      (((name == kSignalsAttr || name == kWaitsAttr) && list &&
        llvm::all_of(list, llvm::IsaPred<StringAttr>)) ||
       (name == kPrecisionAttr && isa<PrecisionAttr>(value)) ||
       (name == kStreamAttr && isa<StringAttr>(value)) ||
       (name == kScopeAttr && isa<IntegerAttr>(value))))
    return success();
  return refuse(op, attribute);
}

LogicalResult TbeDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                   unsigned,
                                                   NamedAttribute attribute) {
  StringRef name = attribute.getName();
  auto desc = dyn_cast<TensorDescAttr>(attribute.getValue());
  if (desc && (name == kInputAttr || name == kOutputAttr || name == kStateAttr))
    return desc.verifyAll([&] { return op->emitOpError(); });
  return verifyRegionResultAttribute(op, 0, 0, attribute);
}

LogicalResult
TbeDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned,
                                        NamedAttribute attribute) {
  if ((attribute.getName() == kNameAttr || attribute.getName() == kStateAttr) &&
      isa<StringAttr>(attribute.getValue()))
    return success();
  return refuse(op, attribute);
}
