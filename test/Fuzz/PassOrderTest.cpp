// Gives the valid IR of the lit tests to the passes, in random orders.

#include "Checks.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "gtest/gtest.h"

#include <filesystem>
#include <set>

using namespace mlir;
using namespace tbe::fuzz;

/// Each repetition that --gtest_repeat asks for tries other orders.
TEST(PassOrder, AnyOrderGivesAResultOrAnError) {
  static unsigned repetition = 0;
  std::mt19937 random(repetition++);
  llvm::EnablePrettyStackTrace();
  std::set<std::filesystem::path> paths;
  for (const char *folder : {"docs", "test"})
    for (const auto &entry :
         std::filesystem::recursive_directory_iterator(folder))
      if (entry.path().extension() == ".mlir")
        paths.insert(entry.path());

  int64_t modules = 0, run = 0, succeeded = 0;
  for (const std::filesystem::path &path : paths) {
    auto file = llvm::MemoryBuffer::getFile(path.string());
    ASSERT_TRUE(file) << path;
    Checker checker;
    size_t line = 1;
    for (StringRef text : llvm::split((*file)->getBuffer(), "// -----")) {
      std::string place = path.string() + ":" + std::to_string(line);
      llvm::PrettyStackTraceString trace(place.c_str());
      line += text.count('\n');
      OwningOpRef<ModuleOp> module =
          parseSourceString<ModuleOp>(text.str(), &checker.context);
      if (checker.checkOutcome(*module)) {
        ++modules;
        checker.runPasses(*module, 2, random);
      }
      EXPECT_EQ(std::exchange(checker.faults, {}), "") << place;
    }
    run += checker.passesRun;
    succeeded += checker.passesSucceeded;
  }
  llvm::outs() << modules << " modules, " << run << " passes, of which "
               << succeeded << " gave a result\n";
  EXPECT_GT(modules, 50);
  EXPECT_GT(succeeded, run / 2);
}
