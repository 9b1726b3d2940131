#include "SourceKernels.h"

#include "HostDevice/AscendC/Instructions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/xxhash.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace tbe;
using Path = std::filesystem::path;

static absl::Status writeFile(const Path &path, StringRef text) {
  if (Error error = writeToOutput(path.string(), [&](raw_ostream &os) {
        os << text;
        return Error::success();
      }))
    return invalid("cannot write '", path.string(),
                   "': ", toString(std::move(error)));
  return absl::OkStatus();
}

static absl::StatusOr<std::string> readFile(const Path &path) {
  auto file = MemoryBuffer::getFile(path.string());
  if (!file)
    return invalid("cannot read '", path.string(),
                   "': ", file.getError().message());
  return (*file)->getBuffer().str();
}

/// One unit for all, since starting the compiler takes most of the time.
static absl::StatusOr<std::string> join(const std::vector<Path> &sources) {
  std::string unit = "#include \"kernel_operator.h\"\n";
  for (const Path &source : sources) {
    std::string name = source.stem();
    if (!all_of(name, [](char c) { return isAlnum(c) || c == '_'; }))
      return invalid("'", source.string(), "' does not name a kernel");
    TBE_ASSIGN_OR_RETURN(std::string text, readFile(source));
    StringRef body = text;
    body.consume_front("\xEF\xBB\xBF");
    unit += formatv(R"(namespace {0}_file {{
#line 1 "{0}.cpp"
{1}
}
extern "C" const tbe::model::Entry {0}{2} = tbe::model::EntryOf<{0}_file::{0}>::kEntry;
)",
                    name, body, model::kEntrySuffix);
  }
  return unit;
}

static absl::Status compile(const std::string &compiler,
                            const std::string &unit, const Path &scratch,
                            const std::string &library) {
  ErrorOr<std::string> program = sys::findProgramByName(compiler);
  if (!program || !sys::fs::can_execute(*program))
    return invalid(
        "generated kernels need a C++ compiler on the host, but there is no '",
        compiler, "'; install one, or name it in CXX");
  std::string source = scratch / "kernels.cpp", log = scratch / "log";
  TBE_RETURN_IF_ERROR(
      writeFile(scratch / "Instructions.h", kModelInstructions));
  TBE_RETURN_IF_ERROR(writeFile(scratch / "kernel_operator.h", kModelApi));
  TBE_RETURN_IF_ERROR(writeFile(source, unit));
  // The model does the arithmetic, so optimising would gain nothing.
  if (sys::ExecuteAndWait(
          *program,
          {compiler, "-std=c++17", "-shared", "-fPIC", "-nostdlib", "-fno-rtti",
           "-fvisibility-inlines-hidden", "-o", library, source},
          std::nullopt, {StringRef(), log, log}) == 0)
    return absl::OkStatus();
  TBE_ASSIGN_OR_RETURN(std::string messages, readFile(log));
  return invalid("'", compiler, "' cannot compile the generated kernels:\n",
                 StringRef(messages).rtrim().str());
}

absl::StatusOr<std::string> tbe::buildSources(const std::vector<Path> &sources,
                                              const Path &scratch) {
  TBE_ASSIGN_OR_RETURN(std::string unit, join(sources));
  std::string compiler = sys::Process::GetEnv("CXX").value_or("c++");
  SmallString<128> cache;
  if (sys::path::cache_directory(cache))
    sys::path::append(cache, "tbe-mlir", "kernels");
  if (cache.empty() ||
      sys::fs::create_directories(cache, /*IgnoreExisting=*/true,
                                  sys::fs::owner_all) ||
      !sys::fs::can_write(cache))
    cache = scratch.string();
  // The pruning takes only files of this prefix.
  XXH128_hash_t digest = xxh3_128bits(arrayRefFromStringRef(
      unit + kModelInstructions + kModelApi + sys::getProcessTriple()));
  std::string library = formatv("{0}/llvmcache-{1:x-}{2:x-}.so", cache,
                                digest.high64, digest.low64);
  if (sys::fs::exists(library))
    return library;
  pruneCache(cache, {.MaxSizeBytes = 256 << 20});
  SmallString<128> unfinished;
  sys::fs::createUniquePath(library + ".%%%%%%%%", unfinished,
                            /*MakeAbsolute=*/false);
  TBE_RETURN_IF_ERROR(compile(compiler, unit, scratch, unfinished.str().str()));
  if (std::error_code error = sys::fs::rename(unfinished, library))
    return invalid("cannot write '", library, "': ", error.message());
  return library;
}
