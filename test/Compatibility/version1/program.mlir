func.func @program(%x: !tbe.buffer, %count: !tbe.buffer) {
  %none, %number = tbe.run "first"(%x) : (!tbe.buffer) -> (!tbe.buffer, !tbe.buffer)
  %holds = tbe.read_dims %number most 1 : !tbe.buffer -> !tbe.buffer
  %y = tbe.if %holds : (!tbe.buffer) -> !tbe.buffer {
    %all = tbe.loop %count while %holds carry(%none) limit 100
        : (!tbe.buffer, !tbe.buffer, !tbe.buffer) -> !tbe.buffer {
    ^bb0(%step: !tbe.buffer, %some: !tbe.buffer):
      %more = tbe.append %some, %x : (!tbe.buffer, !tbe.buffer) -> !tbe.buffer
      tbe.next %holds, %more : !tbe.buffer, !tbe.buffer
    }
    tbe.next %all : !tbe.buffer
  } else {
    tbe.next %x : !tbe.buffer
  }
  tbe.give %y
  return
}
