// Conversions, and pointwise functions of integers. They mostly see indices, so they have no vector kernels.
#include "numerics/integer_arithmetic.h"
#include "runtime/cpu/elements.h"
#include "runtime/cpu/operation.h"
#include "runtime/cpu/walk.h"
#include "support/convert.h"

namespace intaglio::runtime {
namespace {

constexpr int64_t kChunk = 256;
using Chunk = std::array<int64_t, kChunk>;

std::byte* bytes_of(Chunk& chunk) { return reinterpret_cast<std::byte*>(chunk.data()); }

void copy_strided(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride, int64_t count,
                  int64_t bytes) {
  visit_size(bytes, [&]<class T>(T) {
    for (int64_t i = 0; i < count; ++i)
      reinterpret_cast<T*>(to)[i * to_stride] = reinterpret_cast<const T*>(from)[i * from_stride];
  });
}

class ScalarMap final : public Operation {
 public:
  /// Without a function, the step only converts the element type.
  ScalarMap(const Preparation& preparation, std::optional<Function> function)
      : function_(function), from_(preparation.input(0).dtype), to_(preparation.step.output.dtype) {}

  void run(const Invocation& call) const override {
    std::array<const int64_t*, 4> strides = {call.output.strides.data()};
    for (size_t i = 0; i < call.inputs.size(); ++i) strides[i + 1] = call.inputs[i].strides.data();
    const Walk walk(call.output.shape(), std::span(strides).first(call.inputs.size() + 1));
    call.workers.parallel_items(walk.count(), 1, [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
      for (; begin < end; begin += kChunk) map_chunk(call, walk, begin, std::min(end - begin, kChunk));
    });
  }

 private:
  void map_chunk(const Invocation& call, const Walk& walk, int64_t begin, int64_t count) const {
    Chunk stored;
    std::array<Chunk, 3> values;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const Operand& input = call.inputs[i];
      walk.for_each_run(begin, begin + count, [&](int64_t position, int64_t length, const auto& offsets) {
        copy_strided(input.at(offsets[i + 1]), walk.run_strides()[i + 1],
                     bytes_of(stored) + (position - begin) * input.element_bytes, 1, length,
                     input.element_bytes);
      });
      convert_elements(bytes_of(stored), from_, bytes_of(values[i]), function_ ? DType::i64 : to_, count);
    }
    if (function_) {
      const Chunk& second = values[std::min<size_t>(1, call.inputs.size() - 1)];
      const Chunk& third = values[call.inputs.size() - 1];
      for (int64_t i = 0; i < count; ++i)
        stored[i] = arithmetic::evaluate_integers(*function_, from_, values[0][i], second[i], third[i]);
      convert_elements(bytes_of(stored), DType::i64, bytes_of(values[0]), to_, count);
    }
    const Operand& output = call.output;
    walk.for_each_run(begin, begin + count, [&](int64_t position, int64_t length, const auto& offsets) {
      copy_strided(bytes_of(values[0]) + (position - begin) * output.element_bytes, 1, output.at(offsets[0]),
                   walk.run_strides()[0], length, output.element_bytes);
    });
  }

  std::optional<Function> function_;
  DType from_;
  DType to_;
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
