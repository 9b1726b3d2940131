// RUN: tbe-opt %s --split-input-file --verify-diagnostics | FileCheck %s

!x = tensor<2x8xf32>
!i = tensor<2x3xi32>

// CHECK-LABEL: @all
// CHECK-NEXT: tbe.norm <Rms> %arg0, %arg1 epsilon
// CHECK-NEXT: tbe.top_k %arg0 [3] axis 1 smallest
// CHECK-NEXT: tbe.gather_elements
// CHECK-NEXT: tbe.scatter <add>
// CHECK-NEXT: tbe.arg_extreme %arg0 axis 1
// CHECK-NEXT: tbe.cumsum %arg0 axis 0 reverse
// CHECK-NEXT: tbe.expand
// CHECK-NEXT: tbe.range [4] step 2
func.func @all(%x: !x, %g: tensor<8xf32>) {
  %n, %r = tbe.norm <Rms> %x, %g epsilon 1.0e-6 : (!x, tensor<8xf32>) -> (!x, tensor<2x1xf32>)
  %v, %i = tbe.top_k %x [3] axis 1 smallest : (!x) -> (tensor<2x3xf32>, !i)
  %0 = tbe.gather_elements %x, %i axis 1 : (!x, !i) -> tensor<2x3xf32>
  %1 = tbe.scatter <add> %x, %i, %v axis 1 : (!x, !i, tensor<2x3xf32>) -> !x
  %2 = tbe.arg_extreme %x axis 1 : !x -> tensor<2xi64>
  %3 = tbe.cumsum %x axis 0 reverse : !x -> !x
  %4 = tbe.expand %g : tensor<8xf32> -> !x
  %5 = tbe.range [4] step 2 : tensor<3xi64>
  return
}

// -----

func.func @comparisons_give_bools(%x: tensor<4xf32>) {
  // expected-error @+1 {{Less gives elements of 'i1', not 'f32'}}
  %0 = tbe.elementwise <Less> %x, %x : tensor<4xf32>
  return
}

// -----

func.func @int8_sums_in_int32(%x: tensor<4x4xi8>) {
  // expected-error @+1 {{needs both factors in 'i8', and its bias and result in 'i32'}}
  %0 = tbe.matmul %x, %x : (tensor<4x4xi8>, tensor<4x4xi8>) -> tensor<4x4xi8>
  return
}

// -----

func.func @too_many(%x: tensor<4xf32>) {
  // expected-error @+1 {{cannot take 5 elements along axis 0 of 4}}
  %v, %i = tbe.top_k %x [5] axis 0 : (tensor<4xf32>) -> (tensor<5xf32>, tensor<5xi32>)
  return
}

// -----

func.func @only_ones_repeat(%x: tensor<4xf32>) {
  // expected-error @+1 {{cannot broadcast 4 to 8}}
  %0 = tbe.expand %x : tensor<4xf32> -> tensor<8xf32>
  return
}
