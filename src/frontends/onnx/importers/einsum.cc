// Einsum as a chain of matrix products, from left to right.
#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/einsum_equation.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

bool contains(std::string_view labels, char label) { return labels.find(label) != std::string_view::npos; }

std::string among(std::string labels, std::string_view others) {
  std::erase_if(labels, [&](char label) { return !contains(others, label); });
  return labels;
}

std::string without(std::string labels, std::string_view others) {
  std::erase_if(labels, [&](char label) { return contains(others, label); });
  return labels;
}

/// A value with one label for each axis.
struct Term {
  Node* value;
  std::string labels;

  [[nodiscard]] int64_t axis_of(char label) const { return static_cast<int64_t>(labels.find(label)); }
  [[nodiscard]] Dim dim_of(char label) const { return value->type.dim(axis_of(label)); }

  [[nodiscard]] std::vector<Dim> dims_of(std::string_view some) const {
    std::vector<Dim> dims;
    for (const char label : some) dims.push_back(dim_of(label));
    return dims;
  }

  /// Moves the labels of bounded axes to the front, since a bounded axis merges only with the axes after it.
  [[nodiscard]] std::string bounded_first(std::string some) const {
    std::ranges::stable_partition(some, [&](char label) { return dim_of(label).length != nullptr; });
    return some;
  }

  /// The value with its axes ordered as `wanted`, which has all of `labels`. Any other label gets size 1.
  [[nodiscard]] Node* arranged(const std::string& wanted) const {
    Shape order;
    for (const char label : among(wanted, labels)) order.push_back(axis_of(label));
    Node* result = transpose(value, order);
    for (int64_t axis = 0; axis < std::ssize(wanted); ++axis) {
      if (!contains(labels, wanted[axis])) result = unsqueeze(result, axis);
    }
    return result;
  }

  /// The value as [batch..., rows, columns], with the row axes merged and the column axes merged.
  [[nodiscard]] Node* matrices(const std::string& batch, const std::string& rows,
                               const std::string& columns) const {
    Node* with_rows = merge_axes(arranged(batch + rows + columns), std::ssize(batch), std::ssize(rows));
    return merge_axes(with_rows, std::ssize(batch) + 1, std::ssize(columns));
  }
};

/// Keeps axis `first`, and drops the later axis `second`.
Node* diagonal(Node* x, int64_t first, int64_t second) {
  for (const int64_t axis : {first, second}) require_static(*x, axis, "a diagonal");
  const int64_t size = x->shape()[first];
  require(x->shape()[second] == size, "it takes a diagonal of axes ", first, " and ", second, " of ",
          x->shape(), ", which differ in size");
  return slice(merge_axes(move_axis(x, second, first + 1), first, 2), first, 0, size, size + 1);
}

/// Takes the diagonal for each repeated label, and drops axes of size 1, which broadcast by being absent.
Term simplified(Term term) {
  for (int64_t axis = term.value->rank() - 1; axis >= 0; --axis) {
    if (const int64_t first = term.axis_of(term.labels[axis]); first != axis) {
      term.value = diagonal(term.value, first, axis);
    } else if (term.value->type.dim(axis) == Dim{1}) {
      term.value = squeeze(term.value, axis);
    } else {
      continue;
    }
    term.labels.erase(axis, 1);
  }
  return term;
}

/// Sums over the labels that are not in `kept`.
Term keeping(Term term, std::string_view kept) {
  for (const char label : without(term.labels, kept)) {
    const int64_t axis = term.axis_of(label);
    term.value = squeeze(sum_over(term.value, {axis}), axis);
    term.labels.erase(axis, 1);
  }
  return term;
}

/// Multiplies, and sums over the labels that are not `needed` afterwards.
Term contract(Term a, Term b, const std::string& needed) {
  a = keeping(a, needed + b.labels);
  b = keeping(b, needed + a.labels);
  if (a.value->is_constant()) std::swap(a, b);
  const std::string shared = among(a.labels, b.labels);
  for (const char label : shared) {
    require(a.dim_of(label).size == b.dim_of(label).size, "its equation pairs an axis of size ",
            a.dim_of(label).size, " with one of size ", b.dim_of(label).size);
  }

  const std::string summed = a.bounded_first(without(shared, needed));
  if (summed.empty()) {
    const std::string all = a.labels + without(b.labels, shared);
    return {mul(a.arranged(all), b.arranged(all)), all};
  }
  const std::string batch = without(shared, summed);
  const std::string rows = a.bounded_first(without(a.labels, shared));
  const std::string columns = b.bounded_first(without(b.labels, shared));
  Node* product = matmul(a.matrices(batch, rows, summed), b.matrices(batch, summed, columns));
  product = split_axis(product, std::ssize(batch) + 1, b.dims_of(columns));
  return {split_axis(product, std::ssize(batch), a.dims_of(rows)), batch + rows + columns};
}

Results einsum(const Call& call) {
  const std::vector<Node*> inputs = call.inputs();
  Shape ranks;
  for (const Node* input : inputs) ranks.push_back(input->rank());
  const auto [operands, result] = parse_einsum(call.get<std::string>("equation"), ranks);

  Term product = simplified({inputs[0], operands[0]});
  for (size_t next = 1; next < inputs.size(); ++next) {
    const std::string needed = result + join(std::span(operands).subspan(next + 1), "");
    product = contract(product, simplified({inputs[next], operands[next]}), needed);
  }
  return keeping(product, result).arranged(result);
}

}  // namespace

std::vector<Importer> einsum_importers() {
  return {{"Einsum", einsum, Runs::in_integers,
           "multiplies from left to right; in float32 unless one operand of a product is a constant matrix"}};
}

}  // namespace intaglio::onnx
