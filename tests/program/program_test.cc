#include <cmath>

#include "helpers/errors.h"
#include "program/small_program.h"

namespace intaglio {
namespace {

struct Fault {
  const char* message;
  void (*make)(Program&);
};

View& input(Program& program) { return program.steps[0].inputs[0]; }
View& staged(Program& program) { return program.steps[0].output; }
View& output(Program& program) { return program.steps[1].output; }
Epilogue& epilogue(Program& program) { return program.steps[1].epilogue; }

void expect_refused(std::initializer_list<Fault> faults) {
  ASSERT_NO_THROW(verify(small_program(), kSmallConstantBytes));
  for (const Fault& fault : faults) {
    Program program = small_program();
    fault.make(program);
    EXPECT_THAT([&] { verify(program, kSmallConstantBytes); }, FailsWith(fault.message))
        << "fault " << &fault - faults.begin();
  }
}

TEST(Verify, RefusesViewsOutsideTheirMemory) {
  expect_refused({
      {"outside its memory", [](Program& p) { p.arena_bytes -= 1; }},
      {"outside its memory", [](Program& p) { staged(p).offset = INT64_MAX - 3; }},
      {"outside its memory", [](Program& p) { input(p).offset = 4; }},
      {"outside its memory", [](Program& p) { output(p).strides[0] += 1; }},
      {"outside its memory", [](Program& p) { epilogue(p).operands[2].offset += 1; }},
      {"misaligned", [](Program& p) { staged(p).offset = -4; }},
      {"misaligned", [](Program& p) { staged(p).offset = 2; }},
      {"stride out of range", [](Program& p) { staged(p).strides[0] = -3; }},
      {"stride out of range", [](Program& p) { staged(p).strides[1] = INT64_MAX / 2 + 1; }},
      {"negative dimension", [](Program& p) { staged(p).shape[0] = -1; }},
      {"wrong rank", [](Program& p) { staged(p).strides.pop_back(); }},
      {"wrong rank", [](Program& p) { staged(p).shape = staged(p).strides = Shape(100, 1); }},
      {"does not exist", [](Program& p) { input(p).index = 1; }},
      {"unknown space", [](Program& p) { input(p).space = Space{200}; }},
      {"as another type", [](Program& p) { input(p).dtype = DType::u8; }},
      {"read-only", [](Program& p) { staged(p) = input(p); }},
      {"read-only", [](Program& p) { staged(p) = epilogue(p).operands[1]; }},
  });
}

TEST(Verify, RefusesEpiloguesThatReferToWhatDoesNotExist) {
  expect_refused({
      {"operand that does not exist", [](Program& p) { epilogue(p).terms[0].arguments[0] = 3; }},
      {"before computing it", [](Program& p) { epilogue(p).terms[1].arguments[0] = 1; }},
      {"unknown term", [](Program& p) { epilogue(p).terms[1].function = Function{kFunctionCount}; }},
      {"loads codes as floats", [](Program& p) { epilogue(p).terms[0].arguments[0] = 2; }},
      {"wrong type", [](Program& p) { epilogue(p).terms[2].arguments[2] = 1; }},
      {"quantizes before its end", [](Program& p) { epilogue(p).terms.emplace_back(); }},
      {"its output is uint8", [](Program& p) { epilogue(p).terms.pop_back(); }},
      {"not of the output's shape", [](Program& p) { epilogue(p).operands[0].shape[0] = 1; }},
      {"too many operands",
       [](Program& p) { epilogue(p).operands.resize(Epilogue::kMostOperands + 1, staged(p)); }},
  });
}

TEST(Verify, RefusesAnInterfaceThatMakesNoSense) {
  expect_refused({
      {"two tensors are named 'x'", [](Program& p) { p.inputs.push_back(p.inputs[0]); }},
      {"unknown element type", [](Program& p) { p.outputs[0].dtype = DType{200}; }},
      {"of 2 values", [](Program& p) { p.preprocessing.mean.pop_back(); }},
      {"not finite", [](Program& p) { p.preprocessing.std[0] = NAN; }},
      {"negative size", [](Program& p) { p.arena_bytes = -1; }},
  });
}

}  // namespace
}  // namespace intaglio
