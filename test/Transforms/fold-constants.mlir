// RUN: tbe-opt %s --split-input-file --verify-diagnostics --tbe-fold-constants | FileCheck %s

// CHECK-LABEL: @small_constants_are_computed
// CHECK-NEXT: tbe.constant dense<{{\[}}[-1, -3], [-2, -4]]> : tensor<2x2xi32>
// CHECK-NEXT: return
func.func @small_constants_are_computed() -> tensor<2x2xi32> {
  %0 = tbe.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %1 = tbe.transpose %0 [1, 0] : tensor<2x2xi32> -> tensor<2x2xi32>
  %2 = tbe.elementwise <Neg> %1 : tensor<2x2xi32>
  return %2 : tensor<2x2xi32>
}

// CHECK-LABEL: @weights_are_deferred_without_being_read
// CHECK-NEXT: tbe.deferred -> tensor<100x100xf16> {
// CHECK-NEXT:   tbe.constant dense_resource<absent>
// CHECK-NEXT:   tbe.transpose
// CHECK-NEXT:   tbe.cast
// CHECK-NEXT:   tbe.yield
func.func @weights_are_deferred_without_being_read() -> tensor<100x100xf16> {
  %0 = tbe.constant dense_resource<absent> : tensor<100x100xf32>
  %1 = tbe.transpose %0 [1, 0] : tensor<100x100xf32> -> tensor<100x100xf32>
  %2 = tbe.cast %1 : tensor<100x100xf32> -> tensor<100x100xf16>
  return %2 : tensor<100x100xf16>
}

// CHECK-LABEL: @inputs_kernels_and_unknown_operators_stay
// CHECK: tbe.elementwise <Add>
// CHECK: tbe.elementwise <Neg>
// CHECK: tbe.generic "Mish"
func.func @inputs_kernels_and_unknown_operators_stay(%x: tensor<2xf32>)
    -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %c = tbe.constant dense<1.0> : tensor<2xf32>
  %0 = tbe.elementwise <Add> %x, %c : tensor<2xf32>
  %1 = tbe.elementwise <Neg> %c on <ai_core "Neg"> : tensor<2xf32>
  %2 = tbe.generic "Mish"(%c) : (tensor<2xf32>) -> tensor<2xf32>
  return %0, %1, %2 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// -----

func.func @a_bad_index_is_an_error() -> tensor<1xf32> {
  %table = tbe.constant dense<1.0> : tensor<2xf32>
  %index = tbe.constant dense<7> : tensor<1xi64>
  // expected-error @+1 {{index 7 is outside a dim of 2}}
  %0 = tbe.gather %table, %index axis 0 : (tensor<2xf32>, tensor<1xi64>) -> tensor<1xf32>
  return %0 : tensor<1xf32>
}
