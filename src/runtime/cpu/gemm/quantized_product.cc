#include "runtime/cpu/gemm/quantized_product.h"

#include <utility>

#include "runtime/cpu/kernels/registry.h"
#include "support/dtype.h"
#include "support/elementwise.h"

namespace intaglio::runtime {

QuantizedProduct::QuantizedProduct(const kernels::Kernels& kernels, arithmetic::RowCodes left, int64_t rows,
                                   int64_t depth, int64_t columns)
    : kernels_(kernels),
      product_(kernels::choose_product(kernels, DType::u8, DType::i8)),
      left_(left),
      left_codes_(reserve(rows * padded(depth) * size_of(product_.activations))),
      left_scales_(reserve(4 * rows)),
      left_sums_(reserve(4 * rows)),
      right_codes_(reserve(product_.panel_columns * padded(depth) * size_of(product_.weights))),
      packed_(reserve(round_up(columns, product_.tile_columns) * padded(depth) * size_of(product_.weights))),
      multipliers_(reserve(4 * columns)),
      biases_(reserve(4 * columns)) {}

int64_t QuantizedProduct::reserve(int64_t bytes) {
  return std::exchange(scratch_bytes_, scratch_bytes_ + round_up(bytes, 4 * kernels::kColumnBlock));
}

void QuantizedProduct::set_right(const float* right, int64_t depth, int64_t columns,
                                 std::byte* scratch) const {
  auto* const multipliers = reinterpret_cast<float*>(scratch + multipliers_);
  auto* const biases = reinterpret_cast<float*>(scratch + biases_);
  std::byte* const codes = scratch + right_codes_;
  std::byte* packed = scratch + packed_;
  // No kernel stores int8, so those codes are made as uint8 around 128, whose top bit is then flipped.
  const bool has_bytes = product_.weights == DType::i8;
  const int64_t row_bytes = padded(depth) * size_of(product_.weights);
  for (int64_t first = 0; first < columns; first += product_.panel_columns) {
    const int64_t count = std::min(product_.panel_columns, columns - first);
    // Zeros fill the last word of each row.
    if (padded(depth) > depth)
      std::fill_n(codes, count * row_bytes, has_bytes ? std::byte{128} : std::byte{0});
    kernels_.quantize_rows[has_bytes ? kernels::kUint8 : kernels::kInt16](
        {right + first * depth, depth, count, depth,
         has_bytes ? arithmetic::kOffsetRows : arithmetic::kSignedRows, codes, padded(depth),
         multipliers + first, biases + first});
    if (has_bytes)
      fill_elementwise(codes, count * row_bytes, [codes](int64_t i) { return codes[i] ^ std::byte{128}; });
    packed += product_.pack(kernels_, product_,
                            {codes, product_.weights, padded(depth), count, padded(depth)}, packed);
  }
  for (int64_t column = 0; column < columns; ++column)
    biases[column] = -(static_cast<float>(left_.zero_point) * biases[column]) * multipliers[column];
  // The product reads whole vectors, and leftovers that are denormal would slow it.
  for (float* padding : {multipliers + columns, biases + columns})
    std::fill_n(padding, round_up(columns, product_.tile_columns) - columns, 0.0F);
}

void QuantizedProduct::set_left(const float* left, int64_t stride, int64_t rows, int64_t depth,
                                std::byte* scratch) const {
  kernels_.quantize_rows[kernels::storage_of(product_.activations)](
      {left, stride, rows, depth, left_, scratch + left_codes_, padded(depth),
       reinterpret_cast<float*>(scratch + left_scales_), reinterpret_cast<float*>(scratch + left_sums_)});
}

void QuantizedProduct::set_left_to_softmax(float* scores, int64_t stride, int64_t rows, int64_t depth,
                                           const float* factors, std::byte* scratch) const {
  kernels_.quantize_softmax[kernels::storage_of(product_.activations)](
      {scores, stride, rows, depth, factors, scratch + left_codes_, padded(depth),
       reinterpret_cast<float*>(scratch + left_scales_)});
}

void QuantizedProduct::multiply(int64_t depth, const Result& result, const std::byte* scratch) const {
  const kernels::Stretch whole{.words = padded(depth) / product_.tile_depth};
  product_.multiply(
      {.patches = scratch + left_codes_,
       .patch_stride_bytes = padded(depth) * size_of(product_.activations),
       .stretches = &whole,
       .weights = scratch + packed_ + result.first_column * padded(depth) * size_of(product_.weights),
       .depth = whole.words,
       .multipliers = reinterpret_cast<const float*>(scratch + multipliers_) + result.first_column,
       .biases = reinterpret_cast<const float*>(scratch + biases_) + result.first_column,
       .output = result.data,
       .output_stride = result.stride,
       .rows = result.rows,
       .columns = round_up(result.columns, product_.tile_columns)});
}

void QuantizedProduct::scale_rows(const Result& result, const std::byte* scratch) const {
  kernels_.apply[static_cast<size_t>(Function::mul)](
      {.inputs = {{result.data, result.stride}, {scratch + left_scales_, 1, true}},
       .output = result.data,
       .output_stride = result.stride,
       .rows = result.rows,
       .columns = result.columns});
}

}  // namespace intaglio::runtime
