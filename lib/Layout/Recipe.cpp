#include "Recipe.h"

#include <algorithm>
#include <map>

using namespace tbe;
using namespace tbe::detail;

namespace {
struct Tile {
  int64_t size;
  bool ofC0 = false;
};
} // namespace

static constexpr Tile kC0{1, true}, kQuarterC0{4, true}, k16{16}, k4{4};

static Digit all(Axis axis) { return {Digit::Whole, axis}; }
static Digit operator/(Axis axis, Tile tile) {
  return {Digit::Outer, axis, tile.size, tile.ofC0};
}
static Digit operator%(Axis axis, Tile tile) {
  return {Digit::Inner, axis, tile.size, tile.ofC0};
}

static Recipe featureMap(Tile c0) {
  return {{{all(N)}, {C / c0}, {all(H)}, {all(W)}, {C % c0}}};
}

static Recipe matrix(Tile c0) {
  return {{{C / c0}, {N / k16}, {N % k16}, {C % c0}}, "NC"};
}

static std::map<Format, Recipe> makeRecipes() {
  using enum Format;
  using enum Regrouping;
  // clang-format off
  std::map<Format, Recipe> recipes = {
    {NC1HWC0, featureMap(kC0)},
    {NC1HWC0_C04, featureMap(k4)},
    {NDC1HWC0, {{{all(N)}, {all(D)}, {C / kC0}, {all(H)}, {all(W)}, {C % kC0}}}},
    {FRACTAL_Z, {{{all(G), C / kC0, all(H), all(W)}, {N / k16}, {N % k16}, {C % kC0}}, {}, Groups}},
    {FRACTAL_Z_3D, {{{all(G), all(D), C / kC0, all(H), all(W)}, {N / k16}, {N % k16}, {C % kC0}}, {}, Groups}},
    {FRACTAL_Z_C04, {{{H / kQuarterC0}, {N / k16}, {N % k16}, {H % kQuarterC0, C % k4}}, {}, MergeHW}},
    {FRACTAL_Z_3D_TRANSPOSE, {{{all(D), N / k16, all(H), all(W)}, {C / kC0}, {C % k16}, {N % kC0}},
                              {}, None, Placement::KnownForC0Of16}},
    {FRACTAL_Z_WINO, {{{C / kC0}, {N / k16}, {N % Tile{2}}, {all(H), all(W)}, {N % Tile{8}}, {C % kC0}},
                      {}, None, Placement::Unknown}},
    {C1HWNCoC0, {{{C / kC0}, {all(H)}, {all(W)}, {all(N)}, {C % kC0}, {C % kC0}}}},
    {C1HWC0, {{{N / kC0}, {all(H)}, {all(W)}, {N % kC0}}}},
    {FRACTAL_NZ, matrix(kC0)},
    {FRACTAL_NZ_C0_2, matrix({2})},
    {FRACTAL_NZ_C0_4, matrix({4})},
    {FRACTAL_NZ_C0_8, matrix({8})},
    {FRACTAL_NZ_C0_16, matrix({16})},
    {FRACTAL_NZ_C0_32, matrix({32})},
    {FRACTAL_ZZ, {{{N / kC0}, {C / kC0}, {N % kC0}, {C % kC0}}, "NC"}},
    {FRACTAL_ZN_LSTM, {{{C / k16}, {N / k16}, {N % k16}, {C % k16}}, {}, LstmGates}},
    {FRACTAL_ZN_RNN, {{{C / k16}, {N / kC0}, {N % k16}, {C % kC0}}, "CN", RnnGates, Placement::KnownForC0Of16}},
    {ND_RNN_BIAS, {{{N / kC0, N % kC0}}, "N", RnnGates}},
    {NYUV_A, {{{H / k16, H % k16}, {W / Tile{64}, W % Tile{64}}, {all(C)}}, "HWC", None, Placement::Unknown}},
  };
  // clang-format on
  for (Format format : {NCHW, NHWC, HWCN, CHWN, NCDHW, NDHWC, DHWCN, DHWNC})
    for (char letter : axisNames(format))
      recipes[format].dims.push_back({all(axisOf(letter))});
  return recipes;
}

Axis detail::axisOf(char letter) {
  return static_cast<Axis>(std::string_view("BGNCDHW").find(letter));
}

bool Recipe::uses(Axis axis) const {
  return std::ranges::any_of(dims, [&](const std::vector<Digit> &digits) {
    return std::ranges::count(digits, axis, &Digit::axis) != 0;
  });
}

const Recipe *detail::findRecipe(Format storage) {
  static const std::map<Format, Recipe> recipes = makeRecipes();
  auto found = recipes.find(storage);
  return found == recipes.end() ? nullptr : &found->second;
}
