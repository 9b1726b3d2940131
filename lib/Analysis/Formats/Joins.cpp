#include "Joins.h"

#include "Backend/AscendC/KernelPlan.h"
#include "Backend/Ge/Operators.h"
#include "Dialect/IR/Tuning.h"

using namespace mlir;
using namespace tbe;

Joins::Joins(Block &block, const Target &target) : target(target) {
  Operation *owner = block.getParentOp();
  // A plan may be tried with one back end, although the module allows all.
  auto module = owner->getParentOfType<ModuleOp>();
  auto named = module
                   ? module->getAttrOfType<TargetAttr>(TbeDialect::kTargetAttr)
                   : TargetAttr();
  generates = (named ? !named.getBackend() : target.backend().empty()) &&
              VectorUnit::of(target.chip()) &&
              !isSwitchedOff(owner, kGeneratedRule) &&
              !isSwitchedOff(owner, "AutomaticUbFusion");
  gathers = generates && VectorUnit::of(target.chip())->hasGather;
}

Role Joins::roleOfConversion(const Form &from, const Form &to) const {
  LayoutAttr blocked = from.layout ? from.layout : to.layout;
  bool reorders = from.layout != to.layout &&
                  blocked.getValue().storage != Format::FRACTAL_NZ &&
                  blocked.getValue().origin != Format::NHWC;
  return (reorders ? gathers : generates) ? Role::Vector : Role::Alone;
}

Role Joins::roleOf(Operation *op, const Row &row) const {
  auto kernel = dyn_cast_or_null<KernelOpInterface>(op);
  if (!kernel || row.engine == Engine::View)
    return Role::Alone;
  if (isa<CastOp, TransDataOp>(op))
    return roleOfConversion(row.operands[0], row.results[0]);
  if (row.engine != Engine::AiCore)
    return Role::Alone;
  if (generates && ascendc::isVectorOp(op) &&
      (row.backend == kGeBackend || row.backend == kAclnnBackend))
    return Role::Vector;
  if (row.backend != kGeBackend || !hasStaticShapes(op))
    return Role::Alone;
  return kernel.isElementwise() ? Role::Vector
         : kernel.isProduct()   ? Role::Product
                                : Role::Alone;
}

bool Joins::isEpilogue(Operation *product, Operation *reader) const {
  auto first = dyn_cast_or_null<KernelOpInterface>(product);
  auto second = dyn_cast<KernelOpInterface>(reader);
  if (!first || !second || !first.isProduct() || !second.isElementwise() ||
      isa<CastOp>(reader) ||
      dimsOf(product->getResult(0)) != dimsOf(reader->getResult(0)))
    return false;
  return llvm::any_of(target.fusionRules(), [&](const FusionRule &rule) {
    if (!llvm::is_contained(rule.steps[0].types, ge::operatorOf(product)) ||
        isSwitchedOff(product, rule.name))
      return false;
    for (const FusionStep &step : llvm::drop_begin(rule.steps)) {
      if ((step.types.empty() ||
           llvm::is_contained(step.types, ge::operatorOf(reader))) &&
          step.operands.value_or(reader->getNumOperands()) ==
              reader->getNumOperands())
        return true;
      if (step.least != 0)
        break;
    }
    return false;
  });
}
