#include "support/file.h"

#include <sys/resource.h>

#include <csignal>

#include "helpers/errors.h"
#include "helpers/temporary_folder.h"

namespace intaglio {
namespace {

namespace fs = std::filesystem;

std::vector<std::byte> bytes(size_t count, int value) { return {count, static_cast<std::byte>(value)}; }

TEST(File, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const TemporaryFolder folder;
  write_file_atomically(folder / "model", bytes(10, 1));

  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  const rlimit small{.rlim_cur = 100, .rlim_max = original.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const bool failed = testing::Value([&] { write_file_atomically(folder / "model", bytes(1000, 2)); },
                                     FailsWith("cannot write", "model"));
  setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(failed);
  EXPECT_EQ(read_file(folder / "model"), bytes(10, 1));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(File, WritesThroughASymbolicLink) {
  const TemporaryFolder folder;
  write_file_atomically(folder / "real", bytes(1, 1));
  fs::create_symlink("real", folder / "link");
  write_file_atomically(folder / "link", bytes(2, 2));
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_file(folder / "real"), bytes(2, 2));
}

TEST(File, WritesThroughLinksToAFileThatIsNotThereYet) {
  const TemporaryFolder folder;
  fs::create_symlink("real", folder / "middle");
  fs::create_symlink("middle", folder / "link");
  write_file_atomically(folder / "link", bytes(2, 2));
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_file(folder / "real"), bytes(2, 2));
}

TEST(File, NamesWhatItCannotOpen) {
  const TemporaryFolder folder;
  EXPECT_THAT([&] { read_file(folder / "absent"); }, FailsWith("absent", "No such file"));
  EXPECT_THAT([&] { read_file(folder.path()); }, FailsWith("Is a directory"));
  EXPECT_THAT([&] { check_writable(folder / "absent/model"); }, FailsWith("absent/model", "No such file"));
}

}  // namespace
}  // namespace intaglio
