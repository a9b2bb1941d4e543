#include "runtime/cpu/gemm/narrow_attention.h"

namespace intaglio::runtime {

using kernels::kKeyBlock;
using kernels::kValueBlock;

int64_t NarrowAttention::scratch_floats(const kernels::Kernels& kernels, int64_t depth, int64_t keys,
                                        int64_t columns) {
  keys = round_up(keys, kKeyBlock);
  columns = round_up(columns, kValueBlock);
  return 2 * kernels.lanes * (depth + keys + columns) + keys * (depth + columns);
}

NarrowAttention::NarrowAttention(const kernels::Kernels& kernels, const kernels::StridedMatrix<float>& keys,
                                 const kernels::StridedMatrix<float>& values, Scale scale, bool is_guarded,
                                 float* scratch)
    : kernels_(kernels),
      queries_(scratch),
      args_{.queries = queries_,
            .depth = keys.depth,
            .key_count = keys.columns,
            .columns = round_up(values.columns, kValueBlock / 2),
            .scale = scale.value,
            .divides = scale.divides,
            .is_guarded = is_guarded} {
  args_.scores = queries_ + tile_rows() * keys.depth;
  args_.output = args_.scores + tile_rows() * round_up(keys.columns, kKeyBlock);
  float* packed = args_.output + tile_rows() * args_.columns;

  args_.keys = packed;
  for (int64_t first = 0; first < keys.columns; first += kKeyBlock) {
    for (int64_t k = 0; k < keys.depth; ++k) {
      for (int64_t key = first; key < first + kKeyBlock; ++key)
        *packed++ = keys.at(k, std::min(key, keys.columns - 1));
    }
  }
  args_.values = packed;
  for (int64_t first = 0; first < values.columns; first += kValueBlock) {
    for (int64_t key = 0; key < values.depth; ++key) {
      for (int64_t column = first; column < first + kValueBlock; ++column)
        *packed++ = column < values.columns ? values.at(key, column) : 0;
    }
  }
}

void NarrowAttention::run(const kernels::Source& queries, const Tile& tile, float* output) const {
  for (int64_t row = 0; row < tile_rows(); ++row) {
    const float* query =
        static_cast<const float*>(queries.data) + std::min(row, tile.rows - 1) * queries.row_stride;
    for (int64_t k = 0; k < args_.depth; ++k) queries_[k * tile_rows() + row] = query[k];
  }
  kernels_.attend(args_);
  for (int64_t row = 0; row < tile.rows; ++row, output += tile.stride()) {
    for (int64_t column = 0; column < tile.columns; ++column)
      output[column] = args_.output[column * tile_rows() + row];
  }
}

}  // namespace intaglio::runtime
