// RUN: tbe-opt %s | FileCheck %s

// CHECK: #nc1hwc0 = #tbe.layout<NCHW as NC1HWC0, c0 = 16>
// CHECK: #desc = #tbe.tensor_desc<1x3x8x8xf16, #nc1hwc0>
// CHECK: @layouts_and_descriptors_print_once(tensor<1x3x8x8xf16, #nc1hwc0>)
// CHECK-SAME: {case = #desc}
func.func private @layouts_and_descriptors_print_once(
    tensor<1x3x8x8xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>)
  attributes {case = #tbe.tensor_desc<1x3x8x8xf16, <NCHW as NC1HWC0, c0 = 16>>}
