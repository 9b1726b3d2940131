// The protocol of aclnn and of captures, as the host device keeps it.

#include "tbe/Runtime/Aclnn.h"
#include "Fixture.h"
#include "tbe/Runtime/AclnnParameters.h"

using namespace tbe;
using namespace tbe::acl;
using enum Parameter;

namespace {
constexpr Error kNull = 161001, kRefused = 161002, kWrongChip = 361001;

struct Plan {
  Error error;
  uint64_t bytes = 0;
  Executor *executor = nullptr;
};

class Aclnn : public OnHostDevice {
protected:
  void SetUp() override {
    EXPECT_OK(acl.require(Part::Aclnn));
    EXPECT_OK(acl.require(Part::Capture));
    device = open();
    ASSERT_EQ(acl.aclrtCreateStream(&stream), 0);
    ASSERT_EQ(tbeHostDeviceSetChip(stream, "ascend910b"), 0);
    for (void **address : {&x, &y, &workspace})
      ASSERT_EQ(acl.aclrtMalloc(address, 1024, 0), 0);
    ASSERT_EQ(acl.aclrtMemcpy(x, 32, kRows.data(), 32, kHostToDevice), 0);
    ASSERT_EQ(acl.aclrtMemcpy(static_cast<char *>(x) + 32, 32, kScaled.data(),
                              32, kHostToDevice),
              0);
  }

  void TearDown() override {
    EXPECT_EQ(acl.aclrtSynchronizeStream(stream), 0);
    for (void *address : {x, y, workspace})
      if (address)
        EXPECT_EQ(acl.aclrtFree(address), 0);
    EXPECT_EQ(tbeHostDeviceSetChip(stream, nullptr), 0);
    EXPECT_EQ(acl.aclrtDestroyStream(stream), 0);
    device.reset();
    OnHostDevice::TearDown();
  }

  template <typename Function>
  Function *find(const char *name) const {
    return reinterpret_cast<Function *>(acl.find(name));
  }

  /// Of four of the 16 floats at `x`.
  Plan planLeakyRelu(int64_t stride = 1, int64_t offset = 0) const {
    int64_t count = 4, storage = 16, one = 1;
    float slope = 10;
    NnTensor *input = acl.aclCreateTensor(&count, 1, 0, &stride, offset, 2,
                                          &storage, 1, x),
             *output =
                 acl.aclCreateTensor(&count, 1, 0, &one, 0, 2, &count, 1, y);
    NnScalar *scalar = acl.aclCreateScalar(&slope, 0);
    Plan plan{};
    plan.error =
        find<PlanFunction<In, Scalar, Out>>("aclnnLeakyReluGetWorkspaceSize")(
            input, scalar, output, &plan.bytes, &plan.executor);
    // The executor has its own copy of what lies on the host.
    acl.aclDestroyScalar(scalar);
    acl.aclDestroyTensor(input);
    acl.aclDestroyTensor(output);
    return plan;
  }

  Error launch(const Plan &plan) const {
    return find<LaunchFunction>("aclnnLeakyRelu")(workspace, plan.bytes,
                                                  plan.executor, stream);
  }

  Floats result() const {
    Floats values(4);
    EXPECT_EQ(acl.aclrtSynchronizeStream(stream), 0);
    EXPECT_EQ(acl.aclrtMemcpy(values.data(), 16, y, 16, kDeviceToHost), 0);
    return values;
  }

  Capture *capture() const {
    Capture *made = nullptr;
    EXPECT_EQ(acl.aclmdlRICaptureBegin(stream, kRelaxedCapture), 0);
    EXPECT_EQ(launch(planLeakyRelu()), 0);
    EXPECT_EQ(acl.aclmdlRICaptureEnd(stream, &made), 0);
    return made;
  }

  std::optional<Device> device;
  Stream *stream = nullptr;
  void *x = nullptr, *y = nullptr, *workspace = nullptr;
};
} // namespace

TEST_F(Aclnn, AnExecutorRunsOnce) {
  Plan plan = planLeakyRelu();
  ASSERT_EQ(plan.error, 0) << acl.aclGetRecentErrMsg();
  EXPECT_EQ(launch(plan), 0);
  EXPECT_EQ(launch(plan), kRefused);
  EXPECT_EQ(result(), (Floats{1, -10, 2, 0}));
}

TEST_F(Aclnn, AViewHasStridesAndAnOffsetWithinItsStorage) {
  EXPECT_EQ(launch(planLeakyRelu(2, 8)), 0);
  EXPECT_EQ(result(), (Floats{1, 6, 3, 0}));
  EXPECT_NE(launch(planLeakyRelu(1, 1)), 0);
  EXPECT_EQ(planLeakyRelu(3, 8).error, kRefused);
}

TEST_F(Aclnn, TheWorkspaceMustBeThereWholeAndAligned) {
  auto launchWith = [&](void *address, uint64_t lacking) {
    auto input = *toAclTensor(*floats({4}, Floats(4)).upload(*device)),
         output = *toAclTensor(*floats({4}, Floats(4)).upload(*device));
    Plan plan{};
    EXPECT_EQ(
        (find<Error(aclTensor *, int64_t, bool, bool, aclTensor *, uint64_t *,
                    Executor **)>("aclnnCumsumV2GetWorkspaceSize")(
            input.get(), 0, false, false, output.get(), &plan.bytes,
            &plan.executor)),
        0);
    return find<LaunchFunction>("aclnnCumsumV2")(address, plan.bytes - lacking,
                                                 plan.executor, stream);
  };
  EXPECT_EQ(launchWith(nullptr, 0), kNull);
  EXPECT_EQ(launchWith(workspace, 1), kRefused);
  EXPECT_NE(launchWith(static_cast<char *>(workspace) + 2, 0), 0);
}

TEST_F(Aclnn, AChipLacksSomeFunctionsAndCaptures) {
  ASSERT_EQ(tbeHostDeviceSetChip(stream, "ascend310b"), 0);
  EXPECT_EQ(planLeakyRelu().error, kWrongChip);
  EXPECT_EQ(acl.aclmdlRICaptureBegin(stream, kRelaxedCapture), kNotSupported);
}

TEST_F(Aclnn, ACaptureRunsNothingAndAReplayReadsTheDeviceAnew) {
  Capture *made = capture();
  EXPECT_THAT(result(), testing::Each(testing::IsNan()));
  ASSERT_EQ(acl.aclrtMemcpy(x, 16, &kRows[4], 16, kHostToDevice), 0);
  EXPECT_EQ(acl.aclmdlRIExecuteAsync(made, stream), 0);
  EXPECT_EQ(result(), (Floats{3, 1, -20, 1}));
  EXPECT_EQ(acl.aclmdlRIDestroy(made), 0);
}

TEST_F(Aclnn, NothingMayWaitDuringACapture) {
  Capture *made = nullptr;
  EXPECT_NE(acl.aclmdlRICaptureEnd(stream, &made), 0);
  ASSERT_EQ(acl.aclmdlRICaptureBegin(stream, 0), 0);
  EXPECT_NE(acl.aclmdlRICaptureBegin(stream, 0), 0);
  EXPECT_NE(acl.aclrtSynchronizeStream(stream), 0);
  EXPECT_NE(acl.aclrtMemcpy(x, 32, kRows.data(), 32, kHostToDevice), 0);
  EXPECT_EQ(acl.aclmdlRICaptureEnd(stream, &made), 0);
  EXPECT_EQ(acl.aclmdlRIDestroy(made), 0);
}

TEST_F(Aclnn, AReplayWithAStaleAddressIsCaught) {
  Capture *made = capture();
  ASSERT_EQ(acl.aclrtFree(std::exchange(x, nullptr)), 0);
  EXPECT_NE(acl.aclmdlRIExecuteAsync(made, stream), 0);
  EXPECT_THAT(acl.aclGetRecentErrMsg(),
              testing::HasSubstr("device allocation"));
  EXPECT_EQ(acl.aclmdlRIDestroy(made), 0);
}

TEST_F(Aclnn, TakesTheRuntimesTensorsAndScalars) {
  auto halves = [&](ShapeRef shape, Format storage = Format::ND) {
    return TensorBuilder()
        .dtype(DataType::Float16)
        .shape(shape)
        .storageFormat(storage)
        .onDevice(*device)
        .zeros()
        .value();
  };
  // Each alone keeps its memory.
  auto input = *toAclTensor(halves({2, 20})),
       weight = *toAclTensor(halves({20, 40}, Format::FRACTAL_NZ)),
       output = *toAclTensor(halves({2, 40}));
  Plan plan{};
  ASSERT_EQ(
      (find<Error(aclTensor *, aclTensor *, aclTensor *, int8_t, uint64_t *,
                  Executor **)>("aclnnMatmulWeightNzGetWorkspaceSize")(
          input.get(), weight.get(), output.get(), 0, &plan.bytes,
          &plan.executor)),
      0);
  EXPECT_EQ(find<LaunchFunction>("aclnnMatmulWeightNz")(workspace, plan.bytes,
                                                        plan.executor, stream),
            0);

  auto values = *toAclTensor(*floats({4}, {1, -1, 2, -2}).upload(*device));
  Tensor target = *floats({4}, Floats(4)).upload(*device);
  auto slope = *toAclScalar(*floats({1}, {2.5}).upload(*device));
  ASSERT_EQ((find<Error(aclTensor *, aclScalar *, aclTensor *, uint64_t *,
                        Executor **)>("aclnnLeakyReluGetWorkspaceSize")(
                values.get(), slope.get(), toAclTensor(target)->get(),
                &plan.bytes, &plan.executor)),
            0);
  EXPECT_EQ(launch(plan), 0);
  EXPECT_EQ(acl.aclrtSynchronizeStream(stream), 0);
  EXPECT_EQ(valuesOf(target), (Floats{1, -2.5, 2, -5}));

  EXPECT_REFUSED(toAclTensor(floats({1}, {1})), "upload the tensor first");
  EXPECT_REFUSED(toAclScalar(floats({2}, {1, 2})), "is one number");
}
