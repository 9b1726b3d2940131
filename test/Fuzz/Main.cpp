// libFuzzer's entry points: tbe-fuzz --reader=NAME [its flags]
// FILES-OR-FOLDERS.

#include "Mutators.h"
#include "Readers.h"

#include "google/protobuf/stubs/logging.h"

using namespace tbe::fuzz;
using llvm::StringRef;

static const Reader *reader = nullptr;

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.
extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t capacity);

extern "C" int LLVMFuzzerInitialize(const int *argc, char ***argv) {
  google::protobuf::SetLogHandler(nullptr);
  for (StringRef argument : llvm::ArrayRef(*argv, *argc))
    if (argument.consume_front("--reader="))
      for (const Reader &known : allReaders())
        reader = known.name == argument ? &known : reader;
  if (reader)
    return 0;
  llvm::errs() << "error: --reader needs one of:";
  for (const Reader &known : allReaders())
    llvm::errs() << " " << known.name;
  llvm::errs() << "\n";
  std::exit(1);
}

extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size,
                                          size_t capacity, unsigned seed) {
  std::mt19937 random(seed);
  if (reader->encoding == Reader::Bytes || random() % 6 == 0)
    return LLVMFuzzerMutate(data, size, capacity);
  std::string changed =
      (reader->encoding == Reader::Text ? mutateText
                                        : mutateMessage)({data, size}, random);
  return changed.copy(data, capacity);
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  Checker checker;
  reader->read({data, size}, checker);
  if (checker.faults.empty())
    return 0;
  llvm::errs() << "FAULT: " << checker.faults;
  std::abort();
}
// NOLINTEND(readability-identifier-naming)
