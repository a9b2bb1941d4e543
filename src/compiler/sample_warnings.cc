#include "compiler/sample_warnings.h"

#include <cmath>
#include <set>

#include "base/characters.h"
#include "base/convert.h"
#include "compiler/image_ranges.h"
#include "compiler/input_uses.h"

namespace intaglio {
namespace {

using Kind = SampleWarning::Kind;

constexpr size_t kEnoughSamples = 20;

/// Whether two tensors differ by less than a twentieth of the first one's deviation, as frames from a still
/// camera do.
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

/// How much the samples differ from each other.
class Variety {
 public:
  void add(const TensorMap& sample) {
    if (++count_ == 1) first_ = sample;
    all_alike_ = all_alike_ && std::ranges::all_of(sample, [&](const auto& entry) {
                   return are_alike(first_.at(entry.first), entry.second);
                 });
    if (hashes_.size() >= kEnoughSamples) return;
    size_t hash = 0;
    for (const auto& [name, tensor] : sample) {
      hash = 31 * hash + std::hash<std::string_view>{}(as_characters(tensor.bytes()));
    }
    hashes_.insert(hash);
  }

  /// Wrong preprocessing can make different pictures alike, so `trusts_values` is false after it.
  [[nodiscard]] std::optional<std::string> complaint(bool trusts_values) const {
    if (count_ < 2) return std::nullopt;
    if (hashes_.size() == 1) return text("all ", count_, " samples are identical");
    if (all_alike_ && trusts_values) return text("all ", count_, " samples are nearly identical");
    if (hashes_.size() < kEnoughSamples && 2 * hashes_.size() <= count_)
      return text("the ", count_, " samples are copies of only ", hashes_.size());
    return std::nullopt;
  }

 private:
  size_t count_ = 0;
  TensorMap first_;
  bool all_alike_ = true;
  std::set<size_t> hashes_;
};

void widen(InputRanges& ranges, const Tensor& tensor) {
  const std::optional<size_t> axis = channel_axis_of_image(tensor.shape());
  const size_t channels = axis ? tensor.shape()[*axis] : 1;
  ranges.is_image = ranges.is_image && axis.has_value();
  ranges.channels.resize(std::max(ranges.channels.size(), channels));
  const std::vector<float> values = to_vector<float>(tensor);
  const size_t run = axis ? element_count(std::span(tensor.shape()).subspan(*axis + 1)) : values.size();
  for (size_t start = 0; start < values.size(); start += run) {
    Interval& channel = ranges.channels[start / run % channels];
    for (const float value : std::span(values).subspan(start, run)) {
      if (std::isfinite(value)) channel = channel.joined({value, value});
    }
  }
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

}  // namespace

void check_samples(const SamplePass& all, const CompileRecord& record, CompileSummary& summary) {
  Variety variety;
  std::map<std::string, InputRanges> inputs;
  all.for_each("checking the samples", [&](size_t index) {
    const CheckedSample sample = all.samples.check(index);
    variety.add(sample.tensors);
    for (const auto& [name, tensor] : sample.tensors) {
      inputs[name].has_photographs |= sample.photographs.contains(name);
      widen(inputs[name], tensor);
    }
  });

  std::vector<SampleWarning>& warnings = summary.warnings;
  // Whoever opened the samples may have known their convention.
  const bool is_warned = !warnings.empty();
  for (const auto& [name, ranges] : inputs) {
    const InputUse& use = record.input_uses.at(name);
    const Interval whole = ranges.whole();
    if (whole.low == whole.high) {
      // A mask, a size or a flag may well be constant.
      if (!use.enters_a_layer) continue;
      warnings.push_back(
          {Kind::constant_input,
           text("input ", quote(name), " is ", whole.low,
                " everywhere in every sample, so the ranges after it will not fit other values. "
                "Give samples in which it is as it will be in use")});
    } else if (auto doubt = doubt_range(name, ranges, all.samples.preprocessing(name), use.divisor);
               doubt && !is_warned) {
      warnings.push_back({Kind::preprocessing, std::move(*doubt)});
    }
  }
  const bool trusts_values = std::ranges::count(warnings, Kind::preprocessing, &SampleWarning::kind) == 0;
  if (const std::optional complaint = variety.complaint(trusts_values)) {
    warnings.push_back({Kind::all_alike, text(*complaint,
                                              ", so the ranges may be too narrow and the measured error too "
                                              "small. Give samples that vary as the real inputs do")});
  }
  if (all.indices.size() < kEnoughSamples) {
    warnings.push_back({Kind::too_few, text("with only ", counted(std::ssize(all.indices), "sample"),
                                            ", the ranges may be too narrow. Give at least ", kEnoughSamples,
                                            ", and about 100 if you can")});
  }
  if (record.adapter.cameras.empty())
    note_unused_preprocessing(inputs, record.options.preprocessing, summary.notes);
}

}  // namespace intaglio
