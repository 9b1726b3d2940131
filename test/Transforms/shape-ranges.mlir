// RUN: tbe-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tbe-pipeline="soc-version=Ascend910B2 backend=ge to-llvm=false" | FileCheck %s

// CHECK-DAG: #tbe.layout<ND, range = [1:8, 0:?]>
// CHECK-DAG: constant = <range = [2:9, 0:?]>
!x = tensor<?x?xf16, #tbe.sizes<(n = 1:8, s = 0:?) [n, s]>>
!y = tensor<?xf16, #tbe.sizes<(t = 0:?) [t]>>
!row = tensor<1x?xf16, #tbe.sizes<(s = 0:?) [1, s]>>
!more = tensor<?x?xf16, #tbe.sizes<(n = 1:8, s = 0:?) [n + 1, s]>>

// CHECK-LABEL: @dims_become_index_values
// CHECK: %[[N:.*]] = tbe.dim %arg0[0]
// CHECK: %[[S:.*]] = tbe.dim %arg0[1]
// CHECK: %[[T:.*]] = tbe.dim %arg1[0]
// CHECK: tbe.require %[[S]], %[[T]] "tbe.elementwise cannot take ?x? and 1x?, since only a dim that was compiled as 1 broadcasts: s = ? must equal t = ?"
// CHECK: tbe.set_dims %arg2
// CHECK: tbe.host_ints
// CHECK: tbe.arena 0 plus
// CHECK: tbe.launch "Add"
// CHECK: tbe.launch "BroadcastTo"
func.func @dims_become_index_values(%x: !x, %y: !y) -> !more {
  %0 = tbe.elementwise <Add> %x, %y : (!x, !y) -> !x
  %1 = tbe.reduce <Max> %0 axes [0] : !x -> !row
  %2 = tbe.expand %1 : !row -> !more
  return %2 : !more
}

// -----

!x = tensor<?xf16, #tbe.sizes<(n = 1:8) [n]>>

// CHECK-LABEL: @shape_arithmetic_folds_into_one_copy
// CHECK: tbe.launch "TensorMove"
// CHECK-NOT: tbe.launch
func.func @shape_arithmetic_folds_into_one_copy(%x: !x) -> tensor<2xi64> {
  %0 = tbe.shape (n = 1:8) [n] : tensor<1xi64>
  %1 = tbe.elementwise <Mul> %0, %0 : tensor<1xi64>
  %2 = tbe.concat %0, %1 axis 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  return %2 : tensor<2xi64>
}

// CHECK-LABEL: @an_open_comparison_does_not_fold
// CHECK: tbe.launch "Less"
func.func @an_open_comparison_does_not_fold(%x: !x) -> tensor<i1> {
  %0 = tbe.shape (n = 1:8) [n] : tensor<i64>
  %1 = tbe.constant dense<4> : tensor<i64>
  %2 = tbe.elementwise <Less> %0, %1 : (tensor<i64>, tensor<i64>) -> tensor<i1>
  return %2 : tensor<i1>
}

// -----

// expected-error @+1 {{uses the symbol 'n', but no argument has it}}
func.func @a_condition_needs_an_input(%x: tensor<2xf32>) -> tensor<2xf32> attributes {
    tbe.conditions = [{node = "add", equal = #tbe.sizes<(n = 1:8) [n, 2]>}]} {
  return %x : tensor<2xf32>
}

// -----

func.func @a_symbol_needs_an_input() -> tensor<i64> {
  // expected-error @+1 {{uses the symbol 'n', but no argument has it}}
  %0 = tbe.shape (n = 1:8) [n] : tensor<i64>
  return %0 : tensor<i64>
}
