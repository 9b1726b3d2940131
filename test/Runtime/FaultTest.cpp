// Whichever AscendCL call fails, its error comes back and nothing is left.

#include "Fixture.h"

using namespace tbe;

namespace {

class Faults : public OnHostDevice {
protected:
  /// A whole life, from opening the device to closing it. It runs on each
  /// input, which is uploaded every other time.
  absl::Status live(const TbeModel &model, const SessionOptions &options,
                    absl::Span<const Tensor> inputs) const {
    TBE_ASSIGN_OR_RETURN(Device device, Device::open(acl));
    TBE_ASSIGN_OR_RETURN(Session session,
                         Session::create(model, std::move(device), options));
    for (size_t i = 0; i < inputs.size(); ++i) {
      TBE_ASSIGN_OR_RETURN(Tensor input, i % 2 ? inputs[i].upload(session.device())
                                               : inputs[i]);
      TBE_ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                           session.run({&input, 1}, input.placement()));
      for (Tensor &output : outputs) {
        TBE_RETURN_IF_ERROR(output.download().status());
        TBE_RETURN_IF_ERROR(std::move(output).close());
      }
      TBE_RETURN_IF_ERROR(std::move(input).close());
    }
    return std::move(session).close();
  }

  /// Gives the messages of all the failures.
  std::string failEachCall(const TbeModel &model, const SessionOptions &options,
                           absl::Span<const Tensor> inputs) const {
    constexpr acl::Error kDriverError = 507899;
    std::string messages;
    for (int64_t call = 1; !HasFailure(); ++call) {
      tbeHostDeviceFailCall(call, kDriverError);
      absl::Status status = live(model, options, inputs);
      bool struck = tbeHostDeviceFailCall(0, 0) == 0;
      std::string text = errorText(status);
      SCOPED_TRACE(testing::Message() << "call " << call << ": " << text);
      EXPECT_EQ(tbeHostDeviceLiveObjects(), before);
      if (!struck) {
        EXPECT_OK(status);
        break;
      }
      // The functions that return a pointer have no code to give.
      EXPECT_THAT(
          text,
          testing::ContainsRegex(
              acl::errorOf(status) == kDriverError
                  ? "ACL error 507899: .* told to fail"
                  : "(Desc|Buffer|Attr|SocName) failed: .* told to fail"));
      messages += text;
    }
    return messages;
  }

  Tensor rows = floats({2, 4}, kRows);
};

} // namespace

static auto mentions(auto... functions) {
  return testing::AllOf(testing::HasSubstr(functions)...);
}

TEST_F(Faults, SingleOperators) {
  EXPECT_THAT(failEachCall(tbe_model_gate, {weightsOf("gate")}, {rows, rows}),
              mentions("aclInit", "aclCreateTensorDesc",
                       "aclopCompileAndExecute", "aclrtSynchronizeStream",
                       "aclrtFree", "aclrtResetDevice"));
}

TEST_F(Faults, Binaries) {
  EXPECT_THAT(failEachCall(tbe_model_gate, {weightsOf("gate"), buildKernels()},
                           {rows, rows}),
              mentions("aclrtBinaryLoadFromFile", "aclrtMemsetAsync",
                       "aclrtLaunchKernelWithConfig", "aclrtBinaryUnLoad"));
}

TEST_F(Faults, BuffersThatGrow) {
  Tensor more = floats({64, 4}, Floats(256));
  EXPECT_THAT(
      failEachCall(tbe_model_ragged, {weightsOf("ragged")}, {rows, more, more}),
      mentions("cannot launch 'scale, relu': aclCreateTensorDesc"));
}

TEST_F(Faults, ASessionWorksAgainAfterAFailedRun) {
  Session session = Session::create(tbe_model_gate, open(),
                                    {weightsOf("gate"), buildKernels()})
                        .value();
  for (int64_t call = 1;; ++call) {
    tbeHostDeviceFailCall(call, 507899);
    bool ran = session.run({rows}).ok();
    ASSERT_EQ(tbeHostDeviceFailCall(0, 0) != 0, ran);
    EXPECT_EQ(valuesOf(session.run({rows}).value()[0]), kSums);
    if (ran)
      break;
  }
}
