// Times packing and unpacking beside memcpy and oneDNN's reorder, and prints a
// JSON line for each. Given a seed, it draws the shapes at random.

#include "Layout/Parallel.h"
#include "tbe/Layout/Pack.h"

#include "absl/strings/numbers.h"
#include "nlohmann/json.hpp"
#include "oneapi/dnnl/dnnl.hpp"

#include <chrono>
#include <cmath>
#include <cstring>
#include <iostream>
#include <random>
#include <thread>

extern "C" void
omp_set_num_threads(int); // NOLINT(readability-identifier-naming)

using namespace tbe;
using Clock = std::chrono::steady_clock;

namespace {
struct Case {
  Layout layout;
  Shape shape;
  DataType dtype;
};

/// Aligned as a device's memory is, and touched before it is timed.
class Buffer {
public:
  explicit Buffer(int64_t bytes) : lines(bytes / sizeof(Line) + 1) {}
  std::byte *data() { return lines.front().bytes; }

private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> lines;
};
} // namespace

static constexpr DataType kTypes[] = {DataType::Int8, DataType::Float16,
                                      DataType::Float32};

/// Repeats `unit` along its first dim until it has 16 MiB.
static Case makeCase(Format origin, Format storage, Shape unit,
                     DataType dtype) {
  unit[0] *= ((16 << 20) - 1) / *byteSize(unit, dtype) + 1;
  return {{origin, storage, dtype == DataType::Int8 ? 32 : 16}, unit, dtype};
}

/// In whole tiles and in ragged ones.
static std::vector<Case> fixedCases() {
  using enum Format;
  const std::tuple<Format, Format, Shape> units[] = {
      {NCHW, NC1HWC0, {1, 256, 56, 56}},   {NCHW, NC1HWC0, {1, 67, 55, 55}},
      {NCHW, NC1HWC0, {1, 3, 224, 224}},   {NHWC, NC1HWC0, {1, 56, 56, 256}},
      {NHWC, NC1HWC0, {1, 55, 55, 67}},    {ND, FRACTAL_NZ, {1, 197, 197}},
      {ND, FRACTAL_NZ, {16, 4096}},        {ND, FRACTAL_NZ, {17, 3001}},
      {NCHW, FRACTAL_Z, {16, 2048, 1, 1}}, {NCHW, FRACTAL_Z, {17, 2001, 1, 1}},
      {NCHW, FRACTAL_Z, {16, 1024, 3, 3}}, {NCHW, FRACTAL_Z, {17, 1001, 3, 3}}};
  std::vector<Case> cases;
  for (const auto &[origin, storage, unit] : units)
    for (DataType dtype : kTypes)
      cases.push_back(makeCase(origin, storage, unit, dtype));
  return cases;
}

/// Shapes that nothing was tuned on.
static std::vector<Case> randomCases(uint32_t seed) {
  using enum Format;
  std::mt19937 random(seed);
  auto between = [&](int64_t low, int64_t high) {
    return static_cast<int64_t>(
        low * std::pow(static_cast<double>(high + 1) / low,
                       std::uniform_real_distribution()(random)));
  };
  // Half of all dims are round, as in real networks.
  auto dim = [&](int64_t low, int64_t high) {
    int64_t value = between(low, high);
    return random() % 2 == 0 ? value : (value + 31) / 32 * 32;
  };
  std::vector<Case> cases;
  for (DataType dtype : kTypes) {
    auto add = [&](Format origin, Format storage, const Shape &unit) {
      cases.push_back(makeCase(origin, storage, unit, dtype));
    };
    int64_t side = between(7, 160), window = between(1, 7) | 1;
    add(NCHW, NC1HWC0, {1, dim(16, 1024), side, side});
    add(NHWC, NC1HWC0, {1, side, side, dim(16, 1024)});
    add(ND, FRACTAL_NZ, {dim(16, 64), dim(256, 16384)});
    add(ND, FRACTAL_NZ, {1, dim(64, 1024), dim(64, 1024)});
    add(NCHW, FRACTAL_Z, {dim(16, 64), dim(128, 2048), window, window});
  }
  return cases;
}

/// GB/s of each contender's fastest run. They take turns, so that a busy spell
/// of the machine hits them all.
static std::vector<double>
ratesOf(int64_t bytes, const std::vector<std::function<void()>> &contenders) {
  using namespace std::chrono_literals;
  std::vector<double> rates(contenders.size());
  for (size_t turn = 0; turn < 3 * rates.size(); ++turn) {
    size_t i = turn % rates.size();
    for (auto end = Clock::now() + 20ms; Clock::now() < end;) {
      auto start = Clock::now();
      contenders[i]();
      std::chrono::duration<double> time = Clock::now() - start;
      rates[i] = std::max(
          rates[i],
          std::round(static_cast<double>(bytes) / time.count() / 1e7) / 100);
    }
  }
  return rates;
}

static void copyOnAllThreads(const std::byte *from, std::byte *to,
                             int64_t bytes) {
  int64_t share = bytes / threadCount(), at = 0;
  std::vector<std::jthread> threads;
  for (; at + 2 * share <= bytes; at += share)
    threads.emplace_back([=] { std::memcpy(to + at, from + at, share); });
  std::memcpy(to + at, from + at, bytes - at);
}

/// The origin and the storage as oneDNN describes them. It has tags for few of
/// these, but takes any blocking. Its bfloat16 stands in for float16, for which
/// it has only a reference loop.
static std::pair<dnnl::memory::desc, dnnl::memory::desc>
describe(const Case &test) {
  using dnnl::memory;
  using Tag = memory::format_tag;
  using Type = memory::data_type;
  memory::dims dims(test.shape.begin(), test.shape.end());
  Tag tag = std::array{Tag::ab, Tag::abc, Tag::nchw}[dims.size() - 2];
  if (test.layout.origin == Format::NHWC) {
    dims = {dims[0], dims[3], dims[1], dims[2]};
    tag = Tag::nhwc;
  }
  int64_t width = byteWidth(test.dtype), c0 = *test.layout.c0;
  memory::desc origin(
      dims, width == 1 ? Type::s8 : (width == 2 ? Type::bf16 : Type::f32), tag);

  // The dims that have tiles, and the order of all from the fastest.
  int rows = dims.size() == 3 ? 1 : 0, columns = rows + 1;
  bool fractal = test.layout.storage != Format::NC1HWC0;
  std::vector<int> order = test.layout.storage == Format::FRACTAL_NZ
                               ? std::vector{rows, columns, 0}
                           : fractal ? std::vector{0, 3, 2, 1}
                                     : std::vector{3, 2, 1, 0};
  order.resize(dims.size());
  int64_t tiles[] = {1, 1, 1, 1};
  tiles[rows] = fractal ? 16 : 1;
  tiles[columns] = c0;

  dnnl_memory_desc_t storage = origin.data;
  dnnl_blocking_desc_t &blocking = storage.format_desc.blocking;
  for (int dim = fractal ? rows : columns; dim <= columns; ++dim) {
    blocking.inner_blks[blocking.inner_nblks] = tiles[dim];
    blocking.inner_idxs[blocking.inner_nblks++] = dim;
  }
  int64_t stride = tiles[rows] * c0;
  for (int dim : order) {
    int64_t count = (dims[dim] + tiles[dim] - 1) / tiles[dim];
    storage.padded_dims[dim] = count * tiles[dim];
    blocking.strides[dim] = stride;
    stride *= count;
  }
  return {origin, storage};
}

/// False if oneDNN's bytes are not ours.
static bool measure(const std::string &name, const Case &test) {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  int64_t originBytes = *byteSize(test.shape, test.dtype),
          packedBytes = *storageBytes(test.layout, test.shape, test.dtype);
  // Copying the mean of the two moves as much through memory.
  int64_t bytes = (originBytes + packedBytes) / 2;
  Buffer origin(originBytes), packed(packedBytes), theirs(packedBytes);
  // These bytes make normal floats, which no conversion changes.
  for (int64_t i = 0; i < originBytes; ++i)
    origin.data()[i] = static_cast<std::byte>(1 + i % 113);

  auto [fromDesc, toDesc] = describe(test);
  for (bool packs : {true, false}) {
    std::byte *from = (packs ? origin : packed).data(),
              *to = (packs ? packed : origin).data();
    dnnl::memory source(fromDesc, engine, from),
        target(toDesc, engine, theirs.data());
    dnnl::reorder reorder(source, target);
    auto *convert = packs ? pack : unpack;
    absl::Status status;
    std::vector<double> rates = ratesOf(
        bytes, {[&] { copyOnAllThreads(packed.data(), theirs.data(), bytes); },
                [&] {
                  status =
                      convert(test.layout, test.shape, test.dtype, from, to);
                },
                [&] {
                  reorder.execute(stream, source, target);
                  stream.wait();
                }});
    if (!status.ok() || std::memcmp(to, theirs.data(), toDesc.get_size()) != 0)
      return false;
    std::cout << nlohmann::ordered_json{{"case", name},
                                        {"format",
                                         stringifyFormat(test.layout.storage)},
                                        {"bits", bitWidth(test.dtype)},
                                        {"direction",
                                         packs ? "pack" : "unpack"},
                                        {"threads", threadCount()},
                                        {"megabytes", bytes / 1000000},
                                        {"ours", rates[1]},
                                        {"memcpy", rates[0]},
                                        {"onednn", rates[2]}}
              << '\n';
    std::swap(fromDesc, toDesc);
  }
  return true;
}

int main(int argc, char **argv) {
  omp_set_num_threads(static_cast<int>(threadCount()));
  uint32_t seed = 0;
  if (argc > 2 || (argc == 2 && !absl::SimpleAtoi(argv[1], &seed))) {
    std::cerr << "usage: tbe-bench-pack [SEED]\n";
    return 1;
  }
  for (const Case &test : argc == 2 ? randomCases(seed) : fixedCases()) {
    std::ostringstream name;
    name << test.layout.origin << " " << stringifyShape(test.shape) << " "
         << test.dtype << " as " << test.layout.storage;
    if (!measure(name.str(), test)) {
      std::cerr << "error: " << name.str() << ": oneDNN gives other bytes\n";
      return 1;
    }
  }
}
