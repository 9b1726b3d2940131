#include "TemporaryFolder.h"

#include <array>
#include <atomic>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

using namespace tbe;
namespace fs = std::filesystem;

/// A tool has a few at a time. Any more go only with their objects.
static std::array<std::atomic<const char *>, 16> listed;
static std::atomic<int> holds;

static void replaceListed(const char *old, const char *path) {
  for (std::atomic<const char *> &slot : listed)
    if (const char *expected = old;
        slot.compare_exchange_strong(expected, path))
      return;
}

/// Unlike std::filesystem, it allocates nothing.
static void removeTree(int parent, const char *name) {
  int folder =
      openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder >= 0) {
    alignas(dirent64) std::array<char, 1024> entries;
    for (ssize_t size = 0;
         (size = getdents64(folder, entries.data(), entries.size())) > 0;)
      for (ssize_t at = 0; at < size;) {
        const auto *entry = reinterpret_cast<const dirent64 *>(&entries[at]);
        at += entry->d_reclen;
        if (std::strcmp(entry->d_name, ".") != 0 &&
            std::strcmp(entry->d_name, "..") != 0)
          removeTree(folder, entry->d_name);
      }
    close(folder);
  }
  unlinkat(parent, name, folder >= 0 ? AT_REMOVEDIR : 0);
}

TemporaryFolder::~TemporaryFolder() {
  if (where.empty())
    return;
  removeTree(AT_FDCWD, where.c_str());
  replaceListed(where.c_str(), nullptr);
}

std::error_code TemporaryFolder::create(const fs::path &parent,
                                        const std::string &prefix) {
  std::error_code error;
  std::string name = fs::absolute(parent / (prefix + "-XXXXXX"), error);
  Hold hold;
  if (error || !mkdtemp(name.data()))
    return error ? error : std::error_code(errno, std::generic_category());
  where = name;
  replaceListed(nullptr, where.c_str());
  return {};
}

std::error_code TemporaryFolder::create(const std::string &prefix) {
  std::error_code error;
  fs::path parent = fs::temp_directory_path(error);
  return error ? error : create(parent, prefix);
}

bool TemporaryFolder::moveInto(const fs::path &parent) {
  fs::path moved = parent / where.filename();
  Hold hold;
  if (rename(where.c_str(), moved.c_str()) != 0)
    return false;
  replaceListed(where.c_str(), nullptr);
  where = moved;
  replaceListed(nullptr, where.c_str());
  return true;
}

void TemporaryFolder::removeAll() {
  for (const std::atomic<const char *> &slot : listed)
    if (const char *path = slot)
      removeTree(AT_FDCWD, path);
}

static void removeAndRaise(int signal) {
  // Another thread is in the middle of a step.
  while (holds != 0)
    sched_yield();
  TemporaryFolder::removeAll();
  std::signal(signal, SIG_DFL);
  raise(signal);
}

void TemporaryFolder::removeWithProgram() {
  std::atexit(removeAll);
  for (int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM})
    if (std::signal(signal, removeAndRaise) == SIG_IGN)
      std::signal(signal, SIG_IGN);
}

TemporaryFolder::Hold::Hold() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  ++holds;
}

TemporaryFolder::Hold::~Hold() {
  --holds;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}
