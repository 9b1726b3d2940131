// What the host does between launches when dims are known only at run time.

#ifndef TBE_DIALECT_IR_TBEHOSTOPS_TD
#define TBE_DIALECT_IR_TBEHOSTOPS_TD

include "tbe/Dialect/IR/TbeOpBase.td"

def Tbe_DimOp : Tbe_Op<"dim", [Pure]> {
  let summary = "The size of a `?` of an input";
  let description = [{
    The axis is one of the origin shape in the buffer's `tbe.input`. The `arith`
    dialect computes all other dims from these.
  }];
  let arguments = (ins Tbe_BufferType:$input, ConfinedAttr<I64Attr, [IntNonNegative]>:$axis);
  let results = (outs Index:$size);
  let assemblyFormat = "$input `[` $axis `]` attr-dict";
}

def Tbe_SetDimsOp : Tbe_Op<"set_dims"> {
  let summary = "Gives the size of each `?` of an output";
  let description = [{
    The runtime learns them before the first launch, so that it can allocate the
    buffer.
  }];
  let arguments = (ins Tbe_BufferType:$output, Variadic<Index>:$dims);
  let assemblyFormat = "$output `[` $dims `]` attr-dict";
}

def Tbe_RequireOp : Tbe_Op<"require"> {
  let summary = "Refuses inputs whose dims do not fit the model";
  let description = [{
    `left` must equal `right` or, with `or_less`, be at most that. All are checked
    before the first launch. In the message, each `?` stands for one of `dims`.

    ```mlir
    tbe.require %n, %m "cannot add ?x4 and ?x4" [%n, %m]
    ```
  }];
  let arguments = (ins Index:$left, Index:$right, UnitAttr:$or_less, StrAttr:$message,
                       Variadic<Index>:$dims);
  let assemblyFormat = "$left `,` $right (`or_less` $or_less^)? $message `[` $dims `]` attr-dict";
  let hasVerifier = 1;
}

def Tbe_HostIntsOp : Tbe_Op<"host_ints", [Pure]> {
  let summary = "A buffer of int64 in host memory";
  let description = [{
    A launch takes it as a constant operand whose value is known only at run time,
    such as the end of a slice.
  }];
  let arguments = (ins Variadic<Index>:$values);
  let results = (outs Tbe_BufferType:$buffer);
  let assemblyFormat = "`[` $values `]` attr-dict";
}

#endif // TBE_DIALECT_IR_TBEHOSTOPS_TD
