#include "helpers/graphs.h"

#include <cmath>
#include <sstream>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/text_form.h"
#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"
#include "compiler/quantize/apply.h"
#include "helpers/random.h"
#include "helpers/tensors.h"
#include "support/shape.h"

namespace intaglio {
namespace {

/// What lies between the first `opener` and the next `closer`, or nothing.
std::string between(const std::string& line, std::string_view opener, char closer) {
  const size_t found = line.find(opener);
  if (found == std::string::npos) return "";
  const size_t start = found + opener.size();
  return line.substr(start, line.find(closer, start) - start);
}

Shape numbers_in(const std::string& list) {
  Shape numbers;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ',');) numbers.push_back(std::stoll(item));
  return numbers;
}

std::string window_attributes(const std::string& line, size_t rank) {
  std::string attributes = between(line, "{", '}');
  const auto add_default = [&](const std::string& name, const std::string& value) {
    if (attributes.find(name) == std::string::npos)
      attributes += text(attributes.empty() ? "" : ",", name, value);
  };
  add_default("strides=", text('[', join(Shape(rank, 1), ","), ']'));
  add_default("dilations=", text('[', join(Shape(rank, 1), ","), ']'));
  add_default("pads=", text('[', join(Shape(2 * rank, 0), ","), ']'));
  if (attributes.find("kernel=") == std::string::npos) add_default("groups=", "1");
  return text('{', attributes, '}');
}

std::string random_constant(const std::string& name, const Shape& shape, float largest) {
  uint64_t seed = 0;
  for (const char letter : name) seed = seed * 131 + letter;
  Random random(seed);
  std::vector<float> values(element_count(shape));
  for (float& value : values) value = random.real() * largest;
  return text('%', name, " = constant float32[", join(shape, ","), "] [", join(values, ","), "]\n");
}

std::string expand_conv(const std::string& line) {
  const std::string name = between(line, "%", ' ');
  const Shape shape = numbers_in(between(line, ") [", ']'));
  // Outputs then have about the spread of the inputs, so that deep graphs neither explode nor die out.
  const float largest = std::sqrt(3.0F / static_cast<float>(element_count(std::span(shape).subspan(1))));
  return text(random_constant(name + ".weights", shape, largest),
              random_constant(name + ".biases", {shape[0]}, 0.1F), '%', name, " = conv(",
              between(line, "(", ')'), ", %", name, ".weights, %", name, ".biases) ",
              window_attributes(line, shape.size() - 2));
}

std::string expand(const std::string& line) {
  const auto has = [&](std::string_view part) { return line.find(part) != std::string::npos; };
  if (has("= conv(") && has(") [")) return expand_conv(line);
  if (has("= pool(")) {
    return line.substr(0, line.find('{')) +
           window_attributes(line, numbers_in(between(line, "kernel=[", ']')).size());
  }
  if (has("= relu(")) {
    return text('%', between(line, "%", ' '), " = clamp(", between(line, "(", ')'), ") {min=0.0, max=inf}");
  }
  if (has("output %")) return text("output \"", between(line, "%", ' '), "\" %", between(line, "%", ' '));
  return line;
}

}  // namespace

Graph graph_of(std::string_view source) {
  std::string expanded;
  std::istringstream stream{std::string(source)};
  for (std::string line; std::getline(stream, line);) expanded += expand(line) + '\n';
  return parse_graph(expanded, Op::all());
}

quantize::Statistics statistics_for(const Graph& graph) {
  const quantize::Structure structure = quantize::plan_structure(graph);
  Graph observed = graph.clone();
  observed.clear_outputs();
  for (const size_t id : structure.rounded) observed.add_output(text(id), observed.nodes()[id]);
  observed.prune();

  quantize::Statistics statistics{.samples = 2};
  for (const uint64_t seed : {0, 1}) {
    const TensorMap values = evaluate(observed, random_inputs(graph, seed));
    for (const size_t id : structure.rounded)
      statistics.values.try_emplace(id, structure.coded.at(id).axis)
          .first->second.observe(values.at(text(id)));
  }
  return statistics;
}

quantize::Plan plan_for(const Graph& graph, DType codes, const quantize::Constraints& constraints) {
  const Precision precision = codes == DType::u8 ? Precision::int8 : Precision::int16;
  quantize::Plan plan{quantize::plan_structure(graph, constraints)};
  const OperandTypes types{codes_of(codes), codes == DType::u8 ? kInt8Weights : kInt16Weights};
  plan.groups.assign(plan.structure.group_count, {precision});
  plan.codings[precision] =
      quantize::make_coding(graph, plan.structure, types,
                            quantize::choose_params(graph, plan.structure, statistics_for(graph), types));
  return plan;
}

Graph quantized(const Graph& graph, DType codes) {
  Graph result = quantize::apply_plan(graph, plan_for(graph, codes));
  passes::merge_duplicates(result);
  return result;
}

std::string bounded_image(int64_t height, int64_t width, int64_t channels) {
  const auto size = [](char name, int64_t bound) {
    return text('%', name, " = size(%given_", name, ") {low=1, high=", bound, ", table=[",
                join(iota(bound), ",", [](int64_t index) { return text(index + 1); }), "]}\n");
  };
  return text("%image = input \"x\" float32[1,%given_h<=", height, ",%given_w<=", width, ',', channels, "]\n",
              size('h', height), size('w', width),
              "%rows = conform(%image, %h) {axis=1}\n%x = conform(%rows, %w) {axis=2}\n");
}

}  // namespace intaglio
