#include "tbe/Runtime/Acl.h"

#include "absl/strings/str_cat.h"

#include <dlfcn.h>

using namespace tbe;
using namespace tbe::acl;

absl::StatusOr<Library> Library::load(const std::string &path) {
  void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return invalid("cannot load AscendCL: ", dlerror());
  Library library;
#define TBE_ACL_FUNCTION(result, name, ...)                                    \
  library.name =                                                               \
      reinterpret_cast<decltype(library.name)>(dlsym(handle, #name));          \
  if (!library.name)                                                           \
    return invalid("'", path, "' does not define " #name);
#include "tbe/Runtime/AclFunctions.def"
  return library;
}

absl::Status Library::check(Error error, std::string_view function) const {
  if (error == kSuccess)
    return absl::OkStatus();
  const char *message = aclGetRecentErrMsg();
  return absl::InternalError(
      absl::StrCat(std::string(function), " failed with ACL error ", error,
                   message ? ": " : "", message ? message : ""));
}
