// DEFINE: %{opt} = tbe-opt %s --mlir-print-local-scope
// DEFINE: %{plan} = --tbe-infer-formats=soc-version=Ascend310P3

// RUN: %{opt} %{plan} | FileCheck %s --check-prefix=FREE
// FREE: tbe.pool
// FREE-NEXT: <Relu> {{.*}}NC1HWC0
// FREE-NEXT: tbe.pool

// An operator writes the pinned layout if it can, and else its result goes through it.
// RUN: %{opt} --tbe-pin-layouts="pins=first:ND;x:nc1hwc0" %{plan} | FileCheck %s --check-prefix=DETOUR
// DETOUR: @f(%arg0: tensor<1x3x8x8xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>
// DETOUR-NEXT: tbe.pool <Max> %arg0
// DETOUR-NEXT: tbe.trans_data {{.*}} -> tensor<1x3x8x8xf16, #tbe.layout<ND>>
// RUN: %{opt} --tbe-pin-layouts="pins=relu:FRACTAL_NZ" %{plan} | FileCheck %s --check-prefix=WRITES
// WRITES: <Relu> {{.*}}FRACTAL_NZ

// RUN: not %{opt} --tbe-pin-layouts="pins=second:NC1HWC0;y:ND" 2>&1 | FileCheck %s --check-prefix=CONFLICT
// CONFLICT: the pin 'y:ND': it conflicts with the pin 'second:NC1HWC0' on the same value
// RUN: %{opt} --tbe-pin-layouts="pins=x:NCHW" | not tbe-opt --tbe-pin-layouts="pins=x:NC1HWC0" 2>&1 | FileCheck %s --check-prefix=OWN
// OWN: the pin 'x:NC1HWC0': it conflicts with the model's own #tbe.layout<NCHW>
// RUN: not %{opt} --tbe-pin-layouts="pins=z:ND" 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: the pin 'z:ND': it names no input, output or node
// RUN: not %{opt} --tbe-pin-layouts="pins=x:5HD" 2>&1 | FileCheck %s --check-prefix=FORMAT
// FORMAT: the pin 'x:5HD': CANN has no format '5HD'

// RUN: %{opt} %{plan} --remarks-filter=tbe-formats -o /dev/null 2>&1 | FileCheck %s --check-prefix=WHY
// WHY: Bytes=2432, Reason="input 'x' arrives as float16 row-major, and 'first' (MaxPoolV3) must read float16 NC1HWC0"
// WHY: Bytes=2432, Reason="'second' (MaxPoolV3) must write float16 NC1HWC0, and output 'y' leaves as float16 row-major"

!x = tensor<1x3x8x8xf16>

func.func @f(%x: !x {tbe.name = "x"}) -> (!x {tbe.name = "y"}) {
  %0 = tbe.pool <Max> %x window [1, 1] : !x -> !x loc("first")
  %1 = tbe.elementwise <Relu> %0 : !x loc("relu")
  %2 = tbe.pool <Max> %1 window [1, 1] : !x -> !x loc("second")
  return %2 : !x
}
