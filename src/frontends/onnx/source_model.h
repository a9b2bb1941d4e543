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

/// A stored tensor, or why it is unusable. The problem is reported only if a node reads the tensor.
struct SourceTensor {
  Tensor value;
  std::string problem;
  /// Empty unless the tensor is stored as external data.
  std::vector<std::filesystem::path> side_files;
  /// Whether `value` holds integers of 4 bits in bytes. They are right only as DequantizeLinear's inputs, so
  /// the tensor has a problem too.
  bool is_widened = false;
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
  /// An absent optional input is "".
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, SourceAttribute, std::less<>> attributes;
  /// The PyTorch module that it came from, or "".
  std::string module;
};

/// A graph's input or output, as declared.
struct SourceValue {
  std::string name;
  /// Absent for a value that is not a tensor of numbers, and for an output that declares no type.
  std::optional<DType> dtype;
  /// A dynamic dimension is -1. Absent if the rank is unknown.
  std::optional<Shape> shape;
  /// For each dimension, its symbol or "".
  std::vector<std::string> symbols;
  /// The value's ONNX doc string.
  std::string annotation;
};

struct SourceGraph {
  std::vector<SourceNode> nodes;
  /// Inputs that have an initializer are left out.
  std::vector<SourceValue> inputs;
  std::vector<SourceValue> outputs;
  std::map<std::string, SourceTensor> initializers;
};

struct SourceModel {
  SourceGraph graph;
  /// The opset version of each domain.
  std::map<std::string, int64_t> opsets;
  std::string producer;
  /// Empty unless the model was read from a file.
  std::filesystem::path path;
  /// Import gives the node of each of these tensors a `Label`, whose number is the index in this list.
  std::vector<std::string> labelled;
  /// ONNX's metadata_props.
  std::map<std::string, std::string, std::less<>> metadata;
  /// The external data files that the weights were read from.
  std::vector<std::filesystem::path> side_files;
  /// Of the file that the model was read from.
  int64_t ir_version = 0;
  /// Import reads these values in place of the inputs of the same names.
  TensorMap fixed_inputs;
  /// Import treats a recurrence of a fixed length as it treats one whose length follows an image's size.
  bool keeps_recurrences_whole = false;
  /// What else the model says of itself, under the names that ONNX Runtime's ModelMetadata has.
  std::map<std::string, std::string> description;
};

/// Metadata properties, with the meanings that docs/format.md gives those of an .itg file.
inline constexpr const char* kOutputStructureProperty = "intaglio.output_structure";
inline constexpr const char* kTimingOnlyProperty = "intaglio.timing_only";

SourceModel read_model(const std::filesystem::path& path);

/// Tensors in side files are looked for in `folder`, if there is one.
SourceModel parse_model(std::span<const std::byte> bytes, const std::optional<std::filesystem::path>& folder);

/// These convert from and to the values of ONNX's TensorProto.DataType.
std::optional<DType> dtype_from_onnx(int64_t number);
int64_t onnx_number_of(DType dtype);
/// For messages: "INT4".
std::string onnx_type_name(int64_t number);

/// Serializes a ModelProto. The model must use only the standard domain, and have no subgraphs.
std::vector<std::byte> serialize_model(const SourceModel& model);

}  // namespace intaglio::onnx
