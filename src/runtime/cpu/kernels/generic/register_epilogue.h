// Takes a block of results through a `RegisterEpilogue` without leaving the registers, as templates over an
// instruction set V.
//
// The links are interpreted. One branch serves the whole block, and the CPU predicts it.
#pragma once

#include <type_traits>

#include "runtime/cpu/kernels/generic/pair.h"
#include "runtime/cpu/kernels/generic/store_block.h"

namespace intaglio::kernels {

/// The rows in a block, chosen to leave some registers free for the links.
template <class V, int kVectors>
inline constexpr int kEpilogueRowsFor =
    kVectors == 1 || kEpilogueRows * kVectors + 6 <= V::kAccumulators ? kEpilogueRows : kEpilogueRows / 2;

/// Runs the epilogue on blocks of `kRows` by `kVectors` that all start at one column.
template <class V, int kVectors>
class EpilogueRunner {
 public:
  static constexpr int kRows = kEpilogueRowsFor<V, kVectors>;
  using Floats = typename V::Floats;
  using Block = Floats[kRows][kVectors];

  [[gnu::always_inline]] EpilogueRunner(const RegisterEpilogue& epilogue, int64_t column)
      : in_registers_(epilogue),
        column_(column),
        columns_(epilogue.columns - column < kColumns ? epilogue.columns - column : kColumns),
        last_lanes_(V::first_lanes(columns_ - (kColumns - V::kLanes))) {}

  /// Limits the rows that are loaded and stored, for a last block that is partial.
  [[gnu::always_inline]] void set_rows(int64_t rows) { rows_ = rows; }

  template <class Sum>
  [[gnu::always_inline]] void scale_and_run(const Sum (&sums)[kRows][kVectors], const float* multipliers,
                                            const float* biases, int64_t row) const {
    using arithmetic::fma;
    multipliers = opaque<V>(multipliers);
    biases = opaque<V>(biases);
    Block y;
    unrolled<kRows * kVectors>([&](int i) __attribute__((always_inline)) {
      const int v = i / kRows;
      y[i % kRows][v] = fma(V::to_floats(sums[i % kRows][v]), V::load(multipliers + v * V::kLanes),
                            V::load(biases + v * V::kLanes));
    });
    run(y, row);
  }

  [[gnu::always_inline]] void run(Block& y, int64_t row) const {
    for (const Link* link = in_registers_.links; link != in_registers_.links + in_registers_.link_count;
         ++link)
      follow(y, *link, row);
    if (in_registers_.storage == kUint8) return round<uint8_t>(y, row);
    if (in_registers_.storage == kInt16) return round<int16_t>(y, row);
    store_floats(y, row);
  }

  [[gnu::always_inline]] void store_floats(const Block& y, int64_t row) const {
    const int64_t stride = in_registers_.output_stride;
    float* output = opaque<V>(static_cast<float*>(in_registers_.output)) + row * stride + column_;
    unrolled<kRows>([&](int r) __attribute__((always_inline)) {
      if (r > 0 && r >= rows_) return;
      unrolled<kVectors>(
          [&](int v) __attribute__((always_inline)) { V::store(output + v * V::kLanes, y[r][v], lanes(v)); });
      output = opaque<V>(output + stride);
    });
  }

  /// y = function(y, operand), where `identity` gives the operand.
  template <Function kFunction>
  [[gnu::always_inline]] void combine_with_any(Block& y, const Link& link, int64_t row) const {
    if (link.storage == kUint8) return combine<kFunction, uint8_t>(y, link, row);
    if (link.storage == kInt16) return combine<kFunction, int16_t>(y, link, row);
    combine<kFunction, float>(y, link, row);
  }

 private:
  static constexpr int64_t kColumns = kVectors * V::kLanes;

  [[nodiscard, gnu::always_inline]] typename V::Lanes lanes(int vector) const {
    return vector + 1 < kVectors ? V::first_lanes(V::kLanes) : last_lanes_;
  }

  [[gnu::always_inline]] void follow(Block& y, const Link& link, int64_t row) const {
    switch (link.function) {
      case Function::clamp: return activate<Function::clamp>(y, link.parameters);
      case Function::leaky_relu: return activate<Function::leaky_relu>(y, link.parameters);
      case Function::hard_swish: return activate<Function::hard_swish>(y, link.parameters);
      case Function::silu: return activate<Function::silu>(y, link.parameters);
      case Function::mul: return combine<Function::mul, float>(y, link, row);
      case Function::prelu: return combine<Function::prelu, float>(y, link, row);
      default: return combine_with_any<Function::add>(y, link, row);
    }
  }

  template <Function kFunction>
  [[gnu::always_inline]] static void activate(Block& y, FunctionParameters parameters) {
    const auto function = [&](auto x) __attribute__((always_inline)) {
      return arithmetic::evaluate<kFunction>(x, x, x, parameters);
    };
    const auto at = [&](int i)
                        __attribute__((always_inline)) -> Floats& { return y[i / kVectors][i % kVectors]; };
    if constexpr (V::kLanes > 1 && kFunction == Function::silu && V::kAccumulators <= 12) {
      // Four at a time would not fit the registers.
      unrolled<kRows * kVectors / 2>([&](int i) __attribute__((always_inline)) {
        const auto two = function(Pair<Floats>{at(2 * i), at(2 * i + 1)});
        at(2 * i) = two.a, at(2 * i + 1) = two.b;
      });
    } else if constexpr (V::kLanes > 1 && kFunction == Function::silu) {
      unrolled<kRows * kVectors / 4>([&](int i) __attribute__((always_inline)) {
        const auto four =
            function(Pair<Pair<Floats>>{{at(4 * i), at(4 * i + 1)}, {at(4 * i + 2), at(4 * i + 3)}});
        at(4 * i) = four.a.a, at(4 * i + 1) = four.a.b, at(4 * i + 2) = four.b.a, at(4 * i + 3) = four.b.b;
      });
    } else {
      unrolled<kRows * kVectors>([&](int i) __attribute__((always_inline)) { at(i) = function(at(i)); });
    }
  }

  template <Function kFunction, class T>
  [[gnu::always_inline]] void combine(Block& y, const Link& link, int64_t row) const {
    const T* operand = static_cast<const T*>(link.operand) + row * link.row_stride + column_;
    const float* const scales = std::is_same_v<T, float> ? nullptr : opaque<V>(link.scales + column_);
    const float* const zero_points =
        std::is_same_v<T, float> ? nullptr : opaque<V>(link.zero_points + column_);
    unrolled<kRows>([&](int r) __attribute__((always_inline)) {
      if (r > 0 && r < rows_) operand = opaque<V>(operand + link.row_stride);
      unrolled<kVectors>([&](int v) __attribute__((always_inline)) {
        Floats x = V::to_floats(V::load(operand + v * V::kLanes, lanes(v)));
        if constexpr (!std::is_same_v<T, float>) {
          x = arithmetic::dequantize<Floats>(x, V::load(scales + v * V::kLanes),
                                             V::load(zero_points + v * V::kLanes));
        }
        if constexpr (kFunction != Function::identity) x = arithmetic::evaluate<kFunction>(y[r][v], x, x, {});
        y[r][v] = x;
      });
    });
  }

  template <class Bound>
  [[gnu::always_inline]] void scale_rows(Block& y, Bound bound) const {
    const float* const inverse_scales = opaque<V>(in_registers_.inverse_scales + column_);
    unrolled<kRows * kVectors>([&](int i) __attribute__((always_inline)) {
      const int v = i % kVectors;
      y[i / kVectors][v] = bound(y[i / kVectors][v] * V::load(inverse_scales + v * V::kLanes), v);
    });
  }

  template <class Code>
  [[gnu::always_inline]] void round(Block& y, int64_t row) const {
    if (in_registers_.ceilings != nullptr) {
      scale_rows(y, [ceilings = in_registers_.ceilings + column_](Floats scaled, int v)
                        __attribute__((always_inline)) {
                          return bounded<Code, Floats>(scaled, V::load(ceilings + v * V::kLanes));
                        });
    } else if (in_registers_.inverse_scales != nullptr) {
      scale_rows(y, [](Floats scaled, int /*vector*/) __attribute__((always_inline)) { return scaled; });
    }
    const int32_t* const zeros = opaque<V>(in_registers_.zero_points + column_);
    typename V::Ints zero_points[kVectors];
    unrolled<kVectors>(
        [&](int v) __attribute__((always_inline)) { zero_points[v] = V::load(zeros + v * V::kLanes); });
    const int64_t stride = in_registers_.output_stride;
    Code* const output = opaque<V>(static_cast<Code*>(in_registers_.output)) + row * stride + column_;
    // With constant sizes, the stores need no tests.
    if (rows_ >= kRows && columns_ == kColumns) [[likely]]
      return store_codes<V>(output, stride, kRows, kColumns, y, zero_points);
    store_codes<V>(output, stride, rows_, columns_, y, zero_points);
  }

  const RegisterEpilogue& in_registers_;
  int64_t column_;
  int64_t columns_;
  typename V::Lanes last_lanes_;
  int64_t rows_ = kRows;
};

template <class V, int kVectors = V::kPanelVectors>
void run_in_registers_from(int64_t column, const Link& start, const RegisterEpilogue& epilogue,
                           int64_t rows) {
  constexpr int kRows = kEpilogueRowsFor<V, kVectors>;
  for (; epilogue.columns - column > (kVectors - 1) * V::kLanes; column += kVectors * V::kLanes) {
    EpilogueRunner<V, kVectors> runner(epilogue, column);
    for (int64_t row = 0; row < rows; row += kRows) {
      runner.set_rows(rows - row);
      typename V::Floats y[kRows][kVectors];
      runner.template combine_with_any<Function::identity>(y, start, row);
      runner.run(y, row);
    }
  }
  if constexpr (kVectors > 1) run_in_registers_from<V, kVectors - 1>(column, start, epilogue, rows);
}

template <class V>
void run_in_registers(const Link& start, const RegisterEpilogue& epilogue, int64_t rows) {
  run_in_registers_from<V>(0, start, epilogue, rows);
}

}  // namespace intaglio::kernels
