#include "support/parallel.h"

#include "helpers/errors.h"
#include "support/fail.h"
#include "support/interrupt.h"

namespace intaglio {
namespace {

TEST(Parallel, VisitsEachIndexOnce) {
  std::vector<int> visits(1000);
  parallel_for_each(visits.size(), 4, [&](size_t index) { ++visits[index]; });
  EXPECT_THAT(visits, testing::Each(1));
}

TEST(Parallel, ThrowsWhatTheLowestIndexThrew) {
  const auto work = [](size_t index) { require(index < 37, "index ", index, "."); };
  EXPECT_THAT([&] { parallel_for_each(1000, 4, work); }, FailsWith("index 37."));
}

TEST(Parallel, StopsWhenItIsInterrupted) {
  int visits = 0;
  const auto work = [&] { parallel_for_each(10, 1, [&](size_t /*index*/) { ++visits; }); };
  {
    const InterruptScope scope([] { throw std::logic_error("stop"); });
    EXPECT_THROW(work(), std::logic_error);
    EXPECT_EQ(visits, 0);
  }
  work();
  EXPECT_EQ(visits, 10);
}

}  // namespace
}  // namespace intaglio
