// Maps the names that users know to the layers and the coded values of the simplified graph.
#pragma once

#include <set>

#include "compiler/quantize/structure/structure.h"
#include "frontends/onnx/source_model.h"

namespace intaglio::control {

/// What selectors need of the user's model, which is freed once it is imported.
struct ModelNames {
  explicit ModelNames(const onnx::SourceGraph& graph) { add(graph); }

  /// The nodes without their attributes, including those in the branches of an If.
  std::vector<onnx::SourceNode> nodes;
  /// Each tensor's name, with the index of the node that computes it, if one does.
  std::map<std::string, std::optional<size_t>, std::less<>> tensors;

 private:
  void add(const onnx::SourceGraph& graph);
};

/// The ids of the nodes that a selector matches.
struct Selection {
  /// Convolutions and matrix products.
  std::set<size_t> layers;
  /// Values that can be held as codes.
  std::set<size_t> values;
  /// The `values` that were not named themselves, but are computed from a value that was.
  std::set<size_t> stand_ins;
};

class Selectors {
 public:
  Selectors(const Graph& graph, const ModelNames& model);

  /// Throws if no name matches. The selection is empty if what matches is never rounded.
  [[nodiscard]] Selection select(std::string_view selector) const;

 private:
  /// The nodes of the graph that a name stands for.
  struct Meaning {
    std::vector<const Node*> layers;
    std::vector<const Node*> values;
  };

  [[nodiscard]] const Node* value_named(const std::string& tensor, const ModelNames& model) const;
  [[nodiscard]] const Node* first_coded_from(const Node& value) const;
  [[nodiscard]] std::vector<const Meaning*> match(std::string_view selector) const;

  const Graph& graph_;
  quantize::Structure structure_;
  /// By node id. Null stands for an output of the graph.
  std::vector<std::vector<const Node*>> readers_;
  /// The first node with each name, and all that do the work of each of the user's nodes.
  std::map<std::string_view, const Node*> by_name_;
  std::map<std::string_view, std::vector<const Node*>> by_source_;

  std::map<std::string, Meaning, std::less<>> names_;
  /// By "tensor:" and the name.
  std::map<std::string, Meaning, std::less<>> tensors_;
  /// By "op:Conv" and so on.
  std::map<std::string, Meaning, std::less<>> operators_;
};

}  // namespace intaglio::control
