#include "Driver.h"

#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace tbe;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::cat category(flagCategory());
  cl::opt<std::string> model(
      cl::Positional, cl::Required,
      cl::desc("<model .onnx, .mlir, .mlirbc or GE graph>"), category);
  cl::opt<std::string> folder("o", cl::Required,
                              cl::desc("The folder to write"),
                              cl::value_desc("folder"), category);
  cl::opt<bool> planOnly("plan-only", cl::desc("Write only the reports"),
                         category);
  cl::opt<HostCpu> hostCpu(
      "host-env-cpu",
      cl::desc("The CPU that will run model.o (default: this one)"),
      hostCpuValues(), category);
  CompileFlags flags;
  Driver driver(argc, argv, "Compiles a model to Ascend kernel launches\n");

  FailureOr<InputShapes> shapes = driver.check(flags);
  if (failed(shapes))
    return 1;
  OwningOpRef<ModuleOp> module =
      loadModel(model, driver.context, *shapes, /*mapWeights=*/true);
  if (!module)
    return 1;
  FailureOr<CompileOptions> options = flags.options(module->getLoc());
  if (failed(options))
    return 1;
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
