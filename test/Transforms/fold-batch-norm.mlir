// RUN: tbe-opt %s --tbe-fold-batch-norm | FileCheck %s

!image = tensor<1x2x4x4xf32>
!filter = tensor<2x2x1x1xf32>
!vector = tensor<2xf32>

// With a scale of 6 / sqrt(4) = 3, the weights become 3 and the bias 1 - 2 * 3.
// CHECK-LABEL: @folds_into_the_convolution
// CHECK-DAG: %[[W:.*]] = tbe.constant dense<3.0{{.*}}> : tensor<2x2x1x1xf32>
// CHECK-DAG: %[[B:.*]] = tbe.constant dense<-5.0{{.*}}> : tensor<2xf32>
// CHECK: %[[Y:.*]] = tbe.conv %arg0, %[[W]], %[[B]]
// CHECK-NEXT: return %[[Y]]
func.func @folds_into_the_convolution(%x: !image) -> !image {
  %w = tbe.constant dense<1.0> : !filter
  %scale = tbe.constant dense<6.0> : !vector
  %shift = tbe.constant dense<1.0> : !vector
  %mean = tbe.constant dense<2.0> : !vector
  %variance = tbe.constant dense<4.0> : !vector
  %0 = tbe.conv %x, %w : (!image, !filter) -> !image
  %1 = tbe.batch_norm %0, %scale, %shift, %mean, %variance epsilon 0.0
      : (!image, !vector, !vector, !vector, !vector) -> !image
  return %1 : !image
}

// CHECK-LABEL: @not_if_the_convolution_has_another_user
// CHECK: tbe.conv
// CHECK: tbe.elementwise <Mul>
// CHECK: tbe.elementwise <Add>
func.func @not_if_the_convolution_has_another_user(%x: !image) -> (!image, !image) {
  %w = tbe.constant dense<1.0> : !filter
  %v = tbe.constant dense<2.0> : !vector
  %0 = tbe.conv %x, %w : (!image, !filter) -> !image
  %1 = tbe.batch_norm %0, %v, %v, %v, %v epsilon 0.0
      : (!image, !vector, !vector, !vector, !vector) -> !image
  return %0, %1 : !image, !image
}

// CHECK-LABEL: @not_into_a_filter_that_is_an_input
// CHECK: tbe.elementwise <Mul>
func.func @not_into_a_filter_that_is_an_input(%x: !image, %w: !filter) -> !image {
  %scale = tbe.constant dense<2.0> : tensor<2x1x1xf32>
  %0 = tbe.conv %x, %w : (!image, !filter) -> !image
  %1 = tbe.elementwise <Mul> %0, %scale : (!image, tensor<2x1x1xf32>) -> !image
  return %1 : !image
}

// CHECK-LABEL: @not_a_scale_along_another_axis
// CHECK: tbe.elementwise <Mul>
func.func @not_a_scale_along_another_axis(%x: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %w = tbe.constant dense<1.0> : !filter
  %scale = tbe.constant dense<[2.0, 3.0]> : !vector
  %0 = tbe.conv %x, %w : (tensor<1x2x2x2xf32>, !filter) -> tensor<1x2x2x2xf32>
  %1 = tbe.elementwise <Mul> %0, %scale : (tensor<1x2x2x2xf32>, !vector) -> tensor<1x2x2x2xf32>
  return %1 : tensor<1x2x2x2xf32>
}
