#include "api/evaluate.h"

#include <cmath>

#include "compiler/io_adapters/stored.h"
#include "compiler/verify.h"
#include "runtime/cores.h"
#include "samples/input_names.h"
#include "samples/sources/file_source.h"
#include "samples/sources/sample_files.h"
#include "tasks/labels/labels.h"
#include "tasks/mask_bits.h"
#include "tasks/metrics/confusion.h"
#include "tasks/pictures.h"

namespace intaglio {
namespace {

class Evaluator {
 public:
  Evaluator(const Model& model, const EvaluationRequest& request, std::vector<std::string>& notes)
      : request_(request),
        notes_(notes),
        head_(request.decoder ? heads::head_of(model).value_or(heads::Head())
                              : tasks::head_to_use(model, request.head)),
        file_(model, request.threads),
        pictures_(
            model, head_,
            [&](const std::vector<TensorSpec>& inputs, std::vector<std::string>& found) {
              return open_sample_folder(request.data, names_of(inputs), found, request.recordings);
            },
            notes) {
    if (request.against) float_.emplace(float_twin(model, *request.against).model(), request.threads);
    choose_decoder(true);
    const tasks::Findings first = first_findings();
    scores_masks_ = first.contains(tasks::kMaskBits);
    if (request.decoder) adopt_own_decoder(first);
    has_settled_head_ = true;
    if (head_.decoded_above > heads::kForScoring.min_score && head_.task() == heads::Task::detection) {
      notes.push_back(
          text("the file keeps only scores above ", *head_.decoded_above,
               ", which lowers mAP, for float too. For the model's full mAP, compile without --decode"));
    }
  }

  Evaluation run() {
    const std::optional<tasks::Labels> labels = open_labels();
    std::vector<tasks::Comparison> comparisons;
    comparisons.emplace_back(tasks::main_metric(head_.task()));
    if (labels ? labels->has_keypoints : head_.keypoints > 0)
      comparisons.emplace_back(tasks::kKeypointMetric);
    if (scores_masks_ && labels && !labels->has_masks) choose_decoder(false);
    if (scores_masks_) comparisons.emplace_back(tasks::kMaskMetric);
    tasks::Confusion confusion;

    const int threads = request_.threads > 0 ? request_.threads : runtime::default_thread_count();
    SamplePass pass = all_samples(pictures_.samples(), threads, request_.recordings.progress);
    std::erase_if(pass.items, [&](const PassItem& item) {
      return labels && !std::ranges::binary_search(labels->samples, item.sample);
    });
    const auto read = [&](const PassItem& item) { return pictures_.read(item.sample); };
    pass.for_each_loaded("evaluating", read, [&](const PassItem& item, const tasks::Picture& picture) {
      with_context(pass.describe(item), [&] {
        const tasks::Findings of_file = find(file_, picture);
        const tasks::Findings of_float = float_ ? find(*float_, picture) : tasks::Findings();
        const tasks::Findings truth =
            labels ? labels->read(item.sample, {picture.mapping.frame_width, picture.mapping.frame_height})
                   : tasks::as_truth(of_float);
        for (tasks::Comparison& comparison : comparisons)
          comparison.add(truth, of_file, float_ ? &of_float : nullptr);
        if (labels && labels->guesses_classes) confusion.add(truth, float_ ? of_float : of_file);
      });
    });
    confusion.expect_same_order();

    Evaluation evaluation{.samples = pass.items.size()};
    if (labels) evaluation.labels = labels->origin;
    for (const tasks::Comparison& comparison : comparisons) evaluation.scores.push_back(comparison.score());
    if (std::isnan(evaluation.scores.front().of_file)) {
      fail(ErrorKind::invalid_argument,
           labels ? "the labels hold nothing of the model's classes" : "the float model finds nothing",
           " in these samples, so there is no score. Give samples that show what the model is for.");
    }
    std::erase_if(evaluation.scores, [](const tasks::Score& score) { return std::isnan(score.of_file); });
    return evaluation;
  }

 private:
  /// Masks are slow to decode, so they are left out where nothing scores them.
  void choose_decoder(bool scores_masks) {
    heads::Selection selection = heads::kForScoring;
    selection.has_masks = scores_masks_ = scores_masks;
    decoder_ = request_.decoder ? request_.decoder
                                : tasks::make_decoder(head_, selection, names_of(file_.model().outputs()));
  }

  tasks::Findings find(Session& session, const tasks::Picture& picture) const {
    const TensorMap outputs = session.run(pictures_.feed().adapted(picture.inputs, session.model()));
    tasks::Findings findings =
        decoder_(io_adapters::decode_outputs(session.model(), outputs), picture.input_size());
    if (!scores_masks_) findings.erase(heads::kMasks);
    if (has_settled_head_ && (tasks::task_of(findings) != head_.task() || !has_parts_of_head(findings)))
      fail(ErrorKind::invalid_argument,
           "the decoder gives other tensors than for the first sample. Give the same.");
    return tasks::in_frame_to_score(std::move(findings), picture.mapping);
  }

  /// They tell what the decoder gives. A user's may leave out keypoints and masks where it finds nothing.
  tasks::Findings first_findings() {
    for (size_t sample = 0;; ++sample) {
      tasks::Findings findings = find(file_, pictures_.read(sample));
      const bool is_empty = findings.contains(heads::kBoxes) && findings.at(heads::kBoxes).size() == 0;
      if (!request_.decoder || !is_empty || sample + 1 == pictures_.samples().size()) return findings;
    }
  }

  [[nodiscard]] bool has_parts_of_head(const tasks::Findings& findings) const {
    if (!findings.contains(heads::kBoxes) || findings.at(heads::kBoxes).size() == 0) return true;
    if (scores_masks_ && !findings.contains(heads::kMasks)) return false;
    return head_.keypoints == 0 || (findings.contains(heads::kKeypoints) &&
                                    findings.at(heads::kKeypoints).shape()[1] == head_.keypoints);
  }

  /// What a user's decoder gives for the first sample tells the task.
  void adopt_own_decoder(const tasks::Findings& first) {
    constexpr std::array kLayouts = {heads::Layout::ultralytics, heads::Layout::classifier,
                                     heads::Layout::semantic};
    head_.layout = kLayouts[static_cast<size_t>(*tasks::task_of(first))];
    if (!request_.head.class_names.empty()) head_.class_names = request_.head.class_names;
    head_.class_count = std::ssize(head_.class_names);
    head_.keypoints = first.contains(heads::kKeypoints) ? first.at(heads::kKeypoints).shape()[1] : 0;
  }

  /// Empty where the float model's findings are to be the labels.
  std::optional<tasks::Labels> open_labels() {
    const Paths files = pictures_.samples().files();
    const bool has_file_for_each = files.size() == pictures_.samples().size() && !is_recording(files.front());
    const tasks::LabelRequest request{files, head_, notes_, request_.takes_common_classes, scores_masks_};
    if (request_.labels && !has_file_for_each)
      fail(ErrorKind::invalid_argument,
           "--labels needs one file for each sample. Give --data a folder of photographs.");
    if (request_.labels) return tasks::read_labels(*request_.labels, request);
    std::optional<tasks::Labels> found;
    try {
      if (has_file_for_each) found = tasks::find_labels(request);
    } catch (const Error& error) {
      // Subfolders need not be classes.
      if (!float_ || head_.task() != heads::Task::classification) throw;
      notes_.push_back(text("the folders are not taken for labels: ", error.what()));
    }
    if (!found && !float_) {
      fail(ErrorKind::invalid_argument, "there are no labels beside the samples in ", quote(request_.data),
           ". Give them with --labels, or give --against MODEL.onnx for the agreement with float.");
    }
    return found;
  }

  const EvaluationRequest& request_;
  std::vector<std::string>& notes_;
  heads::Head head_;
  bool has_settled_head_ = false;
  bool scores_masks_ = false;
  tasks::Decoder decoder_;
  Session file_;
  std::optional<Session> float_;
  tasks::Pictures pictures_;
};

}  // namespace

Evaluation evaluate_file(const Model& model, const EvaluationRequest& request,
                         std::vector<std::string>& notes) {
  io_adapters::expect_meaningful_outputs(model);
  return Evaluator(model, request, notes).run();
}

}  // namespace intaglio
