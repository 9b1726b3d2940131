// A back end of one kernel, which Ascend 950 lacks: Asinh, on the host.

#include "tbe/Backend/Backend.h"
#include "tbe/Compiler/Graph.h"
#include "tbe/Execution/CompiledModel.h"
#include "tbe/Runtime/Route.h"

#include <cmath>
#include <iostream>

using namespace tbe;

namespace {
struct ToyBackend : Backend {
  llvm::StringRef name() const override { return "toy"; }

  Rows rows(KernelOpInterface op, const Target &,
            DataType dtype) const override {
    auto elementwise = llvm::dyn_cast<ElementwiseOp>(*op);
    if (!elementwise || elementwise.getKind() != ElementwiseKind::Asinh ||
        dtype != DataType::Float32 || !isStatic(sizesOf(elementwise)))
      return {};
    return {Row{Engine::AiCore, "ToyAsinh", {{dtype}}, {{dtype}}}};
  }

  OperatorCall call(KernelOpInterface op, llvm::StringRef) const override {
    return OperatorCall(op->getContext())
        .input("x", op->getOperand(0))
        .output("y", op->getResult(0));
  }
};

struct ToyRoute : Route {
  explicit ToyRoute(const LaunchSite &site)
      : acl(site.acl), stream(site.stream),
        bytes(site.model.tensors[site.entry.inputs.first].bytes) {}

  absl::Status launch(void *const *addresses, const int64_t *) override {
    std::vector<float> values(bytes / sizeof(float));
    TBE_RETURN_IF_ERROR(
        acl.check(acl.aclrtSynchronizeStream(stream), "waiting"));
    TBE_RETURN_IF_ERROR(
        acl.check(acl.aclrtMemcpy(values.data(), bytes, addresses[0], bytes,
                                  acl::kDeviceToHost),
                  "reading"));
    for (float &value : values)
      value = std::asinh(value);
    return acl.check(acl.aclrtMemcpy(addresses[1], bytes, values.data(), bytes,
                                     acl::kHostToDevice),
                     "writing");
  }

  const acl::Library &acl;
  acl::Stream *stream;
  size_t bytes;
};
} // namespace

static constexpr char kModel[] = R"(
  func.func @toy(%x: tensor<2xf32>) -> tensor<2xf32> {
    %0 = tbe.elementwise <Sinh> %x : tensor<2xf32>
    %1 = tbe.elementwise <Asinh> %0 : tensor<2xf32>
    %2 = tbe.elementwise <Neg> %1 : tensor<2xf32>
    return %2 : tensor<2xf32>
  })";

static void require(bool holds, const char *what) {
  if (!holds)
    throw std::runtime_error(what);
}

int main() try {
  CompileOptions options;
  options.target.socVersion = "Ascend950PR_9599";
  Result<Graph> graph = Graph::parse(kModel, "toy.mlir");
  require(graph && !graph->plan(options), "the chip has the kernel anyway");
  require(succeeded(registerBackend(*graph->module().getContext(),
                                    std::make_shared<ToyBackend>())) &&
              graph->compile("compiled", options),
          "the model does not compile");

  CompiledModel model = CompiledModel::load("compiled").value();
  require(!model.open().ok(), "a session opens without the route");
  registerRoute("toy", [](const LaunchSite &site) {
    return std::make_unique<ToyRoute>(site);
  });
  Tensor x = TensorBuilder().shape({2}).copy<float>({1, -2}).value();
  Tensor y = model.open().value().run({x}).value()[0];
  const auto *got = static_cast<const float *>(y.data());
  require(std::hypot(got[0] + 1, got[1] - 2) < 1e-5, "the numbers are wrong");
  return 0;
} catch (const std::exception &error) {
  std::cerr << error.what() << "\n";
  return 1;
}
