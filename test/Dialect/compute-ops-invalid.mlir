// RUN: tbe-opt %s --split-input-file --verify-diagnostics

func.func @conv_result_has_another_shape(%x: tensor<1x4x8x8xf32>, %w: tensor<6x4x3x3xf32>) {
  // expected-error @+1 {{has a result of shape 1x6x8x8, but its operands give 1x6x6x6}}
  %0 = tbe.conv %x, %w : (tensor<1x4x8x8xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x8x8xf32>
  return
}

// -----

func.func @conv_input_is_no_image(%x: tensor<4x8x8xf32>, %w: tensor<6x4x3x3xf32>) {
  // expected-error @+1 {{needs its input to have rank 4, not the shape 4x8x8}}
  %0 = tbe.conv %x, %w : (tensor<4x8x8xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x6x6xf32>
  return
}

// -----

func.func @conv_input_is_nhwc(%x: tensor<1x4x8x8xf32, #tbe.layout<NHWC>>, %w: tensor<6x4x3x3xf32>) {
  // expected-error @+1 {{reads its input as NCHW, but the layout says NHWC; insert a tbe.transpose}}
  %0 = tbe.conv %x, %w
      : (tensor<1x4x8x8xf32, #tbe.layout<NHWC>>, tensor<6x4x3x3xf32>) -> tensor<1x6x6x6xf32>
  return
}

// -----

func.func @conv_channels_differ(%x: tensor<1x3x8x8xf32>, %w: tensor<6x4x3x3xf32>) {
  // expected-error @+1 {{cannot apply the filter 6x4x3x3 to the input 1x3x8x8 in 1 group(s)}}
  %0 = tbe.conv %x, %w : (tensor<1x3x8x8xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x6x6xf32>
  return
}

// -----

func.func @conv_groups_do_not_divide_the_outputs(%x: tensor<1x4x8x8xf32>, %w: tensor<6x1x3x3xf32>) {
  // expected-error @+1 {{cannot apply the filter 6x1x3x3 to the input 1x4x8x8 in 4 group(s)}}
  %0 = tbe.conv %x, %w groups 4 : (tensor<1x4x8x8xf32>, tensor<6x1x3x3xf32>) -> tensor<1x6x6x6xf32>
  return
}

// -----

func.func @conv_bias_of_another_length(
    %x: tensor<1x4x8x8xf32>,
    %w: tensor<6x4x3x3xf32>,
    %b: tensor<4xf32>) {
  // expected-error @+1 {{has a bias of shape 4 for the filter 6x4x3x3}}
  %0 = tbe.conv %x, %w, %b
      : (tensor<1x4x8x8xf32>, tensor<6x4x3x3xf32>, tensor<4xf32>) -> tensor<1x6x6x6xf32>
  return
}

// -----

func.func @conv_dilated_window_is_too_large(%x: tensor<1x4x8x8xf32>, %w: tensor<6x4x3x3xf32>) {
  // expected-error @+1 {{has a window of 3x3 that does not fit the input 1x4x8x8}}
  %0 = tbe.conv %x, %w dilations [4, 1]
      : (tensor<1x4x8x8xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x6x6xf32>
  return
}

// -----

func.func @conv_stride_exceeds_32_bits(%x: tensor<1x4x8x8xf32>, %w: tensor<6x4x3x3xf32>) {
  // expected-error @+1 {{has a window, stride, pad or dilation above 2147483647}}
  %0 = tbe.conv %x, %w strides [2147483648, 1]
      : (tensor<1x4x8x8xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x1x6xf32>
  return
}

// -----

func.func @conv_stride_of_zero(%x: tensor<1x4x8x8xf32>, %w: tensor<6x4x3x3xf32>) {
  // expected-error @+1 {{attribute 'strides' failed to satisfy constraint}}
  %0 = tbe.conv %x, %w strides [0, 1]
      : (tensor<1x4x8x8xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x6x6xf32>
  return
}

// -----

func.func @matmul_depths_differ(%a: tensor<2x3xf32>, %b: tensor<4x5xf32>) {
  // expected-error @+1 {{cannot multiply 2x3 by 4x5}}
  %0 = tbe.matmul %a, %b : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @matmul_depths_differ_once_transposed(%a: tensor<2x3xf32>, %b: tensor<3x5xf32>) {
  // expected-error @+1 {{cannot multiply 2x3 by 3x5 transposed}}
  %0 = tbe.matmul %a, %b transpose_rhs : (tensor<2x3xf32>, tensor<3x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @matmul_of_a_vector(%a: tensor<3xf32>, %b: tensor<3x5xf32>) {
  // expected-error @+1 {{cannot multiply 3 by 3x5}}
  %0 = tbe.matmul %a, %b : (tensor<3xf32>, tensor<3x5xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @matmul_bias_of_another_length(
    %a: tensor<2x3xf32>,
    %b: tensor<3x5xf32>,
    %c: tensor<2xf32>) {
  // expected-error @+1 {{has a bias of shape 2 for 5 columns}}
  %0 = tbe.matmul %a, %b, %c : (tensor<2x3xf32>, tensor<3x5xf32>, tensor<2xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @matmul_batches_do_not_broadcast(%a: tensor<4x2x3xf32>, %b: tensor<6x3x5xf32>) {
  // expected-error @+1 {{cannot broadcast 4 with 6}}
  %0 = tbe.matmul %a, %b : (tensor<4x2x3xf32>, tensor<6x3x5xf32>) -> tensor<4x2x5xf32>
  return
}

// -----

func.func @batch_norm_parameter_of_another_length(
    %x: tensor<2x4xf32>,
    %scale: tensor<4xf32>,
    %shift: tensor<4xf32>,
    %mean: tensor<4xf32>,
    %variance: tensor<2xf32>) {
  // expected-error @+1 {{has a parameter of shape 2 for the input 2x4}}
  %0 = tbe.batch_norm %x, %scale, %shift, %mean, %variance epsilon 0.001
      : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @elementwise_operands_do_not_broadcast(%a: tensor<8x4xf32>, %b: tensor<8xf32>) {
  // expected-error @+1 {{cannot broadcast 8x4 with 8}}
  %0 = tbe.elementwise <Add> %a, %b : (tensor<8x4xf32>, tensor<8xf32>) -> tensor<8x4xf32>
  return
}

// -----

func.func @elementwise_lacks_an_operand(%x: tensor<8xf32>) {
  // expected-error @+1 {{Add takes 2 operand(s) and 0 param(s)}}
  %0 = tbe.elementwise <Add> %x : (tensor<8xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @elementwise_lacks_a_param(%x: tensor<8xf32>) {
  // expected-error @+1 {{LeakyRelu takes 1 operand(s) and 1 param(s)}}
  %0 = tbe.elementwise <LeakyRelu> %x : (tensor<8xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @elementwise_param_is_infinite(%x: tensor<8xf32>) {
  // expected-error @+1 {{needs finite params}}
  %0 = tbe.elementwise <LeakyRelu> %x params [1.0e99] : (tensor<8xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @elementwise_float_function_of_integers(%x: tensor<8xi32>) {
  // expected-error @+1 {{Exp does not take 'i32'}}
  %0 = tbe.elementwise <Exp> %x : (tensor<8xi32>) -> tensor<8xi32>
  return
}

// -----

func.func @elementwise_arithmetic_on_bools(%x: tensor<8xi1>) {
  // expected-error @+1 {{Neg does not take 'i1'}}
  %0 = tbe.elementwise <Neg> %x : (tensor<8xi1>) -> tensor<8xi1>
  return
}

// -----

func.func @cast_changes_the_shape(%x: tensor<8xf32>) {
  // expected-error @+1 {{has a result of shape 2x4, but its operands give 8}}
  %0 = tbe.cast %x : tensor<8xf32> -> tensor<2x4xf16>
  return
}

// -----

func.func @pool_pad_is_as_large_as_the_window(%x: tensor<1x4x8x8xf32>) {
  // expected-error @+1 {{has pads as large as its window, 2x2}}
  %0 = tbe.pool <Max> %x window [2, 2] pads [0, 0, 2, 0]
      : tensor<1x4x8x8xf32> -> tensor<1x4x9x7xf32>
  return
}

// -----

func.func @pool_window_is_too_large(%x: tensor<1x4x8x8xf32>) {
  // expected-error @+1 {{has a window of 9x2 that does not fit the input 1x4x8x8}}
  %0 = tbe.pool <Max> %x window [9, 2] : tensor<1x4x8x8xf32> -> tensor<1x4x1x7xf32>
  return
}

// -----

func.func @resize_of_an_empty_image(%x: tensor<1x4x0x8xf32>) {
  // expected-error @+1 {{cannot resize the empty image 1x4x0x8}}
  %0 = tbe.resize <Nearest> %x to [4, 4] : tensor<1x4x0x8xf32> -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @reduce_over_no_axis(%x: tensor<8xf32>) {
  // expected-error @+1 {{needs an axis to reduce}}
  %0 = tbe.reduce <Sum> %x axes [] : tensor<8xf32> -> tensor<8xf32>
  return
}

// -----

func.func @reduce_axis_is_out_of_range(%x: tensor<8x4xf32>) {
  // expected-error @+1 {{has axis 2, but its input has rank 2}}
  %0 = tbe.reduce <Sum> %x axes [2] : tensor<8x4xf32> -> tensor<8x1xf32>
  return
}

// -----

func.func @reduce_drops_the_dim(%x: tensor<8x4xf32>) {
  // expected-error @+1 {{has a result of shape 8, but its operands give 8x1}}
  %0 = tbe.reduce <Sum> %x axes [1] : tensor<8x4xf32> -> tensor<8xf32>
  return
}

// -----

func.func @softmax_axis_is_negative(%x: tensor<8x4xf32>) {
  // expected-error @+1 {{has axis -1, but its input has rank 2}}
  %0 = tbe.softmax %x axis -1 : tensor<8x4xf32> -> tensor<8x4xf32>
  return
}

// -----

func.func @encoding_is_no_layout(%x: tensor<8xf32, "sparse">) {
  // expected-error @+1 {{is not a #tbe.layout}}
  %0 = tbe.cast %x : tensor<8xf32, "sparse"> -> tensor<8xf16>
  return
}
