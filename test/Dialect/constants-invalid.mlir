// RUN: tbe-opt %s --split-input-file --verify-diagnostics

func.func @constant_is_blocked() {
  // expected-error @+1 {{must be row-major and of static shape; pack it with tbe.trans_data}}
  %0 = tbe.constant dense<1.0> : tensor<4x4xf16, #tbe.layout<ND as FRACTAL_NZ, c0 = 16>>
  return
}

// -----

func.func @constant_is_sparse() {
  // expected-error @+1 {{needs a dense or dense_resource value}}
  %0 = tbe.constant sparse<[[0]], [1.0]> : tensor<4xf32>
  return
}

// -----

func.func @deferred_yields_another_type() {
  %w = tbe.deferred -> tensor<2xf16> {
    %0 = tbe.constant dense<1.0> : tensor<2xf32>
    // expected-error @+1 {{must yield 'tensor<2xf16>'}}
    tbe.yield %0 : tensor<2xf32>
  }
  return
}

// -----

func.func @deferred_takes_an_argument() {
  // expected-error @+1 {{needs a block without arguments that ends in tbe.yield}}
  %w = tbe.deferred -> tensor<2xf32> {
  ^bb0(%x: tensor<2xf32>):
    tbe.yield %x : tensor<2xf32>
  }
  return
}

// -----

func.func @deferred_reads_a_run_time_value(%x: tensor<2xf32>) {
  // expected-note @+1 {{required by region isolation constraints}}
  %w = tbe.deferred -> tensor<2xf32> {
    // expected-error @+1 {{using value defined outside the region}}
    tbe.yield %x : tensor<2xf32>
  }
  return
}

// -----

func.func @deferred_step_has_no_kernel() {
  %w = tbe.deferred -> tensor<2xf32> {
    // expected-error @+1 {{cannot be evaluated in a tbe.deferred}}
    %0 = arith.constant dense<1.0> : tensor<2xf32>
    tbe.yield %0 : tensor<2xf32>
  }
  return
}

// -----

func.func @deferred_step_has_an_unknown_dim() {
  %w = tbe.deferred -> tensor<?xf32> {
    %0 = tbe.constant dense<1.0> : tensor<2x2xf32>
    // expected-error @+1 {{cannot be evaluated in a tbe.deferred}}
    %1 = tbe.reshape %0 : tensor<2x2xf32> -> tensor<?xf32>
    tbe.yield %1 : tensor<?xf32>
  }
  return
}

// -----

func.func @weight_runs_past_the_file() {
  %w = tbe.weights 64 {
    %0 = tbe.constant dense<1> : tensor<8xi32>
    // expected-error @+1 {{places 32 bytes at 33, past the end of 64}}
    tbe.weight %0 at 33 : tensor<8xi32>
  }
  return
}

// -----

#nz = #tbe.layout<ND as FRACTAL_NZ, c0 = 16>
func.func @padding_of_a_weight_runs_past_the_file() {
  %w = tbe.weights 64 {
    %packed = tbe.deferred -> tensor<2x2xf16, #nz> {
      %0 = tbe.constant dense<1.0> : tensor<2x2xf16>
      %1 = tbe.trans_data %0 : tensor<2x2xf16> -> tensor<2x2xf16, #nz>
      tbe.yield %1 : tensor<2x2xf16, #nz>
    }
    // expected-error @+1 {{places 512 bytes at 0, past the end of 64}}
    tbe.weight %packed at 0 : tensor<2x2xf16, #nz>
  }
  return
}

// -----

func.func @weight_is_computed_at_run_time() {
  %w = tbe.weights 64 {
    %0 = tbe.constant dense<1.0> : tensor<8xf32>
    %1 = tbe.cast %0 : tensor<8xf32> -> tensor<8xf16>
    // expected-error @+1 {{needs a tbe.constant or a tbe.deferred}}
    tbe.weight %1 at 0 : tensor<8xf16>
  }
  return
}

// -----

func.func @weight_outside_the_file() {
  %0 = tbe.constant dense<1.0> : tensor<8xf32>
  // expected-error @+1 {{expects parent op 'tbe.weights'}}
  tbe.weight %0 at 0 : tensor<8xf32>
  return
}

// -----

func.func @weights_overlap() {
  %w = tbe.weights 64 {
    %0 = tbe.constant dense<1.0> : tensor<8xf32>
    tbe.weight %0 at 0 : tensor<8xf32>
    // expected-error @+1 {{starts at 31, before the previous weight ends at 32}}
    tbe.weight %0 at 31 : tensor<8xf32>
  }
  return
}

// -----

func.func @weights_hold_another_op() {
  %w = tbe.weights 64 {
    // expected-error @+1 {{cannot be in a tbe.weights}}
    %0 = tbe.arena 4
  }
  return
}
