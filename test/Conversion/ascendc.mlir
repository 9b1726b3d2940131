// DEFINE: %{tile} = --tbe-fuse-generated --tbe-tile-kernels
// DEFINE: %{large} = tbe-opt %s --tbe-infer-formats=soc-version=Ascend910B2
// DEFINE: %{small} = tbe-opt %s --tbe-infer-formats=soc-version=Ascend310P3
// RUN: %{large} %{tile} | FileCheck %s --check-prefix=TILES
// RUN: %{small} %{tile} | FileCheck %s --check-prefix=TAIL
// RUN: %{large} %{tile} | tbe-opt --ascendc-assign-buffers | FileCheck %s --check-prefix=QUEUES
// RUN: %{large} %{tile} --ascendc-assign-buffers --convert-ascendc-to-emitc | FileCheck %s --check-prefix=EMITC
// RUN: %{large} --tbe-fuse-generated --tbe-plan-memory --tbe-generate-kernels --tbe-lower-to-launch \
// RUN:   | tbe-opt | FileCheck %s --check-prefix=LAUNCH
// RUN: %{large} %{tile} | not tbe-opt --convert-ascendc-to-emitc 2>&1 | FileCheck %s --check-prefix=EARLY

// LAUNCH: #[[$SOURCE:source[0-9]*]] = {{.*}}mul_softmax_{{.*}}(GM_ADDR in0, GM_ADDR in1, GM_ADDR out0, int64_t dim0)

// EARLY: has no place yet; run --ascendc-assign-buffers first

!long = tensor<1000001xf32>

// Every core takes each 48th tile, and the last tile is shorter.
// TILES-LABEL: func.func @neg_sigmoid(
// TILES-SAME: ascendc.block_dim = 48
// TILES: %[[CORE:.*]] = ascendc.block_idx
// TILES: scf.for %{{.*}} = %[[CORE]] to %c163{{.*}} step %c48
// TILES: %[[COUNT:.*]] = arith.minsi
// TILES: ascendc.load %{{.*}} from %arg0{{.*}} columns %[[COUNT]]
// TILES: ascendc.compute Exp
// TILES: ascendc.compute Div
// TILES: ascendc.store %{{.*}} to %arg1[%{{[0-9]+}}] rows

// Without DataCopyPad, the caller's buffer ends inside a block.
// TAIL-LABEL: func.func @neg_sigmoid(
// TAIL-SAME: ascendc.block_dim = 8
// TAIL: ascendc.store %{{.*}} tail

// QUEUES-LABEL: func.func @neg_sigmoid(
// QUEUES-NEXT: %[[IN:.*]] = ascendc.queue 24576
// QUEUES-NEXT: %[[OUT:.*]] = ascendc.queue 24576 output
// QUEUES: ascendc.alloc at 0
// QUEUES: ascendc.alloc_tensor %[[IN]]
// QUEUES-NEXT: ascendc.load
// QUEUES-NEXT: ascendc.enque %[[IN]]
// QUEUES-NEXT: ascendc.deque %[[IN]]
// QUEUES: ascendc.compute Muls
// QUEUES-NEXT: ascendc.free_tensor %[[IN]]
// QUEUES: ascendc.barrier
// QUEUES-NEXT: ascendc.compute Muls
// QUEUES: ascendc.deque %[[OUT]]
// QUEUES-NEXT: ascendc.store
// QUEUES-NEXT: ascendc.free_tensor %[[OUT]]

// EMITC-LABEL: emitc.file "neg_sigmoid"
// EMITC: include "kernel_operator.h"
// EMITC: func @neg_sigmoid({{.*}}!emitc.opaque<"GM_ADDR">) attributes {specifiers = ["extern \22C\22", "__global__", "__aicore__"]}
// EMITC: for
// EMITC: call_opaque "CopyIn"
// EMITC: call_opaque "Exp"
func.func @ragged(%x: !long) -> !long {
  %0 = tbe.elementwise <Neg> %x : !long
  %1 = tbe.elementwise <Sigmoid> %0 : !long
  return %1 : !long
}

!rows = tensor<?x128xf16, #tbe.sizes<(n = 1:?) [n, 128]>>

// A row fits a tile, so it is loaded once, and the scale once for each core.
// TILES-LABEL: func.func @mul_softmax(
// TILES-SAME: %arg3: index
// TILES: ascendc.load %{{.*}} from %arg1
// TILES: scf.for
// TILES: ascendc.load %{{.*}} from %arg0
// TILES-NOT: ascendc.load
// TILES: RowMaxima
// TILES-NOT: ascendc.load
// TILES: RowSums
// TILES-NOT: ascendc.load
// TILES: ascendc.store

// The dims are the last input, and the members stay.
// LAUNCH-LABEL: func.func @dynamic(
// LAUNCH: %[[DIMS:.*]] = tbe.host_ints
// LAUNCH: tbe.launch "mul_softmax_{{[0-9a-f]+}}" ins({{.*}}, %[[DIMS]][0] : {{.*}}) outs
// LAUNCH-DAG: tbe.backend = "ascendc"
// LAUNCH-DAG: tbe.source = #[[$SOURCE]]}
// LAUNCH-DAG: tbe.launch "{{.*}}Softmax{{(V2)?}}"
func.func @dynamic(%x: !rows, %scale: tensor<128xf16>) -> !rows {
  %0 = tbe.elementwise <Mul> %x, %scale : (!rows, tensor<128xf16>) -> !rows
  %1 = tbe.softmax %0 axis 1 : !rows -> !rows
  return %1 : !rows
}

!wide = tensor<64x50000xf32>

// A longer one takes a loop for each of its three passes.
// TILES-LABEL: func.func @abs_softmax(
// TILES-COUNT-3: ascendc.load
// TILES-NOT: ascendc.load
func.func @long_rows(%x: !wide) -> !wide {
  %0 = tbe.elementwise <Abs> %x : !wide
  %1 = tbe.softmax %0 axis 1 : !wide -> !wide
  return %1 : !wide
}
