// The table of ONNX operators. Each family's file in importers/ holds its rows and its functions.
#pragma once

#include "frontends/onnx/call.h"

namespace intaglio::onnx {

/// A node's outputs, in order. Those that the node does not ask for may be null or left off.
struct Results {
  Results(Node* only) : values{only} {}
  Results(const std::vector<Node*>& all) : values(all.begin(), all.end()) {}
  Results(Sequence only) : values{std::move(only)} {}
  Results(std::vector<Value> all) : values(std::move(all)) {}

  [[nodiscard]] Node* first() const { return std::get<Node*>(values.front()); }

  std::vector<Value> values;
};

/// Recurrences and loops are unrolled, up to this many iterations each.
inline constexpr int64_t kMostIterations = 4096;

/// What becomes of an operator in a quantized model.
enum class Runs : uint8_t {
  in_integers,  ///< Its multiply-adds are in integers.
  on_codes,     ///< It moves quantized values without changing them.
  in_float,     ///< It computes in float32 registers, between roundings.
  exactly,      ///< Its results are indices or booleans, which are never quantized.
  at_compile_time,
};

struct Importer {
  /// The op type, with its domain in front unless that is the standard one: "com.microsoft.FusedConv".
  std::string_view name;
  Results (*import)(const Call&);
  Runs runs;
  /// For the docs: what the importer refuses, or does differently from what one might expect.
  std::string_view limits;
};

std::vector<Importer> activation_importers();
std::vector<Importer> arithmetic_importers();
std::vector<Importer> attention_importers();
std::vector<Importer> branch_importers();
std::vector<Importer> constant_importers();
std::vector<Importer> contrib_importers();
std::vector<Importer> convolution_importers();
std::vector<Importer> detection_plugin_importers();
std::vector<Importer> einsum_importers();
std::vector<Importer> fourier_importers();
std::vector<Importer> layout_importers();
std::vector<Importer> logical_importers();
std::vector<Importer> loop_importers();
std::vector<Importer> matrix_importers();
std::vector<Importer> normalization_importers();
std::vector<Importer> pool_importers();
std::vector<Importer> quantized_importers();
std::vector<Importer> rearrangement_importers();
std::vector<Importer> recurrent_importers();
std::vector<Importer> reduction_importers();
std::vector<Importer> resize_importers();
std::vector<Importer> sampling_importers();
std::vector<Importer> sampling_plugin_importers();
std::vector<Importer> scatter_importers();
std::vector<Importer> selection_importers();
std::vector<Importer> sequence_importers();
std::vector<Importer> slice_importers();
std::vector<Importer> transposed_convolution_importers();
std::vector<Importer> trigonometry_importers();

/// Every importer, by the `qualified_name` of its operator.
const std::map<std::string_view, Importer>& importers();

std::string qualified_name(const SourceNode& node);

}  // namespace intaglio::onnx
