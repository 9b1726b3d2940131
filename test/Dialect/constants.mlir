// RUN: tbe-opt %s | tbe-opt | FileCheck %s
// RUN: tbe-opt %s --mlir-print-op-generic | tbe-opt | FileCheck %s
// RUN: tbe-opt %s --emit-bytecode | tbe-opt | FileCheck %s

// CHECK-LABEL: @deferred_keeps_its_steps
// CHECK-NEXT: tbe.deferred -> tensor<2xf16> {
// CHECK-NEXT:   %[[SOURCE:.+]] = tbe.constant dense_resource<weight> : tensor<2xf32>
// CHECK-NEXT:   %[[HALF:.+]] = tbe.cast %[[SOURCE]]
// CHECK-NEXT:   tbe.yield %[[HALF]] : tensor<2xf16>
func.func @deferred_keeps_its_steps() {
  %w = tbe.deferred -> tensor<2xf16> {
    %0 = tbe.constant dense_resource<weight> : tensor<2xf32>
    %1 = tbe.cast %0 : tensor<2xf32> -> tensor<2xf16>
    tbe.yield %1 : tensor<2xf16>
  }
  return
}

// CHECK-LABEL: @a_weight_may_end_with_the_file
// CHECK-NEXT: %weights = tbe.weights 64 {
// CHECK-NEXT:   %[[VALUE:.+]] = tbe.constant dense<1> : tensor<8xi32>
// CHECK-NEXT:   tbe.weight %[[VALUE]] at 32 : tensor<8xi32>
func.func @a_weight_may_end_with_the_file() {
  %w = tbe.weights 64 {
    %0 = tbe.constant dense<1> : tensor<8xi32>
    tbe.weight %0 at 32 : tensor<8xi32>
  }
  return
}

// CHECK: weight: "0x040000000000803F00000040"
{-# dialect_resources: {builtin: {weight: "0x040000000000803F00000040"}} #-}
