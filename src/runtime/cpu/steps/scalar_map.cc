// Conversions, and pointwise functions of integers. The compiler vectorizes them, for any CPU.
#include <utility>

#include "numerics/integer_arithmetic.h"
#include "runtime/cpu/elements.h"
#include "runtime/cpu/operation.h"
#include "runtime/cpu/walk.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio::runtime {
namespace {

constexpr int64_t kChunk = 1024;
using Chunk = std::array<int64_t, kChunk>;

std::byte* bytes_of(Chunk& chunk) { return reinterpret_cast<std::byte*>(chunk.data()); }

void copy_strided(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride, int64_t count,
                  int64_t bytes) {
  visit_size(bytes, [=]<class T>(T) {
    const auto* first = reinterpret_cast<const T*>(from);
    if (from_stride == 0 && to_stride == 1) {
      std::fill_n(reinterpret_cast<T*>(to), count, *first);
      return;
    }
    for (int64_t i = 0; i < count; ++i) reinterpret_cast<T*>(to)[i * to_stride] = first[i * from_stride];
  });
}

/// The type in which a function is evaluated.
DType working_type(DType dtype) {
  if (dtype == DType::boolean) return DType::u8;
  return is_integer(dtype) ? dtype : DType::i64;
}

class ScalarMap final : public Operation {
 public:
  /// Without a function, the step only converts the element type.
  ScalarMap(const Preparation& preparation, std::optional<Function> function)
      : from_(preparation.input(0).dtype),
        to_(preparation.step.output.dtype),
        working_(function ? working_type(from_) : from_),
        loop_(function ? arithmetic::integer_loop(*function, working_) : nullptr) {}

  void run(const Invocation& call) const override {
    std::array<const int64_t*, 4> strides = {call.output.strides.data()};
    for (size_t i = 0; i < call.inputs.size(); ++i) strides[i + 1] = call.inputs[i].strides.data();
    Walk walk(call.output.shape(), std::span(strides).first(call.inputs.size() + 1));
    walk.lengthen_runs();
    call.workers.parallel_items(walk.count(), 1, [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
      walk.for_each_run(begin, end, [&](int64_t /*position*/, int64_t length, const Walk::Offsets& offsets) {
        for (int64_t done = 0; done < length; done += kChunk)
          map_chunk(call, offsets, walk.run_strides(), done, std::min(length - done, kChunk));
      });
    });
  }

 private:
  /// Dense elements of the right type are read and written in place.
  void map_chunk(const Invocation& call, const Walk::Offsets& offsets, const Walk::Offsets& strides,
                 int64_t first, int64_t count) const {
    std::array<Chunk, 5> chunks;
    std::byte* const spare = bytes_of(chunks[3]);
    std::array<const std::byte*, 3> operands{};
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const std::byte* elements = call.inputs[i].at(offsets[i + 1] + first * strides[i + 1]);
      if (strides[i + 1] != 1) {
        std::byte* dense = working_ == from_ ? bytes_of(chunks[i]) : spare;
        copy_strided(std::exchange(elements, dense), strides[i + 1], dense, 1, count,
                     call.inputs[i].element_bytes);
      }
      if (working_ != from_)
        convert_elements(std::exchange(elements, bytes_of(chunks[i])), from_, bytes_of(chunks[i]), working_,
                         count);
      std::fill(operands.begin() + i, operands.end(), elements);
    }
    std::byte* const output = call.output.at(offsets[0] + first * strides[0]);
    std::byte* const dense = strides[0] == 1 ? output : bytes_of(chunks[4]);
    const bool converts = loop_ == nullptr || working_ != to_;
    if (loop_ != nullptr) loop_(operands, converts ? spare : dense, count);
    if (converts) convert_elements(loop_ != nullptr ? spare : operands[0], working_, dense, to_, count);
    if (dense != output) copy_strided(dense, 1, output, strides[0], count, call.output.element_bytes);
  }

  DType from_;
  DType to_;
  DType working_;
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
