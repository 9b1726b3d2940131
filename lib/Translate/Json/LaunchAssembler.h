// Builds a function around an imported launch.

#ifndef TBE_LIB_TRANSLATE_JSON_LAUNCHASSEMBLER_H
#define TBE_LIB_TRANSLATE_JSON_LAUNCHASSEMBLER_H

#include "DescFields.h"
#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe::op_json {

/// The files say nothing of addresses or of the sizes of unknown dims, so each
/// buffer and each such size becomes an argument.
class LaunchAssembler {
public:
  /// Adds a function to `module`, whose name is `name` or like it.
  LaunchAssembler(mlir::ModuleOp module, llvm::StringRef name);

  /// A tensor in a buffer of its own, unless the descriptor has its value.
  LaunchTensor newTensor(TensorDescAttr desc);

  LaunchOp createLaunch(llvm::StringRef type,
                        llvm::ArrayRef<LaunchParam> inputs,
                        llvm::ArrayRef<LaunchParam> outputs,
                        llvm::ArrayRef<CallAttribute> attributes = {});

  mlir::ImplicitLocOpBuilder builder;

private:
  mlir::Value addArgument(mlir::Type type);

  mlir::func::FuncOp function;
};

/// The sizes that the RNN formats take from an operator's attributes.
std::optional<RnnSizes> findRnnSizes(llvm::ArrayRef<CallAttribute> attributes);

/// The keys that some rules are about. The rules are separated by spaces.
struct RuleKeys {
  llvm::StringRef rules, keys;
};

/// Calls `importEntry` on each entry of `file`, with a module whose target is
/// `chip`. Null if any call, or the verifier, fails. An error that cites a rule
/// gets that rule's keys, since its own words are the dialect's.
mlir::OwningOpRef<mlir::ModuleOp>
importEntries(llvm::MemoryBufferRef file, mlir::MLIRContext &context,
              const std::optional<Chip> &chip,
              llvm::ArrayRef<RuleKeys> ruleKeys,
              llvm::function_ref<llvm::LogicalResult(Fields &, mlir::ModuleOp)>
                  importEntry);

/// The chip that the caller or the file has chosen so far.
std::optional<Chip> findChip(mlir::ModuleOp module);

} // namespace tbe::op_json

#endif // TBE_LIB_TRANSLATE_JSON_LAUNCHASSEMBLER_H
