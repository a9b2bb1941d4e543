#include "frontends/onnx/float64.h"

#include "support/convert.h"
#include "support/dtype.h"
#include "support/fail.h"

namespace intaglio::onnx {
namespace {

/// Beside a number of this size, float32 resolves no finer than 1/128.
constexpr double kLargeOffset = 65536;

bool is_one_of(const SourceNode& node, std::initializer_list<std::string_view> op_types) {
  return std::ranges::count(op_types, node.op_type) > 0;
}

bool drops_digits(const SourceNode& node) {
  return is_one_of(node, {"Shape", "Size", "ArgMax", "ArgMin", "NonZero", "Less", "LessOrEqual", "Greater",
                          "GreaterOrEqual", "Equal", "IsInf", "IsNaN"});
}

bool is_cast(const SourceNode& node) { return is_one_of(node, {"Cast", "CastLike"}); }

bool adds_or_compares(const SourceNode& node) {
  return is_one_of(node,
                   {"Add", "Sub", "Sum", "Mod", "Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal"});
}

bool reads_any(const SourceNode& node, const std::set<std::string>& names) {
  return std::ranges::any_of(node.inputs, [&](const std::string& name) { return names.contains(name); });
}

bool is_large_constant(const Node* value) {
  return value != nullptr && value->is_constant() &&
         std::ranges::any_of(to_vector<double>(*value->value), [](double element) {
           // The largest finite numbers stand for infinity in masks.
           return std::fabs(element) >= kLargeOffset && std::fabs(element) < 1e30;
         });
}

[[noreturn]] void refuse_digits(std::string_view work) {
  fail(ErrorKind::unsupported, "it ", work,
       " in float64, but Intaglio computes in float32, with about 7 digits. Do that before the model or in "
       "integers, or export the model in float32 if 7 digits are enough");
}

}  // namespace

Float64Check::Float64Check(const SourceGraph& graph) {
  add_initializers(graph);
  for (const SourceValue& input : graph.inputs) {
    if (input.dtype == DType::f64) float64_.insert(input.name);
    if (input.dtype && input.dtype != DType::f32 && size_of(*input.dtype) >= 4)
      from_caller_.insert(input.name);
  }
  for (const SourceNode& node : graph.nodes) {
    if (node.op_type == "Exp") exponents_.insert(node.inputs.begin(), node.inputs.end());
  }
}

void Float64Check::enter(const SourceNode& node, const SourceGraph& subgraph) {
  add_initializers(subgraph);
  for (size_t index = 0; index < std::min(node.inputs.size(), subgraph.inputs.size()); ++index)
    follow({.op_type = "Identity", .inputs = {node.inputs[index]}, .outputs = {subgraph.inputs[index].name}});
}

void Float64Check::add_initializers(const SourceGraph& graph) {
  for (const auto& [name, tensor] : graph.initializers) {
    if (tensor.value.dtype() == DType::f64) float64_.insert(name);
  }
}

bool Float64Check::gives_float64(const SourceNode& node) const {
  for (const auto& [name, attribute] : node.attributes) {
    if (const auto* tensor = std::get_if<SourceTensor>(&attribute))
      return tensor->value.dtype() == DType::f64;
    if (const auto* type = std::get_if<int64_t>(&attribute); type != nullptr && name == "to")
      return dtype_from_onnx(*type) == DType::f64;
  }
  if (node.op_type == "CastLike") return node.inputs.size() == 2 && float64_.contains(node.inputs[1]);
  return !drops_digits(node) && reads_any(node, float64_);
}

void Float64Check::check(const SourceNode& node, std::span<Node* const> inputs) {
  const bool casts_callers = is_cast(node) && !node.inputs.empty() && from_caller_.contains(node.inputs[0]);
  if (casts_callers && gives_float64(node) && !is_float(inputs[0]->dtype()))
    refuse_digits("takes an input's integers");
  if (adds_or_compares(node) && reads_any(node, float64_) && std::ranges::any_of(inputs, is_large_constant))
    refuse_digits("works with a large offset");
  follow(node);
}

bool Float64Check::may_cancel(const SourceNode& node) const {
  return adds_or_compares(node) && !gives_exponent(node) &&
         std::ranges::any_of(node.inputs, [&](const std::string& name) {
           return from_caller_.contains(name) && float64_.contains(name);
         });
}

void Float64Check::follow(const SourceNode& node) {
  const bool is_wide = gives_float64(node);
  const bool moves_first = node.op_type.starts_with("Gather") || is_cast(node);
  const bool keeps_digits = !drops_digits(node) && !gives_exponent(node) && node.op_type != "Conv" &&
                            (moves_first ? !node.inputs.empty() && from_caller_.contains(node.inputs[0])
                                         : reads_any(node, from_caller_));
  for (const std::string& output : node.outputs) {
    if (is_wide) float64_.insert(output);
    if (keeps_digits && (is_wide || !is_cast(node) || !reads_any(node, float64_)))
      from_caller_.insert(output);
  }
}

bool Float64Check::gives_exponent(const SourceNode& node) const {
  return !node.outputs.empty() && exponents_.contains(node.outputs[0]);
}

std::optional<std::string> find_float64_cancellation(const SourceGraph& graph) {
  Float64Check check(graph);
  for (const SourceNode& node : graph.nodes) {
    if (check.may_cancel(node)) return text(node.op_type, " node ", quote(node.name));
    check.follow(node);
  }
  return std::nullopt;
}

}  // namespace intaglio::onnx
