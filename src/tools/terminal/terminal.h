#pragma once

#include <span>
#include <string>

#include "intaglio/compiler.hpp"
#include "support/output_files.h"

namespace intaglio::cli {

/// Prints to standard output. Throws if that fails, as on a full disk.
void print(std::string_view lines);
/// Prints to standard error.
void print_notes(std::span<const std::string> notes, std::string_view label = "note");

/// Prints the notes, and the warnings that cannot wait for the summary.
void print_remarks(const CompileSummary& summary);
void print_written(std::span<const std::filesystem::path> files);

/// Writes a file whose name the command picked, with a note if an earlier file had to be moved aside.
void write_picked(const std::filesystem::path& path, OutputFiles::Content content,
                  const OutputFiles& files = {});

/// Runs the command, and also puts what it prints, and why it failed, in a log file.
void with_log(const std::filesystem::path& log, const std::function<void()>& command);

}  // namespace intaglio::cli
