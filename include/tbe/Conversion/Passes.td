#ifndef TBE_CONVERSION_PASSES_TD
#define TBE_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerToLaunchPass : Pass<"tbe-lower-to-launch", "::mlir::func::FuncOp"> {
  let summary = "Turn a planned graph into launches on buffers";
  let description = [{
    Each kernel becomes a `tbe.launch` with a descriptor on every operand, and the
    constants move into `tbe.weights`. The function then takes a buffer for each
    input and each output. Runs after `--tbe-plan-memory`.

    AscendCL's single-operator call cannot describe a grouped FRACTAL_Z filter, so
    launches that take that route get such a filter in its origin format.

    Formulas of dims become `index` arithmetic on `tbe.dim`, their ranges go into the
    descriptors, and what the shape rules could not prove becomes `tbe.require`.
  }];
  let dependentDialects = ["::tbe::TbeDialect", "::mlir::arith::ArithDialect"];
}

def ConvertTbeToLLVMPass : Pass<"convert-tbe-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Turn launches into constant tables and calls into the runtime";
  let description = [{
    Each function `@f` becomes a global `tbe_model_f`, of the C type `TbeModel`.
    Descriptors and attributes become tables, and the code computes addresses and
    calls `tbeLaunch` once for each kernel. The weights are dropped; `tbe-compile`
    has written them by then. A second function checks the inputs' dims, and measures
    the arena and the outputs.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // TBE_CONVERSION_PASSES_TD
