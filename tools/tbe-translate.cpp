#include "Dialect/IR/KernelSource.h"
#include "Driver.h"
#include "Outputs.h"
#include "tbe/Translate/Ge.h"
#include "tbe/Translate/Mlir.h"
#include "tbe/Translate/Onnx.h"
#include "tbe/Translate/OpJson.h"

#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace tbe;
namespace cl = llvm::cl;

namespace {
enum class Action : uint8_t {
  ImportOnnx,
  ImportGe,
  ImportOpJson,
  ImportSingleOpJson,
  ExportOpJson,
  ExportSingleOpJson,
  ExportPython,
  ExportGe,
  ListOnnxOperators,
};
} // namespace

static OwningOpRef<ModuleOp> read(Action action,
                                  std::unique_ptr<llvm::MemoryBuffer> file,
                                  MLIRContext &context,
                                  const InputShapes &shapes,
                                  const std::optional<Chip> &chip) {
  if (action == Action::ImportOnnx)
    return importOnnx(*file, context, shapes);
  if (action == Action::ImportGe)
    return importGe(*file, context);
  if (action == Action::ImportOpJson)
    return importOpJson(*file, context, chip);
  if (action == Action::ImportSingleOpJson)
    return importSingleOpJson(*file, context, chip);
  return importMlir(std::move(file), context);
}

static LogicalResult setChip(ModuleOp module, const Chip &chip) {
  if (module->hasAttr(TbeDialect::kTargetAttr)) {
    FailureOr<Chip> own = lookupChip(module);
    if (failed(own))
      return failure();
    if (own->name != chip.name)
      return emitError(module.getLoc(), "the module is for ")
             << own->name << ", but --soc-version is " << chip.name;
  }
  module->setAttr(TbeDialect::kTargetAttr,
                  TargetAttr::get(module.getContext(), chip.name));
  return success();
}

static LogicalResult exportLaunches(Action action, ModuleOp module,
                                    raw_ostream &os) {
  // Only the op compiler takes a group whole, and only one of CANN's.
  SmallVector<LaunchOp> launches;
  module.walk([&](LaunchOp launch) {
    auto group = dyn_cast<LaunchOp>(launch->getParentOp());
    if (action == Action::ExportOpJson
            ? !isGenerated(launch) && (!group || isGenerated(group))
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
  SmallVector<std::string> entries;
  for (LaunchOp launch : launches) {
    FailureOr<std::string> entry = action == Action::ExportOpJson
                                       ? exportOpJson(launch)
                                       : exportSingleOpJson(launch);
    if (failed(entry))
      return failure();
    entries.push_back(std::move(*entry));
  }
  if (action == Action::ExportOpJson && entries.size() == 1)
    os << entries.front() << "\n";
  else
    os << "[" << llvm::join(entries, ", ") << "]\n";
  return success();
}

int main(int argc, char **argv) {
  Process process(argc, argv);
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
          clEnumValN(Action::ImportGe, "import-ge",
                     "A GE graph (text, binary, .om or its JSON) to a graph"),
          clEnumValN(Action::ExportGe, "export-ge", "A graph to a GE graph"),
          clEnumValN(Action::ImportOpJson, "import-op-json",
                     "Op-compiler JSON to launches, checking it"),
          clEnumValN(Action::ImportSingleOpJson, "import-singleop-json",
                     "The JSON of atc --singleop to launches, checking it"),
          clEnumValN(Action::ExportOpJson, "export-op-json",
                     "Launches to op-compiler JSON"),
          clEnumValN(Action::ExportSingleOpJson, "export-singleop-json",
                     "Launches to the JSON of atc --singleop"),
          clEnumValN(Action::ExportPython, "export-python",
                     "Launches to the dictionaries that TBE operators receive"),
          clEnumValN(Action::ListOnnxOperators, "list-onnx-operators",
                     "Print the ONNX operators that can be imported")));
  cl::opt<unsigned> group(
      "group", cl::desc("With --export-ge, only this tbe.fused, from 0"),
      cl::value_desc("index"), category);
  ModelFlags flags;
  SmallVector<const cl::Option *> printerFlags;
  for (const auto &[name, option] : cl::getRegisteredOptions())
    if (name.starts_with("mlir-")) {
      option->addCategory(flagCategory());
      option->setHiddenFlag(cl::Hidden);
      printerFlags.push_back(option);
    }
  Driver driver(argc, argv,
                "Translates between the tbe dialect and other formats\n");

  bool imports = action < Action::ExportOpJson;
  if ((action != Action::ExportGe &&
       failed(driver.refuse(&group, "without --export-ge"))) ||
      (action != Action::ImportOnnx &&
       failed(driver.refuse(std::addressof(flags.inputShape),
                            "without --import-onnx"))) ||
      (!imports &&
       failed(driver.refuse(printerFlags, "where no MLIR is written"))))
    return 1;
  if (action == Action::ListOnnxOperators) {
    if (input.getNumOccurrences() || flags.socVersion.getNumOccurrences())
      return driver.fail("--list-onnx-operators takes no input and no chip");
    return failed(writeOutput(output, {}, [](raw_ostream &os) {
      printOnnxOperators(os);
      return success();
    }));
  }
  FailureOr<InputShapes> shapes = driver.check(flags);
  if (failed(shapes))
    return 1;
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(input);
  if (!file)
    return driver.fail("cannot read '" + input +
                       "': " + file.getError().message());
  std::optional<Chip> chip;
  if (absl::StatusOr<Chip> found = Chip::find(flags.socVersion); found.ok())
    chip = *found;
  OwningOpRef<ModuleOp> module =
      read(action, std::move(*file), driver.context, *shapes, chip);
  if (!module || (chip && failed(setChip(*module, *chip))))
    return 1;

  std::string exported;
  if (action == Action::ExportGe) {
    StringRef name = output;
    FailureOr<std::string> graph = exportGe(
        *module,
        {.binary = name.ends_with(".air") || name.ends_with(".pb"),
         .group = group.getNumOccurrences() ? std::optional<unsigned>(group)
                                            : std::nullopt});
    if (failed(graph))
      return 1;
    exported = std::move(*graph);
  } else if (llvm::raw_string_ostream os(exported);
             !imports && failed(exportLaunches(action, *module, os))) {
    return 1;
  }
  std::vector<std::string> inputs = inputFiles(*module, {});
  inputs.push_back(input);
  return failed(writeOutput(output, inputs, [&](raw_ostream &os) {
    // Locations carry the names of the operators.
    if (imports)
      module->print(os, OpPrintingFlags().enableDebugInfo());
    os << exported;
    return success();
  }));
}
