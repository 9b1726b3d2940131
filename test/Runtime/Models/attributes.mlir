// Each kind of attribute that AscendCL can pass.
func.func @attributes(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tbe.generic "Custom"(%x) attrs {
    a = true, b = -3, c = 0.5 : f32, d = "text", e = f16, f = [1, 2], g = [true, false],
    h = [1.5 : f32, -2.0 : f32], i = ["one", "", "three"], j = [[1, 2], [], [3]]
  } : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
