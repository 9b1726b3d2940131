// DEFINE: %{fuse} = --tbe-fuse --tbe-fuse-generated --tbe-check-fusion --tbe-plan-memory --tbe-check-memory
// RUN: tbe-opt %s --tbe-infer-formats=soc-version=Ascend910B2 %{fuse} | FileCheck %s --check-prefixes=CHECK,PADDED
// RUN: tbe-opt %s --tbe-infer-formats=soc-version=Ascend310P3 %{fuse} | FileCheck %s --check-prefixes=CHECK,BLOCKS
// RUN: tbe-opt %s --tbe-set-target='soc-version=Ascend910B2 backend=ge' --tbe-infer-formats %{fuse} \
// RUN:   | FileCheck %s --check-prefix=NONE
// RUN: tbe-opt %s --tbe-infer-formats=soc-version=Ascend310 %{fuse} | FileCheck %s --check-prefix=NONE

// NONE-NOT: AscendC

!x = tensor<40x100xf16>
!row = tensor<40x1xf16>

// CHECK-LABEL: @a_reduction_between_elementwise_operators
// CHECK-NEXT: tbe.fused "AscendC"
// CHECK-NEXT: <Exp>
// CHECK-NEXT: <Sum>
// CHECK-NEXT: <Div>
// CHECK-NEXT: tbe.yield
func.func @a_reduction_between_elementwise_operators(%x: !x) -> !x {
  %0 = tbe.elementwise <Exp> %x : !x
  %1 = tbe.reduce <Sum> %0 axes [1] : !x -> !row
  %2 = tbe.elementwise <Div> %0, %1 : (!x, !row) -> !x
  return %2 : !x
}

// CHECK-LABEL: @a_function_that_the_api_lacks
// CHECK-NOT: AscendC
func.func @a_function_that_the_api_lacks(%x: !x) -> !x {
  %0 = tbe.elementwise <Atan> %x : !x
  %1 = tbe.elementwise <Neg> %0 : !x
  return %1 : !x
}

// CHECK-LABEL: @integers_are_not_computed_as_floats
// CHECK-NOT: AscendC
func.func @integers_are_not_computed_as_floats(%x: tensor<64xi8>) -> tensor<64xi8> {
  %0 = tbe.elementwise <Add> %x, %x : tensor<64xi8>
  %1 = tbe.elementwise <Mul> %0, %x : tensor<64xi8>
  return %1 : tensor<64xi8>
}

// CHECK-LABEL: @a_path_around_the_group
// CHECK-NOT: AscendC
func.func @a_path_around_the_group(%x: !x) -> !x {
  %0 = tbe.softmax %x axis 1 : !x -> !x
  %1 = tbe.cumsum %0 axis 1 : !x -> !x
  %2 = tbe.elementwise <Add> %0, %1 : !x
  return %2 : !x
}

// CHECK-LABEL: @less_than_a_block_for_the_caller
// PADDED: AscendC
// BLOCKS-NOT: AscendC
func.func @less_than_a_block_for_the_caller(%x: tensor<1x3xf16>) -> tensor<1x3xf16> {
  %0 = tbe.elementwise <Neg> %x : tensor<1x3xf16>
  %1 = tbe.softmax %0 axis 1 : tensor<1x3xf16> -> tensor<1x3xf16>
  return %1 : tensor<1x3xf16>
}

!half = tensor<40x48xf16>

// CHECK-LABEL: @readers_of_parts_of_one_tensor
// CHECK: tbe.cumsum
// CHECK-NEXT: tbe.fused "AscendC"
// CHECK-COUNT-2: tbe.slice
// CHECK-NEXT: tbe.yield
func.func @readers_of_parts_of_one_tensor(%x: !x) -> (!half, !half) {
  %0 = tbe.cumsum %x axis 1 : !x -> !x
  %1 = tbe.slice %0 [0, 0] [40, 48] [1, 1] : !x -> !half
  %2 = tbe.slice %0 [0, 50] [40, 48] [1, 1] : !x -> !half
  return %1, %2 : !half, !half
}

!some = tensor<?x64xf16, #tbe.sizes<(n = 1:?) [n, 64]>>

// CHECK-LABEL: @dynamic_dims
// CHECK-NEXT: tbe.fused "AscendC"
func.func @dynamic_dims(%x: !some) -> !some {
  %0 = tbe.elementwise <Neg> %x : !some
  %1 = tbe.elementwise <Tanh> %0 : !some
  return %1 : !some
}
