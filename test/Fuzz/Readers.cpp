#include "Readers.h"

#include "Target/Profile.h"
#include "tbe/Compiler/Compiler.h"
#include "tbe/Execution/CompiledModel.h"
#include "tbe/Target/TimeModel.h"
#include "tbe/Translate/Ge.h"
#include "tbe/Translate/Mlir.h"
#include "tbe/Translate/OpJson.h"

#include "llvm/Support/xxhash.h"

#include <filesystem>
#include <fstream>

using namespace mlir;
using namespace tbe;
using namespace tbe::fuzz;

static constexpr char kSmallModel[] = R"(
  func.func @f(%x: tensor<?x16x?x8xf32> {tbe.name = "x"}) -> tensor<*xf32> {
    %w = tbe.constant dense<0.5> : tensor<16x16x3x3xf32>
    %0 = tbe.conv %x, %w : (tensor<?x16x?x8xf32>, tensor<16x16x3x3xf32>) -> tensor<*xf32>
    %1 = tbe.elementwise <Relu> %0 : tensor<*xf32>
    %2 = tbe.generic "Mish"(%1) : (tensor<*xf32>) -> tensor<1x16x6x6xf32>
    return %1 : tensor<*xf32>
  })";

static constexpr char kImageModel[] = R"(
  func.func @f(%x: tensor<1x3x8x8xf32> {tbe.name = "x"}) -> tensor<1x3x8x8xf32> {
    %0 = tbe.elementwise <Relu> %x : tensor<1x3x8x8xf32>
    return %0 : tensor<1x3x8x8xf32>
  })";

static std::unique_ptr<llvm::MemoryBuffer> asFile(StringRef contents,
                                                  StringRef name) {
  return llvm::MemoryBuffer::getMemBufferCopy(contents, name);
}

static std::string save(StringRef contents, const std::string &name) {
  std::ofstream(name, std::ios::binary) << contents.str();
  return name;
}

static void runExporters(ModuleOp module) {
  std::ignore = exportGe(module);
  module.walk([](LaunchOp launch) {
    if (!isa<LaunchOp>(launch->getParentOp()))
      std::ignore = exportOpJson(launch);
    if (launch.isGroup())
      return;
    std::ignore = exportSingleOpJson(launch);
    printPythonCall(launch, llvm::nulls());
  });
}

static void planWith(ModuleOp module, const PipelineOptions &options,
                     Checker &checker) {
  FailureOr<Report> report = plan(module, options);
  if (checker.checkOutcome(succeeded(report) ? module : ModuleOp()))
    report->printJson(llvm::nulls());
}

/// The choices follow from the contents, so that a file gives its fault again.
static void use(const OwningOpRef<ModuleOp> &module, StringRef contents,
                Checker &checker) {
  if (!checker.checkOutcome(*module))
    return;
  std::mt19937 random(llvm::xxh3_64bits(contents));
  switch (random() % 8) {
  case 0:
    return checker.checkRoundTrips(*module);
  case 1:
    return runExporters(*module);
  case 2:
    return checker.runPasses(*module, 1, random);
  case 3:
    return planWith(*module, {}, checker);
  default:
    return checker.runPasses(*module, 0, random);
  }
}

static void readMlir(StringRef contents, Checker &checker) {
  use(importMlir(asFile(contents, "input"), checker.context), contents,
      checker);
}

static void readOnnx(StringRef contents, Checker &checker) {
  use(loadModel(save(contents, "input.onnx"), checker.context, {},
                /*mapWeights=*/true),
      contents, checker);
}

static void readGe(StringRef contents, Checker &checker) {
  if (contents.size() % 2 == 0)
    return use(importGe(*asFile(contents, "input"), checker.context), contents,
               checker);
  if (auto module = loadModel(asFile(contents, "input"), checker.context);
      checker.checkOutcome(*module))
    planWith(*module, {}, checker);
}

template <auto Import>
static void readJson(StringRef contents, Checker &checker) {
  OwningOpRef<ModuleOp> module =
      Import(*asFile(contents, "input"), checker.context, std::nullopt);
  use(module, contents, checker);
}

static void planSmallModel(StringRef inputShape, const TargetSpec &target,
                           Checker &checker) {
  FailureOr<InputShapes> shapes =
      InputShapes::parse(inputShape, UnknownLoc::get(&checker.context));
  OwningOpRef<ModuleOp> module;
  if (succeeded(shapes))
    module =
        loadModel(asFile(kSmallModel, "small.mlir"), checker.context, *shapes);
  PipelineOptions options{target};
  options.bufferOptimize = BufferOptimize::L1;
  if (checker.checkOutcome(*module))
    planWith(*module, options, checker);
}

static void readInputShape(StringRef contents, Checker &checker) {
  planSmallModel(contents, {}, checker);
}

static void readStore(StringRef contents, Checker &checker) {
  std::string path =
      save(contents, contents.starts_with("{") ? "store.json" : "store.ini");
  planSmallModel("x:1,16,8,8", {"Ascend310P3", {path}}, checker);
}

static void readPlatform(StringRef contents, Checker &checker) {
  planSmallModel("x:1,16,8,8", {"", {}, save(contents, "platform.ini")},
                 checker);
}

static void readFigures(StringRef contents, Checker &checker) {
  planSmallModel("x:1,16,8,8",
                 {"Ascend310P3", {}, "", "", save(contents, "times.ini")},
                 checker);
}

static void readTimes(StringRef contents, Checker &checker) {
  absl::StatusOr<Profile> profile = readProfile(save(contents, "profile.csv"));
  Chip chip = *Chip::find(contents.size() % 2 ? "Ascend310P3" : "Ascend910B2");
  TimeModel times = TimeModel::builtin(chip);
  for (const ProfiledKernel &kernel : profile.value_or(Profile()).kernels)
    if (double time = times.microseconds(workOf(kernel.outline, chip));
        !std::isfinite(time) || time <= 0)
      checker.faults += "an estimate that is no time\n";
}

/// One of the files that ATC's flags name.
template <std::string PipelineOptions::*File>
static void readAtcFile(StringRef contents, Checker &checker) {
  PipelineOptions options;
  options.*File = save(contents, "input.cfg");
  planWith(*loadModel(asFile(kImageModel, "image.mlir"), checker.context),
           options, checker);
}

static void readTosa(StringRef contents, Checker &checker) {
  if (auto module = loadModel(asFile(contents, "input.mlir"), checker.context);
      checker.checkOutcome(*module))
    planWith(*module, {}, checker);
}

static void readArray(StringRef contents, Checker &checker) {
  absl::StatusOr<Array> array = readNpy(save(contents, "input.npy"));
  if (array.ok() && byteSize(array->shape, array->dtype).value_or(-1) !=
                        std::ssize(array->bytes))
    checker.faults += "an array whose bytes do not fit its shape\n";
}

/// The first line names a file of the compiled folder, and the rest replaces
/// it.
static void readFolder(StringRef contents, Checker &) {
  namespace fs = std::filesystem;
  auto [name, data] = contents.split('\n');
  fs::remove_all("damaged");
  fs::copy("compiled", "damaged", fs::copy_options::recursive);
  for (const fs::path &path : fs::recursive_directory_iterator("damaged"))
    if (path.filename() == name.str() && name != "model.o")
      save(data, path);
  absl::StatusOr<CompiledModel> model = CompiledModel::load("damaged");
  if (!model.ok())
    return;
  if (absl::StatusOr<Session> session = model->open(); session.ok())
    std::ignore = session->run({*Tensor::fromArray(*readNpy("compiled.npy"))});
}

ArrayRef<Reader> fuzz::allReaders() {
  static constexpr Reader kReaders[] = {
      {"mlir", Reader::Text, readMlir},
      {"bytecode", Reader::Bytes, readMlir},
      {"onnx", Reader::Protobuf, readOnnx},
      {"ge-text", Reader::Text, readGe},
      {"ge-binary", Reader::Protobuf, readGe},
      {"op-json", Reader::Text, readJson<importOpJson>},
      {"singleop-json", Reader::Text, readJson<importSingleOpJson>},
      {"store", Reader::Text, readStore},
      {"platform", Reader::Text, readPlatform},
      {"time-figures", Reader::Text, readFigures},
      {"profile", Reader::Text, readTimes},
      {"aipp", Reader::Text, readAtcFile<&PipelineOptions::aippConfig>},
      {"mixlist", Reader::Text, readAtcFile<&PipelineOptions::mixlist>},
      {"fusion-switches", Reader::Text,
       readAtcFile<&PipelineOptions::fusionSwitches>},
      {"tosa", Reader::Text, readTosa},
      {"npy", Reader::Text, readArray},
      {"folder", Reader::Text, readFolder},
      {"input-shape", Reader::Text, readInputShape}};
  return kReaders;
}
