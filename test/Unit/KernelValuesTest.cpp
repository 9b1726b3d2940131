// Arithmetic that ONNX's conformance suite does not reach.

#include "tbe/Kernels/Kernel.h"
#include "tbe/Layout/Cast.h"
#include "tbe/Layout/Pack.h"

#include "gmock/gmock.h"

#include <bit>

using namespace tbe;
using enum DataType;
using enum Format;
using testing::ElementsAre;
using testing::HasSubstr;
using Ints = std::vector<int64_t>;

static OperandInfo tensor(DataType dtype, const Shape &shape,
                          Format storage = ND, Format origin = ND) {
  Layout layout{origin, storage};
  if (takesC0(storage))
    layout.c0 = dtype == Int8 ? 32 : 16;
  return {dtype, layout, shape, storageShape(layout, shape).value()};
}

/// `info` as a constant, from values in origin order.
static OperandInfo with(OperandInfo info, const Ints &values) {
  std::vector<std::byte> origin(values.size() * byteWidth(info.dtype));
  castElements(Int64, values.data(), info.dtype, origin.data(),
               std::ssize(values));
  info.constant.emplace(info.bytes());
  EXPECT_TRUE(pack(info.layout, info.shape, info.dtype, origin.data(),
                   info.constant->data())
                  .ok());
  return info;
}

static OperandInfo list(DataType dtype, const Ints &values) {
  return with(tensor(dtype, {std::ssize(values)}), values);
}

/// Runs a call on constants, and gives its outputs one after another.
static absl::StatusOr<Ints> run(const KernelCall &call) {
  TBE_ASSIGN_OR_RETURN(Kernel kernel, buildKernel(call));
  std::vector<std::vector<std::byte>> stored(call.outputs.size());
  KernelBuffers buffers;
  buffers.inputs.resize(call.inputs.size());
  for (size_t i = 0; i < stored.size(); ++i) {
    stored[i].resize(call.outputs[i].bytes());
    buffers.outputs.push_back(stored[i].data());
  }
  TBE_RETURN_IF_ERROR(kernel(buffers));
  Ints all;
  for (size_t i = 0; i < stored.size(); ++i) {
    const OperandInfo &y = call.outputs[i];
    int64_t count = numElements(y.shape);
    std::vector<std::byte> origin(count * byteWidth(y.dtype));
    TBE_RETURN_IF_ERROR(
        unpack(y.layout, y.shape, y.dtype, stored[i].data(), origin.data()));
    all.resize(all.size() + count);
    castElements(y.dtype, origin.data(), Int64, all.data() + all.size() - count,
                 count);
  }
  return all;
}

static Ints valuesOf(const KernelCall &call) {
  absl::StatusOr<Ints> values = run(call);
  EXPECT_TRUE(values.ok()) << values.status();
  return values.value_or(Ints());
}

static std::string errorOf(const KernelCall &call) {
  return std::string(run(call).status().message());
}

static Ints binary(const char *type, DataType dtype, const Ints &a,
                   const Ints &b) {
  return valuesOf({type,
                   {list(dtype, a), list(dtype, b)},
                   {tensor(dtype, {std::ssize(a)})}});
}

TEST(KernelValues, IntegersAreExactAndNeverTrap) {
  EXPECT_THAT(binary("Pow", Int64, {3, -1, 2}, {39, -3, -1}),
              ElementsAre(4052555153018976267, -1, 0));
  EXPECT_THAT(binary("Mod", Int64, {-7, 5, INT64_MIN}, {3, 0, -1}),
              ElementsAre(-1, 0, 0));
  EXPECT_THAT(binary("Div", Int32, {-7, 7, -6}, {2, 2, 2}),
              ElementsAre(-4, 3, -3));
  EXPECT_THAT(binary("TruncateDiv", Int32, {-7}, {2}), ElementsAre(-3));
  EXPECT_THAT(binary("FloorMod", Int32, {-7, 7}, {3, -3}), ElementsAre(2, -2));
  EXPECT_THAT(binary("RightShift", Int8, {-8, -8}, {1, 8}), ElementsAre(-4, 0));
}

TEST(KernelValues, LargeUnsignedNumbersAreNotNegative) {
  EXPECT_THAT(binary("Div", UInt64, {-2, 5}, {2, -1}),
              ElementsAre(INT64_MAX, 0));
  EXPECT_THAT(binary("Minimum", UInt64, {-1}, {1}), ElementsAre(1));
  EXPECT_THAT(binary("RightShift", UInt64, {-1}, {63}), ElementsAre(1));
  EXPECT_THAT(valuesOf({"Less",
                        {list(UInt64, {-1, 0}), list(UInt64, {1})},
                        {tensor(Bool, {2})}}),
              ElementsAre(0, 1));
}

TEST(KernelValues, Int8ConvolutionPadsWithTheOffset) {
  EXPECT_THAT(
      valuesOf({"Conv2D",
                {with(tensor(Int8, {1, 1, 1, 2}, NC1HWC0, NCHW), {127, -128}),
                 with(tensor(Int8, {1, 1, 1, 2}, FRACTAL_Z, NCHW), {2, -3}),
                 list(Int32, {1 << 30})},
                {tensor(Int32, {1, 1, 1, 2}, NC1HWC0, NCHW)},
                {{"strides", Ints{1, 1, 1, 1}},
                 {"pads", Ints{0, 0, 1, 0}},
                 {"data_format", "NCHW"},
                 {"offset_x", int64_t{5}}}}),
      ElementsAre((1 << 30) - 371, (1 << 30) + 638));
}

TEST(KernelValues, Int8ProductsSumInInt32) {
  for (Format weights : {FRACTAL_Z, FRACTAL_NZ}) {
    KernelCall call{
        "MatMulV2",
        {with(tensor(Int8, {1, 2}, FRACTAL_NZ), {127, -128}),
         with(tensor(Int8, {2, 3}, weights), {127, 1, 0, -128, 2, 1}),
         list(Int32, {1, 2, 3})},
        {tensor(Int32, {1, 3}, FRACTAL_NZ)}};
    EXPECT_THAT(valuesOf(call), ElementsAre(32514, -127, -125));
    call.outputs[0] = tensor(Int8, {1, 3}, FRACTAL_NZ);
    EXPECT_THAT(errorOf(call), HasSubstr("the inputs give 1x3 int32"));
  }
}

TEST(KernelValues, TransposedConvolutionAddsOverlappingWindows) {
  EXPECT_THAT(
      valuesOf(
          {"Conv2DTranspose",
           {list(Int32, {1, 1, 1, 5}),
            with(tensor(Float16, {1, 1, 1, 2}, NC1HWC0, NCHW), {1, 10}),
            with(tensor(Float16, {1, 1, 1, 3}, FRACTAL_Z, NCHW), {1, 2, 3})},
           {tensor(Float16, {1, 1, 1, 5}, NC1HWC0, NCHW)},
           {{"strides", Ints{1, 1, 1, 2}},
            {"pads", Ints{0, 0, 1, 0}},
            {"data_format", "NCHW"},
            {"output_padding", Ints{0, 0, 0, 1}}}}),
      ElementsAre(2, 13, 20, 30, 0));
}

TEST(KernelValues, QuantRoundsToEvenBeforeItsOffsetAndSaturates) {
  KernelCall call{
      "AscendQuant",
      {with(tensor(Float16, {1, 4, 1, 1}, NC1HWC0, NCHW), {1, 3, 999, -999})},
      {tensor(Int8, {1, 4, 1, 1}, NC1HWC0, NCHW)},
      {{"scale", 0.5F}, {"offset", 1.0F}}};
  EXPECT_THAT(valuesOf(call), ElementsAre(1, 3, 127, -128));
  call.outputs[0] = tensor(Int8, {1, 4, 1, 1}, NCHW, NCHW);
  EXPECT_THAT(errorOf(call), HasSubstr("C0 = 32"));
}

TEST(KernelValues, DequantScalesEachChannel) {
  OperandInfo scale =
      with(tensor(UInt64, {1, 2, 1, 1}, NC1HWC0, NCHW),
           {std::bit_cast<uint32_t>(0.5F), std::bit_cast<uint32_t>(3.0F)});
  EXPECT_THAT(
      valuesOf({"AscendDequant",
                {with(tensor(Int32, {2, 2}, FRACTAL_NZ), {2, 4, 6, -8}), scale},
                {tensor(Float32, {2, 2}, FRACTAL_NZ)},
                {{"relu_flag", true}}}),
      ElementsAre(1, 12, 3, 0));
  EXPECT_THAT(valuesOf({"AscendDequant",
                        {with(tensor(Int32, {1, 2, 1, 2}, NC1HWC0, NCHW),
                              {2, 4, 6, -8}),
                         scale},
                        {tensor(Float32, {1, 2, 1, 2}, NC1HWC0, NCHW)}}),
              ElementsAre(1, 2, 18, -24));
}

TEST(KernelValues, EveryOutputIsWritten) {
  EXPECT_THAT(valuesOf({"TopKV2",
                        {list(Int32, {4, 9, 4, 9}), list(Int32, {3})},
                        {tensor(Int32, {3}), tensor(Int32, {3})}}),
              ElementsAre(9, 9, 4, 1, 3, 0));
  OperandInfo x = tensor(Float32, {1, 2}, FRACTAL_NZ),
              statistic = tensor(Float32, {1, 1});
  EXPECT_THAT(valuesOf({"LayerNorm",
                        {with(x, {1, 5}), list(Float32, {2, 3}),
                         list(Float32, {10, 20})},
                        {x, statistic, statistic},
                        {{"begin_norm_axis", int64_t{1}},
                         {"begin_params_axis", int64_t{1}},
                         {"epsilon", 0.0F}}}),
              ElementsAre(8, 23, 3, 4));
}

TEST(KernelValues, EmptyInputsGiveTheIdentity) {
  auto reduce = [](const char *type, DataType dtype) {
    return valuesOf(
        {type, {list(dtype, {}), list(Int32, {0})}, {tensor(dtype, {})}});
  };
  EXPECT_THAT(reduce("ReduceMax", Int8), ElementsAre(-128));
  EXPECT_THAT(reduce("ReduceMin", UInt16), ElementsAre(65535));
  EXPECT_THAT(reduce("ReduceMax", Bool), ElementsAre(0));
  EXPECT_THAT(reduce("ReduceMin", Bool), ElementsAre(1));
  EXPECT_THAT(reduce("ReduceProd", Float32), ElementsAre(1));
  EXPECT_THAT(
      errorOf(
          {"ArgMin", {list(Int8, {}), list(Int32, {0})}, {tensor(Int64, {})}}),
      HasSubstr("has no elements"));
}

TEST(KernelValues, AConstantCanBeMoved) {
  EXPECT_THAT(
      valuesOf({"TensorMove", {list(Int64, {7, 8})}, {tensor(Int64, {2})}}),
      ElementsAre(7, 8));
}

TEST(KernelValues, IndicesMustBeInRange) {
  OperandInfo x = list(Int32, {5, 6}), y = tensor(Int32, {2});
  EXPECT_THAT(valuesOf({"ScatterElements",
                        {x, list(Int64, {-1, 1}), x},
                        {y},
                        {{"reduction", "add"}}}),
              ElementsAre(5, 17));
  EXPECT_THAT(errorOf({"GatherElements", {x, list(Int64, {0, -3})}, {y}}),
              HasSubstr("index -3 is outside a dim of 2"));
  EXPECT_THAT(errorOf({"Range",
                       {list(Int32, {0}), list(Int32, {2}), list(Int32, {0})},
                       {y}}),
              HasSubstr("delta is zero"));
}
