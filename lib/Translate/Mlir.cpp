#include "tbe/Translate/Mlir.h"

#include "ByteOrderMark.h"
#include "Bytecode/Structure.h"
#include "Dialect/IR/Limits.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace tbe;

LogicalResult tbe::checkNesting(llvm::MemoryBufferRef file,
                                MLIRContext &context) {
  std::optional<size_t> offset =
      isBytecode(file) ? std::nullopt : findExcessNesting(file.getBuffer());
  if (!offset)
    return success();
  StringRef before = file.getBuffer().take_front(*offset);
  return emitError(FileLineColLoc::get(&context, file.getBufferIdentifier(),
                                       before.count('\n') + 1,
                                       *offset - before.rfind('\n')))
         << "this nests more than " << kMaxMlirNesting << " levels deep";
}

LogicalResult tbe::prepareMlir(std::unique_ptr<llvm::MemoryBuffer> &file,
                               MLIRContext &context) {
  StringRef text = file->getBuffer(), name = file->getBufferIdentifier();
  if (isBytecode(*file))
    return tbe::bytecode::checkStructure(
        text, FileLineColLoc::get(&context, name, 0, 0));
  if (failed(
          skipByteOrderMark(text, FileLineColLoc::get(&context, name, 0, 0))))
    return failure();
  if (text.size() != file->getBufferSize())
    file = llvm::MemoryBuffer::getMemBufferCopy(text, name);
  return checkNesting(*file, context);
}

OwningOpRef<ModuleOp> tbe::importMlir(std::unique_ptr<llvm::MemoryBuffer> file,
                                      MLIRContext &context) {
  if (failed(prepareMlir(file, context)))
    return nullptr;
  // Weights in bytecode stay in the buffer, which they then own.
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(file), SMLoc());
  const llvm::MemoryBuffer &read = *sources->getMemoryBuffer(1);
  Location loc =
      FileLineColLoc::get(&context, read.getBufferIdentifier(), 0, 0);
  if (!isBytecode(read)) {
    bool hasSaidWhy = false;
    ScopedDiagnosticHandler listener(&context, [&](Diagnostic &diagnostic) {
      hasSaidWhy |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
      return failure();
    });
    OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
    if (!module && !hasSaidWhy)
      emitError(loc, kSilentParserFailure);
    return module;
  }
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(&context, /*verifyAfterParse=*/false));
  // MLIR's reader gives up on some damage without a word.
  if (!module)
    emitError(loc, "this bytecode cannot be read");
  else if (failed(tbe::bytecode::checkContents(*module, loc)) ||
           failed(verify(*module)))
    return nullptr;
  return module;
}
