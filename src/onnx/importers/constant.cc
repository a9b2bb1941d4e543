#include "base/convert.h"
#include "onnx/importer.h"
#include "ops/ops.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Results constant(const Call& call) {
  Graph& graph = call.graph();
  if (call.has("value_float"))
    return graph.add_constant(Tensor({}, std::vector{call.get<float>("value_float")}));
  if (call.has("value_int"))
    return graph.add_constant(Tensor(Shape{}, std::vector{call.get<int64_t>("value_int")}));
  if (call.has("value_floats")) return list(graph, call.get<std::vector<float>>("value_floats"));
  if (call.has("value_ints")) return list(graph, call.get<Shape>("value_ints"));
  if (call.has("value_string") || call.has("value_strings"))
    refuse("it holds text. Export the model without it");
  return add_constant(graph, call.get<SourceTensor>(call.has("sparse_value") ? "sparse_value" : "value"));
}

Results constant_of_shape(const Call& call) {
  Node* value = call.has("value") ? add_constant(call.graph(), call.get<SourceTensor>("value"))
                                  : filled(call.graph(), DType::f32, {}, 0);
  return expand(reshape(value, {}), to_vector<int64_t>(call.constant(0, "sizes")));
}

Results shape(const Call& call) {
  const Shape& sizes = call.input(0)->shape();
  const int64_t rank = std::ssize(sizes);
  const auto position = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + rank : index, 0, rank);
  };
  const int64_t start = position(call.integer("start", 0));
  const int64_t end = std::max(start, position(call.integer("end", rank)));
  return list(call.graph(), Shape(sizes.begin() + start, sizes.begin() + end));
}

}  // namespace

std::vector<Importer> constant_importers() {
  return {
      {"Constant", constant, Runs::at_compile_time},
      {"ConstantOfShape", constant_of_shape, Runs::at_compile_time},
      {"Shape", shape, Runs::at_compile_time},
  };
}

}  // namespace intaglio::onnx
