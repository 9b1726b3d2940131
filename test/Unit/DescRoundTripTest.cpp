// Random descriptors survive text, bytecode and both kinds of JSON.

#include "DialectFixture.h"
#include "RandomLayouts.h"
#include "tbe/Layout/Cast.h"
#include "tbe/Translate/OpJson.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace tbe;

namespace {

/// Each carries less than the one before; docs/descriptor.md says what.
enum class Medium : uint8_t { Mlir, OpJson, SingleOpJson };

class DescRoundTrip : public DialectFixture {
protected:
  void addShapes(TensorDescBuilder &builder, Medium medium, bool isOutput);
  void addValues(TensorDescBuilder &builder, TensorDescAttr basic,
                 Medium medium);
  void addMemory(TensorDescBuilder &builder, TensorDescAttr basic,
                 Medium medium, bool isOutput);
  TensorDescAttr randomDesc(Medium medium, bool isOutput);

  /// Checks that `convert` gives back the descriptor of a one-launch module.
  void check(Medium medium,
             function_ref<OwningOpRef<ModuleOp>(ModuleOp, LaunchOp)> convert) {
    auto launchIn = [](ModuleOp module) {
      return *(*module.getOps<func::FuncOp>().begin())
                  .getOps<LaunchOp>()
                  .begin();
    };
    for (int round = 0; round < 1000; ++round) {
      bool isOutput = random.oneIn(3);
      TensorDescAttr desc = randomDesc(medium, isOutput);
      OwningOpRef<ModuleOp> module = launchWith(desc, isOutput),
                            copy = convert(*module, launchIn(*module));
      ASSERT_TRUE(copy) << llvm::formatv("{0}: {1}", desc, errors).str();
      LaunchOp launch = launchIn(*copy);
      TensorDescAttr back =
          (isOutput ? launch.getOutputTensors() : launch.getInputTensors())[0]
              .desc;
      ASSERT_TRUE(back == desc)
          << llvm::formatv("{0} became\n{1}", desc, back).str();
    }
  }

  Random random{1};
};

} // namespace

void DescRoundTrip::addShapes(TensorDescBuilder &builder, Medium medium,
                              bool isOutput) {
  auto [layout, shape] = random.layoutAndShape();
  while (medium != Medium::Mlir &&
         (layout.rnn || (medium == Medium::SingleOpJson && layout.groups > 1)))
    std::tie(layout, shape) = random.layoutAndShape();
  // JSON shows C0 only in the storage shape, and only the chip's own is legal.
  if (medium != Medium::Mlir)
    layout.c0.reset();
  builder.layout(layout).originShape(shape);
  if (random.oneIn(10)) {
    builder.originShape({random.pick({-2, -3})});
    return;
  }
  if (shape.empty() || !random.oneIn(3))
    return;
  ShapeRange range = widestRange(shape);
  int64_t dim = random.between(0, std::ssize(shape) - 1);
  range[dim].max = random.oneIn(3)
                       ? std::nullopt
                       : std::optional(shape[dim] + random.between(1, 40));
  shape[dim] = kUnknownDim;
  builder.originShape(shape);
  if (medium == Medium::Mlir ||
      (medium == Medium::OpJson ? !isOutput : layout.origin == layout.storage))
    builder.originRange(range);
}

void DescRoundTrip::addValues(TensorDescBuilder &builder, TensorDescAttr basic,
                              Medium medium) {
  int64_t count =
      basic.getByteSize() ? numElements(*basic.getStorageShape()) : 0;
  if (count == 0 || count > 300)
    return;
  DataType dtype = basic.getDataType();
  auto bounds = [&] {
    return SmallVector<Interval>(
        count, {random.between(-9, -1), random.between(-1, 5)});
  };
  if (isCastable(dtype) && random.oneIn(2)) {
    std::vector<double> values;
    while (std::ssize(values) < count)
      values.push_back(medium != Medium::SingleOpJson && random.oneIn(9)
                           ? random.pick<double>({NAN, INFINITY, -INFINITY})
                           : static_cast<double>(random.between(-900, 900)) /
                                 7);
    std::vector<std::byte> bytes(count * byteWidth(dtype));
    castElements(DataType::Float64, values.data(), dtype, bytes.data(), count);
    builder.value(toElements(
        RankedTensorType::get({count}, basic.getTensor().getElementType()),
        bytes));
  } else if (medium != Medium::SingleOpJson) {
    bool bounded = medium == Medium::OpJson || random.oneIn(2);
    builder.constant(
        ConstAttr::get(&context, nullptr,
                       bounded ? RangeAttr::get(&context, bounds()) : nullptr));
  }
  if (medium != Medium::SingleOpJson && random.oneIn(2))
    builder.valueRange(bounds());
}

void DescRoundTrip::addMemory(TensorDescBuilder &builder, TensorDescAttr basic,
                              Medium medium, bool isOutput) {
  using enum MemorySpace;
  bool all = medium == Medium::Mlir;
  auto maybe = [&]<typename T>(T value) {
    return random.oneIn(2) ? std::optional(value) : std::nullopt;
  };
  builder.placement(random.pick({DDR, L1, L2, UB}), 32 * random.between(0, 2),
                    random.pick({DdrBase::None, DdrBase::Workspace,
                                 DdrBase::Weight, DdrBase::NetEdge}));
  std::optional<L1Staging> staging =
      isOutput ? std::nullopt
               : maybe(random.pick({L1Staging::Dummy, L1Staging::Reserved}));
  builder.l1(L1Attr::get(
      &context, random.pick({L1Fusion::Depth, L1Fusion::Breadth}), staging,
      staging == L1Staging::Reserved ? std::optional<int64_t>(4096)
                                     : std::nullopt,
      all && random.oneIn(2), maybe(random.between(0, 512))));
  Shape storage = basic.getStorageShape().value_or(Shape());
  if (storage.empty() || !isStatic(storage))
    return;
  auto dims = [&](int64_t first, bool present) {
    SmallVector<int64_t> values(storage.begin(), storage.end());
    values[0] = first;
    return present ? DenseI64ArrayAttr::get(&context, values) : nullptr;
  };
  builder.slice(SliceAttr::get(
      &context, dims(isOutput ? storage[0] + 2 : 1, random.oneIn(2)),
      random.oneIn(2) ? DenseI64ArrayAttr::get(
                            &context, SmallVector<int64_t>(storage.size()))
                      : nullptr,
      dims(1, random.oneIn(2)), dims(9, all), random.between(1, 3)));
}

TensorDescAttr DescRoundTrip::randomDesc(Medium medium, bool isOutput) {
  while (true) {
    errors.clear();
    TensorDescBuilder builder(&context);
    builder.dataType(
        dataTypeFromNumber(random.between(0, random.oneIn(2) ? 12 : 42))
            .value_or(DataType::BFloat16));
    addShapes(builder, medium, isOutput);
    FailureOr<TensorDescAttr> basic = builder.build(loc);
    if (failed(basic))
      continue;
    if (!isOutput && random.oneIn(2))
      addValues(builder, *basic, medium);
    if (medium != Medium::OpJson)
      builder.name(random.pick<StringRef>({"", "x", "名 \"q\"\n"}));
    if (medium != Medium::SingleOpJson && random.oneIn(2)) {
      addMemory(builder, *basic, medium, isOutput);
      builder.channels(random.between(0, 3));
      if (isOutput)
        builder.atomic(static_cast<AtomicKind>(random.between(0, 3)))
            .nullOutput(random.oneIn(2));
      else
        builder.firstLayer(random.oneIn(2));
    }
    if (medium == Medium::Mlir && !isOutput && random.oneIn(2))
      builder.fromConst(random.oneIn(2)).listShapes(random.oneIn(2));
    FailureOr<TensorDescAttr> desc = builder.build(loc);
    if (succeeded(desc) &&
        succeeded(desc->verifyUse([&] { return emitError(loc); }, isOutput)))
      return *desc;
  }
}

TEST_F(DescRoundTrip, Text) {
  check(Medium::Mlir, [&](ModuleOp module, LaunchOp) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    module.print(stream, OpPrintingFlags().printGenericOpForm(random.oneIn(2)));
    return parseSourceString<ModuleOp>(text, &context);
  });
}

TEST_F(DescRoundTrip, Bytecode) {
  check(Medium::Mlir, [&](ModuleOp module, LaunchOp) {
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    EXPECT_TRUE(succeeded(writeBytecodeToFile(module, stream)));
    return parseSourceString<ModuleOp>(bytes, &context);
  });
}

TEST_F(DescRoundTrip, OpCompilerJson) {
  check(Medium::OpJson, [&](ModuleOp, LaunchOp launch) {
    std::string text = exportOpJson(launch).value_or("");
    return importOpJson({text, "test.json"}, context);
  });
}

TEST_F(DescRoundTrip, SingleOpJson) {
  check(Medium::SingleOpJson, [&](ModuleOp, LaunchOp launch) {
    std::string text = exportSingleOpJson(launch).value_or("");
    return importSingleOpJson({text, "test.json"}, context);
  });
}
