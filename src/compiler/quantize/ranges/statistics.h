// What calibration has seen. Its size does not depend on the number of samples.
#pragma once

#include "compiler/quantize/ranges/histogram.h"
#include "compiler/quantize/structure/structure.h"

namespace intaglio::quantize {

/// Always includes zero, so that padding and Relu's zeros are exact.
struct Range {
  float low = 0;
  float high = 0;

  [[nodiscard]] double width() const { return double{high} - low; }
  [[nodiscard]] double magnitude() const { return std::max(-low, high); }
  [[nodiscard]] Range joined(Range other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  /// The ends saturate at the largest float.

  [[nodiscard]] Range times(double factor) const;

  bool operator==(const Range&) const = default;
};

inline constexpr size_t kPeaks = 8;

/// What calibration has seen of the finite elements of one channel.
struct ChannelStatistics {
  /// The positive elements, and the negative ones.
  std::array<Histogram, 2> sides;
  /// For each side, the largest magnitudes of the samples that went furthest, in descending order.
  std::array<std::array<float, kPeaks>, 2> peaks{};
  /// A few different elements, kept only for tensors narrow enough to be images.
  std::vector<float> examples;
  /// What most of the channel holds when the model's inputs are empty, as on a lidar's canvas.
  float background = 0;
  /// What the channel has been multiplied by since it was seen.
  double factor = 1;

  [[nodiscard]] Range range() const;
  [[nodiscard]] double nonzeros() const;
  [[nodiscard]] double zeros() const { return static_cast<double>(sides[0].counts[0] + sides[1].counts[0]); }

  /// Calls `visit(low, high, count, sign)` for stretches of magnitudes.
  template <class Visit>
  void for_each_bin(Visit visit) const {
    for (const int side : {0, 1}) {
      sides[side].for_each_bin([&](float low, float high, uint64_t count) {
        visit(low * factor, high * factor, static_cast<double>(count), 1 - 2 * side);
      });
    }
  }
};

/// What calibration has seen of one tensor that is rounded.
struct ValueStatistics {
  /// The axis of the channels, or -1 if all elements count as one channel.
  int64_t axis = -1;
  std::vector<ChannelStatistics> channels;
  int64_t non_finite = 0;

  void observe(const Tensor& value);
  /// Sets each channel's `background` from the value that the tensor has when the inputs are empty.
  void observe_background(const Tensor& value);
  [[nodiscard]] Range range() const;
};

struct Statistics {
  /// By node id.
  std::map<size_t, ValueStatistics> values;
  /// The kernels that would read nothing in any sample, as a selection or an input was always empty.
  std::set<size_t> unreached;
  /// The copies in other light are not counted.
  size_t samples = 0;
  size_t scenes = 0;
};

/// The channels whose elements get one scale's codes.
using Members = std::vector<const ChannelStatistics*>;

/// The result is indexed by the number of the scale.
std::vector<Members> members_of_scales(const Graph& graph, const Structure& structure,
                                       const Statistics& statistics);

Range range_of(const Members& members);

/// The mean distance by which a new sample passes each end of the members' range, if it passes it.
Range overshoot_of(const Members& members, size_t samples);

/// Whether each of the `kPeaks` furthest samples, or each of all if there were fewer, reached a quarter of
/// the members' range.
bool is_steady(const Members& members, size_t samples);

/// The mean of the variances within the channels.
double variance_of(const Members& members);

}  // namespace intaglio::quantize
