// Elementwise kernels. Like TBE's, they see only storage shapes, so they
// compute on padding too.

#include "Arithmetic.h"
#include "Operands.h"

#include <concepts>
#include <numbers>

using namespace tbe;
using namespace tbe::kernels;

namespace {
/// Which ports hold bools, whatever type the others share.
enum class Ports : uint8_t { Alike, BoolOutput, BoolCondition };

/// An operator's arithmetic, which is all that is instantiated for each one.
struct Loop {
  DataType dtype;
  /// Overwrites the first operand. Empty if the operator does not take `dtype`.
  std::function<void(void *const *operands, int64_t count)> run;
};
} // namespace

/// The storage shape of an input. A row-major vector beside FRACTAL_NZ is read
/// as one row of tiles.
static Shape shapeOf(const Call &call, size_t index) {
  const Shape &shape = call.input(index).storageShape;
  const Layout &output = call.output().layout;
  if (output.storage != Format::FRACTAL_NZ || shape.size() != 1 || !output.c0 ||
      shape[0] % *output.c0 != 0)
    return shape;
  return {shape[0] / *output.c0, 1, 1, *output.c0};
}

static absl::Status checkBroadcast(const Call &call, Ports ports,
                                   DataType dtype) {
  DataType result = ports == Ports::BoolOutput ? DataType::Bool : dtype;
  TBE_REQUIRE(call.output().dtype == result, "the output is ",
              call.output().dtype, ", but the inputs give ", result);
  Shape shape;
  for (size_t i = 0; i < call.numInputs(); ++i) {
    DataType wanted =
        ports == Ports::BoolCondition && i == 0 ? DataType::Bool : dtype;
    TBE_REQUIRE(call.input(i).dtype == wanted, "input ", i, " is ",
                call.input(i).dtype, ", not ", wanted);
    TBE_ASSIGN_OR_RETURN(shape, broadcastShapes(shape, shapeOf(call, i)));
  }
  const Shape &output = call.output().storageShape;
  // CANN stores a scalar as [1].
  TBE_REQUIRE(shape == output ||
                  (numElements(shape) == 1 && numElements(output) == 1),
              "the output is stored as ", stringifyShape(output),
              ", but the inputs give ", stringifyShape(shape));
  return absl::OkStatus();
}

/// How often each element of `from` repeats, if it broadcasts only along the
/// last dims of `to`, as a scale for each filter does. Else 0.
static int64_t repeatsOf(ShapeRef from, ShapeRef to) {
  int64_t count = numElements(to), given = numElements(from);
  for (; !from.empty() && !to.empty() && from.back() == 1; to.remove_suffix(1))
    from.remove_suffix(1);
  return given == 1 || (given != 0 && given == numElements(to)) ? count / given
                                                                : 0;
}

/// Elements `at` to `at + length` of `source` with each repeated so often.
template <typename T>
static void repeat(const void *source, int64_t repeats, int64_t at,
                   int64_t length, void *target) {
  for (int64_t done = 0, run = 0; done < length; done += run) {
    run = std::min(length - done, repeats - (at + done) % repeats);
    std::fill_n(static_cast<T *>(target) + done, run,
                static_cast<const T *>(source)[(at + done) / repeats]);
  }
}

/// Widens, computes and rounds a piece at a time, which stays in the cache.
static void apply(const Call &call, const KernelBuffers &data,
                  const Loop &loop) {
  constexpr int64_t kPiece = 2048, kLongRun = 16;
  const OperandInfo &y = call.output();
  int64_t count = numElements(y.storageShape), width = byteWidth(loop.dtype);
  std::vector<const std::byte *> inputs = data.inputs;
  std::vector<Scratch<>> spread;
  std::vector<int64_t> repeats(inputs.size());
  for (size_t i = 0; i < call.numInputs(); ++i) {
    int64_t own = numElements(call.input(i).storageShape);
    if (own == count)
      continue;
    if (int64_t times = repeatsOf(shapeOf(call, i), y.storageShape);
        times >= kLongRun) {
      std::byte *wide = spread.emplace_back(own * width).data();
      castElements(call.input(i).dtype, std::exchange(inputs[i], wide),
                   loop.dtype, wide, own);
      repeats[i] = times;
      continue;
    }
    int64_t given = byteWidth(call.input(i).dtype);
    std::byte *whole = spread.emplace_back(count * given).data();
    broadcastBytes(shapeOf(call, i), y.storageShape, given, inputs[i], whole);
    inputs[i] = whole;
  }
  parallelFor(count, count * width, [&](int64_t begin, int64_t end) {
    Scratch wide(std::ssize(inputs) * kPiece * width);
    std::vector<void *> operands(call.numInputs());
    for (int64_t at = begin; at < end; at += kPiece) {
      int64_t length = std::min(kPiece, end - at);
      for (size_t i = 0; i < operands.size(); ++i) {
        DataType dtype = call.input(i).dtype;
        operands[i] = wide.data() + i * kPiece * width;
        if (repeats[i] != 0)
          (width == 4 ? repeat<uint32_t>
                      : repeat<uint64_t>)(inputs[i], repeats[i], at, length,
                                          operands[i]);
        else
          castElements(dtype, inputs[i] + at * byteWidth(dtype), loop.dtype,
                       operands[i], length);
      }
      loop.run(operands.data(), length);
      castElements(loop.dtype, operands[0], y.dtype,
                   data.outputs[0] + at * byteWidth(y.dtype), length);
    }
  });
}

static Prototype
prototypeOf(std::string_view type, size_t arity,
            std::vector<AttributeSpec> attributes, Ports ports,
            const std::function<Loop(const Call &, DataType)> &loopFor) {
  auto build = [=](const Call &call) -> absl::StatusOr<Kernel> {
    DataType dtype = call.input(ports == Ports::BoolCondition ? 1 : 0).dtype;
    TBE_RETURN_IF_ERROR(checkBroadcast(call, ports, dtype));
    Loop loop = loopFor(call, dtype);
    TBE_REQUIRE(loop.run != nullptr, "it does not take ", dtype);
    return [&call, loop](const KernelBuffers &data) {
      apply(call, data, loop);
      return absl::OkStatus();
    };
  };
  return {type,
          arity,
          arity,
          std::move(attributes),
          anyFormat(),
          build,
          /*worksInPlace=*/true};
}

template <typename T, size_t... Index>
static Loop makeLoop(auto function, std::index_sequence<Index...>) {
  if constexpr (requires(T *x) { function(x[Index]...); })
    return {kComputeType<T>, [function](void *const *operands, int64_t count) {
              T *x[] = {static_cast<T *>(operands[Index])...};
              for (int64_t i = 0; i < count; ++i)
                x[0][i] = static_cast<T>(function(x[Index][i]...));
            }};
  else
    return {kComputeType<T>, nullptr};
}

/// `configure` turns the call's attributes into a function of elements, whose
/// constraints say which types the operator takes.
template <size_t Arity>
static Prototype configured(std::string_view type,
                            std::vector<AttributeSpec> attributes,
                            auto configure, Ports ports = Ports::Alike) {
  return prototypeOf(type, Arity, std::move(attributes), ports,
                     [configure](const Call &call, DataType dtype) {
                       return withComputeType(dtype, [&]<typename T>(T) {
                         return makeLoop<T>(configure(call),
                                            std::make_index_sequence<Arity>());
                       });
                     });
}

template <size_t Arity>
static Prototype plain(std::string_view type, auto function,
                       Ports ports = Ports::Alike) {
  return configured<Arity>(
      type, {}, [=](const Call &) { return function; }, ports);
}

/// Integers skip rounding, as a double would lose their low bits.
template <typename T>
static bool isWhole(T) {
  return std::is_integral_v<T>;
}

static double softplus(double x) {
  return larger(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

static double gelu(double x, bool byTanh) {
  using namespace std::numbers;
  return x / 2 *
         (1 + (byTanh
                   ? std::tanh(sqrt2 * inv_sqrtpi * (x + 0.044715 * x * x * x))
                   : std::erf(x / sqrt2)));
}

static Prototype geluV2() {
  Prototype prototype =
      configured<1>("GeluV2", {{"approximate", "none"}}, [](const Call &call) {
        return [byTanh = call.get<std::string>("approximate") == "tanh"](
                   std::floating_point auto x) { return gelu(x, byTanh); };
      });
  prototype.build =
      [build = prototype.build](const Call &call) -> absl::StatusOr<Kernel> {
    const auto &form = call.get<std::string>("approximate");
    TBE_REQUIRE(form == "none" || form == "tanh", "approximate is '", form,
                "'; use none or tanh");
    return build(call);
  };
  return prototype;
}

static Prototype shift(std::string_view type, bool left) {
  return configured<2>(type, {}, [left](const Call &call) {
    return
        [left, width = wrapping(bitWidth(call.input().dtype))]<std::integral T>(
            T x, T count) -> uint64_t {
          if (wrapping(count) >= width)
            return 0;
          return left ? wrapping(x) << count : wrapping(x >> count);
        };
  });
}

static void addMathematics(Registry &registry) {
  registry.insert(
      registry.end(),
      {plain<1>("Sin", [](std::floating_point auto x) { return std::sin(x); }),
       plain<1>("Cos", [](std::floating_point auto x) { return std::cos(x); }),
       plain<1>("Tan", [](std::floating_point auto x) { return std::tan(x); }),
       plain<1>("Asin",
                [](std::floating_point auto x) { return std::asin(x); }),
       plain<1>("Acos",
                [](std::floating_point auto x) { return std::acos(x); }),
       plain<1>("Atan",
                [](std::floating_point auto x) { return std::atan(x); }),
       plain<1>("Sinh",
                [](std::floating_point auto x) { return std::sinh(x); }),
       plain<1>("Cosh",
                [](std::floating_point auto x) { return std::cosh(x); }),
       plain<1>("Asinh",
                [](std::floating_point auto x) { return std::asinh(x); }),
       plain<1>("Acosh",
                [](std::floating_point auto x) { return std::acosh(x); }),
       plain<1>("Atanh",
                [](std::floating_point auto x) { return std::atanh(x); }),
       plain<1>("Floor",
                [](auto x) {
                  return isWhole(x) ? x
                                    : static_cast<decltype(x)>(std::floor(x));
                }),
       plain<1>("Ceil",
                [](auto x) {
                  return isWhole(x) ? x
                                    : static_cast<decltype(x)>(std::ceil(x));
                }),
       plain<1>("Round",
                [](auto x) {
                  return isWhole(x)
                             ? x
                             : static_cast<decltype(x)>(std::nearbyint(x));
                }),

       plain<1>("Sign", [](auto x) { return x > 0   ? 1
                                            : x < 0 ? -1
                                                    : x; }),
       plain<1>("Reciprocal", [](std::floating_point auto x) { return 1 / x; }),
       plain<1>("Softplus",
                [](std::floating_point auto x) { return softplus(x); }),
       plain<1>("Mish",
                [](std::floating_point auto x) {
                  return x * std::tanh(softplus(x));
                }),
       plain<1>(
           "Gelu",
           [](std::floating_point auto x) { return gelu(x, /*byTanh=*/true); }),
       geluV2(),
       configured<1>("Swish", {{"scale", 1.0F}},
                     [](const Call &call) {
                       return [scale = call.get<float>("scale")](
                                  std::floating_point auto x) {
                         return x / (1 + std::exp(-scale * x));
                       };
                     }),
       configured<1>(
           "Elu", {{"alpha", 1.0F}, {"scale", 1.0F}, {"input_scale", 1.0F}},
           [](const Call &call) {
             return [alpha = call.get<float>("alpha"),
                     scale = call.get<float>("scale"),
                     inputScale = call.get<float>("input_scale")](
                        std::floating_point auto x) {
               return scale * (x < 0 ? alpha * std::expm1(x * inputScale) : x);
             };
           }),
       plain<2>("Mod", [](auto a, auto b) { return truncatedMod(a, b); }),
       plain<2>("FloorMod", [](auto a, auto b) { return flooredMod(a, b); })});
}

static void addLogic(Registry &registry) {
  registry.insert(
      registry.end(),
      {plain<2>(
           "Equal", [](auto a, auto b) { return a == b; }, Ports::BoolOutput),
       plain<2>(
           "NotEqual", [](auto a, auto b) { return a != b; },
           Ports::BoolOutput),
       plain<2>(
           "Less", [](auto a, auto b) { return a < b; }, Ports::BoolOutput),
       plain<2>(
           "LessEqual", [](auto a, auto b) { return a <= b; },
           Ports::BoolOutput),
       plain<2>(
           "Greater", [](auto a, auto b) { return a > b; }, Ports::BoolOutput),
       plain<2>(
           "GreaterEqual", [](auto a, auto b) { return a >= b; },
           Ports::BoolOutput),
       plain<2>("BitwiseAnd", []<std::integral T>(T a, T b) { return a & b; }),
       plain<2>("BitwiseOr", []<std::integral T>(T a, T b) { return a | b; }),
       plain<2>("BitwiseXor", []<std::integral T>(T a, T b) { return a ^ b; }),
       plain<1>(
           "IsNan", [](auto x) { return std::isnan(x); }, Ports::BoolOutput),
       plain<1>(
           "IsInf", [](auto x) { return std::isinf(x); }, Ports::BoolOutput),
       plain<1>("Invert", [](std::integral auto x) { return ~x; }),
       plain<1>(
           "LogicalNot", [](std::integral auto x) { return x == 0; },
           Ports::BoolOutput),
       plain<2>(
           "LogicalAnd",
           []<std::integral T>(T a, T b) { return a != 0 && b != 0; },
           Ports::BoolOutput),
       plain<2>(
           "LogicalOr",
           []<std::integral T>(T a, T b) { return a != 0 || b != 0; },
           Ports::BoolOutput),
       shift("LeftShift", /*left=*/true), shift("RightShift", /*left=*/false),
       plain<3>(
           "SelectV2",
           [](auto condition, auto a, auto b) {
             return condition != 0 ? a : b;
           },
           Ports::BoolCondition)});
}

void kernels::addElementwiseKernels(Registry &registry) {
  addMathematics(registry);
  addLogic(registry);
  registry.insert(
      registry.end(),
      {plain<1>("Abs",
                [](auto x) { return x <= 0 ? 0 - wrapping(x) : wrapping(x); }),
       plain<1>("Erf", [](auto x) { return std::erf(x); }),
       plain<1>("Exp", [](auto x) { return std::exp(x); }),
       plain<1>("HardSwish", [](auto x) { return x * clip(x + 3, 0, 6) / 6; }),
       plain<1>("Log", [](auto x) { return std::log(x); }),
       plain<1>("Neg", [](auto x) { return -wrapping(x); }),
       plain<1>("Relu", [](auto x) { return larger(x, {}); }),
       plain<1>("Relu6", [](auto x) { return clip(x, 0, 6); }),
       plain<1>("Sigmoid", [](auto x) { return 1 / (1 + std::exp(-x)); }),
       plain<1>("Sqrt", [](auto x) { return std::sqrt(x); }),
       plain<1>("Tanh", [](auto x) { return std::tanh(x); }),
       configured<1>("LeakyRelu", {{"negative_slope", 0.0F}},
                     [](const Call &call) {
                       return [slope = call.get<float>("negative_slope")](
                                  auto x) { return x < 0 ? x * slope : x; };
                     }),
       configured<1>("HardSigmoid", {{"alpha", 1.0F / 6}, {"beta", 0.5F}},
                     [](const Call &call) {
                       return [alpha = call.get<float>("alpha"),
                               beta = call.get<float>("beta")](auto x) {
                         return clip(alpha * x + beta, 0, 1);
                       };
                     }),
       plain<2>("Add",
                [](auto a, auto b) { return wrapping(a) + wrapping(b); }),
       plain<2>("Sub",
                [](auto a, auto b) { return wrapping(a) - wrapping(b); }),
       plain<2>("Mul",
                [](auto a, auto b) { return wrapping(a) * wrapping(b); }),
       plain<2>("Div", [](auto a, auto b) { return divideDown(a, b); }),
       plain<2>("TruncateDiv", [](auto a, auto b) { return divide(a, b); }),
       plain<2>("RealDiv", [](auto a, auto b) { return divide(a, b); }),
       plain<2>("Maximum", [](auto a, auto b) { return larger(a, b); }),
       plain<2>("Minimum", [](auto a, auto b) { return smaller(a, b); }),
       plain<2>("Pow", [](auto a, auto b) { return power(a, b); }),
       plain<3>("ClipByValue", [](auto x, auto low, auto high) {
         return clip(x, low, high);
       })});
}
