#include "support/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <optional>

#include "support/fail.h"

namespace intaglio {
namespace {

namespace fs = std::filesystem;

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

[[noreturn]] void fail_to_read(const fs::path& path, int code) {
  fail(ErrorKind::io, "cannot read ", quote(path), ": ", std::generic_category().message(code),
       ". Check the path and its permissions.");
}

[[noreturn]] void fail_to_write(const fs::path& path, int code) {
  fail(ErrorKind::io, "cannot write ", quote(path), ": ", std::generic_category().message(code),
       ". Name a file in a folder that exists, is writable and has room.");
}

bool write_all(int descriptor, std::span<const std::byte> content) {
  while (!content.empty()) {
    const ssize_t written = ::write(descriptor, content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    content = content.subspan(std::max<ssize_t>(written, 0));
  }
  return true;
}

/// Renaming onto a symbolic link would replace the link, and leave the file that it names stale.
fs::path behind_links(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  // `weakly_canonical` stops at a link whose file does not exist yet.
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int links = 0; links < kMostLinks && !error && fs::is_symlink(resolved, ignored); ++links) {
    const fs::path target = fs::read_symlink(resolved, error);
    if (!error) resolved = fs::weakly_canonical(resolved.parent_path() / target, error);
  }
  return error ? path : resolved;
}

/// A device or a pipe, such as /dev/null, which a rename must not replace.
bool is_special(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

/// Offers `claim` names beside the target until one is free.
template <class Claim>
std::optional<fs::path> claim_name(const fs::path& target, const Claim& claim) {
  static std::atomic<int> serial = 0;
  do {
    fs::path name = target.parent_path() / text(".intaglio-", ::getpid(), "-", serial++, ".tmp");
    if (claim(name.c_str())) return name;
  } while (errno == EEXIST);
  return std::nullopt;
}

/// Writes and syncs the content, and gives the file the permissions of the `target` that it will replace.
bool fill(int descriptor, const fs::path& target, std::span<const std::byte> content) {
  if (struct stat old{}; ::stat(target.c_str(), &old) == 0) ::fchmod(descriptor, old.st_mode & 0777U);
  return write_all(descriptor, content) && ::fsync(descriptor) == 0;
}

// The next two functions write a complete file beside the target, or else set errno and leave nothing.

std::optional<fs::path> write_unnamed(const fs::path& target, std::span<const std::byte> content) {
  const Descriptor file(::open(target.parent_path().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
  if (file.number() < 0 || !fill(file.number(), target, content)) return std::nullopt;
  return claim_name(target, [source = text("/proc/self/fd/", file.number())](const char* name) {
    return ::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
  });
}

std::optional<fs::path> write_named(const fs::path& target, std::span<const std::byte> content) {
  std::optional<Descriptor> file;
  std::optional temporary = claim_name(target, [&](const char* name) {
    return file.emplace(::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)).number() >= 0;
  });
  if (!temporary || fill(file->number(), target, content)) return temporary;
  ::unlink(temporary->c_str());
  return std::nullopt;
}

}  // namespace

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::vector<std::byte> read_file(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.number() < 0 || ::fstat(file.number(), &status) != 0) fail_to_read(path, errno);
  // The spare byte lets the read that finds the end do so without growing. Pipes have no size.
  std::vector<std::byte> content(status.st_size + 1);
  size_t filled = 0;
  while (true) {
    if (filled == content.size()) content.resize(2 * filled);
    const ssize_t count = ::read(file.number(), content.data() + filled, content.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_to_read(path, errno);
    filled += std::max<ssize_t>(count, 0);
  }
  content.resize(filled);
  return content;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error)
    fail(ErrorKind::io, "cannot make the folder ", quote(folder), ": ", error.message(), ". Give another.");
}

fs::path without_links(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  if (is_special(a)) return false;
  std::error_code ignored;
  return fs::equivalent(a, b, ignored) || (!without_links(a).empty() && without_links(a) == without_links(b));
}

void check_writable(const fs::path& path) {
  if (path.empty()) fail_to_write(path, ENOENT);
  if (is_special(path)) return;
  const fs::path target = behind_links(path);
  std::error_code ignored;
  if (fs::is_directory(target, ignored)) fail_to_write(path, EISDIR);
  if (::access((target.parent_path() / ".").c_str(), W_OK) != 0) fail_to_write(path, errno);
}

void write_file_atomically(const fs::path& path, std::span<const std::byte> content) {
  check_writable(path);
  if (is_special(path)) {
    const Descriptor device(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (device.number() < 0 || !write_all(device.number(), content)) fail_to_write(path, errno);
    return;
  }

  const fs::path target = behind_links(path);
  // An unnamed file leaves nothing behind if the process is killed, but not every file system supports one.
  std::optional temporary = write_unnamed(target, content);
  if (!temporary) temporary = write_named(target, content);
  if (!temporary || ::rename(temporary->c_str(), target.c_str()) != 0) {
    const int code = errno;
    if (temporary) ::unlink(temporary->c_str());
    fail_to_write(path, code);
  }
}

}  // namespace intaglio
