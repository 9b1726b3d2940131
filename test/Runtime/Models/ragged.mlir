// Any number of rows, even none.
func.func @ragged(%x: tensor<?x4xf32> {tbe.name = "x"}) -> (tensor<?x4xf32> {tbe.name = "y"}) {
  %w = tbe.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %0 = tbe.elementwise <Mul> %x, %w : (tensor<?x4xf32>, tensor<4xf32>) -> tensor<?x4xf32> loc("scale")
  %1 = tbe.elementwise <Relu> %0 : tensor<?x4xf32> loc("relu")
  return %1 : tensor<?x4xf32>
}
