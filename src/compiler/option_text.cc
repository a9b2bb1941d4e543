#include "compiler/option_text.h"

#include <charconv>
#include <cmath>

#include "base/fail.h"

namespace intaglio {
namespace {

/// `names` are in the order of the enum.
template <class Enum>
Enum parse_choice(std::string_view word, std::string_view option,
                  std::initializer_list<std::string_view> names) {
  std::string lower(word);
  std::ranges::transform(lower, lower.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
  const auto* found = std::ranges::find(names, lower);
  if (found == names.end())
    fail(ErrorKind::invalid_argument, option, " is ", quote(word), ". Choose from: ", join(names, ", "), ".");
  return static_cast<Enum>(found - names.begin());
}

/// Empty if a part is missing or is not a number.
template <class Number>
std::vector<Number> parse_list(std::string_view words, std::string_view separators) {
  const auto skip = [&](std::string_view characters) {
    words.remove_prefix(std::min(words.find_first_not_of(characters), words.size()));
  };
  skip(" [(");
  words = words.substr(0, words.find_last_not_of(" ])") + 1);
  std::vector<Number> numbers;
  while (true) {
    const auto [end, error] =
        std::from_chars(words.data(), words.data() + words.size(), numbers.emplace_back());
    if (error != std::errc()) return {};
    words.remove_prefix(end - words.data());
    if (words.empty()) return numbers;
    const bool spaced = words.starts_with(' ');
    skip(" ");
    const bool separated = separators.find(words.front()) != std::string_view::npos;
    if (!spaced && !separated) return {};
    words.remove_prefix(separated ? 1 : 0);
    skip(" ");
  }
}

double parse_number(std::string_view word, std::string_view option) {
  const std::vector<double> numbers = parse_list<double>(word, "");
  if (numbers.size() != 1) fail(ErrorKind::invalid_argument, option, " is ", quote(word), ". Give a number.");
  return numbers[0];
}

RangeRule parse_range_method(std::string_view word) {
  const size_t colon = word.find(':');
  RangeRule rule{parse_choice<RangeMethod>(word.substr(0, colon), "--ranges",
                                           {"auto", "min-max", "percentile", "kl", "least-error"})};
  if (colon == std::string_view::npos) return rule;
  if (rule.method != RangeMethod::percentile)
    fail(ErrorKind::invalid_argument, "--ranges is ", quote(word), ", but only percentile takes a number.");
  rule.percentile = parse_number(word.substr(colon + 1), "the percentile");
  return rule;
}

/// "127.5", or several with commas or spaces between them, in brackets or not. `option` is for the message.
std::vector<float> parse_numbers(std::string_view words, std::string_view option) {
  std::vector<float> numbers = parse_list<float>(words, ",");
  if (numbers.empty()) {
    fail(ErrorKind::invalid_argument, option, " is ", quote(words),
         ". Give one number, or one for each channel: 123.7,116.3,103.5.");
  }
  return numbers;
}

/// "1x3x320x320", with commas if preferred, or "scalar". "<=" before a size makes it a capacity.
InputShape parse_shape(std::string_view words) {
  if (words == "scalar") return {};
  InputShape result;
  std::string sizes(words);
  for (size_t mark = sizes.find("<="); mark != std::string::npos; mark = sizes.find("<=")) {
    result.bounded_axes.push_back(std::ssize(parse_list<int64_t>(sizes.substr(0, mark) + "1", "xX,")) - 1);
    sizes.erase(mark, 2);
  }
  result.shape = parse_list<int64_t>(sizes, "xX,");
  if (result.shape.empty()) {
    fail(ErrorKind::invalid_argument, quote(words),
         " is not a shape. Write whole numbers, as in 1x3x320x320, or <=40000x4 for a length that varies.");
  }
  return result;
}

}  // namespace

CompileOptions parse_options(const OptionWords& words) {
  CompileOptions options{
      .precision =
          parse_choice<Precision>(words.precision, "--precision", {"auto", "int8", "int16", "float"}),
      .activation_scales = parse_choice<ActivationScales>(words.activation_scales, "--activation-scales",
                                                          {"per-channel", "per-tensor"}),
      .symmetric = words.symmetric,
      .ranges = parse_range_method(words.ranges),
      .rounding =
          parse_choice<Rounding>(words.rounding, "--rounding", {"nearest", "bias-corrected", "compensated"}),
      .preprocessing = {parse_numbers(words.mean, "--mean"), parse_numbers(words.deviation, "--std"),
                        parse_choice<ColorOrder>(words.color, "--color", {"rgb", "bgr"}),
                        parse_choice<ResizeMode>(words.resize, "--resize", {"stretch", "letterbox"})},
      .threads = words.threads};
  if (words.target_db) options.target_decibels = parse_number(*words.target_db, "--target-db");
  for (const auto& entry : words.input_shapes) {
    const InputShape shape = with_context(text("--input-shape: the shape of ", quote(entry.first)),
                                          [&] { return parse_shape(entry.second); });
    if (options.input_shapes.try_emplace(entry.first, shape).first->second != shape)
      fail(ErrorKind::invalid_argument, "--input-shape gives ", quote(entry.first), " two shapes. Keep one.");
  }
  return options;
}

void check_options(const CompileOptions& options) {
  if (!std::isfinite(options.target_decibels.value_or(0))) {
    fail(ErrorKind::invalid_argument, "the target is ", *options.target_decibels,
         " dB. Give a finite number, such as ", kDefaultTargetDecibels, ".");
  }
  const double percentile = options.ranges.percentile;
  if (std::isnan(percentile) || percentile <= 0 || percentile > 100) {
    fail(ErrorKind::invalid_argument, "the percentile is ", percentile,
         ". Give a number over 0 and up to 100, such as 99.99.");
  }
}

}  // namespace intaglio
