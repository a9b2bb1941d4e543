// What every instruction set provides. Kernels work on one block of rows and columns; they know nothing of
// tensors or threads. None reads or writes outside the block that it is given, unless its arguments say so.
//
// This header is compiled with every instruction set's flags, so it must define no functions: the linker
// could keep an AVX-512 copy for everyone. For the same reason it uses plain arrays. A test checks that the
// instruction sets' object files define no shared symbol.
#pragma once

#include <cstdint>

#include "intaglio/tensor.hpp"
#include "numerics/function.h"
#include "numerics/row_codes.h"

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

/// A term of a register epilogue: y = function(y, operand). The operand is floats, or for `add` may be codes.
struct Link {
  Function function;
  Storage storage;
  FunctionParameters parameters;
  const void* operand;
  int64_t row_stride;
  /// These dequantize an operand of codes.
  const float* scales;
  const float* zero_points;
};
inline constexpr Function kLinkFunctions[] = {Function::clamp, Function::leaky_relu, Function::hard_swish,
                                              Function::silu,  Function::add,        Function::mul,
                                              Function::prelu};

/// Pointwise work that a kernel does on its results while they are in registers, and where it stores them.
/// Scales and zero points are padded to whole vectors. The output overlaps no operand.
struct RegisterEpilogue {
  const Link* links;
  int64_t link_count;
  Storage storage;
  /// Quantizes an output of codes. Null if the values are in units of the scale and need no ceilings.
  const float* inverse_scales;
  /// For each column, the most that a scaled value may be, which does the work of a ReLU6. Each is within
  /// `kCeiling` of zero. If this is null, the caller promises that every scaled value is within
  /// `kSafeMagnitude` of zero.
  const float* ceilings;
  const int32_t* zero_points;
  void* output;
  int64_t output_stride;
  int64_t columns;
};

/// This is more than the distance of any code from its zero point.
inline constexpr float kCeiling = 65536;
inline constexpr float kSafeMagnitude = 0x1p30F;
/// Kernels give a register epilogue blocks of this many rows, or half as many.
inline constexpr int64_t kEpilogueRows = 8;

/// A part of a patch that is contiguous in memory. Each word is `Product::tile_depth` consecutive k.
struct Stretch {
  int64_t offset_bytes;
  int64_t words;
  /// Integer sums restart after each chunk, and the parts are added as floats. The last stretch ends one.
  bool ends_chunk = true;
};

/// output[r][c] = fma(sum over k of patches[r][k] * weights[k][c], multipliers[c], biases[c]).
struct GemmArgs {
  /// Patch r starts r * patch_stride_bytes after this, or origins[r] bytes where there are origins.
  const void* patches;
  int64_t patch_stride_bytes;
  const int32_t* origins;
  const Stretch* stretches;
  /// The weights from `Product::pack`, panel after panel. The last panel may be narrower.
  const void* weights;
  /// The words in all stretches.
  int64_t depth;
  /// Null asks the int16 kernel for the sums of its one chunk as they are, as int32.
  const float* multipliers;
  const float* biases;
  float* output;
  int64_t output_stride;
  int64_t rows;
  /// A multiple of `Product::tile_columns`.
  int64_t columns;
};

struct Kernels;
struct Product;

/// The weights of some columns, as the file holds them: those of each column follow each other.
struct StoredWeights {
  std::byte* data;
  DType dtype;
  int64_t depth;
  int64_t columns;
  int64_t column_stride;
};

/// A matrix product, with all that is needed to choose it and to feed it.
struct Product {
  /// The types that the kernel reads. Narrower operands are widened as they are staged or packed.
  DType activations;
  DType weights;
  /// How many neighbouring elements of a sum the kernel takes at once. They are one *word*.
  int64_t tile_depth;
  /// The kernel computes this many columns at once, so their count is rounded up to a multiple.
  int64_t tile_columns;
  /// The kernel keeps the sums of this many columns, one *panel*, in registers.
  int64_t panel_columns;
  /// The instructions that add one word's products to a tile of sums.
  int64_t cost;
  /// Whether the kernel is exact only for weights in small pairs (numerics/small_pairs.h).
  bool needs_small_pairs;
  /// The kernel is not exact for an integer weight above this.
  int32_t largest_weight = INT16_MAX;
  /// A narrow kernel takes 1 or 3 times a power of two columns, where that power is below `tile_columns`.
  /// Each column has a *share* of tile_columns / that power lanes, and stretches are whole shares of words.
  /// Multipliers and biases repeat to fill whole vectors. The output is dense, and has room for a multiple of
  /// `kNarrowRows` rows and one more vector.
  bool is_narrow;
  /// Writes whole panels in the order that `multiply` reads, and gives the bytes written. See packers.h.
  int64_t (*pack)(const Kernels&, const Product&, const StoredWeights&, std::byte* packed);
  /// The inverse of `pack`, or null. It lets the runtime free the file's copy of the weights.
  int64_t (*unpack)(const Product&, const std::byte* packed, const StoredWeights&);
  void (*multiply)(const GemmArgs&);
  /// Gives the results to a register epilogue, and not to `GemmArgs::output`. It takes one chunk, and at
  /// least `kEpilogueRows` rows. It may be null.
  void (*multiply_into)(const GemmArgs&, const RegisterEpilogue&);
};
inline constexpr int64_t kNarrowRows = 8;

/// In Winograd's F(4x4, 3x3), each channel of a transformed tile has this many values, called *points*.
inline constexpr int64_t kWinogradPoints = 36;

/// Point p of tile t is a row of channels at t * tile_stride + p * point_stride.
struct WinogradPoints {
  void* data;
  int64_t tile_stride;
  int64_t point_stride;
  int64_t tiles;
};

/// Transforms int16 pixels to int16 points. Tile t starts origins[t] bytes after `pixels`.
struct WinogradInputArgs {
  const void* pixels;
  const int32_t* origins;
  int64_t pixel_stride;
  int64_t line_stride;
  /// A multiple of twice `Kernels::lanes`.
  int64_t channels;
  WinogradPoints points;
};

/// Transforms int32 points to four lines of pixels, scaled as in `GemmArgs`. The tiles lie side by side.
struct WinogradOutputArgs {
  WinogradPoints points;
  /// A multiple of `Kernels::lanes`.
  int64_t columns;
  const float* multipliers;
  const float* biases;
  float* output;
  int64_t pixel_stride;
  int64_t line_stride;
};

/// Makes one staged line for a window kernel. A word holds one channel of `Window::lines_per_word` lines, the
/// first in its lowest bits. A word of one line is a float.
struct InterleaveArgs {
  Source lines[4];
  int64_t pixels;
  /// At most `kWindowColumns`.
  int64_t channels;
  /// The words of one pixel of padding, in whole vectors, and how many such lie before and after the others.
  const int32_t* padding;
  int64_t before;
  int64_t after;
  /// Whole vectors are written, from left to right. A pixel of over 8 channels must have room for them.
  int32_t* output;
  int64_t output_stride;
};

/// Row r of the output folds the staged words at origins[r] + taps[t] bytes. It reads whole vectors.
struct WindowArgs {
  const void* staged;
  /// Padded to a multiple of `kWindowPixels`.
  const int32_t* origins;
  int64_t rows;
  /// The row of the register epilogue at which these rows start.
  int64_t first_row;
  const int32_t* taps;
  int64_t tap_count;
  /// Taps come in runs of this many, all evenly spaced.
  int64_t tap_run;
  /// For a depthwise convolution: `kWindowColumns` words for each tap, and scales as in `GemmArgs`.
  const void* weights;
  const float* multipliers;
  const float* biases;
};
inline constexpr int64_t kWindowPixels = kEpilogueRows;
inline constexpr int64_t kWindowColumns = 64;

struct Window {
  void (*interleave)(const InterleaveArgs&);
  void (*slide)(const WindowArgs&, const RegisterEpilogue&);
  /// A staged word holds 4 lines of uint8, 2 of int16 or 1 of floats, and the weights are packed alike.
  int64_t lines_per_word;
};

/// Output pixel p is the maximum of those at p * input_stride + taps[t]. All sizes count bytes.
struct CodePoolArgs {
  const void* input;
  int64_t input_stride;
  int64_t pixels;
  /// At least one.
  const int64_t* taps;
  int64_t tap_count;
  /// The size of one pixel.
  int64_t bytes;
  void* output;
  int64_t output_stride;
};

/// softmax(scale * queries . keys) . values for `2 * Kernels::lanes` queries, with a lane for each.
struct AttentionArgs {
  /// [depth][query].
  const float* queries;
  /// [block of `kKeyBlock` keys][depth][key]. The last key fills its block.
  const float* keys;
  /// [block of `kValueBlock` columns][key][column].
  const float* values;
  int64_t depth;
  int64_t key_count;
  /// A multiple of half a `kValueBlock`.
  int64_t columns;
  float scale;
  /// Whether the scores are divided by `scale`, and not multiplied.
  bool divides;
  /// Whether a softmax that is NaN counts as zeros.
  bool is_guarded;
  /// Room for [key][query], in whole blocks of keys.
  float* scores;
  /// [column][query].
  float* output;
};
inline constexpr int64_t kKeyBlock = 8;
inline constexpr int64_t kValueBlock = 8;

/// Rounds each row of floats at a scale of its own, with no dither.
struct RowCodesArgs {
  const float* input;
  int64_t input_stride;
  int64_t rows;
  int64_t columns;
  arithmetic::RowCodes kind;
  void* codes;
  int64_t codes_stride;
  /// For each row, its scale and the sum of its codes without their zero point.
  float* scales;
  float* sums;
};

/// Rounds the softmax of each row as `arithmetic::kPositiveRows`, and overwrites the scores on the way.
struct SoftmaxCodesArgs {
  float* scores;
  int64_t scores_stride;
  int64_t rows;
  int64_t columns;
  /// Each row of scores is first multiplied by its factor, which is not negative. Null stands for ones.
  const float* factors;
  void* codes;
  int64_t codes_stride;
  /// A row whose softmax is NaN gets that as its scale, and zeros as its codes.
  float* scales;
};

/// Finds the place of the largest of `size` floats in each line. One of the input's two strides is 1.
struct ArgMaxArgs {
  const float* input;
  int64_t lines;
  int64_t line_stride;
  /// From 1 to `kLongestArgMax`.
  int64_t size;
  int64_t stride;
  int64_t* output;
  int64_t output_stride;
};
/// The kernel counts in floats.
inline constexpr int64_t kLongestArgMax = 1 << 24;

/// Dense elements. All inputs have one type.
struct IntegerArgs {
  /// Those that the function does not take must be readable too.
  const void* inputs[3];
  void* output;
  int64_t count;
};
using IntegerKernel = void (*)(const IntegerArgs&);

/// Copies or converts `count` bytes from each of `rows` rows. Strides count bytes.
using CopyKernel = void (*)(const void* from, int64_t from_stride, void* to, int64_t to_stride, int64_t rows,
                            int64_t count);

inline constexpr int64_t kShuffleBytes = 16;

/// Reads 16 bytes of a row at `from`, and merges them, in a new order, into the 16 bytes at `to`.
struct Shuffle {
  int64_t from;
  int64_t to;
  /// For each target byte, the index of its source byte, or `kNoByte`.
  uint8_t indices[kShuffleBytes];
};
inline constexpr uint8_t kNoByte = 128;

/// Strides count bytes.
struct ShuffleArgs {
  const void* from;
  int64_t from_stride;
  void* to;
  int64_t to_stride;
  int64_t rows;
  /// Shuffles with the same `to` are adjacent, and together set each of its bytes once.
  const Shuffle* shuffles;
  int64_t shuffle_count;
};

struct Kernels {
  const char* name;
  int64_t lanes;

  /// output = function(inputs), all floats.
  BlockKernel apply[kFunctionCount];
  /// output = quantize(function(inputs[0])) for the functions of one argument. inputs[1] holds the inverse
  /// scales and inputs[2] the zero points, in the type of the codes; neither varies by row.
  BlockKernel quantize[kStorageCount][kFunctionCount];
  /// output = dequantize(inputs[0]), with scales and zero points as for `quantize`.
  BlockKernel dequantize[kStorageCount];
  /// The entries for floats are null.
  void (*quantize_rows[kStorageCount])(const RowCodesArgs&);
  void (*quantize_softmax[kStorageCount])(const SoftmaxCodesArgs&);

  /// Null for the functions and types that `arithmetic::integer_loop` serves well enough.
  IntegerKernel (*integer_kernel)(Function function, DType from, DType to);
  /// Null for the types that `convert_elements` serves well enough.
  IntegerKernel (*conversion_kernel)(DType from, DType to);

  /// Runs a register epilogue that follows no kernel, starting from the operand of `start`.
  void (*run_in_registers)(const Link& start, const RegisterEpilogue& epilogue, int64_t rows);

  /// `choose_product` picks among these.
  Product products[8];
  size_t product_count;
  void (*winograd_input)(const WinogradInputArgs&);
  void (*winograd_output)(const WinogradOutputArgs&);

  /// With many taps, uint8 must use `long_depthwise`, since the sum might not be exact as a float.
  Window depthwise[kStorageCount];
  Window long_depthwise;
  Window max_pool;
  Window sum_pool;
  /// The entry for floats is null.
  void (*max_of_codes[kStorageCount])(const CodePoolArgs&);

  /// One result for each row.
  BlockKernel reduce_rows[kReductionCount];
  /// One result for each column.
  BlockKernel reduce_columns[kReductionCount];
  void (*arg_max)(const ArgMaxArgs&);
  BlockKernel softmax_rows;
  /// (x - mean) / sqrt(variance + parameters.first) in each row.
  BlockKernel standardize_rows;
  void (*attend)(const AttentionArgs&);
  /// output[c] = sum over t of weights[t] * base[offsets[t] + c].
  void (*blend_rows)(const float* base, const int64_t* offsets, const float* weights, int64_t taps,
                     float* output, int64_t columns);

  CopyKernel copy_bytes;
  /// Widens uint8 to int16.
  CopyKernel widen_bytes;
  /// Row r of the target is element r of `count` rows of the source. The elements have 1, 2 and 4 bytes.
  CopyKernel transpose[3];
  void (*shuffle_bytes)(const ShuffleArgs&);
  /// Takes at least one row, and one shuffle at offset 0 that sets no byte beyond `to_stride`. The target's
  /// other bytes keep their values.
  void (*merge_bytes)(const ShuffleArgs&);
  /// Gives every NaN the same bits.
  void (*canonicalize_nans)(float* values, int64_t count);
};

}  // namespace intaglio::kernels
