func.func @dense(%x: tensor<2x4xf32> {tbe.name = "x"}) -> (tensor<2x3xf32> {tbe.name = "y"}) {
  %w = tbe.constant dense<[[1.0, 0.0, -1.0], [2.0, 1.0, 0.0], [0.0, -1.0, 1.0], [0.5, 2.0, -2.0]]>
      : tensor<4x3xf32>
  %0 = tbe.matmul %x, %w : (tensor<2x4xf32>, tensor<4x3xf32>) -> tensor<2x3xf32> loc("product")
  %1 = tbe.elementwise <Relu> %0 : tensor<2x3xf32> loc("relu")
  return %1 : tensor<2x3xf32>
}
