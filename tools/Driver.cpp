#include "Driver.h"

#include "Analysis/Concurrency.h"
#include "Files/TemporaryFolder.h"
#include "Flags.h"
#include "tbe/Compiler/Result.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <chrono>
#include <csignal>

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
          cl::desc("Which float types operators compute in (default: auto)"),
          precisionModeValues(), cl::cat(flagCategory())),
      strategy("format-strategy",
               cl::desc("How layouts are chosen (default: optimal)"),
               formatStrategyValues(), cl::cat(flagCategory())),
      opInfo("op-info",
             cl::desc("An operator store: a JSON or ini file, or a folder (may "
                      "repeat)"),
             cl::value_desc("path"), cl::cat(flagCategory())),
      keepDtype("keep-dtype",
                cl::desc("Nodes that keep the model's float type: names with "
                         "commas between, or a file with one on each line; * "
                         "and ? are wildcards"),
                cl::value_desc("nodes"), cl::cat(flagCategory())),
      calibrationInputs(
          "calibration-input",
          cl::desc("Narrow as far as these samples allow: once for each input, "
                   "in the model's order; further rounds are further samples"),
          cl::value_desc("file.npy"), cl::cat(flagCategory())),
      calibrationTolerance("calibration-tolerance",
                           cl::desc("The error norm that an output may have on "
                                    "the samples (default: 0.02)"),
                           cl::init(kDefaultTolerance), cl::value_desc("share"),
                           cl::cat(flagCategory())),
      platformConfig("platform-config", cl::desc("The chip's platform file"),
                     cl::value_desc("file.ini"), cl::cat(flagCategory())),
      timeFigures("time-figures",
                  cl::desc("Figures of the time model, from tbe-fit-times"),
                  cl::value_desc("file.ini"), cl::cat(flagCategory())),
      pins(
          "pin-layout",
          cl::desc(
              "Layouts of inputs, outputs and nodes, as in \"x:NC1HWC0;y:ND\""),
          cl::value_desc("pins"), cl::cat(flagCategory())),
      bufferOptimize(
          "buffer-optimize",
          cl::desc("Whether to fuse through L1 (default: off_optimize)"),
          bufferOptimizeValues(), cl::cat(flagCategory())),
      backend(
          "backend",
          cl::desc("How operators are launched: auto (default), ge or aclnn"),
          cl::value_desc("name"), cl::cat(flagCategory())),
      kvCache("kv-cache",
              cl::desc(
                  "Keep a decoder's cache on the device, for this many tokens"),
              cl::value_desc("length"), cl::cat(flagCategory())) {}

FailureOr<CompileOptions> CompileFlags::options(Location loc) const {
  CompileOptions options{
      {{socVersion, {opInfo.begin(), opInfo.end()}, platformConfig},
       {precisionMode, strategy},
       llvm::join(pins, ";"),
       bufferOptimize,
       {{calibrationInputs.begin(), calibrationInputs.end()},
        calibrationTolerance}}};
  if (calibrationTolerance.getNumOccurrences() && calibrationInputs.empty())
    return emitError(loc, "--calibration-tolerance needs --calibration-input");
  options.target.backend = StringRef(backend).trim().lower();
  options.target.timeFigures = timeFigures;
  if (kvCache.getNumOccurrences())
    options.kvCache = kvCache;
  // Short work stays quiet.
  options.progress = [start =
                          std::chrono::steady_clock::now()](StringRef stage) {
    std::chrono::duration<double> elapsed =
        std::chrono::steady_clock::now() - start;
    if (elapsed > std::chrono::seconds(2))
      llvm::errs() << llvm::formatv("[{0,5:f1} s] {1}\n", elapsed.count(),
                                    stage);
  };
  auto addNames = [&](StringRef text, char separator) {
    text.consume_front("\xEF\xBB\xBF");
    for (StringRef name : llvm::split(text, separator))
      if (!name.trim().empty())
        options.formats.keepDtype.push_back(name.trim().str());
  };
  for (const std::string &value : keepDtype) {
    if (!llvm::sys::fs::is_regular_file(value)) {
      addNames(value, ',');
      continue;
    }
    options.otherInputs.push_back(value);
    auto file = llvm::MemoryBuffer::getFile(value);
    if (!file)
      return emitError(loc)
             << "cannot read '" << value << "': " << file.getError().message();
    StringRef text = (*file)->getBuffer();
    if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}))
      return emitError(loc)
             << "'" << value << "' is in UTF-16; save it as UTF-8";
    for (StringRef line : llvm::split(text, '\r'))
      addNames(line, '\n');
  }
  return options;
}

std::string tbe::printable(StringRef text) {
  std::string result;
  for (char c : text)
    result += std::iscntrl(static_cast<unsigned char>(c))
                  ? "\\x" + llvm::toHex(StringRef(&c, 1))
                  : std::string(1, c);
  return result;
}

static void print(const Diagnostic &diagnostic) {
  using llvm::WithColor;
  for (const Message &message : Message::of(diagnostic)) {
    std::string place = printable(message.place());
    DiagnosticSeverity severity = message.severity;
    raw_ostream &os = severity == DiagnosticSeverity::Error
                          ? WithColor::error(llvm::errs(), place)
                      : severity == DiagnosticSeverity::Warning
                          ? WithColor::warning(llvm::errs(), place)
                      : severity == DiagnosticSeverity::Remark
                          ? WithColor::remark(llvm::errs(), place)
                          : WithColor::note(llvm::errs(), place);
    if (!message.node.empty())
      os << "at '" << printable(message.node) << "': ";
    os << printable(message.text) << "\n";
  }
}

Process::Process(int &argc, char **&argv) {
  // LLVM's handlers pass each signal on to those that came before them.
  TemporaryFolder::removeWithProgram();
  llvm.emplace(argc, argv);
  llvm::sys::AddSignalHandler([](void *) { TemporaryFolder::removeAll(); },
                              nullptr);
  // A cap on memory or on file size gives an error, and not a crash.
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    llvm::errs() << "error: out of memory\n";
    llvm::sys::RunInterruptHandlers();
    TemporaryFolder::removeAll();
    std::_Exit(1);
  });
  std::signal(SIGXFSZ, SIG_IGN);
  // A cause that LLVM knows, such as a full disk, is no crash.
  llvm::install_fatal_error_handler(
      [](void *, const char *reason, bool isCrash) {
        llvm::errs() << "error: " << reason
                     << (isCrash ? "; is the input damaged?\n" : "\n");
        llvm::sys::RunInterruptHandlers();
        TemporaryFolder::removeAll();
        std::_Exit(1);
      });
  cl::AddExtraVersionPrinter(
      [](raw_ostream &os) { os << "tbe-mlir " TBE_VERSION "\n"; });
}

Driver::Driver(int argc, char **argv, StringRef overview)
    : context(MLIRContext::Threading::DISABLED) {
  refuseUnknownFlags(argc, argv, [](const cl::Option &option) {
    return llvm::is_contained(option.Categories, &flagCategory()) ||
           llvm::is_contained({"help", "version", "color"}, option.ArgStr);
  });
  for (char *argument : ArrayRef(argv, argc)) {
    std::string flag = StringRef(argument).split('=').first.str();
    std::ranges::replace(flag, '_', '-');
    if (flag.starts_with('-') &&
        cl::getRegisteredOptions().contains(StringRef(flag).ltrim('-')))
      llvm::copy(flag, argument);
  }
  cl::HideUnrelatedOptions(flagCategory());
  cl::ParseCommandLineOptions(argc, argv, overview);

  DialectRegistry registry;
  registerDialects(registry);

  context.appendDialectRegistry(registry);
  allowThreads(context);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(print);
}

int Driver::fail(const Twine &message) {
  emitError(UnknownLoc::get(&context), message);
  return 1;
}

LogicalResult Driver::refuse(ArrayRef<const cl::Option *> flags,
                             const Twine &when) {
  for (const cl::Option *flag : flags)
    if (flag->getNumOccurrences())
      return emitError(UnknownLoc::get(&context))
             << (flag->ArgStr.size() == 1 ? "-" : "--") << flag->ArgStr
             << " has no effect " << when;
  return success();
}

FailureOr<InputShapes> Driver::check(const ModelFlags &flags) {
  Location loc = UnknownLoc::get(&context);
  // A platform file may describe a chip that is not built in.
  cl::Option *platform = cl::getRegisteredOptions().lookup("platform-config");
  if (absl::Status status = Chip::find(flags.socVersion).status();
      flags.socVersion.getNumOccurrences() && !status.ok() &&
      !(platform && platform->getNumOccurrences()))
    return emitError(loc) << messageOf(status);
  return InputShapes::parse(llvm::join(flags.inputShape, ";"), loc);
}
