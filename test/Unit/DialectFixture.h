// A context whose diagnostics a test can read.

#ifndef TBE_TEST_UNIT_DIALECTFIXTURE_H
#define TBE_TEST_UNIT_DIALECTFIXTURE_H

#include "tbe/Dialect/IR/TbeOps.h"
#include "tbe/Dialect/IR/TensorDescBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "gmock/gmock.h"

namespace tbe {

class DialectFixture : public testing::Test {
protected:
  DialectFixture() {
    context.loadDialect<TbeDialect, mlir::func::FuncDialect>();
    context.getDiagEngine().registerHandler(
        [this](mlir::Diagnostic &diagnostic) { errors += diagnostic.str(); });
  }

  /// A module with one launch, whose only operand is `desc`.
  mlir::OwningOpRef<mlir::ModuleOp> launchWith(TensorDescAttr desc,
                                               bool isOutput) {
    mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(loc);
    (*module)->setAttr(TbeDialect::kTargetAttr,
                       TargetAttr::get(&context, "Ascend910B2"));
    auto builder =
        mlir::ImplicitLocOpBuilder::atBlockEnd(loc, module->getBody());
    auto type = builder.getFunctionType(
        {builder.getType<BufferType>(), builder.getIndexType()}, {});
    mlir::Block *body =
        mlir::func::FuncOp::create(builder, "f", type).addEntryBlock();
    builder.setInsertionPointToEnd(body);
    LaunchParam param{ParamKind::Required, {{desc}}};
    if (!desc.hasValue())
      param.tensors[0] = {desc, body->getArgument(0), builder.getIndexAttr(0)};
    llvm::SmallVector<mlir::Value> dims(
        llvm::count(desc.getOriginShape().value_or(Shape()), kUnknownDim),
        body->getArgument(1));
    llvm::ArrayRef<LaunchParam> one = param, none;
    LaunchOp::create(builder, "Op", isOutput ? none : one,
                     isOutput ? one : none, {}, dims);
    mlir::func::ReturnOp::create(builder);
    return module;
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::Location loc = mlir::UnknownLoc::get(&context);
  std::string errors;
};

} // namespace tbe

#endif // TBE_TEST_UNIT_DIALECTFIXTURE_H
