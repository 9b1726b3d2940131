// What the kernels make of padding. onnxruntime checks their arithmetic.

#include "tbe/Kernels/Kernel.h"

#include "gmock/gmock.h"

#include <cmath>

using namespace tbe;
using enum Format;
using testing::HasSubstr;

static OperandInfo operand(Format storage, const Shape &shape) {
  Layout layout{NCHW, storage,
                takesC0(storage) ? std::optional(8) : std::nullopt};
  return {DataType::Float32, layout, shape, *storageShape(layout, shape)};
}

static std::vector<float> run(const KernelCall &call,
                              const std::vector<std::vector<float>> &inputs) {
  std::vector<float> output(numElements(call.outputs[0].storageShape));
  KernelBuffers buffers{{}, {reinterpret_cast<std::byte *>(output.data())}};
  for (const std::vector<float> &input : inputs)
    buffers.inputs.push_back(reinterpret_cast<const std::byte *>(input.data()));
  EXPECT_TRUE((*buildKernel(call))(buffers).ok());
  return output;
}

static std::string errorOf(const KernelCall &call) {
  return std::string(buildKernel(call).status().message());
}

TEST(Kernels, ElementwiseComputesOnPadding) {
  OperandInfo pixel = operand(NC1HWC0, {1, 3, 1, 1});
  EXPECT_THAT(run({"Exp", {pixel}, {pixel}}, {std::vector<float>(8)}),
              testing::Each(1));
}

TEST(Kernels, ConvolutionToleratesFinitePaddingOnly) {
  OperandInfo pixel = operand(NC1HWC0, {1, 1, 1, 1});
  KernelCall call{"Conv2D",
                  {pixel, operand(FRACTAL_Z, {1, 1, 1, 1})},
                  {pixel},
                  {{"strides", std::vector<int64_t>{1, 1, 1, 1}},
                   {"pads", std::vector<int64_t>{0, 0, 0, 0}},
                   {"data_format", "NCHW"}}};
  std::vector<float> x = {2, 7, 7, 7, 7, 7, 7, 7}, filter(128);
  filter[0] = 3;
  EXPECT_THAT(run(call, {x, filter}),
              testing::ElementsAre(6, 0, 0, 0, 0, 0, 0, 0));
  x[5] = INFINITY;
  EXPECT_TRUE(std::isnan(run(call, {x, filter})[0]));
}

TEST(Kernels, ConcatCannotCloseAGapInsideABlock) {
  OperandInfo part = operand(NC1HWC0, {1, 4, 2, 2});
  KernelCall call{"ConcatD",
                  {part, part},
                  {operand(NC1HWC0, {1, 8, 2, 2})},
                  {{"concat_dim", int64_t{1}}, {"N", int64_t{2}}}};
  EXPECT_THAT(errorOf(call), HasSubstr("the inputs fill 2 of the output's 1"));
}

TEST(Kernels, RefuseAFormatThatTheyDoNotDeclare) {
  OperandInfo blocked = operand(NC1HWC0, {1, 4, 2, 2});
  EXPECT_THAT(errorOf({"Transpose", {blocked, operand(NCHW, {4})}, {blocked}}),
              HasSubstr("does not take NCHW as NC1HWC0"));
}
