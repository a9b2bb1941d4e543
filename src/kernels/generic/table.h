// Instantiates every kernel for one instruction set, so that none can be missing or left untested.
#pragma once

#include "kernels/generic/gemm.h"
#include "kernels/generic/pointwise.h"
#include "kernels/generic/reduce.h"
#include "kernels/generic/window.h"

namespace intaglio::kernels {

template <class V, void (*kCopyRow)(const uint8_t*, void*, int64_t)>
void copy_rows(const void* from, int64_t from_stride, void* to, int64_t to_stride, int64_t rows,
               int64_t count) {
  for (int64_t row = 0; row < rows; ++row) {
    kCopyRow(static_cast<const uint8_t*>(from) + row * from_stride, static_cast<char*>(to) + row * to_stride,
             count);
  }
}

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
constexpr Gemm make_gemm() {
  return {multiply<V, Product>, Product::kElementsPerWord};
}

template <class V>
consteval Kernels make_kernels(const char* name) {
  Kernels table{.name = name, .lanes = V::kLanes, .panel_columns = V::kPanelVectors * V::kLanes};

  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    (add_function<V, static_cast<Function>(kIndex)>(table), ...);
  }(std::make_index_sequence<kFunctionCount>());
  table.dequantize[kUint8] = dequantize<V, uint8_t>;
  table.dequantize[kInt16] = dequantize<V, int16_t>;

  table.gemm[kFloat32] = make_gemm<V, FloatProduct<V>>();
  table.gemm[kInt16] = make_gemm<V, PairProduct<V>>();
  if constexpr (V::kMultipliesBytes) {
    table.gemm[kUint8] = make_gemm<V, QuadProduct<V>>();
  } else {
    table.gemm[kUint8] = table.gemm[kInt16];
    table.widen_bytes = copy_rows<V, V::widen_row>;
  }

  table.stage[kFloat32] = stage<V, float>;
  table.stage[kUint8] = stage<V, uint8_t>;
  table.stage[kInt16] = stage<V, int16_t>;
  table.depthwise[kFloat32] = depthwise<V, FloatProduct<V>>;
  table.depthwise[kUint8] = table.depthwise[kInt16] = depthwise<V, PairProduct<V>>;
  table.max_pool[kFloat32] = pool_floats<V, Reduction::max>;
  table.max_pool[kUint8] = table.max_pool[kInt16] = max_pool_codes<V>;
  table.sum_pool = pool_floats<V, Reduction::sum>;

  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    ((table.reduce_rows[kIndex] = reduce_rows<V, static_cast<Reduction>(kIndex)>), ...);
    ((table.reduce_columns[kIndex] = reduce_columns<V, static_cast<Reduction>(kIndex)>), ...);
  }(std::make_index_sequence<kReductionCount>());
  table.softmax_rows = softmax_rows<V>;
  table.blend_rows = blend_rows<V>;

  table.copy_bytes = copy_rows<V, V::copy_row>;
  table.canonicalize_nans = canonicalize_nans<V>;
  return table;
}

}  // namespace intaglio::kernels
