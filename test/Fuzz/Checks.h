// What must hold for any input: a valid result, or else an error.

#ifndef TBE_TEST_FUZZ_CHECKS_H
#define TBE_TEST_FUZZ_CHECKS_H

#include "mlir/IR/BuiltinOps.h"

#include <random>

namespace tbe::fuzz {

/// A context with the dialects and passes of tbe-opt.
class Checker {
public:
  Checker();

  /// Notes a fault unless `module` verifies, or is null after an error. Gives
  /// whether it is one to go on with.
  bool checkOutcome(mlir::ModuleOp module);
  /// Notes a fault unless its text and its bytecode give the same module back.
  void checkRoundTrips(mlir::ModuleOp module);
  /// Runs one pass, given as on the command line, and checks the outcome.
  bool run(llvm::StringRef pass, mlir::ModuleOp module);
  /// Runs the pipeline on a copy, for a random chip. On the way, it gives the
  /// output of each stage to `detours` random sequences of passes.
  void runPasses(mlir::ModuleOp module, int detours, std::mt19937 &random);

  mlir::MLIRContext context;
  /// Empty if all is well.
  std::string faults;
  /// The passes that the IR at hand has been through.
  std::string history;
  int64_t passesRun = 0, passesSucceeded = 0;

private:
  void noteFault(const llvm::Twine &what);

  std::string errors;
};

} // namespace tbe::fuzz

#endif // TBE_TEST_FUZZ_CHECKS_H
