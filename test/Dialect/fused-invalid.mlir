// RUN: tbe-opt %s --split-input-file --verify-diagnostics

func.func @results_out_of_order(%x: tensor<4xf16>) {
  %y:2 = tbe.fused -> tensor<4xf16>, tensor<4xf16> {
    %0 = tbe.elementwise <Exp> %x : tensor<4xf16>
    %1 = tbe.elementwise <Neg> %x : tensor<4xf16>
    // expected-error @-3 {{must yield results of its members that are not views, once each and in order}}
    tbe.yield %1, %0 : tensor<4xf16>, tensor<4xf16>
  }
  return
}

// -----

func.func @a_result_is_lost(%x: tensor<4xf16>) {
  %y = tbe.fused -> tensor<4xf16> {
    // expected-error @+1 {{has a result that the group neither reads nor yields}}
    %0 = tbe.elementwise <Exp> %x : tensor<4xf16>
    %1 = tbe.elementwise <Neg> %x : tensor<4xf16>
    tbe.yield %1 : tensor<4xf16>
  }
  return
}

// -----

func.func @depth_without_rows(%x: tensor<4xf16>) {
  // expected-error @+1 {{has `rows` exactly if it has `l1 <depth>`}}
  %y = tbe.fused l1 <depth> -> tensor<4xf16> {
    %0 = tbe.elementwise <Exp> %x : tensor<4xf16>
    tbe.yield %0 : tensor<4xf16>
  }
  return
}

// -----

func.func @a_view_that_moves_bytes(%x: tensor<2x3xf16>) {
  // expected-error @+1 {{cannot be a view}}
  %0 = tbe.transpose %x [1, 0] on <view> : tensor<2x3xf16> -> tensor<3x2xf16>
  return
}

// -----

func.func @parts_of_a_maximum(%x: tensor<8xf16>) {
  // expected-error @+1 {{can have parts only as a sum}}
  %0 = tbe.reduce <Max> %x axes [0] parts 2 : tensor<8xf16> -> tensor<1xf16>
  return
}

// -----

func.func @saturation_at_run_time(%x: tensor<8xf32>) {
  // expected-error @+1 {{can saturate only to f16, in a tbe.deferred}}
  %0 = tbe.cast %x saturate : tensor<8xf32> -> tensor<8xf16>
  return
}

// -----

// expected-error @+1 {{unknown chip 'Ascend999'}}
module attributes {tbe.target = #tbe.target<"Ascend999">} {}
