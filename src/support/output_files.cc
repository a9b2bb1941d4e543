#include "support/output_files.h"

#include <sys/xattr.h>

#include <array>

#include "support/fail.h"
#include "support/file.h"

namespace intaglio {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAttribute = "user.intaglio.written";

/// An edit changes the size or the time, and so makes the stored mark stale.
std::string mark_for(const fs::path& path, bool is_for_timing) {
  std::error_code ignored;
  return text(fs::file_size(path, ignored), ' ',
              fs::last_write_time(path, ignored).time_since_epoch().count(), is_for_timing ? " timing" : "");
}

bool has_mark(const fs::path& path, bool is_for_timing) {
  std::array<char, 64> stored{};
  const ssize_t size = ::getxattr(path.c_str(), kAttribute, stored.data(), stored.size());
  return size > 0 && std::string_view(stored.data(), size) == mark_for(path, is_for_timing);
}

/// The first free one of PATH.1, PATH.2 and so on.
fs::path spare_name(const fs::path& path) {
  fs::path spare = path;
  std::error_code ignored;
  for (int number = 1; fs::exists(fs::symlink_status(spare, ignored)); ++number)
    spare = text(path.native(), '.', number);
  return spare;
}

std::string kept_as(const fs::path& path, const fs::path& spare) {
  return text("the earlier ", quote(path), " is kept as ", quote(spare));
}

}  // namespace

bool is_own_output(const fs::path& path) { return has_mark(path, false) || has_mark(path, true); }

void OutputFiles::protect(const fs::path& path, std::string_view role) {
  if (std::error_code ignored; fs::is_regular_file(path, ignored)) read_.emplace(without_links(path), role);
}

void OutputFiles::protect_all(std::span<const fs::path> paths, std::string_view role) {
  for (const fs::path& path : paths) protect(path, role);
}

void OutputFiles::check(const fs::path& path, std::string_view advice) const {
  const auto found = read_.find(without_links(path));
  if (found == read_.end()) return;
  fail(ErrorKind::invalid_argument, "that would overwrite the ", found->second, " ", quote(path),
       ", which is being read. ", advice, ".");
}

void OutputFiles::write_named(const fs::path& path, Content content, std::vector<std::string>& notes) const {
  write(path, content, is_for_timing_ && !has_mark(path, true), notes);
}

void OutputFiles::write_picked(const fs::path& path, Content content, std::vector<std::string>& notes) const {
  write(path, content, is_for_timing_ ? !has_mark(path, true) : !is_own_output(path), notes);
}

void OutputFiles::write(const fs::path& path, Content content, bool keeps_earlier,
                        std::vector<std::string>& notes) const {
  check(path);
  if (std::error_code ignored; keeps_earlier && fs::is_regular_file(path, ignored)) {
    if (const std::vector<std::byte> earlier = read_file(path); !std::ranges::equal(earlier, content)) {
      const fs::path spare = spare_name(path);
      write_file_atomically(spare, earlier);
      notes.push_back(kept_as(path, spare));
    }
  }
  write_file_atomically(path, content);
  // If this fails, the next command keeps a needless copy, and nothing is lost.
  const std::string mark = mark_for(path, is_for_timing_);
  ::setxattr(path.c_str(), kAttribute, mark.data(), mark.size(), 0);
}

void OutputFiles::set_aside(const fs::path& path, std::vector<std::string>& notes) const {
  check(path);
  const fs::path spare = spare_name(path);
  std::error_code error;
  fs::rename(path, spare, error);
  if (error)
    fail(ErrorKind::io, quote(path), " is in the way, and cannot be moved aside: ", error.message(),
         ". Give another folder.");
  notes.push_back(kept_as(path, spare));
}

void OutputFiles::claim_folder(const fs::path& folder, std::vector<std::string>& notes) const {
  const fs::path inside = without_links(folder) / "";
  if (const auto first = read_.lower_bound(inside);
      first != read_.end() && first->first.native().starts_with(inside.native()))
    check(first->first, "Give another folder");

  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (!std::all_of(begin(entries), end(entries),
                   [](const auto& entry) { return is_own_output(entry.path()); }))
    set_aside(folder, notes);
  make_folder(folder);
}

}  // namespace intaglio
