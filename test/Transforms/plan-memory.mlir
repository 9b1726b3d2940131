// RUN: tbe-opt %s --tbe-infer-formats=soc-version=Ascend310P3 --tbe-plan-memory --tbe-check-memory | FileCheck %s

// With CANN's spare block, these 512 bytes take 1024.
!v = tensor<256xf16>
!big = tensor<4096xf16>

// CHECK-LABEL: @dead_tensors_make_room
// CHECK-NEXT: slot<arena 0>
// CHECK-NEXT: slot<arena 1024>
// CHECK-NEXT: slot<arena 0>
// CHECK-NEXT: slot<output 0>
func.func @dead_tensors_make_room(%x: !v) -> !v {
  %0 = tbe.softmax %x axis 0 : !v -> !v
  %1 = tbe.softmax %0 axis 0 : !v -> !v
  %2 = tbe.softmax %1 axis 0 : !v -> !v
  %3 = tbe.softmax %2 axis 0 : !v -> !v
  return %3 : !v
}

// CHECK-LABEL: @in_place_only_on_what_dies
// CHECK-NEXT: <Exp> {{.*}}slot<arena 0>
// CHECK-NEXT: <Neg> {{.*}}slot<arena 0>
// CHECK-NEXT: <Abs> {{.*}}slot<arena 1024>
func.func @in_place_only_on_what_dies(%x: !v) -> !v {
  %0 = tbe.elementwise <Exp> %x : !v
  %1 = tbe.elementwise <Neg> %0 : !v
  %2 = tbe.elementwise <Abs> %1 : !v
  %3 = tbe.elementwise <Add> %1, %2 : !v
  return %3 : !v
}

// CHECK-LABEL: @a_reshape_is_an_alias
// CHECK-NEXT: <Exp> {{.*}}slot<output 0>
// CHECK-NEXT: tbe.reshape %0 on <view> :
func.func @a_reshape_is_an_alias(%x: !v) -> tensor<16x16xf16> {
  %0 = tbe.elementwise <Exp> %x : !v
  %1 = tbe.reshape %0 : !v -> tensor<16x16xf16>
  return %1 : tensor<16x16xf16>
}

// CHECK-LABEL: @only_an_input_or_a_repeat_is_copied_out
// CHECK-NEXT: <Exp> {{.*}}slot<output 0>
// CHECK-NEXT: "TensorMove"> {{.*}}slot<output 1>
// CHECK-NEXT: "TensorMove"> {{.*}}slot<output 2>
func.func @only_an_input_or_a_repeat_is_copied_out(%x: !v) -> (!v, !v, !v) {
  %0 = tbe.elementwise <Exp> %x : !v
  return %0, %0, %x : !v, !v, !v
}

// CHECK-LABEL: @parts_are_written_into_their_concatenation
// CHECK-NEXT: <Exp> {{.*}}slot<arena 0>
// CHECK-NEXT: <Neg> {{.*}}slot<arena 512>
// CHECK-NEXT: tbe.concat {{.*}}slot<arena 0>
func.func @parts_are_written_into_their_concatenation(%x: !v) -> tensor<512xf16> {
  %0 = tbe.elementwise <Exp> %x : !v
  %1 = tbe.elementwise <Neg> %x : !v
  %2 = tbe.concat %0, %1 axis 0 : (!v, !v) -> tensor<512xf16>
  %3 = tbe.softmax %2 axis 0 : tensor<512xf16> -> tensor<512xf16>
  return %3 : tensor<512xf16>
}

// CHECK-LABEL: @not_if_a_part_would_be_unaligned
// CHECK-NEXT: <Exp> {{.*}}slot<arena 0>
// CHECK-NEXT: <Neg> {{.*}}slot<arena 512>
// CHECK-NEXT: tbe.concat {{.*}}slot<arena 1024>
func.func @not_if_a_part_would_be_unaligned(%x: tensor<16xf16>) -> tensor<32xf16> {
  %0 = tbe.elementwise <Exp> %x : tensor<16xf16>
  %1 = tbe.elementwise <Neg> %x : tensor<16xf16>
  %2 = tbe.concat %0, %1 axis 0 : (tensor<16xf16>, tensor<16xf16>) -> tensor<32xf16>
  %3 = tbe.softmax %2 axis 0 : tensor<32xf16> -> tensor<32xf16>
  return %3 : tensor<32xf16>
}

// CHECK-LABEL: @one_large_tensor_at_a_time
// CHECK-NEXT: <Exp>
// CHECK-NEXT: tbe.reduce
// CHECK-NEXT: <Neg>
// CHECK-NEXT: tbe.reduce
func.func @one_large_tensor_at_a_time(%x: !big) -> (tensor<1xf16>, tensor<1xf16>) {
  %0 = tbe.elementwise <Exp> %x : !big
  %1 = tbe.elementwise <Neg> %x : !big
  %2 = tbe.reduce <Max> %0 axes [0] : !big -> tensor<1xf16>
  %3 = tbe.reduce <Max> %1 axes [0] : !big -> tensor<1xf16>
  return %2, %3 : tensor<1xf16>, tensor<1xf16>
}

// CHECK-LABEL: @unless_tokens_forbid_it
// CHECK-NEXT: <Exp>
// CHECK-NEXT: <Neg>
func.func @unless_tokens_forbid_it(%x: !big) -> (tensor<1xf16>, tensor<1xf16>) {
  %0 = tbe.elementwise <Exp> %x {tbe.signals = ["exp"]} : !big
  %1 = tbe.elementwise <Neg> %x {tbe.signals = ["neg"]} : !big
  %2 = tbe.reduce <Max> %0 axes [0] {tbe.waits = ["neg"]} : !big -> tensor<1xf16>
  %3 = tbe.reduce <Max> %1 axes [0] {tbe.waits = ["exp"]} : !big -> tensor<1xf16>
  return %2, %3 : tensor<1xf16>, tensor<1xf16>
}
