// RUN: tbe-opt %s --split-input-file --verify-diagnostics

#x = #tbe.tensor_desc<8xf16, <ND>>
func.func @operand_without_buffer_or_value() {
  // expected-error @+1 {{an operand has either a buffer or a constant value}}
  tbe.launch "Op" ins(#x) outs()
  return
}

// -----

#x = #tbe.tensor_desc<2xi32, <ND>, constant = <value = dense<[1, 2]> : tensor<2xi32>>>
func.func @operand_with_buffer_and_value(%b: !tbe.buffer) {
  // expected-error @+1 {{an operand has either a buffer or a constant value}}
  tbe.launch "Op" ins(%b[0] : #x) outs()
  return
}

// -----

#x = #tbe.tensor_desc<8xf16, <ND>>
func.func @negative_offset(%b: !tbe.buffer) {
  // expected-error @+1 {{has the negative offset -32}}
  tbe.launch "Op" ins(%b[-32] : #x) outs()
  return
}

// -----

#x = #tbe.tensor_desc<?x?xf16, <ND>>
func.func @too_few_dims(%b: !tbe.buffer, %n: index) {
  // expected-error @+1 {{has 1 dims for 2 unknown sizes in its origin shapes}}
  tbe.launch "Op" ins(%b[0] : #x) outs() dims(%n)
  return
}

// -----

#x = #tbe.tensor_desc<8xf16, <ND>>
func.func @dims_for_static_shapes(%b: !tbe.buffer, %n: index) {
  // expected-error @+1 {{has 1 dims for 0 unknown sizes}}
  tbe.launch "Op" ins(%b[0] : #x) outs() dims(%n)
  return
}

// -----

func.func @attribute_of_a_type_that_ge_lacks() {
  // expected-error @+1 {{has an attribute that GE cannot hold: 1.000000e+00 : f16}}
  tbe.launch "Op" ins() outs() attrs(alpha = 1.0 : f16)
  return
}

// -----

func.func @attribute_nested_three_deep() {
  // expected-error @+1 {{has an attribute that GE cannot hold}}
  tbe.launch "Op" ins() outs() attrs(pads = [[[1]]])
  return
}

// -----

func.func @list_of_two_types() {
  // expected-error @+1 {{has an attribute that GE cannot hold}}
  tbe.launch "Op" ins() outs() attrs(a = [1, 2.5 : f32])
  return
}

// -----

func.func @rows_of_two_types() {
  // expected-error @+1 {{has an attribute that GE cannot hold}}
  tbe.launch "Op" ins() outs() attrs(a = [[1], ["x"]])
  return
}

// -----

func.func @list_of_scalars_and_lists() {
  // expected-error @+1 {{has an attribute that GE cannot hold}}
  tbe.launch "Op" ins() outs() attrs(a = [1, [2]])
  return
}

// -----

func.func @repeated_attribute() {
  // expected-error @+1 {{has two attributes named "a"}}
  tbe.launch "Op" ins() outs() attrs("" = 1, "" = 2, a = 1, a = 2)
  return
}

// -----

func.func @empty_type() {
  // expected-error @+1 {{needs the type of a GE operator}}
  tbe.launch "" ins() outs()
  return
}

// -----

func.func @view() {
  // expected-error @+1 {{cannot be on <view>, which runs no kernel}}
  tbe.launch "Op" on <view> ins() outs()
  return
}

// -----

func.func @generic_form_without_buffers() {
  // expected-error @+1 {{needs a buffer and an offset for each of its 1 operands whose value is not given}}
  "tbe.launch"() <{
    op_type = "Op",
    inputs = [#tbe.param<required, <8xf16, <ND>>>],
    outputs = [],
    static_offsets = array<i64>,
    attr_names = [],
    attr_values = [],
    operandSegmentSizes = array<i32: 0, 0, 0>}> ({}, {}) : () -> ()
  return
}

// -----

func.func @generic_form_with_an_unnamed_attribute() {
  // expected-error @+1 {{needs a name for each attribute value}}
  "tbe.launch"() <{
    op_type = "Op",
    inputs = [],
    outputs = [],
    static_offsets = array<i64>,
    attr_names = [],
    attr_values = [1],
    operandSegmentSizes = array<i32: 0, 0, 0>}> ({}, {}) : () -> ()
  return
}

// -----

func.func @member_is_no_launch() {
  // expected-error @+1 {{needs members that are launches of single operators}}
  tbe.launch "group" ins() outs() members {
    %0 = tbe.arena 32
  }
  return
}

// -----

#x = #tbe.tensor_desc<8xf16, <ND>>
func.func @member_is_a_group(%b: !tbe.buffer) {
  // expected-error @+1 {{needs members that are launches of single operators}}
  tbe.launch "outer" ins(%b[0] : #x) outs(%b[32] : #x) members {
    tbe.launch "inner" ins(%b[0] : #x) outs(%b[32] : #x) members {
      tbe.launch "Exp" ins(%b[0] : #x) outs(%b[32] : #x)
    }
  }
  return
}

// -----

#x = #tbe.tensor_desc<8xf16, <ND>>
func.func @group_lists_an_inner_edge_as_input(%b: !tbe.buffer) {
  // expected-error @+1 {{has 2 inputs, but its members read 1 tensors from outside}}
  tbe.launch "group" ins(%b[0] : #x, %b[32] : #x) outs(%b[64] : #x) members {
    tbe.launch "Exp" ins(%b[0] : #x) outs(%b[32] : #x)
    tbe.launch "Neg" ins(%b[32] : #x) outs(%b[64] : #x)
  }
  return
}

// -----

#x = #tbe.tensor_desc<8xf16, <ND>>
func.func @group_output_is_never_written(%b: !tbe.buffer) {
  // expected-error @+1 {{has an output that no member writes}}
  tbe.launch "group" ins(%b[0] : #x) outs(%b[96] : #x) members {
    tbe.launch "Exp" ins(%b[0] : #x) outs(%b[32] : #x)
    tbe.launch "Neg" ins(%b[32] : #x) outs(%b[64] : #x)
  }
  return
}

// -----

#x = #tbe.tensor_desc<8xf16, <ND>>
#other = #tbe.tensor_desc<9xf16, <ND>>
func.func @group_input_has_another_shape(%b: !tbe.buffer) {
  // expected-error @+1 {{input 0 is 'tensor<9xf16>', but stands for a member's 'tensor<8xf16>'}}
  tbe.launch "group" ins(%b[0] : #other) outs(%b[32] : #x) members {
    tbe.launch "Exp" ins(%b[0] : #x) outs(%b[32] : #x)
  }
  return
}

// -----

#x = #tbe.tensor_desc<8xf16, <ND>>
#other = #tbe.tensor_desc<8xf32, <ND>>
func.func @group_output_has_another_type(%b: !tbe.buffer) {
  // expected-error @+1 {{output 0 is 'tensor<8xf32>', but stands for a member's 'tensor<8xf16>'}}
  tbe.launch "group" ins(%b[0] : #x) outs(%b[32] : #other) members {
    tbe.launch "Exp" ins(%b[0] : #x) outs(%b[32] : #x)
  }
  return
}
