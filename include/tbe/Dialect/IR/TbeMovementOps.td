// Operators that move elements without changing them.

#ifndef TBE_MOVEMENT_OPS_TD
#define TBE_MOVEMENT_OPS_TD

include "tbe/Dialect/IR/TbeOpBase.td"

class Tbe_MovementOp<string mnemonic, dag ownArguments, string syntax, string types = Tbe_Unary,
                     list<string> overrides = [], string numerics = Tbe_Moves>
    : Tbe_KernelOp<mnemonic, ownArguments, syntax, types, !listconcat(overrides, [numerics]),
                   [SameOperandsAndResultElementType]> {
  let hasFolder = 1;
}

def Tbe_TransDataOp : Tbe_MovementOp<"trans_data", (ins Tbe_Tensor:$input), "$input", Tbe_Unary,
                                     [Tbe_Fuses, Tbe_MayBeView]> {
  let summary = "Converts to or from a blocked layout";
  let description = [{
    Exactly one side is row-major. New padding is zero.

    ```mlir
    %y = tbe.trans_data %x
        : tensor<1x3x8x8xf16> -> tensor<1x3x8x8xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>
    ```
  }];
  let hasVerifier = 1;
  let moreDeclarations = "LayoutAttr getBlockedSide();";
}

def Tbe_ReshapeOp : Tbe_MovementOp<"reshape", (ins Tbe_Tensor:$input), "$input", Tbe_Unary,
                                   [Tbe_MayBeView, Tbe_MovesAll]> {
  let summary = "Gives the same elements another shape";
  let description = [{
    The result type is the new shape. `--tbe-infer-shapes` fills in one `?`. A
    reshape never launches a kernel. It keeps NC1HWC0 if N and C stay whole, and
    FRACTAL_NZ if the last two dims do.
  }];
  let moreDeclarations = [{
    bool isOnlyView() { return true; }
    bool keepsBytesBetween(LayoutAttr from, LayoutAttr to);
  }];
}

def Tbe_TransposeOp : Tbe_MovementOp<"transpose",
    (ins Tbe_Tensor:$input, DenseI64ArrayAttr:$permutation), "$input $permutation", Tbe_Unary,
    [Tbe_MayBeView, Tbe_MovesAll]> {
  let summary = "Permutes the dims";
  let description = [{
    Result dim i is input dim `permutation[i]`. Moving the channels from before the
    pixels to after them, or back, only renames the axes of NC1HWC0, so it can be a
    view.

    ```mlir
    %y = tbe.transpose %x [0, 2, 3, 1] : tensor<1x3x8x4xf32> -> tensor<1x8x4x3xf32>
    ```
  }];
  let hasCanonicalizeMethod = 1;
  let moreDeclarations = "bool keepsBytesBetween(LayoutAttr from, LayoutAttr to);";
}

def Tbe_ConcatOp : Tbe_MovementOp<"concat", (ins Variadic<Tbe_Tensor>:$inputs, I64Attr:$axis),
    "$inputs `axis` $axis", Tbe_Functional, [Tbe_MovesAll]> {
  let summary = "Joins tensors along one axis";
  let description = [{
    The inputs agree on every other dim. If the memory plan has put each where it
    belongs in the result, nothing is launched.
  }];
  let moreDeclarations = "::llvm::SmallVector<int64_t> getOperandOffsets();";
}

def Tbe_SliceOp : Tbe_MovementOp<"slice",
    (ins Tbe_Tensor:$input, Tbe_SizesAttr:$offsets, Tbe_SizesAttr:$sizes,
         DenseI64ArrayAttr:$strides),
    "$input custom<Sizes>($offsets) custom<Sizes>($sizes) $strides", Tbe_Unary,
    [Tbe_MovesAll, Tbe_Decomposes]> {
  let summary = "Takes a strided box";
  let description = [{
    Offsets, sizes and strides, as in `tensor.extract_slice`. A stride may be
    negative. A box that is one run of bytes can be a view.

    ```mlir
    %y = tbe.slice %x [0, 5] [4, 12] [1, 2] : tensor<4x32xf32> -> tensor<4x12xf32>
    ```
  }];
  let moreDeclarations = [{
    bool hasHostKernel() { return isStatic(getOffsets()); }
    std::optional<int64_t> getViewStart();
  }];
}

def Tbe_PadOp : Tbe_MovementOp<"pad",
    (ins Tbe_PadModeAttr:$mode, Tbe_Tensor:$input, Tbe_SizesAttr:$low, Tbe_SizesAttr:$high,
         DefaultValuedOptionalAttr<F64Attr, "0.0">:$value),
    "$mode $input `low` custom<Sizes>($low) `high` custom<Sizes>($high) (`value` $value^)?",
    Tbe_Unary, [Tbe_Decomposes], Tbe_Ranges> {
  let summary = "Adds elements before and after each dim";
  let description = [{
    They are `value`, the mirror image of the input without its border
    (`Reflect`), or copies of the border (`Edge`).
  }];
  let moreDeclarations = [{
    bool hasHostKernel() { return isStatic(getLow()); }
    /// `pads`, which are top, left, bottom and right, grown by this op's. Empty
    /// unless all it does is put zeros around H and W.
    std::optional<Dims> addToImagePads(::llvm::ArrayRef<int64_t> pads);
  }];
}

def Tbe_GatherOp : Tbe_KernelOp<"gather",
    (ins Tbe_Tensor:$input, Tbe_IndexTensor:$indices, I64Attr:$axis),
    "$input `,` $indices `axis` $axis", Tbe_Functional, [Tbe_Ranges, Tbe_Decomposes],
    [AllElementTypesMatch<["input", "result"]>]> {
  let summary = "Picks slices by index";
  let description = [{
    The dims of `indices` replace dim `axis`. A negative index counts from the
    end.
  }];
  let moreDeclarations = "::mlir::ValueRange getMovedOperands() { return (*this)->getOperands().take_front(); }";
}

def Tbe_GatherElementsOp : Tbe_KernelOp<"gather_elements",
    (ins Tbe_Tensor:$input, Tbe_IndexTensor:$indices, I64Attr:$axis),
    "$input `,` $indices `axis` $axis", Tbe_Functional, [Tbe_Ranges, Tbe_Decomposes],
    [AllElementTypesMatch<["input", "result"]>]> {
  let summary = "Picks one element for each index";
  let description = [{
    The result has the shape of `indices`. Each index replaces its own place along
    `axis`.
  }];
  let moreDeclarations = "::mlir::ValueRange getMovedOperands() { return (*this)->getOperands().take_front(); }";
}

def Tbe_ScatterOp : Tbe_KernelOp<"scatter",
    (ins Tbe_ScatterKindAttr:$kind, Tbe_Tensor:$input, Tbe_IndexTensor:$indices,
         Tbe_Tensor:$updates, I64Attr:$axis),
    "$kind $input `,` $indices `,` $updates `axis` $axis", Tbe_Functional, [Tbe_Ranges, Tbe_Decomposes],
    [AllElementTypesMatch<["input", "updates", "result"]>]> {
  let summary = "Updates one element for each index";
  let description = [{
    The places are those that `tbe.gather_elements` would read.
  }];
}

def Tbe_ExpandOp : Tbe_MovementOp<"expand", (ins Tbe_Tensor:$input), "$input", Tbe_Unary,
                                  [Tbe_MovesAll, Tbe_Decomposes]> {
  let summary = "Broadcasts to the shape of its result type";
  let description = [{
    Dims of size 1 repeat, as in NumPy.
  }];
}

def Tbe_RangeOp : Tbe_KernelOp<"range", (ins Tbe_SizesAttr:$start, I64Attr:$step),
    "custom<Sizes>($start) `step` $step", "type($result)"> {
  let summary = "Evenly spaced integers";
  let description = [{
    The result type says how many they are.

    ```mlir
    %positions = tbe.range (past = 0:?) [past] step 1 : tensor<4xi64>
    ```
  }];
  let results = (outs TensorRankOf<[I64], [1]>:$result);
  let moreDeclarations = [{
    bool hasHostKernel() { return isStatic(getStart()); }
    /// The first value past the range.
    Size getLimit();
  }];
}

def Tbe_ShapeOp : Tbe_KernelOp<"shape", (ins Tbe_SizesAttr:$values), "custom<Sizes>($values)",
    "type($result)", [Tbe_Decomposes]> {
  let summary = "Formulas of dims, as a tensor";
  let description = [{
    Arithmetic on it folds into the formulas, which the host evaluates. It is copied
    to the device only if a kernel needs it as data.
  }];
  let results = (outs StaticShapeTensorOf<[I64]>:$result);
  let moreDeclarations = "bool hasHostKernel() { return isStatic(getValues()); }";
}

#endif // TBE_MOVEMENT_OPS_TD
