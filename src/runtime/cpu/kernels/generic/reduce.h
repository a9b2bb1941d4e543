// Reductions, softmax and interpolation, as templates over an instruction set V.
#pragma once

#include "runtime/cpu/kernels/generic/pointwise.h"
#include "runtime/cpu/kernels/generic/turned_rows.h"

namespace intaglio::kernels {

/// Element i joins partial result i % 16. Then the upper half of the partial results joins the lower, four
/// times. Each vector of elements first goes through `map`.
template <class V, Reduction kReduction, class Map>
[[gnu::always_inline]] inline float reduce_row(const float* row, int64_t count, Map map) {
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
      partials[v] = combine<kReduction>(partials[v], map(V::load(row + v * V::kLanes)));
  }
  for_each_vector<V>(count, [&](int64_t column, auto lanes) {
    Floats& partial = partials[column / V::kLanes];
    partial = V::blend(lanes, combine<kReduction>(partial, map(V::load(row + column, lanes))), partial);
  });

  for (int half = kVectors / 2; half > 0; half /= 2) {
    for (int v = 0; v < half; ++v) partials[v] = combine<kReduction>(partials[v], partials[v + half]);
  }
  return V::fold_halves(partials[0], [](Floats low, Floats high) { return combine<kReduction>(low, high); });
}

template <class V, Reduction kReduction>
[[gnu::always_inline]] inline float reduce_row(const float* row, int64_t count) {
  return reduce_row<V, kReduction>(row, count, [](typename V::Floats values) { return values; });
}

/// Takes rows of up to `kTurnedColumns` elements, and combines them in the order of `reduce_row`.
template <class V, Reduction kReduction, int kColumns>
[[gnu::always_inline]] inline void reduce_short_rows(const BlockArgs& args) {
  using arithmetic::combine;
  using Floats = typename V::Floats;
  if constexpr (kColumns > 2) {
    if (args.columns <= kColumns / 2) return reduce_short_rows<V, kReduction, kColumns / 2>(args);
  }
  const Floats start = arithmetic::start_of(kReduction);
  TurnedRows<V> turned;
  for (int64_t first = 0; first < args.rows; first += kTurnedRows) {
    const int64_t rows = turned.take(args.inputs[0], first, args.rows, 0, args.columns);
    for (int64_t row = 0; row < rows; row += V::kLanes) {
      // Folding with the further partial results, which are still the start, would change none of these.
      Floats partials[kColumns];
      unrolled<kColumns>([&](int i) {
        partials[i] = i < args.columns ? combine<kReduction>(start, V::load(turned.columns[i] + row)) : start;
      });
      for (int half = kColumns / 2; half > 0; half /= 2) {
        for (int i = 0; i < half; ++i) partials[i] = combine<kReduction>(partials[i], partials[i + half]);
      }
      V::store(turned.columns[0] + row, partials[0]);
    }
    turned.give_back(static_cast<float*>(args.output) + first * args.output_stride, args.output_stride, rows,
                     1);
  }
}

template <class V, Reduction kReduction>
[[gnu::flatten]] void reduce_rows(const BlockArgs& shared_args) {
  const BlockArgs args = shared_args;
  if constexpr (V::kLanes > 1) {
    if (args.columns <= kTurnedColumns && args.rows >= V::kLanes)
      return reduce_short_rows<V, kReduction, kTurnedColumns>(args);
  }
  for (int64_t row = 0; row < args.rows; ++row) {
    const float* input = static_cast<const float*>(args.inputs[0].data) + row * args.inputs[0].row_stride;
    static_cast<float*>(args.output)[row * args.output_stride] =
        reduce_row<V, kReduction>(input, args.columns);
  }
}

/// Wide rows go a few at a time, so that memory is read in order and the columns' chains overlap.
template <class V, Reduction kReduction>
[[gnu::flatten]] void reduce_columns(const BlockArgs& shared_args) {
  constexpr float kStart = arithmetic::start_of(kReduction);
  const BlockArgs args = shared_args;
  constexpr int64_t kTogether = 8;
  auto* output = static_cast<float*>(args.output);
  Source rows = args.inputs[0];
  int64_t left = args.rows;
  const auto take = [&](int64_t count) {
    for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) {
      ColumnReader<V, float> input(rows, column, lanes);
      typename V::Floats result = left == args.rows ? kStart : V::load(output + column, lanes);
#pragma GCC unroll 8
      for (int64_t row = 0; row < count; ++row)
        result = arithmetic::combine<kReduction>(result, input.read());
      V::store(output + column, result, lanes);
    });
    rows.data = static_cast<const float*>(rows.data) + count * rows.row_stride;
    left -= count;
  };
  while (args.columns >= 4 * V::kLanes && left > kTogether) take(kTogether);
  take(left);
}

template <class V>
[[gnu::always_inline]] inline Pair<Pair<typename V::Floats>> load_four(const float* from) {
  return {{V::load(from), V::load(from + V::kLanes)},
          {V::load(from + 2 * V::kLanes), V::load(from + 3 * V::kLanes)}};
}

/// The result may be a zero of either sign, and anything for a row with a NaN. Neither changes a softmax.
template <class V>
[[gnu::always_inline]] inline float greatest_of(const float* row, int64_t count) {
  using arithmetic::larger;
  using Floats = typename V::Floats;
  Floats greatest = -INFINITY;
  for (; count >= 4 * V::kLanes; count -= 4 * V::kLanes, row += 4 * V::kLanes) {
    const auto x = load_four<V>(row);
    greatest = larger(larger(larger(x.a.a, x.a.b), larger(x.b.a, x.b.b)), greatest);
  }
  for_each_vector<V>(count, [&](int64_t column, auto lanes) {
    greatest = V::blend(lanes, larger(V::load(row + column, lanes), greatest), greatest);
  });
  return V::fold_halves(greatest, [](Floats low, Floats high) { return larger(low, high); });
}

/// output = decay(exponent(input)), in place or not. `exponent` takes one vector, or four in pairs.
template <class V, class Exponent>
[[gnu::always_inline]] inline void decay_row(const float* input, float* output, int64_t count,
                                             Exponent exponent) {
  if constexpr (V::kLanes > 1) {
    for (; count >= 4 * V::kLanes; count -= 4 * V::kLanes, input += 4 * V::kLanes) {
      const auto y = arithmetic::decay(exponent(load_four<V>(input)));
      V::store(output, y.a.a);
      V::store(output + V::kLanes, y.a.b);
      V::store(output + 2 * V::kLanes, y.b.a);
      V::store(output + 3 * V::kLanes, y.b.b);
      output += 4 * V::kLanes;
    }
  }
  for_each_vector<V>(count, [&](int64_t column, auto lanes) {
    V::store(output + column, arithmetic::decay(exponent(V::load(input + column, lanes))), lanes);
  });
}

/// Takes rows of up to `kTurnedColumns` elements.
template <class V>
[[gnu::always_inline]] inline void softmax_short_rows(const BlockArgs& args) {
  using arithmetic::larger;
  using Floats = typename V::Floats;
  TurnedRows<V> turned;
  for (int64_t first = 0; first < args.rows; first += kTurnedRows) {
    const int64_t rows = turned.take(args.inputs[0], first, args.rows, 0, args.columns);
    for (int64_t row = 0; row < rows; row += V::kLanes) {
      Floats greatest = -INFINITY;
      for (int64_t column = 0; column < args.columns; ++column)
        greatest = larger(V::load(turned.columns[column] + row), greatest);
      Floats e[kTurnedColumns]{};
      for (int64_t column = 0; column < args.columns; ++column)
        e[column] = arithmetic::decay(V::load(turned.columns[column] + row) - greatest);
      const Floats share = Floats(1.0F) / (((e[0] + e[4]) + (e[2] + e[6])) + ((e[1] + e[5]) + (e[3] + e[7])));
      for (int64_t column = 0; column < args.columns; ++column)
        V::store(turned.columns[column] + row, e[column] * share);
    }
    turned.give_back(static_cast<float*>(args.output) + first * args.output_stride, args.output_stride, rows,
                     args.columns);
  }
}

/// Each pass takes a few rows, so that the CPU can overlap their chains of dependent operations.
template <class V>
[[gnu::flatten]] void softmax_rows(const BlockArgs& shared_args) {
  constexpr int64_t kMostRows = 8;
  const BlockArgs args = shared_args;
  if constexpr (V::kLanes > 1) {
    if (args.columns <= kTurnedColumns) return softmax_short_rows<V>(args);
  }
  const int64_t step = args.columns > 512 ? 1 : kMostRows;
  for (int64_t first = 0; first < args.rows; first += step) {
    float totals[kMostRows];
    const auto for_each_row = [&](auto visit) {
      for (int64_t row = first; row < first + step && row < args.rows; ++row) {
        visit(static_cast<const float*>(args.inputs[0].data) + row * args.inputs[0].row_stride,
              static_cast<float*>(args.output) + row * args.output_stride, totals[row - first]);
      }
    };
    for_each_row(
        [&](const float* input, float*, float& greatest) { greatest = greatest_of<V>(input, args.columns); });
    for_each_row([&](const float* input, float* output, float greatest) {
      decay_row<V>(input, output, args.columns, [&](auto x) { return x - greatest; });
    });
    for_each_row([&](const float*, float* output, float& share) {
      share = 1 / reduce_row<V, Reduction::sum>(output, args.columns);
    });
    for_each_row([&](const float*, float* output, float share) {
      for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) {
        V::store(output + column, V::load(output + column, lanes) * share, lanes);
      });
    });
  }
}

/// As in the softmax, each pass takes a few rows.
template <class V>
[[gnu::flatten]] void standardize_rows(const BlockArgs& shared_args) {
  using arithmetic::square_root;
  using Floats = typename V::Floats;
  constexpr int64_t kMostRows = 4;
  const BlockArgs args = shared_args;
  const auto count = static_cast<float>(args.columns);
  for (int64_t first = 0; first < args.rows; first += kMostRows) {
    const int64_t rows = args.rows - first < kMostRows ? args.rows - first : kMostRows;
    const auto input = [&](int64_t row) {
      return static_cast<const float*>(args.inputs[0].data) + (first + row) * args.inputs[0].row_stride;
    };
    Floats means[kMostRows];
    Floats factors[kMostRows];
    for (int64_t row = 0; row < rows; ++row)
      means[row] = reduce_row<V, Reduction::sum>(input(row), args.columns) / count;
    for (int64_t row = 0; row < rows; ++row) {
      const float squares = reduce_row<V, Reduction::sum>(
          input(row), args.columns, [mean = means[row]](Floats x) { return (x - mean) * (x - mean); });
      factors[row] = Floats(1.0F) / square_root(Floats(squares / count + args.parameters.first));
    }
    for (int64_t row = 0; row < rows; ++row) {
      float* const output = static_cast<float*>(args.output) + (first + row) * args.output_stride;
      for_each_vector<V>(args.columns, [&, x = input(row), mean = means[row], factor = factors[row]](
                                           int64_t column, auto lanes) {
        V::store(output + column, (V::load(x + column, lanes) - mean) * factor, lanes);
      });
    }
  }
}

template <class V>
[[gnu::flatten]] void blend_rows(const float* base, const int64_t* offsets, const float* weights,
                                 int64_t taps, float* output, int64_t columns) {
  using arithmetic::fma;
  using Floats = typename V::Floats;
  for (; columns >= 4 * V::kLanes; columns -= 4 * V::kLanes, base += 4 * V::kLanes, output += 4 * V::kLanes) {
    Floats sums[4]{};
    for (int64_t tap = 0; tap < taps; ++tap) {
#pragma GCC unroll 4
      for (int v = 0; v < 4; ++v)
        sums[v] = fma(Floats(weights[tap]), V::load(base + offsets[tap] + v * V::kLanes), sums[v]);
    }
#pragma GCC unroll 4
    for (int v = 0; v < 4; ++v) V::store(output + v * V::kLanes, sums[v]);
  }
  for_each_vector<V>(columns, [&](int64_t column, auto lanes) {
    Floats sum = 0.0F;
    for (int64_t tap = 0; tap < taps; ++tap) {
      sum = fma(Floats(weights[tap]), V::load(base + offsets[tap] + column, lanes), sum);
    }
    V::store(output + column, sum, lanes);
  });
}

}  // namespace intaglio::kernels
