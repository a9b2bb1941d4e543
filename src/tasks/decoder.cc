#include "tasks/decoder.h"

#include "compiler/io_adapters/stored.h"
#include "compiler/lower/build.h"

namespace intaglio::tasks {
namespace {

/// Builds the decoding as a small model of its own, again whenever the shapes change.
class HeadDecoder {
 public:
  HeadDecoder(heads::Head head, const heads::Selection& selection, std::vector<std::string> names)
      : head_(std::move(head)), selection_(selection), names_(std::move(names)) {}

  Findings decode(const TensorMap& outputs, Extent input) {
    std::vector<Shape> shapes = {{input.width, input.height}};
    for (const std::string& name : names_) shapes.push_back(outputs.at(name).shape());
    if (!session_ || shapes != shapes_) {
      session_.emplace(build(outputs, input), 1);
      shapes_ = std::move(shapes);
    }
    return session_->run(outputs);
  }

 private:
  [[nodiscard]] Model build(const TensorMap& outputs, Extent input) const {
    Graph graph;
    for (const std::string& name : names_)
      graph.add_output(name, graph.add_input(name, {outputs.at(name).dtype(), outputs.at(name).shape()}));
    heads::decode_outputs(graph, head_, selection_, input);
    return build_model(graph);
  }

  heads::Head head_;
  heads::Selection selection_;
  std::vector<std::string> names_;
  std::vector<Shape> shapes_;
  std::optional<Session> session_;
};

}  // namespace

Decoder make_decoder(const heads::Head& head, const heads::Selection& selection,
                     std::vector<std::string> names) {
  if (head.decoded_above) {
    return [selection](TensorMap outputs, Extent /*input*/) {
      if (!selection.has_masks) outputs.erase(heads::kMasks);
      return above(checked_findings(std::move(outputs)), selection.min_score);
    };
  }
  return [decoder = std::make_shared<HeadDecoder>(head, selection, std::move(names))](
             const TensorMap& outputs, Extent input) { return decoder->decode(outputs, input); };
}

heads::Selection to_show(const heads::Head& head, std::optional<float> min_score) {
  if (min_score && min_score < head.decoded_above) {
    fail(ErrorKind::invalid_argument, "the file keeps only scores above ", *head.decoded_above,
         ". Give a higher --min-score, or compile with this one.");
  }
  return heads::for_showing(min_score ? min_score : head.decoded_above);
}

heads::Head head_to_use(const Model& model, const HeadOptions& options) {
  std::optional head = heads::stated_head(options, heads::head_of(model));
  if (!head) {
    fail(ErrorKind::invalid_argument, "the file does not say what its outputs mean. Give --head (",
         heads::kHeadWords, "), or in Python a decoder of your own.");
  }
  if (!head->decoded_above) heads::fit_head(*head, io_adapters::adapter_of(model).inputs, model.outputs());
  return std::move(*head);
}

}  // namespace intaglio::tasks
