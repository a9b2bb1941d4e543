#include "frontends/onnx/call.h"

#include <set>

#include "support/convert.h"
#include "support/dtype.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

std::vector<std::string> small_inputs_behind(const Node& value) {
  constexpr int64_t kMostElements = 2 * kMaxRank;
  std::vector<std::string> names;
  std::set<const Node*> seen;
  for (std::vector pending = {&value}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    if (node->is(kInput) && (!node->type.is_static() || node->size() > kMostElements)) return {};
    if (node->is(kInput)) names.push_back(node->name);
    pending.insert(pending.end(), node->inputs.begin(), node->inputs.end());
  }
  return names;
}

}  // namespace

std::vector<Node*> Call::inputs() const {
  std::vector<Node*> present;
  for (size_t index = 0; index < inputs_.size(); ++index) {
    if (has_input(index)) present.push_back(input(index));
  }
  require(!present.empty(), "it has no inputs");
  return present;
}

bool Call::has_input(size_t index) const {
  return index < inputs_.size() &&
         (std::holds_alternative<Sequence>(inputs_[index]) || std::get<Node*>(inputs_[index]) != nullptr);
}

const Value& Call::value(size_t index) const {
  require(has_input(index), "it lacks input ", index);
  return inputs_[index];
}

Node* Call::input(size_t index) const { return tensor_in(value(index), text("its input ", index)); }

const Sequence& Call::sequence(size_t index) const {
  require(std::holds_alternative<Sequence>(value(index)), "its input ", index, " is not a sequence");
  return std::get<Sequence>(value(index));
}

const Tensor& Call::constant(size_t index, std::string_view role) const {
  if (!input(index)->is_constant()) {
    const std::vector<std::string> sources = small_inputs_behind(*input(index));
    throw NotConstant(text("its ", role, " (", quote(node_.inputs[index]),
                           ") must be known at compile time, but depend on the values of the model's inputs. "
                           "Export them as a "
                           "constant",
                           sources.empty() ? ""
                                           : text(", or give ", quote(sources[0]),
                                                  " one value with --fix-input NAME=VALUE")),
                      sources);
  }
  return *input(index)->value;
}

std::string_view Call::choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
  if (!has(name)) return *choices.begin();
  const auto* found = std::ranges::find(choices, get<std::string>(name));
  if (found == choices.end())
    refuse("its ", name, " is ", quote(get<std::string>(name)), ". Use one of: ", join(choices, ", "));
  return *found;
}

std::optional<Shape> Call::list(std::string_view name, size_t index) const {
  if (has(name)) return get<Shape>(name);
  if (has_input(index)) return to_vector<int64_t>(constant(index, name));
  return std::nullopt;
}

int64_t Call::axis(int64_t rank, int64_t fallback) const {
  return checked_axis(integer("axis", fallback), rank);
}

Node* tensor_in(const Value& value, std::string_view role) {
  if (std::holds_alternative<Sequence>(value))
    refuse(role, " is a sequence, where only a tensor will do. Stack or concatenate it in the model");
  return std::get<Node*>(value);
}

Node* add_constant(Graph& graph, const SourceTensor& tensor) {
  if (!tensor.problem.empty()) refuse(tensor.problem);
  return graph.add_constant(convert(tensor.value, computed_type(tensor.value.dtype())));
}

int64_t checked_axis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "axis ", axis, " is out of range for a tensor of rank ", rank);
  return axis < 0 ? axis + rank : axis;
}

Shape checked_axes(Shape axes, int64_t rank) {
  for (int64_t& axis : axes) axis = checked_axis(axis, rank);
  std::ranges::sort(axes);
  require(std::ranges::adjacent_find(axes) == axes.end(), "it names an axis twice");
  return axes;
}

DType computed_type(DType dtype) { return is_float(dtype) ? DType::f32 : dtype; }

}  // namespace intaglio::onnx
