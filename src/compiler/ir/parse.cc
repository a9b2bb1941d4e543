#include <cctype>
#include <charconv>

#include "compiler/ir/text_form.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio {
namespace {

template <class Number>
std::optional<Number> to_number(std::string_view word) {
  Number value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(value) : std::nullopt;
}

class Parser {
 public:
  Parser(std::string_view source, std::span<const Op* const> ops)
      : source_(source), rest_(source), ops_(ops) {}

  Graph parse() {
    try {
      for (skip_space(); !rest_.empty(); skip_space()) statement();
    } catch (const Error& error) {
      const auto line = 1 + std::ranges::count(source_.substr(0, source_.size() - rest_.size()), '\n');
      fail(ErrorKind::invalid_model, "line ", line, ": ", error.what());
    }
    return std::move(graph_);
  }

 private:
  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    const std::string_view before = rest_;
    skip_space();
    const bool found = rest_.starts_with(token);
    rest_ = found ? rest_.substr(token.size()) : before;
    return found;
  }

  void expect(std::string_view token) { require(accept(token), "expected ", quote(token)); }

  std::string_view word() {
    skip_space();
    const auto* end = std::ranges::find_if_not(rest_, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-' || c == '+';
    });
    const std::string_view result(rest_.begin(), end);
    require(!result.empty(), "expected a name or a number");
    rest_.remove_prefix(result.size());
    return result;
  }

  template <class Number>
  Number number(std::string_view spelling) {
    const std::optional value = to_number<Number>(spelling);
    require(value.has_value(), quote(spelling), " is not a number of the right kind");
    return *value;
  }

  std::string string() {
    expect("\"");
    std::string result;
    for (; !rest_.starts_with('"'); rest_.remove_prefix(1)) {
      if (rest_.starts_with('\\')) rest_.remove_prefix(1);
      require(!rest_.empty(), "a string does not end");
      result += rest_.front();
    }
    rest_.remove_prefix(1);
    return result;
  }

  /// Items with commas between them, up to `closer`.
  template <class Item>
  auto list(std::string_view closer, Item item) {
    std::vector<decltype(item())> items;
    while (!accept(closer)) {
      if (!items.empty()) expect(",");
      items.push_back(item());
    }
    return items;
  }

  template <class Number>
  std::vector<Number> numbers() {
    return list("]", [&] { return number<Number>(word()); });
  }

  Node* named_value() {
    const std::string_view name = word();
    const auto found = values_.find(name);
    require(found != values_.end(), "%", name, " is not defined");
    return found->second;
  }

  Node* reference() {
    expect("%");
    return named_value();
  }

  DType dtype() {
    const std::string_view name = word();
    const std::optional result = dtype_named(name);
    require(result.has_value(), quote(name), " is not a type");
    return *result;
  }

  /// The type of an input, and by axis the names that it defines for the lengths of its bounded dimensions.
  std::pair<Type, std::map<int64_t, std::string_view>> input_type() {
    const DType element = dtype();
    expect("[");
    std::map<int64_t, std::string_view> lengths;
    int64_t axis = 0;
    const Shape shape = list("]", [&] {
      if (accept("%")) {
        lengths[axis] = word();
        expect("<=");
      }
      ++axis;
      return number<int64_t>(word());
    });
    return {{element, shape}, lengths};
  }

  Type type() {
    const DType element = dtype();
    expect("[");
    return Type::of(element, list("]", [&] {
                      Node* length = accept("%") ? named_value() : nullptr;
                      if (length != nullptr) expect("<=");
                      return Dim{number<int64_t>(word()), length};
                    }));
  }

  void define(std::string_view name, Node* value) {
    require(values_.emplace(name, value).second, "%", name, " is defined twice");
  }

  template <class Number>
  Node* constant(const Type& declared) {
    std::vector<Number> elements = numbers<Number>();
    if (elements.size() == 1) elements = std::vector(element_count(declared.shape()), elements[0]);
    return graph_.add_constant(convert(Tensor(declared.shape(), elements), declared.dtype));
  }

  std::pair<std::string, Attribute> attribute() {
    std::string name(word());
    expect("=");
    if (accept("[")) return {name, numbers<int64_t>()};
    const std::string_view spelling = word();
    if (const std::optional integer = to_number<int64_t>(spelling)) return {name, *integer};
    return {name, number<float>(spelling)};
  }

  Node* definition() {
    const std::string_view name = word();
    if (name == "input") {
      std::string input_name = string();
      const auto [declared, lengths] = input_type();
      Shape axes;
      for (const auto& entry : lengths) axes.push_back(entry.first);
      Node* input = graph_.add_input(std::move(input_name), declared, axes);
      for (const auto& [axis, length] : lengths) define(length, input->type.dim(axis).length);
      return input;
    }
    if (name == "constant") {
      const Type declared = type();
      require(declared.is_static(), "a constant has no bounded dimension");
      expect("[");
      return is_float(declared.dtype) ? constant<float>(declared) : constant<int64_t>(declared);
    }

    const auto op = std::ranges::find(ops_, name, &Op::name);
    require(op != ops_.end(), quote(name), " is not an op");
    expect("(");
    std::vector<Node*> inputs = list(")", [&] { return reference(); });
    Attributes attributes;
    if (accept("{")) {
      for (auto& entry : list("}", [&] { return attribute(); })) attributes.insert(std::move(entry));
    }
    Node* node = graph_.add(**op, std::move(inputs), std::move(attributes));
    if (accept(":")) require(type() == node->type, "the result is ", node->dtype(), " ", node->shape());
    return node;
  }

  void statement() {
    if (accept("output")) {
      std::string name = string();
      return graph_.add_output(std::move(name), reference());
    }
    expect("%");
    const std::string_view name = word();
    expect("=");
    graph_.set_sources({std::string(name)});
    define(name, definition());
  }

  std::string_view source_;
  std::string_view rest_;
  std::span<const Op* const> ops_;
  Graph graph_;
  std::map<std::string_view, Node*> values_;
};

}  // namespace

Graph parse_graph(std::string_view source, std::span<const Op* const> ops) {
  return Parser(source, ops).parse();
}

}  // namespace intaglio
