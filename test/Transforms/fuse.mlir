// DEFINE: %{fuse} = --tbe-fuse --tbe-check-fusion
// RUN: tbe-opt %s --tbe-infer-formats=soc-version=Ascend310P3 %{fuse} | FileCheck %s --check-prefixes=CHECK,UB
// RUN: tbe-opt %s --tbe-infer-formats=soc-version=Ascend310B4 %{fuse} | FileCheck %s --check-prefixes=CHECK,POST
// RUN: tbe-opt %s --tbe-infer-formats=soc-version=Ascend910B2 %{fuse} | FileCheck %s --check-prefixes=CHECK,SPLIT
// RUN: tbe-opt %s --tbe-infer-formats=soc-version=Ascend310P3 --tbe-fuse --remarks-filter=tbe-fusion \
// RUN:   -o /dev/null --mlir-disable-threading 2>&1 | FileCheck %s --check-prefix=WHY

!x = tensor<1x16x8x8xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>
!w = tensor<16x16x1x1xf16, #tbe.layout<NCHW as FRACTAL_Z, c0 = 16>>
!b = tensor<16xf16>
!v = tensor<64xf16>

// CHECK-LABEL: @with_and_without_a_bias
// CHECK: tbe.fused
// CHECK-NEXT: tbe.conv %arg0, %arg1, %arg2
// CHECK-NEXT: <Relu>
// CHECK: tbe.fused
// CHECK-NEXT: tbe.conv %{{[0-9]+}}, %arg1 on
// CHECK-NEXT: <Relu>
// WHY: Consumer=second, Producer=relu, Reason="Ascend310P3 has no fusion of Conv2D + Relu + Conv2D + Relu", Rule=pattern
func.func @with_and_without_a_bias(%x: !x, %w: !w, %b: !b) -> !x {
  %0 = tbe.conv %x, %w, %b : (!x, !w, !b) -> !x
  %1 = tbe.elementwise <Relu> %0 : !x loc("relu")
  %2 = tbe.conv %1, %w : (!x, !w) -> !x loc("second")
  %3 = tbe.elementwise <Relu> %2 : !x
  return %3 : !x
}

// CHECK-LABEL: @residual
// UB-NEXT: tbe.fused "TbeConvDoubleInFusionPass"
// POST-NEXT: tbe.fused "TbeConvFixPipeFusionPass"
// SPLIT-NEXT: tbe.conv
// SPLIT-NEXT: tbe.fused "AutomaticUbFusion"
func.func @residual(%x: !x, %w: !w) -> !x {
  %0 = tbe.conv %x, %w : (!x, !w) -> !x
  %1 = tbe.elementwise <Add> %0, %x : !x
  %2 = tbe.elementwise <Relu> %1 : !x
  return %2 : !x
}

// Taking the addition would cut the elementwise group in three.
// CHECK-LABEL: @the_larger_saving_wins
// CHECK-NEXT: tbe.conv
// CHECK-NEXT: tbe.fused "AutomaticUbFusion"
// CHECK-COUNT-4: tbe.elementwise
// CHECK-NEXT: tbe.yield
func.func @the_larger_saving_wins(%x: !x, %w: !w) -> !x {
  %0 = tbe.conv %x, %w : (!x, !w) -> !x
  %1 = tbe.elementwise <Exp> %x : !x
  %2 = tbe.elementwise <Add> %0, %1 : !x
  %3 = tbe.elementwise <Relu> %2 : !x
  %4 = tbe.elementwise <Tanh> %3 : !x
  return %4 : !x
}

// CHECK-LABEL: @across_a_reshape
// CHECK-NEXT: tbe.fused "AutomaticUbFusion" -> tensor<8x8xf16>
// CHECK-NEXT: <Exp>
// CHECK-NEXT: tbe.reshape
// CHECK-NEXT: <Neg>
func.func @across_a_reshape(%x: !v) -> tensor<8x8xf16> {
  %0 = tbe.elementwise <Exp> %x : !v
  %1 = tbe.reshape %0 : !v -> tensor<8x8xf16>
  %2 = tbe.elementwise <Neg> %1 : tensor<8x8xf16>
  return %2 : tensor<8x8xf16>
}

// CHECK-LABEL: @two_results_move_their_reader_behind_them
// CHECK-NEXT: %[[R:.*]]:2 = tbe.fused "TbeMultiOutputFusionPass"
// CHECK: tbe.softmax %[[R]]#0
func.func @two_results_move_their_reader_behind_them(%x: !v) -> (!v, !v) {
  %0 = tbe.elementwise <Exp> %x : !v
  %1 = tbe.softmax %0 axis 0 : !v -> !v
  %2 = tbe.elementwise <Neg> %0 : !v
  return %1, %2 : !v, !v
}

// CHECK-LABEL: @never_a_cycle
// CHECK-NOT: tbe.fused
// WHY: Consumer=add, Producer=exp, Reason="'softmax' (SoftmaxV2) would have to run both after the group and before it", Rule=cycle
func.func @never_a_cycle(%x: !v) -> !v {
  %0 = tbe.elementwise <Exp> %x : !v loc("exp")
  %1 = tbe.softmax %0 axis 0 : !v -> !v loc("softmax")
  %2 = tbe.elementwise <Add> %0, %1 : !v loc("add")
  return %2 : !v
}

// CHECK-LABEL: @around_a_reduction
// CHECK-NEXT: tbe.fused "TbeReduceElemwiseFusionPass"
// CHECK-NEXT: <Mul>
// CHECK-NEXT: tbe.reduce
// CHECK-NEXT: <Sqrt>
func.func @around_a_reduction(%x: !v) -> tensor<1xf16> {
  %0 = tbe.elementwise <Mul> %x, %x : !v
  %1 = tbe.reduce <Sum> %0 axes [0] : !v -> tensor<1xf16>
  %2 = tbe.elementwise <Sqrt> %1 : tensor<1xf16>
  return %2 : tensor<1xf16>
}
