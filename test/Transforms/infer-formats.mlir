// RUN: tbe-opt %s --split-input-file --verify-diagnostics --mlir-print-local-scope \
// RUN:   --tbe-infer-formats="soc-version=Ascend310P3 precision-mode=force_fp16" | FileCheck %s

!x = tensor<1x3x8x8xf32>

// CHECK: tbe.target = #tbe.target<"Ascend310P3">
// CHECK-LABEL: @a_convolution_is_blocked_and_its_filter_packed_at_compile_time
// CHECK: tbe.deferred -> tensor<3x3x1x1xf16, #tbe.layout<NCHW as FRACTAL_Z, c0 = 16>>
// CHECK: tbe.cast %arg0 on <ai_core "Cast">
// CHECK-NEXT: tbe.trans_data {{.*}} -> tensor<1x3x8x8xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>
// CHECK-NEXT: tbe.conv {{.*}} on <ai_core "Conv2D">
// CHECK-NEXT: tbe.trans_data
// CHECK-NEXT: tbe.cast {{.*}} -> tensor<1x3x8x8xf32>
func.func @a_convolution_is_blocked_and_its_filter_packed_at_compile_time(%x: !x) -> !x {
  %w = tbe.constant dense<1.0> : tensor<3x3x1x1xf32>
  %0 = tbe.conv %x, %w : (!x, tensor<3x3x1x1xf32>) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x3x8x8xf16>
!w = tensor<3x3x1x1xf16>

// CHECK-LABEL: @one_conversion_serves_all_readers
// CHECK: %[[X:.*]] = tbe.trans_data %arg0
// CHECK-NEXT: tbe.pool <Max> %[[X]]
// CHECK: tbe.pool <Average> %[[X]]
func.func @one_conversion_serves_all_readers(%x: !x) -> (!x, !x) {
  %0 = tbe.pool <Max> %x window [1, 1] : !x -> !x
  %1 = tbe.pool <Average> %x window [1, 1] : !x -> !x
  return %0, %1 : !x, !x
}

// CHECK-LABEL: @finite_padding_may_reach_a_convolution
// CHECK: tbe.conv
// CHECK-NEXT: <Sigmoid> {{.*}}NC1HWC0
// CHECK-NEXT: tbe.conv
func.func @finite_padding_may_reach_a_convolution(%x: !x) -> !x {
  %w = tbe.constant dense<1.0> : !w
  %0 = tbe.conv %x, %w : (!x, !w) -> !x
  %1 = tbe.elementwise <Sigmoid> %0 : !x
  %2 = tbe.conv %1, %w : (!x, !w) -> !x
  return %2 : !x
}

// CHECK-LABEL: @infinite_padding_may_not
// CHECK: tbe.conv
// CHECK-NEXT: tbe.trans_data
// CHECK-NEXT: <Log>
// CHECK-NEXT: tbe.trans_data
// CHECK-NEXT: tbe.conv
func.func @infinite_padding_may_not(%x: !x) -> !x {
  %w = tbe.constant dense<1.0> : !w
  %0 = tbe.conv %x, %w : (!x, !w) -> !x
  %1 = tbe.elementwise <Log> %0 : !x
  %2 = tbe.conv %1, %w : (!x, !w) -> !x
  return %2 : !x
}

// CHECK-LABEL: @nothing_is_blocked_without_a_reason
// CHECK-NOT: tbe.layout
// CHECK: return
func.func @nothing_is_blocked_without_a_reason(%x: !x) -> !x {
  %0 = tbe.elementwise <Relu> %x : !x
  %1 = tbe.softmax %0 axis 1 : !x -> !x
  return %1 : !x
}

// -----

!x = tensor<1x32x4x4xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>

// CHECK-LABEL: @a_reshape_keeps_the_layout_only_with_whole_channels
// CHECK-NEXT: tbe.trans_data %arg0
// CHECK-NEXT: tbe.reshape %arg0 on <view> {{.*}} -> tensor<1x32x16x1xf16, #tbe.layout<NCHW as NC1HWC0
// CHECK-NEXT: tbe.reshape {{.*}} : tensor<1x32x4x4xf16> -> tensor<1x16x8x4xf16>
func.func @a_reshape_keeps_the_layout_only_with_whole_channels(%x: !x)
    -> (tensor<1x32x16x1xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>, tensor<1x16x8x4xf16>) {
  %0 = tbe.reshape %x : !x -> tensor<1x32x16x1xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>
  %1 = tbe.reshape %x : !x -> tensor<1x16x8x4xf16>
  return %0, %1 : tensor<1x32x16x1xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>, tensor<1x16x8x4xf16>
}

// CHECK-LABEL: @a_slice_stays_blocked_only_on_tile_borders
// CHECK: tbe.slice %arg0 [0, 16, 0, 0] {{.*}} on <ai_core "StridedSliceD">
// CHECK: tbe.slice %{{.*}} [0, 8, 0, 0] {{.*}} on <ai_core "StridedSlice">
func.func @a_slice_stays_blocked_only_on_tile_borders(%x: !x) -> (tensor<1x16x4x4xf16>, tensor<1x16x4x4xf16>) {
  %0 = tbe.slice %x [0, 16, 0, 0] [1, 16, 4, 4] [1, 1, 1, 1] : !x -> tensor<1x16x4x4xf16>
  %1 = tbe.pool <Max> %0 window [1, 1] : tensor<1x16x4x4xf16> -> tensor<1x16x4x4xf16>
  %2 = tbe.slice %x [0, 8, 0, 0] [1, 16, 4, 4] [1, 1, 1, 1] : !x -> tensor<1x16x4x4xf16>
  %3 = tbe.pool <Max> %2 window [1, 1] : tensor<1x16x4x4xf16> -> tensor<1x16x4x4xf16>
  return %1, %3 : tensor<1x16x4x4xf16>, tensor<1x16x4x4xf16>
}

// -----

// CHECK-LABEL: @the_ai_cpu_is_the_last_resort
// CHECK: on <ai_cpu "Exp">
func.func @the_ai_cpu_is_the_last_resort(%x: tensor<4xf64>) -> tensor<4xf64> {
  // expected-remark @+1 {{Ascend310P3 has no AI Core kernel of Exp for double, so it runs on the AI CPU}}
  %0 = tbe.elementwise <Exp> %x : tensor<4xf64>
  return %0 : tensor<4xf64>
}

// -----

// CHECK-LABEL: @only_finite_constants_saturate
// CHECK: dense<[-6.550400e+04, 0xFC00, 6.550400e+04, 1.000000e+00]> : tensor<4xf16>
func.func @only_finite_constants_saturate(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-remark @+1 {{2 element(s) of this constant, as large as -1.00e+09, saturate}}
  %mask = tbe.constant dense<[-1.0e9, 0xFF800000, 7.0e4, 1.0]> : tensor<4xf32>
  %0 = tbe.elementwise <Add> %x, %mask : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

!blocked = tensor<1x3x8x8xi64, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>

// expected-error @+1 {{Ascend310P3 has no conversion for the edge from input 'ids' to 'swap', from int64 NC1HWC0 to int64 row-major}}
func.func @an_edge_without_a_conversion(%x: !blocked {tbe.name = "ids"}) -> tensor<1x3x8x8xi64> {
  %0 = tbe.transpose %x [0, 1, 3, 2] : !blocked -> tensor<1x3x8x8xi64> loc("swap")
  return %0 : tensor<1x3x8x8xi64>
}

// -----

// expected-error @+1 {{the module's kernels were chosen for Ascend910B2, not Ascend310P3}}
module attributes {tbe.target = #tbe.target<"Ascend910B2">} {
  func.func @another_chip(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = tbe.elementwise <Exp> %x on <ai_core "Exp"> : tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}
