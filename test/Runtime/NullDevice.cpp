#include "NullDevice.h"

#include <bit>
#include <cstdlib>

using namespace tbe;

static thread_local int64_t launches = 0, allocations = 0;

int64_t tbe::nullLaunches() { return launches; }

int64_t tbe::heapAllocations() { return allocations; }

void *operator new(size_t bytes, const std::nothrow_t &) noexcept {
  ++allocations;
  return std::malloc(bytes);
}

void *operator new(size_t bytes) {
  if (void *memory = operator new(bytes, std::nothrow))
    return memory;
  throw std::bad_alloc();
}

void operator delete(void *memory) noexcept { std::free(memory); }

void operator delete(void *memory, size_t) noexcept { std::free(memory); }

template <typename Result, typename... Parameters>
static Result succeed(Parameters...) {
  static char anything;
  if constexpr (std::is_pointer_v<Result>)
    return reinterpret_cast<Result>(&anything);
  else
    return Result();
}

acl::Library tbe::nullDevice() {
  acl::Library library;
#define TBE_ACL_FUNCTION(part, result, name, ...) library.name = succeed;
#include "tbe/Runtime/AclFunctions.def"
  library.aclrtGetSocName = [] { return +acl::kAnyChip; };
  library.aclrtMalloc = [](void **address, size_t, int32_t) {
    static thread_local uintptr_t last = 0;
    last += uintptr_t{1} << 32;
    *address = std::bit_cast<void *>(last);
    return acl::kSuccess;
  };
  library.aclopCompileAndExecute = [](auto...) { return ++launches, 0; };
  library.aclrtLaunchKernelWithConfig = [](auto...) { return ++launches, 0; };
  return library;
}
