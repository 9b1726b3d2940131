#include "tbe/Layout/Format.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

#include <bit>

using namespace tbe;

static constexpr std::string_view kNames[] = {
#define TBE_FORMAT(enumerator, number, name) name,
#include "tbe/Layout/Formats.def"
};

/// The C++ names that are not FORMAT_ and the name.
static constexpr std::pair<std::string_view, Format> kSynonyms[] = {
    {"RESERVED", Format::RESERVED},
    {"UNDEFINED", Format::RESERVED},
    {"FRACTAL_DECONV_SP_STRIDE8_TRANS", Format::DECONV_SP_STRIDE8_TRANS},
    {"HASHTABLE_LOOKUP_LOOKUPS", Format::LOOKUP_LOOKUPS},
    {"HASHTABLE_LOOKUP_KEYS", Format::LOOKUP_KEYS},
    {"HASHTABLE_LOOKUP_VALUE", Format::LOOKUP_VALUE},
    {"HASHTABLE_LOOKUP_OUTPUT", Format::LOOKUP_OUTPUT},
    {"HASHTABLE_LOOKUP_HITS", Format::LOOKUP_HITS},
};

std::string_view tbe::stringifyFormat(Format format) {
  return kNames[static_cast<size_t>(format)];
}

std::ostream &tbe::operator<<(std::ostream &stream, Format format) {
  return stream << stringifyFormat(format);
}

std::optional<Format> tbe::parseFormat(std::string_view name) {
  std::string upper = absl::AsciiStrToUpper(std::string(name));
  absl::StripAsciiWhitespace(&upper);
  if (upper.starts_with("FORMAT_"))
    upper.erase(0, std::size("FORMAT_") - 1);
  for (size_t number = 0; number < std::size(kNames); ++number)
    if (absl::EqualsIgnoreCase(upper,
                               {kNames[number].data(), kNames[number].size()}))
      return static_cast<Format>(number);
  for (auto [synonym, format] : kSynonyms)
    if (upper == synonym)
      return format;
  return std::nullopt;
}

std::optional<Format> tbe::formatFromNumber(int64_t number) {
  if (number < 0 || number >= std::ssize(kNames))
    return std::nullopt;
  return static_cast<Format>(number);
}

std::string_view tbe::axisNames(Format format) {
  switch (format) {
  case Format::NCHW:
  case Format::NHWC:
  case Format::HWCN:
  case Format::CHWN:
  case Format::NCDHW:
  case Format::NDHWC:
  case Format::DHWCN:
  case Format::DHWNC:
    return stringifyFormat(format);
  default:
    return {};
  }
}

bool tbe::isOriginFormat(Format format) {
  return format == Format::ND || !axisNames(format).empty();
}

// Bits 0-7 hold the format, 8-23 the sub-format, and 24-27 log2(C0) + 1.
absl::StatusOr<PackedFormat> PackedFormat::decode(int64_t bits) {
  if (bits >> 28 != 0)
    return invalid("packed format ", bits, " sets reserved bits");
  std::optional<Format> primary = formatFromNumber(bits & 0xff);
  if (!primary)
    return invalid("no format has the number ", bits & 0xff);
  PackedFormat result{*primary, bits >> 8 & 0xffff};
  if (int64_t code = bits >> 24)
    result.c0 = int64_t{1} << (code - 1);
  return result;
}

absl::StatusOr<int32_t> PackedFormat::encode() const {
  if (subFormat < 0 || subFormat > 0xffff)
    return invalid("sub-format ", subFormat, " does not fit in 16 bits");
  auto width = static_cast<uint64_t>(c0.value_or(0));
  if (c0 && (!std::has_single_bit(width) || width > 16384))
    return invalid("C0 = ", *c0, " is not a power of two up to 16384");
  return static_cast<int32_t>(static_cast<int64_t>(primary) | subFormat << 8 |
                              std::bit_width(width) << 24);
}
