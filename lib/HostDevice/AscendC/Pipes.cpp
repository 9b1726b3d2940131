#include "Pipes.h"

#include <algorithm>

using namespace tbe::model;

const char *tbe::model::nameOf(Pipe pipe) {
  return std::array{"S", "V", "MTE2", "MTE3"}[pipe];
}

void Pipes::issue(Pipe pipe) {
  // The scalar pipe issues it, after its own waits.
  wait(pipe, known[S]);
  if (pipe == V && ordersVectors)
    known[pipe][pipe] = calls;
  current = pipe;
  ++calls;
}

void Pipes::check(const Clock &touched, const char *doing,
                  const char *done) const {
  for (Pipe other : {S, V, MTE2, MTE3}) {
    if (touched[other] <= known[current][other] || touched[other] == calls ||
        (other == S && current == S))
      continue;
    fault("a missing wait: pipe ", nameOf(current), " ", doing, " what pipe ",
          nameOf(other), " may still ", done, "; it needs ",
          other == current ? "a PipeBarrier" : "a queue or a flag");
  }
}

void Pipes::read(int64_t start, int64_t end) {
  for (int64_t at = start / kBlock; at * kBlock < end; ++at) {
    check(blocks[at].written, "reads", "write");
    // The scalar pipe has its value before it issues anything else.
    if (current != S)
      blocks[at].read[current] = calls;
  }
}

void Pipes::write(int64_t start, int64_t end) {
  for (int64_t at = start / kBlock; at * kBlock < end; ++at) {
    check(blocks[at].written, "overwrites", "write");
    check(blocks[at].read, "overwrites", "read");
    blocks[at] = {};
    blocks[at].written[current] = calls;
  }
}

Clock Pipes::signal(Pipe pipe) const {
  Clock clock = known[pipe];
  for (Pipe other : {S, V, MTE2, MTE3})
    clock[other] = std::max(clock[other], known[S][other]);
  clock[pipe] = calls;
  return clock;
}

void Pipes::wait(Pipe pipe, const Clock &clock) {
  for (Pipe other : {S, V, MTE2, MTE3})
    known[pipe][other] = std::max(known[pipe][other], clock[other]);
}
