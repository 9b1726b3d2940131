#include "Artifacts.h"
#include "Runtime/Digest.h"
#include "Runtime/ModelFolder.h"
#include "tbe/Conversion/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace tbe;

LogicalResult ProgramWriter::start(func::FuncOp function, StringRef chip,
                                   HostCpu cpu) {
  auto module = function->getParentOfType<ModuleOp>();
  PassManager toLlvm(module.getContext());
  // LLVM reads the result at once, and no pass does.
  toLlvm.enableVerifier(false);
  toLlvm.addPass(createConvertTbeToLLVMPass());
  auto header = [&](raw_ostream &os) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    writeHeader(function, chip, stream);
    digests[folder::kHeader] = Digest::of(text);
    os << text;
    return success();
  };
  auto weights = [&](raw_ostream &os) {
    return writeWeights(function, os, digests);
  };
  FailureOr<int64_t> bytes = measureWeights(function);
  if (failed(bytes) || failed(staged.addFile(folder::kHeader, header)) ||
      failed(writeKernelRequests(function, staged, digests)) ||
      failed(staged.addFile(folder::kWeights, weights, *bytes)) ||
      failed(toLlvm.run(module)))
    return failure();
  object = startObject(module, cpu);
  return success(succeeded(object));
}

LogicalResult ProgramWriter::finish() {
  auto code = [&](raw_ostream &os) {
    SmallString<0> bytes = object->get();
    digests[folder::kObject] = Digest::of(bytes.str());
    os << bytes;
    return success();
  };
  auto manifest = [&](raw_ostream &os) {
    writeManifest(digests, os);
    return success();
  };
  return success(succeeded(staged.addFile(folder::kObject, code)) &&
                 succeeded(staged.addFile(folder::kManifest, manifest)));
}
