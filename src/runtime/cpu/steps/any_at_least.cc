// Finds the rows of codes in which some score reaches its threshold.
#include <cstring>
#include <limits>

#include "runtime/cpu/operation.h"
#include "runtime/cpu/walk.h"

namespace intaglio::runtime {
namespace {

/// Compares sixteen bytes at a time. Every CPU that we support has instructions for that.
template <class Code>
class AnyAtLeast final : public Operation {
 public:
  explicit AnyAtLeast(const Preparation& preparation) {
    using Limits = std::numeric_limits<Code>;
    for (const int32_t threshold : preparation.constant<int32_t>(1, {preparation.input(0).shape.back()})) {
      passes_all_ |= threshold <= Limits::min();
      highest_failing_.push_back(std::clamp<int64_t>(int64_t{threshold} - 1, Limits::min(), Limits::max()));
    }
  }

  void run(const Invocation& call) const override {
    const Operand& codes = call.inputs[0];
    const Walk rows(codes.shape().first(codes.rank - 1), {codes.strides.data(), call.output.strides.data()});
    call.workers.parallel_items(
        rows.count(), codes.columns() / 4, [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
          rows.for_each_run(begin, end, [&](int64_t /*row*/, int64_t count, const auto& offsets) {
            for (int64_t i = 0; i < count; ++i) {
              *call.output.at<uint8_t>(offsets[1] + i * rows.run_strides()[1]) =
                  passes(codes.at<Code>(offsets[0] + i * rows.run_strides()[0])) ? 1 : 0;
            }
          });
        });
  }

 private:
  typedef Code Vector __attribute__((vector_size(16)));  // NOLINT(modernize-use-using): GCC needs it
  static constexpr int64_t kLanes = sizeof(Vector) / sizeof(Code);

  [[nodiscard]] bool passes(const Code* row) const {
    const auto load = [](const Code* codes) {
      Vector vector;
      std::memcpy(&vector, codes, sizeof vector);
      return vector;
    };
    const int64_t count = std::ssize(highest_failing_);
    int64_t column = 0;
    decltype(Vector{} > Vector{}) above{};
    for (; column + kLanes <= count; column += kLanes)
      above |= load(row + column) > load(&highest_failing_[column]);
    uint64_t halves[2];
    std::memcpy(halves, &above, sizeof halves);
    bool any = passes_all_ || (halves[0] | halves[1]) != 0;
    for (; column < count; ++column) any |= row[column] > highest_failing_[column];
    return any;
  }

  std::vector<Code> highest_failing_;
  bool passes_all_ = false;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::AnyAtLeast& /*kind*/) {
  const View& codes = preparation.input(0);
  if (codes.dtype == DType::u8) return std::make_unique<AnyAtLeast<uint8_t>>(preparation);
  require(codes.dtype == DType::i16, "it takes only codes");
  return std::make_unique<AnyAtLeast<int16_t>>(preparation);
}

}  // namespace intaglio::runtime
