// RUN: tbe-opt %s | tbe-opt | FileCheck %s
// RUN: tbe-opt %s --mlir-print-op-generic | tbe-opt | FileCheck %s
// RUN: tbe-opt %s --emit-bytecode | tbe-opt | FileCheck %s

// CHECK-DAG: #[[$X:.+]] = #tbe.tensor_desc<8xf16, #nd>
// CHECK-DAG: #[[$DYNAMIC:.+]] = #tbe.tensor_desc<?x?xf16, #nd>
// CHECK-DAG: #[[$AXIS:.+]] = #tbe.tensor_desc<i32, #nd, constant = <value = dense<0> : tensor<1xi32>>>
#x = #tbe.tensor_desc<8xf16, <ND>>
#dynamic = #tbe.tensor_desc<?x?xf16, <ND>>
#axis = #tbe.tensor_desc<i32, <ND>, constant = <value = dense<0> : tensor<1xi32>>>

// CHECK-LABEL: @every_kind_of_operand
// CHECK-NEXT: tbe.launch "Op" ins(%arg0[0] : #[[$X]], none, optional %arg0[32] : #[[$X]],
// CHECK-SAME: #[[$AXIS]], variadic(%arg0[64] : #[[$X]], #[[$AXIS]], %arg1[0] : #[[$X]]))
// CHECK-SAME: outs(none, variadic(%arg1[32] : #[[$X]]), optional %arg1[64] : #[[$X]])
func.func @every_kind_of_operand(%a: !tbe.buffer, %b: !tbe.buffer) {
  tbe.launch "Op"
      ins(%a[0] : #x, none, optional %a[32] : #x, #axis, variadic(%a[64] : #x, #axis, %b[0] : #x))
      outs(none, variadic(%b[32] : #x), optional %b[64] : #x)
  return
}

// CHECK-LABEL: @offsets_and_dims_as_values
// CHECK-NEXT: ins(%arg0[%arg1] : #[[$DYNAMIC]], %arg0[32] : #[[$X]])
// CHECK-SAME: outs(%arg0[%arg2] : #[[$X]]) dims(%arg3, %arg4)
func.func @offsets_and_dims_as_values(
    %b: !tbe.buffer, %from: index, %to: index, %rows: index, %columns: index) {
  tbe.launch "Op" ins(%b[%from] : #dynamic, %b[32] : #x) outs(%b[%to] : #x) dims(%rows, %columns)
  return
}

// The order is the prototype's, since the op compiler passes attributes by position.
// CHECK-LABEL: @attributes_keep_their_order_and_types
// CHECK-NEXT: attrs(z = 1, y = 2 : i32, x = 5.000000e-01 : f32, w = true, v = "SAME", u = f16,
// CHECK-SAME{LITERAL}: t = [[1], [2, 3]], any = unit, "" = 7)
func.func @attributes_keep_their_order_and_types() {
  tbe.launch "Op" ins() outs() attrs(z = 1, y = 2 : i32, x = 0.5 : f32, w = true, v = "SAME",
                                     u = f16, t = [[1], [2, 3]], any = unit, "" = 7)
  return
}

// CHECK-LABEL: @engine_pattern_and_implementation
// CHECK-NEXT: tbe.launch "A" on <ai_cpu> ins() outs()
// CHECK-NEXT: tbe.launch "B" pattern <ElemWise> ins() outs() {tbe.impl = {func_name = "b"}}
func.func @engine_pattern_and_implementation() {
  tbe.launch "A" on <ai_cpu> ins() outs()
  tbe.launch "B" on <ai_core> pattern <ElemWise> ins() outs() {tbe.impl = {func_name = "b"}}
  return
}

// CHECK-LABEL: @group
// CHECK-NEXT: %scratch = tbe.scratch 64
// CHECK-NEXT: "exp_add" ins(%arg0[0] : #[[$X]], %arg0[0] : #[[$X]]) outs(%arg1[0] : #[[$X]]) members {
// CHECK-NEXT:   "Exp" ins(%arg0[0] : #[[$X]]) outs(%scratch[0] : #[[$X]])
// CHECK-NEXT:   "Add" ins(%scratch[0] : #[[$X]], %arg0[0] : #[[$X]]) outs(%arg1[0] : #[[$X]])
// CHECK-NEXT: }
func.func @group(%in: !tbe.buffer, %out: !tbe.buffer) {
  %inside = tbe.scratch 64
  tbe.launch "exp_add" ins(%in[0] : #x, %in[0] : #x) outs(%out[0] : #x) members {
    tbe.launch "Exp" ins(%in[0] : #x) outs(%inside[0] : #x)
    tbe.launch "Add" ins(%inside[0] : #x, %in[0] : #x) outs(%out[0] : #x)
  }
  return
}

// CHECK-LABEL: @group_packs_its_own_filter
#packed = #tbe.tensor_desc<3x3x1x32xf16, <HWCN as FRACTAL_Z, c0 = 16, groups = 32>>
#plain = #tbe.tensor_desc<3x3x1x32xf16, <HWCN>>
func.func @group_packs_its_own_filter(%b: !tbe.buffer) {
  tbe.launch "group" ins(%b[0] : #packed) outs() members {
    tbe.launch "Op" ins(%b[16384] : #plain) outs()
  }
  return
}
