// Two entry points over one weight and one state.
!line = tensor<1x1x4xf32>
!page = tensor<1x3x4xf32>

func.func @write(%x: !line {tbe.name = "x"}, %at: tensor<1xi64> {tbe.name = "at"},
                 %page: !page {tbe.state = "page"})
    -> (!line {tbe.name = "written"}, !page {tbe.state = "page"}) {
  %w = tbe.constant dense<[[[1.0, 2.0, 3.0, 4.0]]]> : !line
  %0 = tbe.elementwise <Mul> %x, %w : !line
  %1 = tbe.update %page, %0 at %at axis 1 : (!page, !line, tensor<1xi64>) -> !page
  return %0, %1 : !line, !page
}

func.func @total(%page: !page {tbe.state = "page"}) -> (!line {tbe.name = "total"}) {
  %w = tbe.constant dense<[[[1.0, 2.0, 3.0, 4.0]]]> : !line
  %0 = tbe.reduce <Sum> %page axes [1] : !page -> !line
  %1 = tbe.elementwise <Add> %0, %w : !line
  return %1 : !line
}
