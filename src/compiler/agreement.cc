#include "compiler/agreement.h"

#include <cmath>

#include "compiler/heads/image_input.h"
#include "compiler/lower/build.h"
#include "compiler/passes/passes.h"
#include "samples/input_names.h"
#include "samples/preprocess.h"
#include "tasks/decoder.h"
#include "tasks/drawing.h"

namespace intaglio {
namespace {

struct ComparedSample {
  PassItem item;
  double points;
  tasks::Findings of_float;
  tasks::Findings of_file;
};

double points_alone(const tasks::MetricKind& kind, const tasks::Findings& truth,
                    const tasks::Findings& found) {
  const std::unique_ptr metric = kind.make();
  metric->add(truth, found);
  return metric->points(std::array{1});
}

Session session_for(const Graph& graph, int threads) {
  Graph specialized = graph.clone();
  passes::specialize(specialized);
  return Session(build_model(specialized), threads);
}

}  // namespace

std::optional<Agreement> measure_agreement(const Graph& in_float, const Graph& quantized, heads::Head head,
                                           const SamplePass& all, const SampleSurvey& survey) {
  constexpr size_t kMostPictures = 4;
  SamplePass pass = split_samples(all, survey).judging;
  std::erase_if(pass.items, [](const PassItem& item) { return item.kind() != 0 || !item.is_judged; });
  head.decoded_above.reset();
  const heads::ImageInput image(all.samples.inputs(), head);
  std::array sessions = {session_for(in_float, all.threads), session_for(quantized, all.threads)};
  const tasks::Decoder decode = tasks::make_decoder(head, heads::kForScoring, names_of(in_float.outputs()));
  const tasks::MetricKind& kind = tasks::main_metric(head.task());

  tasks::Comparison comparison(kind);
  std::vector<ComparedSample> worst;
  size_t samples = 0;
  pass.for_each_loaded(
      "comparing the findings", pass.read, [&](const PassItem& item, const TensorMap& inputs) {
        if (ImageLayout::of(inputs.at(image.spec.name).shape()).value_or(ImageLayout{}).images != 1) return;
        ++samples;
        const Extent size = image.extent_of(inputs.at(image.spec.name));
        const auto find = [&](Session& session) {
          return tasks::in_frame(decode(session.run(inputs), size),
                                 mapping_of(size, size, ResizeMode::stretch));
        };
        ComparedSample sample{item, 0, find(sessions[0]), find(sessions[1])};
        const tasks::Findings truth = tasks::as_truth(sample.of_float);
        comparison.add(truth, sample.of_file, &sample.of_float);
        sample.points = points_alone(kind, truth, sample.of_file);
        if (!(sample.points < 99.95)) return;
        const auto place = std::ranges::upper_bound(worst, sample.points, {}, &ComparedSample::points);
        worst.insert(place, std::move(sample));
        if (worst.size() > kMostPictures) worst.pop_back();
      });

  Agreement agreement{comparison.score(), samples};
  if (std::isnan(agreement.score.of_file)) return std::nullopt;
  if (!survey.images.contains(image.spec.name)) return agreement;
  for (const ComparedSample& sample : worst) {
    const Photograph photograph =
        as_photograph(pass.read(sample.item).at(image.spec.name), survey.images.at(image.spec.name));
    const auto draw = [&](const tasks::Findings& findings) {
      return tasks::draw_findings(photograph, tasks::above(findings, heads::kForShowing.min_score), head);
    };
    agreement.worst.push_back(
        {all.samples.name(sample.item.sample), sample.points, draw(sample.of_float), draw(sample.of_file)});
  }
  return agreement;
}

}  // namespace intaglio
