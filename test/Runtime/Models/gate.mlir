// A fused group that accumulates, and an operator with a constant operand.
func.func @gate(%x: tensor<2x4xf32> {tbe.name = "x"})
    -> (tensor<2x1xf32> {tbe.name = "sums"}, tensor<4x2xf32> {tbe.name = "turned"}) {
  %w = tbe.constant dense<[[1.0, 2.0, 3.0, 4.0], [1.0, 2.0, 3.0, 4.0]]> : tensor<2x4xf32>
  %0 = tbe.elementwise <Mul> %x, %w : tensor<2x4xf32> loc("scale")
  %1 = tbe.elementwise <Relu> %0 : tensor<2x4xf32> loc("relu")
  %2 = tbe.reduce <Sum> %1 axes [1] : tensor<2x4xf32> -> tensor<2x1xf32> loc("sum")
  %3 = tbe.transpose %x [1, 0] : tensor<2x4xf32> -> tensor<4x2xf32> loc("turn")
  return %2, %3 : tensor<2x1xf32>, tensor<4x2xf32>
}
