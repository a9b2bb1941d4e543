// Depthwise convolution and pooling, as templates over an instruction set V.
#pragma once

#include <type_traits>

#include "runtime/cpu/kernels/generic/gemm.h"
#include "runtime/cpu/kernels/generic/interleave.h"
#include "runtime/cpu/kernels/generic/register_epilogue.h"

namespace intaglio::kernels {

/// Takes the place of a product, to make the window kernel a pool.
template <class V, Reduction kReduction>
struct Pooling {
  using Vector = typename V::Floats;
  using Word = float;
  static constexpr int64_t kElementsPerWord = 1;
  static constexpr float kStart = arithmetic::start_of(kReduction);
  static Vector add(Vector so_far, Vector next) { return arithmetic::combine<kReduction>(so_far, next); }
};

template <class Fold>
concept Pools = requires { Fold::kStart; };

/// Adds `kRun` taps to each row. The taps are as far apart as the rows, so most loads serve several rows.
template <class V, class Fold, int kRun, int kRows, int kVectors>
[[gnu::always_inline]] inline void add_run(typename Fold::Vector (&sums)[kRows][kVectors], const char* staged,
                                           int64_t stride, const typename Fold::Word* weights) {
  const typename Fold::Word* pixels[kRows + kRun - 1];
  unrolled<kRows + kRun - 1>([&](int pixel) __attribute__((always_inline)) {
    pixels[pixel] = reinterpret_cast<const typename Fold::Word*>(staged);
    staged = opaque<V>(staged + stride);
  });
  unrolled<kVectors>([&](int v) __attribute__((always_inline)) {
    typename Fold::Vector factors[kRun];
    unrolled<kRun>([&](int x) __attribute__((always_inline)) {
      factors[x] = V::load(weights + x * kWindowColumns + v * V::kLanes);
    });
    unrolled<kRows + kRun - 1>([&](int pixel) __attribute__((always_inline)) {
      const typename Fold::Vector word = V::load(pixels[pixel] + v * V::kLanes);
      unrolled<kRun>([&](int x) __attribute__((always_inline)) {
        if (pixel >= x && pixel - x < kRows)
          sums[pixel - x][v] = Fold::add(sums[pixel - x][v], word, factors[x]);
      });
    });
  });
}

template <class V, class Fold, int kRows, int kVectors>
[[gnu::always_inline]] inline void add_tap(typename Fold::Vector (&sums)[kRows][kVectors],
                                           const char* const (&origins)[kRows], int64_t tap,
                                           const typename Fold::Word* weights) {
  const typename Fold::Word* pixels[kRows];
  unrolled<kRows>([&](int row) __attribute__((always_inline)) {
    pixels[row] = opaque<V>(reinterpret_cast<const typename Fold::Word*>(origins[row] + tap));
  });
  unrolled<kVectors>([&](int v) __attribute__((always_inline)) {
    unrolled<kRows>([&](int row) __attribute__((always_inline)) {
      const auto word = V::load(pixels[row] + v * V::kLanes);
      if constexpr (Pools<Fold>) {
        sums[row][v] = Fold::add(sums[row][v], word);
      } else {
        sums[row][v] = Fold::add(sums[row][v], word, V::load(weights + v * V::kLanes));
      }
    });
  });
}

template <class V, class Fold, int kRows, int kVectors>
[[gnu::always_inline]] inline void fold_block(typename Fold::Vector (&sums)[kRows][kVectors],
                                              const WindowArgs& args, int64_t first, int64_t column) {
  const char* const staged = static_cast<const char*>(args.staged) + column * 4;
  const auto* weights = static_cast<const typename Fold::Word*>(args.weights);
  const int32_t* tap = args.taps;
  const int32_t* const end = tap + args.tap_count;
  if constexpr (!Pools<Fold>) {
    weights += column;
    const auto in_runs = [&]<int kRun>(std::integral_constant<int, kRun>) __attribute__((always_inline)) {
      if (args.tap_run != kRun) return false;
      const int64_t stride = tap[1] - tap[0];
      // Three origins prove even spacing, since the jump to another line is longer than any between taps.
      if (args.origins[first + 1] - args.origins[first] != stride ||
          args.origins[first + kRows - 1] - args.origins[first] != (kRows - 1) * stride)
        return false;
      do {
        add_run<V, Fold, kRun>(sums, staged + args.origins[first] + *tap, stride, weights);
        weights += kRun * kWindowColumns;
      } while ((tap += kRun) != end);
      return true;
    };
    if (in_runs(std::integral_constant<int, 3>()) || in_runs(std::integral_constant<int, 5>())) return;
  }
  const char* origins[kRows];
  unrolled<kRows>([&](int row) { origins[row] = opaque<V>(staged + args.origins[first + row]); });
  do {
    add_tap<V, Fold>(sums, origins, *tap, weights);
    if constexpr (!Pools<Fold>) weights += kWindowColumns;
  } while (++tap != end);
}

template <class V, class Fold, int kVectors>
[[gnu::noinline]] void slide_panel(const WindowArgs& shared_args, const RegisterEpilogue& epilogue,
                                   int64_t column) {
  constexpr int kRows = kEpilogueRowsFor<V, kVectors>;
  const WindowArgs args = shared_args;
  EpilogueRunner<V, kVectors> runner(epilogue, column);
  for (int64_t first = 0; first < args.rows; first += kRows) {
    typename Fold::Vector sums[kRows][kVectors];
    unrolled<kRows * kVectors>([&](int i) __attribute__((always_inline)) {
      sums[i / kVectors][i % kVectors] = typename Fold::Vector{};
      if constexpr (Pools<Fold>) sums[i / kVectors][i % kVectors] = Fold::kStart;
    });
    fold_block<V, Fold>(sums, args, first, column);
    runner.set_rows(args.rows - first);
    if constexpr (Pools<Fold>) {
      runner.store_floats(sums, args.first_row + first);
    } else {
      runner.scale_and_run(sums, args.multipliers + column, args.biases + column, args.first_row + first);
    }
  }
}

template <class V, class Fold, int kVectors = V::kPanelVectors>
void slide_from(int64_t column, const WindowArgs& args, const RegisterEpilogue& epilogue) {
  for (; epilogue.columns - column > (kVectors - 1) * V::kLanes; column += kVectors * V::kLanes)
    slide_panel<V, Fold, kVectors>(args, epilogue, column);
  if constexpr (kVectors > 1) slide_from<V, Fold, kVectors - 1>(column, args, epilogue);
}

/// A pool's register epilogue must only store floats.
template <class V, class Fold>
void slide(const WindowArgs& args, const RegisterEpilogue& epilogue) {
  slide_from<V, Fold>(0, args, epilogue);
}

template <class V, class T, class Fold>
constexpr Window make_window() {
  return {interleave<V, T, Fold::kElementsPerWord>, slide<V, Fold>, Fold::kElementsPerWord};
}

}  // namespace intaglio::kernels
