#include "InstalledKernels.h"

#include "Saturation.h"

#include <mutex>

using namespace tbe;

namespace {
struct Installed {
  static Installed &get() {
    static Installed installed;
    return installed;
  }

  std::mutex mutex;
  std::map<std::string, CustomKernel> kernels;
};
} // namespace

void tbe::installHostKernel(const std::string &type, CustomKernel kernel) {
  Installed &installed = Installed::get();
  std::scoped_lock lock(installed.mutex);
  installed.kernels[type] = std::move(kernel);
}

CustomKernel acl::installedKernel(const std::string &type) {
  Installed &installed = Installed::get();
  std::scoped_lock lock(installed.mutex);
  auto found = installed.kernels.find(type);
  return found == installed.kernels.end()
             ? CustomKernel{buildSaturatingKernel, worksInPlace(type)}
             : found->second;
}
