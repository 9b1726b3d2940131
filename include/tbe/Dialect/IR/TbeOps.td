// Constants, groups and launches. The operators are in the files included here.

#ifndef TBE_OPS_TD
#define TBE_OPS_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpAsmInterface.td"
include "tbe/Dialect/IR/TbeComputeOps.td"
include "tbe/Dialect/IR/TbeHostOps.td"
include "tbe/Dialect/IR/TbeMovementOps.td"
include "tbe/Dialect/IR/TbeProgramOps.td"
include "tbe/Dialect/IR/TbeQuantOps.td"
include "tbe/Dialect/IR/TbeTransformerOps.td"

def Tbe_ParamsAttr : TypedArrayAttrBase<Tbe_ParamAttr, "parameters">;
def Tbe_BytesAttr : ConfinedAttr<I64Attr, [IntNonNegative]>;

def Tbe_ConstantOp : Tbe_Op<"constant", [ConstantLike, Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "A row-major constant";
  let description = [{
    The value is `dense<...>` or, for weights, a `dense_resource<...>`.
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Tbe_Tensor:$result);
  let builders = [OpBuilder<(ins "::mlir::ElementsAttr":$value), [{
    build($_builder, $_state, value.getType(), value);
  }]>];
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Tbe_GenericOp : Tbe_Op<"generic", [DeclareOpInterfaceMethods<Tbe_ShapeRuleOpInterface>,
    Tbe_KernelOpInterface]> {
  let summary = "Any other GE operator";
  let description = [{
    Its rows come from the operator store, so a custom operator needs only an entry
    there. Operands and results are in the order of its prototype, of which
    optional ones may be left off the end. Nothing is known of what it does with
    padding, so it is given zeros and may return anything.
    ```mlir
    %y = tbe.generic "Mish"(%x) attrs {scale = 2.0 : f32} pattern <ElemWise>
        : (tensor<1x8x4x4xf16>) -> tensor<1x8x4x4xf16>
    ```
  }];
  let arguments = (ins StrAttr:$op_type, Variadic<Tbe_Tensor>:$inputs,
                       OptionalAttr<DictionaryAttr>:$call_attrs,
                       OptionalAttr<Tbe_FusionPatternAttr>:$pattern,
                       OptionalAttr<Tbe_KernelAttr>:$kernel);
  let results = (outs Variadic<Tbe_Tensor>:$outputs);
  let assemblyFormat = [{
    $op_type `` `(` $inputs `)` (`attrs` $call_attrs^)? (`pattern` $pattern^)? (`on` $kernel^)?
    attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    FusionPattern getFusionPattern() { return getPattern().value_or(FusionPattern::Opaque); }
    bool hasHostKernel() { return false; }
    Numerics getNumerics(::llvm::ArrayRef<Magnitude> operands) {
      return {Rounding::Amplifies, {.least = operands[0].least}};
    }
  }];
}

def Tbe_DeferredOp : Tbe_Op<"deferred", [IsolatedFromAbove, Pure, SingleBlock]> {
  let summary = "A constant that is computed when the weights are written";
  let description = [{
    The region holds the source constants and the steps still to apply, so passes
    can scale, cast and pack a weight without copying or even reading it.

    ```mlir
    %w = tbe.deferred -> tensor<64x64xf16> {
      %0 = tbe.constant dense_resource<weight> : tensor<64x64xf32>
      %1 = tbe.cast %0 : tensor<64x64xf32> -> tensor<64x64xf16>
      tbe.yield %1 : tensor<64x64xf16>
    }
    ```
  }];
  let results = (outs Tbe_Tensor:$result);
  let regions = (region SizedRegion<1>:$steps);
  let assemblyFormat = "`->` type($result) $steps attr-dict";
  let hasRegionVerifier = 1;
}

def Tbe_FusedOp : Tbe_Op<"fused", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Operators that run as one kernel";
  let description = [{
    The members read values from outside directly, and only what they yield
    reaches device memory. `rule` names the CANN fusion that allows the group.
    Whether a chip can run it is for `--tbe-check-fusion` to say.

    With `l1 <depth> rows 14`, the members make 14 rows of the result at a time,
    and pass their slices on in L1. With `l1 <breadth>`, they share one input that
    stays there.

    ```mlir
    %y = tbe.fused "AutomaticUbFusion" -> tensor<8xf16> {
      %0 = tbe.elementwise <Exp> %x on <ai_core "Exp"> : tensor<8xf16>
      %1 = tbe.elementwise <Neg> %0 on <ai_core "Neg"> : tensor<8xf16>
      tbe.yield %1 : tensor<8xf16>
    }
    ```
  }];
  let arguments = (ins OptionalAttr<StrAttr>:$rule, OptionalAttr<Tbe_L1FusionAttr>:$l1,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$rows);
  let results = (outs Variadic<Tbe_Tensor>:$results);
  let regions = (region SizedRegion<1>:$members);
  let assemblyFormat = [{
    ($rule^)? (`l1` $l1^)? (`rows` $rows^)? `->` type($results) $members attr-dict
  }];
  let hasRegionVerifier = 1;
}

def Tbe_YieldOp : Tbe_Op<"yield", [Pure, Terminator, ParentOneOf<["DeferredOp", "FusedOp"]>]> {
  let summary = "Gives the results of a region";
  let description = [{
    Ends a `tbe.deferred` or a `tbe.fused`.
  }];
  let arguments = (ins Variadic<Tbe_Tensor>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
  let hasVerifier = 1;
}

class Tbe_BufferOp<string mnemonic, list<Trait> traits = []>
    : Tbe_Op<mnemonic, !listconcat(traits, [
          DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>])> {
  let arguments = (ins Tbe_BytesAttr:$bytes);
  let results = (outs Tbe_BufferType:$buffer);
  let assemblyFormat = "$bytes attr-dict";
  let extraClassDefinition = [{
    void $cppClass::getAsmResultNames(::mlir::OpAsmSetValueNameFn setName) {
      setName(getBuffer(), "}] # mnemonic # [{");
    }
  }];
}

def Tbe_ArenaOp : Tbe_BufferOp<"arena"> {
  let summary = "The memory that a model's intermediate tensors share";
  let description = [{
    The runtime allocates these bytes, and as many more as `plus` says for the
    inputs at hand.
  }];
  let arguments = (ins Tbe_BytesAttr:$bytes, Optional<Index>:$extra);
  let assemblyFormat = "$bytes (`plus` $extra^)? attr-dict";
}

def Tbe_ScratchOp : Tbe_BufferOp<"scratch"> {
  let summary = "Memory for values inside fused groups";
  let description = [{
    The runtime allocates these bytes only if some group has no binary and runs
    member by member.
  }];
}

def Tbe_WeightsOp : Tbe_BufferOp<"weights", [IsolatedFromAbove, NoTerminator, SingleBlock]> {
  let summary = "The contents of the weights file";
  let description = [{
    The region holds constants, and a `tbe.weight` that places each, in order of
    offset and without overlap.
  }];
  let regions = (region SizedRegion<1>:$contents);
  let assemblyFormat = "$bytes $contents attr-dict";
  let hasRegionVerifier = 1;
}

def Tbe_WeightOp : Tbe_Op<"weight", [HasParent<"WeightsOp">]> {
  let summary = "Places a constant in the weights file";
  let description = [{
    The offset is in bytes.
  }];
  let arguments = (ins Tbe_Tensor:$value, Tbe_BytesAttr:$offset);
  let assemblyFormat = "$value `at` $offset attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Tbe_LaunchOp : Tbe_Op<"launch", [AttrSizedOperandSegments, NoTerminator,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Launches one kernel";
  let description = [{
    Each operand is a buffer, a byte offset (a number or an `index` value) and a
    descriptor, in the order of the kernel's prototype. That is a GE operator,
    unless `tbe.backend` names another back end. An operand whose
    descriptor holds its value needs no buffer. `none` is an absent optional
    operand; `optional` and `variadic(...)` mark the other kinds. `dims` gives the
    size of each `?` in the origin shapes, in order.

    ```mlir
    tbe.launch "Transpose" ins(%x[0] : #x, #perm) outs(%arena[512] : #y)
    tbe.launch "ConcatD" ins(variadic(%a[0] : #x0, %b[0] : #x1)) outs(%y[0] : #y)
        attrs(concat_dim = 1, N = 2)
    ```

    A fused group is named after its kernel binary, and lists that kernel's
    arguments: one for each read of an outside tensor by a member, then its
    results. Its `members` are the launches to make if there is no binary.

    A kernel that works in parts also has `slices`: the members again for each
    part. There an address only names the tensor, and the descriptor gives the
    window on it, its place in L1 or the Unified Buffer, and how it accumulates.
  }];
  let arguments = (ins
    StrAttr:$op_type, Tbe_ParamsAttr:$inputs, Tbe_ParamsAttr:$outputs,
    Variadic<Tbe_BufferType>:$buffers, DenseI64ArrayAttr:$static_offsets,
    Variadic<Index>:$offsets, Variadic<Index>:$dims,
    StrArrayAttr:$attr_names, ArrayAttr:$attr_values,
    DefaultValuedOptionalAttr<Tbe_EngineAttr, "::tbe::Engine::AiCore">:$engine,
    OptionalAttr<Tbe_FusionPatternAttr>:$pattern);
  let regions = (region MaxSizedRegion<1>:$members, MaxSizedRegion<1>:$slices);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::llvm::StringRef":$type,
      "::llvm::ArrayRef<LaunchParam>":$inputs, "::llvm::ArrayRef<LaunchParam>":$outputs,
      CArg<"::llvm::ArrayRef<CallAttribute>", "{}">:$attributes,
      CArg<"::mlir::ValueRange", "{}">:$dims)>];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::SmallVector<LaunchParam> getInputParams();
    ::llvm::SmallVector<LaunchParam> getOutputParams();

    /// The tensors of all parameters, without the absent ones.
    ::llvm::SmallVector<LaunchTensor> getInputTensors();
    ::llvm::SmallVector<LaunchTensor> getOutputTensors();

    /// The inputs as the kernel takes them: once for each read by a slice.
    ::llvm::SmallVector<LaunchTensor> getKernelInputs();

    ::llvm::SmallVector<CallAttribute> getCallAttributes();

    ::llvm::StringRef getBackendName();

    bool isGroup() { return !getMembers().empty(); }
    auto getMemberLaunches() { return getMembers().getOps<LaunchOp>(); }

    auto getSliceLaunches() { return getSlices().getOps<LaunchOp>(); }
    /// For each input tensor of each launch of `region` in turn, the output there
    /// that it reads, or nothing if it comes from outside the group.
    static ::llvm::SmallVector<std::optional<MemberOutput>> traceInputs(::mlir::Region &region);
  }];
}

#endif // TBE_OPS_TD
