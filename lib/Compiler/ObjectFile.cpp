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

LogicalResult tbe::writeObject(ModuleOp module, HostCpu cpu,
                               llvm::raw_pwrite_stream &os) {
  static std::once_flag initialized;
  std::call_once(initialized, initializeBackEnds);
  llvm::Triple triple = tripleOf(cpu);
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return emitError(module.getLoc())
           << "this LLVM cannot compile for " << triple.str() << ": " << error;
  // The code is a list of calls, which optimisation would not speed up.
  std::unique_ptr<llvm::TargetMachine> machine(
      target->createTargetMachine(triple, "generic", "", {}, llvm::Reloc::PIC_,
                                  std::nullopt, llvm::CodeGenOptLevel::None));

  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(module, context, "model");
  if (!translated)
    return failure();
  translated->setTargetTriple(triple);
  translated->setDataLayout(machine->createDataLayout());
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, os, nullptr,
                                   llvm::CodeGenFileType::ObjectFile))
    return emitError(module.getLoc())
           << "this LLVM cannot write objects for " << triple.str();
  passes.run(*translated);
  return success();
}
