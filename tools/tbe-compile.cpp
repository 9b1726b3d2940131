#include "AtcFlags.h"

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
  CompileFlags flags;
  AtcFlags atc;
  Driver driver(argc, argv, "Compiles a model to Ascend kernel launches\n");

  if (model.getNumOccurrences() + atc.model.getNumOccurrences() != 1)
    return driver.fail("give one model, by itself or as --model; see --help");
  if (folder.getNumOccurrences() + atc.output.getNumOccurrences() != 1)
    return driver.fail("give one folder to write, as -o or --output");
  model += atc.model;
  folder += atc.output;
  if (failed(atc.translate(flags, UnknownLoc::get(&driver.context))))
    return 1;
  FailureOr<InputShapes> shapes = driver.check(flags);
  if (failed(shapes))
    return 1;
  OwningOpRef<ModuleOp> module = loadModel(model, driver.context, *shapes,
                                           /*mapWeights=*/true, atc.outNodes);
  if (!module)
    return 1;
  FailureOr<CompileOptions> options = flags.options(module->getLoc());
  if (failed(options))
    return 1;
  if (name.getNumOccurrences() && name.empty())
    return driver.fail("--model-name is empty");
  atc.addTo(*options);
  options->modelName = name;
  options->otherInputs.push_back(model);
  options->hostCpu = hostCpu;
  options->planOnly = planOnly;
  options->htmlReport = true;
  FailureOr<Report> report = compile(*module, *options, folder);
  if (failed(report))
    return 1;
  report->printSummary(llvm::outs());
  llvm::outs() << "Wrote " << printable(folder)
               << "; its report.html has the reason for each decision.\n";
  return 0;
}
