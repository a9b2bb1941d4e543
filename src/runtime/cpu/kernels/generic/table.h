// Instantiates every kernel for one instruction set, so that none can be missing or left untested.
#pragma once

#include "runtime/cpu/kernels/generic/attention.h"
#include "runtime/cpu/kernels/generic/copy.h"
#include "runtime/cpu/kernels/generic/gemm_with_epilogue.h"
#include "runtime/cpu/kernels/generic/max_codes.h"
#include "runtime/cpu/kernels/generic/narrow_gemm.h"
#include "runtime/cpu/kernels/generic/pointwise.h"
#include "runtime/cpu/kernels/generic/reduce.h"
#include "runtime/cpu/kernels/generic/transpose.h"
#include "runtime/cpu/kernels/generic/window.h"
#include "runtime/cpu/kernels/generic/winograd.h"

namespace intaglio::kernels {

template <class V, Function kFunction>
constexpr void add_function(Kernels& table) {
  constexpr auto kIndex = static_cast<size_t>(kFunction);
  table.apply[kIndex] = apply<V, kFunction>;
  if constexpr (traits_of(kFunction).arity == 1) {
    table.quantize[kUint8][kIndex] = quantize<V, uint8_t, kFunction>;
    table.quantize[kInt16][kIndex] = quantize<V, int16_t, kFunction>;
  }
}

template <class V, class Product>
constexpr Gemm make_gemm(int64_t cost) {
  Gemm gemm{multiply<V, Product>, Product::kElementsPerWord, cost, multiply_into<V, Product>};
  if constexpr (V::kLanes >= 8 && Product::kElementsPerWord > 1)
    gemm.multiply_narrow = multiply_narrow<V, Product>;
  return gemm;
}

template <class V, class Floats = FloatProduct<V>, class Pairs = PairProduct<V>>
consteval Kernels make_kernels(const char* name) {
  Kernels table{.name = name, .lanes = V::kLanes, .panel_columns = V::kPanelVectors * V::kLanes};

  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    (add_function<V, static_cast<Function>(kIndex)>(table), ...);
  }(std::make_index_sequence<kFunctionCount>());
  table.dequantize[kUint8] = dequantize<V, uint8_t>;
  table.dequantize[kInt16] = dequantize<V, int16_t>;
  table.run_chain = run_chain<V>;

  table.gemm[kFloat32] = make_gemm<V, Floats>(1);
  table.gemm[kUint8] = table.gemm[kInt16] = make_gemm<V, Pairs>(V::kMultipliesBytes ? 1 : 2);
  if constexpr (V::kMultipliesBytes) table.gemm[kUint8] = make_gemm<V, QuadProduct<V>>(1);
  if constexpr (requires { &V::dot_small_pairs; })
    table.small_pair_gemm = make_gemm<V, SmallPairProduct<V>>(3);
  table.winograd_input = winograd_input<V>;
  table.winograd_output = winograd_output<V>;

  // Floats take one instruction a product, where pairs may take two for two and an odd window leaves one
  // idle.
  using ForBytes = std::conditional_t<V::kMultipliesBytes, QuadProduct<V>, FloatProduct<V>>;
  table.depthwise[kFloat32] = make_window<V, float, FloatProduct<V>>();
  table.depthwise[kUint8] = make_window<V, uint8_t, ForBytes>();
  table.depthwise[kInt16] = make_window<V, int16_t, PairProduct<V>>();
  table.long_depthwise = make_window<V, uint8_t, PairProduct<V>>();
  table.max_pool = make_window<V, float, Pooling<V, Reduction::max>>();
  table.sum_pool = make_window<V, float, Pooling<V, Reduction::sum>>();
  table.max_of_codes[kUint8] = max_of_codes<V, uint8_t>;
  table.max_of_codes[kInt16] = max_of_codes<V, int16_t>;

  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    ((table.reduce_rows[kIndex] = reduce_rows<V, static_cast<Reduction>(kIndex)>), ...);
    ((table.reduce_columns[kIndex] = reduce_columns<V, static_cast<Reduction>(kIndex)>), ...);
  }(std::make_index_sequence<kReductionCount>());
  table.softmax_rows = softmax_rows<V>;
  table.attend = attend<V>;
  table.blend_rows = blend_rows<V>;

  table.copy_bytes = copy_rows<V, V::copy_row>;
  table.widen_bytes = copy_rows<V, V::widen_row>;
  table.transpose_words = transpose_words<V>;
  table.shuffle_bytes = shuffle_bytes<V>;
  table.canonicalize_nans = canonicalize_nans<V>;
  return table;
}

}  // namespace intaglio::kernels
