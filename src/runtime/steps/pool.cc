#include <limits>

#include "base/arithmetic.h"
#include "kernels/registry.h"
#include "runtime/sliding.h"
#include "runtime/steps/steps.h"

namespace intaglio::runtime {
namespace {

template <class Code>
class MaxOfCodes final : public Operation {
 public:
  MaxOfCodes(const Preparation& preparation, const Window& window)
      : kernel_(preparation.kernels.max_of_codes[kernels::storage_of(dtype_of<Code>())]),
        window_(window),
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
            staging_.fill(call.inputs[0], region, {0, lowest_.data()}, staged);
            for (int64_t line = 0; line < region.lines; ++line) {
              const int64_t first = window_.row(region.plane, region.first_line + line, region.first_pixel);
              pixels.for_each_run(
                  first, first + region.pixels, [&](int64_t row, int64_t count, const auto& offsets) {
                    kernel_({.staged = staged,
                             .origins = staging_.origins(line) + (row - first),
                             .pixels = count,
                             .taps = staging_.taps().data(),
                             .tap_count = std::ssize(staging_.taps()),
                             .bytes = std::ssize(lowest_) * output.element_bytes,
                             .output = output.at(offsets[0]),
                             .output_stride = pixels.run_strides()[0] * output.element_bytes});
                  });
            }
          }
        });
  }

  [[nodiscard]] int64_t scratch_bytes() const override { return staging_.bytes(); }

 private:
  void (*kernel_)(const kernels::CodePoolArgs&);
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
  const std::vector padding(input.shape.back(), arithmetic::start_of(reduction));
  return std::make_unique<Sliding>(preparation, window, takes_maximum ? kernels.max_pool : kernels.sum_pool,
                                   reinterpret_cast<const std::byte*>(padding.data()), nullptr);
}

}  // namespace intaglio::runtime
