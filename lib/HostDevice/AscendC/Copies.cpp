// DataCopy, DataCopyPad, and the scalar pipe's reads and writes.

#include "VectorCore.h"

#include <algorithm>
#include <cstring>

using namespace tbe;
using namespace tbe::model;

DataType model::dataTypeOf(Element element) {
  using enum DataType;
  return std::array{
      Undefined, Float32, Float16, BFloat16, Int8,
      UInt8,     Int16,   Int32,   UInt32,   Int64}[static_cast<size_t>(
      element)];
}

static void checkForm(const Copy &copy, const Chip &chip) {
  bool isSecondGeneration = chip.family == ChipFamily::Ascend310B ||
                            chip.family == ChipFamily::Ascend910B;
  if (copy.dst.global && copy.src.global)
    fault("no pipe copies from global memory to global memory");
  if (copy.form == Copy::Padded && !isSecondGeneration)
    fault("the chip lacks DataCopyPad");
  if (!copy.dst.global && !copy.src.global &&
      chip.family == ChipFamily::Ascend310B)
    fault("the chip lacks DataCopy within the Unified Buffer");
  if (copy.dst.type == Element::BFloat16 && !isSecondGeneration)
    fault("the chip lacks DataCopy of bfloat16");
  if (copy.form != Copy::Padded && copy.length % kBlock != 0)
    fault("a copy of ", copy.length,
          " bytes is not whole blocks, and a device would round it down");
  constexpr int64_t kMostRows = 4095, kLongest = 65535 * kBlock;
  int64_t widest = copy.form == Copy::Padded ? UINT32_MAX : kLongest;
  if (copy.rows < 1 || copy.rows > kMostRows || copy.length < 1 ||
      copy.length > kLongest || std::min(copy.srcGap, copy.dstGap) < 0 ||
      std::max(copy.srcGap, copy.dstGap) > widest)
    fault("a copy cannot have ", copy.rows, " rows of ", copy.length,
          " bytes, with gaps of ", copy.srcGap, " and ", copy.dstGap);
}

void VectorCore::copy(const Copy &copy, Place at) {
  place = at;
  checkForm(copy, chip);
  const Tensor &dst = copy.dst, &src = copy.src;
  checkAlignment(dst);
  checkAlignment(src);
  pipes.issue(dst.global ? MTE3 : src.global ? MTE2 : V);
  int64_t length = copy.length,
          padded = (length + kBlock - 1) / kBlock * kBlock;
  if (!dst.global && !src.global)
    checkOverlap(dst, copy.rows * (length + copy.dstGap) - copy.dstGap, src,
                 copy.rows * (length + copy.srcGap) - copy.srcGap);
  for (int64_t row = 0; row < copy.rows; ++row) {
    int64_t from = row * ((src.global ? length : padded) + copy.srcGap),
            to = row * ((dst.global ? length : padded) + copy.dstGap);
    if (src.global) {
      int64_t start = write(dst, to, padded),
              real = memory.load(src, from, length);
      std::memcpy(&bytes[start], src.global + src.start + from, real);
      std::fill_n(junk.begin() + start, real, 0);
      std::fill_n(junk.begin() + start + real, padded - real, 0xff);
      continue;
    }
    int64_t start = read(src, from, length);
    if (!dst.global) {
      int64_t target = write(dst, to, length);
      std::memmove(&bytes[target], &bytes[start], length);
      std::memmove(&junk[target], &junk[start], length);
      continue;
    }
    char *target = dst.global + dst.start + to;
    memory.store(dst, {target, target + length, ownIndex, pipes.now(),
                       pipes.finished(MTE3), at});
    if (std::count(&junk[start], &junk[start] + length, 0) != length)
      fault("it stores what was read from unwritten memory");
    std::memcpy(target, &bytes[start], length);
  }
}

void VectorCore::getValue(const Tensor &tensor, void *value, Place at) {
  place = at;
  pipes.issue(S);
  int64_t width = byteWidth(dataTypeOf(tensor.type));
  if (tensor.global) {
    if (memory.load(tensor, 0, width) != width)
      fault("GetValue reads past its buffer");
    std::memcpy(value, tensor.global + tensor.start, width);
    return;
  }
  int64_t start = read(tensor, 0, width);
  if (std::count(&junk[start], &junk[start] + width, 0) != width)
    fault("GetValue gives what was read from unwritten memory");
  std::memcpy(value, &bytes[start], width);
}

void VectorCore::setValue(const Tensor &tensor, const void *value, Place at) {
  place = at;
  pipes.issue(S);
  int64_t width = byteWidth(dataTypeOf(tensor.type)),
          start = write(tensor, 0, width);
  std::memcpy(&bytes[start], value, width);
  std::fill_n(junk.begin() + start, width, 0);
}
