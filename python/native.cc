// intaglio._native. The package around it checks and converts Python's values; this only hands them over.
#include "api/option_text.h"
#include "compiler/io_adapters/stored.h"
#include "compiler/stages.h"
#include "runtime/arguments.h"
#include "tools/cli/command_line.h"
#include "tools/report/info.h"
#include "tools/report/outputs.h"
#include "tools/report/report.h"
#include "tools/report/results.h"
#include "values.h"
#include "vendors/horizon/configs/artefacts.h"
#include "vendors/horizon/configs/job.h"
#include "vendors/horizon/configs/onnx_runner.h"

namespace intaglio {
namespace {

/// Rows of a frame's bytes, which may be padded.
using Plane = nb::ndarray<const uint8_t, nb::ndim<2>>;

/// A runner is not thread-safe. The Python package holds a lock around each run.
class Runner {
 public:
  Runner(Model model, int threads) : session_(std::move(model), threads) {}
  Runner(Model model, const std::vector<int>& cores) : session_(Session::pinned(std::move(model), cores)) {}

  [[nodiscard]] const Model& model() const { return session_.model(); }

  void run(const Arrays& arrays, const std::vector<WritableBytes>& results) {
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

    run_without_gil(inputs, outputs);
  }

  /// The fast path, for arrays that are in the model's order and whose types and shapes are known to fit.
  void run_in_order(const std::vector<nb::ndarray<nb::ro>>& arrays,
                    const std::vector<nb::ndarray<>>& results) {
    std::vector<intaglio_input> inputs(arrays.size());
    std::ranges::transform(arrays, inputs.begin(), [](const auto& array) {
      return intaglio_input{array.data(), array.nbytes(), array.shape_ptr()};
    });
    std::vector<intaglio_output> outputs(results.size());
    std::ranges::transform(results, outputs.begin(),
                           [](const auto& array) { return intaglio_output{array.data(), array.nbytes()}; });
    run_without_gil(inputs, outputs);
  }

  /// Gives the input's bytes, which stay the session's, its shape and the mapping. Only nv12 has `chroma`.
  std::tuple<nb::ndarray<nb::numpy, uint8_t>, Shape, MappingValues> take_frame(size_t index, int format,
                                                                               int64_t width,
                                                                               const Plane& pixels,
                                                                               const Plane& chroma,
                                                                               bool is_video_range) {
    const intaglio_frame frame{static_cast<intaglio_pixel_format>(format), width,
                               static_cast<int64_t>(pixels.shape(0)),      pixels.data(),
                               static_cast<size_t>(pixels.stride(0)),      chroma.data(),
                               static_cast<size_t>(chroma.stride(0)),      is_video_range ? 1 : 0};
    const auto [input, to] = [&] {
      const nb::gil_scoped_release release;
      return session_.take_frame(index, frame);
    }();
    return {{const_cast<void*>(input.data), {input.bytes}, nb::find(this)},
            {input.shape, input.shape + model().inputs()[index].shape.size()},
            {to.left, to.top, to.scale_x, to.scale_y, to.frame_width, to.frame_height, to.input_width,
             to.input_height}};
  }

  /// The true shapes of the last run's outputs.
  [[nodiscard]] std::vector<Shape> output_shapes() const {
    std::vector<Shape> shapes;
    for (size_t index = 0; index < model().outputs().size(); ++index)
      shapes.emplace_back(session_.output_shape(index).begin(), session_.output_shape(index).end());
    return shapes;
  }

 private:
  void run_without_gil(std::span<const intaglio_input> inputs, std::span<const intaglio_output> outputs) {
    // Signals are not checked, since a check would wait for the GIL in the middle of a run.
    const nb::gil_scoped_release release;
    session_.run(inputs, outputs);
  }

  Session session_;
};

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
      .def("set_exports", [](OutputPaths& outputs, const std::vector<nb::bytes>& words, bool split,
                             const nb::bytes& hb_mapper, const std::string& level) {
        outputs.exports = parse_exports({strings_of(words), split, string_of(hb_mapper), level});
      });
  nb::class_<OptionWords>(module, "OptionWords")
      .def(nb::init())
      .def_rw("input_shapes", &OptionWords::input_shapes)
      .def_rw("precision", &OptionWords::precision)
      .def_rw("target_db", &OptionWords::target_db)
      .def_rw("activation_scales", &OptionWords::activation_scales)
      .def_rw("symmetric", &OptionWords::symmetric)
      .def_rw("round_products", &OptionWords::round_products)
      .def_rw("ranges", &OptionWords::ranges)
      .def_rw("rounding", &OptionWords::rounding)
      .def_rw("effort", &OptionWords::effort)
      .def("set_precisions", setter(&OptionWords::set_precision))
      .def("set_ranges", setter(&OptionWords::set_range))
      .def("set_shared_scales", setter(&OptionWords::share_scale))
      .def("set_plan", setter(&OptionWords::plan))
      .def("set_statistics", setter(&OptionWords::statistics))
      .def_rw("mean", &OptionWords::mean)
      .def_rw("std", &OptionWords::deviation)
      .def_rw("color", &OptionWords::color)
      .def_rw("resize", &OptionWords::resize)
      .def("set_fixed_inputs", setter(&OptionWords::fixed_inputs))
      .def("set_feedback", setter(&OptionWords::feedback))
      .def("set_input_formats", setter(&OptionWords::input_formats))
      .def_rw("input_batch", &OptionWords::input_batch)
      .def("set_separate_batch", setter(&OptionWords::separate_batch))
      .def("set_output_nodes", setter(&OptionWords::output_nodes))
      .def("set_remove_node_types", setter(&OptionWords::remove_node_types))
      .def_rw("head", &OptionWords::head)
      .def("set_topics", setter(&OptionWords::topics))
      .def_rw("march", &OptionWords::march)
      .def_rw("fast_perf", &OptionWords::fast_perf)
      .def_rw("threads", &OptionWords::threads);
}

/// `samples` is None, a path, or a function that gives the next sample or None.
Compilation compile_source(const nb::bytes& source, bool is_path, nb::handle samples,
                           const OptionWords& words, const OutputPaths& outputs) {
  CompileOptions options = parse_options(words);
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

/// Writes every file that `outputs` names, and gives the exports' notes and reports.
std::vector<std::string> write_all(const Compilation& compilation, const OutputPaths& outputs) {
  ExportSummary written = without_gil([&] { return write_outputs(compilation, outputs, {}); });
  if (!written.report.empty()) written.notes.push_back(written.report.substr(0, written.report.size() - 1));
  return written.notes;
}

void define_openexplorer(nb::module_& module) {
  module.def("compile_config", [](const nb::bytes& path, int threads) {
    return without_gil([threads, file = string_of(path)] {
      horizon::Job job(horizon::read_config(file));
      job.options.threads = threads;
      return job.compile();
    });
  });
  module.def("find_compiled", [](const nb::bytes& path) {
    const std::string found = horizon::find_compiled(string_of(path));
    return nb::bytes(found.data(), found.size());
  });
  module.def("onnx_info_json", [](const nb::bytes& path) {
    return without_gil([file = string_of(path)] { return report::info_json(onnx::read_model(file)); });
  });
  module.def("run_as_it_is", [](const nb::bytes& path, const OptionWords& words) {
    return without_gil([&, file = string_of(path)] {
      return horizon::run_as_it_is(onnx::read_model(file), parse_options(words)).model();
    });
  });
}

/// Gives the report as JSON, and also writes it to `path` if there is one.
std::string make_report(const Compilation& compilation, const std::optional<nb::bytes>& path) {
  return without_gil([&, file = path ? string_of(*path) : ""] {
    if (path) check_report_path(file);
    const Report report(compilation, compilation.stages().model.path.filename().native());
    if (path) compilation.stages().files.check(file);
    if (path) report.save(file);
    return report.json();
  });
}

nb::dict run_reference(const Compilation& compilation, const Arrays& arrays) {
  return to_python(
      without_gil([&, inputs = to_tensors(arrays)] { return compilation.run_reference(inputs); }));
}

std::pair<nb::bytes, nb::dict> read_sample(const Compilation& compilation, size_t index) {
  const SampleSet& samples = *compilation.stages().samples.set;
  const std::string name = samples.name(index);
  return {nb::bytes(name.data(), name.size()), to_python(samples.read(index))};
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
  error.attr("__doc__") = "Intaglio raises this for every failure. The message names the cause and a remedy.";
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
      .def("save",
           [](const Model& model, const nb::bytes& path) {
             std::vector<std::string> notes;
             OutputFiles().write_picked(string_of(path), model.bytes(), notes);
             return notes;
           })
      .def("expect_meaningful_outputs", io_adapters::expect_meaningful_outputs)
      .def("info_json", [](const Model& model) { return report::info_json(model); });
  nb::class_<Runner>(module, "Runner")
      .def(nb::init<Model, int>())
      .def(nb::init<Model, const std::vector<int>&>())
      .def("run", &Runner::run)
      .def("run_in_order", &Runner::run_in_order)
      .def("take_frame", &Runner::take_frame)
      .def("output_shapes", &Runner::output_shapes);

  define_tasks(module);
  define_options(module);
  define_openexplorer(module);
  nb::class_<Compilation>(module, "Compilation")
      .def("model", &Compilation::model, nb::rv_policy::copy)
      .def("summary", report::summary_text)
      .def("notes", [](const Compilation& compilation) { return compilation.summary().notes; })
      .def("warnings",
           [](const Compilation& compilation) { return report::urgent_warnings(compilation.summary()); })
      .def("report", make_report, nb::arg().none())
      .def("sample_count",
           [](const Compilation& compilation) {
             return compilation.stages().samples.set ? compilation.stages().samples.set->size() : 0;
           })
      .def("sample", read_sample)
      .def("run_reference", run_reference)
      .def("write_all", write_all)
      .def("save", saver(&Compilation::save))
      .def("save_plan", saver(&Compilation::save_plan))
      .def("save_statistics", saver(&Compilation::save_statistics));
  define_training(module);
  module.def("compile", compile_source, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace
}  // namespace intaglio

NB_MODULE(_native, module) { intaglio::define_module(module); }
