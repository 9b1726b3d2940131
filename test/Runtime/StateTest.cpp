// Entry points that share weights and states, and generators over them.

#include "Fixture.h"
#include "tbe/CAPI/Runtime.h"
#include "tbe/Runtime/Generator.h"

using namespace tbe;
using testing::ElementsAre;

namespace {
class States : public OnHostDevice {
protected:
  Session notebook() const {
    return Session::create(tbe_model_notebook, open(), {weightsOf("notebook")})
        .value();
  }
};
} // namespace

static void write(Session &session, float value, int64_t place) {
  EXPECT_OK(session.run(
      {floats({1, 1, 4}, Floats(4, value)), TensorBuilder()
                                                .dtype(DataType::Int64)
                                                .shape({1})
                                                .copy<int64_t>({place})
                                                .value()}));
}

static Floats total(const Session &session) {
  return valuesOf(session.entry("total")->run({}).value()[0]);
}

TEST_F(States, EntryPointsShareAWeightAndAState) {
  EXPECT_LE(std::filesystem::file_size(weightsOf("notebook")), 512U);
  Session session = notebook();
  EXPECT_EQ(total(session), (Floats{1, 2, 3, 4}));
  write(session, 1, 0);
  write(session, 5, 2);
  write(session, 8, 2);
  EXPECT_EQ(total(session), (Floats{10, 20, 30, 40}));
  EXPECT_EQ(total(notebook()), (Floats{1, 2, 3, 4}));
  EXPECT_OK(session.resetState());
  EXPECT_EQ(total(session), (Floats{1, 2, 3, 4}));
  EXPECT_REFUSED(session.entry("erase"), "erase");
  EXPECT_REFUSED(Generator::create(session), "--kv-cache");
}

TEST_F(States, SessionsOnOneDeviceShareTheirWeights) {
  Device device = open();
  int64_t start = tbeHostDeviceLiveObjects();
  auto create = [&] {
    return Session::create(tbe_model_notebook, device, {weightsOf("notebook")})
        .value();
  };
  std::optional<Session> first = create();
  int64_t one = tbeHostDeviceLiveObjects() - start;
  Session second = create();
  EXPECT_EQ(tbeHostDeviceLiveObjects() - start, 2 * one - 1);
  first.reset();
  EXPECT_EQ(total(second), (Floats{1, 2, 3, 4}));
}

// The logits of tally.mlir count the tokens so far.
TEST_F(States, AGeneratorStepsAPaddedBatch) {
  Generator generator =
      Generator::create(
          *Session::create(tbe_model_tally, open(), {weightsOf("tally")}))
          .value();
  EXPECT_OK(generator.prefill({0, 2, 1, 1}, {1, 1, 0, 1}));
  EXPECT_THAT(generator.logits(), ElementsAre(1, 0, 1, 0, 1, 0));
  EXPECT_OK(generator.step({2, 0}));
  EXPECT_OK(generator.step({1, 1}));
  EXPECT_THAT(generator.logits(), ElementsAre(1, 1, 2, 1, 2, 0));
  EXPECT_THAT(generator.bestTokens(), ElementsAre(2, 1));
  EXPECT_REFUSED(generator.step({0, 0}), "the cache is full at 4");
  EXPECT_OK(generator.prefill({1, 2}));
  EXPECT_OK(generator.step({1, 0}));
  EXPECT_THAT(generator.logits(), ElementsAre(0, 2, 0, 1, 0, 1));
}

TEST_F(States, AGeneratorInC) {
  TbeDevice device = 0;
  TbeSession session = 0;
  TbeGenerator generator = 0;
  std::string weights = weightsOf("tally");
  TbeSessionOptions options{weights.c_str()};
  ASSERT_EQ(tbeDeviceOpenLinked(nullptr, &device), TbeOk);
  ASSERT_EQ(tbeSessionCreate(&tbe_model_tally, device, &options, &session),
            TbeOk);
  ASSERT_EQ(tbeGeneratorCreate(session, &generator), TbeOk);
  EXPECT_EQ(tbeSessionDestroy(session), TbeOk);

  const int64_t tokens[] = {0, 2, 1, 1}, mask[] = {1, 1, 0, 1};
  TbeGeneratorInfo info{};
  EXPECT_EQ(tbeGeneratorPrefill(generator, tokens, mask, 4), TbeOk);
  EXPECT_EQ(tbeGeneratorStep(generator, tokens, 2), TbeOk);
  ASSERT_EQ(tbeGeneratorDescribe(generator, &info), TbeOk);
  EXPECT_EQ(info.length, 3);
  EXPECT_THAT(Floats(info.logits, info.logits + 6),
              ElementsAre(2, 0, 1, 0, 1, 1));
  EXPECT_EQ(tbeGeneratorReset(generator), TbeOk);
  EXPECT_EQ(tbeGeneratorStep(generator, tokens, 2), TbeErrorInvalid);
  EXPECT_EQ(tbeGeneratorDestroy(generator), TbeOk);
  EXPECT_EQ(tbeGeneratorReset(generator), TbeErrorStaleHandle);
  EXPECT_EQ(tbeDeviceDestroy(device), TbeOk);
}
