#include <filesystem>

#include "tools/cli/command_line.h"

int main(int count, char** arguments) {
  std::error_code ignored;
  return intaglio::cli::run_command_line({std::filesystem::read_symlink("/proc/self/exe", ignored)},
                                         {arguments + 1, arguments + count});
}
