// Rounds rows at scales that are found from the rows themselves, as a template over an instruction set V.
#pragma once

#include "runtime/cpu/kernels/generic/pointwise.h"

namespace intaglio::kernels {

/// NaNs are left out.
template <class V>
[[gnu::always_inline]] inline float largest_magnitude(const float* row, int64_t count) {
  using arithmetic::absolute, arithmetic::larger;
  using Floats = typename V::Floats;
  Floats largest[4]{};
  for (; count >= 4 * V::kLanes; count -= 4 * V::kLanes, row += 4 * V::kLanes) {
    unrolled<4>([&](int v) { largest[v] = larger(absolute(V::load(row + v * V::kLanes)), largest[v]); });
  }
  for_each_vector<V>(count, [&](int64_t column, auto lanes) {
    largest[0] = larger(absolute(V::load(row + column, lanes)), largest[0]);
  });
  return V::fold_halves(larger(larger(largest[0], largest[1]), larger(largest[2], largest[3])),
                        [](Floats low, Floats high) { return larger(low, high); });
}

/// All scales are found first, so that the CPU can overlap the rows' divisions.
template <class V, class Code>
[[gnu::flatten]] void quantize_rows(const RowCodesArgs& shared_args) {
  using Floats = typename V::Floats;
  using Ints = typename V::Ints;
  const RowCodesArgs args = shared_args;
  for (int64_t row = 0; row < args.rows; ++row) {
    const float largest = largest_magnitude<V>(args.input + row * args.input_stride, args.columns);
    args.scales[row] = largest / args.kind.highest;
    args.sums[row] = args.kind.highest / largest;
  }
  const float* const dither = args.kind.is_dithered ? arithmetic::kDither : nullptr;
  const Ints zero_point = V::broadcast(args.kind.zero_point);
  for (int64_t row = 0; row < args.rows; ++row) {
    const float* input = args.input + row * args.input_stride;
    Code* codes = static_cast<Code*>(args.codes) + row * args.codes_stride;
    const Floats inverse_scale = args.sums[row];
    Ints sum = V::broadcast(0);
    for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) {
      Floats scaled = arithmetic::scale_and_clamp<Floats>(V::load(input + column, lanes), inverse_scale,
                                                          args.kind.lowest, args.kind.highest);
      if (dither != nullptr) scaled = scaled + V::load(dither + (column & (arithmetic::kDitherPeriod - 1)));
      const Ints rounded = V::round_to_ints(V::blend(lanes, scaled, Floats{}));
      sum = V::add(sum, rounded);
      V::store(codes + column, V::add(rounded, zero_point), lanes);
    });
    args.sums[row] = V::fold_halves(V::to_floats(sum), [](Floats low, Floats high) { return low + high; });
  }
}

}  // namespace intaglio::kernels
