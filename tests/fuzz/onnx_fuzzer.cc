// What imports is compiled and run: mostly in float, and sometimes calibrated on generated samples.
#include <cstring>

#include "frontends/onnx/importer.h"
#include "fuzz/harness.h"
#include "intaglio/compiler.hpp"
#include "wire.pb.h"

namespace wire = intaglio::onnx::wire;

namespace intaglio {
namespace {

/// Null if there is none.
template <class Item>
Item* any_of(google::protobuf::RepeatedPtrField<Item>* items, Random& random) {
  return items->empty() ? nullptr : items->Mutable(static_cast<int>(random.below(items->size())));
}

template <class Number>
void change(google::protobuf::RepeatedField<Number>& field, Random& random) {
  Shape values(field.begin(), field.end());
  fuzz::change(values, random);
  field = {values.begin(), values.end()};
}

void mutate(wire::TensorProto& tensor, Random& random) {
  std::string& raw = *tensor.mutable_raw_data();
  if (random.below(8) == 0) return change(*tensor.mutable_dims(), random);
  if (tensor.data_type() == wire::TensorProto::INT64 && raw.size() >= 8) {
    Shape values(raw.size() / 8);
    std::memcpy(values.data(), raw.data(), 8 * values.size());
    fuzz::change(values, random);
    raw.assign(reinterpret_cast<const char*>(values.data()), 8 * values.size());
    if (tensor.dims_size() == 1) tensor.set_dims(0, std::ssize(values));
  } else if (raw.size() >= 4) {
    const float value = random.pick(kSpecialFloats);
    std::memcpy(&raw[4 * random.below(std::ssize(raw) / 4)], &value, sizeof value);
  } else {
    change(*tensor.mutable_int64_data(), random);
  }
}

void mutate(wire::AttributeProto& attribute, Random& random) {
  switch (attribute.type()) {
    using Proto = wire::AttributeProto;
    case Proto::INT: return attribute.set_i(fuzz::changed(attribute.i(), random));
    case Proto::INTS: return change(*attribute.mutable_ints(), random);
    case Proto::FLOAT: return attribute.set_f(random.pick(kSpecialFloats));
    case Proto::TENSOR: return mutate(*attribute.mutable_t(), random);
    default: return;
  }
}

void mutate(wire::TypeProto::Tensor& type, Random& random) {
  if (random.below(6) == 0) return type.set_elem_type(static_cast<int>(random.below(17)));
  Shape shape;
  for (const auto& dim : type.shape().dim()) shape.push_back(dim.dim_value());
  fuzz::change(shape, random);
  type.mutable_shape()->clear_dim();
  for (const int64_t size : shape) type.mutable_shape()->add_dim()->set_dim_value(size);
}

void mutate(wire::ModelProto& model, Random& random) {
  wire::GraphProto& graph = *model.mutable_graph();
  auto* node = any_of(graph.mutable_node(), random);
  auto* input = any_of(graph.mutable_input(), random);
  auto* stored = any_of(graph.mutable_initializer(), random);
  auto* opset = any_of(model.mutable_opset_import(), random);
  if (node == nullptr) return;
  auto* attribute = any_of(node->mutable_attribute(), random);
  std::string* argument = any_of(node->mutable_input(), random);
  const int64_t kind = random.below(16);
  if (kind < 4 && attribute != nullptr) return mutate(*attribute, random);
  if (kind < 8 && stored != nullptr) return mutate(*stored, random);
  if (kind < 12 && input != nullptr) return mutate(*input->mutable_type()->mutable_tensor_type(), random);
  if (kind == 12 && opset != nullptr) return opset->set_version(7 + random.below(20));
  if (kind < 15 && argument != nullptr) {
    const std::string* other = any_of(any_of(graph.mutable_node(), random)->mutable_input(), random);
    *argument = other != nullptr && other != argument ? *other : "";
    return;
  }
  const auto& known = intaglio::onnx::importers();
  node->set_op_type(std::string(std::next(known.begin(), random.below(std::ssize(known)))->first));
}

/// Dynamic dimensions become bounded ones.
CompileOptions options_for(const intaglio::onnx::SourceModel& model, Random& random) {
  CompileOptions options{.precision = Precision::float32, .threads = 1};
  if (random.below(16) == 0) options = {.precision = Precision::int8, .timing_only = true, .threads = 1};
  for (const intaglio::onnx::SourceValue& input : model.graph.inputs) {
    InputShape given(input.shape.value_or(Shape{}));
    for (int64_t axis = 0; axis < std::ssize(given.shape); ++axis) {
      if (given.shape[axis] < 0) given.shape[axis] = 6, given.bounded_axes.push_back(axis);
    }
    options.input_shapes[input.name] = given;
  }
  return options;
}

}  // namespace
}  // namespace intaglio

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  intaglio::Random random(seed);
  wire::ModelProto model;
  if (random.below(4) == 0 || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, room);
  intaglio::mutate(model, random);
  const std::string mutated = model.SerializeAsString();
  return intaglio::fuzz::replace_input(std::as_bytes(std::span(mutated)), data, size, room);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  intaglio::Random random(std::hash<std::string_view>()({reinterpret_cast<const char*>(data), size}));
  const std::span bytes = intaglio::fuzz::bytes_of(data, size);
  intaglio::fuzz::attempt([&] {
    const auto options = intaglio::options_for(intaglio::onnx::parse_model(bytes, std::nullopt), random);
    intaglio::fuzz::run_if_small(intaglio::compile_bytes(bytes, {}, options).model(), random);
  });
  return 0;
}
