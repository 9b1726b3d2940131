// Reads elements at any address: a weight that is mapped from a file starts
// anywhere.

#ifndef TBE_LIB_LAYOUT_UNALIGNED_H
#define TBE_LIB_LAYOUT_UNALIGNED_H

#include <cstddef>
#include <cstring>

namespace tbe {

template <typename T>
T elementAt(const void *elements, std::ptrdiff_t index) {
  T element;
  std::memcpy(&element,
              static_cast<const std::byte *>(elements) + index * sizeof(T),
              sizeof(T));
  return element;
}

} // namespace tbe

#endif // TBE_LIB_LAYOUT_UNALIGNED_H
