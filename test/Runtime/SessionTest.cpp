#include "Fixture.h"
#include "NullDevice.h"
#include "tbe/Execution/CompiledModel.h"

#include <thread>

using namespace tbe;
using testing::ElementsAre;

namespace {
class Sessions : public OnHostDevice {
protected:
  absl::StatusOr<Session> gate(SessionOptions options = {}) const {
    options.weightsPath = weightsOf("gate");
    return Session::create(tbe_model_gate, open(), options);
  }

  Session ragged() const {
    return Session::create(tbe_model_ragged, open(), {weightsOf("ragged")})
        .value();
  }

  Tensor rows = floats({2, 4}, kRows);
};
} // namespace

TEST_F(Sessions, RunAgainAndAgainOnBothRoutes) {
  for (const std::string &folder : {std::string(), buildKernels()}) {
    Session session = gate({.kernelFolder = folder}).value();
    EXPECT_THAT(session.fallbacks(), ElementsAre());
    for (int run = 0; run < 3; ++run) {
      std::vector<Tensor> outputs = session.run({rows}).value();
      EXPECT_EQ(valuesOf(outputs[0]), kSums);
      EXPECT_EQ(valuesOf(outputs[1]), kTurned);
    }
  }
}

TEST_F(Sessions, RunByName) {
  Session session = gate().value();
  EXPECT_EQ(valuesOf(session.runByName({{"x", rows}}).value().at("sums")),
            kSums);
  EXPECT_REFUSED(session.runByName({}), "the input 'x' is not given");
  EXPECT_REFUSED(session.runByName({{"x", rows}, {"z", rows}}),
                 "'z' does not name");
}

TEST_F(Sessions, RefuseTensorsThatDoNotFit) {
  Session session = ragged();
  EXPECT_REFUSED(session.run({rows, rows}), "takes 1 input(s), but 2");
  EXPECT_REFUSED(session.run({floats({4, 2}, kRows)}), "has shape 4x2");
  EXPECT_REFUSED(
      session.run(
          {*TensorBuilder().dtype(DataType::Int32).shape({2, 4}).zeros()}),
      "has dtype int32");
  EXPECT_REFUSED(session.runInto({rows}, {floats({1, 4}, Floats(4))}),
                 "these inputs lead to 2x4");
  EXPECT_REFUSED(session.enqueue({rows}, {rows}), "which is on the host");
  Tensor resident = rows.upload(session.device()).value();
  EXPECT_REFUSED(session.runInto({resident}, {resident}),
                 "shares device memory");
  Tensor shifted = TensorBuilder(resident)
                       .shape({1, 4})
                       .borrow(static_cast<char *>(resident.data()) + 16, 16)
                       .value();
  EXPECT_REFUSED(session.run({shifted}), "a multiple of 64 bytes");
  EXPECT_REFUSED(session.run({*rows.upload(*Device::open(nullDevice()))}),
                 "on another device");
}

TEST_F(Sessions, QueueOnTheCallersStreamAndLeaveIt) {
  Device device = open();
  acl::Stream *stream = nullptr;
  ASSERT_EQ(acl.aclrtCreateStream(&stream), 0);
  {
    Session session = gate({.stream = stream}).value();
    Tensor input = rows.upload(device).value();
    std::vector<Tensor> outputs =
        session.allocateOutputs({input}, TensorPlacement::Device).value();
    EXPECT_OK(session.enqueue({input}, outputs));
    EXPECT_THAT(valuesOf(outputs[0]), testing::Each(testing::IsNan()));
    ASSERT_EQ(acl.aclrtSynchronizeStream(stream), 0);
    EXPECT_EQ(valuesOf(outputs[0]), kSums);
  }
  EXPECT_EQ(acl.aclrtDestroyStream(stream), 0);
}

TEST_F(Sessions, CheckTheChip) {
  acl.aclrtGetSocName = [] { return "Ascend310P3"; };
  EXPECT_REFUSED(gate(),
                 "compiled for Ascend910B2, but device 0 is an Ascend310P3");
  EXPECT_OK(gate({.checkChip = false}));
  acl.aclrtGetSocName = [] { return "Ascend910B2"; };
  EXPECT_OK(gate());
}

TEST_F(Sessions, NeedAPathOnlyForWeightsThatExist) {
  Device device = *Device::open(nullDevice());
  EXPECT_OK(Session::create(tbe_model_attributes, device, {}));
  EXPECT_REFUSED(Session::create(tbe_model_gate, device, {}),
                 "path is not given");
}

TEST_F(Sessions, RefuseANewerObject) {
  TbeModelHeader header = *tbe_model_gate.header;
  ++header.version;
  EXPECT_REFUSED(
      Session::create(TbeModel{&header}, open(), {weightsOf("gate")}),
      "has format version 5, but this runtime reads versions 1 to 4");
}

TEST_F(Sessions, ShareOneSettingOfTheDevice) {
  Device first = open();
  int64_t live = tbeHostDeviceLiveObjects();
  EXPECT_OK(open().close());
  Device second = open();
  EXPECT_EQ(tbeHostDeviceLiveObjects(), live);
  EXPECT_OK(std::move(first).close());
  EXPECT_OK(rows.upload(second));
  EXPECT_REFUSED(Device::open(acl, {.id = 3}), "ACL error 107001");
}

TEST_F(Sessions, LeaveTheDeviceOfACallersContextAlone) {
  Device owner = open();
  acl::Context *context = nullptr;
  ASSERT_EQ(acl.aclrtGetCurrentContext(&context), 0);
  acl.aclInit = nullptr;
  acl.aclrtSetDevice = acl.aclrtResetDevice = nullptr;
  Session session =
      Session::create(tbe_model_gate, *Device::open(acl, {.context = context}),
                      {weightsOf("gate")})
          .value();
  EXPECT_EQ(valuesOf(session.run({rows}).value()[0]), kSums);
}

TEST_F(Sessions, SkipEmptyTensors) {
  Tensor none = floats({0, 4}, {});
  acl.aclopCompileAndExecute = nullDevice().aclopCompileAndExecute;
  Session session = ragged();
  int64_t launches = nullLaunches();
  EXPECT_THAT(session.run({none}).value()[0].shape(), ElementsAre(0, 4));
  EXPECT_OK(
      session.run({*none.upload(session.device())}, TensorPlacement::Device));
  EXPECT_EQ(nullLaunches(), launches);
  EXPECT_OK(session.run({rows}));
  EXPECT_EQ(nullLaunches(), launches + 2);
}

TEST_F(Sessions, EightThreadsRunAtOnce) {
  CompiledModel fixed = CompiledModel::load(folderOf("gate")).value();
  Session shared =
      CompiledModel::load(folderOf("ragged")).value().open().value();
  std::vector<std::jthread> threads(8);
  for (size_t id = 0; id < threads.size(); ++id)
    threads[id] = std::jthread([&, id] {
      Session own = fixed.open({.useBinaries = id % 2 == 0}).value();
      for (int run = 0; run < 25; ++run) {
        auto value = static_cast<float>(100 * id + run);
        EXPECT_THAT(
            valuesOf(own.run({floats({2, 4}, Floats(8, value))}).value()[0]),
            ElementsAre(10 * value, 10 * value));
        int64_t count = 1 + static_cast<int64_t>(id) + run;
        Floats scaled =
            valuesOf(shared.run({floats({count, 4}, Floats(4 * count, value))})
                         .value()[0]);
        EXPECT_EQ(std::ssize(scaled), 4 * count);
        EXPECT_EQ(scaled.back(), 4 * value);
      }
    });
}

TEST(StaticShapes, ALaunchAllocatesAndDescribesNothing) {
  static int descriptors;
  acl::Library acl = nullDevice();
  acl.aclCreateTensorDesc = [](auto... arguments) {
    ++descriptors;
    return nullDevice().aclCreateTensorDesc(arguments...);
  };
  KernelFolder kernels;
  kernels.fill(tbe_model_small_cnn, kPlainKernel);
  std::vector<int64_t> launches;
  for (const std::string &folder : {kernels.path, std::string()}) {
    int64_t allocations = heapAllocations();
    Session session = Session::create(tbe_model_small_cnn, *Device::open(acl),
                                      {weightsOf("small_cnn"), folder})
                          .value();
    std::vector inputs = {floats({1, 1, 32, 32}, Floats(1024))};
    std::vector<Tensor> outputs = session.run(inputs).value();
    EXPECT_GT(heapAllocations(), allocations);

    launches.push_back(-nullLaunches());
    descriptors = 0;
    allocations = heapAllocations();
    absl::Status status = session.runInto(inputs, outputs);
    EXPECT_EQ(heapAllocations(), allocations);
    EXPECT_EQ(descriptors, 0);
    EXPECT_OK(status);
    launches.back() += nullLaunches();
  }
  EXPECT_GT(launches[0], 0);
  EXPECT_GT(launches[1], launches[0]);
}

static std::ostringstream seen;

// NOLINTNEXTLINE(performance-unnecessary-value-param): ACL passes numbers.
static int record(acl::Attributes *, const char *name, auto value) {
  seen << name << "=" << testing::PrintToString(value) << " ";
  return 0;
}

TEST(Attributes, EachKindGoesToItsSetter) {
  acl::Library acl = nullDevice();
  acl.aclopSetAttrBool = [](auto to, auto name, uint8_t flag) {
    return record(to, name, flag != 0);
  };
  acl.aclopSetAttrInt = record;
  acl.aclopSetAttrFloat = record;
  acl.aclopSetAttrString = [](auto to, auto name, const char *text) {
    return record(to, name, std::string(text));
  };
  acl.aclopSetAttrDataType = [](auto to, auto name, int32_t number) {
    return record(to, name, static_cast<DataType>(number));
  };
  auto list = [](auto to, auto name, int count, auto values) {
    return record(to, name, std::vector<double>(values, values + count));
  };
  acl.aclopSetAttrListInt = list;
  acl.aclopSetAttrListBool = list;
  acl.aclopSetAttrListFloat = list;
  acl.aclopSetAttrListString = [](auto to, auto name, int count, auto values) {
    return record(to, name, std::vector<std::string>(values, values + count));
  };
  acl.aclopSetAttrListListInt = [](auto to, auto name, int count, auto lengths,
                                   auto values) {
    std::vector<std::vector<int64_t>> rows(count);
    for (int i = 0; i < count; ++i)
      rows[i].assign(values[i], values[i] + lengths[i]);
    return record(to, name, rows);
  };
  seen.str("");
  EXPECT_OK(Session::create(tbe_model_attributes, *Device::open(acl),
                            {weightsOf("attributes")}));
  EXPECT_EQ(
      seen.str(),
      R"(a=true b=-3 c=0.5 d="text" e=float16 f={ 1, 2 } g={ 1, 0 } )"
      R"(h={ 1.5, -2 } i={ "one", "", "three" } j={ { 1, 2 }, {}, { 3 } } )");
}
