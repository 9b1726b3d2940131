#include "Fixture.h"

using namespace tbe;

namespace {
class Program : public OnHostDevice {
protected:
  Program() {
    waitFor = std::exchange(acl.aclrtSynchronizeStream, [](acl::Stream *own) {
      ++waits;
      return waitFor(own);
    });
  }

  Session create() const {
    return Session::create(tbe_model_powers, open(), {weightsOf("powers")})
        .value();
  }

  static std::vector<Tensor> inputs(int64_t steps, int32_t rows) {
    return {floats({1, 2}, {1, 2}), floats({steps}, Floats(steps)),
            TensorBuilder()
                .dtype(DataType::Int32)
                .shape({1})
                .copy<int32_t>({rows})
                .value()};
  }

  static std::vector<Tensor> upload(std::vector<Tensor> tensors,
                                    const Session &session) {
    for (Tensor &tensor : tensors)
      tensor = tensor.upload(session.device()).value();
    return tensors;
  }

  static inline decltype(acl.aclrtSynchronizeStream) waitFor;
  static inline int waits = 0;
  /// After three steps.
  Floats twice = {15, 16, 15, 16};
};
} // namespace

TEST_F(Program, WaitsOnlyForAReadAndAtTheEnd) {
  ASSERT_NE(tbe_model_powers.header->overflowCheck, TbeOverflowUnchecked);
  Session session = create();
  // Buffers wait to grow.
  EXPECT_OK(session.run(inputs(9, 2)));
  for (int64_t steps : {1, 9}) {
    waits = 0;
    EXPECT_OK(session.run(inputs(steps, 2)));
    EXPECT_EQ(waits, 2);
  }
}

TEST_F(Program, AnOverflowBetweenWaitsIsNamedAndFailsOnlyItsOwnRun) {
  Session session = create();
  absl::Status status = session.run(inputs(40, 2)).status();
  EXPECT_TRUE(absl::IsOutOfRange(status));
  EXPECT_REFUSED(status, "float16 overflow at 'row'");
  EXPECT_REFUSED(session.run(inputs(40, -1)), "float16 overflow");
  EXPECT_REFUSED(session.run(inputs(3, -1)), "the data gives a size of -1");
  EXPECT_EQ(valuesOf(session.run(inputs(3, 2)).value()[0]), twice);
}

TEST_F(Program, OutlastsTheOverflowOfAnotherSession) {
  Session session = create(), other = Session::create(tbe_model_narrow, open(),
                                                      {weightsOf("narrow")})
                                          .value();
  std::vector<Tensor> huge = upload({floats({1, 2}, {1, 1e6})}, other),
                      outputs = upload({floats({1, 2}, {0, 0})}, other);
  EXPECT_OK(other.enqueue(huge, outputs));
  EXPECT_EQ(waitFor(static_cast<acl::Stream *>(other.stream())), 0);
  EXPECT_EQ(valuesOf(session.run(inputs(3, 2)).value()[0]), twice);
  EXPECT_REFUSED(other.synchronize(), "float16 overflow at 'x'");
}

TEST_F(Program, RunsIntoTensorsOfTheShapeThatComesOut) {
  Session session = create();
  Tensor onHost = floats({2, 2}, Floats(4));
  for (const Tensor &output : {onHost, upload({onHost}, session)[0]}) {
    EXPECT_REFUSED(session.runInto(inputs(3, 1), {output}),
                   "has shape 2x2, but these inputs lead to 1x2");
    EXPECT_EQ(valuesOf(output), Floats(4));
    EXPECT_OK(session.runInto(inputs(3, 2), {output}));
    EXPECT_EQ(valuesOf(output), twice);
  }
  EXPECT_OK(session.runInto(inputs(3, 0), {floats({0, 2}, {})}));
  EXPECT_REFUSED(session.runInto(inputs(3, 2), {}), "takes 1 output(s)");
  EXPECT_REFUSED(session.allocateOutputs(inputs(3, 2), TensorPlacement::Host),
                 "only a run tells the shape");
}

TEST_F(Program, IsQueuedOnlyWithTensorsOnTheDevice) {
  Session session = create();
  std::vector<Tensor> outputs =
      upload({floats({2, 2}, Floats(4)), floats({2, 2}, Floats(4))}, session);
  EXPECT_REFUSED(session.enqueue(inputs(3, 2), {outputs[0]}), "on the host");
  EXPECT_OK(session.enqueue(upload(inputs(3, 2), session), {outputs[0]}));
  EXPECT_OK(session.enqueue(upload(inputs(0, 2), session), {outputs[1]}));
  EXPECT_OK(session.synchronize());
  EXPECT_EQ(valuesOf(outputs[0]), twice);
  EXPECT_EQ(valuesOf(outputs[1]), Floats({1, 2, 1, 2}));
  EXPECT_REFUSED(session.enqueue(upload(inputs(40, 2), session), {outputs[0]}),
                 "float16 overflow at 'row'");
  EXPECT_OK(session.synchronize());
}
