#include "compiler/quantize/calibration/image_ranges.h"

#include <array>
#include <charconv>

#include "support/text.h"

namespace intaglio {
namespace {

constexpr Interval kPixels{0, 255};
constexpr Interval kUnit{0, 1};
constexpr Interval kCentred{-1, 1};
constexpr Interval kImageNet{-2.118F, 2.64F};

/// What a usual preprocessing gives, and what becomes of that if it is preprocessed again.
struct Repeat {
  Interval once;
  Interval twice;
  std::string_view mistake;
};

constexpr auto kRepeats = std::to_array<Repeat>({
    {kUnit, {0, 1 / 255.0F}, "divided by 255 twice"},
    {kCentred, {-1 / 255.0F, 1 / 255.0F}, "normalized and then divided by 255"},
    {kImageNet, {kImageNet.low / 255, kImageNet.high / 255}, "normalized and then divided by 255"},
    {kCentred, {-3, 1}, "normalized twice"},
    {kImageNet, {-11.37F, 9.93F}, "normalized twice"},
});

std::string short_text(float value) {
  std::array<char, 32> digits{};
  return {digits.begin(),
          std::to_chars(digits.begin(), digits.end(), value + 0.0F, std::chars_format::general, 4).ptr};
}

bool is_normalized(const Preprocessing& preprocessing) {
  return std::ranges::any_of(preprocessing.mean, [](float mean) { return mean != 0; }) ||
         std::ranges::any_of(preprocessing.std, [](float deviation) { return deviation != 1; });
}

std::string expectation_text(const Preprocessing& preprocessing) {
  return text("--mean ", join(preprocessing.mean, ","), " and --std ", join(preprocessing.std, ","), " give ",
              range_text(expected_range(preprocessing)));
}

/// Different means move the channels apart, so the whole range can be wide while each is narrow.
float widest_channel(const InputRanges& ranges) {
  return std::ranges::max(ranges.channels, {}, &Interval::width).width();
}

/// Whether the numbers are for pixels from 0 to 1, as "mean 0.485, std 0.229" is in many projects.
bool is_in_unit_pixels(const Preprocessing& preprocessing) {
  const auto is_fraction = [](float value) { return value > 0 && value < 1; };
  return std::ranges::all_of(preprocessing.mean, is_fraction) &&
         std::ranges::all_of(preprocessing.std, is_fraction);
}

float brightest_pixel(const InputRanges& ranges, const Preprocessing& preprocessing) {
  float brightest = -INFINITY;
  for (size_t channel = 0; channel < ranges.channels.size(); ++channel) {
    brightest = std::max(
        brightest, ranges.channels[channel].high * preprocessing.std[channel % preprocessing.std.size()] +
                       preprocessing.mean[channel % preprocessing.mean.size()]);
  }
  return brightest;
}

std::optional<std::string> doubt_photographs(const InputRanges& ranges, const Preprocessing& preprocessing) {
  if (brightest_pixel(ranges, preprocessing) > 1.5 || widest_channel(ranges) == 0) return std::nullopt;
  return text(expectation_text(preprocessing),
              ". The photographs' pixels are already in 0 to 1, so they look preprocessed twice. Give the "
              "original photographs");
}

std::optional<std::string> doubt_arrays(const InputRanges& ranges, const Preprocessing& preprocessing) {
  const Interval found = ranges.whole();
  const Interval expected = expected_range(preprocessing);
  const float slack = expected.width() / 4;
  // Flat pictures are narrow too, but only those that were scaled before lie where black would.
  const bool is_narrow =
      widest_channel(ranges) < expected.width() / 16 && brightest_pixel(ranges, preprocessing) < 4;
  const bool is_outside = found.low < expected.low - slack || found.high > expected.high + slack;
  const bool is_only_divided =
      found.low >= 0 && found.high <= 1 && found.width() > 0.5 && expected.low < -0.25;
  if (!is_narrow && !is_outside && !is_only_divided) return std::nullopt;
  const bool is_raw = found.low >= 0 && found.high > 64 && found.high <= 255;
  return text(expectation_text(preprocessing), ". The arrays look ",
              is_narrow ? "preprocessed twice"
              : is_raw  ? "not preprocessed at all"
                        : "preprocessed in another way",
              ". They go into the model as they are, so preprocess them exactly once, or give the --mean and "
              "--std that made them");
}

/// With nothing to compare to, only the ranges that the usual mistakes leave are doubted.
std::optional<std::string> doubt_unknown_arrays(const InputRanges& ranges) {
  constexpr std::string_view kAdvice = ". Preprocess the arrays exactly once";
  const Interval found = ranges.whole();
  for (const auto& [once, twice, mistake] : kRepeats) {
    // Some pixel is nearly always black, but the brightest may be dim.
    const float slack = twice.width() / 200;
    if (std::abs(found.low - twice.low) < slack && found.high < twice.high + slack &&
        found.width() > twice.width() * 0.75F)
      return text(range_text(once), " is usual for images. It looks ", mistake, kAdvice);
  }
  // This is the range of small values less a mean of about 120, over a deviation of 57 to 128.
  if (found.low > -2.5 && found.high < -0.75 && widest_channel(ranges) < -found.low / 20) {
    return text(range_text(found.low < -1.5 ? kImageNet : kCentred),
                " is usual for images. It looks scaled before a mean in pixels was subtracted", kAdvice);
  }
  return std::nullopt;
}

std::optional<std::string> find_doubt(const InputRanges& ranges, const Preprocessing* stated,
                                      std::optional<float> divisor) {
  const Interval found = ranges.whole();
  if (divisor && found.low >= kImageNet.low - 0.1 && found.high <= kImageNet.high + 0.1) {
    return text("the model begins by dividing it by ", short_text(*divisor), ", and so expects ",
                range_text(kPixels), ". It looks preprocessed twice. ",
                ranges.has_photographs ? "Give --std 1 and no --mean" : "Give arrays of unscaled pixels");
  }
  if (stated == nullptr) return doubt_unknown_arrays(ranges);
  const Preprocessing& preprocessing = *stated;
  if (is_in_unit_pixels(preprocessing)) {
    Preprocessing meant = preprocessing;
    for (float& mean : meant.mean) mean *= 255;
    for (float& deviation : meant.std) deviation *= 255;
    return text(range_text(expected_range(meant)),
                " was probably meant. --mean and --std apply to pixels of 0 to 255, so multiply both by 255");
  }
  return (ranges.has_photographs ? doubt_photographs : doubt_arrays)(ranges, preprocessing);
}

}  // namespace

std::string range_text(Interval range) { return text(short_text(range.low), " to ", short_text(range.high)); }

Interval expected_range(const Preprocessing& preprocessing) {
  Interval range;
  for (size_t channel = 0; channel < 3; ++channel) {
    for (const float pixel : {kPixels.low, kPixels.high}) {
      const float value = (pixel - preprocessing.mean[channel % preprocessing.mean.size()]) /
                          preprocessing.std[channel % preprocessing.std.size()];
      range = range.joined({value, value});
    }
  }
  return range;
}

Interval InputRanges::whole() const {
  Interval range;
  for (const Interval channel : channels) range = range.joined(channel);
  return range;
}

std::optional<size_t> channel_axis_of_image(const Shape& shape) {
  constexpr int64_t kSmallestSide = 4;
  if (shape.size() < 3) return std::nullopt;
  const size_t first = shape.size() - 3;
  for (const size_t axis : {first, first + 2}) {
    const int64_t narrower_side = std::min(shape[first + 1], shape[axis == first ? first + 2 : first]);
    // One channel in three dimensions is more often a batch of one sequence.
    const bool has_colors = shape[axis] == 3 || (shape[axis] == 1 && shape.size() > 3);
    if (has_colors && narrower_side >= kSmallestSide) return axis;
  }
  return std::nullopt;
}

std::optional<std::string> doubt_range(const std::string& input, const InputRanges& ranges,
                                       const Preprocessing* stated, std::optional<float> divisor) {
  if (!ranges.is_image || !(ranges.whole().width() > 0)) return std::nullopt;
  const std::optional<std::string> doubt = find_doubt(ranges, stated, divisor);
  if (!doubt) return std::nullopt;
  return text("input ", quote(input), " spans ", range_text(ranges.whole()), " in the samples, but ", *doubt);
}

std::string confirm_range(const std::string& input, const InputRanges& ranges,
                          const Preprocessing& preprocessing) {
  if (!ranges.is_image || !is_normalized(preprocessing) || doubt_arrays(ranges, preprocessing)) return "";
  return text(". Input ", quote(input), " already spans ", range_text(ranges.whole()), ", and ",
              expectation_text(preprocessing), ", so it is not scaled a second time");
}

}  // namespace intaglio
