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
                                           SamplePass held_out,
                                           const std::map<std::string, Preprocessing>& images) {
  constexpr size_t kMostPictures = 4;
  std::erase_if(held_out.items, [](const PassItem& item) { return item.kind() != 0 || !item.is_judged; });
  head.decoded_above.reset();
  const heads::ImageInput image(held_out.samples.inputs(), head);
  std::array sessions = {session_for(in_float, held_out.threads), session_for(quantized, held_out.threads)};
  const tasks::Decoder decode = tasks::make_decoder(head, heads::kForScoring, names_of(in_float.outputs()));
  const tasks::MetricKind& kind = tasks::main_metric(head.task());

  tasks::Comparison comparison(kind);
  std::vector<ComparedSample> worst;
  size_t samples = 0;
  held_out.for_each_loaded(
      "comparing the findings", held_out.read, [&](const PassItem& item, const TensorMap& inputs) {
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
  if (!images.contains(image.spec.name)) return agreement;
  for (const ComparedSample& sample : worst) {
    const Photograph photograph =
        as_photograph(held_out.read(sample.item).at(image.spec.name), images.at(image.spec.name));
    const auto draw = [&](const tasks::Findings& findings) {
      return tasks::draw_findings(photograph, tasks::above(findings, heads::kForShowing.min_score), head);
    };
    agreement.worst.push_back({held_out.samples.name(sample.item.sample), sample.points,
                               draw(sample.of_float), draw(sample.of_file)});
  }
  return agreement;
}

}  // namespace intaglio
