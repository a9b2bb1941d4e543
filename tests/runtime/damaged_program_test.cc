// A checksum only finds accidents. A file whose checksum matches must be safe too.
#include "compiler/lower/build.h"
#include "helpers/errors.h"
#include "helpers/graphs.h"
#include "runtime/every_step.h"
#include "runtime/executable.h"
#include "runtime/guarded_run.h"

namespace intaglio {
namespace {

/// A file may ask for any amount of memory, and the test cannot grant that.
bool is_small(const runtime::Executable& executable) {
  constexpr int64_t kLargest = 1 << 20;
  const Program& program = executable.program();
  const auto fits = [&](const TensorSpec& spec) { return byte_size(spec) <= kLargest; };
  Shape capacities;
  for (const TensorSpec& input : program.inputs) {
    for (const int64_t axis : input.bounded_axes) capacities.push_back(input.shape[axis]);
  }
  return program.arena_bytes <= kLargest && std::ranges::all_of(program.inputs, fits) &&
         std::ranges::all_of(program.outputs, fits) &&
         executable.prepared_for(capacities)->scratch_bytes <= kLargest;
}

std::vector<std::byte> whole_file() {
  return build_file(quantized(graph_of(every_kind_of_step()), DType::u8));
}

void expect_refusal_or_safe_run(const std::vector<std::byte>& whole) {
  int refusals = 0;
  int runs = 0;
  for (size_t offset = 0; offset < whole.size(); ++offset) {
    for (const int change : {1, -1, 8, 128}) {
      std::vector<std::byte> file = whole;
      file[offset] = static_cast<std::byte>(static_cast<int>(file[offset]) + change);
      seal_container(file);
      try {
        const Model model = Model::from_bytes(std::move(file));
        if (!is_small(model.executable())) continue;
        Session session(model, 1);
        guarded_run(session, {});
        ++runs;
      } catch (const Error& error) {
        ASSERT_NE(error.kind(), ErrorKind::internal) << "byte " << offset << ": " << error.what();
        ++refusals;
      }
    }
  }
  EXPECT_GT(refusals, 1000);
  EXPECT_GT(runs, 1000);
}

TEST(DamagedProgram, IsRefusedOrRunsInsideItsMemory) {
  expect_refusal_or_safe_run(whole_file());
  expect_refusal_or_safe_run(build_file(graph_of(every_step_on_indices())));
  expect_refusal_or_safe_run(build_file(graph_of(every_step_on_sizes())));
}

TEST(DamagedProgram, AnUnknownStepMayBeFromANewerRelease) {
  std::vector<std::byte> file = whole_file();
  const std::string_view name = "conv";
  std::ranges::copy(std::as_bytes(std::span(std::string_view("warp"))),
                    std::ranges::search(file, std::as_bytes(std::span(name))).begin());
  seal_container(file);
  EXPECT_THAT([&] { Model::from_bytes(file); }, FailsWith("newer", "step 1", "'warp'"));
}

TEST(DamagedProgram, AnEpilogueOnAStepThatTakesNoneIsNotPassedOver) {
  const std::vector<std::byte> whole = whole_file();
  Container container = read_container(whole);
  const auto softmax = std::ranges::find(container.program.steps, "softmax", &Step::op);
  softmax->epilogue.terms = {{}, {.kind = Term::Kind::apply, .function = Function::tanh}};
  EXPECT_THAT([&] { Model::from_bytes(write_container(container.program, container.constants)); },
              FailsWith("newer", "takes no epilogue"));
}

TEST(DamagedProgram, AMaximumOverTooManyLinesIsRefusedAtLoad) {
  const std::vector<std::byte> whole = build_file(graph_of(R"(
    %x = input "x" uint8[1,2,2,1,1]
    %y = pool(%x) {reduction=3, kernel=[2,2,1], strides=[1,1,1], dilations=[1,1,1], pads=[0,0,0,0,0,0]}
    output %y)"));
  Container container = read_container(whole);
  Step& pool = container.program.steps.at(0);
  pool.inputs.at(0).shape = {1, 1 << 15, 1 << 15, 1, 1};
  pool.inputs.at(0).strides = {0, 0, 0, 0, 0};
  std::get<steps::Pool>(pool.kind).kernel = {1 << 15, 1 << 15, 1};
  EXPECT_THAT([&] { Model::from_bytes(write_container(container.program, container.constants)); },
              FailsWith("limit of 2 GiB"));
}

TEST(DamagedProgram, ARoiAlignThatWouldTakeHoursIsRefusedAtLoad) {
  const std::vector<std::byte> whole = build_file(graph_of(R"(
    %x = input "x" float32[1,4,4,1]
    %regions = input "regions" float32[1,4]
    %images = constant int64[1] [0]
    %y = roi_align(%x, %regions, %images) {height=1, width=1, samples=2, maximum=0, half_pixel=1, whole_pixels=0}
    output %y)"));
  Container container = read_container(whole);
  std::get<steps::RoiAlign>(container.program.steps.at(0).kind).samples = 1 << 16;
  EXPECT_THAT([&] { Model::from_bytes(write_container(container.program, container.constants)); },
              FailsWith("samples is out of range"));
}

TEST(DamagedProgram, AGatherThatOverwritesItsOwnIndicesStaysInsideItsInput) {
  const std::vector<std::byte> whole = build_file(graph_of(R"(
    %x = input "x" int64[2,4]
    %picks = input "picks" int64[1025]
    %y = gather(%x, %picks) {axis=1}
    output %y)"));
  Container container = read_container(whole);
  Step& gather = container.program.steps.at(0);
  gather.inputs.at(1).space = Space::output;
  gather.inputs.at(1).index = 0;
  gather.inputs.at(1).offset = sizeof(int64_t);
  Session session(Model::from_bytes(write_container(container.program, container.constants)), 1);

  // The indices start as zeros, and are read 1,024 at a time. By then the result's second row has made the
  // last one huge.
  constexpr int64_t kHuge = int64_t{1} << 40;
  const TensorMap outputs = session.run(
      {{"x", Tensor({2, 4}, Shape{0, 1, 2, 3, kHuge, 5, 6, 7})}, {"picks", Tensor(DType::i64, {1025})}});
  Shape expected(1024, 0);
  expected.push_back(3);
  expected.insert(expected.end(), 1024, kHuge);
  expected.push_back(7);
  EXPECT_THAT(outputs.begin()->second.values<int64_t>(), testing::ElementsAreArray(expected));
}

}  // namespace
}  // namespace intaglio
