#include "Tables.h"

#include "Dialect/IR/Limits.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"

using namespace llvm;
using namespace tbe;
using namespace tbe::bytecode;

// What follows the number of each builtin kind. `a` is an attribute, `t` a
// type, `s` a string, `n` a number, `b` a byte, `w` an integer's width, and `d`
// data with its size. A capital is a list, and `P` one of pairs of attributes.
// After `i` or `f`, a type of integers or floats, comes a value of that type.
static constexpr StringRef kAttributes[] = {
    "A", "P",  "s",  "st", "a",  "aA",  "t",  "",   "i",   "f", "aa", "ann",
    "A", "Aa", "aa", "",   "tn", "tnd", "td", "tn", "taa", "a", "aN"};
static constexpr StringRef kTypes[] = {
    "w",    "", "TT", "",    "",  "",  "",   "",  "",   "t",  "Nta",
    "aNta", "", "Nt", "aNt", "T", "t", "at", "t", "Nt", "BNt"};

static constexpr uint64_t kInteger = 0, kIndex = 1, kFirstFloat = 3,
                          kLastFloat = 8;

namespace {
class Checker {
public:
  explicit Checker(const Tables &tables) : tables(tables) {}

  /// Gives how deeply `entry` nests.
  int visit(const Entry &entry, ArrayRef<StringRef> kinds, int above = 0);

private:
  int readField(char field, Cursor &cursor, int above);
  int readValue(bool isFloat, Cursor &cursor, int above);

  const Tables &tables;
  DenseMap<const Entry *, int> depths;
};
} // namespace

int Checker::readValue(bool isFloat, Cursor &cursor, int above) {
  const Entry &type = tables.types[cursor.index(tables.types.size())];
  int depth = visit(type, kTypes, above);
  Cursor own(type.bytes);
  if (type.form != Entry::Form::Builtin) {
    // Small floats are stored by their names, and in one byte.
    cursor.require(isFloat && type.form == Entry::Form::Text,
                   "a number has a type that holds none");
    return depth;
  }
  uint64_t kind = own.number();
  cursor.require(isFloat ? kind >= kFirstFloat && kind <= kLastFloat
                         : kind <= kIndex,
                 "a number has a type that holds none");
  if (kind == kInteger ? own.number() >> 2 > 64 : kind >= kLastFloat - 1)
    cursor.count();
  return depth;
}

int Checker::readField(char field, Cursor &cursor, int above) {
  int depth = 0;
  switch (field) {
  case 'a':
    return visit(tables.attributes[cursor.index(tables.attributes.size())],
                 kAttributes, above);
  case 't':
    return visit(tables.types[cursor.index(tables.types.size())], kTypes,
                 above);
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
