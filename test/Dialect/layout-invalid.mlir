// RUN: tbe-opt %s --split-input-file --verify-diagnostics --mlir-print-local-scope \
// RUN:   | FileCheck %s

// Rules L1 to L16 of docs/descriptor.md. A case with a CHECK is the nearest valid layout.

func.func private @l1_depth_would_be_dropped() attributes {
  // expected-error @+1 {{L1: NCDHW cannot be stored as NC1HWC0; a 3-D format (with D) pairs only with another}}
  case = #tbe.layout<NCDHW as NC1HWC0, c0 = 16>}

// -----

func.func private @l1_filter_without_depth() attributes {
  // expected-error @+1 {{L1: NCHW cannot be stored as FRACTAL_Z_3D}}
  case = #tbe.layout<NCHW as FRACTAL_Z_3D, c0 = 16>}

// -----

// CHECK-LABEL: @l1_an_image_may_gain_a_depth
// CHECK-SAME: tensor<1x3x8x8xf16, #tbe.layout<NCHW as NDC1HWC0, c0 = 16>>
func.func private @l1_an_image_may_gain_a_depth(
  tensor<1x3x8x8xf16, #tbe.layout<NCHW as NDC1HWC0, c0 = 16>>)

// -----

func.func private @l2_c0_is_missing() attributes {
  // expected-error @+1 {{L2: NC1HWC0 needs its tile width; add c0 = 16 or another}}
  case = #tbe.layout<NCHW as NC1HWC0>}

// -----

func.func private @l2_the_name_fixes_c0() attributes {
  // expected-error @+1 {{L2: ND as FRACTAL_NZ_C0_8 takes no C0, but has c0 = 8; remove it}}
  case = #tbe.layout<ND as FRACTAL_NZ_C0_8, c0 = 8>}

// -----

func.func private @l3_c0_is_no_power_of_two() attributes {
  // expected-error @+1 {{L3: c0 is 12; use a power of two from 1 to 16384}}
  case = #tbe.layout<NCHW as NC1HWC0, c0 = 12>}

// -----

func.func private @l3_c0_exceeds_the_packed_format() attributes {
  // expected-error @+1 {{L3: c0 is 32768}}
  case = #tbe.layout<NCHW as NC1HWC0, c0 = 32768>}

// -----

func.func private @l3_c04_tile_is_narrower_than_a_pixel() attributes {
  // expected-error @+1 {{L3: c0 is 2; use a power of two from 4 to 16384}}
  case = #tbe.layout<NCHW as FRACTAL_Z_C04, c0 = 2>}

// -----

// CHECK-LABEL: @l3_widest_tile
// CHECK-SAME: #tbe.layout<NCHW as NC1HWC0, c0 = 16384>
func.func private @l3_widest_tile() attributes {
  case = #tbe.layout<NCHW as NC1HWC0, c0 = 16384>}

// -----

func.func private @l4_no_groups() attributes {
  // expected-error @+1 {{L4: groups is 0; use 1 to 65535}}
  case = #tbe.layout<NCHW as FRACTAL_Z, c0 = 16, groups = 0>}

// -----

func.func private @l4_groups_exceed_the_sub_format() attributes {
  // expected-error @+1 {{L4: groups is 65536}}
  case = #tbe.layout<NCHW as FRACTAL_Z, c0 = 16, groups = 65536>}

// -----

func.func private @l4_groups_on_a_feature_map() attributes {
  // expected-error @+1 {{L4: NC1HWC0 cannot have 2 groups; only FRACTAL_Z and FRACTAL_Z_3D can}}
  case = #tbe.layout<NCHW as NC1HWC0, c0 = 16, groups = 2>}

// -----

// CHECK-LABEL: @l4_most_groups
// CHECK-SAME: #tbe.layout<NCHW as FRACTAL_Z, c0 = 16, groups = 65535>
func.func private @l4_most_groups() attributes {
  case = #tbe.layout<NCHW as FRACTAL_Z, c0 = 16, groups = 65535>}

// -----

func.func private @l5_axes_out_of_order() attributes {
  // expected-error @+1 {{L5: axes "CN" are not axes of NCHW; use its letters in their order}}
  case = #tbe.layout<NCHW as NC1HWC0, c0 = 16, axes = CN>}

// -----

// CHECK-LABEL: @l5_axes_may_skip_letters
// CHECK-SAME: #tbe.layout<NCHW as NC1HWC0, c0 = 16, axes = NW>
func.func private @l5_axes_may_skip_letters() attributes {
  case = #tbe.layout<NCHW as NC1HWC0, c0 = 16, axes = NW>}

// -----

func.func private @l6_rnn_sizes_are_missing() attributes {
  // expected-error @+1 {{L6: FRACTAL_ZN_RNN needs the input and hidden size; add them}}
  case = #tbe.layout<ND as FRACTAL_ZN_RNN, c0 = 16>}

// -----

func.func private @l6_rnn_sizes_on_a_matrix() attributes {
  // expected-error @+1 {{L6: FRACTAL_NZ takes no RNN sizes; remove them}}
  case = #tbe.layout<ND as FRACTAL_NZ, c0 = 16, rnn = [20, 33]>}

// -----

func.func private @l6_empty_state() attributes {
  // expected-error @+1 {{L6: the RNN state size is 0; use 1 or more}}
  case = #tbe.layout<ND as FRACTAL_ZN_RNN, c0 = 16, rnn = [20, 33, 0]>}

// -----

func.func private @l7_more_dims_than_axes(
  // expected-error @+1 {{L7: origin format NCHW names 4 axes, but the tensor has rank 5; use ND for unnamed axes}}
  tensor<8x1x32x32x16xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>)

// -----

func.func private @l7_rank_26(
  // expected-error @+1 {{L7: the tensor has rank 26, but CANN's limit is 25; merge some dims}}
  tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf16, #tbe.layout<ND>>)

// -----

// CHECK-LABEL: @l7_rank_25
// CHECK-SAME: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf16, #tbe.layout<ND>>
func.func private @l7_rank_25(
  tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf16, #tbe.layout<ND>>)

// -----

func.func private @l7_nd_has_more_dims_than_its_storage_names(
  // expected-error @+1 {{L7: storage format NHWC names 4 axes, but the tensor has rank 5}}
  tensor<2x3x4x5x6xf16, #tbe.layout<ND as NHWC>>)

// -----

func.func private @l8_axes_name_too_few_dims(
  // expected-error @+1 {{L8: axes "NC" name 2 dims, but the tensor has rank 3; give one letter for each dim}}
  tensor<2x3x4xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16, axes = NC>>)

// -----

func.func private @l9_unnamed_axes(
  // expected-error @+1 {{L9: NC1HWC0 needs named axes, but the tensor is ND of rank 3; use an origin format such as NCHW}}
  tensor<2x3x4xf16, #tbe.layout<ND as NC1HWC0, c0 = 16>>)

// -----

func.func private @l9_too_few_dims_to_tile(
  // expected-error @+1 {{L9: FRACTAL_ZN_RNN tiles the last 2 dims, but the tensor has rank 1; reshape it}}
  tensor<53xf16, #tbe.layout<ND as FRACTAL_ZN_RNN, c0 = 16, rnn = [20, 33]>>)

// -----

// CHECK-LABEL: @l9_nd_of_rank_4_is_read_as_nchw
// CHECK-SAME: tensor<1x2x3x4xf16, #tbe.layout<ND as NC1HWC0, c0 = 16>>
func.func private @l9_nd_of_rank_4_is_read_as_nchw(
  tensor<1x2x3x4xf16, #tbe.layout<ND as NC1HWC0, c0 = 16>>)

// -----

// CHECK-LABEL: @l9_a_vector_is_a_column
// CHECK-SAME: tensor<33xf16, #tbe.layout<ND as FRACTAL_NZ, c0 = 16>>
func.func private @l9_a_vector_is_a_column(
  tensor<33xf16, #tbe.layout<ND as FRACTAL_NZ, c0 = 16>>)

// -----

func.func private @l10_groups_do_not_divide_n(
  // expected-error @+1 {{L10: 4 groups do not divide the 30 output channels; correct `groups`}}
  tensor<30x4x3x3xf16, #tbe.layout<NCHW as FRACTAL_Z, c0 = 16, groups = 4>>)

// -----

// CHECK-LABEL: @l10_unknown_n_may_divide
// CHECK-SAME: tensor<?x4x3x3xf16, #tbe.layout<NCHW as FRACTAL_Z, c0 = 16, groups = 4>>
func.func private @l10_unknown_n_may_divide(
  tensor<?x4x3x3xf16, #tbe.layout<NCHW as FRACTAL_Z, c0 = 16, groups = 4>>)

// -----

func.func private @l11_five_channels_in_c04(
  // expected-error @+1 {{L11: FRACTAL_Z_C04 holds at most 4 channels, not 5; use FRACTAL_Z}}
  tensor<16x5x3x3xf16, #tbe.layout<NCHW as FRACTAL_Z_C04, c0 = 16>>)

// -----

// CHECK-LABEL: @l11_four_channels_in_c04
// CHECK-SAME: tensor<16x4x3x3xf16, #tbe.layout<NCHW as FRACTAL_Z_C04, c0 = 16>>
func.func private @l11_four_channels_in_c04(
  tensor<16x4x3x3xf16, #tbe.layout<NCHW as FRACTAL_Z_C04, c0 = 16>>)

// -----

func.func private @l12_part_of_a_gate(
  // expected-error @+1 {{L12: the last dim is 130, which is no multiple of the hidden size 33; correct `rnn`}}
  tensor<53x130xf16, #tbe.layout<ND as FRACTAL_ZN_RNN, c0 = 16, rnn = [20, 33]>>)

// -----

func.func private @l12_rows_are_neither_input_nor_state(
  // expected-error @+1 {{L12: the matrix has 50 rows, which is not the input size 20, the state size 33 or their sum}}
  tensor<50x132xf16, #tbe.layout<ND as FRACTAL_ZN_RNN, c0 = 16, rnn = [20, 33]>>)

// -----

// CHECK-LABEL: @l12_the_state_size_explains_the_rows
// CHECK-SAME: tensor<50x132xf16, #tbe.layout<ND as FRACTAL_ZN_RNN, c0 = 16, rnn = [20, 33, 30]>>
func.func private @l12_the_state_size_explains_the_rows(
  tensor<50x132xf16, #tbe.layout<ND as FRACTAL_ZN_RNN, c0 = 16, rnn = [20, 33, 30]>>)

// -----

func.func private @l12_lstm_without_four_gates(
  // expected-error @+1 {{L12: FRACTAL_ZN_LSTM needs N = 4 * hidden and C = input + hidden, but N is 30 and C is 20}}
  tensor<30x20x1x1xf16, #tbe.layout<NCHW as FRACTAL_ZN_LSTM>>)

// -----

func.func private @l13_a_storage_dim_overflows(
  // expected-error @+1 {{L13: 1x1x4294967296x4294967296 as FRACTAL_Z overflows 64 bits; split the tensor}}
  tensor<1x1x4294967296x4294967296xf16, #tbe.layout<NCHW as FRACTAL_Z, c0 = 16>>)

// -----

func.func private @l13_the_byte_size_overflows() attributes {
  // expected-error @+1 {{L13: the size of 4294967296x4294967296 float16 overflows 64 bits; split the tensor}}
  case = #tbe.tensor_desc<4294967296x4294967296xf16, <ND>>}

// -----

func.func private @l14_no_formula(
  // expected-error @+1 {{L14: no formula gives the storage shape of NCHW as FRACTAL_DECONV; state it in a #tbe.tensor_desc}}
  tensor<1x3x8x8xf16, #tbe.layout<NCHW as FRACTAL_DECONV>>)

// -----

// CHECK-LABEL: @l14_a_descriptor_may_state_the_shape
// CHECK-SAME: #tbe.tensor_desc<1x3x8x8xf16, <NCHW as FRACTAL_DECONV>, irregular_storage = [64, 1, 16, 16]>
func.func private @l14_a_descriptor_may_state_the_shape() attributes {
  case = #tbe.tensor_desc<1x3x8x8xf16, <NCHW as FRACTAL_DECONV>, irregular_storage = [64, 1, 16, 16]>}

// -----

func.func private @l15_range_of_another_rank(
  // expected-error @+1 {{L15: the range bounds 1 dims, but shape ?x4 has 2; give bounds for every dim}}
  tensor<?x4xf16, #tbe.layout<ND, range = [1:8]>>)

// -----

func.func private @l15_bounds_are_reversed(
  // expected-error @+1 {{L15: dim 0 has the range 8:1; bounds must satisfy 0 <= min <= max}}
  tensor<?xf16, #tbe.layout<ND, range = [8:1]>>)

// -----

func.func private @l15_negative_bound(
  // expected-error @+1 {{L15: dim 0 has the range -1:8}}
  tensor<?xf16, #tbe.layout<ND, range = [-1:8]>>)

// -----

func.func private @l15_a_static_dim_varies(
  // expected-error @+1 {{L15: dim 0 is 4, but its range is 1:8; use 4:4 or make the dim '?'}}
  tensor<4xf16, #tbe.layout<ND, range = [1:8]>>)

// -----

func.func private @l15_no_shape_in_the_range_is_valid(
  // expected-error @+1 {{L15: no shape within 1:7,4:4,3:3,3:3 can be stored as FRACTAL_Z}}
  tensor<?x4x3x3xf16, #tbe.layout<NCHW as FRACTAL_Z, c0 = 16, groups = 8, range = [1:7, 4, 3, 3]>>)

// -----

// CHECK-LABEL: @l15_a_dim_may_be_empty
// CHECK-SAME: tensor<?x0xf16, #tbe.layout<ND, range = [0:?, 0]>>
func.func private @l15_a_dim_may_be_empty(
  tensor<?x0xf16, #tbe.layout<ND, range = [0:?, 0]>>)

// -----

func.func private @l16_lstm_weight_with_a_height(
  // expected-error @+1 {{L16: FRACTAL_ZN_LSTM has no room for axis H, which is 3; make it 1 or use another format}}
  tensor<64x32x3x3xf16, #tbe.layout<NCHW as FRACTAL_ZN_LSTM>>)

// -----

func.func private @l16_depthwise_filter_with_channels(
  // expected-error @+1 {{L16: C1HWC0 has no room for axis C, which is 8}}
  tensor<32x8x3x3xf16, #tbe.layout<NCHW as C1HWC0, c0 = 16>>)

// -----

func.func private @unknown_format() attributes {
  // expected-error @+1 {{CANN has no format 'NC2HWC0'}}
  case = #tbe.layout<NCHW as NC2HWC0>}

// -----

func.func private @unknown_key() attributes {
  // expected-error @+1 {{expected c0, groups, axes, rnn, range or sizes, not 'tile'}}
  case = #tbe.layout<NCHW, tile = 16>}

// -----

func.func private @repeated_key() attributes {
  // expected-error @+1 {{'c0' is given twice}}
  case = #tbe.layout<NCHW as NC1HWC0, c0 = 16, c0 = 8>}
