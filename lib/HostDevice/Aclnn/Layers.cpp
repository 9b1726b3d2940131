// aclnn's functions for the layers of transformers.

#include "Operators.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::acl;

static absl::Status checkRowBytes(const Lowering &call, int64_t block) {
  const View &x = call.view(0);
  TBE_REQUIRE(!call.isOld() ||
                  (!x.shape.empty() &&
                   x.shape.back() * byteWidth(x.dtype()) % block == 0),
              call.chip->storeName, " needs rows of whole ", block, " bytes");
  return absl::OkStatus();
}

absl::Status acl::lowerLayerNorm(Lowering &call) {
  const View &x = call.view(0);
  ShapeRef normalized = call.ints(1);
  TBE_REQUIRE(!normalized.empty() && normalized.size() <= x.shape.size() &&
                  ShapeRef(x.shape).last(normalized.size()) == normalized,
              "normalizedShape is not the end of the input's");
  TBE_REQUIRE(call.view(2).type == call.view(3).type,
              "the weight and the bias differ in type");
  int64_t axis = std::ssize(x.shape) - std::ssize(normalized);
  Shape statistic = x.shape;
  std::fill(statistic.begin() + axis, statistic.end(), 1);
  call.inputs({0, 2, 3})
      .outputs({5})
      .discard(statistic, x.dtype())
      .discard(statistic, x.dtype())
      .set("begin_norm_axis", axis)
      .set("begin_params_axis", axis)
      .set("epsilon", call.real(4));
  return absl::OkStatus();
}

absl::Status acl::lowerRmsNorm(Lowering &call) {
  call.inputs({0, 1}).outputs({3, 4}).set("epsilon", call.real(2));
  return checkRowBytes(call, 32);
}

absl::Status acl::lowerAddNorm(Lowering &call) {
  if (call.function == "aclnnAddRmsNorm") {
    call.inputs({0, 1, 2}).outputs({4, 5, 6}).set("epsilon", call.real(3));
  } else {
    TBE_REQUIRE(call.integer(6), "without additionalOutput, the sum is junk");
    call.inputs({0, 1, 2, 3})
        .outputs({7, 8, 9, 10})
        .set("epsilon", call.real(5));
  }
  return checkRowBytes(call, 32);
}

absl::Status acl::lowerSwiGlu(Lowering &call) {
  TBE_REQUIRE(call.integer(1) == -1, "only the last dim is implemented");
  call.inputs({0}).outputs({2});
  return checkRowBytes(call, 64);
}

absl::Status acl::lowerRotary(Lowering &call) {
  ShapeRef x = call.view(0).shape, angles = call.view(1).shape;
  int64_t mode = call.integer(3);
  TBE_REQUIRE(x.size() == 4 && angles.size() == 4 && angles[1] == x[1] &&
                  angles[2] == 1,
              "only BSND with angles for each token is implemented");
  TBE_REQUIRE(call.isOld() ? mode == 0 && x[3] <= 128 && x[3] % 32 == 0
                           : x[3] < 896,
              "this chip takes no heads of ", x[3], " in mode ", mode);
  TBE_REQUIRE(x[0] < 1000 && x[2] < 1000 &&
                  (mode == 0 || (x[0] * x[2] < 1000 && angles[0] == 1)),
              "there are too many sequences or heads");
  call.inputs({0, 1, 2}).outputs({4}).set("mode", mode);
  return absl::OkStatus();
}

absl::Status acl::lowerUpdate(Lowering &call) {
  TBE_REQUIRE(numElements(call.view(2).shape) != 0, "it takes no empty tensor");
  call.inputs({0, 1, 2})
      .outputs({0})
      .set("reduce", "update")
      .set("axis", call.integer(3));
  return absl::OkStatus();
}

absl::Status acl::lowerAttention(Lowering &call) {
  bool isFused = call.function.starts_with("aclnnFused");
  // The numbers start with numHeads.
  size_t first =
      std::ranges::find_if(call.arguments,
                           [](const Argument &argument) {
                             return std::holds_alternative<int64_t>(argument);
                           }) -
      call.arguments.begin();
  size_t rest = first + (isFused ? 4 : 2);
  const auto &layout = call.get<std::string>(rest);
  const auto &keys = call.get<std::vector<View>>(1),
             &values = call.get<std::vector<View>>(2);
  TBE_REQUIRE(keys.size() == 1 && values.size() == 1 &&
                  keys[0].shape.size() == 4 && call.view(0).shape.size() == 4,
              "only one key and value of rank 4 are implemented");
  ShapeRef q = call.view(0).shape, k = keys[0].shape;
  size_t headAxis = layout == "BNSD" ? 1 : 2;
  int64_t heads = q[headAxis], queries = q[3 - headAxis],
          length = k[3 - headAxis];
  TBE_REQUIRE(call.integer(first) == heads &&
                  call.integer(rest + 1) == k[headAxis] && k == values[0].shape,
              "the counts of heads or the values do not fit the tensors");
  TBE_REQUIRE(heads <= 256 && heads <= 64 * k[headAxis] && q[3] <= 512 &&
                  (q[3] % 16 == 0 || (queries == 1 && !call.isOld())),
              "it does not take ", heads, " heads of ", q[3]);
  TBE_REQUIRE(
      isFused ? call.integer(first + 2) >= queries &&
                    call.integer(first + 3) >= length
              : queries == 1,
      "a band is not implemented, and an incremental call has one query");
  TBE_REQUIRE(!call.isOld() || (!call.has(3) && q[0] <= 256 && length <= 65536),
              call.chip->storeName,
              " takes no pseShift, and at most 256 sequences of 65536 keys");
  for (size_t index : {3, 4})
    if (call.has(index)) {
      ShapeRef shape = call.view(index).shape;
      TBE_REQUIRE(shape.size() == 4 &&
                      shape.subspan(1) ==
                          (Shape{index == 3 ? heads : 1, queries, length}),
                  "a mask is whole and for all heads, and a pseShift for each");
    }
  call.inputs({0})
      .input(keys[0])
      .input(values[0])
      .inputs({3, 4})
      .outputs({call.arguments.size() - (isFused ? 2 : 1)})
      .set("scale", call.real(first + 1))
      .set("input_layout", layout)
      .set("inner_precise", call.integer(rest + 3));
  return absl::OkStatus();
}
