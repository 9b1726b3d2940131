// Loads a compiled folder with one input, and prints how many seconds the
// fastest of several runs on the host device takes.

#include "tbe/Execution/CompiledModel.h"
#include "tbe/Layout/Array.h"

#include <chrono>
#include <iostream>

using namespace tbe;
using Clock = std::chrono::steady_clock;

static absl::StatusOr<double> measure(const char *folder, const char *input,
                                      const char *output) {
  constexpr int kRuns = 10;
  TBE_ASSIGN_OR_RETURN(CompiledModel model, CompiledModel::load(folder));
  TBE_ASSIGN_OR_RETURN(Session session, model.open());
  TBE_ASSIGN_OR_RETURN(Array array, readNpy(input));
  TBE_ASSIGN_OR_RETURN(Tensor x, Tensor::fromArray(std::move(array)));
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int run = 1;; ++run) {
    Clock::time_point start = Clock::now();
    TBE_ASSIGN_OR_RETURN(std::vector<Tensor> outputs, session.run({x}));
    best = std::min<decltype(best)>(best, Clock::now() - start);
    if (run == kRuns) {
      TBE_ASSIGN_OR_RETURN(Array y, outputs.front().toArray());
      TBE_RETURN_IF_ERROR(writeNpy(output, y));
      return best.count();
    }
  }
}

int main(int argc, char **argv) {
  absl::StatusOr<double> seconds =
      argc == 4 ? measure(argv[1], argv[2], argv[3])
                : invalid("usage: tbe-bench-run FOLDER INPUT.npy OUTPUT.npy");
  if (!seconds.ok()) {
    std::cerr << "error: " << seconds.status().message() << "\n";
    return 1;
  }
  std::cout << *seconds << "\n";
}
