// Answers and diagnostics as plain values, which outlive any MLIR context.

#ifndef TBE_COMPILER_RESULT_H
#define TBE_COMPILER_RESULT_H

#include "mlir/IR/Diagnostics.h"

#include <variant>

namespace tbe {

struct Message {
  /// `diagnostic`, and then its notes.
  static std::vector<Message> of(const mlir::Diagnostic &diagnostic);

  /// `file:line:column`, with the parts that it has.
  std::string place() const;
  /// As the tools print it: `place: error: at 'node': text`.
  std::string str() const;

  mlir::DiagnosticSeverity severity = mlir::DiagnosticSeverity::Error;
  std::string text;
  /// The source nodes that it is about, if any.
  std::string node;
  std::string file;
  /// Zero if unknown.
  unsigned line = 0, column = 0;
};

/// One message on each line.
std::string spell(llvm::ArrayRef<Message> messages);

/// Has a value, or an error among its messages. Warnings and remarks come with
/// either.
template <typename T = std::monostate>
struct [[nodiscard]] Result : std::optional<T> {
  std::vector<Message> messages;
};

/// Calls `work`, which gives a `FailureOr<T>`, and keeps what it emits on
/// `context` from every other handler.
template <typename T = std::monostate, typename Work>
Result<T> collectMessages(mlir::MLIRContext &context, Work work) {
  std::vector<Message> messages;
  mlir::ScopedDiagnosticHandler handler(
      &context, [&](mlir::Diagnostic &diagnostic) {
        llvm::append_range(messages, Message::of(diagnostic));
      });
  mlir::FailureOr<T> value = work();
  return {std::move(value), std::move(messages)};
}

} // namespace tbe

#endif // TBE_COMPILER_RESULT_H
