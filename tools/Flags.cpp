#include "Flags.h"

#include "Driver.h"

#include "llvm/Support/Allocator.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

void tbe::refuseUnknownFlags(int argc, char **argv,
                             function_ref<bool(const cl::Option &)> takes) {
  BumpPtrAllocator allocator;
  StringSaver saver(allocator);
  SmallVector<const char *> words(argv + 1, argv + argc);
  cl::ExpandResponseFiles(saver, cl::TokenizeGNUCommandLine, words);
  const auto &known = cl::getRegisteredOptions();
  for (size_t i = 0; i < words.size() && StringRef(words[i]) != "--"; ++i) {
    StringRef word = words[i], flag = word.split('=').first;
    if (!word.starts_with("-") || word == "-" || word == "-h")
      continue;
    std::string name = flag.drop_front(flag.starts_with("--") ? 2 : 1).str();
    if (!known.contains(name))
      std::ranges::replace(name, '_', '-');
    if (const cl::Option *option = known.lookup(name);
        option && takes(*option)) {
      i += flag == word && option->getValueExpectedFlag() == cl::ValueRequired;
      continue;
    }
    StringRef nearest;
    unsigned least = std::min<unsigned>(name.size() / 3, 3) + 1;
    for (const auto &[other, option] : known)
      if (unsigned distance = other.edit_distance(name);
          takes(*option) &&
          std::pair(distance, other) < std::pair(least, nearest))
        std::tie(least, nearest) = std::pair(distance, other);
    WithColor::error() << "unknown flag '" << printable(flag) << "'; "
                       << (nearest.empty()
                               ? "see --help"
                               : "did you mean '--" + nearest.str() + "'?")
                       << "\n";
    std::exit(1);
  }
}
