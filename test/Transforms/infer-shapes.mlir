// RUN: tbe-opt %s --split-input-file --verify-diagnostics --mlir-print-local-scope \
// RUN:   --tbe-infer-shapes="input-shape=x:2,3,8,-1" | FileCheck %s

// CHECK-LABEL: @shapes_flow_to_the_results
// CHECK-SAME: tensor<2x3x8x?xf32, #tbe.sizes<(x_3 = 0:?) [2, 3, 8, x_3]>>
// CHECK-SAME: -> tensor<2x?xf32, #tbe.sizes<(x_3 = 0:?) [2, 16*floordiv(x_3 + 1, 2)]>>
func.func @shapes_flow_to_the_results(%x: tensor<?x3x?x?xf32> {tbe.name = "x"}) -> tensor<2x?xf32> {
  %w = tbe.constant dense<1.0> : tensor<4x3x1x1xf32>
  // CHECK: tbe.conv {{.*}} -> tensor<2x4x4x?xf32, #tbe.sizes<(x_3 = 0:?) [2, 4, 4, floordiv(x_3 + 1, 2)]>>
  %0 = tbe.conv %x, %w strides [2, 2] : (tensor<?x3x?x?xf32>, tensor<4x3x1x1xf32>) -> tensor<*xf32>
  %1 = tbe.reshape %0 : tensor<*xf32> -> tensor<2x?xf32>
  return %1 : tensor<2x?xf32>
}

// -----

// CHECK-LABEL: @an_unknown_rank_takes_the_given_one
// CHECK-SAME: -> tensor<2x3x8x?xf32,
func.func @an_unknown_rank_takes_the_given_one(%x: tensor<*xf32> {tbe.name = "x"}) -> tensor<*xf32> {
  %0 = tbe.elementwise <Relu> %x : tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @shapes_that_do_not_fit(%x: tensor<*xf32> {tbe.name = "x"}, %y: tensor<5x1xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{cannot broadcast 2x3x8x(x_3) with 5x1}}
  %0 = tbe.elementwise <Add> %x, %y : (tensor<*xf32>, tensor<5x1xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// expected-error @+1 {{--input-shape names 'x', but the model's inputs are 'arg0'}}
func.func @unknown_name(%y: tensor<?xf32>) {
  return
}
