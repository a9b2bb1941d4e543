#include "compiler/quantize/control/overrides.h"

#include "compiler/ops/ops.h"
#include "compiler/quantize/names.h"
#include "compiler/quantize/structure/boundaries.h"

namespace intaglio::control {
namespace {

std::string_view flag_of(const Override& request) {
  if (request.precision) return "--set-precision";
  return request.range ? "--set-range" : "--share-scale";
}

std::string describe(const Override& request) {
  return request.origin.empty() ? text(flag_of(request), ' ', quote(request.selector)) : request.origin;
}

Selection select_all(const Selectors& selectors, const Override& request) {
  Selection all = selectors.select(request.selector);
  for (const std::string& selector : request.more_selectors) {
    Selection more = selectors.select(selector);
    all.layers.merge(more.layers);
    all.values.merge(more.values);
    all.stand_ins.merge(more.stand_ins);
  }
  return all;
}

std::set<size_t> rounded_operands(const Node& layer) {
  if (quantize::multiplies_codes(layer)) return {layer.input(0)->id};
  std::set<size_t> ids;
  for (const Node* input : layer.inputs) {
    if (quantize::is_boundary(*input)) ids.insert(input->input(0)->id);
  }
  return ids;
}

class Overrider {
 public:
  Overrider(const Graph& graph, quantize::Pins& pins) : graph_(graph), pins_(pins) {}

  /// Returns false if the request asks to separate scales that are not joined.
  bool apply(const Override& request, const Selection& selection) {
    ++rank_;
    origin_ = text("set by ", describe(request));
    if (request.precision) set_precision(selection, *request.precision);
    if (request.range) {
      for (const size_t id : values_of(selection))
        pins_.values.push_back({.value = id, .rule = request.range, .rank = rank_, .origin = origin_});
    }
    if (request.share_scale == true) share_scale(values_of(selection));
    return request.share_scale != false || separate_scales(values_of(selection));
  }

 private:
  /// A layer stands for the codes that it reads.
  [[nodiscard]] std::set<size_t> values_of(const Selection& selection) const {
    std::set<size_t> values = selection.values;
    for (const size_t id : selection.layers) values.merge(rounded_operands(node(id)));
    return values;
  }

  [[nodiscard]] const Node& node(size_t id) const { return *graph_.nodes()[id]; }

  void set_precision(const Selection& selection, Precision precision) {
    const auto pin = [&](size_t id) {
      pins_.values.push_back({.value = id, .precision = precision, .rank = rank_, .origin = origin_});
    };
    std::ranges::for_each(selection.values, pin);
    for (const size_t id : selection.layers) {
      if (!quantize::multiplies_codes(node(id))) {
        pins_.attention[id] = {.value = id, .precision = precision, .rank = rank_, .origin = origin_};
        std::ranges::for_each(rounded_operands(node(id)), pin);
        continue;
      }
      // An earlier override of this layer must not go on affecting other layers that read the same codes.
      if (const auto earlier = pins_of_layers_.extract(id)) pins_.values[earlier.mapped()].precision.reset();
      pins_.constraints.float_layers.erase(id);
      if (precision == Precision::float32) {
        pins_.constraints.float_layers[id] = origin_;
      } else {
        pins_of_layers_[id] = pins_.values.size();
        pin(node(id).input(0)->id);
      }
    }
  }

  void share_scale(const std::set<size_t>& values) {
    if (!values.empty()) pins_.constraints.shared.emplace_back(values.begin(), values.end());
    std::erase_if(pins_.constraints.rescales,
                  [&](const auto& entry) { return values.contains(entry.first.node); });
    pins_.settled_concats.insert(values.begin(), values.end());
  }

  bool separate_scales(const std::set<size_t>& values) {
    size_t changes = 0;
    for (std::vector<size_t>& list : pins_.constraints.shared)
      changes += std::erase_if(list, [&](size_t id) { return values.contains(id); });
    std::erase(pins_.constraints.shared, std::vector<size_t>());
    for (const size_t id : values) {
      for (size_t input = 0; node(id).is(ops::kConcat) && input < node(id).inputs.size(); ++input) {
        if (node(id).input(input)->size() == 0) continue;
        pins_.constraints.rescales[{id, input}] = origin_;
        ++changes;
      }
    }
    return changes > 0;
  }

  const Graph& graph_;
  quantize::Pins& pins_;
  int rank_ = 0;
  std::string origin_;
  /// By the id of a layer, the index of the pin that gives it its precision.
  std::map<size_t, size_t> pins_of_layers_;
};

/// Whether the override has anything to act on, now that all the float layers are known.
bool has_effect(const Graph& graph, const Override& request, const Selection& selection,
                const quantize::Structure& structure) {
  if (request.precision == Precision::float32 && !selection.layers.empty()) return true;
  return std::ranges::any_of(selection.layers,
                             [&](size_t id) {
                               return structure.kernels.contains(id) ||
                                      (request.precision && structure.attention_groups.contains(id)) ||
                                      (!quantize::multiplies_codes(*graph.nodes()[id]) &&
                                       !rounded_operands(*graph.nodes()[id]).empty());
                             }) ||
         std::ranges::any_of(selection.values, [&](size_t id) { return structure.coded.contains(id); });
}

}  // namespace

void apply_overrides(const Graph& graph, const ModelNames& model, std::span<const Override> overrides,
                     quantize::Pins& pins, std::vector<std::string>& notes) {
  if (overrides.empty()) return;
  const Selectors selectors(graph, model);
  Overrider overrider(graph, pins);
  std::vector<Selection> selections;
  std::vector<bool> applied;
  for (const Override& request : overrides) {
    selections.push_back(with_context(flag_of(request), [&] { return select_all(selectors, request); }));
    applied.push_back(overrider.apply(request, selections.back()));
  }

  const quantize::Structure structure = quantize::plan_structure(graph, pins.constraints);
  const std::vector<std::string> names = quantize::name_values(graph);
  const auto note_once = [&](const std::string& note) {
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  };
  for (size_t index = 0; index < overrides.size(); ++index) {
    const Override& request = overrides[index];
    if (!has_effect(graph, request, selections[index], structure)) {
      note_once(text(describe(request), " has no effect: what it selects is never rounded. Only what an ",
                     "integer convolution or matrix product reads is, and --save-plan lists it"));
    } else if (!applied[index]) {
      notes.push_back(text(describe(request),
                           " has no effect: only the inputs of a Concat can be given scales ",
                           "of their own, and it selects none"));
    } else if (request.range && request.range->method == RangeMethod::fixed) {
      std::vector<std::string> stand_ins;
      for (const size_t id : selections[index].stand_ins) stand_ins.push_back(quote(names[id]));
      if (stand_ins.empty()) continue;
      notes.push_back(text(describe(request),
                           " selects a value that is not rounded itself, so the range goes to ",
                           "the first one after it that is: ", some_of(stand_ins)));
    }
  }
}

}  // namespace intaglio::control
