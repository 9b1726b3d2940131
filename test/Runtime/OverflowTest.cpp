#include "Fixture.h"

#include <thread>

using namespace tbe;

namespace {
class Overflow : public OnHostDevice {
protected:
  absl::StatusOr<Session> create() const {
    return Session::create(tbe_model_narrow, open(), {weightsOf("narrow")});
  }

  Tensor ordinary = floats({1, 2}, {1, 2}), huge = floats({1, 2}, {1, 1e6});
  Floats expected = {3, 4};
};
} // namespace

TEST_F(Overflow, FailsOnlyItsOwnRun) {
  Session session = create().value();
  absl::Status status = session.run({huge}).status();
  EXPECT_TRUE(absl::IsOutOfRange(status));
  EXPECT_REFUSED(status, "float16 overflow at 'x'");
  EXPECT_EQ(valuesOf(session.run({ordinary}).value()[0]), expected);
}

TEST_F(Overflow, OfAQueuedRunShowsWhenItIsWaitedFor) {
  Session session = create().value();
  Tensor input = huge.upload(session.device()).value();
  std::vector<Tensor> outputs =
      session.allocateOutputs({input}, TensorPlacement::Device).value();
  EXPECT_OK(session.enqueue({input}, outputs));
  EXPECT_REFUSED(session.synchronize(), "float16 overflow at 'x'");
  EXPECT_OK(session.enqueue({input}, outputs));
  EXPECT_OK(session.enqueue({input}, outputs));
  EXPECT_REFUSED(session.synchronize(), "during 2 queued runs");
  EXPECT_OK(session.synchronize());
}

TEST_F(Overflow, SoDoesAnInputOnTheDeviceThatIsTooSmall) {
  Session session = create().value();
  Tensor input = floats({1, 2}, {0, 1e-9}).upload(session.device()).value();
  std::vector<Tensor> outputs =
      session.allocateOutputs({input}, TensorPlacement::Device).value();
  EXPECT_OK(session.enqueue({input}, outputs));
  EXPECT_REFUSED(session.synchronize(), "float16 underflow at 'dense'");
  EXPECT_OK(session.synchronize());
}

TEST_F(Overflow, IsNotLostWhenAnotherSessionClearsTheStatus) {
  Session session = create().value(), other = create().value();
  Tensor input = huge.upload(session.device()).value();
  std::vector<Tensor> outputs =
      session.allocateOutputs({input}, TensorPlacement::Device).value();
  EXPECT_OK(session.enqueue({input}, outputs));
  EXPECT_EQ(
      acl.aclrtSynchronizeStream(static_cast<acl::Stream *>(session.stream())),
      0);
  EXPECT_EQ(valuesOf(other.run({ordinary}).value()[0]), expected);
  EXPECT_REFUSED(session.synchronize(), "float16 overflow at 'x'");
}

TEST_F(Overflow, InOneThreadLeavesAnotherAlone) {
  constexpr int kRuns = 100;
  std::jthread failing([&] {
    Session session = create().value();
    for (int run = 0; run < kRuns; ++run)
      EXPECT_REFUSED(session.run({huge}), "float16 overflow");
  });
  Session session = create().value();
  for (int run = 0; run < kRuns; ++run)
    EXPECT_OK(session.run({ordinary}));
}

TEST_F(Overflow, AFailureOfAnyCallIsReportedAndLeaksNothing) {
  for (int64_t call = 1;; ++call) {
    Device device = open();
    tbeHostDeviceFailCall(call, acl::kRuntimeInternalError);
    absl::StatusOr<Session> session =
        Session::create(tbe_model_narrow, device, {weightsOf("narrow")});
    absl::Status status =
        session.ok() ? session->run({huge}).status() : session.status();
    if (tbeHostDeviceFailCall(0, 0) != 0)
      break;
    EXPECT_TRUE(absl::IsInternal(status)) << call << ": " << status;
  }
}

TEST_F(Overflow, TheHostDeviceRefusesWhatAChipLacks) {
  Device device = open();
  acl::Stream *stream = nullptr;
  ASSERT_EQ(acl.aclrtCreateStream(&stream), 0);
  EXPECT_NE(tbeHostDeviceSetChip(stream, "ascend1"), 0);
  EXPECT_EQ(tbeHostDeviceSetChip(stream, "ascend310"), 0);
  EXPECT_EQ(acl.aclrtResetOverflowStatus(stream), acl::kNotSupported);
  EXPECT_EQ(tbeHostDeviceSetChip(stream, "ascend310p"), 0);
  EXPECT_EQ(acl.aclrtSetStreamOverflowSwitch(stream, 1), acl::kNotSupported);
  EXPECT_EQ(tbeHostDeviceSetChip(stream, "ascend910b"), 0);
  EXPECT_REFUSED(acl.check(acl.aclrtSetStreamOverflowSwitch(stream, 1), ""),
                 "not created in saturation mode");
  EXPECT_EQ(acl.aclrtDestroyStream(stream), 0);
}
