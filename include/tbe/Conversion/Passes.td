#ifndef TBE_CONVERSION_PASSES_TD
#define TBE_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar kKernelDialects = ["::tbe::ascendc::AscendCDialect", "::mlir::arith::ArithDialect",
                          "::mlir::math::MathDialect", "::mlir::scf::SCFDialect"];

def TileKernelsPass : Pass<"tbe-tile-kernels", "::mlir::ModuleOp"> {
  let summary = "Replace a module by the kernels of its generated groups";
  let description = [{
    Each distinct `tbe.fused "AscendC"` becomes a function of loops over tiles, which the
    cores share out, with its copies and vector calls in the `ascendc` dialect. The tiles
    are the largest that fit the chip's Unified Buffer and leave no core idle.
  }];
  let dependentDialects = kKernelDialects;
}

def AssignBuffersPass : Pass<"ascendc-assign-buffers", "::mlir::ModuleOp"> {
  let summary = "Place the tiles of kernels in queues and in the Unified Buffer";
  let description = [{
    What is loaded or stored passes through a double-buffered queue. Every other tile gets
    an offset, and a barrier goes between vector calls that touch the same bytes.
  }];
  let dependentDialects = ["::tbe::ascendc::AscendCDialect"];
}

def ConvertAscendCToEmitCPass : Pass<"convert-ascendc-to-emitc", "::mlir::ModuleOp"> {
  let summary = "Turn each kernel into an emitc.file";
  let description = [{
    The file has the helpers that the kernel calls, in their form for the module's chip.
  }];
  let dependentDialects = ["::mlir::emitc::EmitCDialect"];
}

def GenerateKernelsPass : Pass<"tbe-generate-kernels", "::mlir::func::FuncOp"> {
  let summary = "Give each generated group its source";
  let description = [{
    Takes a copy of each `tbe.fused "AscendC"` through the three stages of a kernel, and
    leaves its `name`, the `text` of its `.cpp` and the `facts` of its `.json` in the
    attribute `tbe.source`. `--tbe-lower-to-launch` passes that on to the launch.
  }];
  let dependentDialects = !listconcat(kKernelDialects, ["::mlir::emitc::EmitCDialect"]);
}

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
