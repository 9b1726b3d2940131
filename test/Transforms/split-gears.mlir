// RUN: tbe-opt %s --tbe-split-gears="gears={x:1,4},{x:8,4}" | FileCheck %s
// RUN: tbe-opt %s --tbe-split-gears | FileCheck %s --check-prefix=NONE
// RUN: not tbe-opt %s --tbe-split-gears="gears={x:1,4},{x:9,4}" 2>&1 | FileCheck %s --check-prefix=LARGE

!x = tensor<?x4xf32, #tbe.sizes<(n = 1:8) [n, 4]>>

// CHECK: func.func @f({{.*}}tensor<1x4xf32>{{.*}}tbe.entry = "x:1,4", tbe.gear
// CHECK-NEXT: <Relu> %arg0 : tensor<1x4xf32>
// CHECK: func.func @f_1({{.*}}tensor<8x4xf32>{{.*}}tbe.entry = "x:8,4", tbe.gear
// CHECK-NEXT: <Relu> %arg0 : tensor<8x4xf32>
// NONE-NOT: tbe.gear
// LARGE: error: the gear x:9,4 does not fit the input 'x'
func.func @f(%x: !x {tbe.name = "x"}) -> !x {
  %0 = tbe.elementwise <Relu> %x : !x
  return %0 : !x
}
