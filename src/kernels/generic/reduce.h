// Reductions, softmax and interpolation, as templates over an instruction set V.
#pragma once

#include "kernels/generic/pointwise.h"

namespace intaglio::kernels {

/// Element i joins partial result i % 16. Then the upper half of the partial results joins the lower, four
/// times.
template <class V, Reduction kReduction>
[[gnu::always_inline]] inline float reduce_row(const float* row, int64_t count) {
  using arithmetic::combine;
  using arithmetic::kPartials;
  using Floats = typename V::Floats;
  constexpr int kVectors = kPartials / V::kLanes;
  constexpr float kStart = arithmetic::start_of(kReduction);

  Floats partials[kVectors];
  for (Floats& partial : partials) partial = kStart;
  for (; count >= kPartials; count -= kPartials, row += kPartials) {
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v)
      partials[v] = combine<kReduction>(partials[v], V::load(row + v * V::kLanes));
  }
  for_each_vector<V>(count, [&](int64_t column, auto lanes) {
    Floats& partial = partials[column / V::kLanes];
    partial = V::blend(lanes, combine<kReduction>(partial, V::load(row + column, lanes)), partial);
  });

  for (int half = kVectors / 2; half > 0; half /= 2) {
    for (int v = 0; v < half; ++v) partials[v] = combine<kReduction>(partials[v], partials[v + half]);
  }
  return V::fold_halves(partials[0], [](Floats low, Floats high) { return combine<kReduction>(low, high); });
}

template <class V, Reduction kReduction>
[[gnu::flatten]] void reduce_rows(const BlockArgs& args) {
  for (int64_t row = 0; row < args.rows; ++row) {
    const float* input = static_cast<const float*>(args.inputs[0].data) + row * args.inputs[0].row_stride;
    static_cast<float*>(args.output)[row * args.output_stride] =
        reduce_row<V, kReduction>(input, args.columns);
  }
}

template <class V, Reduction kReduction>
[[gnu::flatten]] void reduce_columns(const BlockArgs& args) {
  constexpr float kStart = arithmetic::start_of(kReduction);
  for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) {
    ColumnReader<V, float> input(args.inputs[0], column, lanes);
    typename V::Floats result = kStart;
    for (int64_t row = 0; row < args.rows; ++row)
      result = arithmetic::combine<kReduction>(result, input.read());
    V::store(static_cast<float*>(args.output) + column, result, lanes);
  });
}

template <class V>
[[gnu::flatten]] void softmax_rows(const BlockArgs& shared_args) {
  const BlockArgs args = shared_args;
  for (int64_t row = 0; row < args.rows; ++row) {
    const float* input = static_cast<const float*>(args.inputs[0].data) + row * args.inputs[0].row_stride;
    float* output = static_cast<float*>(args.output) + row * args.output_stride;
    const float greatest = reduce_row<V, Reduction::max>(input, args.columns);
    for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) {
      V::store(output + column, arithmetic::exp(V::load(input + column, lanes) - greatest), lanes);
    });
    const float inverse_sum = 1 / reduce_row<V, Reduction::sum>(output, args.columns);
    for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) {
      V::store(output + column, V::load(output + column, lanes) * inverse_sum, lanes);
    });
  }
}

template <class V>
[[gnu::flatten]] void blend_rows(const float* base, const int64_t* offsets, const float* weights,
                                 int64_t taps, float* output, int64_t columns) {
  using arithmetic::fma;
  using Floats = typename V::Floats;
  for_each_vector<V>(columns, [&](int64_t column, auto lanes) {
    Floats sum = 0.0F;
    for (int64_t tap = 0; tap < taps; ++tap) {
      sum = fma(Floats(weights[tap]), V::load(base + offsets[tap] + column, lanes), sum);
    }
    V::store(output + column, sum, lanes);
  });
}

}  // namespace intaglio::kernels
