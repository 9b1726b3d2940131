// Operators that compute new values.

#ifndef TBE_COMPUTE_OPS_TD
#define TBE_COMPUTE_OPS_TD

include "tbe/Dialect/IR/TbeOpBase.td"

def Tbe_ConvOp : Tbe_KernelOp<"conv",
    (ins TensorOf<[F16, BF16, F32, I8]>:$input, Tbe_Tensor:$filter, Optional<Tbe_Tensor>:$bias,
         Tbe_StepsAttr:$strides, Tbe_PadsAttr:$pads, Tbe_StepsAttr:$dilations,
         DefaultValuedOptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$groups,
         DefaultValuedOptionalAttr<ConfinedAttr<I64Attr, [IntMinValue<-128>, IntMaxValue<127>]>,
                                   "0">:$pad_value),
    [{ $input `,` $filter (`,` $bias^)?
       oilist(`strides` custom<Ints>($strides) | `pads` custom<Ints>($pads)
              | `dilations` custom<Ints>($dilations) | `groups` $groups
              | `pad_value` $pad_value) }],
    Tbe_Functional, [Tbe_Fuses, Tbe_Ranges, Tbe_OnCube],
    [Tbe_SlidingWindowOpInterface, Tbe_WeightedOpInterface]> {
  let summary = "2-D convolution";
  let description = [{
    The input is N x C x H x W, the filter O x C/groups x kH x kW, and the bias
    has O elements. `pads` are top, left, bottom, right. With i8 operands, the bias
    and the result are i32, and the pads hold `pad_value`. With f16 ones, they may
    be f32.

    ```mlir
    %y = tbe.conv %x, %w strides [2, 2] pads [1, 1, 1, 1]
        : (tensor<1x3x32x32xf32>, tensor<8x3x3x3xf32>) -> tensor<1x8x16x16xf32>
    ```
  }];
  let builders = [OpBuilder<(ins "::mlir::Type":$result, "::mlir::Value":$input,
      "::mlir::Value":$filter, "::mlir::Value":$bias, "::mlir::DenseI64ArrayAttr":$strides,
      "::mlir::DenseI64ArrayAttr":$pads, "::mlir::DenseI64ArrayAttr":$dilations,
      "::mlir::IntegerAttr":$groups, "KernelAttr":$kernel), [{
    build($_builder, $_state, result, input, filter, bias, strides, pads, dilations, groups,
          nullptr, kernel);
  }]>];
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
  let moreDeclarations = [{
    RowWindow getRowWindow();
    int64_t getChannelAxis() { return 1; }
    int64_t getWeightChannelAxis() { return 0; }
    ::mlir::OpOperand &getWeightOperand() { return getFilterMutable(); }
  }];
}

def Tbe_ConvTransposeOp : Tbe_KernelOp<"conv_transpose",
    (ins Tbe_CubeTensor:$input, Tbe_CubeTensor:$filter, Optional<Tbe_CubeTensor>:$bias,
         Tbe_StepsAttr:$strides, Tbe_PadsAttr:$pads, Tbe_StepsAttr:$dilations,
         DefaultValuedOptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$groups),
    [{ $input `,` $filter (`,` $bias^)?
       oilist(`strides` custom<Ints>($strides) | `pads` custom<Ints>($pads)
              | `dilations` custom<Ints>($dilations) | `groups` $groups) }],
    Tbe_Functional, [Tbe_Fuses, Tbe_Ranges, Tbe_OnCube, Tbe_Decomposes], [SameOperandsAndResultElementType]> {
  let summary = "2-D transposed convolution";
  let description = [{
    The input is N x C x H x W, and the filter C x O/groups x kH x kW. `pads` are
    cut off the result's top, left, bottom and right.
  }];
}

def Tbe_MatMulOp : Tbe_KernelOp<"matmul",
    (ins TensorOf<[F16, BF16, F32, F64, I8, I32]>:$lhs, Tbe_Tensor:$rhs, Optional<Tbe_Tensor>:$bias,
         UnitAttr:$transpose_lhs, UnitAttr:$transpose_rhs),
    [{ $lhs `,` $rhs (`,` $bias^)?
       oilist(`transpose_lhs` $transpose_lhs | `transpose_rhs` $transpose_rhs) }],
    Tbe_Functional, [Tbe_Fuses, Tbe_Ranges, Tbe_OnCube, Tbe_Decomposes], [Tbe_WeightedOpInterface]> {
  let summary = "Matrix product";
  let description = [{
    Multiplies M x K by K x N, after the optional transposes, and adds a bias of
    N elements. Dims before the last two are batch dims, and broadcast. With i8
    operands, the bias and the result are i32. With f16 ones, they may be f32.

    ```mlir
    %y = tbe.matmul %x, %w transpose_rhs
        : (tensor<1x64xf32>, tensor<10x64xf32>) -> tensor<1x10xf32>
    ```
  }];
  let hasVerifier = 1;
  let moreDeclarations = [{
    /// K.
    Size getDepth();
    int64_t getChannelAxis() { return getType().getRank() - 1; }
    int64_t getWeightChannelAxis() {
      return getRhs().getType().getRank() - (getTransposeRhs() ? 2 : 1);
    }
    ::mlir::OpOperand &getWeightOperand() { return getRhsMutable(); }
  }];
}

def Tbe_BatchNormOp : Tbe_Op<"batch_norm", [Pure, AllElementTypesMatch<["input", "result"]>,
    DeclareOpInterfaceMethods<Tbe_ShapeRuleOpInterface>]> {
  let summary = "Batch normalisation for inference";
  let description = [{
    `(input - mean) / sqrt(variance + epsilon) * scale + shift`, with one of each
    parameter for every channel of axis 1. It has no kernel:
    `--tbe-fold-batch-norm` removes it.
  }];
  let arguments = (ins Tbe_FloatTensor:$input, Tbe_FloatTensor:$scale, Tbe_FloatTensor:$shift,
                       Tbe_FloatTensor:$mean, Tbe_FloatTensor:$variance, F32Attr:$epsilon);
  let results = (outs Tbe_FloatTensor:$result);
  let assemblyFormat = [{
    $input `,` $scale `,` $shift `,` $mean `,` $variance `epsilon` $epsilon attr-dict
    `:` functional-type(operands, results)
  }];
}

def Tbe_ElementwiseOp : Tbe_KernelOp<"elementwise",
    (ins Tbe_ElementwiseKindAttr:$kind, Variadic<Tbe_Tensor>:$inputs,
         OptionalAttr<DenseF32ArrayAttr>:$params),
    "$kind $inputs (`params` $params^)?",
    "custom<SameOrFunctionType>(ref($inputs), type($inputs), type($result))",
    [Tbe_Fuses, Tbe_Ranges, Tbe_Decomposes]> {
  let summary = "A function of each element";
  let description = [{
    Operands broadcast as in NumPy. `Clip` takes a value and its two bounds, and
    `Select` a condition and two values. Comparisons give i1. `Mod` has the sign of
    the dividend, and `FloorMod` that of the divisor. As `params`, `LeakyRelu` has
    the slope, `Elu` alpha, `Swish` the scale, and `HardSigmoid` alpha and beta.
    One type stands for all if they are equal.

    ```mlir
    %y = tbe.elementwise <LeakyRelu> %x params [0.1] : tensor<8x4xf32>
    %z = tbe.elementwise <Add> %y, %b : (tensor<8x4xf32>, tensor<4xf32>) -> tensor<8x4xf32>
    ```
  }];
  let hasVerifier = 1;
  let hasCanonicalizer = 1;
  let moreDeclarations = [{
    /// The element type of the result, from that of the last operand.
    static ::mlir::Type resultElement(ElementwiseKind kind, ::mlir::Type last);
    /// What it computes from one element of each operand, in `arith` and `math`.
    ::mlir::Value buildScalarBody(::mlir::OpBuilder &builder, ::mlir::ValueRange elements);
  }];
}

def Tbe_CastOp : Tbe_KernelOp<"cast", (ins Tbe_Tensor:$input, UnitAttr:$saturate),
    "$input (`saturate` $saturate^)?", Tbe_Unary, [Tbe_Fuses, Tbe_Ranges]> {
  let summary = "Changes the element type";
  let description = [{
    Floats round to the nearest even, and become integers by truncation. In a
    `tbe.deferred`, `saturate` turns what is finite but too large for float16 into
    its largest number, not into infinity.
  }];
  let builders = [OpBuilder<(ins "::mlir::Type":$result, "::mlir::Value":$input,
                                 "KernelAttr":$kernel), [{
    build($_builder, $_state, result, input, false, kernel);
  }]>];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Tbe_PoolOp : Tbe_KernelOp<"pool",
    (ins Tbe_PoolKindAttr:$kind, Tbe_Tensor:$input,
         ConfinedAttr<DenseI64ArrayAttr,
             [DenseArrayCount<2>, DenseArrayStrictlyPositive<DenseI64ArrayAttr>]>:$window,
         Tbe_StepsAttr:$strides, Tbe_PadsAttr:$pads, UnitAttr:$count_pads),
    [{ $kind $input `window` $window
       oilist(`strides` custom<Ints>($strides) | `pads` custom<Ints>($pads)
              | `count_pads` $count_pads) }],
    Tbe_Unary, [Tbe_Fuses, Tbe_Ranges, Tbe_Decomposes], [SameOperandsAndResultElementType, Tbe_SlidingWindowOpInterface]> {
  let summary = "2-D max or average pooling";
  let description = [{
    The input is N x C x H x W. `pads` are top, left, bottom, right, and each is
    smaller than the window. An average counts them as zeros only with
    `count_pads`.

    ```mlir
    %y = tbe.pool <Max> %x window [2, 2] strides [2, 2]
        : tensor<1x8x16x16xf32> -> tensor<1x8x8x8xf32>
    ```
  }];
  let hasCanonicalizer = 1;
  let moreDeclarations = [{
    RowWindow getRowWindow() { return {getWindow()[0], getStrides()[0], getPads()[0], getPads()[2]}; }
  }];
}

def Tbe_ResizeOp : Tbe_KernelOp<"resize",
    (ins Tbe_ResizeKindAttr:$kind, Tbe_Tensor:$input,
         Tbe_SizesAttr:$sizes,
         DefaultValuedOptionalAttr<Tbe_PixelGridAttr, "::tbe::PixelGrid::Asymmetric">:$grid),
    "$kind $input `to` custom<Sizes>($sizes) (`grid` $grid^)?", Tbe_Unary, [Tbe_Ranges, Tbe_Decomposes],
    [SameOperandsAndResultElementType]> {
  let summary = "Resamples H and W";
  let description = [{
    The input is N x C x H x W. Output pixel i lies at `i * in / out` on the
    default grid, at `(i + 0.5) * in / out - 0.5` on `half_pixel`, and at
    `i * (in - 1) / (out - 1)` on `align_corners`. `Nearest` rounds down on the
    default grid, and half up on the others.
  }];
}

def Tbe_LrnOp : Tbe_KernelOp<"lrn",
    (ins Tbe_FloatTensor:$input, ConfinedAttr<I32Attr, [IntNonNegative]>:$radius, F32Attr:$bias,
         F32Attr:$alpha, F32Attr:$beta),
    "$input `radius` $radius `bias` $bias `alpha` $alpha `beta` $beta", Tbe_Unary, [Tbe_Ranges, Tbe_Decomposes],
    [SameOperandsAndResultElementType]> {
  let summary = "Local response normalisation";
  let description = [{
    `x / (bias + alpha * sum(x * x)) ** beta`, with the sum over the channels within
    `radius`. The input is N x C x H x W.
  }];
}

def Tbe_ReduceOp : Tbe_KernelOp<"reduce",
    (ins Tbe_ReduceKindAttr:$kind, Tbe_Tensor:$input,
         ConfinedAttr<DenseI64ArrayAttr,
             [DenseArrayStrictlySorted<DenseI64ArrayAttr>]>:$axes,
         OptionalAttr<ConfinedAttr<I64Attr, [IntMinValue<2>, IntMaxValue<64>]>>:$parts),
    "$kind $input `axes` $axes (`parts` $parts^)?", Tbe_Unary, [Tbe_Fuses, Tbe_Ranges, Tbe_Decomposes],
    [SameOperandsAndResultElementType]> {
  let summary = "Combines the elements along some axes";
  let description = [{
    Each reduced dim stays, with size 1. With `parts`, a sum is cut along its first
    axis into slices that add atomically into the result.

    ```mlir
    %y = tbe.reduce <Mean> %x axes [2, 3] : tensor<1x8x7x7xf32> -> tensor<1x8x1x1xf32>
    ```
  }];
  let builders = [OpBuilder<(ins "::mlir::Type":$result, "ReduceKind":$kind, "::mlir::Value":$input,
                                 "::llvm::ArrayRef<int64_t>":$axes, "KernelAttr":$kernel), [{
    build($_builder, $_state, result, kind, input, axes, nullptr, kernel);
  }]>];
  let moreDeclarations = "std::optional<std::pair<int64_t, int64_t>> getAtomicSplit();";
}

def Tbe_SoftmaxOp : Tbe_KernelOp<"softmax",
    (ins Tbe_FloatTensor:$input, I64Attr:$axis, UnitAttr:$log),
    "$input `axis` $axis (`log` $log^)?", Tbe_Unary, [Tbe_Fuses, Tbe_Ranges],
    [SameOperandsAndResultElementType]> {
  let summary = "Softmax along one axis";
  let description = [{
    `exp(x) / sum(exp(x))`, with the sum taken along `axis`, or with `log` the
    logarithm of that.
  }];
  let builders = [OpBuilder<(ins "::mlir::Type":$result, "::mlir::Value":$input, "uint64_t":$axis,
                                 "KernelAttr":$kernel), [{
    build($_builder, $_state, result, input, axis, false, kernel);
  }]>];
}

def Tbe_NormOp : Tbe_KernelOp<"norm",
    (ins Tbe_NormKindAttr:$kind, Tbe_FloatTensor:$input, Tbe_FloatTensor:$scale,
         Optional<Tbe_FloatTensor>:$shift, F32Attr:$epsilon),
    "$kind $input `,` $scale (`,` $shift^)? `epsilon` $epsilon", Tbe_Functional, [Tbe_Fuses, Tbe_Ranges, Tbe_Decomposes]> {
  let summary = "Layer or RMS normalisation";
  let description = [{
    Normalises over the last dims, as many as `scale` has. `Layer` needs a shift,
    and also gives the mean and the variance. `Rms` has no shift, and also gives
    the reciprocal of the root, in f32. Those keep the normalised dims as 1.
  }];
  let results = (outs Tbe_FloatTensor:$output, Variadic<Tbe_FloatTensor>:$statistics);
  let hasVerifier = 1;
}

def Tbe_ArgExtremeOp : Tbe_KernelOp<"arg_extreme",
    (ins Tbe_Tensor:$input, I64Attr:$axis, UnitAttr:$smallest),
    "$input `axis` $axis (`smallest` $smallest^)?", Tbe_Unary, [Tbe_Ranges]> {
  let summary = "The index of the first largest, or smallest, element along an axis";
  let description = [{
    The result lacks that axis.
  }];
  let results = (outs TensorOf<[I64]>:$result);
}

def Tbe_TopKOp : Tbe_KernelOp<"top_k",
    (ins Tbe_Tensor:$input, Tbe_SizesAttr:$k, I64Attr:$axis, UnitAttr:$smallest),
    "$input custom<Sizes>($k) `axis` $axis (`smallest` $smallest^)?", Tbe_Functional, [Tbe_Ranges],
    [AllElementTypesMatch<["input", "values"]>]> {
  let summary = "The largest, or smallest, elements along an axis, and their indices";
  let description = [{
    They are sorted, and of equal ones the first comes first.

    ```mlir
    %v, %i = tbe.top_k %x [5] axis 1 : (tensor<1x80xf32>) -> (tensor<1x5xf32>, tensor<1x5xi32>)
    ```
  }];
  let results = (outs Tbe_Tensor:$values, Tbe_IndexTensor:$indices);
}

def Tbe_CumSumOp : Tbe_KernelOp<"cumsum",
    (ins Tbe_Tensor:$input, I64Attr:$axis, UnitAttr:$exclusive, UnitAttr:$reverse),
    "$input `axis` $axis oilist(`exclusive` $exclusive | `reverse` $reverse)", Tbe_Unary, [Tbe_Ranges],
    [SameOperandsAndResultElementType]> {
  let summary = "Running sums along an axis";
  let description = [{
    With `exclusive`, a sum leaves out its own element.
  }];
}

#endif // TBE_COMPUTE_OPS_TD
