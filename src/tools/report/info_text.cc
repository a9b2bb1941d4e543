#include "compiler/io_adapters/stored.h"
#include "runtime/executable.h"
#include "tools/report/facts.h"
#include "tools/report/info.h"
#include "tools/report/table.h"

namespace intaglio::report {
namespace {

std::string shape_of(const TensorSpec& spec) {
  return shape_text(spec) +
         (spec.step == 0 ? "" : text(", codes of scale ", spec.step, " and zero point ", spec.zero_point));
}
std::string shape_of(const onnx::SourceValue& value) { return value.shape ? shape_text(*value.shape) : "?"; }

template <class Value>
std::string interface_text(const std::vector<Value>& inputs, const std::vector<Value>& outputs) {
  Table table({"", "name", "type", "shape"});
  std::string annotations;
  for (const auto& [role, values] : {std::pair("input", &inputs), std::pair("output", &outputs)}) {
    for (const Value& value : *values) {
      const std::optional<DType> dtype = value.dtype;
      table.add({role, value.name, dtype ? text(*dtype) : "?", shape_of(value)});
      if (!value.annotation.empty())
        annotations += text("Annotation of ", quote(value.name), ": ", printable(value.annotation), '\n');
    }
  }
  return table.text() + annotations;
}

std::string origin_text(const Model& model) {
  std::string lines = pixels_text(model) + head_line(model);
  if (const auto march = model.metadata().find(kTargetNameKey); march != model.metadata().end())
    lines += text("Planned for ", printable(march->second), "; this file runs on the CPU\n");
  for (const std::string& warning : io_adapters::timing_warning(model))
    lines += text("Warning: ", warning, '\n');
  return lines;
}

}  // namespace

std::string info_text(const Model& model) {
  const Program& program = model.executable().program();
  std::map<std::pair<std::string, std::string>, int> counts;
  for (const Step& step : program.steps) ++counts[{step.op, step.precision}];
  Table steps({"op", "precision", ">steps"});
  for (const auto& [kind, count] : counts) steps.add({kind.first, kind.second, text(count)});

  return text("Intaglio model, format version ", model.executable().container().version, ": ",
              size_text(model.executable().file().size()), ", and ", size_text(program.arena_bytes),
              " of working memory\n", precision_text(program), '\n', origin_text(model), '\n',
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
