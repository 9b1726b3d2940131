// Sessions of models that use aclnn alone.

#include "Fixture.h"
#include "NullDevice.h"

using namespace tbe;
using testing::HasSubstr;

namespace {
class Replay : public OnHostDevice {
protected:
  Session create(const TbeModel &model, const std::string &name) const {
    return Session::create(model, open(), {weightsOf(name)}).value();
  }

  Tensor rows = floats({2, 4}, kRows),
         image = floats({1, 1, 32, 32}, Floats(1024));
};
} // namespace

static int64_t callsOfARun(Session &session, const Tensor &input) {
  constexpr int64_t kNever = 1 << 30;
  tbeHostDeviceFailCall(kNever, 1);
  EXPECT_OK(session.run({input}));
  return kNever - tbeHostDeviceFailCall(0, 0);
}

TEST_F(Replay, CallsDoNotGrowWithTheModel) {
  Session small = create(tbe_model_nn_gate, "nn_gate"),
          large = create(tbe_model_nn_cnn, "nn_cnn");
  EXPECT_GT(callsOfARun(large, image), callsOfARun(small, rows) + 10);
  callsOfARun(large, image);
  callsOfARun(small, rows);
  // The small one has one more output to fetch.
  EXPECT_EQ(callsOfARun(large, image) + 1, callsOfARun(small, rows));
  Floats doubled = kRows;
  for (float &value : doubled)
    value *= 2;
  EXPECT_EQ(valuesOf(small.run({floats({2, 4}, doubled)}).value()[0]),
            (Floats{14, 18}));
}

TEST_F(Replay, APreparedRunAllocatesNothing) {
  static int replays;
  EXPECT_OK(acl.require(acl::Part::Capture));
  // What the host device allocates is not the runtime's.
  acl.aclmdlRIExecuteAsync = [](auto...) { return ++replays, 0; };
  acl.setChip = nullptr;
  Session session = create(tbe_model_nn_cnn, "nn_cnn");
  std::vector inputs = {image.upload(session.device()).value()};
  std::vector outputs =
      session.allocateOutputs(inputs, TensorPlacement::Device).value();
  EXPECT_OK(session.prepare(inputs, outputs));
  EXPECT_OK(session.enqueue(inputs, outputs));
  replays = 0;
  int64_t allocations = heapAllocations();
  absl::Status status = session.enqueue(inputs, outputs);
  EXPECT_EQ(heapAllocations(), allocations);
  EXPECT_OK(status);
  EXPECT_EQ(replays, 1);
}

TEST_F(Replay, FewCapturesAreKeptAndNoneOutlivesItsMemory) {
  Session session = create(tbe_model_nn_ragged, "nn_ragged");
  std::vector<int64_t> live;
  for (int64_t count : {40, 64})
    for (int64_t size = 1; size <= count; ++size) {
      for (float value : {1, 2, 3}) {
        Floats y =
            valuesOf(session.run({floats({size, 4}, Floats(size * 4, value))})
                         .value()[0]);
        ASSERT_EQ(y.back(), 4 * value) << size;
      }
      live.push_back(tbeHostDeviceLiveObjects());
    }
  EXPECT_EQ(live[30], live.back());
  EXPECT_TRUE(session.fallbacks().empty());
}

TEST_F(Replay, AFailedCaptureSaysWhyAndLaunchesOneByOne) {
  EXPECT_OK(acl.require(acl::Part::Capture));
  acl.aclmdlRICaptureBegin = [](auto...) { return acl::kNotSupported; };
  Session session = create(tbe_model_nn_gate, "nn_gate");
  for (int run = 0; run < 3; ++run)
    EXPECT_EQ(valuesOf(session.run({rows}).value()[0]), kSums);
  EXPECT_THAT(session.fallbacks(),
              testing::ElementsAre(HasSubstr("aclmdlRICaptureBegin")));
}

TEST_F(Replay, ItAsksNothingOfGe) {
  static int requests;
  EXPECT_OK(acl.require(acl::Part::Operators));
  acl.aclSetCompileopt = [](auto...) { return ++requests, 0; };
  requests = 0;
  EXPECT_OK(create(tbe_model_nn_gate, "nn_gate").run({rows}));
  EXPECT_EQ(requests, 0);
  EXPECT_OK(create(tbe_model_gate, "gate").run({rows}));
  EXPECT_GT(requests, 0);
}

TEST(MissingFunction, IsNamedWithItsRelease) {
  EXPECT_THAT(
      errorText(Session::create(tbe_model_nn_gate, *Device::open(nullDevice()),
                                {weightsOf("nn_gate")})),
      testing::ContainsRegex("aclnnMul.*CANN 8.1"));
}

TEST_F(Replay, FailingEachCallLeaksNothing) {
  std::string messages;
  auto live = [&]() -> absl::Status {
    TBE_ASSIGN_OR_RETURN(Device device, Device::open(acl));
    TBE_ASSIGN_OR_RETURN(Session session,
                         Session::create(tbe_model_nn_gate, std::move(device),
                                         {weightsOf("nn_gate")}));
    for (int run = 0; run < 3; ++run) {
      TBE_ASSIGN_OR_RETURN(std::vector<Tensor> outputs, session.run({rows}));
      EXPECT_EQ(valuesOf(outputs[0]), kSums);
    }
    if (!session.fallbacks().empty())
      messages += session.fallbacks()[0];
    return std::move(session).close();
  };
  bool struck = true;
  for (int64_t call = 1; struck && !HasFailure(); ++call) {
    size_t earlier = messages.size();
    tbeHostDeviceFailCall(call, 507899);
    absl::Status status = live();
    struck = tbeHostDeviceFailCall(0, 0) == 0;
    messages += errorText(status);
    EXPECT_EQ(messages.size() > earlier, struck) << call;
    EXPECT_EQ(tbeHostDeviceLiveObjects(), before) << call << ": " << status;
  }
  for (const char *function :
       {"aclCreateTensor", "aclnnMul", "aclmdlRICaptureBegin",
        "aclmdlRICaptureEnd", "aclmdlRIExecuteAsync", "aclmdlRIDestroy"})
    EXPECT_THAT(messages, HasSubstr(function));
}
