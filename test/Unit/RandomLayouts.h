// Seeded random layouts, each with a shape that it can store.

#ifndef TBE_TEST_UNIT_RANDOMLAYOUTS_H
#define TBE_TEST_UNIT_RANDOMLAYOUTS_H

#include "tbe/Layout/Layout.h"

#include <random>

namespace tbe {

class Random {
public:
  explicit Random(unsigned seed) : engine(seed) {}

  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(engine() % (most - least + 1));
  }
  bool oneIn(int64_t count) { return between(1, count) == 1; }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  /// Covers every storage format that has a shape rule.
  std::pair<Layout, Shape> layoutAndShape() {
    using enum Format;
    while (true) {
      Layout layout{
          pick({ND, ND, NCHW, NHWC, HWCN, CHWN, NCDHW, NDHWC, DHWCN, DHWNC}),
          *formatFromNumber(between(0, 54))};
      if (takesC0(layout.storage))
        layout.c0 = pick({8, 16, 16, 32});
      if ((layout.storage == FRACTAL_Z || layout.storage == FRACTAL_Z_3D) &&
          oneIn(2))
        layout.groups = between(2, 20);
      std::string_view names = axisNames(layout.origin);
      Shape shape;
      for (char name : names.empty() ? std::string(between(1, 4), 'C')
                                     : std::string(names)) {
        int64_t size = name == 'N' || name == 'C'
                           ? pick({1, 1, 3, 4, 12, 16, 20})
                           : between(1, 3);
        shape.push_back(name == 'N' ? size * layout.groups : size);
      }
      if (!names.empty() && oneIn(6))
        shape.resize(between(0, 3));
      if ((layout.storage == FRACTAL_ZN_RNN || layout.storage == ND_RNN_BIAS) &&
          shape.size() >= 2) {
        layout.rnn = {between(1, 20), between(1, 20)};
        shape.back() = between(1, 4) * layout.rnn->hidden;
        shape[shape.size() - 2] =
            layout.rnn->input + pick({int64_t{0}, layout.rnn->hidden});
      }
      if (absl::StatusOr<int64_t> bytes =
              storageBytes(layout, shape, DataType::Int8);
          bytes.ok() && *bytes < 100000)
        return {layout, shape};
    }
  }

private:
  std::mt19937 engine;
};

} // namespace tbe

#endif // TBE_TEST_UNIT_RANDOMLAYOUTS_H
