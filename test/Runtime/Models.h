// The models that the build compiles and links in, and folders for them.

#ifndef TBE_TEST_RUNTIME_MODELS_H
#define TBE_TEST_RUNTIME_MODELS_H

#include "Runtime/ModelFolder.h"
#include "tbe/Runtime/Session.h"

#include <filesystem>
#include <fstream>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" const TbeModel tbe_model_attributes, tbe_model_gate,
    tbe_model_narrow, tbe_model_nn_cnn, tbe_model_nn_gate, tbe_model_nn_ragged,
    tbe_model_notebook, tbe_model_powers, tbe_model_ragged, tbe_model_small_cnn,
    tbe_model_tally;
// NOLINTEND(readability-identifier-naming)

namespace tbe {

inline std::string folderOf(const std::string &model) {
  return TBE_MODELS "/" + model + "/";
}

inline std::string weightsOf(const std::string &model) {
  return folderOf(model) + folder::kWeights;
}

/// A temporary folder for kernel binaries.
class KernelFolder {
public:
  KernelFolder() {
    if (!mkdtemp(path.data()))
      throw std::system_error(errno, std::generic_category(), path);
  }
  KernelFolder(const KernelFolder &) = delete;
  ~KernelFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  /// Gives each fused group an empty binary, and `facts` as its `.json`.
  void fill(const TbeModel &model, std::string_view facts) const {
    for (int64_t i = 0; i < model.header->numLaunches; ++i)
      if (const TbeLaunchEntry &entry = model.launches[i]; entry.numMembers) {
        std::filesystem::path stem = path;
        stem /= model.text + entry.type.first;
        std::ofstream(stem.replace_extension(".o")) << "";
        std::ofstream(stem.replace_extension(".json")) << facts;
      }
  }

  std::string path =
      std::filesystem::temp_directory_path() / "tbe-kernels-XXXXXX";
};

/// The least that a kernel's `.json` can say.
inline constexpr char kPlainKernel[] =
    R"({"kernelName": "k", "magic": "RT_DEV_BINARY_MAGIC_ELF"})";

} // namespace tbe

#endif // TBE_TEST_RUNTIME_MODELS_H
