#include "Tables.h"

#include "Dialect/IR/Limits.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tbe;
using namespace tbe::bytecode;

// What follows the number of each builtin kind. `a` is an attribute, `t` a
// type, `s` a string, `n` a number, `b` a byte, `w` an integer's width, and `d`
// data with its size. A capital is a list, and `P` one of pairs of attributes.
// After `i` or `f`, a type of integers or floats, comes a value of that type.
// `v` is a dense array, and `e` the type and data of dense elements.
static constexpr StringRef kAttributes[] = {
    "A", "P",  "s",  "st", "a",  "aA", "t", "",   "i",   "f", "aa", "ann",
    "A", "Aa", "aa", "",   "tn", "v",  "e", "tn", "taa", "a", "aN"};
static constexpr StringRef kTypes[] = {
    "w",    "", "TT", "",    "",  "",  "",   "",  "",   "t",  "Nta",
    "aNta", "", "Nt", "aNt", "T", "t", "at", "t", "Nt", "BNt"};

static constexpr uint64_t kInteger = 0, kIndex = 1, kFirstFloat = 3,
                          kLastFloat = 8, kComplex = 9, kTensor = 13,
                          kEncodedTensor = 14, kVector = 19;

namespace {
class Checker {
public:
  explicit Checker(const Tables &tables) : tables(tables) {}

  /// Gives how deeply `entry` nests.
  int visit(const Entry &entry, ArrayRef<StringRef> kinds, int above = 0);

private:
  int readField(char field, Cursor &cursor, int above);
  const Entry &readType(Cursor &cursor) const {
    return tables.types[cursor.index(tables.types.size())];
  }
  uint64_t bitsOf(const Entry &type) const;
  int readValue(bool isFloat, Cursor &cursor, int above);
  int readArray(Cursor &cursor, int above);
  int readElements(Cursor &cursor, int above);

  const Tables &tables;
  DenseMap<const Entry *, int> depths;
};
} // namespace

/// 0 unless `type`, which has been visited, is a number.
uint64_t Checker::bitsOf(const Entry &type) const {
  // The small floats are stored by their names.
  if (type.form == Entry::Form::Text)
    return type.bytes.starts_with("tf32") ? 19
           : type.bytes.size() > 2 && type.bytes[0] == 'f' &&
                   type.bytes[2] == 'E'
               ? 8
               : 0;
  if (type.form != Entry::Form::Builtin)
    return 0;
  static constexpr uint64_t kBits[] = {0, 64, 0, 16, 16, 32, 64, 80, 128};
  Cursor own(type.bytes);
  uint64_t kind = own.number();
  if (kind == kComplex)
    return 2 * alignTo(bitsOf(readType(own)), 8);
  return kind == kInteger     ? own.number() >> 2
         : kind <= kLastFloat ? kBits[kind]
                              : 0;
}

int Checker::readValue(bool isFloat, Cursor &cursor, int above) {
  const Entry &type = readType(cursor);
  int depth = visit(type, kTypes, above);
  uint64_t kind = type.form == Entry::Form::Builtin
                      ? Cursor(type.bytes).number()
                      : kFirstFloat,
           bits = bitsOf(type);
  cursor.require(isFloat
                     ? kind >= kFirstFloat && kind <= kLastFloat && bits != 0
                     : kind <= kIndex,
                 "a number has a type that holds none");
  if (bits <= 8)
    cursor.byte();
  else
    for (uint64_t words = bits <= 64 ? 1 : cursor.count(); words > 0; --words)
      cursor.number();
  return depth;
}

int Checker::readArray(Cursor &cursor, int above) {
  const Entry &type = readType(cursor);
  int depth = visit(type, kTypes, above);
  uint64_t width = divideCeil(bitsOf(type), 8), count = cursor.number(),
           bytes = cursor.number();
  cursor.bytes(bytes);
  cursor.require(width != 0 &&
                     (type.form != Entry::Form::Builtin ||
                      Cursor(type.bytes).number() != kComplex) &&
                     SaturatingMultiply(width, count) == bytes,
                 "an array does not have the bytes of its type");
  return depth;
}

int Checker::readElements(Cursor &cursor, int above) {
  const Entry &type = readType(cursor);
  int depth = visit(type, kTypes, above);
  static constexpr char kMisfit[] =
      "a constant does not have the bytes of its type";
  cursor.require(type.form == Entry::Form::Builtin, kMisfit);
  Cursor own(type.bytes);
  uint64_t kind = own.number(), count = 1;
  cursor.require(kind == kTensor || kind == kEncodedTensor || kind == kVector,
                 kMisfit);
  if (kind == kEncodedTensor)
    own.number();
  // A dim's lowest bit is its sign.
  for (uint64_t rank = own.count(); rank > 0; --rank) {
    uint64_t dim = own.number();
    cursor.require(dim % 2 == 0, kMisfit);
    count = SaturatingMultiply(count, dim / 2);
  }
  uint64_t bits = bitsOf(readType(own)), width = divideCeil(bits, 8),
           bytes = cursor.number();
  cursor.bytes(bytes);
  cursor.require(bits != 0 &&
                     (bytes == width ||
                      bytes == (bits == 1 ? divideCeil(count, 8)
                                          : SaturatingMultiply(count, width))),
                 kMisfit);
  return depth;
}

int Checker::readField(char field, Cursor &cursor, int above) {
  int depth = 0;
  switch (field) {
  case 'a':
    return visit(tables.attributes[cursor.index(tables.attributes.size())],
                 kAttributes, above);
  case 't':
    return visit(readType(cursor), kTypes, above);
  case 'v':
    return readArray(cursor, above);
  case 'e':
    return readElements(cursor, above);
  case 'i':
  case 'f':
    return readValue(field == 'f', cursor, above);
  case 's':
    cursor.index(tables.strings.size());
    break;
  case 'n':
    cursor.number();
    break;
  case 'b':
    cursor.byte();
    break;
  case 'w': {
    uint64_t bits = cursor.number();
    cursor.require((bits & 3) != 3 && bits >> 2 < 1 << 24,
                   "an integer type is invalid");
    break;
  }
  case 'd':
    cursor.bytes(cursor.number());
    break;
  default:
    for (uint64_t left = cursor.count() * (field == 'P' ? 2 : 1); left > 0;
         --left)
      depth = std::max(
          depth, readField(field == 'P' ? 'a' : static_cast<char>(field | ' '),
                           cursor, above));
  }
  return depth;
}

int Checker::visit(const Entry &entry, ArrayRef<StringRef> kinds, int above) {
  Cursor cursor(entry.bytes);
  // One that refers to itself nests without end.
  int depth = depths.lookup(&entry);
  cursor.require(above + depth <= kMaxMlirNesting,
                 "an attribute or a type nests too deeply");
  if (depth != 0)
    return depth;
  if (entry.form == Entry::Form::Text)
    cursor.require(!findExcessNesting(entry.bytes),
                   "an attribute or a type nests too deeply");
  if (entry.form == Entry::Form::Builtin)
    for (char field : kinds[cursor.index(kinds.size())])
      depth = std::max(depth, readField(field, cursor, above + 1));
  return depths[&entry] = depth + 1;
}

void bytecode::checkEntries(const Tables &tables) {
  Checker checker(tables);
  for (const Entry &attribute : tables.attributes)
    checker.visit(attribute, kAttributes);
  for (const Entry &type : tables.types)
    checker.visit(type, kTypes);
}
