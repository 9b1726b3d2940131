#include "Npy.h"
#include "StridedCopy.h"

#include "Files/StagedFile.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

using namespace tbe;

static constexpr std::string_view kMagic = "\x93NUMPY";

static constexpr std::pair<std::string_view, DataType> kTypeCodes[] = {
    {"b1", DataType::Bool},      {"i1", DataType::Int8},
    {"i2", DataType::Int16},     {"i4", DataType::Int32},
    {"i8", DataType::Int64},     {"u1", DataType::UInt8},
    {"u2", DataType::UInt16},    {"u4", DataType::UInt32},
    {"u8", DataType::UInt64},    {"f2", DataType::Float16},
    {"f4", DataType::Float32},   {"f8", DataType::Float64},
    {"c8", DataType::Complex64}, {"c16", DataType::Complex128},
    {"V2", DataType::BFloat16}};

namespace {
struct Header {
  DataType dtype;
  Shape shape;
  bool bigEndian;
  bool columnMajor;
};
} // namespace

absl::StatusOr<Array> Array::zeros(DataType dtype, ShapeRef shape) {
  TBE_ASSIGN_OR_RETURN(int64_t bytes, byteSize(shape, dtype));
  return Array{dtype, Shape(shape.begin(), shape.end()),
               std::vector<std::byte>(bytes)};
}

/// The text between `open` and the next `close`.
static std::optional<std::string> between(const std::string &text,
                                          std::string_view open, char close) {
  size_t begin = text.find(open);
  if (begin == std::string::npos)
    return std::nullopt;
  begin += open.size();
  size_t end = text.find(close, begin);
  if (end == std::string::npos)
    return std::nullopt;
  return text.substr(begin, end - begin);
}

static absl::StatusOr<Header> parseHeader(std::string text) {
  std::erase_if(text, absl::ascii_isspace);
  std::ranges::replace(text, '"', '\'');
  std::optional<std::string> code = between(text, "'descr':'", '\'');
  std::optional<std::string> dims = between(text, "'shape':(", ')');
  if (!code || code->empty() || !dims)
    return invalid("its header describes no array of numbers");
  const auto *type = std::ranges::find_if(kTypeCodes, [&](const auto &entry) {
    return entry.first == code->substr(1);
  });
  if (type == std::end(kTypeCodes))
    return invalid("NumPy's type '", *code, "' is not a tensor element type");
  TBE_ASSIGN_OR_RETURN(Shape shape, parseShape(dims->substr(
                                        0, dims->find_last_not_of(',') + 1)));
  return Header{type->second, shape, code->starts_with('>'),
                text.find("'fortran_order':True") != std::string::npos};
}

static void swapBytes(Array &array) {
  bool complex =
      array.dtype == DataType::Complex64 || array.dtype == DataType::Complex128;
  int64_t width = byteWidth(array.dtype) / (complex ? 2 : 1);
  for (auto at = array.bytes.begin(); at != array.bytes.end(); at += width)
    std::reverse(at, at + width);
}

static void makeRowMajor(Array &array) {
  Shape strides = rowMajorStrides(array.shape);
  CopyNest nest;
  int64_t sourceStride = 1;
  for (size_t i = 0; i < array.shape.size(); ++i) {
    nest.push_back({array.shape[i], sourceStride, strides[i]});
    sourceStride *= array.shape[i];
  }
  std::vector<std::byte> source = array.bytes;
  stridedCopy(nest, byteWidth(array.dtype), source.data(), array.bytes.data());
}

static absl::StatusOr<Array> read(const std::string &path) {
  std::error_code error;
  auto size = static_cast<int64_t>(std::filesystem::file_size(path, error));
  std::ifstream file(path, std::ios::binary);
  if (error || !file)
    return invalid(error ? error.message() : std::strerror(errno));

  char prefix[8] = {};
  file.read(prefix, sizeof prefix);
  if (!std::string_view(prefix, sizeof prefix).starts_with(kMagic))
    return invalid("it is not a .npy file; write it with numpy.save");
  if (int version = static_cast<uint8_t>(prefix[6]);
      file && (version < 1 || version > 3))
    return invalid("it has version ", version,
                   " of the format; 1 to 3 are known");
  uint32_t headerBytes = 0;
  file.read(reinterpret_cast<char *>(&headerBytes), prefix[6] == 1 ? 2 : 4);
  int64_t dataBytes = size - file.tellg() - headerBytes;
  if (!file || dataBytes < 0)
    return invalid("it is cut short within its header");
  std::string text(headerBytes, '\0');
  file.read(text.data(), headerBytes);

  TBE_ASSIGN_OR_RETURN(Header header, parseHeader(text));
  TBE_ASSIGN_OR_RETURN(int64_t bytes, byteSize(header.shape, header.dtype));
  if (dataBytes < bytes)
    return invalid("it is cut short: ", stringifyShape(header.shape), " ",
                   header.dtype, " needs ", bytes, " bytes, but it has ",
                   dataBytes);
  TBE_ASSIGN_OR_RETURN(Array array, Array::zeros(header.dtype, header.shape));
  if (!file.read(reinterpret_cast<char *>(array.bytes.data()), bytes))
    return invalid(std::strerror(errno));
  if (header.bigEndian)
    swapBytes(array);
  if (header.columnMajor)
    makeRowMajor(array);
  return array;
}

absl::StatusOr<Array> tbe::readNpy(const std::string &path) {
  absl::StatusOr<Array> array = read(path);
  if (!array.ok())
    return invalid("cannot read '", path, "': ", array.status().message());
  return array;
}

absl::StatusOr<std::string> tbe::npyHeader(const Array &array) {
  const auto *type = std::ranges::find_if(kTypeCodes, [&](const auto &entry) {
    return entry.second == array.dtype;
  });
  if (type == std::end(kTypeCodes))
    return invalid("NumPy has no ", array.dtype);
  std::string header = absl::StrCat("{'descr': '<", std::string(type->first),
                                    "', 'fortran_order': False, 'shape': (",
                                    absl::StrJoin(array.shape, ", "),
                                    array.shape.size() == 1 ? "," : "", ")}");
  // The data starts on a multiple of 64 bytes, after 10 that precede the
  // header.
  header.resize((header.size() + 10) / 64 * 64 + 53, ' ');
  header += '\n';
  return std::string(kMagic) + '\1' + '\0' +
         static_cast<char>(header.size() % 256) +
         static_cast<char>(header.size() / 256) + header;
}

bool tbe::isOwnNpy(const std::string &path) {
  constexpr size_t kLongestHeader = 1024;
  std::string start(kLongestHeader, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), kLongestHeader);
  size_t end = start.find('}', std::string_view(kMagic).size() + 4);
  return start.starts_with(kMagic) && end != std::string::npos &&
         start[end - 1] == ')';
}

absl::Status tbe::writeNpy(const std::string &path, const Array &array) {
  absl::StatusOr<std::string> header = npyHeader(array);
  if (!header.ok())
    return invalid("cannot write '", path, "': ", header.status().message());
  StagedFile staged;
  TBE_RETURN_IF_ERROR(staged.open(path));
  std::ofstream file(staged.path(), std::ios::binary);
  file << *header;
  file.write(reinterpret_cast<const char *>(array.bytes.data()),
             std::ssize(array.bytes));
  file.close();
  return file ? staged.commit()
              : invalid("cannot write '", path, "': ", std::strerror(errno));
}
