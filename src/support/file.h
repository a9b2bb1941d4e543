#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace intaglio {

/// False too where the system will not say, as in a folder that may not be read.
bool is_there(const std::filesystem::path& path);

std::vector<std::byte> read_file(const std::filesystem::path& path);

/// Writes a file beside `path` and renames it, so that `path` holds either its old content or all of the new.
void write_file_atomically(const std::filesystem::path& path, std::span<const std::byte> content);

inline void write_file_atomically(const std::filesystem::path& path, std::string_view content) {
  write_file_atomically(path, std::as_bytes(std::span(content)));
}

/// With the folders above it, unless it exists.
void make_folder(const std::filesystem::path& folder);

/// Neither need exist. A device such as /dev/null is no file, so it may take any number of outputs.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// Throws what `write_file_atomically` would throw for this path, as far as that can be known beforehand.
void check_writable(const std::filesystem::path& path);

}  // namespace intaglio
