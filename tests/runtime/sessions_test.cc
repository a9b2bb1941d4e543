#include <gmock/gmock.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "compiler/ir/evaluate.h"
#include "compiler/lower/build.h"
#include "helpers/graphs.h"
#include "helpers/tensors.h"
#include "runtime/every_step.h"

namespace intaglio {
namespace {

size_t heap_bytes() {
  const struct mallinfo2 heap = ::mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

class Sessions : public testing::Test {
 protected:
  Graph graph = quantized(graph_of(every_kind_of_step()), DType::u8);
  Model model = Model::from_bytes(build_file(graph));
};

TEST_F(Sessions, OutputsOfABoundedSizeAreReusedWhileItRepeats) {
  graph = graph_of(every_step_on_sizes());
  Session session(Model::from_bytes(build_file(graph)), 1);
  TensorMap outputs;
  for (const Shape& shape : {Shape{1, 5, 4, 3}, Shape{1, 6, 8, 3}, Shape{1, 3, 4, 3}}) {
    const Tensor whole = random_inputs(graph, 0).at("x");
    const TensorMap inputs = {
        {"x", Tensor(DType::f32, shape, whole.bytes().first(element_count(shape) * sizeof(float)))}};
    session.run(inputs, outputs);
    const std::byte* memory = outputs.at("y").bytes().data();
    session.run(inputs, outputs);
    EXPECT_EQ(outputs.at("y").bytes().data(), memory);
    EXPECT_EQ(outputs, evaluate(graph, inputs));
  }
}

TEST_F(Sessions, EightOfOneModelRunTenThousandTimesWithTheSameBytesAndFlatMemory) {
  constexpr int kSessions = 8;
  constexpr int kRuns = 10'000;
  std::vector<std::pair<TensorMap, TensorMap>> samples;
  for (int seed = 0; seed < 5; ++seed)
    samples.emplace_back(random_inputs(graph, seed), evaluate(graph, random_inputs(graph, seed)));

  std::vector<Session> sessions;
  for (int index = 0; index < kSessions; ++index) sessions.emplace_back(model, 1 + index % 3);
  std::atomic<int> right = 0;
  const auto run_all = [&](int runs) {
    std::vector<std::jthread> callers;
    for (int index = 0; index < kSessions; ++index) {
      callers.emplace_back([&, index] {
        for (int run = index; run < runs; run += kSessions) {
          const auto& [inputs, outputs] = samples[run % samples.size()];
          right += sessions[index].run(inputs) == outputs ? 1 : 0;
        }
      });
    }
  };
  run_all(kRuns / 10);
  const size_t early = heap_bytes();
  run_all(kRuns - kRuns / 10);
  EXPECT_EQ(right, kRuns);
  // The smallest leak in each run would be 288 kB. The allocator's own records of threads may grow a little.
  EXPECT_LT(heap_bytes(), early + 50'000);
}

TEST_F(Sessions, OneThatWasInUseWorksInAForkedChild) {
  const TensorMap inputs = random_inputs(graph);
  std::optional<Session> session(std::in_place, model, 3);
  const TensorMap outputs = session->run(inputs);
  const pid_t child = ::fork();
  if (child == 0) {
    const bool is_right = session->run(inputs) == outputs;
    session.reset();
    ::_exit(is_right ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(session->run(inputs), outputs);
}

}  // namespace
}  // namespace intaglio
