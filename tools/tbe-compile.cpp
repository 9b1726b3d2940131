#include "Compiler/Atc/Command.h"
#include "Driver.h"

#include "llvm/ADT/StringExtras.h"

#include <deque>

using namespace mlir;
using namespace tbe;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  Process process(argc, argv);
  cl::cat category(flagCategory());
  cl::opt<std::string> model(
      cl::Positional, cl::desc("<model .onnx, .mlir, .mlirbc or GE graph>"),
      category);
  cl::opt<std::string> folder("o", cl::desc("The folder to write"),
                              cl::value_desc("folder"), category);
  cl::opt<bool> planOnly("plan-only", cl::desc("Write only the reports"),
                         category);
  cl::opt<HostCpu> hostCpu(
      "host-env-cpu",
      cl::desc("The CPU that will run model.o (default: this one)"),
      hostCpuValues(), category);
  cl::opt<std::string> name(
      "model-name", cl::value_desc("name"), category,
      cl::desc("The model's symbol is tbe_model_ and this (default: the "
               "function's name, or main)"));
  cl::opt<std::string> profile(
      "profile", cl::value_desc("file.csv"), category,
      cl::desc("Set the times of msprof's op_summary.csv or kernel_details.csv "
               "beside the estimates"));
  CompileFlags flags;
  cl::opt<std::string> atcModel("model", cl::desc("As for ATC: the model"),
                                cl::value_desc("file"), category),
      atcOutput("output", cl::desc("As for ATC: the same as -o"),
                cl::value_desc("folder"), category);
  std::deque<cl::opt<std::string>> atc;
  for (const AtcFlag &flag : atcFlags())
    atc.emplace_back(flag.name, cl::value_desc(flag.value), cl::desc(flag.help),
                     flag.help.empty() ? cl::Hidden : cl::NotHidden, category);
  Driver driver(argc, argv, "Compiles a model to Ascend kernel launches\n");

  if (model.getNumOccurrences() + atcModel.getNumOccurrences() != 1)
    return driver.fail("give one model, by itself or as --model; see --help");
  if (folder.getNumOccurrences() + atcOutput.getNumOccurrences() != 1)
    return driver.fail("give one folder to write, as -o or --output");
  if (name.getNumOccurrences() && name.empty())
    return driver.fail("--model-name is empty");
  model += atcModel;
  folder += atcOutput;
  Location nowhere = UnknownLoc::get(&driver.context);
  FailureOr<CompileOptions> own = flags.options(nowhere);
  if (failed(own) || failed(driver.check(flags)))
    return 1;
  Command command{llvm::join(flags.inputShape, ";"), *own};
  std::vector<Command::Flag> given;
  for (const cl::opt<std::string> &flag : atc)
    if (flag.getNumOccurrences())
      given.emplace_back(flag.ArgStr, flag);
  if (absl::Status status = command.add(given); !status.ok())
    return driver.fail(messageOf(status));
  FailureOr<InputShapes> shapes =
      InputShapes::parse(command.inputShape, nowhere);
  if (failed(shapes))
    return 1;
  OwningOpRef<ModuleOp> module =
      loadModel(model, driver.context, *shapes,
                /*mapWeights=*/true, command.outNodes);
  if (!module)
    return 1;
  CompileOptions &options = command.options;
  options.modelName = name;
  options.otherInputs.push_back(model);
  options.hostCpu = hostCpu;
  options.planOnly = planOnly;
  options.profile = profile;
  options.htmlReport = true;
  FailureOr<Report> report = compile(*module, options, folder);
  if (failed(report))
    return 1;
  report->printSummary(llvm::outs());
  llvm::outs() << "Wrote " << printable(folder)
               << "; its report.html has the reason for each decision.\n";
  // The system frees the module and its context faster than their destructors.
  std::exit(0);
}
