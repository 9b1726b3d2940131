// The global memory that the cores of one launch share.

#ifndef TBE_LIB_HOSTDEVICE_ASCENDC_GLOBALMEMORY_H
#define TBE_LIB_HOSTDEVICE_ASCENDC_GLOBALMEMORY_H

#include "Pipes.h"

#include <span>

namespace tbe::model {

class GlobalMemory {
public:
  struct Store {
    const char *start, *end;
    long core;
    /// Its own number, and that of the last store that it follows for sure.
    uint32_t call, follows;
    Place place;
  };

  /// Each runs from an argument's address to the end of its allocation.
  explicit GlobalMemory(std::vector<std::span<char>> arguments)
      : arguments(std::move(arguments)) {}

  /// How many of these bytes exist. A load may go on to the end of a block,
  /// which every allocation has to spare.
  int64_t load(const Tensor &tensor, int64_t offset, int64_t bytes);
  void store(const Tensor &tensor, Store store);

  /// Once all cores have run. Leaves the place of a fault in `place`.
  void checkRaces(Place &place);
  int64_t coresUsed() const { return numCores; }

  int64_t bytesRead = 0, bytesWritten = 0;

private:
  const char *endOf(const Tensor &tensor, const char *start) const;

  std::vector<std::span<char>> arguments;
  std::vector<Store> stores;
  int64_t numCores = 0;
};

} // namespace tbe::model

#endif // TBE_LIB_HOSTDEVICE_ASCENDC_GLOBALMEMORY_H
