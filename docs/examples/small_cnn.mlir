// A small image classifier with made-up weights: a convolution with batch
// normalisation, a residual block, pooling and a linear layer.

func.func @small_cnn(%image: tensor<1x1x32x32xf32> {tbe.name = "image"})
    -> (tensor<1x3xf32> {tbe.name = "scores"}) {
  %stem_filter = tbe.constant dense<[
    [[[-0.73, 0.69, 0.53], [-0.49, -0.01, -0.10], [0.30, 0.58, -0.81]]],
    [[[-0.94, 0.67, -0.13], [0.52, -1.00, -0.11], [0.44, -0.54, 0.89]]],
    [[[0.80, -0.94, -0.95], [0.08, 0.88, -0.24], [-0.57, -0.16, -0.94]]],
    [[[-0.56, -0.12, -0.01], [-0.53, -0.54, -0.56], [-0.08, -0.42, -0.96]]]]> : tensor<4x1x3x3xf32>
  %scale = tbe.constant dense<[1.1, 0.9, 1.2, 0.8]> : tensor<4xf32>
  %shift = tbe.constant dense<[0.1, 0.3, -0.1, 0.2]> : tensor<4xf32>
  %mean = tbe.constant dense<[0.2, -0.3, 0.1, 0.0]> : tensor<4xf32>
  %variance = tbe.constant dense<[0.5, 0.7, 0.4, 0.9]> : tensor<4xf32>
  %mix_filter = tbe.constant dense<[
    [[[0.68]], [[0.11]], [[0.28]], [[-0.63]]],
    [[[0.99]], [[0.72]], [[-0.76]], [[-0.33]]],
    [[[0.44]], [[0.42]], [[0.87]], [[-0.16]]],
    [[[0.66]], [[0.34]], [[-0.39]], [[0.18]]]]> : tensor<4x4x1x1xf32>
  %classes = tbe.constant dense<[
    [0.76, 0.69, 0.01, 0.18],
    [-0.93, -0.51, 0.59, -0.17],
    [-0.65, 0.10, 0.41, 0.35]]> : tensor<3x4xf32>

  %0 = tbe.conv %image, %stem_filter strides [2, 2] pads [1, 1, 1, 1]
      : (tensor<1x1x32x32xf32>, tensor<4x1x3x3xf32>) -> tensor<1x4x16x16xf32> loc("stem")
  %1 = tbe.batch_norm %0, %scale, %shift, %mean, %variance epsilon 1.0e-5
      : (tensor<1x4x16x16xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
      -> tensor<1x4x16x16xf32> loc("norm")
  %2 = tbe.elementwise <Relu> %1 : tensor<1x4x16x16xf32> loc("stem_relu")

  %3 = tbe.conv %2, %mix_filter
      : (tensor<1x4x16x16xf32>, tensor<4x4x1x1xf32>) -> tensor<1x4x16x16xf32> loc("mix")
  %4 = tbe.elementwise <Add> %3, %2 : tensor<1x4x16x16xf32> loc("skip")
  %5 = tbe.elementwise <Relu> %4 : tensor<1x4x16x16xf32> loc("mix_relu")

  %6 = tbe.pool <Max> %5 window [2, 2] strides [2, 2]
      : tensor<1x4x16x16xf32> -> tensor<1x4x8x8xf32> loc("pool")
  %7 = tbe.reduce <Mean> %6 axes [2, 3] : tensor<1x4x8x8xf32> -> tensor<1x4x1x1xf32> loc("mean")
  %8 = tbe.reshape %7 : tensor<1x4x1x1xf32> -> tensor<1x4xf32> loc("flatten")
  %9 = tbe.matmul %8, %classes transpose_rhs
      : (tensor<1x4xf32>, tensor<3x4xf32>) -> tensor<1x3xf32> loc("linear")
  %10 = tbe.softmax %9 axis 1 : tensor<1x3xf32> -> tensor<1x3xf32> loc("softmax")
  return %10 : tensor<1x3xf32>
}
