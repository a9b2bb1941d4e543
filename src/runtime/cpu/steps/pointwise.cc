// A step that is only its epilogue.
#include "runtime/cpu/epilogue/epilogue.h"
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {
namespace {

/// Half a tile, which leaves the first-level cache some room for the operands.
constexpr int64_t kFloats = kTileFloats / 2;

class Pointwise final : public Operation {
 public:
  explicit Pointwise(const Preparation& preparation) : epilogue_(preparation, false) {}

  void run(const Invocation& call) const override {
    const BoundEpilogue epilogue(epilogue_, call);
    const int64_t rows = epilogue.rows();
    const int64_t columns = epilogue.columns();
    // The kernels go down columns, so a tile is tall, or else one row that the epilogue can fold.
    const int64_t tile_columns = std::min(columns, columns >= kFloats ? kFloats : kTileFloats / 16);
    const bool is_dense = epilogue_.joins_rows() && columns < 3 * kernels::kColumnBlock;
    const int64_t stride = Tile{.columns = tile_columns, .is_dense = is_dense}.stride();
    const int64_t tile_rows = std::min(rows, is_dense ? kFloats / stride / 16 * 16 : kFloats / stride);
    const int64_t tiles_across = ceil_div(columns, tile_columns);
    call.workers.parallel_items(ceil_div(rows, tile_rows) * tiles_across, tile_rows * tile_columns,
                                [&](int64_t begin, int64_t end, std::byte* scratch) {
                                  for (int64_t tile = begin; tile < end; ++tile) {
                                    const int64_t row = tile / tiles_across * tile_rows;
                                    const int64_t column = tile % tiles_across * tile_columns;
                                    epilogue.finish({row, std::min(tile_rows, rows - row), column,
                                                     std::min(tile_columns, columns - column), is_dense},
                                                    scratch);
                                  }
                                });
  }

  [[nodiscard]] int64_t scratch_bytes() const override { return epilogue_.scratch_bytes(); }

 private:
  CompiledEpilogue epilogue_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Pointwise& /*kind*/) {
  return std::make_unique<Pointwise>(preparation);
}

}  // namespace intaglio::runtime
