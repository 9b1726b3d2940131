// RUN: tbe-opt %s --split-input-file --verify-diagnostics --mlir-print-local-scope \
// RUN:   | FileCheck %s

// Rules D1 to D18 of docs/descriptor.md. A case with a CHECK is the nearest valid descriptor.

func.func private @d1_cann_lacks_the_type() attributes {
  // expected-error @+1 {{D1: CANN has no data type for 'i7'; use one such as f16, f32, i32 or ui8}}
  case = #tbe.tensor_desc<2xi7, <ND>>}

// -----

func.func private @d1_mlir_has_the_type(
  // expected-error @+1 {{D1: MLIR has its own type for float16; use that}}
  !tbe.element<float16>)

// -----

func.func private @unknown_data_type(
  // expected-error @+1 {{CANN has no data type 'float17'}}
  !tbe.element<float17>)

// -----

func.func private @d2_unknown_rank_with_a_storage_shape() attributes {
  // expected-error @+1 {{D2: the rank is unknown, but the storage shape is 4; remove `irregular_storage`}}
  case = #tbe.tensor_desc<*xf16, <ND>, irregular_storage = [4]>}

// -----

func.func private @d2_unknown_rank_with_bounds() attributes {
  // expected-error @+1 {{D2: the rank is unknown, but a range bounds dims; use `[]` or no range}}
  case = #tbe.tensor_desc<*xf16, <ND, range = [1:8]>>}

// -----

// CHECK-LABEL: @d2_unknown_rank_with_an_empty_range
// CHECK-SAME: #tbe.tensor_desc<*xf16, <ND, range = []>>
func.func private @d2_unknown_rank_with_an_empty_range() attributes {
  case = #tbe.tensor_desc<*xf16, <ND, range = []>>}

// -----

func.func private @d2_placeholder_with_a_shape() attributes {
  // expected-error @+1 {{D2: a placeholder has the shape 4; write `*`}}
  case = #tbe.tensor_desc<4xf16, <ND>, placeholder_shape = true>}

// -----

func.func private @d3_storage_shape_is_regular() attributes {
  // expected-error @+1 {{D3: `irregular_storage` is 1x2x8x8x16, which the layout gives anyway; remove it}}
  case = #tbe.tensor_desc<1x20x8x8xf16, <NCHW as NC1HWC0, c0 = 16>, irregular_storage = [1, 2, 8, 8, 16]>}

// -----

func.func private @d3_negative_storage_dim() attributes {
  // expected-error @+1 {{D3: `irregular_storage` is array<i64: -5>; give sizes, or -1 for an unknown one}}
  case = #tbe.tensor_desc<4xf16, <ND>, irregular_storage = [-5]>}

// -----

func.func private @d4_storage_range_is_implied() attributes {
  // expected-error @+1 {{D4: `storage_range` is #tbe.range<[1:8]>, which the origin range gives anyway; remove it}}
  case = #tbe.tensor_desc<?xf16, <ND, range = [1:8]>, storage_range = [1:8]>}

// -----

func.func private @d4_storage_range_contradicts_the_shape() attributes {
  // expected-error @+1 {{D4: in the storage range, dim 1 is 4, but its range is 5:5}}
  case = #tbe.tensor_desc<?x4xf16, <ND>, storage_range = [1:8, 5]>}

// -----

func.func private @d4_storage_range_is_too_narrow() attributes {
  // expected-error @+1 {{D4: the storage range is 1:7, but the origin range reaches 1:8; widen it to that}}
  case = #tbe.tensor_desc<?xf16, <ND, range = [1:8]>, storage_range = [1:7]>}

// -----

// CHECK-LABEL: @d4_storage_range_may_be_wider
// CHECK-SAME: #tbe.tensor_desc<?xf16, <ND, range = [1:8]>, storage_range = [1:9]>
func.func private @d4_storage_range_may_be_wider() attributes {
  case = #tbe.tensor_desc<?xf16, <ND, range = [1:8]>, storage_range = [1:9]>}

// -----

func.func private @d5_c_axis_is_implied() attributes {
  // expected-error @+1 {{D5: `c_axis` is 20; give it only as a size that differs from the shape's}}
  case = #tbe.tensor_desc<1x20x8x8xf16, <NCHW>, c_axis = 20>}

// -----

func.func private @d5_c_axis_is_implied_after_rank_expansion() attributes {
  // expected-error @+1 {{D5: `c_axis` is 20}}
  case = #tbe.tensor_desc<20x33xf16, <NCHW>, c_axis = 20>}

// -----

func.func private @d5_negative_c_axis() attributes {
  // expected-error @+1 {{D5: `c_axis` is -1}}
  case = #tbe.tensor_desc<4xf16, <ND>, c_axis = -1>}

// -----

func.func private @d6_value_and_range() attributes {
  // expected-error @+1 {{D6: a constant has both a value and a range; keep one}}
  case = #tbe.const<value = dense<1> : tensor<1xi32>, range = [0:2]>}

// -----

func.func private @d7_value_is_not_flat() attributes {
  // expected-error @+1 {{D7: the value has rank 2; list the elements as a vector}}
  case = #tbe.const<value = dense<1> : tensor<2x2xi32>>}

// -----

func.func private @d7_value_of_another_type() attributes {
  // expected-error @+1 {{D7: the value has elements of 'i32'; give it as 'i64'}}
  case = #tbe.tensor_desc<2xi64, <ND>, constant = <value = dense<[1, 2]> : tensor<2xi32>>>}

// -----

func.func private @d7_value_of_another_length() attributes {
  // expected-error @+1 {{D7: the value has 2 elements; give one for each of the tensor's 3}}
  case = #tbe.tensor_desc<3xi32, <ND>, constant = <value = dense<[1, 2]> : tensor<2xi32>>>}

// -----

func.func private @d7_value_omits_the_padding() attributes {
  // expected-error @+1 {{D7: the value has 2 elements; give one for each of the tensor's 16}}
  case = #tbe.tensor_desc<2xi32, <NCHW as NC1HWC0, c0 = 16>, constant = <value = dense<[1, 2]> : tensor<2xi32>>>}

// -----

func.func private @d7_type_has_no_constants() attributes {
  // expected-error @+1 {{D7: CANN cannot hold a constant of 'i4'; leave the value unknown with `<>`}}
  case = #tbe.tensor_desc<1xi4, <ND>, constant = <value = dense<1> : tensor<1xi4>>>}

// -----

// CHECK-LABEL: @d7_any_type_may_be_an_unknown_constant
// CHECK-SAME: #tbe.tensor_desc<1xi4, <ND>, constant = <>>
func.func private @d7_any_type_may_be_an_unknown_constant() attributes {
  case = #tbe.tensor_desc<1xi4, <ND>, constant = <>>}

// -----

func.func private @d8_bounds_are_reversed() attributes {
  // expected-error @+1 {{D8: a value lies in 5:2; put the lower bound first}}
  case = #tbe.tensor_desc<1xi32, <ND>, value_range = [5:2]>}

// -----

func.func private @d8_too_few_bounds() attributes {
  // expected-error @+1 {{D8: a value range bounds 2 elements, but the tensor has 3; give bounds for each, or no range}}
  case = #tbe.tensor_desc<3xi32, <ND>, value_range = [0:4, 0:4]>}

// -----

func.func private @d8_too_many_bounds_on_a_constant() attributes {
  // expected-error @+1 {{D8: a value range bounds 2 elements, but the tensor has 1}}
  case = #tbe.tensor_desc<1xi32, <ND>, constant = <range = [0:4, 0:4]>>}

// -----

// CHECK-LABEL: @d8_values_may_be_negative
// CHECK-SAME: #tbe.tensor_desc<2xi32, <ND>, value_range = [-9:-1, -3:0]>
func.func private @d8_values_may_be_negative() attributes {
  case = #tbe.tensor_desc<2xi32, <ND>, value_range = [-9:-1, -3:0]>}

// -----

func.func private @d9_negative_offset() attributes {
  // expected-error @+1 {{D9: the offset is -32; use 0 or more, in bytes}}
  case = #tbe.placement<l1, offset = -32>}

// -----

func.func private @d10_empty_window() attributes {
  // expected-error @+1 {{D10: `valid` is array<i64: 4, 0>; give entries of 1 or more, or leave it out}}
  case = #tbe.slice<valid = [4, 0]>}

// -----

func.func private @d10_negative_window_offset() attributes {
  // expected-error @+1 {{D10: `offset` is array<i64: -1>; give entries of 0 or more}}
  case = #tbe.slice<offset = [-1]>}

// -----

func.func private @d10_index_exceeds_32_bits() attributes {
  // expected-error @+1 {{D10: `index` is 4294967296; use 0 to 4294967295}}
  case = #tbe.slice<index = 4294967296>}

// -----

func.func private @d10_window_has_the_origin_rank() attributes {
  // expected-error @+1 {{D10: the slice has 4 dims; give one for each of the storage shape 1x2x8x8x16}}
  case = #tbe.tensor_desc<1x20x8x8xf16, <NCHW as NC1HWC0, c0 = 16>, slice = <valid = [1, 20, 4, 8]>>}

// -----

// CHECK-LABEL: @d10_total_may_hold_an_unknown_dim
// CHECK-SAME: #tbe.tensor_desc<?x4xf16, <ND>, slice = <total = [-1, 8]>>
func.func private @d10_total_may_hold_an_unknown_dim() attributes {
  case = #tbe.tensor_desc<?x4xf16, <ND>, slice = <total = [-1, 8]>>}

// -----

#desc = #tbe.tensor_desc<8xf16, <ND>, slice = <valid = [4], offset = [5]>>
func.func @d11_input_window_leaves_the_tensor(%b: !tbe.buffer) {
  // expected-error @+1 {{input 0: D11: on storage dim 0, 4 elements at offset 5 do not fit in 8; move or resize the window}}
  tbe.launch "Op" ins(%b[0] : #desc) outs()
  return
}

// -----

#desc = #tbe.tensor_desc<8xf16, <ND>, slice = <valid = [4], offset = [4]>>
// CHECK-LABEL: @d11_input_window_ends_with_the_tensor
func.func @d11_input_window_ends_with_the_tensor(%b: !tbe.buffer) {
  tbe.launch "Op" ins(%b[0] : #desc) outs()
  return
}

// -----

#desc = #tbe.tensor_desc<8xf16, <ND>, slice = <offset = [100]>>
func.func @d11_offset_without_a_window(%b: !tbe.buffer) {
  // expected-error @+1 {{input 0: D11: on storage dim 0, 8 elements at offset 100 do not fit in 8}}
  tbe.launch "Op" ins(%b[0] : #desc) outs()
  return
}

// -----

#desc = #tbe.tensor_desc<8xf16, <ND>, slice = <thread = [99]>>
func.func @d11_thread_exceeds_the_tensor(%b: !tbe.buffer) {
  // expected-error @+1 {{input 0: D11: on storage dim 0, a thread has 99 of 8 elements; shrink `thread`}}
  tbe.launch "Op" ins(%b[0] : #desc) outs()
  return
}

// -----

#desc = #tbe.tensor_desc<8xf16, <ND>, slice = <offset = [5], thread = [4]>>
func.func @d11_thread_leaves_the_tensor(%b: !tbe.buffer) {
  // expected-error @+1 {{output 0: D11: on storage dim 0, 4 elements at offset 5 do not fit in 8}}
  tbe.launch "Op" ins() outs(%b[0] : #desc)
  return
}

// -----

#desc = #tbe.tensor_desc<8xf16, <ND>, slice = <valid = [12], offset = [5]>>
func.func @d11_output_leaves_its_enclosing_tensor(%b: !tbe.buffer) {
  // expected-error @+1 {{output 0: D11: on storage dim 0, 8 elements at offset 5 do not fit in 12}}
  tbe.launch "Op" ins() outs(%b[0] : #desc)
  return
}

// -----

#desc = #tbe.tensor_desc<8xf16, <ND>, slice = <valid = [12], offset = [4]>>
// CHECK-LABEL: @d11_output_ends_with_its_enclosing_tensor
func.func @d11_output_ends_with_its_enclosing_tensor(%b: !tbe.buffer) {
  tbe.launch "Op" ins() outs(%b[0] : #desc)
  return
}

// -----

func.func private @d12_staging_without_a_size() attributes {
  // expected-error @+1 {{D12: only `staging = reserved` is given; give `staging = reserved` and `staging_size` together}}
  case = #tbe.l1<staging = reserved>}

// -----

func.func private @d12_size_for_a_dummy() attributes {
  // expected-error @+1 {{D12: only `staging_size` is given}}
  case = #tbe.l1<staging = dummy, staging_size = 64>}

// -----

func.func private @d12_empty_staging() attributes {
  // expected-error @+1 {{D12: `staging_size` is 0; use 1 or more}}
  case = #tbe.l1<staging = reserved, staging_size = 0>}

// -----

func.func private @d12_negative_workspace() attributes {
  // expected-error @+1 {{D12: `workspace_size` is -1; use 0 or more}}
  case = #tbe.l1<workspace_size = -1>}

// -----

#desc = #tbe.tensor_desc<8xf16, <ND>, placement = <l1>>
func.func @d13_input_in_l1_without_fusion(%b: !tbe.buffer) {
  // expected-error @+1 {{input 0: D13: an input is in L1 without L1 fusion; add `l1 = <fusion = depth>` or `breadth`, or place it in DDR}}
  tbe.launch "Op" ins(%b[0] : #desc) outs()
  return
}

// -----

#desc = #tbe.tensor_desc<8xf16, <ND>, placement = <l1>>
// CHECK-LABEL: @d13_spares_outputs
func.func @d13_spares_outputs(%b: !tbe.buffer) {
  tbe.launch "Op" ins() outs(%b[0] : #desc)
  return
}

// -----

#desc = #tbe.tensor_desc<1x3x8x8xf16, <NCHW as NC1HWC0_C04>, placement = <l1>, l1 = <fusion = depth>>
func.func @d14_c04_input_in_l1(%b: !tbe.buffer) {
  // expected-error @+1 {{input 0: D14: an input in L1 is NC1HWC0_C04; use a format without C04, or place it in DDR}}
  tbe.launch "Op" ins(%b[0] : #desc) outs()
  return
}

// -----

#desc = #tbe.tensor_desc<1x3x8x8xf16, <NCHW as NC1HWC0_C04>, l1 = <fusion = depth>>
// CHECK-LABEL: @d14_c04_input_in_ddr
func.func @d14_c04_input_in_ddr(%b: !tbe.buffer) {
  tbe.launch "Op" ins(%b[0] : #desc) outs()
  return
}

// -----

#desc = #tbe.tensor_desc<8xf32, <ND>, atomic = add>
func.func @d15_atomic_input(%b: !tbe.buffer) {
  // expected-error @+1 {{input 0: D15: `atomic` describes an output, but this is an input; remove it}}
  tbe.launch "Op" ins(%b[0] : #desc) outs()
  return
}

// -----

#desc = #tbe.tensor_desc<8xf32, <ND>, null_output = true>
func.func @d15_null_input(%b: !tbe.buffer) {
  // expected-error @+1 {{input 0: D15: `null_output` describes an output}}
  tbe.launch "Op" ins(%b[0] : #desc) outs()
  return
}

// -----

#desc = #tbe.tensor_desc<8xf32, <ND>, constant = <>>
func.func @d15_constant_output(%b: !tbe.buffer) {
  // expected-error @+1 {{output 0: D15: `constant` describes an input, but this is an output; remove it}}
  tbe.launch "Op" ins() outs(%b[0] : #desc)
  return
}

// -----

#desc = #tbe.tensor_desc<8xf32, <ND>, from_const = false>
func.func @d15_output_from_const(%b: !tbe.buffer) {
  // expected-error @+1 {{output 0: D15: `from_const` describes an input}}
  tbe.launch "Op" ins() outs(%b[0] : #desc)
  return
}

// -----

#desc = #tbe.tensor_desc<8xf32, <ND>, first_layer = true>
func.func @d15_output_of_the_first_layer(%b: !tbe.buffer) {
  // expected-error @+1 {{output 0: D15: `first_layer` describes an input}}
  tbe.launch "Op" ins() outs(%b[0] : #desc)
  return
}

// -----

#desc = #tbe.tensor_desc<8xf32, <ND>, l1 = <staging = dummy>>
func.func @d15_staged_output(%b: !tbe.buffer) {
  // expected-error @+1 {{output 0: D15: `staging` describes an input}}
  tbe.launch "Op" ins() outs(%b[0] : #desc)
  return
}

// -----

func.func private @d16_required_without_a_tensor() attributes {
  // expected-error @+1 {{D16: a required parameter has 0 tensors; only an optional one may have none, and only a variadic one several}}
  case = #tbe.param<required>}

// -----

func.func private @d16_optional_with_two_tensors() attributes {
  // expected-error @+1 {{D16: an optional parameter has 2 tensors}}
  case = #tbe.param<optional, <f16, <ND>>, <f16, <ND>>>}

// -----

func.func @d16_empty_variadic() {
  // expected-error @+1 {{input 0: D16: a variadic parameter has 0 tensors}}
  tbe.launch "Op" ins(variadic()) outs()
  return
}

// -----

// CHECK-LABEL: @d16_optional_without_a_tensor
// CHECK-SAME: #tbe.param<optional>
func.func private @d16_optional_without_a_tensor() attributes {
  case = #tbe.param<optional>}

// -----

func.func private @d17_default_placement() attributes {
  // expected-error @+1 {{D17: `placement` holds only defaults; remove it}}
  case = #tbe.tensor_desc<8xf16, <ND>, placement = <ddr>>}

// -----

func.func private @d17_default_slice() attributes {
  // expected-error @+1 {{D17: `slice` holds only defaults; remove it}}
  case = #tbe.tensor_desc<8xf16, <ND>, slice = <>>}

// -----

func.func private @d17_default_l1() attributes {
  // expected-error @+1 {{D17: `l1` holds only defaults; remove it}}
  case = #tbe.tensor_desc<8xf16, <ND>, l1 = <>>}

// -----

#depth = #tbe.tensor_desc<8xf16, <ND>, l1 = <fusion = depth>>
#breadth = #tbe.tensor_desc<8xf16, <ND>, l1 = <fusion = breadth>>
func.func @d18_two_kinds_of_l1_fusion(%b: !tbe.buffer) {
  // expected-error @+1 {{D18: its operands mix depth and breadth L1 fusion; use one of them}}
  tbe.launch "Op" ins(%b[0] : #depth) outs(%b[32] : #breadth)
  return
}
