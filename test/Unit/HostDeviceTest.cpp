// The host device is an oracle only if it can say no.

#include "tbe/Runtime/Acl.h"

#include "gmock/gmock.h"

#include <array>
#include <thread>
#include <utility>

using namespace tbe;
using testing::Each;
using testing::HasSubstr;

namespace {

/// Sets up a Neg of 16 floats, which each test then breaks in one way.
class HostDevice : public testing::Test {
protected:
  using Floats = std::array<float, 16>;
  static constexpr int32_t kFloat = 0, kNchw = 0, kNc1hwc0 = 3;

  void SetUp() override {
    ASSERT_EQ(acl.aclrtSetDevice(0), 0);
    ASSERT_EQ(acl.aclrtCreateStream(&stream), 0);
    ASSERT_EQ(acl.aclrtMalloc(&x, sizeof(Floats), 0), 0);
    ASSERT_EQ(acl.aclrtMalloc(&y, sizeof(Floats), 0), 0);
    Floats ones;
    ones.fill(1);
    ASSERT_EQ(acl.aclrtMemcpy(x, sizeof ones, ones.data(), sizeof ones,
                              acl::kHostToDevice),
              0);
    int64_t dims[] = {1, 16, 1, 1};
    desc = acl.aclCreateTensorDesc(kFloat, 4, dims, kNchw);
    input = acl.aclCreateDataBuffer(x, sizeof(Floats));
    output = acl.aclCreateDataBuffer(y, sizeof(Floats));
  }

  void TearDown() override {
    acl.aclrtSynchronizeStream(stream);
    acl.aclopDestroyAttr(attributes);
    acl.aclDestroyDataBuffer(input);
    acl.aclDestroyDataBuffer(output);
    acl.aclDestroyTensorDesc(desc);
    acl.aclrtFree(x);
    acl.aclrtFree(y);
    acl.aclrtDestroyStream(stream);
    acl.aclrtResetDevice(0);
  }

  /// Empty on success.
  std::string message(acl::Error error) const {
    return std::string(acl.check(error, "call").message());
  }

  std::string launch(const char *type = "Neg") {
    return message(acl.aclopCompileAndExecute(type, 1, &desc, &input, 1, &desc,
                                              &output, attributes, 0, 0,
                                              nullptr, stream));
  }

  Floats result() const {
    Floats values{};
    EXPECT_EQ(acl.aclrtMemcpy(values.data(), sizeof values, y, sizeof values,
                              acl::kDeviceToHost),
              0);
    return values;
  }

  acl::Library acl = *acl::Library::load(TBE_HOST_DEVICE);
  acl::Stream *stream = nullptr;
  void *x = nullptr, *y = nullptr;
  acl::TensorDesc *desc = nullptr;
  acl::DataBuffer *input = nullptr, *output = nullptr;
  acl::Attributes *attributes = acl.aclopCreateAttr();
};

} // namespace

TEST_F(HostDevice, RunsOnlyWhenSynchronizedAndPoisonsFreshMemory) {
  ASSERT_EQ(launch(), "");
  EXPECT_THAT(result(), Each(testing::IsNan()));
  ASSERT_EQ(acl.aclrtSynchronizeStream(stream), 0);
  EXPECT_THAT(result(), Each(-1));
}

TEST_F(HostDevice, RefusesAWrongStorageShape) {
  int64_t right[] = {1, 1, 1, 1, 16}, wrong[] = {1, 2, 1, 1, 16};
  acl.aclSetTensorFormat(desc, kNc1hwc0);
  acl.aclSetTensorShape(desc, 5, right);
  EXPECT_EQ(launch(), "");
  acl.aclSetTensorShape(desc, 5, wrong);
  EXPECT_THAT(launch(), HasSubstr("the storage shape is 1x2x1x1x16, but "
                                  "1x16x1x1 as NC1HWC0 is 1x1x1x1x16"));
}

TEST_F(HostDevice, RefusesAFormatThatAscendClLacks) {
  constexpr int32_t kFractalZC04 = 13;
  acl.aclSetTensorFormat(desc, kFractalZC04);
  EXPECT_THAT(launch(), HasSubstr("unknown data type or format"));
}

TEST_F(HostDevice, RefusesAShortBuffer) {
  acl.aclUpdateDataBuffer(input, x, 60);
  EXPECT_THAT(launch(), HasSubstr("ACL error 100000: a buffer has 60 bytes"));
}

TEST_F(HostDevice, RefusesHostMemory) {
  alignas(64) Floats onHost{};
  acl.aclUpdateDataBuffer(input, onHost.data(), sizeof onHost);
  EXPECT_THAT(launch(), HasSubstr("does not lie within one device allocation"));
}

TEST_F(HostDevice, LetsOnlyElementwiseKernelsWorkInPlace) {
  ASSERT_EQ(acl.aclUpdateDataBuffer(output, x, sizeof(Floats)), 0);
  EXPECT_EQ(launch(), "");
  EXPECT_THAT(launch("SoftmaxV2"), HasSubstr("an output overlaps an input"));
}

TEST_F(HostDevice, RefusesUnknownOperatorsAndAttributes) {
  EXPECT_THAT(launch("Negate"), HasSubstr("ACL error 100024"));
  acl.aclopSetAttrInt(attributes, "negative_slope", 1);
  EXPECT_THAT(launch(), HasSubstr("unknown attribute 'negative_slope'"));
  EXPECT_THAT(launch("LeakyRelu"),
              HasSubstr("'negative_slope' has the wrong type"));
}

TEST_F(HostDevice, RefusesTwoInputsOfOneName) {
  acl.aclSetTensorDescName(desc, "x");
  acl::TensorDesc *descs[] = {desc, desc};
  acl::DataBuffer *inputs[] = {input, input};
  EXPECT_THAT(message(acl.aclopCompileAndExecute("Add", 2, descs, inputs, 1,
                                                 &desc, &output, nullptr, 0, 0,
                                                 nullptr, stream)),
              HasSubstr("two operands have the name 'x'"));
}

TEST_F(HostDevice, NeedsAContextOnEachThread) {
  acl::Context *context = nullptr;
  ASSERT_EQ(acl.aclrtGetCurrentContext(&context), 0);
  std::jthread([&] {
    EXPECT_THAT(launch(), HasSubstr("ACL error 107002"));
    ASSERT_EQ(acl.aclrtSetCurrentContext(context), 0);
    EXPECT_EQ(launch(), "");
  }).join();
}

TEST_F(HostDevice, FaultsOnAnEarlyFree) {
  ASSERT_EQ(launch(), "");
  ASSERT_EQ(acl.aclrtFree(std::exchange(x, nullptr)), 0);
  EXPECT_THAT(message(acl.aclrtSynchronizeStream(stream)),
              HasSubstr("ACL error 507015: Neg: its memory was freed"));
}

TEST_F(HostDevice, RefusesEmptyAllocationsAndNullFrees) {
  void *nothing = nullptr;
  EXPECT_NE(acl.aclrtMalloc(&nothing, 0, 0), 0);
  EXPECT_NE(acl.aclrtFree(nullptr), 0);
  EXPECT_NE(acl.aclGetRecentErrMsg(), nullptr);
  EXPECT_EQ(acl.aclGetRecentErrMsg(), nullptr);
}
