// What the host does between the segments of a model with control flow, or with dims from data.

#ifndef TBE_DIALECT_IR_TBEPROGRAMOPS_TD
#define TBE_DIALECT_IR_TBEPROGRAMOPS_TD

include "tbe/Dialect/IR/TbeOpBase.td"

// An importer builds these on tensors, and then cuts its graph into segments.
def Tbe_Passed : AnyTypeOf<[Tbe_BufferType, Tbe_Tensor]>;

def Tbe_RunOp : Tbe_Op<"run"> {
  let summary = "Runs a segment";
  let description = [{
    The segment is the function with this `tbe.entry`. Each buffer carries its shape,
    from which the segment takes its symbols. Nothing waits for the device.

    ```mlir
    %y = tbe.run "segment1"(%x) : (!tbe.buffer) -> !tbe.buffer
    ```
  }];
  let arguments = (ins StrAttr:$segment, Variadic<Tbe_Passed>:$inputs);
  let results = (outs Variadic<Tbe_Passed>:$outputs);
  let assemblyFormat = "$segment `` `(` $inputs `)` attr-dict `:` functional-type(operands, results)";
}

def Tbe_ReadDimsOp : Tbe_Op<"read_dims"> {
  let summary = "Waits for integers, and makes them dims";
  let description = [{
    The result has no elements: its shape is 0, and then each of the integers. One
    that is negative, or above `most`, fails the run.
  }];
  let arguments = (ins Tbe_Passed:$input, ConfinedAttr<I64Attr, [IntNonNegative]>:$most);
  let results = (outs Tbe_Passed:$result);
  let assemblyFormat = "$input `most` $most attr-dict `:` type($input) `->` type($result)";
}

def Tbe_AppendOp : Tbe_Op<"append"> {
  let summary = "Adds rows to what a loop collects";
  let description = [{
    It concatenates along the first dim, and mostly copies only `rows`. The other
    dims must be equal, unless `all` has no rows.
  }];
  let arguments = (ins Tbe_Passed:$all, Tbe_Passed:$rows);
  let results = (outs Tbe_Passed:$result);
  let assemblyFormat = "$all `,` $rows attr-dict `:` functional-type(operands, results)";
}

def Tbe_IfOp : Tbe_Op<"if", [SingleBlock, NoRegionArguments]> {
  let summary = "Runs one of two arms";
  let description = [{
    The first runs unless the last dim of `condition` is 0. The results of the arms
    may differ in shape.
  }];
  let arguments = (ins Tbe_Passed:$condition);
  let results = (outs Variadic<Tbe_Passed>:$results);
  let regions = (region SizedRegion<1>:$then_arm, SizedRegion<1>:$else_arm);
  let assemblyFormat = [{
    $condition attr-dict `:` functional-type(operands, results) $then_arm `else` $else_arm
  }];
  let hasRegionVerifier = 1;
}

def Tbe_LoopOp : Tbe_Op<"loop", [SingleBlock]> {
  let summary = "Repeats its body";
  let description = [{
    It takes at most as many steps as the last dim of `count` says, and goes on
    while that of the condition is not 0. The body takes a buffer whose last dim is
    the number of its step, and the carried values. It gives the next condition, and
    their next values, whose shapes may change. More steps than `limit` fail the run.
  }];
  let arguments = (ins Tbe_Passed:$count, Tbe_Passed:$condition, Variadic<Tbe_Passed>:$inits,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$limit);
  let results = (outs Variadic<Tbe_Passed>:$results);
  let regions = (region SizedRegion<1>:$step);
  let assemblyFormat = [{
    $count `while` $condition `carry` `(` $inits `)` `limit` $limit attr-dict `:`
    functional-type(operands, results) $step
  }];
  let hasRegionVerifier = 1;
}

def Tbe_NextOp : Tbe_Op<"next", [Terminator, ParentOneOf<["IfOp", "LoopOp"]>]> {
  let summary = "Ends an arm, or a step of a loop";
  let description = [{
    It copies nothing.
  }];
  let arguments = (ins Variadic<Tbe_Passed>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Tbe_GiveOp : Tbe_Op<"give"> {
  let summary = "Names the outputs of a program";
  let description = [{
    There is one value for each `tbe.output`. A function that has this op before
    its `return` is a [program](../control-flow.md).
  }];
  let arguments = (ins Variadic<Tbe_BufferType>:$values);
  let assemblyFormat = "$values attr-dict";
}

#endif // TBE_DIALECT_IR_TBEPROGRAMOPS_TD
