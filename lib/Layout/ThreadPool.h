// The threads behind parallelFor. A network runs hundreds of short loops, each
// of which would be over before a new thread had found a free CPU. OpenMP's
// threads would not survive a fork, as Python's multiprocessing makes.

#ifndef TBE_LIB_LAYOUT_THREADPOOL_H
#define TBE_LIB_LAYOUT_THREADPOOL_H

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace tbe::detail {

class ThreadPool {
public:
  static ThreadPool &get();
  ~ThreadPool();

  /// Calls `work` here, and on up to `helpers` threads that come before that
  /// call ends: none, if the pool is in use. Passes on an exception.
  void share(int64_t helpers, const std::function<void()> &work);

private:
  void grow(int64_t count);
  void serve();
  void runJob();

  std::atomic<bool> inUse = false;
  std::vector<std::thread> threads;

  /// Guards every change to what follows.
  std::mutex mutex;
  std::condition_variable changed;
  const std::function<void()> *job = nullptr;
  std::exception_ptr failure;
  /// How many more threads may join the job, and how many are in it.
  std::atomic<int64_t> vacancies = 0, working = 0;
  std::atomic<bool> stopping = false;
};

} // namespace tbe::detail

#endif // TBE_LIB_LAYOUT_THREADPOOL_H
