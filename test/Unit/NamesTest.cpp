#include "tbe/Target/Target.h"

#include "gmock/gmock.h"

using namespace tbe;

TEST(Format, EveryNumberHasANameThatParsesBack) {
  for (int number = 0; number < 55; ++number) {
    std::optional<Format> format = formatFromNumber(number);
    ASSERT_TRUE(format) << number;
    EXPECT_EQ(parseFormat(stringifyFormat(*format)), format);
  }
  EXPECT_FALSE(formatFromNumber(55));
  EXPECT_FALSE(formatFromNumber(-1));
}

TEST(Format, HasCannsNumbers) {
  EXPECT_EQ(formatFromNumber(3), Format::NC1HWC0);
  EXPECT_EQ(formatFromNumber(16), Format::HWCN);
  EXPECT_EQ(formatFromNumber(29), Format::FRACTAL_NZ);
  EXPECT_EQ(formatFromNumber(40), Format::RESERVED);
  EXPECT_EQ(formatFromNumber(54), Format::FRACTAL_NZ_C0_8);
}

TEST(Format, ParsesOtherSpellings) {
  EXPECT_EQ(parseFormat(" c1hwncoc0 "), Format::C1HWNCoC0);
  EXPECT_EQ(parseFormat("FORMAT_HASHTABLE_LOOKUP_KEYS"), Format::LOOKUP_KEYS);
  EXPECT_EQ(parseFormat("UNDEFINED"), Format::RESERVED);
  EXPECT_FALSE(parseFormat("NCWH"));
  EXPECT_FALSE(parseFormat(""));
}

TEST(PackedFormat, HoldsGroupsAndC0) {
  PackedFormat grouped{Format::FRACTAL_Z, 32, 16};
  EXPECT_EQ(*grouped.encode(), 0x05002004);
  EXPECT_EQ(*PackedFormat::decode(0x05002004), grouped);
  EXPECT_EQ(*PackedFormat::decode(3), PackedFormat{Format::NC1HWC0});
}

TEST(PackedFormat, RefusesWhatDoesNotFit) {
  EXPECT_FALSE(PackedFormat::decode(0x10000000).ok());
  EXPECT_FALSE(PackedFormat::decode(200).ok());
  EXPECT_FALSE((PackedFormat{Format::FRACTAL_Z, 65536}).encode().ok());
  EXPECT_FALSE((PackedFormat{Format::FRACTAL_Z, 0, 12}).encode().ok());
}

TEST(DataType, EveryNumberHasANameThatParsesBack) {
  for (int number = 0; number < 43; ++number) {
    std::optional<DataType> dtype = dataTypeFromNumber(number);
    ASSERT_EQ(dtype.has_value(), number != 5) << number;
    if (dtype)
      EXPECT_EQ(parseDataType(stringifyDataType(*dtype)), dtype);
  }
  EXPECT_FALSE(dataTypeFromNumber(43));
}

TEST(DataType, ParsesOtherSpellings) {
  EXPECT_EQ(parseDataType("DT_FLOAT"), dataTypeFromNumber(0));
  EXPECT_EQ(parseDataType("Half"), dataTypeFromNumber(1));
  EXPECT_EQ(parseDataType("float64"), dataTypeFromNumber(11));
  EXPECT_EQ(parseDataType("DT_BF16"), dataTypeFromNumber(27));
  EXPECT_FALSE(parseDataType(""));
}

TEST(Chip, GivesC0) {
  Chip chip = *Chip::find("ascend910b2");
  EXPECT_EQ(chip.name, "Ascend910B2");
  EXPECT_EQ(chip.c0(DataType::Float32), 16);
  EXPECT_EQ(chip.c0(DataType::Bool), 16);
  EXPECT_EQ(chip.c0(DataType::Int8), 32);
  EXPECT_EQ(chip.c0(DataType::UInt1), 256);
  EXPECT_TRUE(chip.retilesConvolutions(DataType::Float32));
  EXPECT_EQ(Chip::find("Ascend950PR_9579")->c0(DataType::Float32), 8);
}
