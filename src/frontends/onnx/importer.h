// The table of ONNX operators. Each family's file in importers/ holds its rows and its functions.
#pragma once

#include "frontends/onnx/call.h"

namespace intaglio::onnx {

/// A node's outputs, in order. Those that the node does not ask for may be null or left off.
struct Results {
  Results(Node* only) : values{only} {}
  Results(std::vector<Node*> all) : values(std::move(all)) {}

  std::vector<Node*> values;
};

/// What becomes of an operator in a quantized model.
enum class Runs : uint8_t {
  in_integers,  ///< Its multiply-adds are int8 or int16.
  on_codes,     ///< It moves quantized values without changing them.
  in_float,     ///< It computes in float32 registers, between roundings.
  exactly,      ///< Its results are indices or booleans, which are never quantized.
  at_compile_time,
};

struct Importer {
  /// With its domain in front, unless that is the standard one: "com.microsoft.FusedConv".
  std::string_view name;
  Results (*import)(const Call&);
  Runs runs;
  /// For the docs: what it refuses, or does differently from what one might expect.
  std::string_view limits;
};

std::vector<Importer> activation_importers();
std::vector<Importer> arithmetic_importers();
std::vector<Importer> attention_importers();
std::vector<Importer> constant_importers();
std::vector<Importer> contrib_importers();
std::vector<Importer> convolution_importers();
std::vector<Importer> einsum_importers();
std::vector<Importer> layout_importers();
std::vector<Importer> logical_importers();
std::vector<Importer> matrix_importers();
std::vector<Importer> normalization_importers();
std::vector<Importer> pool_importers();
std::vector<Importer> quantized_importers();
std::vector<Importer> rearrangement_importers();
std::vector<Importer> recurrent_importers();
std::vector<Importer> reduction_importers();
std::vector<Importer> resize_importers();
std::vector<Importer> sampling_importers();
std::vector<Importer> scatter_importers();
std::vector<Importer> selection_importers();
std::vector<Importer> slice_importers();
std::vector<Importer> transposed_convolution_importers();

/// All of them, by name.
const std::map<std::string_view, Importer>& importers();

std::string qualified_name(const SourceNode& node);

}  // namespace intaglio::onnx
