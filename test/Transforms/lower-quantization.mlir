// RUN: tbe-opt %s --tbe-set-target=soc-version=Ascend310P3 --tbe-lower-quantization | FileCheck %s
// RUN: tbe-opt %s --tbe-set-target=soc-version=Ascend310P3 --tbe-lower-quantization=keep-float32 \
// RUN:   | FileCheck %s --check-prefix=WIDE

!bytes = tensor<32x32xi8>
!floats = tensor<32x32xf32>
!scale = tensor<f32>
!zero = tensor<i8>

// CHECK-LABEL: @a_product_runs_in_int8
// CHECK: tbe.matmul {{.*}} -> tensor<32x32xi32>
// CHECK: tbe.ascend_dequant
// WIDE: tbe.matmul {{.*}} -> tensor<32x32xi32>
// WIDE-NOT: tbe.ascend_dequant
func.func @a_product_runs_in_int8(%x: !bytes) -> !floats {
  %scale = tbe.constant dense<0.5> : !scale
  %zero = tbe.constant dense<0> : !zero
  %w = tbe.constant dense<3> : !bytes
  %0 = tbe.dequantize %x, %scale, %zero : (!bytes, !scale, !zero) -> !floats
  %1 = tbe.dequantize %w, %scale, %zero : (!bytes, !scale, !zero) -> !floats
  %2 = tbe.matmul %0, %1 : (!floats, !floats) -> !floats
  return %2 : !floats
}

// CHECK-LABEL: @not_with_a_scale_that_is_an_input
// CHECK-NOT: tbe.dequantize
// CHECK: tbe.matmul {{.*}} -> tensor<32x32xf32>
func.func @not_with_a_scale_that_is_an_input(%x: !bytes, %scale: !scale) -> !floats {
  %zero = tbe.constant dense<0> : !zero
  %w = tbe.constant dense<3> : !bytes
  %0 = tbe.dequantize %x, %scale, %zero : (!bytes, !scale, !zero) -> !floats
  %1 = tbe.dequantize %w, %scale, %zero : (!bytes, !scale, !zero) -> !floats
  %2 = tbe.matmul %0, %1 : (!floats, !floats) -> !floats
  return %2 : !floats
}

// CHECK-LABEL: @the_rest_is_arithmetic
// CHECK: <Div> %arg0, %arg1
// CHECK: <Round>
// CHECK: tbe.cast {{.*}} -> tensor<32x32xi8>
func.func @the_rest_is_arithmetic(%x: !floats, %scale: !scale, %zero: !zero) -> !bytes {
  %0 = tbe.quantize %x, %scale, %zero : (!floats, !scale, !zero) -> !bytes
  return %0 : !bytes
}
