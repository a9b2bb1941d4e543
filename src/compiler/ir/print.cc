#include <iomanip>
#include <sstream>

#include "compiler/ir/text_form.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio {
namespace {

std::string string_text(const std::string& name) { return (std::ostringstream() << std::quoted(name)).str(); }

template <class T>
std::string elements_text(const Node& constant) {
  std::vector<T> elements = to_vector<T>(*constant.value);
  if (constant.uniform_value()) elements.resize(1);
  return text('[', join(elements, ","), ']');
}

/// Numbers values in the order in which it prints them, and prints a constant just before each line that
/// reads it. So the text does not depend on when constants were made, or on whether they are shared.
class Printer {
 public:
  explicit Printer(const Graph& graph) : names_(graph.nodes().size()) {
    for (const Node* node : graph.nodes()) {
      if (node->is(kInputLength))
        names_[node->id] = text("%length", node->integer("input"), '.', node->integer("axis"));
      if (node->is(kInput))
        define(*node, text("input ", string_text(node->name), ' ', type_text(node->type)));
      if (node->op->infer != nullptr) define(*node, call_text(*node));
    }
    for (const auto& [name, value] : graph.outputs()) {
      const std::string reference = use(value);
      result_ += text("output ", string_text(name), ' ', reference, '\n');
    }
  }

  [[nodiscard]] const std::string& result() const { return result_; }

 private:
  void define(const Node& node, const std::string& definition) {
    names_[node.id] = text('%', count_++);
    result_ += text(names_[node.id], " = ", definition, '\n');
  }

  std::string use(const Node* node) {
    if (node->is_constant()) {
      define(*node,
             text("constant ", type_text(node->type), ' ',
                  is_float(node->dtype()) ? elements_text<float>(*node) : elements_text<int64_t>(*node)));
    }
    return names_[node->id];
  }

  [[nodiscard]] std::string type_text(const Type& type) const {
    const auto dim_text = [&](const Dim& dim) {
      return dim.length == nullptr ? text(dim.size) : text(names_[dim.length->id], "<=", dim.size);
    };
    return text(type.dtype, '[', join(type.dims(), ",", dim_text), ']');
  }

  std::string call_text(const Node& node) {
    std::string call =
        text(node.op->name, '(', join(node.inputs, ", ", [&](const Node* input) { return use(input); }), ')');
    if (!node.attributes.empty()) {
      const auto entry_text = [](const auto& entry) {
        return text(entry.first, '=', attribute_text(entry.second));
      };
      call += text(" {", join(node.attributes, ", ", entry_text), '}');
    }
    return text(call, " : ", type_text(node.type));
  }

  std::vector<std::string> names_;
  int count_ = 0;
  std::string result_;
};

}  // namespace

std::string attribute_text(const Attribute& attribute) {
  if (const auto* integers = std::get_if<Shape>(&attribute)) return text('[', join(*integers, ","), ']');
  if (const auto* integer = std::get_if<int64_t>(&attribute)) return text(*integer);
  const std::string real = text(std::get<float>(attribute));
  return real.find_first_not_of("-0123456789") == std::string::npos ? real + ".0" : real;
}

std::string print_graph(const Graph& graph) { return Printer(graph).result(); }

}  // namespace intaglio
