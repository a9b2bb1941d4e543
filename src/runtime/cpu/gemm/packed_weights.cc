#include "runtime/cpu/gemm/packed_weights.h"

#include "runtime/cpu/gemm/panels.h"

namespace intaglio::runtime {

StagedPixel pixel_for_product(const Preparation& preparation, const Filter& filter) {
  const int64_t bytes = 4 / filter.gemm.elements_per_word;
  const bool widens = bytes != size_of(preparation.input(0).dtype);
  return {widens ? preparation.kernels.widen_bytes : preparation.kernels.copy_bytes, filter.group_inputs,
          bytes};
}

template <class Byte, class Visit>
void PackedFilter::with_types(Byte* stored, Visit visit) const {
  const auto as = [&]<class Packed, class Stored>(Packed, Stored) {
    using Element = std::conditional_t<std::is_const_v<Byte>, const Stored, Stored>;
    visit(weights_.data<Packed>(), reinterpret_cast<Element*>(stored));
  };
  if (gemm_.elements_per_word == 1) return as(float{}, float{});
  if (gemm_.elements_per_word == 4) return as(int8_t{}, int8_t{});
  if (stored_type_ == DType::i8) return as(int16_t{}, int8_t{});
  as(int16_t{}, int16_t{});
}

template <class Packed, class Stored, class Visit>
void PackedFilter::for_each_panel(Packed* packed, Stored* stored, Visit visit) const {
  for (int64_t group = 0; group < groups_; ++group) {
    for (int64_t first = 0; first < columns_; first += kernels_.panel_columns) {
      const int64_t columns = std::min(kernels_.panel_columns, columns_ - first);
      Stored* column = stored + (group * columns_ + first) * stored_depth_;
      for (const Span& span : spans_) {
        visit(packed, column + span.first, span.count, columns);
        packed += round_up(span.count, gemm_.elements_per_word) * round_up(columns, kernels_.lanes);
      }
    }
  }
}

template <class Packed, class Stored>
void PackedFilter::pack_shares(Packed* packed, const Stored* stored) const {
  const int64_t elements = share_ * gemm_.elements_per_word;
  for (const auto& [first, count] : spans_) {
    for (int64_t k = 0; k < count; k += elements) {
      for (int64_t column = 0; column < columns_; ++column, packed += elements)
        std::copy_n(stored + column * stored_depth_ + first + k, std::min(elements, count - k), packed);
    }
  }
}

PackedFilter::PackedFilter(const Preparation& preparation, const Filter& filter,
                           std::span<const int32_t> taps, const CompiledFormula& formula)
    : kernels_(preparation.kernels),
      gemm_(filter.gemm),
      stored_type_(filter.weight_type),
      stored_depth_(filter.depth()),
      share_(filter.share),
      groups_(filter.groups),
      columns_(filter.group_outputs),
      padded_columns_(share_ > 1 ? columns_ : round_up(columns_, kernels_.lanes)),
      pixels_(filter.pixels),
      // The product writes whole vectors. Within one panel and one chunk, each row mends what the one before
      // spilled.
      is_dense_(pixels_ > 1 || share_ > 1 ||
                (formula.joins_rows() && groups_ == 1 && filter.chunk == 0 &&
                 padded_columns_ <= kernels_.panel_columns)),
      can_unpack_(share_ == 1 && filter.is_as_stored()),
      multipliers_(groups_ * padded_columns_ * share_),
      biases_(multipliers_.size()) {
  for (int64_t output = 0; output < groups_ * columns_ * share_; ++output) {
    const int64_t place = output / columns_ * padded_columns_ + output % columns_;
    multipliers_[place] = filter.multipliers[output % filter.multipliers.size()];
    biases_[place] = filter.biases[output % filter.biases.size()];
  }
  find_stretches(filter, taps);
  // A chain takes lower blocks, which read the weights more often. So those should stay in the first cache.
  constexpr int64_t kMostChainedWords = 96;
  can_chain_ = formula.is_chain() && share_ == 1 && depth_ <= kMostChainedWords &&
               std::ranges::count(stretches_, true, &kernels::Stretch::ends_chunk) == 1;
  weights_ = AlignedBuffer(groups_ * padded_columns_ * depth_ * 4);
  with_types(filter.weights, [&]<class Packed, class Stored>(Packed* packed, const Stored* stored) {
    if (share_ > 1) return pack_shares(packed, stored);
    for_each_panel(packed, stored, [&](Packed* panel, const Stored* first, int64_t depth, int64_t columns) {
      pack_panels<Packed, Stored>(kernels_, {first, depth, columns, 1, stored_depth_}, panel);
    });
  });
}

/// A stretch goes on until the next tap lies elsewhere, or a chunk ends.
void PackedFilter::find_stretches(const Filter& filter, std::span<const int32_t> taps) {
  const int64_t element_bytes = 4 / gemm_.elements_per_word;
  const int64_t inputs = filter.group_inputs;
  const int64_t chunk = filter.chunk == 0 ? filter.depth() : filter.chunk;
  for (int64_t k = 0, count = 0; k < filter.depth(); k += count) {
    const int64_t offset = taps[k / inputs] + k % inputs * element_bytes;
    count = std::min(inputs - k % inputs, chunk - k % chunk);
    if (k % chunk == 0 || offset != stretches_.back().offset_bytes + spans_.back().count * element_bytes) {
      stretches_.push_back({.offset_bytes = offset});
      spans_.push_back({k, 0});
    }
    spans_.back().count += count;
    stretches_.back().words = round_up(ceil_div(spans_.back().count, gemm_.elements_per_word), share_);
    stretches_.back().ends_chunk = (k + count) % chunk == 0 || k + count == filter.depth();
  }
  if (stretches_.empty()) stretches_.push_back({});
  for (const kernels::Stretch& stretch : stretches_) depth_ += stretch.words;
}

Unpacker PackedFilter::unpacker() const {
  if (!can_unpack_) return {};
  return [this](std::byte* weights) {
    with_types(weights, [&]<class Packed, class Stored>(const Packed* packed, Stored* stored) {
      for_each_panel(packed, stored, [&](const Packed* panel, Stored* first, int64_t depth, int64_t columns) {
        for (int64_t column = 0; column < columns; ++column)
          unpack_column(panel, round_up(columns, kernels_.lanes), column,
                        std::span(first + column * stored_depth_, depth));
      });
    });
  };
}

int64_t PackedFilter::tile_rows(int64_t rows, int threads) const {
  constexpr int64_t kTilesPerThread = 8;
  const int64_t tallest = (can_chain_ ? 3 : 1) * rows_in_memory();
  if (threads == 1) return tallest;
  const int64_t even = ceil_div(rows * groups_ * column_tiles(), kTilesPerThread * threads);
  return std::clamp<int64_t>(round_up(even, 8), 16, rows_in_memory());
}

void PackedFilter::multiply(const Patches& patches, int64_t first_row, int64_t rows, int64_t group,
                            int64_t column_tile, const BoundFormula& formula, std::byte* scratch) const {
  const int64_t column = column_tile * kTileColumns;
  const int64_t packed_column = group * padded_columns_ + column;
  Tile tile{first_row * pixels_, rows * pixels_, group * columns_ + column,
            std::min(kTileColumns, columns_ - column), is_dense_};
  kernels::GemmArgs args{.patches = patches.data,
                         .patch_stride_bytes = patches.stride_bytes,
                         .origins = patches.origins,
                         .stretches = stretches_.data(),
                         .weights = weights_.data<int32_t>() + packed_column * depth_,
                         .depth = depth_,
                         .multipliers = multipliers_.data() + packed_column,
                         .biases = biases_.data() + packed_column,
                         .output = reinterpret_cast<float*>(scratch),
                         .output_stride = tile.stride(),
                         .rows = rows,
                         .columns = std::min(kTileColumns, padded_columns_ - column)};
  if (pixels_ > 1) tile.columns /= pixels_;
  if (BoundChain chain; can_chain_ && rows >= kernels::kChainRows && formula.bind(tile, pixels_, chain))
    return gemm_.multiply_into(args, chain);

  for (int64_t row = 0; row < rows; row += args.rows, tile.first_row += tile.rows) {
    args.patches = patches.from_row(row).data;
    args.origins = patches.from_row(row).origins;
    args.rows = std::min(rows_in_memory(), rows - row);
    tile.rows = args.rows * pixels_;
    formula.expect(tile);
    (share_ > 1 ? gemm_.multiply_narrow : gemm_.multiply)(args);
    formula.finish(tile, scratch);
  }
}

}  // namespace intaglio::runtime
