// Deformable sampling. Each query lists the taps of its points that are in view, and blends those.
#include <cmath>

#include "runtime/cpu/operation.h"

namespace intaglio::runtime {
namespace {

using enum steps::SampledSum::Axis;

class SampledSum final : public Operation {
 public:
  SampledSum(const Preparation& preparation, const steps::SampledSum& kind)
      : kernels_(preparation.kernels), sampling_(kind), channels_(preparation.step.output.shape[2]) {
    for (size_t level = 0; level < preparation.step.inputs.size(); level += 3) {
      const Shape& weights = preparation.input(level + 2).shape;
      most_taps_ = std::max(most_taps_, weights[kViews] * weights[kPoints] * kMostTapsOfAPoint);
    }
  }

  void run(const Invocation& call) const override {
    const Operand& output = call.output;
    call.workers.parallel_items(
        output.sizes[0] * output.sizes[1], most_taps_ * (channels_ + kListing) / kMostTapsOfAPoint,
        [&](int64_t begin, int64_t end, std::byte* scratch) {
          TapList taps(scratch, most_taps_);
          for (int64_t item = begin; item < end; ++item) {
            const auto [batch, query] = std::div(item, output.sizes[1]);
            auto* sum = output.at<float>(batch * output.strides[0] + query * output.strides[1]);
            for (size_t first = 0; first < call.inputs.size(); first += 3) {
              const std::span level = call.inputs.subspan(first, 3);
              list_taps(level, batch, query, taps);
              blend(level, taps, first == 0 ? sum : taps.level_sum);
              if (first == 0) continue;
              kernels_.apply[static_cast<size_t>(Function::add)](
                  {.inputs = {{sum}, {taps.level_sum}}, .output = sum, .rows = 1, .columns = channels_});
            }
          }
        });
  }

  [[nodiscard]] int64_t scratch_bytes() const override { return 24 * most_taps_ + 4 * channels_; }

 private:
  static constexpr int64_t kMostTapsOfAPoint = 16;
  /// Listing a point's taps takes about as long as blending this many channels.
  static constexpr int64_t kListing = 128;

  struct TapList {
    TapList(std::byte* scratch, int64_t capacity)
        : pixels(reinterpret_cast<int64_t*>(scratch)),
          points(pixels + capacity),
          shares(reinterpret_cast<float*>(points + capacity)),
          products(shares + capacity),
          level_sum(products + capacity) {}

    int64_t count = 0;
    /// For each tap, its offset in the images and that of its point in the weights.
    int64_t* pixels;
    int64_t* points;
    /// For each tap, its interpolation weight, and that times its point's weight.
    float* shares;
    float* products;
    float* level_sum;
  };

  /// A coordinate beyond this is three pixels or more from the image.
  [[nodiscard]] float edge_of_view(int64_t size) const {
    const bool has_edge = sampling_.padding == GridSampling::Padding::zeros && size > 1;
    return has_edge ? 1.01F + 6 / static_cast<float>(size - 1) : INFINITY;
  }

  /// Writes the taps of one point, and gives their count.
  int64_t taps_of_point(const std::array<ImageAxis, 2>& axes, const float* position, int64_t* offsets,
                        float* shares) const {
    if (const int64_t count = bilinear_taps(sampling_, axes[0], axes[1], position, offsets, shares))
      return count;
    Taps taps;
    taps_axis_by_axis(sampling_, axes, position, taps);
    std::copy_n(taps.offsets.begin(), taps.count, offsets);
    std::copy_n(taps.weights.begin(), taps.count, shares);
    return taps.count;
  }

  void list_taps(std::span<const Operand> level, int64_t batch, int64_t query, TapList& list) const {
    const Operand& images = level[0];
    const std::array<ImageAxis, 2> axes = {
        {{images.sizes[1], images.strides[1]}, {images.sizes[2], images.strides[2]}}};
    const float edge_across = edge_of_view(axes[1].size);
    const float edge_down = edge_of_view(axes[0].size);
    // These are local copies, since a store through the list could alias what they come from.
    const auto [views, point_count] = std::pair(level[1].sizes[kViews], level[1].sizes[kPoints]);
    const auto [grid_step, weight_step] = std::pair(level[1].strides[kPoints], level[2].strides[kPoints]);
    const TapList taps = list;
    int64_t count = 0;
    for (int64_t view = 0; view < views; ++view) {
      const auto start_in = [&](const Operand& operand) {
        return batch * operand.strides[kBatch] + view * operand.strides[kViews] +
               query * operand.strides[kQueryAxis];
      };
      const float* const grid = level[1].at<float>(start_in(level[1]));
      const int64_t first_weight = start_in(level[2]);
      const int64_t image = (batch * views + view) * images.strides[0];
      for (int64_t point = 0; point < point_count; ++point) {
        const float* position = grid + point * grid_step;
        if (std::fabs(position[0]) > edge_across || std::fabs(position[1]) > edge_down) continue;
        const int64_t end = count + taps_of_point(axes, position, taps.pixels + count, taps.shares + count);
        for (; count < end; ++count) {
          taps.pixels[count] += image;
          taps.points[count] = first_weight + point * weight_step;
        }
      }
    }
    list.count = count;
  }

  void blend(std::span<const Operand> level, const TapList& taps, float* sum) const {
    const Operand& weights = level[2];
    const int64_t width = channels_ / weights.sizes[kLast];
    for (int64_t group = 0; group < weights.sizes[kLast]; ++group) {
      const auto* of_group = weights.at<float>(group * weights.strides[kLast]);
      for (int64_t tap = 0; tap < taps.count; ++tap)
        taps.products[tap] = of_group[taps.points[tap]] * taps.shares[tap];
      kernels_.blend_rows(level[0].at<float>(group * width), taps.pixels, taps.products, taps.count,
                          sum + group * width, width);
    }
  }

  const kernels::Kernels& kernels_;
  GridSampling sampling_;
  int64_t channels_;
  int64_t most_taps_ = 0;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::SampledSum& kind) {
  return std::make_unique<SampledSum>(preparation, kind);
}

}  // namespace intaglio::runtime
