// Moves data between origin and storage order.

#ifndef TBE_LAYOUT_PACK_H
#define TBE_LAYOUT_PACK_H

#include "tbe/Layout/Layout.h"

#include <cstddef>

namespace tbe {

/// Writes all `storageBytes` of `storage`, with zeros as padding.
absl::Status pack(const Layout &layout, ShapeRef shape, DataType dtype,
                  const std::byte *origin, std::byte *storage);

absl::Status unpack(const Layout &layout, ShapeRef shape, DataType dtype,
                    const std::byte *storage, std::byte *origin);

/// Whether packing would leave every byte where it is, as NC1HWC0 does for
/// whole channel blocks with H = W = 1.
bool packingIsIdentity(const Layout &layout, ShapeRef shape);

} // namespace tbe

#endif // TBE_LAYOUT_PACK_H
