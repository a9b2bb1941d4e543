// The product of two matrices that are both known only at run time. The right one is packed panel by panel.
#include "runtime/cpu/gemm/float_product.h"
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {
namespace {

class MatMul final : public Operation {
 public:
  explicit MatMul(const Preparation& preparation)
      : product_(preparation.kernels),
        epilogue_(preparation, true),
        most_depth_(preparation.input(0).shape.back()) {}

  void run(const Invocation& call) const override {
    const Operand& left = call.inputs[0];
    const Operand& right = call.inputs[1];
    const BoundEpilogue epilogue(epilogue_, call);
    const int batch_rank = call.output.rank - 2;
    const Walk batches(call.output.shape().first(batch_rank), {left.strides.data(), right.strides.data()});
    const int64_t rows = call.output.sizes[batch_rank];
    const int64_t depth = left.columns();
    const int64_t panels = ceil_div(epilogue.columns(), kTileColumns);

    call.workers.parallel_items(
        batches.count() * panels, rows * depth, [&](int64_t begin, int64_t end, std::byte* scratch) {
          auto* packed = reinterpret_cast<float*>(scratch + epilogue_.scratch_bytes());
          PackedColumns panel{};
          int64_t packed_offset = 0;
          for (int64_t task = begin; task < end; ++task) {
            const Walk::Offsets offsets = batches.offsets(task / panels);
            const int64_t column = task % panels * kTileColumns;
            const int64_t columns = std::min(kTileColumns, epilogue.columns() - column);
            // A matrix that is broadcast stays packed.
            if (task == begin || panels > 1 || offsets[1] != packed_offset)
              panel =
                  product_.pack_if_needed(right, packed_offset = offsets[1], depth, column, columns, packed);
            for (int64_t row = 0; row < rows; row += kTileRows) {
              const Tile tile{task / panels * rows + row, std::min(kTileRows, rows - row), column, columns};
              product_.multiply(left.at<float>(offsets[0] + row * left.strides[batch_rank]),
                                left.strides[batch_rank], tile.rows, panel, reinterpret_cast<float*>(scratch),
                                tile.stride());
              epilogue.finish(tile, scratch);
            }
          }
        });
  }

  [[nodiscard]] int64_t scratch_bytes() const override {
    return epilogue_.scratch_bytes() + most_depth_ * kTileColumns * int64_t{sizeof(float)};
  }

 private:
  static constexpr int64_t kTileRows = 48;

  FloatProduct product_;
  CompiledEpilogue epilogue_;
  int64_t most_depth_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::MatMul& /*kind*/) {
  return std::make_unique<MatMul>(preparation);
}

}  // namespace intaglio::runtime
