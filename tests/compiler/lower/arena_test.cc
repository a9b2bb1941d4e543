#include "compiler/lower/arena.h"

#include <gtest/gtest.h>

#include "helpers/random.h"

namespace intaglio::lower {
namespace {

TEST(Arena, BuffersInUseAtOnceNeverOverlap) {
  Random random;
  for (int round = 0; round < 200; ++round) {
    std::vector<Lifetime> lifetimes(1 + random.below(30));
    for (auto& [bytes, first, last] : lifetimes) {
      bytes = 1 + random.below(random.below(2) == 0 ? 100 : 2000);
      first = random.below(20);
      last = first + random.below(6);
    }
    const auto [offsets, bytes, live_bytes] = plan_arena(lifetimes);
    ASSERT_LE(live_bytes, bytes);
    for (size_t i = 0; i < lifetimes.size(); ++i) {
      const Lifetime& a = lifetimes[i];
      ASSERT_TRUE(offsets[i] >= 0 && offsets[i] % 64 == 0 && offsets[i] + a.bytes <= bytes)
          << "round " << round;
      for (size_t j = 0; j < i; ++j) {
        const Lifetime& b = lifetimes[j];
        const bool apart_in_time = a.last < b.first || b.last < a.first;
        const bool apart_in_memory = offsets[i] + a.bytes <= offsets[j] || offsets[j] + b.bytes <= offsets[i];
        ASSERT_TRUE(apart_in_time || apart_in_memory)
            << "round " << round << ", buffers " << i << " and " << j;
      }
    }
  }
}

TEST(Arena, AChainNeedsRoomForTwoLinks) {
  std::vector<Lifetime> chain(10);
  for (int64_t step = 0; step < std::ssize(chain); ++step) chain[step] = {640, step, step + 1};
  EXPECT_EQ(plan_arena(chain).bytes, 2 * 640);
}

TEST(Arena, PlansAsManyBuffersAsAGraphMayHaveNodes) {
  std::vector<Lifetime> chain(1'000'000);
  for (int64_t step = 0; step < std::ssize(chain); ++step) chain[step] = {640, step, step + 1};
  chain[0].last = std::ssize(chain);
  EXPECT_EQ(plan_arena(chain).bytes, 3 * 640);
}

TEST(Arena, SmallBuffersShareTheGapOfALargeOne) {
  const Lifetime lifetimes[] = {{1024, 0, 0}, {640, 0, 1}, {512, 1, 1}, {512, 1, 1}};
  EXPECT_EQ(plan_arena(lifetimes).bytes, 1024 + 640);
}

TEST(Arena, CountsTheMostThatIsLiveAtOnce) {
  const std::vector<Lifetime> lifetimes = {{100, 0, 1}, {20, 1, 2}, {90, 2, 2}, {5, 0, 3}};
  EXPECT_EQ(plan_arena(lifetimes).live_bytes, 125);
}

}  // namespace
}  // namespace intaglio::lower
