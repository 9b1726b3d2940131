// RUN: tbe-translate --export-python %s | FileCheck %s

// CHECK-LABEL: "type": "Blocked",
// CHECK-NEXT: "inputs": [
// CHECK-NEXT: {"L1_addr_offset": 0, "L1_fusion_type": -1, "L1_workspace_size": -1, "addr_type": 0,
// CHECK-SAME: "atomic_type": "", "ddr_base_prop": 0, "dtype": "float16", "format": "NC1HWC0",
// CHECK-SAME: "input_c_values": 20, "ori_format": "NCHW",
// CHECK-SAME: "ori_range": ((1, None), (20, 20), (8, 8), (8, 8)), "ori_shape": (-1, 20, 8, 8),
// CHECK-SAME: "range": ((1, None), (2, 2), (8, 8), (8, 8), (16, 16)), "shape": (-1, 2, 8, 8, 16),
// CHECK-SAME: "slice_offset": (), "split_index": 0, "sub_format": 0,
// CHECK-SAME: "total_shape": [-1, 2, 8, 8, 16], "valid_shape": ()},
#blocked = #tbe.tensor_desc<?x20x8x8xf16, <NCHW as NC1HWC0, c0 = 16, range = [1:?, 20, 8, 8]>>
func.func @whole_dictionary(%b: !tbe.buffer, %n: index) {
  tbe.launch "Blocked" ins(%b[0] : #blocked) outs() dims(%n)
  return
}

// CHECK-LABEL: "type": "Kinds",
// CHECK-NEXT: "inputs": [
// CHECK-NEXT: None,
// CHECK-NEXT: ({"L1_addr_offset"{{.*}} "dtype": "double", {{.*}} "ori_shape": (2,), "shape": (2,), {{.*}}},),
// CHECK-NEXT: ],
// CHECK-NEXT: "outputs": [
// CHECK-NEXT: "atomic_type": "add.float32", {{.*}} "ori_shape": [2], "shape": [2], "slice_offset": (),
#tuples = #tbe.tensor_desc<2xf64, <ND>>
#lists = #tbe.tensor_desc<2xf32, <ND>, atomic = add, list_shapes = true>
func.func @absent_variadic_and_list_shapes(%b: !tbe.buffer) {
  tbe.launch "Kinds" ins(none, variadic(%b[0] : #tuples)) outs(%b[32] : #lists)
  return
}

// CHECK-LABEL: "type": "Constants",
// CHECK: "const_value": (2.0, float("nan"), float("-inf")), {{.*}} "is_input_const": True,
// CHECK-NEXT: "const_value": None, "const_value_range": ((1, None),),
#known = #tbe.tensor_desc<3xf32, <ND>, from_const = true,
  constant = <value = dense<[2.0, 0x7FC00000, 0xFF800000]> : tensor<3xf32>>>
#unknown = #tbe.tensor_desc<1xi32, <ND>, constant = <range = [1:?]>>
func.func @known_and_unknown_constants(%b: !tbe.buffer) {
  tbe.launch "Constants" ins(#known, %b[0] : #unknown) outs()
  return
}

// CHECK-LABEL: "type": "Bounds",
// CHECK: "range": ((0, 0),),
// CHECK-NEXT: "value_range": ((-4, 0), (-9, -1))
#empty = #tbe.tensor_desc<0xf16, <ND>>
#negative = #tbe.tensor_desc<2xi32, <ND>, value_range = [-4:0, -9:-1]>
func.func @upper_bounds_of_zero_or_less_stay_numbers(%b: !tbe.buffer) {
  tbe.launch "Bounds" ins(%b[0] : #empty, %b[0] : #negative) outs()
  return
}

// CHECK-LABEL: "type": "Attributes",
// CHECK: "attrs": (1, 2.0, False, "a\"b", (3,), (), None),
func.func @attributes_by_position() {
  tbe.launch "Attributes" ins() outs()
      attrs(g = 1, f = 2.0 : f32, e = false, d = "a\"b", c = [3], b = [], a = unit)
  return
}
