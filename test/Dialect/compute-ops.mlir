// RUN: tbe-opt %s | tbe-opt | FileCheck %s
// RUN: tbe-opt %s --mlir-print-op-generic | tbe-opt | FileCheck %s
// RUN: tbe-opt %s --emit-bytecode | tbe-opt | FileCheck %s

// CHECK-LABEL: @conv_omits_its_defaults
// CHECK-NEXT: tbe.conv %arg0, %arg1 : (tensor<1x4x8x8xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x6x6xf32>
func.func @conv_omits_its_defaults(%x: tensor<1x4x8x8xf32>, %w: tensor<6x4x3x3xf32>) {
  %0 = tbe.conv %x, %w strides [1, 1] pads [0, 0, 0, 0] groups 1
      : (tensor<1x4x8x8xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x6x6xf32>
  return
}

// Uneven values, so that the result's shape tells which pad belongs to which axis.
// CHECK-LABEL: @conv_with_every_option
// CHECK-NEXT: tbe.conv %arg0, %arg1, %arg2 strides [2, 1] pads [1, 0, 2, 0] dilations [1, 2] groups 2
func.func @conv_with_every_option(
    %x: tensor<?x4x8x8xf16>, %w: tensor<6x2x3x3xf16>, %b: tensor<6xf16>) {
  %0 = tbe.conv %x, %w, %b groups 2 dilations [1, 2] pads [1, 0, 2, 0] strides [2, 1]
      : (tensor<?x4x8x8xf16>, tensor<6x2x3x3xf16>, tensor<6xf16>) -> tensor<?x6x5x4xf16>
  return
}

// CHECK-LABEL: @matmul_transposes_and_broadcasts
// CHECK-NEXT: tbe.matmul %arg0, %arg1, %arg2 transpose_lhs transpose_rhs : {{.*}} -> tensor<7x2x5xf32>
func.func @matmul_transposes_and_broadcasts(
    %a: tensor<7x3x2xf32>, %b: tensor<5x3xf32>, %c: tensor<5xf32>) {
  %0 = tbe.matmul %a, %b, %c transpose_rhs transpose_lhs
      : (tensor<7x3x2xf32>, tensor<5x3xf32>, tensor<5xf32>) -> tensor<7x2x5xf32>
  return
}

// CHECK-LABEL: @batch_norm
// CHECK-NEXT: tbe.batch_norm %arg0, %arg1, %arg1, %arg1, %arg1 epsilon 1.000000e-03
func.func @batch_norm(%x: tensor<2x4xf32>, %p: tensor<4xf32>) {
  %0 = tbe.batch_norm %x, %p, %p, %p, %p epsilon 0.001
      : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
      -> tensor<2x4xf32>
  return
}

// CHECK-LABEL: @elementwise_prints_equal_types_once
// CHECK-NEXT: tbe.elementwise <LeakyRelu> %arg0 params [5.000000e-01] : tensor<8x1xf32>{{$}}
// CHECK-NEXT: tbe.elementwise <Add> %arg0, %arg1 : (tensor<8x1xf32>, tensor<4xf32>) -> tensor<8x4xf32>
func.func @elementwise_prints_equal_types_once(%x: tensor<8x1xf32>, %b: tensor<4xf32>) {
  %0 = tbe.elementwise <LeakyRelu> %x params [0.5] : (tensor<8x1xf32>) -> tensor<8x1xf32>
  %1 = tbe.elementwise <Add> %x, %b : (tensor<8x1xf32>, tensor<4xf32>) -> tensor<8x4xf32>
  return
}

// CHECK-LABEL: @cast_before_shapes_are_inferred
// CHECK-NEXT: tbe.cast %arg0 : tensor<8xf32> -> tensor<*xi32>
func.func @cast_before_shapes_are_inferred(%x: tensor<8xf32>) {
  %0 = tbe.cast %x : tensor<8xf32> -> tensor<*xi32>
  return
}

// CHECK-LABEL: @pool
// CHECK-NEXT: tbe.pool <Max> %arg0 window [2, 3] : tensor<1x4x8x8xf32> -> tensor<1x4x7x6xf32>
// CHECK-NEXT: tbe.pool <Average> %arg0 window [3, 3] strides [2, 2] pads [1, 1, 1, 1] count_pads :
func.func @pool(%x: tensor<1x4x8x8xf32>) {
  %0 = tbe.pool <Max> %x window [2, 3] : tensor<1x4x8x8xf32> -> tensor<1x4x7x6xf32>
  %1 = tbe.pool <Average> %x window [3, 3] count_pads strides [2, 2] pads [1, 1, 1, 1]
      : tensor<1x4x8x8xf32> -> tensor<1x4x4x4xf32>
  return
}

// CHECK-LABEL: @resize
// CHECK-NEXT: tbe.resize <Nearest> %arg0 to [16, 4] :
// CHECK-NEXT: tbe.resize <Bilinear> %arg0 to [3, 3] grid <half_pixel> :
func.func @resize(%x: tensor<1x4x8x8xf32>) {
  %0 = tbe.resize <Nearest> %x to [16, 4] : tensor<1x4x8x8xf32> -> tensor<1x4x16x4xf32>
  %1 = tbe.resize <Bilinear> %x to [3, 3] grid <half_pixel>
      : tensor<1x4x8x8xf32> -> tensor<1x4x3x3xf32>
  return
}

// CHECK-LABEL: @reduce_keeps_its_dims
// CHECK-NEXT: tbe.reduce <Mean> %arg0 axes [0, 2] : tensor<?x4x8xf32> -> tensor<1x4x1xf32>
func.func @reduce_keeps_its_dims(%x: tensor<?x4x8xf32>) {
  %0 = tbe.reduce <Mean> %x axes [0, 2] : tensor<?x4x8xf32> -> tensor<1x4x1xf32>
  return
}

// CHECK-LABEL: @softmax
// CHECK-NEXT: tbe.softmax %arg0 axis 1 : tensor<8x4xf32> -> tensor<8x4xf32>
func.func @softmax(%x: tensor<8x4xf32>) {
  %0 = tbe.softmax %x axis 1 : tensor<8x4xf32> -> tensor<8x4xf32>
  return
}
