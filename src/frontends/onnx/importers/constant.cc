#include <cmath>

#include "compiler/ops/ops.h"
#include "compiler/ops/scalars.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/sizes.h"
#include "support/convert.h"
#include "support/dtype.h"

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
  return expand_to(reshape(value, {}), dims_of(call, 0));
}

Results shape(const Call& call) {
  const int64_t rank = call.input(0)->rank();
  const auto position = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + rank : index, 0, rank);
  };
  const int64_t start = position(call.integer("start", 0));
  const int64_t end = std::max(start, position(call.integer("end", rank)));
  std::vector<Node*> lengths;
  for (int64_t axis = start; axis < end; ++axis) lengths.push_back(length_of(call.input(0), axis));
  return lengths.empty() ? list(call.graph(), Shape{}) : list_of(lengths);
}

Results size(const Call& call) {
  return length_of(call.graph(), merged_dim(call.graph(), call.input(0)->type.dims()));
}

/// Whether a bound of a Range is an integer, or was one before it became a float.
bool is_whole(const Node& bound) {
  if (bound.is(kCast) || bound.is(kReshape)) return !is_float(bound.dtype()) || is_whole(*bound.input(0));
  const double value = bound.uniform_value().value_or(NAN);
  return !is_float(bound.dtype()) || value == std::trunc(value);
}

/// The value of a bound that `is_whole`, as an int64 scalar.
Node* whole_value(Node* bound) {
  while (is_float(bound->dtype()) && !bound->is_constant()) bound = bound->input(0);
  return cast(scalar_at(bound, 0), DType::i64);
}

Results range(const Call& call) {
  for (const Node* input : call.inputs())
    require(input->size() == 1, "its start, limit and step must be scalars, but one is ", input->shape());
  Node* start = scalar_at(call.input(0), 0);
  Node* step = scalar_at(call.input(2), 0);
  const double stride = to_vector<double>(call.constant(2, "steps"))[0];
  require(stride != 0, "its step is 0");
  Dim count;
  const bool is_fixed = call.input(0)->is_constant() && call.input(1)->is_constant();
  if (start->dtype() == DType::f32 &&
      (is_fixed || !std::ranges::all_of(call.inputs(), [](const Node* input) { return is_whole(*input); }))) {
    const double distance =
        to_vector<double>(call.constant(1, "bounds"))[0] - to_vector<double>(call.constant(0, "bounds"))[0];
    count.size = convert_element<int64_t>(std::max(std::ceil(distance / stride), 0.0));
  } else {
    const auto wide = [&](size_t index) { return whole_value(call.input(index)); };
    Node* distance = stride > 0 ? sub(wide(1), wide(0)) : sub(wide(0), wide(1));
    if (std::fabs(stride) > 1) distance = div(add(distance, std::fabs(stride) - 1), std::fabs(stride));
    if (start->is_constant() && start->uniform_value() == 0 && stride == 1)
      distance = wide(1);  // the same node, so that the two dimensions compare equal
    count = dim_of(call, call.input(1)->is_constant() ? 0 : 1, distance);
    count.size = std::max<int64_t>(count.size, 0);
  }
  // A count that follows an image's size is not folded, so each operation here would be a step of every run.
  Node* numbers = cast(counting(call.graph(), count), start->dtype());
  if (stride != 1) numbers = mul(numbers, step);
  return start->uniform_value() == 0 && stride > 0 ? numbers : add(start, numbers);
}

}  // namespace

std::vector<Importer> constant_importers() {
  return {
      {"Constant", constant, Runs::at_compile_time},
      {"ConstantOfShape", constant_of_shape, Runs::at_compile_time},
      {"Range", range, Runs::at_compile_time, "limits that are constant, or follow from shapes"},
      {"Shape", shape, Runs::at_compile_time},
      {"Size", size, Runs::at_compile_time},
  };
}

}  // namespace intaglio::onnx
