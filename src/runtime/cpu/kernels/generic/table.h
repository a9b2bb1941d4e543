// Instantiates every kernel for one instruction set, so that none can be missing or left untested.
#pragma once

#include <optional>

#include "runtime/cpu/kernels/generic/arg_max.h"
#include "runtime/cpu/kernels/generic/attention.h"
#include "runtime/cpu/kernels/generic/copy.h"
#include "runtime/cpu/kernels/generic/gemm_with_epilogue.h"
#include "runtime/cpu/kernels/generic/integers.h"
#include "runtime/cpu/kernels/generic/max_codes.h"
#include "runtime/cpu/kernels/generic/narrow_gemm.h"
#include "runtime/cpu/kernels/generic/pointwise.h"
#include "runtime/cpu/kernels/generic/quantize_rows.h"
#include "runtime/cpu/kernels/generic/reduce.h"
#include "runtime/cpu/kernels/generic/transpose.h"
#include "runtime/cpu/kernels/generic/window.h"
#include "runtime/cpu/kernels/generic/winograd.h"
#include "runtime/cpu/kernels/packers.h"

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

/// Adds the product whose words `Dot` multiplies, and then its narrow form if there is one.
template <class V, class Dot>
constexpr void add_product(Kernels& table, int64_t cost, decltype(Product::multiply) plain,
                           decltype(Product::multiply_into) into,
                           std::optional<decltype(Product::multiply)> narrow = {}) {
  using Weight = typename Dot::Weight;
  Product product{.activations = Dot::kActivations,
                  .weights = dtype_of<Weight>(),
                  .tile_depth = Dot::kElementsPerWord,
                  .tile_columns = V::kLanes,
                  .panel_columns = V::kPanelVectors * V::kLanes,
                  .cost = cost,
                  .needs_small_pairs = std::is_same_v<Dot, SmallPairProduct<V>>,
                  .is_narrow = false,
                  .pack = pack_words<Weight, Dot::kElementsPerWord>,
                  .unpack = unpack_words<Weight, Dot::kElementsPerWord>,
                  .multiply = plain,
                  .multiply_into = into};
  table.products[table.product_count++] = product;
  if (!narrow) return;
  product.is_narrow = true;
  product.pack = pack_shares;
  product.unpack = nullptr;
  product.multiply = *narrow;
  product.multiply_into = nullptr;
  table.products[table.product_count++] = product;
}

/// The same, with the generic kernels. A narrow form gains nothing on short vectors.
template <class V, class Dot>
consteval void add_product(Kernels& table, int64_t cost) {
  if constexpr (V::kLanes >= 8 && Dot::kElementsPerWord > 1) {
    add_product<V, Dot>(table, cost, multiply<V, Dot>, multiply_into<V, Dot>, multiply_narrow<V, Dot>);
  } else {
    add_product<V, Dot>(table, cost, multiply<V, Dot>, multiply_into<V, Dot>);
  }
}

template <class V, class Floats = FloatProduct<V>, class Pairs = PairProduct<V>>
consteval Kernels make_kernels(const char* name) {
  Kernels table{.name = name, .lanes = V::kLanes};

  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    (add_function<V, static_cast<Function>(kIndex)>(table), ...);
  }(std::make_index_sequence<kFunctionCount>());
  table.dequantize[kUint8] = dequantize<V, uint8_t>;
  table.dequantize[kInt16] = dequantize<V, int16_t>;
  table.quantize_rows[kUint8] = quantize_rows<V, uint8_t>;
  table.quantize_rows[kInt16] = quantize_rows<V, int16_t>;
  table.quantize_softmax[kUint8] = quantize_softmax<V, uint8_t>;
  table.quantize_softmax[kInt16] = quantize_softmax<V, int16_t>;
  table.integer_kernel = integer_kernel<V>;
  table.conversion_kernel = conversion_kernel<V>;
  table.run_in_registers = run_in_registers<V>;

  add_product<V, Floats>(table, 1);
  add_product<V, Pairs>(table, V::kMultipliesBytes ? 1 : 2);
  if constexpr (V::kMultipliesBytes) {
    add_product<V, QuadProduct<V>>(table, 1);
  } else if constexpr (requires { &V::dot_small_pairs; }) {
    add_product<V, SmallPairProduct<V>>(table, 3);
  }
  table.winograd_input = winograd_input<V>;
  table.winograd_output = winograd_output<V>;

  // Without a byte product, uint8 depthwise uses floats. They take one instruction a product, where int16
  // pairs may take two for two, and leave half a pair idle in an odd window.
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
  table.arg_max = arg_max<V>;
  table.softmax_rows = softmax_rows<V>;
  table.standardize_rows = standardize_rows<V>;
  table.attend = attend<V>;
  table.blend_rows = blend_rows<V>;

  table.copy_bytes = copy_bytes<V>;
  table.widen_bytes = copy_rows<V, V::widen_row>;
  table.transpose[0] = transpose<V, uint8_t>;
  table.transpose[1] = transpose<V, uint16_t>;
  table.transpose[2] = transpose<V, uint32_t>;
  table.shuffle_bytes = shuffle_bytes<V>;
  table.merge_bytes = merge_bytes<V>;
  table.canonicalize_nans = canonicalize_nans<V>;
  return table;
}

}  // namespace intaglio::kernels
