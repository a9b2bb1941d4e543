#include "compiler/quantize/control/plan_text.h"

#include "compiler/ops/recurrence.h"
#include "compiler/quantize/control/plan_file.h"
#include "compiler/quantize/control/words.h"
#include "compiler/quantize/names.h"

namespace intaglio::control {
namespace {

constexpr std::string_view kHeader =
    R"(# An Intaglio plan. Edit it, and give it back with --plan. What you delete is chosen anew.
#   precision  int8, int16, float or auto. The tensors of one group take the highest among them.
#   range      [low, high], a list with one for each channel, or a method: auto, min-max,
#              percentile:99.99, kl or least-error. Delete it when you change the precision.
#   equalized  If true, the range is not in the model's units. To give one that is, write false.
#   factors    What equalization multiplied each channel by, and so the units of the range.
#   learned_biases  If true, biases make up for the activations' mean error. Without it they do not.
#   bias_shifts     What gradient descent added to each layer's biases. Keep or delete them as a whole.
#   int8_attention  The attention layers that are int8. Any others are float.
#   weights    For a model with other weights, each range that has a range_for is chosen anew.
# reason and group only inform.
)";

/// Other YAML readers take 1e-05 for a string, but not 1.0e-05.
std::string float_text(float value) {
  std::string digits = number_text(value + 0);
  if (const size_t exponent = digits.find('e'); exponent != std::string::npos && digits.find('.') > exponent)
    digits.insert(exponent, ".0");
  return digits;
}

std::string list_text(std::string_view key, const std::string& items) {
  return text(key, items.empty() ? ": []\n" : ":\n", items);
}

class PlanWriter {
 public:
  PlanWriter(const Graph& graph, const quantize::Plan& plan)
      : graph_(graph), plan_(plan), names_(quantize::name_values(graph)) {
    std::set<int> of_computed;
    for (const size_t id : plan.structure.rounded) {
      const std::vector<int>& scales = plan.structure.coded.at(id).scales;
      if (!graph.nodes()[id]->is_constant()) of_computed.insert(scales.begin(), scales.end());
    }
    for (const size_t id : plan.structure.rounded) {
      const Node& value = *graph.nodes()[id];
      // A Pad's border has no name that holds at other sizes, and needs none, since its scales are its
      // neighbour's.
      if (value.is_constant() && std::ranges::all_of(plan.structure.coded.at(id).scales,
                                                     [&](int scale) { return of_computed.contains(scale); }))
        continue;
      listed_.push_back(id);
      ++group_sizes_[plan.structure.group_of(value)];
    }
  }

  /// The ids of the values that get an entry.
  [[nodiscard]] const std::vector<size_t>& listed() const { return listed_; }

  [[nodiscard]] std::string name(size_t id) const { return yaml_string(spelling_of(names_[id])); }

  /// `equalized` is null unless each tensor has one scale.
  std::string tensor(size_t id, const quantize::Equalized* equalized) {
    const int group = plan_.structure.group_of(*graph_.nodes()[id]);
    std::string entry = text("  - name: ", name(id), '\n', precision(group),
                             "    reason: ", yaml_string(printable(plan_.groups[group].reason)), '\n');
    if (group_sizes_.at(group) > 1) entry += text("    group: ", group, '\n');
    if (equalized != nullptr) {
      entry += equalized->contains(id) ? text("    equalized: true\n    factors: [",
                                              join(equalized->at(id), ", ", float_text), "]\n")
                                       : "    equalized: false\n";
    }
    return entry + range(id, plan_.structure.coded.at(id).scales);
  }

  /// Call this only after `tensor` has been called for every tensor.
  std::string rescale(quantize::Edge edge, int scale, std::string_view reason) {
    const int group = plan_.structure.groups[scale];
    // If every input is rescaled, no tensor has the precision of the Concat.
    const bool is_first_of_group = group_sizes_.try_emplace(group, 1).second;
    return text("  - concat: ", name(edge.node), "\n    input: ", edge.input, "  # ",
                name(graph_.nodes()[edge.node]->input(edge.input)->id), '\n',
                is_first_of_group ? precision(group) : "", "    reason: ", yaml_string(printable(reason)),
                '\n', range(edge.node, {scale}));
  }

 private:
  [[nodiscard]] std::string precision(int group) const {
    return text("    precision: ", quantize::name_of(plan_.groups[group].precision), '\n');
  }

  /// A shared range is written once, so that an edit to it meets no stale copy.
  std::string range(size_t id, const std::vector<int>& scales) {
    const Precision precision = plan_.groups[plan_.structure.groups[scales[0]]].precision;
    if (precision == Precision::float32) return "";
    bool is_new = false;
    std::vector<quantize::Range> ranges;
    for (const int scale : scales) {
      is_new |= owners_.try_emplace(scale, id).second;
      ranges.push_back(plan_.codings.at(precision).params[scale].range);
    }
    if (!is_new) return text("    # It shares the range of ", name(owners_.at(scales[0])), ".\n");
    const auto pair = [](quantize::Range range) {
      return text('[', float_text(range.low), ", ", float_text(range.high), ']');
    };
    const bool is_uniform = std::ranges::count(ranges, ranges[0]) == std::ssize(ranges);
    return text("    range_for: ", quantize::name_of(precision),
                "\n    range: ", is_uniform ? pair(ranges[0]) : text('[', join(ranges, ", ", pair), ']'),
                '\n');
  }

  const Graph& graph_;
  const quantize::Plan& plan_;
  std::vector<std::string> names_;
  std::vector<size_t> listed_;
  std::map<int, int> group_sizes_;
  /// By the number of a scale, the id of the value under which its range stands.
  std::map<int, size_t> owners_;
};

}  // namespace

std::string plan_text(const Graph& graph, const quantize::Plan& plan,
                      const quantize::Constraints& constraints, const quantize::Equalized& equalized,
                      std::span<const std::string> separate_gates, const CompileOptions& options,
                      std::string_view target_name, std::string_view weights_digest) {
  PlanWriter writer(graph, plan);
  const auto name = [&](size_t id) { return writer.name(id); };
  const std::map<size_t, std::string> layers = quantize::name_layers(graph);
  const auto layer = [&](size_t id) { return text("  - ", yaml_string(spelling_of(layers.at(id))), '\n'); };
  const std::string float_layers =
      join(constraints.float_layers, "", [&](const auto& entry) { return layer(entry.first); });
  const std::string int16_weights = join(constraints.wide_weights, "", layer);
  std::string int8_attention;
  for (const auto& [id, group] : plan.structure.attention_groups) {
    if (plan.groups[group].precision == Precision::int8 &&
        quantize::quantizable_attention(*graph.nodes()[id]))
      int8_attention += layer(id);
  }
  const std::string gates = join(separate_gates, "", [](const std::string& tensor) {
    return text("  - ", yaml_string(spelling_of(tensor)), '\n');
  });
  const std::string shared = join(constraints.shared, "", [&](const std::vector<size_t>& ids) {
    return text("  - [", join(ids, ", ", name), "]\n");
  });
  const std::string tensors = join(writer.listed(), "", [&](size_t id) {
    return writer.tensor(id, constraints.one_scale_per_tensor ? &equalized : nullptr);
  });
  const std::string rescales = join(plan.structure.rescales, "", [&](const auto& rescale) {
    return writer.rescale(rescale.first, rescale.second, constraints.rescales.at(rescale.first));
  });
  bool has_learned_biases = false;
  std::string shifts;
  for (const auto& [precision, coding] : plan.codings) {
    has_learned_biases |= !coding.bias_shifts.empty();
    if (!coding.has_descended_shifts) continue;
    shifts += join(coding.bias_shifts, "", [&](const auto& entry) {
      return text("  - layer: ", yaml_string(spelling_of(layers.at(entry.first))), "\n    shifts: [",
                  join(entry.second, ", ", float_text), "]\n");
    });
  }
  return text(kHeader, "version: ", kPlanVersion, "\nweights: ", yaml_string(weights_digest),
              options.target_decibels ? text("\ntarget_db: ", *options.target_decibels) : "",
              target_name.empty() ? "" : text('\n', kTargetNameKey, ": ", target_name),
              "\nactivation_scales: ", word_for(options.activation_scales),
              "\nsymmetric: ", options.symmetric ? "true" : "false",
              options.round_products ? "\nround_products: true" : "",
              ops::has_whole_recurrences(graph) ? "\nwhole_recurrences: true" : "",
              "\nrounding: ", word_for(options.rounding), '\n',
              has_learned_biases ? "learned_biases: true\n" : "", list_text("float_layers", float_layers),
              int16_weights.empty() ? "" : list_text("int16_weights", int16_weights),
              int8_attention.empty() ? "" : list_text("int8_attention", int8_attention),
              gates.empty() ? "" : list_text("separate_gates", gates), list_text("shared_scales", shared),
              list_text("tensors", tensors), list_text("rescales", rescales),
              shifts.empty() ? "" : list_text("bias_shifts", shifts));
}

}  // namespace intaglio::control
