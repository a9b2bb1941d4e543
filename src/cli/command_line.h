#pragma once

#include <string>
#include <vector>

namespace intaglio::cli {

/// The `intaglio` command. `arguments` do not include the program's name.
/// Gives the exit status: 0, 1 for a failure, or 2 for a command line that makes no sense.
int run_command_line(std::vector<std::string> arguments);

}  // namespace intaglio::cli
