#include "frontends/onnx/inline_functions.h"

#include <set>

#include "support/fail.h"
#include "support/limits.h"

namespace intaglio::onnx {
namespace {

using wire::AttributeProto;
using wire::FunctionProto;
using wire::GraphProto;
using wire::NodeProto;
using Nodes = google::protobuf::RepeatedPtrField<NodeProto>;

/// The names and attributes that one call gives a function's body.
class Binding {
 public:
  Binding(const FunctionProto& function, const NodeProto& call, std::string prefix)
      : prefix_(std::move(prefix)) {
    for (int i = 0; i < function.input_size(); ++i)
      names_[function.input(i)] = i < call.input_size() ? call.input(i) : "";
    for (const AttributeProto& fallback : function.attribute_proto()) attributes_[fallback.name()] = fallback;
    for (const AttributeProto& attribute : call.attribute()) attributes_[attribute.name()] = attribute;
  }

  [[nodiscard]] std::string outer_name(const std::string& name) const {
    const auto found = names_.find(name);
    if (found != names_.end()) return found->second;
    return name.empty() ? name : prefix_ + name;
  }

  void apply(NodeProto& node) const {
    for (std::string& name : *node.mutable_input()) name = outer_name(name);
    for (std::string& name : *node.mutable_output()) name = outer_name(name);
    if (!node.name().empty()) node.set_name(prefix_ + node.name());
    for (AttributeProto attribute : std::exchange(*node.mutable_attribute(), {})) {
      if (attribute.has_g()) apply(*attribute.mutable_g());
      if (!attribute.ref_attr_name().empty()) {
        const auto given = attributes_.find(attribute.ref_attr_name());
        if (given == attributes_.end()) continue;
        attribute.set_name(std::exchange(attribute, given->second).name());
      }
      *node.add_attribute() = attribute;
    }
  }

 private:
  void apply(GraphProto& graph) const {
    for (NodeProto& node : *graph.mutable_node()) apply(node);
    for (auto& value : *graph.mutable_input()) value.set_name(outer_name(value.name()));
    for (auto& value : *graph.mutable_output()) value.set_name(outer_name(value.name()));
    for (auto& tensor : *graph.mutable_initializer()) tensor.set_name(outer_name(tensor.name()));
  }

  std::string prefix_;
  std::map<std::string, std::string> names_;
  std::map<std::string, AttributeProto> attributes_;
};

class Inliner {
 public:
  explicit Inliner(const wire::ModelProto& model) : most_bytes_(model.ByteSizeLong() + kGibibyte) {
    for (const FunctionProto& function : model.functions()) {
      functions_[{function.domain(), function.name()}][function.overload()] = &function;
    }
    reserve_names(model.graph());
  }

  void expand(GraphProto& graph, int depth) {
    for (NodeProto& node : std::exchange(*graph.mutable_node(), {}))
      expand(node, *graph.mutable_node(), depth);
  }

 private:
  void reserve_names(const NodeProto& node) {
    names_.insert(node.output().begin(), node.output().end());
    for (const AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) reserve_names(attribute.g());
    }
  }

  void reserve_names(const GraphProto& graph) {
    for (const auto& value : graph.input()) names_.insert(value.name());
    for (const auto& tensor : graph.initializer()) names_.insert(tensor.name());
    for (const NodeProto& node : graph.node()) reserve_names(node);
  }

  /// A body has a scope of its own, so no value's name may start with its prefix.
  std::string free_prefix(const NodeProto& call) {
    const std::string& name = call.name().empty() ? call.op_type() : call.name();
    while (true) {
      const int earlier = calls_[name]++;
      std::string prefix = earlier == 0 ? name + "/" : text(name, '#', earlier, '/');
      const auto next = names_.lower_bound(prefix);
      if (next == names_.end() || !next->starts_with(prefix)) return prefix;
    }
  }

  [[nodiscard]] const FunctionProto* function_for(const NodeProto& node) const {
    const auto overloads = functions_.find({node.domain(), node.op_type()});
    if (overloads == functions_.end()) return nullptr;
    const auto found = overloads->second.find(node.overload());
    return found == overloads->second.end() ? overloads->second.begin()->second : found->second;
  }

  void expand(NodeProto& node, Nodes& result, int depth) {
    constexpr int kDeepest = 100;
    // Each call copies the body, with its constants and ever longer names.
    bytes_ += static_cast<int64_t>(node.ByteSizeLong());
    require(depth < kDeepest, "its functions call themselves, or nest over the limit of ", kDeepest,
            " deep. Export it again.");
    require(++nodes_ <= kMostNodes && bytes_ <= most_bytes_, "its functions expand to over the limit of ",
            kMostNodes, " nodes, or by over 1 GiB. Export it again.");
    const FunctionProto* function = function_for(node);
    if (function == nullptr) {
      for (AttributeProto& attribute : *node.mutable_attribute()) {
        if (attribute.has_g()) expand(*attribute.mutable_g(), depth + 1);
      }
      *result.Add() = std::move(node);
      return;
    }

    const Binding binding(*function, node, free_prefix(node));
    Nodes body = function->node();
    for (NodeProto& inner : body) {
      binding.apply(inner);
      reserve_names(inner);
    }
    for (NodeProto& inner : body) expand(inner, result, depth + 1);
    // The outputs pass through Identity, since a function may return one of its inputs, or one value twice.
    for (int i = 0; i < std::min(node.output_size(), function->output_size()); ++i) {
      NodeProto& result_node = *result.Add();
      result_node.set_op_type("Identity");
      result_node.add_input(binding.outer_name(function->output(i)));
      result_node.add_output(node.output(i));
    }
  }

  /// By domain and name, then by overload.
  std::map<std::pair<std::string, std::string>, std::map<std::string, const FunctionProto*>> functions_;
  std::map<std::string, int> calls_;
  std::set<std::string> names_;
  int64_t nodes_ = 0;
  int64_t bytes_ = 0;
  int64_t most_bytes_;
};

}  // namespace

void inline_functions(wire::ModelProto& model) {
  if (model.functions().empty()) return;
  Inliner(model).expand(*model.mutable_graph(), 0);
  for (const FunctionProto& function : model.functions())
    model.mutable_opset_import()->MergeFrom(function.opset_import());
}

}  // namespace intaglio::onnx
