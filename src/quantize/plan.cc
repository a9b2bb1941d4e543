#include "quantize/plan.h"

#include <cmath>

#include "ops/window.h"
#include "quantize/scale_sharing.h"

namespace intaglio::quantize {
namespace {

/// Room for samples that go further than calibration did.
constexpr double kHeadroom = 1.25;

std::vector<Range> seen_ranges(const Structure& structure, const Statistics& statistics) {
  std::vector<Range> ranges(structure.scale_count);
  for (const size_t id : structure.rounded) {
    const std::vector<int>& scales = structure.coded.at(id).scales;
    for (size_t entry = 0; entry < scales.size(); ++entry) {
      const Range& seen = statistics.at(id).ranges.at(entry);
      Range& range = ranges[scales[entry]];
      range = {std::min(range.low, seen.low), std::max(range.high, seen.high)};
    }
  }
  return ranges;
}

/// The width that a convolution would like a channel of its input to cover.
///
/// A dense one folds the channels' steps into its weights, so unequal steps cost the weights precision.
/// Meeting the widest channel halfway, in octaves, shares that cost. int16 has bits to spare, and gives them
/// all to the weights.
double wanted_width(double width, double widest, bool depthwise, DType codes) {
  if (codes == DType::i16) return depthwise ? 4 * width : std::min(2 * widest, 256 * width);
  return depthwise ? std::min(kHeadroom * width, widest) : std::sqrt(width * widest);
}

std::vector<double> wanted_widths(const Graph& graph, const Structure& structure,
                                  const std::vector<Range>& ranges, DType codes) {
  std::vector<double> widths(ranges.size());
  for (const Node* node : graph.nodes()) {
    if (!structure.kernels.contains(node->id)) continue;
    const Node& input = *node->input(0);
    const std::vector<int> scales = scales_along(structure.coded.at(input.id), input, input.rank() - 1);
    double widest = 0;
    double narrowest = INFINITY;
    for (const int scale : scales) {
      widest = std::max(widest, ranges[scale].width());
      if (ranges[scale].width() > 0) narrowest = std::min(narrowest, ranges[scale].width());
    }
    if (widest == 0) continue;
    for (const int scale : scales) {
      // A channel that never fired is taken for the quietest that did, so that its weights crowd out no
      // others.
      const double width = std::max(ranges[scale].width(), narrowest);
      widths[scale] = std::max(widths[scale], wanted_width(width, widest, ops::is_depthwise(*node), codes));
    }
  }
  return widths;
}

Scale scale_for(const Range& range, double width, DType codes) {
  const double lowest = codes == DType::u8 ? 0 : INT16_MIN;
  const double steps = codes == DType::u8 ? UINT8_MAX : UINT16_MAX;
  if (width == 0) width = range.width() > 0 ? kHeadroom * range.width() : 1;
  const double share_below_zero = range.width() > 0 ? -range.low / range.width() : 0;
  // The bound keeps the step, its inverse and their products with weights far from overflow and from
  // denormals.
  return {static_cast<float>(std::max(width / steps, 0x1p-80)),
          static_cast<int32_t>(lowest + std::nearbyint(share_below_zero * steps))};
}

}  // namespace

Plan plan_scales(const Graph& graph, Structure structure, const Statistics& statistics, DType codes) {
  const std::vector<Range> ranges = seen_ranges(structure, statistics);
  const std::vector<double> widths = wanted_widths(graph, structure, ranges, codes);
  Plan plan{std::move(structure), codes};
  for (size_t scale = 0; scale < ranges.size(); ++scale)
    plan.scales.push_back(scale_for(ranges[scale], widths[scale], codes));
  return plan;
}

}  // namespace intaglio::quantize
