#include "tbe/Target/Work.h"

#include "absl/strings/ascii.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace tbe;
using enum KernelClass;
using Tensor = KernelOutline::Tensor;

std::string_view tbe::stringifyKernelClass(KernelClass kind) {
  static constexpr std::string_view kNames[kKernelClasses] = {
      "ai_cpu",    "convolution", "matmul", "gather",     "reduction",
      "transpose", "trans_data",  "copy",   "elementwise"};
  return kNames[static_cast<size_t>(kind)];
}

namespace {
enum Trait : uint8_t {
  Plain,
  /// It reads no more than it writes, or nothing, or changes only a part.
  Picks,
  Fills,
  Updates,
  /// The scalar unit goes through its elements one by one.
  Serial,
  Attention,
};

struct Word {
  std::string_view text;
  KernelClass kind = Elementwise;
  /// Vector instructions for each element.
  double instructions = 1;
  Trait trait = Plain;
};
} // namespace

/// The first that a name contains describes it.
// clang-format off
static constexpr Word kWords[] = {
    {"conv2d", Convolution}, {"conv3d", Convolution}, {"convolution", Convolution},
    {"dbndw", Convolution},
    {"matmul", MatMul}, {"addmm", MatMul}, {"fullyconnection", MatMul},
    {"attention", MatMul, 8, Attention},
    {"transdata", TransData}, {"transpose", Transpose}, {"permute", Transpose},
    {"indexput", Gather, 1, Updates}, {"scatterupdate", Gather, 1, Updates},
    {"elements", Gather, 1, Serial}, {"sort", Gather, 1, Serial}, {"topk", Gather, 1, Serial},
    {"cumsum", Gather, 1, Serial}, {"tril", Gather, 1, Serial}, {"triu", Gather, 1, Serial},
    {"range", Gather, 1, Serial}, {"nonzero", Gather, 1, Serial},
    {"gather", Gather, 1, Picks}, {"index", Gather, 1, Picks}, {"scatter", Gather},
    {"segment", Gather}, {"onehot", Gather}, {"embeddingdense", Gather},
    {"softmax", Reduction, 8}, {"norm", Reduction, 6}, {"lrn", Reduction, 8},
    {"reduce", Reduction}, {"pool", Reduction}, {"bntraining", Reduction}, {"sum", Reduction},
    {"mean", Reduction}, {"amax", Reduction}, {"amin", Reduction}, {"prod", Reduction},
    {"argm", Reduction}, {"loss", Reduction}, {"biasaddgrad", Reduction},
    {"slicegrad", Copy}, {"slice", Copy, 1, Picks}, {"like", Copy, 1, Fills},
    {"concat", Copy}, {"aclnncat", Copy}, {"split", Copy}, {"tensormove", Copy}, {"copy", Copy},
    {"tile", Copy}, {"broadcast", Copy}, {"expand", Copy}, {"fill", Copy}, {"pad", Copy},
    {"resize", Copy}, {"upsample", Copy},
    {"hard", Elementwise, 3}, {"sigmoid", Elementwise, 4}, {"tan", Elementwise, 4},
    {"gelu", Elementwise, 4}, {"erf", Elementwise, 4}, {"pow", Elementwise, 4},
    {"sin", Elementwise, 4}, {"cos", Elementwise, 4}, {"log1p", Elementwise, 4},
    {"swi", Elementwise, 4}, {"mish", Elementwise, 4}, {"softplus", Elementwise, 4},
    {""}};
// clang-format on

static const Word &wordOf(std::string_view type) {
  std::string name = absl::AsciiStrToLower(std::string(type));
  return *std::ranges::find_if(kWords, [&](const Word &word) {
    return name.find(word.text) != std::string::npos;
  });
}

KernelClass tbe::classOf(std::string_view type) { return wordOf(type).kind; }

static double productOf(ShapeRef dims) {
  return std::accumulate(dims.begin(), dims.end(), 1.0, std::multiplies());
}

double Tensor::elements() const { return productOf(shape); }

double Tensor::bytes() const {
  return elements() * static_cast<double>(bitWidth(dtype)) / 8;
}

static double bytesOf(absl::Span<const Tensor> tensors) {
  double sum = 0;
  for (const Tensor &tensor : tensors)
    sum += tensor.bytes();
  return sum;
}

static const Tensor &largestOf(absl::Span<const Tensor> tensors) {
  static const Tensor none{{0}, DataType::Undefined, Format::ND};
  return tensors.empty()
             ? none
             : *std::ranges::max_element(tensors, {}, &Tensor::elements);
}

static constexpr double kTile = 16, kBlockBytes = 32;

static double inTiles(double count) { return std::ceil(count / kTile) * kTile; }

static bool isPlain(const Tensor &tensor) {
  return isOriginFormat(tensor.format);
}

/// The inputs of at least `rank`, which leaves out biases and sizes.
static std::vector<const Tensor *> factorsOf(const KernelOutline &kernel,
                                             size_t rank) {
  std::vector<const Tensor *> factors;
  for (const Tensor &input : kernel.inputs)
    if (input.shape.size() >= rank)
      factors.push_back(&input);
  return factors;
}

/// With the first two dims of a filter, or the channels of an image, padded.
static double tiledElements(const Tensor &tensor, bool isFilter) {
  if (!isPlain(tensor) || tensor.shape.size() < 3)
    return tensor.elements();
  ShapeRef dims = tensor.shape;
  auto first = static_cast<double>(dims[0]);
  return (isFilter ? inTiles(first) : first) *
         inTiles(static_cast<double>(dims[1])) * productOf(dims.subspan(2));
}

static void countConvolution(const KernelOutline &kernel, Work &work) {
  std::vector<const Tensor *> tensors = factorsOf(kernel, 3);
  for (const Tensor &output : kernel.outputs)
    if (output.shape.size() >= 3 && (&output == kernel.outputs.data() ||
                                     output.format == Format::FRACTAL_Z))
      tensors.push_back(&output);
  if (tensors.size() < 3)
    return;
  // A gradient may have the filter as its result.
  auto filter = std::ranges::find(tensors, Format::FRACTAL_Z, &Tensor::format);
  const Tensor &weights = filter == tensors.end() ? *tensors[1] : **filter;
  // A stride leaves fewer pixels on one side, and each is multiplied once.
  double pixels = INFINITY;
  for (const Tensor *image : {tensors.front(), tensors.back(), tensors[1]}) {
    if (image == &weights)
      continue;
    ShapeRef dims = image->shape;
    size_t channelsFirst = image->format != Format::NHWC;
    size_t channelsLast = !channelsFirst || !isPlain(*image);
    pixels = std::min(
        pixels, static_cast<double>(dims[0]) *
                    inTiles(productOf(dims.subspan(
                        1 + channelsFirst,
                        dims.size() - 1 - channelsFirst - channelsLast))));
  }
  work.products = tiledElements(weights, /*isFilter=*/true) * pixels;
  work.weightBytes = weights.bytes();
}

namespace {
struct Matrices {
  double count, elements;
};
} // namespace

/// With whole tiles. `tensor` has two dims or more.
static Matrices matricesOf(const Tensor &tensor) {
  ShapeRef dims = tensor.shape;
  if (tensor.format == Format::NC1HWC0)
    return {1,
            inTiles(static_cast<double>(dims[0])) * productOf(dims.subspan(1))};
  if (!isPlain(tensor) && dims.size() >= 4)
    return {productOf(dims.first(dims.size() - 4)), productOf(dims.last(4))};
  return {productOf(dims.first(dims.size() - 2)),
          inTiles(static_cast<double>(dims.end()[-2])) *
              inTiles(static_cast<double>(dims.back()))};
}

static void countMatMul(const KernelOutline &kernel, const Word &word,
                        const Chip &chip, Work &work) {
  std::vector<const Tensor *> factors = factorsOf(kernel, 2);
  const Tensor &result = largestOf(kernel.outputs);
  if (factors.size() < 2 || result.shape.size() < 2)
    return;
  const Tensor &left = *factors[0], &right = *factors[1];
  if (word.trait == Attention) {
    // The keys have more tokens than heads, in whichever order.
    work.products = 2 * left.elements() *
                    static_cast<double>(*std::max_element(
                        right.shape.begin(), right.shape.end() - 1));
    return;
  }
  // This holds whichever operand is transposed.
  Matrices products = matricesOf(result), weights = matricesOf(right);
  work.products =
      products.count * std::sqrt(matricesOf(left).elements * weights.elements *
                                 products.elements);
  work.weightBytes = weights.count == 1 ? right.bytes() : 0;
  // The kernel rearranges each tile itself, every time it loads it.
  if (constexpr double kLoads = 3; !chip.cubeReadsRowMajor() &&
                                   kernel.hiddenKernels == 0 && isPlain(left) &&
                                   left.shape.end()[-2] > 1) {
    work.products *= kLoads;
    work.bytes += isPlain(right) ? (kLoads - 1) * right.bytes() : 0;
  }
}

/// How many products of float16 one of `dtype` takes the time of.
static double slownessOf(DataType dtype, const Chip &chip) {
  constexpr double kCubeOverVector = 64;
  if (bitWidth(dtype) > 16 && !chip.hasFloat32Cube())
    return kCubeOverVector;
  return static_cast<double>(bitWidth(dtype)) / 16;
}

/// Rows that end inside a block are moved, or reduced, one by one.
static double raggedRows(const KernelOutline &kernel, KernelClass kind) {
  const Tensor &tensor =
      largestOf(kind == Reduction ? absl::MakeConstSpan(kernel.inputs)
                                  : absl::MakeConstSpan(kernel.outputs));
  if (!isPlain(tensor) || tensor.shape.empty() || tensor.elements() == 0)
    return 0;
  auto hasOtherRows = [&](const Tensor &input) {
    return kind == Copy
               ? &input == kernel.inputs.data() && !input.shape.empty() &&
                     input.shape.back() != tensor.shape.back()
               : input.elements() > 1 && input.elements() != tensor.elements();
  };
  if ((kind == Copy || kind == Elementwise) &&
      std::ranges::none_of(kernel.inputs, hasOtherRows))
    return 0;
  double rows = tensor.elements() / static_cast<double>(tensor.shape.back());
  return std::fmod(tensor.bytes() / rows, kBlockBytes) == 0 ? 0 : rows;
}

static double countVectorBytes(const KernelOutline &kernel, const Word &word) {
  constexpr double kRepeat = 256, kTransposed = 16, kWideIntegers = 4;
  constexpr int64_t kShortColumn = 128;
  const Tensor &input = largestOf(kernel.inputs),
               &output = largestOf(kernel.outputs);
  double instructions = word.instructions;
  for (const std::string &member : kernel.fused)
    instructions += wordOf(member).instructions;
  bool seesAll = word.kind == Elementwise || word.kind == Reduction;
  double bytes =
      instructions * std::max(output.bytes(), seesAll ? input.bytes() : 0);
  if (word.trait == Serial)
    bytes += kRepeat * (kernel.outputs.size() > 1 ? input : output).elements();
  // Short columns do not fill the blocks that the unit transposes at once.
  if (word.kind == Transpose && !input.shape.empty() && !output.shape.empty() &&
      input.shape.back() != output.shape.back() &&
      std::min(input.shape.back(), output.shape.back()) < kShortColumn)
    bytes += kTransposed * output.elements();
  if (bitWidth(input.dtype) == 64 || bitWidth(output.dtype) == 64)
    bytes *= kWideIntegers;
  if (word.kind > MatMul && word.kind != TransData)
    bytes += kRepeat * raggedRows(kernel, word.kind);
  return bytes;
}

/// Hidden kernels bring the operands into tiles, and the result back.
static void countHiddenKernels(const KernelOutline &kernel, Work &work) {
  double given = 0, tiled = 0;
  auto add = [&](const Tensor &tensor, bool isFilter) {
    given += tensor.bytes();
    tiled += work.kind == MatMul || tensor.elements() == 0
                 ? tensor.bytes()
                 : tensor.bytes() / tensor.elements() *
                       tiledElements(tensor, isFilter);
  };
  std::vector<const Tensor *> factors = factorsOf(kernel, 2);
  for (size_t i = 0; i < factors.size(); ++i)
    add(*factors[i], i == 1 && work.kind == Convolution);
  add(largestOf(kernel.outputs), /*isFilter=*/false);
  double share = std::min(1.0, static_cast<double>(kernel.hiddenKernels) /
                                   static_cast<double>(factors.size() + 1));
  work.hiddenKernels = kernel.hiddenKernels;
  work.hiddenBytes = share * (given + tiled);
  work.bytes += share * (tiled - given);
}

Work tbe::workOf(const KernelOutline &kernel, const Chip &chip) {
  const Word &word = wordOf(kernel.type);
  double read = bytesOf(kernel.inputs), written = bytesOf(kernel.outputs);
  if (word.trait == Updates && !kernel.inputs.empty())
    written = read -= kernel.inputs[0].bytes();
  Work work{word.kind};
  work.bytes = written + (word.trait == Fills   ? 0
                          : word.trait == Picks ? std::min(read, written)
                                                : read);
  work.vectorBytes =
      word.trait == Updates ? written : countVectorBytes(kernel, word);
  if (word.kind == Convolution)
    countConvolution(kernel, work);
  else if (word.kind == MatMul)
    countMatMul(kernel, word, chip, work);
  if (work.products != 0) {
    work.tiles = largestOf(kernel.outputs).elements() / (kTile * kTile);
    if (!kernel.isOnAiCpu)
      work.products *= slownessOf(factorsOf(kernel, 2).front()->dtype, chip);
  }
  if (kernel.hiddenKernels != 0)
    countHiddenKernels(kernel, work);
  if (kernel.isOnAiCpu)
    work.kind = AiCpu;
  return work;
}

void Work::join(const Work &member) {
  kind = std::min(kind, member.kind);
  weightBytes += member.weightBytes;
  products += member.products;
  tiles += member.tiles;
  vectorBytes += member.vectorBytes;
  hiddenKernels += member.hiddenKernels;
  hiddenBytes += member.hiddenBytes;
}
