#include "exports/onnx/draft.h"

#include "frontends/onnx/node_order.h"
#include "support/convert.h"
#include "support/text.h"

namespace intaglio::exports {
namespace {

std::string take_name(const std::string& stem, std::set<std::string>& taken,
                      std::map<std::string, int>& repeats) {
  std::string name = stem;
  while (!taken.insert(name).second) name = text(stem, '_', ++repeats[stem]);
  return name;
}

}  // namespace

Draft::Draft(int64_t opset, std::set<std::string> reserved)
    : model_{.opsets = {{"", opset}}, .producer = "Intaglio"}, tensor_names_(std::move(reserved)) {}

void Draft::set_stem(std::string_view stem) {
  // Lists in a vendor's config are split at semicolons.
  stem_ = printable(stem);
  std::ranges::replace(stem_, ';', '_');
}

std::string Draft::new_tensor(const std::string& stem) { return take_name(stem, tensor_names_, repeats_); }

std::string Draft::add(std::string_view op_type, std::vector<std::string> inputs, OnnxAttributes attributes,
                       int outputs) {
  const std::string name =
      take_name(is_layer(op_type) ? stem_ : text(stem_, '/', op_type), node_names_, repeats_);
  onnx::SourceNode node{name, "", std::string(op_type), std::move(inputs), {}, std::move(attributes)};
  while (std::ssize(node.outputs) < outputs) node.outputs.push_back(new_tensor(node.name + "_output"));
  producers_[node.outputs.back()] = graph().nodes.size();
  return graph().nodes.emplace_back(std::move(node)).outputs.back();
}

std::string Draft::constant(Tensor value) {
  const std::string name = new_tensor(stem_ + "_constant");
  graph().initializers[name] = {std::move(value)};
  return name;
}

std::string Draft::scalar(DType dtype, double value) {
  return constant(convert(Tensor(Shape{}, std::vector{value}), dtype));
}

std::string Draft::cast(const std::string& tensor, DType from, DType to) {
  if (from == to) return tensor;
  if (graph().initializers.contains(tensor))
    return constant(convert(graph().initializers.at(tensor).value, to));
  if (const auto before = uncast_.find(tensor); before != uncast_.end())
    return cast(before->second.first, before->second.second, to);
  std::string result = add("Cast", {tensor}, {{"to", onnx::onnx_number_of(to)}});
  if (from == DType::boolean || (from == DType::i32 && to == DType::i64)) uncast_[result] = {tensor, from};
  return result;
}

std::string Draft::reshape(const std::string& tensor, const Shape& from, const Shape& to) {
  if (from == to) return tensor;
  if (const auto before = unreshaped_.find(tensor); before != unreshaped_.end())
    return reshape(before->second.first, before->second.second, to);
  std::string result = add("Reshape", {tensor, list(to)});
  unreshaped_[result] = {tensor, from};
  return result;
}

onnx::SourceNode* Draft::producer(const std::string& tensor) {
  return producers_.contains(tensor) ? &graph().nodes[producers_.at(tensor)] : nullptr;
}

void Draft::add_output(const std::string& tensor, onnx::SourceValue output) {
  if (tensor != output.name) {
    const bool can_rename = producers_.contains(tensor) && !renamed_.contains(tensor);
    renamed_[can_rename ? tensor : add("Identity", {tensor})] = output.name;
  }
  graph().outputs.push_back(std::move(output));
}

onnx::SourceModel Draft::finish() && {
  const auto rename = [&](std::string& tensor) {
    if (renamed_.contains(tensor)) tensor = renamed_.at(tensor);
  };
  for (onnx::SourceNode& node : graph().nodes) {
    std::ranges::for_each(node.inputs, rename);
    std::ranges::for_each(node.outputs, rename);
  }
  std::set<std::string> needed;
  std::set<std::string> read;
  for (const onnx::SourceNode* node : onnx::needed_nodes(graph())) {
    needed.insert(node->name);
    read.insert(node->inputs.begin(), node->inputs.end());
  }
  std::erase_if(graph().nodes, [&](const onnx::SourceNode& node) { return !needed.contains(node.name); });
  std::erase_if(graph().initializers, [&](const auto& entry) { return !read.contains(entry.first); });
  return std::move(model_);
}

}  // namespace intaglio::exports
