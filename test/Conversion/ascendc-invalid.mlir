// RUN: tbe-opt %s --ascendc-assign-buffers --split-input-file --verify-diagnostics

module attributes {tbe.target = #tbe.target<"Ascend910B2">} {
  // expected-error @+1 {{needs 262144 bytes of the Unified Buffer, but Ascend910B2 has 188416}}
  func.func @too_large(%x: memref<?xf32>, %n: index) attributes {ascendc.block_dim = 1} {
    %tile = ascendc.alloc : memref<32768xf32>
    ascendc.load %tile from %x[%n] rows %n columns %n stride %n pitch 0 : memref<32768xf32>, memref<?xf32>
    return
  }
}

// -----

module attributes {tbe.target = #tbe.target<"Ascend910A">} {
  // expected-error @+1 {{holds more tiles at once than its 2 queues can}}
  func.func @too_many(%x: memref<?xf32>, %n: index) attributes {ascendc.block_dim = 1} {
    %a = ascendc.alloc : memref<64xf32>
    %b = ascendc.alloc : memref<64xf32>
    %c = ascendc.alloc : memref<64xf32>
    ascendc.load %a from %x[%n] rows %n columns %n stride %n pitch 0 : memref<64xf32>, memref<?xf32>
    ascendc.load %b from %x[%n] rows %n columns %n stride %n pitch 0 : memref<64xf32>, memref<?xf32>
    ascendc.load %c from %x[%n] rows %n columns %n stride %n pitch 0 : memref<64xf32>, memref<?xf32>
    return
  }
}

// -----

module attributes {tbe.target = #tbe.target<"Ascend310">} {
  // expected-error @+1 {{no kernels are generated for Ascend310}}
  func.func @other_chip() attributes {ascendc.block_dim = 1} {
    return
  }
}
