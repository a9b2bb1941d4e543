#include "cli/terminal.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/fail.h"

namespace intaglio::cli {

void print(std::string_view lines) {
  if (std::fwrite(lines.data(), 1, lines.size(), stdout) != lines.size() || std::fflush(stdout) != 0) {
    fail(ErrorKind::io, "cannot write to standard output: ", std::generic_category().message(errno));
  }
}

void print_notes(std::span<const std::string> notes, std::string_view label) {
  for (const std::string& note : notes) std::fputs(text(label, ": ", note, '\n').c_str(), stderr);
}

ProgressCallback ProgressLine::callback() {
  if (::isatty(STDERR_FILENO) == 0) return nullptr;
  return [this](std::string_view stage, size_t done, size_t total) {
    constexpr size_t kWidth = 24;
    const size_t filled = total == 0 ? kWidth : kWidth * done / total;
    const std::string bar = std::string(filled, '#') + std::string(kWidth - filled, '.');
    std::fputs(text("\r[", bar, "] ", stage, ' ', done, '/', total, "\x1b[K").c_str(), stderr);
    shown_ = true;
  };
}

void ProgressLine::clear() {
  if (shown_) std::fputs("\r\x1b[K", stderr);
  shown_ = false;
}

}  // namespace intaglio::cli
