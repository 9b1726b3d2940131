// RUN: tbe-opt %s --tbe-set-target=soc-version=Ascend910B2 --tbe-decompose \
// RUN:   --remarks-filter=tbe-decompose 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY < %t
// RUN: tbe-opt %s --tbe-set-target=soc-version=Ascend310B4 --tbe-decompose | FileCheck %s --check-prefix=NONE

// NONE-NOT: tbe.{{attention|swiglu}}

!fits = tensor<1x4x2x32xf16>
!odd = tensor<1x4x2x24xf16>

// CHECK-LABEL: @within_the_limits
// CHECK: tbe.attention
func.func @within_the_limits(%x: !fits) -> !fits {
  %0 = tbe.attention %x, %x, %x scale 0.5 : (!fits, !fits, !fits) -> !fits
  return %0 : !fits
}

// CHECK-LABEL: @past_a_limit
// CHECK-NOT: tbe.attention
// CHECK: tbe.matmul
// CHECK: tbe.softmax
// CHECK: tbe.matmul
// WHY: aclnnFusedInferAttentionScoreV3 takes heads of a multiple of 16 elements
func.func @past_a_limit(%x: !odd) -> !odd {
  %0 = tbe.attention %x, %x, %x scale 0.5 : (!odd, !odd, !odd) -> !odd
  return %0 : !odd
}

// CHECK-LABEL: @gate
// CHECK-NEXT: tbe.swiglu
func.func @gate(%x: tensor<2x64xf16>) -> tensor<2x32xf16> {
  %0 = tbe.swiglu %x : (tensor<2x64xf16>) -> tensor<2x32xf16>
  return %0 : tensor<2x32xf16>
}
