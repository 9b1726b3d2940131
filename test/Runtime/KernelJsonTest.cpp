// What the runtime makes of the `.json` beside a kernel binary.

#include "../Unit/TestData.h"
#include "Fixture.h"
#include "NullDevice.h"
#include "Runtime/KernelFacts.h"

using namespace tbe;
using runtime::KernelFacts;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {
/// What one run of gate.mlir, whose group has two inputs, constant axes and an
/// output, does.
struct Launch {
  std::string symbol, fallback;
  uint32_t blockDim = 0;
  int scheduleMode = 0;
  std::vector<char *> arguments;
  std::vector<std::pair<void *, size_t>> zeroed, copiedTo;
  Floats pattern;
};

using RealKernelJson = WithTestData;
} // namespace

static Launch launchWith(std::string_view facts) {
  static Launch seen;
  seen = {};
  acl::Library acl = nullDevice();
  acl.aclrtBinaryGetFunction = [](auto, const char *symbol, auto) {
    seen.symbol = symbol;
    return 0;
  };
  acl.aclrtKernelArgsAppend = [](auto, void *address, auto, auto) {
    seen.arguments.push_back(*static_cast<char **>(address));
    return 0;
  };
  acl.aclrtLaunchKernelWithConfig = [](auto, uint32_t blockDim, auto,
                                       acl::LaunchConfig *config, auto, auto) {
    seen.blockDim = blockDim;
    seen.scheduleMode = config ? config->attributes->value[0] : 0;
    return 0;
  };
  acl.aclrtMemsetAsync = [](void *target, auto, auto, size_t bytes, auto) {
    seen.zeroed.emplace_back(target, bytes);
    return 0;
  };
  acl.aclrtMemcpyAsync = [](void *target, auto, auto, size_t bytes, auto,
                            auto) {
    seen.copiedTo.emplace_back(target, bytes);
    return 0;
  };
  // A pattern goes up after the axes, and before the weights.
  acl.aclrtMemcpy = [](auto, auto, const void *source, size_t bytes, auto) {
    if (seen.pattern.size() < 2) {
      seen.pattern.resize(bytes / sizeof(float));
      std::copy_n(static_cast<const std::byte *>(source),
                  seen.pattern.size() * sizeof(float),
                  reinterpret_cast<std::byte *>(seen.pattern.data()));
    }
    return 0;
  };
  KernelFolder kernels;
  kernels.fill(tbe_model_gate, facts);
  Session session = Session::create(tbe_model_gate, *Device::open(acl),
                                    {weightsOf("gate"), kernels.path})
                        .value();
  EXPECT_OK(session.run({floats({2, 4}, kRows)}));
  for (const std::string &reason : session.fallbacks())
    seen.fallback += reason;
  return seen;
}

static std::string plainWith(const std::string &fields) {
  return std::string(kPlainKernel).insert(1, fields + ",");
}

TEST(KernelJson, GivesBlocksWorkspacesAndPresets) {
  Launch launch = launchWith(plainWith(R"(
    "blockDim": 7, "schedule_mode": 1, "workspace": {"num": 2, "size": [100, 24]},
    "parameters": [null, null, null, {"dtype": "float32", "init_value": -2.5}, 0, 1])"));
  EXPECT_EQ(launch.blockDim, 7U);
  EXPECT_EQ(launch.scheduleMode, 1);
  ASSERT_EQ(launch.arguments.size(), 6U);
  // 100 bytes reserve 160, and the next starts at a multiple of 64.
  EXPECT_EQ(launch.arguments[5] - launch.arguments[4], 192);
  EXPECT_THAT(launch.zeroed,
              ElementsAre(testing::Pair(launch.arguments[5], 24)));
  EXPECT_THAT(launch.copiedTo,
              ElementsAre(testing::Pair(launch.arguments[3], 8)));
  EXPECT_THAT(launch.pattern, ElementsAre(-2.5, -2.5));
}

TEST(KernelJson, WhatCannotBeLaunchedFallsBack) {
  std::pair<std::string, std::string> cases[] = {
      {"", "parse error"},
      {"[1]", "is not used"},
      {R"({"magic": "RT_DEV_BINARY_MAGIC_ELF"})", "kernelName"},
      {plainWith(R"("blockDim": -1)"), "needs tiling"},
      {plainWith(R"("blockDim": 4294967297)"), "not a whole number from"},
      {plainWith(R"("opParaSize": 8)"), "needs tiling"},
      {plainWith(R"("workspace": {"num": 1, "size": [-1]})"), "needs tiling"},
      {plainWith(R"("workspace": {"num": 2, "size": [8]})"), "not its \"num\""},
      {plainWith(R"("parameters": [0, 0, 0, 0, 0])"), "lists 5 parameters"},
      {plainWith(R"("parameters": [1, 0, 0])"), "presets argument 0"},
      {plainWith(R"("modeInArgsFirstField": 1)"), "only GE gives"},
      {plainWith(R"("dynamicParamMode": "folded_with_desc")"), "folded"}};
  for (const auto &[facts, reason] : cases) {
    Launch launch = launchWith(facts);
    EXPECT_THAT(launch.fallback, HasSubstr(reason)) << facts;
    EXPECT_EQ(launch.blockDim, 0U) << facts;
  }
}

TEST_F(OnHostDevice, ABinaryThatTheDeviceRefusesRunsMemberByMember) {
  kernels.fill(tbe_model_gate, kPlainKernel);
  Session session =
      Session::create(tbe_model_gate, open(), {weightsOf("gate"), kernels.path})
          .value();
  EXPECT_THAT(session.fallbacks(), ElementsAre(HasSubstr("is not a kernel")));
  EXPECT_EQ(valuesOf(session.run({floats({2, 4}, kRows)}).value()[0]), kSums);
}

static Launch launchSample(const std::string &folder, const std::string &name) {
  std::ostringstream text;
  text << std::ifstream(folder + "samples/kernel_json/" + name).rdbuf();
  return launchWith(text.str());
}

TEST_F(RealKernelJson, AStaticKernelIsLaunched) {
  Launch launch = launchSample(folder, "static_mul.json");
  EXPECT_EQ(launch.fallback, "");
  EXPECT_THAT(launch.symbol, testing::MatchesRegex("te_mul_6d6a.*_1__kernel0"));
  EXPECT_EQ(launch.blockDim, 40U);
  EXPECT_EQ(launch.arguments.size(), 4U);
  EXPECT_THAT(launch.zeroed, ElementsAre());
}

TEST_F(RealKernelJson, KernelsThatNeedTilingFallBack) {
  for (const char *name : {"dynamic_pad_v3_grad.json", "mix_matmul.json",
                           "optional_inputs_add_custom.json"})
    EXPECT_THAT(launchSample(folder, name).fallback, HasSubstr("needs tiling"))
        << name;
}

static runtime::Element bytesOf(auto value) {
  const auto *first = reinterpret_cast<const std::byte *>(&value);
  return {first, first + sizeof value};
}

TEST_F(RealKernelJson, PresetsKeepEveryBit) {
  KernelFacts facts =
      KernelFacts::read(folder + "samples/kernel_json/atomic_init_values.json")
          .value();
  EXPECT_EQ(facts.blockDim, 1U);
  EXPECT_THAT(facts.workspaces, ElementsAre(423300, 423300));
  EXPECT_THAT(facts.presets,
              ElementsAre(runtime::Element(), bytesOf(UINT64_MAX),
                          bytesOf(3.40282e+38F), bytesOf(-INT64_MAX),
                          bytesOf(UINT32_MAX)));
  EXPECT_OK(facts.checkLaunch(1, 2));
}
