#include "runtime/model_file.h"

#include "compiler/ir/evaluate.h"
#include "compiler/lower/build.h"
#include "helpers/graphs.h"
#include "helpers/instruction_set_test.h"
#include "helpers/tensors.h"
#include "runtime/executable.h"
#include "runtime/guarded_run.h"

namespace intaglio {
namespace {

int64_t zero_bytes(const runtime::Executable& executable) {
  return std::ranges::count(executable.container().constants, std::byte{0});
}

class ReleasedWeights : public kernels::InstructionSetTest {
 protected:
  /// Gives the share of the file that was zeros only while it was released.
  static double released_share(const Graph& graph) {
    const std::vector<std::byte> file = build_file(graph);
    const auto executable = std::make_shared<runtime::Executable>(file, table());
    const int64_t zeros = zero_bytes(*executable);
    const Model model(executable);
    Session session(model, 1);
    const TensorMap inputs = random_inputs(graph, 2);
    EXPECT_EQ(difference(evaluate(graph, inputs), guarded_run(session, inputs)), "");
    EXPECT_TRUE(std::ranges::equal(model.bytes(), file));
    return static_cast<double>(zeros - zero_bytes(*executable)) / file.size();
  }
};
INSTANTIATE_FOR_INSTRUCTION_SETS(ReleasedWeights);

TEST_P(ReleasedWeights, TakeNoMemoryAndComeBackWhole) {
  const Graph graph = graph_of(R"(%x = input "x" float32[1,2,3,1202]
    %y = conv(%x) [150,2,3,601] {groups=2}
    output %y)");
  EXPECT_GT(released_share(graph), 0.7);
  for (const DType codes : {DType::u8, DType::i16}) EXPECT_GT(released_share(quantized(graph, codes)), 0.7);
}

TEST(ModelFile, KeepsWeightsThatAnotherViewTouches) {
  constexpr int64_t kBytes = 1 << 18;
  const auto is_kept = [](int64_t other_offset, int64_t other_bytes) {
    const auto constant = [](int64_t offset, int64_t bytes) {
      return View{
          .space = Space::constants, .offset = offset, .dtype = DType::u8, .shape = {bytes}, .strides = {1}};
    };
    const View weights = constant(kBytes, kBytes);
    const Step step{.kind = steps::Pointwise(),
                    .inputs = {constant(other_offset, other_bytes), weights},
                    .output = {.dtype = DType::u8}};
    const std::vector<std::byte> ones(3 * kBytes, std::byte{1});
    runtime::ModelFile file(write_container({.arena_bytes = 64, .steps = {step}}, ones));
    file.release(weights, [](std::byte*) {});
    return std::ranges::equal(file.container().constants, ones);
  };
  EXPECT_TRUE(is_kept(kBytes, kBytes));
  EXPECT_TRUE(is_kept(0, kBytes + 1));
  EXPECT_TRUE(is_kept(0, 3 * kBytes));
  EXPECT_TRUE(is_kept(2 * kBytes - 1, 1));
  EXPECT_FALSE(is_kept(0, kBytes));
  EXPECT_FALSE(is_kept(2 * kBytes, kBytes));
}

}  // namespace
}  // namespace intaglio
