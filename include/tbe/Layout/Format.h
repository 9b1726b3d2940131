// CANN's tensor formats, by name and by number.

#ifndef TBE_LAYOUT_FORMAT_H
#define TBE_LAYOUT_FORMAT_H

#include "tbe/Layout/Status.h"

#include <cstdint>
#include <optional>
#include <string_view>

namespace tbe {

/// The values are those of ge::Format and aclFormat.
enum class Format : uint8_t {
#define TBE_FORMAT(enumerator, number, name) enumerator = (number),
#include "tbe/Layout/Formats.def"
};

std::string_view stringifyFormat(Format format);
std::ostream &operator<<(std::ostream &stream, Format format);

/// Accepts any letter case, and C++ names such as FORMAT_NCHW.
std::optional<Format> parseFormat(std::string_view name);
std::optional<Format> formatFromNumber(int64_t number);

/// The axis letters of a format that spells them, such as "NHWC", else empty.
std::string_view axisNames(Format format);

/// Whether `format` is row-major: ND, or a format that spells its axes.
bool isOriginFormat(Format format);

/// The three facts that GE keeps in one 32-bit format integer.
struct PackedFormat {
  Format primary = Format::ND;
  int64_t subFormat = 0;
  std::optional<int64_t> c0;

  static absl::StatusOr<PackedFormat> decode(int64_t bits);
  absl::StatusOr<int32_t> encode() const;
  bool operator==(const PackedFormat &) const = default;
};

} // namespace tbe

#endif // TBE_LAYOUT_FORMAT_H
