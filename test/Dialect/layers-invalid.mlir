// RUN: tbe-opt %s --split-input-file --verify-diagnostics

func.func @heads_share_evenly(%q: tensor<1x4x3x8xf16>, %k: tensor<1x4x2x8xf16>) {
  // expected-error @+1 {{cannot attend with the queries 1x4x3x8 to the keys 1x4x2x8}}
  %0 = tbe.attention %q, %k, %k scale 1.0
      : (tensor<1x4x3x8xf16>, tensor<1x4x2x8xf16>, tensor<1x4x2x8xf16>) -> tensor<1x4x3x8xf16>
  return
}

// -----

func.func @pairs(%x: tensor<1x1x1x3xf16>) {
  // expected-error @+1 {{cannot turn 1x1x1x3}}
  %0 = tbe.rotary %x, %x, %x
      : (tensor<1x1x1x3xf16>, tensor<1x1x1x3xf16>, tensor<1x1x1x3xf16>) -> tensor<1x1x1x3xf16>
  return
}

// -----

func.func @halves(%x: tensor<3xf16>) {
  // expected-error @+1 {{cannot halve the last dim of 3}}
  %0 = tbe.swiglu %x : (tensor<3xf16>) -> tensor<1xf16>
  return
}

// -----

func.func @a_run_fits(%x: tensor<1x2xf16>, %y: tensor<1x3xf16>, %at: tensor<1xi64>) {
  // expected-error @+1 {{cannot write 1x3 into 1x2 along axis 1}}
  %0 = tbe.update %x, %y at %at axis 1 : (tensor<1x2xf16>, tensor<1x3xf16>, tensor<1xi64>) -> tensor<1x2xf16>
  return
}

// -----

func.func @bits(%x: tensor<1x8xf16>, %w: tensor<2x3xui8>, %s: tensor<2x1xf16>) {
  // expected-error @+1 {{takes weights of 4 or 8 bits}}
  %0 = tbe.dequant_matmul %x, %w, %s bits 3 group 8
      : (tensor<1x8xf16>, tensor<2x3xui8>, tensor<2x1xf16>) -> tensor<1x2xf16>
  return
}

// -----

func.func @statistics(%x: tensor<2x8xf16>, %s: tensor<8xf16>) {
  // expected-error @+1 {{has two statistics with a shift, and one without}}
  %0:2 = tbe.add_norm %x, %x, %s epsilon 0.5
      : (tensor<2x8xf16>, tensor<2x8xf16>, tensor<8xf16>) -> (tensor<2x8xf16>, tensor<2x8xf16>)
  return
}
