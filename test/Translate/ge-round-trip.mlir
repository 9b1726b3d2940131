// An export imports back to the same IR, and holds only GE's operators.
// RUN: tbe-translate --export-ge %s -o %t.txt
// RUN: tbe-translate --import-ge %t.txt | tbe-opt > %t.back
// RUN: tbe-opt %s | diff - %t.back
// RUN: FileCheck %s --implicit-check-not=FusedInferAttentionScore < %t.txt

// A note that does not fit is an error.
// RUN: sed 's/"tbe.rotary"/"func.return"/' %t.txt | not tbe-translate --import-ge 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DAMAGED
// DAMAGED: the attribute _tbe_op does not fit this graph

// CHECK-DAG: type: "Conv2DTranspose"
// CHECK-DAG: type: "LayerNorm"
// CHECK-DAG: type: "TopKV2"
// CHECK-DAG: type: "ScatterElements"
// CHECK-DAG: type: "AscendDequant"
// CHECK-DAG: s: "tbe.attention"

!image = tensor<1x4x8x8xf32>
!matrix = tensor<2x8xf32>
!column = tensor<2x1xf32>
!indices = tensor<2x3xi32>
!heads = tensor<1x2x4x8xf32>

func.func @every_op(
    %x: !image {tbe.name = "x"}, %m: !matrix {tbe.name = "m"}, %h: !heads {tbe.name = "h"},
    %g: tensor<8xf32> {tbe.name = "g"}, %p: tensor<4xf32> {tbe.name = "p"},
    %w: tensor<4x2x3x3xf32> {tbe.name = "w"}, %s: tensor<f32> {tbe.name = "s"},
    %z: tensor<i8> {tbe.name = "z"}, %sums: tensor<1x4x8x8xi32> {tbe.name = "sums"},
    %scales: tensor<1x4x1x1xui64> {tbe.name = "scales"}, %at: tensor<1xi64> {tbe.name = "at"},
    %mask: tensor<1x1x4x4xi1> {tbe.name = "mask"}, %bytes: tensor<2x4xui8> {tbe.name = "bytes"})
    -> (!image {tbe.name = "y"}, !matrix {tbe.name = "n"}, !heads {tbe.name = "a"},
        tensor<2x2xf32> {tbe.name = "d"}, tensor<2xi64> {tbe.name = "dims"}) {
  %conv = tbe.conv %x, %w, %p strides [2, 1] pads [1, 0, 2, 0] dilations [1, 2] groups 2
      : (!image, tensor<4x2x3x3xf32>, tensor<4xf32>) -> tensor<1x4x5x4xf32>
  %up = tbe.conv_transpose %x, %w, %p strides [2, 3] pads [1, 0, 0, 2] dilations [1, 2] groups 2
      : (!image, tensor<4x2x3x3xf32>, tensor<4xf32>) -> tensor<1x4x16x24xf32>
  %pool = tbe.pool <Average> %x window [3, 3] strides [2, 2] pads [1, 1, 1, 1] count_pads
      : !image -> tensor<1x4x4x4xf32>
  %resize = tbe.resize <Bilinear> %x to [3, 3] grid <half_pixel> : !image -> tensor<1x4x3x3xf32>
  %lrn = tbe.lrn %x radius 2 bias 1.0 alpha 0.25 beta 0.75 : !image -> !image
  %y = tbe.batch_norm %lrn, %p, %p, %p, %p epsilon 0.001
      : (!image, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> !image
  %tiles = tbe.trans_data %x : !image -> tensor<1x4x8x8xf32, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>

  %product = tbe.matmul %m, %m transpose_rhs : (!matrix, !matrix) -> tensor<2x2xf32>
  %leaky = tbe.elementwise <LeakyRelu> %m params [0.5] : !matrix
  %half = tbe.cast %m : !matrix -> tensor<2x8xf16>
  %sum = tbe.reduce <Sum> %m axes [1] : !matrix -> !column
  %softmax = tbe.softmax %m axis 1 log : !matrix -> !matrix
  %layer:3 = tbe.norm <Layer> %m, %g, %g epsilon 1.0e-5
      : (!matrix, tensor<8xf32>, tensor<8xf32>) -> (!matrix, !column, !column)
  %rms:2 = tbe.norm <Rms> %layer#0, %g epsilon 1.0e-3 : (!matrix, tensor<8xf32>) -> (!matrix, !column)
  %least = tbe.arg_extreme %m axis 1 smallest : !matrix -> tensor<2xi64>
  %v, %i = tbe.top_k %m [3] axis 1 smallest : (!matrix) -> (tensor<2x3xf32>, !indices)
  %running = tbe.cumsum %m axis 0 exclusive reverse : !matrix -> !matrix
  %slices = tbe.gather %m, %i axis 1 : (!matrix, !indices) -> tensor<2x2x3xf32>
  %picked = tbe.gather_elements %m, %i axis 1 : (!matrix, !indices) -> tensor<2x3xf32>
  %added = tbe.scatter <add> %m, %i, %v axis 1 : (!matrix, !indices, tensor<2x3xf32>) -> !matrix
  %other = tbe.generic "Celu"(%m) attrs {alpha = 2.0 : f32} : (!matrix) -> !matrix

  %flat = tbe.reshape %m : !matrix -> tensor<16xf32>
  %turned = tbe.transpose %m [1, 0] : !matrix -> tensor<8x2xf32>
  %both = tbe.concat %m, %m axis 1 : (!matrix, !matrix) -> tensor<2x16xf32>
  %part = tbe.slice %m [1, 1] [2, 4] [-1, 2] : !matrix -> tensor<2x4xf32>
  %padded = tbe.pad <Constant> %g low [1] high [2] value 1.5 : tensor<8xf32> -> tensor<11xf32>
  %rows = tbe.expand %g : tensor<8xf32> -> !matrix
  %range = tbe.range [4] step 2 : tensor<3xi64>
  %dims = tbe.shape [2, 8] : tensor<2xi64>

  %levels = tbe.quantize %m, %s, %z : (!matrix, tensor<f32>, tensor<i8>) -> tensor<2x8xi8>
  %floats = tbe.dequantize %levels, %s, %z : (tensor<2x8xi8>, tensor<f32>, tensor<i8>) -> !matrix
  %int8 = tbe.ascend_quant %floats scale 0.5 offset -3.0 : !matrix -> tensor<2x8xi8>
  %scaled = tbe.ascend_dequant %sums, %scales axis 1
      : (tensor<1x4x8x8xi32>, tensor<1x4x1x1xui64>) -> tensor<1x4x8x8xf16>

  %rotated = tbe.rotary %h, %h, %h interleaved : (!heads, !heads, !heads) -> !heads
  %cache = tbe.update %h, %rotated at %at axis 2 : (!heads, !heads, tensor<1xi64>) -> !heads
  %a = tbe.attention %rotated, %cache, %h hidden %mask scale 0.25 heads_first zero_rows
      : (!heads, !heads, !heads, tensor<1x1x4x4xi1>) -> !heads
  %gated = tbe.swiglu %both : (tensor<2x16xf32>) -> !matrix
  %n, %total, %root = tbe.add_norm %gated, %m, %g epsilon 1.0e-6
      : (!matrix, !matrix, tensor<8xf32>) -> (!matrix, !matrix, !column)
  %d = tbe.dequant_matmul %total, %bytes, %root bits 4 group 8
      : (!matrix, tensor<2x4xui8>, !column) -> tensor<2x2xf32>
  return %y, %n, %a, %d, %dims : !image, !matrix, !heads, tensor<2x2xf32>, tensor<2xi64>
}
