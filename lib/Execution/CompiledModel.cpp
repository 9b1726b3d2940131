#include "tbe/Execution/CompiledModel.h"

#include "tbe/HostDevice/HostDevice.h"
#include "tbe/Runtime/ModelFolder.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/TargetSelect.h"

#include <dlfcn.h>

using namespace tbe;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
namespace orc = llvm::orc;

static Error toError(const absl::Status &status) {
  return status.ok() ? Error::success()
                     : llvm::createStringError(std::string(status.message()));
}

static Expected<std::string> findModelSymbol(llvm::MemoryBufferRef file,
                                             const llvm::Triple &host) {
  auto object = llvm::object::ObjectFile::createObjectFile(file);
  if (!object)
    return object.takeError();
  if ((*object)->getArch() != host.getArch())
    return llvm::createStringError(
        "it was compiled for " +
        llvm::Triple::getArchTypeName((*object)->getArch()) +
        ", but this host is " + host.getArchName());
  for (const llvm::object::SymbolRef &symbol : (*object)->symbols()) {
    Expected<StringRef> name = symbol.getName();
    if (!name)
      return name.takeError();
    // The private parts of a model have a suffix.
    if (name->starts_with(folder::kSymbolPrefix) && !name->contains('.'))
      return name->str();
  }
  return llvm::createStringError("it defines no model");
}

static Expected<const TbeModel *> link(orc::LLJIT &linker,
                                       const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::errorCodeToError(file.getError());
  Expected<std::string> symbol =
      findModelSymbol(**file, linker.getTargetTriple());
  if (!symbol)
    return symbol.takeError();
  if (Error error = linker.getMainJITDylib().define(orc::absoluteSymbols(
          {{linker.mangleAndIntern("tbeLaunch"),
            orc::ExecutorSymbolDef::fromPtr(&tbeLaunch)},
           {linker.mangleAndIntern("tbeRequire"),
            orc::ExecutorSymbolDef::fromPtr(&tbeRequire)}})))
    return error;
  if (Error error = linker.addObjectFile(std::move(*file)))
    return error;
  Expected<orc::ExecutorAddr> address = linker.lookup(*symbol);
  if (!address)
    return address.takeError();
  return address->toPtr<const TbeModel *>();
}

CompiledModel::CompiledModel() = default;
CompiledModel::CompiledModel(CompiledModel &&) noexcept = default;
CompiledModel::~CompiledModel() = default;

Expected<CompiledModel> CompiledModel::load(StringRef folder) {
  static std::once_flag initialized;
  std::call_once(initialized, llvm::InitializeNativeTarget);
  CompiledModel result;
  result.folder = folder.str() + "/";
  if (Error error = orc::LLJITBuilder().create().moveInto(result.linker))
    return error;
  std::string path = result.folder + folder::kObject;
  if (Error error = link(*result.linker, path).moveInto(result.model))
    return llvm::createStringError("cannot load '" + path +
                                   "': " + llvm::toString(std::move(error)));
  absl::StatusOr<ModelSignature> signature = ModelSignature::of(*result.model);
  if (!signature.ok())
    return toError(signature.status());
  result.ports = *std::move(signature);
  return result;
}

namespace {
/// AscendCL, and the host device's own functions.
struct HostDevice {
  acl::Library acl;
  decltype(&tbeHostDeviceTrace) trace;
  decltype(&tbeHostDeviceBuildKernel) buildKernel;

  static absl::StatusOr<HostDevice> load() {
    TBE_ASSIGN_OR_RETURN(acl::Library library,
                         acl::Library::load(TBE_HOST_DEVICE));
    void *handle = dlopen(TBE_HOST_DEVICE, RTLD_NOW | RTLD_NOLOAD);
    return HostDevice{
        library,
        reinterpret_cast<decltype(trace)>(dlsym(handle, "tbeHostDeviceTrace")),
        reinterpret_cast<decltype(buildKernel)>(
            dlsym(handle, "tbeHostDeviceBuildKernel"))};
  }
};
} // namespace

static absl::Status buildBinaries(const HostDevice &device,
                                  const std::string &requests,
                                  const char *binaries) {
  std::error_code error;
  for (llvm::sys::fs::directory_iterator entry(requests, error), end;
       entry != end && !error; entry.increment(error))
    if (entry->path().ends_with(folder::kKernelRequestSuffix))
      TBE_RETURN_IF_ERROR(
          device.acl.check(device.buildKernel(entry->path().c_str(), binaries),
                           "the host device's op compiler"));
  return error ? invalid("cannot read '", requests, "': ", error.message())
               : absl::OkStatus();
}

Expected<std::vector<Array>>
CompiledModel::runOnHostDevice(llvm::ArrayRef<Array> inputs,
                               const HostRunOptions &options) const {
  // The stand-in binaries must never lie among the files for a real device.
  llvm::SmallString<128> binaries;
  if (std::error_code error =
          llvm::sys::fs::createUniqueDirectory("tbe-kernels", binaries))
    return llvm::createStringError("cannot create a temporary folder: " +
                                   error.message());
  llvm::scope_exit cleanUp(
      [&] { std::ignore = llvm::sys::fs::remove_directories(binaries); });

  auto run = [&]() -> absl::StatusOr<std::vector<Array>> {
    TBE_RETURN_IF_ERROR(ports.checkInputs(inputs));
    TBE_ASSIGN_OR_RETURN(HostDevice device, HostDevice::load());
    if (options.buildBinaries)
      TBE_RETURN_IF_ERROR(
          buildBinaries(device, folder + folder::kKernels, binaries.c_str()));
    TBE_ASSIGN_OR_RETURN(
        Session session,
        Session::create(*model, device.acl,
                        {folder + folder::kWeights, binaries.c_str()}));
    if (options.tracePath.empty())
      return session.run(inputs);
    TBE_RETURN_IF_ERROR(
        device.acl.check(device.trace(options.tracePath.c_str()), "tracing"));
    llvm::scope_exit endTrace([&] { device.trace(nullptr); });
    return session.run(inputs);
  };
  absl::StatusOr<std::vector<Array>> outputs = run();
  if (!outputs.ok())
    return toError(outputs.status());
  return *std::move(outputs);
}
