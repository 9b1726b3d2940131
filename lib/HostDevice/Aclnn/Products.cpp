// aclnn's functions on the cube, and those on images.

#include "Operators.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::acl;

static absl::Status checkCube(const Lowering &call, DataType dtype,
                              int64_t mathType) {
  TBE_REQUIRE(mathType == 0 ||
                  (mathType > 0 && mathType <= 4 && dtype != DataType::Float32),
              "cubeMathType ", mathType, " is not implemented for ", dtype);
  TBE_REQUIRE(!call.isOld() || dtype == DataType::Float16, "the cube of ",
              call.chip->storeName, " cannot keep ", dtype);
  return absl::OkStatus();
}

/// Swapping the last two dims of a factor is free.
static bool addFactor(Lowering &call, const View &factor) {
  bool isTransposed =
      !factor.isContiguous() && factor.transposed().isContiguous();
  call.input(isTransposed ? factor.transposed() : factor);
  return isTransposed;
}

absl::Status acl::lowerProduct(Lowering &call) {
  bool adds = call.function.starts_with("aclnnAddmm"),
       packed = call.function.ends_with("Nz");
  const View &a = call.view(adds), &b = call.view(adds + 1),
             &y = call.view(adds ? 5 : 2);
  TBE_RETURN_IF_ERROR(checkCube(call, a.dtype(), call.integer(adds ? 6 : 3)));
  for (const View *factor : {&a, &b})
    TBE_REQUIRE(factor->shape.size() >= 2 &&
                    factor->shape.size() <= (adds || packed ? 2 : 6),
                "a factor of rank ", factor->shape.size(), " is not taken");
  TBE_REQUIRE(!a.isTiled() && !y.isTiled() && b.isTiled() == packed &&
                  y.type == a.type,
              "only a WeightNz function's weight is FRACTAL_NZ, and the result "
              "has the factors' type");
  TBE_REQUIRE(!packed || (std::ranges::min(b.shape) > 1 &&
                          (b.isContiguous() || b.transposed().isContiguous())),
              "a packed weight has no dim of 1, and no gaps");
  call.set("adj_x1", addFactor(call, a));
  call.set("adj_x2", addFactor(call, b)).output(y);
  if (!adds)
    return absl::OkStatus();
  TBE_REQUIRE(call.real(3) == 1 && call.real(4) == 1 &&
                  call.view(0).type == a.type && !call.view(0).isTiled(),
              "only a plain bias of the factors' type is implemented");
  call.inputs({0});
  return absl::OkStatus();
}

absl::Status acl::lowerWeightQuant(Lowering &call) {
  const View &x = call.view(0), &weight = call.view(1), &y = call.view(8);
  constexpr int64_t kMost = UINT16_MAX;
  TBE_REQUIRE(x.shape.size() == 2 && weight.shape.size() == 2 &&
                  x.isContiguous() && y.isContiguous() && !weight.isTiled() &&
                  weight.transposed().isContiguous(),
              "only a contiguous matrix by a transposed one is implemented");
  int64_t depth = weight.shape[0], columns = weight.shape[1],
          group = call.integer(7), bits = bitWidth(weight.dtype());
  TBE_REQUIRE(x.shape[0] > 0 && depth <= kMost && columns <= kMost,
              "m is 0, or k or n is above ", kMost);
  TBE_REQUIRE(
      weight.dtype() == DataType::Int8 ||
          (weight.dtype() == DataType::Int4 && depth % 2 == 0 && !call.isOld()),
      "it takes no such weight of ", weight.dtype());
  TBE_REQUIRE(group == 0 || (group % 32 == 0 && group > 0 && group < depth &&
                             !call.isOld()),
              "antiquantGroupSize cannot be ", group);
  TBE_REQUIRE(!call.has(6) ||
                  (call.view(6).isContiguous() &&
                   call.view(6).dtype() == (x.dtype() == DataType::Float16
                                                ? x.dtype()
                                                : DataType::Float32)),
              "the bias is float16 for float16, and else float32");
  View bytes = weight.reshaped({columns, depth * bits / 8});
  bytes.type = static_cast<int32_t>(DataType::Int8);
  bytes.offset = weight.offset * bits / 8;
  call.input(x).input(bytes);
  for (size_t index : {2, 3}) {
    if (!call.has(index)) {
      call.inputs({index});
      continue;
    }
    const View &groups = call.view(index);
    TBE_REQUIRE(groups.shape.size() == 2 && groups.transposed().isContiguous(),
                "scales and offsets must be transposed as the weight is");
    call.input(groups.transposed());
  }
  call.inputs({6})
      .output(y)
      .set("bits", bits)
      .set("antiquant_group_size", group == 0 ? depth : group);
  return absl::OkStatus();
}

static absl::Status checkImages(const Lowering &call,
                                std::initializer_list<size_t> indices) {
  for (size_t index : indices)
    TBE_REQUIRE(call.view(index).shape.size() == 4 &&
                    call.view(index).format ==
                        static_cast<int32_t>(Format::NCHW),
                "argument ", index, " must be NCHW");
  return absl::OkStatus();
}

static absl::StatusOr<Ints> perAxis(const Ints &values) {
  TBE_REQUIRE(values.size() == 2, "only lists for two axes are implemented");
  return Ints{1, 1, values[0], values[1]};
}

/// Top, bottom, left and right.
static absl::StatusOr<Ints> padsOf(const Ints &pads) {
  TBE_REQUIRE(pads.size() == 2 || pads.size() == 4, "it takes 2 or 4 pads");
  return pads.size() == 4 ? pads : Ints{pads[0], pads[0], pads[1], pads[1]};
}

absl::Status acl::lowerConvolution(Lowering &call) {
  TBE_RETURN_IF_ERROR(checkImages(call, {0, 1, 9}));
  TBE_RETURN_IF_ERROR(checkCube(call, call.view(0).dtype(), call.integer(10)));
  TBE_REQUIRE(call.view(9).type == call.view(0).type,
              "the output has the input's type");
  TBE_ASSIGN_OR_RETURN(Ints strides, perAxis(call.ints(3)));
  TBE_ASSIGN_OR_RETURN(Ints pads, padsOf(call.ints(4)));
  TBE_ASSIGN_OR_RETURN(Ints dilations, perAxis(call.ints(5)));
  if (call.integer(6)) {
    const Ints &extra = call.ints(7);
    TBE_REQUIRE(extra.size() == 2 && call.ints(4).size() == 2,
                "a transposed convolution takes 2 pads of each kind");
    const Shape &size = call.view(9).shape;
    call.call.type = "Conv2DTranspose";
    call.constant({size.begin(), size.end()})
        .set("output_padding", Ints{0, 0, extra[0], extra[1]});
  }
  call.inputs({0, 1, 2})
      .outputs({9})
      .set("strides", strides)
      .set("pads", pads)
      .set("dilations", dilations)
      .set("groups", call.integer(8))
      .set("data_format", "NCHW");
  return absl::OkStatus();
}

absl::Status acl::lowerPool(Lowering &call) {
  bool isMax = call.function == "aclnnMaxPool";
  size_t out = isMax ? 7 : 8;
  TBE_RETURN_IF_ERROR(checkImages(call, {0, out}));
  TBE_ASSIGN_OR_RETURN(Ints window, perAxis(call.ints(1)));
  TBE_ASSIGN_OR_RETURN(Ints strides, perAxis(call.ints(2)));
  TBE_ASSIGN_OR_RETURN(Ints pads, padsOf(call.ints(isMax ? 4 : 3)));
  if (isMax) {
    TBE_REQUIRE(call.integer(3) == 0 && call.ints(5) == (Ints{1, 1}),
                "it takes no autoPad and no dilations");
    // Its four pads come as ONNX has them.
    if (call.ints(4).size() == 4)
      std::swap(pads[1], pads[2]);
  } else {
    TBE_REQUIRE(call.ints(3).size() == 2 && call.integer(6) == 0,
                "only 2 pads and the usual divisor are implemented");
    TBE_RETURN_IF_ERROR(checkCube(call, call.view(0).dtype(), call.integer(7)));
    call.set("exclusive", call.integer(5) == 0);
  }
  TBE_REQUIRE(pads[0] + pads[1] <= window[2] && pads[2] + pads[3] <= window[3],
              "the pads exceed the window");
  call.inputs({0})
      .outputs({out})
      .set("ksize", window)
      .set("strides", strides)
      .set("pads", pads)
      .set("ceil_mode", call.integer(isMax ? 6 : 4) != 0);
  return absl::OkStatus();
}

absl::Status acl::lowerResize(Lowering &call) {
  size_t out = call.arguments.size() - 1;
  TBE_RETURN_IF_ERROR(checkImages(call, {0, out}));
  bool hasScales = out > 2,
       corners = call.function == "aclnnUpsampleBilinear2d" && call.integer(2);
  TBE_REQUIRE(!hasScales ||
                  (call.real(out - 2) == 0 && call.real(out - 1) == 0),
              "scales are not implemented");
  call.inputs({0})
      .constant(call.ints(1))
      .outputs({out})
      .set("align_corners", corners)
      .set("half_pixel_centers", hasScales && !corners);
  return absl::OkStatus();
}
