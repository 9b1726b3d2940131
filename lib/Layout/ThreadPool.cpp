#include "ThreadPool.h"

#include <chrono>
#include <csignal>
#include <pthread.h>
#include <utility>

using namespace tbe::detail;

/// Polls for a moment before it sleeps, since waking takes as long.
static std::unique_lock<std::mutex>
waitUntil(std::mutex &mutex, std::condition_variable &changed, auto ready) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point end = Clock::now() + std::chrono::microseconds(200);
  while (!ready() && Clock::now() < end)
    std::this_thread::yield();
  std::unique_lock lock(mutex);
  changed.wait(lock, ready);
  return lock;
}

ThreadPool &ThreadPool::get() {
  static ThreadPool pool;
  // A child has none of the threads, so it must forget them, not join them.
  [[maybe_unused]] static int registered =
      pthread_atfork(nullptr, nullptr, [] { new (&pool) ThreadPool; });
  return pool;
}

ThreadPool::~ThreadPool() {
  // An exit handler that comes later works alone.
  inUse = true;
  {
    std::scoped_lock lock(mutex);
    stopping = true;
  }
  changed.notify_all();
  for (std::thread &thread : threads)
    thread.join();
}

void ThreadPool::grow(int64_t count) {
  // Signals are left to the program's own threads, which may hold them off.
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  try {
    while (std::ssize(threads) < count)
      threads.emplace_back(&ThreadPool::serve, this);
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch)
    // Fewer threads give the same result.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void ThreadPool::runJob() {
  try {
    (*job)();
  } catch (...) {
    std::scoped_lock lock(mutex);
    failure = std::current_exception();
  }
}

void ThreadPool::serve() {
  while (true) {
    std::unique_lock lock =
        waitUntil(mutex, changed, [&] { return vacancies > 0 || stopping; });
    if (stopping)
      return;
    --vacancies;
    ++working;
    lock.unlock();
    runJob();
    lock.lock();
    // It has found nothing left to do, and nor would another.
    vacancies = 0;
    if (--working == 0)
      changed.notify_all();
  }
}

void ThreadPool::share(int64_t helpers, const std::function<void()> &work) {
  if (helpers == 0 || inUse.exchange(true))
    return work();
  if (std::ssize(threads) < helpers)
    grow(helpers);
  std::unique_lock lock(mutex);
  job = &work;
  vacancies = helpers;
  lock.unlock();
  changed.notify_all();
  runJob();
  lock.lock();
  vacancies = 0;
  lock.unlock();
  lock = waitUntil(mutex, changed, [&] { return working == 0; });
  std::exception_ptr thrown = std::exchange(failure, nullptr);
  lock.unlock();
  inUse = false;
  if (thrown)
    std::rethrow_exception(thrown);
}
