// In each function, scope 1 breaks the rule that it is named after, and scope 2 just keeps it.
// RUN: tbe-opt %s --split-input-file --verify-diagnostics --tbe-check-fusion

!x = tensor<1x16x8x8xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>
!w = tensor<16x16x1x1xf16, #tbe.layout<NCHW as FRACTAL_Z, c0 = 16>>
!w8 = tensor<16x16x1x1xi8, #tbe.layout<NCHW as FRACTAL_Z, c0 = 32>>
!b = tensor<16xf16>
!v = tensor<64xf16>

module attributes {tbe.target = #tbe.target<"Ascend310P3">} {
func.func @engine(%x: !v, %y: tensor<4xf64>) {
  %0 = tbe.elementwise <Exp> %x {tbe.scope = 1} : !v
  // expected-error @+1 {{(Neg) runs on the AI CPU}}
  %1 = tbe.elementwise <Neg> %0 on <ai_cpu "Neg"> {tbe.scope = 1} : !v
  %2 = tbe.elementwise <Exp> %x {tbe.scope = 2} : !v
  %3 = tbe.elementwise <Neg> %2 on <ai_core "Neg"> {tbe.scope = 2} : !v
  // expected-error @+1 {{has no AI Core kernel for}}
  %4 = tbe.elementwise <Exp> %y {tbe.scope = 3} : tensor<4xf64>
  %5 = tbe.elementwise <Identity> %4 : tensor<4xf64>
  // expected-error @+2 {{'pattern': the members are not connected}}
  // expected-error @+1 {{has no AI Core kernel for}}
  %6 = tbe.elementwise <Exp> %y {tbe.scope = 3} : tensor<4xf64>
  return
}

func.func @pattern(%x: !x, %w: !w) {
  %0 = tbe.conv %x, %w {tbe.scope = 1} : (!x, !w) -> !x
  // expected-error @+1 {{'pattern': Ascend310P3 has no fusion of Conv2D + Sigmoid}}
  %1 = tbe.elementwise <Sigmoid> %0 {tbe.scope = 1} : !x
  %2 = tbe.conv %x, %w {tbe.scope = 2} : (!x, !w) -> !x
  %3 = tbe.elementwise <Sigmoid> %2 {tbe.scope = 2} : !x
  %4 = tbe.elementwise <Mul> %2, %3 {tbe.scope = 2} : !x
  return
}

func.func @quantisation_chain(%x: !x, %w: !w, %w8: !w8, %scale: !b) {
  %0 = tbe.conv %x, %w {tbe.scope = 1} : (!x, !w) -> !x
  %1 = tbe.generic "AscendQuant"(%0) {tbe.scope = 1} : (!x) -> tensor<1x16x8x8xi8>
  // expected-error @+1 {{no fusion of Conv2D + AscendQuant + Relu}}
  %2 = tbe.elementwise <Relu> %1 {tbe.scope = 1} : tensor<1x16x8x8xi8>
  %3 = tbe.conv %1, %w8 {tbe.scope = 2} : (tensor<1x16x8x8xi8>, !w8) -> tensor<1x16x8x8xi32>
  %4 = tbe.generic "AscendDequant"(%3, %scale) {tbe.scope = 2} : (tensor<1x16x8x8xi32>, !b) -> !x
  %5 = tbe.elementwise <Relu> %4 {tbe.scope = 2} : !x
  %6 = tbe.generic "AscendQuant"(%5) {tbe.scope = 2} : (!x) -> tensor<1x16x8x8xi8>
  return
}

func.func @cycle(%x: !v) {
  %0 = tbe.elementwise <Exp> %x {tbe.scope = 1} : !v
  // expected-error @+1 {{(Tanh) would have to run both after the group and before it}}
  %1 = tbe.elementwise <Tanh> %0 : !v
  %2 = tbe.elementwise <Add> %0, %1 {tbe.scope = 1} : !v
  %3 = tbe.elementwise <Exp> %x {tbe.scope = 2} : !v
  %4 = tbe.elementwise <Tanh> %x : !v
  %5 = tbe.elementwise <Add> %3, %4 {tbe.scope = 2} : !v
  return
}

// Either group alone would do.
func.func @cycle_through_an_earlier_group(%x: !v) {
  // expected-error @+1 {{'cycle'}}
  %0 = tbe.elementwise <Exp> %x {tbe.scope = 2} : !v
  %1 = tbe.elementwise <Tanh> %x {tbe.scope = 1} : !v
  %2 = tbe.elementwise <Add> %0, %1 {tbe.scope = 2} : !v
  %3 = tbe.elementwise <Mul> %0, %1 {tbe.scope = 1} : !v
  return
}

func.func @cycle_through_tokens(%x: !v) {
  %0 = tbe.elementwise <Exp> %x {tbe.scope = 1, tbe.signals = ["a"]} : !v
  // expected-error @+1 {{'cycle'}}
  %1 = tbe.elementwise <Tanh> %x {tbe.waits = ["a"], tbe.signals = ["b"]} : !v
  %2 = tbe.elementwise <Neg> %0 {tbe.scope = 1, tbe.waits = ["b"]} : !v
  %3 = tbe.elementwise <Exp> %x {tbe.scope = 2, tbe.signals = ["c"]} : !v
  %4 = tbe.elementwise <Neg> %3 {tbe.scope = 2, tbe.waits = ["b", "c"]} : !v
  return
}

func.func @layout(%x: !x, %plain: tensor<1x16x8x8xf16>, %one: tensor<1xf16>) {
  %0 = tbe.elementwise <Exp> %x {tbe.scope = 1} : !x
  // expected-error @+1 {{(Add) reads float16 row-major, but writes float16 NC1HWC0}}
  %1 = tbe.elementwise <Add> %0, %plain {tbe.scope = 1} : (!x, tensor<1x16x8x8xf16>) -> !x
  %2 = tbe.elementwise <Exp> %x {tbe.scope = 2} : !x
  %3 = tbe.elementwise <Add> %2, %one {tbe.scope = 2} : (!x, tensor<1xf16>) -> !x
  return
}

func.func @dtype(%x: tensor<16x16xf16>, %image: !x, %w: !w) {
  %0 = tbe.conv %image, %w {tbe.scope = 1} : (!x, !w) -> !x
  %sum = tbe.elementwise <Add> %0, %image {tbe.scope = 1} : !x
  // expected-error @+1 {{(Cast) turns float16 into float32, which TbeConvDoubleInFusionPass cannot}}
  %1 = tbe.cast %sum {tbe.scope = 1} : !x -> tensor<1x16x8x8xf32, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>
  %2 = tbe.elementwise <Exp> %x {tbe.scope = 2} : tensor<16x16xf16>
  %3 = tbe.cast %2 {tbe.scope = 2} : tensor<16x16xf16> -> tensor<16x16xf32>
  return
}

func.func @dynamic_shape(%x: !v, %y: tensor<?xf16>) {
  %0 = tbe.elementwise <Exp> %x {tbe.scope = 1} : !v
  // expected-error @+1 {{(Add) has dynamic shapes, but}}
  %1 = tbe.elementwise <Add> %0, %y {tbe.scope = 1} : (!v, tensor<?xf16>) -> !v
  %2 = tbe.elementwise <Exp> %y {tbe.scope = 2} : tensor<?xf16>
  %3 = tbe.elementwise <Add> %2, %y {tbe.scope = 2} : tensor<?xf16>
  return
}

func.func @dynamic_epilogue(%x: tensor<?x16xf16>, %w: tensor<16x16xf16>) {
  // expected-error @+1 {{takes only static shapes}}
  %0 = tbe.matmul %x, %w {tbe.scope = 1} : (tensor<?x16xf16>, tensor<16x16xf16>) -> tensor<?x16xf16>
  %1 = tbe.elementwise <Relu> %0 {tbe.scope = 1} : tensor<?x16xf16>
  %2 = tbe.elementwise <Relu> %x {tbe.scope = 2} : tensor<?x16xf16>
  %3 = tbe.reduce <Sum> %2 axes [1] {tbe.scope = 2} : tensor<?x16xf16> -> tensor<?x1xf16>
  return
}

func.func @users_of_a_chain(%x: !x, %w: !w) -> (!x, !x) {
  // expected-error @+1 {{is also used outside, but TbeConvCommonRules0FusionPass writes only its last result}}
  %0 = tbe.conv %x, %w {tbe.scope = 1} : (!x, !w) -> !x
  %1 = tbe.elementwise <Relu> %0 {tbe.scope = 1} : !x
  %2 = tbe.conv %x, %w {tbe.scope = 2} : (!x, !w) -> !x
  %3 = tbe.elementwise <Relu> %2 {tbe.scope = 2} : !x
  return %0, %3 : !x, !x
}

func.func @users(%x: !v) {
  // expected-error @+1 {{has more than 6 users}}
  %100 = tbe.elementwise <Exp> %x {tbe.scope = 1} : !v
  %101 = tbe.elementwise <Neg> %100 {tbe.scope = 1} : !v
  %102 = tbe.elementwise <Neg> %100 {tbe.scope = 1} : !v
  %103 = tbe.elementwise <Neg> %100 {tbe.scope = 1} : !v
  %104 = tbe.elementwise <Neg> %100 {tbe.scope = 1} : !v
  %105 = tbe.elementwise <Neg> %100 {tbe.scope = 1} : !v
  %106 = tbe.elementwise <Neg> %100 {tbe.scope = 1} : !v
  %107 = tbe.elementwise <Neg> %100 {tbe.scope = 1} : !v
  %200 = tbe.elementwise <Exp> %x {tbe.scope = 2} : !v
  %201 = tbe.elementwise <Neg> %200 {tbe.scope = 2} : !v
  %202 = tbe.elementwise <Neg> %200 {tbe.scope = 2} : !v
  %203 = tbe.elementwise <Neg> %200 {tbe.scope = 2} : !v
  %204 = tbe.elementwise <Neg> %200 {tbe.scope = 2} : !v
  %205 = tbe.elementwise <Neg> %200 {tbe.scope = 2} : !v
  %206 = tbe.elementwise <Neg> %200 {tbe.scope = 2} : !v
  return
}

func.func @size(%x: !v) {
  %100 = tbe.elementwise <Neg> %x {tbe.scope = 1} : !v
  %101 = tbe.elementwise <Neg> %100 {tbe.scope = 1} : !v
  %102 = tbe.elementwise <Neg> %101 {tbe.scope = 1} : !v
  %103 = tbe.elementwise <Neg> %102 {tbe.scope = 1} : !v
  %104 = tbe.elementwise <Neg> %103 {tbe.scope = 1} : !v
  %105 = tbe.elementwise <Neg> %104 {tbe.scope = 1} : !v
  %106 = tbe.elementwise <Neg> %105 {tbe.scope = 1} : !v
  %107 = tbe.elementwise <Neg> %106 {tbe.scope = 1} : !v
  %108 = tbe.elementwise <Neg> %107 {tbe.scope = 1} : !v
  %109 = tbe.elementwise <Neg> %108 {tbe.scope = 1} : !v
  %110 = tbe.elementwise <Neg> %109 {tbe.scope = 1} : !v
  %111 = tbe.elementwise <Neg> %110 {tbe.scope = 1} : !v
  %112 = tbe.elementwise <Neg> %111 {tbe.scope = 1} : !v
  %113 = tbe.elementwise <Neg> %112 {tbe.scope = 1} : !v
  %114 = tbe.elementwise <Neg> %113 {tbe.scope = 1} : !v
  %115 = tbe.elementwise <Neg> %114 {tbe.scope = 1} : !v
  %116 = tbe.elementwise <Neg> %115 {tbe.scope = 1} : !v
  %117 = tbe.elementwise <Neg> %116 {tbe.scope = 1} : !v
  %118 = tbe.elementwise <Neg> %117 {tbe.scope = 1} : !v
  %119 = tbe.elementwise <Neg> %118 {tbe.scope = 1} : !v
  %120 = tbe.elementwise <Neg> %119 {tbe.scope = 1} : !v
  %121 = tbe.elementwise <Neg> %120 {tbe.scope = 1} : !v
  %122 = tbe.elementwise <Neg> %121 {tbe.scope = 1} : !v
  %123 = tbe.elementwise <Neg> %122 {tbe.scope = 1} : !v
  %124 = tbe.elementwise <Neg> %123 {tbe.scope = 1} : !v
  %125 = tbe.elementwise <Neg> %124 {tbe.scope = 1} : !v
  %126 = tbe.elementwise <Neg> %125 {tbe.scope = 1} : !v
  %127 = tbe.elementwise <Neg> %126 {tbe.scope = 1} : !v
  %128 = tbe.elementwise <Neg> %127 {tbe.scope = 1} : !v
  // expected-error @+1 {{'size': the group would have 30 members, but the limit is 29}}
  %129 = tbe.elementwise <Neg> %128 {tbe.scope = 1} : !v
  %200 = tbe.elementwise <Neg> %x {tbe.scope = 2} : !v
  %201 = tbe.elementwise <Neg> %200 {tbe.scope = 2} : !v
  %202 = tbe.elementwise <Neg> %201 {tbe.scope = 2} : !v
  %203 = tbe.elementwise <Neg> %202 {tbe.scope = 2} : !v
  %204 = tbe.elementwise <Neg> %203 {tbe.scope = 2} : !v
  %205 = tbe.elementwise <Neg> %204 {tbe.scope = 2} : !v
  %206 = tbe.elementwise <Neg> %205 {tbe.scope = 2} : !v
  %207 = tbe.elementwise <Neg> %206 {tbe.scope = 2} : !v
  %208 = tbe.elementwise <Neg> %207 {tbe.scope = 2} : !v
  %209 = tbe.elementwise <Neg> %208 {tbe.scope = 2} : !v
  %210 = tbe.elementwise <Neg> %209 {tbe.scope = 2} : !v
  %211 = tbe.elementwise <Neg> %210 {tbe.scope = 2} : !v
  %212 = tbe.elementwise <Neg> %211 {tbe.scope = 2} : !v
  %213 = tbe.elementwise <Neg> %212 {tbe.scope = 2} : !v
  %214 = tbe.elementwise <Neg> %213 {tbe.scope = 2} : !v
  %215 = tbe.elementwise <Neg> %214 {tbe.scope = 2} : !v
  %216 = tbe.elementwise <Neg> %215 {tbe.scope = 2} : !v
  %217 = tbe.elementwise <Neg> %216 {tbe.scope = 2} : !v
  %218 = tbe.elementwise <Neg> %217 {tbe.scope = 2} : !v
  %219 = tbe.elementwise <Neg> %218 {tbe.scope = 2} : !v
  %220 = tbe.elementwise <Neg> %219 {tbe.scope = 2} : !v
  %221 = tbe.elementwise <Neg> %220 {tbe.scope = 2} : !v
  %222 = tbe.elementwise <Neg> %221 {tbe.scope = 2} : !v
  %223 = tbe.elementwise <Neg> %222 {tbe.scope = 2} : !v
  %224 = tbe.elementwise <Neg> %223 {tbe.scope = 2} : !v
  %225 = tbe.elementwise <Neg> %224 {tbe.scope = 2} : !v
  %226 = tbe.elementwise <Neg> %225 {tbe.scope = 2} : !v
  %227 = tbe.elementwise <Neg> %226 {tbe.scope = 2} : !v
  %228 = tbe.elementwise <Neg> %227 {tbe.scope = 2} : !v
  return
}

func.func @stream(%x: !v) {
  %0 = tbe.elementwise <Exp> %x {tbe.scope = 1, tbe.stream = "side"} : !v
  // expected-error @+1 {{has no stream label, but}}
  %1 = tbe.elementwise <Neg> %0 {tbe.scope = 1} : !v
  %2 = tbe.elementwise <Exp> %x {tbe.scope = 2, tbe.stream = "side"} : !v
  %3 = tbe.elementwise <Neg> %2 {tbe.scope = 2, tbe.stream = "side"} : !v
  return
}

// The input and the result of Exp, each double-buffered, take 8 bytes an element.
func.func @unified_buffer(%x: tensor<32769xf16>, %y: tensor<32768xf16>) {
  %0 = tbe.elementwise <Exp> %x {tbe.scope = 1} : tensor<32769xf16>
  // expected-error @+1 {{the smallest tile needs 262152 bytes, but the Unified Buffer of Ascend310P3 has 262144}}
  %1 = tbe.reduce <Max> %0 axes [0] {tbe.scope = 1} : tensor<32769xf16> -> tensor<1xf16>
  %2 = tbe.elementwise <Exp> %y {tbe.scope = 2} : tensor<32768xf16>
  %3 = tbe.reduce <Max> %2 axes [0] {tbe.scope = 2} : tensor<32768xf16> -> tensor<1xf16>
  return
}

func.func @atomic(%x: !v) {
  // expected-error @+1 {{is whole only once all its parts have added to it}}
  %0 = tbe.reduce <Sum> %x axes [0] parts 2 {tbe.scope = 1} : !v -> tensor<1xf16>
  %1 = tbe.elementwise <Sqrt> %0 {tbe.scope = 1} : tensor<1xf16>
  %2 = tbe.elementwise <Sqrt> %x {tbe.scope = 2} : !v
  %3 = tbe.reduce <Sum> %2 axes [0] parts 2 {tbe.scope = 2} : !v -> tensor<1xf16>
  return
}

func.func @shape(%x: !v, %small: tensor<1xf16>) -> tensor<1xf16> {
  // expected-error @+1 {{'shape': the group would write both 1 and 64}}
  %0 = tbe.elementwise <Exp> %small {tbe.scope = 1} : tensor<1xf16>
  %1 = tbe.elementwise <Add> %x, %0 {tbe.scope = 1} : (!v, tensor<1xf16>) -> !v
  %2 = tbe.elementwise <Exp> %small {tbe.scope = 2} : tensor<1xf16>
  %3 = tbe.elementwise <Add> %x, %2 {tbe.scope = 2} : (!v, tensor<1xf16>) -> !v
  return %0 : tensor<1xf16>
}

func.func @view(%x: tensor<4x2xf16>, %two: tensor<2xf16>, %four: tensor<4xf16>) {
  %0 = tbe.elementwise <Add> %x, %two {tbe.scope = 1} : (tensor<4x2xf16>, tensor<2xf16>) -> tensor<4x2xf16>
  %1 = tbe.reshape %0 on <view> : tensor<4x2xf16> -> tensor<2x4xf16>
  // expected-error @+1 {{operands broadcast on both sides of the change of shape}}
  %2 = tbe.elementwise <Mul> %1, %four {tbe.scope = 1} : (tensor<2x4xf16>, tensor<4xf16>) -> tensor<2x4xf16>
  %3 = tbe.elementwise <Add> %x, %two {tbe.scope = 2} : (tensor<4x2xf16>, tensor<2xf16>) -> tensor<4x2xf16>
  %4 = tbe.reshape %3 on <view> : tensor<4x2xf16> -> tensor<2x4xf16>
  %5 = tbe.elementwise <Neg> %4 {tbe.scope = 2} : tensor<2x4xf16>
  return
}

func.func @every_broken_rule_of_a_region_is_reported(%x: !x, %w: !w) -> !x {
  %y = tbe.fused -> !x {
    %0 = tbe.conv %x, %w {tbe.stream = "side"} : (!x, !w) -> !x
    // expected-error @+3 {{'engine'}}
    // expected-error @+2 {{'pattern'}}
    // expected-error @+1 {{'stream'}}
    %1 = tbe.elementwise <Exp> %0 on <ai_cpu "Exp"> : !x
    tbe.yield %1 : !x
  }
  return %y : !x
}
}

// -----

!x = tensor<1x16x8x8xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>
!w = tensor<16x16x1x1xf16, #tbe.layout<NCHW as FRACTAL_Z, c0 = 16>>
!b = tensor<16xf16>
!v = tensor<64xf16>
!nz = tensor<32x32xf16, #tbe.layout<ND as FRACTAL_NZ, c0 = 16>>

module attributes {tbe.target = #tbe.target<"Ascend910B2">} {
func.func @fix_pipe(%x: !x, %w: !w, %a: !nz) {
  %0 = tbe.conv %x, %w {tbe.scope = 1} : (!x, !w) -> !x
  // expected-error @+1 {{Ascend910B2 has no fusion of Conv2D + Relu6}}
  %1 = tbe.elementwise <Relu6> %0 {tbe.scope = 1} : !x
  %2 = tbe.matmul %a, %a {tbe.scope = 2} : (!nz, !nz) -> !nz
  %3 = tbe.elementwise <Relu> %2 {tbe.scope = 2} : !nz
  %4 = tbe.trans_data %3 {tbe.scope = 2} : !nz -> tensor<32x32xf16>
  return
}

func.func @tokens_in_a_cycle(%x: !v) {
  // expected-error @+1 {{can never run}}
  %0 = tbe.elementwise <Exp> %x {tbe.waits = ["a"]} : !v
  %1 = tbe.elementwise <Neg> %0 {tbe.signals = ["a"]} : !v
  return
}
}
