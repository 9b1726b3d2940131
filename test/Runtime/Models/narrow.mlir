// A product on a float16 cube, whose input may be too large or too small for it.
func.func @narrow(%x: tensor<1x2xf32> {tbe.name = "x"}) -> tensor<1x2xf32> {
  %w = tbe.constant dense<[[1.0, 0.0], [1.0, 2.0]]> : tensor<2x2xf32>
  %y = tbe.matmul %x, %w : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32> loc("dense")
  return %y : tensor<1x2xf32>
}
