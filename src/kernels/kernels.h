// What every instruction set provides. Kernels work on one block of rows and columns; they know nothing of
// tensors or threads. None reads or writes outside the block that it is given.
//
// This header is compiled with every instruction set's flags, so it must define no functions: the linker
// could keep an AVX-512 copy for everyone. For the same reason it uses plain arrays.
#pragma once

#include <cstdint>

#include "base/function.h"

namespace intaglio::kernels {

/// Scratch rows are padded to this many floats, the widest vector.
inline constexpr int64_t kColumnBlock = 16;

/// The types in which activations are stored; an index into the tables of `Kernels`.
enum Storage : uint8_t { kFloat32, kUint8, kInt16, kStorageCount };

/// Strides count elements unless they say otherwise.
struct Source {
  const void* data = nullptr;
  int64_t row_stride = 0;
  /// Each row is one element, used for all columns.
  bool repeats = false;
};

struct BlockArgs {
  Source inputs[3];
  void* output = nullptr;
  int64_t output_stride = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  FunctionParameters parameters;
};
using BlockKernel = void (*)(const BlockArgs&);

/// output[r][c] = fma(sum over k of patches[r][k] * weights[k][c], multipliers[c], biases[c]).
/// Depths count 32-bit words, each of `Gemm::elements_per_word` consecutive k.
struct GemmArgs {
  const void* patches;
  int64_t patch_stride_bytes;
  /// Panels of `Kernels::panel_columns` columns, each as [word][column]. The last may be narrower.
  const void* weights;
  int64_t depth;
  /// Integer sums restart after this many words, and the parts are added as floats.
  int64_t chunk;
  const float* multipliers;
  const float* biases;
  float* output;
  int64_t output_stride;
  int64_t rows;
  /// A multiple of `Kernels::lanes`.
  int64_t columns;
};

struct Gemm {
  void (*multiply)(const GemmArgs&);
  /// 4, 2 or 1. Weights and patches are widened to the size that this leaves for each.
  int64_t elements_per_word;
};

/// Slides a window over staged pixels. Each pixel is `kColumnBlock` channels, as floats or 32-bit integers.
/// Pixel p of the output reads the staged elements at origins[p] + taps[t].
struct WindowArgs {
  const void* staged;
  /// Padded to a multiple of `kWindowPixels`, as `output` is.
  const int32_t* origins;
  int64_t pixels;
  const int32_t* taps;
  int64_t tap_count;
  /// For a depthwise convolution: [tap][channel], as floats or as int16 in the low half of 32 bits.
  const void* weights;
  const float* multipliers;
  const float* biases;
  float* output;
};
using WindowKernel = void (*)(const WindowArgs&);
inline constexpr int64_t kWindowPixels = 8;

/// Copies `count` elements from each of `rows` rows. Strides count bytes.
using CopyKernel = void (*)(const void* from, int64_t from_stride, void* to, int64_t to_stride, int64_t rows,
                            int64_t count);

struct Kernels {
  const char* name;
  int64_t lanes;
  int64_t panel_columns;

  /// output = function(inputs), all floats.
  BlockKernel apply[kFunctionCount];
  /// output = quantize(function(inputs[0])) for the functions of one argument. inputs[1] holds the inverse
  /// scales and inputs[2] the zero points, in the type of the codes; neither varies by row.
  BlockKernel quantize[kStorageCount][kFunctionCount];
  /// output = dequantize(inputs[0]), with scales and zero points as for `quantize`.
  BlockKernel dequantize[kStorageCount];

  Gemm gemm[kStorageCount];

  /// Copies a block for a window kernel: floats as they are, codes as 32-bit integers. Its output is scratch
  /// memory
  /// with rows of `kColumnBlock`, which it may fill beyond the columns.
  BlockKernel stage[kStorageCount];
  WindowKernel depthwise[kStorageCount];
  WindowKernel max_pool[kStorageCount];
  WindowKernel sum_pool;

  /// One result for each row.
  BlockKernel reduce_rows[kReductionCount];
  /// One result for each column.
  BlockKernel reduce_columns[kReductionCount];
  BlockKernel softmax_rows;
  /// output[c] = sum over t of weights[t] * base[offsets[t] + c].
  void (*blend_rows)(const float* base, const int64_t* offsets, const float* weights, int64_t taps,
                     float* output, int64_t columns);

  CopyKernel copy_bytes;
  /// From uint8 to int16; null where `gemm` takes bytes as they are.
  CopyKernel widen_bytes;
  /// Gives every NaN the same bits.
  void (*canonicalize_nans)(float* values, int64_t count);
};

}  // namespace intaglio::kernels
