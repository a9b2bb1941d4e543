// Options as people write them. The command line and Python both go through these, so they take the same
// values.
#pragma once

#include "intaglio/compiler.hpp"

namespace intaglio {

Precision parse_precision(std::string_view word);
ColorOrder parse_color(std::string_view word);
ResizeMode parse_resize(std::string_view word);

/// "127.5", or several with commas or spaces between them, in brackets or not. `option` is for the message.
std::vector<float> parse_numbers(std::string_view words, std::string_view option);

/// "1x3x320x320", with commas if preferred, or "scalar". "<=" before a size makes it a capacity.
InputShape parse_shape(std::string_view words);

}  // namespace intaglio
