#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"
#include "support/shape.h"

namespace intaglio::passes {
namespace {

bool rearranges(const Node& node) {
  return ops::is_reshape(node) || node.is(ops::kTranspose) || node.is(ops::kSlice) ||
         (node.is(ops::kGather) && node.input(1)->is_constant());
}

/// How many leading axes of `shape` make up exactly `rows` rows.
std::optional<int64_t> row_axes(const Shape& shape, int64_t rows) {
  for (int64_t count = 0; count <= std::ssize(shape); ++count) {
    if (element_count(std::span(shape).first(count)) == rows) return count;
  }
  return std::nullopt;
}

/// Whether the node treats each of `rows` rows alike, and keeps them in order.
bool keeps_rows(const Node& node, int64_t rows) {
  const std::optional leading = row_axes(node.input(0)->shape(), rows);
  if (!rearranges(node) || !leading || !row_axes(node.shape(), rows)) return false;
  const Type& type = node.input(0)->type;
  if (!ops::is_foreseen(type) ||
      std::ranges::any_of(type.bounded_axes(), [&](int64_t axis) { return axis >= *leading; }))
    return false;
  if (ops::is_reshape(node)) return true;
  if (!node.is(ops::kTranspose)) return node.axis() >= *leading;
  // Axes of size 1 may go anywhere, so a map of one row is treated as any other.
  const auto long_axes = [&](Shape axes) {
    std::erase_if(axes, [&](int64_t axis) { return type.dim(axis) == Dim{1}; });
    return axes;
  };
  const Shape wanted = long_axes(iota(*leading));
  return std::ranges::equal(std::span<const int64_t>(long_axes(node.integers("order"))).first(wanted.size()),
                            wanted);
}

Shape one_row_of(Shape shape, int64_t rows) {
  std::fill_n(shape.begin(), *row_axes(shape, rows), 1);
  return shape;
}

Node* select(Node& node) {
  if (!rearranges(node) || node.rank() < 2 || node.size() == 0 || !ops::is_foreseen(node.type))
    return nullptr;
  const int64_t rows = node.size() / node.shape().back();
  const auto has_same_rows = [&](const Node& other) {
    return other.rank() == node.rank() &&
           other.type.with(node.dtype()).with(node.rank() - 1, {}) == node.type.with(node.rank() - 1, {});
  };
  std::vector<Node*> chain;
  Node* root = &node;
  while (!root->inputs.empty() && keeps_rows(*root, rows)) {
    chain.push_back(root);
    root = root->input(0);
  }
  for (; !has_same_rows(*root); chain.pop_back()) root = chain.back();
  // A lone row that is no pixel may be a whole flattened map, for which strided copies are faster.
  if (chain.size() < 2 || (rows == 1 && node.rank() < 4)) return nullptr;

  // Constant folding works out where each channel goes, by running the chain on one row of channel numbers.
  Graph& graph = *node.graph;
  Node* picks = ops::reshape(ops::list(graph, iota(root->shape().back())), one_row_of(root->shape(), rows));
  for (auto link = chain.rbegin(); link != chain.rend(); ++link) {
    std::vector<Node*> inputs = (*link)->inputs;
    inputs[0] = picks;
    picks = ops::is_reshape(**link) ? ops::reshape(picks, one_row_of((*link)->shape(), rows))
                                    : graph.add(*(*link)->op, inputs, (*link)->attributes);
  }
  return ops::gather(root, root->rank() - 1, ops::reshape(picks, {picks->size()}));
}

}  // namespace

void select_channels(Graph& graph) { graph.rewrite(select); }

}  // namespace intaglio::passes
