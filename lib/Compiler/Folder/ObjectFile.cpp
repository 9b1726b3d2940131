#include "Artifacts.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Config/Targets.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>

using namespace mlir;
using namespace tbe;

static llvm::Triple tripleOf(HostCpu cpu) {
  if (cpu == HostCpu::Native)
    return llvm::Triple(llvm::sys::getProcessTriple());
  return llvm::Triple(cpu == HostCpu::X86 ? "x86_64-unknown-linux-gnu"
                                          : "aarch64-unknown-linux-gnu");
}

/// Naming no other back end keeps the rest out of a static link.
static void initializeBackEnds() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
#if LLVM_HAS_X86_TARGET
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
#endif
#if LLVM_HAS_AARCH64_TARGET
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
#endif
}

namespace {
/// The members are in the order in which they need each other.
struct Job {
  std::unique_ptr<llvm::TargetMachine> machine;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  SmallString<0> code;
  llvm::raw_svector_ostream os{code};
  llvm::legacy::PassManager passes;
};
} // namespace

FailureOr<std::future<SmallString<0>>> tbe::startObject(ModuleOp module,
                                                        HostCpu cpu) {
  static std::once_flag initialized;
  std::call_once(initialized, initializeBackEnds);
  llvm::Triple triple = tripleOf(cpu);
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return emitError(module.getLoc())
           << "this LLVM cannot compile for " << triple.str() << ": " << error;
  auto job = std::make_unique<Job>();
  // The code is a list of calls, which optimisation would not speed up.
  job->machine.reset(
      target->createTargetMachine(triple, "generic", "", {}, llvm::Reloc::PIC_,
                                  std::nullopt, llvm::CodeGenOptLevel::None));
  job->module = translateModuleToLLVMIR(module, job->context, "model");
  if (!job->module)
    return failure();
  job->module->setTargetTriple(triple);
  job->module->setDataLayout(job->machine->createDataLayout());
  if (job->machine->addPassesToEmitFile(job->passes, job->os, nullptr,
                                        llvm::CodeGenFileType::ObjectFile))
    return emitError(module.getLoc())
           << "this LLVM cannot write objects for " << triple.str();
  return std::async([job = std::move(job)]() mutable {
    std::unique_ptr<Job> own = std::move(job);
    own->passes.run(*own->module);
    return std::move(own->code);
  });
}
