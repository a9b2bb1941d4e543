// The matrix product whose results go straight to a register epilogue, as a template like those of gemm.h.
//
// With a short sum, storing floats and reading them again takes as long as the products.
#pragma once

#include "runtime/cpu/kernels/generic/gemm.h"
#include "runtime/cpu/kernels/generic/register_epilogue.h"

namespace intaglio::kernels {

/// All blocks have the same number of rows, so the last overlaps the one before.
template <class V, class Dot, int kVectors>
[[gnu::noinline]] void multiply_panel_into(const GemmArgs& args, const RegisterEpilogue& epilogue,
                                           int64_t column) {
  using Vector = typename Dot::Vector;
  constexpr int kRows = kEpilogueRowsFor<V, kVectors>;
  const EpilogueRunner<V, kVectors> runner(epilogue, column);
  const auto* const first_weights =
      static_cast<const typename Dot::Word*>(args.weights) + column * args.depth;
  Vector starts[kVectors]{};
  if constexpr (HasStart<Dot>) start_chunk<V, Dot>(starts, first_weights, args.stretches);

  const float* const multipliers = args.multipliers + column;
  const float* const biases = args.biases + column;
  const int64_t last = args.rows - kRows;
  for (int64_t next = 0; next < last + kRows; next += kRows) {
    const int64_t row = next < last ? next : last;
    const char* patches[kRows];
    find_patches<V>(patches, args, row);
    const Stretch* stretch = args.stretches;
    const auto* weights = first_weights;
    Vector sums[kRows][kVectors];
    sum_chunk<V, Dot>(sums, starts, patches, stretch, weights, [] {});
    runner.scale_and_run(sums, multipliers, biases, row);
  }
}

template <class V, class Dot, int kVectors = V::kPanelVectors>
void multiply_from_column(const GemmArgs& args, const RegisterEpilogue& epilogue, int64_t column) {
  for (; args.columns - column >= kVectors * V::kLanes; column += kVectors * V::kLanes)
    multiply_panel_into<V, Dot, kVectors>(args, epilogue, column);
  if constexpr (kVectors > 1) multiply_from_column<V, Dot, kVectors - 1>(args, epilogue, column);
}

template <class V, class Dot>
void multiply_into(const GemmArgs& args, const RegisterEpilogue& epilogue) {
  multiply_from_column<V, Dot>(args, epilogue, 0);
}

}  // namespace intaglio::kernels
