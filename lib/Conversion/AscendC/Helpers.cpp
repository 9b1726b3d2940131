// The small functions that generated kernels call. A kernel's file has only
// those that it needs, in the form for its chip.

#include "Stages.h"

#include "absl/strings/str_replace.h"

using namespace llvm;
using namespace tbe;

namespace {
struct Helper {
  StringRef name;
  /// It is for the chips that have this or, if `lacks`, that do not.
  bool VectorUnit::*feature;
  bool lacks;
  StringRef text;
};
} // namespace

static constexpr char kRowsByReduction[] = R"(
// dst[row] combines the first `cols` elements of that row.
__aicore__ inline void Row$Results(const LocalTensor<float> &dst, const LocalTensor<float> &work,
    const LocalTensor<float> &src, int32_t rows, int32_t cols, int32_t pitch) {
  // Each row leaves its result at the start of a block.
  if (cols <= 64) {
    WholeReduce$Kind(work, src, cols, rows, $Block, 1, pitch / 8);
  } else {
    for (int32_t row = 0; row < rows; ++row) {
      Reduce$Kind(work[row * 8], src[row * pitch], work[rows * 8], cols);
      PipeBarrier<PIPE_V>();
    }
  }
  PipeBarrier<PIPE_V>();
  WholeReduceSum(dst, work, 1, rows, 1, 1, 1);
}
)";

static constexpr char kRowsByFolding[] = R"(
// dst[row] combines the first `cols` elements of that row. This chip reduces no floats.
__aicore__ inline void Row$Results(const LocalTensor<float> &dst, const LocalTensor<float> &work,
    const LocalTensor<float> &src, int32_t rows, int32_t cols, int32_t pitch) {
  Duplicate(work, $Neutral, rows * 64);
  for (int32_t col = 0; col < cols; col += 64) {
    PipeBarrier<PIPE_V>();
    $Op(work, work, src[col], Least(cols - col, 64), rows, BinaryRepeatParams(1, 1, 1, 8, 8, pitch / 8));
  }
  for (int32_t lanes = 32; lanes >= 8; lanes /= 2) {
    PipeBarrier<PIPE_V>();
    $Op(work, work, work[lanes], lanes, rows, BinaryRepeatParams(1, 1, 1, 8, 8, 8));
  }
  Wait<PIPE_V, PIPE_S>();
  for (int32_t row = 0; row < rows; ++row) {
    float result = work.GetValue(row * 64);
    for (int32_t lane = 1; lane < 8; ++lane) {
      const float value = work.GetValue(row * 64 + lane);
      result = $Scalar;
    }
    dst.SetValue(row, result);
  }
  Wait<PIPE_S, PIPE_V>();
}
)";

static constexpr char kColumns[] = R"(
// Combines the rows into one, half of them at a time.
__aicore__ inline void Column$Results(const LocalTensor<float> &dst, const LocalTensor<float> &work,
    const LocalTensor<float> &src, int32_t rows, int32_t pitch) {
  int32_t left = (rows + 1) / 2;
  if (rows > 1)
    $Op(work, src, src[left * pitch], (rows - left) * pitch);
  if (rows % 2 != 0)
    CopyTile(work[(left - 1) * pitch], src[(left - 1) * pitch], pitch);
  for (rows = left; rows > 1; rows = left) {
    left = (rows + 1) / 2;
    PipeBarrier<PIPE_V>();
    $Op(work, work, work[left * pitch], (rows - left) * pitch);
  }
  PipeBarrier<PIPE_V>();
  CopyTile(dst, work, pitch);
}
)";

/// Each comes after those that it calls.
static const Helper kHelpers[] = {
    {"Least", nullptr, false, R"(
__aicore__ inline int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }
)"},
    {"Most", nullptr, false, R"(
__aicore__ inline int64_t Most(int64_t a, int64_t b) { return a > b ? a : b; }
)"},
    {"DivideDown", nullptr, false, R"(
__aicore__ inline int64_t DivideDown(int64_t a, int64_t b) { return a / b - (a % b < 0); }
)"},
    {"Wait", nullptr, false, R"(
// The queues use no event of the scalar pipe, so the first is free.
template <pipe_t From, pipe_t To>
__aicore__ inline void Wait() {
  TQueSync<From, To> sync;
  sync.SetFlag(EVENT_ID0);
  sync.WaitFlag(EVENT_ID0);
}
)"},
    {"CopyIn", &VectorUnit::hasPaddedCopy, false, R"(
// Rows are `stride` elements apart in global memory, and `pitch` in the tile.
template <typename T>
__aicore__ inline void CopyIn(const LocalTensor<T> &dst, const GlobalTensor<T> &src,
    int64_t rows, int64_t cols, int64_t stride, int64_t pitch) {
  const uint32_t bytes = cols * sizeof(T);
  const uint32_t srcGap = rows > 1 ? stride * sizeof(T) - bytes : 0;
  const uint32_t dstGap = rows > 1 ? (pitch * sizeof(T) - bytes) / 32 : 0;
  DataCopyPad(dst, src, DataCopyExtParams(rows, bytes, srcGap, dstGap, 0), DataCopyPadExtParams<T>());
}
)"},
    {"CopyIn", &VectorUnit::hasPaddedCopy, true, R"(
// Rows are `stride` elements apart in global memory, and `pitch` in the tile.
// It reads each to the end of its last block.
template <typename T>
__aicore__ inline void CopyIn(const LocalTensor<T> &dst, const GlobalTensor<T> &src,
    int64_t rows, int64_t cols, int64_t stride, int64_t pitch) {
  constexpr int64_t kBlock = 32 / sizeof(T);
  const int64_t blocks = (cols + kBlock - 1) / kBlock;
  if (rows > 1 && stride % kBlock == 0 && stride / kBlock <= 65535) {
    DataCopy(dst, src, DataCopyParams(rows, blocks, stride / kBlock - blocks, pitch / kBlock - blocks));
    return;
  }
  for (int64_t row = 0; row < rows; ++row)
    DataCopy(dst[row * pitch], src[row * stride], blocks * kBlock);
}
)"},
    {"CopyOut", &VectorUnit::hasPaddedCopy, false, R"(
// Rows are `pitch` elements apart in the tile, and `stride` in global memory.
template <typename T>
__aicore__ inline void CopyOut(const GlobalTensor<T> &dst, const LocalTensor<T> &src,
    int64_t rows, int64_t cols, int64_t stride, int64_t pitch) {
  const uint32_t bytes = cols * sizeof(T);
  const uint32_t srcGap = rows > 1 ? (pitch * sizeof(T) - bytes) / 32 : 0;
  const uint32_t dstGap = rows > 1 ? stride * sizeof(T) - bytes : 0;
  DataCopyPad(dst, src, DataCopyExtParams(rows, bytes, srcGap, dstGap, 0));
}
)"},
    {"CopyOut", &VectorUnit::hasPaddedCopy, true, R"(
// Rows of whole blocks are `pitch` elements apart in the tile, and `stride` in global memory.
template <typename T>
__aicore__ inline void CopyOut(const GlobalTensor<T> &dst, const LocalTensor<T> &src,
    int64_t rows, int64_t cols, int64_t stride, int64_t pitch) {
  constexpr int64_t kBlock = 32 / sizeof(T);
  if (rows > 1 && stride % kBlock == 0 && stride / kBlock <= 65535) {
    DataCopy(dst, src, DataCopyParams(rows, cols / kBlock, (pitch - cols) / kBlock, (stride - cols) / kBlock));
    return;
  }
  for (int64_t row = 0; row < rows; ++row)
    DataCopy(dst[row * stride], src[row * pitch], cols);
}
)"},
    {"CopyOutRagged", nullptr, false, R"(
// The same for rows of any length from one block on. The last 32 bytes of each go out
// again through `tail`, so that nothing after the row is touched.
template <typename T>
__aicore__ inline void CopyOutRagged(const GlobalTensor<T> &dst, const LocalTensor<T> &src,
    int64_t rows, int64_t cols, int64_t stride, int64_t pitch, const LocalTensor<T> &tail) {
  constexpr int64_t kBlock = 32 / sizeof(T);
  if (cols % kBlock == 0) {
    CopyOut(dst, src, rows, cols, stride, pitch);
    return;
  }
  // Where the rows follow each other, each may run into the next, which is stored after it.
  int64_t row = 0;
  for (; stride == cols && row < rows - 1; ++row) {
    DataCopy(dst[row * stride], src[row * pitch], (cols / kBlock + 1) * kBlock);
    PipeBarrier<PIPE_MTE3>();
  }
  CopyOut(dst[row * stride], src[row * pitch], rows - row, cols / kBlock * kBlock, stride, pitch);
  PipeBarrier<PIPE_MTE3>();
  Wait<PIPE_V, PIPE_S>();
  for (; row < rows; ++row) {
    for (int64_t i = 0; i < kBlock; ++i)
      tail.SetValue(i, src.GetValue(row * pitch + cols - kBlock + i));
    Wait<PIPE_S, PIPE_MTE3>();
    DataCopy(dst[row * stride + cols - kBlock], tail, kBlock);
    Wait<PIPE_MTE3, PIPE_S>();
  }
}
)"},
    {"CopyOutShort", nullptr, false, R"(
// The same for rows of any length. One of less than a block is merged with the bytes
// that follow it, so no other core may write then.
template <typename T>
__aicore__ inline void CopyOutShort(const GlobalTensor<T> &dst, const LocalTensor<T> &src,
    int64_t rows, int64_t cols, int64_t stride, int64_t pitch, const LocalTensor<T> &tail) {
  constexpr int64_t kBlock = 32 / sizeof(T);
  if (cols >= kBlock) {
    CopyOutRagged(dst, src, rows, cols, stride, pitch, tail);
    return;
  }
  Wait<PIPE_V, PIPE_S>();
  Wait<PIPE_MTE3, PIPE_S>();
  for (int64_t row = 0; row < rows; ++row) {
    DataCopy(tail, dst[row * stride], kBlock);
    Wait<PIPE_MTE2, PIPE_S>();
    for (int64_t i = 0; i < cols; ++i)
      tail.SetValue(i, src.GetValue(row * pitch + i));
    Wait<PIPE_S, PIPE_MTE3>();
    DataCopy(dst[row * stride], tail, kBlock);
    Wait<PIPE_MTE3, PIPE_S>();
  }
}
)"},
    {"CopyTile", &VectorUnit::hasLocalCopy, false, R"(
template <typename T>
__aicore__ inline void CopyTile(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t count) {
  constexpr int32_t kBlock = 32 / sizeof(T);
  DataCopy(dst, src, (count + kBlock - 1) / kBlock * kBlock);
}
)"},
    {"CopyTile", &VectorUnit::hasLocalCopy, true, R"(
// This chip has no DataCopy between tiles. Adding an integer 0 keeps every bit.
template <typename T>
__aicore__ inline void CopyTile(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t count) {
  Adds(dst.template ReinterpretCast<int16_t>(), src.template ReinterpretCast<int16_t>(),
       static_cast<int16_t>(0), count * sizeof(T) / 2);
}
)"},
    {"ClearTail", nullptr, false, R"(
// Puts zeros between the end of each row and the start of the next.
template <typename T>
__aicore__ inline void ClearTail(const LocalTensor<T> &tile, int32_t rows, int32_t cols, int32_t pitch) {
  constexpr int32_t kBlock = 32 / sizeof(T);
  for (int32_t start = cols / kBlock * kBlock; start < pitch; start += 64) {
    const int64_t kept = Most(cols - start, 0);
    uint64_t mask[2] = {~0ULL >> (64 - Least(pitch - start, 64)) >> kept << kept, 0};
    Duplicate(tile[start], static_cast<T>(0.0f), mask, rows, 1, pitch / kBlock);
  }
}
)"},
    {"FillOffsets", nullptr, false, R"(
// For Gather: offsets[i] = i / cols * rowBytes + i % cols * colBytes.
// The scalar unit writes the first few, and each Adds doubles them.
__aicore__ inline void FillOffsets(const LocalTensor<uint32_t> &offsets, int32_t count, int32_t cols,
    int32_t rowBytes, int32_t colBytes) {
  const LocalTensor<int32_t> table = offsets.ReinterpretCast<int32_t>();
  int32_t rows = 1;
  while (rows * cols % 8 != 0)
    rows *= 2;
  const int32_t first = rows == 1 ? 8 : Least(rows * cols, count);
  Wait<PIPE_V, PIPE_S>();
  for (int32_t i = 0; i < first; ++i)
    table.SetValue(i, i / cols * rowBytes + i % cols * colBytes);
  Wait<PIPE_S, PIPE_V>();
  for (int32_t done = first; done < cols; done *= 2) {
    Adds(table[done], table, done * colBytes, Least(done, cols - done));
    PipeBarrier<PIPE_V>();
  }
  for (; rows * cols < count; rows *= 2) {
    Adds(table[rows * cols], table, rows * rowBytes, Least(rows * cols, count - rows * cols));
    PipeBarrier<PIPE_V>();
  }
}
)"},
    {"Splat", nullptr, false, R"(
template <typename T>
__aicore__ inline void Splat(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t count) {
  Wait<PIPE_V, PIPE_S>();
  Duplicate(dst, src.GetValue(0), count);
}
)"},
    {"RepeatRow", nullptr, false, R"(
template <typename T>
__aicore__ inline void RepeatRow(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t rows,
    int32_t pitch) {
  CopyTile(dst, src, pitch);
  for (int32_t done = 1; done < rows; done *= 2) {
    PipeBarrier<PIPE_V>();
    CopyTile(dst[done * pitch], dst, Least(done, rows - done) * pitch);
  }
}
)"},
    {"SpreadRows", nullptr, false, R"(
// Fills each row with its own element of `src`.
template <typename T>
__aicore__ inline void SpreadRows(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t rows,
    int32_t pitch) {
  Wait<PIPE_V, PIPE_S>();
  for (int32_t row = 0; row < rows; ++row)
    Duplicate(dst[row * pitch], src.GetValue(row), pitch);
}
)"},
    {"RowSums", &VectorUnit::hasAllFloatCalls, false, kRowsByReduction},
    {"RowMaxima", &VectorUnit::hasAllFloatCalls, false, kRowsByReduction},
    {"RowSums", &VectorUnit::hasAllFloatCalls, true, kRowsByFolding},
    {"RowMaxima", &VectorUnit::hasAllFloatCalls, true, kRowsByFolding},
    {"ColumnSums", nullptr, false, kColumns},
    {"ColumnMaxima", nullptr, false, kColumns},
};

static std::string textOf(const Helper &helper) {
  bool adds = helper.name.ends_with("Sums");
  // A maximum comes with its index, so its stride counts pairs.
  return absl::StrReplaceAll(
      helper.text.str(),
      {{"$Results", adds ? "Sums" : "Maxima"},
       {"$Kind", adds ? "Sum" : "Max"},
       {"$Op", adds ? "Add" : "Max"},
       {"$Block", adds ? "8" : "4"},
       {"$Neutral", adds ? "0.0f" : "-__builtin_inff()"},
       {"$Scalar", adds
                       ? "result + value"
                       : "value > result || value != value ? value : result"}});
}

std::string ascendc::defineHelpers(ArrayRef<StringRef> names,
                                   const VectorUnit &unit) {
  std::string text;
  for (const Helper &helper : reverse(kHelpers))
    if ((!helper.feature || unit.*helper.feature != helper.lacks) &&
        (is_contained(names, helper.name) ||
         StringRef(text).contains((helper.name + "(").str()) ||
         StringRef(text).contains((helper.name + "<").str())))
      text.insert(0, textOf(helper));
  return text;
}
