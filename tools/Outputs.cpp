#include "Outputs.h"

#include "Driver.h"
#include "Files/StagedFile.h"
#include "Layout/Npy.h"

#include "llvm/Support/Regex.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace tbe;
namespace fs = std::filesystem;

static LogicalResult report(const absl::Status &status) {
  if (!status.ok())
    llvm::WithColor::error() << printable(messageOf(status)) << "\n";
  return success(status.ok());
}

LogicalResult
tbe::writeOutput(const std::string &path, ArrayRef<std::string> inputs,
                 function_ref<LogicalResult(raw_ostream &)> write) {
  StagedFile staged;
  if (path != "-" && failed(report(staged.open(path, inputs))))
    return failure();
  std::error_code error;
  llvm::raw_fd_ostream os(path == "-" ? path : staged.path(), error);
  LogicalResult written = error ? failure() : write(os);
  if (path == "-")
    os.flush();
  else if (!error)
    os.close();
  error = error ? error : os.error();
  os.clear_error();
  if (error)
    return report(invalid("cannot write '", path, "': ", error.message()));
  return success(succeeded(written) && succeeded(report(staged.commit())));
}

LogicalResult ArrayFolder::add(const Twine &name, const Array &array) {
  absl::StatusOr<std::string> header = npyHeader(array);
  if (!header.ok())
    return emitError(loc, messageOf(header.status()));
  return staged.addFile(name + ".npy", [&](raw_ostream &os) {
    os << *header
       << StringRef(reinterpret_cast<const char *>(array.bytes.data()),
                    array.bytes.size());
    return success();
  });
}

LogicalResult ArrayFolder::commit(StringRef pattern,
                                  ArrayRef<std::string> inputs) {
  llvm::Regex own(("^(" + pattern + ")\\.npy$").str());
  auto findOld = [&](const fs::path &folder) {
    StagedFolder::Names names;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end;
         !error && entry != end; entry.increment(error))
      if (std::string name = entry->path().filename();
          own.match(name) &&
          fs::is_regular_file(entry->symlink_status(error)) &&
          isOwnNpy(entry->path()))
        names.insert(name);
    return names;
  };
  return staged.commit(findOld, inputs);
}
