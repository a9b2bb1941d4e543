#include "compiler/ir/text_form.h"

#include "compiler/ir/evaluate.h"
#include "compiler/ops/ops.h"
#include "helpers/errors.h"
#include "helpers/graphs.h"
#include "helpers/tensors.h"

namespace intaglio {
namespace {

std::string reprinted(std::string_view source) { return print_graph(parse_graph(source, Op::all())); }

TEST(TextForm, PrintsWhatItParsed) {
  const std::string source = R"(%0 = input "a \"b\" \\" float32[2,3]
%1 = constant float32[2,3] [0.1,-0,1e-45,inf,-inf,nan]
%2 = mul(%0, %1) : float32[2,3]
%3 = clamp(%2) {max=inf, min=-6.0} : float32[2,3]
%4 = constant int64[2] [-1,9007199254740993]
%5 = gather(%3, %4) {axis=1} : float32[2,2]
%6 = reshape(%5) {shape=[4]} : float32[4]
output "y" %6
%7 = constant uint8[5] [255]
output "z" %7
)";
  EXPECT_EQ(reprinted(source), source);
}

TEST(TextForm, KeepsBoundedDimensions) {
  const std::string source = R"(%0 = input "x" float32[5,2]
%1 = input "n" int64[]
%2 = limit(%0, %1) {axis=0} : float32[%1<=5,2]
%3 = transpose(%2) {order=[1,0]} : float32[2,%1<=5]
output "y" %3
)";
  EXPECT_EQ(reprinted(source), source);
}

TEST(TextForm, TakesAnyNamesAndInfersTypes) {
  EXPECT_EQ(reprinted(R"(%image = input "x" float32[2]  %minus = negate( %image )  output "y" %minus)"),
            "%0 = input \"x\" float32[2]\n%1 = negate(%0) : float32[2]\noutput \"y\" %1\n");
}

TEST(TextForm, KeepsEveryBitOfFloatAndQuantizedGraphs) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Graph graph = seed % 2 == 0 ? random_graph(seed) : quantized(random_graph(seed), DType::u8);
    const Graph parsed = parse_graph(print_graph(graph), Op::all());
    const TensorMap inputs = random_inputs(graph);
    EXPECT_EQ(print_graph(parsed), print_graph(graph));
    EXPECT_EQ(difference(evaluate(graph, inputs), evaluate(parsed, inputs)), "") << "seed " << seed;
  }
}

TEST(TextForm, ErrorsGiveTheLineAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"%y = frobnicate(%x)", "'frobnicate' is not an op"},
      {"%y = negate(%z)", "%z is not defined"},
      {"%x = negate(%x)", "%x is defined twice"},
      {"%y negate(%x)", "expected '='"},
      {"%y = add(%x %x)", "expected ','"},
      {"%y = negate(%x", "expected ','"},
      {"%y = negate(%x) : float32[3]", "the result is float32 2x3"},
      {"%y = constant real[1] [0]", "'real' is not a type"},
      {"%y = constant int64[1] [0.5]", "'0.5' is not a number"},
      {"%y = constant float32[3] [1,2]", "takes 12 bytes"},
      {"%y = constant float32[%x<=3] [0]", "bounded dimension"},
      {"output \"y", "a string does not end"},
      {"%y = add(%x)", "wrong number of inputs"},
      {"%y = clamp(%x) {min=0.0}", "lacks the attribute max"},
      {"%y = softmax(%x) {axis=2}", "axis 2 is out of range"},
      {"%y = reshape(%x) {shape=[5]}", "cannot reshape 2x3 to 5"},
      {"%y = transpose(%x) {order=[0,0]}", "not an order"},
      {"%y = slice(%x) {axis=1, start=1, count=2, step=2}", "reaches outside"},
  };
  for (const auto& [line, message] : cases) {
    const std::string source = text("%x = input \"x\" float32[2,3]\n", line);
    EXPECT_THAT([&] { reprinted(source); }, FailsWith("line 2: ", message));
  }
}

}  // namespace
}  // namespace intaglio
