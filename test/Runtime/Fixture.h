// What the runtime's tests share.

#ifndef TBE_TEST_RUNTIME_FIXTURE_H
#define TBE_TEST_RUNTIME_FIXTURE_H

#include "Models.h"
#include "tbe/HostDevice/HostDevice.h"

#include "gmock/gmock.h"

namespace tbe {

using Floats = std::vector<float>;

inline std::string errorText(const absl::Status &status) {
  return std::string(status.message());
}

template <typename T>
std::string errorText(const absl::StatusOr<T> &result) {
  return errorText(result.status());
}

#define EXPECT_OK(result) EXPECT_EQ(errorText(result), "")
#define EXPECT_REFUSED(result, text)                                           \
  EXPECT_THAT(errorText(result), testing::HasSubstr(text))

inline Tensor floats(ShapeRef shape, const Floats &values) {
  return TensorBuilder().shape(shape).copy<float>(values).value();
}

template <typename T = float>
std::vector<T> valuesOf(const Tensor &tensor) {
  std::vector<T> values(tensor.byteSize() / sizeof(T));
  EXPECT_OK(tensor.copyTo({reinterpret_cast<std::byte *>(values.data()),
                           values.size() * sizeof(T)}));
  return values;
}

/// An input of gate.mlir and ragged.mlir, and what they make of it.
inline const Floats kRows = {1, -1, 2, 0, 3, 1, -2, 1};
inline const Floats kSums = {7, 9}, kTurned = {1, 3, -1, 1, 2, -2, 0, 1};
inline const Floats kScaled = {1, 0, 6, 0, 3, 2, 0, 4};

/// Fails a test that leaves anything on the host device.
class OnHostDevice : public testing::Test {
protected:
  void TearDown() override { EXPECT_EQ(tbeHostDeviceLiveObjects(), before); }

  Device open() const { return Device::open(acl).value(); }

  /// Has the stand-in op compiler build the groups of gate.mlir.
  const std::string &buildKernels() const {
    for (const auto &request : std::filesystem::directory_iterator(
             folderOf("gate") + folder::kKernels))
      EXPECT_EQ(tbeHostDeviceBuildKernel(request.path().c_str(),
                                         kernels.path.c_str()),
                0);
    EXPECT_FALSE(std::filesystem::is_empty(kernels.path));
    return kernels.path;
  }

  int64_t before = tbeHostDeviceLiveObjects();
  acl::Library acl = acl::Library::linked().value();
  KernelFolder kernels;
};

} // namespace tbe

#endif // TBE_TEST_RUNTIME_FIXTURE_H
