// The values that flags and plans have in common, as people write them. `what` names the value in a message.
#pragma once

#include "intaglio/preprocessing.hpp"
#include "intaglio/quantization.hpp"
#include "support/fail.h"

namespace intaglio::control {

/// The place of the word among the names, whatever its case.
size_t parse_choice(std::string_view word, std::string_view what, std::span<const std::string_view> names);

template <class Enum>
Enum parse_choice(std::string_view word, std::string_view what,
                  std::initializer_list<std::string_view> names) {
  return static_cast<Enum>(parse_choice(word, what, std::span(names)));
}

/// A finite float or double.
template <class Number>
Number parse_number(std::string_view word, std::string_view what);

/// "yes", "no", "true" or "false".
bool parse_boolean(std::string_view word, std::string_view what);
Precision parse_precision(std::string_view word, std::string_view what);
ActivationScales parse_activation_scales(std::string_view word, std::string_view what);
Rounding parse_rounding(std::string_view word, std::string_view what);
Effort parse_effort(std::string_view word, std::string_view what);
ColorOrder parse_color(std::string_view word, std::string_view what);
ResizeMode parse_resize(std::string_view word, std::string_view what);
/// "kl", "percentile:99.9" and so on.
RangeRule parse_range_method(std::string_view word, std::string_view what);
/// A method, or "LOW:HIGH".
RangeRule parse_range(std::string_view word, std::string_view what);

/// Refuses a percentile outside (0, 100], and a fixed range that is empty or not finite.
void check_range(const RangeRule& rule);

std::string_view word_for(ActivationScales scales);
std::string_view word_for(Rounding rounding);
std::string_view word_for(ColorOrder color);
std::string_view word_for(ResizeMode mode);

/// Writes a single-quoted YAML string.
std::string yaml_string(std::string_view words);

/// A name as a plan holds it. YAML has no way to write bytes that are not UTF-8, so these, control characters
/// and backslashes become \xNN.
std::string spelling_of(std::string_view name);

}  // namespace intaglio::control
