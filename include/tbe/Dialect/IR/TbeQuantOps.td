// Operators between floats and quantised integers.

#ifndef TBE_DIALECT_IR_TBEQUANTOPS_TD
#define TBE_DIALECT_IR_TBEQUANTOPS_TD

include "tbe/Dialect/IR/TbeOpBase.td"

def Tbe_QuantizedTensor : TensorOf<[I8, UI8, I16, UI16, I32]>;

class Tbe_LinearOp<string mnemonic, Type from, Type to, list<Trait> traits>
    : Tbe_Op<mnemonic, !listconcat(traits, [
          Pure, DeclareOpInterfaceMethods<Tbe_ShapeRuleOpInterface>])> {
  let arguments = (ins from:$input, Tbe_FloatTensor:$scale, Tbe_QuantizedTensor:$zero_point);
  let results = (outs to:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Tbe_QuantizeOp : Tbe_LinearOp<"quantize", Tbe_FloatTensor, Tbe_QuantizedTensor,
    [AllElementTypesMatch<["zero_point", "result"]>]> {
  let summary = "Linear quantisation";
  let description = [{
    `saturate(round(input / scale) + zero_point)`, where the last two broadcast. It
    has no kernel: `--tbe-lower-quantization` removes it.
  }];
}

def Tbe_DequantizeOp : Tbe_LinearOp<"dequantize", Tbe_QuantizedTensor, Tbe_FloatTensor,
    [AllElementTypesMatch<["input", "zero_point"]>]> {
  let summary = "The inverse of linear quantisation";
  let description = [{
    `(input - zero_point) * scale`, where the last two broadcast. It has no kernel:
    `--tbe-lower-quantization` removes it.
  }];
}

def Tbe_AscendQuantOp : Tbe_KernelOp<"ascend_quant",
    (ins Tbe_FloatTensor:$input, F32Attr:$scale, F32Attr:$offset),
    "$input `scale` $scale `offset` $offset", Tbe_Unary, [Tbe_Fuses, Tbe_Ranges]> {
  let summary = "Makes the i8 operand of the cube";
  let description = [{
    `saturate(round(input * scale) + offset)`. It also changes C0 from 16 to 32.
  }];
  let results = (outs TensorOf<[I8]>:$result);
}

def Tbe_AscendDequantOp : Tbe_KernelOp<"ascend_dequant",
    (ins TensorOf<[I32]>:$input, TensorOf<[UI64]>:$scales, I64Attr:$axis),
    "$input `,` $scales `axis` $axis", Tbe_Functional, [Tbe_Fuses]> {
  let summary = "Scales the i32 result of the cube";
  let description = [{
    `scales` is 1 x C x 1 x 1, with the bits of an f32 for each place along `axis`:
    the channels of an image, or the columns of a matrix.
  }];
  let results = (outs Tbe_FloatTensor:$result);
  let moreDeclarations = "bool scalesImage();";
}

#endif // TBE_DIALECT_IR_TBEQUANTOPS_TD
