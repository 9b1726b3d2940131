// Tables that CANN's own code computed. They are not part of the project.

#include "TestData.h"
#include "tbe/Layout/Pack.h"
#include "tbe/Target/Chip.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"

#include <fstream>
#include <numeric>

using namespace tbe;

namespace {

struct GoldenRow {
  std::string line;
  std::vector<std::string> cells;
  Layout layout;
  Shape shape;
};

class Golden : public WithTestData {
protected:
  std::vector<GoldenRow> read(const std::string &table) {
    std::ifstream file(folder + "golden/" + table);
    std::vector<GoldenRow> rows;
    std::string line;
    std::getline(file, line);
    while (std::getline(file, line)) {
      std::vector<std::string> cells = absl::StrSplit(line, '\t');
      Layout layout{*parseFormat(cells[0]), *parseFormat(cells[3])};
      if (takesC0(layout.storage))
        layout.c0 = Chip::find("Ascend910B1")->c0(*parseDataType(cells[2]));
      layout.groups = std::max(std::stoi(cells[4]), 1);
      rows.push_back(
          {line.substr(0, 100), cells, layout, *parseShape(cells[1])});
    }
    EXPECT_FALSE(rows.empty());
    return rows;
  }

  static void checkShape(const GoldenRow &row) {
    absl::StatusOr<Shape> storage = storageShape(row.layout, row.shape);
    ASSERT_TRUE(storage.ok()) << row.line << ": " << storage.status();
    EXPECT_EQ(stringifyShape(*storage), row.cells[5]) << row.line;
  }
};

} // namespace

TEST_F(Golden, StorageShapes) {
  for (const GoldenRow &row : read("storage_shapes.tsv"))
    checkShape(row);
}

TEST_F(Golden, StorageRanges) {
  for (const GoldenRow &row : read("storage_ranges.tsv")) {
    checkShape(row);
    absl::StatusOr<ShapeRange> range =
        storageRange(row.layout, *parseRange(row.cells[6]));
    EXPECT_EQ(range.ok() ? stringifyRange(*range) : range.status().ToString(),
              row.cells[7])
        << row.line;
  }
}

TEST_F(Golden, ElementOrder) {
  for (const GoldenRow &row : read("element_order.tsv")) {
    checkShape(row);
    std::vector<int32_t> labels(numElements(row.shape));
    std::iota(labels.begin(), labels.end(), 1);
    std::vector<int32_t> packed(numElements(*parseShape(row.cells[5])), -1),
        mapped(packed.size());
    ASSERT_TRUE(pack(row.layout, row.shape, DataType::Int32,
                     reinterpret_cast<std::byte *>(labels.data()),
                     reinterpret_cast<std::byte *>(packed.data()))
                    .ok())
        << row.line;
    std::vector<int64_t> offsets = *indexMap(row.layout, row.shape);
    for (size_t i = 0; i < labels.size(); ++i)
      mapped.at(offsets[i]) = labels[i];
    EXPECT_TRUE(absl::StrJoin(packed, ",") == row.cells[6]) << row.line;
    EXPECT_TRUE(mapped == packed) << row.line;
  }
}
