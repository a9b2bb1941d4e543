#pragma once

#include <string>
#include <vector>

namespace intaglio::cli {

/// The `intaglio` command. `program` is the words that start it, and `arguments` are those after them.
/// Returns the exit status: 0, 1 for a failure, or 2 for a usage error.
int run_command_line(const std::vector<std::string>& program, std::vector<std::string> arguments);

}  // namespace intaglio::cli
