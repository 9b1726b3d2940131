// Each function has a case that is rewritten, and then one that must stay.
// RUN: tbe-opt %s --canonicalize --mlir-print-local-scope | FileCheck %s

!x = tensor<1x2x4x4xf32>
!wide = tensor<1x2x6x6xf32>
!blocked = tensor<1x2x4x4xf32, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>

// CHECK-LABEL: @operands_get_the_rank_of_the_result
// CHECK: tbe.reshape %arg1 : tensor<2x1x1xf32> -> tensor<1x2x1x1xf32>
// CHECK: <Mul> %{{.*}}, %arg2 : (tensor<1x2x4x4xf32>, tensor<1xf32>)
func.func @operands_get_the_rank_of_the_result(%x: !x, %a: tensor<2x1x1xf32>, %b: tensor<1xf32>) -> !x {
  %0 = tbe.elementwise <Mul> %x, %a : (!x, tensor<2x1x1xf32>) -> !x
  %1 = tbe.elementwise <Mul> %0, %b : (!x, tensor<1xf32>) -> !x
  return %1 : !x
}

// CHECK-LABEL: @relu_is_recognised
// CHECK: <Relu6>
// CHECK: <Relu>
// CHECK: <Clip>
// CHECK: <Maximum>
func.func @relu_is_recognised(%x: !x) -> !x {
  %zero = tbe.constant dense<0.0> : tensor<f32>
  %six = tbe.constant dense<6.0> : tensor<f32>
  %0 = tbe.elementwise <Clip> %x, %zero, %six : (!x, tensor<f32>, tensor<f32>) -> !x
  %1 = tbe.elementwise <Maximum> %0, %zero : (!x, tensor<f32>) -> !x
  %2 = tbe.elementwise <Clip> %1, %six, %six : (!x, tensor<f32>, tensor<f32>) -> !x
  %3 = tbe.elementwise <Maximum> %2, %six : (!x, tensor<f32>) -> !x
  return %3 : !x
}

// CHECK-LABEL: @a_scalar_is_added_on_the_right
// CHECK: <Add> %arg0, %arg1
// CHECK: <Sub> %arg1, %
func.func @a_scalar_is_added_on_the_right(%x: !x, %s: tensor<f32>) -> !x {
  %0 = tbe.elementwise <Add> %s, %x : (tensor<f32>, !x) -> !x
  %1 = tbe.elementwise <Sub> %s, %0 : (tensor<f32>, !x) -> !x
  return %1 : !x
}

// CHECK-LABEL: @zero_padding_joins_a_convolution
// CHECK: tbe.conv %arg0, %arg1 pads [1, 1, 1, 1]
// CHECK: %[[ONES:.*]] = tbe.pad
// CHECK: tbe.conv %[[ONES]], %arg1 :
func.func @zero_padding_joins_a_convolution(%x: !x, %w: tensor<2x2x3x3xf32>) -> !x {
  %0 = tbe.pad <Constant> %x low [0, 0, 1, 1] high [0, 0, 1, 1] : !x -> !wide
  %1 = tbe.conv %0, %w : (!wide, tensor<2x2x3x3xf32>) -> !x
  %2 = tbe.pad <Constant> %1 low [0, 0, 1, 1] high [0, 0, 1, 1] value 1.0 : !x -> !wide
  %3 = tbe.conv %2, %w : (!wide, tensor<2x2x3x3xf32>) -> !x
  return %3 : !x
}

// CHECK-LABEL: @zero_padding_joins_an_average
// CHECK: tbe.pool <Average> %arg0 window [3, 3] pads [1, 1, 1, 1] count_pads
// CHECK: tbe.pad
// CHECK: tbe.pool <Max> %{{.*}} window [3, 3] :
func.func @zero_padding_joins_an_average(%x: !x) -> !x {
  %0 = tbe.pad <Constant> %x low [0, 0, 1, 1] high [0, 0, 1, 1] : !x -> !wide
  %1 = tbe.pool <Average> %0 window [3, 3] : !wide -> !x
  %2 = tbe.pad <Constant> %1 low [0, 0, 1, 1] high [0, 0, 1, 1] : !x -> !wide
  %3 = tbe.pool <Max> %2 window [3, 3] : !wide -> !x
  return %3 : !x
}

// CHECK-LABEL: @a_pool_of_the_whole_image_is_a_reduction
// CHECK: tbe.reduce <Mean> %arg0 axes [2, 3]
// CHECK: tbe.pool
func.func @a_pool_of_the_whole_image_is_a_reduction(%x: !x) -> (tensor<1x2x1x1xf32>, tensor<1x2x1x1xf32>) {
  %0 = tbe.pool <Average> %x window [4, 4] : !x -> tensor<1x2x1x1xf32>
  %1 = tbe.pool <Average> %x window [3, 3] strides [2, 2] : !x -> tensor<1x2x1x1xf32>
  return %0, %1 : tensor<1x2x1x1xf32>, tensor<1x2x1x1xf32>
}

// CHECK-LABEL: @reshapes_merge
// CHECK: tbe.reshape %arg0 : tensor<1x2x4x4xf32> -> tensor<8x4xf32>
// CHECK: tbe.reshape %arg0 : tensor<1x2x4x4xf32> -> tensor<32xf32, #tbe.layout<ND>>
// CHECK-NEXT: tbe.reshape
func.func @reshapes_merge(%x: !x) -> (tensor<8x4xf32>, tensor<8x4xf32>) {
  %0 = tbe.reshape %x : !x -> tensor<32xf32>
  %1 = tbe.reshape %0 : tensor<32xf32> -> tensor<8x4xf32>
  %2 = tbe.reshape %x : !x -> tensor<32xf32, #tbe.layout<ND>>
  %3 = tbe.reshape %2 : tensor<32xf32, #tbe.layout<ND>> -> tensor<8x4xf32>
  return %1, %3 : tensor<8x4xf32>, tensor<8x4xf32>
}

// CHECK-LABEL: @transposes_cancel_or_become_reshapes
// CHECK-NEXT: tbe.reshape %arg0 : tensor<1x2x4x4xf32> -> tensor<2x1x4x4xf32>
// CHECK-NEXT: tbe.transpose %arg0 [0, 1, 3, 2]
// CHECK-NEXT: return %arg0,
func.func @transposes_cancel_or_become_reshapes(%x: !x) -> (!x, tensor<2x1x4x4xf32>, !x) {
  %0 = tbe.transpose %x [0, 2, 3, 1] : !x -> tensor<1x4x4x2xf32>
  %1 = tbe.transpose %0 [0, 3, 1, 2] : tensor<1x4x4x2xf32> -> !x
  %2 = tbe.transpose %x [1, 0, 2, 3] : !x -> tensor<2x1x4x4xf32>
  %3 = tbe.transpose %x [0, 1, 3, 2] : !x -> !x
  return %1, %2, %3 : !x, tensor<2x1x4x4xf32>, !x
}

// Unpacking and packing again clears the padding, so it stays.
// CHECK-LABEL: @packing_and_unpacking_cancel
// CHECK-NEXT: tbe.trans_data %arg1
// CHECK-NEXT: tbe.trans_data
// CHECK-NEXT: return %arg0,
func.func @packing_and_unpacking_cancel(%x: !x, %y: !blocked) -> (!x, !blocked) {
  %0 = tbe.trans_data %x : !x -> !blocked
  %1 = tbe.trans_data %0 : !blocked -> !x
  %2 = tbe.trans_data %y : !blocked -> !x
  %3 = tbe.trans_data %2 : !x -> !blocked
  return %1, %3 : !x, !blocked
}

// CHECK-LABEL: @operators_that_do_nothing_go
// CHECK-NEXT: tbe.slice %arg0 [3] [4] [-1]
// CHECK-NEXT: tbe.cast
// CHECK-NEXT: tbe.cast
// CHECK-NEXT: tbe.concat
// CHECK-NEXT: tbe.pad
// CHECK-NEXT: return
func.func @operators_that_do_nothing_go(%x: tensor<4xf32>) -> tensor<9xf32> {
  %0 = tbe.cast %x : tensor<4xf32> -> tensor<4xf32>
  %1 = tbe.concat %0 axis 0 : (tensor<4xf32>) -> tensor<4xf32>
  %2 = tbe.pad <Constant> %1 low [0] high [0] : tensor<4xf32> -> tensor<4xf32>
  %3 = tbe.slice %2 [0] [4] [1] : tensor<4xf32> -> tensor<4xf32>
  %4 = tbe.slice %3 [3] [4] [-1] : tensor<4xf32> -> tensor<4xf32>
  %5 = tbe.cast %4 : tensor<4xf32> -> tensor<4xf16>
  %6 = tbe.cast %5 : tensor<4xf16> -> tensor<4xf32>
  %7 = tbe.concat %6, %6 axis 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  %8 = tbe.pad <Constant> %7 low [0] high [1] : tensor<8xf32> -> tensor<9xf32>
  return %8 : tensor<9xf32>
}

// CHECK-LABEL: @a_kernel_broadcasts_by_itself
// CHECK-NOT: tbe.expand
// CHECK: tbe.elementwise <Add>
func.func @a_kernel_broadcasts_by_itself(%x: tensor<4x8xf32>, %y: tensor<1x8xf32>) -> tensor<4x8xf32> {
  %0 = tbe.expand %y : tensor<1x8xf32> -> tensor<4x8xf32>
  %1 = tbe.elementwise <Add> %x, %0 : tensor<4x8xf32>
  return %1 : tensor<4x8xf32>
}

// CHECK-LABEL: @an_expand_that_gives_the_shape_stays
// CHECK: tbe.expand
func.func @an_expand_that_gives_the_shape_stays(%y: tensor<1x8xf32>) -> tensor<4x8xf32> {
  %0 = tbe.expand %y : tensor<1x8xf32> -> tensor<4x8xf32>
  %1 = tbe.elementwise <Add> %y, %0 : (tensor<1x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return %1 : tensor<4x8xf32>
}
