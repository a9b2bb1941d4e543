#include <limits>

#include "numerics/arithmetic.h"
#include "runtime/cpu/kernels/registry.h"
#include "runtime/cpu/operation.h"
#include "runtime/cpu/window/sliding.h"

namespace intaglio::runtime {
namespace {

/// A maximum does not depend on order, so the lines of a window are folded into one as they are staged.
template <class Code>
class MaxOfCodes final : public Operation {
 public:
  MaxOfCodes(const Preparation& preparation, const Window& window)
      : kernels_(preparation.kernels),
        window_(window),
        lowest_(preparation.input(0).shape.back(), std::numeric_limits<Code>::min()),
        bytes_(std::ssize(lowest_) * sizeof(Code)),
        staging_(kernels_, of_one_line(window), {kernels_.copy_bytes, std::ssize(lowest_), sizeof(Code)}, 1,
                 256),
        taps_across_(staging_.taps().begin(), staging_.taps().end()) {
    check_staged_size(scratch_bytes());
  }

  void run(const Invocation& call) const override {
    const Operand& output = call.output;
    const Walk pixels(output.shape().first(output.rank - 1), {output.strides.data()});
    call.workers.parallel_items(
        staging_.region_count(output.sizes[0]), staging_.line_bytes(),
        [&](int64_t begin, int64_t end, std::byte* staged) {
          for (int64_t index = begin; index < end; ++index) {
            const Region region = staging_.region(index);
            fold_lines(call.inputs[0], region, staged);
            const int64_t first = window_.row(region.plane, region.first_line, region.first_pixel);
            const int32_t* origins = staging_.origins(0);
            const int64_t stride = region.pixels > 1 ? origins[1] : 0;
            pixels.for_each_run(first, first + region.pixels,
                                [&](int64_t row, int64_t count, const auto& offsets) {
                                  kernel()({.input = staged + origins[row - first],
                                            .input_stride = stride,
                                            .pixels = count,
                                            .taps = taps_across_.data(),
                                            .tap_count = std::ssize(taps_across_),
                                            .bytes = bytes_,
                                            .output = output.at(offsets[0]),
                                            .output_stride = pixels.run_strides()[0] * output.element_bytes});
                                });
          }
        });
  }

  [[nodiscard]] int64_t scratch_bytes() const override {
    const auto most_taps = [](const WindowAxis& axis) { return std::min(axis.kernel, axis.input); };
    return staging_.bytes() + most_taps(window_.depth) * most_taps(window_.height) * int64_t{sizeof(int64_t)};
  }

 private:
  static Window of_one_line(Window window) {
    window.depth.kernel = window.height.kernel = 1;
    return window;
  }

  [[nodiscard]] auto kernel() const { return kernels_.max_of_codes[kernels::storage_of(dtype_of<Code>())]; }

  void fold_lines(const Operand& input, const Region& region, std::byte* staged) const {
    const auto& [depth, height, width] = window_;
    const auto [image, plane] = std::div(region.plane, depth.output);
    auto* const lines = reinterpret_cast<int64_t*>(staged + staging_.bytes());
    int64_t count = 0;
    const auto [front, back] = depth.inside(depth.source(plane, 0), depth.dilation, depth.kernel);
    const auto [top, bottom] =
        height.inside(height.source(region.first_line, 0), height.dilation, height.kernel);
    for (int64_t z = front; z < back; ++z) {
      for (int64_t y = top; y < bottom; ++y) {
        lines[count++] = input.element_bytes * (depth.source(plane, z) * depth.input_stride +
                                                height.source(region.first_line, y) * height.input_stride);
      }
    }

    const Staging::Across across = staging_.across(region);
    staging_.fill_line(across, count > 0, lowest_.data(), staged, [&](std::byte* place) {
      kernel()({.input = input.at(image * input.strides[0] + across.offset),
                .input_stride = across.stride * input.element_bytes,
                .pixels = across.pixels,
                .taps = lines,
                .tap_count = count,
                .bytes = bytes_,
                .output = place,
                .output_stride = bytes_});
    });
  }

  const kernels::Kernels& kernels_;
  Window window_;
  std::vector<Code> lowest_;
  /// The size of one pixel.
  int64_t bytes_;
  Staging staging_;
  Shape taps_across_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Pool& kind) {
  const View& input = preparation.input(0);
  const bool takes_maximum = kind.reduction == Reduction::max;
  const Window window(preparation.step, kind, kind.kernel);
  if (takes_maximum && input.dtype == DType::u8)
    return std::make_unique<MaxOfCodes<uint8_t>>(preparation, window);
  if (takes_maximum && input.dtype == DType::i16)
    return std::make_unique<MaxOfCodes<int16_t>>(preparation, window);
  require(input.dtype == DType::f32, "it has no kernel for ", input.dtype);

  const kernels::Kernels& kernels = preparation.kernels;
  const std::vector padding(input.shape.back(), arithmetic::start_of(kind.reduction));
  return std::make_unique<Sliding>(preparation, window, takes_maximum ? kernels.max_pool : kernels.sum_pool,
                                   reinterpret_cast<const std::byte*>(padding.data()), nullptr);
}

}  // namespace intaglio::runtime
