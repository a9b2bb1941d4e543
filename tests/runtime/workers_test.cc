#include "runtime/workers.h"

#include <gmock/gmock.h>

#include <cstring>

namespace intaglio::runtime {
namespace {

TEST(Workers, EachTaskFindsItsGroupPreparedAndNoThreadPreparesItTwiceRunning) {
  constexpr int64_t kTasks = 40;
  for (const int threads : {1, 2, 5}) {
    Workers workers(threads, kAlignment);
    workers.wake();
    for (int64_t job = 1; job <= 300; ++job) {
      const int64_t groups = 1 + job / 2 % 3;
      const auto holds = [&](int64_t group, const std::byte* scratch) {
        return std::memcmp(scratch, std::array{job, group}.data(), 2 * sizeof job) == 0;
      };
      std::vector<int> visits(groups * kTasks);
      std::atomic<int> repeats = 0;
      workers.parallel_groups(
          groups, kTasks,
          [&](int64_t group, std::byte* scratch) {
            repeats += holds(group, scratch) ? 1 : 0;
            std::memcpy(scratch, std::array{job, group}.data(), 2 * sizeof job);
          },
          [&](int64_t group, int64_t task, std::byte* scratch) {
            visits[group * kTasks + task] += holds(group, scratch) ? 1 : 0;
          });
      ASSERT_THAT(visits, testing::Each(1));
      ASSERT_EQ(repeats, 0);
    }
  }
}

}  // namespace
}  // namespace intaglio::runtime
