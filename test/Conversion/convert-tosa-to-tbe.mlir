// RUN: tbe-opt %s --convert-tosa-to-tbe -o %t
// RUN: tbe-opt %t --mlir-print-local-scope | FileCheck %s --implicit-check-not=tosa.
// RUN: tbe-opt %s --convert-tosa-to-tbe=idioms=false | FileCheck %s --check-prefix=PLAIN
// RUN: env %{plugin-env} mlir-opt %s --load-dialect-plugin=%{build}/lib/libTbePlugin.so \
// RUN:   --load-pass-plugin=%{build}/lib/libTbePlugin.so \
// RUN:   --pass-pipeline="builtin.module(func.func(convert-tosa-to-tbe))" | diff %t -

// PLAIN-NOT: tbe.softmax

!image = tensor<?x4x4x2xf32>
!rows = tensor<2x4xf32>
!column = tensor<2x1xf32>
!one = tensor<1x1xf32>

// CHECK-LABEL: @transposes_meet_and_cancel
// CHECK-SAME: -> tensor<?x4x4x2xf32, #tbe.sizes<(arg0_0 = 0:?) [arg0_0, 4, 4, 2]>>
// CHECK: tbe.transpose %arg0 [0, 3, 1, 2]
// CHECK-NEXT: tbe.conv
// CHECK-NEXT: <Tanh>
// CHECK-NEXT: tbe.pool <Max> {{.*}} window [2, 2] pads [1, 0, 0, 1]
// CHECK-NEXT: tbe.transpose {{.*}} [0, 2, 3, 1]
func.func @transposes_meet_and_cancel(%x: !image) -> !image {
  %w = "tosa.const"() {values = dense_resource<filter> : tensor<2x1x1x2xf32>} : () -> tensor<2x1x1x2xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %0 = tosa.conv2d %x, %w, %zero, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (!image, tensor<2x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> !image
  %1 = tosa.tanh %0 : (!image) -> !image
  %2 = tosa.max_pool2d %1 {kernel = array<i64: 2, 2>, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 1>}
      : (!image) -> !image
  return %2 : !image
}

// CHECK-LABEL: @a_transpose_stays_before_an_image_with_channels_last
// CHECK-NEXT: tbe.transpose
// CHECK-NEXT: <Add>
func.func @a_transpose_stays_before_an_image_with_channels_last(%x: tensor<?x2x4x4xf32>, %y: !image) -> !image {
  %0 = tosa.transpose %x {perms = array<i32: 0, 2, 3, 1>} : (tensor<?x2x4x4xf32>) -> !image
  %1 = tosa.add %0, %y : (!image, !image) -> !image
  return %1 : !image
}

// CHECK-LABEL: @shapes_become_formulas
// CHECK-NEXT: tbe.reshape {{.*}} [4*arg0_0, 8]
// CHECK-NEXT: return
func.func @shapes_become_formulas(%x: !image) -> tensor<?x?xf32> {
  %batch = tosa.dim %x {axis = 0 : i32} : (!image) -> !tosa.shape<1>
  %height = tosa.dim %x {axis = 1 : i32} : (!image) -> !tosa.shape<1>
  %rest = tosa.const_shape {values = dense<8> : tensor<1xindex>} : () -> !tosa.shape<1>
  %rows = tosa.mul_shape %batch, %height : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %shape = tosa.concat_shape %rows, %rest : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
  %0 = tosa.reshape %x, %shape : (!image, !tosa.shape<2>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: @softmax
// CHECK-COUNT-1: tbe.softmax %arg0 axis 1
// CHECK-NOT: tbe.softmax
// CHECK: <Div>
func.func @softmax(%x: !rows) -> (!rows, !rows) {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %top = tosa.reduce_max %x {axis = 1 : i32} : (!rows) -> !column
  %0 = tosa.sub %x, %top : (!rows, !column) -> !rows
  %1 = tosa.exp %0 : (!rows) -> !rows
  %2 = tosa.reduce_sum %1 {axis = 1 : i32} : (!rows) -> !column
  %3 = tosa.reciprocal %2 : (!column) -> !column
  %softmax = tosa.mul %1, %3, %shift : (!rows, !column, tensor<1xi8>) -> !rows
  %4 = tosa.reduce_sum %1 {axis = 0 : i32} : (!rows) -> tensor<1x4xf32>
  %5 = tosa.reciprocal %4 : (tensor<1x4xf32>) -> tensor<1x4xf32>
  %other_axis = tosa.mul %1, %5, %shift : (!rows, tensor<1x4xf32>, tensor<1xi8>) -> !rows
  return %softmax, %other_axis : !rows, !rows
}

// CHECK-LABEL: @only_the_count_makes_a_mean
// CHECK: tbe.reduce <Mean> %arg0 axes [0, 1]
// CHECK: tbe.reduce <Sum> %arg0 axes [1]
// CHECK: tbe.reduce <Max> {{.*}} axes [0]
func.func @only_the_count_makes_a_mean(%x: !rows) -> (!one, !one) {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %eighth = arith.constant dense<0.125> : !one
  %0 = tosa.reduce_sum %x {axis = 0 : i32} : (!rows) -> tensor<1x4xf32>
  %1 = tosa.reduce_sum %0 {axis = 1 : i32} : (tensor<1x4xf32>) -> !one
  %mean = tosa.mul %1, %eighth, %shift : (!one, !one, tensor<1xi8>) -> !one
  %2 = tosa.reduce_sum %x {axis = 1 : i32} : (!rows) -> !column
  %3 = tosa.mul %2, %eighth, %shift : (!column, !one, tensor<1xi8>) -> !column
  %4 = tosa.reduce_max %3 {axis = 0 : i32} : (!column) -> !one
  return %mean, %4 : !one, !one
}

// CHECK-LABEL: @near_activations_stay
// CHECK-NOT: {{Hard|Leaky}}
// CHECK: return
func.func @near_activations_stay(%x: !rows, %y: !rows) -> (!rows, !rows) {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %zero = arith.constant dense<0.0> : !one
  %two = arith.constant dense<2.0> : !one
  %sixth = arith.constant dense<0.166666672> : !one
  %0 = tosa.add %x, %two : (!rows, !one) -> !rows
  %1 = tosa.clamp %0 {min_val = 0.0 : f32, max_val = 6.0 : f32} : (!rows) -> !rows
  %other_shift = tosa.mul %1, %sixth, %shift : (!rows, !one, tensor<1xi8>) -> !rows
  %2 = tosa.maximum %x, %zero : (!rows, !one) -> !rows
  %3 = tosa.minimum %y, %zero : (!rows, !one) -> !rows
  %4 = tosa.mul %3, %sixth, %shift : (!rows, !one, tensor<1xi8>) -> !rows
  %two_inputs = tosa.add %2, %4 : (!rows, !rows) -> !rows
  return %other_shift, %two_inputs : !rows, !rows
}

// CHECK-LABEL: @a_mean_of_squares_stays_in_float64
// CHECK: tbe.reduce <Mean> {{.*}} -> tensor<2x1xf64>
func.func @a_mean_of_squares_stays_in_float64(%x: !rows) -> !column {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %quarter = arith.constant dense<0.25> : tensor<1x1xf64>
  %0 = tosa.cast %x : (!rows) -> tensor<2x4xf64>
  %1 = tosa.mul %0, %0, %shift : (tensor<2x4xf64>, tensor<2x4xf64>, tensor<1xi8>) -> tensor<2x4xf64>
  %2 = tosa.reduce_sum %1 {axis = 1 : i32} : (tensor<2x4xf64>) -> tensor<2x1xf64>
  %3 = tosa.mul %2, %quarter, %shift : (tensor<2x1xf64>, tensor<1x1xf64>, tensor<1xi8>) -> tensor<2x1xf64>
  %4 = tosa.cast %3 : (tensor<2x1xf64>) -> !column
  return %4 : !column
}

// CHECK-LABEL: @batches_come_back_unless_rows_are_cut
// CHECK: tbe.matmul {{.*}} -> tensor<2x3x4x4xf32>
// CHECK: tbe.matmul {{.*}} -> tensor<6x4x4xf32>
func.func @batches_come_back_unless_rows_are_cut(%x: tensor<6x4x4xf32>)
    -> (tensor<2x3x4x4xf32>, tensor<6x2x2x4xf32>) {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %heads = tosa.const_shape {values = dense<[2, 3, 4, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %halves = tosa.const_shape {values = dense<[6, 2, 2, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = tosa.matmul %x, %x, %zero, %zero
      : (tensor<6x4x4xf32>, tensor<6x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<6x4x4xf32>
  %1 = tosa.reshape %0, %heads : (tensor<6x4x4xf32>, !tosa.shape<4>) -> tensor<2x3x4x4xf32>
  %2 = tosa.matmul %x, %x, %zero, %zero
      : (tensor<6x4x4xf32>, tensor<6x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<6x4x4xf32>
  %3 = tosa.reshape %2, %halves : (tensor<6x4x4xf32>, !tosa.shape<4>) -> tensor<6x2x2x4xf32>
  return %1, %3 : tensor<2x3x4x4xf32>, tensor<6x2x2x4xf32>
}

{-#
  dialect_resources: {builtin: {filter: "0x040000000000803F000000400000404000008040"}}
#-}
