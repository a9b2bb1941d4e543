#include "compiler/ops/ops.h"
#include "helpers/graphs.h"
#include "helpers/random.h"
#include "support/shape.h"

namespace intaglio {
namespace {

class GraphMaker {
 public:
  explicit GraphMaker(uint64_t seed) : random_(seed) {}

  Graph make() {
    constexpr int64_t kLargest = 3000;
    Shape shape(2 + random_.below(3));
    for (int64_t& size : shape) size = random_.pick(Shape{1, 2, 3, 4, 4, 6});
    values_ = {graph_.add_input("x", {DType::f32, shape})};
    for (int64_t count = 4 + random_.below(14); count > 0; --count) {
      Node* value = grow(random_.below(4) == 0 ? random_.pick(values_) : values_.back());
      if (value->size() <= kLargest) values_.push_back(value);
    }
    graph_.add_output("last", values_.back());
    graph_.add_output("any", random_.pick(values_));
    graph_.prune();
    return std::move(graph_);
  }

 private:
  // Random numbers are drawn in statements of their own: the order of arguments depends on the compiler.
  Node* grow(Node* x) {
    const int64_t axis = random_.below(x->rank());
    const int64_t size = x->shape()[axis];
    const int64_t start = random_.below(size);
    const int64_t step = 1 + random_.below(2);
    switch (random_.below(16)) {
      case 0:
      case 1: return ops::transpose(x, shuffled(iota(x->rank())));
      case 2:
      case 3: return ops::reshape(x, regrouped(x->shape(), axis));
      case 4: return ops::slice(x, axis, start / 2, ceil_div(size - start / 2, step), step);
      case 5: return ops::gather(x, axis, shuffled(iota(size)));
      case 6: return ops::expand(ops::slice(x, axis, start, 1), x->shape());
      case 7:
      case 8: return ops::concat({partner(x, axis), x}, axis);
      case 9: return ops::add(x, partner(x, -1));
      case 10: return ops::apply(Function::tanh, {x});
      case 11: return ops::sub(ops::mul(x, 2.0), ops::reduce(x, axis, Reduction::max));
      case 12: return step == 1 ? ops::softmax(x, axis) : pool(x);
      default: return conv(x);
    }
  }

  Shape shuffled(Shape items) {
    for (int64_t i = std::ssize(items); i > 1; --i) std::swap(items[i - 1], items[random_.below(i)]);
    return items;
  }

  /// Splits the axis, or merges it with the next.
  Shape regrouped(Shape shape, int64_t axis) {
    if (axis + 1 < std::ssize(shape) && (shape.size() == 5 || random_.below(2) == 0)) {
      shape[axis + 1] *= shape[axis];
      shape.erase(shape.begin() + axis);
    } else if (shape.size() < 5) {
      const int64_t wanted = 2 + random_.below(2);
      const int64_t factor = shape[axis] % wanted == 0 ? wanted : 1;
      shape[axis] /= factor;
      shape.insert(shape.begin() + axis, factor);
    }
    return shape;
  }

  /// A value with the shape of `x`, except in `axis`.
  Node* partner(const Node* x, int64_t axis) {
    std::vector<Node*> fitting = values_;
    std::erase_if(fitting, [&](const Node* other) {
      if (other->rank() != x->rank()) return true;
      return axis < 0 ? other->type != x->type : other->type.with(axis, {}) != x->type.with(axis, {});
    });
    return random_.below(8) == 0 ? constant(x->shape(), 1) : random_.pick(fitting);
  }

  Node* constant(const Shape& shape, float largest) {
    std::vector<float> values(element_count(shape));
    for (float& value : values) value = random_.real() * largest;
    return graph_.add_constant(Tensor(shape, values));
  }

  ops::Window window(int64_t rank) {
    ops::Window result{.pads = Shape(2 * rank)};
    for (int64_t axis = 0; axis < rank; ++axis) {
      result.kernel.push_back(1 + random_.below(3));
      result.strides.push_back(random_.pick(Shape{1, 1, 2}));
      result.dilations.push_back(1);
      result.pads[axis] = random_.below(result.kernel[axis]);
      result.pads[rank + axis] = result.kernel[axis] - 1 - result.pads[axis];
    }
    return result;
  }

  Node* pool(Node* x) {
    const Reduction reduction = random_.below(3) == 0 ? Reduction::sum : Reduction::max;
    return x->rank() < 3 ? x : ops::pool(x, reduction, window(x->rank() - 2));
  }

  Node* conv(Node* x) {
    const int64_t channels = x->shape().back();
    const ops::Window slide = window(x->rank() > 2 && random_.below(3) > 0 ? x->rank() - 2 : 0);
    const int64_t groups = random_.below(3) == 0 ? channels : 1;
    const int64_t outputs = groups > 1 ? channels : random_.pick(Shape{channels, 2, 6, 17});
    Shape shape = slide.kernel;
    shape.insert(shape.begin(), outputs);
    shape.push_back(channels / groups);
    Node* weights = constant(shape, 0.5F);
    return ops::conv(x, weights, constant({outputs}, 0.1F), slide, groups);
  }

  Random random_;
  Graph graph_;
  std::vector<Node*> values_;
};

}  // namespace

Graph random_graph(uint64_t seed) { return GraphMaker(seed).make(); }

}  // namespace intaglio
