#include "Device.h"

#include "OpJson.h"
#include "Saturation.h"

#include <algorithm>
#include <cstring>
#include <unistd.h>
#include <utility>

using namespace tbe;
using namespace tbe::acl;

static thread_local Context *currentContext = nullptr;

std::optional<Chip> &acl::threadChip() {
  static thread_local std::optional<Chip> chip;
  return chip;
}

Device &Device::get() {
  // Never destroyed, since the caller's static objects may still use it.
  static Device &device = *new Device;
  return device;
}

Error Device::initialize(const char *configPath) {
  std::scoped_lock lock(mutex);
  if (initialized)
    return fail(kAlreadyInitialized, "AscendCL is already initialized");
  if (configPath && *configPath && !std::ifstream(configPath))
    return fail(kInvalidFile, "cannot read '", configPath,
                "': ", std::strerror(errno));
  initialized = true;
  return kSuccess;
}

Error Device::finalize() {
  std::scoped_lock lock(mutex);
  if (!users.empty())
    return fail(kInvalidParameter, "the device has not been reset");
  return std::exchange(initialized, false)
             ? kSuccess
             : fail(kAlreadyFinalized, "AscendCL is not initialized");
}

Error Device::open(int32_t id) {
  std::scoped_lock lock(mutex);
  if (id != 0)
    return fail(kInvalidDevice, "the only device is 0, not ", id);
  if (users.empty())
    streams[nullptr] = std::make_shared<Stream>();
  users.emplace_back();
  currentContext = &defaultContext;
  return kSuccess;
}

Error Device::close(int32_t id) {
  std::scoped_lock lock(mutex);
  if (id != 0 || users.empty())
    return fail(kInvalidDevice, "device ", id, " is not set");
  users.pop_back();
  if (users.empty())
    streams.erase(nullptr);
  return kSuccess;
}

Error Device::checkContext() const {
  return currentContext && !users.empty()
             ? kSuccess
             : fail(kNoContext, "this thread has no current context");
}

Error Device::getContext(Context **context) {
  std::scoped_lock lock(mutex);
  if (Error error = checkContext())
    return error;
  *context = currentContext;
  return kSuccess;
}

Error Device::setContext(Context *context) {
  std::scoped_lock lock(mutex);
  if (context != &defaultContext || users.empty())
    return fail(kNoContext, "no such context");
  currentContext = context;
  return kSuccess;
}

Error Device::allocate(void **address, size_t bytes) {
  std::scoped_lock lock(mutex);
  if (Error error = checkContext())
    return error;
  if (!address || bytes == 0)
    return fail(kInvalidParameter, "cannot allocate 0 bytes");
  // Poisoning touches every page, so the host's memory is a hard limit.
  static const size_t capacity =
      sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  // As in CANN, which clears that far past an output that is added into.
  constexpr size_t kMargin = 64;
  void *memory = nullptr;
  if (bytes > capacity - allocatedBytes ||
      posix_memalign(&memory, kAlignment, bytes + kMargin) != 0)
    return fail(kOutOfMemory, "the host has no room for ", bytes, " bytes");
  // These bits are NaN in every float type.
  std::memset(memory, 0xff, bytes);
  allocations[reinterpret_cast<uintptr_t>(memory)] = {
      {static_cast<std::byte *>(memory), std::free}, bytes};
  allocatedBytes += bytes;
  *address = memory;
  return kSuccess;
}

Error Device::free(void *address) {
  std::scoped_lock lock(mutex);
  if (Error error = checkContext())
    return error;
  auto found = allocations.find(reinterpret_cast<uintptr_t>(address));
  if (found == allocations.end())
    return fail(kInvalidParameter, "the address is not a live allocation");
  allocatedBytes -= found->second.bytes;
  allocations.erase(found);
  return kSuccess;
}

const Device::Allocation *Device::find(const void *address,
                                       size_t bytes) const {
  auto start = reinterpret_cast<uintptr_t>(address);
  auto after = allocations.upper_bound(start);
  if (after == allocations.begin())
    return nullptr;
  const auto &[base, allocation] = *std::prev(after);
  bool fits =
      bytes <= allocation.bytes && start - base <= allocation.bytes - bytes;
  return fits ? &allocation : nullptr;
}

Extent Device::restOfAllocation(std::byte *address) {
  std::scoped_lock lock(mutex);
  const Allocation *allocation = find(address, 1);
  return allocation ? Extent{address, allocation->memory.get() +
                                          allocation->bytes - address}
                    : Extent();
}

Error Device::copy(void *target, const void *source, size_t bytes,
                   int32_t kind) {
  std::scoped_lock lock(mutex);
  if (Error error = checkContext())
    return error;
  if (kind < kHostToDevice || kind > kDeviceToDevice)
    return fail(kInvalidParameter, "copy kind ", kind, " is not implemented");
  for (const auto &[handle, stream] : streams)
    if (const Capture *capture = stream->capture.get();
        capture &&
        (capture->mode == 0 || (capture->mode != kRelaxedCapture &&
                                capture->thread == std::this_thread::get_id())))
      return fail(kCaptureMode,
                  "only a relaxed capture allows a copy that waits");
  auto liesOn = [&](const void *address, bool device) {
    return device ? find(address, bytes) != nullptr
                  : address && !find(address, 1);
  };
  if (!liesOn(source, kind != kHostToDevice) ||
      !liesOn(target, kind != kDeviceToHost))
    return fail(kInvalidParameter, "each side of a copy of ", bytes,
                " bytes must lie on the host or in one device allocation, as "
                "its kind says");
  std::memmove(target, source, bytes);
  return kSuccess;
}

Error Device::createStream(Stream **stream) {
  std::scoped_lock lock(mutex);
  if (Error error = checkContext())
    return error;
  auto created = std::make_shared<Stream>();
  created->madeToSaturate = saturationMode == kSaturate;
  *stream = created.get();
  streams[*stream] = std::move(created);
  return kSuccess;
}

Error Device::destroyStream(Stream *stream) {
  std::scoped_lock lock(mutex);
  if (!stream || !streams.contains(stream))
    return fail(kInvalidHandle, "no such stream");
  if (stream->capture)
    return fail(kStreamCaptured, "the stream is being captured");
  if (!stream->queue.empty())
    return fail(kRuntimeInvalidParameter, "the stream still has work queued");
  streams.erase(stream);
  return kSuccess;
}

static bool overlap(Extent a, Extent b) {
  return a.bytes != 0 && b.bytes != 0 && a.data < b.data + b.bytes &&
         b.data < a.data + a.bytes;
}

Error Device::enqueue(Stream *stream, Task task, const Capture *source) {
  std::scoped_lock lock(mutex);
  if (Error error = checkContext())
    return error;
  if (!streams.contains(stream))
    return fail(kInvalidHandle, "no such stream");
  Stream::Queued queued;
  if (source)
    queued.memory.emplace_back(source->lifetime);
  for (const std::vector<Extent> *extents : {&task.inputs, &task.outputs}) {
    for (const Extent &extent : *extents) {
      if (extent.bytes == 0)
        continue;
      const Allocation *allocation = find(extent.data, extent.bytes);
      if (!allocation)
        return fail(kInvalidParameter, task.name, ": an operand of ",
                    extent.bytes,
                    " bytes does not lie within one device allocation");
      if (reinterpret_cast<uintptr_t>(extent.data) % task.alignment != 0)
        return fail(kUnalignedAddress, task.name,
                    ": an operand is not aligned to ", task.alignment,
                    " bytes");
      queued.memory.emplace_back(allocation->memory);
    }
  }
  // The kernels here read all before they write, and would hide this fault.
  for (Extent output : task.outputs)
    for (Extent input : task.inputs)
      if (overlap(output, input) &&
          (!task.worksInPlace || output.data != input.data ||
           output.bytes != input.bytes))
        return fail(kInvalidParameter, task.name,
                    ": an output overlaps an input");
  if (const Stream &own = *streams[stream]; own.chip) {
    queued.saturates = own.chip->saturates() || own.madeToSaturate;
    queued.reportsOverflow = own.chip->saturates() || own.overflowSwitch;
  }
  task.joinsNext |= streams[stream]->joinsKernels;
  if (Capture *capture = streams[stream]->capture.get()) {
    capture->tasks.push_back(std::move(task));
    return kSuccess;
  }
  queued.task = std::move(task);
  streams[stream]->queue.push_back(std::move(queued));
  return kSuccess;
}

Error Device::run(const Stream::Queued &queued,
                  std::vector<std::string> &joined) {
  const Task &task = queued.task;
  std::vector<std::shared_ptr<std::byte>> held;
  for (const std::weak_ptr<std::byte> &memory : queued.memory)
    if (!held.emplace_back(memory.lock()))
      return fail(kKernelFault, task.name,
                  ": its memory was freed before it ran");
  KernelBuffers buffers;
  for (Extent input : task.inputs)
    buffers.inputs.push_back(input.data);
  for (Extent output : task.outputs)
    buffers.outputs.push_back(output.data);
  FloatUnit::current() = {queued.saturates};
  if (absl::Status status = task.kernel(buffers); !status.ok())
    return fail(kKernelFault, status.message());
  if (FloatUnit::current().overflowed && queued.reportsOverflow)
    overflowed = true;
  std::scoped_lock lock(mutex);
  if (!trace.is_open() || task.traceLine.empty())
    return kSuccess;
  if (task.joinsNext) {
    joined.push_back(task.traceLine);
    return kSuccess;
  }
  if (!(trace << completeLine(task, std::exchange(joined, {})) << '\n'
              << std::flush))
    return fail(kInvalidFile, "cannot write the trace: ", std::strerror(errno));
  return kSuccess;
}

Error Device::synchronize(Stream *stream) {
  std::unique_lock lock(mutex);
  if (Error error = checkContext())
    return error;
  if (!streams.contains(stream))
    return fail(kInvalidHandle, "no such stream");
  std::shared_ptr<Stream> own = streams[stream];
  if (own->capture)
    return fail(kStreamCaptured, "the stream is being captured");
  lock.unlock();
  std::scoped_lock running(own->running);
  lock.lock();
  std::vector<Stream::Queued> queue = std::exchange(own->queue, {});
  lock.unlock();
  // As after a kernel's fault, the work that is left is dropped.
  TBE_FAIL_IF_TOLD();
  std::vector<std::string> joined;
  for (const Stream::Queued &queued : queue)
    if (Error error = run(queued, joined))
      return error;
  return kSuccess;
}

Error Device::withStream(Stream *stream,
                         const std::function<Error(Stream &)> &use) {
  std::scoped_lock lock(mutex);
  if (Error error = checkContext())
    return error;
  if (!streams.contains(stream))
    return fail(kInvalidHandle, "no such stream");
  return use(*streams[stream]);
}

Error Device::traceTo(const char *path) {
  std::scoped_lock lock(mutex);
  trace = path ? std::ofstream(path) : std::ofstream();
  if (!trace)
    return fail(kInvalidFile, "cannot write '", path,
                "': ", std::strerror(errno));
  return kSuccess;
}

absl::StatusOr<OperandInfo> acl::describeOperand(std::optional<DataType> dtype,
                                                 std::optional<Format> origin,
                                                 const Shape &shape,
                                                 std::optional<Format> storage,
                                                 const Shape &storageShape) {
  if (!dtype || !origin || !storage)
    return invalid("an operand has an unknown data type or format");
  if (origin == storage)
    return OperandInfo{*dtype, {*origin, *storage}, shape, shape};
  OperandInfo info{*dtype, {*origin, *storage}, shape, storageShape};
  if (takesC0(*storage)) {
    int64_t c0 = storageShape.empty() ? 0 : storageShape.back();
    bool fillsBlock = c0 > 0 && c0 <= 256 && c0 * bitWidth(*dtype) == 256;
    // Bools keep the tiles of the floats that were compared.
    bool takes16 = bitWidth(*dtype) >= 16 || dtype == DataType::Bool;
    if (!fillsBlock && (c0 != 16 || !takes16))
      return invalid("the storage shape ", stringifyShape(storageShape),
                     " does not end in a C0 of ", *dtype);
    info.layout.c0 = c0;
  }
  return info;
}
