#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

namespace intaglio {

std::vector<std::byte> read_file(const std::filesystem::path& path);

/// Writes a file beside `path` and renames it, so that `path` holds either its old content or all of the new.
void write_file_atomically(const std::filesystem::path& path, std::span<const std::byte> content);

/// Throws what `write_file_atomically` would throw for this path, as far as that can be known beforehand.
void check_writable(const std::filesystem::path& path);

}  // namespace intaglio
