#include "frontends/onnx/importers/float_twin.h"

#include "frontends/onnx/importer.h"

namespace intaglio::onnx {
namespace {

template <class T>
void copy_attributes(const Call& call, std::initializer_list<const char*> names, SourceNode& node) {
  for (const char* name : names) {
    if (call.has(name)) node.attributes[name] = call.get<T>(name);
  }
}

}  // namespace

FloatTwin::FloatTwin(const Call& call, std::string op_type)
    : graph(call.graph()), node{.op_type = std::move(op_type), .outputs = {"result"}} {
  copy_attributes<int64_t>(call, {"axis", "ceil_mode", "count_include_pad", "group", "transA", "transB"},
                           node);
  copy_attributes<Shape>(call, {"dilations", "kernel_shape", "pads", "strides"}, node);
  copy_attributes<float>(call, {"alpha"}, node);
  copy_attributes<std::string>(call, {"auto_pad"}, node);
}

Node* FloatTwin::operator()(const std::vector<Node*>& inputs) const {
  SourceNode named = node;
  for (const Node* input : inputs) named.inputs.push_back(input == nullptr ? "" : input->name);
  return importers()
      .at(node.op_type)
      .import(Call(graph, named, {inputs.begin(), inputs.end()}, opset))
      .first();
}

}  // namespace intaglio::onnx
