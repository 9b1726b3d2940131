#include "tbe/Runtime/Acl.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include <dlfcn.h>
#include <filesystem>

using namespace tbe;
using namespace tbe::acl;

static constexpr char kErrorPayload[] = "tbe.acl.Error";

/// Takes each function from the first of the two libraries that has it.
static absl::StatusOr<Library> resolve(void *first, void *second,
                                       std::string_view owner) {
  auto find = [&](const char *name) {
    void *found = dlsym(first, name);
    return found ? found : dlsym(second, name);
  };
  Library library;
#define TBE_ACL_FUNCTION(result, name, ...)                                    \
  library.name = reinterpret_cast<decltype(library.name)>(find(#name));        \
  if (!library.name)                                                           \
    return invalid(owner, " lacks AscendCL's " #name);
#include "tbe/Runtime/AclFunctions.def"
  library.setChip =
      reinterpret_cast<decltype(library.setChip)>(find("tbeHostDeviceSetChip"));
  return library;
}

absl::StatusOr<Library> Library::load(const std::string &path) {
  if (path.empty())
    return invalid("the path of the AscendCL library is empty");
  void *core = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL), *compiler = core;
  if (core && dlsym(core, "aclInit") && !dlsym(core, "aclopCompileAndExecute"))
    compiler = dlopen(std::filesystem::path(path)
                          .replace_filename("libacl_op_compiler.so")
                          .c_str(),
                      RTLD_NOW | RTLD_LOCAL);
  if (!compiler)
    return invalid("cannot load AscendCL: ", dlerror());
  return resolve(core, compiler, "'" + path + "'");
}

absl::StatusOr<Library> Library::linked() {
  return resolve(RTLD_DEFAULT, RTLD_DEFAULT,
                 "what this program is linked with");
}

absl::Status Library::explain(Error error, std::string_view function) const {
  const char *message = aclGetRecentErrMsg();
  absl::Status status = absl::InternalError(absl::StrCat(
      std::string(function), " failed",
      error == kSuccess ? "" : absl::StrCat(" with ACL error ", error),
      message ? ": " : "", message ? message : ""));
  status.SetPayload(kErrorPayload, absl::Cord(absl::AlphaNum(error).Piece()));
  return status;
}

Error acl::errorOf(const absl::Status &status) {
  Error error = kSuccess;
  auto payload = status.GetPayload(kErrorPayload);
  return payload && absl::SimpleAtoi(std::string(*payload), &error) ? error
                                                                    : kSuccess;
}
