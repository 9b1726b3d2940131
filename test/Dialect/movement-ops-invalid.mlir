// RUN: tbe-opt %s --split-input-file --verify-diagnostics

func.func @trans_data_between_row_major_tensors(%x: tensor<4x4xf16>) {
  // expected-error @+1 {{needs a blocked layout on exactly one side}}
  %0 = tbe.trans_data %x : tensor<4x4xf16> -> tensor<4x4xf16>
  return
}

// -----

func.func @trans_data_between_blocked_layouts(
    %x: tensor<4x4xf32, #tbe.layout<ND as FRACTAL_NZ, c0 = 8>>) {
  // expected-error @+1 {{between two, go through a row-major tensor}}
  %0 = tbe.trans_data %x
      : tensor<4x4xf32, #tbe.layout<ND as FRACTAL_NZ, c0 = 8>> -> tensor<4x4xf32, #tbe.layout<ND as FRACTAL_NZ, c0 = 16>>
  return
}

// -----

func.func @trans_data_changes_the_origin_shape(%x: tensor<4x4xf16>) {
  // expected-error @+1 {{has a result of shape 16x16, but its operands give 4x4}}
  %0 = tbe.trans_data %x
      : tensor<4x4xf16> -> tensor<16x16xf16, #tbe.layout<ND as FRACTAL_NZ, c0 = 16>>
  return
}

// -----

func.func @reshape_changes_the_count(%x: tensor<4x6xf32>) {
  // expected-error @+1 {{cannot reshape 4x6 to 5x5}}
  %0 = tbe.reshape %x : tensor<4x6xf32> -> tensor<5x5xf32>
  return
}

// -----

func.func @reshape_cannot_fill_the_unknown_dim(%x: tensor<4x6xf32>) {
  // expected-error @+1 {{cannot reshape 4x6 to 5x?}}
  %0 = tbe.reshape %x : tensor<4x6xf32> -> tensor<5x?xf32>
  return
}

// -----

func.func @reshape_to_an_unknown_rank(%x: tensor<4x6xf32>) {
  // expected-error @+1 {{needs the new shape as its result type}}
  %0 = tbe.reshape %x : tensor<4x6xf32> -> tensor<*xf32>
  return
}

// -----

func.func @transpose_repeats_a_dim(%x: tensor<4x6xf32>) {
  // expected-error @+1 {{needs a permutation of the 2 dims of 4x6}}
  %0 = tbe.transpose %x [0, 0] : tensor<4x6xf32> -> tensor<4x4xf32>
  return
}

// -----

func.func @concat_other_dims_differ(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{cannot join 2x3 and 2x4 along axis 0}}
  %0 = tbe.concat %a, %b axis 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @concat_ranks_differ(%a: tensor<2x3xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot join 2x3 and 3 along axis 0}}
  %0 = tbe.concat %a, %b axis 0 : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @concat_axis_is_out_of_range(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{has axis 1, but its input has rank 1}}
  %0 = tbe.concat %a, %b axis 1 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @slice_omits_a_dim(%x: tensor<4x6xf32>) {
  // expected-error @+1 {{needs an offset, a size and a stride for each dim of 4x6}}
  %0 = tbe.slice %x [0] [2] [1] : tensor<4x6xf32> -> tensor<2x6xf32>
  return
}

// -----

func.func @slice_runs_past_the_end(%x: tensor<8xf32>) {
  // expected-error @+1 {{takes 4 elements from 2 in steps of 2, outside dim 0 of 8}}
  %0 = tbe.slice %x [2] [4] [2] : tensor<8xf32> -> tensor<4xf32>
  return
}

// -----

func.func @slice_runs_past_the_start(%x: tensor<8xf32>) {
  // expected-error @+1 {{takes 4 elements from 2 in steps of -1, outside dim 0 of 8}}
  %0 = tbe.slice %x [2] [4] [-1] : tensor<8xf32> -> tensor<4xf32>
  return
}

// -----

func.func @pad_omits_a_dim(%x: tensor<4x6xf32>) {
  // expected-error @+1 {{needs a low and a high count for each dim of 4x6}}
  %0 = tbe.pad <Constant> %x low [1] high [1] : tensor<4x6xf32> -> tensor<6x6xf32>
  return
}

// -----

func.func @pad_reflects_more_than_there_is(%x: tensor<4xf32>) {
  // expected-error @+1 {{cannot take 4 elements from a dim of 4}}
  %0 = tbe.pad <Reflect> %x low [4] high [0] : tensor<4xf32> -> tensor<8xf32>
  return
}

// -----

func.func @pad_repeats_the_edge_of_nothing(%x: tensor<0xf32>) {
  // expected-error @+1 {{cannot take 1 elements from a dim of 0}}
  %0 = tbe.pad <Edge> %x low [0] high [1] : tensor<0xf32> -> tensor<1xf32>
  return
}

// -----

func.func @gather_axis_is_out_of_range(%x: tensor<4x6xf32>, %i: tensor<3xi32>) {
  // expected-error @+1 {{has axis 2, but its input has rank 2}}
  %0 = tbe.gather %x, %i axis 2 : (tensor<4x6xf32>, tensor<3xi32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @gather_result_keeps_the_axis(%x: tensor<4x6xf32>, %i: tensor<3xi32>) {
  // expected-error @+1 {{has a result of shape 4x6, but its operands give 4x3}}
  %0 = tbe.gather %x, %i axis 1 : (tensor<4x6xf32>, tensor<3xi32>) -> tensor<4x6xf32>
  return
}
