#include "Padding.h"

#include "tbe/Layout/Cast.h"
#include "tbe/Layout/Pack.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using namespace tbe;
using namespace tbe::acl;

static bool isPadded(const OperandInfo &info) {
  return numElements(info.shape) != numElements(info.storageShape);
}

/// Calls `visit` with the offset of each padding element.
static absl::Status forPadding(const OperandInfo &info, auto visit) {
  std::vector<std::byte> ones(numElements(info.shape) * byteWidth(info.dtype),
                              std::byte{1}),
      stored(info.bytes());
  TBE_RETURN_IF_ERROR(
      pack(info.layout, info.shape, info.dtype, ones.data(), stored.data()));
  int64_t width = byteWidth(info.dtype);
  for (int64_t at = 0; at < std::ssize(stored); at += width)
    if (stored[at] == std::byte{0})
      visit(at);
  return absl::OkStatus();
}

static absl::StatusOr<bool> holdsJunk(const OperandInfo &info,
                                      const std::byte *data) {
  if (!isPadded(info))
    return false;
  std::vector<float> values(numElements(info.storageShape));
  castElements(info.dtype, data, DataType::Float32, values.data(),
               std::ssize(values));
  int64_t width = byteWidth(info.dtype);
  bool found = false;
  TBE_RETURN_IF_ERROR(
      forPadding(info, [&](int64_t at) { found |= values[at / width] != 0; }));
  return found;
}

Kernel acl::withJunk(const KernelCall &call, Kernel kernel) {
  auto has = [&](size_t index) {
    return index < call.inputs.size() && call.inputs[index];
  };
  // The cube multiplies whole tiles, so zeros give zeros. Only Conv2D is seen
  // to pad its bias with them.
  bool multiplies = call.type.ends_with("MatMulV2");
  bool always =
      multiplies ? has(2)
      : call.type == "Conv2DTranspose"
          ? has(3)
          : call.type.ends_with("SoftmaxV2") || call.type.ends_with("Norm");
  if ((!always && !multiplies) || !isPadded(call.outputs[0]))
    return kernel;
  const OperandInfo &x = call.inputs[0].value_or(OperandInfo());
  return [=, kernel = std::move(kernel),
          y = call.outputs[0]](const KernelBuffers &data) -> absl::Status {
    TBE_ASSIGN_OR_RETURN(bool spreads, multiplies && !x.constant ? holdsJunk(x, data.inputs[0]) : false);
    TBE_RETURN_IF_ERROR(kernel(data));
    if (!always && !spreads)
      return absl::OkStatus();
    // Sums of junk can overflow.
    double junk = spreads && isFloat(y.dtype) ? NAN : 77;
    std::byte element[sizeof junk];
    castElements(DataType::Float64, &junk, y.dtype, element, 1);
    return forPadding(y, [&, width = byteWidth(y.dtype)](int64_t at) {
      std::memcpy(data.outputs[0] + at, element, width);
    });
  };
}

int64_t acl::clearedBytes(const KernelCall &call) {
  if (call.outputs.empty())
    return 0;
  const OperandInfo &y = call.outputs[0];
  bool sums = (call.type.starts_with("ReduceSum") ||
               call.type.starts_with("ReduceMean")) &&
              y.dtype == DataType::Float32;
  bool packs =
      call.type == "TransData" && y.layout.storage == Format::FRACTAL_Z;
  constexpr int64_t kBlock = 32;
  return (sums || packs) && y.bytes() != 0
             ? (y.bytes() + 2 * kBlock - 1) / kBlock * kBlock
             : 0;
}
