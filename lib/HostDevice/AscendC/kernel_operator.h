// Our model of Ascend C's basic API, as a kernel's source sees it. It is
// written from the documents, and hands each call to the host device.

#ifndef TBE_KERNEL_OPERATOR_H
#define TBE_KERNEL_OPERATOR_H

#include "Instructions.h"

#include <stdint.h>

#define __global__
#define __aicore__
#define __gm__
#define GM_ADDR uint8_t *

/// The last parameter of each call, for messages.
#define TBE_HERE tbe::model::Place here = {__builtin_FILE(), __builtin_LINE()}

namespace tbe::model {
static thread_local Core *core;
} // namespace tbe::model

struct half {
  half() = default;
  half(float value) : bits(tbe::model::core->toHalf(value)) {}
  operator float() const { return tbe::model::core->fromHalf(bits); }
  uint16_t bits;
};

struct bfloat16_t {
  uint16_t bits;
};

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };
enum event_t {
  EVENT_ID0,
  EVENT_ID1,
  EVENT_ID2,
  EVENT_ID3,
  EVENT_ID4,
  EVENT_ID5,
  EVENT_ID6,
  EVENT_ID7
};

namespace tbe::model {

template <typename T>
constexpr Element kElement = Element::None;
// clang-format off
template <> inline constexpr Element kElement<float>      = Element::Float;
template <> inline constexpr Element kElement<half>       = Element::Half;
template <> inline constexpr Element kElement<bfloat16_t> = Element::BFloat16;
template <> inline constexpr Element kElement<int8_t>     = Element::Int8;
template <> inline constexpr Element kElement<uint8_t>    = Element::UInt8;
template <> inline constexpr Element kElement<int16_t>    = Element::Int16;
template <> inline constexpr Element kElement<int32_t>    = Element::Int32;
template <> inline constexpr Element kElement<uint32_t>   = Element::UInt32;
template <> inline constexpr Element kElement<int64_t>    = Element::Int64;
// clang-format on

template <typename T>
Tensor viewOf(Tensor tensor, long offset = 0) {
  tensor.type = kElement<T>;
  tensor.start += offset * static_cast<long>(sizeof(T));
  return tensor;
}

inline Vector repeated(Vector call, unsigned long lanes, long repeats) {
  call.hasRepeats = true;
  call.repeats = repeats;
  call.mask[0] = lanes >= 64 ? ~0UL : (1UL << lanes) - 1;
  call.mask[1] = lanes >= 128 ? ~0UL
                 : lanes > 64 ? (1UL << (lanes - 64)) - 1
                              : 0;
  return call;
}

template <typename T>
constexpr bool kIsAddress = false;
template <typename T>
constexpr bool kIsAddress<T *> = true;

template <auto Kernel>
struct EntryOf;

template <typename... Arguments, void (*Kernel)(Arguments...)>
struct EntryOf<Kernel> {
  struct Call {
    explicit Call(Arguments... arguments) { Kernel(arguments...); }
  };
  static void run(Core *own, const long *arguments) {
    core = own;
    // Braces evaluate from left to right.
    Call{(Arguments)*arguments++...};
  }
  static constexpr bool kKinds[] = {kIsAddress<Arguments>..., false};
  static constexpr Entry kEntry = {run, sizeof...(Arguments), kKinds};
};

} // namespace tbe::model

namespace AscendC {

namespace model = tbe::model;

enum class TPosition { VECIN, VECOUT, VECCALC };
enum class CMPMODE { LT, GT, EQ, LE, GE, NE };
enum class SELMODE { VSEL_TENSOR_TENSOR_MODE };
enum class RoundMode {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC
};

inline int64_t GetBlockIdx() { return model::core->index(); }
inline int64_t GetBlockNum() { return model::core->count(); }

template <typename T>
struct GlobalTensor {
  void SetGlobalBuffer(T *address, uint64_t = 0) {
    tensor = {model::kElement<T>, reinterpret_cast<char *>(address)};
  }
  GlobalTensor operator[](uint64_t offset) const {
    return {model::viewOf<T>(tensor, offset)};
  }
  T GetValue(uint64_t offset, TBE_HERE) const {
    T value;
    model::core->getValue((*this)[offset].tensor, &value, here);
    return value;
  }

  model::Tensor tensor;
};

template <typename T>
struct LocalTensor {
  LocalTensor operator[](uint32_t offset) const {
    return {model::viewOf<T>(tensor, offset)};
  }
  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    return {model::viewOf<U>(tensor)};
  }
  T GetValue(uint32_t offset, TBE_HERE) const {
    T value;
    model::core->getValue((*this)[offset].tensor, &value, here);
    return value;
  }
  void SetValue(uint32_t offset, T value, TBE_HERE) const {
    model::core->setValue((*this)[offset].tensor, &value, here);
  }

  model::Tensor tensor;
};

template <TPosition Position, int Depth>
struct TQue {
  template <typename T>
  LocalTensor<T> AllocTensor(TBE_HERE) {
    return {model::viewOf<T>(model::core->allocTensor(id, here))};
  }
  template <typename T>
  void EnQue(const LocalTensor<T> &tile, TBE_HERE) {
    model::core->enQue(id, tile.tensor, here);
  }
  template <typename T>
  LocalTensor<T> DeQue(TBE_HERE) {
    return {model::viewOf<T>(model::core->deQue(id, here))};
  }
  template <typename T>
  void FreeTensor(LocalTensor<T> &tile, TBE_HERE) {
    model::core->freeTensor(id, tile.tensor, here);
  }

  int id = -1;
};

template <TPosition Position>
struct TBuf {
  template <typename T>
  LocalTensor<T> Get() {
    return {model::viewOf<T>(whole)};
  }
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t count, uint32_t offset) {
    model::Tensor part = model::viewOf<T>(whole);
    part.start += offset;
    if (long end = part.start + count * sizeof(T); end < part.end)
      part.end = end;
    return {part};
  }

  model::Tensor whole;
};

struct TPipe {
  template <TPosition Position, int Depth>
  void InitBuffer(TQue<Position, Depth> &queue, uint8_t buffers, uint32_t bytes,
                  TBE_HERE) {
    static_assert(Position != TPosition::VECCALC);
    queue.id = model::core->createQueue(Position == TPosition::VECOUT, Depth,
                                        buffers, bytes, here);
  }
  template <TPosition Position>
  void InitBuffer(TBuf<Position> &buffer, uint32_t bytes, TBE_HERE) {
    buffer.whole = model::core->reserve(bytes, here);
  }
};

template <pipe_t From, pipe_t To>
struct TQueSync {
  static_assert(From != To && From != PIPE_ALL && To != PIPE_ALL);
  void SetFlag(int id, TBE_HERE) {
    model::core->setFlag(model::Pipe(From), model::Pipe(To), id, here);
  }
  void WaitFlag(int id, TBE_HERE) {
    model::core->waitFlag(model::Pipe(From), model::Pipe(To), id, here);
  }
};

template <pipe_t Pipe>
void PipeBarrier(TBE_HERE) {
  static_assert(Pipe != PIPE_S, "the scalar pipe has no barrier");
  model::core->barrier(model::Pipe(Pipe), here);
}

// Their fields are wider than Ascend C's, so that the core sees what would not
// fit.
struct DataCopyParams {
  DataCopyParams(long blockCount, long blockLen, long srcStride, long dstStride)
      : blockCount(blockCount), blockLen(blockLen), srcStride(srcStride),
        dstStride(dstStride) {}
  long blockCount, blockLen, srcStride, dstStride;
};

struct DataCopyExtParams : DataCopyParams {
  DataCopyExtParams(long blockCount, long blockLen, long srcStride,
                    long dstStride, int)
      : DataCopyParams(blockCount, blockLen, srcStride, dstStride) {}
};

template <typename T>
struct DataCopyPadExtParams {};

struct BinaryRepeatParams {
  BinaryRepeatParams(long dstBlk, long aBlk, long bBlk, long dstRep, long aRep,
                     long bRep)
      : blocks{dstBlk, aBlk, bBlk}, repeats{dstRep, aRep, bRep} {}
  long blocks[3], repeats[3];
};

template <template <typename> class Dst, template <typename> class Src,
          typename T>
void DataCopy(const Dst<T> &dst, const Src<T> &src, uint32_t count, TBE_HERE) {
  model::core->copy({model::Copy::Counted, dst.tensor, src.tensor, 1,
                     static_cast<long>(count * sizeof(T))},
                    here);
}

template <template <typename> class Dst, template <typename> class Src,
          typename T>
void DataCopy(const Dst<T> &dst, const Src<T> &src, const DataCopyParams &p,
              TBE_HERE) {
  model::core->copy({model::Copy::Strided, dst.tensor, src.tensor, p.blockCount,
                     p.blockLen * 32, p.srcStride * 32, p.dstStride * 32},
                    here);
}

template <typename T>
void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src,
                 const DataCopyExtParams &p, const DataCopyPadExtParams<T> &,
                 TBE_HERE) {
  model::core->copy({model::Copy::Padded, dst.tensor, src.tensor, p.blockCount,
                     p.blockLen, p.srcStride, p.dstStride * 32},
                    here);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src,
                 const DataCopyExtParams &p, TBE_HERE) {
  model::core->copy({model::Copy::Padded, dst.tensor, src.tensor, p.blockCount,
                     p.blockLen, p.srcStride * 32, p.dstStride},
                    here);
}

#define TBE_UNARY(Name)                                                        \
  template <typename T>                                                        \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            int32_t count, TBE_HERE) {                                         \
    model::core->compute(                                                      \
        {model::Opcode::Name, {dst.tensor, src.tensor}, count}, here);         \
  }

#define TBE_WITH_SCALAR(Name)                                                  \
  template <typename T>                                                        \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            const T &scalar, int32_t count, TBE_HERE) {                        \
    model::core->compute({model::Opcode::Name,                                 \
                          {dst.tensor, src.tensor},                            \
                          count,                                               \
                          static_cast<double>(scalar)},                        \
                         here);                                                \
  }

#define TBE_BINARY(Name)                                                       \
  template <typename T>                                                        \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &a,                \
            const LocalTensor<T> &b, int32_t count, TBE_HERE) {                \
    model::core->compute(                                                      \
        {model::Opcode::Name, {dst.tensor, a.tensor, b.tensor}, count}, here); \
  }                                                                            \
  template <typename T>                                                        \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &a,                \
            const LocalTensor<T> &b, uint64_t lanes, long repeats,             \
            const BinaryRepeatParams &strides, TBE_HERE) {                     \
    model::Vector call = model::repeated(                                      \
        {model::Opcode::Name, {dst.tensor, a.tensor, b.tensor}}, lanes,        \
        repeats);                                                              \
    for (int i = 0; i < 3; ++i) {                                              \
      call.blockStrides[i] = strides.blocks[i];                                \
      call.repeatStrides[i] = strides.repeats[i];                              \
    }                                                                          \
    model::core->compute(call, here);                                          \
  }

#define TBE_REDUCTION(Name)                                                    \
  template <typename T>                                                        \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            const LocalTensor<T> &work, int32_t count, TBE_HERE) {             \
    model::core->compute({model::Opcode::Name,                                 \
                          {dst.tensor, src.tensor, {}, work.tensor},           \
                          count},                                              \
                         here);                                                \
  }                                                                            \
  template <typename T>                                                        \
  void Whole##Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,       \
                   int32_t lanes, int32_t repeats, int32_t dstRep,             \
                   int32_t srcBlk, int32_t srcRep, TBE_HERE) {                 \
    model::Vector call = model::repeated(                                      \
        {model::Opcode::Whole##Name, {dst.tensor, src.tensor}}, lanes,         \
        repeats);                                                              \
    call.repeatStrides[0] = dstRep;                                            \
    call.blockStrides[1] = srcBlk;                                             \
    call.repeatStrides[1] = srcRep;                                            \
    model::core->compute(call, here);                                          \
  }

TBE_UNARY(Abs)
TBE_UNARY(Exp)
TBE_UNARY(Ln)
TBE_UNARY(Sqrt)
TBE_UNARY(Relu)
TBE_BINARY(Add)
TBE_BINARY(Sub)
TBE_BINARY(Mul)
TBE_BINARY(Div)
TBE_BINARY(Max)
TBE_BINARY(Min)
TBE_WITH_SCALAR(Adds)
TBE_WITH_SCALAR(Muls)
TBE_WITH_SCALAR(Maxs)
TBE_WITH_SCALAR(Mins)
TBE_REDUCTION(ReduceSum)
TBE_REDUCTION(ReduceMax)

template <typename T>
void Duplicate(const LocalTensor<T> &dst, const T &scalar, int32_t count,
               TBE_HERE) {
  model::core->compute({model::Opcode::Duplicate,
                        {dst.tensor},
                        count,
                        static_cast<double>(scalar)},
                       here);
}

template <typename T>
void Duplicate(const LocalTensor<T> &dst, const T &scalar, uint64_t mask[],
               long repeats, long blockStride, long repeatStride, TBE_HERE) {
  model::core->compute({model::Opcode::Duplicate,
                        {dst.tensor},
                        0,
                        static_cast<double>(scalar),
                        0,
                        true,
                        repeats,
                        {mask[0], mask[1]},
                        {blockStride},
                        {repeatStride}},
                       here);
}

template <typename T, typename U>
void Cast(const LocalTensor<T> &dst, const LocalTensor<U> &src, RoundMode mode,
          uint32_t count, TBE_HERE) {
  model::core->compute({model::Opcode::Cast,
                        {dst.tensor, src.tensor},
                        count,
                        0,
                        static_cast<int>(mode)},
                       here);
}

template <typename T>
void Compare(const LocalTensor<uint8_t> &mask, const LocalTensor<T> &a,
             const LocalTensor<T> &b, CMPMODE mode, uint32_t count, TBE_HERE) {
  model::core->compute({model::Opcode::Compare,
                        {mask.tensor, a.tensor, b.tensor},
                        count,
                        0,
                        static_cast<int>(mode)},
                       here);
}

template <typename T>
void Select(const LocalTensor<T> &dst, const LocalTensor<uint8_t> &mask,
            const LocalTensor<T> &a, const LocalTensor<T> &b, SELMODE,
            uint32_t count, TBE_HERE) {
  model::core->compute({model::Opcode::Select,
                        {dst.tensor, a.tensor, b.tensor, mask.tensor},
                        count},
                       here);
}

template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src,
            const LocalTensor<uint32_t> &offsets, uint32_t base, uint32_t count,
            TBE_HERE) {
  model::core->compute({model::Opcode::Gather,
                        {dst.tensor, src.tensor, offsets.tensor},
                        count,
                        static_cast<double>(base)},
                       here);
}

} // namespace AscendC

#endif // TBE_KERNEL_OPERATOR_H
