// The bytes of an .itg file: a header, the program, and the constants. See docs/format.md.
#pragma once

#include "program/program.h"

namespace intaglio {

/// The newest version. A program that has no sizes is written as version 1, which older runtimes read.
inline constexpr uint32_t kFormatVersion = 2;

std::vector<std::byte> write_container(const Program& program, std::span<const std::byte> constants);

struct Container {
  uint32_t version;
  Program program;
  /// Points into the file's bytes.
  std::span<const std::byte> constants;
};

/// Checks the whole file: its header, its checksum and its program. `file` must start on a multiple of 8.
Container read_container(std::span<const std::byte> file);

/// Whether the file starts as an .itg file does, whole or not.
bool has_container_magic(std::span<const std::byte> file);

/// Stores the checksum of the rest of `file` in its header.
void seal_container(std::span<std::byte> file);

}  // namespace intaglio
