#include "runtime/cpu/gemm/packed_weights.h"

namespace intaglio::runtime {

StagedPixel pixel_for_product(const Preparation& preparation, const ConvWeights& weights) {
  const int64_t bytes = size_of(weights.product->activations);
  const bool widens = bytes != size_of(preparation.input(0).dtype);
  return {widens ? preparation.kernels.widen_bytes : preparation.kernels.copy_bytes, weights.group_inputs,
          bytes};
}

template <class Visit>
void PackedWeights::for_each_piece(std::byte* stored, std::byte* packed, Visit visit) const {
  for (int64_t group = 0; group < groups_; ++group) {
    for (int64_t first = 0; first < columns_; first += product_.panel_columns) {
      for (const Span& span : spans_) {
        const int64_t offset =
            ((group * columns_ + first) * stored_depth_ + span.first) * size_of(stored_type_);
        packed += visit({stored + offset, stored_type_, span.count,
                         std::min(product_.panel_columns, columns_ - first), stored_depth_},
                        packed);
      }
    }
  }
}

PackedWeights::PackedWeights(const Preparation& preparation, const ConvWeights& weights,
                             std::span<const int32_t> taps, const CompiledEpilogue& epilogue)
    : product_(*weights.product),
      stored_type_(weights.weight_type),
      stored_depth_(weights.depth()),
      share_(weights.share),
      groups_(weights.groups),
      columns_(weights.group_outputs),
      padded_columns_(share_ > 1 ? columns_ : round_up(columns_, product_.tile_columns)),
      pixels_(weights.pixels),
      // The product writes whole vectors. With one panel and one chunk, the next row overwrites the excess.
      is_dense_(pixels_ > 1 || share_ > 1 ||
                (epilogue.joins_rows() && groups_ == 1 && weights.chunk == 0 &&
                 padded_columns_ <= product_.panel_columns)),
      can_unpack_(product_.unpack != nullptr && weights.is_as_stored()),
      multipliers_(groups_ * padded_columns_ * share_),
      biases_(multipliers_.size()) {
  for (int64_t output = 0; output < groups_ * columns_ * share_; ++output) {
    const int64_t place = output / columns_ * padded_columns_ + output % columns_;
    multipliers_[place] = weights.multipliers[output % weights.multipliers.size()];
    biases_[place] = weights.biases[output % weights.biases.size()];
  }
  find_stretches(weights, taps);
  // A register epilogue needs registers of its own, so its blocks have fewer rows and read the weights more
  // often. The weights should therefore fit the first-level cache, and longer sums go through a tile.
  constexpr int64_t kMostWordsInRegisters = 96;
  ends_in_registers_ = epilogue.fits_registers() && product_.multiply_into != nullptr &&
                       depth_ <= kMostWordsInRegisters &&
                       std::ranges::count(stretches_, true, &kernels::Stretch::ends_chunk) == 1;
  Shape layout = {pixels_, share_};
  for (const Span& span : spans_) layout.push_back(span.count);
  weights_ = preparation.cache.get("packed", std::move(layout), [&] {
    AlignedBuffer all(groups_ * padded_columns_ * depth_ * word_bytes());
    // The cast is safe, since packing only reads the weights.
    for_each_piece(const_cast<std::byte*>(weights.data), all.data(),
                   [&](const kernels::StoredWeights& piece, std::byte* packed) {
                     return product_.pack(preparation.kernels, product_, piece, packed);
                   });
    return all;
  });
}

/// A stretch goes on until the next tap lies elsewhere, or a chunk ends.
void PackedWeights::find_stretches(const ConvWeights& weights, std::span<const int32_t> taps) {
  const int64_t element_bytes = size_of(product_.activations);
  const int64_t inputs = weights.group_inputs;
  const int64_t chunk = weights.chunk == 0 ? weights.depth() : weights.chunk;
  for (int64_t k = 0, count = 0; k < weights.depth(); k += count) {
    const int64_t offset = taps[k / inputs] + k % inputs * element_bytes;
    count = std::min(inputs - k % inputs, chunk - k % chunk);
    if (k % chunk == 0 || offset != stretches_.back().offset_bytes + spans_.back().count * element_bytes) {
      stretches_.push_back({.offset_bytes = offset});
      spans_.push_back({k, 0});
    }
    spans_.back().count += count;
    stretches_.back().words = round_up(ceil_div(spans_.back().count, product_.tile_depth), share_);
    stretches_.back().ends_chunk = (k + count) % chunk == 0 || k + count == weights.depth();
  }
  if (stretches_.empty()) stretches_.push_back({});
  for (const kernels::Stretch& stretch : stretches_) depth_ += stretch.words;
}

Unpacker PackedWeights::unpacker() const {
  if (!can_unpack_) return {};
  return [this](std::byte* stored) {
    for_each_piece(stored, weights_->data(),
                   [&](const kernels::StoredWeights& piece, const std::byte* packed) {
                     return product_.unpack(product_, packed, piece);
                   });
  };
}

int64_t PackedWeights::tile_rows(int64_t rows, int threads) const {
  constexpr int64_t kTilesPerThread = 8;
  const int64_t tallest = (ends_in_registers_ ? 3 : 1) * rows_in_memory();
  if (threads == 1) return tallest;
  const int64_t even = ceil_div(rows * groups_ * column_tiles(), kTilesPerThread * threads);
  return std::clamp<int64_t>(round_up(even, 8), 16, rows_in_memory());
}

void PackedWeights::multiply(const Patches& patches, int64_t first_row, int64_t rows, int64_t group,
                             int64_t column_tile, const BoundEpilogue& epilogue, std::byte* scratch) const {
  const int64_t column = column_tile * kTileColumns;
  const int64_t packed_column = group * padded_columns_ + column;
  Tile tile{first_row * pixels_, rows * pixels_, group * columns_ + column,
            std::min(kTileColumns, columns_ - column), is_dense_};
  kernels::GemmArgs args{.patches = patches.data,
                         .patch_stride_bytes = patches.stride_bytes,
                         .origins = patches.origins,
                         .stretches = stretches_.data(),
                         .weights = weights_->data() + packed_column * depth_ * word_bytes(),
                         .depth = depth_,
                         .multipliers = multipliers_.data() + packed_column,
                         .biases = biases_.data() + packed_column,
                         .output = reinterpret_cast<float*>(scratch),
                         .output_stride = tile.stride(),
                         .rows = rows,
                         .columns = std::min(kTileColumns, padded_columns_ - column)};
  if (pixels_ > 1) tile.columns /= pixels_;
  if (BoundRegisterEpilogue in_registers;
      ends_in_registers_ && rows >= kernels::kEpilogueRows && epilogue.bind(tile, pixels_, in_registers))
    return product_.multiply_into(args, in_registers);

  for (int64_t row = 0; row < rows; row += args.rows, tile.first_row += tile.rows) {
    args.patches = patches.from_row(row).data;
    args.origins = patches.from_row(row).origins;
    args.rows = std::min(rows_in_memory(), rows - row);
    tile.rows = args.rows * pixels_;
    epilogue.expect(tile);
    product_.multiply(args);
    epilogue.finish(tile, scratch);
  }
}

}  // namespace intaglio::runtime
