// Pointwise kernels, as templates over an instruction set V (see scalar/vector.h).
#pragma once

#include <limits>
#include <type_traits>

#include "base/arithmetic.h"
#include "kernels/generic/pair.h"
#include "kernels/kernels.h"

namespace intaglio::kernels {

/// Calls `visit(column, lanes)` for each vector of a row; the last may be partial.
/// Its callers are flattened, so that the whole vectors get a copy of `visit` with no masks in it.
template <class V, class Visit>
[[gnu::always_inline]] inline void for_each_vector(int64_t columns, Visit visit) {
  int64_t column = 0;
  for (; column + V::kLanes <= columns; column += V::kLanes) visit(column, V::first_lanes(V::kLanes));
  if (V::kLanes > 1 && column < columns) visit(column, V::first_lanes(columns - column));
}

/// Reads down one column of vectors, as floats.
template <class V, class T>
class ColumnReader {
 public:
  using Floats = typename V::Floats;

  ColumnReader(const Source& source, int64_t column, typename V::Lanes lanes)
      : next_(static_cast<const T*>(source.data) + (source.repeats ? 0 : column)),
        stride_(source.row_stride),
        repeats_(source.repeats),
        lanes_(lanes) {}

  [[gnu::always_inline]] Floats read() {
    const T* row = next_;
    next_ += stride_;
    if (repeats_) [[unlikely]] {
      return Floats(static_cast<float>(*row));
    }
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

/// Gives `store` the function of each of `rows` vectors, in order.
template <class V, Function kFunction, class Store>
[[gnu::always_inline]] inline void map_column(ColumnReader<V, float> input, int64_t rows,
                                              FunctionParameters parameters, Store store) {
  if constexpr (V::kLanes > 1 && is_long_chain(kFunction)) {
    for (; rows >= 4; rows -= 4) {
      const Pair<Pair<typename V::Floats>> x{{input.read(), input.read()}, {input.read(), input.read()}};
      const auto y = arithmetic::evaluate<kFunction>(x, x, x, parameters);
      store(y.a.a);
      store(y.a.b);
      store(y.b.a);
      store(y.b.b);
    }
  }
#pragma GCC unroll 2
  for (; rows > 0; --rows) {
    const auto x = input.read();
    store(arithmetic::evaluate<kFunction>(x, x, x, parameters));
  }
}

// The kernels copy their arguments: a store of bytes could alias them, and force a reload for every row.

template <class V, Function kFunction>
[[gnu::flatten]] void apply(const BlockArgs& shared_args) {
  constexpr int kArity = traits_of(kFunction).arity;
  const BlockArgs args = shared_args;
  for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) {
    ColumnReader<V, float> first(args.inputs[0], column, lanes);
    auto store = [&, output = static_cast<float*>(args.output) + column](auto y) mutable {
      V::store(output, y, lanes);
      output += args.output_stride;
    };
    if constexpr (kArity == 1) {
      map_column<V, kFunction>(first, args.rows, args.parameters, store);
    } else {
      ColumnReader<V, float> second(args.inputs[1], column, lanes);
      ColumnReader<V, float> third(args.inputs[kArity - 1], column, lanes);
      for (int64_t row = 0; row < args.rows; ++row) {
        const auto a = first.read();
        store(arithmetic::evaluate<kFunction>(a, second.read(), kArity > 2 ? third.read() : a,
                                              args.parameters));
      }
    }
  });
}

template <class V, class Code, Function kFunction>
[[gnu::flatten]] void quantize(const BlockArgs& shared_args) {
  using Floats = typename V::Floats;
  constexpr float kLowest = std::numeric_limits<Code>::min();
  constexpr float kHighest = std::numeric_limits<Code>::max();
  const BlockArgs args = shared_args;
  for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) {
    const Floats inverse_scale = ColumnReader<V, float>(args.inputs[1], column, lanes).read();
    const Floats zero_point = ColumnReader<V, Code>(args.inputs[2], column, lanes).read();
    const Floats lowest = Floats(kLowest) - zero_point;
    const Floats highest = Floats(kHighest) - zero_point;
    const auto offset = V::round_to_ints(zero_point);
    Code* output = static_cast<Code*>(args.output) + column;
    map_column<V, kFunction>({args.inputs[0], column, lanes}, args.rows, args.parameters, [&](Floats y) {
      const Floats steps = arithmetic::steps_in_range(y, inverse_scale, lowest, highest);
      V::store(output, V::add(V::round_to_ints(steps), offset), lanes);
      output += args.output_stride;
    });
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
    for (int64_t row = 0; row < args.rows; ++row, output += args.output_stride) {
      V::store(output, arithmetic::dequantize(input.read(), scale, zero_point), lanes);
    }
  });
}

template <class V>
[[gnu::flatten]] void canonicalize_nans(float* values, int64_t count) {
  using arithmetic::choose;
  constexpr float kCanonical = std::numeric_limits<float>::quiet_NaN();
  for_each_vector<V>(count, [&](int64_t column, auto lanes) {
    const auto x = V::load(values + column, lanes);
    V::store(values + column, choose(x == x, x, kCanonical), lanes);  // NOLINT(misc-redundant-expression)
  });
}

}  // namespace intaglio::kernels
