// Rounds rows at scales that are found from the rows themselves, as templates over an instruction set V.
#pragma once

#include "runtime/cpu/kernels/generic/reduce.h"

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

/// Rounds and stores `scaled_at(column, lanes)` for each vector of a row. Those are within the codes' range.
template <class V, class Code, class ScaledAt>
[[gnu::always_inline]] inline void store_row(Code* codes, int64_t count, int32_t zero_point,
                                             ScaledAt scaled_at) {
  const auto zero = V::broadcast(zero_point);
  int64_t first = 0;
  for (; V::kLanes > 1 && first + 4 * V::kLanes <= count; first += 4 * V::kLanes) {
    typename V::Floats scaled[1][4];
    unrolled<4>([&](int v) { scaled[0][v] = scaled_at(first + v * V::kLanes, V::first_lanes(V::kLanes)); });
    store_codes<V>(codes + first, 0, 1, 4 * V::kLanes, scaled, {zero, zero, zero, zero});
  }
  for_each_vector<V>(count - first, [&](int64_t column, auto lanes) {
    V::store(codes + first + column, V::add(V::round_to_ints(scaled_at(first + column, lanes)), zero), lanes);
  });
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
  for (int64_t row = 0; row < args.rows; ++row) {
    const float* input = args.input + row * args.input_stride;
    Code* codes = static_cast<Code*>(args.codes) + row * args.codes_stride;
    const Floats inverse_scale = args.sums[row];
    Ints sum = V::broadcast(0);
    store_row<V>(codes, args.columns, args.kind.zero_point, [&](int64_t column, auto lanes) {
      const Floats scaled = arithmetic::scale_and_clamp<Floats>(V::load(input + column, lanes), inverse_scale,
                                                                args.kind.lowest, args.kind.highest);
      sum = V::add(sum, V::round_to_ints(V::blend(lanes, scaled, Floats{})));
      return scaled;
    });
    args.sums[row] = V::fold_halves(V::to_floats(sum), [](Floats low, Floats high) { return low + high; });
  }
}

/// The greatest score's exponential is one, so the largest share needs no search, and no share a clamp. As in
/// `softmax_rows`, each pass takes all the rows, so that their chains of operations overlap.
template <class V, class Code>
[[gnu::flatten]] void quantize_softmax(const SoftmaxCodesArgs& shared_args) {
  using arithmetic::kPositiveRows;
  const SoftmaxCodesArgs args = shared_args;
  const auto for_each_row = [&](auto visit) {
    for (int64_t row = 0; row < args.rows; ++row)
      visit(row, args.scores + row * args.scores_stride, args.scales[row]);
  };
  const auto factor = [&](int64_t row) { return args.factors == nullptr ? 1 : args.factors[row]; };
  for_each_row([&](int64_t row, const float* scores, float& greatest) {
    greatest = greatest_of<V>(scores, args.columns) * factor(row);
  });
  for_each_row([&](int64_t row, float* scores, float greatest) {
    decay_row<V>(scores, scores, args.columns,
                 [greatest, times = factor(row)](auto x) { return x * times - greatest; });
  });
  for_each_row([&](int64_t /*row*/, const float* powers, float& largest_share) {
    largest_share = args.columns == 0 ? 0 : 1 / reduce_row<V, Reduction::sum>(powers, args.columns);
  });
  for_each_row([&](int64_t row, const float* powers, float& scale) {
    Code* const codes = static_cast<Code*>(args.codes) + row * args.codes_stride;
    const float largest_share = scale;
    const float inverse_scale = kPositiveRows.highest / largest_share;
    scale = largest_share / kPositiveRows.highest;
    if (__builtin_isnan(largest_share)) {
      __builtin_memset(codes, 0, args.columns * sizeof(Code));
      return;
    }
    store_row<V>(codes, args.columns, 0, [&, dither = arithmetic::kDither](int64_t column, auto lanes) {
      return V::load(powers + column, lanes) * largest_share * inverse_scale +
             V::load(dither + (column & (arithmetic::kDitherPeriod - 1)));
    });
  });
}

}  // namespace intaglio::kernels
