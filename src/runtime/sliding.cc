#include "runtime/sliding.h"

namespace intaglio::runtime {
namespace {

using kernels::kColumnBlock;

constexpr int64_t kTilePixels = 128;

/// Regions that fit the first-level cache are slower than these, since they stage so many lines twice.
Staging staging_for(const kernels::Kernels& kernels, const Window& window, kernels::CopyKernel stage,
                    int64_t most_lines) {
  constexpr int64_t kStagedPixels = 1200;
  constexpr int64_t kWidest = 256;
  const int64_t pixels =
      std::clamp<int64_t>(window.width.output, 1, std::max(kWidest, 4 * window.width.overlap()));
  const int64_t lines =
      (kStagedPixels / window.width.reach(pixels) - window.height.overlap()) / window.height.stride;
  return {kernels,
          window,
          {stage, kColumnBlock, 4},
          std::max(std::min(lines, most_lines), 2 * window.height.overlap()),
          pixels};
}

}  // namespace

Sliding::Sliding(const Preparation& preparation, const Window& window, kernels::CopyKernel stage,
                 kernels::WindowKernel kernel, const Constants& constants)
    : window_(window),
      formula_(preparation, true),
      alone_(staging_for(preparation.kernels, window, stage, window.height.output)),
      shared_(staging_for(preparation.kernels, window, stage, ceil_div(window.height.output, 2))),
      kernel_(kernel),
      padding_(constants.padding),
      weights_(std::ssize(constants.weights) * 4),
      multipliers_(constants.multipliers),
      biases_(constants.biases) {
  require(preparation.input(0).shape.size() >= 3 &&
              preparation.input(0).shape.back() == preparation.step.output.shape.back(),
          "its input and output do not fit");
  std::ranges::copy(constants.weights, weights_.data<int32_t>());
}

void Sliding::run(const Invocation& call) const {
  const BoundFormula formula(formula_, call);
  const Staging& staging = call.workers.count() == 1 ? alone_ : shared_;
  const int64_t blocks = ceil_div(formula.columns(), kColumnBlock);
  const int64_t tasks = staging.region_count(call.output.sizes[0]) * blocks;
  call.workers.parallel_for(tasks, [&](int64_t begin, int64_t end, std::byte* scratch) {
    for (int64_t index = begin / blocks; index * blocks < end; ++index) {
      const Region region = staging.region(index);
      for (int64_t task = std::max(begin, index * blocks); task < std::min(end, (index + 1) * blocks);
           ++task) {
        const int64_t first = (task - index * blocks) * kColumnBlock;
        const Channels channels{first, std::min(kColumnBlock, formula.columns() - first), &padding_[first]};
        staging.fill(call.inputs[0], region, channels, scratch + formula_.scratch_bytes());
        slide(formula, staging, region, channels, scratch);
      }
    }
  });
}

void Sliding::slide(const BoundFormula& formula, const Staging& staging, const Region& region,
                    const Channels& channels, std::byte* scratch) const {
  kernels::WindowArgs args{.staged = scratch + formula_.scratch_bytes(),
                           .stride = staging.stride(),
                           .taps = staging.taps().data(),
                           .tap_count = std::ssize(staging.taps()),
                           .output = reinterpret_cast<float*>(scratch)};
  if (!multipliers_.empty()) {
    args.weights = weights_.data<int32_t>() + channels.first * args.tap_count;
    args.multipliers = &multipliers_[channels.first];
    args.biases = &biases_[channels.first];
  }
  // Whole lines follow each other in the output.
  const int64_t lines_at_once = region.pixels == window_.width.output ? region.lines : 1;
  const int64_t pixels = lines_at_once * region.pixels;
  for (int64_t line = 0; line < region.lines; line += lines_at_once) {
    const int64_t first_row = window_.row(region.plane, region.first_line + line, region.first_pixel);
    for (int64_t pixel = 0; pixel < pixels; pixel += kTilePixels) {
      args.origins = staging.origins(line) + pixel;
      args.pixels = std::min(kTilePixels, pixels - pixel);
      kernel_(args);
      formula.finish({first_row + pixel, args.pixels, channels.first, channels.count}, scratch);
    }
  }
}

}  // namespace intaglio::runtime
