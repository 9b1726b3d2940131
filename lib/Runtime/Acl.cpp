#include "tbe/Runtime/Acl.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include <dlfcn.h>
#include <filesystem>
#include <functional>
#include <vector>

using namespace tbe;
using namespace tbe::acl;

static constexpr char kErrorPayload[] = "tbe.acl.Error";

static absl::StatusOr<Library>
resolve(const std::function<void *(const char *)> &find,
        std::string_view owner) {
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
  std::vector<void *> opened = {dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)};
  if (!opened[0])
    return invalid("cannot load AscendCL: ", dlerror());
  // CANN 8 has the first beside libascendcl.so, which CANN 9 splits into the
  // others.
  const char *const siblings[] = {"libacl_op_compiler.so", "libacl_rt.so",
                                  "libacl_op_executor.so", "libacl_mdl.so"};
  std::string failures;
  if (dlsym(opened[0], "aclInit") && !dlsym(opened[0], "tbeHostDeviceSetChip"))
    for (const char *name : siblings) {
      void *sibling =
          dlopen(std::filesystem::path(path).replace_filename(name).c_str(),
                 RTLD_NOW | RTLD_LOCAL);
      if (sibling)
        opened.push_back(sibling);
      else
        absl::StrAppend(&failures, failures.empty() ? "" : "; ", dlerror());
    }
  auto find = [&](const char *name) -> void * {
    for (void *library : opened)
      if (void *found = dlsym(library, name))
        return found;
    return nullptr;
  };
  absl::StatusOr<Library> library = resolve(find, "'" + path + "'");
  if (!library.ok() && !failures.empty())
    return invalid(library.status().message(), " (", failures, ")");
  return library;
}

absl::StatusOr<Library> Library::linked() {
  return resolve([](const char *name) { return dlsym(RTLD_DEFAULT, name); },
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
