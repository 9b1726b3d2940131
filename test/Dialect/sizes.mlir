// RUN: tbe-opt %s --split-input-file --verify-diagnostics --mlir-print-local-scope | FileCheck %s
// RUN: tbe-opt %s --split-input-file --verify-diagnostics --emit-bytecode -o %t

// CHECK-LABEL: @formulas_print_in_normal_form
// CHECK-SAME: #tbe.sizes<(h = 0:?, n = 1:8) [h*n + n, floordiv(h + 3, 4), 3]>
// CHECK-SAME: #tbe.layout<NCHW as NC1HWC0, c0 = 16, sizes = (n = 1:8) [min(n, 4), 3, 2, 2]>
func.func private @formulas_print_in_normal_form(
  tensor<?x?x3xf32, #tbe.sizes<(n = 1:8, h = 0:?) [n * (1 + h), floordiv(floordiv(h + 1, 2) + 1, 2), 3]>>,
  tensor<?x3x2x2xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16, sizes = (n = 1:8) [min(4, n), 3, 2, 2]>>)

// -----

// expected-error @+1 {{'m' is not declared}}
func.func private @undeclared(tensor<?xf32, #tbe.sizes<(n = 1:8) [m]>>)

// -----

// expected-error @+1 {{the sizes (n)x3 are not those of the shape ?x4}}
func.func private @other_shape(tensor<?x4xf32, #tbe.sizes<(n = 1:8) [n, 3]>>)

// -----

// expected-error @+1 {{this size overflows, divides by 0 or is too long}}
func.func private @by_zero(tensor<?xf32, #tbe.sizes<(n = 1:8) [floordiv(n, 0)]>>)

// -----

!x = tensor<?xf32, #tbe.sizes<(n = 1:8) [n]>>
func.func @never_fits(%x: !x, %y: tensor<9xf32>) {
  // expected-error @+1 {{cannot broadcast (n) with 9}}
  %0 = tbe.elementwise <Add> %x, %y : (!x, tensor<9xf32>) -> tensor<9xf32>
  return
}
