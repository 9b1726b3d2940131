#include "GlobalMemory.h"

#include <algorithm>

using namespace tbe::model;

const char *GlobalMemory::endOf(const Tensor &tensor, const char *start) const {
  for (std::span<char> argument : arguments)
    if (const char *end = argument.data() + argument.size();
        argument.data() <= tensor.global && tensor.global < end &&
        argument.data() <= start)
      return end;
  fault("it reaches global memory that lies in none of its arguments");
}

int64_t GlobalMemory::load(const Tensor &tensor, int64_t offset,
                           int64_t bytes) {
  const char *start = tensor.global + tensor.start + offset;
  int64_t room = endOf(tensor, start) - start;
  if (room <= 0 || bytes - room >= kBlock)
    fault("a load ends ", bytes - room, " bytes past its buffer");
  bytesRead += bytes;
  return std::min(bytes, room);
}

void GlobalMemory::store(const Tensor &tensor, Store store) {
  if (int64_t past = store.end - endOf(tensor, store.start); past > 0)
    fault("a store ends ", past, " bytes past its buffer");
  bytesWritten += store.end - store.start;
  numCores += stores.empty() || stores.back().core != store.core;
  if (!stores.empty() && stores.back().end == store.start &&
      stores.back().core == store.core && stores.back().call == store.call)
    stores.back().end = store.end;
  else
    stores.push_back(store);
}

void GlobalMemory::checkRaces(Place &place) {
  std::ranges::sort(stores, {}, &Store::start);
  for (auto a = stores.begin(); a != stores.end(); ++a)
    for (auto b = a + 1; b != stores.end() && b->start < a->end; ++b) {
      const auto &[early, late] = std::ranges::minmax(*a, *b, {}, &Store::call);
      place = late.place;
      if (a->core != b->core)
        fault("cores ", a->core, " and ", b->core, " write the same bytes");
      if (late.follows < early.call)
        fault("a missing wait: two stores write the same bytes; they need a "
              "PipeBarrier between them");
    }
}
