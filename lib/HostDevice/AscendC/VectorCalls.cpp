// The vector pipe. Each result is computed exactly and rounded once.
//
// A lane that comes from unwritten memory is no fault by itself, since whole
// blocks have such lanes. It stays marked, and is one when it leaves the core.

#include "HostDevice/Saturation.h"
#include "VectorCore.h"
#include "tbe/Layout/Cast.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using namespace tbe;
using namespace tbe::model;
using enum Opcode;

static constexpr int64_t kRepeatBytes = 8 * kBlock;

static int64_t widthOf(const Tensor &tensor) {
  return byteWidth(dataTypeOf(tensor.type));
}

unsigned short VectorCore::toHalf(float value) const {
  uint16_t bits = 0;
  castElements(DataType::Float32, &value, DataType::Float16, &bits, 1);
  return bits;
}

float VectorCore::fromHalf(unsigned short bits) const {
  float value = 0;
  castElements(DataType::Float16, &bits, DataType::Float32, &value, 1);
  return value;
}

static bool hasCast(Element from, Element to, Rounding mode, const Chip &chip) {
  bool isNewer = chip.family == ChipFamily::Ascend310B ||
                 chip.family == ChipFamily::Ascend910B;
  auto isByte = [](Element type) {
    return type == Element::Int8 || type == Element::UInt8;
  };
  // We model only the roundings to the nearest even.
  if (from == Element::Float && to == Element::BFloat16)
    return isNewer && mode == Rounding::Nearest;
  if ((from == Element::Float && to == Element::Half) ||
      (from == Element::Half && isByte(to)))
    return mode == Rounding::None || (isNewer && mode == Rounding::Nearest);
  return mode == Rounding::None &&
         (to == Element::Half ? isByte(from)
                              : to == Element::Float &&
                                    (from == Element::Half ||
                                     (isNewer && from == Element::BFloat16)));
}

static bool hasCall(Opcode opcode, Element type, const Chip &chip) {
  bool isFirst910 = chip.family == ChipFamily::Ascend910A,
       isHalf = type == Element::Half,
       isReal = isHalf || type == Element::Float,
       isInteger =
           type == Element::Int32 || (type == Element::Int16 && !isFirst910);
  switch (opcode) {
  case Add:
  case Sub:
  case Mul:
  case Max:
  case Min:
    return isReal || isInteger;
  case Adds:
  case Muls:
    return isReal || (isInteger && !isFirst910);
  case Maxs:
  case Mins:
    return !isFirst910 && (isReal || isInteger);
  case Duplicate:
    return isReal || isInteger || type == Element::UInt32;
  case Gather:
    return !isFirst910 && (isReal || isInteger || type == Element::UInt32);
  case Select:
    return !isFirst910 && isReal;
  case Relu:
  case ReduceSum:
  case ReduceMax:
  case WholeReduceSum:
  case WholeReduceMax:
    return isFirst910 ? isHalf : isReal;
  default:
    return isReal;
  }
}

void VectorCore::checkSupport(const Vector &call) const {
  const Tensor &dst = call.tensors[0], &src = call.tensors[1];
  if (call.opcode == Cast) {
    if (!hasCast(src.type, dst.type, static_cast<Rounding>(call.mode), chip))
      fault("the chip lacks this Cast from ", dataTypeOf(src.type), " to ",
            dataTypeOf(dst.type));
  } else if (Element type = call.opcode == Compare ? src.type : dst.type;
             !hasCall(call.opcode, type, chip)) {
    fault("the chip lacks this call for ", dataTypeOf(type));
  }
  if (call.hasRepeats ? call.repeats < 1 || call.repeats > UINT8_MAX ||
                            (call.mask[0] | call.mask[1]) == 0
                      : call.count < 1)
    fault("a call needs at least one element, and at most 255 repeats");
  if (call.hasRepeats && call.opcode < ReduceSum && call.repeats > 1 &&
      std::ranges::max(call.repeatStrides) > UINT8_MAX)
    fault("a stride between repeats has 8 bits");
  constexpr int64_t kScratch = 8 << 10;
  if (call.opcode == Select && chip.family != ChipFamily::Ascend310B &&
      std::ssize(bytes) + kScratch > chip.unifiedBufferBytes)
    fault("Select takes the last ", kScratch, " bytes of the Unified Buffer");
  checkAlignment(dst,
                 call.opcode < ReduceSum
                     ? kBlock
                     : widthOf(dst) * (call.opcode == ReduceMax ||
                                               call.opcode == WholeReduceMax
                                           ? 2
                                           : 1));
  for (const Tensor &tensor : std::span(call.tensors).subspan(1))
    checkAlignment(tensor);
}

void VectorCore::load(Lanes &lanes, const Tensor &tensor, int64_t offset,
                      int64_t count) {
  int64_t width = widthOf(tensor), start = read(tensor, offset, count * width);
  lanes.values.resize(count);
  castElements(dataTypeOf(tensor.type), &bytes[start], DataType::Float64,
               lanes.values.data(), count);
  lanes.isJunk.assign(count, 0);
  if (const uint8_t *marks = &junk[start];
      std::count(marks, marks + count * width, 0) != count * width)
    for (int64_t at = 0; at < count * width; ++at)
      lanes.isJunk[at / width] |= marks[at] != 0;
}

/// A float16 result that `computes` saturates, as on the stream's other
/// kernels.
void VectorCore::store(Lanes &lanes, const Tensor &tensor, int64_t offset,
                       bool computes) {
  int64_t count = std::ssize(lanes.values), width = widthOf(tensor),
          start = write(tensor, offset, count * width);
  acl::FloatUnit &unit = acl::FloatUnit::current();
  constexpr double kLargestHalf = 65504, kRoundsToInfinity = 65520;
  if (computes && unit.saturates && tensor.type == Element::Half)
    for (int64_t i = 0; i < count; ++i)
      if (double &value = lanes.values[i];
          lanes.isJunk[i] || !(std::abs(value) < kRoundsToInfinity)) {
        value = std::isnan(value) ? 0 : std::copysign(kLargestHalf, value);
        unit.overflowed = true;
      }
  if (width == 1)
    for (double &value : lanes.values)
      value =
          tensor.type == Element::Int8
              ? std::clamp<double>(std::nearbyint(value), INT8_MIN, INT8_MAX)
              : std::clamp<double>(std::nearbyint(value), 0, UINT8_MAX);
  castElements(DataType::Float64, lanes.values.data(), dataTypeOf(tensor.type),
               &bytes[start], count);
  std::fill_n(junk.begin() + start, count * width, 0);
  if (std::ranges::count(lanes.isJunk, 0) != count)
    for (int64_t i = 0; i < count; ++i)
      std::fill_n(junk.begin() + start + i * width, width,
                  lanes.isJunk[i] * 0xff);
}

static double larger(double a, double b) {
  return a < b || std::isnan(b) ? b : a;
}

static void apply(Opcode opcode, std::span<double> a, const double *b) {
  auto each = [&](auto function) {
    for (double &value : a)
      value = function(value, *b++);
  };
  // clang-format off
  switch (opcode) {
  case Abs:            return each([](double x, double) { return std::abs(x); });
  case Exp:            return each([](double x, double) { return std::exp(x); });
  case Ln:             return each([](double x, double) { return std::log(x); });
  case Sqrt:           return each([](double x, double) { return std::sqrt(x); });
  case Add: case Adds: return each(std::plus());
  case Sub:            return each(std::minus());
  case Mul: case Muls: return each(std::multiplies());
  case Div:            return each(std::divides());
  case Relu:
  case Max: case Maxs: return each([](double x, double y) { return larger(x, y); });
  case Min: case Mins: return each([](double x, double y) { return -larger(-x, -y); });
  default:             return;
  }
  // clang-format on
}

/// `count` adjacent lanes, at these byte offsets into its tensors.
void VectorCore::map(const Vector &call, const int64_t *offsets,
                     int64_t count) {
  auto operand = [&](Lanes &lanes, int index) {
    const Tensor &tensor = call.tensors[index];
    if (tensor.type == Element::None) {
      lanes.values.assign(count, call.scalar);
      lanes.isJunk.assign(count, 0);
      return;
    }
    checkOverlap({.start = call.tensors[0].start + offsets[0]},
                 count * widthOf(call.tensors[0]),
                 {.start = tensor.start + offsets[index]},
                 count * widthOf(tensor));
    load(lanes, tensor, offsets[index], count);
  };
  operand(first, 1);
  operand(second, 2);
  apply(call.opcode, first.values, second.values.data());
  for (int64_t i = 0; i < count; ++i)
    first.isJunk[i] |= second.isJunk[i];
  // No byte is too large for float16.
  store(first, call.tensors[0], offsets[0],
        call.opcode != Duplicate && widthOf(call.tensors[1]) != 1);
}

/// Of a call that has repeats.
void VectorCore::repeat(const Vector &call) {
  int64_t width = widthOf(call.tensors[0]), lanes = kRepeatBytes / width;
  auto isOn = [&](int64_t lane) {
    return call.mask[lane / 64] >> (lane % 64) & 1;
  };
  if (lanes == 64 && call.mask[1] != 0)
    fault("a repeat has only 64 lanes of this type");
  bool reduces = call.opcode >= ReduceSum;
  for (int64_t turn = 0; turn < call.repeats; ++turn) {
    Lanes all;
    for (int64_t lane = 0, end = 0; lane < lanes;
         lane = std::max(end, lane + 1)) {
      int64_t block = lane * width / kBlock, offsets[3];
      for (end = lane; end * width / kBlock == block && isOn(end);)
        ++end;
      if (end == lane)
        continue;
      for (int i = 0; i < 3; ++i)
        offsets[i] =
            (turn * call.repeatStrides[i] + block * call.blockStrides[i]) *
                kBlock +
            lane * width % kBlock;
      if (!reduces) {
        map(call, offsets, end - lane);
        continue;
      }
      load(first, call.tensors[1], offsets[1], end - lane);
      all.values.insert(all.values.end(), first.values.begin(),
                        first.values.end());
      all.isJunk.insert(all.isJunk.end(), first.isJunk.begin(),
                        first.isJunk.end());
    }
    if (reduces)
      combine(call, all,
              turn * call.repeatStrides[0] * width *
                  (call.opcode == WholeReduceMax ? 2 : 1));
  }
}

void VectorCore::combine(const Vector &call, Lanes &lanes, int64_t offset) {
  bool adds = call.opcode == ReduceSum || call.opcode == WholeReduceSum;
  // A tree of float additions.
  for (size_t count = lanes.values.size(); count > 1; count = (count + 1) / 2)
    for (size_t i = 0, other = (count + 1) / 2; other < count; ++i, ++other) {
      double &value = lanes.values[i];
      value = adds ? static_cast<float>(value + lanes.values[other])
                   : larger(value, lanes.values[other]);
      lanes.isJunk[i] |= lanes.isJunk[other];
    }
  // An index follows a repeat's maximum. We do not model its value.
  size_t count = call.opcode == WholeReduceMax ? 2 : 1;
  lanes.values.resize(count);
  lanes.isJunk.resize(1);
  lanes.isJunk.resize(count, 1);
  store(lanes, call.tensors[0], offset, adds);
}

void VectorCore::reduce(const Vector &call) {
  const Tensor &src = call.tensors[1], &work = call.tensors[3];
  int64_t width = widthOf(src),
          repeats = (call.count * width + kRepeatBytes - 1) / kRepeatBytes,
          needed = (repeats * width * (call.opcode == ReduceMax ? 2 : 1) +
                    kBlock - 1) /
                   kBlock * kBlock;
  checkOverlap(work, needed, src, call.count * width);
  load(first, src, 0, call.count);
  std::fill_n(junk.begin() + write(work, 0, needed), needed, 0xff);
  combine(call, first, 0);
}

void VectorCore::compare(const Vector &call) {
  if (call.count * widthOf(call.tensors[1]) % kRepeatBytes != 0)
    fault("Compare would ignore what exceeds a multiple of ", kRepeatBytes,
          " bytes");
  load(first, call.tensors[1], 0, call.count);
  load(second, call.tensors[2], 0, call.count);
  int64_t start = write(call.tensors[0], 0, call.count / 8);
  std::fill_n(bytes.begin() + start, call.count / 8, 0);
  std::fill_n(junk.begin() + start, call.count / 8, 0);
  for (int64_t i = 0; i < call.count; ++i) {
    double a = first.values[i], b = second.values[i];
    bool holds =
        std::array{(a < b), (a > b), a == b, a <= b, a >= b, a != b}[call.mode];
    bytes[start + i / 8] |= holds << (i % 8);
    junk[start + i / 8] |= (first.isJunk[i] | second.isJunk[i]) << (i % 8);
  }
}

void VectorCore::select(const Vector &call) {
  int64_t length = call.count * widthOf(call.tensors[0]);
  checkOverlap(call.tensors[0], length, call.tensors[1], length);
  checkOverlap(call.tensors[0], length, call.tensors[2], length);
  load(first, call.tensors[1], 0, call.count);
  load(second, call.tensors[2], 0, call.count);
  int64_t mask = read(call.tensors[3], 0, (call.count + 7) / 8);
  for (int64_t i = 0; i < call.count; ++i) {
    if (!(bytes[mask + i / 8] >> (i % 8) & 1)) {
      first.values[i] = second.values[i];
      first.isJunk[i] = second.isJunk[i];
    }
    first.isJunk[i] |= junk[mask + i / 8] >> (i % 8) & 1;
  }
  store(first, call.tensors[0], 0, /*computes=*/false);
}

void VectorCore::gather(const Vector &call) {
  const Tensor &dst = call.tensors[0], &src = call.tensors[1];
  int64_t width = widthOf(dst);
  load(first, call.tensors[2], 0, call.count);
  if (std::ranges::count(first.isJunk, 0) != call.count)
    fault("the offsets of a Gather come from unwritten memory");
  auto [lowest, highest] = std::ranges::minmax(first.values);
  auto base = static_cast<int64_t>(call.scalar),
       reach = static_cast<int64_t>(highest) + width;
  read(src, base + static_cast<int64_t>(lowest),
       reach - static_cast<int64_t>(lowest));
  if (dst.start < src.start + base + reach &&
      src.start + base < dst.start + call.count * width)
    fault("the result of a Gather overlaps its source");
  int64_t target = write(dst, 0, call.count * width);
  for (double offset : first.values) {
    int64_t from = src.start + base + static_cast<int64_t>(offset);
    if (from % width != 0)
      fault("an offset of a Gather is not aligned to its element");
    std::memcpy(&bytes[target], &bytes[from], width);
    std::memcpy(&junk[target], &junk[from], width);
    target += width;
  }
}

void VectorCore::compute(const Vector &call, Place at) {
  place = at;
  checkSupport(call);
  pipes.issue(V);
  if (call.hasRepeats)
    repeat(call);
  else if (call.opcode == Compare)
    compare(call);
  else if (call.opcode == Select)
    select(call);
  else if (call.opcode == Gather)
    gather(call);
  else if (call.opcode >= ReduceSum)
    reduce(call);
  else
    map(call, std::array<int64_t, 3>{}.data(), call.count);
}
