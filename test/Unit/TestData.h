// Other people's files, which are not part of the project.

#ifndef TBE_TEST_UNIT_TESTDATA_H
#define TBE_TEST_UNIT_TESTDATA_H

#include "gtest/gtest.h"

#include <cstdlib>

namespace tbe {

class WithTestData : public testing::Test {
protected:
  void SetUp() override {
    const char *value = std::getenv("TBE_TEST_DATA");
    if (!value)
      GTEST_SKIP() << "unsupported: TBE_TEST_DATA is not set";
    folder = std::string(value) + "/";
  }

  std::string folder;
};

} // namespace tbe

#endif // TBE_TEST_UNIT_TESTDATA_H
