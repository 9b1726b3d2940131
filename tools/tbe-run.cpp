#include "Comparison.h"
#include "Driver.h"
#include "Files/StagedFile.h"
#include "Outputs.h"
#include "Runtime/ModelFolder.h"
#include "tbe/Execution/CompiledModel.h"
#include "tbe/Layout/Cast.h"

#include "llvm/Support/FileSystem.h"

#include <numeric>
#include <random>

using namespace mlir;
using namespace tbe;
namespace cl = llvm::cl;
namespace fs = llvm::sys::fs;

namespace {
enum class Route : uint8_t { Binary, SingleOperator };

struct Flags : CompileFlags {
  cl::cat category{flagCategory()};
  cl::opt<std::string> model{cl::Positional, cl::Required,
                             cl::desc("<model or compiled folder>"), category};
  cl::list<std::string> inputs{"input", cl::value_desc("file.npy"), category,
                               cl::desc("Once for each input, in the model's "
                                        "order (default: seeded random)")};
  cl::opt<std::string> outputFolder{
      "output-dir", cl::desc("Write output_0.npy and so on there"),
      cl::value_desc("folder"), category};
  cl::opt<std::string> trace{
      "trace", cl::desc("Write a line of JSON for each kernel that runs"),
      cl::value_desc("file"), category};
  cl::opt<bool> compare{
      "compare", category,
      cl::desc(
          "Also run unfused in float32, and name the nodes that cause drift")};
  cl::opt<double> tolerance{
      "compare-tolerance", cl::init(kDefaultTolerance), cl::value_desc("share"),
      category,
      cl::desc("The error norm that counts as drift (default: 0.02)")};
  cl::opt<Route> route{
      "launch-route",
      cl::desc("How fused groups are launched (default: binary)"), category,
      cl::values(
          clEnumValN(Route::Binary, "binary", "as one kernel"),
          clEnumValN(Route::SingleOperator, "single-op", "member by member"))};
  cl::opt<std::string> aclLibrary{
      "acl-library", cl::value_desc("libascendcl.so"), category,
      cl::desc("Run through this AscendCL (default: the host device)")};
  cl::opt<std::string> aclConfig{"acl-config", cl::value_desc("acl.json"),
                                 category, cl::desc("The file for aclInit")};
  cl::opt<int32_t> device{"device", cl::value_desc("id"), category,
                          cl::desc("The device to run on (default: 0)")};
};
} // namespace

/// Floats in [0, 1), and integers that are 0 or 1. A dim is as large as it may
/// be or, without a bound, as small.
static absl::StatusOr<std::vector<Array>>
randomInputs(const ModelSignature &signature) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
  std::mt19937 random(0);
  std::vector<Array> inputs;
  for (const ModelPort &port : signature.inputs) {
    if (!isCastable(port.dtype))
      return invalid("cannot make random ", port.dtype, " for '", port.name,
                     "'; pass --input");
    Shape shape;
    for (Interval dim : port.range)
      shape.push_back(dim.max.value_or(std::max<int64_t>(dim.min, 1)));
    TBE_ASSIGN_OR_RETURN(Array input, Array::zeros(port.dtype, shape));
    std::vector<float> values(numElements(shape));
    for (float &value : values)
      value = isFloat(port.dtype) ? static_cast<float>(random() >> 8) * 0x1p-24F
                                  : static_cast<float>(random() & 1);
    castElements(DataType::Float32, values.data(), port.dtype,
                 input.bytes.data(), std::ssize(values));
    inputs.push_back(std::move(input));
  }
  return inputs;
}

static void printOutput(const ModelPort &port, const Array &output) {
  llvm::outs() << llvm::formatv("  {0,-12} {1} {2}", printable(port.name),
                                stringifyDataType(port.dtype),
                                stringifyShape(output.shape));
  if (isCastable(port.dtype) && !output.bytes.empty()) {
    std::vector<double> values(numElements(output.shape));
    castElements(port.dtype, output.bytes.data(), DataType::Float64,
                 values.data(), std::ssize(values));
    auto [least, most] = std::ranges::minmax(values);
    llvm::outs() << llvm::format(", min %.4g, max %.4g, mean %.4g", least, most,
                                 std::reduce(values.begin(), values.end()) /
                                     static_cast<double>(values.size()));
  }
  llvm::outs() << "\n";
}

static absl::StatusOr<std::vector<Tensor>> view(MutableArrayRef<Array> arrays) {
  std::vector<Tensor> tensors;
  for (Array &array : arrays) {
    TBE_ASSIGN_OR_RETURN(Tensor tensor, TensorBuilder()
                                            .dtype(array.dtype)
                                            .shape(array.shape)
                                            .borrow(array.bytes.data(),
                                                    std::ssize(array.bytes)));
    tensors.push_back(std::move(tensor));
  }
  return tensors;
}

namespace {
struct Execution {
  std::vector<Array> outputs;
  /// Where they were computed, for people.
  std::string place;
};
} // namespace

static absl::StatusOr<Execution> execute(const CompiledModel &model,
                                         const Flags &flags,
                                         MutableArrayRef<Array> arrays,
                                         const std::string &trace) {
  TBE_ASSIGN_OR_RETURN(std::vector<Tensor> inputs, view(arrays));
  TBE_RETURN_IF_ERROR(model.signature().checkInputs(inputs));
  TBE_ASSIGN_OR_RETURN(
      Session session,
      model.open({.aclLibrary = flags.aclLibrary,
                  .device = {flags.device, flags.aclConfig},
                  .useBinaries = flags.route == Route::Binary}));
  for (const std::string &fallback : session.fallbacks())
    llvm::errs() << "warning: " << printable(fallback) << "\n";
  if (!trace.empty())
    TBE_RETURN_IF_ERROR(traceHostDevice(trace));
  absl::StatusOr<std::vector<Tensor>> outputs = session.run(inputs);
  if (!outputs.ok())
    return absl::OutOfRangeError(
        messageOf(outputs.status()) +
        (flags.inputs.empty()
             ? " (the inputs were random; give yours with --input)"
             : ""));
  TBE_ASSIGN_OR_RETURN(std::string chip, session.device().chip());
  TBE_RETURN_IF_ERROR(std::move(session).close());
  Execution result{.place = chip == acl::kAnyChip
                                ? "the host device (this CPU, not an NPU)"
                                : llvm::formatv("device {0} ({1})",
                                                flags.device.getValue(), chip)
                                      .str()};
  for (const Tensor &output : *outputs) {
    TBE_ASSIGN_OR_RETURN(result.outputs.emplace_back(), output.toArray());
  }
  return result;
}

/// No output may replace one of `read`. `report` is called with the inputs, and
/// the outputs if there are any.
static int
run(Driver &driver, const Flags &flags, StringRef folder,
    std::vector<Array> inputs, std::vector<std::string> read,
    function_ref<LogicalResult(const std::vector<Array> &, ArrayRef<Array>)>
        report = {}) {
  absl::StatusOr<CompiledModel> model = CompiledModel::load(folder.str());
  if (!model.ok())
    return driver.fail(messageOf(model.status()));
  const ModelSignature &signature = model->signature();
  if (absl::StatusOr<Chip> chip = Chip::find(flags.socVersion);
      chip.ok() && chip->name != signature.socVersion)
    return driver.fail("the model was compiled for " + signature.socVersion +
                       ", not " + chip->name);
  if (flags.inputs.empty()) {
    absl::StatusOr<std::vector<Array>> random = randomInputs(signature);
    if (!random.ok())
      return driver.fail(messageOf(random.status()));
    inputs = *std::move(random);
  }

  llvm::append_range(read, flags.inputs);
  read.insert(read.end(), {flags.model, flags.aclConfig, flags.aclLibrary});
  StagedFile trace;
  if (absl::Status status = flags.trace.empty() ? absl::OkStatus()
                                                : trace.open(flags.trace, read);
      !status.ok())
    return driver.fail(messageOf(status));
  absl::StatusOr<Execution> execution =
      execute(*model, flags, inputs, trace.path());
  if (absl::Status status = Device::finalize(); execution.ok() && !status.ok())
    execution = status;
  if (!execution.ok()) {
    driver.fail(messageOf(execution.status()));
    if (report && absl::IsOutOfRange(execution.status()))
      std::ignore = report(inputs, {});
    return 1;
  }
  ArrayRef<Array> outputs = execution->outputs;
  if (!flags.outputFolder.empty() &&
      failed(writeArrays(flags.outputFolder, outputs, read,
                         UnknownLoc::get(&driver.context))))
    return 1;
  if (absl::Status status = trace.commit(); !status.ok())
    return driver.fail(messageOf(status));
  llvm::outs() << "Outputs of " << execution->place
               << (flags.inputs.empty() ? ", for seeded random inputs" : "")
               << "\n";
  for (auto [port, output] : llvm::zip_equal(signature.outputs, outputs))
    printOutput(port, output);
  return report && failed(report(inputs, outputs)) ? 1 : 0;
}

/// Those that a run reads.
static std::vector<std::string> filesIn(const std::string &compiled) {
  std::vector<std::string> paths;
  for (const char *name :
       {folder::kManifest, folder::kObject, folder::kWeights})
    paths.push_back(compiled + "/" + name);
  std::error_code error;
  for (fs::directory_iterator entry(compiled + "/" + folder::kKernels, error),
       end;
       !error && entry != end; entry.increment(error))
    paths.push_back(entry->path());
  return paths;
}

int main(int argc, char **argv) {
  Process process(argc, argv);
  Flags flags;
  Driver driver(
      argc, argv,
      "Runs a model on an Ascend NPU, or on the host device in its place\n");
  FailureOr<InputShapes> shapes = driver.check(flags);
  if (failed(shapes))
    return 1;
  if (!flags.trace.empty() && !flags.aclLibrary.empty())
    return driver.fail("--trace is written by the host device, so it cannot "
                       "go with --acl-library");
  bool isCompiled = fs::is_directory(flags.model);
  if ((!flags.compare &&
       failed(driver.refuse(&flags.tolerance, "without --compare"))) ||
      (isCompiled &&
       failed(driver.refuse({std::addressof(flags.inputShape),
                             &flags.precisionMode, &flags.strategy,
                             std::addressof(flags.opInfo),
                             std::addressof(flags.keepDtype),
                             std::addressof(flags.calibrationInputs),
                             &flags.calibrationTolerance, &flags.platformConfig,
                             std::addressof(flags.pins), &flags.bufferOptimize},
                            "on a compiled folder; give it to tbe-compile"))))
    return 1;
  if (isCompiled && flags.compare)
    return driver.fail(
        "--compare needs the model itself, not a compiled folder");
  if (!(flags.tolerance >= 0))
    return driver.fail("--compare-tolerance must be a share, such as 0.02");
  std::vector<Array> inputs;
  for (const std::string &path : flags.inputs) {
    absl::StatusOr<Array> input = readNpy(path);
    if (!input.ok())
      return driver.fail(messageOf(input.status()));

    inputs.push_back(*std::move(input));
  }
  if (isCompiled)
    return run(driver, flags, flags.model, std::move(inputs),
               filesIn(flags.model));

  TemporaryFolder scratch;
  if (std::error_code error = scratch.create("tbe-run"))
    return driver.fail("cannot create a temporary folder: " + error.message());
  std::string folder = scratch.path() / "model";
  shapes->data = inputs;
  OwningOpRef<ModuleOp> module =
      loadModel(flags.model, driver.context, *shapes, /*mapWeights=*/true);
  if (!module)
    return 1;
  FailureOr<CompileOptions> options = flags.options(module->getLoc());
  if (failed(options))
    return 1;
  std::vector<std::string> read = inputFiles(*module, *options);
  OwningOpRef<ModuleOp> copy = flags.compare ? module->clone() : ModuleOp();
  FailureOr<Report> report = compile(*module, *options, folder);
  if (failed(report))
    return 1;
  report->printSummary(llvm::outs());
  llvm::outs().flush();
  return run(driver, flags, folder, std::move(inputs), std::move(read),
             [&](const std::vector<Array> &given, ArrayRef<Array> outputs) {
               if (!copy)
                 return success();
               FailureOr<Comparison> comparison = compareWithFloat32(
                   *copy, *options, given, outputs, flags.tolerance);
               if (failed(comparison))
                 return failure();
               if (printComparison(*comparison, flags.tolerance, llvm::outs()))
                 return success();
               llvm::outs().flush();
               if (!outputs.empty())
                 driver.fail("an output drifts from float32");
               return failure();
             });
}
