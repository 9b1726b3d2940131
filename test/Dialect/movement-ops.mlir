// RUN: tbe-opt %s | tbe-opt | FileCheck %s
// RUN: tbe-opt %s --mlir-print-op-generic | tbe-opt | FileCheck %s
// RUN: tbe-opt %s --emit-bytecode | tbe-opt | FileCheck %s

#blocked = #tbe.layout<NCHW as NC1HWC0, c0 = 16>

// CHECK-LABEL: @trans_data_goes_both_ways
// CHECK-NEXT: tbe.trans_data %arg0 : tensor<1x3x8x8xf16> -> tensor<1x3x8x8xf16, #nc1hwc0>
// CHECK-NEXT: tbe.trans_data %0 : tensor<1x3x8x8xf16, #nc1hwc0> -> tensor<1x3x8x8xf16>
func.func @trans_data_goes_both_ways(%x: tensor<1x3x8x8xf16>) {
  %0 = tbe.trans_data %x : tensor<1x3x8x8xf16> -> tensor<1x3x8x8xf16, #blocked>
  %1 = tbe.trans_data %0 : tensor<1x3x8x8xf16, #blocked> -> tensor<1x3x8x8xf16>
  return
}

// CHECK-LABEL: @reshape_may_leave_a_dim_open
// CHECK-NEXT: tbe.reshape %arg0 : tensor<4x6xf32> -> tensor<3x?xf32>
func.func @reshape_may_leave_a_dim_open(%x: tensor<4x6xf32>) {
  %0 = tbe.reshape %x : tensor<4x6xf32> -> tensor<3x?xf32>
  return
}

// CHECK-LABEL: @transpose
// CHECK-NEXT: tbe.transpose %arg0 [1, 2, 0] : tensor<2x3x4xf32> -> tensor<3x4x2xf32>
func.func @transpose(%x: tensor<2x3x4xf32>) {
  %0 = tbe.transpose %x [1, 2, 0] : tensor<2x3x4xf32> -> tensor<3x4x2xf32>
  return
}

// CHECK-LABEL: @concat_accepts_an_unknown_dim
// CHECK-NEXT: tbe.concat %arg0, %arg1 axis 1 : (tensor<?x3xf32>, tensor<2x4xf32>) -> tensor<2x7xf32>
func.func @concat_accepts_an_unknown_dim(%a: tensor<?x3xf32>, %b: tensor<2x4xf32>) {
  %0 = tbe.concat %a, %b axis 1 : (tensor<?x3xf32>, tensor<2x4xf32>) -> tensor<2x7xf32>
  return
}

// CHECK-LABEL: @slice_reaches_both_ends
// CHECK-NEXT: tbe.slice %arg0 [3, 1] [4, 4] [-1, 2] : tensor<4x8xf32> -> tensor<4x4xf32>
func.func @slice_reaches_both_ends(%x: tensor<4x8xf32>) {
  %0 = tbe.slice %x [3, 1] [4, 4] [-1, 2] : tensor<4x8xf32> -> tensor<4x4xf32>
  return
}

// CHECK-LABEL: @pad
// CHECK-NEXT: tbe.pad <Constant> %arg0 low [1] high [2] value 1.500000e+00 :
// CHECK-NEXT: tbe.pad <Reflect> %arg0 low [3] high [0] :
func.func @pad(%x: tensor<4xf32>) {
  %0 = tbe.pad <Constant> %x low [1] high [2] value 1.5 : tensor<4xf32> -> tensor<7xf32>
  %1 = tbe.pad <Reflect> %x low [3] high [0] : tensor<4xf32> -> tensor<7xf32>
  return
}

// CHECK-LABEL: @gather_inserts_the_dims_of_its_indices
// CHECK-NEXT: tbe.gather %arg0, %arg1 axis 1 : {{.*}} -> tensor<4x2x3x5xf32>
func.func @gather_inserts_the_dims_of_its_indices(%x: tensor<4x6x5xf32>, %i: tensor<2x3xi64>) {
  %0 = tbe.gather %x, %i axis 1 : (tensor<4x6x5xf32>, tensor<2x3xi64>) -> tensor<4x2x3x5xf32>
  return
}
