#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "base/fail.h"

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
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : resolved;
}

/// A device or a pipe, such as /dev/null, which a rename must not replace.
bool is_special(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

}  // namespace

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

std::optional<std::string> keep_earlier(const std::filesystem::path& path, std::string_view replacement) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  const std::vector<std::byte> earlier = read_file(path);
  if (std::ranges::equal(earlier, std::as_bytes(std::span(replacement)))) return std::nullopt;
  std::filesystem::path copy = path;
  for (int number = 1; std::filesystem::exists(copy, ignored); ++number)
    copy = text(path.native(), '.', number);
  write_file_atomically(copy, earlier);
  return text("the earlier ", quote(path), " is kept as ", quote(copy));
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  if (!folder.empty()) std::filesystem::create_directories(folder, error);
  if (error)
    fail(ErrorKind::io, "cannot make the folder ", quote(folder), ": ", error.message(), ". Give another.");
}

bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  const auto resolve = [&](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  return !std::filesystem::is_other(a, ignored) &&
         (std::filesystem::equivalent(a, b, ignored) || (!resolve(a).empty() && resolve(a) == resolve(b)));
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

  static std::atomic<int> serial = 0;
  const fs::path target = behind_links(path);
  fs::path temporary;
  int number = -1;
  do {
    temporary = target.parent_path() / text(".intaglio-", ::getpid(), "-", serial++, ".tmp");
    number = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (number < 0 && errno == EEXIST);
  if (number < 0) fail_to_write(path, errno);
  const Descriptor file(number);

  if (struct stat old{}; ::stat(target.c_str(), &old) == 0) ::fchmod(number, old.st_mode & 0777U);
  if (!write_all(number, content) || ::fsync(number) != 0 ||
      ::rename(temporary.c_str(), target.c_str()) != 0) {
    const int code = errno;
    ::unlink(temporary.c_str());
    fail_to_write(path, code);
  }
}

}  // namespace intaglio
