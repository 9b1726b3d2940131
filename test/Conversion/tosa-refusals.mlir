// RUN: tbe-opt %s --convert-tosa-to-tbe --split-input-file --verify-diagnostics
// RUN: not tbe-compile %s -o %t 2>&1 | FileCheck %s

// CHECK-COUNT-5: error: cannot convert
// CHECK-NOT: error:
func.func @all_in_one_run(%x: tensor<?x4x4xf32>, %n: tensor<4xi32>, %fill: tensor<1xf32>,
                          %wide: tensor<4xi48>) -> (tensor<?x4x4xf32>, tensor<4xi32>) {
  // expected-error @+1 {{cannot convert tosa.fft2d: the tbe dialect has nothing for it}}
  %real, %imaginary = tosa.fft2d %x, %x {inverse = false}
      : (tensor<?x4x4xf32>, tensor<?x4x4xf32>) -> (tensor<?x4x4xf32>, tensor<?x4x4xf32>)
  %sum = tosa.add %real, %imaginary : (tensor<?x4x4xf32>, tensor<?x4x4xf32>) -> tensor<?x4x4xf32>
  %pads = tosa.const_shape {values = dense<0> : tensor<6xindex>} : () -> !tosa.shape<6>
  // expected-error @+1 {{cannot convert tosa.pad: the value to pad with must be one constant}}
  %padded = tosa.pad %sum, %pads, %fill
      : (tensor<?x4x4xf32>, !tosa.shape<6>, tensor<1xf32>) -> tensor<?x4x4xf32>
  // expected-error @+1 {{cannot convert tosa.clz}}
  %zeros = tosa.clz %n : (tensor<4xi32>) -> tensor<4xi32>
  // expected-error @+1 {{cannot convert tosa.cast: the type tensor<4xi48> is not supported}}
  %narrow = tosa.cast %wide : (tensor<4xi48>) -> tensor<4xi32>
  // expected-error @+1 {{cannot convert arith.addi}}
  %more = arith.addi %zeros, %narrow : tensor<4xi32>
  return %padded, %more : tensor<?x4x4xf32>, tensor<4xi32>
}

// -----

func.func @no_tosa_is_left_alone(%n: tensor<4xi32>) -> tensor<4xi32> {
  %more = arith.addi %n, %n : tensor<4xi32>
  return %more : tensor<4xi32>
}
