// The precision of an operator, and the overflow check.
func.func @precision(%x: tensor<4xf32>) -> tensor<4xf32>
    attributes {tbe.check_overflow,
                tbe.check_underflow = [{input = 0, least = 1.0e-4 : f32, node = "relu"}],
                tbe.precision = #tbe.precision<kept>} {
  %y = tbe.elementwise <Relu> %x {tbe.precision = #tbe.precision<float16>} : tensor<4xf32>
  return %y : tensor<4xf32>
}
