// RUN: tbe-opt %s | tbe-opt --mlir-print-local-scope | FileCheck %s
// RUN: tbe-opt %s --mlir-print-op-generic | tbe-opt --mlir-print-local-scope | FileCheck %s
// RUN: tbe-opt %s --emit-bytecode | tbe-opt --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @shapes
// CHECK-SAME: a_scalar = #tbe.tensor_desc<f32, <ND>>
// CHECK-SAME: b_empty = #tbe.tensor_desc<0x3xf16, <ND>>
// CHECK-SAME: c_dynamic = #tbe.tensor_desc<?x3xf16, <ND, range = [1:?, 3]>>
// CHECK-SAME: d_unknown_rank = #tbe.tensor_desc<*xf16, <NCHW as NC1HWC0, c0 = 16>>
// CHECK-SAME: e_placeholder = #tbe.tensor_desc<*xf16, <ND>, placeholder_shape = true>
func.func private @shapes() attributes {
  a_scalar = #tbe.tensor_desc<f32, <ND>>,
  b_empty = #tbe.tensor_desc<0x3xf16, <ND>>,
  c_dynamic = #tbe.tensor_desc<?x3xf16, <ND, range = [1:?, 3]>>,
  d_unknown_rank = #tbe.tensor_desc<*xf16, <NCHW as NC1HWC0, c0 = 16>>,
  e_placeholder = #tbe.tensor_desc<*xf16, <ND>, placeholder_shape = true>}

// CHECK-LABEL: @data_types_that_mlir_lacks
// CHECK-SAME: #tbe.tensor_desc<4x!tbe.element<qint8>, <ND>>
// CHECK-SAME: #tbe.tensor_desc<4x!tbe.element<string>, <ND>>
func.func private @data_types_that_mlir_lacks() attributes {case = [
  #tbe.tensor_desc<4x!tbe.element<DT_QINT8>, <ND>>,
  #tbe.tensor_desc<4x!tbe.element<string>, <ND>>]}

// CHECK-LABEL: @storage_that_no_formula_gives
// CHECK-SAME: irregular_storage = [-1, 4, 8, 8, 16], storage_range = [1:8, 4, 8, 8, 16], c_axis = 64>
func.func private @storage_that_no_formula_gives() attributes {
  case = #tbe.tensor_desc<?x20x8x8xf16, <NCHW as NC1HWC0, c0 = 16>, c_axis = 64,
    irregular_storage = [-1, 4, 8, 8, 16], storage_range = [1:8, 4, 8, 8, 16]>}

// CHECK-LABEL: @an_empty_range_differs_from_none
// CHECK-SAME: #tbe.tensor_desc<?xf16, <ND, range = []>>
// CHECK-SAME: #tbe.tensor_desc<?xf16, <ND>, storage_range = []>
func.func private @an_empty_range_differs_from_none() attributes {case = [
  #tbe.tensor_desc<?xf16, <ND, range = []>>,
  #tbe.tensor_desc<?xf16, <ND>, storage_range = []>]}

// CHECK-LABEL: @constants
// CHECK-SAME: constant = <value = dense<[0x7FC00000, 0xFF800000]> : tensor<2xf32>>>
// CHECK-SAME: constant = <>>
// CHECK-SAME: constant = <range = [1:8, 0:?]>, value_range = [-4:-1, 7]>
func.func private @constants() attributes {case = [
  #tbe.tensor_desc<2xf32, <ND>,
    constant = <value = dense<[0x7FC00000, 0xFF800000]> : tensor<2xf32>>>,
  #tbe.tensor_desc<2xi32, <ND>, constant = <>>,
  #tbe.tensor_desc<2xi32, <ND>, constant = <range = [1:8, 0:?]>, value_range = [-4:-1, 7]>]}

// CHECK-LABEL: @placements
// CHECK-SAME: placement = <ddr, base = weight, offset = 512>>
// CHECK-SAME: placement = <ddr, base = net_edge>>
// CHECK-SAME: placement = <l1, base = none>>
// CHECK-SAME: placement = <l2>>
// CHECK-SAME: placement = <ub, offset = 32>>
func.func private @placements() attributes {case = [
  #tbe.tensor_desc<f16, <ND>, placement = <ddr, offset = 512, base = weight>>,
  #tbe.tensor_desc<f16, <ND>, placement = <ddr, base = net_edge>>,
  #tbe.tensor_desc<f16, <ND>, placement = <l1, base = none>>,
  #tbe.tensor_desc<f16, <ND>, placement = <l2, base = workspace, offset = 0>>,
  #tbe.tensor_desc<f16, <ND>, placement = <ub, offset = 32>>]}

// CHECK-LABEL: @slice
// CHECK-SAME: slice = <valid = [4, 8], offset = [2, 0], thread = [2, 8], total = [16, 8], index = 1>
func.func private @slice() attributes {
  case = #tbe.tensor_desc<8x8xf16, <ND>,
    slice = <valid = [4, 8], offset = [2, 0], thread = [2, 8], total = [16, 8], index = 1>>}

// CHECK-LABEL: @l1_fusion
// CHECK-SAME: l1 = <fusion = breadth, staging = reserved, staging_size = 4096,
// CHECK-SAME: uses_workspace = true, workspace_size = 0>
// CHECK-SAME: l1 = <fusion = depth, staging = dummy>
func.func private @l1_fusion() attributes {case = [
  #tbe.tensor_desc<8xf16, <ND>, l1 = <fusion = breadth, staging = reserved, staging_size = 4096,
                                      uses_workspace = true, workspace_size = 0>>,
  #tbe.tensor_desc<8xf16, <ND>, l1 = <fusion = depth, staging = dummy>>]}

// CHECK-LABEL: @false_differs_from_unset
// CHECK-SAME: <ND>, from_const = false, first_layer = false>
// CHECK-SAME: <ND>, from_const = true, first_layer = true>
func.func private @false_differs_from_unset() attributes {case = [
  #tbe.tensor_desc<8xf16, <ND>, from_const = false, first_layer = false>,
  #tbe.tensor_desc<8xf16, <ND>, from_const = true, first_layer = true>]}

// CHECK-LABEL: @keys_come_in_any_order
// CHECK-SAME: <ND>, name = "y", atomic = add, null_output = true, list_shapes = true>
func.func private @keys_come_in_any_order() attributes {
  case = #tbe.tensor_desc<8xf32, <ND>,
    list_shapes = true, null_output = true, atomic = add, name = "y">}
