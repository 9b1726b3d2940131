// Matrix products.

#include "Cube.h"
#include "ThinProduct.h"

using namespace tbe;
using namespace tbe::kernels;

static absl::Status checkLayouts(const Call &call) {
  const Layout &a = call.input(0).layout, &b = call.input(1).layout;
  bool quantized = call.input().dtype == DataType::Int8;
  TBE_REQUIRE(a.storage != Format::FRACTAL_Z &&
                  (quantized || b.storage != Format::FRACTAL_Z),
              "only an int8 x2 takes FRACTAL_Z");
  if (!quantized)
    return call.expectSameLayout();
  TBE_REQUIRE(b.c0.value_or(32) == 32, "an int8 x2 needs C0 = 32");
  return call.expectRetiled(32, 16);
}

static absl::StatusOr<Kernel> buildMatMul(const Call &call, bool transposeA,
                                          bool transposeB) {
  ShapeRef a = call.input(0).shape, b = call.input(1).shape;
  TBE_REQUIRE(a.size() >= 2 && b.size() >= 2, "operands need rank 2 or more");
  int64_t m = a.end()[transposeA ? -1 : -2], k = a.end()[transposeA ? -2 : -1];
  int64_t n = b.end()[transposeB ? -2 : -1];
  TBE_REQUIRE(k == b.end()[transposeB ? -1 : -2], stringifyShape(a), " and ",
              stringifyShape(b), " disagree on the inner dim");
  ShapeRef batchA = a.first(a.size() - 2), batchB = b.first(b.size() - 2);
  TBE_ASSIGN_OR_RETURN(Shape batch, broadcastShapes(batchA, batchB));
  Shape shape = batch;
  shape.insert(shape.end(), {m, n});
  TBE_RETURN_IF_ERROR(checkCubeOperands(call, 0, shape, shape.size() - 1));
  TBE_RETURN_IF_ERROR(checkLayouts(call));
  TBE_REQUIRE(call.get<int64_t>("offset_x") == 0,
              "offset_x is not implemented");

  Gemm gemm{m, n, k, transposeA, transposeB};
  if (Gemm joined{numElements(batch) * m, n, k, transposeA, transposeB};
      isThin(joined, call.input(1)))
    return [&call, joined, last = shape.size() - 1](const KernelBuffers &data) {
      auto multiply = [&](AnyProduct any) {
        auto product = std::get<Product<float>>(any);
        multiplyThin(joined, product.a, call.input(1), data.inputs[1],
                     product.y);
      };
      return runCube(call, data, 0, last, multiply, /*unpacksRight=*/false);
    };
  auto multiply = [=](auto product) {
    Shape stridesA = broadcastStrides(batchA, batch.size());
    Shape stridesB = broadcastStrides(batchB, batch.size());
    Shape index(batch.size());
    do {
      int64_t atA = 0, atB = 0;
      for (size_t i = 0; i < index.size(); ++i) {
        atA += index[i] * stridesA[i] * m * k;
        atB += index[i] * stridesB[i] * k * n;
      }
      gemm(product.a + atA, product.b + atB, product.y);
      product.y += m * n;
    } while (nextIndex(index, batch));
  };
  return [&call, multiply, last = shape.size() - 1](const KernelBuffers &data) {
    return runCube(call, data, 0, last,
                   [&](AnyProduct product) { std::visit(multiply, product); });
  };
}

static Prototype matMul(std::string_view type, std::string_view transposeA,
                        std::string_view transposeB) {
  return {type,
          2,
          4,
          {{transposeA, false}, {transposeB, false}, {"offset_x", int64_t{0}}},
          {Format::FRACTAL_NZ, Format::FRACTAL_Z},
          [=](const Call &call) {
            return buildMatMul(call, call.get<bool>(transposeA),
                               call.get<bool>(transposeB));
          }};
}

void kernels::addMatMulKernels(Registry &registry) {
  registry.push_back(matMul("MatMulV2", "transpose_x1", "transpose_x2"));
  registry.push_back(matMul("BatchMatMulV2", "adj_x1", "adj_x2"));
}
