#include "RandomLayouts.h"
#include "tbe/Layout/Pack.h"

#include "gmock/gmock.h"

#include <set>

using namespace tbe;
using enum Format;
using testing::HasSubstr;

static std::string stored(const Layout &layout, const char *shape) {
  absl::StatusOr<Shape> storage = storageShape(layout, *parseShape(shape));
  return storage.ok() ? stringifyShape(*storage)
                      : std::string(storage.status().message());
}

static std::string storedRange(const Layout &layout, const char *range) {
  return stringifyRange(*storageRange(layout, *parseRange(range)));
}

static int64_t offsetOf(const Layout &layout, const Shape &shape,
                        const Shape &index) {
  Shape strides = rowMajorStrides(shape);
  int64_t position = 0;
  for (size_t i = 0; i < index.size(); ++i)
    position += index[i] * strides[i];
  return indexMap(layout, shape)->at(position);
}

TEST(StorageShape, TilesChannelsAndMatrices) {
  EXPECT_EQ(stored({NCHW, NC1HWC0, 16}, "8x3x32x30"), "8x1x32x30x16");
  EXPECT_EQ(stored({NHWC, NC1HWC0, 8}, "8x32x30x9"), "8x2x32x30x8");
  EXPECT_EQ(stored({NCHW, FRACTAL_Z, 16}, "40x20x3x3"), "18x3x16x16");
  EXPECT_EQ(stored({ND, FRACTAL_NZ, 16}, "2x17x40"), "2x3x2x16x16");
  EXPECT_EQ(stored({ND, FRACTAL_ZZ, 16}, "17x40"), "2x3x16x16");
  EXPECT_EQ(stored({NCHW, NDC1HWC0, 16}, "2x20x5x7"), "2x1x2x5x7x16");
  EXPECT_EQ(stored({NHWC, NYUV_A}, "1x30x100x3"), "1x32x128x3");
}

TEST(StorageShape, MergesGroups) {
  EXPECT_EQ(stored({HWCN, FRACTAL_Z, 16, 32}, "3x3x4x128"), "72x1x16x16");
  EXPECT_EQ(stored({HWCN, FRACTAL_Z, 16, 32}, "3x3x1x32"), "18x1x16x16");
}

TEST(StorageShape, PadsEachGate) {
  RnnSizes sizes{20, 33};
  EXPECT_EQ(stored({ND, FRACTAL_ZN_RNN, 16, 1, "", sizes}, "53x132"),
            "5x12x16x16");
  EXPECT_EQ(stored({ND, FRACTAL_ZN_RNN, 32, 1, "", sizes}, "20x132"),
            "2x8x16x32");
  EXPECT_EQ(stored({ND, ND_RNN_BIAS, 16, 1, "", sizes}, "132"), "192");
}

TEST(StorageShape, ExpandsLowRanks) {
  EXPECT_EQ(stored({NCHW, NC1HWC0, 16}, "33"), "1x3x1x1x16");
  EXPECT_EQ(stored({NCHW, NC1HWC0, 16}, "20x33"), "1x2x33x1x16");
  EXPECT_EQ(stored({NCHW, NC1HWC0, 16, 1, "NC"}, "20x33"), "20x3x1x1x16");
  EXPECT_EQ(stored({NHWC, NC1HWC0, 16}, "20x33"), "1x1x20x33x16");
  EXPECT_EQ(stored({NCHW, NC1HWC0, 16}, "scalar"), "1x1x1x1x16");
  EXPECT_EQ(stored({ND, FRACTAL_NZ, 32}, "33"), "1x3x16x32");
  EXPECT_EQ(stored({ND, FRACTAL_NZ, 16}, "scalar"), "scalar");
  EXPECT_EQ(*expandRank({NCDHW}, {5, 7}), (Shape{1, 1, 1, 5, 7}));
}

// CANN gets each of these wrong.
TEST(StorageShape, IsUnknownOnlyWhereItMustBe) {
  EXPECT_EQ(stored({NCHW, FRACTAL_Z, 16, 8}, "64x4x?x3"), "?x2x16x16");
  EXPECT_EQ(stored({NCHW, FRACTAL_Z, 16, 8}, "?x4x3x3"), "?x?x16x16");
  EXPECT_EQ(stored({NCHW, FRACTAL_Z_WINO, 16}, "16x16x?x3"), "1x1x2x?x8x16");
  EXPECT_EQ(stored({ND, ND_RNN_BIAS, 16, 1, "", RnnSizes{1, 33}}, "?"), "?");
  EXPECT_EQ(stored({HWCN, FRACTAL_ZN_LSTM}, "1x1x?x132"), "?x12x16x16");
  EXPECT_EQ(stored({HWCN, C1HWNCoC0, 16}, "3x3x20x2"), "2x3x3x2x16x16");
}

TEST(StorageShape, RefusesWhatCannWavesThrough) {
  EXPECT_THAT(stored({NCDHW, NC1HWC0, 16}, "1x3x4x5x6"), HasSubstr("L1:"));
  EXPECT_THAT(stored({NCHW, FRACTAL_Z_3D, 16}, "1x3x5x6"), HasSubstr("L1:"));
  EXPECT_THAT(stored({ND, NC1HWC0, 16}, "3x5x6"), HasSubstr("L9:"));
  EXPECT_THAT(stored({NCHW, FRACTAL_Z, 16, 3}, "64x4x3x3"), HasSubstr("L10:"));
  EXPECT_THAT(
      stored({ND, FRACTAL_ZN_RNN, 16, 1, "", RnnSizes{20, 33}}, "21x132"),
      HasSubstr("L12:"));
  EXPECT_THAT(stored({NCHW, FRACTAL_Z, 16}, "1x1x4294967296x4294967296"),
              HasSubstr("L13:"));
}

TEST(StorageRange, FollowsTheBounds) {
  EXPECT_EQ(storedRange({NCHW, NC1HWC0, 16}, "1:?,3:40,8:8,0:8"),
            "1:?,1:3,8:8,0:8,16:16");
  // 15 channels merge 8 groups, and 16 merge 2.
  EXPECT_EQ(storedRange({NCHW, FRACTAL_Z, 16, 8}, "64:64,15:16,3:3,3:3"),
            "72:72,1:4,16:16,16:16");
}

TEST(StorageRange, LeavesOutShapesThatHaveNoRoom) {
  EXPECT_EQ(storedRange({NCHW, C1HWC0, 16}, "32:32,1:8,3:3,3:3"),
            "2:2,3:3,3:3,16:16");
  EXPECT_EQ(storedRange({NCHW, FRACTAL_ZN_LSTM}, "64:64,32:32,1:?,1:3"),
            "2:2,4:4,16:16,16:16");
  EXPECT_FALSE(
      storageRange({NCHW, C1HWC0, 16}, *parseRange("32,2:8,3,3")).ok());
}

TEST(ByteSize, CountsBitsAndTheSpareBlock) {
  EXPECT_EQ(*byteSize({3}, DataType::Int4), 2);
  EXPECT_EQ(*byteSize({}, DataType::Float32), 4);
  EXPECT_EQ(*byteSize({4, 0}, DataType::Float32), 0);
  EXPECT_FALSE(byteSize({kUnknownDim}, DataType::Float32).ok());
  EXPECT_FALSE(byteSize({1 << 30, 1 << 30, 4}, DataType::Float32).ok());
  EXPECT_FALSE(byteSize({1}, DataType::String).ok());
  EXPECT_EQ(reservedSize(0), 32);
  EXPECT_EQ(reservedSize(32), 64);
  EXPECT_EQ(reservedSize(33), 96);
}

// The formats that the golden tables lack, worked out by hand.
TEST(IndexMap, PlacesSingleElements) {
  EXPECT_EQ(offsetOf({NCDHW, NDC1HWC0, 16}, {2, 20, 3, 4, 5}, {1, 17, 2, 3, 4}),
            ((((1 * 3 + 2) * 2 + 1) * 4 + 3) * 5 + 4) * 16 + 1);
  EXPECT_EQ(offsetOf({NCHW, NC1HWC0_C04}, {1, 3, 2, 2}, {0, 2, 1, 0}),
            2 * 4 + 2);
  EXPECT_EQ(offsetOf({ND, FRACTAL_ZZ, 16}, {20, 40}, {17, 35}),
            ((1 * 3 + 2) * 16 + 1) * 16 + 3);
  EXPECT_EQ(offsetOf({HWCN, C1HWC0, 16}, {3, 3, 1, 20}, {2, 1, 0, 18}),
            ((1 * 3 + 2) * 3 + 1) * 16 + 2);
  RnnSizes sizes{20, 33};
  EXPECT_EQ(offsetOf({ND, ND_RNN_BIAS, 16, 1, "", sizes}, {132}, {34}), 48 + 1);
  // Row 21 is state row 1, at 33; column 34 is column 1 of gate 1, at 49.
  int64_t expected = ((2 * 12 + 3) * 16 + 1) * 16 + 1;
  EXPECT_EQ(
      offsetOf({ND, FRACTAL_ZN_RNN, 16, 1, "", sizes}, {53, 132}, {21, 34}),
      expected);
  EXPECT_EQ(offsetOf({HWCN, FRACTAL_ZN_LSTM}, {1, 1, 53, 132}, {0, 0, 21, 34}),
            expected);
}

TEST(IndexMap, RefusesWhatIsNotEstablished) {
  EXPECT_FALSE(indexMap({NCHW, FRACTAL_Z_WINO, 16}, {16, 16, 3, 3}).ok());
  EXPECT_FALSE(
      indexMap({DHWNC, FRACTAL_Z_3D_TRANSPOSE, 32}, {1, 1, 1, 40, 70}).ok());
  EXPECT_FALSE(indexMap({HWCN, C1HWC0, 16}, {3, 3, 2, 20}).ok());
  std::byte byte{};
  EXPECT_FALSE(pack({ND, ND}, {2}, DataType::Int4, &byte, &byte).ok());
}

static void checkPacking(const Layout &layout, const Shape &shape,
                         DataType dtype, const std::vector<int64_t> &offsets) {
  SCOPED_TRACE(testing::Message()
               << layout.origin << " " << stringifyShape(shape) << " as "
               << layout.storage << " " << dtype << ", " << layout.groups
               << " groups");
  int64_t width = byteWidth(dtype);
  std::vector<std::byte> origin(offsets.size() * width),
      expected(*storageBytes(layout, shape, dtype));
  for (size_t i = 0; i < origin.size(); ++i)
    expected.at(offsets[i / width] * width + i % width) = origin[i] =
        static_cast<std::byte>(1 + i % 251);
  std::vector<std::byte> packed(expected.size(), std::byte{0xff}),
      unpacked(origin.size());
  ASSERT_TRUE(pack(layout, shape, dtype, origin.data(), packed.data()).ok());
  ASSERT_TRUE(packed == expected);
  ASSERT_TRUE(
      unpack(layout, shape, dtype, packed.data(), unpacked.data()).ok());
  ASSERT_TRUE(unpacked == origin);
  bool inPlace =
      packed.size() == origin.size() && std::ranges::is_sorted(offsets);
  ASSERT_EQ(packingIsIdentity(layout, shape), inPlace);
}

TEST(Pack, EqualsTheIndexMapAndUnpacksAgain) {
  using enum DataType;
  Random random(1);
  std::set<Format> covered;
  for (int round = 0; round < 1500 && !HasFailure(); ++round) {
    auto [layout, shape] = random.layoutAndShape();
    if (absl::StatusOr<std::vector<int64_t>> offsets = indexMap(layout, shape);
        offsets.ok()) {
      checkPacking(
          layout, shape,
          random.pick({Int8, Float16, Float32, Int64, Complex128, Dual}),
          *offsets);
      if (!keepsOrder(layout))
        covered.insert(layout.storage);
    }
  }
  // Eight origin formats, and all blocked ones but FRACTAL_Z_WINO and NYUV_A.
  EXPECT_EQ(covered.size(), 8U + 19U);
}

TEST(Pack, WorksInSeveralBlocksWithRaggedTiles) {
  const std::tuple<Format, Format, Shape> cases[] = {
      {NCHW, NC1HWC0, {3, 70, 31, 37}},   {NCHW, NC1HWC0, {9, 300, 3, 2}},
      {NHWC, NC1HWC0, {2, 41, 43, 33}},   {NHWC, NC1HWC0, {1, 1, 3, 40003}},
      {ND, FRACTAL_NZ, {3, 197, 197}},    {ND, FRACTAL_NZ, {70, 2050}},
      {NCHW, FRACTAL_Z, {70, 200, 3, 3}}, {NCHW, FRACTAL_Z, {300, 333, 1, 1}},
      {HWCN, FRACTAL_Z, {5, 5, 67, 50}}};
  for (const auto &[origin, storage, shape] : cases) {
    for (DataType dtype :
         {DataType::Int8, DataType::Float16, DataType::Float32}) {
      Layout layout{origin, storage, dtype == DataType::Int8 ? 32 : 16};
      checkPacking(layout, shape, dtype, *indexMap(layout, shape));
    }
  }
}

TEST(StorageRange, ContainsEveryShapeOfTheOriginRange) {
  Random random(2);
  for (int round = 0; round < 1000; ++round) {
    auto [layout, shape] = random.layoutAndShape();
    ShapeRange range;
    for (int64_t dim : shape) {
      Interval &bounds = range.emplace_back(Interval{dim, dim});
      if (random.oneIn(2))
        bounds = {random.between(0, dim),
                  random.oneIn(5) ? std::nullopt
                                  : std::optional(dim + random.between(0, 20))};
    }
    absl::StatusOr<ShapeRange> storage = storageRange(layout, range);
    ASSERT_TRUE(storage.ok()) << layout.storage << " " << stringifyRange(range)
                              << ": " << storage.status();
    for (int sample = 0; sample < 20; ++sample) {
      if (absl::StatusOr<Shape> actual = storageShape(layout, shape);
          actual.ok())
        ASSERT_TRUE(std::ranges::equal(*storage, widestRange(*actual),
                                       &Interval::contains))
            << layout.storage << " " << stringifyShape(shape) << " in "
            << stringifyRange(range);
      for (size_t i = 0; i < shape.size(); ++i)
        shape[i] = random.between(range[i].min, range[i].max.value_or(100));
    }
  }
}
