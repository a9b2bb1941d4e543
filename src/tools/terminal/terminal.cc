#include "tools/terminal/terminal.h"

#include <cerrno>
#include <cstdio>

#include "support/fail.h"
#include "support/file.h"
#include "tools/report/results.h"

namespace intaglio::cli {

namespace {

/// Collects all that is printed while `with_log` runs, and is null otherwise.
thread_local std::string* transcript = nullptr;

}  // namespace

void print(std::string_view lines) {
  if (transcript != nullptr) *transcript += lines;
  if (std::fwrite(lines.data(), 1, lines.size(), stdout) != lines.size() || std::fflush(stdout) != 0) {
    fail(ErrorKind::io, "cannot write to standard output: ", std::generic_category().message(errno));
  }
}

void print_notes(std::span<const std::string> notes, std::string_view label) {
  for (const std::string& note : notes) {
    const std::string line = text(label, ": ", note, '\n');
    if (transcript != nullptr) *transcript += line;
    std::fputs(line.c_str(), stderr);
  }
}

void print_remarks(const CompileSummary& summary) {
  print_notes(summary.notes);
  print_notes(report::urgent_warnings(summary), "warning");
}

void print_written(std::span<const std::filesystem::path> files) {
  for (const std::filesystem::path& file : files) print(text("Wrote ", printable(file.native()), '\n'));
}

void write_picked(const std::filesystem::path& path, OutputFiles::Content content, const OutputFiles& files) {
  std::vector<std::string> notes;
  files.write_picked(path, content, notes);
  print_notes(notes);
}

void with_log(const std::filesystem::path& log, const std::function<void()>& command) {
  std::string lines;
  const auto save = [&] {
    transcript = nullptr;
    try {
      write_picked(log, lines);
    } catch (const Error& error) {
      print_notes(std::vector{text("there is no log: ", error.what())});
    }
  };
  transcript = &lines;
  try {
    command();
  } catch (const std::exception& error) {
    lines += text("error: ", error.what(), '\n');
    save();
    throw;
  }
  save();
}

}  // namespace intaglio::cli
