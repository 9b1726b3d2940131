// RUN: tbe-opt %s --tbe-pipeline="soc-version=Ascend910B2 to-llvm=false" --convert-tbe-to-llvm \
// RUN:   | FileCheck %s --implicit-check-not=tbe.launch --implicit-check-not=arith.
// RUN: not tbe-opt %s --tbe-set-target=soc-version=Ascend910B2 --convert-tbe-to-llvm 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EARLY

!x = tensor<?xf32, #tbe.sizes<(n = 1:8) [n]>>
!twice = tensor<?xf32, #tbe.sizes<(n = 1:8) [2 * n]>>

// CHECK-DAG: llvm.mlir.global external constant @tbe_model_f
// CHECK-DAG: llvm.mul
// CHECK-DAG: llvm.call @tbeLaunch
// EARLY: error: {{.*}}--tbe-lower-to-launch
func.func @f(%x: !x) -> !twice {
  %0 = tbe.concat %x, %x axis 0 : (!x, !x) -> !twice
  return %0 : !twice
}
