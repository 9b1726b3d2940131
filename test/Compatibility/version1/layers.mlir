!heads = tensor<1x4x2x32xf16>
!rows = tensor<4x64xf16>

module attributes {tbe.target = #tbe.target<"Ascend910B2", backend = "aclnn">} {
  func.func @layers(%x: !heads, %hidden: tensor<1x1x4x4xi1>, %bias: tensor<1x2x4x4xf16>, %y: !rows,
                    %scale: tensor<64xf16>, %levels: tensor<8x32xui8>, %groups: tensor<8x2xf16>,
                    %at: tensor<1xi64>, %cache: tensor<1x9x2x32xf16> {tbe.state = "keys"})
      -> (tensor<1x9x2x32xf16> {tbe.state = "keys"})
      attributes {tbe.cache_length = 9, tbe.entry = "decode"} {
    %0 = tbe.attention %x, %x, %x hidden %hidden bias %bias scale 0.25 causal zero_rows
        : (!heads, !heads, !heads, tensor<1x1x4x4xi1>, tensor<1x2x4x4xf16>) -> !heads
    %1 = tbe.rotary %x, %x, %x interleaved : (!heads, !heads, !heads) -> !heads
    %2 = tbe.swiglu %y on <ai_core "aclnnSwiGlu" by "aclnn"> : (!rows) -> tensor<4x32xf16>
    %3:3 = tbe.add_norm %y, %y, %scale epsilon 0.5
        : (!rows, !rows, tensor<64xf16>) -> (!rows, !rows, tensor<4x1xf32>)
    %4 = tbe.dequant_matmul %y, %levels, %groups offsets %groups bits 4 group 32
        : (!rows, tensor<8x32xui8>, tensor<8x2xf16>, tensor<8x2xf16>) -> tensor<4x8xf16>
    %5 = tbe.update %cache, %x at %at axis 1
        : (tensor<1x9x2x32xf16>, !heads, tensor<1xi64>) -> tensor<1x9x2x32xf16>
    return %5 : tensor<1x9x2x32xf16>
  }
}
