// The numeric stage of the planner: it chooses a range, and so a scale and a zero point, for each scale
// number in the structure's layouts.
#pragma once

#include "compiler/quantize/structure/pins.h"
#include "compiler/targets/target.h"

namespace intaglio::quantize {

/// value = (code - zero_point) * scale + offset.
struct QuantParams {
  float scale;
  int32_t zero_point;
  /// Not zero only for an image whose 256 levels are the codes, but miss zero.
  float offset = 0;

  Range range;
  /// How the range was chosen.
  RangeRule rule;
  /// Whether the outputs' error may change the range: it is a layer's, and nobody has asked for it.
  bool is_learnable = false;
};

/// The scale and zero point whose codes just cover the range.
QuantParams params_covering(Range range, const QuantizedType& codes, bool symmetric);

/// The `most_headroom` for a scale of one channel, which may seldom fire and then go far beyond calibration.
inline constexpr double kChannelHeadroom = 3;

struct ScaleSettings {
  RangeRule ranges;
  bool symmetric = false;
  /// Offsets need float arithmetic before the first rounding, which other hardware may lack.
  bool allows_offsets = true;
  /// By the id of an input that comes from a camera: what 0 and 255 become in each channel. Where it can,
  /// such an input gets the bytes themselves as its codes.
  std::map<size_t, std::vector<Range>> pixel_ranges;
  /// The most headroom at each end, as a multiple of the range's width. It is bounded since few or very
  /// unequal samples overstate the tail.
  double most_headroom = 0.25;
  /// A quiet channel widens towards this many times its tensor's typical channel. int16 uses at least 2.
  double caution = 1;
  bool widens_quiet_channels = true;
  /// By the number of the scale, what the outputs' error has chosen for the learnable ranges. May be empty.
  std::vector<Range> learned;
};

/// Returns the parameters by scale number, as if every group had these types.
std::vector<QuantParams> choose_params(const Graph& graph, const Structure& structure,
                                       const Statistics& statistics, OperandTypes types,
                                       const ScaleSettings& settings = {}, std::span<const Pin> pins = {});

/// The same, from each scale's channels as they were seen in this many `samples`.
std::vector<QuantParams> choose_params(const Graph& graph, const Structure& structure,
                                       std::vector<Members> members, size_t samples, OperandTypes types,
                                       const ScaleSettings& settings, std::span<const Pin> pins);

}  // namespace intaglio::quantize
