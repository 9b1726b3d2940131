#ifndef TBE_TEST_UNIT_THREADLIMIT_H
#define TBE_TEST_UNIT_THREADLIMIT_H

#include <cstdlib>
#include <string>

namespace tbe {

/// Sets the number of threads for as long as it lives.
struct ThreadLimit {
  explicit ThreadLimit(int threads) {
    setenv("TBE_NUM_THREADS", std::to_string(threads).c_str(), 1);
  }
  ~ThreadLimit() { unsetenv("TBE_NUM_THREADS"); }
};

} // namespace tbe

#endif // TBE_TEST_UNIT_THREADLIMIT_H
