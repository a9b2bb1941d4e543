// Pointwise kernels, as templates over an instruction set V (see scalar/vector.h).
#pragma once

#include <limits>
#include <type_traits>

#include "base/arithmetic.h"
#include "kernels/kernels.h"

namespace intaglio::kernels {

/// Calls `visit(column, lanes)` for each vector of a row; the last may be partial.
template <class V, class Visit>
[[gnu::always_inline]] inline void for_each_vector(int64_t columns, Visit visit) {
  for (int64_t column = 0; column < columns; column += V::kLanes) {
    visit(column, V::first_lanes(columns - column < V::kLanes ? columns - column : V::kLanes));
  }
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

// The kernels copy their arguments: a store of bytes could alias them, and force a reload for every row.

template <class V, Function kFunction>
void apply(const BlockArgs& shared_args) {
  constexpr int kArity = traits_of(kFunction).arity;
  const BlockArgs args = shared_args;
  for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) {
    ColumnReader<V, float> first(args.inputs[0], column, lanes);
    ColumnReader<V, float> second(args.inputs[kArity > 1 ? 1 : 0], column, lanes);
    ColumnReader<V, float> third(args.inputs[kArity - 1], column, lanes);
    float* output = static_cast<float*>(args.output) + column;
    for (int64_t row = 0; row < args.rows; ++row, output += args.output_stride) {
      const auto a = first.read();
      const auto b = kArity > 1 ? second.read() : a;
      const auto c = kArity > 2 ? third.read() : a;
      V::store(output, arithmetic::evaluate<kFunction>(a, b, c, args.parameters), lanes);
    }
  });
}

template <class V, class Code, Function kFunction>
void quantize(const BlockArgs& shared_args) {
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
    ColumnReader<V, float> input(args.inputs[0], column, lanes);
    Code* output = static_cast<Code*>(args.output) + column;
    for (int64_t row = 0; row < args.rows; ++row, output += args.output_stride) {
      const Floats x = input.read();
      const Floats y = arithmetic::evaluate<kFunction>(x, x, x, args.parameters);
      const Floats steps = arithmetic::steps_in_range(y, inverse_scale, lowest, highest);
      V::store(output, V::add(V::round_to_ints(steps), offset), lanes);
    }
  });
}

template <class V, class Code>
void dequantize(const BlockArgs& shared_args) {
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
void canonicalize_nans(float* values, int64_t count) {
  using arithmetic::select;
  constexpr float kCanonical = std::numeric_limits<float>::quiet_NaN();
  for_each_vector<V>(count, [&](int64_t column, auto lanes) {
    const auto x = V::load(values + column, lanes);
    V::store(values + column, select(x == x, x, kCanonical), lanes);  // NOLINT(misc-redundant-expression)
  });
}

}  // namespace intaglio::kernels
