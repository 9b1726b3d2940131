// A sum, divided by the mean size of its rows: a norm that no library has.
!x = tensor<512x768xf16>
!row = tensor<512x1xf16>
!scalar = tensor<f16>

func.func @norm(%a: !x, %b: !x) -> !x {
  %epsilon = tbe.constant dense<1.0e-3> : !scalar
  %sum = tbe.elementwise <Add> %a, %b : !x
  %size = tbe.elementwise <Abs> %sum : !x
  %mean = tbe.reduce <Mean> %size axes [1] : !x -> !row
  %safe = tbe.elementwise <Add> %mean, %epsilon : (!row, !scalar) -> !row
  %y = tbe.elementwise <Div> %sum, %safe : (!x, !row) -> !x
  return %y : !x
}
