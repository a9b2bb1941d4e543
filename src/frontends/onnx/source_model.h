// An ONNX file as plain structs, so that only its reader and its writer compile against protobuf.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <variant>

#include "intaglio/tensor.hpp"

namespace intaglio::onnx {

struct SourceGraph;

/// A stored tensor, or why it cannot be used. That matters only once a node reads it.
struct SourceTensor {
  Tensor value;
  std::string problem;
  /// Empty unless it was read from one.
  std::filesystem::path side_file;
};

using SourceAttribute =
    std::variant<std::monostate, int64_t, float, std::string, Shape, std::vector<float>,
                 std::vector<std::string>, SourceTensor, std::shared_ptr<const SourceGraph>>;

struct SourceNode {
  /// Never empty: a node without a name is called after its op and its first output.
  std::string name;
  /// The standard domain is "".
  std::string domain;
  std::string op_type;
  /// "" for an optional one that is absent.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, SourceAttribute, std::less<>> attributes;
};

/// A graph's input or output, as declared.
struct SourceValue {
  std::string name;
  /// Absent for what is not a tensor of numbers, and for an output that declares no type.
  std::optional<DType> dtype;
  /// A dynamic dimension is -1. Absent if the rank is unknown.
  std::optional<Shape> shape;
  /// For each dimension, its symbol or "".
  std::vector<std::string> symbols;
  /// Its doc string.
  std::string annotation;
};

struct SourceGraph {
  std::vector<SourceNode> nodes;
  /// Without those that have an initializer.
  std::vector<SourceValue> inputs;
  std::vector<SourceValue> outputs;
  std::map<std::string, SourceTensor> initializers;
};

struct SourceModel {
  SourceGraph graph;
  /// By domain.
  std::map<std::string, int64_t> opsets;
  std::string producer;
  /// Empty unless it was read from a file.
  std::filesystem::path path;
  /// The tensors whose nodes get a `Label`, by its number.
  std::vector<std::string> labelled;
  /// Its metadata properties.
  std::map<std::string, std::string, std::less<>> metadata;
  /// Those that its weights were read from.
  std::vector<std::filesystem::path> side_files;
};

/// Metadata properties, with the meanings that docs/format.md gives those of an .itg file.
inline constexpr const char* kOutputStructureProperty = "intaglio.output_structure";
inline constexpr const char* kTimingOnlyProperty = "intaglio.timing_only";

SourceModel read_model(const std::filesystem::path& path);

/// Tensors in side files are looked for in `folder`, if there is one.
SourceModel parse_model(std::span<const std::byte> bytes, const std::optional<std::filesystem::path>& folder);

/// For a value of ONNX's TensorProto.DataType.
std::optional<DType> dtype_from_onnx(int64_t number);
int64_t onnx_number_of(DType dtype);

/// A ModelProto. The model has only the standard domain, and no subgraphs.
std::vector<std::byte> serialize_model(const SourceModel& model);

}  // namespace intaglio::onnx
