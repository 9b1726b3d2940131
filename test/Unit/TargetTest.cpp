#include "tbe/Target/Target.h"

#include "TestData.h"

#include "gmock/gmock.h"

#include <filesystem>
#include <fstream>

using namespace tbe;
using testing::ElementsAre;
using testing::HasSubstr;
using enum DataType;
using enum Format;

static constexpr char kMish[] = R"([Mish]
input0.name=x
input0.paramType=required
input0.dtype=float16,float
input0.format=NC1HWC0,ND
output0.name=y
output0.paramType=required
output0.dtype=float16,float
output0.format=NC1HWC0,ND)";

static bool runs(const Target &target, std::string_view type, DataType dtype,
                 Format format = ND) {
  return target.op(type).hasAiCoreKernel({{dtype, format}}, {dtype, format});
}

namespace {
class StoreFiles : public testing::Test {
protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  std::string write(const std::string &name, const std::string &text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
    return root / name;
  }

  std::string errorOf(const std::string &name, const std::string &text) {
    return std::string(readOpStore(write(name, text)).status().message());
  }

  static std::string mishWith(const std::string &from, const std::string &to) {
    std::string text = kMish;
    return text.replace(text.find(from), from.size(), to);
  }

  std::filesystem::path root =
      testing::TempDir() + "tbe-target-" + std::to_string(getpid());
};

class RealStores : public WithTestData {
protected:
  OpStore read(const std::string &name) {
    absl::StatusOr<OpStore> store =
        readOpStore(folder + "cann/ops_info/aic-" + name + "-ops-info.json");
    EXPECT_TRUE(store.ok()) << store.status();
    return store.value_or(OpStore());
  }
};
} // namespace

TEST(BuiltinTarget, KnowsWhatEachChipRuns) {
  Target oldest = *Target::load({"Ascend310"}),
         training = *Target::load({"ascend910_9382"});
  EXPECT_FALSE(runs(oldest, "Exp", Float32));
  EXPECT_FALSE(runs(oldest, "MaxPoolV3", Float32, NC1HWC0));
  EXPECT_TRUE(runs(training, "MaxPoolV3", Float32, NC1HWC0));
  EXPECT_FALSE(runs(training, "MaxPoolV3", Float32));
  EXPECT_FALSE(runs(training, "NoSuchOperator", Float32));
}

TEST(BuiltinTarget, LacksWhatAKernelsOwnCheckDeclines) {
  for (const char *name : {"Ascend310B4", "Ascend310P3"}) {
    Target target = *Target::load({name});
    EXPECT_EQ(target.op("TransData")
                  .hasAiCoreKernel({{Float16, Format::NCHW}},
                                   {Float16, Format::NHWC}),
              target.chip().family != ChipFamily::Ascend310B);
    EXPECT_FALSE(runs(target, "FloorMod", Float32));
    EXPECT_TRUE(runs(target, "FloorMod", Float16));
  }
}

TEST_F(StoreFiles, ACustomOperatorAddsToTheBuiltinOnes) {
  Target target = *Target::load({"Ascend310P3", {write("mish.ini", kMish)}});
  EXPECT_TRUE(runs(target, "Mish", Float16, NC1HWC0));
  EXPECT_FALSE(runs(target, "Mish", Float16));
  EXPECT_TRUE(runs(target, "Relu", Float16));
}

TEST_F(StoreFiles, ReadTheSameHoweverTheyAreSaved) {
  std::string ini = "\xEF\xBB\xBF# Mine\r\n\r\n [ Mish ] \r\nINPUT0.Name = "
                    "x\r\ninput0.paramtype=Required # a\r\n"
                    "input0.dtype= FLOAT16 , float32\r\ninput0.format=nc1hwc0, "
                    "nd\r\noutput0.name=y\r\n"
                    "output0.paramType=required\r\noutput0.dtype=float16,"
                    "float\r\noutput0.format=NC1HWC0,ND\r\n";
  std::string port =
      R"({"name": "x", "paramType": "required", "dtype": "float16,float", "format": "NC1HWC0,ND"})";
  std::string json = R"({"Mish": {"input0": )" + port + R"(, "output0": )" +
                     port + R"(, "heavyOp": {"flag": false}}})";
  std::vector<KernelInfo> clean =
      readOpStore(write("a.ini", kMish))->at("Mish").aiCoreKernels;
  ASSERT_EQ(clean.size(), 2U);
  EXPECT_EQ(readOpStore(write("b.INI", ini))->at("Mish").aiCoreKernels, clean);
  EXPECT_EQ(readOpStore(write("c.json", "\xEF\xBB\xBF" + json))
                ->at("Mish")
                .aiCoreKernels,
            clean);
}

TEST_F(StoreFiles, NullDeletesARow) {
  std::string text = std::string(kMish) +
                     "\ninput0.unknownshape_format=NULL,FRACTAL_NZ\n"
                     "output0.unknownshape_format=NULL,FRACTAL_NZ\n";
  EXPECT_EQ(readOpStore(write("a.ini", text))->at("Mish").aiCoreKernels.size(),
            2U);
  Target target = *Target::load(
      {"Ascend310P3",
       {write("b.ini", text + "dynamicCompileStatic.flag=True")}});
  EXPECT_EQ(target.op("Mish").aiCoreKernels.size(), 3U);
  EXPECT_TRUE(runs(target, "Mish", Float32, FRACTAL_NZ));
}

TEST_F(StoreFiles, ErrorsNameTheFileTheOperatorAndTheKey) {
  EXPECT_THAT(errorOf("a.ini", mishWith("NC1HWC0,ND", "NC1HWC0")),
              HasSubstr("a.ini: operator 'Mish': input0.format has 1 entries, "
                        "but input0.dtype has 2"));
  EXPECT_THAT(errorOf("a.ini", mishWith("float16", "half16")),
              HasSubstr("input0.dtype lists 'half16'"));
  EXPECT_THAT(errorOf("a.ini", mishWith("NC1HWC0", "5D")),
              HasSubstr("input0.format lists '5D'"));
  EXPECT_THAT(errorOf("a.ini", mishWith("input0.name=x", "")),
              HasSubstr("input0.name is missing"));
  EXPECT_THAT(errorOf("a.ini", mishWith("input0.name=x",
                                        "input0.name=x\ninput2.name=z")),
              HasSubstr("input1.name is missing"));
  EXPECT_THAT(errorOf("a.ini", mishWith("required", "maybe")),
              HasSubstr("input0.paramType is 'maybe'"));
  EXPECT_THAT(errorOf("a.ini", mishWith("input0.dtype=float16,float", "")),
              HasSubstr("input0.dtype is missing"));
  EXPECT_THAT(errorOf("a.ini", mishWith("]", "]\nheavyOp.flag=yes")),
              HasSubstr("heavyOp.flag is 'yes'"));
  EXPECT_THAT(errorOf("a.ini", mishWith("input0.name=x", "nonsense")),
              HasSubstr("a.ini:2: expected"));
  EXPECT_THAT(
      errorOf("a.json", R"({"Mish": {"input0": {"dtype": []}}})"),
      HasSubstr("a.json: operator 'Mish': input0.dtype is not a string"));
  EXPECT_THAT(errorOf("a.json", R"({"Mish": )"),
              HasSubstr("a.json: this is not JSON"));
  EXPECT_THAT(errorOf("a.json", "{}"), HasSubstr("describes no operator"));
  EXPECT_THAT(std::string(readOpStore(root / "absent").status().message()),
              HasSubstr("cannot read"));
}

TEST_F(StoreFiles, OnlyAnUnknownOperatorMayLackOutputs) {
  std::string input =
      "input0.name=x\ninput0.paramType=required\ninput0.dtype=float16";
  EXPECT_THAT(errorOf("a.ini", "[Relu]\n" + input),
              HasSubstr("a.ini: operator 'Relu': output0.name is missing"));
  EXPECT_EQ(errorOf("a.ini", "[ZeroInPlace]\n" + input), "");
}

TEST_F(StoreFiles, AFolderGivesOnlyTheChipsOwnStore) {
  write("aic-ascend310-ops-info.ini", kMish);
  write("aic-ascend310p-ops-info.ini", mishWith("NC1HWC0", "FRACTAL_NZ"));
  EXPECT_TRUE(
      runs(*Target::load({"Ascend310", {root}}), "Mish", Float16, NC1HWC0));
  EXPECT_FALSE(
      runs(*Target::load({"Ascend310P3", {root}}), "Mish", Float16, NC1HWC0));
  EXPECT_THAT(
      std::string(Target::load({"Ascend910B2", {root}}).status().message()),
      HasSubstr("describes no operator for Ascend910B2"));
}

static std::string platformFile(const std::string &l1) {
  return "[version]\nSoC_version=Ascend310P3\nShort_SoC_version=Ascend310P\n["
         "SoCInfo]\nai_core_cnt=4\n"
         "[AICoreSpec]\nl1_size=" +
         l1 + "\nub_size=512\n[VectorCoreSpec]\nub_size=9\n";
}

TEST_F(StoreFiles, APlatformFileGivesTheFigures) {
  std::string path = write("chip.ini", platformFile("2048"));
  Chip chip = *TargetSpec{.platformConfig = path}.findChip();
  EXPECT_EQ(
      std::tie(chip.name, chip.aiCores, chip.l1Bytes, chip.unifiedBufferBytes),
      std::tuple("Ascend310P3", 4, 2048, 512));
  EXPECT_THAT(
      std::string(
          TargetSpec{"Ascend910B2", {}, path}.findChip().status().message()),
      HasSubstr("describes Ascend310P3, not Ascend910B2"));
  EXPECT_THAT(
      std::string(
          Chip::read(write("bad.ini", platformFile("1M"))).status().message()),
      HasSubstr("bad.ini: [AICoreSpec] l1_size is '1M'"));
}

TEST_F(StoreFiles, APlatformFileIsNoStore) {
  EXPECT_THAT(errorOf("chip.ini", platformFile("2048")),
              HasSubstr("chip.ini: operator 'AICoreSpec': l1_size is no key"));
}

TEST_F(StoreFiles, AnInstallIsFoundThroughTheEnvironment) {
  std::string config = "/op_impl/ai_core/tbe/config/ascend310p";
  write("opp/built-in" + config + "/a.ini", kMish);
  write("vendor" + config + "/a.ini", kMish);
  std::string platform =
      write("x86_64-linux/data/platform_config/Ascend310P3.ini",
            platformFile("2048"));
  unsetenv("ASCEND_OPP_PATH");
  setenv("ASCEND_HOME_PATH", root.c_str(), 1);
  setenv("ASCEND_CUSTOM_OPP_PATH", (root / "vendor:").c_str(), 1);
  TargetSpec found{"ascend310p3"}, other{"Ascend910B2"},
      named{"Ascend310P3", {"mine.ini"}};
  for (TargetSpec *spec : {&found, &other, &named})
    spec->useCannInstall();
  unsetenv("ASCEND_HOME_PATH");
  unsetenv("ASCEND_CUSTOM_OPP_PATH");
  EXPECT_THAT(found.opInfo,
              ElementsAre((root / "opp/built-in").string() + config,
                          (root / "vendor").string() + config));
  EXPECT_EQ(found.platformConfig, platform);
  EXPECT_THAT(other.opInfo, ElementsAre());
  EXPECT_THAT(named.opInfo, ElementsAre("mine.ini"));
}

TEST_F(RealStores, HaveTheKnownCensus) {
  auto census = [&](const std::string &name) {
    OpStore store = read(name);
    auto count = [&](auto predicate) {
      return std::ranges::count_if(
          store, [&](const auto &entry) { return predicate(entry.second); });
    };
    auto withPattern = [&](Selector pattern) {
      return count([&](const OpInfo &op) { return op.pattern == pattern; });
    };
    return std::vector<int64_t>{
        std::ssize(store),
        withPattern(Selector::Agnostic),
        withPattern(Selector::Broadcast),
        withPattern(Selector::Reduce),
        count(
            [](const OpInfo &op) { return op.hasOwnRule && !op.listsFormats; }),
        count(
            [](const OpInfo &op) { return op.hasOwnRule && op.listsFormats; }),
        count([](const OpInfo &op) {
          return op.hasPrototype() && op.pattern == Selector::Table &&
                 !op.hasOwnRule && !op.listsFormats;
        }),
        count([](const OpInfo &op) { return op.heavy; }),
        count([](const OpInfo &op) { return op.inputs.empty(); }),
        count([](const OpInfo &op) { return op.outputs.empty(); }),
        std::ssize(store["TransData"].aiCoreKernels)};
  };
  EXPECT_THAT(census("ascend310p"),
              ElementsAre(846, 70, 48, 7, 105, 59, 51, 37, 8, 5, 260));
  EXPECT_THAT(census("ascend910"),
              ElementsAre(831, 71, 49, 7, 107, 12, 49, 35, 10, 5, 284));
  EXPECT_THAT(census("ascend910b"),
              ElementsAre(1094, 75, 48, 7, 113, 270, 53, 36, 6, 16, 289));
}

TEST_F(RealStores, AgreeWithEveryBuiltinRow) {
  OpStore aiCpu = readOpStore(folder + "cann/aicpu").value();
  for (const char *name : {"Ascend310", "Ascend310B4", "Ascend310P3",
                           "Ascend910A", "Ascend910B2"}) {
    Chip chip = Chip::find(name).value();
    OpStore real = read(chip.storeName);
    for (const auto &[type, own] : builtinOpStore(chip.family)) {
      SCOPED_TRACE(chip.name + " " + type);
      const OpInfo &theirs = real[type];
      // The one lists no types. The others read only a shape, so ours are
      // those of their results.
      if (type == "TopKV2" || type.starts_with("Random"))
        EXPECT_TRUE(aiCpu.contains(type));
      else
        EXPECT_THAT(own.aiCpuTypes,
                    testing::IsSubsetOf(aiCpu[type].aiCpuTypes));
      if (!theirs.hasPrototype()) {
        EXPECT_TRUE(own.aiCoreKernels.empty());
        continue;
      }
      EXPECT_EQ(own.heavy, theirs.heavy);
      EXPECT_EQ(own.precision == PrecisionList::Black,
                theirs.precision == PrecisionList::Black);
      if (theirs.selector() == Selector::Rule && theirs.aiCoreKernels.empty())
        continue;
      EXPECT_TRUE(theirs.selector() == Selector::Rule ||
                  own.selector() == theirs.selector());
      for (const KernelInfo &kernel : own.aiCoreKernels)
        EXPECT_TRUE(theirs.hasAiCoreKernel(kernel.inputs, kernel.outputs[0]))
            << kernel.inputs[0].dtype << " " << kernel.inputs[0].format
            << " to " << kernel.outputs[0].dtype << " "
            << kernel.outputs[0].format;
    }
  }
}

TEST_F(RealStores, PlatformFilesAgreeWithTheBuiltinChips) {
  for (const auto &file :
       std::filesystem::directory_iterator(folder + "cann/platform_config")) {
    Chip real = Chip::read(file.path()).value(),
         own = Chip::find(file.path().stem().string()).value();
    auto figures = [](const Chip &chip) {
      return std::tie(chip.name, chip.family, chip.storeName, chip.aiCores,
                      chip.l1Bytes, chip.unifiedBufferBytes);
    };
    EXPECT_EQ(figures(real), figures(own));
  }
}

TEST_F(RealStores, AWholeStoreReplacesTheBuiltinOneAndAnIniAmendsIt) {
  std::string stores = folder + "cann/ops_info/";
  Target whole =
      Target::load({"Ascend310P3", {stores + "aic-ascend310p-ops-info.json"}})
          .value();
  EXPECT_TRUE(runs(whole, "Mish", Float16));
  EXPECT_TRUE(runs(whole, "Conv2D", Float16));
  EXPECT_TRUE(runs(whole, "Relu", Int64));
  Target amended =
      Target::load(
          {"Ascend310P3", {stores + "relu.ini", stores + "max_pool.ini"}})
          .value();
  EXPECT_FALSE(runs(amended, "Relu", Int64));
  EXPECT_TRUE(runs(amended, "MaxPool", Float16, NC1HWC0));
}
