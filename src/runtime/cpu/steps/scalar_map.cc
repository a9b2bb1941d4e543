// Conversions, and pointwise functions of integers.
#include <utility>

#include "numerics/integer_arithmetic.h"
#include "runtime/cpu/matrix_copy.h"
#include "runtime/cpu/operation.h"
#include "runtime/cpu/walk.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio::runtime {
namespace {

using Chunk = std::array<int64_t, 768>;

std::byte* bytes_of(Chunk& chunk) { return reinterpret_cast<std::byte*>(chunk.data()); }

/// The elements of one operand in a chunk, with strides that count elements.
struct Block {
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;

  [[nodiscard]] bool is_dense() const {
    return row_stride == columns && (columns == 1 || column_stride == 1);
  }
  [[nodiscard]] Block dense() const { return {rows, columns, columns, 1}; }
};

/// The type in which a function is evaluated.
DType working_type(DType dtype) {
  if (dtype == DType::boolean) return DType::u8;
  return is_integer(dtype) ? dtype : DType::i64;
}

class ScalarMap final : public Operation {
 public:
  /// Without a function, the step only converts the element type.
  ScalarMap(const Preparation& preparation, std::optional<Function> function)
      : kernels_(preparation.kernels),
        from_(preparation.input(0).dtype),
        to_(preparation.step.output.dtype),
        kernel_(function ? kernels_.integer_kernel(*function, from_, to_)
                         : kernels_.conversion_kernel(from_, to_)),
        working_(function && kernel_ == nullptr ? working_type(from_) : from_),
        chunk_(int64_t{sizeof(Chunk)} / std::max({size_of(from_), size_of(to_), size_of(working_)})),
        loop_(function && kernel_ == nullptr ? arithmetic::integer_loop(*function, working_) : nullptr) {}

  void run(const Invocation& call) const override {
    std::array<const int64_t*, 4> strides = {call.output.strides.data()};
    for (size_t i = 0; i < call.inputs.size(); ++i) strides[i + 1] = call.inputs[i].strides.data();
    Walk walk(call.output.shape(), std::span(strides).first(call.inputs.size() + 1));
    // A chunk holds several short rows, or else a part of a long one as rows of one element.
    const int64_t columns = walk.run_length() <= chunk_ / 4 ? std::max<int64_t>(walk.run_length(), 1) : 1;
    const Walk::Offsets across = walk.run_strides();
    if (columns > 1) walk.drop_runs();
    walk.lengthen_runs();
    call.workers.parallel_items(
        walk.count(), columns, [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
          walk.for_each_run(begin, end,
                            [&](int64_t /*position*/, int64_t rows, const Walk::Offsets& offsets) {
                              map_rows(call, offsets, rows, columns, walk.run_strides(), across);
                            });
        });
  }

 private:
  /// Dense elements of the right type are read and written in place.
  void map_rows(const Invocation& call, const Walk::Offsets& offsets, int64_t rows, int64_t columns,
                const Walk::Offsets& down, const Walk::Offsets& across) const {
    std::array<Chunk, 5> chunks;
    std::byte* const spare = bytes_of(chunks[3]);
    std::array<const std::byte*, 3> operands{};
    for (int64_t first = 0; first < rows; first += chunk_ / columns) {
      const int64_t chunk_rows = std::min(rows - first, chunk_ / columns);
      const int64_t count = chunk_rows * columns;
      const auto block_of = [&](size_t operand) {
        return Block{chunk_rows, columns, down[operand], across[operand]};
      };
      for (size_t i = 0; i < call.inputs.size(); ++i) {
        // What repeats in every row is still there from the first chunk.
        if (first > 0 && down[i + 1] == 0) continue;
        const std::byte* elements = call.inputs[i].at(offsets[i + 1] + first * down[i + 1]);
        if (const Block block = block_of(i + 1); !block.is_dense()) {
          std::byte* dense = working_ == from_ ? bytes_of(chunks[i]) : spare;
          copy_block(std::exchange(elements, dense), block, dense, block.dense(),
                     call.inputs[i].element_bytes);
        }
        if (working_ != from_)
          convert_elements(std::exchange(elements, bytes_of(chunks[i])), from_, bytes_of(chunks[i]), working_,
                           count);
        operands[i] = elements;
      }
      std::fill(operands.begin() + call.inputs.size(), operands.end(), operands[0]);
      const Block block = block_of(0);
      std::byte* const output = call.output.at(offsets[0] + first * down[0]);
      std::byte* const dense = block.is_dense() ? output : bytes_of(chunks[4]);
      if (kernel_ != nullptr) {
        kernel_({{operands[0], operands[1], operands[2]}, dense, count});
      } else {
        const bool converts = loop_ == nullptr || working_ != to_;
        if (loop_ != nullptr) loop_(operands, converts ? spare : dense, count);
        if (converts) convert_elements(loop_ != nullptr ? spare : operands[0], working_, dense, to_, count);
      }
      if (dense != output) copy_block(dense, block.dense(), output, block, call.output.element_bytes);
    }
  }

  void copy_block(const std::byte* from, Block source, std::byte* to, Block target, int64_t bytes) const {
    MatrixCopy{{source.rows, source.row_stride, target.row_stride},
               {source.columns, source.column_stride, target.column_stride},
               bytes}
        .run(kernels_, from, to);
  }

  const kernels::Kernels& kernels_;
  DType from_;
  DType to_;
  kernels::IntegerKernel kernel_;
  DType working_;
  /// The elements in a chunk.
  int64_t chunk_;
  arithmetic::IntegerLoop loop_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Convert& /*kind*/) {
  return std::make_unique<ScalarMap>(preparation, std::nullopt);
}

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Integers& kind) {
  return std::make_unique<ScalarMap>(preparation, kind.function);
}

}  // namespace intaglio::runtime
