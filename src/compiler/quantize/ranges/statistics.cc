#include "compiler/quantize/ranges/statistics.h"

#include <cfloat>
#include <cmath>

#include "support/shape.h"

namespace intaglio::quantize {
namespace {

void keep_examples(std::span<const float> elements, AxisSplit split,
                   std::vector<ChannelStatistics>& channels) {
  constexpr int64_t kWidestImage = 16;
  constexpr size_t kExamples = 64;
  constexpr int64_t kLooks = 61;
  const int64_t pixels = split.outer * split.inner;
  for (int64_t channel = 0; split.size <= kWidestImage && channel < split.size; ++channel) {
    std::vector<float>& examples = channels[channel].examples;
    for (int64_t pixel = 0; pixel < pixels && examples.size() < kExamples; pixel += pixels / kLooks + 1) {
      const float element =
          elements[(pixel / split.inner * split.size + channel) * split.inner + pixel % split.inner];
      if (std::isfinite(element) && std::ranges::count(examples, element) == 0) examples.push_back(element);
    }
  }
}

void insert_peak(std::span<float> descending, float peak) {
  for (float& other : descending) {
    if (peak > other) std::swap(peak, other);
  }
}

/// So many channels' histograms fit the first-level cache.
constexpr size_t kChannelsAtOnce = 16;
/// The bits of a magnitude, for each side and each of those channels.
using Magnitudes = std::array<std::array<int32_t, kChannelsAtOnce>, 2>;

/// Counts one element of each channel, unless one passes its peak so far. The first loop compiles to vectors.
/// `largest` is a copy of each histogram's.
bool add_row_within(const Magnitudes& peaks, const Magnitudes& largest, const float* row,
                    ChannelStatistics* channels) {
  std::array<int32_t, kChannelsAtOnce> bins;
  int32_t passes = 0;
  for (size_t i = 0; i < kChannelsAtOnce; ++i) {
    const auto bits = std::bit_cast<int32_t>(row[i]);
    const auto on_its_side = [&](const Magnitudes& sides) {
      return (sides[1][i] & (bits >> 31)) | (sides[0][i] & ~(bits >> 31));
    };
    passes |= on_its_side(peaks) - (bits & INT32_MAX);
    bins[i] = Histogram::bin_of(bits & INT32_MAX, on_its_side(largest));
  }
  if (passes < 0) return false;
#pragma GCC unroll 16
  for (size_t i = 0; i < kChannelsAtOnce; ++i)
    ++channels[i].sides[std::bit_cast<uint32_t>(row[i]) >> 31].counts[bins[i]];
  return true;
}

std::array<float, kPeaks> peaks_of(const Members& members, int side) {
  std::array<float, kPeaks> peaks{};
  for (const ChannelStatistics* channel : members) {
    for (const float peak : channel->peaks[side])
      insert_peak(peaks, static_cast<float>(peak * channel->factor));
  }
  return peaks;
}

}  // namespace

Range Range::times(double factor) const {
  return {static_cast<float>(std::max<double>(low * factor, -FLT_MAX)),
          static_cast<float>(std::min<double>(high * factor, FLT_MAX))};
}

Range ChannelStatistics::range() const {
  return Range{0 - std::bit_cast<float>(sides[1].largest), std::bit_cast<float>(sides[0].largest)}.times(
      factor);
}

double ChannelStatistics::nonzeros() const {
  double total = 0;
  for_each_bin([&](double, double, double count, int) { total += count; });
  return total;
}

Range ValueStatistics::range() const {
  Range range;
  for (const ChannelStatistics& channel : channels) range = range.joined(channel.range());
  return range;
}

void ValueStatistics::observe(const Tensor& value) {
  const AxisSplit split = axis < 0 ? AxisSplit{1, 1, value.size()} : split_at(value.shape(), axis);
  const std::span elements = value.values<float>();
  channels.resize(split.size);
  keep_examples(elements, split, channels);

  constexpr int32_t kInfinity = 0x7f800000;
  for (size_t first = 0; first < channels.size(); first += kChannelsAtOnce) {
    const std::span some =
        std::span(channels).subspan(first, std::min(kChannelsAtOnce, channels.size() - first));
    Magnitudes peaks{};
    Magnitudes largest{};
    const auto add = [&](size_t channel, float element) {
      const auto bits = std::bit_cast<uint32_t>(element);
      const auto magnitude = static_cast<int32_t>(bits & INT32_MAX);
      Histogram& side = some[channel].sides[bits >> 31];
      if (int32_t& peak = peaks[bits >> 31][channel]; magnitude > peak) [[unlikely]] {
        if (magnitude >= kInfinity) return void(++non_finite);
        side.make_room_for(peak = magnitude);
        largest[bits >> 31][channel] = static_cast<int32_t>(side.largest);
      }
      side.add(magnitude);
    };
    const bool has_whole_rows = split.inner == 1 && some.size() == kChannelsAtOnce;
    for (int64_t block = 0; block < split.outer; ++block) {
      const float* next = elements.data() + (block * split.size + first) * split.inner;
      if (has_whole_rows && add_row_within(peaks, largest, next, some.data())) continue;
      for (size_t channel = 0; channel < some.size(); ++channel) {
        if (split.inner == 1) {
          add(channel, next[channel]);
        } else {
          for (const float element : std::span(next + channel * split.inner, split.inner))
            add(channel, element);
        }
      }
    }
    for (size_t channel = 0; channel < some.size(); ++channel) {
      for (const int side : {0, 1})
        insert_peak(some[channel].peaks[side], std::bit_cast<float>(peaks[side][channel]));
    }
  }
}

void ValueStatistics::observe_background(const Tensor& value) {
  if (axis < 0 || value.size() == 0 || value.shape()[axis] != std::ssize(channels)) return;
  const auto [outer, size, inner] = split_at(value.shape(), axis);
  const std::span elements = value.values<float>();
  std::vector<float> line(outer * inner);
  for (int64_t channel = 0; channel < size; ++channel) {
    for (int64_t i = 0; i < outer * inner; ++i) {
      const float element = elements[(i / inner * size + channel) * inner + i % inner];
      line[i] = std::isfinite(element) ? element : 0;
    }
    // A value that more than half of the elements have is also their median.
    std::ranges::nth_element(line, line.begin() + std::ssize(line) / 2);
    const float median = line[line.size() / 2];
    if (2 * std::ranges::count(line, median) > std::ssize(line)) channels[channel].background = median;
  }
}

std::vector<Members> members_of_scales(const Graph& graph, const Structure& structure,
                                       const Statistics& statistics) {
  std::vector<Members> members(structure.scale_count());
  const auto add_all = [&](size_t id, int scale) {
    for (const ChannelStatistics& channel : statistics.values.at(id).channels)
      members[scale].push_back(&channel);
  };
  for (const size_t id : structure.rounded) {
    const ScaleLayout& layout = structure.coded.at(id);
    const ValueStatistics& seen = statistics.values.at(id);
    if (layout.axis == seen.axis) {
      for (size_t entry = 0; entry < layout.scales.size(); ++entry)
        members[layout.scales[entry]].push_back(&seen.channels.at(entry));
    } else {
      for (const int scale : std::set(layout.scales.begin(), layout.scales.end())) add_all(id, scale);
    }
  }
  for (const auto& [edge, scale] : structure.rescales) {
    for (const size_t id : origins_of(*graph.nodes()[edge.node]->input(edge.input))) add_all(id, scale);
  }
  return members;
}

Range range_of(const Members& members) {
  Range range;
  for (const ChannelStatistics* channel : members) range = range.joined(channel->range());
  return range;
}

bool is_steady(const Members& members, size_t samples) {
  const size_t last = std::clamp<size_t>(samples, 1, kPeaks) - 1;
  return double{peaks_of(members, 0)[last]} + peaks_of(members, 1)[last] > range_of(members).width() / 4;
}

Range overshoot_of(const Members& members, size_t samples) {
  std::array<float, 2> excesses{};
  for (const int side : {0, 1}) {
    const std::array peaks = peaks_of(members, side);
    // In an exponential tail, each excess over a threshold has the same mean, wherever the threshold is.
    const size_t last = std::clamp<size_t>(samples, 1, kPeaks) - 1;
    for (size_t i = 0; i < last; ++i) excesses[side] += (peaks[i] - peaks[last]) / static_cast<float>(last);
  }
  return {-excesses[1], excesses[0]};
}

double variance_of(const Members& members) {
  double variance = 0;
  for (const ChannelStatistics* channel : members) {
    const double total = channel->zeros() + channel->nonzeros();
    double sum = 0;
    double squares = 0;
    channel->for_each_bin([&](double low, double high, double count, int sign) {
      const double middle = sign * (low + high) / 2;
      sum += count * middle;
      squares += count * middle * middle;
    });
    const double mean = sum / std::max(total, 1.0);
    const auto share = 1 / static_cast<double>(members.size());
    variance += share * std::max(squares / std::max(total, 1.0) - mean * mean, 0.0);
  }
  return variance;
}

}  // namespace intaglio::quantize
