#include <gmock/gmock.h>

#include "compiler/lower/build.h"
#include "compiler/ops/ops.h"
#include "helpers/errors.h"
#include "helpers/guarded_buffer.h"
#include "runtime/allocation_count.h"

namespace intaglio {
namespace {

Session session_that_negates() {
  Graph graph;
  graph.add_output("y", ops::apply(Function::negate, {graph.add_input("x", {DType::f32, {1, 3, 8, 12}})}));
  return Session(build_model(graph), 1);
}

TEST(Frames, TakingAndRunningAllocateNothing) {
  if (!watches_allocations()) GTEST_SKIP() << "a sanitizer has its own allocator";
  Session session = session_that_negates();
  const std::vector<uint8_t> pixels(64 * 30, 128);
  std::vector<float> results(3 * 8 * 12);
  const intaglio_output output{results.data(), results.size() * sizeof(float)};
  const int64_t before = allocation_count();
  for (const int64_t width : {2, 50}) {
    const TakenFrame taken = session.take_frame(0, {INTAGLIO_NV12, width, 20, pixels.data(), 64});
    session.run({&taken.input, 1}, {&output, 1});
  }
  EXPECT_EQ(allocation_count(), before);
  EXPECT_THAT(results, testing::Each(-128));
}

TEST(Frames, NoFormatReadsBeyondItsLastPixel) {
  Session session = session_that_negates();
  const std::map<intaglio_pixel_format, size_t> half_bytes = {
      {INTAGLIO_RGB, 6},  {INTAGLIO_BGR, 6},  {INTAGLIO_RGBA, 8}, {INTAGLIO_BGRA, 8},
      {INTAGLIO_GRAY, 2}, {INTAGLIO_NV12, 3}, {INTAGLIO_YUYV, 4}};
  for (const auto& [format, halves] : half_bytes) {
    for (const int64_t side : {2, 6, 40}) {
      const std::vector<uint8_t> grey(side * side * halves / 2, 128);
      GuardedBuffer pixels(std::as_bytes(std::span(grey)));
      TensorMap outputs;
      const intaglio_frame_mapping mapping =
          session.run({format, side, side, pixels.data<uint8_t>()}, outputs);
      EXPECT_THAT(outputs.at("y").values<float>(), testing::Each(-128)) << format;
      EXPECT_FLOAT_EQ(mapping.scale_y, static_cast<float>(side) / 8);
    }
  }
}

TEST(Frames, AnImpossibleFrameIsRefused) {
  Session session = session_that_negates();
  const std::vector<uint8_t> pixels(256);
  const auto taking = [&](intaglio_frame frame, size_t index = 0) {
    return [&session, frame, index] { session.take_frame(index, frame); };
  };
  EXPECT_THAT(taking({INTAGLIO_RGB, 4, 4, pixels.data(), 4}), FailsWith("stride in bytes"));
  EXPECT_THAT(taking({INTAGLIO_NV12, 4, 3, pixels.data()}), FailsWith("odd row"));
  EXPECT_THAT(taking({INTAGLIO_RGB, 0, 4, pixels.data()}), FailsWith("from 1 to"));
  EXPECT_THAT(taking({INTAGLIO_RGB, 4, 4, nullptr}), FailsWith("NULL"));
  EXPECT_THAT(taking({INTAGLIO_RGB, 4, 4, pixels.data()}, 1), FailsWith("not below the count"));
}

}  // namespace
}  // namespace intaglio
