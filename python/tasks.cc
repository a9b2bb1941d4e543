// The bindings for heads, evaluation and recordings.
#include "api/option_text.h"
#include "samples/input_names.h"
#include "tasks/labels/labels.h"
#include "tools/report/evaluation.h"
#include "values.h"

namespace intaglio {
namespace {

/// What the package's own code raises becomes the same error in C++, without a traceback in its message.
template <class Call>
auto in_package(const Call& call) {
  const nb::gil_scoped_acquire acquire;
  try {
    return call();
  } catch (nb::python_error& error) {
    if (!error.matches(nb::module_::import_("intaglio").attr("Error"))) throw;
    fail(ErrorKind::invalid_argument,
         string_of(nb::cast<nb::bytes>(nb::str(error.value()).attr("encode")("utf-8", "replace"))));
  }
}

/// The pixels are [height, width, 3], of 8 or 16 bits.
Photograph photograph_from(const Tensor& pixels) {
  Photograph photograph{pixels.shape().at(1), pixels.shape().at(0)};
  if (pixels.dtype() == DType::u8) {
    photograph.rgb.assign(pixels.values<uint8_t>().begin(), pixels.values<uint8_t>().end());
    return photograph;
  }
  photograph.rgb16.assign(pixels.values<uint16_t>().begin(), pixels.values<uint16_t>().end());
  for (const uint16_t level : photograph.rgb16) photograph.rgb.push_back(level >> 8U);
  return photograph;
}

Moment moment_from(nb::handle moment) {
  const auto [name, pictures, arrays] = nb::cast<std::tuple<nb::bytes, Arrays, Arrays>>(moment);
  Moment result{string_of(name)};
  for (const auto& [input, pixels] : to_tensors(pictures))
    result.sample[input] = {photograph_from(pixels), quote(result.name)};
  for (auto& [input, array] : to_tensors(arrays))
    result.sample[input] = {std::move(array), quote(result.name)};
  return result;
}

MomentStream read_with_package(const RecordingRequest& request) {
  const auto release = [](nb::object* reader) {
    const nb::gil_scoped_acquire acquire;
    delete reader;
  };
  const std::shared_ptr<nb::object> next_moment = in_package([&] {
    nb::list paths;
    nb::list topics;
    for (const std::string path : request.recordings) paths.append(nb::bytes(path.data(), path.size()));
    for (const std::string& topic : request.options.topics)
      topics.append(nb::bytes(topic.data(), topic.size()));
    const nb::object progress =
        nb::cpp_function([report = request.options.progress](size_t done, size_t total) {
          if (report) report("reading the recording", done, total);
        });
    const nb::object open = nb::module_::import_("intaglio._recordings").attr("moment_reader");
    return std::shared_ptr<nb::object>(
        new nb::object(open(paths, request.inputs, topics, request.picks, progress)), release);
  });
  return [next_moment] {
    return in_package([&] {
      const nb::object moment = (*next_moment)();
      return moment.is_none() ? std::nullopt : std::optional(moment_from(moment));
    });
  };
}

/// A decoder is not thread-safe, and keeps the GIL.
struct BoundDecoder {
  tasks::Decoder decode;
};

BoundDecoder decoder_to_show(const Model& model, const HeadWords& words) {
  const HeadOptions options = parse_head(words);
  const heads::Head head = tasks::head_to_use(model, options);
  return {tasks::make_decoder(head, tasks::to_show(head, options.min_score), names_of(model.outputs()))};
}

BoundDecoder decoder_to_score(const HeadWords& words, const std::vector<std::string>& outputs) {
  return {tasks::make_decoder(heads::stated_head(parse_head(words), std::nullopt).value(), heads::kForScoring,
                              outputs)};
}

/// Scores what any engine finds. `find` gives a photograph's findings in its pixels, and its width and
/// height.
double score_findings(const std::vector<nb::bytes>& photographs, const nb::bytes& labels_path,
                      const HeadWords& words, int64_t class_count, nb::handle find) {
  heads::Head head = heads::stated_head(parse_head(words), std::nullopt).value();
  head.class_count = class_count;
  const std::vector<std::string> names = strings_of(photographs);
  const Paths samples(names.begin(), names.end());
  std::vector<std::string> notes;
  const tasks::Labels labels = tasks::read_labels(string_of(labels_path), {samples, head, notes});
  tasks::Comparison comparison(tasks::main_metric(head.task()));
  for (const size_t sample : labels.samples) {
    const auto [found, width, height] = nb::cast<std::tuple<Arrays, int64_t, int64_t>>(find(sample));
    comparison.add(labels.read(sample, {width, height}), tasks::checked_findings(to_tensors(found)), nullptr);
  }
  return comparison.score().of_file;
}

/// Gives the JSON and the notes. `decoder` may be None.
std::pair<std::string, std::vector<std::string>> evaluate_model(
    const Model& model, const nb::bytes& data, const std::optional<nb::bytes>& labels,
    const std::optional<nb::bytes>& against, const HeadWords& words, bool takes_common_classes,
    nb::handle decoder, const std::vector<nb::bytes>& topics, int threads) {
  EvaluationRequest request{.data = string_of(data),
                            .head = parse_head(words),
                            .takes_common_classes = takes_common_classes,
                            .recordings = {strings_of(topics)},
                            .threads = threads};
  if (labels) request.labels = string_of(*labels);
  if (against) request.against = string_of(*against);
  if (!decoder.is_none()) {
    request.decoder = [decoder](const TensorMap& outputs, Extent /*input*/) {
      const nb::gil_scoped_acquire acquire;
      return tasks::checked_findings(to_tensors(nb::cast<Arrays>(decoder(to_python(outputs)))));
    };
  }
  std::vector<std::string> notes;
  const std::string json =
      without_gil([&] { return report::evaluation_json(evaluate_file(model, request, notes)); });
  return {json, notes};
}

}  // namespace

void define_tasks(nb::module_& module) {
  set_recording_reader(read_with_package);
  nb::class_<HeadWords>(module, "HeadWords")
      .def(nb::init())
      .def_rw("name", &HeadWords::name)
      .def_rw("decode", &HeadWords::decode)
      .def_rw("min_score", &HeadWords::min_score)
      .def("set_classes", [](HeadWords& words, const nb::bytes& value) { words.classes = string_of(value); })
      .def("set_class_names", [](HeadWords& words, const std::vector<nb::bytes>& names) {
        words.class_names = strings_of(names);
      });
  nb::class_<BoundDecoder>(module, "Decoder")
      .def_static("to_show", decoder_to_show)
      .def_static("to_score", decoder_to_score)
      .def("decode", [](const BoundDecoder& decoder, const Arrays& outputs, int64_t width, int64_t height) {
        return to_python(decoder.decode(to_tensors(outputs), {width, height}));
      });
  module.def("in_frame", [](const Arrays& findings, const MappingValues& values) {
    return to_python(tasks::in_frame(tasks::checked_findings(to_tensors(findings)),
                                     std::make_from_tuple<FrameMapping>(values)));
  });
  module.def("score_findings", score_findings);
  module.def("evaluate", evaluate_model, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(),
             nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace intaglio
