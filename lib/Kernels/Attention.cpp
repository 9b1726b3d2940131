// Scaled dot-product attention, in float32.

#include "Gemm.h"
#include "Operands.h"

#include <cmath>
#include <span>

using namespace tbe;
using namespace tbe::kernels;

namespace {
/// An operand as batch x heads x sequence x size, whatever its order.
struct Heads {
  Heads(const OperandInfo &info, bool headsFirst)
      : dtype(info.dtype), shape(info.shape), strides(rowMajorStrides(shape)) {
    if (!headsFirst) {
      std::swap(shape[1], shape[2]);
      std::swap(strides[1], strides[2]);
    }
  }

  int64_t byteOffset(int64_t batch, int64_t head, int64_t row) const {
    return (batch * strides[0] + head * strides[1] + row * strides[2]) *
           byteWidth(dtype);
  }

  void load(const std::byte *data, int64_t batch, int64_t head, int64_t first,
            int64_t rows, float *values) const {
    int64_t run = strides[2] == shape[3] ? rows : 1;
    for (int64_t row = 0; row < rows; row += run)
      castElements(dtype, data + byteOffset(batch, head, first + row),
                   DataType::Float32, values + row * shape[3], run * shape[3]);
  }

  DataType dtype;
  Shape shape, strides;
};

struct Attention {
  enum Input : uint8_t { Query, Key, Value, Bias, Mask };

  /// One query's row of a bias or a mask, or nothing if that is absent.
  void loadRow(const KernelBuffers &data, Input input, const Shape &place,
               std::vector<float> &row) const {
    const OperandInfo *info = call.optionalInput(input);
    if (!info)
      return;
    Shape strides = broadcastStrides(info->shape, 4);
    int64_t at =
        place[0] * strides[0] + place[1] * strides[1] + place[2] * strides[2];
    castElements(info->dtype, data.inputs[input] + at * byteWidth(info->dtype),
                 DataType::Float32, row.data(), info->shape[3]);
    if (info->shape[3] == 1)
      std::ranges::fill(row, row[0]);
  }

  /// Turns the products of query `row` into its weights.
  void weigh(std::span<float> scores, const std::vector<float> &bias,
             const std::vector<float> &hidden, int64_t row) const {
    int64_t keys = std::ssize(scores),
            seen = causal ? keys - query.shape[2] + row + 1 : keys;
    float largest = -INFINITY;
    for (int64_t i = 0; i < keys; ++i) {
      scores[i] =
          i >= seen || hidden[i] != 0 ? -INFINITY : scores[i] * scale + bias[i];
      largest = std::max(largest, scores[i]);
    }
    double sum = 0;
    for (float &score : scores) {
      score = score == -INFINITY ? 0 : std::exp(score - largest);
      sum += score;
    }
    auto factor = static_cast<float>(sum == 0 && zeroRows ? 0 : 1 / sum);
    for (float &score : scores)
      score *= factor;
  }

  /// The queries from `first` on of the heads that share key head `shared`.
  void runBlock(const KernelBuffers &data, int64_t batch, int64_t shared,
                int64_t first) const {
    int64_t group = query.shape[1] / key.shape[1], keys = key.shape[2],
            rows = std::min(kBlock, query.shape[2] - first),
            lines = group * rows, size = query.shape[3], width = value.shape[3];
    Scratch<float> queries(lines * size), other(keys * std::max(size, width)),
        scores(lines * keys);
    std::vector<float> sums(lines * width), bias(keys), hidden(keys);
    for (int64_t head = 0; head < group; ++head)
      query.load(data.inputs[Query], batch, shared * group + head, first, rows,
                 queries.data() + head * rows * size);
    if (keys != 0) {
      key.load(data.inputs[Key], batch, shared, 0, keys, other.data());
      Gemm{lines, keys, size, false, true}(queries.data(), other.data(),
                                           scores.data());
      for (int64_t line = 0; line < lines; ++line) {
        Shape place = {batch, shared * group + line / rows,
                       first + line % rows};
        loadRow(data, Bias, place, bias);
        loadRow(data, Mask, place, hidden);
        weigh(std::span(scores.data() + line * keys, keys), bias, hidden,
              place[2]);
      }
      value.load(data.inputs[Value], batch, shared, 0, keys, other.data());
      Gemm{lines, width, keys}(scores.data(), other.data(), sums.data());
    }
    for (int64_t line = 0; line < lines; ++line)
      castElements(DataType::Float32, sums.data() + line * width, result.dtype,
                   data.outputs[0] +
                       result.byteOffset(batch, shared * group + line / rows,
                                         first + line % rows),
                   width);
  }

  absl::Status operator()(const KernelBuffers &data) const {
    int64_t blocks = (query.shape[2] + kBlock - 1) / kBlock,
            heads = key.shape[1];
    parallelFor(query.shape[0] * heads * blocks,
                numElements(query.shape) * key.shape[2],
                [&](int64_t begin, int64_t end) {
                  for (int64_t task = begin; task < end; ++task)
                    runBlock(data, task / blocks / heads, task / blocks % heads,
                             task % blocks * kBlock);
                });
    return absl::OkStatus();
  }

  static constexpr int64_t kBlock = 64;
  const Call &call;
  Heads query, key, value, result;
  float scale;
  bool causal, zeroRows;
};
} // namespace

static absl::StatusOr<Kernel> buildAttention(const Call &call) {
  const auto &layout = call.get<std::string>("input_layout");
  int64_t mode = call.get<int64_t>("sparse_mode");
  TBE_REQUIRE((layout == "BNSD" || layout == "BSND") &&
                  (mode == 0 || mode == 3),
              "only BNSD and BSND in the modes 0 and 3 are implemented");
  for (size_t i = 0; i < call.numInputs(); ++i) {
    const OperandInfo *input = call.optionalInput(i);
    TBE_REQUIRE(!input || (input->shape.size() == 4 &&
                           (i == Attention::Mask
                                ? byteWidth(input->dtype) == 1
                                : isFloat(input->dtype) &&
                                      input->dtype == call.input().dtype)),
                "input ", i,
                " needs rank 4, and the query's floats or a mask's bytes");
  }
  Shape shape = call.input().shape;
  shape[3] = call.input(2).shape[3];
  TBE_RETURN_IF_ERROR(call.expectOutput(shape));
  bool first = layout == "BNSD";
  Attention attention{call,
                      {call.input(0), first},
                      {call.input(1), first},
                      {call.input(2), first},
                      {call.output(), first},
                      call.get<float>("scale"),
                      mode == 3,
                      (call.get<int64_t>("inner_precise") & 2) != 0};
  ShapeRef q = attention.query.shape, k = attention.key.shape;
  TBE_REQUIRE(k[0] == q[0] && k[1] > 0 && q[1] % k[1] == 0 && k[3] == q[3] &&
                  q[3] > 0 &&
                  k.first(3) == ShapeRef(attention.value.shape).first(3),
              "the keys and the values do not fit the queries");
  Shape scores = {q[0], q[1], q[2], k[2]};
  for (size_t i : {Attention::Bias, Attention::Mask})
    if (const OperandInfo *input = call.optionalInput(i)) {
      TBE_ASSIGN_OR_RETURN(Shape common, broadcastShapes(scores, input->shape));
      TBE_REQUIRE(common == scores, "input ", i, " exceeds the scores");
    }
  return attention;
}

void kernels::addAttentionKernels(Registry &registry) {
  registry.push_back({"FusedInferAttentionScore",
                      3,
                      5,
                      {{"scale", 1.0F},
                       {"input_layout", "BSH"},
                       {"sparse_mode", int64_t{0}},
                       {"inner_precise", int64_t{1}}},
                      {},
                      buildAttention});
}
