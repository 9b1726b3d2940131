// RUN: tbe-opt %s --tbe-pipeline="soc-version=Ascend310P3 to-llvm=false" --mlir-print-local-scope | FileCheck %s
// RUN: tbe-opt %s --tbe-pipeline=soc-version=Ascend310P3 | FileCheck %s --check-prefix=LLVM
// RUN: not tbe-opt %s --tbe-lower-to-launch 2>&1 | FileCheck %s --check-prefix=UNPLANNED
// UNPLANNED: has no kernel yet; run --tbe-infer-formats first
// RUN: not tbe-opt %s --tbe-infer-formats=soc-version=Ascend310P3 --tbe-lower-to-launch 2>&1 | FileCheck %s --check-prefix=UNPLACED
// UNPLACED: has no place in memory yet; run --tbe-plan-memory first
// RUN: not tbe-opt %s --tbe-infer-formats=soc-version=Ascend310P3 --convert-tbe-to-llvm 2>&1 | FileCheck %s --check-prefix=GRAPH
// GRAPH: this function is not a list of launches

!x = tensor<1x32x4x4xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>

// CHECK-LABEL: @constant_operands_need_no_buffer(
// CHECK-SAME: %arg0: !tbe.buffer {tbe.input = #tbe.tensor_desc<2x3xf16, <ND>, name = "x">}
// CHECK-SAME: %arg1: !tbe.buffer {tbe.output = #tbe.tensor_desc<6xf16, <ND>, name = "result0">})
// CHECK-NEXT: tbe.launch "Transpose" ins(%arg0[0] : {{.*}}, #tbe.tensor_desc<2xi32, <ND>, name = "perm", constant = <value = dense<[1, 0]>
// CHECK-SAME: outs(%arg1[0] : #tbe.tensor_desc<3x2xf16
// CHECK-NEXT: return
// LLVM: llvm.func internal @tbe_model_constant_operands_need_no_buffer.run
// LLVM-COUNT-1: llvm.call @tbeLaunch
// LLVM-NEXT: llvm.return
// LLVM: llvm.mlir.global external constant @tbe_model_constant_operands_need_no_buffer()
func.func @constant_operands_need_no_buffer(%x: tensor<2x3xf16> {tbe.name = "x"}) -> tensor<6xf16> {
  %0 = tbe.transpose %x [1, 0] : tensor<2x3xf16> -> tensor<3x2xf16>
  %1 = tbe.reshape %0 : tensor<3x2xf16> -> tensor<6xf16>
  return %1 : tensor<6xf16>
}

// The binary takes the packed filter, and the member, which AscendCL must describe, a plain one.
// CHECK-LABEL: @a_group_has_both_routes
// CHECK: tbe.weights
// CHECK: tbe.scratch
// CHECK-NEXT: tbe.launch "te_fused_op_conv2d_relu_{{[0-9a-f]+}}" ins(%arg0[0] : {{.*}}, %weights[0] : #tbe.tensor_desc<32x1x1x1xf16, <NCHW as FRACTAL_Z, c0 = 16, groups = 32>
// CHECK-NEXT: tbe.launch "Conv2D" {{.*}} #tbe.tensor_desc<32x1x1x1xf16, <NCHW>, name = "filter">, none, none) outs(%scratch[0]
// CHECK-NEXT: tbe.launch "Relu" pattern <ElemWise> ins(%scratch[0] : {{.*}} outs(%arg1[0]
// LLVM: llvm.func internal @tbe_model_a_group_has_both_routes.run
// LLVM: llvm.call @tbeLaunch
// LLVM-NEXT: llvm.return
func.func @a_group_has_both_routes(%x: !x) -> !x {
  %w = tbe.constant dense<1.0> : tensor<32x1x1x1xf16>
  %0 = tbe.conv %x, %w groups 32 : (!x, tensor<32x1x1x1xf16>) -> !x
  %1 = tbe.elementwise <Relu> %0 : !x
  return %1 : !x
}

// CHECK-LABEL: @an_empty_result_launches_nothing
// CHECK-NEXT: return
func.func @an_empty_result_launches_nothing(%x: tensor<0xf16>) -> tensor<0xf16> {
  %0 = tbe.elementwise <Exp> %x : tensor<0xf16>
  return %0 : tensor<0xf16>
}
