#include <gmock/gmock.h>

#include "helpers/graphs.h"

namespace intaglio::quantize {
namespace {

/// The highest end among the ranges of what a depthwise layer reads.
float highest_range(std::string_view activation, DType codes) {
  const Graph graph = graph_of(text("%x = input \"x\" float32[1,6,6,8]\n%a = ", activation,
                                    "\n%y = conv(%a) [8,3,3,1] {groups=8}\noutput %y"));
  float highest = 0;
  const Plan plan = plan_for(graph, codes);
  for (const QuantParams& params : plan.codings.begin()->second.params)
    highest = std::max(highest, params.range.high);
  return highest;
}

TEST(Headroom, EndsAtTheBoundOfAClamp) {
  for (const DType codes : {DType::u8, DType::i16})
    EXPECT_EQ(highest_range("clamp(%x) {min=0.0, max=0.25}", codes), 0.25F);
  EXPECT_GT(highest_range("clamp(%x) {min=0.0, max=100.0}", DType::i16), 2);
}

}  // namespace
}  // namespace intaglio::quantize
