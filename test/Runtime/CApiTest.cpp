#include "Fixture.h"
#include "tbe/CAPI/Runtime.h"

#include <thread>

using namespace tbe;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {
class CApi : public OnHostDevice {
protected:
  void SetUp() override {
    ASSERT_EQ(tbeDeviceOpenLinked(nullptr, &device), TbeOk);
    ASSERT_EQ(tbeTensorCreate(&desc, kRows.data(), 32, &rows), TbeOk);
  }

  void TearDown() override {
    for (TbeTensor tensor : {rows, first, second})
      if (tensor)
        EXPECT_EQ(tbeTensorDestroy(tensor), TbeOk);
    if (session)
      EXPECT_EQ(tbeSessionDestroy(session), TbeOk);
    EXPECT_EQ(tbeDeviceDestroy(device), TbeOk);
    OnHostDevice::TearDown();
  }

  TbeStatus create(const TbeModel &model, const std::string &name) {
    std::string weights = weightsOf(name);
    TbeSessionOptions options{weights.c_str(), kernels.path.c_str()};
    return tbeSessionCreate(&model, device, &options, &session);
  }

  TbeTensorDesc desc = tbeDescribe(TbeDataTypeFloat32, 2, Shape{2, 4}.data());
  TbeDevice device = 0;
  TbeSession session = 0;
  TbeTensor rows = 0, first = 0, second = 0;
};
} // namespace

static Floats read(TbeTensor tensor) {
  void *data = nullptr;
  size_t bytes = 0;
  EXPECT_EQ(tbeTensorData(tensor, &data, &bytes), TbeOk);
  Floats values(bytes / sizeof(float));
  EXPECT_EQ(tbeTensorRead(tensor, values.data(), bytes), TbeOk);
  return values;
}

TEST_F(CApi, AStaleHandleIsAnError) {
  TbeTensor old = 0;
  ASSERT_EQ(tbeTensorClone(rows, &old), TbeOk);
  ASSERT_EQ(tbeTensorDestroy(old), TbeOk);
  ASSERT_EQ(tbeTensorClone(rows, &first), TbeOk);
  for (TbeTensor stale : {old, TbeTensor{0}, device}) {
    EXPECT_EQ(tbeTensorClone(stale, &second), TbeErrorStaleHandle);
    EXPECT_EQ(tbeTensorDestroy(stale), TbeErrorStaleHandle);
  }
  EXPECT_THAT(tbeLastError(), HasSubstr("is not the handle of a live tensor"));
  EXPECT_EQ(tbeSessionSynchronize(rows), TbeErrorStaleHandle);
  EXPECT_EQ(second, 0U);
}

TEST_F(CApi, RefusesBadArguments) {
  EXPECT_EQ(tbeTensorCreate(nullptr, nullptr, 0, &first), TbeErrorInvalid);
  EXPECT_EQ(tbeTensorCreate(&desc, nullptr, 32, &first), TbeErrorInvalid);
  EXPECT_EQ(tbeTensorRead(rows, &desc, 31), TbeErrorInvalid);
  for (int32_t TbeTensorDesc::*field :
       {&TbeTensorDesc::dataType, &TbeTensorDesc::originFormat,
        &TbeTensorDesc::storageFormat, &TbeTensorDesc::placement}) {
    TbeTensorDesc wrong = desc;
    wrong.*field = 256;
    EXPECT_EQ(tbeTensorCreate(&wrong, nullptr, 0, &first), TbeErrorInvalid);
    EXPECT_THAT(tbeLastError(), HasSubstr("has the number 256"));
  }
  desc = tbeDescribe(TbeDataTypeInt8, 26, Shape(26, 1).data());
  EXPECT_EQ(tbeTensorCreate(&desc, nullptr, 0, &first), TbeErrorInvalid);
  TbeDevice other = 0;
  EXPECT_EQ(tbeDeviceOpen("no/such.so", nullptr, &other), TbeErrorInvalid);
  EXPECT_THAT(tbeLastError(), HasSubstr("cannot load AscendCL: no/such.so"));
}

TEST_F(CApi, PassesOnAscendClsError) {
  tbeHostDeviceFailCall(2, 207001);
  EXPECT_EQ(tbeTensorUpload(rows, device, &first), 207001);
  EXPECT_THAT(tbeLastError(), HasSubstr("aclrtMalloc failed with ACL error "
                                        "207001: the host device was told"));
}

TEST_F(CApi, DescribesAndTruncates) {
  ASSERT_EQ(tbeTensorUpload(rows, device, &first), TbeOk);
  ASSERT_EQ(tbeTensorTruncate(first, 1, 3, &second), TbeOk);
  ASSERT_EQ(tbeTensorDescribe(second, &desc), TbeOk);
  EXPECT_EQ(desc.placement, TbePlacementDevice);
  EXPECT_THAT(absl::MakeSpan(desc.storageShape, desc.storageRank),
              ElementsAre(2, 3));
  int64_t strides[2];
  ASSERT_EQ(tbeTensorByteStrides(second, strides), TbeOk);
  EXPECT_THAT(strides, ElementsAre(12, 4));
  EXPECT_THAT(read(second), ElementsAre(1, -1, 2, 3, 1, -2));
}

TEST_F(CApi, ReleasesWrappedMemoryOnce) {
  int releases = 0;
  auto release = [](void *count) { ++*static_cast<int *>(count); };
  Floats values = kRows;
  EXPECT_EQ(tbeTensorWrap(&desc, values.data(), 4, release, &releases, &first),
            TbeErrorInvalid);
  EXPECT_EQ(releases, 1);
  ASSERT_EQ(tbeTensorWrap(&desc, values.data(), 32, release, &releases, &first),
            TbeOk);
  void *address = values.data();
  ASSERT_EQ(tbeTensorWrapAddresses(&desc, &address, 1, &second), TbeOk);
  EXPECT_EQ(releases, 1);
  EXPECT_EQ(tbeTensorDestroy(std::exchange(first, 0)), TbeOk);
  EXPECT_EQ(releases, 2);
  EXPECT_EQ(read(second), kRows);
}

TEST_F(CApi, HoldsStringsAndMindIesNumbers) {
  int32_t dataType = 0, number = 0;
  ASSERT_EQ(tbeDataTypeFromMindIe(13, &dataType), TbeOk);
  EXPECT_EQ(tbeDataTypeFromMindIe(15, &dataType), TbeErrorInvalid);
  ASSERT_EQ(tbeDataTypeToMindIe(TbeDataTypeFloat32, &number), TbeOk);
  EXPECT_EQ(number, 11);
  desc = tbeDescribe(dataType, 1, Shape{2}.data());
  const char *given[] = {"one", "three"}, *values[2];
  size_t lengths[2];
  ASSERT_EQ(tbeTensorCreateStrings(&desc, given, nullptr, 2, &first), TbeOk);
  ASSERT_EQ(tbeTensorStrings(first, values, lengths, 2), TbeOk);
  EXPECT_THAT(lengths, ElementsAre(3, 5));
  EXPECT_STREQ(values[1], "three");
}

TEST_F(CApi, RunsWithOpenShapesOnTheDevice) {
  ASSERT_EQ(create(tbe_model_ragged, "ragged"), TbeOk);
  TbePort port;
  EXPECT_EQ(tbeSessionOutput(session, 1, &port), TbeErrorInvalid);
  ASSERT_EQ(tbeSessionInput(session, 0, &port), TbeOk);
  EXPECT_STREQ(port.desc.name, "x");
  EXPECT_THAT((Shape{port.desc.shape[0], port.least[0], port.most[0]}),
              ElementsAre(-1, 0, 64));
  port.desc.shape[0] = 2;
  port.desc.placement = TbePlacementDevice;
  port.desc.device = device;
  ASSERT_EQ(tbeTensorCreate(&port.desc, kRows.data(), 32, &first), TbeOk);
  ASSERT_EQ(tbeSessionAllocateOutputs(session, &first, 1, TbePlacementDevice,
                                      &second, 1),
            TbeOk);
  ASSERT_EQ(tbeSessionEnqueue(session, &first, 1, &second, 1), TbeOk);
  ASSERT_EQ(tbeSessionSynchronize(session), TbeOk);
  EXPECT_EQ(read(second), kScaled);
  ASSERT_EQ(tbeSessionRunInto(session, &first, 1, &rows, 1), TbeOk);
  EXPECT_EQ(read(rows), kScaled);
}

TEST_F(CApi, ListsFallbacks) {
  kernels.fill(tbe_model_gate, "{}");
  ASSERT_EQ(create(tbe_model_gate, "gate"), TbeOk);
  TbeSessionInfo info;
  ASSERT_EQ(tbeSessionDescribe(session, &info), TbeOk);
  EXPECT_THAT(info, testing::FieldsAre(1, 2, 1, testing::NotNull()));
  const char *reason = nullptr;
  ASSERT_EQ(tbeSessionFallback(session, 0, &reason), TbeOk);
  EXPECT_THAT(reason, HasSubstr("is not used"));
  EXPECT_EQ(tbeSessionRun(session, &rows, 1, &first, 1), TbeErrorInvalid);
}

TEST_F(CApi, ThreadsMayDestroyWhatOthersUse) {
  ASSERT_EQ(create(tbe_model_ragged, "ragged"), TbeOk);
  std::atomic<int> runs = 0, destroyed = 0;
  std::vector<std::jthread> threads(8);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      TbeTensor output = 0;
      TbeStatus status = TbeOk;
      while (true) {
        status = tbeSessionRun(session, &rows, 1, &output, 1);
        if (status != TbeOk)
          break;
        EXPECT_EQ(read(output), kScaled);
        EXPECT_EQ(tbeTensorDestroy(output), TbeOk);
        if (++runs > 200)
          destroyed += tbeSessionDestroy(session) == TbeOk;
      }
      EXPECT_EQ(status, TbeErrorStaleHandle);
    });
  threads.clear();
  EXPECT_EQ(destroyed, 1);
  session = 0;
}
