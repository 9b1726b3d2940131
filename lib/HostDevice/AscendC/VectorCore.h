// One core, as it runs a kernel in Ascend C.

#ifndef TBE_LIB_HOSTDEVICE_ASCENDC_VECTORCORE_H
#define TBE_LIB_HOSTDEVICE_ASCENDC_VECTORCORE_H

#include "GlobalMemory.h"
#include "tbe/Target/Chip.h"

#include <deque>
#include <map>

namespace tbe::model {

DataType dataTypeOf(Element element);

class VectorCore final : public Core {
public:
  VectorCore(const Chip &chip, GlobalMemory &memory, long index, long count);

  /// Refuses what the kernel has left unfinished.
  void finish() const;
  /// Of the latest call.
  Place place = {"", 0};

  long index() const override { return ownIndex; }
  long count() const override { return numCores; }

  // Queues.cpp
  Tensor reserve(long bytes, Place at) override;
  int createQueue(bool isOutput, int depth, int count, long bytes,
                  Place at) override;
  Tensor allocTensor(int id, Place at) override;
  void enQue(int id, const Tensor &tensor, Place at) override;
  Tensor deQue(int id, Place at) override;
  void freeTensor(int id, const Tensor &tensor, Place at) override;
  void setFlag(Pipe from, Pipe to, int id, Place at) override;
  void waitFlag(Pipe from, Pipe to, int id, Place at) override;
  void barrier(Pipe pipe, Place at) override;

  // Copies.cpp
  void copy(const Copy &copy, Place at) override;
  void getValue(const Tensor &tensor, void *value, Place at) override;
  void setValue(const Tensor &tensor, const void *value, Place at) override;

  // VectorCalls.cpp
  void compute(const Vector &call, Place at) override;
  unsigned short toHalf(float value) const override;
  float fromHalf(unsigned short bits) const override;

private:
  struct Buffer {
    Tensor tensor;
    bool isTaken = false;
    /// From its last reader, or from its writer while it is queued.
    Clock clock = {};
  };
  struct Queue {
    Pipe writer, reader;
    size_t depth;
    std::deque<int> free, waiting;
  };
  /// Elements as numbers, and whether each comes from unwritten memory.
  struct Lanes {
    std::vector<double> values;
    std::vector<uint8_t> isJunk;
  };

  Queue &queueOf(int id, Place at);
  int bufferOf(const Tensor &tensor) const;
  /// Checks these bytes of `tensor`, and gives where they start.
  int64_t locate(const Tensor &tensor, int64_t offset, int64_t length) const;
  int64_t read(const Tensor &tensor, int64_t offset, int64_t length);
  int64_t write(const Tensor &tensor, int64_t offset, int64_t length);
  void checkAlignment(const Tensor &tensor, int64_t unit = kBlock) const;
  void checkOverlap(const Tensor &dst, int64_t dstBytes, const Tensor &src,
                    int64_t srcBytes) const;

  void checkSupport(const Vector &call) const;
  void load(Lanes &lanes, const Tensor &tensor, int64_t offset, int64_t count);
  void store(Lanes &lanes, const Tensor &tensor, int64_t offset, bool computes);
  void map(const Vector &call, const int64_t *offsets, int64_t count);
  void repeat(const Vector &call);
  void compare(const Vector &call);
  void select(const Vector &call);
  void gather(const Vector &call);
  void reduce(const Vector &call);
  void combine(const Vector &call, Lanes &lanes, int64_t offset);

  const Chip &chip;
  GlobalMemory &memory;
  long ownIndex, numCores;
  Pipes pipes;
  /// The Unified Buffer as far as it is reserved, and which of its bits hold
  /// nothing that the kernel has written or loaded.
  std::vector<uint8_t> bytes, junk;
  std::vector<Buffer> buffers;
  std::vector<Queue> queues;
  int numReserved = 0;
  std::map<std::tuple<Pipe, Pipe, int>, Clock> flags;
  Lanes first, second;
};

} // namespace tbe::model

#endif // TBE_LIB_HOSTDEVICE_ASCENDC_VECTORCORE_H
