// The layers of transformers. Each is one launch where the chip has the call,
// and `--tbe-decompose` spells it out elsewhere.

#ifndef TBE_TRANSFORMER_OPS_TD
#define TBE_TRANSFORMER_OPS_TD

include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "tbe/Dialect/IR/TbeOpBase.td"

class Tbe_CompositeOp<string mnemonic, dag ownArguments, string syntax, list<Trait> traits = []>
    : Tbe_KernelOp<mnemonic, ownArguments, syntax, Tbe_Functional,
                   [Tbe_Ranges, Tbe_Decomposes, "bool isComposite() { return true; }"], traits>;

def Tbe_AttentionOp : Tbe_CompositeOp<"attention",
    (ins Tbe_FloatTensor:$query, Tbe_FloatTensor:$key, Tbe_FloatTensor:$value,
         Optional<TensorOf<[I1]>>:$hidden, Optional<Tbe_FloatTensor>:$bias, F32Attr:$scale,
         UnitAttr:$heads_first, UnitAttr:$causal, UnitAttr:$zero_rows),
    [{ $query `,` $key `,` $value (`hidden` $hidden^)? (`bias` $bias^)? `scale` $scale
       oilist(`heads_first` $heads_first | `causal` $causal | `zero_rows` $zero_rows) }],
    [AttrSizedOperandSegments]> {
  let summary = "Scaled dot-product attention";
  let description = [{
    `softmax(scale * query x key^T + bias) x value`. The three and the result are
    batch x sequence x heads x size or, with `heads_first`, batch x heads x sequence
    x size. Runs of query heads may share one head of `key` and `value`.

    `hidden` and `bias` have rank 4, and broadcast to batch x heads x queries x keys.
    A query does not see the keys where `hidden` is true. With `causal`, the queries
    are the last of the keys, and see none after their own. A query that sees no key
    at all is allowed only with `zero_rows`, and gives zeros.

    ```mlir
    %y = tbe.attention %q, %k, %v scale 0.125 causal
        : (tensor<1x4x8x64xf16>, tensor<1x9x2x64xf16>, tensor<1x9x2x64xf16>) -> tensor<1x4x8x64xf16>
    ```
  }];
  let hasVerifier = 1;
  let moreDeclarations = [{
    int64_t getHeadAxis() { return getHeadsFirst() ? 1 : 2; }
    /// Batch, heads, queries and keys.
    Sizes getScoreSizes();
    /// Whether it has no `causal`, and a mask and a bias as CANN takes them: whole,
    /// but for the heads of the mask.
    bool hasWholeMasks();
  }];
}

def Tbe_RotaryOp : Tbe_CompositeOp<"rotary",
    (ins Tbe_FloatTensor:$input, Tbe_FloatTensor:$cos, Tbe_FloatTensor:$sin, UnitAttr:$interleaved),
    "$input `,` $cos `,` $sin (`interleaved` $interleaved^)?", [SameOperandsAndResultElementType]> {
  let summary = "Rotary position embedding";
  let description = [{
    `input * cos + turned * sin`, where `turned` has `(-b, a)` for each pair `(a, b)`
    along the last dim. The pairs are one from each half or, with `interleaved`,
    neighbours. All have rank 4, and `cos` and `sin` broadcast in the first three dims.
  }];
}

def Tbe_SwiGluOp : Tbe_CompositeOp<"swiglu", (ins Tbe_FloatTensor:$input), "$input",
    [SameOperandsAndResultElementType]> {
  let summary = "Gated activation";
  let description = [{
    `a * sigmoid(a) * b`, of the halves `a` and `b` of the last dim.
  }];
}

def Tbe_AddNormOp : Tbe_CompositeOp<"add_norm",
    (ins Tbe_FloatTensor:$lhs, Tbe_FloatTensor:$rhs, Tbe_FloatTensor:$scale,
         Optional<Tbe_FloatTensor>:$shift, F32Attr:$epsilon),
    "$lhs `,` $rhs `,` $scale (`,` $shift^)? `epsilon` $epsilon"> {
  let summary = "A sum, and its normalisation";
  let description = [{
    Normalises `lhs + rhs` over the last dim: as a layer norm with `shift`, and as an
    RMS norm without. It also gives the sum and, in f32, the mean of a layer norm and
    the reciprocal of the root.
  }];
  let results = (outs Tbe_FloatTensor:$output, Tbe_FloatTensor:$sum,
                      Variadic<TensorOf<[F32]>>:$statistics);
  let hasVerifier = 1;
}

def Tbe_UpdateOp : Tbe_CompositeOp<"update",
    (ins Tbe_Tensor:$dest, Tbe_Tensor:$updates, Tbe_IndexTensor:$starts, I64Attr:$axis),
    "$dest `,` $updates `at` $starts `axis` $axis",
    [AllElementTypesMatch<["dest", "updates", "result"]>, DestinationStyleOpInterface]> {
  let summary = "Overwrites a run along one axis, in place";
  let description = [{
    Each entry along axis 0 has its own start in `starts`, and its run must fit. The
    result takes the memory of `dest`, which is copied first if anything else reads it.

    ```mlir
    %new = tbe.update %cache, %keys at %position axis 2
        : (tensor<1x2x512x64xf16>, tensor<1x2x1x64xf16>, tensor<1xi64>) -> tensor<1x2x512x64xf16>
    ```
  }];
  let moreDeclarations = "::mlir::MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }";
}

def Tbe_DequantMatMulOp : Tbe_CompositeOp<"dequant_matmul",
    (ins Tbe_FloatTensor:$input, TensorOf<[UI8]>:$weight, Tbe_FloatTensor:$scales,
         Optional<Tbe_FloatTensor>:$offsets, Optional<Tbe_FloatTensor>:$bias, I64Attr:$bits,
         ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<2147483647>]>:$group),
    [{ $input `,` $weight `,` $scales (`offsets` $offsets^)? (`bias` $bias^)?
       `bits` $bits `group` $group }], [AttrSizedOperandSegments]> {
  let summary = "A matrix product with 4- or 8-bit weights in groups";
  let description = [{
    `input x ((weight + offsets) * scales)^T + bias`. Each of the N rows of `weight`
    holds the bytes of K signed integers, with the first of two in the low half of a
    byte. `scales` and `offsets` are N x ceil(K / group).
  }];
  let hasVerifier = 1;
}

#endif // TBE_TRANSFORMER_OPS_TD
