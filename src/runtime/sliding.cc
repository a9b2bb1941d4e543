#include "runtime/sliding.h"

#include "kernels/registry.h"

namespace intaglio::runtime {
namespace {

using kernels::kColumnBlock;
constexpr int64_t kPixelBytes = kColumnBlock * 4;
constexpr int64_t kTilePixels = kTileFloats / kColumnBlock;

}  // namespace

Sliding::Sliding(const Preparation& preparation, const Window& window, kernels::WindowKernel kernel,
                 const Constants& constants)
    : window_(window),
      formula_(preparation, true),
      stage_(preparation.kernels.stage[kernels::storage_of(preparation.input(0).dtype)]),
      copy_(preparation.kernels.copy_bytes),
      kernel_(kernel),
      padding_(constants.padding),
      weights_(std::ssize(constants.weights) * 4),
      multipliers_(constants.multipliers),
      biases_(constants.biases) {
  const auto& [depth, height, width] = window;
  require(preparation.input(0).shape.size() >= 3 &&
              preparation.input(0).shape.back() == preparation.step.output.shape.back(),
          "its input and output do not fit");
  std::ranges::copy(constants.weights, weights_.data<int32_t>());

  // A strip is one tile, or more where its neighbours would otherwise stage mostly the same lines.
  const int64_t shared_lines = (height.reach(1) - 1) / height.stride;
  strip_lines_ = std::max({kTilePixels / std::max<int64_t>(width.output, 1), 2 * shared_lines, int64_t{1}});
  strip_lines_ = std::min(strip_lines_, std::max<int64_t>(height.output, 1));
  staged_width_ = width.reach(std::max<int64_t>(width.output, 1));
  staged_height_ = height.reach(strip_lines_);
  require(element_count(std::array{depth.kernel, staged_height_, staged_width_, kColumnBlock}) <= INT32_MAX,
          "its window covers over 8 GB");

  const auto place = [&](int64_t plane, int64_t line, int64_t pixel) {
    return static_cast<int32_t>(((plane * staged_height_ + line) * staged_width_ + pixel) * kColumnBlock);
  };
  for (int64_t pixel = 0; pixel < strip_lines_ * width.output; ++pixel) {
    origins_.push_back(place(0, pixel / width.output * height.stride, pixel % width.output * width.stride));
  }
  origins_.resize(round_up(std::ssize(origins_), kernels::kWindowPixels));
  for (int64_t tap = 0; tap < window.taps(); ++tap) {
    const int64_t line = tap / width.kernel;
    taps_.push_back(place(line / height.kernel, line % height.kernel * height.dilation,
                          tap % width.kernel * width.dilation));
  }
}

int64_t Sliding::scratch_bytes() const {
  return formula_.scratch_bytes() + window_.depth.kernel * staged_height_ * staged_width_ * kPixelBytes;
}

void Sliding::run(const Invocation& call) const {
  const BoundFormula formula(formula_, call);
  const int64_t channels = formula.columns();
  const int64_t blocks = ceil_div(channels, kColumnBlock);
  const int64_t strips = ceil_div(window_.height.output, strip_lines_);
  const int64_t planes = call.output.sizes[0] * window_.depth.output;
  call.workers.parallel_for(planes * strips * blocks, [&](int64_t begin, int64_t end, std::byte* scratch) {
    auto* staged = reinterpret_cast<int32_t*>(scratch + formula_.scratch_bytes());
    for (int64_t task = begin; task < end; ++task) {
      const int64_t line = task / blocks % strips * strip_lines_;
      const int64_t channel = task % blocks * kColumnBlock;
      const Strip strip{task / blocks / strips, line, std::min(strip_lines_, window_.height.output - line),
                        channel, std::min(kColumnBlock, channels - channel)};
      stage(call.inputs[0], strip, staged);
      slide(formula, strip, staged, scratch);
    }
  });
}

void Sliding::stage(const Operand& input, const Strip& strip, int32_t* staged) const {
  const auto& [depth, height, width] = window_;
  const auto pad = [&](int32_t* line, int64_t begin, int64_t end) {
    if (begin < end)
      copy_(&padding_[strip.first_channel], 0, line + begin * kColumnBlock, kPixelBytes, end - begin,
            kPixelBytes);
  };
  const int64_t left = std::min(width.pad, staged_width_);
  const int64_t right = std::min(width.pad + width.input, staged_width_);
  const int64_t image = strip.plane / depth.output * input.strides[0] + strip.first_channel;

  for (int64_t tap = 0; tap < depth.kernel; ++tap) {
    const int64_t z = depth.source(strip.plane % depth.output, tap);
    for (int64_t index = 0; index < height.reach(strip.lines); ++index) {
      const int64_t y = height.source(strip.first_line, 0) + index;
      int32_t* line = staged + (tap * staged_height_ + index) * staged_width_ * kColumnBlock;
      if (!depth.holds(z) || !height.holds(y)) {
        pad(line, 0, staged_width_);
        continue;
      }
      pad(line, 0, left);
      stage_({.inputs = {{input.at(image + z * depth.input_stride + y * height.input_stride),
                          width.input_stride}},
              .output = line + left * kColumnBlock,
              .output_stride = kColumnBlock,
              .rows = right - left,
              .columns = strip.channels});
      pad(line, right, staged_width_);
    }
  }
}

void Sliding::slide(const BoundFormula& formula, const Strip& strip, const int32_t* staged,
                    std::byte* scratch) const {
  const int64_t pixels = strip.lines * window_.width.output;
  const int64_t first_row = (strip.plane * window_.height.output + strip.first_line) * window_.width.output;
  kernels::WindowArgs args{.staged = staged,
                           .taps = taps_.data(),
                           .tap_count = std::ssize(taps_),
                           .output = reinterpret_cast<float*>(scratch)};
  if (!multipliers_.empty()) {
    args.weights = weights_.data<int32_t>() + strip.first_channel * args.tap_count;
    args.multipliers = &multipliers_[strip.first_channel];
    args.biases = &biases_[strip.first_channel];
  }
  for (int64_t pixel = 0; pixel < pixels; pixel += kTilePixels) {
    args.origins = &origins_[pixel];
    args.pixels = std::min(kTilePixels, pixels - pixel);
    kernel_(args);
    formula.finish({first_row + pixel, args.pixels, strip.first_channel, strip.channels}, scratch);
  }
}

}  // namespace intaglio::runtime
