#include "compiler/ir/node.h"

#include <cstring>

#include "support/convert.h"
#include "support/fail.h"
#include "support/shape.h"

namespace intaglio {
namespace {

template <class T>
const T& attribute_of(const Node& node, std::string_view name) {
  const auto found = node.attributes.find(name);
  const T* value = found == node.attributes.end() ? nullptr : std::get_if<T>(&found->second);
  require(value != nullptr, node.op->name, " lacks the attribute ", name);
  return *value;
}

}  // namespace

Node* Node::input(size_t index) const {
  require(index < inputs.size(), op->name, " lacks input ", index);
  return inputs[index];
}

int64_t Node::integer(std::string_view attribute) const { return attribute_of<int64_t>(*this, attribute); }
float Node::real(std::string_view attribute) const { return attribute_of<float>(*this, attribute); }
const Shape& Node::integers(std::string_view attribute) const {
  return attribute_of<Shape>(*this, attribute);
}

int64_t Node::axis() const {
  const int64_t result = integer("axis");
  require(result >= 0 && result < input(0)->rank(), "axis ", result, " is out of range for shape ",
          input(0)->shape());
  return result;
}

std::optional<double> Node::uniform_value() const {
  if (!is_constant() || value->size() == 0) return std::nullopt;
  const std::span bytes = value->bytes();
  const size_t element = size_of(dtype());
  if (std::memcmp(bytes.data(), bytes.data() + element, bytes.size() - element) != 0) return std::nullopt;
  return to_vector<double>(Tensor(dtype(), {}, bytes.first(element)))[0];
}

void Node::add_label(Label label) {
  if (!attributes.contains("order")) return labels.push_back(std::move(label));
  input(0)->add_label({label.number, permuted(integers("order"), label.order)});
}

void Node::add_sources(const Node& other) {
  for (const std::string& source : other.sources) {
    if (std::ranges::find(sources, source) == sources.end()) sources.push_back(source);
  }
}

}  // namespace intaglio
