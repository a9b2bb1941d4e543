#include <gmock/gmock.h>
#include <sched.h>

#include <thread>

#include "compiler/ir/evaluate.h"
#include "compiler/lower/build.h"
#include "helpers/graphs.h"
#include "helpers/temporary_folder.h"
#include "helpers/tensors.h"
#include "runtime/allocation_count.h"
#include "runtime/cases.h"
#include "runtime/every_step.h"
#include "support/file.h"

namespace intaglio {
namespace {

using ModelHandle = std::unique_ptr<intaglio_model, decltype(&intaglio_model_free)>;
using SessionHandle = std::unique_ptr<intaglio_session, decltype(&intaglio_session_free)>;

ModelHandle load(const Graph& graph) {
  const std::vector<std::byte> file = build_file(graph);
  intaglio_model* model = nullptr;
  EXPECT_EQ(intaglio_model_load_memory(file.data(), file.size(), &model), INTAGLIO_OK)
      << intaglio_last_error();
  return {model, intaglio_model_free};
}

SessionHandle start(const ModelHandle& model, int threads) {
  intaglio_session* session = nullptr;
  EXPECT_EQ(intaglio_session_create(model.get(), threads, &session), INTAGLIO_OK) << intaglio_last_error();
  return {session, intaglio_session_free};
}

/// The buffers for one run of a graph.
struct Call {
  explicit Call(const Graph& graph, uint64_t seed = 0) : arguments(random_inputs(graph, seed)) {
    for (const Node* input : graph.inputs()) {
      const std::span bytes = arguments.at(input->name).bytes();
      inputs.push_back({bytes.data(), bytes.size()});
    }
    for (const auto& [name, value] : graph.outputs()) {
      const std::span bytes = (results[name] = Tensor(value->dtype(), value->shape())).bytes();
      outputs.push_back({bytes.data(), bytes.size()});
    }
  }

  [[nodiscard]] intaglio_status run(const SessionHandle& session) const {
    return intaglio_session_run(session.get(), inputs.data(), inputs.size(), outputs.data(), outputs.size());
  }

  TensorMap arguments;
  TensorMap results;
  std::vector<intaglio_input> inputs;
  std::vector<intaglio_output> outputs;
};

testing::AssertionResult refused(intaglio_status status, std::string_view part,
                                 intaglio_status wanted = INTAGLIO_INVALID_ARGUMENT) {
  const std::string message = intaglio_last_error();
  if (status == wanted && message.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the status is " << status << ", and the message: " << message;
}

class CApi : public testing::Test {
 protected:
  void expect_right_answer(const SessionHandle& runner, uint64_t seed = 0) const {
    const Call call(graph, seed);
    ASSERT_EQ(call.run(runner), INTAGLIO_OK) << intaglio_last_error();
    EXPECT_EQ(difference(evaluate(graph, call.arguments), call.results), "");
  }

  Graph graph = quantized(graph_of(every_kind_of_step()), DType::u8);
  ModelHandle model = load(graph);
  SessionHandle session = start(model, 2);
};

TEST_F(CApi, APinnedSessionGivesTheSameBytesAndLeavesTheCallersCores) {
  cpu_set_t before{};
  cpu_set_t after{};
  ::sched_getaffinity(0, sizeof before, &before);
  const int core = ::sched_getcpu();
  intaglio_session* pinned = nullptr;
  ASSERT_EQ(intaglio_session_create_pinned(model.get(), &core, 1, &pinned), INTAGLIO_OK);
  expect_right_answer({pinned, intaglio_session_free});
  ::sched_getaffinity(0, sizeof after, &after);
  EXPECT_TRUE(CPU_EQUAL(&before, &after));

  EXPECT_TRUE(refused(intaglio_session_create_pinned(model.get(), nullptr, 1, &pinned), "`cores`"));
  EXPECT_EQ(pinned, nullptr);
  const int negative = -1;
  EXPECT_TRUE(refused(intaglio_session_create_pinned(model.get(), &negative, 1, &pinned), "core -1"));
}

TEST_F(CApi, DescribesTheInputsAndOutputs) {
  EXPECT_EQ(intaglio_model_input_count(model.get()), 1);
  EXPECT_EQ(intaglio_model_output_count(model.get()), 2);
  intaglio_tensor_info info{};
  ASSERT_EQ(intaglio_model_input(model.get(), 0, &info), INTAGLIO_OK);
  EXPECT_STREQ(info.name, "x");
  EXPECT_EQ(info.dtype, INTAGLIO_FLOAT32);
  EXPECT_EQ(Shape(info.shape, info.shape + info.rank), (Shape{1, 6, 6, 3}));
  EXPECT_EQ(info.bytes, 432);
  ASSERT_EQ(intaglio_model_output(model.get(), 1, &info), INTAGLIO_OK);
  EXPECT_STREQ(info.name, "z");
  EXPECT_TRUE(refused(intaglio_model_output(model.get(), 2, &info), "index 2"));
}

TEST_F(CApi, ReportsCapacitiesAndLengths) {
  const Graph bounded = graph_of(every_step_on_indices());
  const ModelHandle loaded = load(bounded);
  intaglio_tensor_info info{};
  ASSERT_EQ(intaglio_model_output(loaded.get(), 0, &info), INTAGLIO_OK);
  EXPECT_EQ(Shape(info.shape, info.shape + info.rank), (Shape{4, 12}));
  EXPECT_EQ(Shape(info.bounded_axes, info.bounded_axes + info.bounded_axis_count), Shape{1});

  const SessionHandle runner = start(loaded, 2);
  Call call(bounded);
  const std::span all_rows = call.arguments.at("x").bytes();
  for (const int64_t rows : {6, 0, 3}) {
    call.inputs[0].bytes = rows * 4 * sizeof(float);
    const int64_t allocations = allocation_count();
    const intaglio_status status = call.run(runner);
    EXPECT_EQ(allocation_count(), allocations);
    ASSERT_EQ(status, INTAGLIO_OK) << intaglio_last_error();
    TensorMap results;
    for (size_t index = 0; index < call.outputs.size(); ++index) {
      const auto& [name, value] = bounded.outputs()[index];
      const int64_t* sizes = nullptr;
      ASSERT_EQ(intaglio_session_output_shape(runner.get(), index, &sizes), INTAGLIO_OK);
      const TensorSpec found{name, value->dtype(), {sizes, sizes + value->rank()}};
      results[name] = Tensor(found.dtype, found.shape, call.results.at(name).bytes().first(byte_size(found)));
    }
    EXPECT_EQ(
        difference(
            evaluate(bounded, {{"x", Tensor(DType::f32, {rows, 4}, all_rows.first(call.inputs[0].bytes))}}),
            results),
        "");
  }

  const Shape too_long = {7, 4};
  call.inputs[0].shape = too_long.data();
  EXPECT_TRUE(refused(call.run(runner), "7x4, but the model takes <=6x4"));
  call.inputs[0] = {all_rows.data(), 20};
  EXPECT_TRUE(refused(call.run(runner), "20 bytes"));
}

TEST_F(CApi, LoadsFromAPath) {
  const TemporaryFolder folder;
  write_file_atomically(folder / "model.itg", build_file(graph));
  intaglio_model* loaded = nullptr;
  ASSERT_EQ(intaglio_model_load((folder / "model.itg").c_str(), &loaded), INTAGLIO_OK);
  expect_right_answer(start({loaded, intaglio_model_free}, 1));

  EXPECT_TRUE(refused(intaglio_model_load((folder / "absent.itg").c_str(), &loaded), "absent.itg",
                      INTAGLIO_IO_ERROR));
  EXPECT_EQ(loaded, nullptr);
}

TEST_F(CApi, CopiesMemoryAtAnyAlignment) {
  std::vector<std::byte> memory = build_file(graph);
  memory.insert(memory.begin(), std::byte{});
  intaglio_model* loaded = nullptr;
  ASSERT_EQ(intaglio_model_load_memory(&memory[1], memory.size() - 1, &loaded), INTAGLIO_OK);
  const ModelHandle copy(loaded, intaglio_model_free);
  EXPECT_TRUE(
      refused(intaglio_model_load_memory(&memory[1], 100, &loaded), "truncated", INTAGLIO_INVALID_MODEL));
  EXPECT_EQ(loaded, nullptr);

  std::ranges::fill(memory, std::byte{0xff});
  expect_right_answer(start(copy, 1));
}

TEST_F(CApi, NamesANullArgument) {
  const Call call(graph);
  intaglio_model* no_model = nullptr;
  intaglio_session* no_session = nullptr;
  intaglio_tensor_info info{};
  EXPECT_TRUE(refused(intaglio_model_load(nullptr, &no_model), "`path`"));
  EXPECT_TRUE(refused(intaglio_model_load("model.itg", nullptr), "`model`"));
  EXPECT_TRUE(refused(intaglio_model_load_memory(nullptr, 100, &no_model), "`data`"));
  EXPECT_TRUE(refused(intaglio_model_input(nullptr, 0, &info), "`model`"));
  EXPECT_TRUE(refused(intaglio_model_output(model.get(), 0, nullptr), "`info`"));
  EXPECT_TRUE(refused(intaglio_session_create(nullptr, 1, &no_session), "`model`"));
  EXPECT_TRUE(refused(intaglio_session_create(model.get(), 1, nullptr), "`session`"));
  EXPECT_TRUE(refused(call.run({nullptr, intaglio_session_free}), "`session`"));
  EXPECT_TRUE(refused(intaglio_session_run(session.get(), nullptr, 1, call.outputs.data(), 2), "`inputs`"));
  EXPECT_TRUE(refused(intaglio_session_run(session.get(), call.inputs.data(), 1, nullptr, 2), "`outputs`"));
  EXPECT_EQ(intaglio_model_input_count(nullptr) + intaglio_model_output_count(nullptr), 0);
  intaglio_model_free(nullptr);
  intaglio_session_free(nullptr);
}

TEST_F(CApi, RefusesAnAbsurdNumberOfThreads) {
  for (const int threads : {-1, 1 << 20}) {
    intaglio_session* created = session.get();
    EXPECT_TRUE(refused(intaglio_session_create(model.get(), threads, &created), text(threads, " threads")));
    EXPECT_EQ(created, nullptr);
  }
}

TEST_F(CApi, RefusesBuffersThatDoNotFitAndStaysUsable) {
  const std::pair<const char*, void (*)(Call&)> faults[] = {
      {"1 input and 2 outputs", [](Call& call) { call.outputs.pop_back(); }},
      {"input 'x' has 431 bytes", [](Call& call) { call.inputs[0].bytes -= 1; }},
      {"input 'x' has 436 bytes", [](Call& call) { call.inputs[0].bytes += 4; }},
      {"output 'z' has 31 bytes", [](Call& call) { call.outputs[1].bytes -= 1; }},
      {"input 'x' is null", [](Call& call) { call.inputs[0].data = nullptr; }},
      {"output 'y' is null", [](Call& call) { call.outputs[0].data = nullptr; }},
      {"multiple of 4", [](Call& call) { call.outputs[1].data = &call.results.at("z").bytes()[1]; }},
      {"'z' overlaps that for 'y'",
       [](Call& call) { call.outputs[1].data = &call.results.at("y").values<float>().back(); }},
      {"'y' overlaps that for 'x'",
       [](Call& call) { call.outputs[0].data = call.arguments.at("x").bytes().data(); }},
  };
  for (const auto& [message, make] : faults) {
    Call call(graph);
    make(call);
    EXPECT_TRUE(refused(call.run(session), message));
  }
  expect_right_answer(session);
}

TEST_F(CApi, TakesOutputsThatTouchOrHaveRoomToSpare) {
  Call call(graph);
  const size_t first = call.outputs[0].bytes / sizeof(float);
  const size_t second = call.outputs[1].bytes / sizeof(float);
  std::vector<float> memory(first + second + 1, 7);
  call.outputs[0].data = memory.data();
  call.outputs[1] = {&memory[first], (second + 1) * sizeof(float)};
  EXPECT_EQ(call.run(session), INTAGLIO_OK);
  EXPECT_EQ(memory.back(), 7);
}

TEST_F(CApi, AnIndexOutOfRangeIsAnError) {
  graph = graph_of(R"(%x = input "x" float32[3]
                      %picks = input "picks" int64[2]
                      %y = gather(%x, %picks) {axis=0}
                      output %y)");
  session = start(load(graph), 2);
  for (const int64_t index : {int64_t{3}, int64_t{-4}, INT64_MIN}) {
    Call call(graph);
    call.arguments.at("picks").values<int64_t>()[1] = index;
    EXPECT_TRUE(refused(call.run(session), text("node 'y': index ", index)));
  }
  expect_right_answer(session);
}

TEST_F(CApi, ASessionOutlivesItsModel) {
  model.reset();
  expect_right_answer(session);
}

TEST_F(CApi, ThreadsShareAModelButNotTheirErrors) {
  ASSERT_TRUE(refused(intaglio_model_input(model.get(), 100, nullptr), "index 100"));
  std::vector<std::thread> callers;
  callers.reserve(4);
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([this, caller] {
      const SessionHandle own = start(model, 1 + caller % 2);
      for (int run = 0; run < 20; ++run) expect_right_answer(own, 20 * caller + run);
      EXPECT_TRUE(refused(intaglio_model_input(nullptr, 0, nullptr), "`model`"));
    });
  }
  for (std::thread& caller : callers) caller.join();
  EXPECT_THAT(intaglio_last_error(), testing::HasSubstr("index 100"));
}

TEST_F(CApi, AnyAllocationMayFail) {
  if (!watches_allocations()) GTEST_SKIP() << "a sanitizer's allocations cannot be made to fail";
  const std::vector<std::byte> file = build_file(graph);
  int64_t failures = 0;
  for (bool has_failed = true; has_failed; ++failures) {
    intaglio_model* loaded = nullptr;
    intaglio_session* created = nullptr;
    const int64_t failing = allocation_count() + failures;
    fail_allocation(failing);
    intaglio_status status = intaglio_model_load_memory(file.data(), file.size(), &loaded);
    if (status == INTAGLIO_OK) status = intaglio_session_create(loaded, 3, &created);
    has_failed = allocation_count() > failing;
    fail_allocation(-1);
    const SessionHandle runner(created, intaglio_session_free);
    intaglio_model_free(loaded);
    if (status == INTAGLIO_OK) {
      expect_right_answer(runner);
    } else {
      ASSERT_TRUE(refused(status, "out of memory", INTAGLIO_OUT_OF_MEMORY)) << "allocation " << failures;
    }
  }
  EXPECT_GT(failures, 100);
}

TEST_F(CApi, NotEvenTheFirstRunAllocates) {
  if (!watches_allocations()) GTEST_SKIP() << "a sanitizer's allocations are not counted";
  for (const Case& one : runtime_cases()) {
    graph = graph_of(one.source);
    if (one.source.find("conv") != std::string::npos) graph = quantized(graph, DType::u8);
    model = load(graph);
    const Call call(graph);
    for (const int threads : {1, 2}) {
      const int64_t before_session = allocation_count();
      session = start(model, threads);
      const int64_t before_run = allocation_count();
      const intaglio_status status = call.run(session);
      EXPECT_EQ(allocation_count(), before_run) << one.name << " on " << threads << " threads";
      EXPECT_EQ(status, INTAGLIO_OK);
      ASSERT_GT(before_run, before_session) << "allocations are not being counted";
    }
  }
}

TEST_F(CApi, ASizeThatRepeatsAllocatesNothing) {
  if (!watches_allocations()) GTEST_SKIP() << "a sanitizer's allocations are not counted";
  graph = quantized(graph_of(every_step_on_sizes()), DType::u8);
  model = load(graph);
  session = start(model, 2);
  Call call(graph);
  const std::array<Shape, 2> shapes = {Shape{1, 6, 8, 3}, Shape{1, 5, 4, 3}};
  for (const bool repeats : {false, true}) {
    for (const Shape& shape : shapes) {
      call.inputs[0] = {call.inputs[0].data, element_count(shape) * sizeof(float), shape.data()};
      const int64_t before = allocation_count();
      const intaglio_status status = call.run(session);
      EXPECT_EQ(allocation_count() == before, repeats);
      EXPECT_EQ(status, INTAGLIO_OK) << intaglio_last_error();
    }
  }
}

}  // namespace
}  // namespace intaglio
