#include "compiler/ir/graph.h"

#include <unordered_map>

#include "support/interrupt.h"
#include "support/limits.h"
#include "support/shape.h"

namespace intaglio {
namespace {

Node constant_node(std::shared_ptr<const Tensor> value) {
  Type type(value->dtype(), value->shape());
  return {.op = &kConstant, .type = std::move(type), .value = std::move(value)};
}

/// Keeps the counts of readers exact while a rewrite goes on.
void release_inputs(Node* dead) {
  for (std::vector<Node*> pending = {dead}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    for (Node* input : node->inputs) {
      if (--input->readers == 0 && !input->is(kSize)) pending.push_back(input);
    }
  }
}

}  // namespace

Graph& Graph::operator=(Graph&& other) noexcept {
  storage_ = std::move(other.storage_);
  order_ = std::move(other.order_);
  inputs_ = std::move(other.inputs_);
  outputs_ = std::move(other.outputs_);
  given_bytes_ = other.given_bytes_;
  folded_bytes_ = other.folded_bytes_;
  for (const auto& node : storage_) node->graph = this;
  return *this;
}

Graph Graph::clone() const {
  Graph copy;
  copy.given_bytes_ = given_bytes_;
  for (const Node* original : order_) {
    Node node = *original;
    node.readers = 0;
    for (Node*& input : node.inputs) input = copy.order_[input->id];
    for (const int64_t axis : node.type.bounded_axes()) {
      const Dim dim = node.type.dim(axis);
      node.type = node.type.with(axis, {dim.size, copy.order_[dim.length->id]});
    }
    copy.append(std::move(node));
  }
  for (const Node* input : inputs_) copy.inputs_.push_back(copy.order_[input->id]);
  for (const auto& [name, value] : outputs_) copy.add_output(name, copy.order_[value->id]);
  return copy;
}

Node* Graph::append(Node node) {
  if (node.rank() > kMaxRank) {
    fail(ErrorKind::unsupported, "a tensor of shape ", node.shape(), " is over the limit of ", kMaxRank,
         " dimensions. Merge some of its axes");
  }
  if (std::ssize(order_) >= kMostNodes) {
    fail(ErrorKind::unsupported, "the graph is over the limit of ", kMostNodes,
         " nodes. Compile the model in parts");
  }
  checked_byte_size(node.dtype(), node.shape());
  allow_interrupt();
  node.graph = this;
  node.id = order_.size();
  for (Node* input : node.inputs) ++input->readers;
  return order_.emplace_back(storage_.emplace_back(std::make_unique<Node>(std::move(node))).get());
}

Node* Graph::add_input(std::string name, const Type& type, const Shape& bounded_axes) {
  Node input{.op = &kInput, .type = {type.dtype, type.shape()}, .name = name, .sources = {std::move(name)}};
  for (const int64_t axis : bounded_axes) {
    const int64_t capacity = type.dim(axis).size;
    const Attributes place = {{"input", std::ssize(inputs_)}, {"axis", axis}, {"capacity", capacity}};
    input.inputs.push_back(append(
        {.op = &kInputLength, .attributes = place, .type = {DType::i64, {}}, .sources = input.sources}));
    input.type = input.type.with(axis, {capacity, input.inputs.back()});
  }
  return inputs_.emplace_back(append(std::move(input)));
}

Node* Graph::add_constant(std::shared_ptr<const Tensor> value) {
  given_bytes_ += std::ssize(value->bytes());
  return append(constant_node(std::move(value)));
}

Node* Graph::fold(const Node& node) {
  // A node over these limits is computed in each run instead. So a tiny model cannot make the compiler fill
  // all memory, while weights of any size may be transposed and scaled many times.
  constexpr int64_t kLargestGrowth = kGibibyte / 8;
  constexpr int64_t kCopiesOfWeights = 32;
  if (node.op->evaluate == nullptr || !node.type.is_static() ||
      !std::ranges::all_of(node.inputs, &Node::is_constant))
    return nullptr;
  std::vector<const Tensor*> arguments;
  int64_t growth = node.size();
  for (const Node* input : node.inputs) growth -= arguments.emplace_back(input->value.get())->size();
  const int64_t bytes = node.size() * size_of(node.dtype());
  if (growth * size_of(node.dtype()) > kLargestGrowth ||
      folded_bytes_ + bytes > kGibibyte + kCopiesOfWeights * given_bytes_)
    return nullptr;
  folded_bytes_ += bytes;
  auto result = std::make_shared<Tensor>(node.dtype(), node.shape());
  // An empty tensor may still have vast axes for an op to loop over.
  if (node.size() > 0) node.op->evaluate(node, arguments, *result);
  return append(constant_node(std::move(result)));
}

Node* Graph::add(const Op& op, std::vector<Node*> inputs, Attributes attributes) {
  Node node{.graph = this,
            .op = &op,
            .inputs = std::move(inputs),
            .attributes = std::move(attributes),
            .sources = sources_};
  node.type = op.infer(node);
  Node* folded = fold(node);
  return folded != nullptr ? folded : append(std::move(node));
}

std::vector<Node*> Graph::add_copy(const Graph& source, std::span<Node* const> inputs) {
  std::vector<Node*> copies(source.order_.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Node& input = *source.inputs_[index];
    copies[input.id] = inputs[index];
    for (const Node* length : input.inputs)
      copies[length->id] = inputs[index]->type.dim(length->integer("axis")).length;
  }
  for (const Node* node : source.order_) {
    if (copies[node->id] != nullptr) continue;
    std::vector<Node*> operands = node->inputs;
    for (Node*& operand : operands) operand = copies[operand->id];
    set_sources(node->sources);
    copies[node->id] =
        node->is_constant() ? add_constant(node->value) : add(*node->op, operands, node->attributes);
    copies[node->id]->name = node->name;
  }
  std::vector<Node*> results;
  results.reserve(source.outputs_.size());
  for (const GraphOutput& output : source.outputs_) results.push_back(copies[output.value->id]);
  return results;
}

void Graph::add_output(std::string name, Node* value) {
  ++value->readers;
  outputs_.push_back({std::move(name), value});
}

std::vector<TensorSpec> Graph::output_specs() const {
  std::vector<TensorSpec> specs(outputs_.size());
  std::ranges::transform(outputs_, specs.begin(), [](const GraphOutput& output) {
    return TensorSpec{output.name, output.value->dtype(), output.value->shape(),
                      output.value->type.bounded_axes()};
  });
  return specs;
}

void Graph::clear_outputs() {
  for (const GraphOutput& output : outputs_) --output.value->readers;
  outputs_.clear();
}

void Graph::rewrite(const Rule& rule) {
  prune();
  std::unordered_map<const Node*, Node*> replacements;
  const auto replace = [&](Node*& value) {
    if (const auto found = replacements.find(value); found != replacements.end()) value = found->second;
  };

  for (Node* node : std::exchange(order_, {})) {
    std::ranges::for_each(node->inputs, replace);
    if (!node->type.is_static() && !node->is(kInput)) node->type = node->op->infer(*node);
    order_.push_back(node);
    set_sources(node->sources);
    allow_interrupt();
    Node* replacement = fold(*node);
    if (replacement == nullptr) replacement = rule(*node);
    if (replacement == nullptr || replacement == node) continue;

    ensure(replacement->dtype() == node->dtype() && replacement->shape() == node->shape(), "a rewrite of ",
           node->op->name, " turned ", node->dtype(), " ", node->shape(), " into ", replacement->dtype(), " ",
           replacement->shape());
    if (replacement->name.empty()) replacement->name = node->name;
    for (const Label& label : node->labels) replacement->add_label(label);
    replacements[node] = replacement;
    replacement->readers += std::exchange(node->readers, 0);
    release_inputs(node);
  }
  for (GraphOutput& output : outputs_) replace(output.value);
  prune();
}

void Graph::prune() {
  if (std::ranges::any_of(order_, [](const Node* node) { return node->is(kSize); }))
    std::ranges::stable_partition(order_, [](const Node* node) {
      return node->is(kSize) || node->is(kInputLength) || node->is(kInput);
    });
  const auto is_dead = [](const auto& node) {
    return node->readers == 0 && !node->is(kInput) && !node->is(kSize);
  };
  for (const auto& node : storage_) node->readers = 0;
  for (const GraphOutput& output : outputs_) ++output.value->readers;
  for (auto node = order_.rbegin(); node != order_.rend(); ++node) {
    if (is_dead(*node)) continue;
    for (Node* input : (*node)->inputs) ++input->readers;
  }
  std::erase_if(order_, is_dead);
  std::erase_if(storage_, is_dead);
  for (size_t id = 0; id < order_.size(); ++id) order_[id]->id = id;
}

void Graph::verify() const {
  const auto is_before = [&](const Node* node, size_t id) {
    return node->id < id && order_[node->id] == node;
  };
  for (size_t id = 0; id < order_.size(); ++id) {
    const Node& node = *order_[id];
    ensure(node.id == id && node.graph == this, "node ", id, " is misplaced");
    for (const Node* input : node.inputs)
      ensure(is_before(input, id), "node ", id, " comes before its input");
    ensure(node.op->infer == nullptr || node.op->infer(node) == node.type, "node ", id, " has a stale type");
  }
  for (const auto& [name, value] : outputs_)
    ensure(is_before(value, order_.size()), "output ", quote(name), " is not in the graph");
}

std::string describe_sources(const Node& node) {
  return text(node.sources.size() == 1 ? "node " : "nodes ",
              join(node.sources, ", ", [](const std::string& name) { return quote(name); }));
}

}  // namespace intaglio
