#include "Driver.h"
#include "tbe/Translate/Onnx.h"
#include "tbe/Translate/OpJson.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace tbe;
namespace cl = llvm::cl;
namespace json = llvm::json;

namespace {
enum class Action : uint8_t {
  ImportOnnx,
  ImportOpJson,
  ImportSingleOpJson,
  ExportOpJson,
  ExportSingleOpJson,
  ExportPython,
};
} // namespace

static OwningOpRef<ModuleOp> read(Action action,
                                  std::unique_ptr<llvm::MemoryBuffer> file,
                                  MLIRContext &context,
                                  const InputShapes &shapes) {
  if (action == Action::ImportOnnx)
    return importOnnx(*file, context, shapes);
  if (action == Action::ImportOpJson)
    return importOpJson(*file, context);
  if (action == Action::ImportSingleOpJson)
    return importSingleOpJson(*file, context);
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(file), SMLoc());
  return parseSourceFile<ModuleOp>(sources, &context);
}

static LogicalResult exportLaunches(Action action, ModuleOp module,
                                    raw_ostream &os) {
  // Only the op compiler takes a group whole.
  SmallVector<LaunchOp> launches;
  module.walk([&](LaunchOp launch) {
    if (action == Action::ExportOpJson ? !isa<LaunchOp>(launch->getParentOp())
                                       : !launch.isGroup())
      launches.push_back(launch);
  });
  if (launches.empty())
    return emitError(module.getLoc(),
                     "the module has no tbe.launch; lower it with "
                     "tbe-opt --tbe-pipeline=to-llvm=false");
  if (action == Action::ExportPython) {
    os << "[";
    llvm::interleaveComma(
        launches, os, [&](LaunchOp launch) { printPythonCall(launch, os); });
    os << "]\n";
    return success();
  }
  json::Array entries;
  for (LaunchOp launch : launches) {
    FailureOr<json::Value> entry = action == Action::ExportOpJson
                                       ? exportOpJson(launch)
                                       : exportSingleOpJson(launch);
    if (failed(entry))
      return failure();
    entries.push_back(std::move(*entry));
  }
  bool single = action == Action::ExportOpJson && entries.size() == 1;
  os << llvm::formatv("{0:2}\n", single ? entries.front()
                                        : json::Value(std::move(entries)));
  return success();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  registerAsmPrinterCLOptions();
  cl::cat category(flagCategory());
  cl::opt<std::string> input(cl::Positional, cl::desc("<input file>"),
                             cl::init("-"), category);
  cl::opt<std::string> output("o", cl::desc("The file to write"),
                              cl::value_desc("file"), cl::init("-"), category);
  cl::opt<Action> action(
      cl::desc("What to do:"), cl::Required, category,
      cl::values(
          clEnumValN(Action::ImportOnnx, "import-onnx",
                     "An ONNX model to a graph"),
          clEnumValN(Action::ImportOpJson, "import-op-json",
                     "Op-compiler JSON to launches, checking it"),
          clEnumValN(Action::ImportSingleOpJson, "import-singleop-json",
                     "The JSON of atc --singleop to launches, checking it"),
          clEnumValN(Action::ExportOpJson, "export-op-json",
                     "Launches to op-compiler JSON"),
          clEnumValN(Action::ExportSingleOpJson, "export-singleop-json",
                     "Launches to the JSON of atc --singleop"),
          clEnumValN(
              Action::ExportPython, "export-python",
              "Launches to the dictionaries that TBE operators receive")));
  ModelFlags flags;
  Driver driver(argc, argv,
                "Translates between the tbe dialect and other formats\n");

  FailureOr<InputShapes> shapes = driver.check(flags);
  if (failed(shapes))
    return 1;
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(input);
  if (!file)
    return driver.fail("cannot read '" + input +
                       "': " + file.getError().message());
  OwningOpRef<ModuleOp> module =
      read(action, std::move(*file), driver.context, *shapes);
  if (!module)
    return 1;
  if (absl::StatusOr<Chip> chip = Chip::find(flags.socVersion); chip.ok())
    (*module)->setAttr(TbeDialect::kTargetAttr,
                       TargetAttr::get(&driver.context, chip->name));

  bool imports = action < Action::ExportOpJson;
  std::string exported;
  if (llvm::raw_string_ostream os(exported);
      !imports && failed(exportLaunches(action, *module, os)))
    return 1;
  // The file is replaced only once it is whole.
  llvm::Error error = llvm::writeToOutput(output, [&](raw_ostream &os) {
    if (imports)
      module->print(
          os, OpPrintingFlags().enableDebugInfo(action == Action::ImportOnnx));
    os << exported;
    return llvm::Error::success();
  });
  return error ? driver.fail("cannot write " + llvm::toString(std::move(error)))
               : 0;
}
