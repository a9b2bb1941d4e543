#include "compiler/ir/node.h"
#include "numerics/integer_arithmetic.h"

namespace intaglio {
namespace {

Type infer_size(const Node& node) {
  if (node.attributes.contains("table")) {
    require(node.inputs.size() == 1 && node.input(0)->is(kInputLength) &&
                std::ssize(node.integers("table")) == node.input(0)->integer("capacity"),
            "a table of sizes needs an entry for each length of an input");
  } else {
    require(node.inputs.size() == (node.attributes.contains("constant") ? 1 : 2) &&
                std::ranges::all_of(node.inputs, [](const Node* input) { return input->is(kSize); }) &&
                static_cast<size_t>(node.integer("function")) < kFunctionCount &&
                arithmetic::takes_integers(static_cast<Function>(node.integer("function"))),
            "a size must be a function of two others");
  }
  require(node.integer("low") <= node.integer("high"), "a size has no possible value");
  return {DType::i64, {}};
}

void evaluate_size(const Node& node, Arguments arguments, Tensor& result) {
  const int64_t first = arguments[0]->values<int64_t>()[0];
  if (node.attributes.contains("table")) {
    if (first < 1) fail(ErrorKind::invalid_argument, "a height or a width is 0. Give a larger input.");
    result.values<int64_t>()[0] = node.integers("table")[first - 1];
    return;
  }
  const int64_t second = arguments.size() > 1 ? arguments[1]->values<int64_t>()[0] : node.integer("constant");
  result.values<int64_t>()[0] = arithmetic::evaluate_integers(static_cast<Function>(node.integer("function")),
                                                              DType::i64, first, second, 0);
}

}  // namespace

const Op kSize{"size",      infer_size,      evaluate_size,      computes,
               Axes::fixed, ignores_padding, kEstimatedGradient, kOwnLowering};

}  // namespace intaglio
