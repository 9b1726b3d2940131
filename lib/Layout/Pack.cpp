#include "tbe/Layout/Pack.h"

#include "Geometry.h"
#include "TiledCopy.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::detail;

namespace {
/// Elements whose origin and storage offsets are both linear in the loops.
struct Box {
  int64_t originOffset = 0;
  int64_t storageOffset = 0;
  CopyNest nest;
  /// What lies at each offset, if that is more than one element.
  std::optional<TiledRow> row;
};
} // namespace

/// Cuts `piece` on each axis from `axis` on into a ragged start, whole tiles
/// and a ragged end. A piece that shares its tiles with none pads them.
static void appendBoxes(const ElementMap &map, const Piece &piece, size_t axis,
                        const Box &box, std::vector<Box> &boxes) {
  if (axis == NumAxes) {
    boxes.push_back(box);
    return;
  }
  const AxisStrides &storage = map.storageStrides[axis];
  int64_t stride = map.originStrides[axis];
  if (int64_t count = piece.count[axis];
      map.pieces.size() == 1 && piece.start[axis] == 0 && stride == 1 &&
      storage.inner == 1 && count > storage.tile && count % storage.tile != 0) {
    Box rows = box;
    rows.row = TiledRow{count, storage.tile, storage.outer};
    return appendBoxes(map, piece, axis + 1, rows, boxes);
  }
  for (int64_t done = 0; done < piece.count[axis];) {
    int64_t x = piece.start[axis] + done, left = piece.count[axis] - done;
    int64_t width = std::min(left, storage.tile - x % storage.tile);
    int64_t tiles = width == storage.tile ? left / width : 1;
    Box part = box;
    part.originOffset += done * stride;
    part.storageOffset += storage.offsetOf(x);
    if (tiles > 1)
      part.nest.push_back({tiles, width * stride, storage.outer});
    int64_t padding = map.pieces.size() == 1 ? storage.tile - width : 0;
    if (width + padding > 1)
      part.nest.push_back({width, stride, storage.inner, padding});
    appendBoxes(map, piece, axis + 1, part, boxes);
    done += tiles * width;
  }
}

static absl::StatusOr<std::vector<Box>>
computeBoxes(const Layout &layout, ShapeRef shape, DataType dtype) {
  TBE_RETURN_IF_ERROR(byteSize(shape, dtype).status());
  TBE_RETURN_IF_ERROR(storageBytes(layout, shape, dtype).status());
  if (byteWidth(dtype) == 0)
    return invalid("how CANN packs ", dtype,
                   ", which is narrower than a byte, is not established");
  TBE_ASSIGN_OR_RETURN(ElementMap map, computeElementMap(layout, shape));
  std::vector<Box> boxes;
  for (const Piece &piece : map.pieces)
    appendBoxes(map, piece, 0, Box{piece.originOffset}, boxes);
  return boxes;
}

static int64_t paddedElements(const std::vector<Box> &boxes) {
  int64_t total = 0;
  for (const Box &box : boxes) {
    int64_t volume = box.row ? box.row->tiles() * box.row->tile : 1;
    for (const CopyLoop &loop : box.nest)
      volume *= loop.count + loop.padding;
    total += volume;
  }
  return total;
}

static void copyBox(Box &box, int64_t width, const std::byte *source,
                    std::byte *target) {
  if (box.row)
    tiledCopy(std::move(box.nest), *box.row, width, source, target);
  else
    stridedCopy(std::move(box.nest), width, source, target);
}

absl::Status tbe::pack(const Layout &layout, ShapeRef shape, DataType dtype,
                       const std::byte *origin, std::byte *storage) {
  TBE_ASSIGN_OR_RETURN(std::vector<Box> boxes,
                       computeBoxes(layout, shape, dtype));
  TBE_ASSIGN_OR_RETURN(int64_t bytes, storageBytes(layout, shape, dtype));
  int64_t width = byteWidth(dtype);
  // Groups, gates and diagonals leave gaps between the boxes.
  if (bytes != paddedElements(boxes) * width)
    std::fill_n(storage, bytes, std::byte{0});
  for (Box &box : boxes)
    copyBox(box, width, origin + box.originOffset * width,
            storage + box.storageOffset * width);
  return absl::OkStatus();
}

absl::Status tbe::unpack(const Layout &layout, ShapeRef shape, DataType dtype,
                         const std::byte *storage, std::byte *origin) {
  TBE_ASSIGN_OR_RETURN(std::vector<Box> boxes,
                       computeBoxes(layout, shape, dtype));
  int64_t width = byteWidth(dtype);
  for (Box &box : boxes) {
    for (CopyLoop &loop : box.nest)
      loop = {loop.count, loop.targetStride, loop.sourceStride};
    if (box.row)
      box.row->packs = false;
    copyBox(box, width, storage + box.storageOffset * width,
            origin + box.originOffset * width);
  }
  return absl::OkStatus();
}

bool tbe::packingIsIdentity(const Layout &layout, ShapeRef shape) {
  absl::StatusOr<int64_t> bytes = storageBytes(layout, shape, DataType::Int8);
  if (!bytes.ok() || !isStatic(shape) || *bytes != numElements(shape))
    return false;
  absl::StatusOr<std::vector<Box>> boxes =
      computeBoxes(layout, shape, DataType::Int8);
  return boxes.ok() && std::ranges::all_of(*boxes, [](const Box &box) {
           return box.originOffset == box.storageOffset &&
                  std::ranges::all_of(box.nest, [](const CopyLoop &loop) {
                    return loop.sourceStride == loop.targetStride;
                  });
         });
}
