#include <cmath>
#include <numbers>

#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"

namespace intaglio::passes {
namespace {

/// Exporters round constants such as 1/6 in different ways.
bool near(double value, double wanted) { return std::fabs(value - wanted) <= 1e-6 * std::fabs(wanted); }

/// slope * base + offset, and the nodes that compute it.
struct Affine {
  Node* base;
  double slope = 1;
  double offset = 0;
  std::vector<const Node*> nodes;
};

/// Looks back through arithmetic with scalars, no further than `stop`.
Affine affine_of(Node* value, const Node* stop = nullptr) {
  Affine affine{value};
  while (affine.base != stop && affine.base->inputs.size() == 2 && affine.base->op->function) {
    const Node& node = *affine.base;
    const bool constant_first = node.input(0)->is_constant();
    const std::optional number = node.input(constant_first ? 0 : 1)->uniform_value();
    Node* other = node.input(constant_first ? 1 : 0);
    if (!number || other->type != node.type) break;
    if (node.is(Function::add)) {
      affine.offset += affine.slope * *number;
    } else if (node.is(Function::mul) || (node.is(Function::div) && !constant_first)) {
      affine.slope *= node.is(Function::mul) ? *number : 1 / *number;
    } else {
      break;
    }
    affine.nodes.push_back(&node);
    affine.base = other;
  }
  return affine;
}

/// An activation is x times a gate: gate = slope * (curve + offset).
struct Gate {
  Function activation;
  double slope;
  double offset;
};

/// The activation that `curve` would be the gate of, if it is a function of `x`.
std::optional<Gate> gate_of(const Node& curve, const Node* x, std::vector<const Node*>& nodes) {
  if (curve.inputs.size() != 1) return std::nullopt;
  const Affine argument = affine_of(curve.input(0), x);
  if (argument.base != x) return std::nullopt;
  nodes.insert(nodes.end(), argument.nodes.begin(), argument.nodes.end());
  nodes.push_back(&curve);

  if (curve.is(Function::sigmoid) && argument.slope == 1 && argument.offset == 0)
    return Gate{Function::silu, 1, 0};
  if (curve.is(Function::erf) && near(argument.slope, 1 / std::numbers::sqrt2) && argument.offset == 0) {
    return Gate{Function::gelu, 0.5, 1};
  }
  if (curve.is(Function::clamp) && curve.real("min") == 0) {
    const double top = curve.real("max");
    if (top > 0 && std::isfinite(top) && near(argument.slope, top / 6) && near(argument.offset, top / 2)) {
      return Gate{Function::hard_swish, 1 / top, 0};
    }
  }
  return std::nullopt;
}

/// The constant factor may stand on x, on the gate or on their product, so all three are gathered.
Node* fuse_activation(Node& node) {
  const Affine result = affine_of(&node);
  const Node& product = *result.base;
  if (node.dtype() != DType::f32 || !product.is(Function::mul) || result.offset != 0) return nullptr;

  for (const size_t side : {0, 1}) {
    const Affine gate = affine_of(product.input(1 - side));
    Node* factor = product.input(side);
    for (const Affine& x :
         {Affine{factor}, affine_of(factor, factor->inputs.size() == 2 ? factor->input(0) : factor)}) {
      std::vector<const Node*> nodes;
      const std::optional wanted = gate_of(*gate.base, x.base, nodes);
      if (!wanted || x.offset != 0 || !near(result.slope * x.slope * gate.slope, wanted->slope) ||
          !near(gate.offset, gate.slope * wanted->offset)) {
        continue;
      }
      Node* activation = ops::apply(wanted->activation, {x.base});
      activation->sources.clear();
      nodes.insert(nodes.end(), gate.nodes.begin(), gate.nodes.end());
      nodes.push_back(&product);
      nodes.push_back(&node);
      for (const Node* absorbed : nodes) activation->add_sources(*absorbed);
      return activation;
    }
  }
  return nullptr;
}

}  // namespace

void fuse_activations(Graph& graph) { graph.rewrite(fuse_activation); }

}  // namespace intaglio::passes
