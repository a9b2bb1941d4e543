// The part of intaglio._native that quantization-aware training uses.
#include "api/option_text.h"
#include "compiler/quantize/control/words.h"
#include "compiler/targets/placement.h"
#include "frontends/torch/compile_trained.h"
#include "frontends/torch/path_plan.h"
#include "tools/report/outputs.h"
#include "values.h"
#include "vendors/horizon/rules/description.h"

namespace intaglio {
namespace {

using namespace training;

using Floats = nb::ndarray<const float, nb::c_contig, nb::device::cpu>;
/// The call, the argument's position, the precision, the scales and the zero points.
using LearnedWords = std::tuple<size_t, size_t, std::string, std::vector<float>, std::vector<int32_t>>;

Call make_call(std::string key, std::vector<std::string> arguments, std::vector<std::string> results,
               std::optional<size_t> layer_input) {
  return {std::move(key), std::move(arguments), std::move(results), layer_input};
}

auto precision_setter(std::optional<Precision> Call::* member) {
  return [member](Call& call, const std::string& word) {
    call.*member = control::parse_precision(word, "the precision");
  };
}

void observe(quantize::ValueStatistics& seen, const Floats& values, std::optional<int64_t> axis) {
  const Shape shape(values.shape_ptr(), values.shape_ptr() + values.ndim());
  seen.axis = axis ? *axis + std::ssize(shape) : -1;
  without_gil([&] {
    seen.observe(Tensor(DType::f32, shape, std::as_bytes(std::span(values.data(), values.size()))));
  });
}

PathPlan plan_path(const nb::bytes& onnx, const std::vector<Call>& calls, const OptionWords& words,
                   const Arrays& example) {
  return without_gil([&, bytes = span_of(onnx), tensors = to_tensors(example)] {
    const CompileOptions options = parse_options(words);
    return PathPlan(onnx::parse_model(bytes, std::nullopt), calls, options,
                    horizon::choose_target(options.target), tensors);
  });
}

nb::list readings_of(const PathPlan& plan) {
  nb::list readings;
  for (const Reading& reading : plan.layout().readings)
    readings.append(
        nb::make_tuple(reading.argument.call, reading.argument.position, reading.axis, reading.scales));
  return readings;
}

std::map<size_t, std::vector<int>> results_of(const PathPlan& plan) {
  std::map<size_t, std::vector<int>> results;
  for (const auto& [call, value] : plan.layout().results)
    results[call] = plan.layout().structure.coded.at(value->id).scales;
  return results;
}

/// Gives a row for each scale number: the scale, the zero point in signed codes, the group and the bits.
nb::list choose_scales(const PathPlan& plan, const std::vector<const quantize::ValueStatistics*>& seen,
                       size_t batches) {
  const std::vector<quantize::QuantParams> scales =
      without_gil([&] { return plan.choose_scales(seen, batches); });
  nb::list rows;
  for (size_t number = 0; number < scales.size(); ++number) {
    const int group = plan.layout().structure.groups[number];
    const Precision precision = plan.groups()[group].precision;
    const QuantizedType type =
        precision == Precision::float32 ? kUint8Activations : plan.target().activations(precision);
    rows.append(
        nb::make_tuple(scales[number].scale, scales[number].zero_point - type.middle(), group, type.bits));
  }
  return rows;
}

/// The names are the indices of the calls.
auto searched_weights(const PathPlan& plan) {
  TensorMap codes;
  for (auto& [call, own] : plan.searched_weights()) codes[text(call)] = std::move(own);
  return to_python(codes);
}

/// `compare` takes the deployed codes and outputs, and gives the rows of the comparison.
std::vector<ComparisonFinding> call_comparer(nb::handle compare, const Deployed& deployed) {
  using Row = std::tuple<std::string, double, double, std::optional<double>, std::optional<double>>;
  const nb::gil_scoped_acquire acquire;
  std::vector<ComparisonFinding> rows;
  for (const auto& [name, simulated, real, share, largest] :
       nb::cast<std::vector<Row>>(compare(to_python(deployed.codes), to_python(deployed.outputs))))
    rows.push_back({name, simulated, real, share, largest});
  return rows;
}

/// `held_out` is the model with its float weights, and a function that gives the next sample or None.
Compilation compile_learned(const nb::bytes& onnx, const std::vector<Call>& calls,
                            const std::vector<LearnedWords>& learned, const Arrays& example,
                            nb::handle compare,
                            const std::optional<std::pair<nb::bytes, nb::object>>& held_out,
                            const OptionWords& words, const OutputPaths& outputs) {
  const CompileOptions options = parse_options(words);
  Trained trained{.calls = calls, .example = to_tensors(example)};
  for (const auto& [call, position, precision, scales, zero_points] : learned)
    trained.learned[{call, position}] = {control::parse_precision(precision, "the precision"), scales,
                                         zero_points};
  if (!compare.is_none())
    trained.compare = [compare](const Deployed& deployed) { return call_comparer(compare, deployed); };
  if (held_out) {
    trained.in_float = onnx::parse_model(span_of(held_out->first), std::nullopt);
    trained.held_out = stream_of(held_out->second);
  }
  return without_gil([&, bytes = span_of(onnx)] {
    check_outputs(outputs, std::nullopt, options);
    return compile_trained(onnx::parse_model(bytes, std::nullopt), trained, options,
                           horizon::choose_target(options.target));
  });
}

}  // namespace

void define_training(nb::module_& module) {
  nb::class_<Call>(module, "Call")
      .def(nb::new_(&make_call), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_rw("output_channels", &Call::output_channels)
      .def_rw("is_stub", &Call::is_stub)
      .def_rw("is_view", &Call::is_view)
      .def_rw("is_float", &Call::is_float)
      .def_rw("shared_scale", &Call::shared_scale)
      .def("set_reads", precision_setter(&Call::reads))
      .def("set_gives", precision_setter(&Call::gives))
      .def("set_range", [](Call& call, const std::string& words) {
        call.range = control::parse_range(words, "the range");
      });
  nb::class_<quantize::ValueStatistics>(module, "Observer")
      .def(nb::init())
      .def("observe", observe, nb::arg(), nb::arg().none());
  nb::class_<PathPlan>(module, "PathPlan")
      .def("readings", readings_of)
      .def("results", results_of)
      .def("notes", &PathPlan::notes)
      .def("add_sample", [](PathPlan& plan, const Arrays& inputs) { plan.add_sample(to_tensors(inputs)); })
      .def("search", [](PathPlan& plan) { without_gil([&] { plan.search(); }); })
      .def("searched_weights", searched_weights)
      .def("choose_scales", choose_scales);
  module.def("plan_path", plan_path);
  module.def("compile_trained", compile_learned, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg(), nb::arg());
  module.def("parse_shape", [](const std::string& words) {
    const InputShape parsed = parse_shape(words);
    return std::pair(parsed.shape, parsed.bounded_axes);
  });
  // Checks the options, and gives the march in its canonical spelling.
  module.def("check_words", [](const OptionWords& words) {
    const std::string name = horizon::choose_target(parse_options(words).target).name;
    return name.empty() ? std::nullopt : std::optional(name);
  });
}

}  // namespace intaglio
