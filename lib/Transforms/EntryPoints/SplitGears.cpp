#include "Analysis/Stages.h"
#include "Specialize.h"
#include "tbe/Transforms/InputShapes.h"
#include "tbe/Transforms/Passes.h"

#include "mlir/IR/Verifier.h"

namespace tbe {
#define GEN_PASS_DEF_SPLITGEARSPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

/// The value of each symbol that the shapes in `gear` fix.
static FailureOr<SymbolValues> readGear(func::FuncOp function, StringRef gear) {
  FailureOr<InputShapes> shapes = InputShapes::parse(gear, function.getLoc());
  if (failed(shapes))
    return failure();
  auto misfit = [&] {
    return emitError(function.getLoc()) << "the gear " << gear << " ";
  };
  SymbolValues values;
  for (BlockArgument input : function.getArguments()) {
    std::string name = inputName(function, input.getArgNumber());
    auto given = shapes->byName.extract(name);
    Sizes sizes = sizesOf(input);
    if (given &&
        !llvm::equal(
            sizes, given.mapped(), [&](const Size &size, Interval dim) {
              const Size::Atom *symbol = size.asSymbol();
              return dim.max == dim.min && size.bounds().contains(dim) &&
                     (!symbol || values.try_emplace(symbol->spelling, dim.min)
                                         .first->second == dim.min);
            }))
      return misfit() << "does not fit the input '" << name << "', "
                      << spell(sizes);
  }
  if (!shapes->byName.empty())
    return misfit() << "names '" << shapes->byName.begin()->first
                    << "', which is no input";
  return values;
}

namespace {
struct SplitGearsPass : tbe::impl::SplitGearsPassBase<SplitGearsPass> {
  using Base::Base;

  LogicalResult split() {
    FailureOr<func::FuncOp> function = onlyGraph(getOperation(), "a gear");
    if (failed(function))
      return failure();
    (*function)->setAttr(TbeDialect::kGearAttr, UnitAttr::get(&getContext()));
    OpBuilder builder(&getContext());
    builder.setInsertionPointAfter(*function);
    SmallVector<func::FuncOp> entries = {*function};
    while (entries.size() < gears.size()) {
      entries.push_back(cast<func::FuncOp>(builder.clone(**function)));
      entries.back().setName(
          (function->getName() + "_" + Twine(entries.size() - 1)).str());
    }
    for (auto [entry, gear] : llvm::zip(entries, gears)) {
      FailureOr<SymbolValues> values = readGear(entry, gear);
      if (failed(values))
        return failure();
      entry->setAttr(TbeDialect::kEntryAttr, builder.getStringAttr(gear));
      specialize(entry, *values);
      if (failed(verify(entry)))
        return failure();
    }
    return success();
  }

  void runOnOperation() override {
    if (!gears.empty() && failed(split()))
      signalPassFailure();
  }
};
} // namespace
