#include "compiler/quantize/calibration/calibrate.h"

#include "compiler/lower/build.h"
#include "compiler/ops/movement.h"
#include "compiler/quantize/names.h"
#include "support/parallel.h"

namespace intaglio {
namespace {

/// Builds a model whose outputs are these values, each named by its id.
Model build_observer(const Graph& graph, const std::set<size_t>& ids) {
  Graph observed = graph.clone();
  observed.clear_outputs();
  for (const size_t id : ids) observed.add_output(text(id), observed.nodes()[id]);
  observed.prune();
  return build_model(observed);
}

std::set<size_t> find_lengths(const Graph& graph) {
  std::set<size_t> lengths;
  for (const Node* node : graph.nodes()) {
    for (const int64_t axis : node->type.bounded_axes()) lengths.insert(node->type.dim(axis).length->id);
  }
  return lengths;
}

/// Each input of such a Concat keeps its own scales, so the other inputs cannot calibrate one that is empty.
bool joins_channels(const Node& node) { return node.is(ops::kConcat) && node.axis() == node.rank() - 1; }

/// The kernels that calibration never reached, or that would read codes of a value that it never reached.
std::set<size_t> find_unreached(const Graph& graph, const quantize::Structure& structure,
                                const std::set<size_t>& always_zero) {
  std::vector<bool> unseen(graph.nodes().size());
  std::vector<bool> is_canvas(graph.nodes().size());
  std::set<size_t> kernels;
  for (const Node* node : graph.nodes()) {
    const auto is_empty = [&](int64_t axis) { return always_zero.contains(node->type.dim(axis).length->id); };
    // Where rows from several branches are merged, one that ran is enough. A constant is only their canvas.
    const std::span moved = node->moved_inputs();
    const auto is_unseen = [&](const Node* input) { return unseen[input->id]; };
    const auto has_data = [&](const Node* input) { return !is_unseen(input) && !is_canvas[input->id]; };
    is_canvas[node->id] =
        node->is_constant() || (!moved.empty() && std::ranges::all_of(moved, [&](const Node* input) {
          return is_canvas[input->id];
        }));
    unseen[node->id] = std::ranges::any_of(node->type.bounded_axes(), is_empty) ||
                       (std::ranges::any_of(moved, is_unseen) &&
                        (joins_channels(*node) || std::ranges::none_of(moved, has_data)));
    if (structure.kernels.contains(node->id) && unseen[node->input(0)->id]) kernels.insert(node->id);
  }
  return kernels;
}

/// The observer's outputs when every bounded input is empty, from which each channel's background is taken.
/// Returns nothing if no input is bounded, or if the model refuses empty inputs.
TensorMap observe_emptiness(const Model& observer, const SamplePass& pass) {
  if (std::ranges::all_of(observer.inputs(), &Shape::empty, &TensorSpec::bounded_axes)) return {};
  TensorMap inputs = pass.read(pass.items.front());
  for (const TensorSpec& input : observer.inputs()) {
    Shape shape = input.shape;
    for (const int64_t axis : input.bounded_axes) shape[axis] = 0;
    if (!input.bounded_axes.empty()) inputs[input.name] = Tensor(input.dtype, shape);
  }
  try {
    return Session(observer, pass.threads).run(inputs);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

quantize::Statistics calibrate(const Graph& graph, const SamplePass& pass) {
  const quantize::Structure structure = quantize::plan_structure(graph);
  quantize::Statistics statistics{.samples = pass.items.size(), .scenes = pass.items.size()};
  std::vector<size_t> computed;
  for (const size_t id : structure.rounded) {
    quantize::ValueStatistics& seen = statistics.values[id] = {structure.coded.at(id).axis};
    if (const Node& node = *graph.nodes()[id]; node.is_constant()) {
      seen.observe(*node.value);
    } else {
      computed.push_back(id);
    }
  }
  // The largest go first, so that the threads finish together.
  std::ranges::stable_sort(computed, std::greater(),
                           [&](size_t id) { return element_count(graph.nodes()[id]->shape()); });
  std::set<size_t> always_zero = find_lengths(graph);
  std::set<size_t> observed = always_zero;
  observed.insert(computed.begin(), computed.end());

  const Model observer = build_observer(graph, observed);
  pass.run("calibrating", observer, [&](size_t, const TensorMap&, const TensorMap& values) {
    parallel_for_each(computed.size(), pass.threads, [&](size_t index) {
      statistics.values.at(computed[index]).observe(values.at(text(computed[index])));
    });
    std::erase_if(always_zero, [&](size_t id) { return values.at(text(id)).values<int64_t>()[0] > 0; });
  });
  if (const TensorMap values = observe_emptiness(observer, pass); !values.empty()) {
    for (const size_t id : computed) statistics.values.at(id).observe_background(values.at(text(id)));
  }
  statistics.unreached = find_unreached(graph, structure, always_zero);
  return statistics;
}

quantize::Statistics calibrate(const Graph& graph, const SampleSplit& split) {
  quantize::Statistics statistics = calibrate(graph, split.calibration);
  statistics.samples = split.calibration_samples;
  statistics.scenes = split.calibration_scenes;
  return statistics;
}

void note_gaps(const Graph& graph, const quantize::Statistics& statistics, std::vector<std::string>& notes) {
  std::vector<std::string> layers;
  for (const size_t id : statistics.unreached) layers.push_back(describe_sources(*graph.nodes()[id]));
  if (!layers.empty()) {
    notes.push_back(text("calibration never reached ", some_of(layers),
                         ", as a selection or an input was empty in every sample, so ",
                         "that part stays in float. Add samples that reach it"));
  }
  std::vector<std::string> tensors;
  for (const auto& [id, seen] : statistics.values) {
    const Node& node = *graph.nodes()[id];
    if (seen.non_finite == 0 || node.is_constant()) continue;
    tensors.push_back(text(seen.non_finite, " in ", quantize::describe_value(node)));
  }
  if (!tensors.empty())
    notes.push_back("calibration met infinities or NaN, and left them out of the ranges: " +
                    some_of(tensors));
}

quantize::Patches observe_patches(const Graph& graph, const quantize::Structure& structure,
                                  const SampleSplit& samples) {
  quantize::Patches patches;
  std::set<size_t> inputs;
  const std::vector kernels(structure.kernels.begin(), structure.kernels.end());
  for (const size_t id : kernels) {
    patches.emplace(id, *graph.nodes()[id]);
    inputs.insert(graph.nodes()[id]->input(0)->id);
  }
  const Model observer = build_observer(graph, inputs);
  const auto observe = [&](const SamplePass& pass, auto take) {
    pass.run("observing each layer", observer, [&](size_t place, const TensorMap&, const TensorMap& values) {
      parallel_for_each(kernels.size(), pass.threads, [&](size_t index) {
        const Tensor& input = values.at(text(graph.nodes()[kernels[index]]->input(0)->id));
        std::invoke(take, patches.at(kernels[index]), input, place, pass.items.size());
      });
    });
  };
  constexpr size_t kLearntSamples = 64;
  constexpr size_t kHeldOutSamples = 16;
  observe(samples.calibration.at_most(kLearntSamples), &quantize::PatchStatistics::learn_from);
  observe(samples.judging.at_most(kHeldOutSamples), &quantize::PatchStatistics::hold_out);
  return patches;
}

}  // namespace intaglio
