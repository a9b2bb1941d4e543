// intaglio._native. The package around it checks and converts Python's values; this only hands them over.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "base/dtype.h"
#include "cli/command_line.h"
#include "compiler/option_text.h"
#include "compiler/record.h"
#include "intaglio/report.hpp"
#include "openexplorer/artefacts.h"
#include "openexplorer/job.h"
#include "openexplorer/onnx_runner.h"
#include "report/info.h"
#include "report/outputs.h"
#include "report/results.h"
#include "runtime/arguments.h"

namespace nb = nanobind;

namespace intaglio {
namespace {

/// Arrays cross as their bytes, since the buffer protocol has no bfloat16.
using Bytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig>;
using WritableBytes = nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig>;
/// By name: NumPy's name for the type, the shape, and the elements.
using Arrays = std::map<std::string, std::tuple<std::string, Shape, Bytes>>;

std::span<const std::byte> span_of(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

/// Paths and command lines cross as bytes, since they need not be UTF-8.
std::string string_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

std::vector<std::string> strings_of(const std::vector<nb::bytes>& list) {
  std::vector<std::string> strings(list.size());
  std::ranges::transform(list, strings.begin(), string_of);
  return strings;
}

DType dtype_for(const std::string& input, const std::string& numpy_name) {
  const std::optional dtype = dtype_named(numpy_name);
  if (!dtype)
    fail(ErrorKind::invalid_argument, "input ", quote(input), " is an array of ", numpy_name,
         ". Give an array of numbers.");
  return *dtype;
}

TensorMap to_tensors(const Arrays& arrays) {
  TensorMap tensors;
  for (const auto& [name, array] : arrays) {
    const auto& [dtype, shape, bytes] = array;
    tensors[name] =
        Tensor(dtype_for(name, dtype), shape, std::as_bytes(std::span(bytes.data(), bytes.size())));
  }
  return tensors;
}

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

/// The package lets one thread at a time use it.
class Runner {
 public:
  Runner(Model model, int threads) : session_(std::move(model), threads) {}

  [[nodiscard]] const Model& model() const { return session_.model(); }

  /// Gives the true shape of each output.
  std::vector<Shape> run(const Arrays& arrays, const std::vector<WritableBytes>& results) {
    std::vector<std::string> names;
    for (const auto& [name, array] : arrays) names.push_back(name);
    runtime::check_input_names(model().inputs(), names);
    std::vector<intaglio_input> inputs;
    for (const TensorSpec& spec : model().inputs()) {
      const auto& [dtype, shape, bytes] = arrays.at(spec.name);
      runtime::check_input(spec, dtype_for(spec.name, dtype), shape);
      inputs.push_back({bytes.data(), bytes.size(), shape.data()});
    }
    std::vector<intaglio_output> outputs(results.size());
    std::ranges::transform(results, outputs.begin(), [](const WritableBytes& bytes) {
      return intaglio_output{bytes.data(), bytes.size()};
    });

    without_gil([&] { session_.run(inputs, outputs); });
    std::vector<Shape> shapes(outputs.size());
    for (size_t i = 0; i < shapes.size(); ++i)
      shapes[i].assign(session_.output_shape(i).begin(), session_.output_shape(i).end());
    return shapes;
  }

 private:
  Session session_;
};

SampleStream stream_of(nb::handle next_sample) {
  return [next_sample]() -> std::optional<TensorMap> {
    const nb::gil_scoped_acquire acquire;
    const nb::object sample = next_sample();
    return sample.is_none() ? std::nullopt : std::optional(to_tensors(nb::cast<Arrays>(sample)));
  };
}

void stop_on_signal(std::string_view /*stage*/, size_t /*done*/, size_t /*total*/) {
  const nb::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// Selectors and paths need not be UTF-8, so methods that take bytes set them.
template <class Owner, class Member>
auto setter(Member Owner::* member) {
  if constexpr (std::is_same_v<Member, std::vector<std::string>>) {
    return [member](Owner& owner, const std::vector<nb::bytes>& words) { owner.*member = strings_of(words); };
  } else {
    return [member](Owner& owner, const nb::bytes& path) { owner.*member = string_of(path); };
  }
}

auto saver(void (Compilation::*save)(const std::filesystem::path&) const) {
  return [save](const Compilation& compilation, const nb::bytes& path) {
    without_gil([&, file = string_of(path)] { (compilation.*save)(file); });
  };
}

void define_options(nb::module_& module) {
  nb::class_<OutputPaths>(module, "OutputPaths")
      .def(nb::init())
      .def("set_model", setter(&OutputPaths::model))
      .def("set_report", setter(&OutputPaths::report))
      .def("set_plan", setter(&OutputPaths::plan))
      .def("set_statistics", setter(&OutputPaths::statistics))
      .def("set_exports", [](OutputPaths& outputs, const std::vector<nb::bytes>& words, bool split) {
        outputs.exports = parse_exports(strings_of(words), split);
      });
  nb::class_<OptionWords>(module, "OptionWords")
      .def(nb::init())
      .def_rw("input_shapes", &OptionWords::input_shapes)
      .def_rw("precision", &OptionWords::precision)
      .def_rw("target_db", &OptionWords::target_db)
      .def_rw("activation_scales", &OptionWords::activation_scales)
      .def_rw("symmetric", &OptionWords::symmetric)
      .def_rw("ranges", &OptionWords::ranges)
      .def_rw("rounding", &OptionWords::rounding)
      .def("set_precisions", setter(&OptionWords::set_precision))
      .def("set_ranges", setter(&OptionWords::set_range))
      .def("set_shared_scales", setter(&OptionWords::share_scale))
      .def("set_plan", setter(&OptionWords::plan))
      .def("set_statistics", setter(&OptionWords::statistics))
      .def_rw("mean", &OptionWords::mean)
      .def_rw("std", &OptionWords::deviation)
      .def_rw("color", &OptionWords::color)
      .def_rw("resize", &OptionWords::resize)
      .def("set_input_formats", setter(&OptionWords::input_formats))
      .def_rw("input_batch", &OptionWords::input_batch)
      .def("set_separate_batch", setter(&OptionWords::separate_batch))
      .def("set_output_nodes", setter(&OptionWords::output_nodes))
      .def("set_remove_node_types", setter(&OptionWords::remove_node_types))
      .def_rw("march", &OptionWords::march)
      .def_rw("fast_perf", &OptionWords::fast_perf)
      .def_rw("threads", &OptionWords::threads);
}

/// `samples` is None, a path, or a function that gives the next sample or None.
Compilation compile_source(const nb::bytes& source, bool is_path, nb::handle samples,
                           const OptionWords& words, const OutputPaths& outputs) {
  CompileOptions options = parse_options(words);
  options.progress = stop_on_signal;
  Calibration calibration;
  if (nb::isinstance<nb::bytes>(samples)) {
    calibration = std::filesystem::path(string_of(nb::borrow<nb::bytes>(samples)));
  } else if (!samples.is_none()) {
    calibration = stream_of(samples);
  }
  const std::string path = is_path ? string_of(source) : "";
  return without_gil([&, bytes = span_of(source)] {
    check_outputs(outputs, is_path ? std::optional(path) : std::nullopt, options);
    return is_path ? compile(path, calibration, options) : compile_bytes(bytes, calibration, options);
  });
}

/// Gives the exports' notes.
std::vector<std::string> write_all(const Compilation& compilation, const OutputPaths& outputs) {
  return without_gil([&] { return write_outputs(compilation, outputs, stop_on_signal).notes; });
}

void define_openexplorer(nb::module_& module) {
  module.def("compile_config", [](const nb::bytes& path, int threads) {
    return without_gil([threads, file = string_of(path)] {
      openexplorer::Job job(openexplorer::read_config(file));
      job.options.threads = threads;
      job.options.progress = stop_on_signal;
      return job.compile();
    });
  });
  module.def("find_compiled", [](const nb::bytes& path) {
    const std::string found = openexplorer::find_compiled(string_of(path));
    return nb::bytes(found.data(), found.size());
  });
  module.def("onnx_info_json", [](const nb::bytes& path) {
    return without_gil([file = string_of(path)] { return report::info_json(onnx::read_model(file)); });
  });
  module.def("run_as_it_is", [](const nb::bytes& path, const OptionWords& words) {
    return without_gil([&, file = string_of(path)] {
      return openexplorer::run_as_it_is(onnx::read_model(file), parse_options(words));
    });
  });
}

/// Gives the JSON, and writes the file if there is a path.
std::string make_report(const Compilation& compilation, const std::optional<nb::bytes>& path) {
  return without_gil([&, file = path ? string_of(*path) : ""] {
    if (path) Report::check_path(file);
    const Report report(compilation, compilation.record().model_path.filename().native());
    if (path) report.save(file);
    return report.json();
  });
}

nb::dict run_reference(const Compilation& compilation, const Arrays& arrays) {
  nb::dict results;
  for (const auto& [name, tensor] :
       without_gil([&, inputs = to_tensors(arrays)] { return compilation.run_reference(inputs); })) {
    results[nb::cast(name)] = nb::make_tuple(text(tensor.dtype()), tensor.shape(),
                                             nb::bytes(tensor.bytes().data(), tensor.bytes().size()));
  }
  return results;
}

void translate_out_of_memory(const std::exception_ptr& thrown, void* error_type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::bad_alloc&) {
    PyErr_SetString(static_cast<PyObject*>(error_type),
                    "out of memory. Free some, or compile for a smaller input.");
  }
}

void define_module(nb::module_& module) {
  const nb::exception<Error> error(module, "Error");
  error.attr("__module__") = "intaglio";
  error.attr("__doc__") = "Every failure. The message names the cause and the way out.";
  nb::register_exception_translator(translate_out_of_memory, error.ptr());

  module.def("version", intaglio_version);
  module.def("isa", isa);
  module.def("main", [](const std::vector<nb::bytes>& program, const std::vector<nb::bytes>& arguments) {
    return cli::run_command_line(strings_of(program), strings_of(arguments));
  });

  nb::class_<Model>(module, "Model")
      .def_static("load",
                  [](const nb::bytes& path) {
                    return without_gil([file = string_of(path)] { return Model::load(file); });
                  })
      .def("info_json", [](const Model& model) { return report::info_json(model); });
  nb::class_<Runner>(module, "Runner").def(nb::init<Model, int>()).def("run", &Runner::run);

  define_options(module);
  define_openexplorer(module);
  nb::class_<Compilation>(module, "Compilation")
      .def("model", &Compilation::model, nb::rv_policy::copy)
      .def("summary", report::summary_text)
      .def("notes", [](const Compilation& compilation) { return compilation.summary().notes; })
      .def("warnings",
           [](const Compilation& compilation) { return report::urgent_warnings(compilation.summary()); })
      .def("report", make_report, nb::arg().none())
      .def("run_reference", run_reference)
      .def("write_all", write_all)
      .def("save", saver(&Compilation::save))
      .def("save_plan", saver(&Compilation::save_plan))
      .def("save_statistics", saver(&Compilation::save_statistics));
  module.def("compile", compile_source, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace
}  // namespace intaglio

NB_MODULE(_native, module) { intaglio::define_module(module); }
