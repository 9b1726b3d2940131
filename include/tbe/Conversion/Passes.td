#ifndef TBE_CONVERSION_PASSES_TD
#define TBE_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerToLaunchPass : Pass<"tbe-lower-to-launch", "::mlir::func::FuncOp"> {
  let summary = "Turn a planned graph into launches on buffers";
  let description = [{
    Each kernel becomes a `tbe.launch` with a descriptor on every operand, and the
    constants move into `tbe.weights`. The function then takes a buffer for each
    input, each output and each state. Runs after `--tbe-plan-memory`.

    AscendCL's single-operator call cannot describe a grouped FRACTAL_Z filter, so
    launches that take that route get such a filter in its origin format.

    Formulas of dims become `index` arithmetic on `tbe.dim`, their ranges go into the
    descriptors, and what the shape rules could not prove becomes `tbe.require`.
  }];
  let dependentDialects = ["::tbe::TbeDialect", "::mlir::arith::ArithDialect"];
}

def ShareWeightsPass : Pass<"tbe-share-weights", "::mlir::ModuleOp"> {
  let summary = "Make the functions of a module entry points over one copy of the weights";
  let description = [{
    Equal constants get one place, in the `tbe.weights` of the first function. Each function
    gets a `tbe.entry`, so that `--convert-tbe-to-llvm` makes one model of them all. Runs
    after `--tbe-lower-to-launch`.
  }];
  let dependentDialects = ["::tbe::TbeDialect"];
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
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect"];
}

#endif // TBE_CONVERSION_PASSES_TD
