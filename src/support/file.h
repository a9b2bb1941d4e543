#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace intaglio {

/// Whether the path exists. It is false too where the system will not say, as in an unreadable folder.
bool is_there(const std::filesystem::path& path);

std::vector<std::byte> read_file(const std::filesystem::path& path);

/// Writes a file beside `path` and renames it, so that `path` holds either its old content or all of the new.
void write_file_atomically(const std::filesystem::path& path, std::span<const std::byte> content);

inline void write_file_atomically(const std::filesystem::path& path, std::string_view content) {
  write_file_atomically(path, std::as_bytes(std::span(content)));
}

/// Makes the folder and any missing parents, unless it exists.
void make_folder(const std::filesystem::path& folder);

/// The absolute path with symbolic links resolved as far as it exists, or an empty path if that fails.
std::filesystem::path without_links(const std::filesystem::path& path);

/// Neither path need exist. A device such as /dev/null matches nothing, so several outputs may go to it.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// Throws what `write_file_atomically` would throw for this path, as far as that can be known beforehand.
void check_writable(const std::filesystem::path& path);

}  // namespace intaglio
