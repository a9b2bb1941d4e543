// Every kernel of every instruction set gives the bits of the scalar one, and stays inside its buffers.
#include <cstring>
#include <numeric>

#include "helpers/instruction_set_test.h"
#include "numerics/small_pairs.h"
#include "runtime/cpu/kernels/epilogue_trials.h"
#include "runtime/cpu/kernels/packers.h"
#include "support/convert.h"
#include "support/shape.h"
#include "support/text.h"

namespace intaglio::kernels {
namespace {

constexpr int64_t kWidths[] = {1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 23, 31, 32, 33, 63, 64, 65, 129};
constexpr FunctionParameters kParameters[] = {{0, 6}, {-0.25F, INFINITY}};

/// Rows with gaps between them, which a kernel must leave alone.
struct Block {
  int64_t rows;
  int64_t columns;

  [[nodiscard]] int64_t stride() const { return columns + 3; }
  [[nodiscard]] int64_t size() const { return (rows - 1) * stride() + columns; }
  [[nodiscard]] std::string name() const { return text(" of ", rows, "x", columns); }
};

std::vector<Block> awkward_blocks() {
  std::vector<Block> blocks;
  for (const int64_t columns : kWidths) blocks.push_back({1 + std::ssize(blocks) * 2 % 9, columns});
  for (const int64_t columns : {1, 2, 3, 6, 8}) blocks.push_back({83, columns});
  return blocks;
}

template <class T>
Source source(Trial& trial, Block block, Floats kind, bool repeats = false) {
  if (repeats) return {trial.input<T>(block.rows, kind), 1, true};
  return {trial.input<T>(block.size(), kind), block.stride()};
}

template <class Output>
void run_block(Trial& trial, const std::string& name, BlockKernel kernel, Block block, BlockArgs args) {
  auto* output = trial.output<Output>(block.size());
  args.output = output;
  args.output_stride = block.stride();
  args.rows = block.rows;
  args.columns = block.columns;
  kernel(args);
  trial.keep(name + block.name(), output, block.size());
}

void try_functions(Trial& trial) {
  for (size_t function = 0; function < kFunctionCount; ++function) {
    const BlockKernel kernel = trial.use(trial.table.apply[function]);
    if (kernel == nullptr) continue;
    const int arity = kFunctions[function].arity;
    const std::string name(kFunctions[function].name);
    for (const Block block : awkward_blocks()) {
      for (int repeated = -1; repeated < arity; ++repeated) {
        BlockArgs args{.parameters = trial.random.pick(kParameters)};
        for (int i = 0; i < arity; ++i)
          args.inputs[i] = source<float>(trial, block, Floats::wild, i == repeated);
        run_block<float>(trial, name, kernel, block, args);
      }
    }
    // Every pair of special values.
    const Block square{std::ssize(kSpecialFloats), std::ssize(kSpecialFloats)};
    run_block<float>(trial, name + " on special values", kernel, square,
                     {.inputs = {{kSpecialFloats, 0}, {kSpecialFloats, 1, true}, {kSpecialFloats, 0}},
                      .parameters = kParameters[0]});
  }
}

template <class Code>
BlockArgs with_scales(Trial& trial, Source values, int64_t columns, bool uniform) {
  // Powers of two keep ties exact.
  constexpr float kScales[] = {1, 1, 2, 0.5F, 21.3F, 0.037F, 5000};
  std::vector<float> scales(uniform ? 1 : columns);
  for (float& scale : scales) scale = trial.random.pick(kScales);
  return {.inputs = {values,
                     {trial.buffer(scales), 0, uniform},
                     {trial.input<Code>(std::ssize(scales)), 0, uniform}},
          .parameters = trial.random.pick(kParameters)};
}

template <class Code>
void try_codes(Trial& trial) {
  const Storage storage = storage_of(dtype_of<Code>());
  for (const int64_t rows : {3, 4, 11}) {
    constexpr int64_t kColumns = 3 * kColumnBlock;
    BlockArgs dense = with_scales<Code>(trial, {trial.input<float>(rows * kColumns, Floats::wild), kColumns},
                                        kColumns, true);
    auto* codes = trial.output<Code>(rows * kColumns);
    dense.output = codes;
    dense.output_stride = dense.columns = kColumns;
    dense.rows = rows;
    trial.table.quantize[storage][static_cast<size_t>(Function::identity)](dense);
    trial.keep(text("quantize ", rows, " dense rows to ", dtype_of<Code>()), codes, rows * kColumns);
  }
  for (const Block block : awkward_blocks()) {
    for (const bool uniform : {false, true}) {
      for (size_t function = 0; function < kFunctionCount; ++function) {
        const BlockKernel kernel = trial.use(trial.table.quantize[storage][function]);
        if (kernel == nullptr) continue;
        const Source values = source<float>(trial, block, Floats::wild, trial.random.below(8) == 0);
        run_block<Code>(trial, text("quantize ", kFunctions[function].name, " to ", dtype_of<Code>()), kernel,
                        block, with_scales<Code>(trial, values, block.columns, uniform));
      }
      const Source codes = source<Code>(trial, block, Floats::wild, trial.random.below(8) == 0);
      run_block<float>(trial, text("dequantize ", dtype_of<Code>()),
                       trial.use(trial.table.dequantize[storage]), block,
                       with_scales<Code>(trial, codes, block.columns, uniform));
    }
  }
}

template <class Code>
void try_row_codes(Trial& trial) {
  const auto kernel = trial.use(trial.table.quantize_rows[storage_of(dtype_of<Code>())]);
  for (const Block block : awkward_blocks()) {
    for (const Floats floats : kAllFloats) {
      const arithmetic::RowCodes kind = sizeof(Code) == 1 ? arithmetic::kOffsetRows : arithmetic::kSignedRows;
      auto* codes = trial.output<Code>(block.size());
      std::vector<float> scales_and_sums(2 * block.rows);
      kernel({trial.input<float>(block.size(), floats), block.stride(), block.rows, block.columns, kind,
              codes, block.stride(), scales_and_sums.data(), &scales_and_sums[block.rows]});
      trial.keep(text("rows of ", dtype_of<Code>(), block.name()), codes, block.size());
      trial.keep("scales of rows" + block.name(), scales_and_sums.data(), 2 * block.rows);
    }
  }
}

template <class Code>
void try_softmax_codes(Trial& trial) {
  const auto kernel = trial.use(trial.table.quantize_softmax[storage_of(dtype_of<Code>())]);
  for (const Block block : awkward_blocks()) {
    for (const Floats floats : kAllFloats) {
      const float* given = trial.input<float>(block.size(), floats);
      auto* scores = trial.output<float>(block.size());
      std::copy_n(given, block.size(), scores);
      std::vector<float> factors(block.rows);
      for (float& factor : factors) factor = static_cast<float>(trial.random.below(8)) / 3;
      auto* codes = trial.output<Code>(block.size());
      std::vector<float> scales(block.rows);
      kernel({scores, block.stride(), block.rows, block.columns,
              block.rows % 2 == 0 ? factors.data() : nullptr, codes, block.stride(), scales.data()});
      trial.keep(text("softmax as ", dtype_of<Code>(), block.name()), codes, block.size());
      trial.keep("scales of a softmax" + block.name(), scales.data(), block.rows);
    }
  }
}

/// Sizes count elements, so that they mean the same to every table.
struct Sizes {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  int64_t chunk;
  Floats kind;
  bool has_small_pairs = false;
};

/// Moves the second of each pair of weights as little as makes the pair small, so many are at the limit.
void shrink_pairs(std::span<int8_t> weights, int64_t depth) {
  for (size_t i = 0; i < weights.size(); ++i) {
    if (i % depth % 2 == 1)
      weights[i] = std::clamp<int>(weights[i], -kLargestPair - weights[i - 1], kLargestPair - weights[i - 1]);
  }
}

template <class Input, class Weight, class PackedInput, class PackedWeight>
void try_product(Trial& trial, const Product& gemm, Sizes product) {
  const auto [rows, columns, depth, chunk, kind, has_small_pairs] = product;
  const int64_t padded_depth = round_up(depth, gemm.tile_depth);
  const int64_t padded_columns = round_up(columns, trial.table.lanes);
  const int64_t patch_stride = padded_depth + 4;

  const std::vector<Input> inputs = trial.values<Input>(rows * depth, kind);
  std::vector<PackedInput> patches((rows - 1) * patch_stride + padded_depth, 77);
  for (int64_t i = 0; i < rows * depth; ++i) patches[i / depth * patch_stride + i % depth] = inputs[i];
  std::vector<Weight> weights = trial.values<Weight>(columns * depth);
  if constexpr (std::is_same_v<Weight, int8_t>) {
    if (has_small_pairs) shrink_pairs(weights, depth);
  } else if constexpr (std::is_same_v<Weight, int16_t>) {
    for (Weight& weight : weights) weight = std::min<Weight>(weight, kLargestInPlanes);
  }
  auto* panels = trial.output<PackedWeight>(padded_columns * padded_depth);
  gemm.pack(trial.table, gemm,
            {reinterpret_cast<std::byte*>(weights.data()), dtype_of<Weight>(), depth, columns, depth},
            reinterpret_cast<std::byte*>(panels));
  if (std::is_integral_v<Weight> && columns <= trial.table.lanes) {
    std::vector<Weight> unpacked(weights.size());
    gemm.unpack(gemm, reinterpret_cast<const std::byte*>(panels),
                {reinterpret_cast<std::byte*>(unpacked.data()), dtype_of<Weight>(), depth, columns, depth});
    EXPECT_EQ(unpacked, weights);
  }
  const auto for_each_column = [&] {
    std::vector<float> values =
        trial.values<float>(columns, kind == Floats::tiny ? Floats::rare_specials : kind);
    values.resize(padded_columns);
    return trial.buffer(values);
  };

  // Each chunk is two stretches, where it has the words for that.
  const int64_t words = padded_depth / gemm.tile_depth;
  const int64_t chunk_words = chunk == 0 ? words : chunk / gemm.tile_depth;
  const int64_t word_bytes = gemm.tile_depth * sizeof(PackedInput);
  std::vector<Stretch> stretches;
  for (int64_t word = 0; word < words; word += chunk_words) {
    const int64_t count = std::min(chunk_words, words - word);
    if (count > 1) stretches.push_back({word_bytes * word, count / 2, false});
    stretches.push_back({word_bytes * (word + count / 2), count - count / 2});
  }
  std::vector<int32_t> backwards;
  for (int64_t row = rows - 1; row >= 0; --row) backwards.push_back(row * patch_stride * sizeof(PackedInput));
  const bool gives_sums = std::is_same_v<Input, int16_t> && chunk == 0 && rows % 3 == 0;

  auto* output = trial.output<float>(rows * padded_columns);
  const GemmArgs args{.patches = trial.buffer(patches),
                      .patch_stride_bytes = patch_stride * int64_t{sizeof(PackedInput)},
                      .origins = columns % 2 == 0 ? trial.buffer(backwards) : nullptr,
                      .stretches = trial.buffer(stretches),
                      .weights = panels,
                      .depth = words,
                      .multipliers = gives_sums ? nullptr : for_each_column(),
                      .biases = for_each_column(),
                      .output = output,
                      .output_stride = padded_columns,
                      .rows = rows,
                      .columns = padded_columns};
  const std::string name =
      text(dtype_of<Input>(), " product of ", rows, "x", depth, "x", columns, " in chunks of ", chunk);
  if (rows >= kEpilogueRows && chunk == 0 && !gives_sums && depth % 2 == 1) {
    const RegisterEpilogue epilogue = random_epilogue(trial, rows, columns);
    if (gemm.multiply_into != nullptr) {
      gemm.multiply_into(args, epilogue);
    } else {
      gemm.multiply(args);
      trial.table.run_in_registers({.storage = kFloat32, .operand = output, .row_stride = padded_columns},
                                   epilogue, rows);
    }
    return keep_results(trial, name, epilogue, rows);
  }
  gemm.multiply(args);
  if (gives_sums)
    return trial.keep(name, reinterpret_cast<const int32_t*>(output), columns, rows, padded_columns);
  trial.keep(name, output, columns, rows, padded_columns);
}

void try_bytes(Trial& trial, const Product& gemm, const Sizes& product) {
  if (gemm.activations == DType::u8)
    return try_product<uint8_t, int8_t, uint8_t, int8_t>(trial, gemm, product);
  try_product<uint8_t, int8_t, int16_t, int16_t>(trial, gemm, product);
}

void try_wide_codes(Trial& trial, const Product& gemm, const Sizes& product) {
  if (gemm.weights == DType::i8) return try_product<int16_t, int8_t, int16_t, int8_t>(trial, gemm, product);
  try_product<int16_t, int8_t, int16_t, int16_t>(trial, gemm, product);
}

void try_products(Trial& trial) {
  // The narrow products are tried by the chosen graphs, since their layout depends on the width of a vector.
  trial.use(trial.table.products);
  trial.use(trial.table.product_count);
  const auto gemm = [&](DType activations, bool has_small_pairs = false) -> const Product& {
    return choose_product(trial.table, activations, activations == DType::f32 ? DType::f32 : DType::i8,
                          has_small_pairs);
  };
  // Each height and width of block is a kernel of its own.
  for (const int64_t rows : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16, 17, 25}) {
    for (const int64_t columns : {1, 9, 18, 35, 64, 67, 113}) {
      const int64_t depth = trial.random.pick(Shape{1, 2, 3, 4, 5, 27, 64, 131});
      Sizes product{rows, columns, depth, 0, trial.random.pick(kAllFloats)};
      try_product<float, float, float, float>(trial, gemm(DType::f32), product);
      product.kind = Floats::ordinary;
      for (const int64_t chunk : {0, 24}) {
        product.chunk = chunk;
        try_wide_codes(trial, gemm(DType::i16), product);
        try_product<int16_t, int16_t, int16_t, int16_t>(
            trial, choose_product(trial.table, DType::i16, DType::i16, false, kLargestInPlanes), product);
        try_bytes(trial, gemm(DType::u8), product);
        try_bytes(trial, gemm(DType::u8, true), {rows, columns, depth, chunk, product.kind, true});
      }
    }
    // A kernel may take a long sum in pieces, which end inside a stretch or with one.
    for (const int64_t depth : {511, 515, 1024, 1301})
      try_bytes(trial, gemm(DType::u8, true), {rows, 19, depth, 0, Floats::ordinary, true});
  }
}

void try_winograd(Trial& trial) {
  constexpr int64_t kTiles = 3;
  constexpr int64_t kChannels = 64;
  constexpr int64_t kLine = (4 * kTiles + 2) * kChannels;
  constexpr int64_t kPoints = kWinogradPoints * kTiles * kChannels;
  const std::vector<uint8_t> bytes = trial.values<uint8_t>(6 * kLine);
  auto* points = trial.output<int16_t>(kPoints);
  trial.use(trial.table.winograd_input)(
      {.pixels = trial.buffer(std::vector<int16_t>(bytes.begin(), bytes.end())),
       .origins = trial.buffer(std::vector<int32_t>{0, 8 * kChannels, 16 * kChannels}),
       .pixel_stride = kChannels,
       .line_stride = kLine,
       .channels = kChannels,
       .points = {points, kChannels, kTiles * kChannels, kTiles}});
  trial.keep("winograd_input", points, kPoints);

  auto* pixels = trial.output<float>(16 * kTiles * kChannels);
  trial.use(trial.table.winograd_output)(
      {.points = {trial.input<int16_t>(2 * kPoints), kChannels, kTiles * kChannels, kTiles},
       .columns = kChannels,
       .multipliers = trial.input<float>(kChannels),
       .biases = trial.input<float>(kChannels),
       .output = pixels,
       .pixel_stride = kChannels,
       .line_stride = 4 * kTiles * kChannels});
  trial.keep("winograd_output", pixels, 16 * kTiles * kChannels);
}

template <class Code>
void try_code_pools(Trial& trial) {
  for (const Block block : awkward_blocks()) {
    const int64_t bytes = block.columns * sizeof(Code);
    for (const int64_t stride : {block.columns, block.stride()}) {
      const int64_t size = (block.rows - 1) * stride + block.columns;
      auto* output = trial.output<Code>(size);
      trial.use(trial.table.max_of_codes[storage_of(dtype_of<Code>())])(
          {.input = trial.input<Code>((block.rows + 3) * block.columns),
           .input_stride = bytes,
           .pixels = block.rows,
           .taps = trial.buffer(std::vector<int64_t>{0, bytes, 3 * bytes}),
           .tap_count = 3,
           .bytes = bytes,
           .output = output,
           .output_stride = stride * int64_t{sizeof(Code)}});
      trial.keep(text("max of ", dtype_of<Code>(), block.name(), " at a stride of ", stride), output, size);
    }
  }
}

void try_reductions(Trial& trial) {
  for (const Block block : awkward_blocks()) {
    for (const Floats kind : kAllFloats) {
      const auto reduce = [&](const std::string& name, BlockKernel kernel, int64_t results) {
        auto* output = trial.output<float>(results);
        kernel({.inputs = {source<float>(trial, block, kind)},
                .output = output,
                .output_stride = 1,
                .rows = block.rows,
                .columns = block.columns});
        trial.keep(name + block.name(), output, results);
      };
      for (size_t i = 0; i < kReductionCount; ++i) {
        reduce(text("reduce_rows[", i, "]"), trial.use(trial.table.reduce_rows[i]), block.rows);
        reduce(text("reduce_columns[", i, "]"), trial.use(trial.table.reduce_columns[i]), block.columns);
      }
      for (const bool is_along_rows : {true, false}) {
        const int64_t lines = is_along_rows ? block.rows : block.columns;
        auto* places = trial.output<int64_t>(lines);
        trial.use(trial.table.arg_max)(
            {trial.input<float>(block.size(), kind), lines, is_along_rows ? block.stride() : 1,
             is_along_rows ? block.columns : block.rows, is_along_rows ? 1 : block.stride(), places, 1});
        trial.keep("arg_max" + block.name(), places, lines);
      }
      run_block<float>(trial, "softmax", trial.use(trial.table.softmax_rows), block,
                       {.inputs = {source<float>(trial, block, kind)}});
      run_block<float>(trial, "standardize", trial.use(trial.table.standardize_rows), block,
                       {.inputs = {source<float>(trial, block, kind)}, .parameters = {1e-5F}});

      Shape offsets;
      for (int64_t row = block.rows - 1; row >= 0; --row) offsets.push_back(row * block.stride());
      const float* base = trial.input<float>(block.size(), kind);
      auto* blended = trial.output<float>(block.columns);
      trial.use(trial.table.blend_rows)(base, trial.buffer(offsets), trial.input<float>(block.rows),
                                        block.rows, blended, block.columns);
      trial.keep("blend_rows" + block.name(), blended, block.columns);
    }
  }
}

void try_attention(Trial& trial) {
  constexpr int64_t kQueries = 2 * kColumnBlock;
  const int64_t together = 2 * trial.table.lanes;
  for (const int64_t key_count : {1, 7, 8, 19, 50}) {
    for (const Floats kind : kAllFloats) {
      const int64_t depth = 1 + trial.random.below(9);
      const int64_t columns = (1 + trial.random.below(5)) * kValueBlock / 2;
      const std::vector<float> queries = trial.values<float>(kQueries * depth, kind);
      const std::vector<float> keys = trial.values<float>(key_count * depth);
      std::vector<float> packed(round_up(key_count, kKeyBlock) * depth);
      for (int64_t i = 0; i < std::ssize(packed); ++i) {
        const int64_t key = std::min(i / kKeyBlock / depth * kKeyBlock + i % kKeyBlock, key_count - 1);
        packed[i] = keys[key * depth + i / kKeyBlock % depth];
      }
      AttentionArgs args{.keys = trial.buffer(packed),
                         .values = trial.input<float>(key_count * round_up(columns, kValueBlock)),
                         .depth = depth,
                         .key_count = key_count,
                         .columns = columns,
                         .scale = 0.3F,
                         .divides = depth % 2 == 0,
                         .is_guarded = key_count % 2 == 1,
                         .scores = trial.output<float>(round_up(key_count, kKeyBlock) * together),
                         .output = trial.output<float>(columns * together)};
      std::vector<float> results;
      for (int64_t first = 0; first < kQueries; first += together) {
        std::vector<float> turned(depth * together);
        for (int64_t i = 0; i < depth * together; ++i)
          turned[i] = queries[(first + i % together) * depth + i / together];
        args.queries = trial.buffer(turned);
        trial.use(trial.table.attend)(args);
        for (int64_t i = 0; i < columns * together; ++i)
          results.push_back(args.output[i % columns * together + i / columns]);
      }
      trial.keep(text("attention over ", key_count, " keys"), results.data(), std::ssize(results));
    }
  }
}

void try_copies(Trial& trial) {
  for (int64_t columns = 1; columns <= 200; ++columns) {
    const Block block{2, columns};
    const int64_t stride = block.stride();
    auto* copied = trial.output<uint8_t>(block.size());
    trial.use(trial.table.copy_bytes)(trial.input<uint8_t>(block.size()), stride, copied, stride, block.rows,
                                      columns);
    trial.keep("copy_bytes" + block.name(), copied, block.size());

    const uint8_t* bytes = trial.input<uint8_t>(block.size());
    auto* widened = trial.output<int16_t>(block.size());
    trial.use(trial.table.widen_bytes)(bytes, stride, widened, 2 * stride, block.rows, columns);
    trial.keep("widen_bytes" + block.name(), widened, block.size());

    float* values = trial.input<float>(columns, Floats::wild);
    trial.use(trial.table.canonicalize_nans)(values, columns);
    // As bytes, since here the bits of a NaN matter.
    trial.keep(text("canonicalize_nans of ", columns), reinterpret_cast<const uint8_t*>(values), 4 * columns);
  }
}

template <class T, DType kType = dtype_of<T>()>
void try_integers(Trial& trial) {
  for (size_t number = 0; number < kFunctionCount; ++number) {
    for (const DType to : {kType, DType::boolean}) {
      const IntegerKernel kernel =
          trial.use(trial.table.integer_kernel)(static_cast<Function>(number), kType, to);
      for (const int64_t count : {1, 16, 48, 211}) {
        if (kernel == nullptr) continue;
        auto* output = trial.buffer(std::vector<uint8_t>(count * size_of(to)));
        kernel({{trial.input<T>(count), trial.input<T>(count), trial.input<T>(count)}, output, count});
        trial.keep(text(kFunctions[number].name, " of ", count, " ", kType, " as ", to), output,
                   count * size_of(to));
      }
    }
  }
}

/// These kernels must also agree with the conversion that the reference uses.
template <class T, DType kType = dtype_of<T>()>
void try_conversions(Trial& trial) {
  constexpr int64_t kCount = 411;
  for (const DType to : {DType::boolean, DType::u8, DType::i16, DType::i32, DType::i64, DType::f32}) {
    const IntegerKernel kernel = trial.use(trial.table.conversion_kernel)(kType, to);
    if (kernel == nullptr) continue;
    std::vector<T> values = trial.values<T>(kCount, Floats::wild);
    if constexpr (kType == DType::f32)
      std::ranges::copy(std::array{0x1p31F, -0x1p31F, 0x1.fffffep30F, -0x1.fffffep30F, -0.0F},
                        values.begin());
    const T* input = trial.buffer(values);
    std::vector<std::byte> expected(kCount * size_of(to));
    convert_elements(reinterpret_cast<const std::byte*>(input), kType, expected.data(), to, kCount);
    auto* output = trial.output<std::byte>(std::ssize(expected));
    kernel({{input}, output, kCount});
    EXPECT_TRUE(std::ranges::equal(expected, std::span(output, expected.size()))) << text(kType, " to ", to);
  }
}

template <class T>
void try_transposes(Trial& trial) {
  constexpr int64_t kBytes = sizeof(T);
  for (const int64_t rows : {1, 3, 4, 7, 9, 16, 37}) {
    for (const int64_t count : {2, 4, 8, 13, 17, 70}) {
      const Block from{count, rows};
      const Block to{rows, count};
      auto* output = trial.output<T>(to.size());
      trial.use(trial.table.transpose[kBytes / 2])(trial.input<T>(from.size()), kBytes * from.stride(),
                                                   output, kBytes * to.stride(), rows, count);
      trial.keep(text("transpose of ", dtype_of<T>(), to.name()), output, to.size());
    }
  }
}

void try_merges(Trial& trial) {
  constexpr int64_t kRows = 7;
  for (const int64_t stride : {9, 16}) {
    Shuffle shuffle{};
    for (int i = 0; i < 16; ++i)
      shuffle.indices[i] = i < stride && i % 3 != 0 ? trial.random.below(16) : kNoByte;
    const int64_t size = (kRows - 1) * stride + 16;
    auto* output = trial.output<uint8_t>(size);
    std::iota(output, output + size, 0);
    trial.use(trial.table.merge_bytes)(
        {trial.input<uint8_t>((kRows - 1) * 5 + 16), 5, output, stride, kRows, &shuffle, 1});
    trial.keep(text("merge_bytes at a stride of ", stride), output, size);
  }
}

template <int64_t kFromStride>
void try_shuffles(Trial& trial) {
  constexpr int64_t kReach = 200;
  constexpr Block kTo{11, 21};
  for (int64_t parts = 1; parts <= 16; ++parts) {
    std::vector<Shuffle> shuffles;
    for (const int64_t to : {0, 5}) {
      for (int64_t part = 0; part < parts; ++part) {
        Shuffle& shuffle = shuffles.emplace_back(Shuffle{trial.random.below(kReach - 15), to});
        for (int i = 0; i < 16; ++i)
          shuffle.indices[i] = i % parts == part ? trial.random.below(16) : kNoByte;
      }
    }
    auto* output = trial.output<uint8_t>(kTo.size());
    trial.use(trial.table.shuffle_bytes)({trial.input<uint8_t>((kTo.rows - 1) * kFromStride + kReach),
                                          kFromStride, output, kTo.stride(), kTo.rows, trial.buffer(shuffles),
                                          std::ssize(shuffles)});
    trial.keep(text("shuffle_bytes from ", parts, " places at a stride of ", kFromStride), output,
               kTo.size());
  }
}

Trial try_everything(const Kernels& table) {
  Trial trial(table);
  for (const auto family : {try_functions,
                            try_codes<uint8_t>,
                            try_codes<int16_t>,
                            try_row_codes<uint8_t>,
                            try_row_codes<int16_t>,
                            try_softmax_codes<uint8_t>,
                            try_softmax_codes<int16_t>,
                            try_products,
                            try_winograd,
                            try_register_epilogues,
                            try_windows,
                            try_attention,
                            try_code_pools<uint8_t>,
                            try_code_pools<int16_t>,
                            try_reductions,
                            try_integers<uint8_t>,
                            try_integers<uint8_t, DType::boolean>,
                            try_integers<int16_t>,
                            try_integers<int32_t>,
                            try_integers<int64_t>,
                            try_conversions<uint8_t>,
                            try_conversions<uint8_t, DType::boolean>,
                            try_conversions<int16_t>,
                            try_conversions<int32_t>,
                            try_conversions<int64_t>,
                            try_conversions<float>,
                            try_copies,
                            try_transposes<uint8_t>,
                            try_transposes<int16_t>,
                            try_transposes<float>,
                            try_merges,
                            try_shuffles<16>,
                            try_shuffles<203>}) {
    family(trial);
  }
  return trial;
}

class Agreement : public InstructionSetTest {};
INSTANTIATE_FOR_INSTRUCTION_SETS(Agreement);

TEST_P(Agreement, OneNanIsMadeCanonicalWhereverItIs) {
  for (size_t place = 0; place < 150; ++place) {
    std::vector<float> values(150, 1e38F);
    std::vector<float> expected = values;
    values[place] = std::bit_cast<float>(0xFF800123U);
    expected[place] = std::numeric_limits<float>::quiet_NaN();
    table().canonicalize_nans(values.data(), std::ssize(values));
    EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(values)), std::as_bytes(std::span(expected))))
        << place;
  }
}

TEST_P(Agreement, EveryKernelGivesTheBitsOfTheScalarOne) {
  static const Trial expected = try_everything(choose_kernels("scalar"));
  const Trial actual = try_everything(table());
  ASSERT_EQ(actual.results.size(), expected.results.size());
  for (size_t i = 0; i < expected.results.size(); ++i) {
    const auto& [call, bits] = expected.results[i];
    const auto [wanted, found] = std::ranges::mismatch(bits, actual.results[i].bits);
    EXPECT_TRUE(wanted == bits.end()) << call << ": element " << wanted - bits.begin() << " has the bits "
                                      << std::hex << *found << " instead of " << *wanted;
  }

  for (size_t offset = offsetof(Kernels, apply); offset < sizeof(Kernels); offset += sizeof(void*)) {
    void* entry = nullptr;
    std::memcpy(static_cast<void*>(&entry), reinterpret_cast<const char*>(&table()) + offset, sizeof entry);
    EXPECT_TRUE(entry == nullptr || actual.used_bytes.contains(offset))
        << "nothing here tries the member of Kernels at offset " << offset;
  }
}

}  // namespace
}  // namespace intaglio::kernels
