#include "tbe/Compiler/Result.h"

#include "tbe/Dialect/IR/Tensors.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tbe;

static Message describe(const Diagnostic &diagnostic) {
  Message message{diagnostic.getSeverity(), diagnostic.str()};
  Location loc = diagnostic.getLocation();
  if (loc->findInstanceOf<NameLoc>())
    message.node = sourceName(loc);
  if (auto place = loc->findInstanceOf<FileLineColLoc>()) {
    message.file = place.getFilename().str();
    message.line = place.getLine();
    message.column = place.getColumn();
  }
  return message;
}

std::vector<Message> Message::of(const Diagnostic &diagnostic) {
  std::vector<Message> messages = {describe(diagnostic)};
  for (const Diagnostic &note : diagnostic.getNotes())
    messages.push_back(describe(note));
  return messages;
}

std::string Message::place() const {
  return line == 0 ? file : llvm::formatv("{0}:{1}:{2}", file, line, column);
}

static StringRef nameOf(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Note:
    return "note";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Remark:
    return "remark";
  }
  llvm_unreachable("unknown severity");
}

std::string Message::str() const {
  std::string where = place();
  return llvm::formatv("{0}{1}: {2}{3}", where.empty() ? "" : where + ": ",
                       nameOf(severity),
                       node.empty() ? "" : "at '" + node + "': ", text);
}

std::string tbe::spell(ArrayRef<Message> messages) {
  return llvm::join(llvm::map_range(messages, std::mem_fn(&Message::str)),
                    "\n");
}
