// Every model lays out its cameras, levels, heads and points in its own way. So this pass matches no fixed
// sequence of ops. It follows each element from the sum back to the sample that it came from.
#include <set>

#include "compiler/ops/ops.h"
#include "compiler/passes/factors.h"
#include "compiler/passes/passes.h"
#include "support/shape.h"

namespace intaglio::passes {
namespace {

/// The tensors that factors follow. A factor that the result does not have is summed.
enum Followed : size_t { kResult, kWeights, kGrid };

bool is_summed(const Factor& factor) { return factor.strides[kResult] == 0; }

bool is_sum(const Node& node) {
  return ops::is_reduction(node, ops::kReduce, Reduction::sum) && node.dtype() == DType::f32;
}

/// Where the elements of a value end up.
struct Trail {
  Factors factors;
  Node* weights = nullptr;
  int64_t weights_offset = 0;
};

struct Level {
  const Node* sample;
  Trail trail;
};

class Tracer {
 public:
  std::vector<Level> levels;
  /// Collects the sources of all the traced nodes.
  Node sources;

  /// Whether the value is made of weighted samples alone, which nothing else reads.
  bool trace(const Node& value, Trail trail) {
    std::optional axes = by_axis(trail.factors, value.shape());
    if (!axes || !value.type.is_static() || value.inputs.empty() || value.input(0)->size() == 0) return false;
    sources.add_sources(value);
    if (value.is(ops::kGridSample)) {
      levels.push_back({&value, trail});
      return trail.weights != nullptr;
    }
    if (value.is(Function::mul)) return trail.weights == nullptr && trace_product(value, *axes);
    if (value.is(ops::kConcat)) return trace_parts(value, *axes, trail);
    if (value.is(ops::kTranspose)) {
      trail.factors = joined(permuted(*axes, inverse_order(value.integers("order"))));
    } else if (is_sum(value)) {
      (*axes)[value.axis()] = {{value.input(0)->shape()[value.axis()]}};
      trail.factors = joined(*axes);
    } else if (!value.is(ops::kReshape)) {
      return false;
    }
    return trace_input(*value.input(0), trail);
  }

 private:
  bool trace_input(const Node& input, const Trail& trail) {
    return input.readers == 1 && trace(input, trail);
  }

  bool trace_product(const Node& product, std::vector<Factors> axes) {
    const size_t samples = product.input(0)->type == product.type ? 0 : 1;
    Node* weights = product.input(1 - samples);
    if (product.input(samples)->type != product.type) return false;
    follow(axes, kWeights, weights->shape());
    return trace_input(*product.input(samples), {joined(axes), weights});
  }

  bool trace_parts(const Node& concat, std::vector<Factors> axes, Trail trail) {
    Factors& axis = axes[concat.axis()];
    if (axis.size() != 1 || !is_summed(axis[0])) return false;
    for (const Node* part : concat.inputs) {
      axis[0].size = part->shape()[concat.axis()];
      trail.factors = joined(axes);
      if (!trace_input(*part, trail)) return false;
      trail.weights_offset += axis[0].size * axis[0].strides[kWeights];
    }
    return true;
  }
};

/// A level's factors, by the axes of `ops::kSampledSum`.
struct Roles {
  Factors batch, views, queries, points, groups, channels;

  /// Where the elements of that op's result go.
  [[nodiscard]] std::vector<Factors> destinations() const {
    std::vector<Factors> axes = {batch, queries, joined(std::array{groups, channels})};
    for (Factors& axis : axes) {
      for (Factor& factor : axis) factor.strides = {factor.strides[kResult]};
      axis = merged(axis);
    }
    return axes;
  }
};

std::optional<Roles> roles_in(const Level& level) {
  const Shape& shape = level.sample->shape();
  const Shape outline = {shape.front(), level.sample->size() / shape.front() / shape.back(), shape.back()};
  std::optional axes = by_axis(level.trail.factors, outline);
  if (!axes || level.sample->input(0)->rank() != 4) return std::nullopt;
  follow(*axes, kGrid, {outline[0], outline[1], 1});
  const Factors& images = (*axes)[0];
  const Factors& channels = (*axes)[2];
  if (!std::ranges::is_partitioned(images, std::not_fn(is_summed)) ||
      std::ranges::any_of(channels, is_summed))
    return std::nullopt;

  Roles roles;
  for (const Factor& factor : images) (is_summed(factor) ? roles.views : roles.batch).push_back(factor);
  for (const Factor& factor : (*axes)[1])
    (is_summed(factor) ? roles.points : roles.queries).push_back(factor);
  auto shared = channels.end();
  while (shared != channels.begin() && shared[-1].strides[kWeights] == 0) --shared;
  roles.groups = {channels.begin(), shared};
  roles.channels = {shared, channels.end()};
  return roles;
}

/// The level's images, grid and weights. The last two are null if slices and transposes cannot give them.
std::array<Node*, 3> inputs_for(const Level& level, const Roles& roles) {
  const Factors points = joined(std::array{roles.batch, roles.views, roles.queries, roles.points});
  const auto shape_with = [&](int64_t last) {
    return Shape{size_of(roles.batch), size_of(roles.views), size_of(roles.queries), size_of(roles.points),
                 last};
  };
  Factors coordinates = points;
  for (Factor& factor : coordinates) factor.strides[kGrid] *= 2;
  coordinates.push_back({2, {0, 0, 1}});
  return {
      level.sample->input(0), read_by_factors(level.sample->input(1), 0, coordinates, kGrid, shape_with(2)),
      read_by_factors(level.trail.weights, level.trail.weights_offset,
                      joined(std::array{points, roles.groups}), kWeights, shape_with(size_of(roles.groups)))};
}

Node* fuse_samples(Node& sum) {
  Tracer tracer;
  if (sum.size() == 0 || !tracer.trace(sum, {{{sum.size(), {1}}}})) return nullptr;
  const Attributes& sampling = tracer.levels[0].sample->attributes;
  std::vector<Factors> destinations;
  std::vector<Node*> inputs;
  for (const Level& level : tracer.levels) {
    const std::optional roles = roles_in(level);
    if (!roles || level.sample->attributes != sampling ||
        (!inputs.empty() && roles->destinations() != destinations))
      return nullptr;
    destinations = roles->destinations();
    std::ranges::copy(inputs_for(level, *roles), std::back_inserter(inputs));
  }
  if (std::ranges::count(inputs, nullptr) > 0) return nullptr;

  Node* fused = sum.graph->add(ops::kSampledSum, inputs, sampling);
  fused->sources = tracer.sources.sources;
  follow(destinations, kGrid, fused->shape());
  Factors factors = joined(destinations);
  std::ranges::sort(factors, std::greater(), [](const Factor& factor) { return factor.strides[kResult]; });
  return read_by_factors(fused, 0, factors, kGrid, sum.shape());
}

}  // namespace

void fuse_sampling(Graph& graph) {
  if (std::ranges::count(graph.nodes(), &ops::kGridSample, &Node::op) == 0) return;
  graph.prune();
  // Only the last of several sums in a row is worth starting from.
  std::set<const Node*> summed_again;
  for (const Node* node : graph.nodes()) {
    if (!is_sum(*node)) continue;
    const Node* input = node->input(0);
    while (input->readers == 1 && (input->is(ops::kReshape) || input->is(ops::kTranspose)))
      input = input->input(0);
    if (input->readers == 1) summed_again.insert(input);
  }
  bool has_fused = false;
  graph.rewrite([&](Node& node) {
    Node* fused = is_sum(node) && !summed_again.contains(&node) ? fuse_samples(node) : nullptr;
    has_fused |= fused != nullptr;
    return fused;
  });
  // Each level has added its own copy of the nodes that lay out the shared weights.
  if (has_fused) merge_duplicates(graph);
}

}  // namespace intaglio::passes
