#include "tbe/Execution/CompiledModel.h"

#include "Files/TemporaryFolder.h"
#include "Runtime/Digest.h"
#include "Runtime/Manifest.h"
#include "Runtime/ModelFolder.h"
#include "SourceKernels.h"
#include "tbe/HostDevice/HostDevice.h"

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
namespace fs = llvm::sys::fs;
namespace orc = llvm::orc;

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

static Expected<std::unique_ptr<llvm::MemoryBuffer>>
readChecked(const std::string &path, uint64_t digest) {
  if (fs::exists(path) && !fs::is_regular_file(path))
    return llvm::createStringError("it is not a regular file");
  // A copy, unlike a mapping, cannot change once it has been checked.
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/true,
                                          /*IsVolatile=*/true);
  if (!file)
    return llvm::errorCodeToError(file.getError());
  if (Digest::of((*file)->getBuffer()) != digest)
    return llvm::createStringError(
        llvm::Twine("it is damaged, or is not the one that ") +
        folder::kManifest + " was written with");
  return std::move(*file);
}

/// The result keeps its linker alive.
static Expected<std::shared_ptr<const TbeModel>>
linkObject(const std::string &path, uint64_t digest) {
  auto file = readChecked(path, digest);
  if (!file)
    return file.takeError();
  static std::once_flag initialized;
  std::call_once(initialized, llvm::InitializeNativeTarget);
  std::shared_ptr<orc::LLJIT> linker;
  if (Error error = orc::LLJITBuilder().create().moveInto(linker))
    return error;
  // The lookup fails too, and a library prints nothing.
  linker->getExecutionSession().setErrorReporter(llvm::consumeError);
  Expected<std::string> symbol =
      findModelSymbol(**file, linker->getTargetTriple());
  if (!symbol)
    return symbol.takeError();
  if (Error error = linker->getMainJITDylib().define(orc::absoluteSymbols(
          {{linker->mangleAndIntern("tbeLaunch"),
            orc::ExecutorSymbolDef::fromPtr(&tbeLaunch)},
           {linker->mangleAndIntern("tbeRequire"),
            orc::ExecutorSymbolDef::fromPtr(&tbeRequire)}})))
    return error;
  if (Error error = linker->addObjectFile(std::move(*file)))
    return error;
  Expected<orc::ExecutorAddr> address = linker->lookup(*symbol);
  if (!address)
    return address.takeError();
  return std::shared_ptr<const TbeModel>(linker,
                                         address->toPtr<const TbeModel *>());
}

absl::StatusOr<CompiledModel> CompiledModel::load(const std::string &folder) {
  CompiledModel result;
  result.folder =
      folder.empty() || folder.ends_with('/') ? folder : folder + "/";
  TBE_ASSIGN_OR_RETURN(result.digests,
                       readManifest(result.folder + folder::kManifest));
  std::string path = result.folder + folder::kObject;
  if (Error error = linkObject(path, result.digests[folder::kObject])
                        .moveInto(result.model))
    return invalid("cannot load '", path,
                   "': ", llvm::toString(std::move(error)));
  TBE_ASSIGN_OR_RETURN(result.ports, ModelSignature::of(*result.model));
  return result;
}

namespace {
/// AscendCL, and the host device's own functions.
struct HostDevice {
  acl::Library acl;
  decltype(&tbeHostDeviceTrace) trace;
  decltype(&tbeHostDeviceBuildKernel) buildKernel;
  decltype(&tbeHostDeviceAdoptKernel) adoptKernel;

  /// By file name, so that the run path of the program or module finds it.
  static absl::StatusOr<HostDevice> load() {
    TBE_ASSIGN_OR_RETURN(acl::Library library,
                         acl::Library::load(TBE_HOST_DEVICE));
    void *handle = dlopen(TBE_HOST_DEVICE, RTLD_NOW | RTLD_NOLOAD);
    return HostDevice{
        library,
        reinterpret_cast<decltype(trace)>(dlsym(handle, "tbeHostDeviceTrace")),
        reinterpret_cast<decltype(buildKernel)>(
            dlsym(handle, "tbeHostDeviceBuildKernel")),
        reinterpret_cast<decltype(adoptKernel)>(
            dlsym(handle, "tbeHostDeviceAdoptKernel"))};
  }
};
} // namespace

absl::Status tbe::traceHostDevice(const std::string &path) {
  TBE_ASSIGN_OR_RETURN(HostDevice host, HostDevice::load());
  return host.acl.check(host.trace(path.empty() ? nullptr : path.c_str()),
                        "tracing");
}

/// A group whose request is missing runs member by member. So does one of
/// version 1 that CANN would not build.
static absl::Status
buildBinaries(const HostDevice &host, const std::string &root,
              const std::map<std::string, uint64_t> &digests,
              const char *binaries, int64_t version) {
  for (const auto &[file, digest] : digests) {
    std::string path = root + file;
    if (!file.ends_with(folder::kKernelRequestSuffix) || !fs::exists(path))
      continue;
    if (Error error = readChecked(path, digest).takeError())
      return invalid("cannot load '", path,
                     "': ", llvm::toString(std::move(error)));
    absl::Status built =
        host.acl.check(host.buildKernel(path.c_str(), binaries),
                       "the host device's op compiler");
    if (version != 1 || acl::errorOf(built) != acl::kNotSupported)
      TBE_RETURN_IF_ERROR(built);
  }
  return absl::OkStatus();
}

/// They are taken as they are now, so that people can try their changes.
static absl::Status adoptSources(const HostDevice &host,
                                 const std::string &root,
                                 const std::map<std::string, uint64_t> &digests,
                                 const std::filesystem::path &binaries) {
  std::vector<std::filesystem::path> sources;
  for (const auto &[file, digest] : digests)
    if (file.ends_with(folder::kKernelSourceSuffix))
      sources.emplace_back(root + file);
  if (sources.empty())
    return absl::OkStatus();
  TBE_ASSIGN_OR_RETURN(std::string library, buildSources(sources, binaries));
  for (std::filesystem::path &path : sources)
    TBE_RETURN_IF_ERROR(host.acl.check(
        host.adoptKernel(
            library.c_str(),
            path.replace_extension(folder::kKernelFactsSuffix).c_str(),
            binaries.c_str()),
        "loading a generated kernel"));
  return absl::OkStatus();
}

absl::StatusOr<Session>
CompiledModel::open(const ExecutionOptions &options) const {
  auto create = [&](const acl::Library &acl,
                    std::string kernels) -> absl::StatusOr<Session> {
    TBE_ASSIGN_OR_RETURN(Device device, Device::open(acl, options.device));
    return Session::create(model, std::move(device),
                           {folder + folder::kWeights, std::move(kernels),
                            options.stream, options.checkChip});
  };
  if (!options.aclLibrary.empty()) {
    if (options.runsSources)
      return invalid("only the host device runs the source of a kernel; for a "
                     "device, build it with tbe-build-kernels");
    TBE_ASSIGN_OR_RETURN(acl::Library acl,
                         acl::Library::load(options.aclLibrary));
    return create(acl, options.useBinaries ? folder + folder::kKernels : "");
  }

  TBE_ASSIGN_OR_RETURN(HostDevice host, HostDevice::load());
  if (!options.useBinaries && !options.runsSources)
    return create(host.acl, "");
  // The stand-in binaries must never lie among the files for a real device.
  TemporaryFolder binaries;
  if (std::error_code error = binaries.create("tbe-kernels"))
    return invalid("cannot create a temporary folder: ", error.message());
  TBE_RETURN_IF_ERROR(options.runsSources
                          ? adoptSources(host, folder, digests, binaries.path())
                          : buildBinaries(host, folder, digests,
                                          binaries.path().c_str(),
                                          model->header->version));
  TBE_ASSIGN_OR_RETURN(Session session, create(host.acl, binaries.path()));
  // Running the members instead would pass for a check of the source.
  if (options.runsSources && !session.fallbacks().empty())
    return invalid(session.fallbacks().front());
  return session;
}
