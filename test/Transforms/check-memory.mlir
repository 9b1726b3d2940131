// RUN: tbe-opt %s --verify-diagnostics --tbe-check-memory

!v = tensor<256xf16>

func.func @neighbours_may_touch(%x: !v) -> !v {
  %0 = tbe.elementwise <Exp> %x on <ai_core "Exp"> {tbe.slots = [#tbe.slot<arena 0>]} : !v
  %1 = tbe.elementwise <Neg> %x on <ai_core "Neg"> {tbe.slots = [#tbe.slot<arena 512>]} : !v
  %2 = tbe.elementwise <Add> %0, %1 on <ai_core "Add"> {tbe.slots = [#tbe.slot<output 0>]} : !v
  return %2 : !v
}

func.func @live_tensors_overlap(%x: !v) -> !v {
  %0 = tbe.elementwise <Exp> %x on <ai_core "Exp"> {tbe.slots = [#tbe.slot<arena 0>]} : !v
  // expected-note @+1 {{512 bytes at #tbe.slot<arena 448>}}
  %1 = tbe.elementwise <Neg> %x on <ai_core "Neg"> {tbe.slots = [#tbe.slot<arena 448>]} : !v
  // expected-error @+1 {{at #tbe.slot<arena 0>, which was overwritten while it was live}}
  %2 = tbe.elementwise <Add> %0, %1 on <ai_core "Add"> {tbe.slots = [#tbe.slot<output 0>]} : !v
  return %2 : !v
}

func.func @in_place_on_a_tensor_that_is_still_needed(%x: !v) -> !v {
  %0 = tbe.elementwise <Exp> %x on <ai_core "Exp"> {tbe.slots = [#tbe.slot<arena 0>]} : !v
  // expected-note @+1 {{by}}
  %1 = tbe.elementwise <Neg> %0 on <ai_core "Neg"> {tbe.slots = [#tbe.slot<arena 0>]} : !v
  // expected-error @+1 {{overwritten while it was live}}
  %2 = tbe.elementwise <Add> %0, %1 on <ai_core "Add"> {tbe.slots = [#tbe.slot<output 0>]} : !v
  return %2 : !v
}

func.func @in_place_needs_an_elementwise_kernel(%x: !v) {
  %0 = tbe.elementwise <Exp> %x on <ai_core "Exp"> {tbe.slots = [#tbe.slot<arena 0>]} : !v
  // expected-error @+1 {{but cannot work in place}}
  %1 = tbe.softmax %0 axis 0 on <ai_core "SoftmaxV2"> {tbe.slots = [#tbe.slot<arena 0>]} : !v -> !v
  return
}

func.func @in_place_needs_the_same_address(%x: !v) {
  %0 = tbe.elementwise <Exp> %x on <ai_core "Exp"> {tbe.slots = [#tbe.slot<arena 0>]} : !v
  // expected-error @+1 {{but cannot work in place}}
  %1 = tbe.elementwise <Neg> %0 on <ai_core "Neg"> {tbe.slots = [#tbe.slot<arena 64>]} : !v
  return
}

func.func @unaligned(%x: !v) {
  // expected-error @+1 {{is placed at 32, which is no multiple of 64}}
  %0 = tbe.elementwise <Exp> %x on <ai_core "Exp"> {tbe.slots = [#tbe.slot<arena 32>]} : !v
  return
}

func.func @members_must_not_overlap_either(%x: !v) -> !v {
  %y = tbe.fused -> !v {
    %0 = tbe.elementwise <Exp> %x on <ai_core "Exp"> {tbe.slots = [#tbe.slot<scratch 0>]} : !v
    // expected-note @+1 {{by}}
    %1 = tbe.elementwise <Neg> %x on <ai_core "Neg"> {tbe.slots = [#tbe.slot<scratch 0>]} : !v
    // expected-error @+1 {{overwritten while it was live}}
    %2 = tbe.elementwise <Add> %0, %1 on <ai_core "Add"> {tbe.slots = [#tbe.slot<output 0>]} : !v
    tbe.yield %2 : !v
  } {tbe.slots = [#tbe.slot<output 0>]}
  return %y : !v
}

// -----

func.func @a_result_in_another_output(%x: tensor<8xf16>) -> tensor<8xf16> {
  // expected-error @+1 {{is placed in output 3, but is not that result of the function}}
  %0 = tbe.elementwise <Exp> %x on <ai_core "Exp"> {tbe.slots = [#tbe.slot<output 3>]} : tensor<8xf16>
  return %0 : tensor<8xf16>
}

// -----

!n = tensor<?xf16, #tbe.sizes<(n = 0:?) [n]>>
func.func @no_offset_holds_an_unbounded_tensor(%x: !n) -> !n {
  // expected-error @+1 {{has a result of unbounded size, which needs a bin}}
  %0 = tbe.elementwise <Exp> %x on <ai_core "Exp"> {tbe.slots = [#tbe.slot<arena 0>]} : !n
  %1 = tbe.elementwise <Exp> %0 on <ai_core "Exp"> {tbe.slots = [#tbe.slot<output 0>]} : !n
  return %1 : !n
}
