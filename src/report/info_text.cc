#include "report/facts.h"
#include "report/info.h"
#include "report/table.h"
#include "runtime/executable.h"

namespace intaglio::report {
namespace {

std::string shape_of(const TensorSpec& spec) { return shape_text(spec); }
std::string shape_of(const onnx::SourceValue& value) { return value.shape ? shape_text(*value.shape) : "?"; }

template <class Value>
std::string interface_text(const std::vector<Value>& inputs, const std::vector<Value>& outputs) {
  Table table({"", "name", "type", "shape"});
  for (const auto& [role, values] : {std::pair("input", &inputs), std::pair("output", &outputs)}) {
    for (const Value& value : *values) {
      const std::optional<DType> dtype = value.dtype;

      table.add({role, value.name, dtype ? text(*dtype) : "?", shape_of(value)});
    }
  }
  return table.text();
}

}  // namespace

std::string info_text(const Model& model) {
  const Program& program = model.executable().program();
  std::map<std::pair<std::string, std::string>, int> counts;
  for (const Step& step : program.steps) ++counts[{step.op, step.precision}];
  Table steps({"op", "precision", ">steps"});
  for (const auto& [kind, count] : counts) steps.add({kind.first, kind.second, text(count)});

  const auto& [mean, deviation, color, resize] = program.preprocessing;
  return text("Intaglio model, format version ", model.executable().container().version, ": ",
              size_text(std::ssize(model.bytes())), ", and ", size_text(program.arena_bytes),
              " of working memory\n", precision_text(program), "\nPhotographs: ", name_of(resize), ", ",
              name_of(color), ", mean ", join(mean, ","), ", std ", join(deviation, ","), "\n\n",
              interface_text(program.inputs, program.outputs), '\n', steps.text());
}

std::string info_text(const onnx::SourceModel& model) {
  Table operators({"operator", ">nodes", ""});
  for (const auto& [name, count] : operator_counts(model))
    operators.add({name, text(count), is_supported(name) ? "" : "not supported"});
  const auto opset_text = [](const auto& entry) {
    return text(printable(entry.first), entry.first.empty() ? "" : " ", entry.second);
  };
  return text("ONNX model, opset ", join(model.opsets, ", ", opset_text),
              model.producer.empty() ? "" : ", from ", printable(model.producer), "\n\n",
              interface_text(model.graph.inputs, model.graph.outputs), '\n', operators.text());
}

}  // namespace intaglio::report
