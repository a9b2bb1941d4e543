#include "samples/sources/sample_spool.h"

#include <sys/resource.h>

#include <csignal>

#include "helpers/errors.h"
#include "helpers/temporary_folder.h"

namespace intaglio {
namespace {

/// Points TMPDIR at a folder of the test's own.
class SampleSpoolTest : public testing::Test {
 protected:
  SampleSpoolTest() { setenv("TMPDIR", folder_.path().c_str(), 1); }
  ~SampleSpoolTest() override { setenv("TMPDIR", folder_.path().parent_path().c_str(), 1); }

  TemporaryFolder folder_;
};

TensorMap tensors_of(const RawSample& sample) {
  TensorMap tensors;
  for (const auto& [name, raw] : sample) tensors.emplace(name, std::get<Tensor>(raw.content));
  return tensors;
}

TEST_F(SampleSpoolTest, GivesBackWhatWasAddedInAnyOrder) {
  const std::vector<TensorMap> samples = {
      {{"x", Tensor({2}, std::vector<float>{1, 2})}, {"", Tensor(DType::bf16, {})}},
      {},
      {{"x", Tensor(DType::i64, {0, 3})}},
  };
  SampleSpool spool;
  for (const TensorMap& sample : samples) spool.add(sample);
  ASSERT_EQ(spool.size(), 3);
  for (const size_t i : {2, 0, 1, 0}) EXPECT_EQ(tensors_of(spool.read(i)), samples[i]);
  EXPECT_EQ(spool.read(2).at("x").origin, "sample 2");
  EXPECT_EQ(spool.name(2), "sample_2");
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));
}

TEST_F(SampleSpoolTest, AFullDiskLosesOnlyTheSampleThatDidNotFit) {
  const TensorMap small = {{"x", Tensor({1}, std::vector<float>{1})}};
  SampleSpool spool;

  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  const rlimit limit{.rlim_cur = 100, .rlim_max = original.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &limit);
  const bool failed =
      testing::Value([&] { spool.add({{"x", Tensor(DType::f32, {1000})}}); }, FailsWith("TMPDIR"));
  setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(failed);
  spool.add(small);
  ASSERT_EQ(spool.size(), 1);
  EXPECT_EQ(tensors_of(spool.read(0)), small);
}

TEST_F(SampleSpoolTest, NamesAMissingFolder) {
  setenv("TMPDIR", (folder_ / "absent").c_str(), 1);
  EXPECT_THAT([] { const SampleSpool spool; }, FailsWith("absent", "TMPDIR"));
}

}  // namespace
}  // namespace intaglio
