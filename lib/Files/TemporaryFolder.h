// A folder that goes with its object, or with a program that is interrupted.

#ifndef TBE_LIB_FILES_TEMPORARYFOLDER_H
#define TBE_LIB_FILES_TEMPORARYFOLDER_H

#include <csignal>
#include <filesystem>

namespace tbe {

class TemporaryFolder {
public:
  TemporaryFolder() = default;
  TemporaryFolder(const TemporaryFolder &) = delete;
  ~TemporaryFolder();

  /// Only its owner can enter it. Its name starts with `prefix`.
  std::error_code create(const std::filesystem::path &parent,
                         const std::string &prefix);
  /// The same in the system's folder for them.
  std::error_code create(const std::string &prefix);
  bool moveInto(const std::filesystem::path &parent);

  const std::filesystem::path &path() const { return where; }

  /// Removes every one that exists. A signal handler may call it.
  static void removeAll();
  /// Has that done at exit, and for each signal that would end the program. A
  /// library leaves this to its host.
  static void removeWithProgram();

  /// While one lives, no signal interrupts this thread or removes a folder.
  class Hold {
  public:
    Hold();
    Hold(const Hold &) = delete;
    ~Hold();

  private:
    sigset_t before;
  };

private:
  std::filesystem::path where;
};

} // namespace tbe

#endif // TBE_LIB_FILES_TEMPORARYFOLDER_H
