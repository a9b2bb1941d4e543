#include "compiler/quantize/weights/patches.h"

#include <cmath>
#include <random>

#include "compiler/ops/indexing.h"
#include "compiler/ops/window.h"
#include "support/shape.h"

namespace intaglio::quantize {
namespace {

/// A patch is split into blocks of up to this many inputs, so that one pass can serve all layers at once.
constexpr int64_t kLargestBlock = 768;
/// Error compensation learns from this many patches of each layer in the float model.
constexpr int64_t kLearntPatches = 4096;
constexpr int64_t kHeldOutPatches = 256;
constexpr int64_t kPatchesPerProduct = 128;

}  // namespace

PatchStatistics::PatchStatistics(const Node& kernel) : kernel_(&kernel) {
  const Node& weights = *kernel.input(1);
  const int64_t depth = weights.size() / weights.shape().front();
  const int64_t blocks = ceil_div(depth, kLargestBlock);
  const int64_t groups = kernel.integer("groups");
  for (int64_t group = 0; group < groups; ++group) {
    for (int64_t block = 0; block < blocks; ++block) {
      const int64_t first = depth * block / blocks;
      const int64_t size = depth * (block + 1) / blocks - first;
      blocks_.push_back({group * depth + first, Matrix(size, size)});
    }
  }
  sums_.resize(groups * depth);
  pending_ = held_out_ = Matrix(0, groups * depth);
}

void PatchStatistics::gather(const Tensor& input, int64_t wanted, uint64_t seed, Matrix& patches) const {
  const ops::Window window = ops::Window::of(*kernel_);
  const Shape& shape = input.shape();
  const int64_t channels = shape.back();
  const int64_t taps = element_count(window.kernel);
  Shape pixels = {element_count(std::span(shape).first(shape.size() - 1 - window.rank()))};
  for (int64_t axis = 0; axis < window.rank(); ++axis)
    pixels.push_back(window.output_size(axis, shape[axis + 1]));
  const Shape strides = dense_strides(pixels);
  const int64_t total = element_count(pixels);
  wanted = std::min(wanted, total);

  std::mt19937_64 random(seed);
  for (int64_t part = 0; part < wanted; ++part) {
    const int64_t first = total * part / wanted;
    const auto pixel = static_cast<int64_t>(first + random() % (total * (part + 1) / wanted - first));
    patches.values.resize(patches.values.size() + patches.columns);
    const std::span patch = std::span(patches.values).last(patches.columns);
    int64_t tap_number = 0;
    ops::for_each_index(window.kernel, [&](const Shape& tap) {
      int64_t source = pixel / strides[0];
      for (int64_t axis = 0; axis < window.rank() && source >= 0; ++axis) {
        const int64_t place = pixel / strides[axis + 1] % pixels[axis + 1] * window.strides[axis] +
                              tap[axis] * window.dilations[axis] - window.pads[axis];
        source = place >= 0 && place < shape[axis + 1] ? source * shape[axis + 1] + place : -1;
      }
      const float* values = input.values<float>().data();
      for (int64_t channel = 0; source >= 0 && channel < channels; ++channel)
        patch[channel * taps + tap_number] = values[source * channels + channel];
      ++tap_number;
    });
    patches.rows += std::ranges::all_of(patch, [](float value) { return std::isfinite(value); }) ? 1 : 0;
    patches.values.resize(patches.rows * patches.columns);
  }
}

void PatchStatistics::learn_from(const Tensor& input, size_t sample, size_t samples) {
  gather(input, ceil_div(kLearntPatches, static_cast<int64_t>(samples)), 2 * sample, pending_);
  if (pending_.rows >= kPatchesPerProduct || sample + 1 == samples) add_pending();
}

void PatchStatistics::hold_out(const Tensor& input, size_t sample, size_t samples) {
  gather(input, ceil_div(kHeldOutPatches, static_cast<int64_t>(samples)), 2 * sample + 1, held_out_);
}

void PatchStatistics::add_pending() {
  const Matrix patches = std::exchange(pending_, Matrix(0, pending_.columns));
  if (patches.rows == 0) return;
  for (Block& block : blocks_) add_outer_products(patches, block.first, block.products);
  for (int64_t row = 0; row < patches.rows; ++row) {
    for (int64_t place = 0; place < patches.columns; ++place) sums_[place] += patches(row, place);
  }
  count_ += patches.rows;
}

double PatchStatistics::covariance(const Block& block, int64_t row, int64_t column) const {
  return block.products(std::max(row, column), std::min(row, column)) / static_cast<double>(count_) -
         mean(block.first + row) * mean(block.first + column);
}

}  // namespace intaglio::quantize
