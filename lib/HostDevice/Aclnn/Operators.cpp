// aclnn's functions that compute elements, reduce them or move them.

#include "Operators.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::acl;

absl::Status acl::lowerElementwise(Lowering &call) {
  size_t out = call.arguments.size() - 1;
  for (size_t i = 0; i < out; ++i)
    if (const auto *view = std::get_if<View>(&call.arguments[i]))
      call.input(*view);
  call.outputs({out});
  return absl::OkStatus();
}

absl::Status acl::lowerArithmetic(Lowering &call) {
  TBE_REQUIRE(call.function == "aclnnDivMod" ? call.integer(2) == 1
                                             : call.real(2) == 1,
              "only an alpha or a mode of 1 is implemented");
  return lowerElementwise(call);
}

absl::Status acl::lowerActivation(Lowering &call) {
  TBE_RETURN_IF_ERROR(lowerElementwise(call));
  std::string_view name = call.function;
  if (name == "aclnnElu")
    call.set("alpha", call.real(1))
        .set("scale", call.real(2))
        .set("input_scale", call.real(3));
  else if (name == "aclnnGeluV2")
    call.set("approximate", call.integer(1) ? "tanh" : "none");
  else if (name == "aclnnHardtanh")
    call.constant(call.get<NnScalar>(1), call.view(0).dtype())
        .constant(call.get<NnScalar>(2), call.view(0).dtype());
  else if (name == "aclnnSoftplus")
    TBE_REQUIRE(call.real(1) == 1 && call.real(2) >= 20,
                "only the plain softplus is implemented");
  else
    call.set(name == "aclnnSwish" ? "scale" : "negative_slope", call.real(1));
  return absl::OkStatus();
}

absl::Status acl::lowerCast(Lowering &call) {
  call.inputs({0}).outputs({2}).set("dst_type", call.integer(1));
  return absl::OkStatus();
}

absl::Status acl::lowerCopy(Lowering &call) {
  call.inputs({1}).outputs({0});
  return absl::OkStatus();
}

absl::Status acl::lowerReduction(Lowering &call) {
  size_t out = call.arguments.size() - 1;
  TBE_REQUIRE(out == 3 || call.integer(3) == call.view(0).type,
              "only the input's own dtype is implemented");
  call.inputs({0})
      .constant(call.function == "aclnnProdDim" ? Ints{call.integer(1)}
                                                : call.ints(1))
      .outputs({out})
      .set("keep_dims", call.integer(2) != 0);
  return absl::OkStatus();
}

absl::Status acl::lowerAlongAxis(Lowering &call) {
  call.inputs({0}).outputs({call.arguments.size() - 1});
  if (call.function.ends_with("Softmax"))
    call.set("axes", Ints{call.integer(1)});
  else
    call.constant({call.integer(1)});
  if (call.function == "aclnnCumsumV2")
    call.set("exclusive", call.integer(2) != 0)
        .set("reverse", call.integer(3) != 0);
  TBE_REQUIRE(!call.function.starts_with("aclnnArg") || !call.integer(2),
              "keepdim is not implemented");
  return absl::OkStatus();
}

absl::Status acl::lowerTopK(Lowering &call) {
  TBE_REQUIRE(call.view(6).dtype() == DataType::Int64, "the indices are int64");
  call.inputs({0})
      .constant({call.integer(1)})
      .outputs({5})
      .castOutput(call.view(6), DataType::Int32)
      .set("dim", call.integer(2))
      .set("largest", call.integer(3) != 0);
  return absl::OkStatus();
}

absl::Status acl::lowerByInts(Lowering &call) {
  call.inputs({0}).constant(call.ints(1)).outputs({2});
  return absl::OkStatus();
}

absl::Status acl::lowerCat(Lowering &call) {
  const auto &list = call.get<std::vector<View>>(0);
  for (const View &view : list)
    call.input(view);
  call.outputs({2})
      .set("concat_dim", call.integer(1))
      .set("N", std::ssize(list));
  return absl::OkStatus();
}

absl::Status acl::lowerSlice(Lowering &call) {
  const Ints &axes = call.ints(3), &steps = call.ints(4);
  TBE_REQUIRE(std::ranges::all_of(steps, [](int64_t step) { return step > 0; }),
              "a step is not positive");
  for (int64_t i = 0; i < std::ssize(axes); ++i)
    TBE_REQUIRE(axes[i] == i, "only all axes in order are implemented");
  call.inputs({0})
      .constant(call.ints(1))
      .constant(call.ints(2))
      .constant(steps)
      .outputs({5});
  return absl::OkStatus();
}

absl::Status acl::lowerPad(Lowering &call) {
  // Its pairs start at the last dim.
  const Ints &given = call.ints(1);
  Ints pads(2 * call.view(0).shape.size());
  TBE_REQUIRE(given.size() % 2 == 0 && given.size() <= pads.size(),
              "the pads are not pairs for some last dims");
  for (size_t i = 0; i < given.size(); ++i)
    pads[(pads.size() - 1 - i) ^ 1] = given[i];
  call.inputs({0})
      .constant(pads)
      .constant(call.get<NnScalar>(2), call.view(0).dtype())
      .outputs({3});
  return absl::OkStatus();
}

absl::Status acl::lowerRange(Lowering &call) {
  for (size_t i = 0; i < 3; ++i)
    call.constant(call.get<NnScalar>(i), DataType::Int64);
  call.outputs({3});
  return absl::OkStatus();
}

absl::Status acl::lowerIndexing(Lowering &call) {
  const View &index = call.view(2);
  TBE_REQUIRE(index.dtype() == DataType::Int32 ||
                  index.dtype() == DataType::Int64,
              "an index is int32 or int64");
  call.inputs({0, 2}).outputs({call.arguments.size() - 1});
  if (call.function == "aclnnGatherV2") {
    TBE_REQUIRE(!index.shape.empty(), "an index has at least one dim");
    call.constant({call.integer(1)});
  } else if (call.function == "aclnnGather") {
    call.set("dim", call.integer(1));
  } else {
    static constexpr const char *kReductions[] = {"none", "add", "mul"};
    int64_t kind = call.integer(4);
    TBE_REQUIRE(kind >= 0 && kind < std::ssize(kReductions),
                "no reduction has the number ", kind);
    call.inputs({3})
        .set("axis", call.integer(1))
        .set("reduction", kReductions[kind]);
  }
  return absl::OkStatus();
}
