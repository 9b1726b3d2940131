// RUN: tbe-opt %s --tbe-set-target=soc-version=Ascend910B2 --tbe-recognize | FileCheck %s
// RUN: tbe-opt %s --tbe-set-target=soc-version=Ascend310B4 --tbe-recognize | FileCheck %s --check-prefix=NO-KERNEL

!x = tensor<2x8xf32>
!row = tensor<2x1xf32>
!one = tensor<f32>

// CHECK-LABEL: @rms_norm
// CHECK-NEXT: %[[Y:[a-z0-9]+]], %{{.*}} = tbe.norm <Rms> %arg0, %arg1 epsilon 2.5{{0*}}e-01
// CHECK-NEXT: return %[[Y]]
// NO-KERNEL-NOT: tbe.norm
func.func @rms_norm(%x: !x, %scale: tensor<8xf32>) -> !x {
  %epsilon = tbe.constant dense<0.25> : !one
  %0 = tbe.elementwise <Mul> %x, %x : !x
  %1 = tbe.reduce <Mean> %0 axes [1] : !x -> !row
  %2 = tbe.elementwise <Add> %1, %epsilon : (!row, !one) -> !row
  %3 = tbe.elementwise <Sqrt> %2 : !row
  %4 = tbe.elementwise <Div> %x, %3 : (!x, !row) -> !x
  %5 = tbe.elementwise <Mul> %scale, %4 : (tensor<8xf32>, !x) -> !x
  return %5 : !x
}

// CHECK-LABEL: @not_a_norm_by_another_tensor
// CHECK-NOT: tbe.norm
func.func @not_a_norm_by_another_tensor(%x: !x, %y: !x) -> !x {
  %epsilon = tbe.constant dense<0.25> : !one
  %0 = tbe.elementwise <Mul> %y, %y : !x
  %1 = tbe.reduce <Mean> %0 axes [1] : !x -> !row
  %2 = tbe.elementwise <Add> %1, %epsilon : (!row, !one) -> !row
  %3 = tbe.elementwise <Sqrt> %2 : !row
  %4 = tbe.elementwise <Div> %x, %3 : (!x, !row) -> !x
  return %4 : !x
}

// CHECK-LABEL: @gelu
// CHECK-NEXT: %[[Y:.*]] = tbe.elementwise <Gelu> %arg0
// CHECK-NEXT: return %[[Y]]
func.func @gelu(%x: !x) -> !x {
  %root = tbe.constant dense<1.41421356> : !one
  %one = tbe.constant dense<1.0> : !one
  %half = tbe.constant dense<0.5> : !one
  %0 = tbe.elementwise <Div> %x, %root : (!x, !one) -> !x
  %1 = tbe.elementwise <Erf> %0 : !x
  %2 = tbe.elementwise <Add> %one, %1 : (!one, !x) -> !x
  %3 = tbe.elementwise <Mul> %2, %half : (!x, !one) -> !x
  %4 = tbe.elementwise <Mul> %3, %x : !x
  return %4 : !x
}

// CHECK-LABEL: @swish
// CHECK-NEXT: tbe.elementwise <Swish> %arg0 params [1.
func.func @swish(%x: !x) -> !x {
  %0 = tbe.elementwise <Sigmoid> %x : !x
  %1 = tbe.elementwise <Mul> %0, %x : !x
  return %1 : !x
}

// CHECK-LABEL: @not_a_swish_whose_gate_is_used_too
// CHECK-NOT: <Swish>
func.func @not_a_swish_whose_gate_is_used_too(%x: !x) -> (!x, !x) {
  %0 = tbe.elementwise <Sigmoid> %x : !x
  %1 = tbe.elementwise <Mul> %0, %x : !x
  return %0, %1 : !x, !x
}
