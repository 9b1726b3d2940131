// Random numbers. They have a device's distributions, but not its values.

#include "Operands.h"

#include <mutex>
#include <random>

using namespace tbe;
using namespace tbe::kernels;

/// Each pair of seeds has one stream in the process, which every call goes on
/// with. Two zeros stand for a seed that differs each time.
static uint64_t nextSeed(int64_t seed, int64_t seed2) {
  static std::mutex mutex;
  static auto &streams =
      *new std::map<std::pair<int64_t, int64_t>, std::mt19937_64>;
  std::scoped_lock lock(mutex);
  std::seed_seq start{
      seed == 0 && seed2 == 0 ? int64_t{std::random_device()()} : seed, seed2};
  return streams.try_emplace({seed, seed2}, start).first->second();
}

static absl::StatusOr<Kernel> buildRandom(const Call &call, bool isNormal) {
  const OperandInfo &shape = call.input(), &y = call.output();
  TBE_REQUIRE(
      (shape.dtype == DataType::Int32 || shape.dtype == DataType::Int64) &&
          shape.shape == Shape{std::ssize(y.shape)},
      "the shape must be a vector of int32 or int64, with each dim of the "
      "output");
  TBE_REQUIRE(isFloat(y.dtype) &&
                  call.get<int64_t>("dtype") == static_cast<int64_t>(y.dtype),
              "the output must have the float type of the attribute 'dtype'");
  return [&, isNormal](const KernelBuffers &data) -> absl::Status {
    TBE_REQUIRE(
        std::ranges::equal(loadStored<int64_t>(shape, data.inputs[0]), y.shape),
        "the shape is not that of the output");
    std::mt19937_64 random(
        nextSeed(call.get<int64_t>("seed"), call.get<int64_t>("seed2")));
    std::normal_distribution<float> normal;
    // With no more bits than the type has, none is rounded up to 1.
    int bits = byteWidth(y.dtype) > 2         ? 24
               : y.dtype == DataType::Float16 ? 11
                                              : 8;
    std::vector<float> values(numElements(y.shape));
    for (float &value : values)
      value = isNormal ? normal(random)
                       : std::ldexp(static_cast<float>(random() >> (64 - bits)),
                                    -bits);
    storeStored(y, values, data.outputs[0]);
    return absl::OkStatus();
  };
}

void kernels::addRandomKernels(Registry &registry) {
  for (bool isNormal : {false, true})
    registry.push_back(
        {isNormal ? "RandomStandardNormal" : "RandomUniform",
         1,
         1,
         {{"dtype", int64_t{0}, true},
          {"seed", int64_t{0}},
          {"seed2", int64_t{0}}},
         {},
         [=](const Call &call) { return buildRandom(call, isNormal); }});
}
