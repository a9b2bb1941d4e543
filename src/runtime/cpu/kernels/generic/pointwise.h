// Pointwise kernels, as templates over an instruction set V (see scalar/vector.h).
#pragma once

#include <limits>

#include "numerics/arithmetic.h"
#include "runtime/cpu/kernels/generic/pair.h"
#include "runtime/cpu/kernels/generic/store_block.h"

namespace intaglio::kernels {

/// Calls `visit(column, lanes)` for each vector of a row; the last may be partial.
/// Its callers are flattened, so that the whole vectors get a copy of `visit` with no masks in it.
template <class V, class Visit>
[[gnu::always_inline]] inline void for_each_vector(int64_t columns, Visit visit) {
  int64_t column = 0;
  for (; column + V::kLanes <= columns; column += V::kLanes) visit(column, V::first_lanes(V::kLanes));
  if (V::kLanes > 1 && column < columns) visit(column, V::first_lanes(columns - column));
}

/// Reads down one column of vectors, as floats. Fast loops test `repeats` once, and then use `read_vector`.
template <class V, class T>
class ColumnReader {
 public:
  using Floats = typename V::Floats;

  ColumnReader(const Source& source, int64_t column, typename V::Lanes lanes)
      : next_(static_cast<const T*>(source.data) + (source.repeats ? 0 : column)),
        stride_(source.row_stride),
        repeats_(source.repeats),
        lanes_(lanes) {}

  [[nodiscard]] bool repeats() const { return repeats_; }

  [[gnu::always_inline]] Floats read() {
    if (!repeats_) return read_vector();
    const T value = *next_;
    next_ += stride_;
    return Floats(static_cast<float>(value));
  }
  [[gnu::always_inline]] Floats read_vector() {
    const T* row = next_;
    next_ += stride_;
    return V::to_floats(V::load(row, lanes_));
  }

 private:
  const T* next_;
  int64_t stride_;
  bool repeats_;
  typename V::Lanes lanes_;
};

consteval bool is_long_chain(Function function) {
  using enum Function;
  return function == exp || function == tanh || function == erf || function == sigmoid || function == silu ||
         function == gelu;
}

/// Only these functions get the unrolled loops, which take time to compile.
consteval bool is_common(Function function) {
  using enum Function;
  return is_long_chain(function) || function == identity || function == clamp || function == leaky_relu ||
         function == hard_swish || function == add || function == sub || function == mul || function == prelu;
}

/// Gives the function of each of `rows` vectors, in order: to `store_four` while it can, and then to `store`.
template <class V, Function kFunction, class StoreFour, class Store>
[[gnu::always_inline]] inline void map_column(ColumnReader<V, float> input, int64_t rows,
                                              FunctionParameters parameters, StoreFour store_four,
                                              Store store) {
  const auto function = [&](auto x) __attribute__((always_inline)) {
    return arithmetic::evaluate<kFunction>(x, x, x, parameters);
  };
  if constexpr (V::kLanes > 1 && is_common(kFunction)) {
    for (; rows >= 4 && !input.repeats(); rows -= 4) {
      const Pair<Pair<typename V::Floats>> x{{input.read_vector(), input.read_vector()},
                                             {input.read_vector(), input.read_vector()}};
      if constexpr (is_long_chain(kFunction)) {
        const auto y = function(x);
        store_four(y.a.a, y.a.b, y.b.a, y.b.b);
      } else {
        store_four(function(x.a.a), function(x.a.b), function(x.b.a), function(x.b.b));
      }
    }
  }
  for (; rows > 0; --rows) store(function(input.read()));
}

// The kernels copy their arguments: a store of bytes could alias them, and force a reload for every row.

template <class V, Function kFunction>
[[gnu::flatten]] void apply(const BlockArgs& shared_args) {
  constexpr int kArity = traits_of(kFunction).arity;
  const BlockArgs args = shared_args;
  for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) __attribute__((always_inline)) {
    ColumnReader<V, float> first(args.inputs[0], column, lanes);
    float* output = static_cast<float*>(args.output) + column;
    const auto store = [&](auto... y) __attribute__((always_inline)) {
      ((V::store(output, y, lanes), output += args.output_stride), ...);
    };
    if constexpr (kArity == 1) {
      map_column<V, kFunction>(first, args.rows, args.parameters, store, store);
    } else {
      ColumnReader<V, float> second(args.inputs[1], column, lanes);
      ColumnReader<V, float> third(args.inputs[kArity - 1], column, lanes);
      const auto function = [&](auto a, auto b, auto c) __attribute__((always_inline)) {
        return arithmetic::evaluate<kFunction>(a, b, c, args.parameters);
      };
      int64_t rows = args.rows;
      if (V::kLanes > 1 && is_common(kFunction) && rows >= 4 && !first.repeats()) {
        if (args.inputs[1].row_stride == 0) {
          const auto b = ColumnReader(second).read();
#pragma GCC unroll 2
          for (; rows > 0; --rows) store(function(first.read_vector(), b, b));
        } else if (!second.repeats()) {
          for (; rows > 0; --rows) {
            const auto a = first.read_vector();
            store(function(a, second.read_vector(), a));
          }
        }
      }
      for (; rows > 0; --rows) {
        const auto a = first.read();
        store(function(a, second.read(), kArity > 2 ? third.read() : a));
      }
    }
  });
}

/// Quantizes dense rows that all have one scale, four vectors to a store. Gives the number of rows done.
template <class V, class Code>
[[gnu::always_inline]] inline int64_t quantize_flat(const BlockArgs& args) {
  using Floats = typename V::Floats;
  const auto& [input, inverse_scales, zero_points] = args.inputs;
  if (input.repeats || !inverse_scales.repeats || !zero_points.repeats || input.row_stride != args.columns ||
      args.output_stride != args.columns || args.columns % V::kLanes != 0)
    return 0;
  const Floats inverse_scale = *static_cast<const float*>(inverse_scales.data);
  const auto zero = V::broadcast(*static_cast<const Code*>(zero_points.data));
  const int64_t rows = args.rows / 4 * 4;
  for (int64_t first = 0; first < rows * args.columns; first += 4 * V::kLanes) {
    Floats scaled[1][4];
    unrolled<4>([&](int v) __attribute__((always_inline)) {
      const Floats x = V::load(static_cast<const float*>(input.data) + first + v * V::kLanes);
      scaled[0][v] = bounded<Code, Floats>(x * inverse_scale, kCeiling);
    });
    store_codes<V>(static_cast<Code*>(args.output) + first, 0, 1, 4 * V::kLanes, scaled,
                   {zero, zero, zero, zero});
  }
  return rows;
}

template <class V, class Code, Function kFunction>
[[gnu::flatten]] void quantize(const BlockArgs& shared_args) {
  using Floats = typename V::Floats;
  constexpr float kLowest = std::numeric_limits<Code>::min();
  constexpr float kHighest = std::numeric_limits<Code>::max();
  BlockArgs args = shared_args;
  if constexpr (V::kLanes > 1 && kFunction == Function::identity) {
    const int64_t done = quantize_flat<V, Code>(args);
    if (done == args.rows) return;
    args.rows -= done;
    args.inputs[0].data = static_cast<const float*>(args.inputs[0].data) + done * args.columns;
    args.output = static_cast<Code*>(args.output) + done * args.columns;
  }
  for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) __attribute__((always_inline)) {
    const Floats inverse_scale = ColumnReader<V, float>(args.inputs[1], column, lanes).read();
    const Floats zero_point = ColumnReader<V, Code>(args.inputs[2], column, lanes).read();
    const Floats lowest = Floats(kLowest) - zero_point;
    const Floats highest = Floats(kHighest) - zero_point;
    const auto offset = V::round_to_ints(zero_point);
    const auto code = [&](Floats y) __attribute__((always_inline)) {
      return V::add(V::round_to_ints(arithmetic::scale_and_clamp(y, inverse_scale, lowest, highest)), offset);
    };
    Code* output = static_cast<Code*>(args.output) + column;
    const auto store = [&](auto... y) __attribute__((always_inline)) {
      ((V::store(output, code(y), lanes), output += args.output_stride), ...);
    };
    const auto store_four = [&](auto... y) __attribute__((always_inline)) {
      const Floats scaled[4][1] = {{bounded<Code, Floats>(y * inverse_scale, kCeiling)}...};
      const typename V::Ints offsets[] = {offset};
      store_codes<V>(output, args.output_stride, 4,
                     args.columns - column < V::kLanes ? args.columns - column : V::kLanes, scaled, offsets);
      output += 4 * args.output_stride;
    };
    map_column<V, kFunction>({args.inputs[0], column, lanes}, args.rows, args.parameters, store_four, store);
  });
}

template <class V, class Code>
[[gnu::flatten]] void dequantize(const BlockArgs& shared_args) {
  const BlockArgs args = shared_args;
  for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) {
    const auto scale = ColumnReader<V, float>(args.inputs[1], column, lanes).read();
    const auto zero_point = ColumnReader<V, Code>(args.inputs[2], column, lanes).read();
    ColumnReader<V, Code> input(args.inputs[0], column, lanes);
    float* output = static_cast<float*>(args.output) + column;
#pragma GCC unroll 2
    for (int64_t row = 0; row < args.rows; ++row, output += args.output_stride) {
      V::store(output, arithmetic::dequantize(input.read(), scale, zero_point), lanes);
    }
  });
}

/// Tests the sum of the values, so it may also be true where partial sums reach both infinities.
template <class V>
[[gnu::always_inline]] inline bool may_hold_nan(const float* values, int64_t count) {
  using Floats = typename V::Floats;
  Floats sums[4]{};
  for (; count >= 4 * V::kLanes; count -= 4 * V::kLanes, values += 4 * V::kLanes)
    unrolled<4>([&](int v) { sums[v] = sums[v] + V::load(values + v * V::kLanes); });
  for_each_vector<V>(
      count, [&](int64_t column, auto lanes) { sums[0] = sums[0] + V::load(values + column, lanes); });
  return __builtin_isnan(V::fold_halves(sums[0] + sums[1] + sums[2] + sums[3],
                                        [](Floats low, Floats high) { return low + high; }));
}

template <class V>
[[gnu::flatten]] void canonicalize_nans(float* values, int64_t count) {
  using arithmetic::choose;
  constexpr float kCanonical = std::numeric_limits<float>::quiet_NaN();
  // Reading is cheaper than writing, above all where another core holds the lines.
  if (!may_hold_nan<V>(values, count)) return;
  for_each_vector<V>(count, [&](int64_t column, auto lanes) {
    const auto x = V::load(values + column, lanes);
    V::store(values + column, choose(x == x, x, kCanonical), lanes);  // NOLINT(misc-redundant-expression)
  });
}

}  // namespace intaglio::kernels
