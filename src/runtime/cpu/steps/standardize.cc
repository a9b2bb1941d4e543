// A layer normalization, a tile of whole rows at a time. Its scales and shifts are in the epilogue.
#include "runtime/cpu/epilogue/epilogue.h"
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {
namespace {

static_assert(kLongestStandardizedRow <= kTileFloats);

class Standardize final : public Operation {
 public:
  explicit Standardize(const Preparation& preparation)
      : kernel_(preparation.kernels.standardize_rows),
        epsilon_(preparation.constant<float>(1, {}).front()),
        epilogue_(preparation, true) {}

  void run(const Invocation& call) const override {
    const BoundEpilogue epilogue(epilogue_, call);
    const Operand& input = call.inputs[0];
    const Walk rows(call.output.shape().first(input.rank - 1), {input.strides.data()});
    const int64_t columns = epilogue.columns();
    const int64_t stride = Tile{.columns = columns}.stride();
    const int64_t tile_rows = kTileFloats / stride;
    const auto run_tile = [&](const Tile& tile, std::byte* scratch) {
      rows.for_each_run(
          tile.first_row, tile.first_row + tile.rows, [&](int64_t row, int64_t count, const auto& offsets) {
            kernel_({.inputs = {{input.at(offsets[0]), rows.run_strides()[0]}},
                     .output = reinterpret_cast<float*>(scratch) + (row - tile.first_row) * stride,
                     .output_stride = stride,
                     .rows = count,
                     .columns = columns,
                     .parameters = {epsilon_}});
          });
      epilogue.finish(tile, scratch);
    };
    call.workers.parallel_items(rows.count(), columns, [&](int64_t begin, int64_t end, std::byte* scratch) {
      for (int64_t row = begin; row < end; row += tile_rows)
        run_tile({row, std::min(tile_rows, end - row), 0, columns}, scratch);
    });
  }

  [[nodiscard]] int64_t scratch_bytes() const override { return epilogue_.scratch_bytes(); }

 private:
  kernels::BlockKernel kernel_;
  float epsilon_;
  CompiledEpilogue epilogue_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Standardize& /*kind*/) {
  return std::make_unique<Standardize>(preparation);
}

}  // namespace intaglio::runtime
