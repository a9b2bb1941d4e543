#include <bit>
#include <cstring>
#include <limits>

#include "base/arithmetic.h"
#include "runtime/sliding.h"
#include "runtime/steps/steps.h"

namespace intaglio::runtime {
namespace {

/// Codes are compared as they are, sixteen bytes at a time. Every CPU that we support has instructions for
/// that.
template <class Code>
class MaxOfCodes final : public Operation {
 public:
  MaxOfCodes(const Preparation& preparation, const Window& window)
      : window_(window),
        lowest_(preparation.input(0).shape.back(), std::numeric_limits<Code>::min()),
        staging_(preparation.kernels, window,
                 {preparation.kernels.copy_bytes, std::ssize(lowest_), sizeof(Code)},
                 std::max<int64_t>(4 * window.height.overlap(), 2), 256) {
    const View& output = preparation.step.output;
    require_rows(output);
    require(output.dtype == dtype_of<Code>() && output.shape.back() == std::ssize(lowest_) &&
                preparation.step.formula.terms.empty(),
            "its input and output do not fit");
  }

  void run(const Invocation& call) const override {
    const Operand& output = call.output;
    const Walk pixels(output.shape().first(output.rank - 1), {output.strides.data()});
    call.workers.parallel_for(
        staging_.region_count(output.sizes[0]), [&](int64_t begin, int64_t end, std::byte* staged) {
          for (int64_t index = begin; index < end; ++index) {
            const Region region = staging_.region(index);
            staging_.fill(call.inputs[0], region, {0, std::ssize(lowest_), lowest_.data()}, staged);
            for (int64_t line = 0; line < region.lines; ++line) {
              const int64_t first = window_.row(region.plane, region.first_line + line, region.first_pixel);
              pixels.for_each_run(
                  first, first + region.pixels, [&](int64_t row, int64_t count, const auto& offsets) {
                    pool_run(staged, {staging_.origins(line) + (row - first), static_cast<size_t>(count)},
                             output.at(offsets[0]), pixels.run_strides()[0] * sizeof(Code));
                  });
            }
          }
        });
  }

  [[nodiscard]] int64_t scratch_bytes() const override { return staging_.bytes(); }

 private:
  typedef Code Vector __attribute__((vector_size(16)));  // NOLINT(modernize-use-using): GCC needs it

  void pool_run(const std::byte* staged, std::span<const int32_t> origins, std::byte* to,
                int64_t to_stride) const {
    const int64_t bytes = std::ssize(lowest_) * sizeof(Code);
    if (bytes >= 64) return pool_run_by<4>(staged, origins, to, to_stride, bytes);
    if (bytes >= 32) return pool_run_by<2>(staged, origins, to, to_stride, bytes);
    pool_run_by<1>(staged, origins, to, to_stride, bytes);
  }

  /// A pixel's last piece overlaps the one before.
  template <int kVectors>
  void pool_run_by(const std::byte* staged, std::span<const int32_t> origins, std::byte* to,
                   int64_t to_stride, int64_t bytes) const {
    constexpr int64_t kPiece = kVectors * sizeof(Vector);
    const std::span<const int32_t> taps = staging_.taps();
    for (const int32_t origin : origins) {
      for (int64_t next = 0; next < bytes; next += kPiece) {
        const int64_t first = std::max<int64_t>(std::min(next, bytes - kPiece), 0);
        const auto load = [pixel = staged + origin + first](int32_t tap, int v) {
          Vector codes;
          std::memcpy(&codes, pixel + tap + v * sizeof codes, sizeof codes);
          return codes;
        };
        Vector most[kVectors];
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) most[v] = load(taps[0], v);
        for (const int32_t tap : taps.subspan(1)) {
#pragma GCC unroll 4
          for (int v = 0; v < kVectors; ++v) {
            const Vector codes = load(tap, v);
            const Vector so_far = most[v];
            most[v] = codes > so_far ? codes : so_far;
          }
        }
        if (kVectors == 1 && bytes < kPiece) {
          std::memcpy(to, most, bytes);
        } else {
          std::memcpy(to + first, most, kPiece);
        }
      }
      to += to_stride;
    }
  }

  Window window_;
  std::vector<Code> lowest_;
  Staging staging_;
};

}  // namespace

std::unique_ptr<Operation> prepare_pool(const Preparation& preparation) {
  const View& input = preparation.input(0);
  const auto reduction = static_cast<Reduction>(preparation.parameter("reduction", 0, kReductionCount - 1));
  const bool takes_maximum = reduction == Reduction::max;
  require(input.shape.size() >= 3, "its input has no spatial axis");
  const Window window(preparation, preparation.parameters("kernel", input.shape.size() - 2, 1, INT32_MAX));
  if (takes_maximum && input.dtype == DType::u8)
    return std::make_unique<MaxOfCodes<uint8_t>>(preparation, window);
  if (takes_maximum && input.dtype == DType::i16)
    return std::make_unique<MaxOfCodes<int16_t>>(preparation, window);
  require(input.dtype == DType::f32 && (takes_maximum || reduction == Reduction::sum),
          "it has no kernel for its reduction");

  const kernels::Kernels& kernels = preparation.kernels;
  const std::vector padding(round_up(input.shape.back(), kernels::kColumnBlock),
                            std::bit_cast<int32_t>(arithmetic::start_of(reduction)));
  return std::make_unique<Sliding>(preparation, window, kernels.stage[kernels::kFloat32],
                                   takes_maximum ? kernels.max_pool : kernels.sum_pool,
                                   Sliding::Constants{.padding = padding});
}

}  // namespace intaglio::runtime
