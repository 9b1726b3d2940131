// What the runtime itself costs for each launch, on a device that does nothing.
// Prints a line of JSON for each case or, with --markdown, a table.

#include "../Runtime/Models.h"
#include "../Runtime/NullDevice.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

using namespace tbe;

namespace {
struct Case {
  const char *name, *shapes, *route;
  const TbeModel &model;
  Shape input;
};
} // namespace

static absl::Status measure(const Case &what, const char *format) {
  KernelFolder kernels;
  if (what.route == std::string_view("binary"))
    kernels.fill(what.model, kPlainKernel);
  TBE_ASSIGN_OR_RETURN(Device device, Device::open(nullDevice()));
  TBE_ASSIGN_OR_RETURN(Session session,
                       Session::create(what.model, device,
                                       {weightsOf(what.name), kernels.path}));
  TBE_ASSIGN_OR_RETURN(Tensor input, TensorBuilder().shape(what.input).zeros());
  TBE_ASSIGN_OR_RETURN(std::vector<Tensor> outputs, session.run({input}));

  constexpr int kRounds = 15, kRuns = 20000;
  std::array<double, kRounds> nanoseconds;
  int64_t launches = -nullLaunches(), allocations = -heapAllocations();
  for (double &round : nanoseconds) {
    auto start = std::chrono::steady_clock::now();
    for (int run = 0; run < kRuns; ++run)
      TBE_RETURN_IF_ERROR(session.runInto({&input, 1}, outputs));
    round = std::chrono::duration<double, std::nano>(
                std::chrono::steady_clock::now() - start)
                .count();
  }
  launches += nullLaunches();
  allocations += heapAllocations();
  std::ranges::sort(nanoseconds);
  std::printf(format, what.name, what.shapes, what.route,
              static_cast<int>(launches / kRounds / kRuns),
              nanoseconds[kRounds / 2] * kRounds / launches,
              static_cast<double>(allocations) / launches);
  return absl::OkStatus();
}

int main(int argc, char **argv) {
  bool markdown = argc == 2 && argv[1] == std::string_view("--markdown");
  if (argc != 1 && !markdown) {
    std::fprintf(stderr, "usage: %s [--markdown]\n", argv[0]);
    return 1;
  }
  if (markdown)
    std::puts("| Model | Shapes | Route | Launches | ns per launch | "
              "Allocations per launch |\n|---|---|---|--:|--:|--:|");
  const char *format =
      markdown ? "| %s | %s | %s | %d | %.0f | %g |\n"
               : R"({"model":"%s","shapes":"%s","route":"%s","launches":%d,)"
                 R"("ns_per_launch":%.0f,"allocations_per_launch":%g})"
                 "\n";
  const Case cases[] = {
      {"small_cnn", "static", "binary", tbe_model_small_cnn, {1, 1, 32, 32}},
      {"small_cnn", "static", "single-op", tbe_model_small_cnn, {1, 1, 32, 32}},
      {"ragged", "range", "single-op", tbe_model_ragged, {8, 4}}};
  for (const Case &what : cases)
    if (absl::Status status = measure(what, format); !status.ok()) {
      std::fprintf(stderr, "error: %s\n", status.ToString().c_str());
      return 1;
    }
  return 0;
}
