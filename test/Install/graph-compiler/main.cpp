// A graph compiler with an operator of its own: y = x / (1 + |x|).

#include "tbe/Compiler/GraphBuilder.h"
#include "tbe/Execution/CompiledModel.h"
#include "tbe/HostDevice/CustomKernel.h"
#include "tbe/Layout/Cast.h"

#include <cmath>
#include <iostream>

using namespace tbe;

static float softsign(float x) { return x / (1 + std::abs(x)); }

/// What the compiler must know: its one row, and the chain that it fuses in.
static CustomOperator describeSoftsign() {
  PortInfo blocked{DataType::Float16, Format::NC1HWC0};
  return {.type = "MySoftsign",
          .inputs = {{"x"}},
          .outputs = {{"y"}},
          .rows = {{{blocked}, {blocked}}},
          .padding = Padding::Zero,
          .pattern = FusionPattern::ElemWise,
          .chains = {{"ConvSoftsign", {{{"Conv2D"}}, {{"MySoftsign"}}}}}};
}

/// What the host device runs for it, on the stored elements.
static Kernel buildSoftsign(const KernelCall &call) {
  int64_t count = numElements(call.outputs[0].storageShape);
  return [count](const KernelBuffers &buffers) {
    std::vector<float> values(count);
    castElements(DataType::Float16, buffers.inputs[0], DataType::Float32,
                 values.data(), count);
    std::ranges::transform(values, values.begin(), softsign);
    castElements(DataType::Float32, values.data(), DataType::Float16,
                 buffers.outputs[0], count);
    return absl::OkStatus();
  };
}

template <typename T>
static T check(Result<T> result) {
  if (!result)
    throw std::runtime_error(spell(result.messages));
  return *std::move(result);
}

template <typename T>
static T check(absl::StatusOr<T> result) {
  if (!result.ok())
    throw std::runtime_error(std::string(result.status().message()));
  return *std::move(result);
}

/// Each of 2 channels is the sum or the difference of the input's two.
static Graph buildGraph() {
  GraphBuilder builder;
  mlir::Value x = builder.input("x", DataType::Float32, {1, 2, 1, 2});
  mlir::Value filter = builder.constant({2, 2, 1, 1}, {1.F, 1.F, 1.F, -1.F});
  x = builder.conv("mix", x, filter, /*bias=*/{}, {});
  builder.output("y", builder.generic("squash", "MySoftsign", x,
                                      DataType::Float32, sizesOf(x)));
  Graph graph = check(std::move(builder).finish());
  check(graph.registerOperator(describeSoftsign()));
  return graph;
}

int main(int argc, char **argv) try {
  std::string folder = argc > 1 ? argv[1] : "compiled";
  CompileOptions options;
  options.target.socVersion = "Ascend310P3";

  Graph graph = buildGraph();
  for (const KernelFormats &kernel : check(graph.inferFormats(options)))
    std::cout << kernel.type << " writes " << kernel.outputs[0].layout.storage
              << "\n";
  FusionAnswer fusion = check(graph.checkFusion({"mix", "squash"}, options));
  Report report = check(graph.compile(folder, options));
  std::cout << fusion.pattern << " is one of " << report.kernels.size()
            << " kernels\n";

  installHostKernel("MySoftsign", {buildSoftsign, /*worksInPlace=*/true});
  Session session = check(check(CompiledModel::load(folder)).open());
  Tensor x =
      check(TensorBuilder().shape({1, 2, 1, 2}).copy<float>({1, 2, 3, 7}));
  Tensor y = check(session.run({x}))[0];

  const auto *got = static_cast<const float *>(y.data());
  for (float mixed : {1 + 3, 2 + 7, 1 - 3, 2 - 7})
    if (float error = std::abs(*got++ - softsign(mixed));
        std::isnan(error) || error > 1e-3)
      throw std::runtime_error("the numbers are wrong");
  return fusion.isLegal() && report.kernels.size() == 4 ? 0 : 1;
} catch (const std::runtime_error &error) {
  std::cerr << error.what() << "\n";
  return 1;
}
