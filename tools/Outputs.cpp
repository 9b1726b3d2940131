#include "Outputs.h"

#include "Compiler/StagedFolder.h"
#include "Driver.h"
#include "Files/StagedFile.h"
#include "Layout/Npy.h"

#include "llvm/ADT/StringExtras.h"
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

static StagedFolder::Names findOwnArrays(const fs::path &folder) {
  StagedFolder::Names names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string name = entry->path().filename();
    if (StringRef number = name;
        number.consume_front("output_") && number.consume_back(".npy") &&
        !number.empty() && llvm::all_of(number, llvm::isDigit) &&
        fs::is_regular_file(entry->symlink_status(error)) &&
        isOwnNpy(entry->path()))
      names.insert(name);
  }
  return names;
}

LogicalResult tbe::writeArrays(const std::string &folder,
                               ArrayRef<Array> arrays,
                               ArrayRef<std::string> inputs, Location loc) {
  StagedFolder staged(folder, loc);
  if (failed(staged.open()))
    return failure();
  for (auto [index, array] : llvm::enumerate(arrays)) {
    absl::StatusOr<std::string> header = npyHeader(array);
    if (!header.ok())
      return emitError(loc, messageOf(header.status()));
    if (failed(staged.addFile(
            "output_" + Twine(index) + ".npy", [&](raw_ostream &os) {
              os << *header
                 << StringRef(
                        reinterpret_cast<const char *>(array.bytes.data()),
                        array.bytes.size());
              return success();
            })))
      return failure();
  }
  return staged.commit(findOwnArrays, inputs);
}
