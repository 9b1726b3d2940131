// The Unified Buffer of a core, its queues and its flags.

#include "VectorCore.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::model;

VectorCore::VectorCore(const Chip &chip, GlobalMemory &memory, long index,
                       long count)
    : chip(chip), memory(memory), ownIndex(index), numCores(count),
      pipes(chip.unifiedBufferBytes, chip.family == ChipFamily::Ascend310B) {}

static int eventsOf(const Chip &chip) {
  return chip.family == ChipFamily::Ascend910A ? 4 : 8;
}

Tensor VectorCore::reserve(long length, Place at) {
  place = at;
  constexpr int kMostBuffers = 64;
  int64_t start = std::ssize(bytes),
          end = start + (length + kBlock - 1) / kBlock * kBlock;
  if (length == 0 || ++numReserved > kMostBuffers)
    fault("a kernel has at most ", kMostBuffers, " buffers, and no empty one");
  if (end > chip.unifiedBufferBytes)
    fault("the buffers take ", end, " bytes, but the Unified Buffer has ",
          chip.unifiedBufferBytes);
  bytes.resize(end, 0xff);
  junk.resize(end, 0xff);
  return {.start = start, .end = end};
}

int VectorCore::createQueue(bool isOutput, int depth, int count, long length,
                            Place at) {
  Queue queue{isOutput ? V : MTE2, isOutput ? MTE3 : V,
              static_cast<size_t>(depth)};
  for (int i = 0; i < count; ++i) {
    queue.free.push_back(static_cast<int>(buffers.size()));
    buffers.push_back({reserve(length, at)});
    buffers.back().tensor.buffer = queue.free.back();
  }
  size_t events = count;
  for (const Queue &other : queues)
    events += other.writer == queue.writer ? other.free.size() : 0;
  if (std::cmp_greater(events, eventsOf(chip)))
    fault("the queues of one position have ", events,
          " buffers, but the chip has events for ", eventsOf(chip));
  queues.push_back(std::move(queue));
  return static_cast<int>(queues.size()) - 1;
}

VectorCore::Queue &VectorCore::queueOf(int id, Place at) {
  place = at;
  if (id < 0)
    fault("the queue has no buffers; call InitBuffer");
  return queues[id];
}

int VectorCore::bufferOf(const Tensor &tensor) const {
  if (tensor.buffer < 0 || !buffers[tensor.buffer].isTaken)
    fault("the tensor is not one that AllocTensor gave, or was freed");
  return tensor.buffer;
}

Tensor VectorCore::allocTensor(int id, Place at) {
  Queue &queue = queueOf(id, at);
  if (queue.free.empty())
    fault("AllocTensor would wait forever: no buffer of the queue was freed");
  Buffer &buffer = buffers[queue.free.front()];
  queue.free.pop_front();
  pipes.wait(queue.writer, buffer.clock);
  buffer.isTaken = true;
  // What the last tile left there does not count.
  std::fill(junk.begin() + buffer.tensor.start,
            junk.begin() + buffer.tensor.end, 0xff);
  return buffer.tensor;
}

void VectorCore::enQue(int id, const Tensor &tensor, Place at) {
  Queue &queue = queueOf(id, at);
  if (queue.waiting.size() == queue.depth)
    fault("the queue is full");
  queue.waiting.push_back(bufferOf(tensor));
  buffers[tensor.buffer].clock = pipes.signal(queue.writer);
}

Tensor VectorCore::deQue(int id, Place at) {
  Queue &queue = queueOf(id, at);
  if (queue.waiting.empty())
    fault("DeQue would wait forever: the queue is empty");
  Buffer &buffer = buffers[queue.waiting.front()];
  queue.waiting.pop_front();
  pipes.wait(queue.reader, buffer.clock);
  return buffer.tensor;
}

void VectorCore::freeTensor(int id, const Tensor &tensor, Place at) {
  Queue &queue = queueOf(id, at);
  queue.free.push_back(bufferOf(tensor));
  buffers[tensor.buffer].clock = pipes.signal(queue.reader);
  buffers[tensor.buffer].isTaken = false;
}

void VectorCore::setFlag(Pipe from, Pipe to, int id, Place at) {
  place = at;
  if (id < 0 || id >= eventsOf(chip))
    fault("the chip lacks the event ", id);
  if (!flags.try_emplace({from, to, id}, pipes.signal(from)).second)
    fault("a flag is set twice, with no wait between");
}

void VectorCore::waitFlag(Pipe from, Pipe to, int id, Place at) {
  place = at;
  auto flag = flags.extract({from, to, id});
  if (!flag)
    fault("WaitFlag would wait forever: nothing has set the flag");
  pipes.wait(to, flag.mapped());
}

void VectorCore::barrier(Pipe pipe, Place at) {
  place = at;
  if (pipe != NumPipes)
    return pipes.wait(pipe, pipes.signal(pipe));
  Clock all;
  all.fill(pipes.now());
  for (Pipe each : {S, V, MTE2, MTE3})
    pipes.wait(each, all);
}

void VectorCore::finish() const {
  if (!flags.empty())
    fault("the kernel ends with a flag that nothing waits for");
  if (std::ranges::any_of(buffers, &Buffer::isTaken))
    fault("the kernel ends with a tensor that it has not freed");
}

int64_t VectorCore::locate(const Tensor &tensor, int64_t offset,
                           int64_t length) const {
  if (tensor.buffer >= 0)
    bufferOf(tensor);
  int64_t start = tensor.start + offset;
  if (start < 0 || start + length > tensor.end)
    fault("an operand ends ", start + length - tensor.end,
          " bytes past its tensor");
  return start;
}

int64_t VectorCore::read(const Tensor &tensor, int64_t offset, int64_t length) {
  int64_t start = locate(tensor, offset, length);
  pipes.read(start, start + length);
  return start;
}

int64_t VectorCore::write(const Tensor &tensor, int64_t offset,
                          int64_t length) {
  int64_t start = locate(tensor, offset, length);
  pipes.write(start, start + length);
  return start;
}

void VectorCore::checkAlignment(const Tensor &tensor, int64_t unit) const {
  if (!tensor.global && tensor.start % unit != 0)
    fault("an operand is not aligned to ", unit, " bytes");
}

void VectorCore::checkOverlap(const Tensor &dst, int64_t dstBytes,
                              const Tensor &src, int64_t srcBytes) const {
  if (dst.start < src.start + srcBytes && src.start < dst.start + dstBytes &&
      (dst.start != src.start || dstBytes != srcBytes))
    fault("the result partly overlaps an operand");
}
