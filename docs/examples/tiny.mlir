func.func @tiny(%x: tensor<1x3x8x8xf32> {tbe.name = "x"}) -> tensor<*xf32> {
  %filter = tbe.constant dense<0.125> : tensor<20x3x3x3xf32>
  %0 = tbe.conv %x, %filter pads [1, 1, 1, 1]
      : (tensor<1x3x8x8xf32>, tensor<20x3x3x3xf32>) -> tensor<*xf32> loc("conv")
  %1 = tbe.elementwise <Relu> %0 : tensor<*xf32> loc("relu")
  %2 = tbe.pool <Max> %1 window [2, 2] strides [2, 2] : tensor<*xf32> -> tensor<*xf32> loc("pool")
  return %2 : tensor<*xf32>
}
