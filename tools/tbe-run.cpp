#include "Comparison.h"
#include "Driver.h"
#include "Dumps.h"
#include "Files/StagedFile.h"
#include "Generation.h"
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
enum class GroupRoute : uint8_t { Binary, SingleOperator, Generated };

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
  cl::opt<std::string> prompt{
      "prompt", cl::value_desc("ids.npy"), category,
      cl::desc("The tokens that a decoder with --kv-cache starts from")};
  cl::opt<int64_t> count{
      "generate", cl::value_desc("count"), category,
      cl::desc("How many tokens to generate after --prompt, greedily")};
  cl::opt<std::string> dump{
      "dump", cl::value_desc("folder"), category,
      cl::desc("Save the outputs of each launch there, in origin layout")};
  cl::opt<std::string> compare{
      "compare", cl::ValueOptional, cl::value_desc("dump"), category,
      cl::desc(
          "Also run unfused in float32, and name the nodes that cause drift; "
          "or name the first launch that differs from a --dump")};
  cl::opt<double> tolerance{
      "compare-tolerance", cl::init(kDefaultTolerance), cl::value_desc("share"),
      category,
      cl::desc("The error norm that counts as drift (default: 0.02)")};
  cl::opt<GroupRoute> route{
      "launch-route",
      cl::desc("How fused groups are launched (default: binary)"), category,
      cl::values(
          clEnumValN(GroupRoute::Binary, "binary", "as one kernel"),
          clEnumValN(GroupRoute::SingleOperator, "single-op",
                     "member by member"),
          clEnumValN(
              GroupRoute::Generated, "generated",
              "our kernels from their source, and CANN's member by member"))};
  cl::opt<std::string> aclLibrary{
      "acl-library", cl::value_desc("libascendcl.so"), category,
      cl::desc("Run through this AscendCL (default: the host device)")};
  cl::opt<std::string> aclConfig{"acl-config", cl::value_desc("acl.json"),
                                 category, cl::desc("The file for aclInit")};
  cl::opt<int32_t> device{"device", cl::value_desc("id"), category,
                          cl::desc("The device to run on (default: 0)")};

  bool generates() const { return prompt.getNumOccurrences() != 0; }
  bool comparesWithFloat32() const {
    return compare.getNumOccurrences() && compare.empty();
  }
};
} // namespace

/// Floats in [0, 1), and integers that are 0 or 1. A dim is as large as it may
/// be or, without a bound, as small. Of gears, the last is taken.
static absl::StatusOr<std::vector<Array>>
randomInputs(const ModelSignature &signature) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
  std::mt19937 random(0);
  std::vector<Array> inputs;
  for (const ModelPort &port :
       (signature.gears.empty() ? signature : signature.gears.back()).inputs) {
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

static void printOutput(StringRef name, const Array &output) {
  llvm::outs() << llvm::formatv("  {0,-12} {1} {2}", printable(name),
                                stringifyDataType(output.dtype),
                                stringifyShape(output.shape));
  if (isCastable(output.dtype) && !output.bytes.empty()) {
    std::vector<double> values(numElements(output.shape));
    castElements(output.dtype, output.bytes.data(), DataType::Float64,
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

static absl::StatusOr<std::vector<Array>>
runOnce(Session &session, const Flags &flags, ArrayRef<Tensor> inputs) {
  absl::StatusOr<std::vector<Tensor>> outputs =
      session.run({inputs.data(), inputs.size()});
  if (!outputs.ok())
    return absl::OutOfRangeError(
        messageOf(outputs.status()) +
        (flags.inputs.empty()
             ? " (the inputs were random; give yours with --input)"
             : ""));
  std::vector<Array> arrays;
  for (const Tensor &output : *outputs) {
    TBE_ASSIGN_OR_RETURN(arrays.emplace_back(), output.toArray());
  }
  return arrays;
}

/// `arrays` are the inputs, or the prompt.
static absl::StatusOr<Execution> execute(const CompiledModel &model,
                                         const Flags &flags,
                                         MutableArrayRef<Array> arrays,
                                         const std::string &trace,
                                         const LaunchObserver &observer) {
  TBE_ASSIGN_OR_RETURN(std::vector<Tensor> inputs, view(arrays));
  if (!flags.generates())
    TBE_RETURN_IF_ERROR(model.signature().checkInputs(inputs));
  TBE_ASSIGN_OR_RETURN(
      Session session,
      model.open({.aclLibrary = flags.aclLibrary,
                  .device = {flags.device, flags.aclConfig},
                  .useBinaries = flags.route == GroupRoute::Binary,
                  .runsSources = flags.route == GroupRoute::Generated}));
  if (session.cacheLength() != 0 && !flags.generates())
    return invalid(
        "the model keeps a cache; run it with --prompt=IDS.npy --generate=N");
  if (!trace.empty())
    TBE_RETURN_IF_ERROR(traceHostDevice(trace));
  session.observe(observer);
  absl::StatusOr<std::vector<Array>> outputs =
      flags.generates() ? generate(session, arrays[0], flags.count)
                        : runOnce(session, flags, inputs);
  for (const std::string &fallback : session.fallbacks())
    llvm::errs() << "warning: " << printable(fallback) << "\n";
  TBE_RETURN_IF_ERROR(outputs.status());
  TBE_ASSIGN_OR_RETURN(std::string chip, session.device().chip());
  TBE_RETURN_IF_ERROR(std::move(session).close());
  return Execution{
      *std::move(outputs),
      chip == acl::kAnyChip
          ? "the host device (this CPU, not an NPU)"
          : llvm::formatv("device {0} ({1})", flags.device.getValue(), chip)
                .str()};
}

static constexpr const char *kGenerated[] = {"tokens", "logits"};

static LogicalResult writeOutputs(const Flags &flags, ArrayRef<Array> outputs,
                                  ArrayRef<std::string> read, Location loc) {
  ArrayFolder folder(flags.outputFolder, loc);
  if (failed(folder.open()))
    return failure();
  for (auto [index, array] : llvm::enumerate(outputs))
    if (failed(folder.add(flags.generates() ? kGenerated[index]
                                            : "output_" + std::to_string(index),
                          array)))
      return failure();
  return folder.commit("output_[0-9]+|tokens|logits", read);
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
  bool isRandom = flags.inputs.empty() && !flags.generates();
  if (isRandom) {
    absl::StatusOr<std::vector<Array>> random = randomInputs(signature);
    if (!random.ok())
      return driver.fail(messageOf(random.status()));
    inputs = *std::move(random);
  }

  llvm::append_range(read, flags.inputs);
  read.insert(read.end(),
              {flags.model, flags.prompt, flags.aclConfig, flags.aclLibrary});
  StagedFile trace;
  if (absl::Status status = flags.trace.empty() ? absl::OkStatus()
                                                : trace.open(flags.trace, read);
      !status.ok())
    return driver.fail(messageOf(status));
  Location loc = UnknownLoc::get(&driver.context);
  Dump dump(flags.dump, loc);
  DumpComparison earlier(flags.compare, flags.tolerance);
  LaunchObserver observer;
  if (!flags.dump.empty() && failed(dump.open()))
    return 1;
  if (!flags.dump.empty() || !flags.compare.empty())
    observer = [&](const LaunchResult &launch) {
      if (!flags.dump.empty())
        TBE_RETURN_IF_ERROR(dump.add(launch));
      return flags.compare.empty() ? absl::OkStatus() : earlier.add(launch);
    };
  absl::StatusOr<Execution> execution =
      execute(*model, flags, inputs, trace.path(), observer);
  if (absl::Status status = Device::finalize(); execution.ok() && !status.ok())
    execution = status;
  if (!execution.ok()) {
    driver.fail(messageOf(execution.status()));
    if (report && absl::IsOutOfRange(execution.status()))
      std::ignore = report(inputs, {});
    return 1;
  }
  ArrayRef<Array> outputs = execution->outputs;
  if ((!flags.outputFolder.empty() &&
       failed(writeOutputs(flags, outputs, read, loc))) ||
      (!flags.dump.empty() && failed(dump.commit(read))))
    return 1;
  if (absl::Status status = trace.commit(); !status.ok())
    return driver.fail(messageOf(status));
  llvm::outs() << "Outputs of " << execution->place
               << (isRandom ? ", for seeded random inputs" : "") << "\n";
  for (auto [index, output] : llvm::enumerate(outputs))
    printOutput(flags.generates() ? kGenerated[index]
                                  : signature.outputs[index].name,
                output);
  if (absl::Status status = flags.compare.empty()
                                ? absl::OkStatus()
                                : earlier.finish(llvm::outs());
      !status.ok()) {
    llvm::outs().flush();
    return driver.fail(messageOf(status));
  }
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
  if (flags.generates() ? flags.count < 1
                        : flags.count.getNumOccurrences() != 0)
    return driver.fail(
        "--prompt and --generate go together, with a count above 0");
  if ((flags.generates() && failed(driver.refuse(std::addressof(flags.inputs),
                                                 "beside --prompt"))) ||
      (!flags.compare.getNumOccurrences() &&
       failed(driver.refuse(&flags.tolerance, "without --compare"))) ||
      (isCompiled &&
       failed(driver.refuse({std::addressof(flags.inputShape),
                             &flags.precisionMode, &flags.strategy,
                             std::addressof(flags.opInfo),
                             std::addressof(flags.keepDtype),
                             std::addressof(flags.calibrationInputs),
                             &flags.calibrationTolerance, &flags.platformConfig,
                             &flags.timeFigures, std::addressof(flags.pins),
                             &flags.bufferOptimize,
                             std::addressof(flags.backend), &flags.kvCache},
                            "on a compiled folder; give it to tbe-compile"))))
    return 1;
  if (isCompiled && flags.comparesWithFloat32())
    return driver.fail("--compare needs the model itself, not a compiled "
                       "folder, or else a dump");
  if (!(flags.tolerance >= 0))
    return driver.fail("--compare-tolerance must be a share, such as 0.02");
  std::vector<Array> inputs;
  for (const std::string &path :
       flags.generates()
           ? std::vector{flags.prompt.getValue()}
           : std::vector(flags.inputs.begin(), flags.inputs.end())) {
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
  if (!flags.generates())
    shapes->data = inputs;
  OwningOpRef<ModuleOp> module =
      loadModel(flags.model, driver.context, *shapes, /*mapWeights=*/true);
  if (!module)
    return 1;
  FailureOr<CompileOptions> options = flags.options(module->getLoc());
  if (failed(options))
    return 1;
  std::vector<std::string> read = inputFiles(*module, *options);
  OwningOpRef<ModuleOp> copy =
      flags.comparesWithFloat32() ? module->clone() : ModuleOp();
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
