#include "frontends/onnx/importers/sizes.h"

#include "compiler/ops/ops.h"
#include "compiler/ops/scalars.h"
#include "support/shape.h"

namespace intaglio::onnx {

std::vector<Node*> scalars_of(const Call& call, size_t index) {
  Node* list = call.input(index);
  if (!list->type.is_static() || list->size() > 2 * kMaxRank)
    static_cast<void>(call.constant(index, "sizes"));
  std::vector<Node*> scalars(list->size());
  for (int64_t i = 0; i < list->size(); ++i) scalars[i] = ops::cast(ops::scalar_at(list, i), DType::i64);
  return scalars;
}

std::optional<int64_t> known_value(const Node* scalar) {
  return scalar->is_constant() ? std::optional(scalar->value->values<int64_t>()[0]) : std::nullopt;
}

Dim dim_of(const Call& call, size_t index, Node* scalar) {
  if (const std::optional size = known_value(scalar)) return {*size};
  if (const std::optional size = ops::as_size(scalar))
    return ops::bounded_dim(scalar, std::max<int64_t>(size->size, 0));
  double capacity = ops::bounds_of(scalar).high;
  if (capacity > INT32_MAX) capacity = ops::bounds_through_data(scalar).high;
  if (capacity > INT32_MAX) static_cast<void>(call.constant(index, "sizes"));
  return ops::bounded_dim(scalar, static_cast<int64_t>(std::clamp<double>(capacity, 0, INT32_MAX)));
}

std::vector<Dim> dims_of(const Call& call, size_t index) {
  std::vector<Dim> dims;
  for (Node* scalar : scalars_of(call, index)) dims.push_back(dim_of(call, index, scalar));
  return dims;
}

std::vector<Dim> dims_between(const Node& value, int64_t first, int64_t end) {
  const std::vector<Dim> dims = value.type.dims();
  return {dims.begin() + first, dims.begin() + end};
}

}  // namespace intaglio::onnx
