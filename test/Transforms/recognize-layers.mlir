// RUN: tbe-opt %s --tbe-set-target=soc-version=Ascend910B2 --tbe-recognize-layers | FileCheck %s
// RUN: tbe-opt %s --tbe-set-target="soc-version=Ascend910B2 backend=ge" --tbe-recognize-layers \
// RUN:   | FileCheck %s --check-prefix=GE

// GE-NOT: tbe.{{attention|rotary|swiglu|add_norm}}
// GE: @repeated_heads_are_shared

!heads = tensor<1x2x4x32xf16>
!scores = tensor<1x2x4x4xf16>

// CHECK-LABEL: @attention
// CHECK: tbe.attention %arg0, %arg1, %arg2 scale 2.5{{0*}}e-01 heads_first
// CHECK-NOT: tbe.softmax
func.func @attention(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %scale = tbe.constant dense<0.25> : tensor<f16>
  %0 = tbe.matmul %q, %k transpose_rhs : (!heads, !heads) -> !scores
  %1 = tbe.elementwise <Mul> %0, %scale : (!scores, tensor<f16>) -> !scores
  %2 = tbe.softmax %1 axis 3 : !scores -> !scores
  %3 = tbe.matmul %2, %v : (!scores, !heads) -> !heads
  return %3 : !heads
}

// CHECK-LABEL: @not_attention_over_the_queries
// CHECK-NOT: tbe.attention
func.func @not_attention_over_the_queries(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %0 = tbe.matmul %q, %k transpose_rhs : (!heads, !heads) -> !scores
  %1 = tbe.softmax %0 axis 2 : !scores -> !scores
  %2 = tbe.matmul %1, %v : (!scores, !heads) -> !heads
  return %2 : !heads
}

!tokens = tensor<1x4x2x32xf16>
!part = tensor<1x4x2x16xf16>
!angles = tensor<1x4x1x32xf16>

// CHECK-LABEL: @rotary
// CHECK-NEXT: tbe.rotary %arg0, %arg1, %arg2 :
func.func @rotary(%x: !tokens, %cos: !angles, %sin: !angles) -> !tokens {
  %low = tbe.slice %x [0, 0, 0, 0] [1, 4, 2, 16] [1, 1, 1, 1] : !tokens -> !part
  %high = tbe.slice %x [0, 0, 0, 16] [1, 4, 2, 16] [1, 1, 1, 1] : !tokens -> !part
  %0 = tbe.elementwise <Neg> %high : !part
  %1 = tbe.concat %0, %low axis 3 : (!part, !part) -> !tokens
  %2 = tbe.elementwise <Mul> %x, %cos : (!tokens, !angles) -> !tokens
  %3 = tbe.elementwise <Mul> %1, %sin : (!tokens, !angles) -> !tokens
  %4 = tbe.elementwise <Add> %2, %3 : !tokens
  return %4 : !tokens
}

// CHECK-LABEL: @not_a_rotation_the_other_way
// CHECK-NOT: tbe.rotary
func.func @not_a_rotation_the_other_way(%x: !tokens, %cos: !angles, %sin: !angles) -> !tokens {
  %low = tbe.slice %x [0, 0, 0, 0] [1, 4, 2, 16] [1, 1, 1, 1] : !tokens -> !part
  %high = tbe.slice %x [0, 0, 0, 16] [1, 4, 2, 16] [1, 1, 1, 1] : !tokens -> !part
  %0 = tbe.elementwise <Neg> %low : !part
  %1 = tbe.concat %high, %0 axis 3 : (!part, !part) -> !tokens
  %2 = tbe.elementwise <Mul> %x, %cos : (!tokens, !angles) -> !tokens
  %3 = tbe.elementwise <Mul> %1, %sin : (!tokens, !angles) -> !tokens
  %4 = tbe.elementwise <Add> %2, %3 : !tokens
  return %4 : !tokens
}

!row = tensor<1x32xf16>
!rows = tensor<32x32xf16>

// CHECK-LABEL: @gate
// CHECK: %[[BOTH:.*]] = tbe.matmul %arg0, {{.*}} -> tensor<32x64xf16>
// CHECK-NEXT: tbe.swiglu %[[BOTH]]
func.func @gate(%x: !rows) -> !rows {
  %a = tbe.constant dense<1.0> : !rows
  %b = tbe.constant dense<2.0> : !rows
  %0 = tbe.matmul %x, %a : (!rows, !rows) -> !rows
  %1 = tbe.matmul %x, %b : (!rows, !rows) -> !rows
  %2 = tbe.elementwise <Swish> %0 params [1.0] : !rows
  %3 = tbe.elementwise <Mul> %1, %2 : !rows
  return %3 : !rows
}

// CHECK-LABEL: @not_a_gate_of_another_slope
// CHECK-NOT: tbe.swiglu
func.func @not_a_gate_of_another_slope(%x: !rows) -> !rows {
  %a = tbe.constant dense<1.0> : !rows
  %b = tbe.constant dense<2.0> : !rows
  %0 = tbe.matmul %x, %a : (!rows, !rows) -> !rows
  %1 = tbe.matmul %x, %b : (!rows, !rows) -> !rows
  %2 = tbe.elementwise <Swish> %0 params [1.702] : !rows
  %3 = tbe.elementwise <Mul> %1, %2 : !rows
  return %3 : !rows
}

// CHECK-LABEL: @products_of_one_row_merge
// CHECK: tbe.matmul {{.*}} -> tensor<1x64xf16>
// CHECK-NOT: tbe.matmul
func.func @products_of_one_row_merge(%x: !row) -> (!row, !row) {
  %a = tbe.constant dense<1.0> : !rows
  %b = tbe.constant dense<2.0> : !rows
  %0 = tbe.matmul %x, %a : (!row, !rows) -> !row
  %1 = tbe.matmul %x, %b : (!row, !rows) -> !row
  return %0, %1 : !row, !row
}

// CHECK-LABEL: @not_products_whose_parts_would_be_copied
// CHECK-COUNT-2: tbe.matmul
func.func @not_products_whose_parts_would_be_copied(%x: !rows) -> (!rows, !rows) {
  %a = tbe.constant dense<1.0> : !rows
  %b = tbe.constant dense<2.0> : !rows
  %0 = tbe.matmul %x, %a : (!rows, !rows) -> !rows
  %1 = tbe.matmul %x, %b : (!rows, !rows) -> !rows
  return %0, %1 : !rows, !rows
}

// CHECK-LABEL: @add_and_norm
// CHECK: %[[Y:[a-z0-9]+]], %[[SUM:[a-z0-9]+]], %{{.*}} = tbe.add_norm %arg0, %arg1
// CHECK-NEXT: return %[[Y]], %[[SUM]]
func.func @add_and_norm(%x: !rows, %y: !rows) -> (!rows, !rows) {
  %scale = tbe.constant dense<2.0> : tensor<32xf16>
  %0 = tbe.elementwise <Add> %x, %y : !rows
  %1, %2 = tbe.norm <Rms> %0, %scale epsilon 1.0e-6 : (!rows, tensor<32xf16>) -> (!rows, tensor<32x1xf32>)
  return %1, %0 : !rows, !rows
}

// CHECK-LABEL: @not_a_sum_that_broadcasts
// CHECK-NOT: tbe.add_norm
func.func @not_a_sum_that_broadcasts(%x: !rows, %y: !row) -> !rows {
  %scale = tbe.constant dense<2.0> : tensor<32xf16>
  %0 = tbe.elementwise <Add> %x, %y : (!rows, !row) -> !rows
  %1, %2 = tbe.norm <Rms> %0, %scale epsilon 1.0e-6 : (!rows, tensor<32xf16>) -> (!rows, tensor<32x1xf32>)
  return %1 : !rows
}

!five = tensor<1x1x1x4x32xf16>

// CHECK-LABEL: @repeated_heads_are_shared
// CHECK: tbe.attention {{.*}} : (tensor<1x2x4x32xf16>, tensor<1x1x4x32xf16>, tensor<1x1x4x32xf16>)
// CHECK: tbe.attention {{.*}} : (tensor<1x2x4x32xf16>, tensor<1x2x4x32xf16>, tensor<1x2x4x32xf16>)
func.func @repeated_heads_are_shared(%q: !heads, %one: !five) -> (!heads, !heads) {
  %0 = tbe.expand %one : !five -> tensor<1x1x2x4x32xf16>
  %1 = tbe.reshape %0 : tensor<1x1x2x4x32xf16> -> !heads
  %both = tbe.attention %q, %1, %1 scale 1.0 heads_first : (!heads, !heads, !heads) -> !heads
  %keys = tbe.attention %q, %1, %q scale 1.0 heads_first : (!heads, !heads, !heads) -> !heads
  return %both, %keys : !heads, !heads
}

!cube = tensor<4x4x4xf16>

// CHECK-LABEL: @only_a_transpose_of_the_matrices_is_absorbed
// CHECK-NEXT: %[[BATCH:.*]] = tbe.transpose %arg0 [1, 0, 2]
// CHECK-NEXT: tbe.matmul %[[BATCH]], %arg0 transpose_rhs :
func.func @only_a_transpose_of_the_matrices_is_absorbed(%x: !cube) -> !cube {
  %0 = tbe.transpose %x [1, 0, 2] : !cube -> !cube
  %1 = tbe.transpose %x [0, 2, 1] : !cube -> !cube
  %2 = tbe.matmul %0, %1 : (!cube, !cube) -> !cube
  return %2 : !cube
}

!cache = tensor<1x2x8x16xf16>
!turned = tensor<8x1x2x16xf16>
!added = tensor<2x1x2x16xf16>

// CHECK-LABEL: @index_copy
// CHECK-NOT: tbe.transpose %arg0
// CHECK: %[[NEW:.*]] = tbe.update %arg0, {{.*}} axis 2
// CHECK: return %[[NEW]]
func.func @index_copy(%cache: !cache, %rows: !added) -> !cache {
  %0 = tbe.range [3] step 1 : tensor<2xi64>
  %1 = tbe.reshape %0 : tensor<2xi64> -> tensor<2x1x1x1xi64>
  %2 = tbe.expand %1 : tensor<2x1x1x1xi64> -> tensor<2x1x2x16xi64>
  %3 = tbe.transpose %cache [2, 0, 1, 3] : !cache -> !turned
  %4 = tbe.scatter <none> %3, %2, %rows axis 0 : (!turned, tensor<2x1x2x16xi64>, !added) -> !turned
  %5 = tbe.transpose %4 [1, 2, 0, 3] : !turned -> !cache
  return %5 : !cache
}

// CHECK-LABEL: @not_an_update_at_any_places
// CHECK: %[[NEW:.*]] = tbe.scatter <none> %arg0, {{.*}} axis 2
// CHECK: return %[[NEW]]
func.func @not_an_update_at_any_places(%cache: !cache, %rows: !added, %at: tensor<2x1x1x1xi64>) -> !cache {
  %0 = tbe.expand %at : tensor<2x1x1x1xi64> -> tensor<2x1x2x16xi64>
  %1 = tbe.transpose %cache [2, 0, 1, 3] : !cache -> !turned
  %2 = tbe.scatter <none> %1, %0, %rows axis 0 : (!turned, tensor<2x1x2x16xi64>, !added) -> !turned
  %3 = tbe.transpose %2 [1, 2, 0, 3] : !turned -> !cache
  return %3 : !cache
}
