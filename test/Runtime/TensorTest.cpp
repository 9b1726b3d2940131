#include "Fixture.h"

#include <numeric>

using namespace tbe;
using namespace std::string_view_literals;
using testing::Each;
using testing::ElementsAre;

using Tensors = OnHostDevice;

TEST_F(Tensors, TakeTheirSizeFromTheStorageShape) {
  TensorBuilder builder = TensorBuilder()
                              .name("image")
                              .dtype(DataType::Float16)
                              .shape({2, 3, 4, 5})
                              .format(Format::NCHW)
                              .storageFormat(Format::NC1HWC0);
  Tensor tensor = builder.zeros().value();
  EXPECT_EQ(tensor.name(), "image");
  EXPECT_THAT(tensor.storageShape(), ElementsAre(2, 1, 4, 5, 16));
  EXPECT_EQ(tensor.byteSize(), 1280);
  EXPECT_THAT(tensor.byteStrides().value(), ElementsAre(640, 640, 160, 32, 2));
  EXPECT_THAT(valuesOf<uint16_t>(tensor), Each(0));
  EXPECT_EQ(builder.dtype(DataType::Float32)
                .storageShape({2, 1, 4, 5, 8})
                .zeros()
                ->layout()
                .c0,
            8);
  EXPECT_EQ(TensorBuilder().zeros()->byteSize(), 4);
}

TEST_F(Tensors, RefuseWhatDoesNotAddUp) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  auto shaped = [](ShapeRef shape) { return TensorBuilder().shape(shape); };
  EXPECT_REFUSED(shaped({2, -1}).zeros(), "cannot have the dim -1");
  EXPECT_REFUSED(shaped(Shape(26, 1)).zeros(), "at most 25 dims");
  EXPECT_FALSE(shaped({kHuge, kHuge}).zeros().ok());
  // No element, but the strides would overflow.
  EXPECT_FALSE(shaped({0, kHuge, kHuge}).zeros().ok());
  EXPECT_REFUSED(shaped({4}).storageShape({3}).zeros(), "cannot hold 4");
  EXPECT_REFUSED(shaped({3}).copy<float>({1, 2}), "takes 12 bytes, but 8");
  EXPECT_REFUSED(shaped({1}).copy<int32_t>({1}), "not of the tensor's type");
  EXPECT_REFUSED(shaped({1}).borrow(nullptr, 4), "data is null");
  float one = 1;
  EXPECT_REFUSED(shaped({2}).borrow(&one, sizeof one), "takes 8 bytes, but 4");
  EXPECT_REFUSED(shaped({1}).inlined().borrow(&one, sizeof one), "inline");
  EXPECT_REFUSED(shaped({3}).dtype(DataType::Int4).zeros()->byteStrides(),
                 "whole number of bytes");
}

TEST_F(Tensors, BorrowOrAdoptMemory) {
  auto memory = std::make_shared<Floats>(Floats{1, 2, 3});
  std::weak_ptr<Floats> watch = memory;
  float *data = memory->data();
  TensorBuilder builder = TensorBuilder().shape({3});
  {
    Tensor borrowed = builder.borrow(data, 12).value();
    Tensor kept = Tensor(builder.adopt(data, 12, std::move(memory)).value());
    Tensor clone = kept.clone().value();
    data[0] = 9;
    EXPECT_THAT(valuesOf(borrowed), ElementsAre(9, 2, 3));
    EXPECT_THAT(valuesOf(clone), ElementsAre(1, 2, 3));
    EXPECT_THAT(valuesOf(*kept.truncate(0, 2)), ElementsAre(9, 2));
    EXPECT_FALSE(watch.expired());
  }
  EXPECT_TRUE(watch.expired());
}

TEST_F(Tensors, CloneKeepsThePlacement) {
  TensorBuilder builder = TensorBuilder().shape({2});
  for (const TensorBuilder &placed :
       {builder, TensorBuilder(builder).inlined(),
        TensorBuilder(builder).onDevice(open())}) {
    std::optional<Tensor> first = placed.copy<float>({1, 2}).value();
    Tensor clone = first->clone().value();
    EXPECT_EQ(clone.placement(), first->placement());
    EXPECT_NE(clone.data(), first->data());
    first.reset();
    EXPECT_THAT(valuesOf(clone), ElementsAre(1, 2));
    EXPECT_THAT(valuesOf(*placed.zeros()), ElementsAre(0, 0));
  }
}

TEST_F(Tensors, GoToTheDeviceAndBack) {
  for (const Tensor &tensor :
       {floats({2, 4}, kRows), floats({}, {5}), floats({0, 3}, {})}) {
    Tensor resident = tensor.upload(open()).value();
    EXPECT_REFUSED(resident.hostBytes(), "download it first");
    Tensor back = resident.download().value();
    EXPECT_EQ(back.placement(), TensorPlacement::Host);
    EXPECT_EQ(back.shape(), tensor.shape());
    EXPECT_EQ(valuesOf(back), valuesOf(tensor));
  }
}

TEST_F(Tensors, WrapDeviceAddresses) {
  Tensor first = *floats({2}, {1, 2}).upload(open()),
         second = *floats({2}, {3, 4}).upload(open());
  {
    std::vector<Tensor> layers =
        TensorBuilder(first).borrowEach({first.data(), second.data()}).value();
    EXPECT_THAT(valuesOf(layers[1]), ElementsAre(3, 4));
  }
  EXPECT_THAT(valuesOf(first), ElementsAre(1, 2));
  EXPECT_REFUSED(TensorBuilder(first).borrowEach({first.data(), nullptr}),
                 "null");
}

TEST_F(Tensors, TruncateAlongAnyAxis) {
  Tensor rows = floats({2, 4}, kRows);
  EXPECT_THAT(valuesOf(*rows.truncate(1, 2)), ElementsAre(1, -1, 3, 1));
  EXPECT_THAT(valuesOf(*rows.truncate(-2, 1)), ElementsAre(1, -1, 2, 0));
  EXPECT_THAT(rows.truncate(1, 0)->shape(), ElementsAre(2, 0));
  EXPECT_THAT(floats({3, 0}, {}).truncate(0, 2)->shape(), ElementsAre(2, 0));
  Tensor resident = rows.upload(open())->truncate(1, 1).value();
  EXPECT_EQ(resident.placement(), TensorPlacement::Device);
  EXPECT_THAT(valuesOf(resident), ElementsAre(1, 3));
  EXPECT_REFUSED(rows.truncate(1, 5), "cannot keep 5 of the 4");
  EXPECT_REFUSED(rows.truncate(2, 1), "has no axis 2");
  EXPECT_REFUSED(floats({}, {1}).truncate(0, 0), "has no axis 0");
}

TEST_F(Tensors, TruncateABlockedTensorAndPadWithZeros) {
  Floats stored(32), expected(16);
  std::iota(stored.begin(), stored.begin() + 20, 1);
  std::iota(expected.begin(), expected.begin() + 3, 1);
  Tensor cut = TensorBuilder()
                   .shape({1, 20, 1, 1})
                   .layout({Format::NCHW, Format::NC1HWC0})
                   .copy<float>(stored)
                   ->truncate(1, 3)
                   .value();
  EXPECT_THAT(cut.storageShape(), ElementsAre(1, 1, 1, 1, 16));
  EXPECT_EQ(valuesOf(cut), expected);
}

TEST_F(Tensors, HoldStrings) {
  Tensor words =
      TensorBuilder().shape({2, 2}).strings({"ab", "", "c\0d"sv, "e"}).value();
  EXPECT_THAT(words.upload(open())->clone()->download()->strings()->size(), 4);
  EXPECT_THAT(words.clone()->strings().value(),
              ElementsAre("ab", "", "c\0d"sv, "e"));
  EXPECT_THAT(words.truncate(1, 1)->strings().value(),
              ElementsAre("ab", "c\0d"sv));
  // GE's table of offsets and lengths.
  EXPECT_THAT(absl::MakeSpan(static_cast<int64_t *>(words.data()), 4),
              ElementsAre(64, 2, 67, 0));
  EXPECT_THAT(TensorBuilder().strings({"scalar"})->strings().value(),
              ElementsAre("scalar"));
  EXPECT_THAT(TensorBuilder().shape({0}).stringCells("")->strings().value(),
              ElementsAre());
  EXPECT_THAT(
      TensorBuilder().shape({2}).stringCells("fulla\0b\0"sv)->strings().value(),
      ElementsAre("full", "a\0b"sv));
  EXPECT_REFUSED(TensorBuilder().shape({2}).stringCells("odd"), "not 2 cells");
  EXPECT_REFUSED(TensorBuilder().shape({2}).strings({"one"}),
                 "does not hold 1");
  static_cast<int64_t *>(words.data())[1] = 1000;
  EXPECT_REFUSED(words.strings(), "string 0 lies outside");
}

TEST_F(Tensors, MapByName) {
  Tensor a = *TensorBuilder().name("a").zeros(),
         b = *TensorBuilder().name("b").zeros();
  EXPECT_EQ(mapByName({a, b})->at("b").data(), b.data());
  EXPECT_REFUSED(mapByName({a, b, a}), "tensor 2 ('a') has no name of its own");
}

TEST_F(Tensors, KnowMindIesNumbers) {
  std::vector<int> aclNumbers;
  for (int number = 0; number <= 15; ++number)
    if (std::optional<DataType> dtype = dataTypeFromMindIe(number)) {
      aclNumbers.push_back(static_cast<int>(*dtype));
      EXPECT_EQ(dataTypeToMindIe(*dtype), number);
    }
  EXPECT_THAT(aclNumbers,
              ElementsAre(12, 4, 7, 8, 10, 2, 6, 3, 9, 1, 0, 11, 13, 27));
  EXPECT_EQ(dataTypeToMindIe(DataType::Int4), std::nullopt);
}
