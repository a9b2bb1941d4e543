#include <climits>
#include <set>

#include "frontends/onnx/inline_functions.h"
#include "frontends/onnx/module_names.h"
#include "frontends/onnx/read_tensor.h"
#include "support/characters.h"
#include "support/fail.h"
#include "support/file.h"
#include "support/limits.h"

namespace intaglio::onnx {
namespace {

std::string standard_as_empty(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

SourceGraph read_graph(const wire::GraphProto& proto, const Folder& folder);

SourceAttribute read_attribute(const wire::AttributeProto& proto, const Folder& folder) {
  switch (proto.type()) {
    using Proto = wire::AttributeProto;
    case Proto::INT: return int64_t{proto.i()};
    case Proto::FLOAT: return proto.f();
    case Proto::STRING: return proto.s();
    case Proto::INTS: return Shape(proto.ints().begin(), proto.ints().end());
    case Proto::FLOATS: return std::vector<float>(proto.floats().begin(), proto.floats().end());
    case Proto::STRINGS: return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
    case Proto::TENSOR: return read_tensor(proto.t(), folder);
    case Proto::SPARSE_TENSOR: return read_tensor(proto.sparse_tensor(), folder);
    case Proto::GRAPH: return std::make_shared<const SourceGraph>(read_graph(proto.g(), folder));
    default: return {};
  }
}

SourceNode read_node(const wire::NodeProto& proto, const Folder& folder) {
  SourceNode node{.name = proto.name(),
                  .domain = standard_as_empty(proto.domain()),
                  .op_type = proto.op_type(),
                  .inputs = {proto.input().begin(), proto.input().end()},
                  .outputs = {proto.output().begin(), proto.output().end()}};
  if (node.name.empty()) node.name = text(node.op_type, '_', node.outputs.empty() ? "" : node.outputs[0]);
  for (const auto& attribute : proto.attribute())
    node.attributes[attribute.name()] = read_attribute(attribute, folder);
  node.module = module_in_node_name(node.name);
  for (const auto& property : proto.metadata_props()) {
    if (property.key() == kModuleScopesKey) node.module = module_in_scopes(property.value());
  }
  return node;
}

SourceValue read_value(const wire::ValueInfoProto& proto) {
  const auto& tensor = proto.type().tensor_type();
  SourceValue value{proto.name(), dtype_from_onnx(tensor.elem_type())};
  value.annotation = proto.doc_string();
  if (tensor.has_shape()) {
    value.shape.emplace();
    for (const auto& dim : tensor.shape().dim()) {
      value.symbols.push_back(dim.dim_param());
      value.shape->push_back(dim.has_dim_value() ? std::max<int64_t>(dim.dim_value(), -1) : -1);
    }
  }
  return value;
}

SourceGraph read_graph(const wire::GraphProto& proto, const Folder& folder) {
  SourceGraph graph;
  for (const auto& tensor : proto.initializer())
    graph.initializers[tensor.name()] = read_tensor(tensor, folder);
  for (const auto& tensor : proto.sparse_initializer())
    graph.initializers[tensor.values().name()] = read_tensor(tensor, folder);
  for (const auto& node : proto.node()) graph.nodes.push_back(read_node(node, folder));
  for (const auto& input : proto.input()) {
    if (!graph.initializers.contains(input.name())) graph.inputs.push_back(read_value(input));
  }
  for (const auto& output : proto.output()) graph.outputs.push_back(read_value(output));
  return graph;
}

/// The count includes the nodes of subgraphs.
int64_t count_nodes(const wire::GraphProto& graph, int depth) {
  // Protobuf's own recursion limit allows subgraphs 32 deep.
  constexpr int kDeepest = 24;
  require(depth <= kDeepest, "its subgraphs nest over the limit of ", kDeepest,
          " deep. Export it with fewer.");
  int64_t nodes = graph.node_size();
  for (const auto& node : graph.node()) {
    for (const auto& attribute : node.attribute())
      nodes += attribute.has_g() ? count_nodes(attribute.g(), depth + 1) : 0;
  }
  return nodes;
}

void find_side_files(const SourceGraph& graph, std::set<std::filesystem::path>& files) {
  const auto add = [&](const SourceTensor& tensor) {
    files.insert(tensor.side_files.begin(), tensor.side_files.end());
  };
  for (const auto& [name, tensor] : graph.initializers) add(tensor);
  for (const SourceNode& node : graph.nodes) {
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* tensor = std::get_if<SourceTensor>(&attribute)) add(*tensor);
      if (const auto* branch = std::get_if<std::shared_ptr<const SourceGraph>>(&attribute))
        find_side_files(**branch, files);
    }
  }
}

/// Recognizes, by their first bytes, the files that people pass by mistake.
std::string_view advice_for(std::span<const std::byte> bytes) {
  const std::string_view start = as_characters(bytes);
  if (start.empty()) return "It is empty; export or download it again.";
  if (start.starts_with("version https://git-lfs")) return "It is a Git LFS pointer; run `git lfs pull`.";
  if (start.starts_with("PK") || start.starts_with("\x80\x02"))
    return "It looks like a PyTorch checkpoint; export it with torch.onnx.export.";
  if (start.starts_with("\x89ITG"))
    return "It is an already compiled .itg file; give the ONNX file that it came from.";
  return "It may be truncated, of another format or nested too deeply; export the model to ONNX again.";
}

}  // namespace

SourceModel parse_model(std::span<const std::byte> bytes, const Folder& folder) {
  require(bytes.size() <= INT_MAX,
          "not an ONNX model, which cannot exceed 2 GB. Save it with external data.");
  wire::ModelProto proto;
  require(proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) && proto.has_graph(),
          "not an ONNX model. ", advice_for(bytes));

  inline_functions(proto);
  require(count_nodes(proto.graph(), 0) <= kMostNodes, "it is over the limit of ", kMostNodes,
          " nodes. Compile it in parts.");
  SourceModel model{.graph = read_graph(proto.graph(), folder),
                    .producer = proto.producer_name(),
                    .ir_version = proto.ir_version()};
  if (!proto.producer_version().empty()) model.producer += ' ' + proto.producer_version();
  for (const auto& opset : proto.opset_import())
    model.opsets.try_emplace(standard_as_empty(opset.domain()), opset.version());
  for (const auto& property : proto.metadata_props()) model.metadata[property.key()] = property.value();
  model.description = {{"producer_name", proto.producer_name()},
                       {"graph_name", proto.graph().name()},
                       {"domain", proto.domain()},
                       {"description", proto.doc_string()},
                       {"graph_description", proto.graph().doc_string()},
                       {"version", text(proto.model_version())}};
  std::set<std::filesystem::path> side_files;
  find_side_files(model.graph, side_files);
  model.side_files.assign(side_files.begin(), side_files.end());
  require(!model.opsets.empty(), "not a whole ONNX model: it names no opset. ", advice_for(bytes));
  return model;
}

SourceModel read_model(const std::filesystem::path& path) {
  const std::vector<std::byte> bytes = read_file(path);
  SourceModel model = with_context(quote(path), [&] { return parse_model(bytes, path.parent_path()); });
  model.path = path;
  return model;
}

}  // namespace intaglio::onnx
