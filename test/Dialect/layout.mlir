// RUN: tbe-opt %s | tbe-opt --mlir-print-local-scope | FileCheck %s
// RUN: tbe-opt %s --mlir-print-op-generic | tbe-opt --mlir-print-local-scope | FileCheck %s
// RUN: tbe-opt %s --emit-bytecode | tbe-opt --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @origin_format_alone
// CHECK-SAME: tensor<1x8x8x3xf16, #tbe.layout<NHWC>>
func.func private @origin_format_alone(tensor<1x8x8x3xf16, #tbe.layout<NHWC>>)

// CHECK-LABEL: @channels_need_not_fill_a_block
// CHECK-SAME: tensor<8x3x32x32xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>
func.func private @channels_need_not_fill_a_block(
  tensor<8x3x32x32xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>)

// CHECK-LABEL: @float32_has_two_tile_widths
// CHECK-SAME: FRACTAL_NZ, c0 = 8>>, {{.*}} FRACTAL_NZ, c0 = 16>>
func.func private @float32_has_two_tile_widths(
  tensor<4x4xf32, #tbe.layout<ND as FRACTAL_NZ, c0 = 8>>,
  tensor<4x4xf32, #tbe.layout<ND as FRACTAL_NZ, c0 = 16>>)

// CHECK-LABEL: @grouped_filter
// CHECK-SAME: #tbe.layout<HWCN as FRACTAL_Z, c0 = 16, groups = 32>
func.func private @grouped_filter(
  tensor<3x3x4x128xf16, #tbe.layout<HWCN as FRACTAL_Z, c0 = 16, groups = 32>>)

// CHECK-LABEL: @rnn_sizes_with_and_without_a_state
// CHECK-SAME: #tbe.layout<ND as FRACTAL_ZN_RNN, c0 = 16, rnn = [20, 33, 7]>
// CHECK-SAME: #tbe.layout<ND as ND_RNN_BIAS, c0 = 16, rnn = [20, 33]>
func.func private @rnn_sizes_with_and_without_a_state(
  tensor<27x132xf16, #tbe.layout<ND as FRACTAL_ZN_RNN, c0 = 16, rnn = [20, 33, 7]>>,
  tensor<132xf16, #tbe.layout<ND as ND_RNN_BIAS, c0 = 16, rnn = [20, 33]>>)

// CHECK-LABEL: @ranges_print_in_their_shortest_form
// CHECK-SAME: #tbe.layout<ND, range = [1:8, 3, 0:?]>
func.func private @ranges_print_in_their_shortest_form(
  tensor<?x3x?xf16, #tbe.layout<ND, range = [1:8, 3:3, 0:?]>>)

// CHECK-LABEL: @keys_come_in_any_order
// CHECK-SAME: #tbe.layout<NCHW as NC1HWC0, c0 = 16, axes = NC, range = [1:4, 33]>
func.func private @keys_come_in_any_order(
  tensor<?x33xf16, #tbe.layout<NCHW as NC1HWC0, range = [1:4, 33], axes = NC, c0 = 16>>)

// CHECK-LABEL: @defaults_are_not_printed
// CHECK-SAME: #tbe.layout<NCHW>
func.func private @defaults_are_not_printed(
  tensor<1x3x8x8xf16, #tbe.layout<NCHW as NCHW, groups = 1>>)

// CHECK-LABEL: @other_spellings_of_a_format
// CHECK-SAME: #tbe.layout<HWCN as C1HWNCoC0, c0 = 16>
func.func private @other_spellings_of_a_format(
  tensor<3x3x32x1xf16, #tbe.layout<FORMAT_HWCN as c1hwncoc0, c0 = 16>>)
