// CANN's element types, by name and by number.

#ifndef TBE_LAYOUT_DATATYPE_H
#define TBE_LAYOUT_DATATYPE_H

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string_view>

namespace tbe {

/// The values are those of ge::DataType and aclDataType.
enum class DataType : uint8_t {
#define TBE_DATA_TYPE(enumerator, number, name, bits, kind)                    \
  enumerator = (number),
#include "tbe/Layout/DataTypes.def"
};

enum class DataTypeKind : uint8_t { Float, Signed, Unsigned, Other };

std::string_view stringifyDataType(DataType dtype);
std::ostream &operator<<(std::ostream &stream, DataType dtype);

/// Accepts any letter case, C++ names such as DT_FLOAT, and CANN's synonyms.
std::optional<DataType> parseDataType(std::string_view name);
std::optional<DataType> dataTypeFromNumber(int64_t number);

DataTypeKind kindOf(DataType dtype);
inline bool isFloat(DataType dtype) {
  return kindOf(dtype) == DataTypeKind::Float;
}

/// Zero for strings and `Undefined`, which have no fixed size.
int64_t bitWidth(DataType dtype);

/// Zero too for types narrower than a byte.
inline int64_t byteWidth(DataType dtype) { return bitWidth(dtype) / 8; }

} // namespace tbe

#endif // TBE_LAYOUT_DATATYPE_H
