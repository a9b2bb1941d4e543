#include "compiler/quantize/control/words.h"

#include <array>
#include <charconv>
#include <cmath>

namespace intaglio::control {
namespace {

/// Each list is in the order of its enum.
constexpr std::array<std::string_view, 2> kActivationScales = {"per-channel", "per-tensor"};
constexpr std::array<std::string_view, 3> kRoundings = {"nearest", "bias-corrected", "compensated"};
constexpr std::array<std::string_view, 3> kColors = {"rgb", "bgr", "yuv"};
constexpr std::array<std::string_view, 4> kResizeModes = {"stretch", "letterbox", "centred-letterbox",
                                                          "crop"};

}  // namespace

size_t parse_choice(std::string_view word, std::string_view what, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, lower_case(word), lower_case);
  if (found == names.end())
    fail(ErrorKind::invalid_argument, what, " is ", quote(word), ". Choose from: ", join(names, ", "), ".");
  return found - names.begin();
}

template <class Number>
Number parse_number(std::string_view word, std::string_view what) {
  const char* const last = word.data() + word.size();
  Number number = 0;
  const auto [end, error] = std::from_chars(word.data() + (word.starts_with('+') ? 1 : 0), last, number);
  if (error != std::errc() || end != last || !std::isfinite(number))
    fail(ErrorKind::invalid_argument, what, " is ", quote(word), ". Give a finite number.");
  return number;
}
template float parse_number<float>(std::string_view, std::string_view);
template double parse_number<double>(std::string_view, std::string_view);

bool parse_boolean(std::string_view word, std::string_view what) {
  return parse_choice<int>(word, what, {"true", "false", "yes", "no"}) % 2 == 0;
}

Precision parse_precision(std::string_view word, std::string_view what) {
  return parse_choice<Precision>(word, what, {"auto", "int8", "int16", "float"});
}

ActivationScales parse_activation_scales(std::string_view word, std::string_view what) {
  return static_cast<ActivationScales>(parse_choice(word, what, kActivationScales));
}

Rounding parse_rounding(std::string_view word, std::string_view what) {
  return static_cast<Rounding>(parse_choice(word, what, kRoundings));
}

Effort parse_effort(std::string_view word, std::string_view what) {
  return parse_choice<Effort>(word, what, {"none", "low", "medium", "high"});
}

ColorOrder parse_color(std::string_view word, std::string_view what) {
  return static_cast<ColorOrder>(parse_choice(word, what, kColors));
}

ResizeMode parse_resize(std::string_view word, std::string_view what) {
  return static_cast<ResizeMode>(parse_choice(word, what, kResizeModes));
}

constexpr std::string_view kStartsOfNumbers = "+-.0123456789:";

RangeRule parse_range_method(std::string_view word, std::string_view what) {
  const size_t colon = word.find(':');
  // Numbers are quoted whole in the error.
  const bool is_numeric = word.find_first_of(kStartsOfNumbers) == 0;
  RangeRule rule{parse_choice<RangeMethod>(is_numeric ? word : word.substr(0, colon), what,
                                           {"auto", "min-max", "percentile", "kl", "least-error"})};
  if (colon == std::string_view::npos) return rule;
  if (rule.method != RangeMethod::percentile)
    fail(ErrorKind::invalid_argument, what, " is ", quote(word), ", but only percentile takes a number.");
  rule.percentile = parse_number<double>(word.substr(colon + 1), "the percentile");
  check_range(rule);
  return rule;
}

RangeRule parse_range(std::string_view word, std::string_view what) {
  if (word.find_first_of(kStartsOfNumbers) != 0) return parse_range_method(word, what);
  const size_t colon = word.find(':');
  if (colon == std::string_view::npos)
    fail(ErrorKind::invalid_argument, what, " is ", quote(word), ". Give both ends, as in -1.5:6.");
  const RangeRule rule{.method = RangeMethod::fixed,
                       .low = parse_number<float>(word.substr(0, colon), "the low end"),
                       .high = parse_number<float>(word.substr(colon + 1), "the high end")};
  check_range(rule);
  return rule;
}

void check_range(const RangeRule& rule) {
  if (std::isnan(rule.percentile) || rule.percentile <= 0 || rule.percentile > 100) {
    fail(ErrorKind::invalid_argument, "the percentile is ", rule.percentile,
         ". Give a number over 0 and up to 100, such as 99.99.");
  }
  if (rule.method == RangeMethod::fixed &&
      (!std::isfinite(rule.low) || !std::isfinite(rule.high) || rule.low >= rule.high)) {
    fail(ErrorKind::invalid_argument, "the range is from ", rule.low, " to ", rule.high,
         ". Give two finite numbers, the lower one first.");
  }
}

std::string_view word_for(ActivationScales scales) {
  return kActivationScales.at(static_cast<size_t>(scales));
}
std::string_view word_for(Rounding rounding) { return kRoundings.at(static_cast<size_t>(rounding)); }

std::string_view word_for(ColorOrder color) { return kColors.at(static_cast<size_t>(color)); }

std::string_view word_for(ResizeMode mode) { return kResizeModes.at(static_cast<size_t>(mode)); }

std::string yaml_string(std::string_view words) {
  return text('\'', join(words, "", [](char c) { return c == '\'' ? text("''") : text(c); }), '\'');
}

std::string spelling_of(std::string_view name) {
  return printable(join(name, "", [](char c) { return c == '\\' ? text("\\x5c") : text(c); }));
}

}  // namespace intaglio::control
