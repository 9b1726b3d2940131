#ifndef TBE_ASCENDC_OPS_TD
#define TBE_ASCENDC_OPS_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def AscendC_Dialect : Dialect {
  let name = "ascendc";
  let cppNamespace = "::tbe::ascendc";
  let summary = "The basic API of Ascend C, for vector kernels";
  let description = [{
    A kernel is a `func.func` with an `ascendc.block_dim`, which that many cores run.
    A tensor in global memory is a `memref<?xT>`, and a tile in the Unified Buffer a
    `memref<NxT>`. Loops are `scf`, and sizes are `arith`. A value's location may
    give its name in the source.

    The dialect is a step on the way to text. It is never stored, and may change.
  }];
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kBlockDimAttr = "ascendc.block_dim",
        kCommentAttr = "ascendc.comment";
  }];
}

def AscendC_QueueType : TypeDef<AscendC_Dialect, "Queue"> {
  let mnemonic = "queue";
  let summary = "A TQue with two buffers";
}

class AscendC_MemRef<Pred shape, string summary>
    : Type<And<[MemRefRankOf<[F32, F16, BF16, I8, UI8, I32, UI32, I64], [1]>.predicate, shape]>,
           summary, "::mlir::MemRefType">;
def AscendC_Tile : AscendC_MemRef<HasStaticShapePred, "tile">;
def AscendC_Global : AscendC_MemRef<Neg<HasStaticShapePred>, "global tensor">;

def AscendC_Routine : I32EnumAttr<"Routine", "A vector call, or a helper of a few", [
  I32EnumAttrCase<"Abs", 0>, I32EnumAttrCase<"Exp", 1>, I32EnumAttrCase<"Ln", 2>,
  I32EnumAttrCase<"Sqrt", 3>, I32EnumAttrCase<"Add", 4>, I32EnumAttrCase<"Sub", 5>,
  I32EnumAttrCase<"Mul", 6>, I32EnumAttrCase<"Div", 7>, I32EnumAttrCase<"Max", 8>,
  I32EnumAttrCase<"Min", 9>, I32EnumAttrCase<"Adds", 10>, I32EnumAttrCase<"Muls", 11>,
  I32EnumAttrCase<"Maxs", 12>, I32EnumAttrCase<"Mins", 13>, I32EnumAttrCase<"Relu", 14>,
  I32EnumAttrCase<"Cast", 15>, I32EnumAttrCase<"Compare", 16>, I32EnumAttrCase<"Select", 17>,
  I32EnumAttrCase<"Duplicate", 18>, I32EnumAttrCase<"Gather", 19>,
  I32EnumAttrCase<"CopyTile", 20>, I32EnumAttrCase<"ClearTail", 21>,
  I32EnumAttrCase<"FillOffsets", 22>, I32EnumAttrCase<"Splat", 23>,
  I32EnumAttrCase<"RepeatRow", 24>, I32EnumAttrCase<"SpreadRows", 25>,
  I32EnumAttrCase<"RowSums", 26>, I32EnumAttrCase<"RowMaxima", 27>,
  I32EnumAttrCase<"ColumnSums", 28>, I32EnumAttrCase<"ColumnMaxima", 29>]> {
  let cppNamespace = "::tbe::ascendc";
}

class AscendC_Op<string mnemonic, list<Trait> traits = []> : Op<AscendC_Dialect, mnemonic, traits>;

def AscendC_BlockIdxOp : AscendC_Op<"block_idx", [Pure]> {
  let summary = "Which core this is";
  let results = (outs Index:$index);
  let assemblyFormat = "attr-dict";
}

def AscendC_AllocOp : AscendC_Op<"alloc"> {
  let summary = "A tile, at a byte offset among the intermediates once it has one";
  let arguments = (ins OptionalAttr<I64Attr>:$offset);
  let results = (outs AscendC_Tile:$tile);
  let assemblyFormat = "(`at` $offset^)? attr-dict `:` type($tile)";
}

def AscendC_ComputeOp : AscendC_Op<"compute", [AttrSizedOperandSegments]> {
  let summary = "Writes tiles, on the vector pipe";
  let description = [{
    The routine takes `outs` and then `ins`. `mode` is an argument that goes before
    the last.

    ```mlir
    ascendc.compute Adds outs(%y : memref<64xf32>) ins(%x, %one, %count : memref<64xf32>, f32, index)
    ```
  }];
  let arguments = (ins AscendC_Routine:$routine, Variadic<AscendC_Tile>:$outs,
                       Variadic<AnyTypeOf<[AscendC_Tile, F32, Index]>>:$ins,
                       OptionalAttr<StrAttr>:$mode);
  let assemblyFormat = [{
    $routine ($mode^)? `outs` `` `(` $outs `:` type($outs) `)` `ins` `` `(` $ins `:` type($ins) `)` attr-dict
  }];
  let extraClassDeclaration = [{
    /// Whether it is Ascend C's own, and no helper.
    bool isBasic() { return getRoutine() < Routine::CopyTile; }
    /// Whether its result may take the place of an operand.
    bool worksInPlace() { return getRoutine() < Routine::Cast; }
  }];
}

class AscendC_CopyOp<string mnemonic, dag more, string syntax> : AscendC_Op<mnemonic> {
  let arguments = !con((ins AscendC_Tile:$tile, AscendC_Global:$global, Index:$offset,
                            Index:$rows, Index:$columns, Index:$stride, I64Attr:$pitch,
                            UnitAttr:$whole), more);
  let assemblyFormat = syntax # [{
    `rows` $rows `columns` $columns `stride` $stride `pitch` $pitch (`whole` $whole^)? attr-dict
    `:` type($tile) `,` type($global)
  }];
}

def AscendC_LoadOp : AscendC_CopyOp<"load", (ins), "$tile `from` $global `[` $offset `]`"> {
  let summary = "Copies rows into a tile";
  let description = [{
    They are `stride` elements apart in global memory, and `pitch` in the tile. Unless
    they are `whole` blocks, it may read to the end of each row's last block.
  }];
}

def AscendC_StoreOp : AscendC_CopyOp<"store", (ins Optional<AscendC_Tile>:$tail, UnitAttr:$merges),
    "$tile `to` $global `[` $offset `]` (`tail` $tail^ `:` type($tail))? (`merges` $merges^)?"> {
  let summary = "Copies rows out of a tile, and nothing more";
  let description = [{
    Without DataCopyPad, rows that are not `whole` blocks need a block as `tail`. They
    must be longer than that, unless it `merges` each with the bytes that follow it.
  }];
}

def AscendC_GetValueOp : AscendC_Op<"get_value"> {
  let summary = "Reads an integer from global memory";
  let arguments = (ins AscendC_Global:$global, Index:$offset);
  let results = (outs Index:$value);
  let assemblyFormat = "$global `[` $offset `]` attr-dict `:` type($global)";
}

def AscendC_QueueOp : AscendC_Op<"queue"> {
  let summary = "Two buffers of `bytes`, between a copy and the vector pipe";
  let arguments = (ins I64Attr:$bytes, UnitAttr:$output);
  let results = (outs AscendC_QueueType:$queue);
  let assemblyFormat = "$bytes (`output` $output^)? attr-dict";
}

class AscendC_TakeOp<string mnemonic, string text> : AscendC_Op<mnemonic> {
  let summary = text;
  let arguments = (ins AscendC_QueueType:$queue);
  let results = (outs AscendC_Tile:$tile);
  let assemblyFormat = "$queue attr-dict `:` type($tile)";
}

class AscendC_GiveOp<string mnemonic, string text> : AscendC_Op<mnemonic> {
  let summary = text;
  let arguments = (ins AscendC_QueueType:$queue, AscendC_Tile:$tile);
  let assemblyFormat = "$queue `,` $tile attr-dict `:` type($tile)";
}

def AscendC_AllocTensorOp : AscendC_TakeOp<"alloc_tensor", "Takes a buffer, after its last reader">;
def AscendC_EnQueOp : AscendC_GiveOp<"enque", "Signals that a buffer is written">;
def AscendC_DeQueOp : AscendC_TakeOp<"deque", "Waits for that signal">;
def AscendC_FreeTensorOp : AscendC_GiveOp<"free_tensor", "Gives a buffer back">;

def AscendC_BarrierOp : AscendC_Op<"barrier"> {
  let summary = "Waits for the vector calls so far";
  let assemblyFormat = "attr-dict";
}

#endif // TBE_ASCENDC_OPS_TD
