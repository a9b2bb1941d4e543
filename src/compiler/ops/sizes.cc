#include "compiler/ops/sizes.h"

#include <numeric>

#include "compiler/ops/ops.h"
#include "compiler/ops/scalars.h"
#include "numerics/integer_arithmetic.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio::ops {
namespace {

constexpr int64_t kLargestSide = 65'536;

bool is_table(const Node& size) { return size.attributes.contains("table"); }

/// The graph keeps one node for each size.
Dim unique_size(std::vector<Node*> inputs, Attributes attributes, int64_t low, int64_t high) {
  if (low == high) return {high};
  if (!std::in_range<int32_t>(low) || !std::in_range<int32_t>(high))
    fail(ErrorKind::unsupported, "a size could reach ", high, ". Give the input a smaller bound");
  attributes["low"] = low;
  attributes["high"] = high;
  Graph& graph = *inputs[0]->graph;
  for (Node* node : graph.nodes()) {
    if (node->is(kSize) && node->inputs == inputs && node->integer("high") == high &&
        node->attributes == attributes)
      return {high, node};
  }
  return {high, graph.add(kSize, std::move(inputs), std::move(attributes))};
}

Dim from_table(Node* root, Shape table) {
  const auto [low, high] = std::ranges::minmax(table);
  return unique_size({root}, {{"table", std::move(table)}}, low, high);
}

/// A table of the same input, with each entry changed.
template <class Change>
Dim mapped(const Node& size, Change change) {
  Shape table = size.integers("table");
  for (size_t index = 0; index < table.size(); ++index) table[index] = change(table[index], index);
  return from_table(size.input(0), std::move(table));
}

Dim combined(Function function, Dim a, Dim b) {
  const auto range = [](Dim dim) {
    return Bounds{static_cast<double>(least_of(dim)), static_cast<double>(dim.size)};
  };
  const Bounds bounds = bounds_of_function(function, range(a), range(b), {});
  Attributes attributes = {{"function", static_cast<int64_t>(function)}};
  if (b.length == nullptr) attributes["constant"] = b.size;
  return unique_size(b.length == nullptr ? std::vector{a.length} : std::vector{a.length, b.length},
                     attributes, convert_element<int64_t>(bounds.low), convert_element<int64_t>(bounds.high));
}

/// A number times sizes that have no common factor of their own.
struct Product {
  int64_t number = 1;
  std::vector<Dim> factors;

  void multiply(Dim dim) {
    const Node* node = dim.length;
    if (node == nullptr) {
      require(!__builtin_mul_overflow(number, dim.size, &number), "a size is out of range");
    } else if (is_table(*node)) {
      const int64_t common = factor_of(dim);
      multiply({common});
      factors.push_back(common == 1 ? dim : mapped(*node, [&](int64_t x, size_t) { return x / common; }));
    } else if (node->integer("function") == static_cast<int64_t>(Function::mul)) {
      for (Node* input : node->inputs) multiply({input->integer("high"), input});
      if (node->inputs.size() == 1) multiply({node->integer("constant")});
    } else {
      factors.push_back(dim);
    }
  }

  bool divide(const Product& other) {
    if (other.number == 0 || number % other.number != 0) return false;
    number /= other.number;
    return std::ranges::all_of(other.factors, [&](Dim factor) {
      const auto same = std::ranges::find(factors, factor);
      return same != factors.end() && (factors.erase(same), true);
    });
  }

  /// The factors have one order, so equal products are one node.
  [[nodiscard]] Dim total() {
    if (factors.empty() || number == 0) return {number};
    if (factors.size() == 1 && is_table(*factors[0].length)) return factors[0] * Dim{number};
    std::ranges::stable_sort(factors, {}, [](Dim dim) { return std::pair(roots_of(dim)[0]->id, dim.size); });
    Dim result = factors[0];
    for (const Dim factor : std::span(factors).subspan(1)) result = combined(Function::mul, result, factor);
    return number == 1 ? result : combined(Function::mul, result, {number});
  }
};

Product product_of(std::initializer_list<Dim> dims) {
  Product product;
  for (const Dim dim : dims) product.multiply(dim);
  return product;
}

bool has_root(const Node& input_length) {
  return std::ranges::any_of(input_length.graph->nodes(), [&](const Node* node) {
    return node->is(kSize) && node->input(0) == &input_length;
  });
}

/// Evaluates scalar arithmetic, floats included, for every value of the one input length that it reads.
class Tabulation {
 public:
  explicit Tabulation(bool adopts) : adopts_(adopts) {}

  std::optional<Dim> size_of(Node* scalar) {
    const Tensor* values = column(scalar);
    if (values == nullptr || root_ == nullptr) return std::nullopt;
    const Shape table = to_vector<int64_t>(*values);
    if (!std::ranges::all_of(table, std::in_range<int32_t, int64_t>)) return std::nullopt;
    if (!has_root(*root_)) from_table(root_, lengths());
    return from_table(root_, table);
  }

 private:
  [[nodiscard]] Shape lengths() const {
    Shape all(root_->integer("capacity"));
    std::iota(all.begin(), all.end(), 1);
    return all;
  }

  bool follows_from(Node* length) {
    if (root_ != nullptr) return root_ == length;
    if (!adopts_ && !has_root(*length)) return false;
    if (length->integer("capacity") > kLargestSide) {
      fail(ErrorKind::unsupported, "the bound of ", length->integer("capacity"), " is over the limit of ",
           kLargestSide, " for a height or a width. Give a smaller bound, or a fixed size");
    }
    root_ = length;
    return length->integer("capacity") > 0;
  }

  const Tensor* column(Node* node) {
    constexpr size_t kMostNodes = 256;
    if (const auto known = columns_.find(node); known != columns_.end()) return &known->second;
    if (node->size() != 1 || !node->type.is_static() || ++visited_ > kMostNodes) return nullptr;
    if (node->is(kReshape)) return column(node->input(0));
    Tensor values;
    if (node->is_constant()) {
      values = *node->value;
      values.reshape({1});
    } else if (node->is(kInputLength) || (node->is(kSize) && is_table(*node))) {
      if (!follows_from(node->is(kSize) ? node->input(0) : node)) return nullptr;
      values = Tensor({root_->integer("capacity")}, node->is(kSize) ? node->integers("table") : lengths());
    } else if (node->op->function || node->is(kCast)) {
      std::vector<const Tensor*> arguments;
      for (Node* input : node->inputs) {
        if (arguments.emplace_back(column(input)) == nullptr) return nullptr;
      }
      values = Tensor(node->dtype(), {std::ranges::max(arguments, {}, &Tensor::size)->size()});
      node->op->evaluate(*node, arguments, values);
    } else {
      return nullptr;
    }
    return &(columns_[node] = std::move(values));
  }

  bool adopts_;
  Node* root_ = nullptr;
  size_t visited_ = 0;
  std::map<const Node*, Tensor> columns_;
};

std::optional<Dim> size_within(Node* scalar, bool adopts, int depth) {
  if (is_float(scalar->dtype()) || depth == 0 || scalar->size() != 1) return std::nullopt;
  if (scalar->is_constant()) return Dim{to_vector<int64_t>(*scalar->value)[0]};
  if (scalar->is(kSize)) return Dim{scalar->integer("high"), scalar};
  if (const std::optional table = Tabulation(adopts).size_of(scalar)) return table;
  if (scalar->is(kReshape) || (scalar->is(kCast) && size_of(scalar->dtype()) >= 4))
    return size_within(scalar->input(0), adopts, depth - 1);
  if (!scalar->is(Function::add) && !scalar->is(Function::sub) && !scalar->is(Function::mul) &&
      !scalar->is(Function::div) && !scalar->is(Function::min) && !scalar->is(Function::max))
    return std::nullopt;
  const std::optional a = size_within(scalar->input(0), adopts, depth - 1);
  const std::optional b = a ? size_within(scalar->input(1), adopts, depth - 1) : std::nullopt;
  if (!b || !std::in_range<int32_t>(a->size) || !std::in_range<int32_t>(b->size)) return std::nullopt;
  if (scalar->is(Function::div) && (a->length == nullptr || least_of(*b) < 0)) return std::nullopt;
  return calculate(*scalar->op->function, *a, *b);
}

}  // namespace

bool has_sizes(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node* node) { return node->is(kSize); });
}

std::optional<Dim> as_size(Node* scalar, bool adopts) {
  constexpr int kDeepest = 12;
  return size_within(scalar, adopts, kDeepest);
}

Dim calculate(Function function, Dim a, Dim b) {
  const auto apply = [&](int64_t x, int64_t y) {
    return arithmetic::evaluate_integers(function, DType::i64, x, y, 0);
  };
  ensure(is_foreseen(a) && is_foreseen(b), "a length that comes with the data is taken for a size");
  if (a.length == nullptr && b.length == nullptr) return {apply(a.size, b.size)};
  const Node& some = *(a.length != nullptr ? a : b).length;
  const auto fits = [&](Dim dim) {
    return dim.length == nullptr || (is_table(*dim.length) && dim.length->input(0) == some.input(0));
  };
  if (fits(a) && fits(b)) {
    const auto entries = [](Dim dim) {
      return dim.length != nullptr ? &dim.length->integers("table") : nullptr;
    };
    return mapped(some, [&, left = entries(a), right = entries(b)](int64_t, size_t index) {
      return apply(left != nullptr ? (*left)[index] : a.size, right != nullptr ? (*right)[index] : b.size);
    });
  }
  if (function == Function::mul) return product_of({a, b}).total();
  if (Product quotient = product_of({a}); function == Function::div && quotient.divide(product_of({b})))
    return quotient.total();
  if (function == Function::sub && a == b) return {0};
  if (function == Function::sub && a.length == nullptr) return b * Dim{-1} + a;
  if (a.length == nullptr) std::swap(a, b);
  const bool changes_nothing = (b == Dim{0} && (function == Function::add || function == Function::sub)) ||
                               (function == Function::min && a.size <= least_of(b)) ||
                               (function == Function::max && least_of(a) >= b.size) ||
                               (a == b && (function == Function::min || function == Function::max));
  return changes_nothing ? a : combined(function, a, b);
}

Dim strided(Dim a, int64_t offset, int64_t divisor) {
  if (offset == 0 && divisor == 1 && least_of(a) >= 0) return a;
  if (a.length == nullptr || !is_table(*a.length))
    return calculate(Function::max, (a + Dim{offset}) / Dim{divisor}, {0});
  return mapped(*a.length, [&](int64_t x, size_t) { return std::max<int64_t>((x + offset) / divisor, 0); });
}

int64_t factor_of(Dim dim) {
  if (dim.length == nullptr) return dim.size;
  if (!is_table(*dim.length)) return product_of({dim}).number;
  int64_t common = 0;
  for (const int64_t value : dim.length->integers("table")) common = std::gcd(common, value);
  return common;
}

std::vector<const Node*> roots_of(Dim dim) {
  if (!is_size(dim)) return {};
  if (is_table(*dim.length)) return {dim.length->input(0)};
  std::vector<const Node*> roots;
  for (Node* input : dim.length->inputs) {
    for (const Node* root : roots_of({1, input})) {
      if (std::ranges::count(roots, root) == 0) roots.push_back(root);
    }
  }
  return roots;
}

Shape multiples_of(const Node& input) {
  Shape multiples;
  for (const Node* length : input.inputs) {
    if (!has_root(*length)) continue;
    const int64_t capacity = length->integer("capacity");
    std::vector<bool> fails(capacity + 1);
    for (const Node* node : input.graph->nodes()) {
      if (!node->is(kConform)) continue;
      const std::array sides = {node->type.dim(node->axis()).length,
                                node->input(0)->type.dim(node->axis()).length};
      const auto is_own = [&](const Node* side) {
        return side != nullptr && side->is(kSize) && side->input(0) == length;
      };
      for (int64_t i = 0; std::ranges::all_of(sides, is_own) && i < capacity; ++i)
        fails[i + 1] = fails[i + 1] || sides[0]->integers("table")[i] != sides[1]->integers("table")[i];
    }
    const auto suits = [&](int64_t multiple) {
      for (int64_t value = multiple; value <= capacity; value += multiple) {
        if (fails[value]) return false;
      }
      // Below the bound, another number may suit by chance. The true one is the period of the failures.
      return std::equal(fails.begin() + std::min(2 * multiple, capacity + 1), fails.end(),
                        fails.begin() + multiple);
    };
    multiples.resize(input.rank());
    int64_t& multiple = multiples[length->integer("axis")] = 1;
    while (multiple <= capacity && !suits(multiple)) ++multiple;
    if (multiple > capacity) multiple = 1;
  }
  return multiples;
}

}  // namespace intaglio::ops
