// The one rule for writing files. No command replaces or deletes a file that it reads, and one that picks a
// file's name itself loses nothing that was there, unless Intaglio made it and can make it again.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace intaglio {

class OutputFiles {
 public:
  /// Text or bytes.
  struct Content : std::span<const std::byte> {
    template <class Items>
    Content(const Items& items) : std::span<const std::byte>(std::as_bytes(std::span(items))) {}
  };

  /// The command reads the file as its `role`, such as "model".
  void protect(const std::filesystem::path& path, std::string_view role);
  void protect_all(std::span<const std::filesystem::path> paths, std::string_view role);
  void protect_all(const OutputFiles& other) { read_.insert(other.read_.begin(), other.read_.end()); }

  /// A build for timing has no samples, so it cannot make again what a calibrated build wrote.
  void set_for_timing() { is_for_timing_ = true; }

  /// Throws if the command reads the file. Commands check all their outputs before they write the first.
  void check(const std::filesystem::path& path, std::string_view advice = "Give another path") const;

  /// Writes to a path that the user gave.
  void write_named(const std::filesystem::path& path, Content content, std::vector<std::string>& notes) const;
  /// Writes to a path that the command picked. A foreign file there is kept as PATH.1, and a note says so.
  void write_picked(const std::filesystem::path& path, Content content,
                    std::vector<std::string>& notes) const;

  /// Renames an output of an earlier run to PATH.1, so that it is not taken for one of this run.
  void set_aside(const std::filesystem::path& path, std::vector<std::string>& notes) const;

  /// Makes a folder that holds only what Intaglio wrote. One with other files is kept as FOLDER.1.
  void claim_folder(const std::filesystem::path& folder, std::vector<std::string>& notes) const;

 private:
  void write(const std::filesystem::path& path, Content content, bool keeps_earlier,
             std::vector<std::string>& notes) const;

  /// The role of each file, by its path without links.
  std::map<std::filesystem::path, std::string> read_;
  bool is_for_timing_ = false;
};

/// Whether Intaglio wrote the file, and nothing has changed it since. An extended attribute tells, so on a
/// file system without those no file counts as Intaglio's.
bool is_own_output(const std::filesystem::path& path);

}  // namespace intaglio
