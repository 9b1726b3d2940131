// Multiplies a row by a matrix as often as `steps` is long, and gives `rows` copies of the result.
!b = !tbe.buffer
#count = #tbe.sizes<(k = 0:9) [0, k]>
#copies = #tbe.sizes<(k = 0:9) [k, 2]>

func.func @powers(
    %x: !b {tbe.input = #tbe.tensor_desc<1x2xf32, <ND>, name = "x">},
    %steps: !b {tbe.input = #tbe.tensor_desc<?xf32, <ND, range = [0:?]>, name = "steps">},
    %rows: !b {tbe.input = #tbe.tensor_desc<1xi32, <ND>, name = "rows">},
    %y: !b {tbe.output = #tbe.tensor_desc<?x2xf32, <ND, range = [0:9, 2]>, name = "y">})
    attributes {tbe.entry = "main"} {
  %last = tbe.loop %steps while %steps carry(%x) limit 100 : (!b, !b, !b) -> !b {
  ^bb0(%step: !b, %row: !b):
    %next = tbe.run "multiply"(%row) : (!b) -> !b
    tbe.next %steps, %next : !b, !b
  }
  %count = tbe.read_dims %rows most 9 : !b -> !b
  %all = tbe.run "repeat"(%last, %count) : (!b, !b) -> !b
  tbe.give %all
  return
}

func.func @multiply(%row: tensor<1x2xf32> loc("row")) -> tensor<1x2xf32>
    attributes {tbe.entry = "multiply"} {
  %w = tbe.constant dense<[[1.0, 0.0], [1.0, 2.0]]> : tensor<2x2xf32>
  %y = tbe.matmul %row, %w : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32> loc("dense")
  return %y : tensor<1x2xf32>
}

func.func @repeat(%row: tensor<1x2xf32>, %count: tensor<0x?xi8, #count>)
    -> tensor<?x2xf32, #copies> attributes {tbe.entry = "repeat"} {
  %y = tbe.expand %row : tensor<1x2xf32> -> tensor<?x2xf32, #copies>
  return %y : tensor<?x2xf32, #copies>
}
