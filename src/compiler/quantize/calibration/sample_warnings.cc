#include "compiler/quantize/calibration/sample_warnings.h"

#include "support/characters.h"
#include "support/convert.h"

namespace intaglio {
namespace {

using Kind = SampleWarning::Kind;

constexpr size_t kEnoughSamples = 20;

/// Whether two tensors differ by under a twentieth of the first's deviation, as a still camera's frames do.
bool are_alike(const Tensor& first, const Tensor& other) {
  if (first == other) return true;
  if (first.shape() != other.shape()) return false;
  const std::vector<float> a = to_vector<float>(first);
  const std::vector<float> b = to_vector<float>(other);
  double sum = 0;
  double squares = 0;
  double differences = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    sum += a[i];
    squares += double{a[i]} * a[i];
    differences += (double{a[i]} - b[i]) * (double{a[i]} - b[i]);
  }
  return 400 * differences < squares - sum * sum / static_cast<double>(a.size());
}

void note_unused_preprocessing(const std::map<std::string, InputRanges>& inputs,
                               const Preprocessing& preprocessing, std::vector<std::string>& notes) {
  if (preprocessing == Preprocessing{} ||
      std::ranges::any_of(inputs, [](const auto& entry) { return entry.second.has_photographs; }))
    return;
  notes.emplace_back(
      "the samples are arrays, and go into the model as they are: mean, std, color and resize apply only to "
      "photographs");
  for (const auto& [name, ranges] : inputs) notes.back() += confirm_range(name, ranges, preprocessing);
}

/// For each input that looks like an image, what is wrong with its range, if anything.
using Doubts = std::vector<std::optional<std::string>>;

/// One input that fits is enough, as the flags may be meant for a photograph and not the depth map beside it.
bool fits_no_input(const Doubts& doubts) {
  return !doubts.empty() && std::ranges::all_of(doubts, [](const auto& doubt) { return doubt.has_value(); });
}

/// A doubtful range gets a warning if no preprocessing is stated. If some is, the range is an error, since
/// the file would store the wrong preprocessing.
void check_ranges(const std::map<std::string, InputRanges>& inputs, const SampleSet& samples,
                  const Request& request, const ImportedModel& model, std::vector<SampleWarning>& warnings) {
  const bool has_flags = request.preprocessing_source != PreprocessingSource::none;
  Doubts doubts;
  for (const auto& [name, ranges] : inputs) {
    const InputUse& use = model.input_uses.at(name);
    const Interval whole = ranges.whole();
    // A mask, a size or a flag may well be constant.
    if (whole.low == whole.high && use.enters_a_layer) {
      warnings.push_back(
          {Kind::constant_input,
           text("input ", quote(name), " is ", whole.low,
                " everywhere in every sample, so the ranges after it will not fit other values. "
                "Give samples in which it is as it will be in use, or --feedback if an output feeds it")});
    }
    const bool takes_pixels = ranges.has_photographs || model.adapter.cameras.contains(name);
    const Preprocessing* stated = takes_pixels || has_flags ? samples.preprocessing(name) : nullptr;
    const std::optional doubt = doubt_range(name, ranges, stated, use.divisor);
    if (doubt && takes_pixels) fail(ErrorKind::invalid_argument, *doubt, ".");
    if (doubt && !has_flags) warnings.push_back({Kind::preprocessing, *doubt});
    if (ranges.is_image) doubts.push_back(doubt);
  }
  if (has_flags && fits_no_input(doubts)) fail(ErrorKind::invalid_argument, *doubts.front(), ".");
}

}  // namespace

void Variety::add(const TensorMap& sample) {
  if (++count_ == 1) first_ = sample;
  all_alike_ = all_alike_ && std::ranges::all_of(sample, [&](const auto& entry) {
                 return are_alike(first_.at(entry.first), entry.second);
               });
  if (hashes_.size() >= kEnoughSamples) return;
  size_t hash = 0;
  for (const auto& [name, tensor] : sample)
    hash = 31 * hash + std::hash<std::string_view>{}(as_characters(tensor.bytes()));
  hashes_.insert(hash);
}

std::optional<std::string> Variety::complaint(bool trusts_values) const {
  if (count_ < 2) return std::nullopt;
  if (hashes_.size() == 1) return text("all ", count_, " samples are identical");
  if (all_alike_ && trusts_values) return text("all ", count_, " samples are nearly identical");
  if (hashes_.size() < kEnoughSamples && 2 * hashes_.size() <= count_)
    return text("the ", count_, " samples are copies of only ", hashes_.size());
  return std::nullopt;
}

void warn_about_samples(const Variety& variety, const std::map<std::string, InputRanges>& inputs,
                        const SampleSet& samples, const Request& request, const ImportedModel& model,
                        CompileSummary& summary) {
  std::vector<SampleWarning>& warnings = summary.warnings;
  check_ranges(inputs, samples, request, model, warnings);
  const bool trusts_values = std::ranges::count(warnings, Kind::preprocessing, &SampleWarning::kind) == 0;
  if (const std::optional complaint = variety.complaint(trusts_values)) {
    warnings.push_back({Kind::all_alike, text(*complaint,
                                              ", so the ranges may be too narrow and the measured error too "
                                              "small. Give samples that vary as the real inputs do")});
  }
  if (samples.size() < kEnoughSamples) {
    warnings.push_back({Kind::too_few, text("with only ", counted(std::ssize(samples), "sample"),
                                            ", the ranges may be too narrow. Give at least ", kEnoughSamples,
                                            ", and about 100 if you can")});
  }
  if (model.adapter.cameras.empty() && request.preprocessing_source == PreprocessingSource::user)
    note_unused_preprocessing(inputs, request.options.preprocessing, summary.notes);
}

void check_saved_ranges(const quantize::Statistics& statistics, const Graph& graph,
                        const Preprocessing& preprocessing) {
  Doubts doubts;
  for (const Node* input : graph.inputs()) {
    if (!channel_axis_of_image(input->shape()) || !statistics.values.contains(input->id)) continue;
    InputRanges ranges;
    for (const quantize::ChannelStatistics& channel : statistics.values.at(input->id).channels)
      ranges.channels.push_back({channel.range().low, channel.range().high});
    doubts.push_back(doubt_range(input->name, ranges, &preprocessing, std::nullopt));
  }
  if (fits_no_input(doubts)) fail(ErrorKind::invalid_argument, "by the statistics, ", *doubts.back(), ".");
}

}  // namespace intaglio
