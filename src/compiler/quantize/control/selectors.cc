#include "compiler/quantize/control/selectors.h"

#include "compiler/ops/ops.h"
#include "compiler/quantize/control/words.h"
#include "compiler/quantize/names.h"
#include "support/nearest.h"

namespace intaglio::control {
namespace {

/// Whether the op's result has the elements of its first input, so that simplifying may leave no trace of it.
bool only_moves(std::string_view op_type) {
  constexpr std::array<std::string_view, 13> kMoving = {
      "Cast",    "Concat", "Dropout", "Expand",  "Flatten",   "Identity", "Pad",
      "Reshape", "Slice",  "Split",   "Squeeze", "Transpose", "Unsqueeze"};
  return std::ranges::count(kMoving, op_type) > 0;
}

/// * stands for any text and ? for one character.
bool matches(std::string_view pattern, std::string_view name) {
  const auto skip_character = [](std::string_view& rest) {
    rest.remove_prefix(1);
    while (!rest.empty() && (rest.front() & 0xc0) == 0x80) rest.remove_prefix(1);
  };
  // The pattern after the last star, and the part of the name that the star has not consumed yet.
  std::optional<std::pair<std::string_view, std::string_view>> retry;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      retry = {pattern, name};
    } else if (pattern.starts_with('?')) {
      pattern.remove_prefix(1);
      skip_character(name);
    } else if (pattern.starts_with(name.front())) {
      pattern.remove_prefix(1);
      name.remove_prefix(1);
    } else if (retry) {
      skip_character(retry->second);
      std::tie(pattern, name) = *retry;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace

void ModelNames::add(const onnx::SourceGraph& graph) {
  for (const onnx::SourceValue& input : graph.inputs) tensors.try_emplace(input.name);
  for (const auto& [name, tensor] : graph.initializers) tensors.try_emplace(name);
  for (const onnx::SourceNode& node : graph.nodes) {
    for (const std::string& output : node.outputs) {
      if (!output.empty()) tensors.try_emplace(output, nodes.size());
    }
    nodes.push_back({node.name, node.domain, node.op_type, node.inputs, node.outputs});
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* branch = std::get_if<std::shared_ptr<const onnx::SourceGraph>>(&attribute))
        add(**branch);
    }
  }
}

Selectors::Selectors(const Graph& graph, const ModelNames& model)
    : graph_(graph), structure_(quantize::plan_structure(graph)), readers_(graph.nodes().size()) {
  for (const Node* node : graph.nodes()) {
    for (const Node* input : node->inputs) readers_[input->id].push_back(node);
    if (!node->name.empty()) by_name_.try_emplace(node->name, node);
    for (const std::string& source : node->sources) by_source_[source].push_back(node);
  }
  for (const GraphOutput& output : graph.outputs()) readers_[output.value->id].push_back(nullptr);

  // Where a name has several meanings, a node comes first, then a tensor, and then what plans call a value.
  for (const onnx::SourceNode& source : model.nodes) {
    std::vector<const Node*> layers = by_source_[source.name];
    std::erase_if(layers, [&](const Node* node) {
      return !quantize::is_layer(*node) || node->sources[0] != source.name;
    });
    for (Meaning* meaning : {&names_[source.name], &operators_["op:" + source.op_type]}) {
      meaning->layers.insert(meaning->layers.end(), layers.begin(), layers.end());
      if (!layers.empty()) continue;
      for (const std::string& output : source.outputs) meaning->values.push_back(value_named(output, model));
    }
  }
  for (const auto& [name, producer] : model.tensors)
    names_.try_emplace(name, tensors_[text("tensor:", name)] = {.values = {value_named(name, model)}});
  for (const auto& [id, name] : quantize::name_layers(graph))
    names_.try_emplace(name, Meaning{.layers = {graph.nodes()[id]}});
  const std::vector<std::string> names = quantize::name_values(graph);
  for (const auto& [id, layout] : structure_.coded)
    names_.try_emplace(names[id], Meaning{.values = {graph.nodes()[id]}});
}

const Node* Selectors::value_named(const std::string& tensor, const ModelNames& model) const {
  std::string_view name = tensor;
  // The bound ends the walk in a cycle, which can exist among nodes that no output needs.
  for (size_t hops = 0; hops <= model.nodes.size(); ++hops) {
    if (const auto named = by_name_.find(name); named != by_name_.end()) return named->second;
    const auto found = model.tensors.find(name);
    if (found == model.tensors.end() || !found->second) break;
    const onnx::SourceNode& producer = model.nodes[*found->second];
    const bool moves = only_moves(producer.op_type) && !producer.inputs.empty();
    if (const auto work = by_source_.find(producer.name);
        work != by_source_.end() && !work->second.empty() && producer.outputs.size() == 1) {
      const Node* last = work->second.back();
      // Padding becomes part of the convolution that reads it.
      if (moves && last->is(ops::kConv)) return last->input(0);
      return last;
    }
    if (!moves) break;
    name = producer.inputs[0];
  }
  return nullptr;
}

/// The value itself if it is coded, or else the one coded value that an epilogue would compute from it.
const Node* Selectors::first_coded_from(const Node& value) const {
  for (std::set<size_t> pending = {value.id};;) {
    const Node& node = *graph_.nodes()[pending.extract(pending.begin()).value()];
    if (structure_.coded.contains(node.id)) return pending.empty() ? &node : nullptr;
    if (node.is_constant() || readers_[node.id].empty()) return nullptr;
    for (const Node* reader : readers_[node.id]) {
      if (reader == nullptr || reader->size() != value.size()) return nullptr;
      if (!reader->op->function && !reader->is(ops::kCast) && !reader->is(ops::kTranspose) &&
          !reader->is(ops::kReshape))
        return nullptr;
      pending.insert(reader->id);
    }
  }
}

std::vector<const Selectors::Meaning*> Selectors::match(std::string_view selector) const {
  if (const auto exact = names_.find(selector); exact != names_.end()) return {&exact->second};
  if (const auto exact = tensors_.find(selector); exact != tensors_.end()) return {&exact->second};
  for (const auto& [name, meaning] : names_) {
    if (selector.find("\\x") != std::string_view::npos && spelling_of(name) == selector) return {&meaning};
  }
  const bool by_operator = selector.starts_with("op:");
  std::vector<const Meaning*> found;
  std::vector<std::string> known;
  for (const auto& [name, meaning] : by_operator ? operators_ : names_) {
    if (matches(selector, name)) found.push_back(&meaning);
    known.push_back(name);
  }
  if (!found.empty()) return found;

  if (!by_operator && operators_.contains(text("op:", selector))) known.push_back(text("op:", selector));
  std::string stem(selector);
  std::erase(stem, '*');
  fail(ErrorKind::invalid_argument, quote(selector), " matches no ",
       by_operator ? "operator" : "node or tensor", " of the model. ", suggest_nearest(stem, known));
}

Selection Selectors::select(std::string_view selector) const {
  Selection selection;
  for (const Meaning* meaning : match(selector)) {
    for (const Node* layer : meaning->layers) selection.layers.insert(layer->id);
    for (const Node* value : meaning->values) {
      const Node* coded = value == nullptr ? nullptr : first_coded_from(*value);
      if (coded != nullptr) (coded == value ? selection.values : selection.stand_ins).insert(coded->id);
    }
  }
  std::erase_if(selection.stand_ins, [&](size_t id) { return !selection.values.insert(id).second; });
  return selection;
}

}  // namespace intaglio::control
