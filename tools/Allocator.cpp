// Sets up mimalloc, for the tools that link it.

#include "llvm/Support/ErrorHandling.h"

#include <cerrno>
#include <mimalloc.h>

static void setUpAllocator() {
  // A compile fills fresh memory, and walks the same large graph again and
  // again. Both are faster on huge pages.
  mi_option_enable(mi_option_large_os_pages);
  // Else a further thread would start on small pages.
  mi_option_set(mi_option_eager_commit_delay, 0);
  // Its `new` would abort without asking the program's handler.
  mi_register_error(
      [](int error, void *) {
        if (error == ENOMEM)
          llvm::report_bad_alloc_error("out of memory");
      },
      nullptr);
}

/// Before the constructors of libraries, whose first allocation settles the
/// pages of the first 32 MiB.
[[gnu::used, gnu::section(".preinit_array")]] static void (*const kSetUp)() =
    setUpAllocator;
