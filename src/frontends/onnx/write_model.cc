#include <climits>

#include "frontends/onnx/source_model.h"
#include "support/characters.h"
#include "support/fail.h"
#include "wire.pb.h"

namespace intaglio::onnx {
namespace {

/// The oldest IR version that supports the opset, since older tools refuse newer files.
int64_t ir_version_for(int64_t opset) {
  if (opset <= 11) return 6;
  if (opset <= 18) return 8;
  return opset <= 20 ? 9 : 10;
}

void write_tensor(const Tensor& tensor, wire::TensorProto& proto) {
  proto.set_data_type(static_cast<int>(onnx_number_of(tensor.dtype())));
  for (const int64_t size : tensor.shape()) proto.add_dims(size);
  proto.set_raw_data(std::string(as_characters(tensor.bytes())));
}

void write_attribute(const SourceAttribute& attribute, wire::AttributeProto& proto) {
  using Proto = wire::AttributeProto;
  if (const auto* integer = std::get_if<int64_t>(&attribute)) {
    proto.set_type(Proto::INT);
    proto.set_i(*integer);
  } else if (const auto* real = std::get_if<float>(&attribute)) {
    proto.set_type(Proto::FLOAT);
    proto.set_f(*real);
  } else if (const auto* word = std::get_if<std::string>(&attribute)) {
    proto.set_type(Proto::STRING);
    proto.set_s(*word);
  } else {
    proto.set_type(Proto::INTS);
    for (const int64_t value : std::get<Shape>(attribute)) proto.add_ints(value);
  }
}

void write_node(const SourceNode& node, wire::NodeProto& proto) {
  proto.set_name(node.name);
  proto.set_op_type(node.op_type);
  for (const std::string& input : node.inputs) proto.add_input(input);
  if (!node.domain.empty()) proto.set_domain(node.domain);
  for (const std::string& output : node.outputs) proto.add_output(output);
  for (const auto& [name, attribute] : node.attributes) {
    wire::AttributeProto& stored = *proto.add_attribute();
    stored.set_name(name);
    write_attribute(attribute, stored);
  }
}

void write_value(const SourceValue& value, wire::ValueInfoProto& proto) {
  proto.set_name(value.name);
  auto& type = *proto.mutable_type()->mutable_tensor_type();
  type.set_elem_type(static_cast<int>(onnx_number_of(*value.dtype)));
  auto& shape = *type.mutable_shape();
  for (size_t axis = 0; axis < value.shape->size(); ++axis) {
    const int64_t size = (*value.shape)[axis];
    size < 0 ? shape.add_dim()->set_dim_param(value.symbols.at(axis)) : shape.add_dim()->set_dim_value(size);
  }
}

}  // namespace

int64_t onnx_number_of(DType dtype) {
  int64_t number = 1;
  while (dtype_from_onnx(number) != dtype) ++number;
  return number;
}

std::vector<std::byte> serialize_model(const SourceModel& model) {
  wire::ModelProto proto;
  proto.set_ir_version(ir_version_for(model.opsets.at("")));
  proto.set_producer_name(model.producer);
  for (const auto& [domain, version] : model.opsets) {
    auto& opset = *proto.add_opset_import();
    if (!domain.empty()) opset.set_domain(domain);
    opset.set_version(version);
  }
  for (const auto& [key, value] : model.metadata) {
    wire::StringStringEntryProto& property = *proto.add_metadata_props();
    property.set_key(key);
    property.set_value(value);
  }
  wire::GraphProto& graph = *proto.mutable_graph();
  graph.set_name("model");
  for (const SourceNode& node : model.graph.nodes) write_node(node, *graph.add_node());
  for (const auto& [name, tensor] : model.graph.initializers) {
    wire::TensorProto& stored = *graph.add_initializer();
    stored.set_name(name);
    write_tensor(tensor.value, stored);
  }
  for (const SourceValue& input : model.graph.inputs) write_value(input, *graph.add_input());
  for (const SourceValue& output : model.graph.outputs) write_value(output, *graph.add_output());
  if (proto.ByteSizeLong() > INT_MAX)
    fail(ErrorKind::unsupported,
         "the exported model would exceed ONNX's 2 GB. Export it in parts, with --output-node.");
  std::vector<std::byte> bytes(proto.ByteSizeLong());
  proto.SerializeToArray(bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

}  // namespace intaglio::onnx
