// RUN: tbe-opt %s --split-input-file --tbe-set-target=soc-version=Ascend310P3 --convert-tbe-to-llvm --verify-diagnostics

func.func @an_arm_gives_each_result(%x: !tbe.buffer) {
  // expected-error @+1 {{needs a block of 0 argument(s) that ends in a tbe.next of 1 value(s)}}
  %y = tbe.if %x : (!tbe.buffer) -> !tbe.buffer {
    tbe.next %x : !tbe.buffer
  } else {
    tbe.next
  }
  return
}

// -----

func.func @a_body_takes_its_step(%x: !tbe.buffer) {
  // expected-error @+1 {{needs a block of 1 argument(s)}}
  tbe.loop %x while %x carry() limit 9 : (!tbe.buffer, !tbe.buffer) -> () {
    tbe.next %x : !tbe.buffer
  }
  return
}

// -----

#x = #tbe.tensor_desc<4xf32, <ND>>
func.func @a_segment_must_exist(%x: !tbe.buffer {tbe.input = #x}, %y: !tbe.buffer {tbe.output = #x}) {
  // expected-error @+1 {{needs a list of launches with that tbe.entry}}
  %0 = tbe.run "absent"(%x) : (!tbe.buffer) -> !tbe.buffer
  tbe.give %0
  return
}

// -----

#x = #tbe.tensor_desc<4xf32, <ND>>
func.func @an_output_is_not_read(%x: !tbe.buffer {tbe.input = #x}, %y: !tbe.buffer {tbe.output = #x}) {
  // expected-error @+1 {{can read only inputs, and the results of other steps}}
  tbe.give %y
  return
}
