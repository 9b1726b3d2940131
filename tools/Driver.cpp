#include "Driver.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace tbe;
namespace cl = llvm::cl;

cl::OptionCategory &tbe::flagCategory() {
  static cl::OptionCategory category("Options");
  return category;
}

ModelFlags::ModelFlags()
    : socVersion("soc-version",
                 cl::desc("The chip, such as Ascend310P3 or Ascend910B2"),
                 cl::value_desc("name"), cl::cat(flagCategory())),
      inputShape("input-shape",
                 cl::desc("Shapes of inputs, as in \"x:1,3,224,224;y:1,16\""),
                 cl::value_desc("shapes"), cl::cat(flagCategory())) {}

CompileFlags::CompileFlags()
    : precisionMode(
          "precision-mode",
          cl::desc(
              "Which float types operators compute in (default: force_fp16)"),
          precisionModeValues(), cl::cat(flagCategory())),
      strategy("format-strategy",
               cl::desc("How layouts are chosen (default: optimal)"),
               formatStrategyValues(), cl::cat(flagCategory())) {}

CompileOptions CompileFlags::options() const {
  return {{socVersion, {precisionMode, strategy}}};
}

std::string tbe::printable(StringRef text) {
  std::string result;
  for (char c : text)
    result += std::iscntrl(static_cast<unsigned char>(c))
                  ? "\\x" + llvm::toHex(StringRef(&c, 1))
                  : std::string(1, c);
  return result;
}

/// As `file:line:column: error: at 'node': message`, with the parts it has.
static void print(const Diagnostic &diagnostic) {
  Location loc = diagnostic.getLocation();
  std::string place;
  if (auto file = loc->findInstanceOf<FileLineColLoc>()) {
    place = printable(file.getFilename());
    if (file.getLine() != 0)
      place += llvm::formatv(":{0}:{1}", file.getLine(), file.getColumn());
  }
  DiagnosticSeverity severity = diagnostic.getSeverity();
  raw_ostream &os = severity == DiagnosticSeverity::Error
                        ? llvm::WithColor::error(llvm::errs(), place)
                    : severity == DiagnosticSeverity::Warning
                        ? llvm::WithColor::warning(llvm::errs(), place)
                    : severity == DiagnosticSeverity::Remark
                        ? llvm::WithColor::remark(llvm::errs(), place)
                        : llvm::WithColor::note(llvm::errs(), place);
  if (loc->findInstanceOf<NameLoc>())
    os << "at '" << printable(sourceName(loc)) << "': ";
  os << printable(diagnostic.str()) << "\n";
  for (const Diagnostic &note : diagnostic.getNotes())
    print(note);
}

Driver::Driver(int argc, char **argv, StringRef overview)
    : context(MLIRContext::Threading::DISABLED) {
  for (char *argument : ArrayRef(argv, argc))
    if (StringRef text = argument; text.starts_with("--"))
      std::replace(argument, argument + text.split('=').first.size(), '_', '-');
  cl::HideUnrelatedOptions(flagCategory());
  cl::ParseCommandLineOptions(argc, argv, overview);

  DialectRegistry registry;
  registerDialects(registry);
  registry.insert<arith::ArithDialect>();
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(print);
}

int Driver::fail(const Twine &message) {
  emitError(UnknownLoc::get(&context), message);
  return 1;
}

FailureOr<InputShapes> Driver::check(const ModelFlags &flags) {
  Location loc = UnknownLoc::get(&context);
  if (absl::Status status = Chip::find(flags.socVersion).status();
      flags.socVersion.getNumOccurrences() && !status.ok())
    return emitError(loc) << messageOf(status);
  return InputShapes::parse(flags.inputShape, loc);
}
