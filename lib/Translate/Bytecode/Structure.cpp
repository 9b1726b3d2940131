#include "Structure.h"

#include "Dialect/IR/Limits.h"
#include "Tables.h"

#include "mlir/Bytecode/Encoding.h"
#include "mlir/IR/Diagnostics.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::bytecode;
namespace format = mlir::bytecode;

namespace {
class Checker {
public:
  explicit Checker(StringRef file) : file(file) {}
  void run();

private:
  std::pair<uint8_t, Cursor> readSection(Cursor &cursor) const;
  void readStrings(Cursor cursor);
  void readDialects(Cursor cursor);
  void readEntries(Cursor offsets, Cursor data);
  void readProperties(Cursor cursor);
  void readUseLists(Cursor &cursor, uint64_t values);
  /// These give the number of values that they define.
  uint64_t readBlock(Cursor &cursor, int depth);
  uint64_t readOperation(Cursor &cursor, int depth);
  void readRegion(Cursor &cursor, int depth);

  StringRef file;
  uint64_t version = 0;
  Tables tables;
  std::vector<StringRef> dialects;
  uint64_t operationNames = 0, properties = 0;
};
} // namespace

std::pair<uint8_t, Cursor> Checker::readSection(Cursor &cursor) const {
  constexpr uint8_t kIsAligned = 0x80;
  uint8_t id = cursor.byte();
  uint64_t size = cursor.number();
  if (id & kIsAligned) {
    uint64_t alignment = cursor.number();
    cursor.require(std::has_single_bit(alignment), "an alignment is invalid");
    cursor.bytes(-(cursor.rest.data() - file.data()) & (alignment - 1));
  }
  return {cursor.checkIndex(id & ~kIsAligned, format::Section::kNumSections),
          Cursor(cursor.bytes(size))};
}

void Checker::readStrings(Cursor cursor) {
  std::vector<uint64_t> sizes(cursor.count());
  for (uint64_t &size : llvm::reverse(sizes))
    size = cursor.number();
  for (uint64_t size : sizes) {
    cursor.require(size != 0, "a string has no end");
    tables.strings.push_back(cursor.bytes(size).drop_back());
  }
}

void Checker::readDialects(Cursor cursor) {
  for (uint64_t left = cursor.count(); left > 0; --left) {
    auto [name, hasVersion] = version >= format::kDialectVersioning
                                  ? cursor.flagged()
                                  : std::pair(cursor.number(), false);
    dialects.push_back(
        tables.strings[cursor.checkIndex(name, tables.strings.size())]);
    if (hasVersion)
      readSection(cursor);
  }
  if (version >= format::kElideUnknownBlockArgLocation)
    cursor.count();
  while (!cursor.rest.empty()) {
    cursor.index(dialects.size());
    for (uint64_t left = cursor.count(); left > 0; --left, ++operationNames)
      cursor.number();
  }
}

void Checker::readEntries(Cursor offsets, Cursor data) {
  uint64_t attributes = offsets.count(), types = offsets.count();
  for (auto [count, entries] :
       {std::pair(attributes, &tables.attributes), {types, &tables.types}})
    while (entries->size() < count) {
      bool isBuiltin = dialects[offsets.index(dialects.size())] == "builtin";
      for (uint64_t left = offsets.index(count - entries->size() + 1); left > 0;
           --left) {
        auto [size, isEncoded] = offsets.flagged();
        entries->push_back({data.bytes(size), !isEncoded ? Entry::Form::Text
                                              : isBuiltin
                                                  ? Entry::Form::Builtin
                                                  : Entry::Form::OtherDialect});
      }
    }
}

void Checker::readProperties(Cursor cursor) {
  properties = cursor.rest.empty() ? 0 : cursor.count();
  for (uint64_t left = properties; left > 0; --left)
    cursor.bytes(cursor.number());
}

void Checker::readUseLists(Cursor &cursor, uint64_t values) {
  for (uint64_t left = values > 1 ? cursor.count() : 1; left > 0; --left) {
    if (values > 1)
      cursor.index(values);
    auto [count, arePairs] = cursor.flagged();
    cursor.require(!arePairs || count % 2 == 0, "an order of uses is invalid");
    for (cursor.checkCount(count); count > 0; --count)
      cursor.index(file.size());
  }
}

uint64_t Checker::readOperation(Cursor &cursor, int depth) {
  namespace has = format::OpEncodingMask;
  cursor.index(operationNames);
  uint8_t mask = cursor.byte();
  cursor.index(tables.attributes.size());
  if (mask & has::kHasAttrs)
    cursor.index(tables.attributes.size());
  if (mask & has::kHasProperties)
    cursor.index(properties);
  auto readList = [&](uint8_t bit, size_t limit) {
    uint64_t count = mask & bit ? cursor.count() : 0;
    for (uint64_t left = count; left > 0; --left)
      cursor.index(limit);
    return count;
  };
  uint64_t results = readList(has::kHasResults, tables.types.size());
  readList(has::kHasOperands, file.size());
  readList(has::kHasSuccessors, file.size());
  if (version >= format::kUseListOrdering && mask & has::kHasUseListOrders)
    readUseLists(cursor, results);
  if (mask & has::kHasInlineRegions) {
    auto [regions, isIsolated] = cursor.flagged();
    Cursor nested;
    bool hasSection =
        isIsolated && version >= format::kLazyLoading && regions != 0;
    if (hasSection)
      nested = readSection(cursor).second;
    for (; regions > 0; --regions)
      readRegion(hasSection ? nested : cursor, depth + 1);
  }
  return results;
}

uint64_t Checker::readBlock(Cursor &cursor, int depth) {
  auto [operations, hasArguments] = cursor.flagged();
  uint64_t values = hasArguments ? cursor.count() : 0;
  for (uint64_t left = values; left > 0; --left) {
    auto [type, hasLocation] = version >= format::kElideUnknownBlockArgLocation
                                   ? cursor.flagged()
                                   : std::pair(cursor.number(), true);
    cursor.checkIndex(type, tables.types.size());
    if (hasLocation)
      cursor.index(tables.attributes.size());
  }
  if (hasArguments && version >= format::kUseListOrdering && cursor.byte() != 0)
    readUseLists(cursor, values);
  for (cursor.checkCount(operations); operations > 0; --operations)
    values += readOperation(cursor, depth);
  return values;
}

void Checker::readRegion(Cursor &cursor, int depth) {
  cursor.require(depth <= kMaxMlirNesting, "regions nest too deeply");
  uint64_t blocks = cursor.count(), values = blocks == 0 ? 0 : cursor.number();
  for (; blocks > 0; --blocks)
    values -= readBlock(cursor, depth);
  cursor.require(values == 0, "a region miscounts its values");
}

void Checker::run() {
  constexpr size_t kMagicBytes = 4;
  Cursor cursor(file.drop_front(kMagicBytes));
  version = cursor.number();
  // MLIR refuses it at once, and says why.
  if (version > format::kVersion)
    return;
  cursor.bytes(cursor.rest.find('\0'));
  cursor.byte();
  std::array<Cursor, format::Section::kNumSections> sections;
  sections.fill(Cursor(file.take_back(0)));
  while (!cursor.rest.empty()) {
    auto [id, section] = readSection(cursor);
    sections[id] = section;
  }
  using namespace format::Section;
  readStrings(sections[kString]);
  readDialects(sections[kDialect]);
  readEntries(sections[kAttrTypeOffset], sections[kAttrType]);
  checkEntries(tables);
  readProperties(sections[kProperties]);
  sections[kIR].require(readBlock(sections[kIR], 0) == 0,
                        "a value is defined outside any region");
}

LogicalResult tbe::bytecode::checkStructure(StringRef file, Location loc) {
  try {
    Checker(file).run();
    return success();
  } catch (const Damage &damage) {
    return emitError(loc) << "this bytecode is damaged: " << damage.what
                          << ", before byte " << damage.at - file.data();
  }
}
