// RUN: tbe-opt %s --tbe-set-target=soc-version=Ascend310P3 --tbe-assign-precision | FileCheck %s
// RUN: tbe-opt %s --tbe-set-target=soc-version=Ascend910B2 --tbe-assign-precision \
// RUN:   | FileCheck %s --check-prefix=WIDE
// RUN: tbe-opt %s --tbe-infer-formats=soc-version=Ascend310P3 | FileCheck %s --check-prefix=PLAN

// WIDE-NOT: #tbe.precision<{{float16|mixed|either}}>
// PLAN-NOT: tbe.precision

!row = tensor<4x16xf32>
!weights = tensor<16x16xf32>
!bias = tensor<16xf32>

// CHECK-LABEL: @an_activation_between_products_is_narrowed
// CHECK: tbe.matmul {{.*}}<float16>
// CHECK: <Relu> {{.*}}<float16>
// CHECK: tbe.matmul {{.*}}<mixed>
// PLAN-LABEL: @an_activation_between_products_is_narrowed
// PLAN-SAME: tbe.check_overflow
// PLAN-NOT: tbe.precision
func.func @an_activation_between_products_is_narrowed(%x: !row) -> !row {
  %w = tbe.constant dense<0.25> : !weights
  %b = tbe.constant dense<0.5> : !bias
  %0 = tbe.matmul %x, %w, %b : (!row, !weights, !bias) -> !row
  %1 = tbe.elementwise <Relu> %0 : !row
  %2 = tbe.matmul %1, %w, %b : (!row, !weights, !bias) -> !row
  return %2 : !row
}

// CHECK-LABEL: @a_square_between_products_is_not
// CHECK: tbe.matmul {{.*}}<mixed>
// CHECK: <Mul> %{{[0-9]+}}, %{{[0-9]+}} :
func.func @a_square_between_products_is_not(%x: !row) -> !row {
  %w = tbe.constant dense<0.25> : !weights
  %b = tbe.constant dense<0.5> : !bias
  %0 = tbe.matmul %x, %w, %b : (!row, !weights, !bias) -> !row
  %1 = tbe.elementwise <Mul> %0, %0 : !row
  %2 = tbe.matmul %1, %w, %b : (!row, !weights, !bias) -> !row
  return %2 : !row
}

// CHECK-LABEL: @angles_stay_off_the_cube
// CHECK: tbe.matmul {{.*}}<kept>
// PLAN-LABEL: @angles_stay_off_the_cube
// PLAN-NOT: {{f16|check_overflow}}
// PLAN: return
func.func @angles_stay_off_the_cube(%x: !row, %w: !weights) -> !row {
  %0 = tbe.matmul %x, %w : (!row, !weights) -> !row
  %1 = tbe.elementwise <Cos> %0 : !row
  return %1 : !row
}

// CHECK-LABEL: @a_small_scalar_moves_into_the_weights
// CHECK-DAG: dense<6.250000e-02> : tensor<16x16xf32>
// CHECK-DAG: dense<1.250000e-01> : tensor<16xf32>
// CHECK-NOT: <Mul>
// CHECK: return
func.func @a_small_scalar_moves_into_the_weights(%x: !row) -> !row {
  %w = tbe.constant dense<0.25> : !weights
  %b = tbe.constant dense<0.5> : !bias
  %four = tbe.constant dense<4.0> : tensor<f32>
  %0 = tbe.matmul %x, %w, %b : (!row, !weights, !bias) -> !row
  %1 = tbe.elementwise <Div> %0, %four : (!row, tensor<f32>) -> !row
  return %1 : !row
}

// CHECK-LABEL: @a_large_scalar_stays_behind
// CHECK: tbe.matmul
// CHECK: <Mul>
func.func @a_large_scalar_stays_behind(%x: !row) -> !row {
  %w = tbe.constant dense<0.25> : !weights
  %b = tbe.constant dense<0.5> : !bias
  %four = tbe.constant dense<4.0> : tensor<f32>
  %0 = tbe.matmul %x, %w, %b : (!row, !weights, !bias) -> !row
  %1 = tbe.elementwise <Mul> %0, %four : (!row, tensor<f32>) -> !row
  return %1 : !row
}

// CHECK-LABEL: @an_input_without_a_bias_is_left_to_the_runtime
// CHECK-SAME: tbe.check_underflow = [{input = 0 : i64, least = 1.22070313E-4 : f32
// CHECK-NOT: tbe.reduce
func.func @an_input_without_a_bias_is_left_to_the_runtime(%x: !row) -> !row {
  %w = tbe.constant dense<0.25> : !weights
  %0 = tbe.matmul %x, %w : (!row, !weights) -> !row
  return %0 : !row
}

// CHECK-LABEL: @another_factor_is_guarded_by_kernels
// CHECK: tbe.reduce <Max>
// CHECK: tbe.cast {{.*}} -> tensor<1x1xf16>
// CHECK: tbe.matmul {{.*}}<mixed>
func.func @another_factor_is_guarded_by_kernels(%x: !row) -> !row {
  %w = tbe.constant dense<0.25> : !weights
  %0 = tbe.elementwise <Exp> %x : !row
  %1 = tbe.matmul %0, %w : (!row, !weights) -> !row
  return %1 : !row
}
