#include "compiler/quantize/calibration/sample_survey.h"

#include "compiler/quantize/calibration/photograph_evidence.h"
#include "compiler/quantize/calibration/sample_warnings.h"
#include "numerics/image_layout.h"
#include "samples/scenes.h"
#include "support/convert.h"
#include "support/elementwise.h"

namespace intaglio {
namespace {

void widen(InputRanges& ranges, const Tensor& tensor) {
  const std::optional<size_t> axis = channel_axis_of_image(tensor.shape());
  const size_t channels = axis ? tensor.shape()[*axis] : 1;
  ranges.is_image = ranges.is_image && axis.has_value();
  ranges.channels.resize(std::max(ranges.channels.size(), channels));
  const std::vector<float> values = to_vector<float>(tensor);
  const size_t run = axis ? element_count(std::span(tensor.shape()).subspan(*axis + 1)) : values.size();
  for (size_t start = 0; start < values.size(); start += run) {
    Interval& channel = ranges.channels[start / run % channels];
    const auto [low, high] = finite_bounds(std::span(values).subspan(start, run));
    channel = channel.joined({low, high});
  }
}

/// Other bounded inputs are lists, such as a lidar's points, whatever their shape.
bool may_hold_pictures(const TensorSpec& spec, const InputRanges& ranges) {
  return spec.bounded_axes.empty() || !spec.multiples.empty() || ranges.has_photographs;
}

/// What the samples show of one input.
struct SeenInput {
  InputRanges ranges;
  PhotographEvidence evidence;
  std::vector<Sketch> sketches;

  void add(const Tensor& tensor, const TensorSpec& spec) {
    constexpr int64_t kSmallestToSketch = 24;
    widen(ranges, tensor);
    const std::optional layout =
        ranges.is_image && may_hold_pictures(spec, ranges) ? ImageLayout::of(tensor.shape()) : std::nullopt;
    if (layout) evidence.add(tensor);
    const bool has_thumbnail = layout && std::min(layout->height, layout->width) >= kSmallestToSketch;
    sketches.push_back(has_thumbnail ? sketch_of_image(tensor) : sketch_of_array(tensor));
  }
};

/// How pixels became the input, if it holds photographs.
std::optional<Preprocessing> pixels_behind(const SeenInput& seen, const Preprocessing* stated,
                                           const TensorSpec& spec) {
  const InputRanges& ranges = seen.ranges;
  if (!ranges.is_image || !may_hold_pictures(spec, ranges) || !(ranges.whole().width() > 0))
    return std::nullopt;
  const bool is_photograph = ranges.has_photographs || seen.evidence.is_convincing();
  if (stated == nullptr) return is_photograph ? std::optional(spanning(ranges)) : std::nullopt;
  // Depth in a 16-bit file goes beyond what pixels give.
  const Interval expected = expected_range(*stated);
  const bool fits = expected.joined(ranges.whole()).width() <= expected.width() * 1.1F;
  return fits && (is_photograph || ranges.channels.size() == 3) ? std::optional(*stated) : std::nullopt;
}

/// Groups the samples into scenes, by their pictures if any, since poses and states vary within a scene.
std::vector<size_t> scenes_of(std::map<std::string, SeenInput>& inputs, const Loop& loop, size_t count) {
  const auto is_picture = [](const auto& entry) {
    const std::vector<Sketch>& sketches = entry.second.sketches;
    return sketches[0].is_of_image && std::ranges::any_of(sketches, [&](const Sketch& sketch) {
             return sketch.pattern != sketches[0].pattern;
           });
  };
  const bool has_pictures = std::ranges::any_of(inputs, is_picture);
  std::vector<std::vector<Sketch>> deciding;
  for (auto& entry : inputs) {
    if (has_pictures ? is_picture(entry) : !loop.feeds(entry.first))
      deciding.push_back(std::move(entry.second.sketches));
  }
  return find_scenes(deciding, count);
}

}  // namespace

SampleSurvey survey_samples(const SamplePass& all, const Loop& loop, const Request& request,
                            const ImportedModel& model, CompileSummary& summary) {
  Variety variety;
  std::map<std::string, SeenInput> inputs;
  const auto check = [&](const PassItem& item) { return all.samples.check(item.sample); };
  all.for_each_loaded("checking the samples", check, [&](const PassItem&, const CheckedSample& sample) {
    variety.add(sample.tensors);
    for (const TensorSpec& spec : all.samples.inputs()) {
      inputs[spec.name].ranges.has_photographs |= sample.photographs.contains(spec.name);
      inputs[spec.name].add(sample.tensors.at(spec.name), spec);
    }
  });

  SampleSurvey survey{.continues = loop.continues};
  std::map<std::string, InputRanges> ranges;
  for (const TensorSpec& spec : all.samples.inputs()) {
    const SeenInput& seen = inputs.at(spec.name);
    ranges[spec.name] = seen.ranges;
    const std::optional pixels = pixels_behind(seen, all.samples.preprocessing(spec.name), spec);
    if (pixels && !loop.feeds(spec.name)) survey.images[spec.name] = *pixels;
    if (loop.feeds(spec.name) && loop.has_blank_samples && request.options.feedback.empty())
      survey.blank_inputs.push_back(spec.name);
  }
  warn_about_samples(variety, ranges, all.samples, request, model, summary);
  survey.look_wrong = std::ranges::any_of(summary.warnings, [](const SampleWarning& warning) {
    return warning.kind == SampleWarning::Kind::constant_input ||
           warning.kind == SampleWarning::Kind::preprocessing;
  });
  survey.scenes = scenes_of(inputs, loop, all.samples.size());
  summary.scenes = survey.scene_count();
  return survey;
}

}  // namespace intaglio
