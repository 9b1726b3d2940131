// DEFINE: %{plan} = tbe-opt %s --tbe-infer-formats=soc-version=Ascend310P3 --tbe-fuse --tbe-fuse-l1
// RUN: %{plan} --tbe-check-fusion | FileCheck %s
// RUN: %{plan} --remarks-filter=tbe-fusion -o /dev/null 2>&1 | FileCheck %s --check-prefix=WHY
// RUN: %{plan} --tbe-plan-memory --tbe-lower-to-launch --tbe-check-fusion --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=SLICES
// RUN: tbe-opt %s --tbe-infer-formats=soc-version=Ascend910B2 --tbe-fuse-l1 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: warning: Ascend910B2 has no L1 fusion
// NONE-NOT: tbe.fused

#image = #tbe.layout<NCHW as NC1HWC0, c0 = 16>
!x = tensor<1x64x128x128xf16, #image>
!w = tensor<64x64x3x3xf16, #tbe.layout<NCHW as FRACTAL_Z, c0 = 16>>
!small = tensor<1x64x8x8xf16, #image>
!wide = tensor<1x64x4x8192xf16, #image>

// CHECK-LABEL: @depth
// CHECK-NEXT: tbe.fused "L1Fusion" l1 <depth> rows 43
// CHECK-NEXT: tbe.conv
// CHECK-NEXT: <Relu>
// CHECK-NEXT: tbe.conv
// SLICES-LABEL: @depth
// SLICES: } slices {
// SLICES-COUNT-3: tbe.launch
// SLICES-NEXT: "Conv2D" {{.*}}valid = [1, 4, 47, 128, 16], offset = [0, 0, 41, 0, 0], total = [1, 4, 128, 128, 16], index = 1>, l1 = <fusion = depth, uses_workspace = true, {{.*}} outs({{.*}}<1x64x45x128xf16, {{.*}}placement = <ub>{{.*}}pads = [0, 0, 1, 1]
// SLICES-NEXT: "Relu" {{.*}} outs({{.*}}placement = <l1>
// SLICES-NEXT: "Conv2D" {{.*}}placement = <l1>{{.*}} outs({{.*}}<1x64x43x128xf16, {{.*}}valid = [1, 4, 128, 128, 16], offset = [0, 0, 43, 0, 0]
func.func @depth(%x: !x, %w: !w) -> !x {
  %0 = tbe.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %1 = tbe.elementwise <Relu> %0 : !x
  %2 = tbe.conv %1, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  return %2 : !x
}

// CHECK-LABEL: @not_if_the_tensor_between_is_needed
// CHECK-NOT: tbe.fused
func.func @not_if_the_tensor_between_is_needed(%x: !x, %w: !w) -> (!x, !x) {
  %0 = tbe.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %1 = tbe.conv %0, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  return %0, %1 : !x, !x
}

// CHECK-LABEL: @not_if_one_row_is_too_large
// CHECK-NOT: tbe.fused
// WHY: slices of 1 row(s) need {{[0-9]+}} bytes, but the L1 of Ascend310P3 has 1048576", Rule=l1-capacity
func.func @not_if_one_row_is_too_large(%x: !wide, %w: !w) -> !wide {
  %0 = tbe.conv %x, %w pads [1, 1, 1, 1] : (!wide, !w) -> !wide
  %1 = tbe.conv %0, %w pads [1, 1, 1, 1] : (!wide, !w) -> !wide
  return %1 : !wide
}

// CHECK-LABEL: @breadth
// CHECK-NEXT: tbe.fused "L1Fusion" l1 <breadth>
// SLICES-LABEL: @breadth
// SLICES: } slices {
// SLICES-NEXT: l1 = <fusion = breadth, staging = reserved, staging_size = 8192
// SLICES-NEXT: placement = <l1>, l1 = <fusion = breadth
func.func @breadth(%x: !small, %w: !w) -> (!small, !small) {
  %0 = tbe.conv %x, %w pads [1, 1, 1, 1] : (!small, !w) -> !small
  %1 = tbe.pool <Max> %x window [1, 1] : !small -> !small
  return %0, %1 : !small, !small
}

// CHECK-LABEL: @not_if_the_input_does_not_fit
// CHECK-NOT: tbe.fused
func.func @not_if_the_input_does_not_fit(%x: !x, %w: !w) -> (!x, !x) {
  %0 = tbe.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %1 = tbe.pool <Max> %x window [1, 1] : !x -> !x
  return %0, %1 : !x, !x
}
