// What lies behind a session and those for its other entry points.

#ifndef TBE_LIB_RUNTIME_SESSIONSTATE_H
#define TBE_LIB_RUNTIME_SESSIONSTATE_H

#include "DeviceMemory.h"
#include "Launcher.h"
#include "OverflowCheck.h"
#include "Program.h"
#include "Replays.h"

#include <deque>
#include <mutex>

namespace tbe::runtime {

using Tensors = absl::Span<const Tensor>;

struct Entry {
  Entry(const TbeModel &model, Resources &resources, ModelSignature signature)
      : context(model, resources), launcher(context), replays(context),
        signature(std::move(signature)) {}

  bool isProgram() const { return context.header.program.count != 0; }

  Context context;
  TbeLauncher launcher;
  Replays replays;
  ModelSignature signature;
  /// For the inputs and outputs that are on the host.
  std::vector<Buffer> staging;
  /// What the model's two functions take and give. They are kept to be reused.
  std::vector<void *> addresses;
  std::vector<int64_t> dims, measured;
  /// Those of the last run, which an overflow makes run again.
  std::vector<int64_t> runDims;
  std::vector<void *> runAddresses;
};

} // namespace tbe::runtime

struct tbe::Session::State final : runtime::Program::Host {
  State(std::shared_ptr<const TbeModel> model, Device device,
        ModelSignature signature)
      : model(std::move(model)), device(std::move(device)),
        resources(this->device.acl()), signature(std::move(signature)) {}
  State(const State &) = delete;
  ~State() override { close().IgnoreError(); }

  absl::Status open(const SessionOptions &options);
  absl::Status allocateStates(runtime::Entry &entry);
  absl::Status zeroStates();
  absl::Status close();
  absl::Status synchronize();
  /// Buffers only grow, so a run at an earlier shape allocates nothing.
  absl::StatusOr<void *> reserve(runtime::Buffer &buffer,
                                 int64_t bytes) override;

  /// Entry point `index`, or the gear for `inputs`, with `dims` and `measured`.
  absl::StatusOr<runtime::Entry *> measure(size_t index,
                                           runtime::Tensors inputs);
  /// The same with `addresses` too.
  absl::StatusOr<runtime::Entry *> bind(size_t index, runtime::Tensors inputs,
                                        runtime::Tensors outputs);
  /// Null if the run is to be launched one by one.
  absl::StatusOr<acl::Capture *> captureOf(runtime::Entry &entry, bool now);
  absl::Status enqueue(runtime::Entry &entry, runtime::Tensors inputs);
  /// Waits for the runs that are queued, and fails if one overflowed.
  absl::Status finish();

  absl::Status runSegment(size_t entry, runtime::Tensors inputs,
                          Allocate allocate) override;
  /// The status is Aborted if float16 may have overflowed.
  absl::Status wait() override;
  /// Runs the first entry point, which is a program, and waits. The results lie
  /// in `pool`.
  absl::StatusOr<std::vector<Tensor>> runProgram(runtime::Tensors inputs,
                                                 runtime::Tensors outputs);
  /// Copies those out.
  absl::Status deliver(runtime::Tensors results, runtime::Tensors outputs);

  std::mutex mutex;
  std::shared_ptr<const TbeModel> model;
  Device device;
  runtime::Resources resources;
  /// That of the first entry point, or of all gears.
  ModelSignature signature;
  std::deque<runtime::Entry> entries;
  std::unique_ptr<runtime::OverflowCheck> overflow;
  bool isOpen = true, ownsStream = false, mayCapture = true;
  std::vector<std::string> fallbacks;
  LaunchObserver observer;

  std::shared_ptr<runtime::DeviceMemory> weights;
  /// Entry points take turns, so they share these.
  runtime::Buffer arena, scratch;
  std::map<std::string, runtime::Buffer> states;
  /// For what the segments of a program pass on.
  std::vector<std::shared_ptr<runtime::PooledBuffer>> pool;

  /// Whether a program waits for each segment, to name a node that overflows.
  bool checksEachSegment = false;

  runtime::Entry *lastRun = nullptr;
  /// The inputs of the queued runs, which are checked once they are ready.
  std::vector<std::pair<runtime::Entry *, std::vector<Tensor>>> queuedInputs;
};

#endif // TBE_LIB_RUNTIME_SESSIONSTATE_H
