#include "tbe/Runtime/Acl.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include <dlfcn.h>
#include <filesystem>

using namespace tbe;
using namespace tbe::acl;

static constexpr char kErrorPayload[] = "tbe.acl.Error";

void *Library::find(const char *name) const {
  for (void *handle : handles)
    if (void *found = dlsym(handle, name))
      return found;
  return nullptr;
}

const char *Library::resolve(Part part) {
  const char *missing = nullptr;
  auto fill = [&]<typename F>(Part own, F *&function, const char *name) {
    if (!function)
      function = reinterpret_cast<F *>(find(name));
    if (!function && own == part && !missing)
      missing = name;
  };
#define TBE_ACL_FUNCTION(own, result, name, ...) fill(Part::own, name, #name);
#include "tbe/Runtime/AclFunctions.def"
  setChip = reinterpret_cast<decltype(setChip)>(find("tbeHostDeviceSetChip"));
  return missing;
}

bool Library::openSibling(const char *name) {
  void *handle =
      dlopen(std::filesystem::path(path).replace_filename(name).c_str(),
             RTLD_NOW | RTLD_LOCAL);
  if (handle)
    handles.push_back(handle);
  else
    absl::StrAppend(&failures, failures.empty() ? "" : "; ", dlerror());
  return handle != nullptr;
}

absl::Status Library::lacks(std::string_view name) const {
  return invalid(path.empty() ? "what this program is linked with"
                              : "'" + path + "'",
                 " lacks AscendCL's ", name,
                 failures.empty() ? "" : " (" + failures + ")");
}

absl::Status Library::require(Part part) {
  // CANN 9 splits libascendcl.so and libopapi.so, which must not be mixed with
  // its parts.
  if (part == Part::Aclnn && !find("aclnnCast")) {
    openSibling("libnnopbase.so");
    if (openSibling("libopapi_math.so"))
      for (const char *name :
           {"libopapi_nn.so", "libopapi_cv.so", "libopapi_transformer.so"})
        openSibling(name);
    else
      openSibling("libopapi.so");
  } else if (!resolve(part)) {
    return absl::OkStatus();
  } else if (part == Part::Operators) {
    for (const char *name :
         {"libacl_op_compiler.so", "libacl_op_executor.so", "libacl_mdl.so"})
      openSibling(name);
  } else if (part == Part::Core && aclInit) {
    openSibling("libacl_rt.so");
  }
  const char *missing = resolve(part);
  return missing ? lacks(missing) : absl::OkStatus();
}

absl::StatusOr<Library> Library::load(const std::string &path) {
  if (path.empty())
    return invalid("the path of the AscendCL library is empty");
  Library library;
  library.path = path;
  library.handles = {dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)};
  if (!library.handles[0])
    return invalid("cannot load AscendCL: ", dlerror());
  TBE_RETURN_IF_ERROR(library.require(Part::Core));
  return library;
}

absl::StatusOr<Library> Library::linked() {
  Library library;
  library.handles = {RTLD_DEFAULT};
  if (const char *missing = library.resolve(Part::Core))
    return library.lacks(missing);
  return library;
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
