#ifndef TBE_TRANSFORMS_PASSES_TD
#define TBE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def SetTargetPass : Pass<"tbe-set-target", "::mlir::ModuleOp"> {
  let summary = "Name the chip to compile for";
  let description = [{
    Sets the module's `tbe.target`, which later passes read.
  }];
  let options = [
    Option<"socVersion", "soc-version", "std::string", "",
           "The chip; by default the module's tbe.target">,
    ListOption<"opInfo", "op-info", "std::string",
               "Operator stores: JSON or ini files, or folders of them">,
    Option<"platformConfig", "platform-config", "std::string", "",
           "The chip's platform file">,
    Option<"backend", "backend", "std::string", "",
           "The only back end to use, such as ge or aclnn">,
    Option<"timeFigures", "time-figures", "std::string", "",
           "Figures of the time model, as tbe-fit-times writes them">,
  ];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def InferShapesPass : Pass<"tbe-infer-shapes", "::mlir::func::FuncOp"> {
  let summary = "Refine result shapes from the function's arguments";
  let description = [{
    Gives each result the most precise shape that its operator's rule allows, and
    updates the function's result types to match. `input-shape` first fixes the
    shapes of arguments, which it finds by `tbe.name` or, if they have none, as
    `arg0`, `arg1` and so on. Each `?` that an argument still has becomes a symbol.
  }];
  let options = [
    Option<"inputShape", "input-shape", "std::string", "",
           "Shapes of arguments, as in x:1~8,3,224,-1;y:1,16">,
  ];
}

def FoldConstantsPass : Pass<"tbe-fold-constants", "::mlir::func::FuncOp"> {
  let summary = "Remove all run-time work on constants";
  let description = [{
    An operator whose operands are all constants is evaluated if it is small, with
    the host device's kernels. Otherwise it moves into a `tbe.deferred`, so that
    no weight is copied before the weights file is written.
  }];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def FoldBatchNormPass : Pass<"tbe-fold-batch-norm", "::mlir::func::FuncOp"> {
  let summary = "Fold channel scales and shifts into weights and biases";
  let description = [{
    Rewrites each `tbe.batch_norm` as a multiplication and an addition. Then any
    multiplication by, or addition of, a constant for each channel folds into the
    convolution or matrix product before it, if that has no other user and its
    weights are constant.
  }];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def RecognizePass : Pass<"tbe-recognize", "::mlir::func::FuncOp"> {
  let summary = "Replace spelled-out normalisations and activations by one operator";
  let description = [{
    Finds LayerNorm, RMSNorm, both forms of GELU, and Swish as exporters decompose
    them, in any order of their factors. It forms only those that the chip has a kernel
    for. A Swish stays spelled out after a convolution that can absorb it that way.
  }];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def RecognizeLayersPass : Pass<"tbe-recognize-layers", "::mlir::func::FuncOp"> {
  let summary = "Replace the spelled-out layers of a transformer by one operator each";
  let description = [{
    Finds attention, rotary embeddings, SwiGLU and a sum before a norm, and forms those that
    the chip runs as one call. A remark names the limit that stops any other. Products that
    share one row of input, or any input in a function with state, become one product. Runs
    after `--tbe-recognize`. Where the cube reads only tiles, it needs a function with state.
  }];
  let options = [
    Option<"narrows", "narrows", "bool", "false",
           "The precision mode will turn float32 into float16">,
  ];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def DecomposePass : Pass<"tbe-decompose", "::mlir::func::FuncOp"> {
  let summary = "Spell out the operators that no back end of the chip takes whole";
  let description = [{
    Repeats until every operator has a kernel or no simpler form. Remarks of category
    `tbe-decompose` name the limit for each.
  }];
  let options = [
    Option<"narrows", "narrows", "bool", "false",
           "The precision mode will turn float32 into float16">,
  ];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def SplitDecoderPass : Pass<"tbe-split-decoder", "::mlir::ModuleOp"> {
  let summary = "Turn a decoder into a prefill and a decode step over one cache";
  let description = [{
    Each pair of a past input and a present output becomes a `tbe.state`, which `tbe.update`
    writes in place. The prefill starts from nothing, and gives the last token's logits. The
    decode step has static shapes, and reads its place in the cache from `tbe.position`.
  }];
  let options = [
    Option<"cacheLength", "cache-length", "int64_t", "0", "How many tokens the cache holds">,
  ];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def SplitGearsPass : Pass<"tbe-split-gears", "::mlir::ModuleOp"> {
  let summary = "Make one entry point for each set of input shapes";
  let description = [{
    Each is a copy of the function with those values for its symbols.
  }];
  let options = [
    ListOption<"gears", "gears", "std::string", "For each, shapes as in {x:4,3,224,224}">,
  ];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def LowerQuantizationPass : Pass<"tbe-lower-quantization", "::mlir::func::FuncOp"> {
  let summary = "Run quantised convolutions and matrix products in int8";
  let description = [{
    A `tbe.conv` or `tbe.matmul` of a dequantised 8-bit tensor and dequantised 8-bit
    weights becomes one in i8, if the scales and zero points are constants: one for
    the tensor, and one or one for each channel for the weights. The cube knows no
    zero point for weights, so one that is not 0 takes a second product. A chip whose
    AscendDequant has only float16 scales keeps the product in floats.

    Every other `tbe.quantize` and `tbe.dequantize` becomes elementwise arithmetic.
  }];
  let options = [
    Option<"keepFloat32", "keep-float32", "bool", "false",
           "Scale in float32, not with AscendQuant and AscendDequant, which use float16">,
  ];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def PinLayoutsPass : Pass<"tbe-pin-layouts", "::mlir::func::FuncOp"> {
  let summary = "Write layouts on values that are given by name";
  let description = [{
    Each pin names an input, an output or a node, and a storage format. An origin
    format may go before that: `x:NC1HWC0;y:NHWC/NC1HWC0;relu3:ND`. Two different
    pins on one value are an error that shows both.
  }];
  let options = [Option<"pins", "pins", "std::string", "", "As in x:NC1HWC0;y:ND">];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def AssignPrecisionPass : Pass<"tbe-assign-precision", "::mlir::func::FuncOp"> {
  let summary = "Decide where float32 may be narrowed to float16";
  let description = [{
    Sets `tbe.precision` on the operators that leave the model's type, for
    `--tbe-infer-formats` under `auto`. Without calibration, only a cube that lacks
    float32 and the harmless operators between its products are narrowed. With it,
    everything is that leaves the outputs within the tolerance on the samples. A
    product whose factors do not fit float16 is scaled by powers of two.

    Remarks of category `tbe-precision` give the reasons.
  }];
  let options = [
    ListOption<"calibrationInputs", "calibration-input", "std::string",
               "A .npy file for each input, and further rounds for further samples">,
    Option<"tolerance", "calibration-tolerance", "double", "::tbe::kDefaultTolerance",
           "The error norm that an output may have">,
  ];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def InferFormatsPass : Pass<"tbe-infer-formats", "::mlir::ModuleOp"> {
  let summary = "Choose a dtype, a layout and a kernel for every operator";
  let description = [{
    Picks one legal row for each operator so that the whole function costs least,
    and inserts the `tbe.cast` and `tbe.trans_data` ops between them. Conversions
    of constants are deferred to compile time. Function signatures do not change.
    A layout that is written on a value pins it.
    An operator that the AI Core cannot run goes to the AI CPU, with a remark. The
    rows of all back ends compete, and aclnn alone is taken where that is no dearer.
    Under `auto`, it first does what `--tbe-assign-precision` does, unless that has run.

    Remarks of category `tbe-formats` give the reason for each conversion.
  }];
  let options = [
    Option<"socVersion", "soc-version", "std::string", "",
           "The chip; by default the module's tbe.target">,
    ListOption<"opInfo", "op-info", "std::string",
               "Operator stores: JSON or ini files, or folders of them">,
    Option<"platformConfig", "platform-config", "std::string", "",
           "The chip's platform file">,
    Option<"backend", "backend", "std::string", "",
           "The only back end to use, such as ge or aclnn">,
    ListOption<"keepDtype", "keep-dtype", "std::string",
               "Nodes that keep the model's float type">,
    Option<"precisionMode", "precision-mode", "::tbe::PrecisionMode",
           "::tbe::PrecisionMode::Auto", "Which float types operators compute in",
           "::tbe::precisionModeValues()">,
    Option<"strategy", "format-strategy", "::tbe::FormatStrategy",
           "::tbe::FormatStrategy::Optimal", "How layouts are chosen",
           "::tbe::formatStrategyValues()">,
  ];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def FusePass : Pass<"tbe-fuse", "::mlir::func::FuncOp"> {
  let summary = "Group operators that the chip runs as one kernel";
  let description = [{
    Forms a `tbe.fused` from the chains that the chip fuses, and from connected
    elementwise operators, where that saves the most launches and DDR traffic. Runs
    after `--tbe-infer-formats`.

    Remarks of category `tbe-fusion` say why a producer and its consumer stay
    apart.
  }];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def FuseL1Pass : Pass<"tbe-fuse-l1", "::mlir::func::FuncOp"> {
  let summary = "Group convolutions and pools whose tensors can stay in L1";
  let description = [{
    Depth fusion pushes slices of rows through a chain, and breadth fusion keeps one
    input resident for several readers. Either confines a kernel to one core. Runs
    after `--tbe-fuse`, on Ascend310P and Ascend910A.
  }];
  let dependentDialects = ["::tbe::TbeDialect"];
}

def FuseGeneratedPass : Pass<"tbe-fuse-generated", "::mlir::func::FuncOp"> {
  let summary = "Group vector operators into kernels that we generate";
  let description = [{
    Joins connected vector operators, the groups of them that `--tbe-fuse` formed, and
    the readers of parts of one tensor, into a `tbe.fused "AscendC"`. Other groups with
    dims that are not static are dissolved, since they run member by member anyway.
    Does nothing if the module's `tbe.target` names one back end, or if its
    `tbe.fusion_switches` turn `AscendC` or `AutomaticUbFusion` off.
  }];
  let dependentDialects = ["::tbe::TbeDialect", "::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect"];
}

def CheckFusionPass : Pass<"tbe-check-fusion", "::mlir::func::FuncOp"> {
  let summary = "Report every rule that a group breaks";
  let description = [{
    Judges each `tbe.fused`, each set of operators with the same `tbe.scope`, and the
    `slices` of each `tbe.launch`, for the module's `tbe.target`. Changes nothing.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect"];
}

def CheckMemoryPass : Pass<"tbe-check-memory", "::mlir::func::FuncOp"> {
  let summary = "Prove that no two live tensors overlap";
  let description = [{
    Replays the `tbe.slots` of a function on both launch routes. Changes nothing.
    `--tbe-lower-to-launch` does the same before it starts.
  }];
}

def PlanMemoryPass : Pass<"tbe-plan-memory", "::mlir::func::FuncOp"> {
  let summary = "Give every result a place in one arena";
  let description = [{
    Orders the kernels for a low peak, and sets `tbe.slots` on each, so that tensors
    which are never live together share memory. Elementwise kernels work in place,
    and the operands of a concatenation are written into its result.

    A function's results are written straight to the caller's
    buffers, through a copy only if they are an input, a constant or another
    result. Runs after `--tbe-infer-formats`.
  }];
  let dependentDialects = ["::tbe::TbeDialect"];
}

#endif // TBE_TRANSFORMS_PASSES_TD
