#pragma once

#include <string>
#include <string_view>

namespace intaglio::report {

/// Quotes the word for bash, if it needs that.
std::string shell_word(std::string_view word);

}  // namespace intaglio::report
