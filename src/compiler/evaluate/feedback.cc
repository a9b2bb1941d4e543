#include "compiler/evaluate/feedback.h"

#include "compiler/evaluate/error_meter.h"
#include "compiler/lower/build.h"
#include "compiler/quantize/names.h"
#include "samples/sources/sample_spool.h"
#include "support/convert.h"

namespace intaglio {
namespace {

bool is_zero(const Tensor& tensor) {
  return std::ranges::count(to_vector<float>(tensor), 0.0F) == tensor.size();
}

bool can_feed(const Node& output, const Node& input) {
  return output.dtype() == input.dtype() && output.shape() == input.shape() &&
         output.type.bounded_axes() == input.type.bounded_axes();
}

/// Whether `output` is computed from `input`, and with `skips_layers`, on some path that has no layer.
bool reaches(const Node& input, const Node& output, bool skips_layers) {
  std::vector<bool> is_reached(input.graph->nodes().size());
  for (const Node* node : input.graph->nodes()) {
    is_reached[node->id] =
        node == &input ||
        (!(skips_layers && quantize::is_layer(*node)) &&
         std::ranges::any_of(node->inputs, [&](const Node* operand) { return is_reached[operand->id]; }));
  }
  return is_reached[output.id];
}

bool is_named_like_state(const std::string& name) {
  return std::ranges::any_of(
      std::array{"state", "hidden", "memory", "cache", "prev", "history"},
      [&](const char* word) { return lower_case(name).find(word) != std::string::npos; });
}

/// "h_in" and "next_h" are both "h".
std::string without_direction(const std::string& name) {
  static const std::set<std::string> kDirections = {"in",  "out",  "input", "output", "next",
                                                    "new", "prev", "old",   "past",   "present"};
  std::string kept;
  std::string word;
  for (const char letter : lower_case(name) + '_') {
    if (letter != '_' && letter != '.') {
      word += letter;
    } else if (const std::string whole = std::exchange(word, {}); !kDirections.contains(whole)) {
      kept += whole;
    }
  }
  return kept;
}

/// The only candidate with the input's name, or else the only one that updates it as a gate or residual does.
std::optional<std::string> likely_source(const Node& input, const std::vector<GraphOutput>& candidates) {
  std::vector<GraphOutput> namesakes = candidates;
  std::erase_if(namesakes, [&](const GraphOutput& output) {
    return without_direction(input.name).empty() ||
           without_direction(output.name) != without_direction(input.name);
  });
  if (namesakes.size() == 1) return namesakes[0].name;
  std::vector<GraphOutput> updates = candidates;
  std::erase_if(updates, [&](const GraphOutput& output) { return !reaches(input, *output.value, true); });
  if (updates.size() == 1) return updates[0].name;
  return candidates.size() == 1 && is_named_like_state(input.name) ? std::optional(candidates[0].name)
                                                                   : std::nullopt;
}

/// Whether the second sample's input is what the model gave for the first, and has not merely changed little.
bool follows_from(const Tensor& output, const Tensor& first, const Tensor& second) {
  ErrorMeter to_output;
  ErrorMeter to_first;
  to_output.add(output, second);
  to_first.add(first, second);
  return to_output.noise < std::min(to_output.signal / 1000, to_first.noise / 100);
}

/// For each of the inputs, in which samples it is all zeros.
std::map<std::string, std::vector<bool>> find_zeros(const SamplePass& all,
                                                    const std::set<std::string>& inputs) {
  std::map<std::string, std::vector<bool>> zeros;
  all.for_each("looking for a state", [&](const PassItem& item) {
    const TensorMap sample = all.samples.check(item.sample).tensors;
    for (const std::string& name : inputs) zeros[name].push_back(is_zero(sample.at(name)));
  });
  return zeros;
}

bool all_true(const std::vector<bool>& flags) { return std::ranges::count(flags, false) == 0; }

void recognise(const Graph& graph, const SamplePass& all, Loop& loop) {
  std::map<const Node*, std::vector<GraphOutput>> candidates;
  std::set<std::string> names;
  for (const Node* input : graph.inputs()) {
    for (const GraphOutput& output : graph.outputs()) {
      if (input->dtype() == DType::f32 && can_feed(*output.value, *input) &&
          reaches(*input, *output.value, false))
        candidates[input].push_back(output), names.insert(input->name);
    }
  }
  // A model's only input must bring new data in each run, so it is no state.
  if (candidates.empty() || graph.inputs().size() < 2) return;
  const std::map zeros = find_zeros(all, names);
  const TensorMap first = all.read(all.items[0]);
  const TensorMap first_outputs = with_context(
      all.describe(all.items[0]), [&] { return Session(build_model(graph), all.threads).run(first); });
  const TensorMap second = all.read(all.items[std::min<size_t>(1, all.items.size() - 1)]);
  for (const Node* input : graph.inputs()) {
    if (!candidates.contains(input)) continue;
    const std::vector<GraphOutput>& outputs = candidates.at(input);
    const auto recorded = std::ranges::find_if(outputs, [&](const GraphOutput& output) {
      return follows_from(first_outputs.at(output.name), first.at(input->name), second.at(input->name));
    });
    const std::optional source = likely_source(*input, outputs);
    if (recorded != outputs.end()) {
      loop.feedback.emplace(recorded->name, input->name);
    } else if (source && all_true(zeros.at(input->name))) {
      loop.feedback.emplace(*source, input->name);
    } else if (source && is_named_like_state(input->name)) {
      loop.states.emplace(*source, input->name);
    }
  }
}

}  // namespace

void check_feedback(const Graph& graph, const std::map<std::string, std::string>& feedback) {
  std::set<std::string> fed;
  for (const auto& [output_name, input_name] : feedback) {
    const auto output = std::ranges::find(graph.outputs(), output_name, &GraphOutput::name);
    const auto input = std::ranges::find(graph.inputs(), input_name, &Node::name);
    if (output == graph.outputs().end() || input == graph.inputs().end()) {
      fail(ErrorKind::invalid_argument, "--feedback takes OUTPUT=INPUT, but got ", quote(output_name),
           " and ", quote(input_name), ". The outputs are ",
           join(graph.outputs(), ", ", [](const GraphOutput& each) { return quote(each.name); }),
           ", and the inputs ",
           join(graph.inputs(), ", ", [](const Node* each) { return quote(each->name); }), ".");
    }
    if (!can_feed(*output->value, **input)) {
      fail(ErrorKind::invalid_argument, "output ", quote(output_name), " is ", output->value->dtype(), " ",
           output->value->shape(), ", so it cannot feed input ", quote(input_name), ", which is ",
           (*input)->dtype(), " ", (*input)->shape(), ". Give --feedback a pair of one type and shape.");
    }
    if (!fed.insert(input_name).second)
      fail(ErrorKind::invalid_argument, "--feedback has two outputs for input ", quote(input_name),
           ". Keep one.");
  }
}

Loop find_loop(const Graph& graph, const SamplePass& all, const std::map<std::string, std::string>& given) {
  Loop loop{given};
  if (given.empty()) recognise(graph, all, loop);
  if (loop.feedback.empty()) return loop;
  std::set<std::string> fed;
  for (const auto& [output, input] : loop.feedback) fed.insert(input);
  loop.states.insert(loop.feedback.begin(), loop.feedback.end());

  // Among recorded states, zeros mark where a sequence starts. If all are zeros, there is one sequence.
  std::vector<bool> is_blank(all.items.size(), true);
  for (const auto& [name, zeros] : find_zeros(all, fed))
    std::transform(zeros.begin(), zeros.end(), is_blank.begin(), is_blank.begin(), std::logical_and());
  loop.has_blank_samples = all_true(is_blank);
  for (size_t index = 0; index < is_blank.size(); ++index)
    loop.continues.push_back(index > 0 && (!is_blank[index] || loop.has_blank_samples));
  return loop;
}

void put_states_into(SampleSet& samples, const Model& in_float, const SamplePass& all, const Loop& loop) {
  auto states = std::make_unique<SampleSpool>();
  Session session(in_float, all.threads);
  TensorMap outputs;
  all.for_each("running the loop", [&](const PassItem& item) {
    TensorMap inputs = all.read(item);
    TensorMap state;
    for (const auto& [output, input] : loop.feedback)
      state[input] = inputs.at(input) = loop.continues[item.sample] ? outputs.at(output) : inputs.at(input);
    states->add(state);
    with_context(all.describe(item), [&] { session.run(inputs, outputs); });
  });
  samples.replace_arrays(std::move(states));
}

}  // namespace intaglio
