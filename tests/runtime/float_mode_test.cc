#include <gtest/gtest.h>

#include <cfenv>

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

#include "compiler/ir/evaluate.h"
#include "compiler/lower/build.h"
#include "helpers/graphs.h"
#include "helpers/tensors.h"

namespace intaglio {
namespace {

/// Rounds up and, on x86, flushes denormals, as a host program may.
class HostMode {
 public:
  HostMode() {
    std::fegetenv(&before_);
    std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
  }
  HostMode(const HostMode&) = delete;
  HostMode& operator=(const HostMode&) = delete;
  ~HostMode() { std::fesetenv(&before_); }

  static unsigned current() {
#if defined(__x86_64__)
    return _mm_getcsr() & ~unsigned{_MM_EXCEPT_MASK};
#else
    return std::fegetround();
#endif
  }

 private:
  std::fenv_t before_{};
};

TEST(FloatMode, TheCallersNeitherChangesResultsNorIsChanged) {
  // Large enough for the other threads, which inherit the caller's mode, to get some of the work.
  const Graph graph = graph_of(R"(
    %x = input "x" float32[20000,8]
    %picks = input "picks" int64[1]
    %tiny = constant float32[1,1] [1e-39]
    %a = conv(%x) [8,8]
    %y = mul(%a, %tiny)
    %z = gather(%a, %picks) {axis=0}
    output %y
    output %z)");
  const std::vector<std::byte> file = build_file(graph);
  const TensorMap inputs = random_inputs(graph);
  const TensorMap expected = evaluate(graph, inputs);
  TensorMap bad_inputs = inputs;
  bad_inputs.at("picks").values<int64_t>()[0] = 20000;

  const HostMode mode;
  const unsigned chosen = HostMode::current();
  EXPECT_EQ(difference(expected, evaluate(graph, inputs)), "");
  for (const int threads : {1, 3}) {
    Session session(Model::from_bytes(file), threads);
    for (int run = 0; run < 10; ++run) EXPECT_EQ(difference(expected, session.run(inputs)), "");
    EXPECT_EQ(HostMode::current(), chosen);
    EXPECT_THROW(session.run(bad_inputs), Error);
    EXPECT_EQ(HostMode::current(), chosen);
  }
}

TEST(FloatMode, TheCallersDoesNotChangeWhatALoadWorksOut) {
  // The product of 0.1 and 25 is a tie, unless it is rounded up.
  const Graph graph = graph_of(R"(
    %x = input "x" float32[9,20]
    %inverse = constant float32[1,1] [25]
    %zero = constant uint8[1,1] [0]
    %clamped = clamp(%x) {min=0.0, max=0.1}
    %y = quantize(%clamped, %inverse, %zero)
    output %y)");
  const std::vector<std::byte> file = build_file(graph);
  const TensorMap inputs = random_inputs(graph);
  const HostMode mode;
  EXPECT_EQ(difference(evaluate(graph, inputs), Session(Model::from_bytes(file)).run(inputs)), "");
}

}  // namespace
}  // namespace intaglio
