#include "compiler/ops/scatter.h"

#include <numeric>

#include "compiler/ops/bounded.h"
#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/reduce.h"
#include "numerics/integer_arithmetic.h"
#include "support/dtype.h"

namespace intaglio::ops {
namespace {

/// Calls `visit(element of the indices, element of the data)` for each index, in order.
template <class Visit>
void for_each_indexed(const Shape& data, int64_t axis, const Tensor& indices, Visit visit) {
  Shape strides = dense_strides(data);
  for (size_t i = 0; i < data.size(); ++i) strides[i] *= data[i] == 1 ? 0 : 1;
  const int64_t axis_stride = std::exchange(strides[axis], 0);
  const std::span values = indices.values<int64_t>();
  int64_t next = 0;
  for_each_index(indices.shape(), [&](const Shape& position) {
    const int64_t along_axis = checked_index(values[next], data[axis]) * axis_stride;
    visit(next++, std::inner_product(position.begin(), position.end(), strides.begin(), along_axis));
  });
}

void require_indexable(const Node& data, int64_t axis, const Node& indices, bool data_may_repeat) {
  require_dtype(indices, DType::i64);
  bool fits = indices.rank() == data.rank();
  for (int64_t other = 0; fits && other < data.rank(); ++other) {
    const Dim dim = data.type.dim(other);
    fits = other == axis || dim == indices.type.dim(other) || (data_may_repeat && dim == Dim{1});
  }
  require(fits, "indices of ", indices.shape(), " do not fit data of ", data.shape(), " apart from axis ",
          axis);
}

Type infer_gather_elements(const Node& node) {
  require_indexable(*node.input(0), node.axis(), *node.input(1), true);
  return node.input(1)->type.with(node.input(0)->dtype());
}

void evaluate_gather_elements(const Node& node, Arguments arguments, Tensor& result) {
  for_each_indexed(arguments[0]->shape(), node.axis(), *arguments[1], [&](int64_t element, int64_t place) {
    copy_elements(*arguments[0], place, result, element, 1);
  });
}

Type infer_scatter(const Node& node) {
  const Node& data = *node.input(0);
  require_indexable(data, node.axis(), *node.input(2), false);
  require(node.input(1)->type == node.input(2)->type.with(data.dtype()), "its updates are ",
          node.input(1)->dtype(), " ", node.input(1)->shape(), ", but its data is ", data.dtype(),
          " and its indices are ", node.input(2)->shape());
  require(node.integer("reduction") >= -1 && node.integer("reduction") < int64_t{kReductionCount},
          "an unknown reduction");
  return data.type;
}

void evaluate_scatter(const Node& node, Arguments arguments, Tensor& result) {
  result = *arguments[0];
  const int64_t reduction = node.integer("reduction");
  visit_dtype(result.dtype(), [&]<class T>(T) {
    const std::span updates = arguments[1]->values<T>();
    const std::span y = result.values<T>();
    for_each_indexed(result.shape(), node.axis(), *arguments[2], [&](int64_t element, int64_t place) {
      y[place] = reduction < 0 ? updates[element]
                               : arithmetic::combine_values(static_cast<Reduction>(reduction), y[place],
                                                            updates[element]);
    });
  });
}

Type infer_wrap_indices(const Node& node) {
  require_dtype(*node.input(0), DType::i64);
  require(node.input(1)->type == Type(DType::i64, {}), "a size must be an int64 scalar");
  return node.input(0)->type;
}

void evaluate_wrap_indices(const Node& /*node*/, Arguments arguments, Tensor& result) {
  const int64_t size = arguments[1]->values<int64_t>()[0];
  std::ranges::transform(arguments[0]->values<int64_t>(), result.values<int64_t>().begin(),
                         [&](int64_t index) { return checked_index(index, size); });
}

size_t moves_data_and_updates(const Node& node) { return only_picks(node) ? 2 : 0; }

}  // namespace

const Op kGatherElements{
    "gather_elements", infer_gather_elements, evaluate_gather_elements,          moves_first_input,
    Axes::fixed,       pads_with_index_zero,  autodiff::through_gather_elements, kOwnLowering};
const Op kScatter{"scatter",   infer_scatter, evaluate_scatter,          moves_data_and_updates,
                  Axes::fixed, kOwnPadding,   autodiff::through_scatter, kOwnLowering};
const Op kWrapIndices{"wrap_indices", infer_wrap_indices, evaluate_wrap_indices, computes,
                      Axes::fixed,    ignores_padding,    kEstimatedGradient,    Lowering{.is_direct = true}};

Node* gather_elements(Node* data, int64_t axis, Node* indices) {
  std::array inputs = {data, indices};
  for (int64_t other = 0; other < std::min(data->rank(), indices->rank()); ++other) {
    if (other != axis) conform_together(inputs, other);
  }
  return data->graph->add(kGatherElements, {inputs[0], inputs[1]}, {{"axis", axis}});
}

Node* scatter(Node* data, int64_t axis, Node* indices, Node* updates, std::optional<Reduction> reduction) {
  std::vector inputs = {data, updates, indices};
  for (int64_t other = 0; other < std::min({data->rank(), indices->rank(), updates->rank()}); ++other) {
    conform_together(std::span(inputs).subspan(other == axis ? 1 : 0), other);
  }
  return data->graph->add(kScatter, inputs,
                          {{"axis", axis}, {"reduction", reduction ? static_cast<int64_t>(*reduction) : -1}});
}

Node* wrap_indices(Node* indices, Node* size) { return indices->graph->add(kWrapIndices, {indices, size}); }

}  // namespace intaglio::ops
