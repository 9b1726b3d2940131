#include "DialectFixture.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace tbe;
using testing::HasSubstr;

namespace {
class TensorDesc : public DialectFixture {
protected:
  TensorDescBuilder image() {
    return TensorDescBuilder(&context)
        .dataType(DataType::Float16)
        .originShape({kUnknownDim, 20, 8, 8})
        .originFormat(Format::NCHW)
        .storageFormat(Format::NC1HWC0);
  }

  DenseI64ArrayAttr dims(ArrayRef<int64_t> values) {
    return DenseI64ArrayAttr::get(&context, values);
  }
};
} // namespace

TEST_F(TensorDesc, DefaultsToAFloat32Scalar) {
  TensorDescAttr desc = *TensorDescBuilder(&context).build(loc);
  EXPECT_EQ(desc.getDataType(), DataType::Float32);
  EXPECT_EQ(desc.getStorageFormat(), Format::ND);
  EXPECT_EQ(desc.getStorageShape(), Shape());
  EXPECT_EQ(desc.getByteSize(), 4);
  EXPECT_FALSE(desc.getPlacement());
}

TEST_F(TensorDesc, ComputesStorageAndChannels) {
  TensorDescAttr desc =
      *image().originRange(*parseRange("1:8,20,8,8")).build(loc);
  EXPECT_EQ(stringifyShape(*desc.getStorageShape()), "?x2x8x8x16");
  EXPECT_EQ(stringifyRange(*desc.getStorageBounds()), "1:8,2:2,8:8,8:8,16:16");
  EXPECT_EQ(desc.getChannels(), 20);
  EXPECT_FALSE(desc.getByteSize());
}

TEST_F(TensorDesc, FindsChannelsAfterRankExpansion) {
  EXPECT_EQ(image().originShape({33}).build(loc)->getChannels(), 33);
  EXPECT_EQ(image().originShape({20, 33}).build(loc)->getChannels(), 20);
}

TEST_F(TensorDesc, TakesC0FromTheStorageShapeOrElseTheChip) {
  auto c0Of = [&](const TensorDescBuilder &builder) {
    return builder.build(loc)->getLayout().getValue().c0;
  };
  EXPECT_EQ(c0Of(image().dataType(DataType::Int8)), 32);
  EXPECT_EQ(c0Of(image().dataType(DataType::Float32)), 16);
  EXPECT_EQ(
      c0Of(image().dataType(DataType::Float32).storageShape({-1, 3, 8, 8, 8})),
      8);
  EXPECT_EQ(c0Of(image()
                     .dataType(DataType::Float32)
                     .chip(*Chip::find("Ascend950DT_9591"))),
            8);
}

TEST_F(TensorDesc, ReportsAWrongStorageShapeUnlessItIsMeant) {
  TensorDescBuilder builder = image().storageShape({-1, 5, 8, 8, 16});
  EXPECT_TRUE(failed(builder.build(loc)));
  EXPECT_THAT(errors, HasSubstr("D3: the storage shape is ?x5x8x8x16, but NCHW "
                                "?x20x8x8 as NC1HWC0 is ?x2x8x8x16"));
  EXPECT_EQ(builder.allowIrregularStorage().build(loc)->getStorageShape(),
            (Shape{-1, 5, 8, 8, 16}));
}

TEST_F(TensorDesc, ChecksAValueAgainstShapeAndType) {
  DenseElementsAttr three = Builder(&context).getI32TensorAttr({1, 2, 3});
  EXPECT_TRUE(TensorDescBuilder(&context)
                  .dataType(DataType::Int32)
                  .shape({3})
                  .value(three)
                  .build(loc)
                  ->hasValue());
  EXPECT_TRUE(failed(TensorDescBuilder(&context)
                         .dataType(DataType::Int32)
                         .shape({4})
                         .value(three)
                         .build(loc)));
  EXPECT_TRUE(
      failed(TensorDescBuilder(&context).shape({3}).value(three).build(loc)));
}

// CANN's operator== skips half of these.
TEST_F(TensorDesc, EveryFieldTellsTwoDescriptorsApart) {
  auto base = [&] {
    return TensorDescBuilder(&context)
        .dataType(DataType::Int32)
        .originShape({1});
  };
  auto slice = [&](DenseI64ArrayAttr valid, DenseI64ArrayAttr offset,
                   DenseI64ArrayAttr thread, DenseI64ArrayAttr total,
                   int64_t index) {
    return base().slice(
        SliceAttr::get(&context, valid, offset, thread, total, index));
  };
  auto l1 = [&](std::optional<L1Fusion> fusion,
                std::optional<L1Staging> staging, std::optional<int64_t> size,
                bool uses, std::optional<int64_t> workspace) {
    return base().l1(
        L1Attr::get(&context, fusion, staging, size, uses, workspace));
  };
  Layout filter{Format::NCHW, Format::FRACTAL_Z, 16},
      grouped{Format::NCHW, Format::FRACTAL_Z, 16, 2};
  DenseI64ArrayAttr one = dims({1});
  TensorDescBuilder variants[] = {
      base(),
      base().name("x"),
      base().dataType(DataType::Int64),
      base().originShape({2}),
      base().storageShape({2}).allowIrregularStorage(),
      base().originFormat(Format::NCHW),
      base().storageFormat(Format::FRACTAL_NZ),
      base().originShape({2, 1, 1, 1}).layout(filter),
      base().originShape({2, 1, 1, 1}).layout(grouped),
      base().originRange({}),
      base().originRange({{1, 1}}),
      base().storageRange({{1, 1}}),
      base().valueRange({{-3, 0}}),
      base().listShapes(),
      base().value(Builder(&context).getI32TensorAttr({1})),
      base().value(Builder(&context).getI32TensorAttr({2})),
      base().constant(ConstAttr::get(&context, nullptr, nullptr)),
      base().constant(ConstAttr::get(&context, nullptr,
                                     RangeAttr::get(&context, Interval{1, 8}))),
      base().fromConst(true),
      base().fromConst(false),
      base().placement(MemorySpace::L2),
      base().placement(MemorySpace::DDR, 32),
      base().placement(MemorySpace::DDR, 0, DdrBase::Weight),
      slice(one, {}, {}, {}, 0),
      slice({}, one, {}, {}, 0),
      slice({}, {}, one, {}, 0),
      slice({}, {}, {}, one, 0),
      slice({}, {}, {}, {}, 1),
      l1(L1Fusion::Depth, {}, {}, false, {}),
      l1({}, L1Staging::Dummy, {}, false, {}),
      l1({}, L1Staging::Reserved, 32, false, {}),
      l1({}, L1Staging::Reserved, 64, false, {}),
      l1({}, {}, {}, true, {}),
      l1({}, {}, {}, false, 0),
      base().firstLayer(true),
      base().firstLayer(false),
      base().atomic(AtomicKind::Add),
      base().channels(7),
      base().nullOutput(),
      base().originShape({-2}),
      base().originShape({-3})};
  DenseSet<Attribute> seen;
  for (auto [index, builder] : llvm::enumerate(variants)) {
    FailureOr<TensorDescAttr> desc = builder.build(loc);
    ASSERT_TRUE(succeeded(desc)) << index << ": " << errors;
    EXPECT_TRUE(seen.insert(*desc).second) << index;
    EXPECT_EQ(*desc, *builder.build(loc)) << index;
  }
}

// Without assertions, `get` accepts anything, so the ops that use it must not.
TEST_F(TensorDesc, ALaunchChecksAttributesBuiltInCpp) {
#ifndef NDEBUG
  GTEST_SKIP() << "`get` asserts in this build";
#endif
  TensorDescAttr good = *image().build(loc);
  auto with = [&](LayoutAttr layout, PlacementAttr placement) {
    return TensorDescAttr::get(&context, good.getTensor(), layout, {}, {}, {},
                               {}, {}, {}, placement, {}, {}, {}, {}, {}, false,
                               false, false);
  };
  EXPECT_TRUE(
      succeeded(verify(*launchWith(with(good.getLayout(), {}), false))));
  auto below =
      PlacementAttr::get(&context, MemorySpace::DDR, DdrBase::Weight, -1);
  EXPECT_TRUE(
      failed(verify(*launchWith(with(good.getLayout(), below), false))));
  EXPECT_THAT(errors, HasSubstr("D9:"));
  EXPECT_TRUE(failed(verify(*launchWith(
      with(LayoutAttr::get(&context, {Format::NCHW, Format::NC1HWC0}), {}),
      false))));
  EXPECT_THAT(errors, HasSubstr("L2:"));
}

TEST_F(TensorDesc, AnOperatorChecksEncodingsBuiltInCpp) {
#ifndef NDEBUG
  GTEST_SKIP() << "`get` asserts in this build";
#endif
  OpBuilder builder(&context);
  auto layout = LayoutAttr::get(&context, {Format::NCHW, Format::NC1HWC0, 16});
  auto type =
      RankedTensorType::get({1, 1, 8, 8, 16}, builder.getF16Type(), layout);
  Block block;
  builder.setInsertionPointToEnd(&block);
  auto op =
      ElementwiseOp::create(builder, loc, type, ElementwiseKind::Relu,
                            block.addArgument(type, loc), nullptr, nullptr);
  EXPECT_TRUE(failed(verify(op)));
  EXPECT_THAT(errors, HasSubstr("L7:"));
}

TEST_F(TensorDesc, EveryDataTypeHasOneElementType) {
  for (int number = 0; number < 43; ++number)
    if (std::optional<DataType> dtype = dataTypeFromNumber(number))
      EXPECT_EQ(toDataType(toElementType(&context, *dtype)), dtype);
  EXPECT_FALSE(toDataType(IndexType::get(&context)));
}

// In CANN, copying a memory type from getter to setter turns it into DDR.
TEST_F(TensorDesc, MemorySpacesSurviveTheRuntimeCodes) {
  for (MemorySpace space :
       {MemorySpace::DDR, MemorySpace::L1, MemorySpace::L2, MemorySpace::UB})
    EXPECT_EQ(memorySpaceFromRuntimeCode(*runtimeCodeOf(space)), space);
  EXPECT_EQ(runtimeCodeOf(MemorySpace::L1), 0x10000);
  EXPECT_EQ(memorySpaceFromRuntimeCode(0x81), MemorySpace::DDR);
}
